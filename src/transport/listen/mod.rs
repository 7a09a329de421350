//! An HTTP server of our own: a front process that holds the connections, and PHP workers behind it.
//!
//! The front runs no PHP code. Each worker is a new run of the script, which finds itself in
//! [`Worker::inherit`] when it reaches `listen()`. Workers apply the same HTTP semantics as
//! `handleHttp()`; whatever then has to wait, they hand back to the front.

mod accept;
mod board;
mod connection;
mod frame;
mod front;
mod job;
mod metrics;
mod pool;
mod reload;
mod service;
mod streams;
mod supervisor;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

pub use accept::Address;
pub use front::run;
pub use worker::{ROLE, Script, Worker};

use super::Hub;

pub struct Options {
    pub address: Address,
    /// Where metrics are served, if anywhere.
    pub metrics: Option<Address>,
    /// Whether requests from other machines may be served with no authentication.
    pub is_public: bool,
    pub workers: usize,
    /// Reload when a file that the script has loaded changes, or one in these directories.
    pub watch: Option<Vec<PathBuf>>,
    pub most_in_flight: usize,
    pub most_requests: Option<usize>,
    pub most_memory: Option<usize>,
    pub read_timeout: Duration,
    pub idle_timeout: Duration,
    pub drain_timeout: Duration,
}

/// What the front keeps of the server that `listen()` was called on.
pub trait Owner {
    fn hub(&self) -> Hub<'_>;
}
