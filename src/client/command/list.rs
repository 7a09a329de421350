//! `roxy list`.

use super::output::{indented_text, one_line};
use crate::client::session::object;
use crate::client::{Errand, Error, Extent, List};
use crate::json::{Document, Node};

pub fn describe(errand: &Errand<'_>, as_json: bool) -> Result<String, Error> {
    let info = errand.info()?;
    let lists = List::ALL
        .into_iter()
        .map(|list| Ok((list, errand.list(list, Extent::Unabridged)?)))
        .collect::<Result<Vec<_>, Error>>()?;
    if as_json {
        return Ok(indented_text(&object(|out| {
            out.key("server").raw(&info);
            lists.iter().for_each(|(list, entries)| _ = out.key(list.member()).node(entries.root()));
        })));
    }
    let info = Document::reread(&info);
    let [name, version, revision] = ["name", "version", "protocolVersion"].map(|member| text(info.root(), member));
    let mut lines = vec![format!("{name} {version} (MCP {revision})").trim().to_owned()];
    lines.extend(info.root().get_str("instructions").map(one_line));
    for (list, entries) in &lists {
        for (place, entry) in entries.root().elements().into_iter().flatten().enumerate() {
            let (heading, title) = match list {
                List::Tools => ("Tools", signature(entry, parameters(entry))),
                List::Resources => ("Resources", text(entry, "uri")),
                List::ResourceTemplates => ("Resource templates", text(entry, "uriTemplate")),
                List::Prompts => ("Prompts", signature(entry, prompt_arguments(entry))),
            };
            lines.extend((place == 0).then(|| format!("\n{heading}")));
            lines.push(format!("  {title}"));
            let summary = entry.get_str("description").and_then(|description| description.trim().split("\n\n").next());
            lines.extend(
                summary.filter(|summary| !summary.is_empty()).map(|summary| format!("      {}", one_line(summary))),
            );
        }
    }
    Ok(lines.join("\n"))
}

fn text(node: Node<'_>, member: &str) -> String {
    one_line(node.get_str(member).unwrap_or_default())
}

fn signature(entry: Node<'_>, parameters: Vec<String>) -> String {
    format!("{}({})", text(entry, "name"), one_line(&parameters.join(", ")))
}

fn prompt_arguments(prompt: Node<'_>) -> Vec<String> {
    let is_required = |argument: Node<'_>| argument.get("required").and_then(Node::as_bool) == Some(true);
    let arguments = prompt.get("arguments").and_then(Node::elements).into_iter().flatten();
    arguments.map(|argument| text(argument, "name") + if is_required(argument) { "" } else { "?" }).collect()
}

fn parameters(tool: Node<'_>) -> Vec<String> {
    let fields = tool.get("inputSchema").into_iter().flat_map(fields);
    fields
        .map(|field| format!("{}{}: {}", field.name, if field.is_required { "" } else { "?" }, type_name(field.schema)))
        .collect()
}

pub struct Field<'a> {
    pub name: &'a str,
    pub schema: Node<'a>,
    pub is_required: bool,
}

pub fn fields(schema: Node<'_>) -> impl Iterator<Item = Field<'_>> {
    let required =
        move || schema.get("required").and_then(Node::elements).into_iter().flatten().filter_map(Node::as_str);
    let properties = schema.get("properties").into_iter().flat_map(Node::entries);
    properties.map(move |(name, schema)| Field {
        name,
        schema,
        is_required: required().any(|required| required == name),
    })
}

/// Such as `integer`, `string[]` or `"small"|"large"`.
pub fn type_name(schema: Node<'_>) -> String {
    let either = |keyword: &str, name: fn(Node<'_>) -> String| {
        Some(schema.get(keyword)?.elements()?.map(name).collect::<Vec<_>>().join("|"))
    };
    let declared = || match schema.get_str("type")? {
        "array" => schema
            .get("items")
            .map(type_name)
            .filter(|item| !item.contains('|'))
            .map(|item| item + "[]")
            .or(Some("array".into())),
        name => Some(name.into()),
    };
    (schema.get("const").map(Node::to_json))
        .or_else(|| either("enum", |value| value.to_json()))
        .or_else(|| either("oneOf", type_name))
        .or_else(|| either("anyOf", type_name))
        .or_else(|| either("type", |name| name.as_str().unwrap_or_default().into()))
        .or_else(declared)
        .or_else(|| schema.get_str("$ref")?.rsplit('/').next().map(str::to_owned))
        .unwrap_or_else(|| "any".into())
}
