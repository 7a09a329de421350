//! Bounds calls into PHP that are made inside each other. They take native stack, which PHP 8.2 does not guard.

use std::cell::{Cell, RefCell};

use super::{Thrown, active_fiber, executor, ffi, throw};

pub(super) const DEEPEST: usize = 128;

/// Half of a fiber's stack. Between two calls, encoding a deep value can take a tenth of that.
const MOST_STACK: usize = 1 << 20;

/// With fewer unfinished calls than this, none needs a closer look.
const FEW: usize = 2;

super::php_local! {
    /// Counts those in suspended fibers too.
    static UNFINISHED: Cell<usize> = Cell::new(0);
}

super::php_local! {
    /// For each fiber with calls beyond the first few, where on its stack the outermost of them is.
    static BASES: RefCell<Vec<(*mut ffi::zend_fiber, usize)>> = RefCell::new(Vec::new());
}

struct Unfinished<'a> {
    count: &'a Cell<usize>,
    is_base: bool,
}

impl Drop for Unfinished<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.count.set(self.count.get() - 1);
        if self.is_base {
            BASES.with(|bases| bases.borrow_mut().retain(|&(fiber, _)| fiber != active_fiber()));
        }
    }
}

#[inline(always)]
pub(super) fn nested<T>(call: impl FnOnce() -> Result<T, Thrown>) -> Result<T, Thrown> {
    UNFINISHED.with(|count| {
        let is_base = count.get() >= FEW && check(count.get())?;
        count.set(count.get() + 1);
        let _unfinished = Unfinished { count, is_base };
        call()
    })
}

/// Says whether the call has been noted as its fiber's outermost.
#[cold]
fn check(unfinished: usize) -> Result<bool, Thrown> {
    let (fiber, here) = (active_fiber(), (&raw const unfinished).addr());
    let base = BASES.with(|bases| bases.borrow().iter().rfind(|base| base.0 == fiber).map(|base| base.1));
    if base.is_some_and(|base| base.abs_diff(here) > MOST_STACK) || (unfinished >= DEEPEST && native_frames() > DEEPEST)
    {
        return Err(throw("Error", "Calls through roxy are nested too deep: is a handler calling itself?"));
    }
    if base.is_none() {
        BASES.with(|bases| bases.borrow_mut().push((fiber, here)));
    }
    Ok(base.is_none())
}

/// From the innermost on, through the fibers that have resumed this one. Valid until PHP code next runs.
#[inline(always)]
pub(super) fn running_frames() -> impl Iterator<Item = *const ffi::zend_execute_data> {
    // SAFETY: the frames of the running stack are alive.
    let frames = unsafe {
        std::iter::successors((*executor()).current_execute_data.as_ref(), |frame| frame.prev_execute_data.as_ref())
    };
    frames.map(std::ptr::from_ref)
}

fn native_frames() -> usize {
    // SAFETY: running frames and their functions are alive.
    let functions =
        running_frames().filter_map(|frame| unsafe { (*frame).func.as_ref().map(|function| function.type_) });
    functions.filter(|&kind| u32::from(kind) == ffi::ZEND_INTERNAL_FUNCTION).count()
}

pub(super) fn forget_all() {
    UNFINISHED.with(Cell::take);
    BASES.with(|bases| bases.borrow_mut().clear());
}
