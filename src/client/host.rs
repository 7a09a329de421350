//! The application as the client sees it, and the time that a request may take.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::{Client, Error, ErrorKind};
use crate::json::Node;
use crate::protocol::Level;

/// A method that fails gives [`Error::interrupted`], which ends the request. The host is asked only what
/// its [`Abilities`](super::Abilities) say that it can answer.
pub trait Host {
    fn fill_form(&self, message: &str, schema: Node<'_>) -> Result<Consent, Error>;

    /// Whether the user agreed to open the URL.
    fn open_url(&self, message: &str, url: &str) -> Result<bool, Error>;

    /// A message from the model, as a JSON object.
    fn sample(&self, _request: Node<'_>) -> Result<Vec<u8>, Error> {
        Err(Error::interrupted())
    }

    /// A JSON list of roots.
    fn roots(&self) -> Result<Vec<u8>, Error> {
        Err(Error::interrupted())
    }

    fn log(&self, level: Level, data: Node<'_>, logger: Option<&str>) -> Result<(), Error>;

    fn wants_progress(&self) -> bool;

    /// `call` is the place of the request among those that were made at once.
    fn progress(&self, call: usize, progress: Progress<'_>) -> Result<(), Error>;

    fn task_started(&self, _id: &str) {}

    /// Called many times a second while the client waits.
    fn tick(&self) -> Result<(), Error> {
        Ok(())
    }

    fn load(&self, _key: &str) -> Result<Option<String>, Error> {
        Ok(None)
    }

    fn save(&self, _key: &str, _value: &str) -> Result<(), Error> {
        Ok(())
    }

    /// Takes the user to `url`, and gives the URL that they came back to. None if that must wait.
    fn authorize(&self, _url: &str) -> Result<Option<String>, Error> {
        Ok(None)
    }
}

pub enum Consent {
    /// The form's values, as a JSON object.
    Accept(Vec<u8>),
    Decline,
    Cancel,
}

pub struct Progress<'a> {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<&'a str>,
}

/// Stands still while the host answers a question: a user's thinking is not the server's delay.
#[derive(Default)]
pub(super) struct Clock {
    stood: Cell<Duration>,
}

impl Clock {
    pub fn now(&self) -> Instant {
        Instant::now() - self.stood.get()
    }

    pub fn stopped<T>(&self, work: impl FnOnce() -> T) -> T {
        let (before, start) = (self.stood.get(), Instant::now());
        let outcome = work();
        self.stood.set(self.stood.get().max(before + start.elapsed()));
        outcome
    }
}

#[derive(Clone, Copy)]
pub(super) struct Deadline {
    pub at: Instant,
    pub timeout: Duration,
}

impl Deadline {
    pub fn new(clock: &Clock, timeout: Duration) -> Deadline {
        Deadline { at: clock.now() + timeout, timeout }
    }

    pub fn missed(self, task: Option<&str>) -> Error {
        let seconds = self.timeout.as_secs_f64();
        let message = match task {
            Some(task) => format!("The task {task:?} did not finish within {seconds} seconds (timeout)."),
            None => format!("The server did not answer within {seconds} seconds (timeout)."),
        };
        Error::new(ErrorKind::Timeout, message)
    }
}

/// One use of a client: who is asking, and until when.
#[derive(Clone, Copy)]
pub struct Errand<'a> {
    pub(super) client: &'a Client,
    pub(super) host: &'a dyn Host,
    pub(super) deadline: Deadline,
}

impl Errand<'_> {
    pub(super) fn is_late(&self) -> bool {
        self.client.clock.now() >= self.deadline.at
    }
}
