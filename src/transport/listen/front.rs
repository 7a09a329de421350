//! The front process, from start to stop. All of it runs on one thread.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, watch};
use tokio::task::{LocalSet, spawn_local};

use super::accept::Listener;
use super::job::Job;
use super::metrics::Metrics;
use super::pool::Pool;
use super::reload::{self, Watched};
use super::service::Site;
use super::streams::Streams;
use super::supervisor::{self, Supervisor};
use super::{Options, Owner};
use crate::dispatch::Config;
use crate::protocol::{Error, ErrorKind};
use crate::store::SWEEP_INTERVAL;
use crate::transport::process;
use crate::transport::tasks::Crew;

/// How long the errors for calls that were cut short get to leave.
const LAST_REPLIES: Duration = Duration::from_millis(250);
/// How often a draining server looks whether its tasks have ended.
const CREW_CHECK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Starting,
    Serving,
    /// No new requests; those in flight finish.
    Draining,
    Stopped,
}

pub struct Front {
    pub owner: Rc<dyn Owner>,
    pub options: Options,
    pub pool: RefCell<Pool>,
    pub supervisor: Supervisor,
    pub crew: Crew,
    pub streams: Streams,
    pub metrics: RefCell<Metrics>,
    pub watched: RefCell<Watched>,
    pub connections: Cell<usize>,
    pub bytes_being_read: Cell<usize>,
    /// Wakes the dispatcher.
    pub work: Notify,
    /// Wakes [`Front::until`].
    pub changed: Notify,
    phase: watch::Sender<Phase>,
    failure: Cell<Option<io::Error>>,
}

/// Serves until told to stop, or until no worker can be started.
pub fn run(owner: Rc<dyn Owner>, options: Options) -> io::Result<()> {
    process::raise_descriptor_limit();
    process::forget_stop_signal_handlers()?;
    let (pool, supervisor, streams, metrics, watched, connections, bytes_being_read, work, changed, failure) =
        Default::default();
    let phase = watch::Sender::new(Phase::Starting);
    let front = Rc::new(Front {
        crew: Crew::new(owner.hub().config.limits.task_workers, true),
        owner,
        options,
        pool,
        supervisor,
        streams,
        metrics,
        watched,
        connections,
        bytes_being_read,
        work,
        changed,
        phase,
        failure,
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = LocalSet::new().block_on(&runtime, serve(&front));
    process::forget_stop_signal_handlers().and(served)
}

async fn serve(front: &Rc<Front>) -> io::Result<()> {
    let (mut terminate, mut interrupt, mut hang_up) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?);
    let mut stop_requested = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    let listener = Listener::bind(&front.options.address)?;
    let url = listener.url("/mcp")?;
    if let Some(listener) = front.options.metrics.as_ref().map(Listener::bind).transpose()? {
        report!("metrics on {}", listener.url("/metrics")?);
        let front = front.clone();
        spawn_local(async move { listener.accept_all(&front, Site::Metrics).await });
    }
    spawn_local(dispatch(front.clone()));
    spawn_local(reload::watch(front.clone()));
    spawn_local(sweep(front.clone()));
    supervisor::reconcile(front);

    let serving = async {
        front.until(|| front.pool.borrow().ready_count() >= front.options.workers).await;
        front.phase.send_replace(Phase::Serving);
        report!("listening on {url} with {} workers", front.options.workers);
        listener.accept_all(front, Site::Mcp).await
    };
    let reloading = async {
        while hang_up.recv().await.is_some() {
            supervisor::reload(front);
        }
    };
    let mut phase = front.phase_changes();
    tokio::select! {
        () = serving => {}
        () = reloading => {}
        () = stop_requested() => { front.phase.send_replace(Phase::Draining); }
        _ = phase.wait_for(|&phase| phase == Phase::Stopped) => {}
    }
    drop(listener);
    front.crew.dismiss();

    // Asking a second time does not wait.
    let drained = async {
        front.until(|| front.connections.get() == 0 && front.pool.borrow().in_flight() == 0).await;
        while !front.crew.has_left() {
            tokio::time::sleep(CREW_CHECK).await;
        }
    };
    tokio::select! {
        _ = tokio::time::timeout(front.options.drain_timeout, drained) => {}
        () = stop_requested() => {}
    }
    if !front.crew.has_left() {
        report!("the tasks that are still running end with the server (drainTimeout)");
    }
    front.phase.send_replace(Phase::Stopped);
    supervisor::reconcile(front);
    front.work.notify_one();
    front.until(|| front.supervisor.children.get() == 0).await;
    let _ = tokio::time::timeout(LAST_REPLIES, front.until(|| front.connections.get() == 0)).await;
    front.failure.take().map_or(Ok(()), Err)
}

async fn sweep(front: Rc<Front>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        // A store that fails is reported by the calls that need it.
        let store = front.config().store().clone();
        let _ = tokio::task::spawn_blocking(move || store.sweep()).await;
    }
}

/// Runs after the tasks that were ready before it, so it hands out all that they brought as one batch.
async fn dispatch(front: Rc<Front>) {
    loop {
        front.work.notified().await;
        if front.phase() == Phase::Stopped {
            let error = Error::new(ErrorKind::Busy, "The server is shutting down.");
            front
                .pool
                .borrow_mut()
                .take_queue()
                .into_iter()
                .for_each(|job| job.fail(&error, &front.config().allowed_origins));
        }
        front.pool.borrow_mut().dispatch();
        if front.phase() > Phase::Serving {
            front.changed.notify_one();
        }
    }
}

impl Front {
    pub fn config(&self) -> &Config {
        self.owner.hub().config
    }

    pub fn phase(&self) -> Phase {
        *self.phase.borrow()
    }

    pub fn phase_changes(&self) -> watch::Receiver<Phase> {
        self.phase.subscribe()
    }

    #[inline]
    pub fn submit(&self, job: Job) {
        self.pool.borrow_mut().push(job);
        self.work.notify_one();
    }

    /// Stops the server. The first reason given is what `listen()` throws.
    pub fn fail(&self, reason: io::Error) {
        self.failure.set(self.failure.take().or(Some(reason)));
        self.phase.send_replace(Phase::Stopped);
        self.work.notify_one();
    }

    async fn until(&self, condition: impl Fn() -> bool) {
        while !condition() {
            self.changed.notified().await;
        }
    }
}
