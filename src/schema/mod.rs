//! JSON Schema: compiling, validating, repairing, and saying what is wrong.

mod closed;
pub mod date;
mod explain;
mod instance;
mod keys;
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
pub use explain::{Path, quote, quote_at, report};
use instance::Parsed;
pub use keys::{INJECTED_KEYS, fold, snake_case};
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
    /// Built at the first input.
    closed: OnceLock<Closed>,
    source: serde_json::Value,
    /// Built at the first value that needs repair.
    shapes: OnceLock<Shapes>,
    has_secrets: bool,
    pub mirrored: Vec<MirroredParam>,
}

/// The validator for a schema's [`closed`] copy.
enum Closed {
    Same,
    Stricter(Box<Validator<Parsed>>),
    Impossible,
}

fn build(source: &serde_json::Value, draft: Draft) -> Result<Validator<Parsed>, String> {
    jsonschema::options_for::<Parsed>()
        .offline()
        .with_draft(draft)
        .should_validate_formats(true)
        .with_format("date-time", date::is_date_time)
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT))
        .build(source)
        .map_err(|error| format!("at \"{}\": {error}", error.instance_path()))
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
        Ok(Schema {
            validator: build(&source, draft)?,
            closed: OnceLock::new(),
            has_secrets: redact::mentions_secret(&source),
            mirrored: mirrored::find(&source, draft)?,
            source,
            shapes: OnceLock::new(),
        })
    }

    fn shapes(&self) -> &Shapes {
        self.shapes.get_or_init(|| Shapes::of(&self.source, self.validator.draft()))
    }

    #[inline]
    fn closed(&self) -> Option<&Validator<Parsed>> {
        let compile = || match closed::close(&self.source) {
            Some(copy) if copy == self.source => Closed::Same,
            Some(copy) => {
                build(&copy, self.validator.draft()).map_or(Closed::Impossible, |built| Closed::Stricter(built.into()))
            }
            None => Closed::Impossible,
        };
        match self.closed.get_or_init(compile) {
            Closed::Same => Some(&self.validator),
            Closed::Stricter(validator) => Some(validator),
            Closed::Impossible => None,
        }
    }

    /// `value` as JSON, without its secrets.
    pub fn redact(&self, value: Node<'_>) -> String {
        Writer::build(|out| _ = redact::write(out, value, self.has_secrets.then(|| self.shapes().root())))
    }

    /// A fault can be anywhere in or near a secret, so a schema that has one quotes no value at all.
    fn quoter(&self) -> explain::Quoter {
        if self.has_secrets { explain::quote_type } else { quote }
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
        let validator = match repairs {
            Repairs::Output => Some(&self.validator),
            _ => self.settle_numbers(value).map(|()| self.closed())?,
        };
        let is_clean = match validator {
            Some(validator) => with_room_for(value, || validator.is_valid(value)),
            None => self.accepts(value) && self.misspelling(value).is_none(),
        };
        if is_clean { Ok(None) } else { self.admit_repaired(value, repairs, max_depth) }
    }

    /// For a value that is invalid, or has keys that the schema does not declare.
    #[cold]
    fn admit_repaired(
        &self,
        value: Node<'_>,
        repairs: Repairs,
        max_depth: usize,
    ) -> Result<Option<Document<'static>>, String> {
        let mut outcome = repair::apply(self.shapes(), value, repairs, max_depth);
        if outcome.json.is_some() && repairs == Repairs::Input && self.accepts(value) {
            outcome = repair::apply(self.shapes(), value, Repairs::Keys, max_depth);
        }
        let repaired = outcome.json.and_then(|json| Document::parse_owned(json, usize::MAX).ok());
        let value = repaired.as_ref().map_or(value, Document::root);
        if repaired.is_some() && repairs != Repairs::Output {
            self.settle_numbers(value)?;
        }
        let mut faults = Vec::from_iter(outcome.may_be_misspelled.then(|| self.misspelling(value)).flatten());
        if faults.is_empty() && (repaired.is_none() || !self.accepts(value)) {
            faults =
                with_room_for(value, || explain::faults(&self.validator, self.shapes().root(), self.quoter(), value));
        }
        if faults.is_empty() { Ok(repaired) } else { Err(report(faults)) }
    }

    #[inline(never)]
    fn misspelling(&self, value: Node<'_>) -> Option<String> {
        with_room_for(value, || keys::first_fault(value, self.shapes().root(), &Path::Root))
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
