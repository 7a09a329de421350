//! What the pipeline needs from the application.

use std::any::Any;
use std::rc::Rc;

use super::{Call, Record, Rule, Runner, TaskOptions};
use crate::access::{Identity, Principal};
use crate::catalog::Contract;
use crate::catalog::search::Texts;
use crate::json::Node;
use crate::protocol::{Content, Encode, Error, Fault, Headers, Kind, Level, Metadata, Question, Request};

pub enum Failure {
    /// The client is told this.
    Told(Error),
    /// This is logged, and the client is told only that it happened.
    Hidden(Box<Fault>),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Told(error)
    }
}

impl From<Box<Fault>> for Failure {
    fn from(fault: Box<Fault>) -> Self {
        Failure::Hidden(fault)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Failure::Hidden(Box::new(Fault { summary: error.to_string(), cause: Some(Box::new(error.kind())) }))
    }
}

pub trait Definition {
    fn metadata(&self) -> Metadata<'_>;

    /// None if anyone may use it at any rate.
    fn rule(&self) -> Option<Rule<'_>>;

    /// What a search looks at. It is read for every tool, so it costs less than the metadata.
    fn texts(&self) -> Texts<'_>;

    /// None unless it is a tool that may run as a task.
    fn task(&self) -> Option<TaskOptions>;

    /// Whether running it twice with the same answers does no harm.
    fn is_repeatable(&self) -> bool;

    /// Whether it is a tool that its app may call, and a model is not to see.
    fn is_for_apps_only(&self) -> bool;

    /// Whatever the host has left to check before the definition is listed or called.
    fn check(&self) -> Result<(), Box<Fault>> {
        Ok(())
    }
}

/// What a handler gets before its context: whichever of these its kind has.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub uri: Option<&'a str>,
    pub arguments: Option<Node<'a>>,
}

/// What a handler returned.
pub trait Output {
    fn view(&self) -> Result<Product<'_>, Failure>;
}

pub enum Product<'a> {
    Content(Content<'a>),
    /// Each question, with the key that the handler gave it.
    Questions {
        questions: Vec<(Option<&'a [u8]>, Question<'a>)>,
        context: Option<&'a dyn Encode>,
    },
}

/// The values that an argument could be completed to.
pub enum Candidates {
    /// Still to be filtered by what the user has typed.
    All(Vec<String>),
    /// `total` is unknown if the source was not read to its end.
    Matching { values: Vec<String>, total: Option<usize> },
}

pub struct LogEntry<'a> {
    pub level: Level,
    pub message: &'a str,
    /// What the client was told to quote.
    pub reference: Option<&'a str>,
    pub cause: Option<Box<dyn Any>>,
}

pub trait Host {
    type Definition: Definition;
    type Output: Output;

    /// The registered definition with this name or URI.
    fn find(&self, kind: Kind, key: &str) -> Option<Self::Definition>;

    /// The registered definitions whose name or URI passes `filter`, in order.
    fn registered(&self, kind: Kind, filter: impl FnMut(&[u8]) -> bool) -> Vec<Self::Definition>;

    /// The registered templates that could match `uri`, in order.
    fn templates_for(&self, uri: &str) -> Vec<Self::Definition>;

    /// Refuses a message of `bytes` if the application could not even hold a copy of its strings.
    fn check_room(&self, bytes: usize) -> Result<(), Error>;

    fn provider_count(&self, kind: Kind) -> usize;

    fn find_provided(
        &self,
        kind: Kind,
        provider: usize,
        key: &str,
        call: &Call<'_>,
    ) -> Result<Option<Self::Definition>, Failure>;

    fn list_provided(
        &self,
        kind: Kind,
        provider: usize,
        offset: usize,
        limit: Option<usize>,
        call: &Call<'_>,
    ) -> Result<Vec<Self::Definition>, Failure>;

    /// The host may keep what [`Contract::compile`] gave for as long as the definition is registered.
    fn contract(&self, definition: &Self::Definition) -> Result<Rc<Contract>, Box<Fault>>;

    fn invoke(&self, definition: &Self::Definition, input: Input<'_>, call: &Call<'_>)
    -> Result<Self::Output, Failure>;

    /// At most `limit` values need be read. `others` is an object of the arguments chosen so far.
    fn complete(
        &self,
        definition: &Self::Definition,
        argument: &str,
        typed: &str,
        others: Node<'_>,
        limit: usize,
        call: &Call<'_>,
    ) -> Result<Candidates, Failure>;

    /// Asks the callback of a definition's [`Rule`].
    fn authorize(&self, definition: &Self::Definition, call: &Call<'_>) -> Result<bool, Failure>;

    /// The caller that a static token stands for.
    fn principal_for_token(&self, token: &[u8]) -> Option<Principal>;

    /// Asks the application who sent a request, if it has a way to tell.
    fn authenticate(&self, token: Option<&[u8]>, headers: &Headers<'_>) -> Result<Option<Principal>, Failure>;

    /// Runs before any other application code of a request. It may give the same caller afresh.
    fn prepare(&self, principal: Option<&Principal>) -> Result<Option<Principal>, Failure>;

    /// All that can be stored of a caller.
    fn identity(&self, principal: &Principal) -> Result<Identity, Box<Fault>>;

    /// Where the current request was sent, if the application tells such places apart. A question or a task stays in one.
    fn place(&self) -> Result<Option<String>, Failure>;

    /// What the application needs to rebuild the current request for a task, as JSON.
    fn capture(&self) -> Result<Option<String>, Failure>;

    /// Runs after each message of a batch, whose next must not join what that one left unfinished.
    fn end_batched_message(&self);

    fn task_runner(&self) -> Option<Runner>;

    /// Hands a task to the [`Host::task_runner`]. It may be offered again, even while it runs.
    fn offer_task(&self, id: &str, principal: Option<&Principal>) -> Result<(), Failure>;

    fn call_started(&self, request: &Request<'_>, principal: Option<&Principal>);

    fn call_finished(&self, record: &Record<'_>);

    /// The call ended the script, so no application code can run.
    fn call_cut_short(&self, record: &Record<'_>);

    fn log(&self, entry: LogEntry<'_>);

    /// Runs the handling of one message, so that the host can keep stray output and errors out of it.
    fn isolate<T>(&self, work: impl FnOnce() -> T) -> T {
        work()
    }

    /// Lets the application act on any signal that has come, before or after a wait.
    fn heed_signals(&self) {}
}
