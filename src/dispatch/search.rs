//! Tool search: two tools of our own that stand in for a large catalog.
//!
//! A call through [`RELAY`] becomes a call to the tool that it names before anything else looks at it, so
//! it meets the same checks.

use super::pipeline::Job;
use super::{Definition, Failure, Host, Outcome};
use crate::catalog::search;
use crate::json::{Document, Node, Value, Writer};
use crate::protocol::reply::OpenResult;
use crate::protocol::{Content, Error, Fault, Kind, Level, Metadata, Method, Request};
use crate::schema::Schema;

struct BuiltIn {
    name: &'static str,
    description: &'static str,
    schema: &'static str,
    annotations: &'static str,
}

const SEARCH: BuiltIn = BuiltIn {
    name: "search_tools",
    description: "Finds this server's other tools, which are too many to list. Gives the best matches with their \
        input schemas. Search before you conclude that something cannot be done, then run a tool with call_tool.",
    schema: r#"{"type":"object","properties":{"query":{"type":"string","minLength":1,"maxLength":1000,"description":"A few keywords for what the tool does, or its name."},"limit":{"type":"integer","minimum":1,"maximum":50,"default":5}},"required":["query"]}"#,
    annotations: r#"{"readOnlyHint":true,"openWorldHint":false}"#,
};
const USUAL_LIMIT: i64 = 5;

const RELAY: BuiltIn = BuiltIn {
    name: "call_tool",
    description: "Runs a tool that search_tools has found.",
    schema: r#"{"type":"object","properties":{"name":{"type":"string","description":"The tool's name."},"arguments":{"type":"object","description":"Its arguments, as its input schema describes them.","additionalProperties":true}},"required":["name"],"additionalProperties":false}"#,
    annotations: r#"{"readOnlyHint":false,"destructiveHint":true}"#,
};

pub(super) fn is_built_in(name: &[u8]) -> bool {
    [SEARCH, RELAY].iter().any(|tool| tool.name.as_bytes() == name)
}

/// If `request` is a well-formed call through [`RELAY`], makes it the call that it carries.
#[inline(never)]
pub(super) fn unwrap_call<H: Host>(request: &mut Request<'_>, host: &H) {
    let is_relay = request.method == Method::CallTool && request.target == Some(RELAY.name);
    let outer = request.arguments.filter(|_| is_relay && host.find(Kind::Tool, RELAY.name).is_none());
    if let Some(outer) = outer.filter(|outer| outer.entries().all(|(key, _)| matches!(key, "name" | "arguments")))
        && let Some(name) = outer.get_str("name")
    {
        (request.target, request.is_relayed) = (Some(name), true);
        request.arguments = outer.get("arguments").filter(|arguments| !arguments.is_null());
    }
}

impl<H: Host> Job<'_, H> {
    /// A registered tool of the same name takes the place of either.
    pub(super) fn list_search_tools(&self, out: &mut Writer, also_listed: &[String]) -> Result<(), Box<Fault>> {
        let is_unknown =
            |name: &&String| self.host.provider_count(Kind::Tool) == 0 && self.host.find(Kind::Tool, name).is_none();
        for name in also_listed.iter().filter(is_unknown) {
            self.pipeline.log(Level::Warning, &format!("toolSearch names \"{name}\", which is not a tool."), None);
        }
        for tool in [SEARCH, RELAY].iter().filter(|tool| self.host.find(Kind::Tool, tool.name).is_none()) {
            let (schema, annotations) = (Document::reread(tool.schema), Document::reread(tool.annotations));
            let metadata = Metadata {
                name: tool.name.as_bytes(),
                description: Some(tool.description.as_bytes()),
                input_schema: Some(&schema.root()),
                annotations: Some(&annotations.root()),
                ..Metadata::default()
            };
            metadata.write(out.item(), Kind::Tool, self.request.address.dialect)?;
        }
        Ok(())
    }

    /// Answers a call to a tool that is not registered, if that is one of the two.
    #[inline(never)]
    pub(super) fn call_search_tool(&self, name: &str) -> Result<Option<Outcome>, Failure> {
        let Some(tool) =
            [SEARCH, RELAY].into_iter().find(|tool| tool.name == name && self.config.tool_search.is_some())
        else {
            return Ok(None);
        };
        let schema = Schema::compiled(tool.schema.as_bytes()).expect("our own schema compiles");
        self.trail.as_ref().inspect(|trail| trail.found(name.as_bytes()));
        self.request.arguments.into_iter().for_each(|arguments| self.note_arguments(arguments, None));
        self.count_call(None)?;
        let empty = Default::default();
        let (sent, repaired) = self.admit_arguments(name, &schema, &empty)?;
        if name == RELAY.name {
            return Err(Error::refused(400, "call_tool takes an object with the name of another tool.").into());
        }
        let found = self.search(repaired.as_ref().map_or(sent, Document::root))?;
        let mut result = OpenResult::complete(self.request.address);
        Content::default().write_tool_result(&mut result.out, self.request.address.dialect, Some(&found), None)?;
        Ok(Some(Outcome::Reply(result.finish(&self.config.info))))
    }

    /// The best matches that the caller could have listed, as JSON.
    fn search(&self, arguments: Node<'_>) -> Result<Vec<u8>, Failure> {
        let limit = match arguments.get("limit").map(Node::value) {
            Some(Value::Int(limit)) => limit,
            _ => USUAL_LIMIT,
        };
        let mut tools = Vec::new();
        self.read_page(Kind::Tool, Default::default(), None, |definitions| tools.extend(definitions))?;
        let texts: Vec<_> = tools.iter().map(Definition::texts).collect();
        let ranked = search::rank(arguments.get_str("query").unwrap_or_default(), &texts);
        let best =
            ranked.into_iter().map(|place| &tools[place]).filter(|tool| !tool.is_for_apps_only() && self.may_see(tool));

        let mut out = Writer::default();
        out.raw("{").key("tools").raw("[");
        best.take(limit as usize).for_each(|tool| self.write_entry(&mut out, Kind::Tool, tool, &tool.metadata()));
        out.raw("]}");
        Ok(out.into_bytes())
    }
}
