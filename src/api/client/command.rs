//! `Internal\Command`, which `bin/roxy` runs.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use crate::api::roxy;
use crate::client::command;
use crate::zend::{Arr, Class, Method, Owned, Param, Signature, Type, Zv, has_function, method};

const PARAMS: &[Param] = &[Param::new("php", Type::STRING), Param::new("arguments", Type::ARRAY)];

pub static CLASS: Class = Class::sealed(roxy!("Internal\\Command")).methods(&[
    Method::NO_CONSTRUCTOR,
    method!(Signature::new("run", PARAMS, Type::INT).of_class(), |frame| {
        let [php, arguments] = frame.args();
        let word = |word: &Zv| OsString::from_vec(word.bytes().into());
        let arguments = arguments.as_array().into_iter().flat_map(Arr::values).map(word).collect();
        Ok(Owned::from(command::run(word(&php), arguments, has_function("proc_open")) as i64))
    }),
]);
