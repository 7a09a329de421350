//! `Server::register()` and `Server::discover()`: definitions from attributes, types and docblocks.
//!
//! Reflection yields a [`Blueprint`](crate::reflect::Blueprint), which `library` keeps between
//! requests. Registering enters one [`Mount`] under each of its names, and loads no class. A definition
//! is made when something asks for it, and its [`Handler`] loads the class when it is called.

pub mod attribute;
mod callback;
mod entries;
mod foreign;
mod handler;
mod hydrate;
mod identity;
mod library;
mod mirror;
mod mount;
mod types;
mod unsafe_class;

use std::sync::Arc;

use super::exception::invalid;
use super::server::Server;
use crate::protocol::Kind;
use crate::reflect::Role;
use crate::zend::{Class, Frame, Obj, Owned, Param, Thrown, Type, Zv, throw};
pub use foreign::refuse_handler_guards;
pub use handler::Handler;
pub use identity::DiscoveredInfo;
use library::{Derived, Library};
pub use mount::Mount;

pub const REGISTER_PARAMS: &[Param] = &[Param::new("sources", Type::OBJECT.or(Type::STRING)).variadic()];
pub const DISCOVER_PARAMS: &[Param] = &[Param::new("directory", Type::STRING)];

pub static CLASSES: [&Class; 3] = [&callback::CLASS, &mount::CLASS, &handler::CLASS];

#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    Registered,
    Discovered,
}

pub fn register(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let library = Library::open(Server::of(frame.this())?.services());
    for source in frame.variadic().map(Zv::to_owned) {
        if !REGISTER_PARAMS[0].kind.admits(&source) {
            return Err(throw(
                "TypeError",
                format!("A source must be an object or a class name, not {}", source.type_name()),
            ));
        }
        let derived = library.derive(&source)?;
        check_servable(&derived, &source, Server::of(frame.this())?.container())?;
        let target = if source.as_object().is_some() { source } else { Owned::NULL };
        add(frame.this(), derived, target, Arrival::Registered)?;
    }
    Ok(frame.this().to_owned())
}

pub fn discover(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    for derived in Library::open(Server::of(frame.this())?.services()).discover(frame.arg(0).bytes())? {
        add(frame.this(), derived, Owned::NULL, Arrival::Discovered)?;
    }
    Ok(frame.this().to_owned())
}

/// A discovered class is not held to this: an object of it may yet be registered in its place.
fn check_servable(derived: &Derived, source: &Zv, container: &Zv) -> Result<(), Thrown> {
    let blueprint = &derived.blueprint;
    if blueprint.entries.is_empty() && blueprint.server.is_none() {
        return Err(invalid(format!(
            "{} has no #[AsTool] or other attribute of Petstack\\Roxy\\Attribute. Is the attribute imported?",
            source.text().unwrap_or_else(|| source.type_name())
        )));
    }
    if container.present().is_some() {
        return Ok(());
    }
    if let Some((entry, field)) = blueprint.required_service() {
        return Err(invalid(format!("{} needs ${} injected: give the Server a container.", entry.label, field.name)));
    }
    if source.as_object().is_none()
        && !blueprint.is_self_sufficient
        && blueprint.entries.iter().any(|entry| !entry.is_static)
    {
        return Err(mount::cannot_construct(&blueprint.class));
    }
    Ok(())
}

fn add(object: Obj<'_>, derived: Arc<Derived>, target: Owned, arrival: Arrival) -> Result<(), Thrown> {
    let blueprint = &derived.blueprint;
    if let Some(info) = &blueprint.server {
        identity::apply(object, info, arrival)?;
    }
    let server = Server::of(object)?;
    if let Some(need) = blueprint.framework_need.as_ref().filter(|_| server.bridge().is_none()) {
        return Err(invalid(format!(
            "{need} is honoured only by a server of roxy's Laravel provider or Symfony bundle. Use one, or #[Inject]."
        )));
    }
    let mount = Mount::create(derived.clone(), target, &server, arrival);
    for entry in &blueprint.entries {
        server.registry().add_mount(entry, &mount)?;
    }
    [Kind::Tool, Kind::Resource, Kind::Template, Kind::Prompt]
        .into_iter()
        .filter(|&kind| blueprint.entries.iter().any(|entry| entry.role == Role::Defines(kind)))
        .for_each(|kind| server.changed(kind));
    Ok(())
}
