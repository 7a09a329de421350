//! The validator recurses once for each keyword on each level, with frames of up to some kilobytes.
//! The caller's stack may be a fiber's or a thread's, so deep work gets one of its own.

use crate::json::Node;

/// Values nested no deeper than this fit on any stack.
const SHALLOW: usize = 24;

/// Only the pages that are touched take memory.
const SIZE: usize = 64 << 20;

#[inline(always)]
pub fn with_room_for<T>(value: Node<'_>, work: impl FnOnce() -> T) -> T {
    if value.document().depth() <= SHALLOW { work() } else { with_room(work) }
}

#[cold]
fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(SIZE, work)
}
