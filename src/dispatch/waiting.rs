//! A call that waits for answers to requests of ours: a handshake client's, or a task's.
//!
//! It is plain data and holds no handler, so a transport can keep it wherever it likes. To go on, the
//! transport hands it back to the pipeline with the original message.

use serde::{Deserialize, Serialize};

use super::Exchange;
use crate::json::{Document, Node, Writer};
use crate::protocol::{excerpt, notification, random_id};

#[derive(Clone, Serialize, Deserialize)]
struct Outstanding {
    /// Unguessable, since over HTTP anyone may post a response.
    id: String,
    key: String,
    /// JSON.
    result: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Waiting {
    /// The id of the waiting call, as JSON.
    pub call_id: String,
    pub(super) exchange: Exchange,
    /// How many rounds in a row have left something unanswered.
    pub(super) attempts: usize,
    /// Why the wait ended early.
    pub(super) failure: Option<String>,
    requests: Vec<Outstanding>,
    /// For a task: the header `Authorization` that came with the answers. That of its call may have lapsed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credentials: Option<String>,
}

impl Waiting {
    pub const TIMED_OUT: &str = "The request for input timed out before it was answered (inputTimeout).";

    pub(super) fn new(call_id: String, exchange: Exchange, attempts: usize) -> Box<Self> {
        let requests = exchange
            .asked
            .iter()
            .map(|ask| Outstanding { id: random_id(), key: ask.key.clone(), result: None })
            .collect();
        Box::new(Self { call_id, exchange, attempts, failure: None, requests, credentials: None })
    }

    /// The requests to send to the client.
    pub fn messages(&self) -> impl Iterator<Item = String> {
        self.requests.iter().zip(&self.exchange.asked).map(|(request, ask)| {
            Writer::build(|out| _ = ask.write_request(out.raw(r#"{"jsonrpc":"2.0","id":"#).str(&request.id)).raw("}"))
        })
    }

    /// Names this round of questions. It cannot be guessed.
    pub fn round_id(&self) -> &str {
        self.requests.first().map_or("", |request| &request.id)
    }

    pub fn unanswered_ids(&self) -> impl Iterator<Item = &str> {
        self.requests.iter().filter(|request| request.result.is_none()).map(|request| request.id.as_str())
    }

    /// The notifications that withdraw what the client has not answered.
    pub fn withdrawals(&self) -> impl Iterator<Item = String> {
        self.unanswered_ids().map(notification::cancelled)
    }

    /// Writes a task's member `inputRequests`. Its keys are the requests' ids, which are never used twice.
    pub(super) fn write_input_requests(&self, out: &mut Writer) {
        let unanswered = self.requests.iter().zip(&self.exchange.asked).filter(|(request, _)| request.result.is_none());
        let open = out.key("inputRequests").raw("{");
        unanswered
            .fold(open, |out, (request, ask)| ask.write_request(out.name(&request.id).raw("{")).raw("}"))
            .raw("}");
    }

    /// Takes a result, if it is for one of this call's requests.
    pub(super) fn accept_result(&mut self, id: &str, result: Option<Node<'_>>) -> bool {
        let request = self.requests.iter_mut().find(|request| request.id == id && request.result.is_none());
        request.map(|request| request.result = Some(result.map_or("null".into(), Node::to_json))).is_some()
    }

    /// Takes a response, if it is to one of this call's requests.
    pub fn accept(&mut self, id: &str, message: &[u8]) -> bool {
        let message = Document::reread(message);
        if !self.accept_result(id, message.root().get("result")) {
            return false;
        }
        if let Some(error) = message.root().get("error").filter(|error| !error.is_null()) {
            self.fail(format!(
                "The client could not provide the requested input: {}",
                excerpt(error.get_str("message").unwrap_or("no reason given"))
            ));
        }
        true
    }

    pub fn fail(&mut self, reason: String) {
        self.failure.get_or_insert(reason);
    }

    /// Fails before the requests have been sent, so that there is nothing to withdraw.
    pub fn fail_unsent(&mut self, reason: String) {
        self.requests.clear();
        self.fail(reason);
    }

    pub fn is_over(&self) -> bool {
        self.failure.is_some() || self.unanswered_ids().next().is_none()
    }

    /// The results so far, as a JSON object by key.
    pub(super) fn results(&self) -> String {
        let answered = self.requests.iter().filter_map(|request| Some((&request.key, request.result.as_ref()?)));
        Writer::build(|out| _ = answered.fold(out.raw("{"), |out, (key, result)| out.name(key).raw(result)).raw("}"))
    }
}
