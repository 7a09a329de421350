//! What the pipeline needs from the transport that a message came by.

use std::io;

use super::Record;
use crate::protocol::{Level, Session};

/// How much besides the reply can get to the client.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Nothing, for this reason.
    ReplyOnly(&'static str),
    Live,
}

/// What a client says that concerns the connection or another request.
pub enum Signal<'a> {
    Initialized(Session),
    /// The request's id, as JSON.
    Cancelled(&'a str),
    /// A response to a request of ours: the whole message, as JSON.
    Answered {
        id: &'a str,
        message: &'a str,
    },
    LogLevel(Level),
    Subscription {
        uri: &'a str,
        is_wanted: bool,
    },
}

pub trait Peer {
    fn reach(&self) -> Reach;

    /// Whether changes to the catalog can get to the client.
    fn relays_changes(&self) -> bool;

    fn signal(&self, signal: Signal<'_>) -> io::Result<()>;

    fn notify(&self, json: &str);

    /// `id` is the request's, as JSON, if the client could have sent a cancellation for it.
    fn is_cancelled(&self, id: &dyn Fn() -> Option<String>) -> bool;

    /// The level that a handshake client has set.
    fn log_level(&self) -> Level;

    /// Whether [`Peer::offer_task`] does anything.
    fn runs_tasks(&self) -> bool {
        false
    }

    fn offer_task(&self, _id: &str) -> io::Result<()> {
        Ok(())
    }

    /// Whether the call is a task's, which waits for answers as a handshake client's does.
    fn is_task(&self) -> bool {
        false
    }

    /// Hears of all progress, whether the client has asked for it or not.
    fn note_progress(&self, _progress: f64, _total: Option<f64>, _message: Option<&[u8]>) {}

    /// Whether [`Peer::measure`] does anything.
    fn measures(&self) -> bool {
        false
    }

    fn measure(&self, _: &Record<'_>) {}
}

/// The peer of a transport that carries one message and its reply.
pub struct Unreachable;

impl Peer for Unreachable {
    fn reach(&self) -> Reach {
        Reach::ReplyOnly(
            "asking a handshake-era client needs a stream: serve it with handleHttp() or run() instead of handleRaw()",
        )
    }

    fn relays_changes(&self) -> bool {
        false
    }

    fn signal(&self, _: Signal<'_>) -> io::Result<()> {
        Ok(())
    }

    fn notify(&self, _: &str) {}

    fn is_cancelled(&self, _: &dyn Fn() -> Option<String>) -> bool {
        false
    }

    fn log_level(&self) -> Level {
        Level::default()
    }
}
