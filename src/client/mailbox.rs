//! Incoming messages. Each is sorted as it is read: its payload waits here, as text and in order, and
//! rmcp gets only what it needs to match a reply or to route an answer.

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::task::Waker;

use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};
use rmcp::ErrorData;
use rmcp::model::{CustomRequest, ErrorCode, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerResult};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::Error;
use super::error::sample;

/// Different changes that may wait for the application.
const MOST_CHANGES: usize = 10_000;

/// Holds the params of a server's request, as text, on their way through rmcp.
pub const QUESTION_MEMBER: &str = "json";

pub enum Event {
    Progress { request: i64, params: String },
    Acknowledged { request: i64, params: String },
    Log { params: String },
    Question { method: String, params: String, answer: oneshot::Sender<Result<String, ErrorData>> },
}

impl Event {
    /// The request of ours that this is about.
    pub fn request(&self) -> Option<i64> {
        match self {
            Event::Progress { request, .. } | Event::Acknowledged { request, .. } => Some(*request),
            Event::Log { .. } | Event::Question { .. } => None,
        }
    }
}

#[derive(Default)]
pub struct Mailbox(Mutex<Mail>);

#[derive(Default)]
pub struct Mail {
    /// The requests that someone waits for, with their outcomes once those have come.
    pub awaited: HashMap<i64, Option<Result<Vec<u8>, Error>>>,
    pub events: VecDeque<Event>,
    /// The latest result of `initialize` or `server/discover`.
    pub greeting: String,
    /// How often rmcp has made the HTTP session, or its standing stream, anew.
    pub renewals: usize,
    pub stream: StandingStream,
    /// Changes are kept only once there is a subscription.
    pub changes: Option<Changes>,
    /// The last `subscriptions/listen` that was acknowledged.
    listening: Option<i64>,
    /// Why the connection is of no more use.
    pub fault: Option<Error>,
    pub waker: Option<Waker>,
}

/// What a server of the handshake era sends changes on: a GET, or the pipe itself.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum StandingStream {
    Opening,
    #[default]
    Open,
    Refused,
}

/// A queue in which nothing waits twice.
#[derive(Default)]
pub struct Changes {
    order: VecDeque<String>,
    waiting: HashSet<String>,
}

impl Changes {
    pub fn push(&mut self, topic: &str) {
        if self.waiting.insert(topic.into()) {
            self.order.push_back(topic.into());
        }
    }

    pub fn pop(&mut self) -> Option<String> {
        self.order.pop_front().inspect(|topic| _ = self.waiting.remove(topic))
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "jsonrpc")]
    _version: serde::de::IgnoredAny,
    id: Option<RequestId>,
    #[serde(borrow)]
    method: Option<Cow<'a, str>>,
    params: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    error: Option<ErrorData>,
}

/// The members of a notification's params that say where it belongs.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    progress_token: Option<RequestId>,
    request_id: Option<RequestId>,
    uri: Option<String>,
    #[serde(rename = "_meta")]
    meta: Option<AddressMeta>,
}

#[derive(Deserialize)]
struct AddressMeta {
    #[serde(rename = "io.modelcontextprotocol/subscriptionId")]
    subscription: Option<RequestId>,
}

/// Some servers send a number back as text.
pub fn number(id: &RequestId) -> Option<i64> {
    match id {
        RequestId::Number(number) => Some(*number),
        RequestId::String(text) => text.parse().ok(),
    }
}

fn receipt(id: i64) -> ServerJsonRpcMessage {
    JsonRpcMessage::response(ServerResult::empty(()), RequestId::Number(id))
}

impl Mailbox {
    pub fn open(&self) -> MutexGuard<'_, Mail> {
        self.0.lock()
    }

    pub fn post(&self, event: Event) {
        let mut mail = self.open();
        mail.events.push_back(event);
        mail.wake();
    }

    /// The first fault is the one that is kept.
    pub fn fail(&self, error: Error) {
        let mut mail = self.open();
        mail.fault.get_or_insert(error);
        mail.wake();
    }

    /// Keeps a sorted reply from rmcp if it is to a request that did not go through rmcp.
    pub fn settle(&self, message: ServerJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
        let id = match &message {
            JsonRpcMessage::Response(reply) => number(&reply.id),
            JsonRpcMessage::Error(refusal) => refusal.id.as_ref().and_then(number),
            _ => None,
        };
        let mut mail = self.open();
        let Some(slot) = id.and_then(|id| mail.awaited.get_mut(&id)) else { return Some(message) };
        slot.get_or_insert_with(|| message.into_error().map_or(Ok(b"{}".into()), |(refusal, _)| Err(refusal.into())));
        mail.wake();
        None
    }

    /// Takes in one message, and gives what rmcp is to see of it.
    pub fn sort(&self, bytes: &[u8]) -> Result<Option<ServerJsonRpcMessage>, Error> {
        let malformed = |reason: &dyn std::fmt::Display| {
            Error::protocol(format!("The server sent something that is not MCP ({reason}): {}", sample(bytes)))
        };
        let typed = || serde_json::from_slice(bytes).map(Some).map_err(|error| malformed(&error));
        let envelope: Envelope<'_> = serde_json::from_slice(bytes).map_err(|error| malformed(&error))?;
        let params = envelope.params.map_or("{}", RawValue::get);
        let mut mail = self.open();
        match envelope {
            Envelope { method: Some(method), id: Some(id), .. } => {
                let question = CustomRequest::new(method, Some(serde_json::json!({ QUESTION_MEMBER: params })));
                Ok(Some(JsonRpcMessage::request(question.into(), id)))
            }
            Envelope { method: Some(method), .. } => {
                let address: Address = serde_json::from_str(params).unwrap_or_default();
                if method != "notifications/cancelled" {
                    return mail.note(&method, address, params).map(|()| None);
                }
                match address.request_id.as_ref().and_then(number).filter(|id| mail.listening == Some(*id)) {
                    Some(subscription) => Ok(Some(receipt(subscription))),
                    None => typed(),
                }
            }
            Envelope { error: Some(error), id, .. } => {
                // A request that could not be read is refused with no id, and is known if only one is open.
                let is_unread = matches!(error.code, ErrorCode::PARSE_ERROR | ErrorCode::INVALID_REQUEST);
                let open = || mail.awaited.keys().filter(|id| mail.listening != Some(**id));
                let only =
                    || open().next().filter(|_| is_unread && open().count() == 1).map(|id| RequestId::Number(*id));
                Ok(Some(JsonRpcMessage::error(error, id.or_else(only))))
            }
            Envelope { result, id: Some(id), .. } => {
                let result = result.unwrap_or(RawValue::NULL);
                let id = number(&id).ok_or_else(|| malformed(&"a reply to no request"))?;
                match mail.awaited.get_mut(&id) {
                    Some(slot) => *slot = Some(Ok(result.get().into())),
                    // Only the requests that open a connection are rmcp's own.
                    None if is_greeting(result) => {
                        mail.greeting = result.get().into();
                        mail.renewals += 1;
                        return typed();
                    }
                    None => {}
                }
                Ok(Some(receipt(id)))
            }
            // Some servers answer notifications.
            Envelope { id: None, .. } => Ok(None),
        }
    }
}

fn is_greeting(result: &RawValue) -> bool {
    #[derive(Deserialize)]
    struct Greeting {
        #[serde(rename = "capabilities")]
        _capabilities: serde::de::IgnoredAny,
    }
    serde_json::from_str::<Greeting>(result.get()).is_ok()
}

impl Mail {
    pub fn set_stream(&mut self, stream: StandingStream) {
        self.renewals += usize::from(self.stream == StandingStream::Open);
        self.stream = stream;
        self.wake();
    }

    fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }

    fn note(&mut self, method: &str, address: Address, params: &str) -> Result<(), Error> {
        let awaited = |id: Option<RequestId>| id.as_ref().and_then(number).filter(|id| self.awaited.contains_key(id));
        let name = method.strip_prefix("notifications/").unwrap_or_default();
        let event = match name {
            "message" => Some(Event::Log { params: params.into() }),
            "progress" => {
                awaited(address.progress_token).map(|request| Event::Progress { request, params: params.into() })
            }
            "subscriptions/acknowledged" => awaited(address.meta.and_then(|meta| meta.subscription)).map(|request| {
                self.listening = Some(request);
                Event::Acknowledged { request, params: params.into() }
            }),
            _ => {
                let uri = address.uri.as_deref().filter(|_| name == "resources/updated");
                if let Some((changes, topic)) = self.changes.as_mut().zip(name.strip_suffix("/list_changed").or(uri)) {
                    changes.push(topic);
                    if changes.order.len() > MOST_CHANGES {
                        return Err(Error::protocol(format!(
                            "More than {MOST_CHANGES} changes are waiting to be read."
                        )));
                    }
                }
                None
            }
        };
        self.events.extend(event);
        self.wake();
        Ok(())
    }
}
