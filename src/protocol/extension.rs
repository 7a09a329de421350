//! Extensions of the protocol, and how a client asks for one.

use super::{Error, Request};
use crate::json::Writer;

pub const TASKS: &str = "io.modelcontextprotocol/tasks";
pub const APPS: &str = "io.modelcontextprotocol/ui";

/// What an app's view is served as.
pub const VIEW_MIME_TYPE: &str = "text/html;profile=mcp-app";
pub const VIEW_SCHEME: &[u8] = b"ui://";

impl Request<'_> {
    pub fn declares(&self, extension: &str) -> bool {
        self.capabilities().and_then(|all| all.get("extensions")?.get(extension)).is_some()
    }

    /// A developer's client asks so for the tools that are otherwise left to a search or to an app.
    pub fn wants_all_tools(&self) -> bool {
        self.meta.and_then(|meta| meta.get("roxy/unabridged")?.as_bool()) == Some(true)
    }

    /// Earlier revisions had tasks of another kind.
    pub fn accepts_tasks(&self) -> bool {
        self.address.dialect.is_stateless() && self.declares(TASKS)
    }
}

impl Error {
    /// `subject` is what needs the extension.
    pub fn missing_extension(subject: &str, extension: &str) -> Self {
        let required = Writer::build(|out| _ = out.raw(r#"{"extensions":{"#).name(extension).raw("{}}}"));
        Error::missing_capability(
            format!("{subject} needs the extension {extension}, which the client has not declared."),
            &required,
        )
    }
}
