//! The messages between the front and a worker: a short header, then fields that each start with their length.

use smallvec::SmallVec;

use super::board::Ticket;
use crate::protocol::Headers;
use crate::transport::http::{Head, Request};

/// The length of the rest, the kind, the ticket's place and its id.
const HEADER: usize = 4 + 1 + 1 + 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// To the worker. Fields: the waiting call to go on from, if any; then a request.
    Job,
    /// The script has reached `listen()`.
    Ready,
    /// Fields: the paths of the files that the script has loaded.
    Files,
    /// Starts a stream. Fields: a head.
    Open,
    /// Fields: part of a stream.
    Chunk,
    /// Ends a job. Fields: the body, or the rest of the stream; then a head.
    Finish,
    /// Ends a job, and leaves its stream to the front. Fields: the first events, the watch and its owner; then a head.
    Watch,
    /// Fields: a call's method, definition, outcome and nanoseconds.
    Sample,
    /// Fields: the id of a task that is ready to run.
    Task,
}

const KINDS: [Kind; 9] =
    [Kind::Job, Kind::Ready, Kind::Files, Kind::Open, Kind::Chunk, Kind::Finish, Kind::Watch, Kind::Sample, Kind::Task];

/// For frames that concern no job.
pub const NO_TICKET: Ticket = Ticket { id: 0, place: 0 };

/// Appends a frame with the fields that `write` adds.
#[inline]
pub fn write(out: &mut Vec<u8>, kind: Kind, ticket: Ticket, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend_from_slice(&[0, 0, 0, 0, kind as u8, ticket.place]);
    out.extend_from_slice(&ticket.id.to_le_bytes());
    write(out);
    let len = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&len.to_le_bytes());
}

#[inline]
pub fn field(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

pub fn head_fields(out: &mut Vec<u8>, head: &Head) {
    field(out, &head.status.to_le_bytes());
    for (name, value) in &head.headers {
        field(out, name.as_bytes());
        field(out, value.as_bytes());
    }
}

pub fn request_fields(request: &http::request::Parts, body: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(body.len() + 640);
    for part in [request.method.as_str().as_bytes(), request.uri.path().as_bytes(), body] {
        field(&mut out, part);
    }
    for (name, value) in &request.headers {
        field(&mut out, name.as_str().as_bytes());
        field(&mut out, value.as_bytes());
    }
    out
}

/// How long the frame at the start of `bytes` is, once that has arrived.
#[inline]
pub fn length(bytes: &[u8]) -> Option<usize> {
    bytes.first_chunk().map(|len| 4 + u32::from_le_bytes(*len) as usize)
}

/// Splits one whole frame.
#[inline]
pub fn read(frame: &[u8]) -> Option<(Kind, Ticket, Fields<'_>)> {
    let (header, fields) = frame.split_first_chunk::<HEADER>()?;
    let ticket = Ticket { place: header[5], id: u64::from_le_bytes(*header.last_chunk()?) };
    Some((*KINDS.get(usize::from(header[4]))?, ticket, Fields(fields)))
}

pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let (field, rest) = self.0.split_at_checked(length(self.0)?)?;
        self.0 = rest;
        Some(&field[4..])
    }
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn take_next(&mut self) -> &'a [u8] {
        self.next().unwrap_or_default()
    }

    #[inline]
    pub fn pairs(mut self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        std::iter::from_fn(move || self.next().zip(self.next()))
    }

    /// Reads what [`request_fields`] wrote.
    #[inline]
    pub fn with_request<T>(mut self, work: impl FnOnce(&Request<'_>) -> T) -> T {
        let (method, path, body) = (self.take_next(), self.take_next(), self.take_next());
        let headers: SmallVec<[_; 16]> = self.pairs().collect();
        work(&Request { method, path, headers: Headers(&headers), body })
    }
}
