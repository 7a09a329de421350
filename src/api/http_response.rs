//! `HttpResponse`.

use std::cell::{Cell, RefCell};

use super::exception::misuse;
use super::host::PhpHost;
use super::serve::{reply_string, with_endpoint};
use super::server::{self, Server};
use super::{http_request, principal, roxy};
use crate::transport::http::{Body, Connection, Endpoint, Head, Request, Response, Stream};
use crate::zend::{
    Class, Exception, Frame, Method, Obj, Owned, Param, Property, Signature, Thrown, Type, View, call_closure,
    is_halting, method, sapi, to_closure, without_capture,
};

pub const NAME: &str = roxy!("HttpResponse");

const STATUS: usize = 0;
const HEADERS: usize = 1;
const BODY: usize = 2;
// Set for a stream alone.
const STREAM: usize = 3;
const SERVER: usize = 4;
const REQUEST: usize = 5;
const PRINCIPAL: usize = 6;
/// Whether the head and some events have gone to the client already.
const HAS_BEGUN: usize = 7;

pub static CLASS: Class = Class::sealed(NAME)
    .not_serializable()
    .properties(&[
        Property::public("status", Type::INT),
        Property::public("headers", Type::ARRAY),
        Property::public("body", Type::STRING.or_null()),
        Property::private("stream", Type::MIXED),
        Property::private("server", Type::class(server::NAME)),
        Property::private("request", Type::class(http_request::NAME)),
        Property::private("principal", principal::PARAM.kind),
        Property::private("hasBegun", Type::BOOL),
    ])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(Signature::new("writeBody", &[Param::optional("write", Type::CALLABLE)], Type::VOID), |frame| {
            let write = frame.arg(0);
            write_body(frame.this(), write.present().map(|_| to_closure(write.clone())).transpose()?)
        }),
        method!(Signature::new("send", &[], Type::VOID), send),
    ]);

/// Empty once it has been written.
type Unwritten = Cell<Option<Box<Stream>>>;

/// The last are the arguments of `handleHttp()`, of which `parts` are the request's.
pub fn build(
    endpoint: &Endpoint<'_, PhpHost<'_>>,
    response: Response,
    has_begun: bool,
    parts: &Request<'_>,
    server: &Server<'_>,
    [request, principal]: &[Owned; 2],
) -> Owned {
    let status = i64::from(response.head.status).into();
    let headers = Owned::map(response.head.headers.iter().map(|(name, value)| (name, Owned::string(&**value))));
    let body = match response.body {
        Body::Bytes(rest) if has_begun && !rest.is_empty() => Body::Stream(Box::new(Stream::Finished(rest))),
        body => body,
    };
    match body {
        Body::Bytes(bytes) => CLASS.with([status, headers, reply_string(&endpoint.pipeline, &bytes, parts.body)]),
        Body::Stream(stream) => CLASS.with([
            status,
            headers,
            Owned::NULL,
            Owned::native(Unwritten::new(Some(stream))),
            server.object.to_owned(),
            request.clone(),
            principal.clone(),
            has_begun.into(),
        ]),
    }
}

fn send(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let response = frame.this();
    let status = response.slot(STATUS).as_int().and_then(|status| status.try_into().ok()).unwrap_or(500);
    sapi::send_head(status, http_request::header_pairs(response.slot(HEADERS)).into_iter());
    write_body(response, None)
}

fn write_body(response: Obj<'_>, write: Option<Owned>) -> Result<Owned, Thrown> {
    if let Some(body) = response.slot(BODY).as_bytes() {
        match write {
            _ if body.is_empty() => {}
            Some(write) => drop(call_closure(&write, &[response.slot(BODY).to_owned()])?),
            None => sapi::echo(body),
        }
        return Ok(Owned::NULL);
    }
    let stream = response
        .slot(STREAM)
        .as_native::<Unwritten>()
        .and_then(|stream| stream.take())
        .zip(response.slot(SERVER).as_object());
    let (stream, server) = stream.ok_or_else(|| misuse("An event stream can be written only once."))?;
    // The rest must follow the start, past whatever the framework would do to it.
    let write = write.filter(|_| !response.slot(HAS_BEGUN).is_true());
    let (server, sink) =
        (Server::of(server)?, Sink { write, is_closed: Cell::new(false), failure: RefCell::default() });
    let principal = principal::read(response.slot(PRINCIPAL))?;
    http_request::with(response.slot(REQUEST), |request| {
        with_endpoint(&server, principal.as_ref(), |endpoint| endpoint.run_stream(request, *stream, &sink))
    })?;
    sink.failure.take().map_or(Ok(Owned::NULL), |exception| Err(exception.rethrow()))
}

/// Where a stream goes once somebody else has sent its head.
struct Sink {
    write: Option<Owned>,
    is_closed: Cell<bool>,
    /// What `write` threw. It counts as a closed connection until the stream has ended.
    failure: RefCell<Option<Exception>>,
}

impl Connection for Sink {
    fn open(&self, _: &Head) -> bool {
        true
    }

    fn is_open(&self) -> bool {
        true
    }

    fn write(&self, bytes: &[u8]) -> bool {
        let Some(write) = &self.write else { return sapi::write_now(bytes) };
        if is_halting() || self.is_closed.get() {
            return false;
        }
        let answer = without_capture(|| call_closure(write, &[Owned::string(bytes)]));
        let answer = answer.map_err(|thrown| self.failure.replace(Some(thrown.catch())));
        self.is_closed.set(!answer.is_ok_and(|answer| !matches!(answer.view(), View::Bool(false))));
        !self.is_closed.get()
    }

    fn finish(&self, _: &Head, body: &[u8]) {
        self.write(body);
    }
}
