//! What one request tells another that may be in a different process: changes, answers, cancellations.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::dispatch::Config;
use crate::protocol::{Change, Level};
use crate::store::{Inbox, Store};

const SESSION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
const CANCELLATION_LIFETIME: Duration = Duration::from_secs(600);
const ANSWER_LIFETIME: Duration = Duration::from_secs(60);

/// Stored as JSON, as part of the store's format.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Changed(Change),
    /// The answer itself is an entry, so that only the process that waits for it reads it.
    Answered(String),
    /// A digest of the session and the request's id.
    Cancelled(String),
}

/// What a server keeps between messages.
#[derive(Default)]
pub struct HubState {
    /// With the process that opened it.
    store: RefCell<Option<(u32, Rc<Store>)>>,
    /// Changes for this process's own stdio client, while it has one.
    pub(super) local_changes: RefCell<Option<Vec<Change>>>,
}

impl Drop for HubState {
    fn drop(&mut self) {
        self.forget_inherited_store();
    }
}

impl HubState {
    /// A connection must be neither used nor closed after a fork.
    fn forget_inherited_store(&self) {
        std::mem::forget(self.store.borrow_mut().take_if(|(opener, _)| *opener != std::process::id()));
    }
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

impl Hub<'_> {
    pub(super) fn store(&self) -> io::Result<Rc<Store>> {
        self.state.forget_inherited_store();
        let mut cached = self.state.store.borrow_mut();
        // A cleaner of temporary files may have removed it, and other processes would use the new one.
        if let Some((_, store)) = cached.as_ref().filter(|(_, store)| store.is_current()) {
            return Ok(store.clone());
        }
        let store = Rc::new(Store::open(&self.config.state_dir, &self.config.info.name)?);
        *cached = Some((std::process::id(), store.clone()));
        Ok(store)
    }

    /// For what has no effect unless someone has used the store: nothing is created for it.
    fn existing_store(&self) -> io::Result<Option<Rc<Store>>> {
        Store::exists(&self.config.state_dir).then(|| self.store()).transpose()
    }

    fn get(&self, key: &[&str]) -> Option<Vec<u8>> {
        self.existing_store().ok()??.get(key).ok()?
    }

    fn publish(store: &Store, event: &Event) -> io::Result<()> {
        store.publish(&serde_json::to_vec(event)?)
    }

    pub(super) fn events(store: &Store, inbox: &mut Inbox) -> io::Result<Vec<Event>> {
        // An event of a kind that only a newer roxy knows is not for us.
        Ok(store.read(inbox)?.iter().filter_map(|event| serde_json::from_slice(event).ok()).collect())
    }

    /// Says whether any client could hear of it.
    pub fn announce(&self, change: Change) -> io::Result<bool> {
        if self.config.subscriptions {
            return self
                .existing_store()?
                .map_or(Ok(()), |store| Self::publish(&store, &Event::Changed(change)))
                .map(|()| true);
        }
        let mut pending = self.state.local_changes.borrow_mut();
        // Adding a hundred tools in a row is one change.
        Ok(pending.as_mut().map(|pending| (pending.last() != Some(&change)).then(|| pending.push(change))).is_some())
    }

    pub(super) fn expect_answer(&self, session: &str, id: &str) -> io::Result<()> {
        self.store()?.put(&["asked", session, id], b"", self.config.limits.input_timeout)
    }

    /// Stores nothing unless the answer is awaited from this session, and only the first.
    pub(super) fn deliver_answer(&self, session: &str, id: &str, message: &str) -> io::Result<()> {
        let Some(store) = self.existing_store()? else { return Ok(()) };
        if store.take(&["asked", session, id])?.is_some() {
            store.put(&["answer", id], message.as_bytes(), ANSWER_LIFETIME)?;
            Self::publish(&store, &Event::Answered(id.to_owned()))?;
        }
        Ok(())
    }

    pub(super) fn take_answer(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        self.store()?.take(&["answer", id])
    }

    pub(super) fn cancel(&self, session: &str, id: &str) -> io::Result<()> {
        let store = self.store()?;
        store.put(&["cancelled", session, id], b"", CANCELLATION_LIFETIME)?;
        Self::publish(&store, &Event::Cancelled(call_digest(session, id)))
    }

    pub(super) fn is_cancelled(&self, session: &str, id: &str) -> bool {
        self.get(&["cancelled", session, id]).is_some()
    }

    pub(super) fn set_log_level(&self, session: &str, level: Level) -> io::Result<()> {
        self.store()?.put(&["level", session], level.as_str().as_bytes(), SESSION_LIFETIME)
    }

    pub(super) fn log_level(&self, session: &str) -> Option<Level> {
        Level::parse(&self.get(&["level", session])?)
    }

    pub(super) fn set_subscribed(&self, session: &str, uri: &str, is_wanted: bool) -> io::Result<()> {
        let (store, key) = (self.store()?, ["subscribed", session, uri]);
        if is_wanted { store.put(&key, b"", SESSION_LIFETIME) } else { store.take(&key).map(drop) }
    }

    pub(super) fn is_subscribed(&self, session: &str, uri: &str) -> bool {
        self.get(&["subscribed", session, uri]).is_some()
    }
}
