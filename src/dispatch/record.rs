//! The record of a call, for audit logs, events and metrics. None is kept unless one of those wants it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::time::{Duration, Instant};

use super::pipeline::Job;
use super::{Failure, Host, Outcome};
use crate::access::Principal;
use crate::json::{Document, Node, Writer};
use crate::protocol::{Error, ErrorKind, Kind, Method, Request, excerpt};
use crate::schema::{REDACTED, Schema};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    InputRequired,
    /// It became a task, whose runs are recorded as calls of their own.
    Task,
    /// The request was at fault.
    Invalid,
    /// The handler reported an error.
    Error,
    /// The server was at fault.
    Failed,
    Unauthenticated,
    Denied,
    RateLimited,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        ["ok", "input_required", "task", "invalid", "error", "failed", "unauthenticated", "denied", "rate_limited"]
            [self as usize]
    }

    pub fn is_refusal(self) -> bool {
        matches!(self, Verdict::Unauthenticated | Verdict::Denied | Verdict::RateLimited)
    }
}

pub struct Record<'a> {
    pub request: &'a Request<'a>,
    pub principal: Option<&'a Principal>,
    /// What the definition that was reached is registered under. Unlike the request's target, a client
    /// cannot make it up.
    pub definition: Option<&'a str>,
    /// JSON, without sensitive values. Unknown if the call was turned away before its schema was.
    pub arguments: Option<&'a str>,
    pub verdict: Verdict,
    pub error: Option<&'a str>,
    pub duration: Duration,
}

impl Record<'_> {
    /// Unless it names a definition, a stranger chose it, at any length.
    pub fn target(&self) -> Option<Cow<'_, str>> {
        self.request.target.map(|target| if self.definition.is_some() { target.into() } else { excerpt(target) })
    }

    pub fn summary(&self) -> String {
        let (target, caller) = (self.target(), self.principal.map_or("anonymous", |principal| &principal.id));
        format!(
            "{} {} by {caller}: {}",
            self.request.method_name,
            target.as_deref().unwrap_or("-"),
            self.verdict.as_str()
        )
    }
}

/// What is noted on a call's way.
pub(super) struct Trail {
    started: Instant,
    definition: OnceCell<String>,
    arguments: OnceCell<String>,
    /// Set when application code first runs for it.
    has_started: OnceCell<()>,
    /// Set if it succeeds with no result yet.
    verdict: OnceCell<Verdict>,
}

impl Trail {
    /// For the methods that run a handler.
    pub fn begin<H: Host>(request: &Request<'_>, host: &H) -> Option<Box<Trail>> {
        let is_call = matches!(request.method, Method::CallTool | Method::ReadResource | Method::GetPrompt)
            || host.find(Kind::Method, request.method_name).is_some();
        let (definition, arguments, has_started, verdict) = Default::default();
        is_call.then(|| Box::new(Trail { started: Instant::now(), definition, arguments, has_started, verdict }))
    }

    pub fn found(&self, key: &[u8]) {
        self.definition.get_or_init(|| String::from_utf8_lossy(key).into_owned());
    }
}

impl<H: Host> Job<'_, H> {
    /// With no schema to say which values are sensitive, all are taken to be.
    #[inline(always)]
    pub(super) fn note_arguments(&self, arguments: Node<'_>, schema: Option<&Schema>) {
        if let Some(trail) = self.trail.as_ref().filter(|_| self.config.records_calls) {
            // Repair lets them come as the text of an object.
            let text =
                arguments.as_str().and_then(|text| Document::parse(text.as_bytes(), self.config.limits.depth).ok());
            let arguments = text.as_ref().map_or(arguments, Document::root);
            trail.arguments.get_or_init(|| match schema {
                Some(schema) => schema.redact(arguments),
                None => Writer::build(|out| {
                    _ = arguments.entries().fold(out.raw("{"), |out, (name, _)| out.name(name).str(REDACTED)).raw("}")
                }),
            });
        }
    }

    #[inline(always)]
    pub(super) fn note_start(&self) {
        if self.trail.as_ref().is_some_and(|trail| trail.has_started.set(()).is_ok()) && self.config.records_calls {
            self.host.call_started(self.request, self.principal);
        }
    }

    pub(super) fn note_verdict(&self, verdict: Verdict) {
        self.trail.as_ref().map(|trail| trail.verdict.set(verdict));
    }

    #[cold]
    fn record_ending(&self, trail: &Trail) {
        let record = self.record_of(trail, Verdict::Failed, None);
        self.peer.measure(&record);
        self.host.call_cut_short(&record);
    }

    fn record_of<'a>(&'a self, trail: &'a Trail, verdict: Verdict, error: Option<&'a str>) -> Record<'a> {
        Record {
            request: self.request,
            principal: self.principal,
            definition: trail.definition.get().map(String::as_str),
            arguments: trail.arguments.get().map(String::as_str),
            verdict,
            error,
            duration: trail.started.elapsed(),
        }
    }

    #[inline(never)]
    pub(super) fn record(&self, trail: &Trail, outcome: &Result<Outcome, Error>) {
        let verdict = match outcome.as_ref().map_err(|error| error.kind) {
            Ok(_) => trail.verdict.get().copied().unwrap_or(Verdict::Ok),
            Err(ErrorKind::Unauthenticated) => Verdict::Unauthenticated,
            Err(ErrorKind::Forbidden) => Verdict::Denied,
            Err(ErrorKind::RateLimited) => Verdict::RateLimited,
            Err(ErrorKind::Internal | ErrorKind::Busy) => Verdict::Failed,
            Err(_) if trail.has_started.get().is_some() => Verdict::Error,
            Err(_) => Verdict::Invalid,
        };
        let record = self.record_of(trail, verdict, outcome.as_ref().err().map(|error| &*error.message));
        self.peer.measure(&record);
        if self.config.records_calls {
            self.host.call_finished(&record);
        }
    }

    /// What the client is told of a failure.
    #[cold]
    pub(super) fn tell(&self, failure: Failure) -> Error {
        let activity = format!("{} {}", self.request.method_name, self.request.target.unwrap_or_default());
        match self.pipeline.tell(&activity, failure) {
            // A model chose the name and the arguments, and can do better if it is told.
            error
                if self.request.is_relayed
                    && matches!(error.kind, ErrorKind::UnknownName | ErrorKind::InvalidParams) =>
            {
                Error::refused(400, &*error.message)
            }
            error => error,
        }
    }
}

impl<H: Host> Drop for Job<'_, H> {
    /// A trail is left only by a call that ended the script.
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(trail) = &self.trail {
            self.record_ending(trail);
        }
    }
}
