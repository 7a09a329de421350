//! Between the client's JSON and PHP values.

use std::time::Duration;

use crate::api::exception::{invalid, rethrow};
use crate::client::{Error, Settings};
use crate::json::{Node, Value, Writer};
use crate::protocol::{Encode, Expect};
use crate::zend::{Owned, Thrown, Zv, call_function, decode, fits_in_memory, guard};

pub fn to_json(value: &Zv, expect: Expect) -> Result<Vec<u8>, Thrown> {
    let mut out = Writer::with_capacity(128);
    value.encode(&mut out, expect).map_err(rethrow)?;
    Ok(out.into_bytes())
}

/// An array with names for keys, as a JSON object.
pub fn to_object(what: &str, value: &Zv) -> Result<Vec<u8>, Thrown> {
    if value.as_array().is_none_or(|array| array.is_list() && !array.is_empty()) {
        return Err(invalid(format!("{what} must be an array with names for keys, as in ['id' => 7].")));
    }
    to_json(value, Expect::Object)
}

pub fn no_room() -> Error {
    Error::protocol("The server's message is too large for what is left of memory_limit.")
}

pub fn check_room(node: Node<'_>) -> Result<(), Error> {
    fits_in_memory(node).then_some(()).ok_or_else(no_room)
}

pub fn to_php(node: Node<'_>) -> Result<Owned, Error> {
    check_room(node).map(|()| guard(|| decode(node)))
}

/// As [`to_php`], but `{}` is a `stdClass`. A schema is passed on to a model, and with `[]` for its
/// `properties` it would be refused.
pub fn to_php_exactly(node: Node<'_>) -> Result<Owned, Thrown> {
    // Plain loops keep each level's frame small: 512 of them must fit on a fiber's stack.
    fn convert(node: Node<'_>) -> Result<Owned, Thrown> {
        let mut array = Owned::empty_array();
        match node.value() {
            Value::Array(elements) => {
                for element in elements {
                    array.push(convert(element)?);
                }
            }
            Value::Object(members) if members.len() > 0 => {
                for (name, member) in members {
                    array.set(name, convert(member)?);
                }
            }
            _ => return leaf(node),
        }
        Ok(array)
    }
    #[inline(never)]
    fn leaf(node: Node<'_>) -> Result<Owned, Thrown> {
        if node.is_object() { call_function("json_decode", &[Owned::string("{}")]) } else { Ok(decode(node)) }
    }
    check_room(node)?;
    guard(|| convert(node))
}

/// None for null.
pub fn seconds(value: &Zv) -> Result<Option<Duration>, Thrown> {
    let seconds = value.as_float().or(value.as_int().map(|whole| whole as f64));
    seconds
        .map(|seconds| Settings::duration(seconds).ok_or_else(|| invalid("timeout must not be negative.")))
        .transpose()
}

/// As [`seconds`], for a request, which cannot be answered in no time.
pub fn timeout(value: &Zv) -> Result<Option<Duration>, Thrown> {
    match seconds(value)? {
        Some(Duration::ZERO) => Err(invalid("timeout must be more than 0 seconds. INF waits for ever.")),
        timeout => Ok(timeout),
    }
}
