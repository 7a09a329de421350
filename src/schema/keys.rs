//! Keys that differ from a declared property only in case, `_` or `-`, as `dry_run` does from `dryRun`.

use foldhash::HashMap;

use super::explain::Path;
use super::shape::Shape;
use crate::json::{Node, Value};

/// Matches what [`is_injected`] does, for a schema's `patternProperties`.
pub const INJECTED_KEYS: &str = "^(_|toolCallId$)";

/// Whether clients add this key to arguments by themselves.
fn is_injected(key: &str) -> bool {
    key.starts_with('_') || key == "toolCallId"
}

/// What all spellings of a name have in common.
pub fn fold(name: &str) -> String {
    name.chars().filter(|character| !matches!(character, '_' | '-')).flat_map(char::to_lowercase).collect()
}

pub enum Misspelled<'s> {
    Stands(&'s str),
    /// It could be any of these, or another key claims the same property.
    Ambiguous(&'s [String]),
}

/// The misspelled keys of `object`.
pub fn misspelled<'n, 's>(object: Node<'n>, shape: Shape<'s>) -> HashMap<&'n str, Misspelled<'s>> {
    let mut by_property = HashMap::<&[String], Vec<&str>>::default();
    for (key, _) in object.entries().filter(|(key, _)| shape.declared(key).is_none() && !is_injected(key)) {
        if let Some(names) = shape.spellings_of(key) {
            by_property.entry(names).or_default().push(key);
        }
    }
    let mut found = HashMap::default();
    for (names, keys) in by_property {
        let mut without_value = names.iter().filter(|name| object.get(name).is_none_or(Node::is_null));
        let Some(name) = without_value.next() else { continue };
        let is_certain = keys.len() == 1 && without_value.next().is_none() && object.get(name).is_none();
        let meaning = || if is_certain { Misspelled::Stands(name) } else { Misspelled::Ambiguous(names) };
        found.extend(keys.into_iter().map(|key| (key, meaning())));
    }
    found
}

/// Describes the first misspelled key in `node`, at any depth.
pub fn first_fault(node: Node<'_>, shape: Shape<'_>, path: &Path<'_>) -> Option<String> {
    match node.value() {
        _ if !shape.is_described() => None,
        Value::Array(elements) => elements
            .enumerate()
            .find_map(|(index, element)| first_fault(element, shape.element(index), &Path::Element(path, index))),
        Value::Object(mut members) => {
            let mut found = None;
            members.find_map(|(key, value)| {
                let (declared, path) = (shape.declared(key), Path::Member(path, key));
                match declared.is_none().then(|| found.get_or_insert_with(|| misspelled(node, shape)).get(key)) {
                    Some(Some(Misspelled::Stands(name))) => Some(format!("{path}: must be spelled {name}")),
                    Some(Some(Misspelled::Ambiguous(names))) => {
                        Some(format!("{path}: is ambiguous; send it once, spelled {}", names.join(" or ")))
                    }
                    _ => first_fault(value, declared.unwrap_or_else(|| shape.member(key)), &path),
                }
            })
        }
        _ => None,
    }
}

/// `findOrderByID` as `find_order_by_id`. Only `[a-z0-9_]` is left, which every client accepts.
pub fn snake_case(name: &str) -> String {
    let (bytes, mut snake) = (name.as_bytes(), String::new());
    for (at, byte) in bytes.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphanumeric()) {
        let starts_word = at.checked_sub(1).map(|before| bytes[before]).is_some_and(|before| {
            let ends_acronym = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            !before.is_ascii_alphanumeric()
                || (byte.is_ascii_uppercase() && (!before.is_ascii_uppercase() || ends_acronym))
        });
        if starts_word && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(char::from(byte.to_ascii_lowercase()));
    }
    snake
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_become_snake_case() {
        for (name, snake) in [
            ("findOrderByID", "find_order_by_id"),
            ("parseHTMLPage2Pdf", "parse_html_page2_pdf"),
            ("_already_Snake", "already_snake"),
            ("größe", "gr_e"),
        ] {
            assert_eq!(super::snake_case(name), snake);
        }
    }
}
