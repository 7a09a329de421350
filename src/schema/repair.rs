//! Changes to a value that lose nothing.

use super::explain::{Path, Quoter, quote_at, report};
use super::keys::{self, Misspelled};
use super::shape::{Shape, Shapes, Types};
use crate::json::{Document, Members, Node, Value, Writer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repairs {
    None,
    /// Misspelled keys alone, for a value that is valid as it stands.
    Keys,
    /// What models and clients get wrong: misspelled keys, values sent as their JSON text, null for absent,
    /// `[]` for `{}`.
    Input,
    /// What PHP cannot express: an array that is an object although its keys are 0, 1, 2, ….
    Output,
}

pub struct Repaired {
    /// None if there was nothing to repair.
    pub json: Option<Vec<u8>>,
    /// False if no misspelled key can be left.
    pub may_be_misspelled: bool,
}

pub fn apply(shapes: &Shapes, value: Node<'_>, repairs: Repairs, max_depth: usize) -> Repaired {
    if repairs == Repairs::None {
        return Repaired { json: None, may_be_misspelled: true };
    }
    let out = Writer::with_capacity(value.document().text_len());
    let mut repairer = Repairer { out, repairs, has_changed: false, has_ambiguous_key: false };
    repairer.write(value, shapes.root(), max_depth);
    Repaired {
        json: repairer.has_changed.then(|| repairer.out.into_bytes()),
        may_be_misspelled: repairer.has_ambiguous_key,
    }
}

struct Repairer {
    out: Writer,
    repairs: Repairs,
    has_changed: bool,
    has_ambiguous_key: bool,
}

impl Repairer {
    fn write(&mut self, node: Node<'_>, shape: Shape<'_>, depth: usize) {
        let (types, below) = (shape.types(), depth.saturating_sub(1));
        match node.value() {
            Value::Str(text) if self.repairs == Repairs::Input && !types.allow(Types::STRING) => {
                match unquoted(text, types, depth) {
                    Some(document) => {
                        self.has_changed = true;
                        self.write(document.root(), shape, depth);
                    }
                    None => _ = self.out.str(text),
                }
            }
            Value::Array(elements) if self.is_really_object(elements.len(), shape) => {
                self.has_changed = true;
                self.out.raw("{");
                for (index, element) in elements.enumerate() {
                    let key = index.to_string();
                    self.out.name(&key);
                    self.write(element, shape.member(&key), below);
                }
                self.out.raw("}");
            }
            Value::Array(elements) => {
                self.out.raw("[");
                for (index, element) in elements.enumerate() {
                    self.out.item();
                    self.write(element, shape.element(index), below);
                }
                self.out.raw("]");
            }
            Value::Object(members) => self.write_object(node, members, shape, below),
            _ => _ = self.out.node(node),
        }
    }

    fn write_object(&mut self, object: Node<'_>, members: Members<'_>, shape: Shape<'_>, below: usize) {
        let mut misspelled = None;
        self.out.raw("{");
        for (mut key, value) in members {
            let declared = shape.declared(key);
            if declared.is_none() && self.repairs != Repairs::Output {
                match misspelled.get_or_insert_with(|| keys::misspelled(object, shape)).get(key) {
                    Some(&Misspelled::Stands(name)) => (key, self.has_changed) = (name, true),
                    Some(Misspelled::Ambiguous(_)) => self.has_ambiguous_key = true,
                    None => {}
                }
            }
            let member = declared.unwrap_or_else(|| shape.member(key));
            if self.repairs == Repairs::Input
                && value.is_null()
                && !member.types().allow(Types::NULL)
                && shape.is_optional(key)
            {
                self.has_changed = true;
            } else {
                self.out.name(key);
                self.write(value, member, below);
            }
        }
        self.out.raw("}");
    }

    fn is_really_object(&self, len: usize, shape: Shape<'_>) -> bool {
        let is_instead_of = |array| shape.types().allow(Types::OBJECT) && !shape.types().allow(array);
        match len {
            0 => self.repairs != Repairs::Keys && is_instead_of(Types::EMPTY_ARRAY),
            _ => self.repairs == Repairs::Output && shape.is_map() && is_instead_of(Types::ARRAY),
        }
    }
}

/// The value that `text` spells in JSON, if it is of a wanted type.
fn unquoted(text: &str, wanted: Types, max_depth: usize) -> Option<Document<'_>> {
    let document = Document::parse(text.as_bytes(), max_depth).ok()?;
    let is_exact = text.trim_ascii().len() == text.len();
    let is_wanted = match document.root().value() {
        Value::Bool(_) => is_exact && wanted.allow(Types::BOOLEAN),
        Value::Int(_) | Value::Float(_) | Value::Huge(_) => is_exact && wanted.allow(Types::NUMBER),
        Value::Array(elements) => wanted.allow(Types::ARRAY) || (elements.len() == 0 && wanted.allow(Types::OBJECT)),
        Value::Object(_) => wanted.allow(Types::OBJECT),
        Value::Null | Value::Str(_) => false,
    };
    is_wanted.then_some(document)
}

/// From here on, floats skip integers, so the one that was sent may have been rounded.
const LARGEST_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;

pub fn settle_numbers(shapes: &Shapes, value: Node<'_>, quote: Quoter) -> Result<(), String> {
    settle(value, shapes.root(), &Path::Root, quote)
}

fn settle(node: Node<'_>, shape: Shape<'_>, path: &Path<'_>, quote: Quoter) -> Result<(), String> {
    let wants_integer = || shape.types().allow(Types::INTEGER) && !shape.types().allow(Types::FRACTION);
    let too_large =
        || Err(report([format!("{path}: {} is too large to be held exactly", quote_at(path, node, quote))]));
    match node.value() {
        Value::Huge(_) => too_large(),
        Value::Float(number) if wants_integer() && number.fract() == 0.0 => {
            if number.abs() >= LARGEST_EXACT_FLOAT {
                return too_large();
            }
            node.narrow(number as i64);
            Ok(())
        }
        Value::Array(elements) => elements
            .enumerate()
            .try_for_each(|(index, element)| settle(element, shape.element(index), &Path::Element(path, index), quote)),
        Value::Object(members) => members
            .filter(|(_, value)| !value.is_str())
            .try_for_each(|(key, value)| settle(value, shape.member(key), &Path::Member(path, key), quote)),
        _ => Ok(()),
    }
}
