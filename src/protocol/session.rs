//! What a handshake client said in `initialize`.
//!
//! It travels in the session id itself, so nothing is stored. The client could forge all of it, and
//! gains nothing by that: it only describes the client.

use std::cell::OnceCell;

use base64_simd::URL_SAFE_NO_PAD as BASE64;

use super::Revision;
use crate::json::{Document, Node, Writer};

/// The first field of an id: the version of its format.
const FORMAT: &str = "s1";

/// Keeps the id well inside the header buffers of common proxies.
const LONGEST_DESCRIPTION: usize = 1024;

/// 128 random bits as URL-safe text.
pub fn random_id() -> String {
    let mut bits = [0; 16];
    getrandom::fill(&mut bits).expect("the system has a source of randomness");
    BASE64.encode_to_string(bits)
}

pub struct Session {
    id: String,
    description: OnceCell<Option<Document<'static>>>,
}

impl Session {
    pub fn open(revision: Revision, capabilities: Option<Node<'_>>, client_info: Option<Node<'_>>) -> Self {
        let describe = |brief: bool| {
            Writer::build(|out| {
                out.raw("{");
                if let Some(capabilities) = capabilities {
                    prune(out.key("capabilities"), capabilities, if brief { 2 } else { usize::MAX });
                }
                match client_info {
                    Some(info) if brief => out
                        .key("clientInfo")
                        .raw("{")
                        .optional("name", info.get_str("name"))
                        .optional("version", info.get_str("version"))
                        .raw("}"),
                    Some(info) => out.key("clientInfo").node(info),
                    None => out,
                }
                .raw("}");
            })
        };
        let description = [false, true].into_iter().map(describe).find(|json| json.len() <= LONGEST_DESCRIPTION);
        let description = BASE64.encode_to_string(description.unwrap_or_default());
        Self::from_id(format!("{FORMAT}.{}.{}.{description}", revision.as_str(), random_id()))
    }

    /// An id that is not ours gives a session of which nothing is known.
    pub fn from_id(id: String) -> Self {
        Self { id, description: OnceCell::new() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    fn field(&self, index: usize) -> Option<&str> {
        self.id.strip_prefix(FORMAT)?.strip_prefix('.')?.splitn(3, '.').nth(index)
    }

    pub fn revision(&self) -> Option<Revision> {
        Revision::handshake(self.field(0)?.as_bytes())
    }

    pub fn capabilities(&self) -> Option<Node<'_>> {
        self.described("capabilities")
    }

    pub fn client_info(&self) -> Option<Node<'_>> {
        self.described("clientInfo")
    }

    fn described(&self, key: &str) -> Option<Node<'_>> {
        let description = self.description.get_or_init(|| {
            let json = BASE64.decode_to_vec(self.field(2)?).ok()?;
            Document::parse_owned(json, 32).ok()
        });
        description.as_ref()?.root().get(key).filter(|node| node.is_object())
    }
}

/// Writes `node` with the objects below `levels` emptied.
fn prune(out: &mut Writer, node: Node<'_>, levels: usize) {
    let Some(members) = node.members() else {
        out.node(node);
        return;
    };
    out.raw("{");
    for (name, value) in members.filter(|_| levels > 0) {
        prune(out.name(name), value, levels - 1);
    }
    out.raw("}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_description_keeps_what_decides_behaviour() {
        let filler = "x".repeat(5000);
        let params = format!(
            r#"[{{"elicitation":{{"url":{{"a":"{filler}"}}}}}},{{"name":"n","version":"1","description":"{filler}"}}]"#
        );
        let params = Document::reread(&params);
        let mut parts = params.root().elements().unwrap();
        let id = Session::open(Revision::V2025_06_18, parts.next(), parts.next()).id().to_owned();

        assert!(id.len() < 300);
        let session = Session::from_id(id);
        assert_eq!(session.revision(), Some(Revision::V2025_06_18));
        assert_eq!(session.capabilities().unwrap().to_json(), r#"{"elicitation":{"url":{}}}"#);
        assert_eq!(session.client_info().unwrap().to_json(), r#"{"name":"n","version":"1"}"#);
    }

    #[test]
    fn a_foreign_id_describes_nothing() {
        for id in ["", "s1", "s1.", "s1.2025-06-18.x.!!!", "0f8fad5b-d9cb-469f-a165-70867728950e"] {
            assert!(Session::from_id(id.into()).capabilities().is_none());
        }
    }
}
