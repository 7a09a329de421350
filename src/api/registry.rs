//! `Registry`: the definitions of a server, an array for each kind, by name or URI.
//!
//! Under PHP-FPM every definition is registered on every request, and one is used. So `Server::tool()`
//! and its like only append their arguments to one list, and enter their place in it. The object is
//! made when something first asks for it. Likewise, a marked class enters one [`Mount`] under all its names.

use std::borrow::Cow;
use std::rc::Rc;

use super::definition::{self, Family, Held};
use super::exception::invalid;
use super::marked::{Handler, Mount};
use super::{custom_method, prompt, resource, resource_template, roxy, tool};
use crate::catalog::{Contract, Template, TemplateIndex};
use crate::dispatch::Definition;
use crate::protocol::{Fault, Kind};
use crate::reflect::{Entry, Role};
use crate::zend::{
    Arr, Class, Frame, Initial, Key, Method, Obj, Owned, Property, Signature, Thrown, Type, Zv, method,
    without_collecting,
};

pub const NAME: &str = roxy!("Registry");

const fn table(name: &'static str) -> Property {
    Property::variable(name, Type::ARRAY, Initial::EmptyArray)
}

/// The slot after those of the kinds.
const PROVIDERS: usize = Kind::Extension as usize + 1;
/// The mounts that have an `#[AsCompletion]` method, by the argument that it completes.
const COMPLETERS: usize = PROVIDERS + 1;
const MIDDLEWARE: usize = COMPLETERS + 1;
const DEFERRED: usize = MIDDLEWARE + 1;
/// Compiled schemas, by the object id of a definition for as long as it is registered.
const CONTRACTS: usize = DEFERRED + 1;
/// Null after a change of templates, true after one search, and an index from the second on.
const TEMPLATE_INDEX: usize = CONTRACTS + 1;

const fn finder(name: &'static str, key: &'static [crate::zend::Param], class: &'static str) -> Signature {
    Signature::new(name, key, Type::class(class).or_null())
}

pub static CLASS: Class = Class::sealed(NAME)
    .not_serializable()
    // In the order of `Kind`.
    .properties(&[
        table("tools"),
        table("resources"),
        table("resourceTemplates"),
        table("prompts"),
        table("methods"),
        table("extensions"),
        table("providers"),
        table("completers"),
        table("middleware"),
        table("deferred"),
        table("contracts"),
        Property::variable("templateIndex", Type::MIXED, Initial::Null),
    ])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(Signature::new("tools", &[], Type::ARRAY), |frame| all(frame, Kind::Tool)),
        method!(finder("tool", &[definition::NAME], tool::NAME), |frame| one(frame, Kind::Tool)),
        method!(Signature::new("resources", &[], Type::ARRAY), |frame| all(frame, Kind::Resource)),
        method!(finder("resource", &[resource::URI], resource::NAME), |frame| one(frame, Kind::Resource)),
        method!(Signature::new("resourceTemplates", &[], Type::ARRAY), |frame| all(frame, Kind::Template)),
        method!(finder("resourceTemplate", &[resource_template::URI_TEMPLATE], resource_template::NAME), |frame| one(
            frame,
            Kind::Template
        )),
        method!(Signature::new("prompts", &[], Type::ARRAY), |frame| all(frame, Kind::Prompt)),
        method!(finder("prompt", &[definition::NAME], prompt::NAME), |frame| one(frame, Kind::Prompt)),
    ]);

fn all(frame: &Frame<'_>, kind: Kind) -> Result<Owned, Thrown> {
    Ok(Owned::list(Registry(frame.this()).select(kind, |_| true).iter().map(|held| held.object().to_owned())))
}

fn one(frame: &Frame<'_>, kind: Kind) -> Result<Owned, Thrown> {
    Ok(Registry(frame.this()).find(kind, frame.arg(0).bytes()).map_or(Owned::NULL, |held| held.object().to_owned()))
}

#[inline(always)]
pub fn family(kind: Kind) -> &'static Family {
    match kind {
        Kind::Tool => &tool::FAMILY,
        Kind::Resource => &resource::FAMILY,
        Kind::Template => &resource_template::FAMILY,
        Kind::Prompt => &prompt::FAMILY,
        Kind::Method => &custom_method::METHODS,
        Kind::Extension => &custom_method::EXTENSIONS,
    }
}

/// No method here runs PHP code while it reads a table.
#[derive(Clone, Copy)]
pub struct Registry<'a>(pub Obj<'a>);

impl<'a> Registry<'a> {
    #[inline(always)]
    fn table(self, slot: usize) -> Option<Arr<'a>> {
        self.0.slot(slot).as_array()
    }

    #[inline]
    pub fn find(self, kind: Kind, key: &[u8]) -> Option<Held> {
        let entry = self.table(kind as usize)?.get(key)?;
        if entry.as_int().is_none() && Mount::of(entry).is_none() {
            return Held::new(family(kind), entry);
        }
        without_collecting(|| {
            let definition = self.make(kind, key, entry)?;
            self.0.update(kind as usize, |table| table.replace(key, definition.clone()));
            Held::new(family(kind), &definition)
        })
    }

    #[inline]
    pub fn select(self, kind: Kind, mut filter: impl FnMut(&[u8]) -> bool) -> Vec<Held> {
        let mut selected = Vec::new();
        let mut select = |key: Key<'_>, entry: &Zv| {
            let key = if let Key::Str(name) = key { Cow::Borrowed(name) } else { key.text().into_bytes().into() };
            if !filter(&key) {
                return None;
            }
            let made = self.make(kind, &key, entry);
            selected.extend(Held::new(family(kind), made.as_deref().unwrap_or(entry)));
            made
        };
        if self.table(kind as usize).is_some_and(|table| !table.is_empty()) {
            self.0.update(kind as usize, |table| table.replace_values(&mut select));
        }
        if self.table(COMPLETERS).is_some_and(|completers| !completers.is_empty()) {
            selected.iter_mut().for_each(|definition| definition.may_be_completed = true);
        }
        selected
    }

    /// A server that is built for one request searches once, and a scan is cheaper than making the index.
    pub fn templates_for(self, uri: &str) -> Vec<Held> {
        if let Some(index) = self.0.slot(TEMPLATE_INDEX).as_native::<TemplateIndex>() {
            return index.candidates(uri).filter_map(|template| self.find(Kind::Template, template)).collect();
        }
        let mut index = self.0.slot(TEMPLATE_INDEX).is_true().then(TemplateIndex::default);
        let templates = self.select(Kind::Template, |template| {
            index.iter_mut().for_each(|index| index.add(template));
            Template::could_match(template, uri)
        });
        self.0.update(TEMPLATE_INDEX, |slot| *slot = index.map_or(true.into(), Owned::native));
        templates
    }

    #[inline(always)]
    fn forget_index_of(self, table: usize) {
        if table == Kind::Template as usize {
            self.0.update(TEMPLATE_INDEX, |slot| *slot = Owned::NULL);
        }
    }

    /// The definition that an entry stands in for, unless it is one.
    #[inline(always)]
    fn make(self, kind: Kind, key: &[u8], entry: &Zv) -> Option<Owned> {
        match entry.as_int() {
            Some(place) => Some(self.make_deferred(kind, place)),
            None => Mount::of(entry)?.definition(kind, key),
        }
    }

    /// The `Handler` that completes an argument of a definition, if one is marked for that.
    pub fn completer(self, definition: &Held, argument: &str) -> Option<Owned> {
        let name = definition.family.layout.key(definition.object().slots()).text()?;
        let key = Entry::completion_key(definition.family.kind, &name, argument);
        Mount::of(self.table(COMPLETERS)?.get(&key)?)?.handler(Role::Completes, key.as_bytes())
    }

    /// The object for the arguments that were deferred at `place`: their number, then they.
    fn make_deferred(self, kind: Kind, place: i64) -> Owned {
        let family = family(kind);
        let definition = family.class.with([]);
        self.0.update(DEFERRED, |deferred| {
            let (object, mut values) =
                (definition.as_object().expect("just built"), deferred.take_from(place as usize));
            let passed = values.next().and_then(|count| count.as_int()).unwrap_or(0) as usize;
            let mut values = values.take(passed);
            (0..family.layout.count).for_each(|slot| object.init(slot, values.next().unwrap_or(Owned::NULL)));
        });
        definition
    }

    /// `definition` must be a usable object of the family.
    #[inline(always)]
    pub fn add(self, family: &Family, definition: Obj<'_>) -> Result<(), Thrown> {
        self.enter(Role::Defines(family.kind), family.layout.key(definition.slots()), &definition.to_owned())
    }

    /// `fields` must be valid as the first slots of the family's class, whose other slots default to null.
    #[inline(always)]
    pub fn defer(self, family: &Family, fields: &[Zv]) -> Result<(), Thrown> {
        let place = self.0.append(DEFERRED, (fields.len() as i64).into(), fields);
        self.enter(Role::Defines(family.kind), family.layout.key(fields), &(place as i64).into())
    }

    #[inline]
    pub fn add_mount(self, entry: &Entry, mount: &Owned) -> Result<(), Thrown> {
        self.enter(entry.role, &Owned::string(&entry.key), mount)
    }

    #[inline(always)]
    fn enter(self, role: Role, key: &Zv, entry: &Owned) -> Result<(), Thrown> {
        let slot = if let Role::Defines(kind) = role { kind as usize } else { COMPLETERS };
        self.forget_index_of(slot);
        if self.0.add(slot, key, entry.clone()) { Ok(()) } else { self.contest(role, slot, key.bytes(), entry) }
    }

    /// Settles a second claim to a name: what was discovered gives way to what is registered.
    #[cold]
    fn contest(self, role: Role, slot: usize, key: &[u8], entry: &Owned) -> Result<(), Thrown> {
        let first = self.table(slot).and_then(|table| table.get(key)).map_or(Owned::NULL, Zv::to_owned);
        let mounts = [&first, entry].map(|entry| match (role, entry.as_object()) {
            (Role::Defines(kind), Some(object)) if Mount::of(entry).is_none() => {
                Handler::of_definition(family(kind), object).map(|handler| handler.mount())
            }
            _ => Mount::of(entry),
        });
        let labels = mounts.map(|mount| mount?.label(role, key));
        match (mounts.map(|mount| mount.is_some_and(Mount::is_discovered)), role) {
            ([false, true], _) => Ok(()),
            // Two discovered directories may overlap.
            ([true, true], _) if labels[0] == labels[1] => Ok(()),
            ([true, false], _) | (_, Role::Completes) => {
                first.as_object().inspect(|definition| self.forget_contract(*definition));
                self.0.update(slot, |table| table.replace(key, entry.clone()));
                Ok(())
            }
            (_, Role::Defines(kind)) => Err(invalid(format!(
                "The {} \"{}\" is registered already: give one of the two another name, or remove the first.{}",
                kind.noun(),
                String::from_utf8_lossy(key),
                labels.iter().flatten().map(|label| format!(" One is {label}.")).collect::<String>()
            ))),
        }
    }

    fn forget_contract(self, definition: Obj<'_>) {
        self.0.update(CONTRACTS, |contracts| contracts.remove(&definition.id().to_le_bytes()));
    }

    /// A registry with the same definitions, which changes apart from this one.
    pub fn copy(self) -> Owned {
        let copy = CLASS.with([]);
        for (slot, table) in (0..=CONTRACTS).filter_map(|slot| Some((slot, self.0.slot(slot).present()?))) {
            copy.as_object().expect("just built").update(slot, |empty| *empty = table.to_owned());
        }
        copy
    }

    pub fn remove(self, kind: Kind, key: &[u8]) -> Option<Owned> {
        // Takes deferred arguments out of the list, so that they go too.
        self.forget_contract(self.find(kind, key)?.object());
        self.forget_index_of(kind as usize);
        self.0.update(kind as usize, |table| table.remove(key))
    }

    #[inline]
    pub fn contract(self, definition: &Held) -> Result<Rc<Contract>, Box<Fault>> {
        let (object, family) = (definition.object(), definition.family);
        let id = object.id().to_le_bytes();
        if let Some(known) = self.table(CONTRACTS).and_then(|contracts| contracts.get(id)?.as_native()) {
            return Ok(known);
        }
        definition.check()?;
        let handler = Handler::of_definition(family, object);
        let contract =
            Owned::native(Contract::compile(&definition.metadata(), handler.as_ref().map(Handler::input_schema))?);
        // A provider's definition is gone after the call, and its id is then used again.
        let registered = self.find(family.kind, family.layout.key(object.slots()).bytes());
        if registered.is_some_and(|registered| registered.object().id() == object.id()) {
            self.0.update(CONTRACTS, |contracts| contracts.set(id, contract.clone()));
        }
        Ok(contract.as_native().expect("just made"))
    }

    pub fn add_middleware(self, closure: Owned) {
        self.0.update(MIDDLEWARE, |chain| chain.push(closure));
    }

    /// The list of closures, outermost first, unless it is empty.
    #[inline(always)]
    pub fn middleware(self) -> Option<Owned> {
        self.table(MIDDLEWARE).is_some_and(|chain| !chain.is_empty()).then(|| self.0.slot(MIDDLEWARE).to_owned())
    }

    pub fn add_provider(self, provider: Owned) {
        self.0.update(PROVIDERS, |providers| providers.push(provider));
    }

    /// Copy one before PHP code runs.
    pub fn providers(self) -> impl Iterator<Item = Obj<'a>> {
        self.table(PROVIDERS).into_iter().flat_map(Arr::values).filter_map(Zv::as_object)
    }
}
