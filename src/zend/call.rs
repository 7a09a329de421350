//! Calling PHP code.

use std::ops::ControlFlow;
use std::ptr::null_mut;

use super::object::find_function;
use super::{Obj, Owned, Thrown, Zv, class, executor, ffi, guard, nesting, throw};

#[inline(always)]
pub(super) fn call(
    function: *mut ffi::zend_function,
    this: *mut ffi::zend_object,
    scope: *mut ffi::zend_class_entry,
    arguments: &[Owned],
) -> Result<Owned, Thrown> {
    nesting::nested(|| {
        // SAFETY: callers keep the function and object alive. The engine copies the arguments, and leaves
        // a counted result or none.
        let result = guard(|| unsafe {
            Owned::filled_by(|result| {
                ffi::zend_call_known_function(
                    function,
                    this,
                    scope,
                    result,
                    arguments.len() as u32,
                    arguments.as_ptr().cast_mut().cast(),
                    null_mut(),
                )
            })
        });
        Thrown::check().map(|()| result)
    })
}

/// The function of a closure or an invokable object, its `$this` and its scope. They live as long as it does.
#[inline(always)]
pub(super) fn callee(
    closure: &Zv,
) -> Option<(*mut ffi::zend_function, *mut ffi::zend_object, *mut ffi::zend_class_entry)> {
    let (object, mut scope, mut function, mut this) = (closure.as_object()?, null_mut(), null_mut(), null_mut());
    // SAFETY: the object is alive, and so are its handlers.
    let status = unsafe {
        (*(*object.as_ptr()).handlers).get_closure?(object.as_ptr(), &mut scope, &mut function, &mut this, false)
    };
    (status == 0).then_some((function, this, scope))
}

/// Calls a closure or an invokable object.
#[inline]
pub fn call_closure(closure: &Owned, arguments: &[Owned]) -> Result<Owned, Thrown> {
    let Some((function, this, scope)) = callee(closure) else {
        return Err(throw("TypeError", format!("A value of type {} is not callable", closure.type_name())));
    };
    call(function, this, scope, arguments)
}

#[inline]
pub fn call_method(object: Obj<'_>, lowercase_name: &str, arguments: &[Owned]) -> Result<Owned, Thrown> {
    let missing = || throw("Error", format!("Call to undefined method {}::{lowercase_name}()", object.class_name()));
    call(
        object.method(lowercase_name).ok_or_else(missing)?,
        object.as_ptr(),
        std::ptr::from_ref(object.entry()).cast_mut(),
        arguments,
    )
}

/// False for one that is in `disable_functions`, even if the script has declared one in its place.
pub fn has_function(lowercase_name: &str) -> bool {
    // SAFETY: reads a global of this thread's. Every kind of function starts with its type.
    unsafe {
        find_function((*executor()).function_table, lowercase_name)
            .is_some_and(|function| u32::from((*function).type_) == ffi::ZEND_INTERNAL_FUNCTION)
    }
}

pub fn call_function(lowercase_name: &str, arguments: &[Owned]) -> Result<Owned, Thrown> {
    // SAFETY: reads a global of this thread's.
    let function = find_function(unsafe { (*executor()).function_table }, lowercase_name);
    call(
        function.ok_or_else(|| {
            throw("Error", format!("roxy needs the function {lowercase_name}(), which is disabled or missing"))
        })?,
        null_mut(),
        null_mut(),
        arguments,
    )
}

/// A callable as a closure, which stays callable outside the scope that it was given in.
#[inline]
pub fn to_closure(callable: Owned) -> Result<Owned, Thrown> {
    if class::is_closure(&callable) {
        return Ok(callable);
    }
    let scope = class::built_in("Closure");
    // SAFETY: a built-in class lives forever.
    let function = find_function(unsafe { &raw const (*scope).function_table }, "fromcallable");
    call(function.expect("Closure has fromCallable()"), null_mut(), scope, &[callable])
}

/// As [`to_closure`], but null stays null.
pub fn to_optional_closure(callable: Owned) -> Result<Owned, Thrown> {
    if callable.present().is_some() { to_closure(callable) } else { Ok(callable) }
}

/// Visits the values of an array or a Traversable. Says whether it reached the end.
pub fn for_each(
    iterable: &Zv,
    mut visit: impl FnMut(Owned) -> Result<ControlFlow<()>, Thrown>,
) -> Result<bool, Thrown> {
    let mut iterable = iterable.to_owned();
    // Aggregates that give each other without end are left for the check below.
    for _ in 0..nesting::DEEPEST {
        let Some(aggregate) = iterable.as_object().filter(|object| object.is_named("IteratorAggregate")) else { break };
        iterable = call_method(aggregate, "getiterator", &[])?;
    }
    if let Some(array) = iterable.as_array() {
        for value in array.values() {
            if visit(value.to_owned())?.is_break() {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    let iterator = iterable.as_object().filter(|object| object.is_named("Iterator"));
    let iterator = iterator.ok_or_else(|| {
        throw("TypeError", format!("Expected an array or an iterator, but got {}", iterable.type_name()))
    })?;
    call_method(iterator, "rewind", &[])?;
    while call_method(iterator, "valid", &[])?.is_true() {
        if visit(call_method(iterator, "current", &[])?)?.is_break() {
            return Ok(false);
        }
        call_method(iterator, "next", &[])?;
    }
    Ok(true)
}

/// Lets `pcntl_async_signals()` handlers run, which the engine does after any call to a function.
pub fn run_signal_handlers() -> Result<(), Thrown> {
    call_function("zend_version", &[]).map(drop)
}
