//! The little state that outlives a request and crosses processes: embedded on one host, or in Redis.

mod allowance;
#[cfg(test)]
mod contract;
mod embedded;
mod pool;
mod redis;
mod slot;
mod state_dir;

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use allowance::{Allowance, RateLimit, Refusal};
pub use embedded::Embedded;
pub use redis::{Redis, RedisAddress};
pub use slot::Slot;
pub use state_dir::StateDir;

/// Past this many entries, the oldest go.
const MOST_ENTRIES: i64 = 100_000;
/// How long a listener that is busy has to catch up.
const EVENT_LIFETIME: Duration = Duration::from_secs(600);
/// How often a process that stays looks for tasks to erase.
pub const SWEEP_INTERVAL: Duration = Duration::from_secs(2);
/// Once tasks take this much, new ones are refused. Results are not.
const MOST_TASK_BYTES: i64 = if cfg!(test) { 8 << 20 } else { 1 << 30 };

pub fn unix_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

pub fn unix_seconds() -> u64 {
    unix_millis() / 1000
}

/// One server's store. Servers that share a directory or a Redis see nothing of each other's.
pub type SharedStore = Arc<dyn Store>;

/// A store that cannot be reached fails with [`ErrorKind::NotConnected`].
pub trait Store: Send + Sync {
    /// Fails unless the store can be used now.
    fn check(&self) -> io::Result<()>;

    /// The secret of an application that has set none.
    fn default_secret(&self) -> io::Result<Vec<u8>>;

    fn put(&self, key: &[&str], value: &[u8], lifetime: Duration) -> io::Result<()>;

    fn get(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>>;

    /// Removes an entry. Of several processes, one alone gets its value.
    fn take(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>>;

    /// Of all the processes that claim a key within its lifetime, one alone gets true. Unlike an entry, a
    /// claim is never dropped to make room.
    fn claim(&self, key: &[&str], lifetime: Duration) -> io::Result<bool>;

    fn is_claimed(&self, key: &[&str]) -> io::Result<bool>;

    /// Delivers `event` to every open [`Inbox`].
    fn publish(&self, event: &[u8]) -> io::Result<()>;

    /// Makes every open [`Inbox`] readable, with no event.
    fn wake_inboxes(&self);

    /// Starts to receive the events that are published from now on.
    fn inbox(&self) -> io::Result<Box<dyn Inbox>>;

    /// Counts a call against every allowance, or against none.
    fn charge(&self, allowances: &[Allowance]) -> io::Result<Result<(), Refusal>>;

    /// Stores a task's state, which changes, and its call, which does not. Unlike an entry, it is never
    /// dropped to make room: this fails with [`ErrorKind::StorageFull`] instead.
    fn add_task(&self, id: &str, state: &[u8], call: &[u8], lifetime: Duration) -> io::Result<()>;

    fn task_state(&self, id: &str) -> io::Result<Option<Vec<u8>>>;

    fn task_state_and_call(&self, id: &str) -> io::Result<[Option<Vec<u8>>; 2]>;

    /// Changes a task's state if that is still `before`, and says whether it was. The last change drops the call.
    fn swap_task(&self, id: &str, before: &[u8], after: &[u8], is_last: bool) -> io::Result<bool>;

    /// Erases the tasks that have expired, unless the store does that by itself.
    fn sweep(&self) -> io::Result<()> {
        Ok(())
    }
}

/// An event, or a failure during which some may have been missed.
pub type News = io::Result<Vec<u8>>;

/// Its descriptor becomes readable when there may be news.
pub trait Inbox: AsFd {
    /// What has arrived since it was last read. It goes on working after a failure.
    fn read(&mut self) -> Vec<News>;

    /// Whether it still listens where other processes would publish.
    fn is_current(&self) -> bool {
        true
    }
}

/// Keys are made of clients' text, so they are hashed to a fixed size.
fn digest<'a>(server: &'a str, parts: &[&'a str]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for part in [server].iter().chain(parts) {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
    }
    hasher.finalize()
}

fn too_many_tasks() -> io::Error {
    io::Error::new(ErrorKind::StorageFull, format!("the stored tasks take more than {} MiB", MOST_TASK_BYTES >> 20))
}

fn random_secret() -> io::Result<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(io::Error::other).map(|()| secret)
}
