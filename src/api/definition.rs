//! What `Tool`, `Resource`, `ResourceTemplate` and `Prompt` have in common.

use super::checks::Checked;
use super::exception::{invalid, misuse};
use super::{cache_hint, checks, marked, prompt, rate_limit, result, task, tool, view};
use crate::catalog::search::Texts;
use crate::dispatch::{Definition, Rule, TaskOptions};
use crate::json::is_plain;
use crate::protocol::extension::{VIEW_MIME_TYPE, VIEW_SCHEME};
use crate::protocol::{Encode, Fault, Kind, Metadata};
use crate::zend::{
    Class, Frame, Initial, Obj, Owned, Param, Property, Thrown, Type, Zv, call_closure, call_method, has_attributes,
    is_closure, throw, to_closure,
};

pub const NAME: Param = Param::new("name", Type::STRING);
pub const TITLE: Param = Param::optional("title", Type::STRING);
pub const DESCRIPTION: Param = Param::optional("description", Type::STRING);
pub const MIME_TYPE: Param = Param::optional("mimeType", Type::STRING);
pub const SIZE: Param = Param::optional("size", Type::INT);
pub const COMPLETIONS: Param = Param::optional("completions", Type::ARRAY);
pub const ANNOTATIONS: Param = Param::optional("annotations", Type::ARRAY);
pub const ICONS: Param = Param::optional("icons", Type::ARRAY);
pub const META: Param = Param::optional("meta", Type::ARRAY);

pub const SCOPES: Param = Param::optional("scopes", Type::ARRAY).detached();
pub const AUTHORIZE: Param = Param::optional("authorize", Type::CALLABLE);
pub const RATE_LIMIT: Param = rate_limit::PARAM;

/// The three forms of a definition's callable: in its constructor, in `Server`'s method, and when lazy.
pub const OPTIONAL_HANDLER: Param = Param::optional("handler", Type::CALLABLE);
pub const HANDLER: Param = Param::new("handler", Type::CALLABLE);
pub const FACTORY: Param = Param::new("factory", Type::CALLABLE);

/// A lazy definition keeps its factory where others keep their handler, and the handler here.
pub const LAZY_PROPERTIES: &[Property] =
    &[Property::variable("built", Type::class("Closure").or_null(), Initial::Null)];

/// Where a class keeps each field. Its slots are its constructor's parameters.
pub struct Layout {
    pub count: usize,
    name: Option<usize>,
    uri: Option<usize>,
    title: Option<usize>,
    description: Option<usize>,
    mime_type: Option<usize>,
    size: Option<usize>,
    pub input_schema: Option<usize>,
    output_schema: Option<usize>,
    pub arguments: Option<usize>,
    pub completions: Option<usize>,
    pub annotations: Option<usize>,
    icons: Option<usize>,
    meta: Option<usize>,
    cache: Option<usize>,
    pub extension: Option<usize>,
    pub handler: Option<usize>,
    scopes: Option<usize>,
    pub authorize: Option<usize>,
    rate_limit: Option<usize>,
    task: Option<usize>,
    pub view: Option<usize>,
    pub visibility: Option<usize>,
}

/// The field's value, unless it is null or absent. `fields` are an object's slots, or the arguments for them.
#[inline(always)]
pub fn field(fields: &[Zv], slot: Option<usize>) -> Option<&Zv> {
    fields.get(slot?)?.present()
}

impl Layout {
    pub const fn of(params: &[Param]) -> Layout {
        const fn either(params: &[Param], one: &str, other: &str) -> Option<usize> {
            if let Some(place) = Param::position(params, one) { Some(place) } else { Param::position(params, other) }
        }
        Layout {
            count: params.len(),
            name: either(params, "name", "id"),
            uri: either(params, "uri", "uriTemplate"),
            title: Param::position(params, "title"),
            description: Param::position(params, "description"),
            mime_type: Param::position(params, "mimeType"),
            size: Param::position(params, "size"),
            input_schema: either(params, "inputSchema", "paramsSchema"),
            output_schema: Param::position(params, "outputSchema"),
            arguments: Param::position(params, "arguments"),
            completions: Param::position(params, "completions"),
            annotations: Param::position(params, "annotations"),
            icons: Param::position(params, "icons"),
            meta: either(params, "meta", "settings"),
            cache: Param::position(params, "cache"),
            extension: Param::position(params, "extension"),
            handler: Param::position(params, "handler"),
            scopes: Param::position(params, "scopes"),
            authorize: Param::position(params, "authorize"),
            rate_limit: Param::position(params, "rateLimit"),
            task: Param::position(params, "task"),
            view: Param::position(params, "view"),
            visibility: Param::position(params, "visibility"),
        }
    }

    /// The name or URI that a definition is registered under.
    #[inline(always)]
    pub fn key<'a>(&self, fields: &'a [Zv]) -> &'a Zv {
        &fields[self.uri.or(self.name).unwrap_or(0)]
    }

    #[inline]
    pub fn describe<'a>(&self, object: Obj<'a>) -> Metadata<'a> {
        let fields = object.slots();
        let text = |slot| field(fields, slot).and_then(Zv::as_bytes);
        let value = |slot| field(fields, slot).map(|value| value as &dyn Encode);
        let (view, visibility) = (field(fields, self.view), field(fields, self.visibility));
        let is_view = self.view.and(text(self.uri)).is_some_and(|uri| uri.starts_with(VIEW_SCHEME));
        Metadata {
            name: text(self.name).unwrap_or_default(),
            uri: text(self.uri),
            title: text(self.title),
            description: text(self.description),
            mime_type: text(self.mime_type).or(is_view.then_some(VIEW_MIME_TYPE.as_bytes())),
            size: field(fields, self.size).and_then(Zv::as_int),
            input_schema: value(self.input_schema),
            output_schema: value(self.output_schema),
            arguments: field(fields, self.arguments).map(prompt::describe_arguments).unwrap_or_default(),
            annotations: value(self.annotations),
            icons: value(self.icons),
            meta: value(self.meta),
            app_meta: view.or(visibility).map(|_| view::meta_members(view, visibility)),
            cache: field(fields, self.cache).and_then(cache_hint::read),
            has_completions: field(fields, self.completions)
                .and_then(Zv::as_array)
                .is_some_and(|sources| !sources.is_empty()),
            extension: text(self.extension),
        }
    }
}

/// One kind of definition.
pub struct Family {
    pub kind: Kind,
    pub class: &'static Class,
    pub lazy: Option<&'static Class>,
    pub layout: Layout,
    /// The method that a subclass overrides to handle calls.
    pub method: &'static str,
    pub check: fn(&[Zv]) -> Checked,
}

impl Family {
    /// Sets a new definition's properties from the arguments of a constructor or of `Server`'s method.
    #[inline(always)]
    pub fn fill(&self, frame: &Frame<'_>, definition: Obj<'_>) -> Result<(), Thrown> {
        frame.promote(definition)?;
        self.check_fields(definition.slots())
    }

    #[inline(never)]
    pub fn check_fields(&self, fields: &[Zv]) -> Result<(), Thrown> {
        self.find_fault(fields)
            .map_err(|problem| invalid(format!("{} is not valid: {problem}.", self.title(fields))))?;
        field(fields, self.layout.handler).map_or(Ok(()), |handler| self.refuse_guards(handler, fields))
    }

    #[inline(always)]
    fn find_fault(&self, fields: &[Zv]) -> Checked {
        let key = self.layout.key(fields).bytes();
        if key.is_empty() || !(is_plain(key) || str::from_utf8(key).is_ok()) {
            return Err("its name or URI must be UTF-8 text, and not empty".into());
        }
        check_field(fields, self.layout.scopes, checks::scopes)?;
        (self.check)(fields)?;
        if field(fields, self.layout.view).or(field(fields, self.layout.visibility)).is_some() {
            check_field(fields, self.layout.meta, view::check_meta)?;
        }
        check_field(fields, self.layout.icons, checks::icons)
    }

    /// Whether arguments can become a definition's properties as they are.
    #[inline(always)]
    pub fn needs_no_conversion(&self, fields: &[Zv]) -> bool {
        field(fields, self.layout.handler).is_some_and(is_closure)
            && field(fields, self.layout.authorize).is_none_or(is_closure)
            && field(fields, self.layout.scopes).is_none_or(Zv::is_cached_literal)
            && field(fields, self.layout.visibility).is_none()
    }

    /// Reading every tool's arrays on every PHP-FPM request would double the cost of registering them. So
    /// those that opcache holds, which cannot change, are left for [`Definition::check`].
    #[inline(always)]
    pub fn check_unless_literal(&self, fields: &[Zv]) -> Result<(), Thrown> {
        let layout = &self.layout;
        let is_literal = |slot| field(fields, slot).map(Zv::is_cached_literal);
        let can_wait = is_literal(layout.input_schema) == Some(true)
            && is_literal(layout.annotations) != Some(false)
            && is_literal(layout.icons) != Some(false)
            && field(fields, layout.view).is_none()
            && !field(fields, layout.handler).is_some_and(|handler| has_attributes(handler, self.method));
        if can_wait { Ok(()) } else { self.check_fields(fields) }
    }

    #[inline(always)]
    pub fn construct(&self, frame: &Frame<'_>) -> Result<Owned, Thrown> {
        self.fill(frame, frame.this()).map(|()| Owned::NULL)
    }

    /// How messages begin: `The tool "add"`.
    #[cold]
    pub fn title(&self, fields: &[Zv]) -> String {
        format!("The {} \"{}\"", self.kind.noun(), self.layout.key(fields).text().unwrap_or_default())
    }

    /// Fails for an object that could not be listed or called.
    #[inline]
    pub fn check_usable(&self, definition: Obj<'_>) -> Result<(), Thrown> {
        if self.layout.key(definition.slots()).as_bytes().is_none() || !definition.slot(self.layout.count - 1).is_set()
        {
            return Err(misuse(format!(
                "{} has not been constructed: call parent::__construct() from its constructor.",
                definition.class_name()
            )));
        }
        if field(definition.slots(), self.layout.handler).is_none() && !definition.overrides(self.method) {
            return Err(invalid(self.lacks_handler(definition)));
        }
        self.refuse_guards(&definition.to_owned(), definition.slots())
    }

    fn lacks_handler(&self, definition: Obj<'_>) -> String {
        format!(
            "{} has no handler: pass one to its constructor, or override {}().",
            self.title(definition.slots()),
            self.method
        )
    }

    /// The closure that handles calls, built now if the definition is lazy.
    #[inline]
    fn handler(&self, definition: Obj<'_>) -> Result<Owned, Thrown> {
        let given = field(definition.slots(), self.layout.handler)
            .ok_or_else(|| misuse(self.lacks_handler(definition)))?
            .to_owned();
        if !self.lazy.is_some_and(|lazy| definition.is_exactly(lazy)) {
            return Ok(given);
        }
        let built = || definition.slot(self.layout.count).present().map(Zv::to_owned);
        if let Some(handler) = built() {
            return Ok(handler);
        }
        let made = call_closure(&given, &[])?;
        // A factory that takes a definition from a container means its method.
        let made = if made.as_object().is_some_and(|object| object.is_a(self.class) && !object.overrides("__invoke")) {
            self.refuse_guards(&made, definition.slots())?;
            Owned::list([made, Owned::string(self.method)])
        } else {
            made
        };
        let (kind, title) = (made.type_name(), self.title(definition.slots()));
        let handler = to_closure(made).map_err(|thrown| {
            drop(thrown.catch());
            throw("TypeError", format!("{title} has a factory that must return a callable, but returned {kind}."))
        })?;
        self.refuse_guards(&handler, definition.slots())?;
        // Another fiber may have got there first.
        Ok(built().unwrap_or_else(|| {
            definition.update(self.layout.count, |slot| std::mem::replace(slot, handler.clone()));
            handler
        }))
    }

    /// Runs the definition's override or its handler with what its kind takes, and gives whatever that returns.
    #[inline(always)]
    pub fn invoke(
        &self,
        definition: Obj<'_>,
        uri: impl FnOnce() -> Owned,
        arguments: Option<Owned>,
        context: Owned,
    ) -> Result<Owned, Thrown> {
        let arguments = arguments.unwrap_or_else(Owned::empty_array);
        match self.kind {
            Kind::Resource => self.invoke_with(definition, &[uri(), context]),
            Kind::Template => self.invoke_with(definition, &[uri(), arguments, context]),
            _ => self.invoke_with(definition, &[arguments, context]),
        }
    }

    #[inline]
    fn invoke_with(&self, definition: Obj<'_>, arguments: &[Owned]) -> Result<Owned, Thrown> {
        if !definition.is_exactly(self.class) && definition.overrides(self.method) {
            return call_method(definition, self.method, arguments);
        }
        call_closure(&self.handler(definition)?, arguments)
    }

    /// Fails if a closure, or a definition of a subclass, has a framework's guard attribute.
    #[inline(always)]
    fn refuse_guards(&self, handler: &Zv, fields: &[Zv]) -> Result<(), Thrown> {
        if !has_attributes(handler, self.method) {
            return Ok(());
        }
        let title = self.title(fields);
        Ok(marked::refuse_handler_guards(&handler.to_owned(), self.method).map_err(|problem| problem.at(title))?)
    }

    /// The native `call()`, `read()` or `get()`.
    pub fn call_handler(&self, frame: &Frame<'_>) -> Result<Owned, Thrown> {
        let arguments: Vec<_> = frame.passed().iter().map(Zv::to_owned).collect();
        result::from_returned(call_closure(&self.handler(frame.this())?, &arguments)?)
    }
}

/// A definition that the pipeline is using. It stays alive even if it is removed meanwhile.
pub struct Held {
    pub family: &'static Family,
    value: Owned,
    /// The server has an `#[AsCompletion]` method, which may be for this.
    pub may_be_completed: bool,
}

impl Held {
    #[inline]
    pub fn new(family: &'static Family, value: &Zv) -> Option<Held> {
        Some(Held { family, value: value.to_owned(), may_be_completed: false })
            .filter(|held| held.value.as_object().is_some_and(|object| object.is_a(family.class)))
    }

    #[inline]
    pub fn object(&self) -> Obj<'_> {
        self.value.as_object().expect("checked when held")
    }
}

impl Definition for Held {
    #[inline(always)]
    fn rule(&self) -> Option<Rule<'_>> {
        let (layout, fields) = (&self.family.layout, self.object().slots());
        let (scopes, callback, limit) =
            (field(fields, layout.scopes), field(fields, layout.authorize), field(fields, layout.rate_limit));
        scopes.or(callback).or(limit)?;
        Some(Rule {
            // What is not a name reads as an empty one, which nobody holds.
            scopes: scopes
                .map(|list| {
                    list.as_array()
                        .map_or_else(|| [&[][..]].into_iter().collect(), |list| list.values().map(Zv::bytes).collect())
                })
                .unwrap_or_default(),
            has_callback: callback.is_some(),
            rate_limit: limit.and_then(rate_limit::read),
        })
    }

    #[inline]
    fn texts(&self) -> Texts<'_> {
        let (layout, fields) = (&self.family.layout, self.object().slots());
        let annotated_title = || field(fields, layout.annotations)?.as_array()?.get("title");
        [
            field(fields, layout.name),
            field(fields, layout.title).or_else(annotated_title),
            field(fields, layout.description),
        ]
        .map(|text| text.map_or(&[][..], Zv::bytes))
    }

    #[inline(always)]
    fn task(&self) -> Option<TaskOptions> {
        let (layout, fields) = (&self.family.layout, self.object().slots());
        task::read(field(fields, layout.task)?, field(fields, layout.annotations))
    }

    fn is_repeatable(&self) -> bool {
        let annotations = field(self.object().slots(), self.family.layout.annotations);
        self.family.kind != Kind::Tool || tool::is_idempotent(annotations)
    }

    #[inline]
    fn is_for_apps_only(&self) -> bool {
        field(self.object().slots(), self.family.layout.visibility).is_some_and(view::hides_from_model)
    }

    #[inline]
    fn check(&self) -> Result<(), Box<Fault>> {
        if self.family.kind == Kind::Tool {
            self.family.find_fault(self.object().slots()).map_err(Fault::new)
        } else {
            Ok(())
        }
    }

    #[inline]
    fn metadata(&self) -> Metadata<'_> {
        let mut metadata = self.family.layout.describe(self.object());
        metadata.has_completions |= self.may_be_completed;
        metadata
    }
}

/// Runs `check` on a field that is set.
#[inline(always)]
pub fn check_field(fields: &[Zv], slot: Option<usize>, check: impl FnOnce(&Zv) -> Checked) -> Checked {
    match field(fields, slot) {
        Some(value) => check(value),
        None => Ok(()),
    }
}
