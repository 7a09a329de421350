//! A parsed message: one flat list of tokens that point into its text.
//!
//! Routing, validation and the conversion to host values all read this one parse. Containers know
//! their length, so the host can allocate each at its final size.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;

/// A container is followed by the `descendants` tokens that it holds; an object's are key, value, ….
///
/// Text is a bare pointer, as every step of routing and validation reads some: into the document's own
/// text, or into its buffer of unescaped strings. Neither moves or changes while the document lives.
#[derive(Clone, Copy)]
pub(super) enum Token {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Huge { len: u32, start: *const u8 },
    Str { len: u32, start: *const u8 },
    Array { len: u32, descendants: u32 },
    Object { len: u32, descendants: u32 },
}

impl Token {
    #[inline(always)]
    pub fn size(self) -> usize {
        match self {
            Token::Array { descendants, .. } | Token::Object { descendants, .. } => descendants as usize + 1,
            _ => 1,
        }
    }
}

pub struct Document<'t> {
    text: *const str,
    borrowed: PhantomData<&'t str>,
    /// What `text` points into, unless it is borrowed.
    owned: Vec<u8>,
    /// Never grows past the capacity that it is given once.
    unescaped: String,
    pub(super) tokens: Vec<Cell<Token>>,
    pub(super) depth: usize,
    pub(super) has_whole_floats: bool,
    pub(super) has_huge_numbers: bool,
    /// How many more faults a validator may collect before it is shown no further values.
    pub fault_budget: Cell<usize>,
}

impl<'t> Document<'t> {
    pub(super) fn with_tokens(text: &'t str, tokens: Vec<Cell<Token>>) -> Self {
        Self {
            text,
            borrowed: PhantomData,
            owned: Vec::new(),
            unescaped: String::new(),
            tokens,
            depth: 0,
            has_whole_floats: false,
            has_huge_numbers: false,
            fault_budget: Cell::new(usize::MAX),
        }
    }

    /// A document whose root is the string `text`.
    pub fn string(text: &'t str) -> Self {
        let mut document = Self::with_tokens(text, Vec::new());
        document.push_str(text);
        document
    }

    pub fn empty_object() -> Self {
        Self::with_tokens("", vec![Cell::new(Token::Object { len: 0, descendants: 0 })])
    }

    /// Adds a string: a slice of the text, or the unescaped form of one.
    #[inline(always)]
    pub(super) fn push_str(&mut self, string: &str) {
        let start = if self.holds(string) { string.as_ptr() } else { self.keep(string) };
        self.tokens.push(Cell::new(Token::Str { len: string.len() as u32, start }));
    }

    pub(super) fn push_huge(&mut self, digits: &str) {
        assert!(self.holds(digits));
        self.has_huge_numbers = true;
        self.tokens.push(Cell::new(Token::Huge { len: digits.len() as u32, start: digits.as_ptr() }));
    }

    #[inline(always)]
    fn holds(&self, string: &str) -> bool {
        (string.as_ptr() as usize).wrapping_sub(self.text.cast::<u8>() as usize) <= self.text_len()
    }

    fn keep(&mut self, string: &str) -> *const u8 {
        if self.unescaped.capacity() == 0 {
            // Unescaping never lengthens a string. Pages that stay unused cost nothing.
            self.unescaped.reserve_exact(self.text_len());
        }
        let start = self.unescaped.len();
        assert!(start + string.len() <= self.unescaped.capacity());
        self.unescaped.push_str(string);
        self.unescaped[start..].as_ptr()
    }

    /// A document that keeps its own text.
    pub fn parse_owned(json: Vec<u8>, max_depth: usize) -> Result<Document<'static>, super::ParseError> {
        // SAFETY: the bytes do not move with the vector, which the document keeps and never changes.
        let mut document =
            Document::parse(unsafe { std::slice::from_raw_parts(json.as_ptr(), json.len()) }, max_depth)?;
        document.owned = json;
        Ok(document)
    }

    #[inline(always)]
    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    /// How deep its containers are nested.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether some number is written like `3.0`.
    pub fn has_whole_floats(&self) -> bool {
        self.has_whole_floats
    }

    /// Whether some number is a [`Value::Huge`].
    pub fn has_huge_numbers(&self) -> bool {
        self.has_huge_numbers
    }

    #[inline(always)]
    pub fn text_len(&self) -> usize {
        (self.text as *const [u8]).len()
    }

    #[inline(always)]
    fn text_of(&self, start: *const u8, len: u32) -> &str {
        // SAFETY: these come from one of this document's tokens, which were made from `str`s that it keeps.
        unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(start, len as usize)) }
    }

    #[inline(always)]
    pub(super) fn str_at(&self, index: usize) -> Option<&str> {
        match self.tokens[index].get() {
            Token::Str { start, len } => Some(self.text_of(start, len)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    index: usize,
}

pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// The text of an integer beyond `i64`.
    Huge(&'a str),
    Str(&'a str),
    Array(Elements<'a>),
    Object(Members<'a>),
}

impl<'a> Node<'a> {
    #[inline(always)]
    fn token(self) -> Token {
        self.document.tokens[self.index].get()
    }

    #[inline(always)]
    fn children(self, len: u32) -> Elements<'a> {
        Elements { document: self.document, next: self.index + 1, remaining: len as usize }
    }

    #[inline(always)]
    pub fn value(self) -> Value<'a> {
        match self.token() {
            Token::Null => Value::Null,
            Token::Bool(value) => Value::Bool(value),
            Token::Int(value) => Value::Int(value),
            Token::Float(value) => Value::Float(value),
            Token::Huge { start, len } => Value::Huge(self.document.text_of(start, len)),
            Token::Str { start, len } => Value::Str(self.document.text_of(start, len)),
            Token::Array { len, .. } => Value::Array(self.children(len)),
            Token::Object { len, .. } => Value::Object(Members(self.children(len))),
        }
    }

    #[inline(always)]
    pub fn document(self) -> &'a Document<'a> {
        self.document
    }

    /// Distinct for every value that is alive.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.document.tokens[self.index].as_ptr() as usize
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        matches!(self.token(), Token::Null)
    }

    #[inline(always)]
    pub fn is_str(self) -> bool {
        matches!(self.token(), Token::Str { .. })
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        matches!(self.token(), Token::Object { .. })
    }

    #[inline(always)]
    pub fn is_empty_array(self) -> bool {
        matches!(self.token(), Token::Array { len: 0, .. })
    }

    #[inline(always)]
    pub fn as_bool(self) -> Option<bool> {
        match self.token() {
            Token::Bool(value) => Some(value),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn as_str(self) -> Option<&'a str> {
        self.document.str_at(self.index)
    }

    #[inline(always)]
    pub fn elements(self) -> Option<Elements<'a>> {
        match self.token() {
            Token::Array { len, .. } => Some(self.children(len)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn members(self) -> Option<Members<'a>> {
        match self.token() {
            Token::Object { len, .. } => Some(Members(self.children(len))),
            _ => None,
        }
    }

    /// An object's members; none for any other value.
    #[inline(always)]
    pub fn entries(self) -> Members<'a> {
        self.members().unwrap_or(Members(self.children(0)))
    }

    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.members()?.find_map(|(name, value)| (name == key).then_some(value))
    }

    pub fn get_str(self, key: &str) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    /// This value and everything in it, keys included, in document order.
    pub fn descendants(self) -> impl ExactSizeIterator<Item = Node<'a>> {
        (self.index..self.index + self.token().size()).map(move |index| Node { index, ..self })
    }

    /// Turns a float into the integer that it equals.
    pub fn narrow(self, integer: i64) {
        debug_assert!(matches!(self.token(), Token::Float(_)));
        self.document.tokens[self.index].set(Token::Int(integer));
    }

    /// The kind of value, for messages.
    pub fn type_name(self) -> &'static str {
        match self.value() {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Int(_) => "integer",
            Value::Float(_) | Value::Huge(_) => "number",
            Value::Str(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        }
    }
}

#[derive(Clone)]
pub struct Elements<'a> {
    document: &'a Document<'a>,
    next: usize,
    remaining: usize,
}

impl<'a> Elements<'a> {
    #[inline(always)]
    pub fn document(&self) -> &'a Document<'a> {
        self.document
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Node<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Node<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        let node = Node { document: self.document, index: self.next };
        self.next += node.token().size();
        Some(node)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Elements<'_> {}

/// An object's members. Each key appears once.
#[derive(Clone)]
pub struct Members<'a>(Elements<'a>);

impl<'a> Members<'a> {
    #[inline(always)]
    pub fn document(&self) -> &'a Document<'a> {
        self.0.document
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Node<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0.remaining == 0 {
            return None;
        }
        let key = self.0.document.str_at(self.0.next)?;
        self.0.next += 1;
        Some((key, self.0.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Members<'_> {}
