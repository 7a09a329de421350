//! The engine's own part of what a request can change, kept so that it can be put back.
//!
//! Holding a value makes PHP copy it before any change, so comparing pointers is enough to notice one.

use std::ffi::{CStr, CString, c_int};

use super::capture::output;
use super::value::bytes_of;
use super::{Arr, Owned, Zv, call_function, executor, ffi, guard, sapi};

const SUPERGLOBALS: [&str; 8] = ["_GET", "_POST", "_COOKIE", "_FILES", "_SERVER", "_ENV", "_REQUEST", "_SESSION"];
const TIME_LIMIT: &[u8] = b"max_execution_time";

/// As `clearstatcache()`.
#[inline]
pub fn clear_stat_cache() {
    unsafe extern "C" {
        fn php_clear_stat_cache(clear_realpath_cache: bool, file: *const u8, len: usize);
    }
    // SAFETY: frees the two names that the cache holds.
    unsafe { php_clear_stat_cache(false, std::ptr::null(), 0) };
}

/// The name that stands for all of the process's locale. PHP refuses it if it is long.
pub fn locale() -> CString {
    // SAFETY: with no name it only reads, and gives null or a C string.
    unsafe {
        libc::setlocale(libc::LC_ALL, std::ptr::null())
            .as_ref()
            .map(|name| CStr::from_ptr(name).to_owned())
            .unwrap_or_default()
    }
}

pub fn set_locale(name: &CStr) {
    // SAFETY: as PHP's own function does it.
    unsafe { libc::setlocale(libc::LC_ALL, name.as_ptr()) };
}

/// Leaves the session with no id, as at the start of a request. An empty one would keep it from reading its cookie.
#[cold]
pub fn forget_session_id() {
    unsafe extern "C" {
        static module_registry: ffi::zend_array;
        #[cfg(php_zts)]
        fn ts_resource_ex(id: c_int, thread: *mut std::ffi::c_void) -> *mut std::ffi::c_void;
    }
    // The module's globals are not public, so the id is found among the first of them by its address.
    let marker = Owned::string("forgotten");
    if call_function("session_id", std::slice::from_ref(&marker)).map_err(super::Thrown::catch).is_err() {
        return;
    }
    // SAFETY: the registry holds pointers to modules, and this one's globals start with several pointers. The one that
    // is the marker has a count on it, which is given up.
    unsafe {
        let Some(module) = Arr::from_raw((&raw const module_registry).cast_mut()).get("session") else { return };
        let module = module.pointer::<ffi::zend_module_entry>();
        #[cfg(not(php_zts))]
        let globals = (*module).globals_ptr.cast::<*mut ffi::zend_string>();
        #[cfg(php_zts)]
        let globals = ts_resource_ex(*(*module).globals_id_ptr, std::ptr::null_mut()).cast::<*mut ffi::zend_string>();
        if let Some(id) = (0..4).map(|place| globals.add(place)).find(|&id| *id == marker.pointer()) {
            drop(Owned::from_raw(ffi::IS_STRING_EX, id.replace(std::ptr::null_mut())));
        }
    }
}

/// The ini values that differ from the configuration, each with its entry.
pub struct Ini {
    values: Vec<(*mut ffi::zend_ini_entry, Owned)>,
    time_limit: i64,
    error_reporting: c_int,
}

fn modified_entries() -> impl Iterator<Item = *mut ffi::zend_ini_entry> {
    // SAFETY: null, or a table of pointers to entries. Callers change none while they iterate.
    let table = unsafe {
        Some((*executor()).modified_ini_directives).filter(|table| !table.is_null()).map(|table| Arr::from_raw(table))
    };
    table.into_iter().flat_map(Arr::values).map(Zv::pointer)
}

impl Ini {
    pub fn take() -> Self {
        // SAFETY: an entry's value is null or a live string.
        unsafe {
            let value = |entry: *mut ffi::zend_ini_entry| {
                Owned::optional_string((*entry).value.as_ref().map(|text| bytes_of(text)))
            };
            Self {
                values: modified_entries().map(|entry| (entry, value(entry))).collect(),
                time_limit: (*executor()).timeout_seconds,
                error_reporting: (*executor()).error_reporting,
            }
        }
    }

    fn value_of(&self, entry: *mut ffi::zend_ini_entry) -> Option<&Owned> {
        self.values.iter().find(|(known, _)| *known == entry).map(|(_, value)| value)
    }

    #[inline]
    pub fn has_changed(&self) -> bool {
        // SAFETY: as above.
        let is_kept = |(entry, (known, value)): (*mut ffi::zend_ini_entry, &(_, Owned))| unsafe {
            entry == *known && (*entry).value.as_ref().map(|text| bytes_of(text)) == value.as_bytes()
        };
        modified_entries().count() != self.values.len() || !modified_entries().zip(&self.values).all(is_kept)
    }

    /// Says whether all could be put back.
    #[cold]
    pub fn restore(&self, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        let is_restored = self.restore_where(is_wanted);
        // SAFETY: a plain setting of this thread's.
        unsafe { (*executor()).error_reporting = self.error_reporting };
        is_restored
    }

    /// It is done as at the end of a request, when `open_basedir` may be widened again.
    fn restore_where(&self, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        const STAGE: c_int = ffi::ZEND_INI_STAGE_DEACTIVATE as c_int;
        let entries: Vec<_> = modified_entries().chain(self.values.iter().map(|(entry, _)| *entry)).collect();
        let restore = |entry: *mut ffi::zend_ini_entry| {
            // SAFETY: entries live as long as their modules. The engine takes its own count on a value.
            guard(|| unsafe {
                let (name, current) = ((*entry).name, (*entry).value.as_ref().map(|text| bytes_of(text)));
                match self.value_of(entry) {
                    _ if !is_wanted(bytes_of(name)) => true,
                    Some(value) if value.as_bytes() == current => true,
                    Some(value) if value.as_bytes().is_some() => {
                        ffi::zend_alter_ini_entry_ex(name, value.pointer(), ffi::ZEND_INI_USER as c_int, STAGE, true)
                            == 0
                    }
                    _ => ffi::zend_restore_ini_entry(name, STAGE) == 0,
                }
            })
        };
        entries.into_iter().filter(|&entry| !restore(entry)).count() == 0
    }

    /// Gives what runs next all of the script's time limit.
    #[inline]
    pub fn start_clock(&self) {
        if self.time_limit > 0 {
            // SAFETY: sets this thread's timer.
            unsafe { ffi::zend_set_timeout(self.time_limit, false) };
        }
    }

    /// Also undoes `set_time_limit()`.
    #[inline]
    pub fn stop_clock(&self) {
        // SAFETY: reads a global of this thread's.
        if unsafe { (*executor()).timeout_seconds } != self.time_limit {
            self.restore_where(|name| name == TIME_LIMIT);
        }
        if self.time_limit > 0 {
            // SAFETY: clears this thread's timer.
            unsafe { ffi::zend_unset_timeout() };
        }
    }
}

/// A handler for errors or exceptions, after those that it has replaced.
struct Handlers {
    current: *mut Zv,
    stack: *mut ffi::zend_stack,
    saved: Vec<Owned>,
}

impl Handlers {
    /// # Safety
    /// The two must be this thread's globals for one kind of handler.
    unsafe fn take(current: *mut ffi::zval, stack: *mut ffi::zend_stack) -> Self {
        let mut handlers = Self { current: current.cast(), stack, saved: Vec::new() };
        handlers.saved = handlers.all().map(Zv::to_owned).collect();
        handlers
    }

    #[inline]
    fn all(&self) -> impl Iterator<Item = &Zv> {
        // SAFETY: the stack holds `top` values.
        unsafe {
            (0..(*self.stack).top as usize)
                .map(|place| &*(*self.stack).elements.cast::<Zv>().add(place))
                .chain([&*self.current])
        }
    }

    #[inline]
    fn has_changed(&self) -> bool {
        let is_kept = |(now, saved): (&Zv, &Owned)| now.is_same(saved) || now.present().or(saved.present()).is_none();
        self.all().count() != self.saved.len() || !self.all().zip(&self.saved).all(is_kept)
    }

    #[cold]
    fn restore(&self) {
        // No handler is an undefined value.
        let raw = |saved: &Owned| saved.present().map_or_else(Owned::skipped, Zv::to_owned).into_raw();
        // SAFETY: takes over the counts that the globals held, and gives them new ones. Destructors run last.
        let replaced = guard(|| unsafe {
            let replaced: Vec<_> = self.all().map(|old| Owned::from_raw(old.type_info, old.pointer::<()>())).collect();
            (*self.stack).top = 0;
            if let Some((current, earlier)) = self.saved.split_last() {
                earlier.iter().for_each(|saved| _ = ffi::zend_stack_push(self.stack, raw(saved).as_ptr().cast()));
                raw(current).store(self.current, 0);
            }
            replaced
        });
        drop(replaced);
    }
}

pub struct Snapshot {
    /// By name. Null stands for one that is not set.
    superglobals: Vec<(Owned, Owned)>,
    handlers: [Handlers; 2],
    /// The errors that each error handler takes.
    error_masks: Vec<c_int>,
    /// The default stream context, and its options.
    context: Option<(Owned, Owned)>,
    buffers: (c_int, *mut ffi::php_output_handler),
    response: (u8, c_int),
}

fn error_masks() -> impl Iterator<Item = c_int> {
    // SAFETY: the stack holds `top` numbers.
    unsafe {
        let stack = &(*executor()).user_error_handlers_error_reporting;
        let earlier = (0..stack.top as usize).map(|place| *stack.elements.cast::<c_int>().add(place));
        earlier.chain([(*executor()).user_error_handler_error_reporting])
    }
}

#[inline]
fn superglobal(name: &Owned) -> Option<&Zv> {
    // SAFETY: the name is a string, and the result is used before PHP code runs.
    unsafe {
        ffi::zend_hash_find(&raw const (*executor()).symbol_table, name.pointer())
            .cast::<Zv>()
            .as_ref()
            .map(Zv::referent)
    }
}

#[inline]
fn options_of(context: &Owned) -> Option<*mut Zv> {
    // SAFETY: the value is a resource, which holds a context until it is closed.
    unsafe {
        (*context.pointer::<ffi::zend_resource>())
            .ptr
            .cast::<ffi::php_stream_context>()
            .as_mut()
            .map(|context| (&raw mut context.options).cast())
    }
}

impl Snapshot {
    pub fn take() -> Self {
        let context = call_function("stream_context_get_default", &[]).map_err(super::Thrown::catch).ok();
        let context = context.filter(|context| context.kind() == ffi::IS_RESOURCE);
        // SAFETY: these are this thread's globals. Asking for a superglobal makes the engine fill it, if it has yet to.
        guard(|| unsafe {
            let names =
                SUPERGLOBALS.into_iter().filter(|name| ffi::zend_is_auto_global_str(name.as_ptr().cast(), name.len()));
            let engine = executor();
            Self {
                superglobals: names
                    .map(Owned::string)
                    .map(|name| (name.clone(), superglobal(&name).map_or(Owned::NULL, Zv::to_owned)))
                    .collect(),
                handlers: [
                    Handlers::take(&raw mut (*engine).user_error_handler, &raw mut (*engine).user_error_handlers),
                    Handlers::take(
                        &raw mut (*engine).user_exception_handler,
                        &raw mut (*engine).user_exception_handlers,
                    ),
                ],
                error_masks: error_masks().collect(),
                context: context
                    .and_then(|context| Some(((*options_of(&context)?).to_owned(), context)))
                    .map(|(options, context)| (context, options)),
                buffers: ((*output()).handlers.top, (*output()).active),
                response: ((*sapi::globals()).headers_sent, (*sapi::globals()).sapi_headers.http_response_code),
            }
        })
    }

    /// Flushes the output buffers that were left open, and forgets the head of the response. Says whether the
    /// script's own buffers are as they were.
    #[inline]
    pub fn end_output(&self) -> bool {
        // SAFETY: these are this thread's globals.
        unsafe {
            while (*output()).handlers.top > self.buffers.0 && guard(|| ffi::php_output_end()) == 0 {}
            ((*sapi::globals()).headers_sent, (*sapi::globals()).sapi_headers.http_response_code) = self.response;
            ((*output()).handlers.top, (*output()).active) == self.buffers
        }
    }

    #[inline]
    pub fn restore(&self) {
        for (name, saved) in &self.superglobals {
            if !superglobal(name).map_or(saved.present().is_none(), |now| now.is_same(saved)) {
                restore_superglobal(name, saved);
            }
        }
        if self.handlers.iter().any(Handlers::has_changed) || !error_masks().eq(self.error_masks.iter().copied()) {
            self.restore_handlers();
        }
        // SAFETY: a context holds a count on its options, which passes to us.
        unsafe {
            if let Some((context, saved)) = &self.context
                && let Some(options) = options_of(context).filter(|&options| !(*options).is_same(saved))
            {
                let replaced = Owned::from_raw((*options).type_info, (*options).pointer::<()>());
                saved.clone().into_raw().store(options, 0);
                drop(replaced);
            }
            if !(*sapi::settings()).last_error_message.is_null() {
                drop(call_function("error_clear_last", &[]).map_err(super::Thrown::catch));
            }
        }
    }

    #[cold]
    fn restore_handlers(&self) {
        // SAFETY: these are this thread's globals, and the engine copies each number.
        guard(|| unsafe {
            let stack = &raw mut (*executor()).user_error_handlers_error_reporting;
            (*stack).top = 0;
            if let Some((current, earlier)) = self.error_masks.split_last() {
                earlier.iter().for_each(|mask| _ = ffi::zend_stack_push(stack, std::ptr::from_ref(mask).cast()));
                (*executor()).user_error_handler_error_reporting = *current;
            }
        });
        self.handlers.iter().for_each(Handlers::restore);
    }
}

#[cold]
fn restore_superglobal(name: &Owned, saved: &Owned) {
    // SAFETY: the table takes over the count on the new value, and releases the old one.
    guard(|| unsafe {
        let table = &raw mut (*executor()).symbol_table;
        match saved.present() {
            Some(_) => _ = ffi::zend_hash_update(table, name.pointer(), saved.clone().into_raw().as_ptr()),
            None => _ = ffi::zend_hash_del(table, name.pointer()),
        }
    });
}
