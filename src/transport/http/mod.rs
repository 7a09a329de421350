//! Streamable HTTP, apart from any server: statuses, headers and event streams.

mod auth;
mod origin;
mod peer;
mod relay;
mod stream;
mod watch;

use std::borrow::Cow;

use smallvec::SmallVec;

pub use auth::bearer_token;
pub use origin::{admit as admit_origin, normalize_origin, outside_sign};
pub use peer::HEARTBEAT;
use peer::{HttpPeer, Leftovers};
pub use stream::Stream;
pub use watch::{Owner, Progress, Watch};

use super::{Hub, or_else_crashed};
use crate::access::Principal;
use crate::dispatch::{Host, Incoming, Outcome, Pipeline, Record, Waiting};
use crate::protocol::reply::{self, Reply};
use crate::protocol::{Address, Advice, Dialect, Error, Headers, Revision, Salvage, Session};

/// Who sent a request, or why its credentials were refused.
type Caller<'a> = Result<Option<&'a Principal>, &'a Error>;

/// Longer ones are not ours.
const LONGEST_SESSION_ID: usize = 2048;

pub struct Request<'a> {
    pub method: &'a [u8],
    /// Empty if it is not known.
    pub path: &'a [u8],
    pub headers: Headers<'a>,
    pub body: &'a [u8],
}

#[derive(Clone, Default)]
pub struct Head {
    pub status: u16,
    /// By lower-case name. Values are printable ASCII.
    pub headers: SmallVec<[(&'static str, Cow<'static, str>); 4]>,
}

pub enum Body {
    Bytes(Vec<u8>),
    Stream(Box<Stream>),
}

pub struct Response {
    pub head: Head,
    pub body: Body,
}

/// The client's end of a request that is being answered as it is handled.
pub trait Connection {
    /// Sends the head, and says whether that can be done ahead of the reply. Only the first call counts.
    fn open(&self, head: &Head) -> bool;

    fn is_open(&self) -> bool;

    /// Sends part of a stream at once. Says whether the client is still there.
    fn write(&self, bytes: &[u8]) -> bool;

    /// Sends a response with no body while the request is still being handled, if that can be done.
    fn end_early(&self, _: &Head) {}

    /// Whether the client has gone, if that can be known without writing.
    fn is_closed(&self) -> Option<bool> {
        None
    }

    /// Whether a cancellation has reached this request by a shorter way than the store.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Whether [`Connection::offer_task`] does anything.
    fn runs_tasks(&self) -> bool {
        false
    }

    fn offer_task(&self, _id: &str) {}

    /// Whether [`Connection::measure`] does anything.
    fn measures(&self) -> bool {
        false
    }

    fn measure(&self, _: &Record<'_>) {}

    /// Sends a whole response, or the rest of one if the head has gone.
    fn finish(&self, head: &Head, body: &[u8]);
}

pub struct Endpoint<'a, H> {
    pub pipeline: Pipeline<'a, H>,
    pub hub: Hub<'a>,
    /// The caller, if the application has said who that is.
    pub principal: Option<&'a Principal>,
    /// How many streams may be waiting, if each holds a process.
    pub stream_cap: Option<usize>,
}

impl Request<'_> {
    pub fn session(&self) -> Option<Session> {
        let id = self.headers.get("mcp-session-id").filter(|id| (1..=LONGEST_SESSION_ID).contains(&id.len()))?;
        String::from_utf8(id.into_owned()).ok().map(Session::from_id)
    }

    fn lists(&self, header: &str, is_wanted: impl Fn(&[u8]) -> bool) -> Option<bool> {
        let media_type = |item: &[u8]| is_wanted(item.split(|&byte| byte == b';').next().unwrap_or(item).trim_ascii());
        Some(self.headers.get(header)?.split(|&byte| byte == b',').any(media_type))
    }

    fn accepts_stream(&self) -> bool {
        self.lists("accept", |kind| {
            [&b"text/event-stream"[..], b"text/*", b"*/*"].iter().any(|ours| kind.eq_ignore_ascii_case(ours))
        })
        .unwrap_or(true)
    }

    fn is_json(&self) -> bool {
        let kind = self.headers.get("content-type").unwrap_or_default();
        kind.split(|&byte| byte == b';')
            .next()
            .is_some_and(|kind| kind.trim_ascii().eq_ignore_ascii_case(b"application/json"))
    }

    /// Whether this GET is a handshake client opening its stream, rather than, say, a browser.
    fn opens_session_stream(&self) -> bool {
        self.lists("accept", |kind| kind.eq_ignore_ascii_case(b"text/event-stream")) == Some(true)
            && !self.is_stateless()
    }

    pub fn is_stateless(&self) -> bool {
        self.headers.get("mcp-protocol-version").is_some_and(|name| Revision::handshake(&name).is_none())
    }
}

impl Head {
    pub fn with(mut self, name: &'static str, value: impl Into<Cow<'static, str>>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn streaming(&self) -> Head {
        let head = Head { status: 200, ..self.clone() }.with("content-type", "text/event-stream");
        head.with("cache-control", "no-cache, no-transform").with("x-accel-buffering", "no")
    }

    pub fn empty(self, status: u16) -> Response {
        Response { head: Head { status, ..self }, body: Body::Bytes(Vec::new()) }
    }

    /// The head and body for a reply: plain JSON, or the last event of a stream that has begun.
    pub fn conclude(self, reply: Reply, is_streaming: bool) -> (Head, Vec<u8>) {
        if is_streaming {
            return (self.streaming(), event(&reply.json));
        }
        let head = Head { status: reply.status, ..self }.with("content-type", "application/json");
        let head = match reply.advice.as_deref() {
            Some(Advice::RetryAfter(seconds)) => head.with("retry-after", seconds.to_string()),
            _ if reply.status == 503 => head.with("retry-after", "1"),
            _ => head,
        };
        (head, reply.json)
    }

    pub fn json(self, reply: Reply) -> Response {
        let (head, bytes) = self.conclude(reply, false);
        Response { head, body: Body::Bytes(bytes) }
    }

    /// Turns a request away before its body has been read.
    pub fn refusal(self, status: u16, message: impl Into<Box<str>>) -> Response {
        let (head, bytes) = self.refused(status, message);
        Response { head, body: Body::Bytes(bytes) }
    }

    pub fn refused(self, status: u16, message: impl Into<Box<str>>) -> (Head, Vec<u8>) {
        let nobody = Address { dialect: Dialect::Mcp(Revision::NEWEST), id: None };
        self.conclude(Reply { status, ..reply::error(nobody, &Error::invalid_request(message)) }, false)
    }

    /// The head of any response to `request`, or the response that turns its origin away.
    pub fn for_origin(request: &Request<'_>, allowed_origins: &[String]) -> Result<Head, Box<Response>> {
        origin::admit(&request.headers, allowed_origins)
            .map_err(|message| Box::new(Head::default().refusal(403, message)))
    }
}

/// Tells the client that its handler has ended the script.
#[cold]
fn report_crash(request: &Request<'_>, head: &Head, connection: Option<&dyn Connection>) {
    if let Some(connection) = connection {
        let reply = Salvage::of(request.body).reply(&Error::crashed());
        let (head, body) = head.clone().conclude(reply, connection.is_open());
        connection.finish(&head, &body);
    }
}

/// One server-sent event.
pub fn event(json: &[u8]) -> Vec<u8> {
    [b"event: message\ndata: ", json, b"\n\n"].concat()
}

impl<H: Host> Endpoint<'_, H> {
    /// Answers `request`. A handler's notifications turn the reply into a stream: as they come if `connection`
    /// can be opened, and else together with the result.
    pub fn respond(&self, request: &Request<'_>, connection: Option<&dyn Connection>) -> Response {
        let config = self.pipeline.config;
        if let Some(metadata) = self.metadata(request) {
            return metadata;
        }
        let head = match Head::for_origin(request, &config.allowed_origins) {
            Ok(head) => head,
            Err(refusal) => return *refusal,
        };
        let methods = if config.subscriptions { "GET, POST, OPTIONS" } else { "POST, OPTIONS" };
        match request.method {
            b"POST" if request.is_json() => self.post(request, head, connection, None),
            b"POST" => head.refusal(415, "The Content-Type must be application/json."),
            b"GET" if config.subscriptions && request.opens_session_stream() => match self.authenticate(request) {
                Ok(found) => self.watch(
                    request,
                    head,
                    Vec::new(),
                    (Watch::Session, found.as_ref().or(self.principal)),
                    connection,
                ),
                Err(error) => self.challenge(head, error.advice.as_deref()).json(Salvage::default().reply(&error)),
            },
            b"OPTIONS" => origin::preflight(head, &request.headers).with("allow", methods).empty(204),
            _ => head
                .with("allow", methods)
                .refusal(405, "This is an MCP endpoint: send it JSON-RPC messages with POST."),
        }
    }

    /// Handles the message, going on from `waiting` if it has been here before.
    fn post(
        &self,
        request: &Request<'_>,
        head: Head,
        connection: Option<&dyn Connection>,
        waiting: Option<Box<Waiting>>,
    ) -> Response {
        let found = or_else_crashed(|| self.authenticate(request), || report_crash(request, &head, connection));
        self.post_as(request, head, found.as_ref().map(|found| found.as_ref().or(self.principal)), connection, waiting)
    }

    #[inline]
    fn handle(
        &self,
        request: &Request<'_>,
        head: &Head,
        caller: Caller<'_>,
        connection: Option<&dyn Connection>,
        waiting: Option<Box<Waiting>>,
    ) -> (Outcome, Leftovers) {
        let session = request.session();
        let owner = || Owner::new(caller.ok().flatten(), session.as_ref());
        let peer = HttpPeer::new(self.hub, request, &owner, head, connection);
        let incoming = Incoming {
            body: request.body,
            headers: Some(&request.headers),
            session: session.as_ref(),
            peer: &peer,
            caller,
        };
        let outcome =
            or_else_crashed(|| self.pipeline.handle(incoming, waiting), || report_crash(request, head, connection));
        (outcome, peer.into_leftovers())
    }

    fn post_as(
        &self,
        request: &Request<'_>,
        head: Head,
        caller: Caller<'_>,
        connection: Option<&dyn Connection>,
        waiting: Option<Box<Waiting>>,
    ) -> Response {
        let (outcome, Leftovers { events, session, rounds }) = self.handle(request, &head, caller, connection, waiting);
        let head = session.into_iter().fold(head, |head, session| head.with("mcp-session-id", session.id().to_owned()));
        let caller = caller.ok().flatten();
        for round in &rounds {
            // Only an answer that is alone in its request can be accepted ahead of time.
            let own =
                (connection.filter(|_| matches!(outcome, Outcome::Accepted)), Head { status: 202, ..head.clone() });
            if let Err(error) = self.go_on(round, request, caller, &own) {
                let error = self.pipeline.tell("Passing on a client's answer", error.into());
                return head.refusal(503, &*error.message);
            }
        }
        match outcome {
            Outcome::Accepted => head.empty(202),
            Outcome::Reply(reply) if !events.is_empty() => {
                let events = [events, event(&reply.json)].concat();
                Response { head: head.streaming(), body: Body::Stream(Box::new(Stream::Finished(events))) }
            }
            Outcome::Reply(reply) => {
                let head = self.challenge(head, reply.advice.as_deref());
                let (head, bytes) = head.conclude(reply, connection.is_some_and(Connection::is_open));
                Response { head, body: Body::Bytes(bytes) }
            }
            Outcome::Waiting(waiting) => {
                self.watch(request, head, events, (Watch::Answers(waiting), caller), connection)
            }
            Outcome::Listening(_) if !request.accepts_stream() => {
                head.refusal(406, "The Accept header must list text/event-stream.")
            }
            Outcome::Listening(subscription) => {
                self.watch(request, head, events, (Watch::Subscription(*subscription), caller), connection)
            }
        }
    }

    /// Handles the message of a request whose stream has begun.
    pub fn resume(
        &self,
        request: &Request<'_>,
        connection: &dyn Connection,
        waiting: Option<Box<Waiting>>,
    ) -> Response {
        self.post(request, Head::default(), Some(connection), waiting)
    }

    /// Answers on `connection`, and stays for as long as a stream lasts.
    pub fn serve(&self, request: &Request<'_>, connection: &dyn Connection) {
        let Response { head, body } = self.respond(request, Some(connection));
        match body {
            Body::Bytes(bytes) => connection.finish(&head, &bytes),
            Body::Stream(stream) => {
                connection.open(&head);
                self.run_stream(request, *stream, connection);
            }
        }
    }
}
