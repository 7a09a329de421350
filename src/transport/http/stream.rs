//! Event streams that hold their process while they wait, as they must under a web SAPI.

use std::io;
use std::time::{Duration, Instant};

use super::peer::HEARTBEAT;
use super::{Body, Connection, Endpoint, Head, Owner, Progress, Request, Response, Watch};
use crate::dispatch::Host;
use crate::protocol::{Error, Salvage};
use crate::store::Slot;
use crate::transport::{Hub, wait};

/// Keeps proxies from closing a quiet stream, and finds out when its client has gone.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);

/// How long streams whose clients have gone get to notice, when a newcomer needs their slot.
const SLOT_PATIENCE: Duration = Duration::from_millis(60);

pub enum Stream {
    /// The handler has yet to run.
    Deferred,
    /// The handler has run, and these events are all that is left to send.
    Finished(Vec<u8>),
    Watching {
        /// What was to be sent before the wait began.
        events: Vec<u8>,
        watch: Watch,
        owner: Owner,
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
        (watch, owner): (Watch, Owner),
        connection: Option<&dyn Connection>,
    ) -> Response {
        let error = match self.admit_stream() {
            Ok(slot) => {
                return Response {
                    head: head.streaming(),
                    body: Body::Stream(Box::new(Stream::Watching { events, watch, owner, slot })),
                };
            }
            Err(error) => error,
        };
        match watch {
            Watch::Answers(mut waiting) => {
                waiting.fail(error.message.to_string());
                self.post(request, head, connection, Some(waiting))
            }
            _ => {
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

    /// Writes the body of a response whose head has been sent.
    pub fn run_stream(&self, request: &Request<'_>, mut stream: Stream, connection: &dyn Connection) {
        loop {
            let waiting = match stream {
                Stream::Deferred => None,
                Stream::Finished(events) => {
                    connection.write(&events);
                    return;
                }
                Stream::Watching { events, mut watch, owner, slot: _held } => {
                    let progress = self.wait(&owner, &mut watch, events, connection);
                    match (
                        progress.unwrap_or_else(|error| watch.give_up(self.store_failed(error).message.to_string())),
                        watch,
                    ) {
                        (Progress::Answered, Watch::Answers(waiting)) => Some(waiting),
                        _ => return,
                    }
                }
            };
            match self.resume(request, connection, waiting).body {
                Body::Bytes(rest) => stream = Stream::Finished(rest),
                Body::Stream(next) => stream = *next,
            }
        }
    }

    fn wait(
        &self,
        owner: &Owner,
        watch: &mut Watch,
        mut out: Vec<u8>,
        connection: &dyn Connection,
    ) -> io::Result<Progress> {
        let mut inbox = self.hub.store().inbox()?;
        let deadline = watch.patience(self.pipeline.config, owner).map(|patience| Instant::now() + patience);
        let mut progress = watch.begin(self.hub, owner, &mut out)?;
        while progress == Progress::Waiting {
            if !connection.write(if out.is_empty() { HEARTBEAT } else { &out }) || !inbox.is_current() {
                return Ok(Progress::Cancelled);
            }
            out.clear();
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let timeout = left.map_or(HEARTBEAT_INTERVAL, |left| left.min(HEARTBEAT_INTERVAL));
            self.pipeline.host.heed_signals();
            let _ = wait::readable([Some(inbox.as_fd())], Some(timeout));
            for event in Hub::events(&mut *inbox) {
                if progress == Progress::Waiting {
                    progress = watch.on_event(self.hub, owner, &event, &mut out)?;
                }
            }
            if progress == Progress::Waiting && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                progress = watch.time_out();
            }
        }
        let farewell = watch.farewell();
        if !farewell.is_empty() {
            connection.write(&farewell);
        }
        Ok(progress)
    }
}
