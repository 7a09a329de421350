//! How tools, resources, templates and prompts are listed.

use super::{Dialect, Encode, Expect, Fault, Feature};
use crate::json::Writer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tool,
    Resource,
    Template,
    Prompt,
    /// A custom method, or an override of a standard one.
    Method,
    Extension,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Kind::Tool => "tool",
            Kind::Resource => "resource",
            Kind::Template => "resource template",
            Kind::Prompt => "prompt",
            Kind::Method => "method",
            Kind::Extension => "extension",
        }
    }

    /// The member of a result that lists this kind.
    pub fn list_key(self) -> &'static str {
        match self {
            Kind::Tool => "tools",
            Kind::Resource => "resources",
            Kind::Template => "resourceTemplates",
            Kind::Prompt => "prompts",
            Kind::Method => "methods",
            Kind::Extension => "extensions",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct CacheHint {
    pub ttl_ms: i64,
    pub public: bool,
}

impl CacheHint {
    /// For a reply that may differ from caller to caller.
    pub fn private_if(self, is_personal: bool) -> Self {
        Self { public: self.public && !is_personal, ..self }
    }
}

pub struct Argument<'a> {
    pub name: &'a [u8],
    pub title: Option<&'a [u8]>,
    pub description: Option<&'a [u8]>,
    pub required: bool,
}

/// A definition of any kind, borrowed from the host. Each kind uses some of the fields.
#[derive(Default)]
pub struct Metadata<'a> {
    pub name: &'a [u8],
    /// A resource's URI, or a template's pattern.
    pub uri: Option<&'a [u8]>,
    pub title: Option<&'a [u8]>,
    pub description: Option<&'a [u8]>,
    pub mime_type: Option<&'a [u8]>,
    pub size: Option<i64>,
    pub input_schema: Option<&'a dyn Encode>,
    pub output_schema: Option<&'a dyn Encode>,
    pub arguments: Vec<Argument<'a>>,
    pub annotations: Option<&'a dyn Encode>,
    pub icons: Option<&'a dyn Encode>,
    /// `_meta`, or an extension's settings.
    pub meta: Option<&'a dyn Encode>,
    /// What the apps extension adds to `_meta`: members, as JSON.
    pub app_meta: Option<Box<str>>,
    pub cache: Option<CacheHint>,
    pub has_completions: bool,
    /// The extension that a client must declare to use a method.
    pub extension: Option<&'a [u8]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SchemaRole {
    Input,
    Output,
}

impl SchemaRole {
    /// Whether `schema` lets through objects alone, once written.
    pub fn describes_object(self, schema: &dyn Encode) -> bool {
        match schema.text_member("type") {
            Some(declared) => declared == b"object",
            None => !schema.has("type") && (self == SchemaRole::Input || schema.has("properties")),
        }
    }

    /// Writes a schema as it is both published and enforced: MCP wants `"type":"object"` spelt out.
    pub fn write(self, schema: &dyn Encode, out: &mut Writer) -> Result<(), Box<Fault>> {
        schema.encode(out, Expect::RootSchema)?;
        if !schema.has("type") && self.describes_object(schema) {
            out.reopen().key("type").raw(r#""object"}"#);
        }
        Ok(())
    }
}

/// Writes the member `key` if there is a value for it and the dialect has it.
#[inline]
pub(super) fn write_optional(
    out: &mut Writer,
    key: &'static str,
    value: Option<&dyn Encode>,
    expect: Expect,
    is_known: bool,
) -> Result<(), Box<Fault>> {
    value.filter(|_| is_known).map_or(Ok(()), |value| value.encode(out.key(key), expect))
}

/// Writes `_meta`, with the members `app_meta` unless `own` has a `ui` of its own.
#[inline]
pub(super) fn write_meta(
    out: &mut Writer,
    own: Option<&dyn Encode>,
    app_meta: Option<&str>,
    dialect: Dialect,
) -> Result<(), Box<Fault>> {
    write_optional(out, "_meta", own, Expect::Object, dialect.has(Feature::Meta))?;
    if let Some(members) = app_meta.filter(|_| dialect.has(Feature::Meta) && !own.is_some_and(|own| own.has("ui"))) {
        if own.is_some() { out.reopen().item() } else { out.key("_meta").raw("{") }.raw(members).raw("}");
    }
    Ok(())
}

impl Metadata<'_> {
    /// What the definition is registered under.
    pub fn key(&self) -> &[u8] {
        self.uri.unwrap_or(self.name)
    }

    /// Writes the members that a listed definition and a link to a resource share.
    pub(super) fn write_members(&self, out: &mut Writer, kind: Kind, dialect: Dialect) -> Result<(), Box<Fault>> {
        out.optional(if kind == Kind::Template { "uriTemplate" } else { "uri" }, self.uri);
        out.key("name").text(self.name);
        out.optional("title", self.title.filter(|_| dialect.has(Feature::Titles)))
            .optional("description", self.description);
        out.optional(dialect.spell("mimeType", "mime_type"), self.mime_type);
        if let Some(size) = self.size.filter(|_| dialect != Dialect::Envelope) {
            out.key("size").int(size);
        }
        let (expect, feature) = match kind {
            Kind::Tool => (Expect::Object, Feature::ToolAnnotations),
            _ => (Expect::Annotations, Feature::Annotations),
        };
        write_optional(out, "annotations", self.annotations, expect, dialect.has(feature))?;
        write_optional(out, "icons", self.icons, Expect::Icons, dialect.has(Feature::Icons))?;
        write_meta(out, self.meta, self.app_meta.as_deref(), dialect)
    }

    pub fn write(&self, out: &mut Writer, kind: Kind, dialect: Dialect) -> Result<(), Box<Fault>> {
        self.write_members(out.raw("{"), kind, dialect)?;
        if let Some(schema) = self.input_schema {
            SchemaRole::Input.write(schema, out.key(dialect.spell("inputSchema", "input_schema")))?;
        }
        if let Some(schema) = self.output_schema.filter(|_| dialect.has(Feature::StructuredContent)) {
            out.key(dialect.spell("outputSchema", "output_schema"));
            if dialect.has(Feature::AnyStructuredContent) || SchemaRole::Output.describes_object(schema) {
                SchemaRole::Output.write(schema, out)?;
            } else {
                write_wrapped_schema(schema, out)?;
            }
        }
        if kind == Kind::Prompt {
            out.key("arguments").raw("[");
            for argument in &self.arguments {
                out.item().raw("{").key("name").text(argument.name);
                out.optional("title", argument.title.filter(|_| dialect.has(Feature::Titles)));
                out.optional("description", argument.description).key("required").bool(argument.required).raw("}");
            }
            out.raw("]");
        }
        out.raw("}");
        Ok(())
    }
}

/// The schema of `{"result": …}`, for revisions whose structured content must be an object.
fn write_wrapped_schema(schema: &dyn Encode, out: &mut Writer) -> Result<(), Box<Fault>> {
    let mut inner = Writer::default();
    schema.encode(&mut inner, Expect::Schema)?;
    let mut inner: serde_json::Value =
        serde_json::from_slice(inner.as_bytes()).map_err(|error| Fault::new(error.to_string()))?;
    out.raw("{");
    if let Some(dialect) = inner.as_object_mut().and_then(|keywords| keywords.remove("$schema")) {
        out.key("$schema").raw(dialect.to_string());
    }
    move_references(&mut inner, Expect::Schema);
    out.key("type")
        .raw(r#""object","properties":{"result":"#)
        .raw(inner.to_string())
        .raw(r#"},"required":["result"]}"#);
    Ok(())
}

/// Keeps pointers into the schema right once it sits under `properties/result`.
fn move_references(value: &mut serde_json::Value, place: Expect) {
    let is_schema = matches!(place, Expect::Schema | Expect::SchemaOrList | Expect::SchemaOrNames);
    match value {
        // Below an `$id`, pointers are relative to it.
        serde_json::Value::Object(keywords) if is_schema && keywords.contains_key("$id") => {}
        serde_json::Value::Object(members) => {
            for (key, member) in members {
                match member {
                    serde_json::Value::String(target)
                        if is_schema && key == "$ref" && (target == "#" || target.starts_with("#/")) =>
                    {
                        target.insert_str(1, "/properties/result");
                    }
                    _ => move_references(member, place.member(key.as_bytes())),
                }
            }
        }
        serde_json::Value::Array(elements) => {
            elements.iter_mut().for_each(|element| move_references(element, place.element()))
        }
        _ => {}
    }
}
