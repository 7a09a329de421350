//! `CacheHint`.

use super::exception::invalid;
use super::roxy;
use crate::protocol::CacheHint;
use crate::zend::{Class, Initial, Owned, Param, Signature, Type, Zv, method};

const NAME: &str = roxy!("CacheHint");
pub const PARAM: Param = Param::optional("cache", Type::class(NAME));

const PARAMS: &[Param] =
    &[Param::new("ttlMs", Type::INT).or(Initial::Int(0)), Param::new("public", Type::BOOL).or(Initial::Bool(false))];

pub static CLASS: Class =
    Class::sealed(NAME).promotes(PARAMS).methods(&[method!(Signature::constructor(PARAMS), |frame| {
        if frame.arg(0).as_int() < Some(0) {
            return Err(invalid("ttlMs must not be negative."));
        }
        frame.promote(frame.this()).map(|()| Owned::NULL)
    })]);

pub fn read(value: &Zv) -> Option<CacheHint> {
    let hint = value.as_object().filter(|hint| hint.is_exactly(&CLASS))?;
    Some(CacheHint { ttl_ms: hint.slot(0).as_int()?.max(0), public: hint.slot(1).is_true() })
}
