//! How the server describes itself.

use std::cell::OnceCell;

use super::{Dialect, Feature, Revision};
use crate::json::Writer;

#[derive(Default)]
pub struct ServerInfo {
    pub name: String,
    pub version: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub website_url: Option<String>,
    /// JSON.
    pub icons: Option<String>,
    pub instructions: Option<String>,
    pub withheld: bool,
    pub signature: OnceCell<String>,
}

impl ServerInfo {
    /// The `_meta` member that identifies the server in each result, where there is to be one.
    #[inline]
    pub(super) fn signature(&self, dialect: Dialect) -> Option<&str> {
        let write = |out: &mut Writer| self.write(out.raw(r#""io.modelcontextprotocol/serverInfo":"#), dialect);
        (dialect.is_stateless() && !self.withheld).then(|| self.signature.get_or_init(|| Writer::build(write)).as_str())
    }

    fn write(&self, out: &mut Writer, dialect: Dialect) {
        if self.withheld {
            // The handshake requires both members.
            out.raw(r#"{"name":"mcp-server","version":"0"}"#);
            return;
        }
        out.raw("{").key("name").str(&self.name).key("version").str(&self.version);
        out.optional("title", self.title.as_ref().filter(|_| dialect.has(Feature::Titles)));
        if dialect.has(Feature::ServerDescription) {
            out.optional("description", self.description.as_ref()).optional("websiteUrl", self.website_url.as_ref());
        }
        if let Some(icons) = self.icons.as_ref().filter(|_| dialect.has(Feature::Icons)) {
            out.key("icons").raw(icons);
        }
        out.raw("}");
    }

    /// Writes the members of the result of `initialize` or `server/discover`.
    pub fn write_introduction(&self, out: &mut Writer, revision: Revision, capabilities: &Capabilities) {
        let dialect = Dialect::Mcp(revision);
        if revision.is_stateless() {
            out.key("supportedVersions").strings(Revision::ALL.map(Revision::as_str));
        } else {
            self.write(out.key("protocolVersion").str(revision.as_str()).key("serverInfo"), dialect);
        }
        capabilities.write(out.key("capabilities"), dialect);
        out.optional("instructions", self.instructions.as_ref());
    }
}

#[derive(Default)]
pub struct Capabilities {
    pub tools: bool,
    pub resources: bool,
    pub prompts: bool,
    pub completions: bool,
    pub logging: bool,
    /// Whether changes reach clients.
    pub changes: bool,
    /// Each extension's id, and its settings as JSON.
    pub extensions: Vec<(String, String)>,
}

impl Capabilities {
    fn write(&self, out: &mut Writer, dialect: Dialect) {
        let (list, resources) = if self.changes {
            (r#"{"listChanged":true}"#, r#"{"listChanged":true,"subscribe":true}"#)
        } else {
            ("{}", "{}")
        };
        out.raw("{");
        for (key, is_offered, settings) in [
            ("tools", self.tools, list),
            ("resources", self.resources, resources),
            ("prompts", self.prompts, list),
            ("completions", self.completions && dialect.has(Feature::CompletionsCapability), "{}"),
            ("logging", self.logging, "{}"),
        ] {
            if is_offered {
                out.key(key).raw(settings);
            }
        }
        if !self.extensions.is_empty() && dialect.has(Feature::Extensions) {
            self.extensions
                .iter()
                .fold(out.key("extensions").raw("{"), |out, (id, settings)| out.name(id).raw(settings))
                .raw("}");
        }
        out.raw("}");
    }
}
