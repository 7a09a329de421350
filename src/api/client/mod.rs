//! The classes of the client.

mod command;
mod connection;
mod failure;
mod host;
mod oauth;
mod options;
mod result;
mod values;

use crate::zend::Class;

pub static CLASSES: [&Class; 11] = [
    &failure::BASE,
    &failure::CONNECTION,
    &failure::TIMEOUT,
    &failure::PROTOCOL,
    &failure::SERVER,
    &failure::AUTHORIZATION,
    &oauth::STORE,
    &oauth::FLOW,
    &result::CLASS,
    &connection::CLASS,
    &command::CLASS,
];
