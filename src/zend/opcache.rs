//! Learns when opcache lets go of a file, in any of the processes that share it.
//!
//! Opcache wraps the engine's compiler after modules have started. So the wrapper put there now is
//! beneath it, and is reached only for a file that it has no valid copy of. That, and the two functions
//! that drop files, are noted in memory that forked workers share just as they share the cache.

use std::cell::Cell;
use std::ffi::{OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::object::find_function;
use super::value::bytes_of;
use super::{Owned, Zv, ffi, sapi};
use crate::reflect::{Journal, Moment, Policy};

type Compile = unsafe extern "C" fn(*mut ffi::zend_file_handle, c_int) -> *mut ffi::zend_op_array;
type AfterStartup = Option<unsafe extern "C" fn() -> ffi::zend_result>;
type Function = unsafe extern "C" fn(*mut ffi::zend_execute_data, *mut ffi::zval);

struct Hooks {
    journal: &'static Journal,
    compile: Compile,
    after_startup: AfterStartup,
}

static HOOKS: OnceLock<Hooks> = OnceLock::new();
static INVALIDATE: OnceLock<Function> = OnceLock::new();
static RESET: OnceLock<Function> = OnceLock::new();
static REQUESTS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The request's number, the journal's tick and the time, as it began.
    static START: Cell<(u64, u64, i64)> = const { Cell::new((0, 0, 0)) };
}

/// # Safety
/// Only at module start.
pub(super) unsafe fn observe() {
    unsafe extern "C" {
        fn php_get_module_initialized() -> bool;
    }
    // SAFETY: no other thread runs yet. The mapping is zeroed, which is an empty journal, and is never removed.
    unsafe {
        // Under `dl()` it is too late to get beneath opcache.
        let Some(compile) = ffi::zend_compile_file.filter(|_| !php_get_module_initialized()) else { return };
        let (access, sharing) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        let memory = libc::mmap(std::ptr::null_mut(), size_of::<Journal>(), access, sharing, -1, 0);
        if memory != libc::MAP_FAILED {
            HOOKS.get_or_init(|| Hooks { journal: &*memory.cast(), compile, after_startup: ffi::zend_post_startup_cb });
            ffi::zend_compile_file = Some(compile_file);
            ffi::zend_post_startup_cb = Some(after_startup);
        }
    }
}

fn hooks() -> &'static Hooks {
    HOOKS.get().expect("set before any hook")
}

/// A fatal error may jump over this frame, which has nothing to drop.
unsafe extern "C" fn compile_file(file: *mut ffi::zend_file_handle, kind: c_int) -> *mut ffi::zend_op_array {
    // SAFETY: the engine's own arguments are passed on. The handle and its path outlive the call.
    unsafe {
        let code = (hooks().compile)(file, kind);
        if !(*file).opened_path.is_null() {
            hooks().journal.record(bytes_of((*file).opened_path));
        }
        code
    }
}

/// Opcache's functions exist only once every module has started.
unsafe extern "C" fn after_startup() -> ffi::zend_result {
    let wrappers: [(_, _, Function); 2] =
        [("opcache_invalidate", &INVALIDATE, invalidate), ("opcache_reset", &RESET, reset)];
    // SAFETY: no other thread runs yet, and all functions so far are native.
    unsafe {
        for (name, original, wrapper) in wrappers {
            if let Some(function) = find_function((*ffi::ext_php_rs_compiler_globals()).function_table, name)
                && let Some(handler) = (*function).internal_function.handler.replace(wrapper)
            {
                original.get_or_init(|| handler);
            }
        }
        hooks().after_startup.map_or(0, |next| next())
    }
}

unsafe extern "C" fn invalidate(frame: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
    // SAFETY: the engine's own arguments are passed on. A live frame is followed by its arguments.
    let path = unsafe {
        INVALIDATE.get().inspect(|original| original(frame, result));
        let first = frame.cast::<Zv>().add(size_of::<ffi::zend_execute_data>().div_ceil(size_of::<Zv>()));
        if (*frame).This.u2.num_args == 0 { &[] } else { (*first).bytes() }
    };
    let real = std::fs::canonicalize(OsStr::from_bytes(path));
    hooks().journal.record(real.as_ref().map_or(path, |real| real.as_os_str().as_bytes()));
}

unsafe extern "C" fn reset(frame: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
    // SAFETY: the engine's own arguments are passed on.
    RESET.get().inspect(|original| unsafe { original(frame, result) });
    hooks().journal.record_reset();
}

fn clock() -> (u64, i64) {
    let time = std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64);
    (HOOKS.get().map_or(0, |hooks| hooks.journal.tick()), time)
}

pub(super) fn start_request() {
    let (tick, time) = clock();
    START.set((REQUESTS.fetch_add(1, Ordering::Relaxed) + 1, tick, time));
}

fn is_on(setting: &str) -> bool {
    let name = Owned::string(setting);
    // SAFETY: the engine gives null, or a string that lives until the setting changes.
    unsafe { ffi::zend_ini_get_value(name.pointer()).as_mut().is_some_and(|value| ffi::zend_ini_parse_bool(value)) }
}

fn is_enabled() -> bool {
    is_on("opcache.enable") && (!matches!(sapi::name(), b"cli" | b"phpdbg") || is_on("opcache.enable_cli"))
}

pub fn discards_docblocks() -> bool {
    is_enabled() && !is_on("opcache.save_comments")
}

fn policy() -> Policy<'static> {
    const INTERVAL: &str = "opcache.revalidate_freq";
    HOOKS.get().filter(|_| is_enabled()).map_or(Policy::EveryRequest, |hooks| Policy::Cached {
        journal: hooks.journal,
        // SAFETY: the engine reads only the given length of the name.
        interval: is_on("opcache.validate_timestamps")
            .then(|| unsafe { ffi::zend_ini_long(INTERVAL.as_ptr().cast(), INTERVAL.len(), 0) }.max(0)),
    })
}

/// The start of the running request.
pub fn request_moment() -> Moment<'static> {
    let (request, tick, time) = START.get();
    Moment { policy: policy(), request, tick, time }
}

/// `request` as if it began now, for what is read from the disk and not from loaded code.
pub fn present_moment(request: &Moment<'static>) -> Moment<'static> {
    let (tick, time) = clock();
    Moment { tick, time, ..*request }
}
