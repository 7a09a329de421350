//! The protocol's two descriptors, and the lines on them.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use crate::protocol::{Salvage, without_byte_order_mark};
use crate::transport::{process, wait};

/// What is read at once, and how much output may gather while more input is waiting.
const PIECE: usize = 64 << 10;

pub enum Line {
    Message(Arc<[u8]>),
    TooLarge(Salvage),
}

pub struct Wire {
    input: Arc<File>,
    output: File,
    longest_line: usize,
    /// Input. Before `start` it has been taken, and up to `scanned` the rest has no line break.
    received: Vec<u8>,
    start: usize,
    scanned: usize,
    /// Up to here, [`Wire::look_ahead`] has seen the input.
    previewed: usize,
    has_ended: bool,
    unsent: Vec<u8>,
}

impl Wire {
    pub fn new(input: OwnedFd, output: OwnedFd, longest_line: usize, received: Vec<u8>) -> Self {
        Self {
            input: Arc::new(input.into()),
            output: output.into(),
            longest_line,
            received,
            start: 0,
            scanned: 0,
            previewed: 0,
            has_ended: false,
            unsent: Vec::new(),
        }
    }

    /// Moves the protocol off the standard descriptors: what the script, its libraries or its children
    /// print goes to standard error from here on, and they read nothing.
    pub fn claim_standard_streams(longest_line: usize) -> io::Result<Self> {
        let (input, output) = (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
        process::divert_copies(output.as_fd(), &[input.as_fd(), output.as_fd()]);
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        nix::unistd::dup2_stdin(&nothing)?;
        nix::unistd::dup2_stdout(io::stderr())?;
        Ok(Self::new(input, output, longest_line, Vec::new()))
    }

    pub fn input_handle(&self) -> Arc<File> {
        self.input.clone()
    }

    pub fn descriptors(&self) -> [BorrowedFd<'_>; 2] {
        [self.input.as_fd(), self.output.as_fd()]
    }

    pub fn untaken(&self) -> &[u8] {
        &self.received[self.start..]
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Reads once. Blocks unless the input is readable.
    pub fn fill(&mut self) -> io::Result<()> {
        if self.start > self.received.len() / 2 {
            self.received.drain(..self.start);
            (self.scanned, self.previewed, self.start) =
                (self.scanned - self.start, self.previewed.saturating_sub(self.start), 0);
            self.received.shrink_to(self.received.len().max(PIECE) * 2);
        }
        let mut piece = [std::mem::MaybeUninit::uninit(); PIECE];
        match rustix::io::read(&*self.input, &mut piece).map_err(io::Error::from) {
            Ok((read, _)) => {
                self.has_ended = read.is_empty();
                self.received.extend_from_slice(read);
            }
            Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
            Err(error) if error.kind() == ErrorKind::ConnectionReset => self.has_ended = true,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// The next line that has arrived whole and is not blank.
    pub fn next_line(&mut self) -> io::Result<Option<Line>> {
        while self.start < self.received.len() {
            let line_break = memchr::memchr(b'\n', &self.received[self.scanned..]).map(|at| self.scanned + at);
            let end = line_break.unwrap_or(self.received.len());
            self.scanned = end;
            if line_break.is_none() && !self.has_ended {
                // One more for a carriage return.
                return if end - self.start > self.longest_line + 1 {
                    self.skip_long_line().map(Some)
                } else {
                    Ok(None)
                };
            }
            let line = self.received[self.start..end].trim_ascii_end();
            self.start = (end + 1).min(self.received.len());
            self.scanned = self.start;
            if !without_byte_order_mark(line).is_empty() {
                return Ok(Some(Line::Message(line.into())));
            }
        }
        Ok(None)
    }

    /// Reads past a line without keeping it. Some clients put the id at its very end.
    fn skip_long_line(&mut self) -> io::Result<Line> {
        let mut rest = BufReader::with_capacity(PIECE, RestOfLine { wire: self, is_over: false });
        let salvage = Salvage::of_stream(&mut rest);
        io::copy(&mut rest, &mut io::sink())?;
        Ok(Line::TooLarge(salvage))
    }

    /// Shows `take` each whole line that is waiting, once. A line that it takes is dropped from the input.
    pub fn look_ahead(&mut self, mut take: impl FnMut(&[u8]) -> bool) -> io::Result<()> {
        while !self.has_ended
            && self.untaken().len() <= self.longest_line
            && matches!(wait::readable([Some(self.input.as_fd())], Some(Duration::ZERO)), Ok([true]))
        {
            self.fill()?;
        }
        self.previewed = self.previewed.max(self.start);
        while let Some(len) = memchr::memchr(b'\n', &self.received[self.previewed..]) {
            let line = &mut self.received[self.previewed..][..len];
            if take(line) {
                line.fill(b' ');
            }
            self.previewed += len + 1;
        }
        Ok(())
    }

    pub fn send(&mut self, message: &[u8]) {
        self.unsent.extend_from_slice(message);
        self.unsent.push(b'\n');
    }

    pub fn flush_if_full(&mut self) -> io::Result<()> {
        if self.unsent.len() < PIECE { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let mut rest = &self.unsent[..];
        while !rest.is_empty() {
            match self.output.write(rest) {
                Ok(written) => rest = &rest[written..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => wait::writable(self.output.as_fd()),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.unsent.clear();
        self.unsent.shrink_to(PIECE * 4);
        Ok(())
    }
}

/// The input up to and including the next line break.
struct RestOfLine<'a> {
    wire: &'a mut Wire,
    is_over: bool,
}

impl Read for RestOfLine<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wire = &mut *self.wire;
        while !self.is_over && wire.untaken().is_empty() && !wire.has_ended {
            let _ = wait::readable([Some(wire.input.as_fd())], None);
            wire.fill()?;
        }
        let available = if self.is_over { &[] } else { &wire.untaken()[..wire.untaken().len().min(buffer.len())] };
        let len =
            memchr::memchr(b'\n', available).inspect(|_| self.is_over = true).map_or(available.len(), |at| at + 1);
        buffer[..len].copy_from_slice(&available[..len]);
        wire.start += len;
        wire.scanned = wire.start;
        Ok(len)
    }
}
