//! What a handler produced, shaped for a tool call, a resource read or a prompt.

use smallvec::SmallVec;

use super::definition::{write_meta, write_optional};
use super::{Dialect, Encode, Expect, Fault, Feature, Kind, Metadata};
use crate::json::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

#[derive(Clone, Copy)]
pub enum Payload<'a> {
    Text(&'a [u8]),
    Bytes(&'a [u8]),
}

pub enum BlockKind<'a> {
    Text(&'a [u8]),
    Image {
        data: &'a [u8],
        mime_type: &'a [u8],
    },
    Audio {
        data: &'a [u8],
        mime_type: &'a [u8],
    },
    Link(Box<Metadata<'a>>),
    /// With no URI, it is the resource being read.
    Resource {
        uri: Option<&'a [u8]>,
        mime_type: Option<&'a [u8]>,
        payload: Payload<'a>,
    },
}

pub struct Block<'a> {
    pub kind: BlockKind<'a>,
    pub role: Role,
    pub annotations: Option<&'a dyn Encode>,
    pub meta: Option<&'a dyn Encode>,
}

#[derive(Default)]
pub struct Content<'a> {
    pub blocks: SmallVec<[Block<'a>; 1]>,
    pub structured: Option<&'a dyn Encode>,
    pub meta: Option<&'a dyn Encode>,
}

impl<'a> Block<'a> {
    #[inline]
    pub fn text(text: &'a [u8]) -> Self {
        Self { kind: BlockKind::Text(text), role: Role::User, annotations: None, meta: None }
    }

    /// Writes the block, or a text that stands in for it if the dialect lacks its kind.
    #[inline]
    pub fn write(&self, out: &mut Writer, dialect: Dialect) -> Result<(), Box<Fault>> {
        match &self.kind {
            BlockKind::Text(text) => {
                out.raw(r#"{"type":"text","text":"#).text(text);
            }
            BlockKind::Image { data, mime_type } if dialect.has(Feature::Images) => {
                out.raw(r#"{"type":"image","mimeType":"#).text(mime_type).key("data").base64(data);
            }
            BlockKind::Audio { data, mime_type } if dialect.has(Feature::Audio) => {
                out.raw(r#"{"type":"audio","mimeType":"#).text(mime_type).key("data").base64(data);
            }
            BlockKind::Link(link) if dialect.has(Feature::ResourceLinks) => {
                link.write_members(out.raw(r#"{"type":"resource_link""#), Kind::Resource, dialect)?;
            }
            &BlockKind::Resource { uri, mime_type, payload } if dialect.has(Feature::EmbeddedResources) => {
                let uri = uri.ok_or_else(|| {
                    Fault::new("an EmbeddedResource needs a uri, unless a resource's handler returns it")
                })?;
                write_resource(out.raw(r#"{"type":"resource","resource":{"#), uri, mime_type, payload).raw("}");
            }
            _ => {
                out.raw(r#"{"type":"text","text":"#).text(&self.stand_in());
            }
        }
        write_optional(out, "annotations", self.annotations, Expect::Annotations, dialect.has(Feature::Annotations))?;
        write_optional(out, "_meta", self.meta, Expect::Object, dialect.has(Feature::Meta))?;
        out.raw("}");
        Ok(())
    }

    fn stand_in(&self) -> Vec<u8> {
        let omitted = |what: &[u8], data: &[u8]| {
            format!("[{} bytes of {}, which this client cannot receive]", data.len(), String::from_utf8_lossy(what))
                .into_bytes()
        };
        match &self.kind {
            BlockKind::Text(text) | BlockKind::Resource { payload: Payload::Text(text), .. } => text.to_vec(),
            BlockKind::Image { data, mime_type } | BlockKind::Audio { data, mime_type } => omitted(mime_type, data),
            BlockKind::Resource { payload: Payload::Bytes(data), uri, mime_type } => {
                omitted(uri.or(*mime_type).unwrap_or(b"binary data"), data)
            }
            BlockKind::Link(link) => [link.title.unwrap_or(link.name), b": ", link.key()].concat(),
        }
    }

    /// Writes the block as a message of a prompt or of a sampling request.
    pub fn write_message(&self, out: &mut Writer, dialect: Dialect) -> Result<(), Box<Fault>> {
        out.raw("{").key("role").str(if self.role == Role::User { "user" } else { "assistant" });
        self.write(out.key("content"), dialect)?;
        out.raw("}");
        Ok(())
    }

    /// Writes the block as contents of the resource at `read_uri`.
    fn write_contents(
        &self,
        out: &mut Writer,
        dialect: Dialect,
        read_uri: &[u8],
        declared_type: Option<&[u8]>,
        app_meta: Option<&str>,
    ) -> Result<(), Box<Fault>> {
        out.raw("{");
        match self.kind {
            BlockKind::Text(text) => write_resource(out, read_uri, declared_type, Payload::Text(text)),
            BlockKind::Image { data, mime_type } | BlockKind::Audio { data, mime_type } => {
                write_resource(out, read_uri, Some(mime_type), Payload::Bytes(data))
            }
            BlockKind::Link(ref link) => {
                write_resource(out, read_uri, Some(b"text/uri-list"), Payload::Text(link.key()))
            }
            BlockKind::Resource { uri: None, mime_type, payload } => {
                write_resource(out, read_uri, mime_type.or(declared_type), payload)
            }
            BlockKind::Resource { uri: Some(uri), mime_type, payload } => write_resource(out, uri, mime_type, payload),
        };
        write_meta(out, self.meta, app_meta, dialect)?;
        out.raw("}");
        Ok(())
    }
}

fn write_resource<'w>(
    out: &'w mut Writer,
    uri: &[u8],
    mime_type: Option<&[u8]>,
    payload: Payload<'_>,
) -> &'w mut Writer {
    out.key("uri").text(uri).optional("mimeType", mime_type);
    match payload {
        Payload::Text(text) => out.key("text").text(text),
        Payload::Bytes(data) => out.key("blob").base64(data),
    }
}

impl Content<'_> {
    /// The structured content as JSON.
    #[inline]
    pub fn encode_structured(&self) -> Result<Option<Vec<u8>>, Box<Fault>> {
        let Some(value) = self.structured else { return Ok(None) };
        let mut out = Writer::with_capacity(1000);
        value.encode(&mut out, Expect::Any)?;
        Ok(Some(out.into_bytes()))
    }

    /// Writes a list of the blocks. Without any, `structured` goes as text, which is all that many
    /// clients show to their model.
    #[inline]
    fn write_blocks(
        &self,
        out: &mut Writer,
        structured: Option<&[u8]>,
        write: impl Fn(&Block<'_>, &mut Writer) -> Result<(), Box<Fault>>,
    ) -> Result<(), Box<Fault>> {
        out.raw("[");
        for block in &self.blocks {
            write(block, out.item())?;
        }
        if let Some(json) = structured.filter(|_| self.blocks.is_empty()) {
            write(&Block::text(json), out)?;
        }
        out.raw("]");
        Ok(())
    }

    /// Writes the members of a tool's result. `schema_is_object` is known if there is an output schema.
    #[inline]
    pub fn write_tool_result(
        &self,
        out: &mut Writer,
        dialect: Dialect,
        structured: Option<&[u8]>,
        schema_is_object: Option<bool>,
    ) -> Result<(), Box<Fault>> {
        self.write_blocks(out.key("content"), structured, |block, out| block.write(out, dialect))?;
        let Some(json) = structured.filter(|_| dialect.has(Feature::StructuredContent)) else { return Ok(()) };
        out.key(dialect.spell("structuredContent", "structured_content"));
        if dialect.has(Feature::AnyStructuredContent) || schema_is_object.unwrap_or(json.starts_with(b"{")) {
            out.raw(json);
        } else if json == b"[]" && schema_is_object.is_none() {
            out.raw("{}");
        } else {
            out.raw(r#"{"result":"#).raw(json).raw("}");
        }
        Ok(())
    }

    pub fn write_resource_result(
        &self,
        out: &mut Writer,
        dialect: Dialect,
        uri: &str,
        resource: &Metadata<'_>,
    ) -> Result<(), Box<Fault>> {
        let structured = self.encode_structured()?;
        if dialect == Dialect::Envelope {
            return self.write_tool_result(out, dialect, structured.as_deref(), None);
        }
        let mime_type =
            resource.mime_type.or((self.blocks.is_empty() && structured.is_some()).then_some(b"application/json"));
        // An empty list could be taken for a resource that does not exist.
        let fallback = structured.as_deref().or(Some(b""));
        self.write_blocks(out.key("contents"), fallback, |block, out| {
            block.write_contents(out, dialect, uri.as_bytes(), mime_type, resource.app_meta.as_deref())
        })
    }

    pub fn write_prompt_result(
        &self,
        out: &mut Writer,
        dialect: Dialect,
        description: Option<&[u8]>,
    ) -> Result<(), Box<Fault>> {
        let structured = self.encode_structured()?;
        if dialect == Dialect::Envelope {
            return self.write_tool_result(out, dialect, structured.as_deref(), None);
        }
        out.optional("description", description);
        self.write_blocks(out.key("messages"), structured.as_deref(), |block, out| block.write_message(out, dialect))
    }
}
