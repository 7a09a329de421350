//! Throwing and catching PHP exceptions.

use std::cell::Cell;

use super::{Obj, Owned, class, executor, ffi, guard};

/// An exception is pending. Return this to PHP, or [`Thrown::catch`] it.
#[must_use]
pub struct Thrown(());

/// Throws a new exception of a class that is built in, or ours.
#[cold]
pub fn throw(class_name: &str, message: impl AsRef<str>) -> Thrown {
    let message = std::ffi::CString::new(message.as_ref().replace('\0', "\\0")).expect("NULs are replaced");
    // SAFETY: the engine copies the message.
    guard(|| unsafe { ffi::zend_throw_exception(class::built_in(class_name), message.as_ptr(), 0) });
    Thrown(())
}

super::php_local! {
    /// How many calls of [`without_trace_arguments`] are running, in any fiber, and the setting from before the first.
    static HIDING: Cell<(usize, bool)> = Cell::new((0, false));
}

pub(super) fn forget_all() {
    if let (1.., before) = HIDING.with(Cell::take) {
        // SAFETY: a plain setting of this thread's.
        unsafe { (*executor()).exception_ignore_args = before };
    }
}

/// Runs `work` with arguments left out of stack traces: they hold tokens and all that a client has sent.
#[inline(always)]
pub fn without_trace_arguments<T>(work: impl FnOnce() -> T) -> T {
    struct Restore;
    impl Drop for Restore {
        #[inline(always)]
        fn drop(&mut self) {
            let (running, before) =
                HIDING.with(|hiding| hiding.replace((hiding.get().0.saturating_sub(1), hiding.get().1)));
            // SAFETY: a plain setting of this thread's.
            unsafe { (*executor()).exception_ignore_args = running > 1 || before };
        }
    }
    // SAFETY: likewise.
    let setting = unsafe { std::ptr::replace(&raw mut (*executor()).exception_ignore_args, true) };
    HIDING.with(|hiding| hiding.update(|(running, before)| (running + 1, if running == 0 { setting } else { before })));
    let _restore = Restore;
    work()
}

/// Runs `work` with warnings as exceptions, so that they reach neither an error handler nor the output.
pub fn with_warnings_thrown<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(ffi::zend_error_handling);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: puts back what was saved below.
            unsafe { ffi::zend_restore_error_handling(&mut self.0) };
        }
    }
    let mut saved = Restore(ffi::zend_error_handling { handling: 0, exception: std::ptr::null_mut() });
    // SAFETY: a plain setting of this thread's, and a built-in class.
    unsafe {
        ffi::zend_replace_error_handling(
            ffi::zend_error_handling_t_EH_THROW,
            class::built_in("ErrorException"),
            &mut saved.0,
        )
    };
    work()
}

impl Thrown {
    /// Fails if an exception is pending.
    #[inline(always)]
    pub fn check() -> Result<(), Thrown> {
        // SAFETY: reads a global of this thread's.
        if unsafe { (*executor()).exception.is_null() } { Ok(()) } else { Err(Thrown(())) }
    }

    #[cold]
    pub fn catch(self) -> Exception {
        // SAFETY: the guard unwinds rather than take `exit`'s pseudo-exception. The pending exception's
        // count passes to us.
        guard(|| unsafe {
            let pending = std::ptr::replace(&raw mut (*executor()).exception, std::ptr::null_mut());
            assert!(!pending.is_null(), "an exception was pending");
            Exception(Owned::from_raw(ffi::IS_OBJECT_EX, pending))
        })
    }
}

pub struct Exception(Owned);

impl Exception {
    pub fn object(&self) -> Obj<'_> {
        self.0.as_object().expect("an exception is an object")
    }

    fn property(&self, name: &str) -> Owned {
        // SAFETY: the object is a Throwable.
        self.object().property(unsafe { ffi::zend_get_exception_base(self.object().as_ptr()) }, name)
    }

    pub fn message(&self) -> String {
        self.property("message").text().unwrap_or_default()
    }

    pub fn code(&self) -> i64 {
        self.property("code").as_int().unwrap_or(0)
    }

    /// The class, the message and the place.
    pub fn summary(&self) -> String {
        let (file, line) =
            (self.property("file").text().unwrap_or_default(), self.property("line").as_int().unwrap_or(0));
        format!("{}: {} in {file}:{line}", self.object().class_name(), self.message())
    }

    pub fn previous(&self) -> Option<Exception> {
        let previous = self.property("previous");
        previous.as_object().is_some_and(|object| object.is_named("Throwable")).then(|| Exception(previous.clone()))
    }

    pub fn rethrow(self) -> Thrown {
        // SAFETY: the engine takes over our count.
        guard(|| unsafe { ffi::zend_throw_exception_object(self.0.into_raw().as_ptr()) });
        Thrown(())
    }
}
