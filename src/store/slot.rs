//! A cap on how many of an application's processes may be held by one kind of work at once.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;

use super::StateDir;
use super::state_dir::create_private;

/// A lock on one of a fixed set of files. The system frees it however its process ends.
pub struct Slot {
    _lock: File,
}

impl Slot {
    /// One of the `cap` slots of a `kind`, if any is free.
    pub fn take(state: &StateDir, kind: &str, cap: usize) -> io::Result<Option<Slot>> {
        let directory = state.open()?.join(kind);
        create_private(&directory)?;
        for number in 0..cap {
            let file = OpenOptions::new().append(true).create(true).open(directory.join(number.to_string()))?;
            match file.try_lock() {
                Ok(()) => return Ok(Some(Slot { _lock: file })),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(None)
    }
}
