//! Memory that the front shares with one worker, to agree on which jobs it has started.
//!
//! The front sends jobs in batches, since a round trip for each would cost more than most handlers do.
//! A job is the worker's only once it has claimed it here. Until then the front can take it back, so it
//! never waits behind a slow call, and is never lost with a worker that did not start it.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::MmapRaw;

/// How many jobs one worker can be offered at once.
pub const PLACES: usize = 64;

/// Job ids start at 1.
const NONE: u64 = 0;

#[repr(C)]
struct Layout {
    /// The job on offer at each place.
    offered: [AtomicU64; PLACES],
    /// For each kind of [`Flag`], the job at each place that has it.
    flagged: [[AtomicU64; PLACES]; 2],
}

#[derive(Clone, Copy)]
pub enum Flag {
    ClientGone,
    Cancelled,
}

pub struct Board(MmapRaw);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ticket {
    pub id: u64,
    pub place: u8,
}

impl Board {
    pub fn create() -> io::Result<(Board, File)> {
        let file = tempfile::tempfile()?;
        file.set_len(size_of::<Layout>() as u64)?;
        Ok((Board::open(&file)?, file))
    }

    pub fn open(file: &File) -> io::Result<Board> {
        let memory = MmapRaw::map_raw(file)?;
        if memory.len() == size_of::<Layout>() {
            Ok(Board(memory))
        } else {
            Err(io::Error::other("the front is another version of roxy: restart it"))
        }
    }

    fn layout(&self) -> &Layout {
        // SAFETY: the mapping is page-aligned and of this size, and holds only atomics, valid for any bits.
        unsafe { &*self.0.as_ptr().cast() }
    }

    pub fn offer(&self, ticket: Ticket) {
        self.layout().offered[usize::from(ticket.place)].store(ticket.id, Ordering::Release);
    }

    /// Takes the job off the board. Of the worker and the front, one alone succeeds.
    pub fn take(&self, ticket: Ticket) -> bool {
        self.layout().offered[usize::from(ticket.place)]
            .compare_exchange(ticket.id, NONE, Ordering::AcqRel, Ordering::Acquire)
            .is_ok()
    }

    pub fn raise(&self, flag: Flag, ticket: Ticket) {
        self.layout().flagged[flag as usize][usize::from(ticket.place)].store(ticket.id, Ordering::Relaxed);
    }

    pub fn has(&self, flag: Flag, ticket: Ticket) -> bool {
        self.layout().flagged[flag as usize][usize::from(ticket.place)].load(Ordering::Relaxed) == ticket.id
    }
}
