//! Streams that wait, kept by the front so that they hold no worker.

use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::sync::{broadcast, mpsc};
use tokio::time::{Instant, sleep_until, timeout};

use super::frame::Fields;
use super::front::{Front, Phase};
use super::job::Job;
use crate::dispatch::Waiting;
use crate::protocol::{Change, Error};
use crate::store::Inbox;
use crate::transport::Hub;
use crate::transport::http::{HEARTBEAT, Owner, Progress, Watch};
use crate::transport::hub::Event;

const MOST_STREAMS: usize = 16_384;
/// Keeps proxies from closing a quiet stream.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(20);
/// A stream that falls further behind than this many events is closed, so that its client starts afresh.
const EVENT_BACKLOG: usize = 4096;

pub struct Streams {
    pub open: Cell<usize>,
    is_receiving: Cell<bool>,
    changes: broadcast::Sender<Rc<Event>>,
    /// Apart from changes, so that an answer does not wake every subscription.
    calls: broadcast::Sender<Rc<Event>>,
}

impl Default for Streams {
    fn default() -> Self {
        Self {
            open: Cell::new(0),
            is_receiving: Cell::new(false),
            changes: broadcast::Sender::new(EVENT_BACKLOG),
            calls: broadcast::Sender::new(EVENT_BACKLOG),
        }
    }
}

impl Streams {
    pub fn announce_reload(&self) {
        [Change::Tools, Change::Resources, Change::Prompts]
            .into_iter()
            .for_each(|change| self.pass_on(Event::Changed(change)));
    }

    fn pass_on(&self, event: Event) {
        let event = Rc::new(event);
        let _ = match &*event {
            Event::Changed(_) => self.changes.send(event),
            Event::Outage(reason) => {
                report!("open streams are closed, since the store failed: {reason}");
                self.changes.send(event.clone()).and(self.calls.send(event))
            }
            _ => self.calls.send(event),
        };
    }
}

/// Takes over the stream of a job whose worker has nothing more to do for now.
pub fn adopt(front: &Rc<Front>, mut job: Job, head: Fields<'_>, events: Vec<u8>, (watch, owner): (Watch, Owner)) {
    job.presence.withdrawn();
    let cap = front.config().limits.streams.unwrap_or(MOST_STREAMS);
    let admitted = if front.streams.open.get() < cap {
        start_receiving(front).map_err(store_failed)
    } else {
        Err(Error::too_many_streams(cap))
    };
    match (admitted, watch) {
        (Ok(()), watch) => {
            job.open(head, !matches!(watch, Watch::Answers(_)));
            let source = if matches!(watch, Watch::Answers(_)) { &front.streams.calls } else { &front.streams.changes };
            front.streams.open.update(|open| open + 1);
            tokio::task::spawn_local(keep(front.clone(), job, watch, owner, events, source.subscribe()));
        }
        (Err(error), Watch::Answers(mut waiting)) => {
            waiting.fail_unsent(error.message.to_string());
            job.open(head, false);
            resume(front, job, &waiting);
        }
        (Err(error), _) => job.fail(&error, &front.config().allowed_origins),
    }
}

fn store_failed(error: io::Error) -> Error {
    report!("a stream failed: {error}");
    Error::new(crate::protocol::ErrorKind::Busy, "The server cannot keep a stream open at the moment.")
}

fn resume(front: &Front, mut job: Job, waiting: &Waiting) {
    job.waiting = serde_json::to_vec(waiting).expect("a waiting call is plain data");
    front.submit(job);
}

async fn keep(
    front: Rc<Front>,
    mut job: Job,
    mut watch: Watch,
    owner: Owner,
    events: Vec<u8>,
    source: broadcast::Receiver<Rc<Event>>,
) {
    if !matches!(watch, Watch::Answers(_)) {
        job.request = Vec::new();
    }
    if let Some(stream) = job.stream.clone() {
        let progress = wait(&front, &stream, &mut watch, &owner, events, source)
            .await
            .unwrap_or_else(|error| watch.give_up(store_failed(error).message.to_string()));
        let mut farewell = Vec::new();
        let waiting = watch.end(front.owner.hub(), &owner, &mut farewell);
        if !farewell.is_empty() {
            let _ = stream.send(farewell.into()).await;
        }
        if let Some(waiting) = waiting.filter(|_| progress == Progress::Answered) {
            resume(&front, job, &waiting);
        }
    }
    front.streams.open.update(|open| open - 1);
}

async fn wait(
    front: &Front,
    stream: &mpsc::Sender<Bytes>,
    watch: &mut Watch,
    owner: &Owner,
    mut out: Vec<u8>,
    mut source: broadcast::Receiver<Rc<Event>>,
) -> io::Result<Progress> {
    let (hub, mut phase) = (front.owner.hub(), front.phase_changes());
    let deadline = watch.patience(front.config(), owner).map(|patience| Instant::now() + patience);
    let mut progress = watch.begin(hub, owner, &mut out)?;
    let mut next_heartbeat = Instant::now() + HEARTBEAT_INTERVAL;
    while progress == Progress::Waiting {
        if !out.is_empty() && stream.send(std::mem::take(&mut out).into()).await.is_err() {
            return Ok(Progress::Ended);
        }
        progress = tokio::select! {
            event = source.recv() => match event {
                Ok(event) => watch.on_event(hub, owner, &event, &mut out)?,
                Err(_) => watch.give_up("The server is too busy to wait for the answer.".into()),
            },
            () = stream.closed() => Progress::Ended,
            _ = phase.wait_for(|&phase| phase > Phase::Serving) => watch.give_up("The server is shutting down.".into()),
            () = sleep_until(deadline.map_or(next_heartbeat, |deadline| deadline.min(next_heartbeat))) => {
                next_heartbeat = Instant::now() + HEARTBEAT_INTERVAL;
                out.extend(HEARTBEAT);
                if deadline.is_some_and(|deadline| deadline <= Instant::now()) { watch.time_out(hub) } else { Progress::Waiting }
            }
        };
    }
    Ok(progress)
}

/// Starts to pass the store's events on to the streams, unless that is being done.
fn start_receiving(front: &Rc<Front>) -> io::Result<()> {
    if front.streams.is_receiving.get() {
        return Ok(());
    }
    let mut source = open_inbox(front)?;
    front.streams.is_receiving.set(true);
    let front = front.clone();
    tokio::task::spawn_local(async move {
        // A store that has been removed is opened anew.
        while let Ok(next) = receive(&front, source).await.and_then(|()| open_inbox(&front)).map_err(store_failed) {
            source = next;
        }
        front.streams.is_receiving.set(false);
    });
    Ok(())
}

fn open_inbox(front: &Front) -> io::Result<Box<dyn Inbox>> {
    front.owner.hub().store().inbox()
}

async fn receive(front: &Front, mut inbox: Box<dyn Inbox>) -> io::Result<()> {
    // A socket reads as a pipe does.
    let mut bell = pipe::Receiver::from_owned_fd_unchecked(inbox.as_fd().try_clone_to_owned()?)?;
    while inbox.is_current() {
        timeout(HEARTBEAT_INTERVAL, bell.read(&mut [0; 64])).await.ok().transpose()?;
        for event in Hub::events(&mut *inbox) {
            front.streams.pass_on(event);
            // Lets the streams keep up with a burst.
            tokio::task::yield_now().await;
        }
    }
    Ok(())
}
