//! From a message to what must be done about it.

use std::any::Any;
use std::cell::Cell;
use std::io;

use super::record::Trail;
use super::search;
use super::{Call, Config, Exchange, Failure, Host, LogEntry, Peer, Signal, Waiting};
use crate::access::Principal;
use crate::json::{Document, Elements, Node, ParseError, Writer};
use crate::protocol::reply::{self, OpenResult, Reply};
use crate::protocol::{
    Address, Dialect, Error, ErrorKind, Fault, Feature, Headers, Kind, Level, Message, Method, Request, Revision,
    Salvage, Session, Subscription, excerpt, handshake_revision, random_id, without_byte_order_mark,
};

#[derive(Clone, Copy)]
pub struct Incoming<'a> {
    pub body: &'a [u8],
    pub headers: Option<&'a Headers<'a>>,
    pub session: Option<&'a Session>,
    pub peer: &'a dyn Peer,
    /// Who sent it, or why its credentials were refused.
    pub caller: Result<Option<&'a Principal>, &'a Error>,
}

pub enum Outcome {
    /// The message was a notification or a response.
    Accepted,
    Reply(Reply),
    /// Send the requests, gather the responses, and handle the message again with this.
    Waiting(Box<Waiting>),
    /// Acknowledge the subscription, and keep it open.
    Listening(Box<Subscription>),
}

pub struct Pipeline<'a, H> {
    pub host: &'a H,
    pub config: &'a Config,
}

/// One request on its way through the pipeline.
pub(super) struct Job<'a, H: Host> {
    pub pipeline: &'a Pipeline<'a, H>,
    pub host: &'a H,
    pub config: &'a Config,
    pub request: &'a Request<'a>,
    pub peer: &'a dyn Peer,
    pub waiting: Option<Box<Waiting>>,
    pub principal: Option<&'a Principal>,
    pub is_batched: bool,
    /// Whether an earlier pass over this message has counted it against the rate limits.
    pub is_counted: bool,
    /// Whether a list has left something out.
    pub has_hidden: Cell<bool>,
    pub trail: Option<Box<Trail>>,
}

impl<H: Host> Pipeline<'_, H> {
    /// `waiting` is what an earlier pass over the same message left.
    pub fn handle(&self, incoming: Incoming<'_>, waiting: Option<Box<Waiting>>) -> Outcome {
        self.host.isolate(|| self.parse_and_handle(incoming, waiting))
    }

    fn parse_and_handle(&self, incoming: Incoming<'_>, waiting: Option<Box<Waiting>>) -> Outcome {
        let (body, limits) = (without_byte_order_mark(incoming.body), &self.config.limits);
        // A stranger learns nothing but that they are one.
        let refuse =
            |error: Error| Outcome::Reply(Salvage::of(body).reply(&self.caller(incoming).err().unwrap_or(error)));
        if incoming.body.len() > limits.message_bytes {
            return refuse(Error::too_large(limits.message_bytes));
        }
        if let Err(error) = self.host.check_room(body.len()) {
            return refuse(error);
        }
        match &Document::parse(body, limits.depth) {
            Ok(document) => match document.root().elements() {
                Some(batch) => self.caller(incoming).map_or_else(refuse, |_| self.handle_batch(batch, incoming)),
                None => self.handle_one(document.root(), incoming, waiting, false),
            },
            Err(ParseError::TooDeep) => refuse(Error::invalid_request(format!(
                "The message is nested deeper than the limit of {} levels (maxDepth).",
                limits.depth
            ))),
            Err(_) if body.trim_ascii().is_empty() => {
                refuse(Error::new(ErrorKind::Parse, "Parse error: the message is empty."))
            }
            Err(ParseError::Incomplete(reason)) if incoming.headers.is_none() => refuse(Error::new(
                ErrorKind::Parse,
                format!("Parse error: {reason}. The message is cut short; on stdio, it must be on one line."),
            )),
            Err(reason) => refuse(Error::new(ErrorKind::Parse, format!("Parse error: {reason}."))),
        }
    }

    /// Who sent the message, if the server will talk to them.
    #[inline(always)]
    fn caller<'a>(&self, incoming: Incoming<'a>) -> Result<Option<&'a Principal>, Error> {
        match incoming.caller {
            Ok(None) if self.config.access.requires_principal => Err(Error::unauthenticated(None)),
            caller => caller.map_err(Error::clone),
        }
    }

    #[cold]
    fn handle_batch(&self, batch: Elements<'_>, incoming: Incoming<'_>) -> Outcome {
        let dialect = Dialect::Mcp(handshake_revision(incoming.headers, incoming.session));
        let names_other_revision = incoming
            .headers
            .and_then(|headers| headers.get("mcp-protocol-version"))
            .is_some_and(|name| Revision::handshake(&name).is_none());
        let limit = self.config.limits.batch_length;
        let problem = match batch.len() {
            _ if names_other_revision || !dialect.has(Feature::Batches) => {
                "Batches exist only in MCP 2025-03-26: send one message at a time.".into()
            }
            0 => "The batch is empty.".into(),
            len if len > limit => format!("The batch is longer than the limit of {limit} messages (maxBatchLength)."),
            _ => {
                let mut replies = Writer::default();
                replies.raw("[");
                for message in batch {
                    if let Outcome::Reply(reply) = self.handle_one(message, incoming, None, true) {
                        replies.item().raw(reply.json);
                    }
                    self.host.end_batched_message();
                }
                replies.raw("]");
                return if replies.as_bytes() == b"[]" {
                    Outcome::Accepted
                } else {
                    Outcome::Reply(Reply { json: replies.into_bytes(), status: 200, advice: None })
                };
            }
        };
        Outcome::Reply(reply::error(Address { dialect, id: None }, &Error::invalid_request(problem)))
    }

    fn handle_one(
        &self,
        message: Node<'_>,
        incoming: Incoming<'_>,
        waiting: Option<Box<Waiting>>,
        is_batched: bool,
    ) -> Outcome {
        let mut request = Request::blank(incoming.headers);
        let (read, caller) = (request.read(message, incoming.session), self.caller(incoming));
        match (read, &caller) {
            (Ok(Message::Request), _) => {}
            (_, Err(stranger)) => return Outcome::Reply(reply::error(request.address, stranger)),
            (Ok(Message::Response(id)), _) => {
                return match id.map(|id| incoming.peer.signal(Signal::Answered { id, message: &message.to_json() })) {
                    Some(Err(error)) => {
                        let nobody = Address { dialect: Dialect::Mcp(Revision::NEWEST_HANDSHAKE), id: None };
                        let refusal = reply::error(nobody, &self.tell("Passing on a client's answer", error.into()));
                        Outcome::Reply(Reply { status: 503, ..refusal })
                    }
                    _ => Outcome::Accepted,
                };
            }
            (Err(error), _) => return Outcome::Reply(reply::error(request.address, &error)),
        }
        if self.config.tool_search.is_some() {
            search::unwrap_call(&mut request, self.host);
        }
        let request = &request;
        let prepared;
        let mut job = Job {
            pipeline: self,
            host: self.host,
            config: self.config,
            request,
            peer: incoming.peer,
            principal: incoming.caller.ok().flatten(),
            is_counted: waiting.is_some(),
            waiting,
            is_batched,
            has_hidden: Cell::new(false),
            trail: if self.config.records_calls || incoming.peer.measures() {
                Trail::begin(request, self.host)
            } else {
                None
            },
        };
        if let Err(stranger) = caller {
            return job.conclude(Err(stranger.into()));
        }
        // Before any application code, since a stream ends such a call outside the application's middleware.
        if let Some(reason) = job.waiting.as_mut().and_then(|waiting| waiting.failure.take()) {
            return job.conclude(Err(Error::refused(400, reason).into()));
        }
        if self.config.prepares_requests {
            prepared = match self.host.prepare(job.principal) {
                Ok(prepared) => prepared,
                Err(failure) => return job.conclude(Err(failure)),
            };
            job.principal = prepared.as_ref().or(job.principal);
        }
        match job.run() {
            Ok(outcome) if job.trail.is_none() && !request.address.is_notification() => outcome,
            ended => job.conclude(ended),
        }
    }

    /// What the client is told of a failure.
    pub fn tell(&self, activity: &str, failure: Failure) -> Error {
        match failure {
            Failure::Told(error) => error,
            Failure::Hidden(fault) => self.conceal(activity, *fault),
        }
    }

    /// Logs a fault, and gives the error that the client may see of it.
    #[cold]
    pub fn conceal(&self, activity: &str, fault: Fault) -> Error {
        let (kind, what) = match fault.cause.as_ref().and_then(|cause| cause.downcast_ref()) {
            Some(io::ErrorKind::NotConnected) => {
                (ErrorKind::Busy, "The server's store is unavailable: try again shortly")
            }
            Some(io::ErrorKind::StorageFull) => (ErrorKind::Busy, "The server's store is full: try again later"),
            _ => (ErrorKind::Internal, "Internal error"),
        };
        let reference = self.log_with_reference(
            Level::Error,
            &format!("{} failed: {}", excerpt(activity.trim_end()), fault.summary),
            fault.cause,
        );
        let cause = if self.config.debug { format!(": {}", fault.summary) } else { ".".into() };
        Error::new(kind, format!("{what} (log reference {reference}){cause}"))
    }

    pub fn log(&self, level: Level, message: &str, cause: Option<Box<dyn Any>>) {
        self.host.log(LogEntry { level, message, reference: None, cause });
    }

    pub(super) fn log_with_reference(&self, level: Level, message: &str, cause: Option<Box<dyn Any>>) -> String {
        let reference = blake3::hash(random_id().as_bytes()).to_hex()[..12].to_owned();
        self.host.log(LogEntry { level, message, reference: Some(&reference), cause });
        reference
    }
}

impl<H: Host> Job<'_, H> {
    /// For a call that failed, is recorded or gets no reply.
    #[inline(never)]
    fn conclude(&mut self, ended: Result<Outcome, Failure>) -> Outcome {
        let (request, outcome) = (self.request, ended.map_err(|failure| self.tell(failure)));
        if let Some(trail) = self.trail.take() {
            self.record(&trail, &outcome);
        }
        match outcome {
            Ok(outcome) if !request.address.is_notification() => outcome,
            // A client must learn that it has to authenticate, whatever it sent.
            Err(error) if !request.address.is_notification() || error.advice.is_some() => {
                Outcome::Reply(reply::failure(request, &self.config.info, error))
            }
            _ => Outcome::Accepted,
        }
    }

    #[inline]
    fn run(&mut self) -> Result<Outcome, Failure> {
        let request = self.request;
        let dialect = request.address.dialect;
        if self.is_batched && (!dialect.has(Feature::Batches) || request.method == Method::Initialize) {
            return Err(Error::invalid_request("This message cannot be part of a batch.").into());
        }
        if dialect == Dialect::Envelope {
            self.refuse_if_overridden()?;
        } else if request.address.is_notification() && request.method != Method::Other {
            // With nobody to hear of its result, a request must not run.
            return self.note_cancellation();
        } else if let Some(custom) = self.host.find(Kind::Method, request.method_name) {
            return self.run_custom(&custom);
        }
        let reply = match request.method {
            Method::CallTool => return self.call_tool(),
            Method::ReadResource => return self.read_resource(),
            Method::GetPrompt => return self.get_prompt(),
            Method::AbandonCall => {
                let tool = self.require(Kind::Tool, request.required_target()?)?;
                return self.refusal_for(&tool)?.map_or_else(|| self.abandon(&tool), |refusal| Err(refusal.into()));
            }
            Method::Listen if self.peer.relays_changes() => {
                let subscription = Subscription::read(request, &self.capabilities()?)?;
                return subscription
                    .restrict(|uri| self.refusal_to_watch(uri).map(|refusal| refusal.is_none()))
                    .map(|subscription| Outcome::Listening(subscription.into()));
            }
            Method::List(kind) => self.list(kind)?,
            Method::DiscoverAll => self.list_all()?,
            Method::GetTask | Method::UpdateTask | Method::CancelTask => self.attend_task()?,
            Method::Complete => self.complete()?,
            Method::Discover => self.introduce(Revision::NEWEST)?,
            Method::Initialize => self.initialize()?,
            Method::Ping => self.acknowledge(None)?,
            Method::SetLevel => self.acknowledge(Some(Signal::LogLevel(request.level_param()?)))?,
            Method::Subscribe | Method::Unsubscribe if self.peer.relays_changes() => {
                let (uri, is_wanted) = (request.text_param("uri")?, request.method == Method::Subscribe);
                if let Some(refusal) = is_wanted.then(|| self.refusal_to_watch(uri)).transpose()?.flatten() {
                    return Err(refusal.into());
                }
                self.acknowledge(Some(Signal::Subscription { uri, is_wanted }))?
            }
            Method::Listen | Method::Subscribe | Method::Unsubscribe => {
                let message = format!(
                    "Method not found: {}. It needs the option subscriptions: true, and handleHttp(), run() or listen().",
                    request.method_name
                );
                return Err(Error::new(ErrorKind::MethodNotFound, message).into());
            }
            Method::Cancel | Method::Other => {
                return Err(Error::new(
                    ErrorKind::MethodNotFound,
                    format!("Method not found: {}", excerpt(request.method_name)),
                )
                .into());
            }
        };
        Ok(Outcome::Reply(reply))
    }

    /// An override speaks MCP's shapes, and may be a guard: the envelope must not go round it.
    fn refuse_if_overridden(&self) -> Result<(), Error> {
        let methods: &[&str] = if self.request.method == Method::DiscoverAll {
            &["tools/list", "resources/list", "prompts/list"]
        } else {
            &[self.request.method_name]
        };
        match methods.iter().find(|name| self.host.find(Kind::Method, name).is_some()) {
            Some(name) => Err(Error::refused(
                501,
                format!(
                    "This server overrides {name}, which the proxy's envelope cannot carry. Connect to it directly."
                ),
            )),
            None => Ok(()),
        }
    }

    fn note_cancellation(&self) -> Result<Outcome, Failure> {
        if let Some(id) = self.request.cancelled_id() {
            self.peer.signal(Signal::Cancelled(&id))?;
        }
        Ok(Outcome::Accepted)
    }

    fn acknowledge(&self, signal: Option<Signal<'_>>) -> Result<Reply, Failure> {
        signal.map(|signal| self.peer.signal(signal)).transpose()?;
        Ok(OpenResult::complete(self.request.address).finish(&self.config.info))
    }

    fn initialize(&self) -> Result<Reply, Failure> {
        let request = self.request;
        let revision = Revision::handshake(request.text_param("protocolVersion")?.as_bytes())
            .unwrap_or(Revision::NEWEST_HANDSHAKE);
        let reply = self.introduce(revision)?;
        self.peer.signal(Signal::Initialized(Session::open(
            revision,
            request.param("capabilities"),
            request.param("clientInfo"),
        )))?;
        Ok(reply)
    }

    fn introduce(&self, revision: Revision) -> Result<Reply, Failure> {
        let mut result = OpenResult::complete(self.request.address);
        self.config.info.write_introduction(&mut result.out, revision, &self.capabilities()?);
        result.cache_hint(self.config.cache.private_if(self.principal.is_some()));
        Ok(result.finish(&self.config.info))
    }

    /// For application code that runs outside any exchange, such as a provider.
    pub(super) fn with_call<T>(&self, run: impl FnOnce(&Call<'_>) -> T) -> T {
        run(&self.call(&Exchange::default()))
    }

    #[inline(always)]
    pub(super) fn call<'c>(&'c self, exchange: &'c Exchange) -> Call<'c> {
        Call { request: self.request, exchange, principal: self.principal, input: None, peer: self.peer }
    }
}
