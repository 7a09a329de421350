//! `roxy call` and `roxy wait`.

use super::list::type_name;
use super::output::indented;
use super::{Failure, Status};
use crate::client::session::object;
use crate::client::{Errand, Extent, List, Reply, Request};
use crate::json::{DEEPEST, Document, Node, Writer};

pub fn perform(errand: &Errand<'_>, tool: &str, words: &[String], as_json: bool) -> Result<(String, Status), Failure> {
    let given = words.iter().map(|word| Argument::read(word)).collect::<Result<Vec<_>, _>>()?;
    let is_typed = |argument: &Argument<'_>| matches!(argument, Argument::Object(_));
    let tools = if given.iter().all(is_typed) {
        Document::empty_object()
    } else {
        errand.list(List::Tools, Extent::Unabridged)?
    };
    let definition = tools.root().elements().into_iter().flatten().find(|listed| listed.get_str("name") == Some(tool));
    let schema_of = |name: &str| definition?.get("inputSchema")?.get("properties")?.get(name);
    let arguments = object(|out| {
        for argument in &given {
            match argument {
                Argument::Pair(name, text) => write_typed(out.name(name), text, schema_of(name)),
                Argument::Object(members) => {
                    members.root().entries().for_each(|(name, value)| _ = out.name(name).node(value))
                }
            }
        }
    });
    // Reading it again keeps the last of the values that share a name.
    finish(errand, Request::call_tool(tool, Document::reread(&arguments).root().to_json().as_bytes()), as_json)
}

/// Waits for a tool's result.
pub fn finish(errand: &Errand<'_>, request: Request, as_json: bool) -> Result<(String, Status), Failure> {
    let reply = errand.request(request)?;
    let status = if reply.root().get("isError").and_then(Node::as_bool) == Some(true) {
        Status::Refused
    } else {
        Status::Success
    };
    Ok((if as_json { indented(reply.root()) } else { readable(reply.root()) }, status))
}

enum Argument<'a> {
    Pair(&'a str, &'a str),
    Object(Reply),
}

impl Argument<'_> {
    fn read(word: &str) -> Result<Argument<'_>, String> {
        let json = match word.split_once('=') {
            _ if word == "-" => {
                std::io::read_to_string(std::io::stdin()).map_err(|error| format!("Standard input: {error}."))?
            }
            _ if word.starts_with('{') => word.to_owned(),
            Some((name, value)) => return Ok(Argument::Pair(name, value)),
            None => return Err(format!("The argument {word:?} is neither name=value nor a JSON object.")),
        };
        match Document::parse_owned(json.into_bytes(), DEEPEST / 2) {
            Ok(members) if members.root().is_object() => Ok(Argument::Object(members)),
            Ok(_) => Err("The arguments must be a JSON object.".into()),
            Err(error) => Err(format!("The arguments are not valid JSON: {error}.")),
        }
    }
}

/// Writes what the user typed: as a string where the schema takes one, and else as JSON if it is that.
pub fn write_typed(out: &mut Writer, text: &str, schema: Option<Node<'_>>) {
    let is_string = |name: &str| name == "string" || name.trim_matches('"') == text && name.starts_with('"');
    let takes_string = schema.is_some_and(|schema| type_name(schema).split('|').any(is_string));
    match Document::parse(text.as_bytes(), DEEPEST / 2).ok().filter(|_| !takes_string) {
        Some(value) => out.node(value.root()),
        None => out.str(text),
    };
}

fn readable(result: Node<'_>) -> String {
    let structured = result.get("structuredContent").map(indented);
    // Servers repeat structured content as text, for older clients.
    let is_repeat = |text: &String| {
        structured.is_some()
            && Document::parse(text.as_bytes(), DEEPEST).is_ok_and(|copy| Some(indented(copy.root())) == structured)
    };
    let blocks = result.get("content").and_then(Node::elements).into_iter().flatten();
    let mut parts: Vec<_> = blocks.map(describe).filter(|text| !is_repeat(text)).collect();
    parts.extend(structured);
    parts.join("\n")
}

fn describe(block: Node<'_>) -> String {
    let payload = block.get("resource").unwrap_or(block);
    payload.get_str("text").map(str::to_owned).unwrap_or_else(|| {
        let encoded = payload.get_str("data").or(payload.get_str("blob"));
        let size = encoded.map(|base64| format!("{} bytes", base64.trim_end_matches('=').len() * 3 / 4));
        let facts = [block.get_str("type"), payload.get_str("uri"), payload.get_str("mimeType"), size.as_deref()];
        format!("[{}]", facts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    })
}
