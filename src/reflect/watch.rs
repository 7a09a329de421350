//! Whether what was derived from some files still holds, by the rules that opcache follows.
//!
//! Timestamps alone cannot say: opcache may go on running a file's old code, or drop it in another
//! process. So the processes that share an opcache also share a [`Journal`] of what it has let go.

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicU64};

/// Paths that share a slot only cost each other a needless second look.
const SLOTS: usize = 8189;

/// When each path was last compiled or invalidated, in ticks. All zeroes is an empty journal.
#[repr(C)]
pub struct Journal {
    tick: AtomicU64,
    last_reset: AtomicU64,
    slots: [AtomicU64; SLOTS],
}

fn slot_of(path: &[u8]) -> usize {
    foldhash::quality::FixedState::default().hash_one(path) as usize % SLOTS
}

impl Journal {
    pub fn tick(&self) -> u64 {
        self.tick.load(SeqCst)
    }

    /// Notes a change to a file, and so to each directory above it.
    pub fn record(&self, path: &[u8]) {
        let tick = self.tick.fetch_add(1, SeqCst) + 1;
        for end in memchr::memchr_iter(b'/', path).chain([path.len()]) {
            self.slots[slot_of(&path[..end])].fetch_max(tick, SeqCst);
        }
    }

    pub fn record_reset(&self) {
        self.last_reset.fetch_max(self.tick.fetch_add(1, SeqCst) + 1, SeqCst);
    }
}

/// When PHP looks at a file again.
#[derive(Clone, Copy)]
pub enum Policy<'a> {
    EveryRequest,
    /// When opcache lets it go, and after `interval` seconds if it validates timestamps.
    Cached {
        journal: &'a Journal,
        interval: Option<i64>,
    },
}

/// A request, as it began. Code that it loads is at least this new.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub policy: Policy<'a>,
    /// Distinct for each request of the process.
    pub request: u64,
    pub tick: u64,
    /// In Unix seconds.
    pub time: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    identity: (u64, u64, u64),
    /// Of the inode, which unlike the modification time cannot be set back.
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(file: &std::fs::Metadata) -> Stamp {
        Stamp { identity: (file.dev(), file.ino(), file.len()), changed: (file.ctime(), file.ctime_nsec()) }
    }

    fn read(path: &[u8]) -> Option<Stamp> {
        std::fs::metadata(OsStr::from_bytes(path)).ok().as_ref().map(Stamp::of)
    }

    /// Whether the file was left alone for so long before `time` that a later change must show.
    pub fn is_older_than(self, time: i64) -> bool {
        self.changed.0 < time - 1
    }
}

/// How long something that was read at one moment may go without another look.
pub(super) struct Lease {
    tick: u64,
    slots: Vec<usize>,
    checked: AtomicI64,
}

impl Lease {
    pub fn new<'p>(paths: impl IntoIterator<Item = &'p [u8]>, tick: u64, checked: i64) -> Lease {
        Lease { tick, slots: paths.into_iter().map(slot_of).collect(), checked: checked.into() }
    }

    #[inline]
    pub fn is_revoked(&self, now: &Moment<'_>) -> bool {
        let Policy::Cached { journal, .. } = now.policy else { return false };
        let mut marks = self.slots.iter().map(|&slot| &journal.slots[slot]).chain([&journal.last_reset]);
        journal.tick() != self.tick && marks.any(|mark| mark.load(SeqCst) > self.tick)
    }

    #[inline]
    pub fn is_due(&self, now: &Moment<'_>) -> bool {
        let Policy::Cached { interval, .. } = now.policy else { return true };
        interval.is_some_and(|interval| interval == 0 || now.time > self.checked.load(SeqCst).saturating_add(interval))
    }
}

/// The files of the classes that something was derived from.
pub struct Watch {
    request: u64,
    lease: Lease,
    /// None if some of the code has no file.
    files: Option<Vec<(Vec<u8>, Stamp)>>,
    /// False if a file is so new that PHP may have been running its previous version.
    is_settled: bool,
}

impl Watch {
    pub fn new(paths: Vec<Vec<u8>>, now: &Moment<'_>) -> Watch {
        let lag = if let Policy::Cached { interval: Some(interval), .. } = now.policy { interval } else { 0 };
        let files: Option<Vec<_>> = paths.iter().map(|path| Some((path.clone(), Stamp::read(path)?))).collect();
        let stamps = files.iter().flatten().map(|(_, stamp)| stamp);
        let recent = stamps
            .filter(|stamp| !stamp.is_older_than(now.time.saturating_sub(lag)))
            .map(|stamp| stamp.changed.0)
            .min();
        // Opcache has caught up with a change one interval after it, so the next look is due then.
        let checked = recent.map_or(now.time, |changed| changed.min(now.time));
        let lease = Lease::new(paths.iter().map(Vec::as_slice), now.tick, checked);
        Watch { request: now.request, lease, files, is_settled: recent.is_none() }
    }

    /// Whether opcache has let go of one of the files, which loading a class can make it do.
    #[inline]
    pub fn is_revoked(&self, now: &Moment<'_>) -> bool {
        self.request != now.request && self.lease.is_revoked(now)
    }

    #[inline]
    pub fn holds(&self, now: &Moment<'_>) -> bool {
        // A class never changes once a request has loaded it.
        if self.request == now.request {
            return true;
        }
        let Some(files) = self.files.as_ref().filter(|_| !self.lease.is_revoked(now)) else { return false };
        if self.lease.is_due(now) {
            if !self.is_settled || files.iter().any(|(path, stamp)| Stamp::read(path) != Some(*stamp)) {
                return false;
            }
            self.lease.checked.store(now.time, SeqCst);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Scene {
        file: tempfile::NamedTempFile,
        journal: Journal,
    }

    impl Scene {
        fn new() -> Scene {
            let journal = Journal { tick: 0.into(), last_reset: 0.into(), slots: [const { AtomicU64::new(0) }; SLOTS] };
            Scene { file: tempfile::NamedTempFile::new().unwrap(), journal }
        }

        fn path(&self) -> &[u8] {
            self.file.path().as_os_str().as_bytes()
        }

        /// A request that begins this many seconds after the file was last written.
        fn at(&self, seconds: i64, interval: Option<i64>) -> Moment<'_> {
            let (journal, time) = (&self.journal, Stamp::read(self.path()).unwrap().changed.0 + seconds);
            Moment { policy: Policy::Cached { journal, interval }, request: seconds as u64, tick: journal.tick(), time }
        }

        fn watch(&self, now: &Moment<'_>) -> Watch {
            Watch::new(vec![self.path().to_vec()], now)
        }
    }

    #[test]
    fn an_edit_is_seen_when_the_policy_says() {
        let scene = Scene::new();
        let watch = scene.watch(&scene.at(100, Some(60)));
        assert!(watch.holds(&scene.at(200, Some(60))));
        std::fs::write(scene.file.path(), "edited").unwrap();
        assert!(watch.holds(&scene.at(250, Some(60))));
        assert!(watch.holds(&scene.at(900, None)));
        assert!(!watch.holds(&scene.at(270, Some(60))));
        assert!(!watch.holds(&scene.at(201, Some(0))));
        assert!(!watch.holds(&Moment { policy: Policy::EveryRequest, ..scene.at(201, None) }));
    }

    #[test]
    fn a_new_file_is_read_again_once_opcache_must_have_caught_up() {
        let scene = Scene::new();
        let watch = scene.watch(&scene.at(30, Some(60)));
        assert!(watch.holds(&scene.at(60, Some(60))));
        assert!(!watch.holds(&scene.at(61, Some(60))));
    }

    #[test]
    fn the_journal_revokes_only_what_it_names() {
        let scene = Scene::new();
        let watch = scene.watch(&scene.at(100, None));
        scene.journal.record(b"/elsewhere/file.php");
        assert!(watch.holds(&scene.at(101, None)));
        scene.journal.record(scene.path());
        assert!(watch.holds(&scene.at(100, None)) && !watch.holds(&scene.at(101, None)));

        let watch = scene.watch(&scene.at(102, None));
        scene.journal.record_reset();
        assert!(!watch.holds(&scene.at(103, None)));
    }
}
