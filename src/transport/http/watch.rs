//! What an open stream is waiting for, and what it sends when that happens. It does no waiting itself.

use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::event;
use super::relay::Relay;
use crate::access::Principal;
use crate::dispatch::{Config, Waiting};
use crate::json::Writer;
use crate::protocol::{Change, Session, Subscription};
use crate::store::unix_seconds;
use crate::transport::hub::{Event, Hub, call_digest};

#[derive(Serialize, Deserialize)]
pub enum Watch {
    /// A handshake client's answers to a call's questions.
    Answers(Box<Waiting>),
    /// What becomes of such a call, in the request that brings its answers.
    #[serde(skip)]
    Relay(Box<Relay>),
    Subscription(Subscription),
    /// A handshake client's GET stream.
    Session,
}

/// Whose a request is. A session id is the client's to choose, so it counts only together with the principal.
#[derive(Serialize, Deserialize)]
pub struct Owner {
    /// Stands for the principal and the session, if there is one.
    pub(super) key: String,
    has_session: bool,
    /// When the credential lapses, in Unix seconds.
    expires: Option<u64>,
}

impl Owner {
    pub(super) fn new(principal: Option<&Principal>, session: Option<&Session>) -> Self {
        let parts = [principal.map_or("", |principal| &principal.id), session.map_or("", Session::id)];
        let key = Writer::build(|out| _ = out.strings(parts));
        Self { key, has_session: session.is_some(), expires: principal.and_then(|principal| principal.expires) }
    }

    /// The key, if it tells this client from the principal's others.
    pub(super) fn session(&self) -> Option<&str> {
        self.has_session.then_some(&self.key)
    }
}

#[derive(PartialEq, Eq)]
pub enum Progress {
    Waiting,
    /// The call can go on.
    Answered,
    Ended,
}

impl Watch {
    fn waiting(&self) -> Option<&Waiting> {
        match self {
            Watch::Answers(waiting) => Some(waiting),
            Watch::Relay(relay) => Some(relay.waiting()),
            Watch::Subscription(_) | Watch::Session => None,
        }
    }

    /// Appends the stream's first events to `out`. Events must be being received by now.
    pub fn begin(&self, hub: Hub<'_>, owner: &Owner, out: &mut Vec<u8>) -> io::Result<Progress> {
        match (self, self.waiting()) {
            (_, Some(waiting))
                if owner.session().is_some_and(|session| hub.is_cancelled(session, &waiting.call_id)) =>
            {
                return Ok(Progress::Ended);
            }
            (_, Some(waiting)) => {
                let round = if let Watch::Relay(relay) = self { relay.park(hub)? } else { "" };
                waiting.unanswered_ids().try_for_each(|id| hub.expect_answer(&owner.key, id, round))?;
                out.extend(waiting.messages().flat_map(|request| event(request.as_bytes())));
            }
            (Watch::Subscription(subscription), _) => out.extend(event(subscription.acknowledgement().as_bytes())),
            _ => out.extend(super::peer::HEARTBEAT),
        }
        Ok(Progress::Waiting)
    }

    pub fn on_event(
        &mut self,
        hub: Hub<'_>,
        owner: &Owner,
        happened: &Event,
        out: &mut Vec<u8>,
    ) -> io::Result<Progress> {
        let notification = match (self, happened) {
            // A client that opens its stream again looks for what it has missed.
            (watch, Event::Outage(_)) => {
                return Ok(watch
                    .give_up("The server's store became unavailable while this call was waiting for input.".into()));
            }
            (Watch::Answers(waiting), Event::Answered(id)) if waiting.unanswered_ids().any(|awaited| awaited == id) => {
                hub.take_answer(id)?.map(|message| waiting.accept(id, &message));
                return Ok(if waiting.is_over() { Progress::Answered } else { Progress::Waiting });
            }
            (Watch::Relay(relay), Event::Relayed(round)) => return relay.receive(hub, round, out),
            (watch, Event::Cancelled(call))
                if owner
                    .session()
                    .zip(watch.waiting())
                    .is_some_and(|(session, waiting)| call_digest(session, &waiting.call_id) == *call) =>
            {
                return Ok(Progress::Ended);
            }
            (Watch::Subscription(subscription), Event::Changed(change)) => subscription.notification(change),
            (Watch::Session, Event::Changed(change @ Change::ResourceUpdated(uri))) => owner
                .session()
                .is_some_and(|session| hub.is_subscribed(session, uri))
                .then(|| change.notification(None)),
            (Watch::Session, Event::Changed(change)) => Some(change.notification(None)),
            _ => None,
        };
        out.extend(notification.into_iter().flat_map(|json| event(json.as_bytes())));
        Ok(Progress::Waiting)
    }

    /// How long to wait at most.
    pub fn patience(&self, config: &Config, owner: &Owner) -> Option<Duration> {
        match self {
            Watch::Answers(_) => Some(config.limits.input_timeout),
            Watch::Relay(relay) => Some(relay.patience(config)),
            _ => owner
                .expires
                .map(|expires| Duration::from_secs(expires.saturating_sub(unix_seconds()).min(u32::MAX.into()))),
        }
    }

    pub fn time_out(&mut self, hub: Hub<'_>) -> Progress {
        match self {
            Watch::Relay(relay) => relay.time_out(hub),
            _ => self.give_up(Waiting::TIMED_OUT.into()),
        }
    }

    /// Stops waiting. A call goes on, to report `reason` as its result.
    pub fn give_up(&mut self, reason: String) -> Progress {
        match self {
            Watch::Answers(waiting) => waiting.fail(reason),
            Watch::Relay(relay) => return relay.give_up(reason),
            Watch::Subscription(_) | Watch::Session => return Progress::Ended,
        }
        Progress::Answered
    }

    /// Appends to `out` the events that end the wait in good order, and gives the call, if there is one.
    pub fn end(self, hub: Hub<'_>, owner: &Owner, out: &mut Vec<u8>) -> Option<Box<Waiting>> {
        match self {
            Watch::Answers(waiting) => {
                out.extend(waiting.withdrawals().flat_map(|json| event(json.as_bytes())));
                return Some(waiting);
            }
            Watch::Relay(relay) => return relay.end(hub, owner, out),
            Watch::Subscription(subscription) => out.extend(event(&subscription.closing())),
            Watch::Session => {}
        }
        None
    }
}
