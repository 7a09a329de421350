//! Starts workers, relays what they say, and replaces them when they end.

use std::cell::Cell;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::process::Child;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::board::Board;
use super::frame::{self, Kind};
use super::front::{Front, Phase};
use super::job::Job;
use super::pool::Stage;
use super::{streams, worker};
use crate::dispatch::Verdict;
use crate::protocol::{self, Error, ErrorKind, Method, excerpt};
use crate::transport::children::Children;
use crate::transport::process;

const BOOT_TIMEOUT: Duration = Duration::from_secs(60);
/// For a worker's shutdown functions and destructors.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long to wait before trying again to replace a worker, while others still serve.
const RETRY_DELAY: Duration = Duration::from_secs(5);
const READ_SIZE: usize = 64 << 10;

#[derive(Default)]
pub struct Supervisor {
    /// Workers of an earlier one are retired as those of this one become ready.
    generation: Cell<u64>,
    is_backing_off: Cell<bool>,
    /// Processes that have not been waited for.
    pub children: Cell<usize>,
}

/// Replaces every worker.
pub fn reload(front: &Rc<Front>) {
    front.supervisor.generation.update(|generation| generation + 1);
    front.supervisor.is_backing_off.set(false);
    reconcile(front);
}

/// Starts and retires workers until the right ones are running.
pub fn reconcile(front: &Rc<Front>) {
    let (generation, wanted) =
        (front.supervisor.generation.get(), if front.phase() == Phase::Stopped { 0 } else { front.options.workers });
    let missing = {
        let mut pool = front.pool.borrow_mut();
        let mut surplus = pool.ready_count().saturating_sub(wanted);
        for member in pool.members.iter_mut().filter(|member| wanted == 0 || member.generation != generation) {
            if member.stage == Stage::Booting || (member.stage == Stage::Ready && surplus > 0) {
                surplus -= usize::from(member.stage == Stage::Ready);
                member.stage = Stage::Retiring;
                member.wake.notify_one();
            }
        }
        wanted.saturating_sub(
            pool.members
                .iter()
                .filter(|member| member.generation == generation && member.stage != Stage::Retiring)
                .count(),
        )
    };
    for _ in (0..missing).take_while(|_| !front.supervisor.is_backing_off.get() && front.phase() != Phase::Stopped) {
        if let Err(error) = spawn(front, generation) {
            failed_to_boot(front, &error.to_string());
        }
    }
}

fn spawn(front: &Rc<Front>, generation: u64) -> io::Result<()> {
    let ((ours, theirs), (board, board_file)) = (std::os::unix::net::UnixStream::pair()?, Board::create()?);
    let mut command = process::relaunch(worker::ROLE, &[theirs.as_fd(), board_file.as_fd()])?;
    // In a group of its own, so that Ctrl-C reaches the front alone, which lets calls finish.
    process::end_with_parent(command.stdin(Stdio::null()).process_group(0));
    let child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
    ours.set_nonblocking(true)?;
    let (socket, wake) = (UnixStream::from_std(ours)?, Rc::new(Notify::new()));
    let id = front.pool.borrow_mut().enlist(generation, board, wake.clone());
    front.supervisor.children.update(|count| count + 1);
    tokio::task::spawn_local(attend(front.clone(), id, child, socket, wake));
    Ok(())
}

/// A broken script must not make the server loop, nor take working workers down.
fn failed_to_boot(front: &Rc<Front>, reason: &str) {
    let is_alone = front.pool.borrow().ready_count() == 0 && front.options.watch.is_none();
    if front.phase() == Phase::Starting || is_alone {
        return front.fail(io::Error::other(format!("a worker failed to start: {reason}")));
    }
    if !front.supervisor.is_backing_off.replace(true) {
        report!("a new worker failed to start, so the running ones stay: {reason}");
        let generation = front.supervisor.generation.get();
        front.pool.borrow_mut().members.iter_mut().for_each(|member| member.generation = generation);
        let front = front.clone();
        tokio::task::spawn_local(async move {
            sleep(RETRY_DELAY).await;
            front.supervisor.is_backing_off.set(false);
            reconcile(&front);
        });
    }
}

/// Sees one worker through its life.
async fn attend(front: Rc<Front>, id: u64, mut child: Child, socket: UnixStream, wake: Rc<Notify>) {
    let (reader, writer) = socket.into_split();
    let writing = tokio::task::spawn_local(write_jobs(front.clone(), id, writer, wake));
    let overdue = tokio::select! {
        biased;
        () = read_frames(&front, id, reader) => None,
        limit = overdue(&front, id) => Some(Error::timed_out(limit)),
        () = outlasts_drain(&front, id) => Some(Error::new(ErrorKind::Internal, "The call was stopped, since the server is shutting down (drainTimeout).")),
        // A process that it forked can keep the socket open. What it sent last is read in the meantime.
        () = async { _ = child.wait().await; sleep(Duration::from_millis(100)).await } => None,
    };
    writing.abort();
    if overdue.is_some() {
        // It must be dead before its jobs are judged, or it could still claim one.
        let busy_for = front.pool.borrow_mut().member(id).and_then(|member| member.busy_for());
        let children = child.id().zip(busy_for).map(|(worker, busy_for)| Children::stop(worker, busy_for));
        let _ = child.kill().await;
        children.into_iter().for_each(Children::kill);
    }
    let (stage, busy_for) = front.pool.borrow_mut().member(id).map(|member| (member.stage, member.busy_for())).unzip();
    let started = front.pool.borrow_mut().discharge(id);
    let (was_running, error) = (!started.is_empty(), overdue.clone().unwrap_or_else(Error::crashed));
    let call = started.first().and_then(|job| count_as_failed(&front, job, busy_for.flatten().unwrap_or_default()));
    let call = call.unwrap_or_default();
    started.into_iter().for_each(|job| job.fail(&error, &front.config().allowed_origins));
    front.work.notify_one();
    if stage != Some(Stage::Booting) {
        reconcile(&front);
    }

    if timeout(EXIT_TIMEOUT, child.wait()).await.is_err() {
        let _ = child.kill().await;
    }
    let status = child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
    match (stage, overdue) {
        (Some(Stage::Booting), Some(_)) => failed_to_boot(&front, "it did not reach listen() in time"),
        (Some(Stage::Booting), None) => failed_to_boot(&front, &format!("the script ended before listen() ({status})")),
        (_, Some(error)) => report!("a worker was killed: {}{call}", error.message),
        (_, None) if was_running => report!("a worker ended during a call ({status}), and was replaced.{call}"),
        _ => {}
    }
    front.supervisor.children.update(|count| count - 1);
    front.changed.notify_one();
}

/// Counts the call that a worker did not live to report, and gives a sentence that names it.
fn count_as_failed(front: &Front, job: &Job, duration: Duration) -> Option<String> {
    let count = |message: &protocol::Request<'_>| {
        // Only the worker knew which names are real, and a client must not be able to add series.
        let method = if message.method == Method::Other { "" } else { message.method_name };
        front.metrics.borrow_mut().count(method, "", Verdict::Failed.as_str(), duration);
        let call = format!("{} {}", message.method_name, message.target.unwrap_or_default());
        Some(format!(" The call was {:?}.", excerpt(call.trim_end())))
    };
    let depth = front.config().limits.depth;
    job.with_request(|request| protocol::Request::glance(request.body, depth, Some(&request.headers), count))
}

async fn outlasts_drain(front: &Front, id: u64) {
    let _ = front.phase_changes().wait_for(|&phase| phase == Phase::Stopped).await;
    if front.pool.borrow_mut().member(id).is_none_or(|member| member.is_idle()) {
        std::future::pending().await
    }
}

/// Returns the limit once the worker has exceeded it, in booting or in a call.
async fn overdue(front: &Front, id: u64) -> Duration {
    let born = Instant::now();
    loop {
        let timed = front.pool.borrow_mut().member(id).and_then(|member| match member.stage {
            Stage::Booting => Some((BOOT_TIMEOUT, born.elapsed())),
            _ => Some((front.config().limits.call_timeout?, member.busy_for().unwrap_or_default())),
        });
        match timed {
            Some((limit, elapsed)) if elapsed >= limit => return limit,
            Some((limit, elapsed)) => {
                sleep((limit - elapsed).min(front.config().limits.call_timeout.unwrap_or(limit))).await
            }
            None => std::future::pending().await,
        }
    }
}

async fn write_jobs(front: Rc<Front>, id: u64, mut socket: OwnedWriteHalf, wake: Rc<Notify>) {
    let mut frames = Vec::new();
    loop {
        wake.notified().await;
        match front.pool.borrow_mut().member(id) {
            // Closing our end is what tells the worker to exit.
            Some(member) if member.stage == Stage::Retiring && member.is_idle() => return,
            Some(member) => std::mem::swap(&mut member.outbox, &mut frames),
            None => return,
        }
        if socket.write_all(&frames).await.is_err() {
            return;
        }
        frames.clear();
        frames.shrink_to(READ_SIZE);
    }
}

async fn read_frames(front: &Rc<Front>, id: u64, mut socket: OwnedReadHalf) {
    let mut received = BytesMut::new();
    loop {
        let missing = frame::length(&received).unwrap_or(0).saturating_sub(received.len());
        if received.capacity() - received.len() < missing.max(READ_SIZE / 8) {
            received.reserve(missing.max(READ_SIZE));
        }
        if !matches!(socket.read_buf(&mut received).await, Ok(1..)) {
            return;
        }
        let now = Instant::now();
        while let Some(len) = frame::length(&received).filter(|&len| len <= received.len()) {
            if let Some((stream, piece)) = on_frame(front, id, &received.split_to(len).freeze(), now) {
                // While a slow reader holds this up, the worker blocks in turn.
                let _ = stream.send(piece).await;
            }
        }
        front.work.notify_one();
    }
}

/// Returns a piece of a stream that is still to be sent.
#[inline]
fn on_frame(
    front: &Rc<Front>,
    id: u64,
    bytes: &Bytes,
    now: Instant,
) -> Option<(tokio::sync::mpsc::Sender<Bytes>, Bytes)> {
    let (kind, ticket, mut fields) = frame::read(bytes)?;
    let mut pool = front.pool.borrow_mut();
    let member = pool.member(id)?;
    match kind {
        Kind::Finish => {
            let body = bytes.slice_ref(fields.take_next());
            member.release(ticket, now)?.finish(fields, body);
        }
        Kind::Open => member.job(ticket)?.open(fields, false),
        // A copy, so that a stream that is slow to be read does not pin the whole buffer.
        Kind::Chunk => return Some((member.job(ticket)?.stream.clone()?, Bytes::copy_from_slice(fields.take_next()))),
        Kind::Watch => {
            let (events, watch, job) = (fields.take_next().to_vec(), fields.take_next(), member.release(ticket, now)?);
            drop(pool);
            streams::adopt(front, job, fields, events, serde_json::from_slice(watch).ok()?);
        }
        Kind::Files => front.watched.borrow_mut().add(fields),
        Kind::Ready if member.stage == Stage::Booting => {
            member.stage = Stage::Ready;
            let had_older = pool
                .members
                .iter()
                .any(|other| other.stage == Stage::Ready && other.generation != front.supervisor.generation.get());
            drop(pool);
            reconcile(front);
            let has_older = front
                .pool
                .borrow()
                .members
                .iter()
                .any(|other| other.stage == Stage::Ready && other.generation != front.supervisor.generation.get());
            if had_older && !has_older {
                report!("reloaded");
                front.crew.reload();
                front.streams.announce_reload();
            }
            front.changed.notify_one();
        }
        Kind::Sample => {
            let [method, name, outcome] = [(); 3].map(|()| String::from_utf8_lossy(fields.take_next()));
            let duration = Duration::from_nanos(u64::from_le_bytes(*fields.take_next().first_chunk()?));
            front.metrics.borrow_mut().count(&method, &name, &outcome, duration);
        }
        Kind::Task => {
            if let Err(error) = front.crew.offer(&String::from_utf8_lossy(fields.take_next())) {
                report!("a task could not be started: {error}");
            }
        }
        Kind::Ready | Kind::Job => {}
    }
    None
}
