//! Serves one client over standard input and output, a message to a line.
//!
//! PHP's thread reads, handles and writes, so a call crosses no thread. A [`watcher`] steps in only
//! while a handler is slow. When a handler ends the script, the process answers that call and then
//! replaces itself with a new run of the script, which takes the [`Link`] over.

mod link;
mod watcher;
mod wire;

use std::cell::{Cell, RefCell};
use std::io;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;

pub use link::hand_over_if_crashed;
use link::{Link, Parked, Shared};
use wire::Line;

use super::hub::Event;
use super::tasks::Crew;
use super::{Hub, or_else_crashed, process, wait};
use crate::access::Principal;
use crate::dispatch::{Host, Incoming, Outcome, Peer, Pipeline, Reach, Signal, Waiting};
use crate::protocol::{Error, Level, Session, Subscription};
use crate::store::SWEEP_INTERVAL;

/// Puts a message through the pipeline, in whatever surroundings the application gives a call.
pub type Handle<'a> = &'a dyn Fn(Incoming<'_>, Option<Box<Waiting>>) -> Outcome;

/// Serves until the input ends. `has_printed` says that the script has left text on standard output.
pub fn serve<H: Host>(
    pipeline: &Pipeline<'_, H>,
    hub: Hub<'_>,
    principal: Option<&Principal>,
    has_printed: bool,
    handle: Handle<'_>,
) -> io::Result<()> {
    let link = Link::take_over(pipeline.config.limits, has_printed)?;
    let session = RefCell::new(link.client.session.clone().map(|id| Rc::new(Session::from_id(id))));
    // Its tasks must outlive the hand-over after a crash, and a client that leaves to come back later.
    let crew = Crew::new(pipeline.config.limits.task_workers, false);
    let server = Server {
        pipeline,
        hub,
        principal,
        shared: Shared::new(link),
        session,
        crew,
        handle,
        has_tasks: Cell::new(false),
    };
    process::notice_forks();
    let watcher = watcher::start(server.shared.clone())?;
    hub.state.local_changes.replace(Some(Vec::new()));
    let served = or_else_crashed(|| server.run(), || server.on_crash());
    hub.state.local_changes.replace(None);
    drop(watcher);
    // A client that has stopped reading has said all there is to say.
    served.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// A message, and the call that waited with it, if any.
type Turn = (Arc<[u8]>, Option<Box<Waiting>>);

struct Server<'a, H> {
    pipeline: &'a Pipeline<'a, H>,
    hub: Hub<'a>,
    principal: Option<&'a Principal>,
    shared: Arc<Shared>,
    /// The link's session, parsed.
    session: RefCell<Option<Rc<Session>>>,
    crew: Crew,
    handle: Handle<'a>,
    has_tasks: Cell<bool>,
}

impl<H: Host> Server<'_, H> {
    fn run(&self) -> io::Result<()> {
        let mut inbox = self.pipeline.config.subscriptions.then(|| self.hub.store().inbox()).transpose()?;
        let input = self.shared.lock().wire.input_handle();
        loop {
            while let Some((message, waiting)) = self.next_message()? {
                self.handle(message, waiting);
            }
            let mut link = self.shared.lock();
            if link.wire.has_ended() && link.client.parked.is_empty() {
                return link.close();
            }
            link.wire.flush()?;
            let sweep = self.has_tasks.get().then_some(SWEEP_INTERVAL);
            let timeout = link.client.time_to_next_deadline().into_iter().chain(sweep).min();
            drop(link);
            // Writing wakes the client, which may signal us before the wait below can be interrupted.
            self.pipeline.host.heed_signals();
            if self.hub.state.local_changes.borrow().as_ref().is_some_and(|changes| !changes.is_empty()) {
                continue;
            }

            let Ok([has_input, has_events]) =
                wait::readable([Some(input.as_fd()), inbox.as_ref().map(AsFd::as_fd)], timeout)
            else {
                continue;
            };
            for event in
                inbox.as_mut().filter(|_| has_events).map(|inbox| Hub::events(&mut **inbox)).unwrap_or_default()
            {
                match event {
                    Event::Changed(change) => self.shared.lock().deliver(&change),
                    Event::Outage(reason) => {
                        self.pipeline.log(Level::Error, &format!("Changes may go unannounced: {reason}"), None)
                    }
                    _ => {}
                }
            }
            if has_input {
                self.shared.lock().wire.fill()?;
            } else if sweep.is_some() {
                // A store that fails is reported by the calls that need it.
                let _ = self.hub.store().sweep();
            }
        }
    }

    /// A waiting call that can go on, or else the next line that has arrived.
    fn next_message(&self) -> io::Result<Option<Turn>> {
        let mut link = self.shared.lock();
        for change in self.hub.state.local_changes.borrow_mut().iter_mut().flat_map(|changes| changes.drain(..)) {
            link.deliver(&change);
        }
        link.wire.flush_if_full()?;
        let next = loop {
            if let Some(Parked { message, waiting, .. }) = link.take_resumable() {
                break (message.into_bytes().into(), Some(waiting));
            }
            match link.wire.next_line()? {
                Some(Line::Message(message)) if link.is_cancelled(&message) => {}
                Some(Line::Message(message)) => break (message, None),
                Some(Line::TooLarge(salvage)) => {
                    link.wire.send(&salvage.reply(&Error::too_large(self.pipeline.config.limits.message_bytes)).json)
                }
                None if link.wire.has_ended() && !link.client.parked.is_empty() => {
                    link.client.fail_parked("The client closed its connection before it answered.")
                }
                None => return Ok(None),
            }
        };
        self.shared.begin(&mut link, next.0.clone());
        Ok(Some(next))
    }

    fn handle(&self, message: Arc<[u8]>, waiting: Option<Box<Waiting>>) {
        let session = self.session.borrow().clone();
        let outcome = (self.handle)(
            Incoming {
                body: &message,
                headers: None,
                session: session.as_deref(),
                peer: self,
                caller: Ok(self.principal),
            },
            waiting,
        );
        let mut link = self.shared.lock();
        link.running = None;
        match outcome {
            _ if link.is_cancelled(&message) => {}
            Outcome::Accepted => {}
            Outcome::Reply(reply) => link.wire.send(&reply.json),
            Outcome::Waiting(waiting) => link.park(&message, waiting),
            Outcome::Listening(subscription) => link.subscribe(&message, *subscription),
        }
    }

    fn on_crash(&self) {
        // A child that a handler forked has a copy of all this, and no say in it.
        if !process::is_fork() {
            self.shared.crash();
        }
    }
}

impl<H: Host> Peer for Server<'_, H> {
    fn reach(&self) -> Reach {
        Reach::Live
    }

    fn relays_changes(&self) -> bool {
        true
    }

    fn signal(&self, signal: Signal<'_>) -> io::Result<()> {
        let mut link = self.shared.lock();
        match signal {
            Signal::Initialized(session) => {
                link.client.session = Some(session.id().to_owned());
                self.session.replace(Some(Rc::new(session)));
            }
            Signal::Cancelled(id) => link.cancel(id),
            Signal::Answered { id, message } => {
                _ = link.client.parked.iter_mut().any(|parked| parked.waiting.accept(id, message.as_bytes()))
            }
            Signal::LogLevel(level) => link.client.log_level = level,
            Signal::Subscription { is_wanted: true, .. } if link.client.subscribed.len() >= Subscription::MOST_URIS => {
                return Err(io::Error::other(format!(
                    "a client may subscribe to at most {} resources",
                    Subscription::MOST_URIS
                )));
            }
            Signal::Subscription { uri, is_wanted: true } => _ = link.client.subscribed.insert(uri.to_owned()),
            Signal::Subscription { uri, is_wanted: false } => _ = link.client.subscribed.remove(uri),
        }
        Ok(())
    }

    fn notify(&self, json: &str) {
        if process::is_fork() {
            return;
        }
        let mut link = self.shared.lock();
        if !link.is_running_cancelled() {
            link.wire.send(json.as_bytes());
            // A failure shows again when the reply is written.
            let _ = link.wire.flush();
        }
    }

    fn is_cancelled(&self, _: &dyn Fn() -> Option<String>) -> bool {
        !process::is_fork() && self.shared.lock().is_running_cancelled()
    }

    fn runs_tasks(&self) -> bool {
        true
    }

    fn offer_task(&self, id: &str) -> io::Result<()> {
        self.has_tasks.set(true);
        self.crew.offer(id)
    }

    fn log_level(&self) -> Level {
        self.shared.lock().client.log_level
    }
}
