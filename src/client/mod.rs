//! An MCP client that blocks its caller. It knows nothing of PHP: the application is its [`Host`].
//!
//! rmcp detects the server's era, routes its questions, keeps HTTP sessions and streams, and takes
//! the steps of OAuth. Payloads go around its typed model, which would sort their keys and drop what it
//! does not know: see `wire` and `mailbox`.
//!
//! There is no background thread. A connection's runtime runs only while its caller waits, and stops
//! whenever the host is called, so the host may do anything, this client's methods included.

mod answer;
mod call;
mod catalog;
mod changes;
mod child;
pub mod command;
mod error;
mod host;
mod http;
mod link;
mod mailbox;
mod oauth;
mod run;
mod session;
mod settings;
mod stdio;
mod wire;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

pub use call::Request;
pub use catalog::{Extent, List};
pub use error::{Error, ErrorKind};
pub use host::{Consent, Errand, Host, Progress};
pub use oauth::{Grant, OAuthSettings};
pub use settings::{Abilities, Endpoint, Program, Settings, Target};

use crate::json::{Document, Writer};
use host::{Clock, Deadline};
use session::Session;

/// The `result` of a request, as the server wrote it.
pub type Reply = Document<'static>;

pub struct Client {
    settings: Settings,
    clock: Clock,
    session: RefCell<Option<Rc<Session>>>,
    credentials: oauth::Credentials,
    tools: catalog::KnownTools,
    /// What the application has subscribed to.
    topics: RefCell<BTreeSet<String>>,
}

impl Client {
    /// Nothing is started or sent until the first request.
    pub fn new(settings: Settings) -> Client {
        Client {
            settings,
            clock: Clock::default(),
            session: RefCell::default(),
            credentials: oauth::Credentials::default(),
            tools: catalog::KnownTools::default(),
            topics: RefCell::default(),
        }
    }

    /// The start of one method's work. Without a `timeout`, that of the settings applies.
    pub fn errand<'a>(&'a self, host: &'a dyn Host, timeout: Option<Duration>) -> Errand<'a> {
        Errand { client: self, host, deadline: Deadline::new(&self.clock, timeout.unwrap_or(self.settings.timeout)) }
    }

    /// Ends the connection, and the server if we started it. The next request makes a new one.
    pub fn close(&self) {
        if let Some(session) = self.session.take() {
            session.close();
        }
    }
}

impl Errand<'_> {
    /// The server's `name`, `version`, `protocolVersion`, `capabilities` and `instructions`.
    pub fn info(&self) -> Result<String, Error> {
        let session = self.session()?;
        let greeting = session.greeting.root();
        let in_meta = || greeting.get("_meta")?.get("io.modelcontextprotocol/serverInfo");
        Ok(Writer::build(|out| {
            out.raw("{");
            for (name, value) in in_meta().or(greeting.get("serverInfo")).into_iter().flat_map(|info| info.entries()) {
                out.name(name).node(value);
            }
            out.key("protocolVersion").str(session.revision.as_str());
            out.key("capabilities").raw(greeting.get("capabilities").map_or("{}".into(), |found| found.to_json()));
            out.optional("instructions", greeting.get_str("instructions")).raw("}");
        }))
    }
}
