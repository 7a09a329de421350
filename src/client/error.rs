//! Why a request has no result.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The end of what a server that we started has written to its standard error.
    pub stderr: String,
    /// The task that was being waited for, if it may still be running.
    pub task: Option<Box<str>>,
    /// Set if HTTP has said that the server is only busy, or away for a moment.
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ErrorKind {
    /// The server cannot be reached, or has gone. `status` is that of HTTP, or 0.
    Connection {
        status: u16,
    },
    Timeout,
    /// The server sent what the protocol or a limit does not allow.
    Protocol,
    /// A JSON-RPC error.
    Server {
        code: i32,
        data: Option<String>,
    },
    /// The server refused our credentials, with this status and `WWW-Authenticate`.
    Challenge {
        status: u16,
        header: String,
    },
    /// `url` is where the user can give access.
    Authorization {
        status: u16,
        url: Option<String>,
    },
    /// The host failed, and knows why.
    Interrupted,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), stderr: String::new(), task: None, retry_after: None }
    }

    pub fn connection(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Connection { status: 0 }, message)
    }

    pub fn protocol(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Protocol, message)
    }

    pub fn authorization(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Authorization { status: 0, url: None }, message)
    }

    pub fn interrupted() -> Error {
        Error::new(ErrorKind::Interrupted, "The request was interrupted.")
    }

    pub(super) fn too_large(limit: usize) -> Error {
        Error::protocol(format!("The server sent more than {limit} bytes at once (maxMessageBytes)."))
    }

    pub(super) fn has_code(&self, wanted: i32) -> bool {
        matches!(self.kind, ErrorKind::Server { code, .. } if code == wanted)
    }
}

impl From<rmcp::ErrorData> for Error {
    fn from(error: rmcp::ErrorData) -> Error {
        // These are how a server says the same where there is no HTTP.
        if let Ok(status @ (401 | 403)) = u16::try_from(error.code.0) {
            return Error::new(ErrorKind::Authorization { status, url: None }, error.message);
        }
        Error::new(
            ErrorKind::Server { code: error.code.0, data: error.data.map(|data| data.to_string()) },
            error.message,
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        // A server that has answered has said what is wrong.
        if self.stderr.trim().is_empty() || matches!(self.kind, ErrorKind::Server { .. }) {
            return Ok(());
        }
        write!(formatter, "\nIts standard error ends with:\n{}", self.stderr.trim_end())
    }
}

impl std::error::Error for Error {}

/// An error and all that led to it: the outermost alone seldom names the cause.
pub(super) fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}

/// The start of something that a server sent, quoted for a message.
pub(super) fn sample(bytes: &[u8]) -> String {
    const LONGEST: usize = 300;
    let text = String::from_utf8_lossy(bytes[..bytes.len().min(LONGEST)].trim_ascii());
    let text = text.replace(char::is_control, " ");
    format!("'{text}{}'", if bytes.len() > LONGEST { "…" } else { "" })
}
