//! The call that a task stands for. It holds credentials and decides who the caller is, so it is stored sealed.

use std::io;

use serde::{Deserialize, Serialize};

use crate::access::Identity;
use crate::dispatch::Config;
use crate::json::Writer;
use crate::protocol::{OwnedHeaders, Request};

/// Stored as JSON, as part of the format of a [`Task`](super::Task).
#[derive(Serialize, Deserialize)]
pub struct StoredCall {
    pub message: String,
    /// None if it did not come over HTTP.
    pub headers: Option<OwnedHeaders>,
    pub caller: Option<Identity>,
    /// What a framework needs to rebuild the request, as JSON.
    #[serde(default)]
    pub captured: Option<String>,
}

fn binding(config: &Config, id: &str) -> Vec<u8> {
    Writer::build(|out| _ = out.strings([&config.info.name, "task", id])).into_bytes()
}

impl StoredCall {
    pub(super) fn of(request: &Request<'_>, caller: Option<Identity>, captured: Option<String>) -> Self {
        let message = Writer::build(|out| {
            out.raw(r#"{"jsonrpc":"2.0""#).key("method").str(request.method_name);
            for (key, value) in [("id", request.address.id), ("params", request.params)] {
                value.map(|value| out.key(key).node(value));
            }
            out.raw("}");
        });
        Self { message, headers: request.headers.map(OwnedHeaders::from), caller, captured }
    }

    pub(super) fn seal(&self, config: &Config, id: &str) -> io::Result<String> {
        // The store drops it with its task.
        Ok(config.seal_key()?.seal(&serde_json::to_vec(self)?, &binding(config, id), u64::MAX))
    }

    /// None if it was sealed with another secret.
    pub fn open(config: &Config, id: &str, sealed: &[u8]) -> io::Result<Option<Self>> {
        let opened = config.seal_key()?.open(&String::from_utf8_lossy(sealed), &binding(config, id), 0);
        Ok(opened.ok().and_then(|json| serde_json::from_slice(&json).ok()))
    }
}
