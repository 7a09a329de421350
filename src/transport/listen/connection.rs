//! One client connection: HTTP by hyper, and the timeouts around it.

use std::cell::Cell;
use std::convert::Infallible;
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::time::{Instant, sleep_until, timeout};

use super::board::Flag;
use super::front::{Front, Phase};
use super::job::{Presence, Response};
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
        self.presence.raise(Flag::ClientGone);
    }
}

/// How hyper's part in a connection ended.
enum Ending {
    Closed,
    Broken,
    Detached(Box<Response>),
}

pub async fn serve(front: Rc<Front>, site: service::Site, mut socket: impl AsyncRead + AsyncWrite + Unpin) {
    // Each stage is boxed, so that a connection keeps no memory for those that it is not in.
    match Box::pin(serve_requests(&front, site, &mut socket)).await {
        Ending::Closed => _ = timeout(LINGER, Box::pin(linger(&mut socket))).await,
        Ending::Broken => {}
        Ending::Detached(response) => _ = relay(&mut socket, response, front.options.idle_timeout).await,
    }
    front.connections.update(|count| count - 1);
    front.changed.notify_one();
}

async fn serve_requests(
    front: &Rc<Front>,
    site: service::Site,
    socket: &mut (impl AsyncRead + AsyncWrite + Unpin),
) -> Ending {
    let activity = Rc::new(Activity { state: Cell::new(State::Idle(Instant::now())), stalled_since: Cell::new(None) });
    let detached = &Cell::new(None);
    let service = service_fn(|request| {
        let answer = service::answer(front.clone(), site, activity.clone(), request);
        async move {
            let response = answer.await;
            if !response.body().is_long_lived {
                return Ok::<_, Infallible>(response);
            }
            detached.set(Some(Box::new(response)));
            std::future::pending().await
        }
    });
    let io = TokioIo::new(Watched { socket, activity: &activity });
    let mut connection = pin!(http1::Builder::new().max_buf_size(BUFFER_LIMIT).serve_connection(io, service));
    let mut phase = front.phase_changes();
    let (mut expired, mut draining) =
        (pin!(activity.expired(&front.options)), pin!(phase.wait_for(|&phase| phase > Phase::Serving)));
    let mut is_draining = false;
    poll_fn(|context| {
        if !is_draining && draining.as_mut().poll(context).is_ready() {
            is_draining = true;
            connection.as_mut().graceful_shutdown();
        }
        match (connection.as_mut().poll(context), detached.take()) {
            (_, Some(response)) => Poll::Ready(Ending::Detached(response)),
            (Poll::Ready(Ok(())), None) if !is_draining => Poll::Ready(Ending::Closed),
            (Poll::Ready(_), None) => Poll::Ready(Ending::Broken),
            (Poll::Pending, None) => expired.as_mut().poll(context).map(|()| Ending::Broken),
        }
    })
    .await
}

/// Sends a stream that ends with its connection. hyper would keep 16 KB of buffers for each idle one.
async fn relay(
    socket: &mut (impl AsyncRead + AsyncWrite + Unpin),
    response: Box<Response>,
    patience: Duration,
) -> io::Result<()> {
    let (head, mut body) = response.into_parts();
    let lines =
        head.headers.iter().flat_map(|(name, value)| [name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"]);
    let mut piece = Bytes::from(
        [b"HTTP/1.1 200 OK\r\nconnection: close\r\n".as_slice()]
            .into_iter()
            .chain(lines)
            .chain([b"\r\n".as_slice()])
            .collect::<Vec<_>>()
            .concat(),
    );
    drop(head);
    let mut unwanted = [0; 16];
    loop {
        timeout(patience, socket.write_all(&piece)).await??;
        piece = tokio::select! {
            frame = body.frame() => match frame {
                Some(Ok(frame)) => frame.into_data().unwrap_or_default(),
                _ => return socket.shutdown().await,
            },
            read = socket.read(&mut unwanted) => if read? == 0 { return Ok(()) } else { Bytes::new() },
        };
    }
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
