//! A server's lists, and what its tools' definitions mean for how they are called.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use http::{HeaderName, HeaderValue};

use super::host::Errand;
use super::session::Session;
use super::{Error, Reply, Request, Target};
use crate::json::{Document, Node, Value, Writer};
use crate::protocol::MirroredParam;

const METHOD_NOT_FOUND: i32 = -32601;

#[derive(Clone, Copy, PartialEq)]
pub enum List {
    Tools,
    Resources,
    ResourceTemplates,
    Prompts,
}

impl List {
    pub const ALL: [List; 4] = [List::Tools, List::Resources, List::ResourceTemplates, List::Prompts];

    /// The member of a page that holds the entries.
    pub fn member(self) -> &'static str {
        if self == List::ResourceTemplates { "resourceTemplates" } else { self.capability() }
    }

    fn capability(self) -> &'static str {
        match self {
            List::Tools => "tools",
            List::Resources | List::ResourceTemplates => "resources",
            List::Prompts => "prompts",
        }
    }

    fn method(self) -> String {
        format!("{}{}/list", self.capability(), if self == List::ResourceTemplates { "/templates" } else { "" })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// What the server shows a model.
    Usual,
    /// Every tool that can be called.
    Unabridged,
}

/// The tools that have been listed.
#[derive(Default)]
pub struct KnownTools(RefCell<HashMap<String, KnownTool>>);

struct KnownTool {
    mirrored: Vec<MirroredParam>,
    needs_task: bool,
}

impl KnownTools {
    /// The `Mcp-Param-*` headers for a call with these params.
    pub fn headers(&self, tool: &str, params: &[u8]) -> Vec<(HeaderName, HeaderValue)> {
        let tools = self.0.borrow();
        let Some(tool) = tools.get(tool).filter(|tool| !tool.mirrored.is_empty()) else { return Vec::new() };
        let params = Document::reread(params);
        let header = |param: &MirroredParam| {
            let value = param.path.iter().try_fold(params.root().get("arguments")?, |node, key| node.get(key))?;
            Some((param.header.parse().ok()?, header_value(value)?))
        };
        tool.mirrored.iter().filter_map(header).collect()
    }
}

fn header_value(value: Node<'_>) -> Option<HeaderValue> {
    let text = match value.value() {
        Value::Str(text) => text.to_owned(),
        Value::Null | Value::Array(_) | Value::Object(_) => return None,
        _ => value.to_json(),
    };
    let looks_encoded = text.starts_with("=?base64?") && text.ends_with("?=");
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text && !looks_encoded {
        return text.parse().ok();
    }
    format!("=?base64?{}?=", base64_simd::STANDARD.encode_to_string(text)).parse().ok()
}

/// The arguments that a tool wants in headers too, or why its definition is invalid.
pub fn mirrored_params(tool: Node<'_>) -> Result<Vec<MirroredParam>, String> {
    let is_marked = |schema: &Node<'_>| schema.descendants().any(|node| node.as_str() == Some("x-mcp-header"));
    let Some(schema) = tool.get("inputSchema").filter(is_marked) else { return Ok(Vec::new()) };
    let schema = serde_json::from_str(&schema.to_json()).map_err(|error| error.to_string())?;
    crate::schema::find_mirrored(&schema, jsonschema::Draft::Draft202012.detect(&schema))
}

impl Errand<'_> {
    /// A JSON list of the entries of every page.
    pub fn list(&self, list: List, extent: Extent) -> Result<Reply, Error> {
        let session = self.session()?;
        if list == List::Tools { self.tools(&session, extent) } else { self.pages(&session, list, extent, |_| true) }
    }

    /// As [`Errand::list`], with the tools that a client must refuse.
    pub fn list_unfiltered(&self, list: List, extent: Extent) -> Result<Reply, Error> {
        self.pages(&*self.session()?, list, extent, |_| true)
    }

    pub(super) fn learn_tools(&self, session: &Session) -> Result<Reply, Error> {
        self.tools(session, Extent::Unabridged)
    }

    fn tools(&self, session: &Session, extent: Extent) -> Result<Reply, Error> {
        let uses_headers =
            session.revision.is_stateless() && matches!(self.client.settings.target, Target::Endpoint(_));
        let mut known = HashMap::new();
        let tools = self.pages(session, List::Tools, extent, |tool| {
            let Ok(mirrored) = (if uses_headers { mirrored_params(tool) } else { Ok(Vec::new()) }) else {
                return false;
            };
            let needs_task =
                tool.get("execution").and_then(|execution| execution.get_str("taskSupport")) == Some("required");
            known.insert(tool.get_str("name").unwrap_or_default().to_owned(), KnownTool { mirrored, needs_task });
            true
        })?;
        self.client.tools.0.borrow_mut().extend(known);
        Ok(tools)
    }

    /// In 2025-11-25 it is the client that must ask for a task, and only the tool's definition says when.
    pub(super) fn needs_task(&self, session: &Session, tool: &str) -> Result<bool, Error> {
        if session.revision.is_stateless() || session.capability(&["tasks", "requests", "tools", "call"]).is_none() {
            return Ok(false);
        }
        let known = || self.client.tools.0.borrow().get(tool).map(|tool| tool.needs_task);
        if known().is_none() {
            self.learn_tools(session)?;
        }
        Ok(known().unwrap_or_default())
    }

    fn pages(
        &self,
        session: &Session,
        list: List,
        extent: Extent,
        mut keep: impl FnMut(Node<'_>) -> bool,
    ) -> Result<Reply, Error> {
        let (limit, method) = (self.client.settings.max_message_bytes, list.method());
        let (mut entries, mut cursors, mut cursor, mut bytes) = (Writer::default(), HashSet::new(), None::<String>, 0);
        entries.raw("[");
        loop {
            let request = Request::with(&method, |out| _ = out.optional("cursor", cursor.as_ref()));
            let page = match self
                .request_on(session, if extent == Extent::Unabridged { request.unabridged() } else { request })
            {
                Ok(page) => page,
                // A server that has none need not know the method.
                Err(error) if error.has_code(METHOD_NOT_FOUND) && cursor.is_none() => break,
                Err(error) => return Err(error),
            };
            bytes += page.text_len();
            let invalid =
                |problem: &str| session.explain(Error::protocol(format!("The server's answer to {method} {problem}.")));
            if bytes > limit {
                return Err(invalid(&format!("takes more than {limit} bytes over all its pages (maxMessageBytes)")));
            }
            let found = page
                .root()
                .get(list.member())
                .and_then(Node::elements)
                .filter(|found| found.clone().all(Node::is_object));
            for entry in
                found.ok_or_else(|| invalid(&format!("has no list of {}", list.member())))?.filter(|entry| keep(*entry))
            {
                entries.item().node(entry);
            }
            cursor = page.root().get_str("nextCursor").map(str::to_owned);
            match &cursor {
                None => break,
                Some(cursor) if !cursors.insert(cursor.clone()) => {
                    return Err(invalid("repeats a cursor, and would never end"));
                }
                Some(_) if self.is_late() => return Err(session.explain(self.deadline.missed(None))),
                Some(_) => {}
            }
        }
        entries.raw("]");
        Ok(Document::parse_owned(entries.into_bytes(), usize::MAX).expect("it was parsed once already"))
    }
}
