//! The server API that PHP runs under: the current request, its response, and the error log.

use std::ffi::{CStr, CString};

use super::capture::output;
use super::{Owned, Thrown, call_function, ffi, halt, memory};

pub(super) fn globals() -> *mut ffi::sapi_globals_struct {
    // SAFETY: only called on a thread that is running PHP.
    unsafe { ffi::ext_php_rs_sapi_globals() }
}

pub(super) fn settings() -> *mut ffi::php_core_globals {
    // SAFETY: likewise.
    unsafe { ffi::ext_php_rs_process_globals() }
}

/// As `PHP_SAPI`.
pub fn name() -> &'static [u8] {
    // SAFETY: set before any module starts, to a literal.
    unsafe { CStr::from_ptr((*ffi::ext_php_rs_sapi_module()).name).to_bytes() }
}

/// The method of the current HTTP request; none on a command line.
pub fn request_method() -> Option<Vec<u8>> {
    // SAFETY: null, or a C string that lives for the request.
    unsafe {
        (*globals()).request_info.request_method.as_ref().map(|method| CStr::from_ptr(method).to_bytes().to_vec())
    }
}

/// Whether the script runs for an HTTP request.
#[inline(always)]
pub fn is_web() -> bool {
    // SAFETY: reads a global of this thread's.
    unsafe { !(*globals()).request_info.request_method.is_null() }
}

/// As `$_SERVER[$name]`, before the script could change it.
pub fn request_variable(name: &CStr) -> Option<Vec<u8>> {
    // SAFETY: FastCGI gives null or a C string that lives for the request. Asking it saves filling the array.
    unsafe {
        if let Some(look_up) = (*ffi::ext_php_rs_sapi_module()).getenv.filter(|_| self::name() == b"fpm-fcgi") {
            return look_up(name.as_ptr(), name.count_bytes())
                .as_ref()
                .map(|value| CStr::from_ptr(value).to_bytes().to_vec());
        }
    }
    let server = super::guard(|| {
        // SAFETY: makes the engine fill the array, which it does on first use, and copies it.
        unsafe {
            ffi::zend_is_auto_global_str(c"_SERVER".as_ptr(), 7);
            (*(&raw const (*settings()).http_globals[ffi::TRACK_VARS_SERVER as usize]).cast::<super::Zv>()).to_owned()
        }
    });
    server.as_array().and_then(|server| server.get(name.to_bytes())).map(|value| value.bytes().to_vec())
}

/// At most `limit` bytes of a stream, read outside PHP's own heap.
pub fn read_stream(url: &str, limit: usize) -> Result<Vec<u8>, Thrown> {
    const PIECE: usize = 8000;
    let (stream, mut bytes) = (call_function("fopen", &[Owned::string(url), Owned::string("r")])?, Vec::new());
    while bytes.len() < limit {
        match call_function("fread", &[stream.clone(), (PIECE.min(limit - bytes.len()) as i64).into()])?.bytes() {
            [] => break,
            piece => bytes.extend_from_slice(piece),
        }
    }
    Ok(bytes)
}

/// As `http_response_code()`.
pub fn set_status(status: u16) {
    // SAFETY: a plain setting of this request's.
    unsafe { (*globals()).sapi_headers.http_response_code = status.into() };
}

pub fn has_sent_head() -> bool {
    // SAFETY: reads globals of this thread's.
    unsafe { (*globals()).headers_sent != 0 || (*globals()).request_info.no_headers }
}

/// After this, the application can set a head of its own without complaint, and none is sent.
pub fn ignore_further_heads() {
    // SAFETY: plain settings of this request's.
    unsafe { ((*globals()).request_info.no_headers, (*globals()).headers_sent) = (true, 0) };
}

/// As `ignore_user_abort(true)`.
pub fn outlast_client() {
    // SAFETY: the engine copies both strings, and undoes the change when the request ends.
    halt::attempt(|| unsafe {
        let (name, value) = (Owned::string("ignore_user_abort"), Owned::string("1"));
        ffi::zend_alter_ini_entry_ex(
            name.pointer(),
            value.pointer(),
            ffi::ZEND_INI_USER as _,
            ffi::ZEND_INI_STAGE_RUNTIME as _,
            true,
        )
    });
}

/// Does nothing once the headers have been sent.
pub fn send_head<'a>(status: u16, headers: impl Iterator<Item = (&'a [u8], &'a [u8])>) {
    if halt::has_bailed_out() {
        memory::allow_overdraft();
    }
    // SAFETY: the engine copies each line, and refuses one with a line break.
    halt::attempt(|| unsafe {
        if (*globals()).headers_sent != 0 {
            return;
        }
        (*globals()).sapi_headers.send_default_content_type = 0;
        for (name, value) in headers {
            let text = [name, b": ", value].concat();
            let mut line: ffi::sapi_header_line = std::mem::zeroed();
            (line.line, line.line_len) = (text.as_ptr().cast(), text.len());
            ffi::sapi_header_op(ffi::sapi_header_op_enum_SAPI_HEADER_REPLACE, (&raw mut line).cast());
        }
        ffi::sapi_header_op(ffi::sapi_header_op_enum_SAPI_HEADER_SET_STATUS, usize::from(status) as *mut _);
    });
}

/// As `echo`, in pieces, so that an output buffer never holds a copy of all of it.
pub fn echo(bytes: &[u8]) {
    halt::attempt(|| {
        for piece in bytes.chunks(64 << 10) {
            // SAFETY: the engine reads the given bytes.
            unsafe { ffi::php_output_write(piece.as_ptr().cast(), piece.len()) };
        }
    });
}

/// Sends bytes at once, past every output buffer. Says whether the client is still there.
pub fn write_now(bytes: &[u8]) -> bool {
    // SAFETY: as for `echo`. A closed connection would end the script unless it is ignored.
    halt::attempt(|| unsafe {
        let ignored_before = std::ptr::replace(&raw mut (*settings()).ignore_user_abort, true);
        ffi::sapi_send_headers();
        ffi::php_output_write_unbuffered(bytes.as_ptr().cast(), bytes.len());
        ffi::sapi_flush();
        (*settings()).ignore_user_abort = ignored_before;
        (*settings()).connection_status as u32 & ffi::PHP_CONNECTION_ABORTED == 0
    })
    .unwrap_or(false)
}

/// Empties the output buffers, and gives what they held.
pub fn take_buffered_output() -> Vec<u8> {
    // SAFETY: the stack holds `top` pointers to live buffers.
    super::guard(|| unsafe {
        let stack = &(*output()).handlers;
        let buffers = (0..stack.top as usize)
            .map(|index| &(**stack.elements.cast::<*mut ffi::php_output_handler>().add(index)).buffer);
        let text: Vec<u8> = buffers
            .filter(|buffer| buffer.used > 0)
            .flat_map(|buffer| std::slice::from_raw_parts(buffer.data.cast::<u8>(), buffer.used))
            .copied()
            .collect();
        if !text.is_empty() {
            ffi::php_output_clean_all();
        }
        text
    })
}

/// Drops whatever the script prints from here on.
pub fn discard_further_output() {
    // SAFETY: starts one of the engine's own buffers.
    halt::attempt(|| unsafe { ffi::php_output_start_devnull() });
}

/// Whether the script has written to its standard output, by `echo` or through `STDOUT`.
pub fn has_printed() -> bool {
    // SAFETY: reads a global of this thread's, and a constant that is a live stream until it is closed.
    unsafe {
        let stdout = ffi::zend_get_constant_str(c"STDOUT".as_ptr(), 6)
            .cast::<super::Zv>()
            .as_ref()
            .filter(|value| value.kind() == ffi::IS_RESOURCE);
        let stream =
            stdout.and_then(|value| (*value.pointer::<ffi::zend_resource>()).ptr.cast::<ffi::php_stream>().as_ref());
        const WAS_WRITTEN: u32 = 0x8000_0000;
        (*output()).flags as u32 & ffi::PHP_OUTPUT_SENT != 0
            || stream.is_some_and(|stream| stream.flags & WAS_WRITTEN != 0)
    }
}

/// Runs `work` with errors logged instead of displayed: running out of memory discards all output
/// buffers, and the message would go straight into the response.
pub fn with_errors_logged<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(u8, bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: plain settings of this thread's.
            unsafe { ((*settings()).display_errors, (*settings()).log_errors) = (self.0, self.1) };
        }
    }
    // SAFETY: likewise.
    let _restore = unsafe {
        let before = Restore((*settings()).display_errors, (*settings()).log_errors);
        ((*settings()).display_errors, (*settings()).log_errors) = (0, before.1 || before.0 != 0);
        before
    };
    super::guard(work)
}

pub fn memory_limit() -> Option<usize> {
    memory::limit()
}

/// As `memory_get_usage()`.
pub fn memory_used() -> usize {
    // SAFETY: reads a counter of this thread's heap.
    unsafe { ffi::zend_memory_usage(false) }
}

/// As `exit`.
pub fn exit() -> ! {
    // SAFETY: no exception is pending, or the guard would not run this.
    super::guard(|| unsafe { ffi::zend_throw_unwind_exit() });
    halt::abandon()
}

/// As `error_log()`.
pub fn log_error(line: &str) {
    let line = CString::new(line).unwrap_or_default();
    // SAFETY: the engine reads the C string.
    halt::attempt(|| unsafe { ffi::php_log_err_with_severity(line.as_ptr(), libc::LOG_ERR) });
}
