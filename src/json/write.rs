//! Appends compact JSON, with no line breaks, to a buffer.

use super::plain::append_plain;
use super::{Node, Value};

/// The escaper reserves six times its input, so long strings go through it in pieces.
const PIECE: usize = 32 * 1024;

#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
}

impl Writer {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity) }
    }

    /// The JSON that `write` produces.
    pub fn build(write: impl FnOnce(&mut Writer)) -> String {
        let mut writer = Self::with_capacity(256);
        write(&mut writer);
        writer.into_string()
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn into_string(self) -> String {
        String::from_utf8(self.bytes).expect("the writer emits only UTF-8")
    }

    /// How many bytes have been written: a place that [`Writer::rewind`] can return to.
    #[inline]
    pub fn position(&self) -> usize {
        self.bytes.len()
    }

    pub fn reserve(&mut self, more: usize) {
        self.bytes.reserve(more);
    }

    pub fn rewind(&mut self, position: usize) {
        self.bytes.truncate(position);
    }

    /// Appends text that is JSON already.
    #[inline(always)]
    pub fn raw(&mut self, json: impl AsRef<[u8]>) -> &mut Self {
        self.bytes.extend_from_slice(json.as_ref());
        self
    }

    /// Takes back the brace that closed an object, so that more members can follow.
    pub fn reopen(&mut self) -> &mut Self {
        let closing = self.bytes.pop();
        debug_assert_eq!(closing, Some(b'}'));
        self
    }

    /// Starts the next element or member of the open container.
    #[inline(always)]
    pub fn item(&mut self) -> &mut Self {
        if !matches!(self.bytes.last(), Some(b'{' | b'[')) {
            self.bytes.push(b',');
        }
        self
    }

    /// Starts a member whose name needs no escaping.
    #[inline(always)]
    pub fn key(&mut self, name: &'static str) -> &mut Self {
        self.bytes.reserve(name.len() + 4);
        self.item().raw("\"").raw(name).raw("\":")
    }

    /// Starts a member with any name.
    pub fn name(&mut self, name: &str) -> &mut Self {
        self.item().str(name).raw(":")
    }

    #[inline]
    pub fn str(&mut self, text: &str) -> &mut Self {
        if !append_plain(&mut self.bytes, [], text.as_bytes(), []) {
            self.escaped(text);
        }
        self
    }

    #[inline(never)]
    fn escaped(&mut self, text: &str) {
        if text.len() <= PIECE {
            json_escape_simd::escape_into(text, &mut self.bytes);
        } else {
            self.long_str(text);
        }
    }

    fn long_str(&mut self, mut text: &str) {
        self.bytes.reserve(text.len() + text.len() / 8);
        self.bytes.push(b'"');
        let mut quoted = Vec::new();
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE));
            quoted.clear();
            json_escape_simd::escape_into(piece, &mut quoted);
            self.bytes.extend_from_slice(&quoted[1..quoted.len() - 1]);
            text = rest;
        }
        self.bytes.push(b'"');
    }

    /// Writes a string, replacing whatever is not UTF-8.
    #[inline(never)]
    pub fn text(&mut self, bytes: &[u8]) -> &mut Self {
        if !append_plain(&mut self.bytes, [], bytes, []) {
            self.checked_text(bytes);
        }
        self
    }

    /// As [`Writer::text`] between two pieces of punctuation, in one step.
    #[inline(always)]
    pub fn text_between<const B: usize, const A: usize>(&mut self, before: [u8; B], bytes: &[u8], after: [u8; A]) {
        if !append_plain(&mut self.bytes, before, bytes, after) {
            self.raw(before).checked_text(bytes);
            self.raw(after);
        }
    }

    #[inline(never)]
    fn checked_text(&mut self, bytes: &[u8]) {
        match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => self.escaped(text),
            Err(_) => self.escaped(&String::from_utf8_lossy(bytes)),
        }
    }

    /// Writes the member `name` if there is text for it.
    #[inline(always)]
    pub fn optional(&mut self, name: &'static str, text: Option<impl AsRef<[u8]>>) -> &mut Self {
        match text {
            Some(text) => self.key(name).text(text.as_ref()),
            None => self,
        }
    }

    pub fn base64(&mut self, data: &[u8]) -> &mut Self {
        self.bytes.reserve(base64_simd::STANDARD.encoded_length(data.len()) + 1024);
        self.bytes.push(b'"');
        base64_simd::STANDARD.encode_append(data, &mut self.bytes);
        self.raw("\"")
    }

    #[inline]
    pub fn bool(&mut self, value: bool) -> &mut Self {
        if value { self.raw("true") } else { self.raw("false") }
    }

    #[inline]
    pub fn int(&mut self, value: i64) -> &mut Self {
        self.raw(itoa::Buffer::new().format(value))
    }

    /// Writes a finite number, with no fraction if it is whole.
    #[inline]
    pub fn number(&mut self, value: f64) -> &mut Self {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format_finite(value);
        self.raw(text.strip_suffix(".0").unwrap_or(text))
    }

    /// Writes a parsed value so that it parses to the same again.
    pub fn node(&mut self, node: Node<'_>) -> &mut Self {
        match node.value() {
            Value::Null => self.raw("null"),
            Value::Bool(value) => self.bool(value),
            Value::Int(value) => self.int(value),
            Value::Float(value) => self.raw(zmij::Buffer::new().format_finite(value)),
            Value::Huge(text) => self.raw(text),
            Value::Str(text) => self.str(text),
            Value::Array(elements) => elements.fold(self.raw("["), |out, element| out.item().node(element)).raw("]"),
            Value::Object(members) => {
                members.fold(self.raw("{"), |out, (name, value)| out.name(name).node(value)).raw("}")
            }
        }
    }

    /// Writes one form for all values that are equal as JSON: members sorted, `3.0` as `3`.
    pub fn canonical(&mut self, node: Node<'_>) -> &mut Self {
        match node.value() {
            Value::Float(value) => self.number(value + 0.0),
            Value::Array(elements) => {
                elements.fold(self.raw("["), |out, element| out.item().canonical(element)).raw("]")
            }
            Value::Object(members) => {
                let mut sorted: Vec<_> = members.collect();
                sorted.sort_unstable_by_key(|&(name, _)| name);
                sorted.into_iter().fold(self.raw("{"), |out, (name, value)| out.name(name).canonical(value)).raw("}")
            }
            _ => self.node(node),
        }
    }

    pub fn strings(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        texts.into_iter().fold(self.raw("["), |out, text| out.item().str(text.as_ref())).raw("]")
    }
}

impl Node<'_> {
    pub fn to_json(self) -> String {
        Writer::build(|out| {
            out.node(self);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_string_is_escaped_whole_across_pieces() {
        let text = "é\"😀\n".repeat(PIECE);
        let mut out = Writer::default();
        out.str(&text);
        assert_eq!(out.into_string(), serde_json::to_string(&text).unwrap());
    }
}
