//! `Prompt`, `LazyPrompt` and `PromptArgument`.

use super::definition::{
    self, AUTHORIZE, COMPLETIONS, DESCRIPTION, FACTORY, Family, ICONS, LAZY_PROPERTIES, Layout, META, OPTIONAL_HANDLER,
    RATE_LIMIT, SCOPES, TITLE, check_field, field,
};
use super::{call_context, checks, result, roxy};
use crate::protocol::{Argument, Kind};
use crate::zend::{Class, Initial, Param, Signature, Type, Zv, method};

pub const NAME: &str = roxy!("Prompt");

pub const fn params(handler: Param) -> [Param; 11] {
    [
        definition::NAME,
        handler,
        TITLE,
        DESCRIPTION,
        Param::new("arguments", Type::ARRAY).or(Initial::EmptyArray).detached(),
        COMPLETIONS,
        ICONS,
        META,
        SCOPES,
        AUTHORIZE,
        RATE_LIMIT,
    ]
}

const PARAMS: &[Param] = &params(OPTIONAL_HANDLER);
const LAYOUT: Layout = Layout::of(PARAMS);

pub static FAMILY: Family =
    Family { kind: Kind::Prompt, class: &CLASS, lazy: Some(&LAZY), layout: LAYOUT, method: "get", check };

fn check(prompt: &[Zv]) -> checks::Checked {
    let given = field(prompt, LAYOUT.arguments);
    let arguments = given.map(describe_arguments).unwrap_or_default();
    if given.and_then(Zv::as_array).is_some_and(|given| given.len() != arguments.len()) {
        return Err("arguments must be a list of PromptArgument objects".into());
    }
    if let Some((_, repeated)) = arguments
        .iter()
        .enumerate()
        .find(|(place, argument)| arguments[..*place].iter().any(|earlier| earlier.name == argument.name))
    {
        return Err(format!("it has two arguments named \"{}\"", String::from_utf8_lossy(repeated.name)));
    }
    check_field(prompt, LAYOUT.completions, |sources| {
        checks::completions(sources, |name| arguments.iter().any(|argument| argument.name == name.as_bytes()))
    })
}

pub static CLASS: Class = Class::open(NAME).promotes(PARAMS).methods(&[
    method!(Signature::constructor(PARAMS), |frame| FAMILY.construct(frame)),
    method!(
        Signature::new("get", &[Param::new("arguments", Type::ARRAY), call_context::PARAM], result::TYPE),
        |frame| FAMILY.call_handler(frame)
    ),
]);

pub static LAZY: Class = Class::sealed(roxy!("LazyPrompt"))
    .extends(NAME)
    .properties(LAZY_PROPERTIES)
    .methods(&[method!(Signature::constructor(&params(FACTORY)), |frame| FAMILY.construct(frame))]);

const ARGUMENT_PARAMS: &[Param] =
    &[definition::NAME, TITLE, DESCRIPTION, Param::new("required", Type::BOOL).or(Initial::Bool(false))];

pub static ARGUMENT: Class =
    Class::sealed(roxy!("PromptArgument")).promotes(ARGUMENT_PARAMS).methods(&[method!(promotes ARGUMENT_PARAMS)]);

pub fn describe_arguments(list: &Zv) -> Vec<Argument<'_>> {
    let objects = list
        .as_array()
        .into_iter()
        .flat_map(|list| list.values())
        .filter_map(Zv::as_object)
        .filter(|object| object.is_exactly(&ARGUMENT));
    let described = objects.filter_map(|argument| {
        let [name, title, description, required] = [0, 1, 2, 3].map(|index| argument.slot(index));
        Some(Argument {
            name: name.as_bytes()?,
            title: title.as_bytes(),
            description: description.as_bytes(),
            required: required.is_true(),
        })
    });
    described.collect()
}
