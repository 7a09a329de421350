//! JSON as the core sees it: a parsed [`Document`] to read, and a [`Writer`] to append to.

mod document;
mod parse;
mod plain;
mod write;

pub use document::{Document, Elements, Members, Node, Value};
pub use parse::{DEEPEST, ParseError};
pub use plain::is_plain;
pub use write::Writer;
