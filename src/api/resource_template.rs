//! `ResourceTemplate`.

use super::definition::{
    self, ANNOTATIONS, AUTHORIZE, COMPLETIONS, DESCRIPTION, Family, ICONS, Layout, META, MIME_TYPE, OPTIONAL_HANDLER,
    RATE_LIMIT, SCOPES, TITLE, check_field,
};
use super::{cache_hint, call_context, checks, resource, result, roxy};
use crate::catalog::Template;
use crate::protocol::Kind;
use crate::zend::{Class, Param, Signature, Type, method};

pub const NAME: &str = roxy!("ResourceTemplate");
pub const URI_TEMPLATE: Param = Param::new("uriTemplate", Type::STRING);

pub const fn params(handler: Param) -> [Param; 14] {
    [
        URI_TEMPLATE,
        definition::NAME,
        handler,
        TITLE,
        DESCRIPTION,
        MIME_TYPE,
        COMPLETIONS,
        ANNOTATIONS,
        ICONS,
        META,
        cache_hint::PARAM,
        SCOPES,
        AUTHORIZE,
        RATE_LIMIT,
    ]
}

const PARAMS: &[Param] = &params(OPTIONAL_HANDLER);
const LAYOUT: Layout = Layout::of(PARAMS);

pub static FAMILY: Family = Family {
    kind: Kind::Template,
    class: &CLASS,
    lazy: None,
    layout: LAYOUT,
    method: "read",
    check: |definition| {
        let template = Template(str::from_utf8(LAYOUT.key(definition).bytes()).unwrap_or_default());
        template.check()?;
        check_field(definition, LAYOUT.completions, |sources| {
            checks::completions(sources, |name| template.variable_names().any(|known| known == name))
        })?;
        check_field(definition, LAYOUT.annotations, checks::annotations)
    },
};

pub static CLASS: Class = Class::open(NAME).promotes(PARAMS).methods(&[
    method!(Signature::constructor(PARAMS), |frame| FAMILY.construct(frame)),
    method!(
        Signature::new(
            "read",
            &[resource::URI, Param::new("variables", Type::ARRAY), call_context::PARAM],
            result::TYPE
        ),
        |frame| FAMILY.call_handler(frame)
    ),
]);
