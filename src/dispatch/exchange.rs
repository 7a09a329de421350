//! What one call has asked and been told so far, across its rounds.

use std::cell::{Cell, OnceCell};

use serde::{Deserialize, Serialize};

use super::Failure;
use crate::json::{Document, Node};
use crate::protocol::{Ask, AskKind, Error, Fault, Response, random_id};
use crate::schema::{Repairs, Schema};

#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    pub key: String,
    pub kind: AskKind,
    /// JSON.
    pub value: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Exchange {
    #[serde(with = "lazy_id")]
    id: OnceCell<String>,
    /// The handler's own context, as JSON.
    pub context: Option<String>,
    pub answers: Vec<Answer>,
    /// What is still to be answered.
    pub(super) asked: Vec<Ask>,
    /// How many answers the proxy had collected when it was last asked. It resends them all.
    pub(super) proxy_answers: usize,
    /// The last progress reported on this request.
    pub(super) progress: Cell<Option<f64>>,
    /// How often the handler has asked.
    #[serde(default)]
    pub(super) round: u32,
    /// See [`Host::place`](super::Host::place).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) place: Option<String>,
}

/// Most calls never need an id, so it is drawn when first read or saved.
mod lazy_id {
    use super::*;

    pub fn serialize<S: serde::Serializer>(id: &OnceCell<String>, serializer: S) -> Result<S::Ok, S::Error> {
        id.get_or_init(random_id).serialize(serializer)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<OnceCell<String>, D::Error> {
        String::deserialize(deserializer).map(OnceCell::from)
    }
}

impl Exchange {
    pub fn id(&self) -> &str {
        self.id.get_or_init(random_id)
    }

    pub(super) fn has_asked(&self) -> bool {
        !self.asked.is_empty() || !self.answers.is_empty()
    }

    /// Takes the responses that answer what was asked; the rest stays asked. Fails if the user refused.
    pub(super) fn absorb<'r>(
        &mut self,
        repairs: Repairs,
        max_depth: usize,
        mut response_to: impl FnMut(&Ask) -> Option<Response<'r>>,
    ) -> Result<(), Failure> {
        for ask in std::mem::take(&mut self.asked) {
            let value = match response_to(&ask) {
                Some(Response::Answer(value)) => valid_answer(&ask, value, repairs, max_depth)?,
                Some(Response::Declined) => {
                    return Err(Error::refused(400, "The user declined to provide the requested input.").into());
                }
                Some(Response::Cancelled) => {
                    return Err(Error::refused(400, "The user cancelled the request for input.").into());
                }
                Some(Response::Malformed) | None => None,
            };
            match value {
                Some(value) => self.answers.push(Answer { key: ask.key, kind: ask.kind, value }),
                None => self.asked.push(ask),
            }
        }
        Ok(())
    }
}

pub(super) fn form_schema(ask: &Ask) -> Result<Option<std::sync::Arc<Schema>>, Box<Fault>> {
    let compile = |json: String| {
        Schema::compiled(json.as_bytes())
            .map_err(|reason| Fault::new(format!("the schema of its form does not compile: {reason}")))
    };
    ask.answer_schema().map(compile).transpose()
}

fn valid_answer(
    ask: &Ask,
    value: Option<Node<'_>>,
    repairs: Repairs,
    max_depth: usize,
) -> Result<Option<String>, Box<Fault>> {
    let empty = Document::empty_object();
    let value = value.unwrap_or(empty.root());
    let Some(schema) = form_schema(ask)? else { return Ok(Some(value.to_json())) };
    let Ok(repaired) = schema.admit(value, repairs, max_depth) else { return Ok(None) };
    Ok(Some(ask.keep_fields(repaired.as_ref().map_or(value, Document::root))))
}
