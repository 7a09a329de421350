//! Connections that this process keeps between uses, and so between the requests of a PHP-FPM worker.

use parking_lot::Mutex;

/// Past this many, the one that has been idle longest is closed.
const MOST_IDLE: usize = 8;

/// Each connection has the place that it leads to, and the process that opened it.
pub struct Pool<P, C>(Mutex<Vec<(P, u32, C)>>);

impl<P: PartialEq + Clone, C> Pool<P, C> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn take(&self, place: &P) -> Option<C> {
        let (mut idle, process) = (self.0.lock(), std::process::id());
        // A connection must be neither used nor closed after a fork.
        idle.extract_if(.., |(_, opener, _)| *opener != process).for_each(std::mem::forget);
        let newest = idle.iter().rposition(|(known, ..)| known == place)?;
        Some(idle.remove(newest).2)
    }

    pub fn keep(&self, place: &P, connection: C) {
        let mut idle = self.0.lock();
        if idle.len() == MOST_IDLE {
            idle.remove(0);
        }
        idle.push((place.clone(), std::process::id(), connection));
    }
}
