//! Stands for a callable that an attribute names, without loading its class until it is called.

use crate::api::roxy;
use crate::zend::{Class, Method, Owned, Param, Property, Signature, Type, Zv, call_closure, method, to_closure};

pub static CLASS: Class = Class::sealed(roxy!("Internal\\Callback"))
    .not_serializable()
    .properties(&[Property::private("name", Type::STRING.or(Type::ARRAY))])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(Signature::new("__invoke", &[Param::new("arguments", Type::MIXED).variadic()], Type::MIXED), |frame| {
            let arguments: Vec<_> = frame.passed().iter().map(Zv::to_owned).collect();
            call_closure(&to_closure(frame.this().slot(0).to_owned())?, &arguments)
        }),
    ]);

pub fn closure(name: Owned) -> Owned {
    CLASS.with([name]).as_object().and_then(|callback| callback.closure_of("__invoke")).expect("it has that method")
}
