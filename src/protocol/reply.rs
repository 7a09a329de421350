//! The frame around every result and error.

use super::{
    Address, Advice, CacheHint, Dialect, Encode, Error, ErrorKind, Expect, Fault, Feature, Method, Request, ServerInfo,
};
use crate::json::Writer;

pub struct Reply {
    pub json: Vec<u8>,
    /// The status that it gets over HTTP.
    pub status: u16,
    pub advice: Option<Box<Advice>>,
}

/// A result being written: its object is open for members.
pub struct OpenResult {
    pub out: Writer,
    dialect: Dialect,
}

#[inline]
fn open_frame(out: &mut Writer, address: Address<'_>) {
    match (address.dialect, address.id) {
        (Dialect::Envelope, _) => out.raw("{"),
        (_, Some(id)) => out.raw(r#"{"jsonrpc":"2.0","id":"#).node(id),
        (_, None) => out.raw(r#"{"jsonrpc":"2.0""#),
    };
}

impl OpenResult {
    #[inline(always)]
    pub fn new(address: Address<'_>) -> Self {
        let mut out = Writer::with_capacity(1000);
        open_frame(&mut out, address);
        if address.dialect != Dialect::Envelope {
            out.raw(r#","result":{"#);
        }
        Self { out, dialect: address.dialect }
    }

    /// Says what kind of result this is, where the dialect does.
    #[inline(always)]
    pub fn of_type(mut self, result_type: &'static str) -> Self {
        if self.dialect.is_stateless() {
            self.out.key("resultType").raw("\"").raw(result_type).raw("\"");
        }
        self
    }

    #[inline(always)]
    pub fn complete(address: Address<'_>) -> Self {
        Self::new(address).of_type("complete")
    }

    pub fn cache_hint(&mut self, hint: CacheHint) {
        if self.dialect.has(Feature::CacheHints) {
            self.out.key("ttlMs").int(hint.ttl_ms).key("cacheScope").str(if hint.public {
                "public"
            } else {
                "private"
            });
        }
    }

    #[inline(always)]
    pub fn finish(mut self, server: &ServerInfo) -> Reply {
        if let Some(signature) = server.signature(self.dialect) {
            self.out.key("_meta").raw("{").raw(signature).raw("}");
        }
        self.close()
    }

    /// Finishes with the handler's own `_meta`.
    #[inline(always)]
    pub fn finish_with(mut self, server: &ServerInfo, meta: Option<&dyn Encode>) -> Result<Reply, Box<Fault>> {
        let Some(meta) = meta.filter(|_| self.dialect != Dialect::Envelope) else { return Ok(self.finish(server)) };
        meta.encode(self.out.key("_meta"), Expect::Object)?;
        if let Some(signature) = server.signature(self.dialect) {
            self.out.reopen().item().raw(signature).raw("}");
        }
        Ok(self.close())
    }

    /// Finishes with no `_meta` from us.
    #[inline(always)]
    pub fn close(mut self) -> Reply {
        self.out.raw(self.dialect.spell("}}", "}"));
        Reply { json: self.out.into_bytes(), status: 200, advice: None }
    }
}

pub fn error(address: Address<'_>, error: &Error) -> Reply {
    let mut out = Writer::with_capacity(error.message.len() + 256);
    open_frame(&mut out, address);
    out.key("error").raw("{").key("code").int(error.code(address.dialect)).key("message").str(&error.message);
    if let Some(data) = error.data.as_deref().filter(|_| address.dialect != Dialect::Envelope) {
        out.key("data").raw(data);
    }
    out.raw("}}");
    Reply { json: out.into_bytes(), status: error.http_status(address.dialect), advice: error.advice.clone() }
}

/// Reports a failure in the way that the request's method wants.
pub fn failure(request: &Request<'_>, server: &ServerInfo, failure: Error) -> Reply {
    match (request.method, failure.kind) {
        (Method::CallTool, ErrorKind::Refused(_)) if request.address.dialect != Dialect::Envelope => {
            let mut result = OpenResult::complete(request.address);
            result
                .out
                .key("content")
                .raw(r#"[{"type":"text","text":"#)
                .str(&failure.message)
                .raw("}]")
                .key("isError")
                .bool(true);
            result.finish(server)
        }
        (Method::ReadResource, ErrorKind::Refused(404)) => {
            error(request.address, &Error::resource_not_found(&*failure.message, request.target.unwrap_or_default()))
        }
        _ => error(request.address, &failure),
    }
}
