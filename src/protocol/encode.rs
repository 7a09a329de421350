//! How the host's own values reach the wire.
//!
//! PHP has one array type for JSON's two containers, so the place where a value is written has to
//! say which one it wants. [`Expect`] follows the encoder down and knows JSON Schema's vocabulary.

use std::any::Any;

use crate::json::{Node, Writer};

/// Something that went wrong on the server's side. It is logged, and the client learns no more.
pub struct Fault {
    pub summary: String,
    /// The host's own record of it, such as an exception.
    pub cause: Option<Box<dyn Any>>,
}

impl Fault {
    #[cold]
    pub fn new(summary: impl Into<String>) -> Box<Self> {
        Box::new(Self { summary: summary.into(), cause: None })
    }
}

/// A value that belongs to the host.
pub trait Encode {
    /// On failure, part of the value may have been written.
    fn encode(&self, out: &mut Writer, expect: Expect) -> Result<(), Box<Fault>>;

    /// Whether this is a map with the member `key`.
    fn has(&self, key: &str) -> bool;

    /// The member `key`, if it is a string.
    fn text_member(&self, key: &str) -> Option<&[u8]>;
}

impl Encode for Node<'_> {
    fn encode(&self, out: &mut Writer, _: Expect) -> Result<(), Box<Fault>> {
        out.node(*self);
        Ok(())
    }

    fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    fn text_member(&self, key: &str) -> Option<&[u8]> {
        self.get_str(key).map(str::as_bytes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    Any,
    Object,
    List,
    /// The annotations of a resource or a block.
    Annotations,
    Icons,
    Icon,
    /// The parameters of a sampling request.
    Sampling,
    SamplingTools,
    SamplingTool,
    SamplingMessages,
    SamplingMessage,
    Schema,
    SchemaList,
    SchemaMap,
    /// `items`, which draft-07 lets be a list.
    SchemaOrList,
    /// The value of one of draft-07's `dependencies`.
    SchemaOrNames,
    Dependencies,
    /// A `default` or a `const`, which has the type that its schema declares.
    Instance,
    /// A schema that MCP itself describes: its direct properties must be objects, never booleans.
    RootSchema,
    RootProperties,
    RootProperty,
}

use Expect::*;

impl Expect {
    /// Whether an array is written as an object here, given whether its keys are 0, 1, 2, ….
    #[inline(always)]
    pub fn wants_object(self, is_list: bool, is_empty: bool) -> bool {
        match self {
            Any | Instance | SchemaOrNames => !is_list,
            List | Icons | SamplingTools | SamplingMessages | SchemaList => false,
            Schema | SchemaOrList | RootProperty => !is_list || is_empty,
            _ => true,
        }
    }

    /// Settles what depends on the `type` of the schema that this is a keyword of.
    #[inline(always)]
    pub fn given_type<'a>(self, declared: impl FnOnce() -> Option<&'a [u8]>) -> Expect {
        if self == Instance && declared() == Some(b"object") { Object } else { self }
    }

    /// How a boolean is written here.
    #[inline(always)]
    pub fn boolean(self, value: bool) -> &'static str {
        match (self, value) {
            (RootProperty, true) => "{}",
            (RootProperty, false) => r#"{"not":{}}"#,
            (_, true) => "true",
            (_, false) => "false",
        }
    }

    #[inline(always)]
    pub fn element(self) -> Expect {
        match self {
            SchemaList | SchemaOrList => Schema,
            Icons => Icon,
            SamplingTools => SamplingTool,
            SamplingMessages => SamplingMessage,
            _ => Any,
        }
    }

    #[inline(always)]
    pub fn member(self, key: &[u8]) -> Expect {
        match (self, key) {
            (Any, _) => Any,
            (RootSchema, b"properties") => RootProperties,
            (RootProperties, _) => RootProperty,
            (SchemaMap, _) => Schema,
            (Dependencies, _) => SchemaOrNames,
            (Schema | SchemaOrList | SchemaOrNames | RootSchema | RootProperty, _) => keyword(key),
            (Annotations, b"audience") | (Icon, b"sizes") | (Sampling, b"stopSequences") => List,
            (Sampling, b"metadata" | b"modelPreferences" | b"toolChoice") | (SamplingMessage, b"_meta") => Object,
            (Sampling, b"tools") => SamplingTools,
            (SamplingTool, b"inputSchema" | b"outputSchema") => RootSchema,
            _ => Any,
        }
    }
}

#[inline]
fn keyword(name: &[u8]) -> Expect {
    match name {
        b"properties" | b"patternProperties" | b"dependentSchemas" | b"$defs" | b"definitions" => SchemaMap,
        b"additionalProperties"
        | b"additionalItems"
        | b"unevaluatedProperties"
        | b"unevaluatedItems"
        | b"propertyNames"
        | b"contains"
        | b"contentSchema"
        | b"not"
        | b"if"
        | b"then"
        | b"else" => Schema,
        b"allOf" | b"anyOf" | b"oneOf" | b"prefixItems" => SchemaList,
        b"default" | b"const" => Instance,
        b"items" => SchemaOrList,
        b"dependencies" => Dependencies,
        b"dependentRequired" | b"$vocabulary" => Object,
        // Lists even when array_filter() or array_unique() has left gaps in their keys.
        b"required" | b"enum" | b"examples" => List,
        _ => Any,
    }
}
