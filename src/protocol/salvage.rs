//! Finds whom to answer in a message that is broken, too deep or too large to parse.

use std::fmt;
use std::io::Read;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Address, Dialect, Error, Revision, reply};
use crate::json::Document;

const LONGEST_ID: usize = 1024;

/// Some editors and shells put one before the JSON.
pub fn without_byte_order_mark(message: &[u8]) -> &[u8] {
    message.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(message)
}

#[derive(Default)]
pub struct Salvage {
    id: Option<Box<RawValue>>,
    has_type: bool,
    has_jsonrpc: bool,
}

impl Salvage {
    /// Reads as far as `message` is JSON. Nested values are skipped without recursion.
    pub fn of(message: &[u8]) -> Self {
        Self::read(&mut serde_json::Deserializer::from_slice(without_byte_order_mark(message)))
    }

    /// The same for a message that is never held in memory whole.
    pub fn of_stream(message: impl Read) -> Self {
        Self::read(&mut serde_json::Deserializer::from_reader(message))
    }

    fn read<'de>(deserializer: impl Deserializer<'de>) -> Self {
        let mut salvage = Self::default();
        // What was read before an error is the point of this.
        let _ = deserializer.deserialize_map(&mut salvage);
        salvage
    }

    /// Whether the message is one that never gets a reply.
    pub fn is_notification(&self) -> bool {
        self.has_jsonrpc && self.id.is_none()
    }

    /// The id as JSON, spelt as [`Node::to_json`](crate::json::Node::to_json) spells it.
    pub fn id(&self) -> Option<String> {
        Some(Document::parse(self.id.as_ref()?.get().as_bytes(), 0).ok()?.root().to_json())
    }

    /// The error reply, and its HTTP status.
    pub fn reply(&self, error: &Error) -> reply::Reply {
        let id = self.id.as_ref().and_then(|id| Document::parse(id.get().as_bytes(), 0).ok());
        let dialect = if self.has_type && !self.has_jsonrpc {
            Dialect::Envelope
        } else {
            Dialect::Mcp(Revision::NEWEST_HANDSHAKE)
        };
        reply::error(Address { dialect, id: id.as_ref().map(Document::root).filter(|&id| Address::is_id(id)) }, error)
    }
}

impl<'de> Visitor<'de> for &mut Salvage {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            self.has_type |= key == "type";
            self.has_jsonrpc |= key == "jsonrpc";
            if key == "id" {
                self.id = Some(members.next_value::<Box<RawValue>>()?).filter(|id| id.get().len() <= LONGEST_ID);
            } else {
                members.next_value::<IgnoredAny>()?;
            }
            if self.id.is_some() && self.has_jsonrpc {
                break;
            }
        }
        Ok(())
    }
}
