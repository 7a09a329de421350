//! Calls a marked method with typed arguments. A derived definition's closure is bound to one of these.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use super::Mount;
use super::hydrate::{Arguments, Hydrator, Linked, Refusal};
use super::library::Derived;
use super::mirror::to_json;
use crate::api::definition::{Family, field};
use crate::api::exception::{invalid_request, misuse, rethrow};
use crate::api::host::check_room_for;
use crate::api::result::{self, Returned};
use crate::api::roxy;
use crate::dispatch::Failure;
use crate::json::{DEEPEST, Document, Node};
use crate::protocol::{Error, Expect, Fault, Kind};
use crate::reflect::{Entry, Role};
use crate::schema::{Repairs, Schema};
use crate::zend::{
    Class, Frame, Loaded, Method, Obj, Owned, Param, Property, Signature, Thrown, Type, bound_object, call_closure,
    call_method, method,
};

const MOUNT: usize = 0;
const BINDING: usize = 1;

pub static CLASS: Class = Class::sealed(roxy!("Internal\\Handler"))
    .not_serializable()
    .properties(&[Property::private("mount", Type::OBJECT), Property::private("binding", Type::MIXED)])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(Signature::new("__invoke", &[Param::new("arguments", Type::MIXED).variadic()], Type::MIXED), invoke),
    ]);

struct Binding {
    /// What the definition was made from.
    derived: Arc<Derived>,
    entry: usize,
    link: OnceCell<Link>,
}

/// An entry whose code is loaded, and known to be what it describes.
struct Link {
    entry: usize,
    linked: Linked,
    /// For arguments that the pipeline has not checked against it.
    schema: Option<Arc<Schema>>,
}

impl Link {
    fn entry(&self) -> &Entry {
        &self.linked.derived.blueprint.entries[self.entry]
    }
}

impl Binding {
    #[inline]
    fn link(&self, mount: Mount<'_>) -> Result<&Link, Failure> {
        match self.link.get() {
            Some(link) => Ok(link),
            None => self.load(mount).map(|link| self.link.get_or_init(|| link)),
        }
    }

    #[cold]
    fn load(&self, mount: Mount<'_>) -> Result<Link, Failure> {
        let listed = &self.derived.blueprint.entries[self.entry];
        let derived = self.derived.load(&listed.classes, mount.services())?;
        let gone = || Error::refused(404, format!("\"{}\" has just been removed from the server.", listed.key));
        let entry = derived.blueprint.position(listed.role, listed.key.as_bytes()).ok_or_else(gone)?;
        let schema = &derived.blueprint.entries[entry].input_schema;
        let is_checked = listed.role == Role::Defines(Kind::Tool) && *schema == listed.input_schema;
        let schema = (!is_checked).then(|| Schema::compiled(schema.as_bytes())).transpose().map_err(Fault::new)?;
        Ok(Link { entry, linked: Linked::new(derived), schema })
    }
}

pub struct Handler<'a> {
    mount: Mount<'a>,
    binding: Rc<Binding>,
}

impl<'a> Handler<'a> {
    pub(super) fn create(mount: Owned, derived: Arc<Derived>, entry: usize) -> Owned {
        CLASS.with([mount, Owned::native(Binding { derived, entry, link: OnceCell::new() })])
    }

    #[inline]
    pub fn of(object: Obj<'a>) -> Option<Handler<'a>> {
        let object = Some(object).filter(|object| object.is_exactly(&CLASS))?;
        Some(Handler { mount: Mount::of(object.slot(MOUNT))?, binding: object.slot(BINDING).as_native()? })
    }

    /// None unless the definition was derived from an attribute.
    #[inline]
    pub fn of_definition(family: &Family, definition: Obj<'a>) -> Option<Handler<'a>> {
        let closure =
            field(definition.slots(), family.layout.handler).filter(|_| definition.is_exactly(family.class))?;
        Self::of(bound_object(closure)?)
    }

    pub fn mount(&self) -> Mount<'a> {
        self.mount
    }

    /// The schema that its arguments are held to.
    pub fn input_schema(&self) -> &str {
        &self.binding.derived.blueprint.entries[self.binding.entry].input_schema
    }

    /// Answers a call, a read or a prompt.
    #[inline]
    pub fn answer(&self, uri: Option<&str>, arguments: Option<Node<'_>>, context: &Owned) -> Result<Returned, Failure> {
        Ok(self.try_answer(uri, arguments, context)??)
    }

    /// As [`Handler::answer`], for a caller in PHP: any failure is thrown.
    pub fn answer_php(&self, uri: &str, arguments: Option<Node<'_>>, context: &Owned) -> Result<Owned, Thrown> {
        match self.try_answer(Some(uri), arguments, context) {
            Ok(returned) => Ok(returned?.result),
            Err(Failure::Told(error)) => Err(invalid_request(&error.message)),
            Err(Failure::Hidden(fault)) => Err(rethrow(fault)),
        }
    }

    /// As [`Handler::answer`], but leaves what the method throws as it is.
    #[inline(always)]
    fn try_answer(
        &self,
        uri: Option<&str>,
        arguments: Option<Node<'_>>,
        context: &Owned,
    ) -> Result<Result<Returned, Thrown>, Failure> {
        let returns_data = self.binding.link(self.mount)?.entry().returns_data;
        let value = self.call(uri.unwrap_or_default(), arguments, context)?;
        let result = value
            .and_then(|value| if returns_data { Ok(result::from_data(value)) } else { result::from_returned(value) });
        Ok(result.map(|result| Returned { result, is_typed: true }))
    }

    /// Gives whatever the method returns or throws. `subject` is the URI, or the text to complete.
    #[inline]
    pub fn call(
        &self,
        subject: &str,
        arguments: Option<Node<'_>>,
        context: &Owned,
    ) -> Result<Result<Owned, Thrown>, Failure> {
        let link = self.binding.link(self.mount)?;
        let (entry, derived) = (link.entry(), &link.linked.derived);
        let repaired = link.schema.as_ref().zip(arguments);
        let repaired = repaired.and_then(|(schema, sent)| schema.admit(sent, Repairs::Input, DEEPEST).transpose());
        let arguments = match &repaired {
            Some(Ok(repaired)) => Some(repaired.root()),
            // What the user has chosen so far need not be valid yet.
            Some(Err(_)) if entry.role == Role::Completes => None,
            Some(Err(faults)) => return Err(refused(entry, faults)),
            None => arguments,
        };
        arguments.map(check_room_for).transpose()?;
        let mut typed = Arguments::new();
        Hydrator::new(&link.linked, self.mount, subject, context)
            .arguments(&entry.params, arguments, &mut typed)
            .map_err(|refusal| match *refusal {
                Refusal::Invalid(faults) => refused(entry, &faults),
                Refusal::Failed(failure) => failure,
            })?;
        Ok(match derived.blueprint.class.as_str() {
            "" => call_closure(&self.mount.target(derived)?, &typed),
            class if entry.is_static => Loaded::require(class)?.call_static(&entry.method, &typed),
            _ => call_method(
                self.mount.target(derived)?.as_object().expect("a target is an object"),
                &entry.method,
                &typed,
            ),
        })
    }
}

#[cold]
fn refused(entry: &Entry, faults: &str) -> Failure {
    let noun = if let Role::Defines(kind) = entry.role { kind.noun() } else { "completion" };
    Error::refused(400, format!("Invalid arguments for the {noun} \"{}\":{faults}", entry.key)).into()
}

/// For PHP code that calls a derived definition's `call()`, `read()` or `get()` itself.
fn invoke(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let handler = Handler::of(frame.this()).ok_or_else(|| misuse("This handler has not been constructed."))?;
    let passed = frame.passed();
    let uri = passed.iter().find_map(|argument| argument.text()).unwrap_or_default();
    let context = passed.last().map_or(Owned::NULL, |context| context.to_owned());
    let arguments = passed.iter().find(|argument| argument.as_array().is_some());
    let json = arguments.map(|arguments| to_json(arguments, Expect::Object)).transpose()?;
    let arguments = json.as_ref().map(Document::reread);
    handler.answer_php(&uri, arguments.as_ref().map(Document::root), &context)
}
