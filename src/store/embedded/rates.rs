//! Counts calls in fixed windows, in a file that all of an application's processes share.
//!
//! The file is a hash table of fixed size, changed under a lock that the system frees if its holder dies.
//! That takes a few microseconds, where a transaction in the store would take longer than most calls.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use crate::store::{Allowance, Refusal, StateDir, unix_millis};

/// The name holds the version of the format: buckets of entries, each three little-endian `u64`s.
const FILE: &str = "rates-v1";
const BUCKETS: u64 = 16_384;
const ENTRIES_PER_BUCKET: usize = 16;
const ENTRY: usize = 24;

#[derive(Clone, Copy)]
struct Entry {
    key: u64,
    /// In Unix milliseconds.
    window_ends: u64,
    calls: u64,
}

pub struct RateTable(File);

impl RateTable {
    pub fn open(state: &StateDir) -> io::Result<Self> {
        File::options().read(true).write(true).create(true).truncate(false).open(state.open()?.join(FILE)).map(Self)
    }

    pub fn charge(&self, allowances: &[Allowance]) -> io::Result<Result<(), Refusal>> {
        let now = unix_millis();
        self.0.lock()?;
        let charged = self.charge_at(allowances, now);
        self.0.unlock().and(charged)
    }

    fn charge_at(&self, allowances: &[Allowance], now: u64) -> io::Result<Result<(), Refusal>> {
        let (mut longest_wait, mut first) = (None::<Refusal>, None);
        for allowance in allowances {
            let (offset, entry) = self.find(allowance, now)?;
            first.get_or_insert((offset, entry));
            let wait = Duration::from_millis(entry.window_ends - now);
            if entry.calls >= allowance.limit.calls && longest_wait.is_none_or(|(_, longest)| wait > longest) {
                longest_wait = Some((allowance.limit, wait));
            }
        }
        if let Some(refusal) = longest_wait {
            return Ok(Err(refusal));
        }
        for allowance in allowances {
            // Later ones are found again, since an earlier one may have taken their place.
            let (offset, entry) = first.take().map_or_else(|| self.find(allowance, now), Ok)?;
            self.0.write_all_at(
                [entry.key, entry.window_ends, entry.calls + 1].map(u64::to_le_bytes).as_flattened(),
                offset,
            )?;
        }
        Ok(Ok(()))
    }

    /// The allowance's running window, or a new one and the place for it.
    fn find(&self, allowance: &Allowance, now: u64) -> io::Result<(u64, Entry)> {
        let mut bucket = [0; ENTRY * ENTRIES_PER_BUCKET];
        let start = allowance.key % BUCKETS * bucket.len() as u64;
        // What lies past the end of the file is empty.
        let _ = self.0.read_at(&mut bucket, start)?;
        let window = allowance.limit.seconds * 1000;
        let entries = bucket.as_chunks::<ENTRY>().0.iter().zip((start..).step_by(ENTRY)).map(|(bytes, offset)| {
            let [key, window_ends, calls] = std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
            (offset, Entry { key, window_ends, calls: if window_ends > now { calls } else { 0 } })
        });
        // In a full bucket, the caller who is forgotten is the one who has called least.
        let (offset, entry) =
            entries.min_by_key(|(_, entry)| (entry.key != allowance.key, entry.calls)).expect("a bucket has entries");
        // A window that ends too far ahead is from before the clock was set back.
        let is_running = entry.key == allowance.key && (now + 1..=now + window + 1000).contains(&entry.window_ends);
        Ok((offset, if is_running { entry } else { Entry { key: allowance.key, window_ends: now + window, calls: 0 } }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::RateLimit;

    fn table() -> (tempfile::TempDir, RateTable) {
        let parent = tempfile::tempdir().unwrap();
        let table = RateTable::open(&StateDir::Given(parent.path().join("state"))).unwrap();
        (parent, table)
    }

    fn per_minute(calls: u64, key: u64) -> Allowance {
        Allowance { key, limit: RateLimit { calls, seconds: 60 } }
    }

    fn wait(table: &RateTable, allowances: &[Allowance], now: u64) -> Option<u128> {
        table.charge_at(allowances, now).unwrap().err().map(|(_, wait)| wait.as_millis())
    }

    #[test]
    fn a_window_starts_at_the_first_call() {
        let (_parent, table) = table();
        let waits = [1000, 2000, 3000, 60_999, 61_000].map(|now| wait(&table, &[per_minute(2, 1)], now));
        assert_eq!(waits, [None, None, Some(58_000), Some(1), None]);
    }

    #[test]
    fn a_refused_call_uses_up_no_other_allowance() {
        let (_parent, table) = table();
        let (wide, narrow) = (per_minute(2, 1), per_minute(1, 1 + BUCKETS));
        assert_eq!([(); 3].map(|()| wait(&table, &[wide, narrow], 1).is_none()), [true, false, false]);
        assert_eq!([(); 2].map(|()| wait(&table, &[wide], 1).is_none()), [true, false]);
    }

    #[test]
    fn a_crowd_does_not_free_a_caller_who_is_at_the_limit() {
        let (_parent, table) = table();
        let heavy = per_minute(2, 1);
        (0..2).for_each(|_| assert_eq!(wait(&table, &[heavy], 1), None));
        (1..100).for_each(|n| assert_eq!(wait(&table, &[per_minute(2, 1 + n * BUCKETS)], 1), None));
        assert!(wait(&table, &[heavy], 1).is_some());
    }
}
