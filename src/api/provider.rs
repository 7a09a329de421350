//! `Provider\*`: sources of definitions that are not registered.

use std::ops::ControlFlow;

use super::definition::{self, Family, Held};
use super::{call_context, prompt, resource, roxy, tool};
use crate::protocol::Kind;
use crate::zend::{Class, Method, Obj, Owned, Param, Signature, Thrown, Type, call_method, for_each, throw};

pub const NAME: &str = roxy!("Provider\\Provider");

const fn methods(
    list: &'static str,
    find: &'static str,
    find_params: &'static [Param],
    found: &'static str,
) -> [Method; 2] {
    const LIST_PARAMS: &[Param] =
        &[Param::new("offset", Type::INT), Param::new("limit", Type::INT.or_null()), call_context::PARAM];
    [
        Method::required(Signature::new(list, LIST_PARAMS, Type::ITERABLE)),
        Method::required(Signature::new(find, find_params, Type::class(found).or_null())),
    ]
}

const BY_NAME: &[Param] = &[definition::NAME, call_context::PARAM];
const BY_URI: &[Param] = &[resource::URI, call_context::PARAM];

static PROVIDER: Class = Class::interface(NAME);
static TOOLS: Class = Class::interface(roxy!("Provider\\ToolProvider")).implements(&[NAME]).methods(&methods(
    "listTools",
    "findTool",
    BY_NAME,
    tool::NAME,
));
static RESOURCES: Class = Class::interface(roxy!("Provider\\ResourceProvider")).implements(&[NAME]).methods(&methods(
    "listResources",
    "findResource",
    BY_URI,
    resource::NAME,
));
static PROMPTS: Class = Class::interface(roxy!("Provider\\PromptProvider")).implements(&[NAME]).methods(&methods(
    "listPrompts",
    "findPrompt",
    BY_NAME,
    prompt::NAME,
));

pub static CLASSES: [&Class; 4] = [&PROVIDER, &TOOLS, &RESOURCES, &PROMPTS];

/// One of the three interfaces.
pub struct Role {
    interface: &'static Class,
    pub family: &'static Family,
    list: &'static str,
    find: &'static str,
}

pub static ROLES: [Role; 3] = [
    Role { interface: &TOOLS, family: &tool::FAMILY, list: "listtools", find: "findtool" },
    Role { interface: &RESOURCES, family: &resource::FAMILY, list: "listresources", find: "findresource" },
    Role { interface: &PROMPTS, family: &prompt::FAMILY, list: "listprompts", find: "findprompt" },
];

impl Role {
    pub fn of(kind: Kind) -> Option<&'static Role> {
        ROLES.iter().find(|role| role.family.kind == kind)
    }

    pub fn is_played_by(&self, provider: Obj<'_>) -> bool {
        provider.is_a(self.interface)
    }

    fn hold(&self, provider: Obj<'_>, value: &Owned) -> Result<Held, Thrown> {
        let wrong = || {
            throw(
                "TypeError",
                format!(
                    "{} gave {} where a {} was due.",
                    provider.class_name(),
                    value.type_name(),
                    self.family.kind.noun()
                ),
            )
        };
        let held = Held::new(self.family, value).ok_or_else(wrong)?;
        self.family.check_usable(held.object())?;
        Ok(held)
    }

    pub fn find(&self, provider: Obj<'_>, key: &str, context: Owned) -> Result<Option<Held>, Thrown> {
        let found = call_method(provider, self.find, &[Owned::string(key), context])?;
        found.present().map(|_| self.hold(provider, &found)).transpose()
    }

    pub fn list(
        &self,
        provider: Obj<'_>,
        offset: usize,
        limit: Option<usize>,
        context: Owned,
    ) -> Result<Vec<Held>, Thrown> {
        let listed = call_method(
            provider,
            self.list,
            &[(offset as i64).into(), limit.map_or(Owned::NULL, |limit| (limit as i64).into()), context],
        )?;
        let mut definitions = Vec::new();
        for_each(&listed, |value| {
            definitions.push(self.hold(provider, &value)?);
            Ok(if Some(definitions.len()) == limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(definitions)
    }
}
