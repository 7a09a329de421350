//! What a client is told when it is made.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::Url;

use super::OAuthSettings;
use crate::access::is_secure_url;
use crate::protocol::{Level, Revision};

pub struct Settings {
    pub target: Target,
    pub name: String,
    pub version: String,
    /// None lets the server's era decide.
    pub revision: Option<Revision>,
    pub timeout: Duration,
    pub max_message_bytes: usize,
    pub abilities: Abilities,
}

impl Settings {
    pub const TIMEOUT_SECONDS: u32 = 60;
    pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

    pub fn new(target: Target) -> Settings {
        Settings {
            target,
            name: "roxy".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            revision: None,
            timeout: Duration::from_secs(Self::TIMEOUT_SECONDS.into()),
            max_message_bytes: Self::MAX_MESSAGE_BYTES,
            abilities: Abilities::default(),
        }
    }

    /// Infinity gives a time that never comes, and that can still be added to the present.
    pub fn duration(seconds: f64) -> Option<Duration> {
        (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(u32::MAX.into())))
    }

    pub fn parse_revision(name: &str) -> Result<Revision, String> {
        let known = || Revision::ALL.map(Revision::as_str).join(", ");
        Revision::parse(name.as_bytes()).ok_or_else(|| format!("The protocol version must be one of {}.", known()))
    }
}

/// What the host can answer, and so what the server is told that it may ask.
#[derive(Default)]
pub struct Abilities {
    pub forms: bool,
    pub urls: bool,
    pub sampling: bool,
    pub roots: bool,
    /// The least severe level that the host wants to hear of.
    pub logs: Option<Level>,
}

pub enum Target {
    Program(Program),
    Endpoint(Box<Endpoint>),
}

pub struct Program {
    pub path: OsString,
    pub arguments: Vec<OsString>,
    /// Added to the few variables that a server inherits.
    pub environment: Vec<(OsString, OsString)>,
    pub directory: Option<PathBuf>,
}

impl Program {
    pub const FORBIDDEN: &str = "A server cannot be started as a program, since proc_open is in disable_functions.";
}

pub struct Endpoint {
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) oauth: Option<OAuthSettings>,
}

impl Endpoint {
    pub fn new(url: &str) -> Result<Endpoint, String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url
            .ok_or("The server must be an http or https URL, or a command as a list such as ['php', 'server.php'].")?;
        Ok(Endpoint { url, headers: HeaderMap::new(), oauth: None })
    }

    pub fn add_header(&mut self, name: &str, value: &[u8]) -> Result<(), String> {
        const OURS: [&str; 6] =
            ["accept", "connection", "content-length", "content-type", "last-event-id", "transfer-encoding"];
        let parsed = HeaderName::try_from(name).map_err(|_| format!("{name:?} is not a valid header name."))?;
        if OURS.contains(&parsed.as_str()) || parsed.as_str().starts_with("mcp-") {
            return Err(format!("The header {name} is the client's own to set."));
        }
        let value = secret_header(value).ok_or_else(|| format!("The header {name} holds a control character."))?;
        match self.headers.insert(parsed, value) {
            Some(_) => Err(format!("The header {name} is given twice.")),
            None => Ok(()),
        }
    }

    pub fn add_token(&mut self, token: &[u8]) -> Result<(), String> {
        if token.is_empty() {
            return Err("The token is empty.".into());
        }
        self.add_header("Authorization", &[b"Bearer ", token].concat())
    }

    /// Comes after the headers.
    pub fn add_oauth(&mut self, oauth: OAuthSettings) -> Result<(), String> {
        if self.headers.contains_key(AUTHORIZATION) {
            return Err("OAuth cannot be used together with a token or an Authorization header.".into());
        }
        if !is_secure_url(self.url.as_str()) {
            return Err("OAuth needs an https URL, or an http one on loopback.".into());
        }
        self.oauth = Some(oauth);
        Ok(())
    }
}

pub(super) fn secret_header(value: &[u8]) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_bytes(value).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// A URL without the parts that may hold a secret.
pub(super) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
