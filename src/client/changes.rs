//! Subscriptions. A topic is a resource's URI or the name of a list, in either era.

use std::collections::BTreeSet;
use std::task::{Context, Poll};
use std::time::Duration;

use super::host::{Deadline, Errand};
use super::link::Turn;
use super::mailbox::{Changes, StandingStream};
use super::session::Session;
use super::{Error, ErrorKind, Request};
use crate::json::Node;

const LISTS: [&str; 3] = ["tools", "prompts", "resources"];

/// Before opening a stream again that the server has ended.
const PAUSE: Duration = Duration::from_millis(500);

type Topics = BTreeSet<String>;

fn is_list(topic: &str) -> bool {
    LISTS.contains(&topic)
}

fn unsupported(topic: &str) -> Error {
    Error::new(ErrorKind::Server { code: 0, data: None }, format!("The server does not report changes to {topic:?}."))
}

impl super::Client {
    pub fn is_topic(topic: &str) -> bool {
        is_list(topic) || topic.contains(':')
    }

    pub fn has_subscriptions(&self) -> bool {
        !self.topics.borrow().is_empty()
    }
}

impl Errand<'_> {
    /// Returns once the server has agreed, so no later change is missed.
    pub fn subscribe(&self, topics: Topics) -> Result<(), Error> {
        let wanted = &*self.client.topics.borrow() | &topics;
        self.resubscribe(wanted)
    }

    pub fn unsubscribe(&self, topics: Topics) -> Result<(), Error> {
        let wanted = &*self.client.topics.borrow() - &topics;
        self.resubscribe(wanted)
    }

    /// The next topic that has changed, or None once the errand's time is up.
    pub fn wait_for_change(&self) -> Result<Option<String>, Error> {
        loop {
            // A short wait must not cut short the making of a connection.
            let errand = self.client.errand(self.host, None);
            let session = errand.session()?;
            if !session.is_subscribed.get() {
                let topics = self.client.topics.borrow().clone();
                errand.resubscribe(topics)?;
            }
            session.link.catch_up();
            match self.next_change(&session).map_err(|error| session.explain(error)) {
                // The stream has outlived its token. A new connection gets another, or fails.
                Ok(None) | Err(Error { kind: ErrorKind::Challenge { .. }, .. }) if !self.is_late() => {}
                outcome => return outcome,
            }
        }
    }

    /// None if the time is up, or the subscription must be made again.
    fn next_change(&self, session: &Session) -> Result<Option<String>, Error> {
        let mut until = self.deadline.at;
        let poll = |_: &mut (), context: &mut Context<'_>| {
            let is_wanted = |topic: &String| !is_list(topic) || self.client.topics.borrow().contains(topic);
            let change = std::iter::from_fn(|| session.link.mailbox.open().changes.as_mut()?.pop()).find(is_wanted);
            let has_ended =
                || session.listening.borrow_mut().take_if(|stream| stream.poll(context).is_ready()).is_some();
            if change.is_some() || { has_ended }() { Poll::Ready(change) } else { Poll::Pending }
        };
        loop {
            match session.link.turn(&mut (), |_, _| false, poll)? {
                Turn::Done(Some(change)) => return Ok(Some(change)),
                Turn::Done(None) => {
                    session.is_subscribed.set(false);
                    until = until.min(Deadline::new(&self.client.clock, PAUSE).at);
                }
                Turn::Event(event) => self.attend(event)?,
                Turn::Tick => self.host.tick()?,
            }
            if self.client.clock.now() >= until || session.is_renewed() {
                let Poll::Ready(change) = poll(&mut (), &mut Context::from_waker(std::task::Waker::noop())) else {
                    return Ok(None);
                };
                session.is_subscribed.update(|is_subscribed| is_subscribed && change.is_some());
                return Ok(change);
            }
        }
    }

    fn resubscribe(&self, wanted: Topics) -> Result<(), Error> {
        let session = self.session()?;
        let (before, was_subscribed) = (self.client.topics.borrow().clone(), session.is_subscribed.get());
        session.link.mailbox.open().changes.get_or_insert_default();
        if session.revision.is_stateless() {
            self.listen(&session, &wanted)?;
        } else {
            self.subscribe_each(&session, &if was_subscribed { before.clone() } else { Topics::new() }, &wanted)?;
        }
        let mut mail = session.link.mailbox.open();
        let (mut earlier, changes) = (mail.changes.take().unwrap_or_default(), mail.changes.insert(Changes::default()));
        let is_dropped = |topic: &String| before.contains(topic) && !wanted.contains(topic);
        std::iter::from_fn(|| earlier.pop()).filter(|topic| !is_dropped(topic)).for_each(|topic| changes.push(&topic));
        // Anything may have changed while nobody was listening.
        before.intersection(&wanted).filter(|_| !was_subscribed).for_each(|topic| changes.push(topic));
        session.is_subscribed.set(true);
        self.client.topics.replace(wanted);
        Ok(())
    }

    /// One stream carries every topic. The last one is closed only once this is open.
    fn listen(&self, session: &Session, topics: &Topics) -> Result<(), Error> {
        if topics.is_empty() {
            session.listening.take();
            session.link.finish_chores();
            return Ok(());
        }
        let flag = |list: &str| format!("{list}ListChanged");
        let (lists, uris): (Vec<_>, Vec<_>) = topics.iter().partition(|topic| is_list(topic));
        let request = Request::with("subscriptions/listen", |out| {
            out.key("notifications").raw("{");
            lists.iter().for_each(|list| _ = out.name(&flag(list)).bool(true));
            if !uris.is_empty() {
                out.key("resourceSubscriptions").strings(&uris);
            }
            out.raw("}");
        });
        let acknowledgment = self.request_on(session, request)?;
        let agreed = |name: &str| acknowledgment.root().get("notifications")?.get(name);
        let agreed_uris: BTreeSet<_> = agreed("resourceSubscriptions")
            .and_then(Node::elements)
            .into_iter()
            .flatten()
            .filter_map(Node::as_str)
            .collect();
        let is_agreed = |topic: &str| match is_list(topic) {
            true => agreed(&flag(topic)).and_then(Node::as_bool) == Some(true),
            false => agreed_uris.contains(topic),
        };
        topics.iter().find(|topic| !is_agreed(topic)).map_or(Ok(()), |topic| Err(unsupported(topic)))
    }

    /// A server of the handshake era reports changes to its lists unasked.
    fn subscribe_each(&self, session: &Session, before: &Topics, wanted: &Topics) -> Result<(), Error> {
        for topic in wanted.difference(before) {
            let path = if is_list(topic) { [topic, "listChanged"] } else { ["resources", "subscribe"] };
            if session.capability(&path).and_then(Node::as_bool) != Some(true) {
                return Err(unsupported(topic));
            }
        }
        let settled = std::future::poll_fn(|_| match session.link.mailbox.open().stream {
            StandingStream::Opening => Poll::Pending,
            stream => Poll::Ready(stream),
        });
        if !wanted.is_empty()
            && self.wait(&session.link, settled).map_err(|error| session.explain(error))? == StandingStream::Refused
        {
            return Err(Error::connection("The server refused to open a stream for its changes."));
        }
        let added = wanted.difference(before).map(|topic| ("resources/subscribe", topic));
        let removed = before.difference(wanted).map(|topic| ("resources/unsubscribe", topic));
        for (method, uri) in added.chain(removed).filter(|(_, topic)| !is_list(topic)) {
            self.request_on(session, Request::about(method, "uri", uri, |_| {}))?;
        }
        Ok(())
    }
}
