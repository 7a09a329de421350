//! The client of one HTTP request, as the pipeline reaches it.

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::time::{Duration, Instant};

use super::{Connection, Head, Owner, Request, event};
use crate::dispatch::{Peer, Reach, Record, Signal};
use crate::protocol::{Level, Session};
use crate::transport::Hub;

/// How often a handler's questions about cancellation may cost a lookup or a write.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// Notifications that cannot leave before the reply are dropped past this.
const MOST_HELD_BYTES: usize = 1 << 20;

/// A comment, which clients ignore.
pub const HEARTBEAT: &[u8] = b":\n\n";

/// What the pipeline has said that is for the response to deal with.
#[derive(Default)]
pub(super) struct Leftovers {
    /// Those that could not be sent.
    pub events: Vec<u8>,
    /// The session that `initialize` opened.
    pub session: Option<Session>,
    /// The rounds of questions that have had an answer, and whose calls are for this request to go on with.
    pub rounds: Vec<String>,
}

pub(super) struct HttpPeer<'a> {
    hub: Hub<'a>,
    request: &'a Request<'a>,
    owner: &'a dyn Fn() -> Owner,
    head: &'a Head,
    connection: Option<&'a dyn Connection>,
    leftovers: RefCell<Leftovers>,
    log_level: OnceCell<Level>,
    last_check: Cell<Option<Instant>>,
    is_cancelled: Cell<bool>,
    has_gone: Cell<bool>,
}

impl<'a> HttpPeer<'a> {
    #[inline]
    pub fn new(
        hub: Hub<'a>,
        request: &'a Request<'a>,
        owner: &'a dyn Fn() -> Owner,
        head: &'a Head,
        connection: Option<&'a dyn Connection>,
    ) -> Self {
        let (leftovers, log_level, last_check, is_cancelled, has_gone) = Default::default();
        Self { hub, request, owner, head, connection, leftovers, log_level, last_check, is_cancelled, has_gone }
    }

    #[inline]
    pub fn into_leftovers(self) -> Leftovers {
        self.leftovers.into_inner()
    }

    fn send(&self, bytes: &[u8]) {
        if self.has_gone.get() || !self.request.accepts_stream() {
            return;
        }
        match self.connection.filter(|connection| connection.is_open() || connection.open(&self.head.streaming())) {
            Some(connection) => self.has_gone.set(!connection.write(bytes)),
            None if bytes == HEARTBEAT || self.leftovers.borrow().events.len() >= MOST_HELD_BYTES => {}
            None => self.leftovers.borrow_mut().events.extend_from_slice(bytes),
        }
    }

    /// Whether a check is due: `is_first_due` says if the first is.
    fn is_check_due(&self, is_first_due: bool) -> bool {
        let is_due = self.last_check.get().map_or(is_first_due, |last| last.elapsed() >= CHECK_INTERVAL);
        if is_due || self.last_check.get().is_none() {
            self.last_check.set(Some(Instant::now()));
        }
        is_due
    }

    fn has_disconnected(&self) -> bool {
        if let Some(is_closed) = self.connection.and_then(Connection::is_closed) {
            return is_closed;
        }
        // A web SAPI learns of it only by writing. A call that is soon over stays plain JSON.
        if self.connection.is_some() && self.is_check_due(false) {
            self.send(HEARTBEAT);
        }
        self.has_gone.get()
    }
}

impl Peer for HttpPeer<'_> {
    fn reach(&self) -> Reach {
        if self.request.accepts_stream() {
            Reach::Live
        } else {
            Reach::ReplyOnly("its Accept header does not list text/event-stream")
        }
    }

    fn relays_changes(&self) -> bool {
        self.hub.config.subscriptions
    }

    fn signal(&self, signal: Signal<'_>) -> io::Result<()> {
        let owner = (self.owner)();
        match (signal, owner.session()) {
            (Signal::Initialized(session), _) => {
                self.leftovers.borrow_mut().session = Some(session);
                Ok(())
            }
            (Signal::Answered { id, message }, _) => self
                .hub
                .deliver_answer(&owner.key, id, message)
                .map(|round| self.leftovers.borrow_mut().rounds.extend(round)),
            (Signal::Cancelled(id), Some(session)) => self.hub.cancel(session, id),
            (Signal::LogLevel(level), Some(session)) => self.hub.set_log_level(session, level),
            (Signal::Subscription { uri, is_wanted }, Some(session)) => {
                self.hub.set_subscribed(session, uri, is_wanted)
            }
            // Without a session, there is no telling whose they are.
            (_, None) => Ok(()),
        }
    }

    fn notify(&self, json: &str) {
        self.send(&event(json.as_bytes()));
    }

    fn is_cancelled(&self, id: &dyn Fn() -> Option<String>) -> bool {
        // Only in the stateless era does closing the connection mean cancelling.
        if self.request.is_stateless() {
            return self.has_disconnected();
        }
        if !self.is_cancelled.get() && self.is_check_due(true) {
            self.is_cancelled.set(
                (self.owner)().session().zip(id()).is_some_and(|(session, id)| self.hub.is_cancelled(session, &id)),
            );
        }
        self.is_cancelled.get() || self.connection.is_some_and(Connection::is_cancelled)
    }

    fn runs_tasks(&self) -> bool {
        self.connection.is_some_and(Connection::runs_tasks)
    }

    fn offer_task(&self, id: &str) -> io::Result<()> {
        self.connection.into_iter().for_each(|connection| connection.offer_task(id));
        Ok(())
    }

    fn measures(&self) -> bool {
        self.connection.is_some_and(Connection::measures)
    }

    fn measure(&self, record: &Record<'_>) {
        self.connection.into_iter().for_each(|connection| connection.measure(record));
    }

    fn log_level(&self) -> Level {
        *self.log_level.get_or_init(|| {
            (self.owner)().session().and_then(|session| self.hub.log_level(session)).unwrap_or_default()
        })
    }
}
