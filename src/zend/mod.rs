//! The Zend engine, wrapped safely. All `unsafe` that touches the engine is in here.
//!
//! A borrowed [`Zv`] stays valid while PHP code runs only if nothing can change it: an argument, a
//! readonly property, or an element of an array that is held. Anything else is copied to an [`Owned`].

#![allow(unsafe_code)]

mod array;
mod call;
mod capture;
mod class;
mod decode;
mod encode;
mod exception;
mod frame;
mod halt;
mod handlers;
mod lend;
mod loaded;
mod memory;
mod module;
mod native;
mod nesting;
mod object;
mod opcache;
pub mod sapi;
mod signature;
mod snapshot;
mod touch;
mod typed;
mod value;

pub use array::{Arr, Key};
pub use call::{
    call_closure, call_function, call_method, for_each, has_function, run_signal_handlers, to_closure,
    to_optional_closure,
};
pub use capture::{capture_output, without_capture};
pub use class::{Class, Method, Property, Targets, is_closure};
pub use decode::{decode, fits_in_memory};
pub use exception::{Exception, Thrown, throw, with_warnings_thrown, without_trace_arguments};
pub use frame::{Frame, RawFrame, RawReturn, enter, running_file};
pub use halt::{abandon, guard, is_halting};
pub use lend::{Lendable, borrow, is_lent_here, lend};
pub use loaded::{Loaded, bound_object, called_class, has_attributes, live_objects, require_once, site_of};
pub use memory::{has_room_for, has_room_for_string, without_collecting};
pub use object::Obj;
pub use opcache::{discards_docblocks, present_moment, request_moment};
pub use signature::{Initial, Param, Signature, Type};
pub use snapshot::{Ini, Snapshot, clear_stat_cache, forget_session_id, locale, set_locale};
pub use touch::{Touch, suspect_all_queries, watch_functions};
pub use value::{Owned, View, Zv};

use ext_php_rs::ffi;

#[cfg(not(target_pointer_width = "64"))]
compile_error!("roxy needs a 64-bit PHP");

/// The executor's globals for this thread.
#[inline(always)]
fn executor() -> *mut ffi::zend_executor_globals {
    #[cfg(not(php_zts))]
    return &raw mut ffi::executor_globals;
    #[cfg(php_zts)]
    // SAFETY: only called on a thread that is running PHP.
    return unsafe { ffi::ext_php_rs_executor_globals() };
}

#[inline(always)]
fn active_fiber() -> *mut ffi::zend_fiber {
    // SAFETY: reads a global of this thread's.
    unsafe { (*executor()).active_fiber }
}

/// State of the thread that runs PHP. Without ZTS there is just one, and a static is cheaper to reach.
macro_rules! php_local {
    ($(#[$doc:meta])* static $name:ident: $kind:ty = $initial:expr;) => {
        #[cfg(php_zts)]
        thread_local! { $(#[$doc])* static $name: $kind = const { $initial }; }
        #[cfg(not(php_zts))]
        $(#[$doc])*
        static $name: $crate::zend::SoleThread<$kind> = $crate::zend::SoleThread($initial);
    };
}
use php_local;

#[cfg(not(php_zts))]
struct SoleThread<T>(T);

// SAFETY: only PHP's one thread ever enters this module.
#[cfg(not(php_zts))]
unsafe impl<T> Sync for SoleThread<T> {}

#[cfg(not(php_zts))]
impl<T> SoleThread<T> {
    #[inline(always)]
    fn with<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        work(&self.0)
    }
}

/// Declares a native method: its [`Signature`], and a `fn(&Frame) -> Result<Owned, Thrown>`.
/// `promotes PARAMS` is a constructor that only stores its arguments.
macro_rules! method {
    (promotes $params:expr) => {
        $crate::zend::method!($crate::zend::Signature::constructor($params), |frame| {
            frame.promote(frame.this()).map(|()| $crate::zend::Owned::NULL)
        })
    };
    ($signature:expr, $body:expr $(,)?) => {{
        const SIGNATURE: $crate::zend::Signature = $signature;
        extern "C" fn entry(frame: $crate::zend::RawFrame, result: $crate::zend::RawReturn) {
            $crate::zend::enter(frame, result, &SIGNATURE, $body)
        }
        $crate::zend::Method { signature: SIGNATURE, entry: Some(entry) }
    }};
}
pub(crate) use method;
