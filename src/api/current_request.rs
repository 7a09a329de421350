//! The HTTP request that a web SAPI is running this script for.

use std::cell::{Cell, OnceCell};

use crate::json::{Document, Node};
use crate::protocol::{Headers, without_byte_order_mark};
use crate::transport::http::{self, Connection, Head};
use crate::zend::{Thrown, call_function, has_function, sapi};

/// At most `limit` bytes.
pub fn body(limit: usize) -> Result<Vec<u8>, Thrown> {
    sapi::read_stream("php://input", limit)
}

/// Why `message` must be refused: it is the body of a request from a page whose origin is not allowed.
#[cold]
pub fn origin_refusal(message: &[u8], allowed_origins: &[String], limit: usize) -> Result<Option<String>, Thrown> {
    let Some(origin) = sapi::request_variable(c"HTTP_ORIGIN") else { return Ok(None) };
    let host = sapi::request_variable(c"HTTP_HOST").unwrap_or_default();
    let Err(refusal) = http::admit_origin(&Headers(&[(b"origin", &origin), (b"host", &host)]), allowed_origins) else {
        return Ok(None);
    };
    let body = body(limit)?;
    // The application may have decoded the body and encoded it again.
    let identity = |json: &[u8]| {
        let document = Document::parse(without_byte_order_mark(json), crate::json::DEEPEST).ok()?;
        let first = document.root().elements().map_or(Some(document.root()), |mut batch| batch.next())?;
        Some([first.get("method").or(first.get("type")), first.get("id")].map(|member| member.map(Node::to_json)))
    };
    Ok((body.trim_ascii() == message.trim_ascii()
        || identity(&body).is_some_and(|sent| Some(sent) == identity(message)))
    .then_some(refusal))
}

fn send_head(head: &Head) {
    sapi::send_head(head.status, head.headers.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())));
}

fn end_early(connection: &dyn Connection, head: &Head) {
    // The process stays busy, so the client must not send its next request on this connection.
    let head = head.clone().with("content-length", "0").with("connection", "close").with("x-accel-buffering", "no");
    if !connection.is_open() && connection.open(&head) {
        sapi::outlast_client();
        connection.write(b"");
        if has_function("fastcgi_finish_request") {
            drop(call_function("fastcgi_finish_request", &[]).map_err(Thrown::catch));
        }
    }
}

/// For `run()`, which sends all of the response.
#[derive(Default)]
pub struct Whole {
    is_open: Cell<bool>,
}

impl Connection for Whole {
    fn open(&self, head: &Head) -> bool {
        if !self.is_open.replace(true) {
            send_head(head);
        }
        true
    }

    fn is_open(&self) -> bool {
        self.is_open.get()
    }

    fn write(&self, bytes: &[u8]) -> bool {
        sapi::write_now(bytes)
    }

    fn end_early(&self, head: &Head) {
        end_early(self, head);
    }

    fn finish(&self, head: &Head, body: &[u8]) {
        if self.is_open() {
            self.write(body);
        } else {
            self.open(head);
            sapi::echo(body);
        }
        sapi::discard_further_output();
    }
}

/// For `handleHttp()`, whose caller sends the response unless a handler reports something first.
pub struct Early<'a> {
    /// That of the request being handled, which need not be the SAPI's.
    body: &'a [u8],
    is_open: OnceCell<bool>,
}

impl<'a> Early<'a> {
    #[inline]
    pub fn new(body: &'a [u8]) -> Self {
        Self { body, is_open: OnceCell::new() }
    }
}

impl Connection for Early<'_> {
    fn open(&self, head: &Head) -> bool {
        *self.is_open.get_or_init(|| {
            let is_current = || body(self.body.len() + 1).map_err(Thrown::catch).is_ok_and(|body| body == self.body);
            let can_open = sapi::is_web() && !sapi::has_sent_head() && is_current();
            if can_open {
                send_head(head);
                self.write(b"");
                // The middleware must get to finish, whatever the client does.
                sapi::outlast_client();
            }
            can_open
        })
    }

    fn is_open(&self) -> bool {
        self.is_open.get() == Some(&true)
    }

    fn write(&self, bytes: &[u8]) -> bool {
        let is_there = sapi::write_now(bytes);
        sapi::ignore_further_heads();
        is_there
    }

    fn end_early(&self, head: &Head) {
        end_early(self, head);
    }

    /// The application reports a crash in its own way, unless it is too late for that.
    fn finish(&self, _: &Head, body: &[u8]) {
        if self.is_open() {
            self.write(body);
        }
    }
}
