//! Stands in for PHP's thread while a handler is slow: sends the replies that were waiting to go out
//! together, answers `ping`, notes cancellations, and enforces the time limit.
//!
//! It sleeps for as long as no messages are being handled.

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use super::link::{Link, Shared, WatcherState};
use crate::protocol::reply::OpenResult;
use crate::protocol::{Error, Method, Request};
use crate::thread::spawn_quiet;
use crate::transport::children::Children;
use crate::transport::process;

/// A handler is slow once it has run for this long.
const TICK: Duration = Duration::from_millis(5);

/// A ping or a cancellation is never longer.
const LONGEST_URGENT: usize = 4096;

pub struct Watcher {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

pub fn start(shared: Arc<Shared>) -> io::Result<Watcher> {
    let watched = shared.clone();
    let thread = Some(spawn_quiet("roxy-stdio", move || watch(&watched))?);
    Ok(Watcher { shared, thread })
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // A forked child has no such thread.
        let Some(thread) = self.thread.take() else { return };
        if process::is_fork() {
            return std::mem::forget(thread);
        }
        self.shared.lock().watcher = WatcherState::Stopped;
        self.shared.alarm.notify_one();
        let _ = thread.join();
    }
}

fn watch(shared: &Shared) {
    let mut link = shared.lock();
    loop {
        match link.watcher {
            WatcherState::Stopped => return,
            WatcherState::Awake => link.watcher = WatcherState::Drowsy,
            _ if link.running.is_some() => {}
            _ => {
                link.watcher = WatcherState::Asleep;
                shared.alarm.wait(&mut link);
                continue;
            }
        }
        shared.alarm.wait_for(&mut link, TICK);
        if let Some(elapsed) = link.running.as_ref().map(|running| running.since.elapsed()) {
            // PHP's thread meets the same failure when it next reads or writes.
            let _ = stand_in(&mut link, elapsed);
        }
    }
}

fn stand_in(link: &mut Link, elapsed: Duration) -> io::Result<()> {
    if let Some(limit) = link.limits.call_timeout.filter(|&limit| elapsed > limit) {
        let children = Children::stop(std::process::id(), elapsed);
        link.fail_running(&Error::timed_out(limit));
        report!("a handler ran past callTimeout, so the script will now be started again");
        // The handler may be stuck in a system call, so PHP gets no chance to shut down.
        link.hand_over(children);
    }
    let mut pongs = Vec::new();
    let Link { wire, cancelled, .. } = link;
    if elapsed >= TICK {
        wire.look_ahead(|line| {
            let take_ping = |request: &Request<'_>| {
                cancelled.extend(request.cancelled_id());
                let is_ping = request.method == Method::Ping && !request.address.is_notification();
                is_ping.then(|| pongs.push(OpenResult::complete(request.address).close().json))
            };
            line.len() <= LONGEST_URGENT && Request::glance(line, 16, None, take_ping).is_some()
        })?;
    }
    pongs.iter().for_each(|pong| wire.send(pong));
    wire.flush()
}
