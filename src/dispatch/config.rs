//! A server's options.

use std::io;
use std::time::Duration;

use super::Access;
use crate::access::SealKey;
use crate::protocol::{CacheHint, ServerInfo};
use crate::schema::Repairs;
use crate::store::StateDir;

#[derive(Clone, Copy)]
pub struct Limits {
    pub message_bytes: usize,
    pub depth: usize,
    pub batch_length: usize,
    /// Idle streams plus calls that wait for an answer. `None` leaves it to the transport.
    pub streams: Option<usize>,
    /// How long a user has to answer.
    pub input_timeout: Duration,
    /// How long a handler may run, where the transport can stop it.
    pub call_timeout: Option<Duration>,
}

pub struct Config {
    pub info: ServerInfo,
    pub limits: Limits,
    pub access: Access,
    /// Whether the host wants to hear of each call.
    pub records_calls: bool,
    pub secret: Option<Vec<u8>>,
    pub state_dir: StateDir,
    pub allowed_origins: Vec<String>,
    pub repairs: Repairs,
    pub debug: bool,
    pub page_size: Option<usize>,
    pub cache: CacheHint,
    /// Whether changes are relayed between processes.
    pub subscriptions: bool,
}

impl Config {
    pub(super) fn seal_key(&self) -> io::Result<SealKey> {
        match &self.secret {
            Some(secret) => Ok(SealKey::from_secret(secret)),
            None => self.state_dir.default_secret().map(|secret| SealKey::from_secret(&secret)),
        }
    }
}
