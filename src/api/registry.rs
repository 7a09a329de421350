//! `Registry`: the definitions of a server, an array for each kind, by name or URI.

use super::definition::{self, Family, Held};
use super::exception::invalid;
use super::{custom_method, prompt, resource, resource_template, roxy, tool};
use crate::protocol::Kind;
use crate::zend::{Arr, Class, Frame, Initial, Key, Method, Obj, Owned, Property, Signature, Thrown, Type, Zv, method};

pub const NAME: &str = roxy!("Registry");

const fn table(name: &'static str) -> Property {
    Property::variable(name, Type::ARRAY, Initial::EmptyArray)
}

/// The slot after those of the kinds.
const PROVIDERS: usize = Kind::Extension as usize + 1;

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
fn family(kind: Kind) -> &'static Family {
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
        Held::new(family(kind), self.table(kind as usize)?.get(key)?, true)
    }

    #[inline]
    pub fn select(self, kind: Kind, mut filter: impl FnMut(&[u8]) -> bool) -> Vec<Held> {
        let entries = self.table(kind as usize).into_iter().flat_map(Arr::iter);
        let selected = entries.filter(|&(key, _)| match key {
            Key::Str(name) => filter(name),
            Key::Int(_) => filter(key.text().as_bytes()),
        });
        selected.filter_map(|(_, definition)| Held::new(family(kind), definition, true)).collect()
    }

    /// `definition` must be a usable object of the family.
    #[inline(always)]
    pub fn add(self, family: &Family, definition: Obj<'_>) -> Result<(), Thrown> {
        if self.0.update(family.kind as usize, |table| table.add(family.layout.key(definition), definition.to_owned()))
        {
            return Ok(());
        }
        Err(invalid(format!(
            "{} is registered already: give one of the two another name, or remove the first.",
            family.title(definition)
        )))
    }

    /// A registry with the same definitions, which changes apart from this one.
    pub fn copy(self) -> Owned {
        let copy = CLASS.with([]);
        for (slot, table) in (0..=PROVIDERS).filter_map(|slot| Some((slot, self.0.slot(slot).present()?))) {
            copy.as_object().map(|copy| copy.update(slot, |empty| *empty = table.to_owned()));
        }
        copy
    }

    pub fn remove(self, kind: Kind, key: &[u8]) -> Option<Owned> {
        self.0.update(kind as usize, |table| table.remove(key))
    }

    pub fn add_provider(self, provider: Owned) {
        self.0.update(PROVIDERS, |providers| providers.push(provider));
    }

    /// Copy one before PHP code runs.
    pub fn providers(self) -> impl Iterator<Item = Obj<'a>> {
        self.table(PROVIDERS).into_iter().flat_map(Arr::values).filter_map(Zv::as_object)
    }
}
