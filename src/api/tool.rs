//! `Tool` and `LazyTool`.

use super::definition::{
    self, ANNOTATIONS, AUTHORIZE, FACTORY, Family, ICONS, LAZY_PROPERTIES, Layout, META, OPTIONAL_HANDLER, RATE_LIMIT,
    SCOPES, TITLE, check_field,
};
use super::{call_context, checks, result, roxy, task, view};
use crate::protocol::Kind;
use crate::zend::{Class, Param, Signature, Type, Zv, method};

pub const NAME: &str = roxy!("Tool");

pub const fn params(handler: Param) -> [Param; 15] {
    let (description, input, output) = (
        Param::new("description", Type::STRING),
        Param::new("inputSchema", Type::ARRAY),
        Param::optional("outputSchema", Type::ARRAY),
    );
    [
        definition::NAME,
        description,
        input,
        handler,
        TITLE,
        output,
        ANNOTATIONS,
        ICONS,
        META,
        SCOPES,
        AUTHORIZE,
        RATE_LIMIT,
        task::PARAM.private(),
        view::LINK.private(),
        view::VISIBILITY.private(),
    ]
}

const PARAMS: &[Param] = &params(OPTIONAL_HANDLER);
const LAYOUT: Layout = Layout::of(PARAMS);

pub static FAMILY: Family =
    Family { kind: Kind::Tool, class: &CLASS, lazy: Some(&LAZY), layout: LAYOUT, method: "call", check };

#[inline(always)]
fn check(tool: &[Zv]) -> checks::Checked {
    check_field(tool, LAYOUT.input_schema, |schema| checks::object_schema("inputSchema", schema))?;
    check_field(tool, LAYOUT.view, |uri| view::check_uri("view", uri))?;
    check_field(tool, LAYOUT.visibility, view::check_visibility)?;
    check_field(tool, LAYOUT.annotations, checks::tool_annotations)
}

pub static CLASS: Class = Class::open(NAME).promotes(PARAMS).methods(&[
    method!(Signature::constructor(PARAMS), |frame| FAMILY.construct(frame)),
    method!(
        Signature::new("call", &[Param::new("arguments", Type::ARRAY), call_context::PARAM], result::TYPE),
        |frame| FAMILY.call_handler(frame)
    ),
]);

pub static LAZY: Class = Class::sealed(roxy!("LazyTool"))
    .extends(NAME)
    .properties(LAZY_PROPERTIES)
    .methods(&[method!(Signature::constructor(&params(FACTORY)), |frame| FAMILY.construct(frame))]);

/// Whether a tool's annotations say that running it again does no harm.
pub fn is_idempotent(annotations: Option<&Zv>) -> bool {
    let hint = |name: &str| {
        annotations.and_then(|hints| hints.as_array()?.get(name)).is_some_and(|hint| hint.to_owned().is_true())
    };
    hint("idempotentHint") || hint("readOnlyHint")
}
