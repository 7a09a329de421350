//! Event streams that hold their process while they wait, as they must under a web SAPI.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::peer::HEARTBEAT;
use super::relay::Relay;
use super::{Body, Connection, Endpoint, Head, Owner, Progress, Request, Response, Watch, event};
use crate::access::{Identity, Principal};
use crate::dispatch::{Host, Outcome};
use crate::protocol::{Error, Salvage};
use crate::store::Slot;
use crate::transport::{Hub, wait};

/// Keeps proxies from closing a quiet stream, and finds out when its client has gone.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);

/// How long streams whose clients have gone get to notice, when a newcomer needs their slot.
const SLOT_PATIENCE: Duration = Duration::from_millis(60);

pub enum Stream {
    /// The handler has run, and these events are all that is left to send.
    Finished(Vec<u8>),
    Watching {
        /// What was to be sent before the wait began.
        events: Vec<u8>,
        watch: Watch,
        owner: Owner,
        caller: Option<Arc<Identity>>,
        slot: Option<Slot>,
    },
}

impl<H: Host> Endpoint<'_, H> {
    /// A stream that will wait, or the refusal if too many are waiting already.
    pub(super) fn watch(
        &self,
        request: &Request<'_>,
        head: Head,
        events: Vec<u8>,
        (watch, caller): (Watch, Option<&Principal>),
        connection: Option<&dyn Connection>,
    ) -> Response {
        match (self.admit_stream(), watch) {
            (Ok(slot), watch) => {
                let watch = match watch {
                    Watch::Answers(waiting) if slot.is_some() => Watch::Relay(Relay::new(request, waiting)),
                    watch => watch,
                };
                let (owner, caller) = (Owner::new(caller, request.session().as_ref()), caller.map(Principal::identity));
                let stream = Stream::Watching { events, watch, owner, caller, slot };
                Response { head: head.streaming(), body: Body::Stream(Box::new(stream)) }
            }
            (Err(error), Watch::Answers(mut waiting)) => {
                waiting.fail(error.message.to_string());
                self.post_as(request, head, Ok(caller), connection, Some(waiting))
            }
            (Err(error), _) => {
                let mut reply = Salvage::of(request.body).reply(&error);
                reply.status = 503;
                head.json(reply)
            }
        }
    }

    fn store_failed(&self, error: io::Error) -> Error {
        self.pipeline.tell("A stream", error.into())
    }

    fn admit_stream(&self) -> Result<Option<Slot>, Error> {
        let slot = self.stream_cap.map(|cap| {
            self.take_slot(cap).map_err(|error| self.store_failed(error))?.ok_or_else(|| Error::too_many_streams(cap))
        });
        let slot = slot.transpose()?;
        self.hub.store().check().map(|()| slot).map_err(|error| self.store_failed(error))
    }

    fn take_slot(&self, cap: usize) -> io::Result<Option<Slot>> {
        if cap == 0 {
            return Ok(None);
        }
        let started = Instant::now();
        loop {
            let slot = Slot::take(&self.pipeline.config.state_dir, "slots", cap)?;
            if slot.is_some() || started.elapsed() > SLOT_PATIENCE {
                return Ok(slot);
            }
            // Each holder then writes to its client, and lets go if that fails.
            self.hub.store().wake_inboxes();
            std::thread::sleep(SLOT_PATIENCE / 6);
        }
    }

    /// Writes the body of a response whose head has been sent. It runs no handler.
    pub fn run_stream(&self, request: &Request<'_>, stream: Stream, connection: &dyn Connection) {
        let (mut out, mut watch, owner, caller, _held) = match stream {
            Stream::Finished(events) => {
                connection.write(&events);
                return;
            }
            Stream::Watching { events, watch, owner, caller, slot } => (events, watch, owner, caller, slot),
        };
        loop {
            let progress = self
                .wait(&owner, &mut watch, &mut out, connection)
                .unwrap_or_else(|error| watch.give_up(self.store_failed(error).message.to_string()));
            match watch.end(self.hub, &owner, &mut out).filter(|_| progress == Progress::Answered) {
                Some(failed) if failed.is_over() => {
                    let found = caller.map(Principal::from);
                    let caller = Ok(self.principal.or(found.as_ref()));
                    if let Outcome::Reply(reply) = self.handle(request, &Head::default(), caller, None, Some(failed)).0
                    {
                        out.extend(event(&reply.json));
                    }
                    break;
                }
                Some(next) => watch = Watch::Relay(Relay::new(request, next)),
                None => break,
            }
        }
        if !out.is_empty() {
            connection.write(&out);
        }
    }

    /// Leaves in `out` what is still to be sent.
    fn wait(
        &self,
        owner: &Owner,
        watch: &mut Watch,
        out: &mut Vec<u8>,
        connection: &dyn Connection,
    ) -> io::Result<Progress> {
        let mut inbox = self.hub.store().inbox()?;
        let next_deadline =
            |watch: &Watch| watch.patience(self.pipeline.config, owner).map(|patience| Instant::now() + patience);
        let mut deadline = next_deadline(watch);
        let mut progress = watch.begin(self.hub, owner, out)?;
        while progress == Progress::Waiting {
            let is_there = connection.write(if out.is_empty() { HEARTBEAT } else { out });
            out.clear();
            if !is_there || !inbox.is_current() {
                return Ok(Progress::Ended);
            }
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let timeout = left.map_or(HEARTBEAT_INTERVAL, |left| left.min(HEARTBEAT_INTERVAL));
            self.pipeline.host.heed_signals();
            let _ = wait::readable([Some(inbox.as_fd())], Some(timeout));
            for event in Hub::events(&mut *inbox) {
                if progress == Progress::Waiting {
                    progress = watch.on_event(self.hub, owner, &event, out)?;
                }
            }
            if !out.is_empty() {
                deadline = next_deadline(watch);
            } else if progress == Progress::Waiting && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                progress = watch.time_out(self.hub);
                deadline = next_deadline(watch);
            }
        }
        Ok(progress)
    }
}
