//! A bounded, process-wide memory of things that are costly to compile from text.
//!
//! PHP-FPM rebuilds the server on every request, so this is what makes compiling a one-off. The key
//! is the text itself: no address is, since opcache reuses those.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

/// One generation's limits. What goes unused for two generations is dropped.
const MOST_ENTRIES: usize = 2048;
const MOST_KEY_BYTES: usize = 4 << 20;

pub struct Cache<T>(Mutex<Option<Generations<T>>>);

struct Generations<T> {
    young: HashMap<Box<[u8]>, Arc<T>>,
    old: HashMap<Box<[u8]>, Arc<T>>,
    young_key_bytes: usize,
}

impl<T> Cache<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn get_or_compile(&self, text: &[u8], compile: impl FnOnce() -> T) -> Arc<T> {
        // Not under the lock: other threads need not wait for this.
        self.get(text).unwrap_or_else(|| self.insert(text, Arc::new(compile())))
    }

    pub fn get(&self, text: &[u8]) -> Option<Arc<T>> {
        let aged = {
            let mut guard = self.0.lock();
            let generations = guard.as_mut()?;
            if let Some(value) = generations.young.get(text) {
                return Some(value.clone());
            }
            generations.old.remove(text)?
        };
        Some(self.insert(text, aged))
    }

    pub fn insert(&self, text: &[u8], value: Arc<T>) -> Arc<T> {
        let mut guard = self.0.lock();
        let generations = guard.get_or_insert_with(|| Generations {
            young: HashMap::default(),
            old: HashMap::default(),
            young_key_bytes: 0,
        });
        if generations.young.len() >= MOST_ENTRIES || generations.young_key_bytes >= MOST_KEY_BYTES {
            generations.old = std::mem::take(&mut generations.young);
            generations.young_key_bytes = 0;
        }
        generations.young_key_bytes += text.len();
        generations.young.insert(text.into(), value.clone());
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_stays_and_the_rest_goes() {
        let cache = Cache::new();
        let unused = Arc::downgrade(&cache.get_or_compile(b"unused", || 0));
        cache.get_or_compile(b"used", || 1);
        for n in 0..MOST_ENTRIES * 3 {
            cache.get_or_compile(n.to_string().as_bytes(), || n);
            assert_eq!(*cache.get_or_compile(b"used", || 2), 1);
        }
        assert!(unused.upgrade().is_none());
    }
}
