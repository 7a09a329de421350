//! A parsed message: one flat list of tokens that point into its text.
//!
//! Routing, validation and the conversion to host values all read this one parse. Containers know
//! their length, so the host can allocate each at its final size.

use std::borrow::Cow;
use std::cell::Cell;

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn of(self, text: &str) -> &str {
        let start = self.start as usize;
        &text[start..start + self.len as usize]
    }
}

/// A container is followed by the `descendants` tokens that it holds; an object's are key, value, ….
#[derive(Clone, Copy)]
pub(super) enum Token {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Huge(Span),
    Text(Span),
    Unescaped(Span),
    Array { len: u32, descendants: u32 },
    Object { len: u32, descendants: u32 },
}

impl Token {
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Token::Array { descendants, .. } | Token::Object { descendants, .. } => descendants as usize + 1,
            _ => 1,
        }
    }
}

pub struct Document<'t> {
    pub(super) text: Cow<'t, str>,
    /// The strings that had escapes, decoded.
    pub(super) unescaped: String,
    pub(super) tokens: Vec<Cell<Token>>,
    pub(super) has_whole_floats: bool,
    pub(super) has_huge_numbers: bool,
    /// How many more faults a validator may collect before it is shown no further values.
    pub fault_budget: Cell<usize>,
}

impl<'t> Document<'t> {
    pub(super) fn with_tokens(text: &'t str, tokens: Vec<Cell<Token>>) -> Self {
        Self {
            text: Cow::Borrowed(text),
            unescaped: String::new(),
            tokens,
            has_whole_floats: false,
            has_huge_numbers: false,
            fault_budget: Cell::new(usize::MAX),
        }
    }

    /// A document whose root is the string `text`.
    pub fn string(text: &'t str) -> Self {
        let span = Span { start: 0, len: text.len() as u32 };
        Self::with_tokens(text, vec![Cell::new(Token::Text(span))])
    }

    pub fn empty_object() -> Self {
        Self::with_tokens("", vec![Cell::new(Token::Object { len: 0, descendants: 0 })])
    }

    pub fn into_owned(self) -> Document<'static> {
        Document { text: Cow::Owned(self.text.into_owned()), ..self }
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    /// Whether some number is written like `3.0`.
    pub fn has_whole_floats(&self) -> bool {
        self.has_whole_floats
    }

    /// Whether some number is a [`Value::Huge`].
    pub fn has_huge_numbers(&self) -> bool {
        self.has_huge_numbers
    }

    pub fn text_len(&self) -> usize {
        self.text.len()
    }

    #[inline]
    pub(super) fn str_at(&self, index: usize) -> Option<&str> {
        match self.tokens[index].get() {
            Token::Text(span) => Some(span.of(&self.text)),
            Token::Unescaped(span) => Some(span.of(&self.unescaped)),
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
    /// The text of an integer beyond `i64`, or of a float beyond `f64`.
    Huge(&'a str),
    Str(&'a str),
    Array(Elements<'a>),
    Object(Members<'a>),
}

impl<'a> Node<'a> {
    #[inline]
    fn token(self) -> Token {
        self.document.tokens[self.index].get()
    }

    #[inline]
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
            Token::Huge(span) => Value::Huge(span.of(&self.document.text)),
            Token::Text(span) => Value::Str(span.of(&self.document.text)),
            Token::Unescaped(span) => Value::Str(span.of(&self.document.unescaped)),
            Token::Array { len, .. } => Value::Array(self.children(len)),
            Token::Object { len, .. } => Value::Object(Members(self.children(len))),
        }
    }

    #[inline]
    pub fn document(self) -> &'a Document<'a> {
        self.document
    }

    /// Distinct for every value that is alive.
    #[inline]
    pub fn address(self) -> usize {
        self.document.tokens[self.index].as_ptr() as usize
    }

    #[inline]
    pub fn is_null(self) -> bool {
        matches!(self.token(), Token::Null)
    }

    #[inline]
    pub fn is_str(self) -> bool {
        matches!(self.token(), Token::Text(_) | Token::Unescaped(_))
    }

    #[inline]
    pub fn is_object(self) -> bool {
        matches!(self.token(), Token::Object { .. })
    }

    #[inline]
    pub fn is_empty_array(self) -> bool {
        matches!(self.token(), Token::Array { len: 0, .. })
    }

    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        match self.token() {
            Token::Bool(value) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        self.document.str_at(self.index)
    }

    #[inline]
    pub fn elements(self) -> Option<Elements<'a>> {
        match self.token() {
            Token::Array { len, .. } => Some(self.children(len)),
            _ => None,
        }
    }

    #[inline]
    pub fn members(self) -> Option<Members<'a>> {
        match self.token() {
            Token::Object { len, .. } => Some(Members(self.children(len))),
            _ => None,
        }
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
    #[inline]
    pub fn document(&self) -> &'a Document<'a> {
        self.document
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Node<'a>;

    #[inline]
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
    #[inline]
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
