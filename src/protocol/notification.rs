//! What a server tells a client while a request is running.

use super::{Dialect, Encode, Expect, Fault, Feature, Level};
use crate::json::{Node, Writer};

/// A notification whose `params` has the members that `write` adds.
pub(super) fn build(method: &str, write: impl FnOnce(&mut Writer)) -> String {
    Writer::build(|out| {
        write(out.raw(r#"{"jsonrpc":"2.0","method":"#).str(method).key("params").raw("{"));
        out.raw("}}");
    })
}

pub fn progress(
    dialect: Dialect,
    token: Node<'_>,
    progress: f64,
    total: Option<f64>,
    message: Option<&[u8]>,
) -> String {
    build("notifications/progress", |out| {
        out.key("progressToken").node(token).key("progress").number(progress);
        if let Some(total) = total {
            out.key("total").number(total);
        }
        out.optional("message", message.filter(|_| dialect.has(Feature::ProgressMessages)));
    })
}

pub fn log(level: Level, data: &dyn Encode, logger: Option<&[u8]>) -> Result<String, Box<Fault>> {
    let mut encoded = Writer::default();
    data.encode(&mut encoded, Expect::Any)?;
    Ok(build("notifications/message", |out| {
        out.key("level").str(level.as_str()).optional("logger", logger).key("data").raw(encoded.as_bytes());
    }))
}

/// Withdraws a request that we sent to a handshake client.
pub fn cancelled(request_id: &str) -> String {
    build("notifications/cancelled", |out| {
        out.key("requestId").str(request_id);
    })
}
