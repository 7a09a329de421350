//! The little state that outlives a request and crosses processes.

mod bell;
mod embedded;
mod slot;
mod state_dir;

use std::time::{SystemTime, UNIX_EPOCH};

pub use embedded::{Inbox, Store};
pub use slot::Slot;
pub use state_dir::StateDir;

pub fn unix_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs())
}
