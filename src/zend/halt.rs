//! `exit` and fatal errors, turned into Rust unwinding and back.
//!
//! The engine leaves a fatal error by `longjmp`, which would skip Rust destructors. So each call that
//! may run PHP code is guarded: the jump lands there, the Rust frames unwind, and [`finish`] jumps on
//! once they are gone. `exit` unwinds the same way, with its pseudo-exception left pending.

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{executor, ffi};

/// The payload of such unwinding.
pub(super) struct Halt;

super::php_local! {
    static BAILED_OUT: Cell<bool> = Cell::new(false);
}

#[inline(always)]
pub(super) fn has_bailed_out() -> bool {
    BAILED_OUT.with(Cell::get)
}

#[inline(always)]
fn is_exiting() -> bool {
    // SAFETY: a pending exception is a live object.
    unsafe {
        let pending = (*executor()).exception;
        !pending.is_null() && (ffi::zend_is_unwind_exit(pending) || ffi::zend_is_graceful_exit(pending))
    }
}

/// Whether the script, or this fiber, is ending, so that no more PHP code may run.
#[inline(always)]
pub fn is_halting() -> bool {
    has_bailed_out() || is_exiting()
}

/// Runs `work`, and gives `None` if the engine bailed out of it.
#[inline]
pub(super) fn attempt<R, F: FnOnce() -> R>(work: F) -> Option<R> {
    unsafe extern "C" fn run<R, F: FnOnce() -> R>(context: *const c_void) -> *const c_void {
        // SAFETY: `attempt` passes its own pair, which outlives this call.
        let (work, result) = unsafe { &mut *context.cast_mut().cast::<(Option<F>, Option<std::thread::Result<R>>)>() };
        *result = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
        context
    }
    let mut context: (Option<F>, Option<std::thread::Result<R>>) = (Some(work), None);
    let mut unused = std::ptr::null_mut();
    // SAFETY: `run` lets no panic into the C frame.
    if unsafe { ffi::ext_php_rs_zend_try_catch(run::<R, F>, (&raw mut context).cast(), &mut unused) } {
        BAILED_OUT.with(|flag| flag.set(true));
    }
    context.1.map(|result| result.unwrap_or_else(|payload| resume_unwind(payload)))
}

/// Runs `work`, and unwinds if the script ends before or during it.
#[inline]
pub fn guard<R>(work: impl FnOnce() -> R) -> R {
    let result = if is_halting() { None } else { attempt(work) };
    match result {
        Some(result) if !is_halting() => result,
        _ => abandon(),
    }
}

/// Unwinds to the native method that PHP called, leaving any pending exception for its caller.
#[cold]
pub fn abandon() -> ! {
    resume_unwind(Box::new(Halt))
}

/// Hands a caught bailout back to the engine. No Rust frame above the caller may have a destructor.
#[inline(always)]
pub(super) fn finish() {
    if has_bailed_out() {
        BAILED_OUT.with(|flag| flag.set(false));
        // SAFETY: this resumes the jump that `attempt` caught, so there is a frame to land in.
        unsafe { ffi::ext_php_rs_zend_bailout() }
    }
}
