//! What one request tells another that may be in a different process: changes, answers, cancellations.

use std::cell::RefCell;
use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::dispatch::Config;
use crate::protocol::{Change, Level};
use crate::store::{Inbox, News, Store};

const SESSION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
const CANCELLATION_LIFETIME: Duration = Duration::from_secs(600);
const ANSWER: &str = "sealed answer";

/// Stored as JSON, as part of the store's format.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Changed(Change),
    /// The answer itself is an entry, so that only the process that waits for it reads it.
    Answered(String),
    /// There is a new piece for the stream that relays this round of questions.
    Relayed(String),
    /// A digest of the session and the request's id.
    Cancelled(String),
    /// The store has failed, for this reason, so events may have been missed.
    #[serde(skip)]
    Outage(String),
}

/// What a server keeps between messages.
#[derive(Default)]
pub struct HubState {
    /// Changes for this process's own stdio client, while it has one.
    pub(super) local_changes: RefCell<Option<Vec<Change>>>,
}

#[derive(Clone, Copy)]
pub struct Hub<'a> {
    pub config: &'a Config,
    pub state: &'a HubState,
}

pub(super) fn call_digest(session: &str, id: &str) -> String {
    blake3::Hasher::new().update(session.as_bytes()).update(b"\n").update(id.as_bytes()).finalize().to_hex()[..32]
        .to_owned()
}

impl<'a> Hub<'a> {
    pub(super) fn store(&self) -> &'a dyn Store {
        &**self.config.store()
    }

    fn get(&self, key: &[&str]) -> Option<Vec<u8>> {
        self.store().get(key).ok()?
    }

    pub(super) fn publish(&self, event: &Event) -> io::Result<()> {
        self.store().publish(&serde_json::to_vec(event)?)
    }

    pub(super) fn events(inbox: &mut dyn Inbox) -> Vec<Event> {
        let parse = |news: News| match news {
            // An event of a kind that only a newer roxy knows is not for us.
            Ok(event) => serde_json::from_slice(&event).ok(),
            Err(error) => Some(Event::Outage(error.to_string())),
        };
        inbox.read().into_iter().filter_map(parse).collect()
    }

    /// Says whether any client could hear of it.
    pub fn announce(&self, change: Change) -> io::Result<bool> {
        if self.config.subscriptions {
            return self.publish(&Event::Changed(change)).map(|()| true);
        }
        let mut pending = self.state.local_changes.borrow_mut();
        // Adding a hundred tools in a row is one change.
        Ok(pending.as_mut().map(|pending| (pending.last() != Some(&change)).then(|| pending.push(change))).is_some())
    }

    /// Stores what a user or a handler has said.
    pub(super) fn put_sealed(&self, key: &[&str], value: &[u8], lifetime: Duration) -> io::Result<()> {
        self.store().put(key, &self.config.seal_key()?.seal_bytes(value, key.join("\n").as_bytes(), u64::MAX), lifetime)
    }

    pub(super) fn get_sealed(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        self.store().get(key)?.map(|sealed| self.open(key, &sealed)).transpose()
    }

    pub(super) fn take_sealed(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        self.store().take(key)?.map(|sealed| self.open(key, &sealed)).transpose()
    }

    fn open(&self, key: &[&str], sealed: &[u8]) -> io::Result<Vec<u8>> {
        let opened = self.config.seal_key()?.open_bytes(sealed, key.join("\n").as_bytes(), 0);
        opened.map_err(|_| io::Error::other("an entry was stored under another secret"))
    }

    /// `round` is empty unless the request that brings the answer is to go on with the call.
    pub(super) fn expect_answer(&self, session: &str, id: &str, round: &str) -> io::Result<()> {
        self.store().put(&["asked", session, id], round.as_bytes(), self.config.limits.input_timeout)
    }

    /// Gives what [`Hub::expect_answer`] was told, if the answer was still expected.
    pub(super) fn stop_expecting(&self, session: &str, id: &str) -> io::Result<Option<String>> {
        Ok(self.store().take(&["asked", session, id])?.map(|round| String::from_utf8_lossy(&round).into_owned()))
    }

    /// Stores nothing unless the answer is awaited from this session, and only the first. Gives the round that
    /// the caller is to go on with, if any.
    pub(super) fn deliver_answer(&self, session: &str, id: &str, message: &str) -> io::Result<Option<String>> {
        let Some(round) = self.stop_expecting(session, id)? else { return Ok(None) };
        self.put_sealed(&[ANSWER, id], message.as_bytes(), self.config.limits.input_timeout)?;
        if round.is_empty() { self.publish(&Event::Answered(id.to_owned())).map(|()| None) } else { Ok(Some(round)) }
    }

    pub(super) fn answer(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        self.get_sealed(&[ANSWER, id])
    }

    pub(super) fn take_answer(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        self.take_sealed(&[ANSWER, id])
    }

    pub(super) fn cancel(&self, session: &str, id: &str) -> io::Result<()> {
        self.store().put(&["cancelled", session, id], b"", CANCELLATION_LIFETIME)?;
        self.publish(&Event::Cancelled(call_digest(session, id)))
    }

    pub(super) fn is_cancelled(&self, session: &str, id: &str) -> bool {
        self.get(&["cancelled", session, id]).is_some()
    }

    pub(super) fn set_log_level(&self, session: &str, level: Level) -> io::Result<()> {
        self.store().put(&["level", session], level.as_str().as_bytes(), SESSION_LIFETIME)
    }

    pub(super) fn log_level(&self, session: &str) -> Option<Level> {
        Level::parse(&self.get(&["level", session])?)
    }

    pub(super) fn set_subscribed(&self, session: &str, uri: &str, is_wanted: bool) -> io::Result<()> {
        let (store, key) = (self.store(), ["subscribed", session, uri]);
        if is_wanted { store.put(&key, b"", SESSION_LIFETIME) } else { store.take(&key).map(drop) }
    }

    pub(super) fn is_subscribed(&self, session: &str, uri: &str) -> bool {
        self.get(&["subscribed", session, uri]).is_some()
    }
}
