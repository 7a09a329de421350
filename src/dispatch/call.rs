//! A request as its handler sees it.

use std::cell::Cell;

use super::{Exchange, Input, Peer};
use crate::access::Principal;
use crate::json::Node;
use crate::protocol::{Dialect, Encode, Fault, Level, Request, notification};

const TRACE_KEYS: [&str; 3] = ["traceparent", "tracestate", "baggage"];

pub struct Call<'a> {
    pub request: &'a Request<'a>,
    pub exchange: &'a Exchange,
    pub principal: Option<&'a Principal>,
    /// What the handler gets, if this is the context of one.
    pub input: Option<Input<'a>>,
    pub(super) peer: &'a dyn Peer,
}

impl Call<'_> {
    /// `progress` and `total` must be finite.
    pub fn progress(&self, progress: f64, total: Option<f64>, message: Option<&[u8]>) {
        self.peer.note_progress(progress, total, message);
        let last: &Cell<Option<f64>> = &self.exchange.progress;
        if let Some(token) = self.request.progress_token.filter(|_| last.get().is_none_or(|last| progress > last)) {
            last.set(Some(progress));
            self.peer.notify(&notification::progress(self.request.address.dialect, token, progress, total, message));
        }
    }

    pub fn log(&self, level: Level, data: &dyn Encode, logger: Option<&[u8]>) -> Result<(), Box<Fault>> {
        let wanted = if self.request.address.dialect.is_handshake() {
            Some(self.peer.log_level())
        } else {
            self.request.log_level
        };
        if wanted.is_some_and(|wanted| level >= wanted) {
            self.peer.notify(&notification::log(level, data, logger)?);
        }
        Ok(())
    }

    pub fn is_cancelled(&self) -> bool {
        let address = self.request.address;
        address.dialect != Dialect::Envelope && self.peer.is_cancelled(&|| address.id.map(Node::to_json))
    }

    /// The W3C trace context: from `_meta` if that has a parent, else from the headers.
    pub fn trace_context(&self) -> Vec<(&'static str, String)> {
        let from_meta = |key| Some(self.request.meta?.get_str(key)?.to_owned());
        let from_header = |key| Some(String::from_utf8_lossy(&self.request.headers?.get(key)?).into_owned());
        let meta_has_parent = from_meta(TRACE_KEYS[0]).is_some();
        let value = |key| from_meta(key).or_else(|| from_header(key).filter(|_| !meta_has_parent));
        TRACE_KEYS.into_iter().filter_map(|key| Some((key, value(key)?))).collect()
    }
}
