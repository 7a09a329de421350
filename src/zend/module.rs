//! The module's entry point and life cycle.

use std::sync::atomic::{AtomicPtr, Ordering};

use ext_php_rs::prelude::{ModuleBuilder, php_module};
use ext_php_rs::zend::ModuleEntry;
use ext_php_rs::{info_table_end, info_table_row, info_table_start};

use super::ffi;
use crate::api;

const SUCCESS: i32 = 0;

static NAME: AtomicPtr<ffi::zend_string> = AtomicPtr::new(std::ptr::null_mut());

/// "roxy", interned for the life of the process.
pub(super) fn name() -> *mut ffi::zend_string {
    NAME.load(Ordering::Relaxed)
}

extern "C" fn start(_: i32, module_number: i32) -> i32 {
    NAME.store(super::class::intern("roxy"), Ordering::Relaxed);
    super::native::register(module_number);
    for class in api::classes() {
        // SAFETY: this is module start, and the list has parents first.
        unsafe { class.register() };
    }
    // SAFETY: this is module start.
    unsafe { super::opcache::observe() };
    api::on_process_start();
    SUCCESS
}

extern "C" fn start_request(_: i32, _: i32) -> i32 {
    // After a fatal error, suspended fibers are freed without unwinding, so their calls never ended.
    super::capture::forget_all();
    super::exception::forget_all();
    super::lend::forget_all();
    super::nesting::forget_all();
    super::opcache::start_request();
    api::on_request_start();
    SUCCESS
}

extern "C" fn stop(_: i32, _: i32) -> i32 {
    api::on_process_end();
    SUCCESS
}

extern "C" fn describe(_: *mut ModuleEntry) {
    info_table_start!();
    info_table_row!("roxy", env!("CARGO_PKG_VERSION"));
    info_table_end!();
}

#[php_module]
pub fn module(module: ModuleBuilder) -> ModuleBuilder {
    module
        .startup_function(start)
        .request_startup_function(start_request)
        .shutdown_function(stop)
        .info_function(describe)
}
