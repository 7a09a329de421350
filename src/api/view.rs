//! `View`, and the options that tie a tool to one: the MCP Apps extension.

use super::checks::{self, Checked};
use super::exception::invalid;
use super::roxy;
use crate::json::Writer;
use crate::protocol::extension::VIEW_SCHEME;
use crate::zend::{Arr, Class, Initial, Owned, Param, Signature, Type, View, Zv, method};

const NAME: &str = roxy!("View");
/// A resource's option.
pub const PARAM: Param = Param::optional("view", Type::class(NAME));
/// A tool's options.
pub const LINK: Param = Param::optional("view", Type::STRING);
pub const VISIBILITY: Param = Param::optional("visibility", Type::ARRAY).detached();

const fn list(name: &'static str) -> Param {
    Param::new(name, Type::ARRAY).or(Initial::EmptyArray).detached()
}

const PARAMS: &[Param] = &[
    list("connectDomains"),
    list("resourceDomains"),
    list("frameDomains"),
    list("baseUriDomains"),
    list("permissions"),
    Param::optional("domain", Type::STRING),
    Param::optional("prefersBorder", Type::BOOL),
];
/// The slots before it are those of the content security policy.
const PERMISSIONS: usize = 4;
const KNOWN_PERMISSIONS: [&str; 4] = ["camera", "microphone", "geolocation", "clipboardWrite"];

pub static CLASS: Class =
    Class::sealed(NAME).promotes(PARAMS).methods(&[method!(Signature::constructor(PARAMS), |frame| {
        if let Some(slot) =
            (0..PERMISSIONS).find(|&slot| !checks::all(&frame.arg(slot), |source| is_source(source.bytes())))
        {
            return Err(invalid(format!("{} must list origins, such as https://*.example.com.", PARAMS[slot].name)));
        }
        if !checks::all(&frame.arg(PERMISSIONS), |name| KNOWN_PERMISSIONS.map(str::as_bytes).contains(&name.bytes())) {
            return Err(invalid(format!("permissions may hold only: {}.", KNOWN_PERMISSIONS.join(", "))));
        }
        frame.promote(frame.this()).map(|()| Owned::NULL)
    })]);

/// A host writes it into a policy, where it must not be able to pass for a keyword or another directive.
fn is_source(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|byte| byte.is_ascii_graphic() && !b";,'\"<>\\".contains(byte))
}

fn texts(list: &Zv) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flat_map(Arr::values).filter_map(|text| str::from_utf8(text.as_bytes()?).ok())
}

pub fn check_uri(what: &str, uri: &Zv) -> Checked {
    if uri.bytes().starts_with(VIEW_SCHEME) { Ok(()) } else { Err(format!("{what} must start with ui://")) }
}

pub fn check_visibility(visibility: &Zv) -> Checked {
    let is_valid =
        checks::all(visibility, |who| matches!(who.bytes(), b"model" | b"app")) && texts(visibility).next().is_some();
    if is_valid { Ok(()) } else { Err("visibility must hold 'model', 'app' or both".into()) }
}

pub fn check_meta(meta: &Zv) -> Checked {
    match meta.as_array().and_then(|meta| meta.get("ui").or(meta.get("ui/resourceUri"))) {
        Some(_) => Err("meta['ui'] is written from view and visibility, so give it or them".into()),
        None => Ok(()),
    }
}

pub fn hides_from_model(visibility: &Zv) -> bool {
    texts(visibility).all(|who| who != "model")
}

/// The members that a definition's options add to its `_meta`, as JSON.
#[inline(never)]
pub fn meta_members(view: Option<&Zv>, visibility: Option<&Zv>) -> Box<str> {
    let (mut out, link) = (Writer::default(), view.and_then(Zv::as_bytes));
    out.raw(r#""ui":{"#).optional("resourceUri", link);
    visibility.map(|visibility| out.key("visibility").strings(texts(visibility)));
    if let Some(view) = view.and_then(Zv::as_object).filter(|view| view.is_exactly(&CLASS)) {
        out.key("csp").raw("{");
        for slot in (0..PERMISSIONS).filter(|&slot| texts(view.slot(slot)).next().is_some()) {
            out.key(PARAMS[slot].name).strings(texts(view.slot(slot)));
        }
        out.raw("}").key("permissions").raw("{");
        let wanted = |name: &&str| texts(view.slot(PERMISSIONS)).any(|given| given == *name);
        KNOWN_PERMISSIONS.into_iter().filter(wanted).for_each(|name| _ = out.key(name).raw("{}"));
        out.raw("}").optional("domain", view.slot(PERMISSIONS + 1).as_bytes());
        if let View::Bool(has_border) = view.slot(PERMISSIONS + 2).view() {
            out.key("prefersBorder").bool(has_border);
        }
    }
    // Earlier hosts look for the link under this key.
    out.raw("}").optional("ui/resourceUri", link);
    out.into_string().into()
}
