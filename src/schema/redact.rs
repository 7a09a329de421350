//! Keeps secrets out of records: the values that a schema marks `writeOnly`, and those whose names say so.

use super::keys::{fold, snake_case};
use super::shape::{Shape, Types};
use crate::json::{DEEPEST, Document, Node, Value, Writer};

pub const REDACTED: &str = "[redacted]";

/// Whether `writeOnly: true` stands anywhere in a schema.
pub fn mentions_secret(schema: &serde_json::Value) -> bool {
    match schema {
        serde_json::Value::Object(members) => schema["writeOnly"] == true || members.values().any(mentions_secret),
        serde_json::Value::Array(elements) => elements.iter().any(mentions_secret),
        _ => false,
    }
}

/// Words that make a name that of a secret.
const SECRET_WORDS: [&str; 20] = [
    "authorization",
    "bearer",
    "cookie",
    "credential",
    "credentials",
    "cvc",
    "cvv",
    "dsn",
    "jwt",
    "otp",
    "pass",
    "passcode",
    "passphrase",
    "passwd",
    "pin",
    "pwd",
    "secret",
    "secrets",
    "ssn",
    "totp",
];

/// The same, wherever they stand in a name that is written without separators.
const SECRET_PARTS: [&str; 9] = [
    "password",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
    "signingkey",
    "encryptionkey",
    "cardnumber",
    "recoverycode",
];

/// Whether an argument of this name holds a secret, though nothing marks it: `password`, `apiKey`, `access_token`.
pub fn is_secret_name(name: &str) -> bool {
    if name.len() < "pin".len() {
        return false;
    }
    let folded = fold(name);
    // Not `max_tokens` or `secretary`.
    ["token", "secret"].iter().any(|end| folded.ends_with(end))
        || SECRET_PARTS.iter().any(|part| folded.contains(part))
        || snake_case(name).split('_').any(|word| SECRET_WORDS.contains(&word))
}

/// Writes `node`, which need not be valid, without its secrets.
///
/// `shape` is given for a schema that marks some. Whatever is not where and what that schema expects may be a
/// secret that was misspelled or sent as JSON text, so it is hidden too.
pub fn write<'w>(out: &'w mut Writer, node: Node<'_>, shape: Option<Shape<'_>>) -> &'w mut Writer {
    match node.value() {
        _ if shape.is_some_and(|shape| shape.is_secret() || !shape.is_described()) => out.str(REDACTED),
        Value::Str(_) if shape.is_some_and(|shape| !shape.types().allow(Types::STRING)) => out.str(REDACTED),
        Value::Str(text) if is_json_with_secret(text) => out.str(REDACTED),
        Value::Array(elements) => elements
            .enumerate()
            .fold(out.raw("["), |out, (index, element)| {
                write(out.item(), element, shape.map(|shape| shape.element(index)))
            })
            .raw("]"),
        Value::Object(members) => members
            .fold(out.raw("{"), |out, (key, value)| match is_secret_name(key) {
                true => out.name(key).str(REDACTED),
                false => write(out.name(key), value, shape.map(|shape| shape.member(key))),
            })
            .raw("}"),
        _ => out.node(node),
    }
}

/// Models send objects as their JSON text.
fn is_json_with_secret(text: &str) -> bool {
    let has_secret = |node: Node<'_>| node.entries().any(|(key, _)| is_secret_name(key));
    text.trim_start().starts_with(['{', '['])
        && Document::parse(text.as_bytes(), DEEPEST).is_ok_and(|json| json.root().descendants().any(has_secret))
}
