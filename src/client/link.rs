//! What lies under one connection: its runtime, its mailbox and, over stdio, its process.

use std::cell::{OnceCell, RefCell};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use nix::sys::signal::SigSet;
use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio::task::{JoinSet, yield_now};
use tokio::time::{Interval, MissedTickBehavior, timeout};

use super::child::Child;
use super::host::Errand;
use super::mailbox::{Event, Mailbox};
use super::stdio::{Noise, Shortcut, Stdio};
use super::{Error, ErrorKind, Program};

/// How often a waiting caller looks at its deadlines, and lets the host handle signals.
const TICK: Duration = Duration::from_millis(20);

/// A local server often answers sooner than a sleeping process could be woken, so its caller stays up this long.
const VIGIL: Duration = Duration::from_micros(50);

/// How long a caller that is leaving waits for its cancellations to be sent.
const PARTING: Duration = Duration::from_millis(250);

pub struct Link {
    /// Taken only by `drop`.
    runtime: Option<Runtime>,
    pub mailbox: Arc<Mailbox>,
    ticks: RefCell<Interval>,
    /// Messages that nobody waits for.
    chores: RefCell<JoinSet<()>>,
    child: RefCell<Option<Child>>,
    pub shortcut: OnceCell<Shortcut>,
    noise: Arc<Mutex<Noise>>,
    owner: u32,
}

pub enum Turn<T> {
    Done(T),
    Event(Event),
    Tick,
}

impl Link {
    pub fn new() -> Result<Link, Error> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            // Its only threads resolve host names. PHP's signal handlers must not run on them.
            .on_thread_start(|| _ = SigSet::all().thread_block())
            .thread_keep_alive(Duration::ZERO)
            .build()
            .map_err(|error| Error::connection(format!("The client cannot start: {error}")))?;
        let mut ticks = runtime.block_on(async { tokio::time::interval_at(tokio::time::Instant::now() + TICK, TICK) });
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Link {
            runtime: Some(runtime),
            mailbox: Arc::default(),
            ticks: RefCell::new(ticks),
            chores: RefCell::default(),
            child: RefCell::default(),
            shortcut: OnceCell::new(),
            noise: Arc::default(),
            owner: std::process::id(),
        })
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("the link is alive")
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime().block_on(work)
    }

    /// Whether this is a forked process's copy, whose descriptors and server are still its parent's.
    pub fn is_inherited(&self) -> bool {
        self.owner != std::process::id()
    }

    pub fn start(&self, program: &Program, limit: usize) -> Result<Stdio, Error> {
        let failed = |error| {
            let place = program.directory.as_ref().map(|directory| format!(" in {directory:?}")).unwrap_or_default();
            Error::connection(format!("{:?} cannot be started{place}: {error}", program.path))
        };
        let (child, pipes) = Child::start(program).map_err(failed)?;
        self.child.replace(Some(child));
        let _inside = self.runtime().enter();
        let (stdio, shortcut) = Stdio::open(pipes, self.mailbox.clone(), self.noise.clone(), limit).map_err(failed)?;
        self.shortcut.get_or_init(|| shortcut);
        Ok(stdio)
    }

    /// Runs the connection until something happens. Events about other callers' requests are left for them.
    pub fn turn<T, S>(
        &self,
        state: &mut S,
        owns: impl Fn(&S, i64) -> bool,
        poll: impl Fn(&mut S, &mut Context<'_>) -> Poll<T>,
    ) -> Result<Turn<T>, Error> {
        if self.is_inherited() {
            return Err(Error::connection("This request belongs to the process that this one was forked from."));
        }
        let began = self.shortcut.get().map(|_| Instant::now());
        self.block_on(std::future::poll_fn(|context| {
            if self.ticks.borrow_mut().poll_tick(context).is_ready() {
                return Poll::Ready(Ok(Turn::Tick));
            }
            let mut mail = self.mailbox.open();
            let place = mail.events.iter().position(|event| event.request().is_none_or(|id| owns(state, id)));
            if let Some(event) = place.and_then(|place| mail.events.remove(place)) {
                return Poll::Ready(Ok(Turn::Event(event)));
            }
            mail.waker = Some(context.waker().clone());
            drop(mail);
            match poll(state, context) {
                Poll::Ready(outcome) => Poll::Ready(Ok(Turn::Done(outcome))),
                Poll::Pending => {
                    if began.is_some_and(|began| began.elapsed() < VIGIL) {
                        // Lets a server on this core run, then has the runtime look at the pipe without blocking.
                        std::thread::yield_now();
                        let _ = pin!(yield_now()).poll(context);
                    }
                    self.fault().map_or(Poll::Pending, |fault| Poll::Ready(Err(fault)))
                }
            }
        }))
    }

    pub fn fault(&self) -> Option<Error> {
        self.mailbox.open().fault.clone()
    }

    /// Takes in what has happened while nobody waited, such as the server closing an idle connection.
    pub fn catch_up(&self) {
        self.block_on(async {
            yield_now().await;
            yield_now().await;
        });
    }

    pub fn add_chore(&self, chore: impl Future<Output = ()> + Send + 'static) {
        if !self.is_inherited() {
            self.chores.borrow_mut().spawn_on(chore, self.runtime().handle());
        }
    }

    /// Nothing runs once the caller has left, so it first gives the chores a moment.
    pub fn finish_chores(&self) {
        let mut chores = self.chores.take();
        if !chores.is_empty() && !self.is_inherited() {
            let _ =
                self.block_on(async { timeout(PARTING, async { while chores.join_next().await.is_some() {} }).await });
            chores.detach_all();
            self.catch_up();
        }
    }

    /// Ends the server's process, whose input must be closed by now. A fault then says how it ended.
    pub fn stop_child(&self) {
        let Some(child) = self.child.take() else { return };
        let ending = self.block_on(child.stop());
        self.catch_up();
        if let Some((fault, ending)) = self.mailbox.open().fault.as_mut().zip(ending)
            && matches!(fault.kind, ErrorKind::Connection { .. })
        {
            fault.message = format!("The server {ending}.");
        }
    }

    /// Adds what the server has written besides its messages.
    pub fn explain(&self, mut error: Error) -> Error {
        if !self.is_inherited() {
            self.catch_up();
        }
        let noise = self.noise.lock();
        error.stderr = String::from_utf8_lossy(&noise.stderr).into_owned();
        if let Some(stray) = noise.stray.as_ref().filter(|_| !matches!(error.kind, ErrorKind::Server { .. })) {
            error.message = format!("{} Its output holds {stray}", error.message);
        }
        error
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget((self.runtime.take(), self.child.take()));
        } else if let Some(runtime) = self.runtime.take() {
            // Does not wait for a host name that is still being resolved.
            runtime.shutdown_background();
        }
    }
}

impl Errand<'_> {
    /// Waits for `work`, and serves the host meanwhile.
    pub(super) fn wait<T>(&self, link: &Link, work: impl Future<Output = T>) -> Result<T, Error> {
        let mut work = pin!(work);
        loop {
            match link.turn(&mut work, |_, _| false, |work, context| work.as_mut().poll(context))? {
                Turn::Done(outcome) => return Ok(outcome),
                Turn::Event(event) => self.attend(event)?,
                Turn::Tick => self.host.tick()?,
            }
            if self.is_late() {
                return Err(self.deadline.missed(None));
            }
        }
    }
}
