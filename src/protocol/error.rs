//! Why a request fails, and what each dialect calls that.

use std::borrow::Cow;
use std::ops::Deref;
use std::time::Duration;

use super::{Dialect, Revision};
use crate::json::Writer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Parse,
    InvalidRequest,
    TooLarge,
    MethodNotFound,
    InvalidParams,
    /// The `_meta` that every stateless request must carry is missing or malformed.
    InvalidMeta,
    UnknownName,
    ResourceNotFound,
    HeaderMismatch,
    MissingCapability,
    UnsupportedVersion,
    /// A limit on concurrent work has been reached.
    Busy,
    Unauthenticated,
    Forbidden,
    RateLimited,
    Internal,
    /// The call itself failed, with an HTTP-like code. A tool reports this as an `isError` result.
    Refused(i64),
}

/// What a client can do about an error. HTTP says it in a header.
#[derive(Clone, Debug)]
pub enum Advice {
    /// With what is wrong with the token, if one was sent.
    Authenticate(Option<&'static str>),
    Scopes(Vec<String>),
    RetryAfter(u64),
}

/// Boxed, so that the results that carry it on the way of every good call stay small.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
pub struct Details {
    pub advice: Option<Box<Advice>>,
    pub kind: ErrorKind,
    pub message: Box<str>,
    /// JSON.
    pub data: Option<Box<str>>,
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<Box<str>>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), data: None, advice: None }))
    }

    pub fn invalid_request(message: impl Into<Box<str>>) -> Self {
        Self::new(ErrorKind::InvalidRequest, message)
    }

    pub fn invalid_params(message: impl Into<Box<str>>) -> Self {
        Self::new(ErrorKind::InvalidParams, message)
    }

    pub fn refused(code: i64, message: impl Into<Box<str>>) -> Self {
        Self::new(ErrorKind::Refused(if code == 0 { 400 } else { code }), message)
    }

    pub fn too_large(limit: usize) -> Self {
        Self::new(
            ErrorKind::TooLarge,
            format!("The message is larger than the limit of {limit} bytes (maxMessageBytes)."),
        )
    }

    pub fn too_many_streams(cap: usize) -> Self {
        Self::new(
            ErrorKind::Busy,
            format!("The server is at its limit of {cap} open streams and calls waiting for input (maxStreams)."),
        )
    }

    /// For a handler that never returned.
    pub fn crashed() -> Self {
        Self::new(ErrorKind::Internal, "Internal error: the handler's process ended before it could answer.")
    }

    pub fn timed_out(limit: Duration) -> Self {
        Self::new(
            ErrorKind::Internal,
            format!("The call was stopped at the time limit of {} seconds (callTimeout).", limit.as_secs_f64()),
        )
    }

    /// `required` is the missing part of the client's capabilities, as JSON.
    pub fn missing_capability(message: impl Into<Box<str>>, required: &str) -> Self {
        Self::new(ErrorKind::MissingCapability, message).with_data(|out| out.key("requiredCapabilities").raw(required))
    }

    pub fn resource_not_found(message: impl Into<Box<str>>, uri: &str) -> Self {
        Self::new(ErrorKind::ResourceNotFound, message).with_data(|out| out.key("uri").str(uri))
    }

    pub fn unknown_resource(uri: &str) -> Self {
        Self::resource_not_found(format!("Resource not found: {}", excerpt(uri)), uri)
    }

    pub fn unauthenticated(reason: Option<&'static str>) -> Self {
        let message = format!("Unauthorized: {}.", reason.unwrap_or("authentication is required"));
        Self::new(ErrorKind::Unauthenticated, message).advising(Advice::Authenticate(reason))
    }

    /// `scopes` are all that are needed, those held included.
    pub fn lacks_scopes(scopes: Vec<String>) -> Self {
        Self::new(ErrorKind::Forbidden, format!("Forbidden: this needs the scopes {}.", scopes.join(", ")))
            .advising(Advice::Scopes(scopes))
    }

    pub fn advising(mut self, advice: Advice) -> Self {
        self.0.advice = Some(Box::new(advice));
        self
    }

    /// Attaches a `data` object with the members that `write` adds.
    pub fn with_data(mut self, write: impl FnOnce(&mut Writer) -> &mut Writer) -> Self {
        let data = Writer::build(|out| {
            write(out.raw("{")).raw("}");
        });
        self.0.data = Some(data.into());
        self
    }

    pub fn code(&self, dialect: Dialect) -> i64 {
        use ErrorKind::*;
        if dialect == Dialect::Envelope {
            return match self.kind {
                UnknownName | ResourceNotFound => 404,
                TooLarge => 413,
                Internal => 500,
                Busy | Unauthenticated | Forbidden | RateLimited => {
                    self.http_status(Dialect::Mcp(Revision::NEWEST)).into()
                }
                // The proxy reads the code as 32 bits, and drops a reply that it cannot read.
                Refused(code) => i32::try_from(code).map_or(400, i64::from),
                _ => 400,
            };
        }
        match self.kind {
            Parse => -32700,
            InvalidRequest | TooLarge => -32600,
            MethodNotFound => -32601,
            ResourceNotFound if dialect.is_handshake() => -32002,
            InvalidParams | InvalidMeta | UnknownName | ResourceNotFound | Refused(400 | 404 | 422) => -32602,
            Internal | Busy => -32603,
            HeaderMismatch => -32020,
            MissingCapability => -32021,
            UnsupportedVersion => -32022,
            Unauthenticated | Forbidden | RateLimited => self.http_status(dialect).into(),
            Refused(code) => code,
        }
    }

    pub fn http_status(&self, dialect: Dialect) -> u16 {
        use ErrorKind::*;
        match self.kind {
            // The proxy discards any other reply.
            _ if dialect == Dialect::Envelope => 200,
            Parse | InvalidRequest | InvalidMeta | HeaderMismatch | UnsupportedVersion => 400,
            TooLarge => 413,
            Busy => 503,
            Unauthenticated => 401,
            Forbidden => 403,
            RateLimited => 429,
            // To a handshake client, 404 would mean that its session has ended.
            MethodNotFound if dialect.is_stateless() => 404,
            MissingCapability if dialect.is_stateless() => 400,
            _ => 200,
        }
    }
}

/// The start of a client's text, short enough to quote in a message.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    const LONGEST: usize = 120;
    if text.len() <= LONGEST {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", &text[..text.floor_char_boundary(LONGEST)]))
}
