//! Questions to a handshake client, where a stream is written after the application's middleware has returned.
//!
//! No handler may run there. So the call waits in the store, the request that brings the last answer goes on
//! with it, and the open stream only relays what that request says.

use std::cell::Cell;
use std::io;
use std::net::IpAddr;
use std::time::Duration;

use http::uri::Authority;
use serde::{Deserialize, Serialize};

use super::{Connection, Endpoint, Head, Owner, Progress, Request, event};
use crate::access::Principal;
use crate::dispatch::{Config, Host, Outcome, Waiting};
use crate::protocol::{Headers, OwnedHeaders};
use crate::transport::hub::{Event, Hub};

const CALL: &str = "waiting call";
const PIECE: &str = "piece";
const PIECE_LIFETIME: Duration = Duration::from_secs(600);

/// Stored sealed, as part of the store's format.
#[derive(Serialize, Deserialize)]
struct Parked {
    body: String,
    headers: OwnedHeaders,
    /// See [`place`].
    place: String,
    waiting: Box<Waiting>,
}

/// Likewise.
#[derive(Serialize, Deserialize)]
enum Piece {
    Events(String),
    /// The last event.
    Reply(String),
    Asked(Box<Waiting>),
}

/// Where a request was sent. Another host name or path can be another tenant's; an address is only another replica.
fn place(request: &Request<'_>) -> String {
    let authority = request.headers.get("host").and_then(|host| Authority::try_from(&*host).ok());
    let name =
        authority.as_ref().map(Authority::host).filter(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().is_err());
    name.unwrap_or_default().to_ascii_lowercase() + &String::from_utf8_lossy(request.path)
}

/// The stream's side of one round.
pub struct Relay {
    parked: Parked,
    round: String,
    received: usize,
    /// Whether some request has gone on with the call.
    is_taken: bool,
    next: Option<Box<Waiting>>,
}

impl Relay {
    pub(super) fn new(request: &Request<'_>, waiting: Box<Waiting>) -> Box<Self> {
        let round = waiting.round_id().to_owned();
        let parked = Parked {
            body: String::from_utf8_lossy(request.body).into_owned(),
            headers: (&request.headers).into(),
            place: place(request),
            waiting,
        };
        Box::new(Self { parked, round, received: 0, is_taken: false, next: None })
    }

    pub(super) fn waiting(&self) -> &Waiting {
        &self.parked.waiting
    }

    /// Leaves the call in the store, and gives the name by which an answer finds it.
    pub(super) fn park(&self, hub: Hub<'_>) -> io::Result<&str> {
        hub.put_sealed(
            &[CALL, &self.round],
            &serde_json::to_vec(&self.parked)?,
            hub.config.limits.input_timeout + PIECE_LIFETIME,
        )?;
        Ok(&self.round)
    }

    /// Appends to `out` what has been relayed, if `round` is this one.
    pub(super) fn receive(&mut self, hub: Hub<'_>, round: &str, out: &mut Vec<u8>) -> io::Result<Progress> {
        while round == self.round
            && let Some(piece) = hub.take_sealed(&[PIECE, round, &self.received.to_string()])?
        {
            (self.received, self.is_taken) = (self.received + 1, true);
            match serde_json::from_slice(&piece)? {
                Piece::Events(events) => out.extend(events.bytes()),
                Piece::Reply(last) => {
                    out.extend(last.bytes());
                    return Ok(Progress::Ended);
                }
                Piece::Asked(waiting) => {
                    self.next = Some(waiting);
                    return Ok(Progress::Answered);
                }
            }
        }
        Ok(Progress::Waiting)
    }

    /// How long to wait without a word: for the user, and then for the handler.
    pub(super) fn patience(&self, config: &Config) -> Duration {
        let limits = &config.limits;
        if self.is_taken {
            limits.input_timeout.max(limits.call_timeout.unwrap_or_default())
        } else {
            limits.input_timeout
        }
    }

    pub(super) fn time_out(&mut self, hub: Hub<'_>) -> Progress {
        if self.is_taken {
            return self.give_up(
                "The request that brought the answer has not reported a result. The call may have run.".into(),
            );
        }
        self.is_taken = matches!(hub.store().take(&[CALL, &self.round]), Ok(None));
        if self.is_taken { Progress::Waiting } else { self.give_up(Waiting::TIMED_OUT.into()) }
    }

    pub(super) fn give_up(&mut self, reason: String) -> Progress {
        self.parked.waiting.fail(reason);
        Progress::Answered
    }

    /// Ends the round, and appends to `out` the withdrawal of what has not been answered. Gives the next round, or
    /// else this one if it has failed.
    pub(super) fn end(mut self, hub: Hub<'_>, owner: &Owner, out: &mut Vec<u8>) -> Option<Box<Waiting>> {
        if !self.is_taken {
            let _ = hub.store().take(&[CALL, &self.round]);
        }
        let waiting = &mut self.parked.waiting;
        for (id, withdrawal) in waiting.unanswered_ids().zip(waiting.withdrawals()).filter(|_| !self.is_taken) {
            let _ = hub.stop_expecting(&owner.key, id);
            if !matches!(hub.take_answer(id), Ok(Some(_))) {
                out.extend(event(withdrawal.as_bytes()));
            }
        }
        self.next.or(waiting.is_over().then_some(self.parked.waiting))
    }
}

impl<H: Host> Endpoint<'_, H> {
    /// Goes on with the call that waits for `round`, if that has all its answers. `own` leads to whoever sent the last.
    pub(super) fn go_on(
        &self,
        round: &str,
        answer: &Request<'_>,
        caller: Option<&Principal>,
        own: &Own<'_>,
    ) -> io::Result<()> {
        let Some(parked) = self.hub.get_sealed(&[CALL, round])? else { return Ok(()) };
        let Parked { body, headers, place: asked_at, mut waiting } = serde_json::from_slice(&parked)?;
        let ids = Vec::from_iter(waiting.unanswered_ids().map(String::from));
        for id in &ids {
            self.hub.answer(id)?.map(|message| waiting.accept(id, &message));
        }
        // Each request stores its answer before it looks, so one sees them all. If several do, one gets the call.
        if !waiting.is_over() || self.hub.store().take(&[CALL, round])?.is_none() {
            return Ok(());
        }
        ids.iter().try_for_each(|id| self.hub.take_answer(id).map(drop))?;
        if asked_at != place(answer) {
            waiting.fail("The answer was sent to another URL than the call.".into());
        }
        let sender = Sender { hub: self.hub, round, own, sent: Cell::new(0), failure: Cell::new(None) };
        for withdrawal in waiting.withdrawals() {
            sender.write(&event(withdrawal.as_bytes()));
        }
        let request = Request { method: b"POST", path: b"", headers: Headers(&headers.pairs()), body: body.as_bytes() };
        match self.handle(&request, &Head::default(), Ok(caller), Some(&sender), Some(waiting)).0 {
            Outcome::Waiting(waiting) => sender.send(&Piece::Asked(waiting)),
            Outcome::Reply(reply) => sender.finish(&Head::default(), &event(&reply.json)),
            Outcome::Accepted | Outcome::Listening(_) => unreachable!("a call that has asked replies or asks again"),
        }
        sender.failure.take().map_or(Ok(()), Err)
    }
}

/// The request that has brought an answer, and the head that accepts it.
pub(super) type Own<'a> = (Option<&'a dyn Connection>, Head);

/// The stream, as the request that has taken its call reaches it.
struct Sender<'a> {
    hub: Hub<'a>,
    round: &'a str,
    own: &'a Own<'a>,
    sent: Cell<usize>,
    failure: Cell<Option<io::Error>>,
}

impl Sender<'_> {
    fn send(&self, piece: &Piece) {
        let json = serde_json::to_vec(piece).expect("a piece is plain data");
        let stored = self.hub.put_sealed(&[PIECE, self.round, &self.sent.get().to_string()], &json, PIECE_LIFETIME);
        self.sent.update(|sent| sent + usize::from(stored.is_ok()));
        self.failure.set(stored.and_then(|()| self.hub.publish(&Event::Relayed(self.round.to_owned()))).err());
    }
}

impl Connection for Sender<'_> {
    fn open(&self, _: &Head) -> bool {
        true
    }

    fn is_open(&self) -> bool {
        true
    }

    fn write(&self, bytes: &[u8]) -> bool {
        // Some clients read no further events until their answer has been accepted.
        if let (Some(own), accepted) = self.own {
            own.end_early(accepted);
        }
        self.send(&Piece::Events(String::from_utf8_lossy(bytes).into_owned()));
        true
    }

    fn finish(&self, _: &Head, body: &[u8]) {
        self.send(&Piece::Reply(String::from_utf8_lossy(body).into_owned()));
    }
}
