//! The definitions behind `Server::method()` and `Server::extension()`. Users never see these classes.

use super::definition::{self, AUTHORIZE, Family, HANDLER, Layout, RATE_LIMIT, SCOPES, check_field};
use super::{checks, roxy};
use crate::protocol::Kind;
use crate::zend::{Class, Initial, Method, Param, Type};

pub const METHOD_PARAMS: &[Param] = &[
    definition::NAME,
    HANDLER,
    Param::optional("paramsSchema", Type::ARRAY),
    Param::optional("extension", Type::STRING),
    SCOPES,
    AUTHORIZE,
    RATE_LIMIT,
];
pub const EXTENSION_PARAMS: &[Param] =
    &[Param::new("id", Type::STRING), Param::new("settings", Type::ARRAY).or(Initial::EmptyArray)];

pub static METHOD: Class =
    Class::sealed(roxy!("Internal\\Method")).promotes(METHOD_PARAMS).methods(&[Method::NO_CONSTRUCTOR]);
pub static EXTENSION: Class =
    Class::sealed(roxy!("Internal\\Extension")).promotes(EXTENSION_PARAMS).methods(&[Method::NO_CONSTRUCTOR]);

const METHOD_LAYOUT: Layout = Layout::of(METHOD_PARAMS);

pub static METHODS: Family = Family {
    kind: Kind::Method,
    class: &METHOD,
    lazy: None,
    layout: METHOD_LAYOUT,
    method: "",
    check: |method| match METHOD_LAYOUT.key(method).bytes() {
        b"initialize" | b"subscriptions/listen" | b"notifications/cancelled" => {
            Err("the transport depends on it, so it cannot be overridden".into())
        }
        _ => check_field(method, METHOD_LAYOUT.input_schema, |schema| checks::object_schema("paramsSchema", schema)),
    },
};

pub static EXTENSIONS: Family = Family {
    kind: Kind::Extension,
    class: &EXTENSION,
    lazy: None,
    layout: Layout::of(EXTENSION_PARAMS),
    method: "",
    check: |extension| {
        let is_part = |part: &[u8]| {
            !part.is_empty() && part.iter().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(byte))
        };
        match extension[0].bytes().split(|&byte| byte == b'/').collect::<Vec<_>>()[..] {
            [prefix, name] if is_part(prefix) && is_part(name) => Ok(()),
            _ => Err("its id must have a vendor prefix, as com.example/audit has".into()),
        }
    },
};
