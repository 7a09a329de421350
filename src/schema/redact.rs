//! Keeps the values that a schema marks `writeOnly` out of records.

use super::shape::{Shape, Types};
use crate::json::{Node, Value, Writer};

pub const REDACTED: &str = "[redacted]";

/// Whether `writeOnly: true` stands anywhere in a schema.
pub fn mentions_secret(schema: &serde_json::Value) -> bool {
    match schema {
        serde_json::Value::Object(members) => schema["writeOnly"] == true || members.values().any(mentions_secret),
        serde_json::Value::Array(elements) => elements.iter().any(mentions_secret),
        _ => false,
    }
}

/// Writes `node`, which need not be valid, for a schema that has secrets. Whatever is not where and what the
/// schema expects may be a secret that was misspelt or sent as JSON text, so it is hidden too.
pub fn write<'w>(out: &'w mut Writer, node: Node<'_>, shape: Shape<'_>) -> &'w mut Writer {
    match node.value() {
        _ if shape.is_secret() || !shape.is_described() => out.str(REDACTED),
        Value::Str(_) if !shape.types().allow(Types::STRING) => out.str(REDACTED),
        Value::Array(elements) => elements
            .enumerate()
            .fold(out.raw("["), |out, (index, element)| write(out.item(), element, shape.element(index)))
            .raw("]"),
        Value::Object(members) => {
            members.fold(out.raw("{"), |out, (key, value)| write(out.name(key), value, shape.member(key))).raw("}")
        }
        _ => out.node(node),
    }
}
