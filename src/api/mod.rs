//! The classes that PHP sees, and the [`Host`](crate::dispatch::Host) that they make of the application.

mod bridge;
mod cache_hint;
mod call_context;
mod checks;
mod client;
mod content;
mod current_request;
mod custom_method;
mod definition;
mod event;
mod exception;
mod host;
mod http_request;
mod http_response;
mod listen;
mod log;
mod marked;
mod middleware;
mod oauth;
mod options;
mod principal;
mod prompt;
mod provider;
mod rate_limit;
mod registry;
mod resource;
mod resource_template;
mod result;
mod scope;
mod serve;
mod server;
mod task;
mod task_runner;
mod tokens;
mod tool;
mod transport;
mod view;

use crate::transport::{process, stdio};
use crate::zend::{Class, sapi};

/// The full name of a class of ours.
macro_rules! roxy {
    ($name:literal) => {
        concat!("Petstack\\Roxy\\", $name)
    };
}
use roxy;

/// Every native class, parents and interfaces first.
pub fn classes() -> impl Iterator<Item = &'static Class> {
    [
        &exception::CLASSES[..],
        &content::CLASSES,
        &provider::CLASSES,
        &transport::CLASSES,
        &[&principal::CLASS, &rate_limit::CLASS, &oauth::CLASS],
        &event::CLASSES,
        &middleware::CLASSES,
        &marked::CLASSES,
        &marked::attribute::CLASSES,
        &[&cache_hint::CLASS, &call_context::CLASS, &result::CLASS, &http_request::CLASS, &http_response::CLASS],
        &[&task::CLASS, &view::CLASS, &task_runner::AFTER_RESPONSE, &bridge::PROCEED],
        &[&tool::CLASS, &tool::LAZY, &resource::CLASS, &resource::LAZY, &resource_template::CLASS],
        &[&prompt::ARGUMENT, &prompt::CLASS, &prompt::LAZY, &custom_method::METHOD, &custom_method::EXTENSION],
        &[&registry::CLASS, &server::CLASS],
        &client::CLASSES,
    ]
    .concat()
    .into_iter()
}

/// glibc gives freed memory back to the kernel until it has seen a larger block freed, so each large
/// message would fault all its buffers in again. The block is never touched, and costs no memory.
fn keep_message_buffers_mapped() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
}

pub fn on_process_start() {
    keep_message_buffers_mapped();
    if sapi::name() == b"cli" {
        process::remember_launch();
    }
}

pub fn on_request_start() {
    if [crate::transport::listen::ROLE, crate::transport::tasks::ROLE].into_iter().any(process::is_started_for) {
        crate::zend::watch_functions();
    }
}

pub fn on_process_end() {
    stdio::hand_over_if_crashed();
}
