//! Outgoing messages. A request's params stay text, also on their way through rmcp.

use std::sync::Arc;

use http::{HeaderName, HeaderValue};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, CustomRequest, GetExtensions, JsonRpcMessage};

use crate::json::Writer;

#[derive(Clone)]
pub struct Outgoing {
    pub method: Arc<str>,
    /// The member that the `Mcp-Name` header repeats, and its value.
    pub subject: Option<(&'static str, Arc<str>)>,
    /// A JSON object with no `_meta`.
    pub params: Arc<[u8]>,
    /// The members of `_meta`, each followed by a comma.
    pub meta: Arc<str>,
    pub wants_progress: bool,
    pub headers: Vec<(HeaderName, HeaderValue)>,
}

impl Outgoing {
    pub fn into_request(self) -> ClientRequest {
        let subject = self.subject.as_ref().map(|(member, value)| serde_json::json!({ *member: &**value }));
        let mut request = CustomRequest::new(&*self.method, subject);
        request.extensions.insert(self);
        request.into()
    }

    pub fn encode(&self, id: i64) -> Vec<u8> {
        let mut out = Writer::with_capacity(self.params.len() + self.meta.len() + 128);
        out.raw(r#"{"jsonrpc":"2.0","id":"#).int(id).key("method").str(&self.method).key("params").raw(&self.params);
        // rmcp would ask for progress every time, which makes a server open a stream for each reply.
        if self.wants_progress {
            out.reopen().key("_meta").raw("{").raw(&*self.meta).raw(r#""progressToken":"#).int(id).raw("}}");
        } else if let Some(members) = self.meta.strip_suffix(',') {
            out.reopen().key("_meta").raw("{").raw(members).raw("}}");
        }
        out.raw("}");
        out.into_bytes()
    }

    pub fn within(message: &ClientJsonRpcMessage) -> Option<&Outgoing> {
        let JsonRpcMessage::Request(request) = message else { return None };
        request.request.extensions().get()
    }
}

/// The id of a request of ours.
pub fn id_of(message: &ClientJsonRpcMessage) -> Option<i64> {
    let JsonRpcMessage::Request(request) = message else { return None };
    super::mailbox::number(&request.id)
}

pub fn encode(message: &ClientJsonRpcMessage) -> Vec<u8> {
    match Outgoing::within(message).zip(id_of(message)) {
        Some((request, id)) => request.encode(id),
        None => serde_json::to_vec(message).expect("rmcp's messages have only text for keys"),
    }
}
