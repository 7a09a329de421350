//! `Exception\ClientException` and its kinds.
//!
//! They are not `RoxyException`s: a tool that lets one escape must not show its own client another
//! server's standard error.

use crate::api::roxy;
use crate::client::{Error, ErrorKind};
use crate::json::Document;
use crate::zend::{
    Class, Exception, Frame, Initial, Owned, Property, Signature, Thrown, Type, call_method, decode, method, throw,
};

pub const NAME: &str = roxy!("Exception\\ClientException");

/// `Exception` itself has seven properties.
const STDERR: usize = 7;
const TASK: usize = 8;
/// The one property that a kind may add.
const DETAIL: usize = 9;

const OPTIONAL_TEXT: Type = Type::STRING.or_null();

pub static BASE: Class = Class::open(NAME)
    .extends("RuntimeException")
    .properties(&[
        Property::variable("stderr", OPTIONAL_TEXT, Initial::Null),
        Property::variable("taskId", OPTIONAL_TEXT, Initial::Null),
    ])
    .methods(&[
        method!(Signature::new("getStderr", &[], Type::STRING), |frame| {
            Ok(Owned::string(frame.this().slot(STDERR).bytes()))
        }),
        method!(Signature::new("getTaskId", &[], OPTIONAL_TEXT), |frame| Ok(frame.this().slot(TASK).to_owned())),
    ]);
pub static CONNECTION: Class = Class::open(roxy!("Exception\\ConnectionException")).extends(NAME);
pub static PROTOCOL: Class = Class::open(roxy!("Exception\\ProtocolException")).extends(NAME);
pub static TIMEOUT: Class = Class::open(roxy!("Exception\\TimeoutException")).extends(NAME);
pub static SERVER: Class = Class::open(roxy!("Exception\\ServerException"))
    .extends(NAME)
    .properties(&[Property::variable("data", Type::MIXED, Initial::Null)])
    .methods(&[method!(Signature::new("getData", &[], Type::MIXED), detail)]);
pub static AUTHORIZATION: Class = Class::open(roxy!("Exception\\AuthorizationException"))
    .extends(NAME)
    .properties(&[Property::variable("url", OPTIONAL_TEXT, Initial::Null)])
    .methods(&[method!(Signature::new("getUrl", &[], OPTIONAL_TEXT), detail)]);

fn detail(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    Ok(frame.this().slot(DETAIL).to_owned())
}

impl From<Error> for Thrown {
    #[cold]
    fn from(error: Error) -> Thrown {
        exception(&error).map_or_else(|thrown| thrown, Exception::rethrow)
    }
}

/// Fails with what a callback has thrown, if that is why the request ended.
pub fn exception(error: &Error) -> Result<Exception, Thrown> {
    Thrown::check()?;
    let parsed = |json: &String| {
        Some(Document::reread(json))
            .filter(|data| crate::zend::fits_in_memory(data.root()))
            .map(|data| decode(data.root()))
    };
    let (class, code, detail): (_, i64, _) = match &error.kind {
        ErrorKind::Connection { status } => (&CONNECTION, (*status).into(), None),
        ErrorKind::Timeout => (&TIMEOUT, 0, None),
        ErrorKind::Protocol => (&PROTOCOL, 0, None),
        ErrorKind::Server { code, data } => (&SERVER, (*code).into(), data.as_ref().and_then(parsed)),
        ErrorKind::Challenge { status, .. } => (&AUTHORIZATION, (*status).into(), None),
        ErrorKind::Authorization { status, url } => (&AUTHORIZATION, (*status).into(), url.as_ref().map(Owned::string)),
        ErrorKind::Interrupted => (&BASE, 0, None),
    };
    let exception = throw(class.name(), "").catch();
    call_method(exception.object(), "__construct", &[Owned::string(error.to_string()), code.into()])?;
    exception.object().update(STDERR, |slot| *slot = Owned::string(&error.stderr));
    exception.object().update(TASK, |slot| *slot = Owned::optional_string(error.task.as_deref()));
    if let Some(detail) = detail {
        exception.object().update(DETAIL, |slot| *slot = detail);
    }
    Ok(exception)
}
