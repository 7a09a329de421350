//! `RateLimit`.

use super::options::bounded;
use super::roxy;
use crate::store::RateLimit;
use crate::zend::{Class, Initial, Owned, Param, Signature, Type, Zv, method};

const NAME: &str = roxy!("RateLimit");
pub const PARAM: Param = Param::optional("rateLimit", Type::class(NAME));

const PARAMS: &[Param] = &[Param::new("calls", Type::INT), Param::new("seconds", Type::INT).or(Initial::Int(60))];
const LONGEST_WINDOW: usize = 366 * 24 * 3600;

pub static CLASS: Class =
    Class::sealed(NAME).promotes(PARAMS).methods(&[method!(Signature::constructor(PARAMS), |frame| {
        bounded("calls", &frame.arg(0), 1..=i64::MAX as usize)?;
        bounded("seconds", &frame.arg(1), 1..=LONGEST_WINDOW)?;
        frame.promote(frame.this()).map(|()| Owned::NULL)
    })]);

/// An object that was never constructed admits nothing.
pub fn read(value: &Zv) -> Option<RateLimit> {
    let limit = value.as_object().filter(|limit| limit.is_exactly(&CLASS))?;
    let number = |slot: usize| limit.slot(slot).as_int().unwrap_or(0).max(0) as u64;
    Some(RateLimit { calls: number(0), seconds: number(1).clamp(1, LONGEST_WINDOW as u64) })
}
