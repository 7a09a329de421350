//! Keeps what a handler prints out of the response, with an output buffer of our own.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use super::nesting::running_frames;
use super::{active_fiber, ffi, halt, memory};

/// Text past this is dropped.
const LONGEST: usize = 16 << 10;

thread_local! {
    /// The fiber whose output is meant for the client for now, plus one.
    static UNCAPTURED: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn output() -> *mut ffi::zend_output_globals {
    #[cfg(not(php_zts))]
    return &raw mut ffi::output_globals;
    #[cfg(php_zts)]
    {
        unsafe extern "C" {
            fn ts_resource_ex(id: c_int, thread: *mut c_void) -> *mut ffi::zend_output_globals;
        }
        // SAFETY: only called on a thread that is running PHP.
        unsafe { ts_resource_ex(ffi::output_globals_id, null_mut()) }
    }
}

struct Capture {
    /// Null once PHP code has closed the buffer.
    buffer: Cell<*mut ffi::php_output_handler>,
    /// Only ever compared: after a fatal error, a suspended fiber is freed without unwinding.
    fiber: *mut ffi::zend_fiber,
    /// Likewise. It is among the running frames unless its fiber is suspended.
    frame: *const ffi::zend_execute_data,
    text: RefCell<Vec<u8>>,
}

impl Capture {
    /// While the handler's fiber is suspended, what is printed is somebody else's.
    fn owns_output(&self) -> bool {
        UNCAPTURED.get() != active_fiber() as usize + 1
            && (self.fiber.is_null()
                || self.fiber == active_fiber()
                || running_frames().any(|frame| std::ptr::eq(frame, self.frame)))
    }
}

unsafe extern "C" fn on_output(capture: *mut *mut c_void, context: *mut ffi::php_output_context) -> c_int {
    // SAFETY: the buffer's context is null or its `Capture`, which detaches before it goes. The input is
    // the buffer's own memory, so it is passed on without its "free" flag.
    unsafe {
        let input = &(*context).in_;
        match (*capture).cast::<Capture>().as_ref() {
            _ if input.used == 0 => {}
            Some(capture) if capture.owns_output() => {
                let mut text = capture.text.borrow_mut();
                let room = LONGEST - text.len();
                text.extend_from_slice(std::slice::from_raw_parts(input.data.cast(), input.used.min(room)));
            }
            _ => ((*context).out.data, (*context).out.used, (*context).out.size) = (input.data, input.used, input.size),
        }
    }
    0
}

unsafe extern "C" fn on_close(capture: *mut c_void) {
    // SAFETY: the engine calls this only with a context that is still attached.
    unsafe { (*capture.cast::<Capture>()).buffer.set(null_mut()) };
}

/// # Safety
/// `buffer` must be live.
unsafe fn is_ours(buffer: *mut ffi::php_output_handler) -> bool {
    // SAFETY: live.
    unsafe {
        (*buffer).dtor.is_some_and(|dtor| std::ptr::fn_addr_eq(dtor, on_close as unsafe extern "C" fn(*mut c_void)))
    }
}

impl Capture {
    #[inline]
    fn open(&self) {
        // SAFETY: does what `php_output_start_internal` would, less its lookups of conflicting handlers and
        // its 16 KB buffer, which the engine allocates at the first write. The engine then owns it.
        unsafe {
            // From within another buffer's callback, starting one is a fatal error.
            if !(*output()).running.is_null() {
                return;
            }
            let buffer = memory::allocate(size_of::<ffi::php_output_handler>()).cast::<ffi::php_output_handler>();
            buffer.write_bytes(0, 1);
            (*buffer).name = super::module::name();
            (*buffer).flags = ffi::PHP_OUTPUT_HANDLER_STDFLAGS as c_int;
            // Sees each write as it happens.
            (*buffer).size = 1;
            (*buffer).func.internal = Some(on_output);
            (*buffer).dtor = Some(on_close);
            (*buffer).level = (*output()).handlers.top;
            ffi::zend_stack_push(&raw mut (*output()).handlers, (&raw const buffer).cast());
            (*output()).active = buffer;
            (*buffer).opaq = std::ptr::from_ref(self).cast_mut().cast();
            self.buffer.set(buffer);
        }
    }

    #[inline]
    fn close(&self) {
        // SAFETY: the active buffer is live, and so is ours while `self.buffer` is set.
        unsafe {
            // Buffers that the handler left open empty into ours.
            while !self.buffer.get().is_null() && !is_ours((*output()).active) && ffi::php_output_end() == 0 {}
            self.detach();
            // Ours may lie under another fiber's. It then passes everything on until that one goes.
            while (*output()).active.as_mut().is_some_and(|top| is_ours(top) && top.opaq.is_null()) {
                // It holds no text, since it handles each write at once.
                let (mut finished, stack) = ((*output()).active, &mut (*output()).handlers);
                stack.top -= 1;
                (*output()).active = if stack.top == 0 {
                    null_mut()
                } else {
                    *stack.elements.cast::<*mut ffi::php_output_handler>().add(stack.top as usize - 1)
                };
                ffi::php_output_handler_free(&mut finished);
            }
        }
    }

    fn detach(&self) {
        // SAFETY: live while set.
        if let Some(buffer) = unsafe { self.buffer.replace(null_mut()).as_mut() } {
            buffer.opaq = null_mut();
        }
    }
}

/// Runs `work`, then gives `report` what it printed, even if the script is ending.
#[inline]
pub fn capture_output<T>(work: impl FnOnce() -> T, report: impl FnOnce(&[u8])) -> T {
    let frame = running_frames().next().unwrap_or(std::ptr::null());
    let capture = Capture { buffer: Cell::new(null_mut()), fiber: active_fiber(), frame, text: RefCell::default() };
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        super::guard(|| {
            capture.open();
            let result = work();
            capture.close();
            result
        })
    }));
    if outcome.is_err() {
        halt::attempt(|| capture.close());
        capture.detach();
    }
    let text = capture.text.take();
    if !text.is_empty() {
        report(&text);
    }
    outcome.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}

/// Lets what `work` prints through, from within [`capture_output`].
pub fn without_capture<T>(work: impl FnOnce() -> T) -> T {
    struct Restore;
    impl Drop for Restore {
        fn drop(&mut self) {
            UNCAPTURED.set(0);
        }
    }
    UNCAPTURED.set(active_fiber() as usize + 1);
    let _restore = Restore;
    work()
}

pub(super) fn forget_all() {
    UNCAPTURED.set(0);
}
