//! `Server`'s entry points: `handleRaw()`, `handleHttp()` and `run()`.

use std::cell::Cell;

use super::current_request::{self, Early, Whole};
use super::exception::misuse;
use super::host::PhpHost;
use super::scope::{Scope, Tenure};
use super::server::Server;
use super::{http_request, http_response, principal, task_runner, transport};
use crate::access::Principal;
use crate::dispatch::{Incoming, Outcome, Pipeline, Unreachable};
use crate::json::{DEEPEST, Document, Node};
use crate::protocol::{Error, ErrorKind, Fault, Headers, Level, Salvage};
use crate::transport::http::{Connection, Endpoint, Request};
use crate::transport::stdio;
use crate::zend::{Frame, Owned, Thrown, call_function, call_method, has_room_for_string, sapi, throw};

/// Debian's PHP-FPM pool has five workers.
const STREAMS_UNDER_A_WEB_SAPI: usize = 2;

pub fn handle_raw(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    answer(&Server::of(frame.this())?, frame.passed()[0].bytes(), principal::read(&frame.arg(1))?.as_ref())
}

/// The reply to one message, or an empty string if it gets none.
#[inline]
fn answer(server: &Server<'_>, body: &[u8], principal: Option<&Principal>) -> Result<Owned, Thrown> {
    let (host, config) = (server.serving(true), &server.state.config);
    if sapi::is_web()
        && let Some(refusal) =
            current_request::origin_refusal(body, &config.allowed_origins, config.limits.message_bytes)?
    {
        sapi::set_status(403);
        return Ok(Owned::string(Salvage::of(body).reply(&Error::new(ErrorKind::Forbidden, refusal)).json));
    }
    let pipeline = Pipeline { host: &host, config };
    Ok(
        match pipeline
            .handle(Incoming { body, headers: None, session: None, peer: &Unreachable, caller: Ok(principal) }, None)
        {
            Outcome::Reply(reply) => reply_string(&pipeline, &reply.json, body),
            _ => Owned::string(""),
        },
    )
}

/// `reply` as a PHP string, or an error in its place if that would exceed `memory_limit`.
#[inline]
pub fn reply_string(pipeline: &Pipeline<'_, PhpHost<'_>>, reply: &[u8], request: &[u8]) -> Owned {
    if has_room_for_string(reply.len()) {
        return Owned::string(reply);
    }
    let error = pipeline.conceal(
        "Replying",
        *Fault::new(format!("the reply of {} bytes is too large for what is left of memory_limit", reply.len())),
    );
    Owned::string(Salvage::of(request).reply(&error).json)
}

/// Runs `work` with the server's HTTP semantics, for a process that a waiting stream would hold.
#[inline]
pub fn with_endpoint<T>(
    server: &Server<'_>,
    principal: Option<&Principal>,
    work: impl FnOnce(&Endpoint<'_, PhpHost<'_>>) -> T,
) -> T {
    let config = &server.state.config;
    let by_default = || match sapi::name() {
        // It needs one worker to spare, to receive the answers.
        b"cli-server" => std::env::var("PHP_CLI_SERVER_WORKERS")
            .ok()
            .and_then(|workers| workers.parse().ok())
            .map_or(0, |workers: usize| workers.saturating_sub(1)),
        _ => STREAMS_UNDER_A_WEB_SAPI,
    };
    work(&Endpoint {
        pipeline: Pipeline { host: &server.serving(true), config },
        hub: server.hub(),
        principal,
        stream_cap: Some(config.limits.streams.unwrap_or_else(by_default)),
    })
}

pub fn handle_http(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let (server, given) = (Server::of(frame.this())?, frame.args());
    let principal = principal::read(&given[1])?;
    http_request::with(&given[0], |parts| {
        with_endpoint(&server, principal.as_ref(), |endpoint| {
            let client = Early::new(parts.body);
            let response = endpoint.respond(parts, Some(&client));
            http_response::build(endpoint, response, client.is_open(), parts, &server, &given)
        })
    })
}

pub fn run(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let (server, principal) = (Server::of(frame.this())?, principal::read(&frame.arg(0))?);
    let principal = principal.as_ref();
    match (server.transport().as_object().filter(|&given| !transport::is_stdio(given)), sapi::request_method()) {
        (Some(transport), _) => {
            let reply = answer(&server, call_method(transport, "read", &[])?.bytes(), principal)?;
            if !reply.bytes().is_empty() {
                call_method(transport, "write", &[reply])?;
            }
        }
        (None, Some(method)) => answer_current_request(&server, principal, &method)?,
        (None, None) => serve_stdio(&server, principal)?,
    }
    Ok(Owned::NULL)
}

fn serve_stdio(server: &Server<'_>, principal: Option<&Principal>) -> Result<(), Thrown> {
    thread_local! {
        static HAS_RUN: Cell<bool> = const { Cell::new(false) };
    }
    if HAS_RUN.replace(true) {
        return Err(misuse("run() has taken over standard input and output already, and can do so only once."));
    }
    task_runner::serve_if_hired(server, principal)?;
    let scope = Scope::new(Tenure::OneCaller);
    let host = PhpHost { scope: Some(&scope), ..server.serving(false) };
    let pipeline = Pipeline { host: &host, config: &server.state.config };
    let handle = |incoming: Incoming<'_>, waiting| {
        scope.run(&host, incoming.body, || match server.bridge().filter(|_| !is_response(incoming.body)) {
            Some(bridge) => bridge.handle(&host, incoming, waiting, None),
            None => pipeline.handle(incoming, waiting),
        })
    };
    stdio::serve(&pipeline, server.hub(), principal, sapi::has_printed(), &handle)
        .map_err(|error| throw("RuntimeException", format!("Serving stdio failed: {error}")))
}

/// A client's answer runs no application code until its call goes on.
fn is_response(message: &[u8]) -> bool {
    let is_request = |root: Node<'_>| !root.is_object() || root.get("method").or(root.get("type")).is_some();
    Document::parse(message, DEEPEST).is_ok_and(|message| !is_request(message.root()))
}

fn answer_current_request(server: &Server<'_>, principal: Option<&Principal>, method: &[u8]) -> Result<(), Thrown> {
    // Unlike $_SERVER, this has Authorization under Apache too.
    let headers = call_function("getallheaders", &[])?;
    // One byte over the limit is enough to refuse it by.
    let body = if method == b"POST" {
        current_request::body(server.state.config.limits.message_bytes + 1)?
    } else {
        Vec::new()
    };
    // Only OAuth's metadata depends on it.
    let path = if method != b"POST" { sapi::request_variable(c"REQUEST_URI").unwrap_or_default() } else { Vec::new() };
    let request = Request { method, path: &path, headers: Headers(&http_request::header_pairs(&headers)), body: &body };
    with_endpoint(server, principal, |endpoint| {
        let stray = sapi::take_buffered_output();
        // A line break after a closing tag is not worth an entry on every request.
        if !stray.trim_ascii().is_empty() {
            endpoint.pipeline.host.note(
                Level::Warning,
                &format!(
                    "The script printed before run(): {}",
                    crate::protocol::excerpt(&String::from_utf8_lossy(&stray))
                ),
            );
        }
        sapi::with_errors_logged(|| endpoint.serve(&request, &Whole::default()));
    });
    sapi::discard_further_output();
    Ok(())
}
