//! A marked class, object or closure on one server. It stands in for its definitions until they are used.

use std::sync::Arc;

use super::library::Derived;
use super::{Arrival, Handler};
use crate::api::bridge::{Bridge, Services};
use crate::api::exception::invalid;
use crate::api::registry::family;
use crate::api::server::Server;
use crate::api::{cache_hint, prompt, rate_limit, roxy, task, view};
use crate::json::{Document, Node};
use crate::protocol::Kind;
use crate::reflect::Role;
use crate::zend::{Class, Initial, Loaded, Method, Obj, Owned, Property, Thrown, Type, Zv, call_method, decode, throw};

const DERIVED: usize = 0;
const CONTAINER: usize = 1;
const IS_DISCOVERED: usize = 2;
/// An object that we make serves one call, since `prepare` may have replaced the services that it holds.
const IS_FORGETFUL: usize = 3;
const BRIDGE: usize = 4;
/// Null until a class that was given by name is first called.
const TARGET: usize = 5;

pub static CLASS: Class = Class::sealed(roxy!("Internal\\Mount"))
    .not_serializable()
    .properties(&[
        Property::private("derived", Type::MIXED),
        Property::private("container", Type::OBJECT.or_null()),
        Property::private("isDiscovered", Type::BOOL),
        Property::private("isForgetful", Type::BOOL),
        Property::private("bridge", Type::OBJECT.or_null()),
        Property::variable("target", Type::OBJECT.or_null(), Initial::Null),
    ])
    .methods(&[Method::NO_CONSTRUCTOR]);

#[derive(Clone, Copy)]
pub struct Mount<'a>(Obj<'a>);

impl<'a> Mount<'a> {
    pub(super) fn create(derived: Arc<Derived>, target: Owned, server: &Server<'_>, arrival: Arrival) -> Owned {
        let mount = CLASS.with([
            Owned::native(derived),
            server.container().to_owned(),
            (arrival == Arrival::Discovered).into(),
            server.state.config.prepares_requests.into(),
            server.bridge().map_or(Owned::NULL, Bridge::to_owned),
        ]);
        mount.as_object().expect("just built").update(TARGET, |slot| *slot = target);
        mount
    }

    #[inline]
    pub fn of(value: &'a Zv) -> Option<Mount<'a>> {
        value.as_object().filter(|object| object.is_exactly(&CLASS)).map(Mount)
    }

    pub fn is_discovered(self) -> bool {
        self.0.slot(IS_DISCOVERED).is_true()
    }

    fn derived(self) -> Option<Arc<Derived>> {
        self.0.slot(DERIVED).as_native::<Arc<Derived>>().map(|derived| (*derived).clone())
    }

    /// Names the method that is registered under `key`.
    pub fn label(self, role: Role, key: &[u8]) -> Option<String> {
        let blueprint = &self.derived()?.blueprint;
        Some(blueprint.entries[blueprint.position(role, key)?].label.clone())
    }

    /// An object of the class `Handler`.
    pub fn handler(self, role: Role, key: &[u8]) -> Option<Owned> {
        let derived = self.derived()?;
        let entry = derived.blueprint.position(role, key)?;
        Some(Handler::create(self.0.to_owned(), derived, entry))
    }

    /// Runs no PHP code.
    pub fn definition(self, kind: Kind, key: &[u8]) -> Option<Owned> {
        let derived = self.derived()?;
        let entry = derived.blueprint.position(Role::Defines(kind), key)?;
        let handler = Handler::create(self.0.to_owned(), derived.clone(), entry).as_object()?.closure_of("__invoke")?;
        Some(build_definition(kind, &derived.blueprint.entries[entry].fields, handler))
    }

    pub(super) fn services(self) -> Services {
        Services::of(Bridge::of(self.0.slot(BRIDGE)), self.0.slot(CONTAINER))
    }

    /// What the framework supplies for the parameter `name` of `method`, or else of the mounted closure.
    pub(super) fn framework_value(self, method: Option<&[String; 2]>, name: &str) -> Result<Owned, Thrown> {
        let bridge = Bridge::of(self.0.slot(BRIDGE)).ok_or_else(|| invalid(format!("${name} needs a framework.")))?;
        let function =
            method.map_or_else(|| self.0.slot(TARGET).to_owned(), |names| Owned::list(names.iter().map(Owned::string)));
        bridge.resolve(Loaded::require("ReflectionParameter")?.instantiate(&[function, Owned::string(name)])?)
    }

    /// What the container has under `id`. `is_optional` allows it to have nothing.
    pub(super) fn service(self, id: &str, is_optional: bool) -> Result<Option<Owned>, Thrown> {
        let id_argument = [Owned::string(id)];
        match self.0.slot(CONTAINER).as_object() {
            // Some containers build classes that they do not claim to have, so a required one is just asked for.
            Some(container) if !is_optional || call_method(container, "has", &id_argument)?.is_true() => {
                call_method(container, "get", &id_argument).map(Some)
            }
            None if !is_optional => Err(invalid(format!("{id} cannot be injected: give the Server a container."))),
            _ => Ok(None),
        }
    }

    /// The object or closure to call.
    #[inline]
    pub(super) fn target(self, derived: &Derived) -> Result<Owned, Thrown> {
        let target = self.0.slot(TARGET).to_owned();
        if target.present().is_some() { Ok(target) } else { self.make_target(derived) }
    }

    #[cold]
    fn make_target(self, derived: &Derived) -> Result<Owned, Thrown> {
        let (name, can_be_made) = (&derived.blueprint.class, derived.blueprint.is_self_sufficient);
        if !can_be_made && self.0.slot(CONTAINER).present().is_none() {
            return Err(cannot_construct(name));
        }
        let class = Loaded::require(name)?;
        let made = self.service(name, can_be_made)?.map_or_else(|| class.instantiate(&[]), Ok)?;
        if !made.as_object().is_some_and(|object| class.has_instance(object)) {
            return Err(throw("TypeError", format!("The container gave {} for {name}.", made.type_name())));
        }
        if self.0.slot(IS_FORGETFUL).is_true() {
            return Ok(made);
        }
        // Another fiber may have got there first.
        Ok(self.0.update(TARGET, |slot| {
            if slot.present().is_none() {
                *slot = made.clone();
            }
            slot.clone()
        }))
    }
}

pub(super) fn cannot_construct(class: &str) -> Thrown {
    invalid(format!(
        "{class} cannot be constructed without arguments: register an object of it, or give the Server a container."
    ))
}

/// The one place where the fields from an attribute become a definition: each by its parameter's name.
pub(super) fn build_definition(kind: Kind, fields: &str, handler: Owned) -> Owned {
    let fields = Document::reread(fields);
    build(family(kind).class, fields.root(), &|name, value| match (name, value) {
        ("handler", _) => Some(handler.clone()),
        ("cache", Some(hint)) => Some(build(&cache_hint::CLASS, hint, &|_, _| None)),
        ("rateLimit", Some(limit)) => Some(build(&rate_limit::CLASS, limit, &|_, _| None)),
        ("task", Some(options)) if options.is_object() => Some(build(&task::CLASS, options, &|_, _| None)),
        ("view", Some(options)) if options.is_object() => Some(build(&view::CLASS, options, &|_, _| None)),
        ("authorize", Some(name)) => Some(super::callback::closure(decode(name))),
        ("arguments", Some(arguments)) => {
            Some(Owned::list(arguments.elements()?.map(|argument| build(&prompt::ARGUMENT, argument, &|_, _| None))))
        }
        _ => None,
    })
}

/// `special` gives the properties that are not their JSON, decoded.
fn build(class: &Class, fields: Node<'_>, special: &dyn Fn(&str, Option<Node<'_>>) -> Option<Owned>) -> Owned {
    let value = class.with([]);
    for (slot, param) in class.promoted().iter().enumerate() {
        let field = fields.get(param.name);
        let property = special(param.name, field).or_else(|| field.map(decode)).unwrap_or(Owned::NULL);
        value.as_object().expect("just built").init(slot, property);
    }
    value
}
