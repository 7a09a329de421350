//! Notes which kinds of the process's state PHP code may have changed, by standing in front of the functions
//! that change them. A call that uses none of those then needs no look at any of it.

use std::cell::Cell;
use std::sync::OnceLock;

use super::object::find_function;
use super::{Arr, Loaded, Zv, executor, ffi};

/// A set of kinds of state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Touch(u8);

impl Touch {
    pub const NONE: Touch = Touch(0);
    /// One of the settings that have a function of their own, such as the directory.
    pub const SETTINGS: Touch = Touch(1);
    pub const SESSION: Touch = Touch(2);
    pub const RANDOM_SEED: Touch = Touch(4);
    pub const TRANSACTIONS: Touch = Touch(8);
    pub const ALL: Touch = Touch(15);
    /// Not state, but how the call went.
    pub const THROWN: Touch = Touch(16);

    #[inline(always)]
    pub fn has(self, other: Touch) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub fn and(self, other: Touch) -> Touch {
        Touch(self.0 | other.0)
    }

    #[inline(always)]
    pub fn note(self) {
        TOUCHED.with(|touched| touched.set(touched.get().and(self)));
    }

    /// What has been noted since this was last called.
    #[inline(always)]
    pub fn take() -> Touch {
        TOUCHED.with(|touched| touched.replace(Touch::NONE))
    }
}

super::php_local! {
    static TOUCHED: Cell<Touch> = Cell::new(Touch::NONE);
}

super::php_local! {
    static ANY_QUERY_COUNTS: Cell<bool> = Cell::new(false);
}

/// From now on, any query may begin a transaction, as it does without autocommit.
pub fn suspect_all_queries() {
    ANY_QUERY_COUNTS.with(|flag| flag.set(true));
}

type Handler = unsafe extern "C" fn(*mut ffi::zend_execute_data, *mut ffi::zval);

struct Watched {
    /// Empty for a function.
    class: &'static str,
    name: &'static str,
    original: &'static OnceLock<Handler>,
    entry: Handler,
}

/// What a call with these arguments means.
type Effect = fn(&[Zv]);

macro_rules! watched {
    ($($effect:expr => $($class:literal $name:literal),+;)+) => {
        &[$($({
            static ORIGINAL: OnceLock<Handler> = OnceLock::new();
            unsafe extern "C" fn entry(frame: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
                // SAFETY: the engine calls this as it would the original. A bailout skips no destructor here.
                unsafe { pass_on($effect, &ORIGINAL, frame, result) }
            }
            Watched { class: $class, name: $name, original: &ORIGINAL, entry }
        }),+),+]
    };
}

static WATCHED: &[Watched] = watched! {
    |_| Touch::SETTINGS.note() =>
        "" "chdir", "" "umask", "" "putenv", "" "setlocale", "" "date_default_timezone_set", "" "textdomain",
        "" "mb_internal_encoding", "" "mb_regex_encoding", "" "mb_substitute_character", "" "mb_detect_order",
        "" "libxml_use_internal_errors";
    |_| Touch::SESSION.note() => "" "session_start", "" "session_id", "" "session_regenerate_id",
        "" "session_write_close", "" "session_commit", "" "session_destroy", "" "session_abort";
    |arguments| arguments.first().into_iter().for_each(|_| Touch::RANDOM_SEED.note()) => "" "mt_srand", "" "srand";
    |_| Touch::TRANSACTIONS.note() =>
        "PDO" "begintransaction", "PDO" "setattribute", "mysqli" "begin_transaction", "mysqli" "autocommit",
        "" "mysqli_begin_transaction", "" "mysqli_autocommit";
    on_query =>
        "PDO" "exec", "PDO" "query", "PDOStatement" "execute",
        "SQLite3" "exec", "SQLite3" "query", "SQLite3" "querysingle", "SQLite3Stmt" "execute",
        "mysqli" "query", "mysqli" "execute_query", "mysqli_stmt" "execute",
        "" "mysqli_query", "" "mysqli_execute_query",
        "" "mysqli_stmt_execute", "" "mysqli_execute";
    on_prepare =>
        "PDO" "prepare", "SQLite3" "prepare", "mysqli" "prepare", "mysqli_stmt" "prepare", "mysqli_stmt" "__construct",
        "" "mysqli_prepare", "" "mysqli_stmt_prepare";
    // These leave a result to be read, which blocks the connection until then.
    |_| Touch::TRANSACTIONS.note() => "mysqli" "real_query", "mysqli" "multi_query", "" "mysqli_real_query", "" "mysqli_multi_query";
    // Its options may turn autocommit off.
    |_| Touch::TRANSACTIONS.note() => "PDO" "__construct", "PDO" "connect", "mysqli" "real_connect", "" "mysqli_real_connect";
};

/// # Safety
/// The last two must be those of a call that the engine is making to the function that `original` is of.
#[inline(always)]
unsafe fn pass_on(
    effect: Effect,
    original: &OnceLock<Handler>,
    frame: *mut ffi::zend_execute_data,
    result: *mut ffi::zval,
) {
    // SAFETY: the arguments follow the frame, which counts them.
    unsafe {
        let first = frame.cast::<Zv>().add(size_of::<ffi::zend_execute_data>().div_ceil(size_of::<Zv>()));
        effect(std::slice::from_raw_parts(first, (*frame).This.u2.num_args as usize));
        original.get().into_iter().for_each(|original| original(frame, result));
    }
}

/// Whether this SQL has a word with which a transaction can begin. A column of such a name only costs a look.
fn may_begin(arguments: &[Zv]) -> bool {
    const WORDS: [&[u8]; 7] = [b"begin", b"transaction", b"savepoint", b"autocommit", b"xa", b"call", b"execute"];
    let mut words =
        arguments.iter().flat_map(|sql| sql.bytes().split(|&byte| !byte.is_ascii_alphabetic() && byte != b'_'));
    words.any(|word| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

fn on_query(arguments: &[Zv]) {
    const MYSQLI_USE_RESULT: i64 = 1;
    let is_unbuffered = arguments.last().and_then(Zv::as_int) == Some(MYSQLI_USE_RESULT);
    if ANY_QUERY_COUNTS.with(Cell::get) || is_unbuffered || may_begin(arguments) {
        Touch::TRANSACTIONS.note();
    }
}

/// The statement may be kept, and run by any later call.
fn on_prepare(arguments: &[Zv]) {
    if may_begin(arguments) {
        suspect_all_queries();
    }
}

/// Starts to note changes, and says whether it can. Only for a process that runs one script, on one thread.
///
/// Do it before the script if possible: a closure that has been made of such a function is not seen.
pub fn watch_functions() -> bool {
    // SAFETY: the engine's tables hold pointers to live classes and functions, and no PHP code runs meanwhile.
    unsafe {
        let classes = Arr::from_raw((*executor()).class_table).values().map(Zv::pointer::<ffi::zend_class_entry>);
        let classes: Vec<_> = classes.filter(|&class| (*class).ce_flags & ffi::ZEND_ACC_LINKED != 0).collect();
        let mut is_complete = true;
        for watched in WATCHED {
            let base = Some(watched.class).filter(|name| !name.is_empty()).map(Loaded::find);
            let (table, heirs) = match base.map(|class| class.map(Loaded::as_ptr)) {
                None => ((*executor()).function_table.cast_const(), Vec::new()),
                Some(None) => continue,
                // Each subclass has a copy of its own.
                Some(Some(base)) => (
                    &raw const (*base).function_table,
                    classes
                        .iter()
                        .filter(|&&class| class != base && ffi::instanceof_function_slow(class, base))
                        .collect(),
                ),
            };
            is_complete &= watched.install(table, true);
            for &class in heirs {
                is_complete &= watched
                    .install(&raw const (*class).function_table, (*class).ce_flags & ffi::ZEND_ACC_IMMUTABLE == 0);
            }
        }
        is_complete
    }
}

impl Watched {
    /// Says whether calls through `table` are seen from now on.
    ///
    /// # Safety
    /// `table` must be a table of functions.
    unsafe fn install(&self, table: *const ffi::zend_array, is_writable: bool) -> bool {
        // SAFETY: the type says which side of the union is in use.
        unsafe {
            let function = find_function(table, self.name)
                .filter(|&found| u32::from((*found).type_) == ffi::ZEND_INTERNAL_FUNCTION);
            let Some(handler) = function.map(|function| &raw mut (*function).internal_function.handler) else {
                return true;
            };
            let Some(current) = (*handler).filter(|&current| !std::ptr::fn_addr_eq(current, self.entry)) else {
                return true;
            };
            let can_replace = is_writable && std::ptr::fn_addr_eq(*self.original.get_or_init(|| current), current);
            if can_replace {
                *handler = Some(self.entry);
            }
            can_replace
        }
    }
}
