//! What a server asks of the host or tells it, the same in either era.

use rmcp::ErrorData;
use rmcp::model::ErrorCode;

use super::error::sample;
use super::host::Errand;
use super::mailbox::Event;
use super::session::{object, parse};
use super::{Consent, Error, ErrorKind};
use crate::json::{Document, Node};
use crate::protocol::Level;

impl Errand<'_> {
    /// Handles an event that is about no request of ours.
    pub(super) fn attend(&self, event: Event) -> Result<(), Error> {
        match event {
            Event::Log { params } => parse(params.into_bytes()).map_or(Ok(()), |params| self.log(params.root())),
            // The server has withdrawn it.
            Event::Question { answer, .. } if answer.is_closed() => Ok(()),
            Event::Question { method, params, answer } => {
                let _ = answer.send(
                    match parse(params.into_bytes()).and_then(|params| self.answer(&method, params.root())) {
                        Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
                        answered => {
                            answered.map_err(|error| ErrorData::new(ErrorCode::METHOD_NOT_FOUND, error.message, None))
                        }
                    },
                );
                Ok(())
            }
            Event::Progress { .. } | Event::Acknowledged { .. } => Ok(()),
        }
    }

    fn log(&self, params: Node<'_>) -> Result<(), Error> {
        let level = params.get_str("level").and_then(|level| Level::parse(level.as_bytes()));
        let is_wanted = |level: &Level| self.client.settings.abilities.logs.is_some_and(|least| *level >= least);
        match level.filter(is_wanted).zip(params.get("data")) {
            Some((level, data)) => self.host.log(level, data, params.get_str("logger")),
            None => Ok(()),
        }
    }

    /// The answers to `inputRequests`, under the same keys.
    pub(super) fn answer_all<'n>(&self, requests: impl Iterator<Item = (&'n str, Node<'n>)>) -> Result<String, Error> {
        let (nothing, mut answers) = (Document::empty_object(), Vec::new());
        for (key, request) in requests {
            let (method, params) = (request.get_str("method"), request.get("params"));
            answers.push((key, self.answer(method.unwrap_or_default(), params.unwrap_or(nothing.root()))?));
        }
        Ok(object(|out| answers.iter().for_each(|(key, answer)| _ = out.name(key).raw(answer))))
    }

    fn answer(&self, method: &str, params: Node<'_>) -> Result<String, Error> {
        let (abilities, host) = (&self.client.settings.abilities, self.host);
        let message = params.get_str("message").unwrap_or_default();
        self.client.clock.stopped(|| match (method, params.get_str("mode"), params.get("requestedSchema")) {
            ("elicitation/create", Some("url"), _) if abilities.urls => {
                let url = params.get_str("url").unwrap_or_default();
                // It is meant for a browser, where another scheme could run a script or a program.
                let url = reqwest::Url::parse(url)
                    .ok()
                    .filter(|url| matches!(url.scheme(), "http" | "https"))
                    .ok_or_else(|| {
                        Error::protocol(format!(
                            "The server asked to open {}, which is not a web address.",
                            sample(url.as_bytes())
                        ))
                    })?;
                Ok(action(if host.open_url(message, url.as_str())? { "accept" } else { "decline" }))
            }
            ("elicitation/create", None | Some("form"), Some(schema)) if abilities.forms && schema.is_object() => {
                Ok(match host.fill_form(message, schema)? {
                    Consent::Accept(values) => accepted(Document::reread(&values).root(), schema),
                    Consent::Decline => action("decline"),
                    Consent::Cancel => action("cancel"),
                })
            }
            ("sampling/createMessage", ..) if abilities.sampling => {
                Ok(sampled(Document::reread(&host.sample(params)?).root()))
            }
            ("roots/list", ..) if abilities.roots => Ok(roots(Document::reread(&host.roots()?).root())),
            _ => Err(Error::protocol(format!(
                "The server asked for {}, which this client cannot answer.",
                sample(method.as_bytes())
            ))),
        })
    }
}

fn action(name: &str) -> String {
    object(|out| _ = out.key("action").str(name))
}

/// A field that was left out gets its default.
fn accepted(values: Node<'_>, schema: Node<'_>) -> String {
    let fields = schema.get("properties").into_iter().flat_map(Node::entries);
    let is_missing = |name: &str| values.get(name).is_none_or(Node::is_null);
    let defaults =
        fields.filter(|(name, _)| is_missing(name)).filter_map(|(name, field)| Some((name, field.get("default")?)));
    let given = values.entries().filter(|(_, value)| !value.is_null());
    let content = object(|out| given.chain(defaults).for_each(|(name, value)| _ = out.name(name).node(value)));
    object(|out| _ = out.key("action").str("accept").key("content").raw(content))
}

/// Adds the members that the protocol requires and a host need not care about.
fn sampled(message: Node<'_>) -> String {
    object(|out| {
        for (name, usual) in [("role", "assistant"), ("model", "unknown")] {
            out.optional(name, message.get(name).is_none().then_some(usual));
        }
        for (name, value) in message.entries() {
            match value.as_str().filter(|_| name == "content") {
                Some(text) => out.name(name).raw(r#"{"type":"text","text":"#).str(text).raw("}"),
                None => out.name(name).node(value),
            };
        }
    })
}

/// A root may be given as its bare URI.
fn roots(list: Node<'_>) -> String {
    object(|out| {
        out.key("roots").raw("[");
        for root in list.elements().into_iter().flatten() {
            if root.is_str() {
                out.item().raw(r#"{"uri":"#).node(root).raw("}")
            } else {
                out.item().node(root)
            };
        }
        out.raw("]");
    })
}
