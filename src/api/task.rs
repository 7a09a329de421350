//! `Task`: how a tool runs as a task.

use std::time::Duration;

use super::options::bounded;
use super::roxy;
use crate::dispatch::TaskOptions;
use crate::zend::{Class, Initial, Owned, Param, Signature, Type, Zv, method};

const NAME: &str = roxy!("Task");
pub const PARAM: Param = Param::optional("task", Type::class(NAME).or(Type::BOOL));

const HOUR: i64 = 3600;
const LONGEST: usize = 30 * 24 * 3600;

const PARAMS: &[Param] = &[
    Param::new("required", Type::BOOL).or(Initial::Bool(false)),
    Param::new("askFirst", Type::BOOL).or(Initial::Bool(false)),
    Param::new("timeout", Type::INT).or(Initial::Int(HOUR)),
    Param::new("keep", Type::INT).or(Initial::Int(HOUR)),
];

pub static CLASS: Class =
    Class::sealed(NAME).promotes(PARAMS).methods(&[method!(Signature::constructor(PARAMS), |frame| {
        bounded("timeout", &frame.arg(2), 1..=LONGEST)?;
        bounded("keep", &frame.arg(3), 1..=LONGEST)?;
        frame.promote(frame.this()).map(|()| Owned::NULL)
    })]);

/// `value` is a tool's option `task`, and `annotations` are its own.
#[inline(never)]
pub fn read(value: &Zv, annotations: Option<&Zv>) -> Option<TaskOptions> {
    let task = value.as_object().filter(|task| task.is_exactly(&CLASS));
    let flag = |slot| task.is_some_and(|task| task.slot(slot).is_true());
    let seconds = |slot| task.and_then(|task| task.slot(slot).as_int()).unwrap_or(HOUR).clamp(1, LONGEST as i64);
    (task.is_some() || value.is_true()).then(|| TaskOptions {
        is_required: flag(0),
        asks_first: flag(1),
        is_idempotent: super::tool::is_idempotent(annotations),
        timeout: Duration::from_secs(seconds(2) as u64),
        keep: Duration::from_secs(seconds(3) as u64),
    })
}
