//! `Transport\Transport` and `Transport\StdioTransport`.

use super::roxy;
use crate::zend::{Class, Method, Obj, Owned, Param, Signature, Type, call_function, method, sapi};

const NAME: &str = roxy!("Transport\\Transport");
pub const TYPE: Type = Type::class(NAME);

const READ: Signature = Signature::new("read", &[], Type::STRING);
const WRITE: Signature = Signature::new("write", &[Param::new("data", Type::STRING)], Type::VOID);

static INTERFACE: Class = Class::interface(NAME).methods(&[Method::required(READ), Method::required(WRITE)]);

static STDIO: Class = Class::sealed(roxy!("Transport\\StdioTransport")).implements(&[NAME]).methods(&[
    method!(READ, |_| {
        let source = if sapi::request_method().is_some() { "php://input" } else { "php://stdin" };
        Ok(Owned::string(call_function("file_get_contents", &[Owned::string(source)])?.bytes()))
    }),
    method!(WRITE, |frame| {
        sapi::echo(frame.arg(0).bytes());
        Ok(Owned::NULL)
    }),
]);

pub static CLASSES: [&Class; 2] = [&INTERFACE, &STDIO];

/// `run()` serves these itself: reading a body through one would skip the checks on its headers.
pub fn is_stdio(transport: Obj<'_>) -> bool {
    transport.is_exactly(&STDIO)
}
