//! A worker: takes requests from the front, one at a time, and runs them through the pipeline.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;

use super::Options;
use super::board::{Board, Flag, Ticket};
use super::frame::{self, Fields, Kind, NO_TICKET};
use crate::dispatch::{Host, Record, Waiting};
use crate::transport::http::{Body, Connection, Endpoint, Head, Request, Stream};
use crate::transport::process;

pub const ROLE: &str = "worker";

/// The buffer for jobs returns to this size after a large one.
const BUFFER: usize = 64 << 10;

/// What a worker needs to know of the script that it is part of.
pub trait Script {
    fn memory_used(&self) -> usize;

    /// Runs `work`, and then puts back what that has changed in the process. Also says whether all could be.
    fn call<T>(&self, message: &[u8], work: impl FnOnce() -> T) -> (T, bool);

    /// The files that it has loaded, if they are more than `known`.
    fn files(&self, known: usize) -> Option<Vec<Vec<u8>>>;
}

pub struct Worker {
    socket: UnixStream,
    board: Board,
    out: RefCell<Vec<u8>>,
}

impl Worker {
    /// The link to the front, if this process was started as one of its workers.
    pub fn inherit() -> io::Result<Option<Worker>> {
        let Some([socket, board]) = process::inherited(ROLE) else { return Ok(None) };
        Ok(Some(Worker { socket: socket.into(), board: Board::open(&board.into())?, out: RefCell::default() }))
    }

    /// Serves until the front lets this worker go, or it has reached a cap.
    pub fn serve<H: Host>(self, endpoint: &Endpoint<'_, H>, options: &Options, script: &impl Script) -> io::Result<()> {
        // A service manager signals every process. It is for the front to decide when a worker stops.
        process::disregard_stop_signals()?;
        process::notice_forks();
        // On busy cores the front then finishes its round first, so jobs and replies travel in batches.
        process::wake_gently();
        let (mut input, mut start, mut end) = (vec![0; BUFFER], 0, 0);
        let (mut served, mut known_files) = (0, 0);
        let mut report_files = || {
            if let Some(files) = options.watch.as_ref().and_then(|_| script.files(known_files)) {
                known_files = files.len();
                self.send(Kind::Files, NO_TICKET, |out| files.iter().for_each(|file| frame::field(out, file)));
            }
        };
        report_files();
        self.send(Kind::Ready, NO_TICKET, |_| {});
        loop {
            let needed = frame::length(&input[start..end]).unwrap_or(4);
            if end - start >= needed {
                let (_, ticket, fields) = frame::read(&input[start..start + needed]).ok_or(ErrorKind::InvalidData)?;
                start += needed;
                if self.board.take(ticket) {
                    let is_clean = self.run(endpoint, options, script, ticket, fields)?;
                    report_files();
                    served += 1;
                    if !is_clean
                        || process::is_fork()
                        || Some(served) == options.most_requests
                        || options.most_memory.is_some_and(|most| script.memory_used() > most)
                    {
                        return Ok(());
                    }
                }
                continue;
            }
            input.copy_within(start..end, 0);
            (start, end) = (0, end - start);
            input.resize(needed.max(BUFFER), 0);
            input.shrink_to_fit();
            match (&self.socket).read(&mut input[end..]) {
                Ok(0) => return Ok(()),
                Ok(read) => end += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => endpoint.pipeline.host.heed_signals(),
                Err(error) if error.kind() == ErrorKind::ConnectionReset => return Ok(()),
                Err(error) => return Err(error),
            }
        }
    }

    /// Says whether the process is fit for another call.
    fn run<H: Host>(
        &self,
        endpoint: &Endpoint<'_, H>,
        options: &Options,
        script: &impl Script,
        ticket: Ticket,
        mut fields: Fields<'_>,
    ) -> io::Result<bool> {
        let waiting: Option<Box<Waiting>> =
            Some(fields.take_next()).filter(|json| !json.is_empty()).map(serde_json::from_slice).transpose()?;
        let client =
            Relay { worker: self, ticket, measures: options.metrics.is_some(), is_open: Cell::new(waiting.is_some()) };
        let (response, is_clean) = fields.with_request(|request: &Request<'_>| {
            script.call(request.body, || match waiting {
                Some(waiting) => endpoint.resume(request, &client, Some(waiting)),
                None => endpoint.respond(request, Some(&client)),
            })
        });
        match response.body {
            Body::Bytes(bytes) => client.finish(&response.head, &bytes),
            Body::Stream(stream) => {
                let Stream::Watching { events, watch, owner, .. } = *stream else {
                    unreachable!("a live connection holds no events back")
                };
                let watch = serde_json::to_vec(&(watch, owner))?;
                self.send(Kind::Watch, ticket, |out| {
                    [events, watch].iter().for_each(|field| frame::field(out, field));
                    frame::head_fields(out, &response.head);
                });
            }
        }
        Ok(is_clean)
    }

    /// Says whether the front is still there. If not, the next read ends this worker.
    #[inline]
    fn send(&self, kind: Kind, ticket: Ticket, write: impl FnOnce(&mut Vec<u8>)) -> bool {
        let mut out = self.out.borrow_mut();
        frame::write(&mut out, kind, ticket, write);
        let is_sent = !process::is_fork() && (&self.socket).write_all(&out).is_ok();
        out.clear();
        out.shrink_to(BUFFER);
        is_sent
    }
}

/// The client of a job, through the front.
struct Relay<'a> {
    worker: &'a Worker,
    ticket: Ticket,
    measures: bool,
    is_open: Cell<bool>,
}

impl Connection for Relay<'_> {
    fn open(&self, head: &Head) -> bool {
        if !self.is_open.replace(true) {
            self.worker.send(Kind::Open, self.ticket, |out| frame::head_fields(out, head));
        }
        true
    }

    fn is_open(&self) -> bool {
        self.is_open.get()
    }

    fn write(&self, bytes: &[u8]) -> bool {
        self.is_closed() == Some(false) && self.worker.send(Kind::Chunk, self.ticket, |out| frame::field(out, bytes))
    }

    fn is_closed(&self) -> Option<bool> {
        Some(self.worker.board.has(Flag::ClientGone, self.ticket))
    }

    fn is_cancelled(&self) -> bool {
        self.worker.board.has(Flag::Cancelled, self.ticket)
    }

    fn runs_tasks(&self) -> bool {
        true
    }

    fn offer_task(&self, id: &str) {
        // It leaves with the reply.
        frame::write(&mut self.worker.out.borrow_mut(), Kind::Task, NO_TICKET, |out| frame::field(out, id.as_bytes()));
    }

    fn measures(&self) -> bool {
        self.measures
    }

    fn measure(&self, record: &Record<'_>) {
        let nanoseconds = (record.duration.as_nanos() as u64).to_le_bytes();
        let texts = [record.request.method_name, record.definition.unwrap_or_default(), record.verdict.as_str()];
        if self.measures {
            // It leaves with the reply.
            frame::write(&mut self.worker.out.borrow_mut(), Kind::Sample, NO_TICKET, |out| {
                texts
                    .map(str::as_bytes)
                    .into_iter()
                    .chain([&nanoseconds[..]])
                    .for_each(|field| frame::field(out, field));
            });
        }
    }

    fn finish(&self, head: &Head, body: &[u8]) {
        self.worker.send(Kind::Finish, self.ticket, |out| {
            frame::field(out, body);
            frame::head_fields(out, head);
        });
    }
}
