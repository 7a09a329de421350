//! A request that the front has admitted, and the way back to its client.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{HeaderName, HeaderValue, StatusCode};
use hyper::body::{Frame, SizeHint};
use tokio::sync::{mpsc, oneshot};

use super::board::{Board, Flag, Ticket};
use super::frame::Fields;
use crate::protocol::{Error, Salvage};
use crate::transport::http::{self as semantics, Head, Request};

/// Pieces of a stream that may wait for a slow reader before their sender has to.
const STREAM_BACKLOG: usize = 8;

/// A reply is handed to the connection in pieces of this size, so that it counts as busy until the last.
const PIECE: usize = 256 << 10;

pub type Response = http::Response<Body>;

/// Lets the front tell the worker that has a job, now or later, what its client has done.
#[derive(Default)]
pub struct Presence {
    flags: [Cell<bool>; 2],
    offer: RefCell<Option<(Rc<Board>, Ticket)>>,
}

impl Presence {
    pub fn offered(&self, board: &Rc<Board>, ticket: Ticket) {
        [Flag::ClientGone, Flag::Cancelled]
            .into_iter()
            .filter(|&flag| self.has(flag))
            .for_each(|flag| board.raise(flag, ticket));
        self.offer.replace(Some((board.clone(), ticket)));
    }

    pub fn withdrawn(&self) {
        self.offer.take();
    }

    pub fn raise(&self, flag: Flag) {
        self.flags[flag as usize].set(true);
        if let Some((board, ticket)) = &*self.offer.borrow() {
            board.raise(flag, *ticket);
        }
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags[flag as usize].get()
    }
}

pub struct Job {
    /// As `frame::request_fields` wrote it.
    pub request: Vec<u8>,
    /// The waiting call to go on from, as JSON; else empty.
    pub waiting: Vec<u8>,
    pub presence: Rc<Presence>,
    unanswered: Option<oneshot::Sender<Response>>,
    pub stream: Option<mpsc::Sender<Bytes>>,
}

impl Job {
    pub fn new(request: Vec<u8>, presence: Rc<Presence>) -> (Job, oneshot::Receiver<Response>) {
        let (sender, receiver) = oneshot::channel();
        (Job { request, waiting: Vec::new(), presence, unanswered: Some(sender), stream: None }, receiver)
    }

    pub fn with_request<T>(&self, work: impl FnOnce(&Request<'_>) -> T) -> T {
        Fields(&self.request).with_request(work)
    }

    /// Starts the stream, unless it has been started.
    pub fn open(&mut self, head: Fields<'_>, is_long_lived: bool) {
        if let Some(client) = self.unanswered.take() {
            let (sender, receiver) = mpsc::channel(STREAM_BACKLOG);
            self.stream = Some(sender);
            let _ = client.send(from_fields(head, Body { is_long_lived, ..Body::new(Content::Stream(receiver)) }));
        }
    }

    /// Sends `bytes` as the whole body, or as the end of the stream.
    #[inline]
    pub fn finish(self, head: Fields<'_>, bytes: Bytes) {
        self.end(bytes, |bytes| from_fields(head, Body::new(Content::Whole(bytes))));
    }

    /// Answers for a worker that could not.
    pub fn fail(self, error: &Error, allowed_origins: &[String]) {
        let (head, bytes) =
            self.with_request(|request| refusal(request, error, allowed_origins, self.stream.is_some()));
        self.end(bytes.into(), |bytes| whole(&head, bytes));
    }

    #[inline]
    fn end(self, bytes: Bytes, respond: impl FnOnce(Bytes) -> Response) {
        self.presence.withdrawn();
        match (self.unanswered, self.stream) {
            (Some(client), _) => _ = client.send(respond(bytes)),
            // On a task of its own: the worker is free, however slowly this client reads.
            (None, Some(stream)) => _ = tokio::task::spawn_local(async move { stream.send(bytes).await }),
            (None, None) => {}
        }
    }
}

/// The front's own answer to a request, with its id and the headers that its origin needs.
pub fn refusal(
    request: &Request<'_>,
    error: &Error,
    allowed_origins: &[String],
    is_streaming: bool,
) -> (Head, Vec<u8>) {
    match Head::for_origin(request, allowed_origins) {
        Ok(head) => head.conclude(Salvage::of(request.body).reply(error), is_streaming),
        Err(turned_away) => match *turned_away {
            semantics::Response { head, body: semantics::Body::Bytes(bytes) } => (head, bytes),
            semantics::Response { head, .. } => (head, Vec::new()),
        },
    }
}

pub fn whole(head: &Head, bytes: impl Into<Bytes>) -> Response {
    let headers = head.headers.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes()));
    build(head.status, headers, Body::new(Content::Whole(bytes.into())))
}

#[inline]
fn from_fields(mut head: Fields<'_>, body: Body) -> Response {
    let status = head.take_next().first_chunk().map_or(500, |status| u16::from_le_bytes(*status));
    build(status, head.pairs(), body)
}

#[inline]
fn build<'a>(status: u16, headers: impl Iterator<Item = (&'a [u8], &'a [u8])>, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    for (name, value) in headers {
        let value = if value == b"application/json" {
            Ok(HeaderValue::from_static("application/json"))
        } else {
            HeaderValue::from_bytes(value)
        };
        if let (Ok(name), Ok(value)) = (HeaderName::from_lowercase(name), value) {
            response.headers_mut().append(name, value);
        }
    }
    response
}

enum Content {
    Whole(Bytes),
    Stream(mpsc::Receiver<Bytes>),
}

pub struct Body {
    content: Content,
    /// A stream that may stay open, and mostly idle, for hours.
    pub is_long_lived: bool,
    /// Dropped with the body: when all of it has been taken, or the client has gone.
    pub keeps: Option<super::connection::Busy>,
}

impl Body {
    fn new(content: Content) -> Self {
        Self { content, is_long_lived: false, keeps: None }
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let piece = match &mut self.content {
            Content::Whole(bytes) => Poll::Ready((!bytes.is_empty()).then(|| bytes.split_to(bytes.len().min(PIECE)))),
            Content::Stream(pieces) => pieces.poll_recv(context),
        };
        piece.map(|piece| piece.map(|bytes| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.content, Content::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.content {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Content::Stream(_) => SizeHint::default(),
        }
    }
}
