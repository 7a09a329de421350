//! All that is derived from one marked class or closure.

use super::{ClassType, Field, Origin};
use crate::protocol::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Defines(Kind),
    /// Completes an argument of a definition.
    Completes,
}

/// One attribute on one method.
pub struct Entry {
    pub role: Role,
    /// What it is registered under.
    pub key: String,
    /// The arguments of the definition's constructor, as a JSON object.
    pub fields: String,
    /// As messages name it: `Orders::find()`.
    pub label: String,
    /// In lower case.
    pub method: String,
    pub is_static: bool,
    pub params: Vec<Field>,
    /// The schema that its arguments are held to, which is stricter than the published one.
    pub input_schema: String,
    /// It has an output schema, so even a string or null that it returns is data.
    pub returns_data: bool,
    /// The classes that its arguments and its result can hold.
    pub classes: Vec<usize>,
}

impl Entry {
    pub fn completion_key(kind: Kind, definition: &str, argument: &str) -> String {
        format!("${argument} of the {} \"{definition}\"", kind.noun())
    }
}

#[derive(Default)]
pub struct Blueprint {
    /// Empty for a closure.
    pub class: String,
    pub file: Vec<u8>,
    /// `new` needs no arguments to make one.
    pub is_self_sufficient: bool,
    /// The arguments of `#[AsServer]`, as a JSON object.
    pub server: Option<String>,
    pub entries: Vec<Entry>,
    pub classes: Vec<ClassType>,
    /// Names a parameter that only a framework can supply, if there is one.
    pub framework_need: Option<String>,
}

impl Blueprint {
    pub fn position(&self, role: Role, key: &[u8]) -> Option<usize> {
        self.entries.iter().position(|entry| entry.role == role && entry.key.as_bytes() == key)
    }

    /// A parameter that only a container can supply, and its handler.
    pub fn required_service(&self) -> Option<(&Entry, &Field)> {
        self.entries.iter().find_map(|entry| {
            let nested = entry.classes.iter().flat_map(|&id| self.classes[id].fields());
            let mut fields = entry.params.iter().chain(nested);
            Some((entry, fields.find(|field| matches!(field.origin, Origin::Service(_)) && field.is_required())?))
        })
    }
}
