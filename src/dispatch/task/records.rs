//! Keeps each [`Task`] in the store: as JSON, which is sealed once it holds what a handler or a user has said.
//!
//! Until then it is plain, so that a worker with the wrong secret can still tell the client so.

use std::borrow::Cow;
use std::io;

use super::Task;
use crate::access::SealKey;
use crate::dispatch::config::{Config, seal_key};
use crate::store::{SharedStore, unix_millis};

#[derive(Clone)]
pub struct Records {
    store: SharedStore,
    secret: Option<Vec<u8>>,
}

fn binding(id: &str) -> Vec<u8> {
    [b"task state ", id.as_bytes()].concat()
}

impl Records {
    pub fn of(config: &Config) -> Self {
        Self { store: config.store().clone(), secret: config.secret.clone() }
    }

    fn key(&self) -> io::Result<SealKey> {
        seal_key(self.secret.as_deref(), &*self.store)
    }

    pub(super) fn add(&self, id: &str, task: &Task, sealed_call: &str) -> io::Result<()> {
        let stored = self.protect(id, task, serde_json::to_vec(task)?)?;
        self.store.add_task(id, &stored, sealed_call.as_bytes(), task.lifetime())
    }

    /// Applies `change`, again if another process got there first. None if there is no such task.
    pub fn update<T>(&self, id: &str, change: impl FnMut(&mut Task, u64) -> T) -> io::Result<Option<(Task, T)>> {
        self.update_from(id, self.store.task_state(id)?, change)
    }

    /// Likewise, where the task's `state` has just been read.
    pub fn update_from<T>(
        &self,
        id: &str,
        mut state: Option<Vec<u8>>,
        mut change: impl FnMut(&mut Task, u64) -> T,
    ) -> io::Result<Option<(Task, T)>> {
        while let Some(stored) = state {
            let before = self.open(id, &stored)?;
            let mut task = Task::parse(&before)?;
            let was_over = task.is_over();
            let answer = change(&mut task, unix_millis());
            let after =
                if was_over { None } else { Some(serde_json::to_vec(&task)?).filter(|after| *after != *before) };
            let swap = |after| self.store.swap_task(id, &stored, &self.protect(id, &task, after)?, task.is_over());
            if after.map_or(Ok(true), swap)? {
                return Ok(Some((task, answer)));
            }
            state = self.store.task_state(id)?;
        }
        Ok(None)
    }

    fn protect(&self, id: &str, task: &Task, json: Vec<u8>) -> io::Result<Vec<u8>> {
        // The store drops it in time.
        Ok(if task.is_confidential() { self.key()?.seal_bytes(&json, &binding(id), u64::MAX) } else { json })
    }

    fn open<'a>(&self, id: &str, stored: &'a [u8]) -> io::Result<Cow<'a, [u8]>> {
        if stored.starts_with(b"{") {
            return Ok(stored.into());
        }
        let opened = self.key()?.open_bytes(stored, &binding(id), 0);
        opened
            .map(Cow::from)
            .map_err(|_| io::Error::other("the task was stored under another secret, or by a newer roxy"))
    }
}
