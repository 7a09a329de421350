//! One client connection: HTTP by hyper, and the timeouts around it.

use std::cell::Cell;
use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::time::{Instant, sleep_until, timeout};

use super::front::{Front, Phase};
use super::job::Presence;
use super::{Options, service};

/// The most that a request's head may take, and that a connection buffers in either direction.
const BUFFER_LIMIT: usize = 64 << 10;

/// How long the rest of a refused body is read and dropped, so that closing does not reset the refusal.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum State {
    Idle(Instant),
    ReadingHead(Instant),
    Busy,
}

/// Noted as it happens and judged by one lazy timer, which is cheaper than a timer for each step.
pub struct Activity {
    state: Cell<State>,
    stalled_since: Cell<Option<Instant>>,
}

impl Activity {
    fn deadline(&self, options: &Options) -> Option<Instant> {
        let by_state = match self.state.get() {
            State::Idle(since) => Some(since + options.idle_timeout),
            State::ReadingHead(since) => Some(since + options.read_timeout),
            State::Busy => None,
        };
        self.stalled_since.get().map(|since| since + options.idle_timeout).or(by_state)
    }

    async fn expired(&self, options: &Options) {
        loop {
            // No deadline that is set from now on can come before this.
            let soonest = Instant::now() + options.read_timeout.min(options.idle_timeout);
            match self.deadline(options) {
                Some(deadline) if deadline <= Instant::now() => return,
                deadline => sleep_until(deadline.map_or(soonest, |deadline| deadline.min(soonest))).await,
            }
        }
    }
}

/// A request that is being answered. If it is dropped before its job is done, the client has gone.
pub struct Busy {
    activity: Rc<Activity>,
    presence: Rc<Presence>,
}

impl Busy {
    pub fn new(activity: Rc<Activity>) -> Self {
        activity.state.set(State::Busy);
        Self { activity, presence: Rc::default() }
    }

    pub fn presence(&self) -> Rc<Presence> {
        self.presence.clone()
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.activity.state.set(State::Idle(Instant::now()));
        self.presence.leave();
    }
}

pub async fn serve(front: Rc<Front>, mut socket: impl AsyncRead + AsyncWrite + Unpin) {
    let activity = Rc::new(Activity { state: Cell::new(State::Idle(Instant::now())), stalled_since: Cell::new(None) });
    let has_ended_well = {
        let service = service_fn(|request| {
            let answer = service::answer(front.clone(), activity.clone(), request);
            async move { Ok::<_, Infallible>(answer.await) }
        });
        let io = TokioIo::new(Watched { socket: &mut socket, activity: &activity });
        let mut connection = pin!(http1::Builder::new().max_buf_size(BUFFER_LIMIT).serve_connection(io, service));
        let (mut expired, mut phase) = (pin!(activity.expired(&front.options)), front.phase_changes());
        let mut draining = pin!(phase.wait_for(|&phase| phase > Phase::Serving));
        let mut is_draining = false;
        loop {
            tokio::select! {
                biased;
                ended = &mut connection => break ended.is_ok() && !is_draining,
                () = &mut expired => break false,
                _ = &mut draining, if !is_draining => {
                    is_draining = true;
                    connection.as_mut().graceful_shutdown();
                }
            }
        }
    };
    if has_ended_well {
        let _ = timeout(LINGER, Box::pin(linger(&mut socket))).await;
    }
    front.connections.update(|count| count - 1);
    front.changed.notify_one();
}

async fn linger(socket: &mut (impl AsyncRead + AsyncWrite + Unpin)) -> io::Result<()> {
    socket.shutdown().await?;
    let mut unwanted = [0; 8192];
    while socket.read(&mut unwanted).await? > 0 {}
    Ok(())
}

/// A socket that reports to its connection's [`Activity`].
struct Watched<'a, S> {
    socket: &'a mut S,
    activity: &'a Activity,
}

impl<S> Watched<'_, S> {
    fn note_write<T>(&self, written: Poll<T>) -> Poll<T> {
        let stalled = &self.activity.stalled_since;
        stalled.set(written.is_pending().then(|| stalled.get().unwrap_or_else(Instant::now)));
        written
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<'_, S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut *self.socket).poll_read(context, buffer);
        if read.is_ready() && matches!(self.activity.state.get(), State::Idle(_)) {
            self.activity.state.set(State::ReadingHead(Instant::now()));
        }
        read
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<'_, S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut *self.socket).poll_write(context, bytes);
        self.note_write(written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut *self.socket).poll_write_vectored(context, pieces);
        self.note_write(written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.socket).poll_shutdown(context)
    }
}
