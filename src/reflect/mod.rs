//! From marked PHP code to definitions: the part that needs no engine.
//!
//! `api::marked` reads classes through reflection into a [`Blueprint`], which is plain data and so can
//! outlive the request. A [`Watch`] says for how long.

mod blueprint;
mod derive;
mod docblock;
mod lexer;
mod listing;
mod source;
mod type_parser;
mod types;
mod watch;

pub use blueprint::{Blueprint, Entry, Role};
pub use derive::{Direction, JsonObject, enforced_schema_of, schema_of};
pub use docblock::Docblock;
pub use listing::Listing;
pub use source::{Scope, Source};
pub use type_parser::parse_type;
pub use types::{Case, ClassType, Field, Form, Origin, Scalar, Ty};
pub use watch::{Journal, Moment, Policy, Watch};
