//! roxy: a PHP extension that makes a PHP application an MCP server.
//!
//! Two types matter most. [`dispatch::Pipeline`] takes a message to its reply, and
//! [`dispatch::Host`] is all that it knows of the application. `api` implements the host for PHP,
//! through `zend`; [`transport`] brings messages to the pipeline.

pub mod access;
mod api;
mod cache;
pub mod catalog;
pub mod client;
pub mod dispatch;
pub mod json;
pub mod protocol;
pub mod reflect;
pub mod schema;
pub mod store;
mod thread;
pub mod transport;
mod zend;
