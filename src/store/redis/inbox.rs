//! Receives events from a Redis stream. A thread waits on Redis, since its client has no descriptor to poll.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::JoinHandle;
use std::time::Duration;

use redis::cmd;

use super::Redis;
use crate::store::{Inbox, News, Store};
use crate::thread::spawn_quiet;

/// How long one read waits, in milliseconds. It must be well under the connection's timeout.
const BLOCK: u64 = 1000;
const RETRY_DELAY: Duration = Duration::from_millis(200);
/// Past this many unread events, the rest wait in Redis.
const BACKLOG: usize = 1024;

/// An id, and the one field with its value.
type Entry = (String, (String, Vec<u8>));

pub struct Listener {
    store: Redis,
    bell: UnixStream,
    /// With the process that has the thread. Taken when this is dropped.
    running: Option<(u32, JoinHandle<()>, Receiver<News>)>,
}

impl Listener {
    /// It starts even if Redis is down, and reports that as its first news.
    pub fn start(store: Redis) -> io::Result<Self> {
        let newest = store.query::<Vec<Entry>>(cmd("XREVRANGE").arg(store.key("events")).arg(("+", "-", "COUNT", 1)));
        let last_seen = newest.ok().and_then(|mut newest| newest.pop()).map_or("0".into(), |(id, _)| id);
        let ((bell, clapper), (sender, news)) = (UnixStream::pair()?, mpsc::sync_channel(BACKLOG));
        bell.set_nonblocking(true)?;
        clapper.set_nonblocking(true)?;
        let source = store.clone();
        let thread = spawn_quiet("roxy-redis", move || _ = relay(&source, last_seen, &sender, &clapper))?;
        Ok(Self { store, bell, running: Some((std::process::id(), thread, news)) })
    }
}

/// Runs until the listener is dropped.
fn relay(store: &Redis, mut last_seen: String, news: &SyncSender<News>, mut clapper: &UnixStream) -> Option<()> {
    let mut is_down = false;
    // The listener never writes, so a read ends only when it has hung up.
    while clapper.read(&mut [0]).is_err() {
        let read = ("COUNT", BACKLOG, "BLOCK", BLOCK, "STREAMS", store.key("events"), &last_seen);
        let answer = store.query::<Option<[(String, Vec<Entry>); 1]>>(cmd("XREAD").arg(read));
        let was_down = std::mem::replace(&mut is_down, answer.is_err());
        let mut tell = |item| news.send(item).ok().map(|()| _ = clapper.write(&[0]));
        match answer {
            Ok(streams) => {
                for (id, (_, event)) in streams.into_iter().flat_map(|[(_, entries)]| entries) {
                    last_seen = id;
                    tell(Ok(event))?;
                }
            }
            Err(error) if !was_down => tell(Err(error))?,
            Err(_) => std::thread::sleep(RETRY_DELAY),
        }
    }
    None
}

impl Inbox for Listener {
    fn read(&mut self) -> Vec<News> {
        while (&self.bell).read(&mut [0; 512]).is_ok_and(|read| read == 512) {}
        let news = self.running.iter().flat_map(|(.., news)| news.try_iter());
        news.filter(|item| !item.as_ref().is_ok_and(Vec::is_empty)).collect()
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        match self.running.take() {
            Some((owner, thread, news)) if owner == std::process::id() => {
                drop(news);
                let _ = self.bell.shutdown(std::net::Shutdown::Both);
                self.store.wake_inboxes();
                let _ = thread.join();
            }
            inherited => std::mem::forget(inherited),
        }
    }
}
