//! `Attribute\*`. An argument that has the name of a definition's parameter becomes that field.

use crate::api::definition::{
    ANNOTATIONS, COMPLETIONS, DESCRIPTION, ICONS, META, MIME_TYPE, RATE_LIMIT, SCOPES, SIZE, TITLE,
};
use crate::api::{cache_hint, resource, resource_template, roxy, task, view};
use crate::zend::{Class, Param, Targets, Type, method};

macro_rules! attribute {
    ($name:literal, $targets:expr, $params:expr $(,)?) => {{
        const PARAMS: &[Param] = $params;
        Class::sealed(roxy!($name)).attribute($targets).promotes(PARAMS).methods(&[method!(promotes PARAMS)])
    }};
}

const fn text(name: &'static str) -> Param {
    Param::optional(name, Type::STRING)
}

const fn flag(name: &'static str) -> Param {
    Param::optional(name, Type::BOOL)
}

const fn count(name: &'static str) -> Param {
    Param::optional(name, Type::INT)
}

const fn number(name: &'static str) -> Param {
    Param::optional(name, Type::INT.or(Type::FLOAT))
}

const fn array(name: &'static str) -> Param {
    Param::optional(name, Type::ARRAY)
}

const NAME: Param = text("name");
/// The name of a function or a static method.
const AUTHORIZE: Param = Param::optional("authorize", Type::STRING.or(Type::ARRAY));

/// Each is the annotation of this name and `Hint`.
pub const HINTS: [Param; 4] = [flag("readOnly"), flag("destructive"), flag("idempotent"), flag("openWorld")];

pub static TOOL: Class = attribute!(
    "Attribute\\AsTool",
    Targets::HANDLERS,
    &[
        NAME,
        DESCRIPTION,
        TITLE,
        HINTS[0],
        HINTS[1],
        HINTS[2],
        HINTS[3],
        array("outputSchema"),
        ICONS,
        META,
        SCOPES,
        AUTHORIZE,
        RATE_LIMIT,
        task::PARAM,
        view::LINK,
        view::VISIBILITY
    ],
);

pub static RESOURCE: Class = attribute!(
    "Attribute\\AsResource",
    Targets::HANDLERS,
    &[
        resource::URI,
        NAME,
        DESCRIPTION,
        TITLE,
        MIME_TYPE,
        SIZE,
        ANNOTATIONS,
        ICONS,
        META,
        cache_hint::PARAM,
        SCOPES,
        AUTHORIZE,
        RATE_LIMIT,
        view::PARAM
    ],
);

pub static TEMPLATE: Class = attribute!(
    "Attribute\\AsResourceTemplate",
    Targets::HANDLERS,
    &[
        resource_template::URI_TEMPLATE,
        NAME,
        DESCRIPTION,
        TITLE,
        MIME_TYPE,
        COMPLETIONS,
        ANNOTATIONS,
        ICONS,
        META,
        cache_hint::PARAM,
        SCOPES,
        AUTHORIZE,
        RATE_LIMIT
    ],
);

pub static PROMPT: Class = attribute!(
    "Attribute\\AsPrompt",
    Targets::HANDLERS,
    &[NAME, DESCRIPTION, TITLE, COMPLETIONS, ICONS, META, SCOPES, AUTHORIZE, RATE_LIMIT]
);

pub static COMPLETION: Class = attribute!(
    "Attribute\\AsCompletion",
    Targets::HANDLERS,
    &[Param::new("argument", Type::STRING), text("prompt"), text("uriTemplate")],
);

pub static SERVER: Class = attribute!(
    "Attribute\\AsServer",
    Targets::CLASSES,
    &[NAME, text("version"), TITLE, DESCRIPTION, text("websiteUrl"), ICONS, text("instructions")],
);

/// `keywords` must stay last.
pub static SCHEMA: Class = attribute!(
    "Attribute\\Schema",
    Targets::VALUES,
    &[
        DESCRIPTION,
        TITLE,
        number("minimum"),
        number("maximum"),
        number("exclusiveMinimum"),
        number("exclusiveMaximum"),
        number("multipleOf"),
        count("minLength"),
        count("maxLength"),
        text("pattern"),
        text("format"),
        count("minItems"),
        count("maxItems"),
        flag("uniqueItems"),
        array("enum"),
        array("examples"),
        flag("deprecated"),
        array("keywords"),
    ],
);

pub static INJECT: Class = attribute!("Attribute\\Inject", Targets::VALUES, &[text("id")]);

pub static CLASSES: [&Class; 8] = [&TOOL, &RESOURCE, &TEMPLATE, &PROMPT, &COMPLETION, &SERVER, &SCHEMA, &INJECT];
