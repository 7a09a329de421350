//! `Exception\*`, and what a thrown exception means for a call.

use super::roxy;
use crate::dispatch::Failure;
use crate::protocol::{Error, Fault};
use crate::zend::{Class, Initial, Property, Thrown, Touch, throw};

const BASE: &str = roxy!("Exception\\RoxyException");

static ROXY: Class = Class::open(BASE).extends("RuntimeException");
static INVALID_REQUEST: Class = Class::open(roxy!("Exception\\InvalidRequestException"))
    .extends(BASE)
    .properties(&[Property::protected("code", Initial::Int(400))]);
static NOT_FOUND: Class = Class::open(roxy!("Exception\\NotFoundException"))
    .extends(BASE)
    .properties(&[Property::protected("code", Initial::Int(404))]);

pub static CLASSES: [&Class; 3] = [&ROXY, &INVALID_REQUEST, &NOT_FOUND];

impl From<Thrown> for Failure {
    #[cold]
    fn from(thrown: Thrown) -> Self {
        Touch::THROWN.note();
        let exception = thrown.catch();
        if exception.object().is_a(&ROXY) {
            return Error::refused(exception.code(), exception.message()).into();
        }
        Box::<Fault>::from(exception).into()
    }
}

/// For a bad definition or option. Not a `RoxyException`, whose message a client would be shown.
#[cold]
pub fn invalid(message: impl AsRef<str>) -> Thrown {
    throw("InvalidArgumentException", message)
}

#[cold]
pub fn invalid_request(message: impl AsRef<str>) -> Thrown {
    throw(INVALID_REQUEST.name(), message)
}

/// For a handler that takes a `Principal`, called without one.
#[cold]
pub fn unauthenticated() -> Thrown {
    throw(BASE, "This needs an authenticated caller.")
}

#[cold]
pub fn misuse(message: impl AsRef<str>) -> Thrown {
    throw("LogicException", message)
}

/// Turns a fault back into an exception, for where there is no client to answer.
#[cold]
#[expect(clippy::boxed_local, reason = "faults travel boxed, and this is what `map_err` takes")]
pub fn rethrow(fault: Box<Fault>) -> Thrown {
    match fault.cause.and_then(|cause| cause.downcast::<crate::zend::Exception>().ok()) {
        Some(exception) => exception.rethrow(),
        None => invalid(fault.summary),
    }
}
