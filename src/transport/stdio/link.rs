//! All that is known of the stdio client, kept so that a new process can take it over.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::wire::Wire;
use crate::dispatch::{Limits, Waiting};
use crate::protocol::{Change, Error, Level, Salvage, Subscription};
use crate::transport::children::Children;
use crate::transport::process;

const ROLE: &str = "stdio";

/// Subscriptions plus waiting calls, unless `maxStreams` says otherwise.
const MOST_OPEN: usize = 256;

/// A link whose script is ending, for [`hand_over_if_crashed`].
static CRASHED: Mutex<Option<Arc<Shared>>> = Mutex::new(None);

#[derive(Serialize, Deserialize)]
pub struct Parked {
    pub message: String,
    pub waiting: Box<Waiting>,
    deadline: SystemTime,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Client {
    pub session: Option<String>,
    pub log_level: Level,
    pub subscribed: HashSet<String>,
    subscriptions: Vec<Subscription>,
    pub parked: Vec<Parked>,
}

impl Client {
    pub fn time_to_next_deadline(&self) -> Option<Duration> {
        self.parked.iter().map(|parked| parked.deadline.duration_since(SystemTime::now()).unwrap_or_default()).min()
    }

    pub fn fail_parked(&mut self, reason: &str) {
        self.parked.iter_mut().for_each(|parked| parked.waiting.fail(reason.to_owned()));
    }
}

pub struct Running {
    pub message: Arc<[u8]>,
    pub since: Instant,
}

pub struct Link {
    pub wire: Wire,
    pub client: Client,
    pub limits: Limits,
    pub running: Option<Running>,
    /// Ids, as JSON, whose cancellation the watcher has seen further down the input.
    pub cancelled: HashSet<String>,
    pub watcher: WatcherState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WatcherState {
    Asleep,
    /// It goes to sleep unless a message is handled before it next looks.
    Drowsy,
    Awake,
    Stopped,
}

impl Link {
    /// The link that a crashed run of this script left, or a new one on the standard streams.
    pub fn take_over(limits: Limits, has_printed: bool) -> io::Result<Link> {
        let (wire, client) = match process::inherited(ROLE) {
            Some([input, output, state]) => {
                let mut saved = Vec::new();
                File::from(state).read_to_end(&mut saved)?;
                let untaken = saved.split_off(memchr::memchr(b'\n', &saved).unwrap_or(0));
                (Wire::new(input, output, limits.message_bytes, untaken), serde_json::from_slice(&saved)?)
            }
            None => {
                let mut wire = Wire::claim_standard_streams(limits.message_bytes)?;
                if has_printed {
                    // Ends the stray text's line, or it would spoil the first reply.
                    wire.send(b"");
                }
                (wire, Client::default())
            }
        };
        Ok(Link { wire, client, limits, running: None, cancelled: HashSet::new(), watcher: WatcherState::Asleep })
    }

    /// Replaces this process with a new run of the script, or ends it if the client has nothing more to say.
    pub fn hand_over(&mut self, children: Children) -> ! {
        let status = self
            .try_hand_over(&children)
            .inspect_err(|error| report!("the script could not be started again: {error}"));
        children.kill();
        process::exit_now(i32::from(status.is_err()))
    }

    fn try_hand_over(&mut self, children: &Children) -> io::Result<()> {
        if self.wire.has_ended() && self.wire.untaken().trim_ascii().is_empty() && self.client.parked.is_empty() {
            return self.close();
        }
        self.wire.flush()?;
        let mut state = tempfile::tempfile()?;
        state.write_all(&[&serde_json::to_vec(&self.client)?, &b"\n"[..], self.wire.untaken()].concat())?;
        state.rewind()?;
        let [input, output] = self.wire.descriptors();
        Err(process::relaunch_killing(ROLE, &[input, output, state.as_fd()], children)?.exec())
    }

    pub fn close(&mut self) -> io::Result<()> {
        for subscription in self.client.subscriptions.drain(..) {
            self.wire.send(&subscription.closing());
        }
        self.wire.flush()
    }

    /// Answers the running message with `error`. Says whether there was one.
    pub fn fail_running(&mut self, error: &Error) -> bool {
        let Some(Running { message, .. }) = self.running.take() else { return false };
        let salvage = Salvage::of(&message);
        if !salvage.is_notification() && !self.is_cancelled(&message) {
            self.wire.send(&salvage.reply(error).json);
        }
        // A failure shows again at the hand-over.
        let _ = self.wire.flush();
        true
    }

    #[inline]
    pub fn is_cancelled(&self, message: &[u8]) -> bool {
        !self.cancelled.is_empty() && Salvage::of(message).id().is_some_and(|id| self.cancelled.contains(&id))
    }

    pub fn is_running_cancelled(&self) -> bool {
        self.running.as_ref().is_some_and(|running| self.is_cancelled(&running.message))
    }

    /// The cancellation's own turn has come, so all that was before it has been dealt with.
    pub fn cancel(&mut self, id: &str) {
        self.cancelled.remove(id);
        self.client.subscriptions.retain(|subscription| subscription.id != id);
        for parked in self.client.parked.extract_if(.., |parked| parked.waiting.call_id == id) {
            parked.waiting.withdrawals().for_each(|json| self.wire.send(json.as_bytes()));
        }
    }

    fn check_room(&self) -> Result<(), Error> {
        let cap = self.limits.streams.unwrap_or(MOST_OPEN);
        if self.client.parked.len() + self.client.subscriptions.len() < cap {
            Ok(())
        } else {
            Err(Error::too_many_streams(cap))
        }
    }

    pub fn park(&mut self, message: &[u8], mut waiting: Box<Waiting>) {
        match self.check_room() {
            Ok(()) => waiting.messages().for_each(|request| self.wire.send(request.as_bytes())),
            Err(error) => waiting.fail_unsent(error.message.to_string()),
        }
        let deadline = SystemTime::now() + self.limits.input_timeout;
        self.client.parked.push(Parked { message: String::from_utf8_lossy(message).into_owned(), waiting, deadline });
    }

    /// A waiting call that has been answered, has failed or has timed out.
    #[inline]
    pub fn take_resumable(&mut self) -> Option<Parked> {
        let place = self
            .client
            .parked
            .iter()
            .position(|parked| parked.waiting.is_over() || parked.deadline <= SystemTime::now())?;
        let mut parked = self.client.parked.remove(place);
        if !parked.waiting.is_over() {
            parked.waiting.fail(Waiting::TIMED_OUT.into());
        }
        parked.waiting.withdrawals().for_each(|json| self.wire.send(json.as_bytes()));
        Some(parked)
    }

    pub fn subscribe(&mut self, message: &[u8], subscription: Subscription) {
        if let Err(error) = self.check_room() {
            return self.wire.send(&Salvage::of(message).reply(&error).json);
        }
        self.wire.send(subscription.acknowledgement().as_bytes());
        self.client.subscriptions.push(subscription);
    }

    pub fn deliver(&mut self, change: &Change) {
        let client = &self.client;
        let session_wants_it = match change {
            Change::ResourceUpdated(uri) => client.subscribed.contains(uri),
            _ => client.session.is_some(),
        };
        let subscribed = client.subscriptions.iter().filter_map(|subscription| subscription.notification(change));
        for notification in subscribed.chain(session_wants_it.then(|| change.notification(None))) {
            self.wire.send(notification.as_bytes());
        }
    }
}

/// The link, as PHP's thread and the watcher share it. The lock is never held while PHP code runs.
pub struct Shared {
    link: Mutex<Link>,
    pub alarm: Condvar,
}

impl Shared {
    pub fn new(link: Link) -> Arc<Self> {
        Arc::new(Self { link: Mutex::new(link), alarm: Condvar::new() })
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, Link> {
        self.link.lock()
    }

    #[inline]
    pub fn begin(&self, link: &mut Link, message: Arc<[u8]>) {
        link.running = Some(Running { message, since: Instant::now() });
        if std::mem::replace(&mut link.watcher, WatcherState::Awake) == WatcherState::Asleep {
            self.alarm.notify_one();
        }
    }

    /// The script is ending. If a handler did that, fails its call and arranges for the hand-over.
    pub fn crash(self: &Arc<Self>) {
        if self.lock().fail_running(&Error::crashed()) {
            report!("a handler ended the script, which will now be started again");
            *CRASHED.lock() = Some(self.clone());
        }
    }
}

/// Call when PHP has shut down, so that the script's shutdown functions and destructors have run.
pub fn hand_over_if_crashed() {
    if let Some(shared) = CRASHED.lock().take().filter(|_| !process::is_fork()) {
        shared.lock().hand_over(Children::default());
    }
}
