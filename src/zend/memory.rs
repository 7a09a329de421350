//! The request's heap, and what is left of `memory_limit`.

use super::ffi;

/// The engine grows its heap in chunks of this size, and a handler needs some room too.
const HEADROOM: usize = 2 << 20;

/// Less than this is not worth a check.
const SMALL: usize = 64 << 10;

/// Bails out if the limit is reached.
#[inline(always)]
pub(super) fn allocate(size: usize) -> *mut u8 {
    // SAFETY: only called while a request is running.
    #[cfg(not(php_debug))]
    return unsafe { ffi::_emalloc(size).cast() };
    // SAFETY: likewise.
    #[cfg(php_debug)]
    return unsafe { ffi::_emalloc(size, c"roxy".as_ptr(), 0, std::ptr::null(), 0).cast() };
}

pub(super) fn limit() -> Option<usize> {
    // SAFETY: reads a setting of this thread's.
    usize::try_from(unsafe { (*ffi::ext_php_rs_process_globals()).memory_limit }).ok()
}

/// Whether `bytes` more can be allocated without a fatal error.
#[inline]
pub fn has_room_for(bytes: usize) -> bool {
    // SAFETY: reads counters of this thread's heap.
    bytes < SMALL || limit().is_none_or(|limit| unsafe { ffi::zend_memory_usage(false) } + bytes + HEADROOM <= limit)
}

/// As [`has_room_for`], for bytes in one piece: that cannot use the gaps in the heap.
#[inline]
pub fn has_room_for_string(bytes: usize) -> bool {
    // SAFETY: reads counters of this thread's heap.
    let fits = |limit| unsafe { ffi::zend_memory_usage(true) } + bytes + HEADROOM <= limit;
    // SAFETY: frees only unused chunks, as the engine itself does before it gives up.
    let fits_once_tidied = |limit| unsafe { ffi::zend_mm_gc(ffi::zend_mm_get_heap()) } > 0 && fits(limit);
    has_room_for(bytes) && (bytes < HEADROOM || limit().is_none_or(|limit| fits(limit) || fits_once_tidied(limit)))
}

/// Letting go of any array or object can start the cycle collector, and so any destructor. Not within `work`.
#[inline]
pub fn without_collecting<T>(work: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn gc_enable(is_enabled: bool) -> bool;
    }
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: a plain setting of this thread's.
            unsafe { gc_enable(self.0) };
        }
    }
    // SAFETY: likewise. Possible garbage is still noted, for the next run.
    let _restore = Restore(unsafe { gc_enable(false) });
    // Guarded, so that running out of memory cannot leave the collector off for later requests.
    super::halt::attempt(work).unwrap_or_else(|| super::abandon())
}

/// Makes room for sending an error, after the limit has been hit.
pub(super) fn allow_overdraft() {
    // SAFETY: the engine restores the configured limit when the request ends.
    unsafe {
        if limit().is_some() {
            ffi::zend_set_memory_limit(ffi::zend_memory_usage(true) + 2 * HEADROOM);
        }
    }
}
