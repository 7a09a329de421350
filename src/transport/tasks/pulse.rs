//! A running task's link to the store. A thread keeps it up, so a handler may block for as long as it likes.

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Overtime;
use crate::dispatch::{Peer, Reach, Records, Run, Signal};
use crate::protocol::{Level, excerpt};
use crate::store::unix_millis;
use crate::thread::spawn_quiet;
use crate::transport::children::Children;
use crate::transport::process;

/// How late a cancellation or progress may be seen.
const TICK: Duration = Duration::from_millis(200);
/// Past its timeout, a handler has this many milliseconds to notice.
const LAST_CHANCE: u64 = 2000;

#[derive(Default)]
struct Signs {
    progress: Option<String>,
    is_unwanted: bool,
    has_ended: bool,
}

pub struct Pulse {
    shared: Arc<(Mutex<Signs>, Condvar)>,
    thread: Option<JoinHandle<()>>,
    process: u32,
}

impl Pulse {
    pub fn start(records: Records, id: &str, run: Run, overtime: Overtime) -> io::Result<Self> {
        let shared = Arc::new((Mutex::new(Signs::default()), Condvar::new()));
        let (theirs, id, started) = (shared.clone(), id.to_owned(), Instant::now());
        let thread = spawn_quiet("roxy-task", move || {
            let (mut signs, alarm) = (theirs.0.lock(), &theirs.1);
            while alarm.wait_while_for(&mut signs, |signs| !signs.has_ended, TICK).timed_out() {
                let progress = signs.progress.clone();
                let renew = || records.update(&id, |task, now| task.renew(&run, progress.as_deref(), now));
                // A store that is down says nothing of whether the task is wanted.
                if let Ok(renewed) = MutexGuard::unlocked(&mut signs, renew) {
                    signs.is_unwanted = renewed.is_none_or(|(_, is_wanted)| !is_wanted);
                }
                if overtime == Overtime::Exit && !signs.has_ended && unix_millis() > run.deadline + LAST_CHANCE {
                    report!("a task ran past its timeout, so its process is ended");
                    Children::stop(std::process::id(), started.elapsed()).kill();
                    process::exit_now(1);
                }
            }
        })?;
        Ok(Self { shared, thread: Some(thread), process: std::process::id() })
    }

    /// False in a copy that the handler has forked, which has no thread.
    pub fn is_own(&self) -> bool {
        self.process == std::process::id()
    }

    fn signs(&self) -> Option<MutexGuard<'_, Signs>> {
        self.is_own().then(|| self.shared.0.lock())
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        let thread = self.thread.take();
        if self.signs().map(|mut signs| signs.has_ended = true).is_none() {
            return std::mem::forget(thread);
        }
        self.shared.1.notify_one();
        thread.map(JoinHandle::join);
    }
}

impl Peer for Pulse {
    fn reach(&self) -> Reach {
        Reach::Live
    }

    fn relays_changes(&self) -> bool {
        false
    }

    fn signal(&self, _: Signal<'_>) -> io::Result<()> {
        Ok(())
    }

    /// The extension has no way to carry notifications.
    fn notify(&self, _: &str) {}

    fn is_cancelled(&self, _: &dyn Fn() -> Option<String>) -> bool {
        self.signs().is_some_and(|signs| signs.is_unwanted)
    }

    fn log_level(&self) -> Level {
        Level::default()
    }

    fn is_task(&self) -> bool {
        true
    }

    fn note_progress(&self, progress: f64, total: Option<f64>, message: Option<&[u8]>) {
        let count = total.map_or_else(|| progress.to_string(), |total| format!("{progress}/{total}"));
        let text = match message {
            Some(message) => format!("{} ({count})", excerpt(&String::from_utf8_lossy(message))),
            None => count,
        };
        if let Some(mut signs) = self.signs() {
            signs.progress = Some(text);
        }
    }
}
