//! Changes to the catalog, and the stateless era's streams of them.

use serde::{Deserialize, Serialize};

use super::reply::OpenResult;
use super::{Address, Capabilities, Dialect, Error, Request, Revision, extension, notification};
use crate::json::{Document, Node, Writer};

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Tools,
    Resources,
    Prompts,
    ResourceUpdated(String),
}

impl Change {
    /// `subscription` is the id of the stream that it is sent on, as JSON; handshake clients have none.
    pub fn notification(&self, subscription: Option<&str>) -> String {
        let method = match self {
            Change::Tools => "notifications/tools/list_changed",
            Change::Resources => "notifications/resources/list_changed",
            Change::Prompts => "notifications/prompts/list_changed",
            Change::ResourceUpdated(_) => "notifications/resources/updated",
        };
        notification::build(method, |out| {
            if let Some(id) = subscription {
                write_tag(out, id);
            }
            if let Change::ResourceUpdated(uri) = self {
                out.key("uri").str(uri);
            }
        })
    }
}

fn write_tag(out: &mut Writer, id: &str) {
    out.key("_meta").raw("{").key(SUBSCRIPTION_ID).raw(id).raw("}");
}

const LIST_FILTERS: [(&str, Change); 3] = [
    ("toolsListChanged", Change::Tools),
    ("resourcesListChanged", Change::Resources),
    ("promptsListChanged", Change::Prompts),
];

/// One `subscriptions/listen` request.
#[derive(Serialize, Deserialize)]
pub struct Subscription {
    /// The request's id, as JSON.
    pub id: String,
    changes: Vec<Change>,
}

impl Subscription {
    /// How many resources one client may watch.
    pub const MOST_URIS: usize = 1000;

    /// Keeps the part of the request's filter that the server can honour.
    pub fn read(request: &Request<'_>, server: &Capabilities) -> Result<Self, Error> {
        let filter = request.param("notifications").filter(|filter| filter.is_object() || filter.is_empty_array());
        let filter = filter.ok_or_else(|| Error::invalid_params("\"notifications\" must be given, as an object."))?;
        // Tasks are polled, so none is ever acknowledged here.
        if filter.get("taskIds").is_some_and(|ids| !ids.is_null()) && !request.accepts_tasks() {
            return Err(Error::missing_extension("Listening for tasks", extension::TASKS));
        }
        let is_wanted = |key: &str| filter.get(key).and_then(Node::as_bool) == Some(true);
        let mut changes: Vec<_> =
            LIST_FILTERS.into_iter().filter(|(key, _)| is_wanted(key)).map(|(_, change)| change).collect();
        if let Some(uris) = filter.get("resourceSubscriptions").filter(|uris| !uris.is_null()) {
            let invalid = || {
                Error::invalid_params(format!(
                    "\"resourceSubscriptions\" must be a list of at most {} URIs.",
                    Self::MOST_URIS
                ))
            };
            for uri in uris.elements().filter(|uris| uris.len() <= Self::MOST_URIS).ok_or_else(invalid)? {
                changes.push(Change::ResourceUpdated(uri.as_str().ok_or_else(invalid)?.to_owned()));
            }
        }
        changes.retain(|change| match change {
            Change::Tools => server.tools,
            Change::Prompts => server.prompts,
            Change::Resources | Change::ResourceUpdated(_) => server.resources,
        });
        Ok(Self { id: request.address.id.map(Node::to_json).unwrap_or_default(), changes })
    }

    /// Keeps only the resources that pass `may_watch`.
    pub fn restrict<E>(mut self, mut may_watch: impl FnMut(&str) -> Result<bool, E>) -> Result<Self, E> {
        for change in std::mem::take(&mut self.changes) {
            if let Change::ResourceUpdated(uri) = &change
                && !may_watch(uri)?
            {
                continue;
            }
            self.changes.push(change);
        }
        Ok(self)
    }

    pub fn acknowledgement(&self) -> String {
        notification::build("notifications/subscriptions/acknowledged", |out| {
            write_tag(out, &self.id);
            out.key("notifications").raw("{");
            for (key, _) in LIST_FILTERS.iter().filter(|(_, change)| self.changes.contains(change)) {
                out.key(key).bool(true);
            }
            let uris: Vec<_> = self
                .changes
                .iter()
                .filter_map(|change| match change {
                    Change::ResourceUpdated(uri) => Some(uri),
                    _ => None,
                })
                .collect();
            if !uris.is_empty() {
                out.key("resourceSubscriptions").strings(uris);
            }
            out.raw("}");
        })
    }

    /// The notification for `change`, if the client asked for it.
    pub fn notification(&self, change: &Change) -> Option<String> {
        self.changes.contains(change).then(|| change.notification(Some(&self.id)))
    }

    /// The result that tells the client that the server ended the stream on purpose.
    pub fn closing(&self) -> Vec<u8> {
        let id = Document::reread(&self.id);
        let mut result = OpenResult::complete(Address { dialect: Dialect::Mcp(Revision::NEWEST), id: Some(id.root()) });
        write_tag(&mut result.out, &self.id);
        result.close().json
    }
}
