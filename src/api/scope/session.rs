//! PHP's session, which would otherwise pass from one caller to the next.

use super::try_call;
use crate::zend::{Owned, forget_session_id, with_warnings_thrown};

const ACTIVE: i64 = 2;

#[derive(PartialEq)]
pub struct Session {
    is_active: bool,
    id: Vec<u8>,
}

impl Session {
    pub fn take() -> Self {
        Self {
            is_active: try_call("session_status", &[]).and_then(|status| status.as_int()) == Some(ACTIVE),
            id: try_call("session_id", &[]).map(|id| id.bytes().to_vec()).unwrap_or_default(),
        }
    }

    /// Saves and closes a session that a call has opened. Says whether things are now as they were.
    #[cold]
    pub fn restore(&self) -> bool {
        if !self.is_active && *self != Self::take() {
            try_call("session_write_close", &[]);
            if self.id.is_empty() {
                with_warnings_thrown(forget_session_id);
            } else {
                try_call("session_id", &[Owned::string(&self.id)]);
            }
        }
        *self == Self::take()
    }
}
