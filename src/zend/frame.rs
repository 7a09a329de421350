//! The way into every native method: checks the arguments, runs the body, and contains panics.

use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use super::halt::{self, Halt};
use super::value::bytes_of;
use super::{Arr, Obj, Owned, Param, Signature, Thrown, Zv, class, ffi, guard, throw, to_closure};

/// The engine's call frame. Only the engine can supply one.
#[repr(transparent)]
pub struct RawFrame(*mut ffi::zend_execute_data);

#[repr(transparent)]
pub struct RawReturn(*mut Zv);

/// A call whose arguments have the declared types.
pub struct Frame<'a> {
    this: &'a Zv,
    passed: &'a [Zv],
    raw: &'a RawFrame,
    params: &'static [Param],
}

impl<'a> Frame<'a> {
    #[inline(always)]
    pub fn this(&self) -> Obj<'a> {
        self.this.as_object().expect("the method is not static")
    }

    /// The argument at `index`, or its default.
    #[inline(always)]
    pub fn arg(&self, index: usize) -> Owned {
        match self.passed.get(index) {
            Some(value) => value.to_owned(),
            None => self.params[index].default.map_or(Owned::NULL, |default| default.value()),
        }
    }

    #[inline(always)]
    pub fn args<const N: usize>(&self) -> [Owned; N] {
        debug_assert_eq!(N, self.params.len());
        std::array::from_fn(|index| self.arg(index))
    }

    /// The arguments that were really passed.
    #[inline(always)]
    pub fn passed(&self) -> &'a [Zv] {
        self.passed
    }

    /// The arguments of a variadic parameter, those spread from an array with string keys included.
    /// The types of the latter have not been checked.
    pub fn variadic(&self) -> impl Iterator<Item = &'a Zv> {
        // SAFETY: the frame is live, and holds that array if the flag says so.
        let named = unsafe {
            let has_named = (*self.raw.0).This.u1.type_info & ffi::ZEND_CALL_HAS_EXTRA_NAMED_PARAMS != 0;
            has_named.then(|| Arr::from_raw((*self.raw.0).extra_named_params))
        };
        self.passed.iter().skip(self.params.len() - 1).chain(named.into_iter().flat_map(Arr::values))
    }

    /// Sets the first properties of `object` from the arguments, as constructor promotion does.
    #[inline(always)]
    pub fn promote(&self, object: Obj<'_>) -> Result<(), Thrown> {
        for (index, param) in self.params.iter().enumerate() {
            let mut value = self.arg(index);
            if param.kind.is_callable() && value.present().is_some() {
                value = to_closure(value)?;
            }
            if param.is_detached {
                value = value.without_references(2);
            }
            if object.slot(index).is_set() {
                return Err(throw(
                    "Error",
                    format!("Cannot modify readonly property {}::${}", object.class_name(), param.name),
                ));
            }
            object.init(index, value);
        }
        Ok(())
    }
}

#[inline(always)]
pub fn enter(
    frame: RawFrame,
    result: RawReturn,
    signature: &'static Signature,
    body: impl FnOnce(&Frame<'_>) -> Result<Owned, Thrown>,
) {
    // SAFETY: the engine passes a live frame, followed by its arguments, and a null zval for the result.
    let outcome = catch_unwind(AssertUnwindSafe(|| unsafe {
        let this = &*(&raw const (*frame.0).This).cast::<Zv>();
        let count = (*frame.0).This.u2.num_args as usize;
        let first = frame.0.cast::<Zv>().add(size_of::<ffi::zend_execute_data>().div_ceil(size_of::<Zv>()));
        check_arguments(&frame, std::slice::from_raw_parts_mut(first, count), signature)?;
        let value = body(&Frame {
            this,
            passed: std::slice::from_raw_parts(first, count),
            raw: &frame,
            params: signature.params,
        })?
        .into_raw();
        ((*result.0).bits, (*result.0).type_info) = (value.bits, value.type_info);
        Ok::<(), Thrown>(())
    }));
    if let Err(payload) = outcome {
        report_panic(payload);
    }
    halt::finish();
}

#[cold]
fn report_panic(payload: Box<dyn std::any::Any + Send>) {
    if !payload.is::<Halt>() {
        let message =
            payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        // Throwing unwinds in turn if the script is ending.
        let _ =
            catch_unwind(|| throw("Error", format!("roxy hit a bug of its own: {}", message.unwrap_or("no details"))));
    }
}

#[inline(always)]
fn check_arguments(frame: &RawFrame, arguments: &mut [Zv], signature: &Signature) -> Result<(), Thrown> {
    let variadic = signature.params.last().filter(|param| param.is_variadic);
    // SAFETY: the frame is live, and this function only throws.
    unsafe {
        if arguments.len() < signature.required || (arguments.len() > signature.params.len() && variadic.is_none()) {
            guard(|| ffi::zend_wrong_parameters_count_error(signature.required as u32, signature.params.len() as u32));
            return Thrown::check();
        }
    }
    // By parameter, so that the compiler can unroll this with each type as a constant.
    for (index, param) in signature.params.iter().enumerate() {
        let Some(argument) = arguments.get_mut(index) else { return Ok(()) };
        check_type(frame, argument, param, index)?;
    }
    if let Some(param) = variadic {
        for (index, argument) in arguments.iter_mut().enumerate().skip(signature.params.len()) {
            check_type(frame, argument, param, index)?;
        }
    }
    Ok(())
}

#[inline(always)]
fn check_type(frame: &RawFrame, argument: &mut Zv, param: &Param, index: usize) -> Result<(), Thrown> {
    let is_plain_match =
        param.kind.mask & (1 << argument.kind()) != 0 || (param.kind.is_callable() && class::is_closure(argument));
    if is_plain_match { Ok(()) } else { coerce(frame, argument, param, index) }
}

/// Accepts what PHP would for a parameter of this type, in the caller's typing mode.
#[inline(never)]
fn coerce(frame: &RawFrame, argument: &mut Zv, param: &Param, index: usize) -> Result<(), Thrown> {
    if param.kind.class.zip(argument.as_object()).is_some_and(|(class, object)| object.is_named(class)) {
        return Ok(());
    }
    let (given, argument) = (argument.type_name(), std::ptr::from_mut(argument).cast::<ffi::zval>());
    // SAFETY: the frame and the argument are live, and the argument is ours to convert in place.
    guard(|| unsafe {
        let caller = (*frame.0).prev_execute_data.as_ref().and_then(|caller| caller.func.as_ref());
        let is_strict = caller.is_some_and(|caller| caller.common.fn_flags & ffi::ZEND_ACC_STRICT_TYPES != 0);
        let is_accepted = match param.kind.is_callable() {
            true => ffi::zend_is_callable_ex(argument, null_mut(), 0, null_mut(), null_mut(), null_mut()),
            false => ffi::zend_verify_scalar_type_hint(param.kind.mask, argument, is_strict, false),
        };
        if !is_accepted && Thrown::check().is_ok() {
            let message =
                CString::new(format!("must be of type {}, {given} given", param.kind.name())).unwrap_or_default();
            ffi::zend_argument_type_error(index as u32 + 1, c"%s".as_ptr(), message.as_ptr());
        }
    });
    Thrown::check()
}

/// The file of the PHP code that called us.
pub fn running_file() -> Vec<u8> {
    // SAFETY: the name, if there is one, lives while its code runs.
    unsafe { ffi::zend_get_executed_filename_ex().as_ref().map(|name| bytes_of(name).to_vec()).unwrap_or_default() }
}
