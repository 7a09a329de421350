//! JSON Schema: compiling, validating, repairing, and saying what is wrong.

mod explain;
mod instance;
mod mirrored;
mod redact;
mod repair;
mod shape;
mod stack;

use std::sync::{Arc, OnceLock};

use jsonschema::{Draft, PatternOptions, Validator};

use crate::cache::Cache;
use crate::json::{Document, Node, Writer};
use crate::protocol::MirroredParam;
pub use explain::{Path, quote, report};
use instance::Parsed;
pub use mirrored::find as find_mirrored;
pub use redact::REDACTED;
pub use repair::Repairs;
use shape::Shapes;
use stack::with_room_for;

/// Steps that one match of a pattern with lookaround or backreferences may take.
const BACKTRACK_LIMIT: usize = 100_000;

static COMPILED: Cache<Result<Arc<Schema>, String>> = Cache::new();

pub struct Schema {
    validator: Validator<Parsed>,
    source: serde_json::Value,
    /// Built at the first value that needs repair.
    shapes: OnceLock<Shapes>,
    has_secrets: bool,
    pub mirrored: Vec<MirroredParam>,
}

impl Schema {
    /// The schema written as `json`, or why it does not compile.
    pub fn compiled(json: &[u8]) -> Result<Arc<Schema>, String> {
        (*COMPILED.get_or_compile(json, || Self::compile(json).map(Arc::new))).clone()
    }

    fn compile(json: &[u8]) -> Result<Schema, String> {
        let source: serde_json::Value = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        let draft = Draft::Draft202012.detect(&source);
        if draft == Draft::Unknown {
            return Err(format!(
                "the dialect {} is not supported: use JSON Schema 2020-12 or draft-07",
                source["$schema"]
            ));
        }
        let validator = jsonschema::options_for::<Parsed>()
            .offline()
            .with_draft(draft)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT))
            .build(&source)
            .map_err(|error| format!("at \"{}\": {error}", error.instance_path()))?;
        Ok(Schema {
            validator,
            has_secrets: redact::mentions_secret(&source),
            mirrored: mirrored::find(&source, draft)?,
            source,
            shapes: OnceLock::new(),
        })
    }

    fn shapes(&self) -> &Shapes {
        self.shapes.get_or_init(|| Shapes::of(&self.source, self.validator.draft()))
    }

    /// `value` as JSON, without the values that are `writeOnly`.
    pub fn redact(&self, value: Node<'_>) -> String {
        Writer::build(|out| {
            _ = if self.has_secrets { redact::write(out, value, self.shapes().root()) } else { out.node(value) }
        })
    }

    /// A fault can be anywhere in or near a secret, so a schema that has one quotes no value at all.
    fn quoter(&self) -> explain::Quoter {
        if self.has_secrets { |node| format!("a value of type {}", node.type_name()) } else { quote }
    }

    #[inline]
    pub fn accepts(&self, value: Node<'_>) -> bool {
        with_room_for(value, || self.validator.is_valid(value))
    }

    /// Lets `value` through as it is (`None`) or repaired, or lists its faults, a line each.
    #[inline]
    pub fn admit(
        &self,
        value: Node<'_>,
        repairs: Repairs,
        max_depth: usize,
    ) -> Result<Option<Document<'static>>, String> {
        if repairs != Repairs::Output {
            self.settle_numbers(value)?;
        }
        if self.accepts(value) { Ok(None) } else { self.admit_repaired(value, repairs, max_depth).map(Some) }
    }

    #[cold]
    fn admit_repaired(&self, value: Node<'_>, repairs: Repairs, max_depth: usize) -> Result<Document<'static>, String> {
        let json = repair::apply(self.shapes(), value, repairs, max_depth);
        let Some(repaired) = json.and_then(|json| Document::parse_owned(json, usize::MAX).ok()) else {
            return Err(self.faults(value));
        };
        if repairs != Repairs::Output {
            self.settle_numbers(repaired.root())?;
        }
        if !self.accepts(repaired.root()) {
            return Err(self.faults(repaired.root()));
        }
        Ok(repaired)
    }

    fn faults(&self, value: Node<'_>) -> String {
        with_room_for(value, || explain::faults(&self.validator, self.quoter(), value))
    }

    /// Makes `3.0` an integer where the schema wants one, and refuses numbers that PHP would round.
    #[inline]
    fn settle_numbers(&self, value: Node<'_>) -> Result<(), String> {
        let document = value.document();
        if document.has_whole_floats() || document.has_huge_numbers() {
            return repair::settle_numbers(self.shapes(), value, self.quoter());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
