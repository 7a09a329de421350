//! `Resource` and `LazyResource`.

use super::definition::{
    self, ANNOTATIONS, AUTHORIZE, DESCRIPTION, FACTORY, Family, ICONS, LAZY_PROPERTIES, Layout, META, MIME_TYPE,
    OPTIONAL_HANDLER, RATE_LIMIT, SCOPES, SIZE, TITLE, check_field,
};
use super::{cache_hint, call_context, checks, result, roxy, view};
use crate::protocol::Kind;
use crate::zend::{Class, Param, Signature, Type, method};

pub const NAME: &str = roxy!("Resource");
pub const URI: Param = Param::new("uri", Type::STRING);

pub const fn params(handler: Param) -> [Param; 15] {
    [
        URI,
        definition::NAME,
        handler,
        TITLE,
        DESCRIPTION,
        MIME_TYPE,
        SIZE,
        ANNOTATIONS,
        ICONS,
        META,
        cache_hint::PARAM,
        SCOPES,
        AUTHORIZE,
        RATE_LIMIT,
        view::PARAM.private(),
    ]
}

const PARAMS: &[Param] = &params(OPTIONAL_HANDLER);
const LAYOUT: Layout = Layout::of(PARAMS);

pub static FAMILY: Family = Family {
    kind: Kind::Resource,
    class: &CLASS,
    lazy: Some(&LAZY),
    layout: LAYOUT,
    method: "read",
    check: |resource| {
        check_field(resource, LAYOUT.view, |_| view::check_uri("the URI of a view", LAYOUT.key(resource)))?;
        check_field(resource, LAYOUT.annotations, checks::annotations)
    },
};

pub static CLASS: Class = Class::open(NAME).promotes(PARAMS).methods(&[
    method!(Signature::constructor(PARAMS), |frame| FAMILY.construct(frame)),
    method!(Signature::new("read", &[URI, call_context::PARAM], result::TYPE), |frame| FAMILY.call_handler(frame)),
]);

pub static LAZY: Class = Class::sealed(roxy!("LazyResource"))
    .extends(NAME)
    .properties(LAZY_PROPERTIES)
    .methods(&[method!(Signature::constructor(&params(FACTORY)), |frame| FAMILY.construct(frame))]);
