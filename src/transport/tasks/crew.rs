//! Processes that run tasks for stdio and `listen()`, so that no call waits behind one.
//!
//! Each is a new run of the script, started when there is work and let go when there has been none for a
//! while. It reads a task's id from a socket, and writes a line whenever it is free.

use std::collections::{HashSet, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::thread::spawn_quiet;
use crate::transport::process;

pub const ROLE: &str = "tasks";
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const BOOT_TIMEOUT: Duration = Duration::from_secs(60);
/// So that a broken script is not started again at each poll.
const RETRY_DELAY: Duration = Duration::from_secs(5);
/// Past this many, a task waits until it is polled again.
const MOST_QUEUED: usize = 100_000;

#[derive(Default)]
struct Roster {
    queue: VecDeque<Arc<str>>,
    queued: HashSet<Arc<str>>,
    /// Threads, each of which sees to one process.
    minders: usize,
    busy: usize,
    /// A process of an earlier one is let go.
    generation: u64,
    is_dismissed: bool,
}

pub struct Crew {
    shared: Arc<(Mutex<Roster>, Condvar)>,
    size: usize,
    ends_with_parent: bool,
}

impl Crew {
    /// Unless it `ends_with_parent`, a process that has a task finishes it whatever becomes of this one.
    pub fn new(size: usize, ends_with_parent: bool) -> Self {
        Self { shared: Arc::default(), size, ends_with_parent }
    }

    pub fn offer(&self, id: &str) -> io::Result<()> {
        let (mut roster, id) = (self.shared.0.lock(), Arc::<str>::from(id));
        if !roster.is_dismissed && roster.queue.len() < MOST_QUEUED && roster.queued.insert(id.clone()) {
            roster.queue.push_back(id);
        }
        if roster.minders < self.size.min(roster.busy + roster.queue.len()) {
            let (shared, ends_with_parent) = (self.shared.clone(), self.ends_with_parent);
            spawn_quiet("roxy-crew", move || mind(&shared, ends_with_parent))?;
            roster.minders += 1;
        }
        self.shared.1.notify_one();
        Ok(())
    }

    /// Later tasks get new runs of the script.
    pub fn reload(&self) {
        self.shared.0.lock().generation += 1;
    }

    /// Starts no more tasks. Those that were queued start when they are next polled.
    pub fn dismiss(&self) {
        let mut roster = self.shared.0.lock();
        roster.is_dismissed = true;
        roster.queue.clear();
        self.shared.1.notify_all();
    }

    /// Whether it has no process left.
    pub fn has_left(&self) -> bool {
        self.shared.0.lock().minders == 0
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        if !process::is_fork() {
            self.dismiss();
        }
    }
}

fn mind((roster, alarm): &(Mutex<Roster>, Condvar), ends_with_parent: bool) {
    let (mut roster, mut member) = (roster.lock(), None::<(u64, Member)>);
    loop {
        alarm.wait_while_for(&mut roster, |roster| roster.queue.is_empty() && !roster.is_dismissed, IDLE_TIMEOUT);
        let (id, generation) = (roster.queue.pop_front(), roster.generation);
        if id.is_none() && member.is_none() {
            return roster.minders -= 1;
        }
        id.as_ref().map(|id| roster.queued.remove(id));
        roster.busy += 1;
        let worked = MutexGuard::unlocked(&mut roster, || {
            let current = member.take().filter(|(started, _)| *started == generation);
            let Some(id) = id else { return io::Result::Ok(()) };
            let mut worker = current.map_or_else(|| Member::start(ends_with_parent), |(_, worker)| Ok(worker))?;
            // If it ends instead, the task's state tells what became of that, and a poll may offer it again.
            member = worker.run(&id).is_ok().then_some((generation, worker));
            Ok(())
        });
        if let Err(error) = worked {
            report!("a process for tasks failed to start: {error}");
            alarm.wait_while_for(&mut roster, |roster| !roster.is_dismissed, RETRY_DELAY);
        }
        roster.busy -= 1;
    }
}

/// One process, as its parent sees it.
struct Member {
    child: Child,
    socket: UnixStream,
}

impl Member {
    fn start(ends_with_parent: bool) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = process::relaunch(ROLE, &[theirs.as_fd()])?;
        // In a group of its own, so that Ctrl-C reaches the server alone.
        command.stdin(Stdio::null()).process_group(0);
        if ends_with_parent {
            process::end_with_parent(&mut command);
        }
        let mut member = Self { child: command.spawn()?, socket };
        drop(theirs);
        member.socket.set_read_timeout(Some(BOOT_TIMEOUT))?;
        if member.socket.read_exact(&mut [0]).is_err() {
            let _ = member.child.kill();
            return Err(io::Error::other("the script did not reach run() or listen()"));
        }
        member.socket.set_read_timeout(None).map(|()| member)
    }

    fn run(&mut self, id: &str) -> io::Result<()> {
        self.socket.write_all(format!("{id}\n").as_bytes())?;
        self.socket.read_exact(&mut [0])
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
        if let Some(status) = self.child.wait().ok().filter(|status| !status.success()) {
            report!("a process for tasks ended ({status})");
        }
    }
}

/// One process, as it sees itself.
pub struct Hand(UnixStream);

impl Hand {
    /// The link to the server, if this process was started to run its tasks.
    pub fn inherit() -> Option<Self> {
        process::inherited(ROLE).map(|[socket]| Self(socket.into()))
    }

    /// Runs tasks until it is let go, or `run` says that this process has done enough.
    pub fn serve(self, mut run: impl FnMut(&str) -> bool) -> io::Result<()> {
        // A service manager signals every process. It is for the server to decide when this one stops.
        process::disregard_stop_signals()?;
        process::notice_forks();
        let mut ids = BufReader::new(&self.0).lines();
        let mut next = || (&self.0).write_all(b"\n").ok().and_then(|()| ids.next()?.ok());
        while next().is_some_and(|id| run(&id) && !process::is_fork()) {}
        Ok(())
    }
}
