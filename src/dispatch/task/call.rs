//! The call that a task stands for. It holds credentials and decides who the caller is, so it is stored sealed.

use std::io;

use serde::{Deserialize, Serialize};

use crate::access::Identity;
use crate::dispatch::Config;
use crate::json::Writer;
use crate::protocol::Request;

/// Stored as JSON, as part of the format of a [`Task`](super::Task).
#[derive(Serialize, Deserialize)]
pub struct StoredCall {
    pub message: String,
    /// None if it did not come over HTTP.
    pub headers: Option<Vec<(String, String)>>,
    pub caller: Option<Identity>,
}

fn binding(config: &Config, id: &str) -> Vec<u8> {
    Writer::build(|out| _ = out.strings([&config.info.name, "task", id])).into_bytes()
}

impl StoredCall {
    pub(super) fn of(request: &Request<'_>, caller: Option<Identity>) -> Self {
        let message = Writer::build(|out| {
            out.raw(r#"{"jsonrpc":"2.0""#).key("method").str(request.method_name);
            for (key, value) in [("id", request.address.id), ("params", request.params)] {
                value.map(|value| out.key(key).node(value));
            }
            out.raw("}");
        });
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let headers =
            request.headers.map(|headers| headers.iter().map(|(name, value)| (text(name), text(value))).collect());
        Self { message, headers, caller }
    }

    pub(super) fn seal(&self, config: &Config, id: &str) -> io::Result<String> {
        // The store drops it with its task.
        Ok(config.seal_key()?.seal(&serde_json::to_vec(self)?, &binding(config, id), u64::MAX))
    }

    /// None if the task has ended, or its call was sealed with another secret.
    pub fn load(config: &Config, id: &str) -> io::Result<Option<Self>> {
        let Some(sealed) = config.store().task_call(id)? else { return Ok(None) };
        let opened = config.seal_key()?.open(&String::from_utf8_lossy(&sealed), &binding(config, id), 0);
        Ok(opened.ok().and_then(|json| serde_json::from_slice(&json).ok()))
    }
}
