//! Lets the validator read a parsed [`Document`] in place.

use std::borrow::Cow;

use jsonschema::JsonType;
use jsonschema::json::{self, NodeIdentity};
use jsonschema_value::LazyInstance;
use serde_json::Number;

use crate::json::{Document, Elements, Members, Node, Value};

pub struct Parsed;

impl json::Json for Parsed {
    type Node<'a> = Node<'a>;
    type PreparedKey = Box<str>;
    type StringBuffer = ();

    // A lookup is itself a pass over the members, so one pass always beats several lookups.
    const KEYS_PER_LOOKUP: usize = 1 << 16;
    const MEMBERS_PER_PROPERTY: usize = 1 << 16;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> Box<str> {
        key.into()
    }

    fn with_string_node<T>((): &mut (), string: &str, use_node: impl FnOnce(Node<'_>) -> T) -> T {
        use_node(Document::string(string).root())
    }
}

impl<'a> json::Node<'a, Parsed> for Node<'a> {
    type Object = Members<'a>;
    type Array = Elements<'a>;
    type Number = Number;

    #[inline]
    fn as_object(&self) -> Option<Members<'a>> {
        self.members()
    }

    #[inline]
    fn as_array(&self) -> Option<Elements<'a>> {
        self.elements()
    }

    #[inline]
    fn as_string(&self) -> Option<Cow<'a, str>> {
        Node::as_str(*self).map(Cow::Borrowed)
    }

    #[inline]
    fn as_number(&self) -> Option<Number> {
        match self.value() {
            Value::Int(value) => Some(value.into()),
            Value::Float(value) => Number::from_f64(value),
            Value::Huge(text) => Number::from_f64(text.parse::<f64>().ok()?.clamp(f64::MIN, f64::MAX)),
            _ => None,
        }
    }

    #[inline]
    fn as_boolean(&self) -> Option<bool> {
        self.as_bool()
    }

    #[inline]
    fn is_null(&self) -> bool {
        Node::is_null(*self)
    }

    #[inline]
    fn is_string(&self) -> bool {
        self.is_str()
    }

    #[inline]
    fn json_type(&self) -> JsonType {
        match self.value() {
            Value::Null => JsonType::Null,
            Value::Bool(_) => JsonType::Boolean,
            Value::Int(_) | Value::Float(_) | Value::Huge(_) => JsonType::Number,
            Value::Str(_) => JsonType::String,
            Value::Array(_) => JsonType::Array,
            Value::Object(_) => JsonType::Object,
        }
    }

    fn equals_value(&self, expected: &serde_json::Value) -> bool {
        use serde_json::Value as Expected;
        match (self.value(), expected) {
            (Value::Null, Expected::Null) => true,
            (Value::Bool(value), Expected::Bool(expected)) => value == *expected,
            (Value::Str(value), Expected::String(expected)) => value == expected,
            (Value::Array(elements), Expected::Array(expected)) => {
                elements.len() == expected.len()
                    && elements.zip(expected).all(|(element, expected)| element.equals_value(expected))
            }
            (Value::Object(mut members), Expected::Object(expected)) => {
                members.len() == expected.len()
                    && members
                        .all(|(key, value)| expected.get(key).is_some_and(|expected| value.equals_value(expected)))
            }
            (_, Expected::Number(expected)) => {
                self.as_number().is_some_and(|number| json::cmp::equal_numbers(&number, expected))
            }
            _ => false,
        }
    }

    fn to_value(&self) -> Cow<'a, serde_json::Value> {
        Cow::Owned(match self.value() {
            Value::Null => serde_json::Value::Null,
            Value::Bool(value) => value.into(),
            Value::Int(_) | Value::Float(_) | Value::Huge(_) => self.as_number().into(),
            Value::Str(text) => text.into(),
            Value::Array(elements) => elements.map(|element| element.to_value().into_owned()).collect(),
            Value::Object(members) => members.map(|(key, value)| (key, value.to_value().into_owned())).collect(),
        })
    }

    /// Called once for each fault. Our messages find the value by its path, so no copy is made.
    fn lazy_value(&self) -> LazyInstance<'a> {
        let budget = &self.document().fault_budget;
        budget.set(budget.get().saturating_sub(1));
        LazyInstance::from(&serde_json::Value::Null)
    }

    #[inline]
    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(self.address()))
    }
}

/// Ends early once enough faults have been found: the validator would collect one for each of a
/// million bad elements.
pub struct WithinBudget<'a, I>(I, &'a Document<'a>);

impl<I: Iterator> Iterator for WithinBudget<'_, I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        if self.1.fault_budget.get() == 0 { None } else { self.0.next() }
    }
}

impl<'a> json::Object<'a, Parsed> for Members<'a> {
    type Node = Node<'a>;
    type MemberName = &'a str;
    type MembersIter = WithinBudget<'a, Members<'a>>;

    #[inline]
    fn len(&self) -> usize {
        ExactSizeIterator::len(self)
    }

    #[inline]
    fn get(&self, key: &Box<str>) -> Option<Node<'a>> {
        self.clone().find_map(|(name, value)| (name == &**key).then_some(value))
    }

    #[inline]
    fn members(&self) -> Self::MembersIter {
        WithinBudget(self.clone(), self.document())
    }
}

impl<'a> json::Array<'a, Parsed> for Elements<'a> {
    type Node = Node<'a>;
    type ElementsIter = WithinBudget<'a, Elements<'a>>;

    #[inline]
    fn len(&self) -> usize {
        ExactSizeIterator::len(self)
    }

    #[inline]
    fn elements(&self) -> Self::ElementsIter {
        WithinBudget(self.clone(), self.document())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_representation_conforms() {
        let json = json::conformance::document().to_string();
        json::conformance::assert_conformance::<Parsed>(&Document::reread(&json).root());
    }
}
