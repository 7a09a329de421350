//! A server's options.

use std::cell::OnceCell;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::Access;
use crate::access::SealKey;
use crate::protocol::{CacheHint, ServerInfo};
use crate::schema::Repairs;
use crate::store::{Embedded, Redis, RedisAddress, SharedStore, StateDir, Store};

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
    /// How many processes may be running tasks.
    pub task_workers: usize,
}

pub struct Config {
    pub info: ServerInfo,
    pub limits: Limits,
    pub access: Access,
    /// Whether the host wants to hear of each call.
    pub records_calls: bool,
    /// Whether the host wants to prepare for each request.
    pub prepares_requests: bool,
    pub secret: Option<Vec<u8>>,
    pub state_dir: StateDir,
    pub redis: Option<Box<RedisAddress>>,
    /// Made on first use, from the two above and the server's name.
    pub store: OnceCell<SharedStore>,
    pub allowed_origins: Vec<String>,
    pub repairs: Repairs,
    pub debug: bool,
    pub page_size: Option<usize>,
    pub cache: CacheHint,
    /// Whether changes are relayed between processes.
    pub subscriptions: bool,
    /// If tools are searched for rather than listed: the names of those that are listed all the same.
    pub tool_search: Option<Vec<String>>,
}

impl Config {
    pub fn store(&self) -> &SharedStore {
        self.store.get_or_init(|| match &self.redis {
            Some(address) => Arc::new(Redis::new((**address).clone(), &self.info.name)),
            None => Arc::new(Embedded::new(self.state_dir.clone(), &self.info.name)),
        })
    }

    pub fn seal_key(&self) -> io::Result<SealKey> {
        seal_key(self.secret.as_deref(), &**self.store())
    }
}

pub(super) fn seal_key(secret: Option<&[u8]>, store: &dyn Store) -> io::Result<SealKey> {
    match secret {
        Some(secret) => Ok(SealKey::from_secret(secret)),
        None => store.default_secret().map(|secret| SealKey::from_secret(&secret)),
    }
}
