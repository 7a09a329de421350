//! `HttpRequest`.

use smallvec::SmallVec;

use super::exception::{invalid, misuse};
use super::{checks, roxy};
use crate::protocol::Headers;
use crate::transport::http::Request;
use crate::zend::{Arr, Class, Initial, Key, Owned, Param, Signature, Thrown, Type, Zv, method};

pub const NAME: &str = roxy!("HttpRequest");

const PARAMS: &[Param] = &[
    Param::new("method", Type::STRING),
    Param::new("headers", Type::ARRAY).or(Initial::EmptyArray).detached().sensitive(),
    Param::new("body", Type::STRING).or(Initial::Str("")),
    Param::new("path", Type::STRING).or(Initial::Str("")),
];

pub static CLASS: Class =
    Class::sealed(NAME).promotes(PARAMS).methods(&[method!(Signature::constructor(PARAMS), |frame| {
        let is_text = |value: &Zv| Type::STRING.or_null().admits(value);
        let headers = frame.arg(1);
        if !checks::all(&headers, |value| is_text(value) || checks::all(value, is_text))
            || headers.as_array().is_some_and(|headers| !headers.is_empty() && headers.is_list())
        {
            return Err(invalid("headers must map each name to a string or a list of strings."));
        }
        frame.promote(frame.this()).map(|()| Owned::NULL)
    })]);

/// The pairs in an array of names to values, or to lists of values.
#[inline]
pub fn header_pairs(headers: &Zv) -> SmallVec<[(&[u8], &[u8]); 16]> {
    let mut pairs = SmallVec::new();
    for (name, value) in headers.as_array().into_iter().flat_map(Arr::iter) {
        if let Key::Str(name) = name {
            let values = value.as_array().into_iter().flat_map(Arr::values).chain([value]);
            pairs.extend(values.filter_map(Zv::as_bytes).map(|value| (name, value)));
        }
    }
    pairs
}

/// Runs `work` on the parts of an `HttpRequest`.
#[inline]
pub fn with<T>(request: &Zv, work: impl FnOnce(&Request<'_>) -> T) -> Result<T, Thrown> {
    let request =
        request.as_object().filter(|request| request.is_exactly(&CLASS) && request.slot(2).as_bytes().is_some());
    let request = request.ok_or_else(|| misuse("This HttpRequest has not been constructed."))?;
    let method: SmallVec<[u8; 8]> = request.slot(0).bytes().iter().map(u8::to_ascii_uppercase).collect();
    Ok(work(&Request {
        method: &method,
        path: request.slot(3).bytes(),
        headers: Headers(&header_pairs(request.slot(1))),
        body: request.slot(2).bytes(),
    }))
}
