//! `roxy check`: what would make a client, or the model API behind it, refuse a server's tools.

use std::collections::HashSet;

use super::Status;
use super::list::fields;
use super::output::{counted, indented_text, one_line};
use crate::client::session::object;
use crate::client::{Errand, Error, ErrorKind, Extent, List, Reply, Request};
use crate::json::{Document, Node};
use crate::protocol::Expect;
use crate::schema::Schema;

const LONGEST_NAME: usize = 64;
/// Cursor's limit, for the names of the server and the tool together.
const LONGEST_JOINED_NAME: usize = 59;
const MOST_TOOLS: usize = 128;

struct Finding {
    is_error: bool,
    rule: &'static str,
    subject: String,
    message: String,
}

impl Finding {
    fn severity(&self) -> &'static str {
        if self.is_error { "error" } else { "warning" }
    }
}

#[derive(Default)]
struct Checker {
    findings: Vec<Finding>,
    /// What the next findings are about.
    subject: String,
    schemas: usize,
}

pub fn perform(errand: &Errand<'_>, is_strict: bool, as_json: bool) -> Result<(String, Status), Error> {
    let info = errand.info()?;
    let server = Document::reread(&info).root().get_str("name").unwrap_or_default().to_owned();
    let mut checker = Checker::default();
    for list in List::ALL.into_iter().filter(|list| *list != List::Tools) {
        checker.list(list, &entries(&errand.list_unfiltered(list, Extent::Usual)?), &server);
    }
    // A server that abridges its list shows a model fewer tools, and some of its own for finding the rest.
    let (all, shown) =
        (errand.list_unfiltered(List::Tools, Extent::Unabridged)?, errand.list_unfiltered(List::Tools, Extent::Usual)?);
    let (mut tools, shown) = (entries(&all), entries(&shown));
    let names: HashSet<_> = tools.iter().map(|tool| tool.get_str("name")).collect();
    tools.extend(shown.iter().filter(|tool| !names.contains(&tool.get_str("name"))));
    checker.list(List::Tools, &tools, &server);
    checker.views(errand, &tools)?;
    checker.count(shown.len());
    let tools = tools.len();
    let Checker { findings, schemas, .. } = checker;
    let errors = findings.iter().filter(|finding| finding.is_error).count();
    let status = if errors > 0 || (is_strict && !findings.is_empty()) { Status::Refused } else { Status::Success };
    if as_json {
        let report = object(|out| {
            out.key("tools").int(tools as i64).key("schemas").int(schemas as i64).key("findings").raw("[");
            for finding in &findings {
                out.item().raw("{").key("severity").str(finding.severity()).key("rule").str(finding.rule);
                out.key("subject").str(&finding.subject).key("message").str(&finding.message).raw("}");
            }
            out.raw("]");
        });
        return Ok((indented_text(&report), status));
    }
    let line = |finding: &Finding| {
        one_line(&format!("{}: {}: {} [{}]", finding.severity(), finding.subject, finding.message, finding.rule))
    };
    let counts = [(tools, "tool"), (schemas, "schema"), (errors, "error"), (findings.len() - errors, "warning")];
    let [tools, schemas, errors, warnings] = counts.map(|(count, noun)| counted(count, noun));
    let summary = format!("Checked {tools} and {schemas}: {errors}, {warnings}.");
    Ok((findings.iter().map(line).chain([summary]).collect::<Vec<_>>().join("\n"), status))
}

fn entries(list: &Reply) -> Vec<Node<'_>> {
    list.root().elements().into_iter().flatten().collect()
}

fn is_spelt_with(name: &str, punctuation: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || punctuation.contains(letter))
}

impl Checker {
    fn error(&mut self, rule: &'static str, message: impl Into<String>) {
        self.findings.push(Finding { is_error: true, rule, subject: self.subject.clone(), message: message.into() });
    }

    fn warning(&mut self, rule: &'static str, message: impl Into<String>) {
        self.findings.push(Finding { is_error: false, rule, subject: self.subject.clone(), message: message.into() });
    }

    fn list(&mut self, list: List, entries: &[Node<'_>], server: &str) {
        let (noun, key) = match list {
            List::Tools => ("tool", "name"),
            List::Resources => ("resource", "uri"),
            List::ResourceTemplates => ("resource template", "uriTemplate"),
            List::Prompts => ("prompt", "name"),
        };
        let mut seen = HashSet::new();
        for entry in entries {
            let id = entry.get_str(key).unwrap_or_default();
            self.subject = format!("{noun} {id}");
            if let Some(missing) = [key, "name"].into_iter().find(|member| entry.get_str(member).is_none()) {
                self.error("missing-name", format!("It has no {missing}, so clients refuse the whole list."));
            } else if !seen.insert(id) {
                self.error("duplicate", format!("Another {noun} has the same {key}."));
            } else if list == List::Tools {
                self.tool(*entry, id, server);
            }
        }
    }

    /// Reads the resource that each tool names as its view.
    fn views(&mut self, errand: &Errand<'_>, tools: &[Node<'_>]) -> Result<(), Error> {
        for tool in tools {
            let Some(uri) = tool.get("_meta").and_then(|meta| meta.get("ui")?.get_str("resourceUri")) else { continue };
            let problem = match errand.request(Request::read_resource(uri)) {
                Ok(view)
                    if view.root().get("contents").and_then(Node::elements).is_some_and(|found| found.len() > 0) =>
                {
                    continue;
                }
                Ok(_) => "It has no contents.".into(),
                Err(Error {
                    kind: ErrorKind::Server { .. } | ErrorKind::Authorization { .. } | ErrorKind::Challenge { .. },
                    message,
                    ..
                }) => message,
                Err(error) => return Err(error),
            };
            self.subject = format!("tool {}", tool.get_str("name").unwrap_or_default());
            self.error("missing-view", format!("Its view {uri} cannot be read. {problem}"));
        }
        Ok(())
    }

    fn count(&mut self, tools: usize) {
        if tools > MOST_TOOLS {
            self.subject = "server".into();
            self.warning(
                "too-many-tools",
                format!("It lists {tools} tools. OpenAI's API takes {MOST_TOOLS} in a request."),
            );
        }
    }

    fn tool(&mut self, tool: Node<'_>, name: &str, server: &str) {
        if !is_spelt_with(name, "_-") {
            self.error(
                "tool-name",
                format!("Model APIs take only names of 1 to {LONGEST_NAME} letters, digits, _ and -."),
            );
        } else if server.len() + name.len() > LONGEST_JOINED_NAME {
            self.warning(
                "long-name",
                format!(
                    "With the server's name it has over {LONGEST_JOINED_NAME} characters, so Cursor leaves it out."
                ),
            );
        }
        if tool.get_str("description").is_none_or(|description| description.trim().is_empty()) {
            self.warning("no-description", "It has no description, which is what a model chooses tools by.");
        }
        match tool.get("inputSchema").filter(|schema| schema.get_str("type") == Some("object")) {
            Some(schema) => self.input(schema),
            None => {
                self.error("input-type", r#"inputSchema must have "type": "object", or clients refuse the whole list."#)
            }
        }
        if tool.get("outputSchema").is_some_and(|schema| schema.get_str("type") != Some("object")) {
            self.warning(
                "output-type",
                "outputSchema is not an object's, so it must not be sent to clients before 2026-07-28.",
            );
        }
        for member in ["inputSchema", "outputSchema"] {
            let Some(schema) = tool.get(member) else { continue };
            self.schemas += 1;
            if let Err(problem) = Schema::compiled(schema.to_json().as_bytes()) {
                self.error("invalid-schema", format!("{member} does not compile: {problem}"));
            }
        }
    }

    fn input(&mut self, schema: Node<'_>) {
        for keyword in ["oneOf", "anyOf", "allOf"].into_iter().filter(|keyword| schema.get(keyword).is_some()) {
            self.error("root-combinator", format!("Claude refuses {keyword} at the top of inputSchema."));
        }
        if schema.get("properties").is_none() {
            self.warning(
                "no-properties",
                r#"OpenAI's API refuses an inputSchema with no "properties", even if it would be empty."#,
            );
        }
        for field in fields(schema) {
            if !is_spelt_with(field.name, "_-.") {
                let rule = format!("1 to {LONGEST_NAME} letters, digits, _, - and .");
                self.error(
                    "property-name",
                    format!("Claude refuses the argument {:?}: it takes names of {rule}", field.name),
                );
            }
            if field.schema.as_bool().is_some() {
                self.error(
                    "boolean-schema",
                    format!(
                        "The schema of {:?} is a boolean, so the TypeScript SDK 1 refuses the whole list.",
                        field.name
                    ),
                );
            }
        }
        self.arrays(schema, Expect::Schema, "inputSchema");
    }

    /// `expect` says whether `node` is a schema, holds some, or is mere data.
    fn arrays(&mut self, node: Node<'_>, expect: Expect, path: &str) {
        let is_array = |kind: Node<'_>| kind.descendants().any(|name| name.as_str() == Some("array"));
        if matches!(expect, Expect::Schema | Expect::SchemaOrList)
            && node.get("type").is_some_and(is_array)
            && node.get("items").is_none()
        {
            self.error(
                "array-items",
                format!(r#"{path} is an array with no "items", which VS Code and OpenAI's API refuse."#),
            );
        }
        for (name, member) in node.entries() {
            self.arrays(member, expect.member(name.as_bytes()), &format!("{path}.{name}"));
        }
        for (index, element) in node.elements().into_iter().flatten().enumerate() {
            self.arrays(element, expect.element(), &format!("{path}[{index}]"));
        }
    }
}
