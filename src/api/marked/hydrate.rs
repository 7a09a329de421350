//! Parsed JSON to the values that typed parameters take, with no PHP array in between.
//!
//! The JSON has passed the derived schema, unless PHP code has called the definition itself. So types
//! are still checked here, but constraints are not.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Mount;
use super::library::Derived;
use crate::api::host::out_of_memory;
use crate::dispatch::Failure;
use crate::json::{Elements, Members, Node, Value};
use crate::protocol::Fault;
use crate::reflect::{Case, ClassType, Field, Form, Origin, Scalar, Ty, enforced_schema_of};
use crate::schema::{Path, Schema, date, quote, quote_at, report};
use crate::zend::{Loaded, Owned, Thrown, call_function, decode, has_room_for};

/// An object can be much larger than its JSON, so memory is checked after every so many.
const OBJECTS_BETWEEN_CHECKS: usize = 64;
const LARGE_OBJECT: usize = 4 << 10;

/// How often over the whole message may be read again, for other members of its unions.
const MOST_READINGS: usize = 8;

pub type Arguments = SmallVec<[Owned; 8]>;

pub enum Refusal {
    /// The faults, a line each.
    Invalid(String),
    Failed(Failure),
}

type Hydrated<T = Owned> = Result<T, Box<Refusal>>;

fn failed(failure: impl Into<Failure>) -> Box<Refusal> {
    Box::new(Refusal::Failed(failure.into()))
}

impl From<Thrown> for Box<Refusal> {
    fn from(thrown: Thrown) -> Self {
        failed(thrown)
    }
}

/// A blueprint with what one request has looked up for it.
pub struct Linked {
    pub derived: Arc<Derived>,
    classes: Vec<OnceCell<Loaded>>,
    /// The schemas of the members of unions, by their address in the blueprint.
    branches: RefCell<HashMap<*const Ty, Arc<Schema>>>,
}

impl Linked {
    pub fn new(derived: Arc<Derived>) -> Linked {
        Linked {
            classes: vec![OnceCell::new(); derived.blueprint.classes.len()],
            derived,
            branches: RefCell::default(),
        }
    }

    #[inline(always)]
    fn class(&self, id: usize) -> Result<Loaded, Thrown> {
        match self.classes[id].get() {
            Some(class) => Ok(*class),
            None => Loaded::require(&self.derived.blueprint.classes[id].name)
                .inspect(|class| _ = self.classes[id].set(*class)),
        }
    }

    fn is_valid(&self, branch: &Ty, node: Node<'_>) -> Hydrated<bool> {
        let known = self.branches.borrow().get(&std::ptr::from_ref(branch)).cloned();
        let compile = || Schema::compiled(enforced_schema_of(branch, &self.derived.blueprint.classes).as_bytes());
        let schema = known.map_or_else(compile, Ok).map_err(|reason| failed(Fault::new(reason)))?;
        self.branches.borrow_mut().insert(branch, schema.clone());
        Ok(schema.accepts(node))
    }
}

pub struct Hydrator<'a> {
    linked: &'a Linked,
    classes: &'a [ClassType],
    mount: Mount<'a>,
    subject: &'a str,
    context: &'a Owned,
    cases: Option<HashMap<*const Case, Owned>>,
    objects: usize,
    values_read_again: usize,
    /// Inside a sensitive parameter, whose value no message may show.
    is_secret: bool,
}

impl<'a> Hydrator<'a> {
    #[inline]
    pub fn new(linked: &'a Linked, mount: Mount<'a>, subject: &'a str, context: &'a Owned) -> Self {
        let classes = &linked.derived.blueprint.classes;
        Hydrator {
            linked,
            classes,
            mount,
            subject,
            context,
            cases: None,
            objects: 0,
            values_read_again: 0,
            is_secret: false,
        }
    }

    #[inline]
    pub fn arguments(&mut self, params: &[Field], sent: Option<Node<'_>>, out: &mut Arguments) -> Hydrated<()> {
        self.fill(params, sent, &Path::Root, out)?;
        spread_last(params, out);
        Ok(())
    }

    /// Gives `out` a value for each field, skipped where PHP's default applies.
    #[inline(always)]
    fn fill(&mut self, fields: &[Field], sent: Option<Node<'_>>, path: &Path<'_>, out: &mut Arguments) -> Hydrated<()> {
        // Clients mostly send members in the schema's order, and those need no search.
        let mut in_order = sent.and_then(Node::members);
        for field in fields {
            let value = if field.origin == Origin::Client {
                let next = in_order.as_mut().and_then(|members| take_if_named(members, &field.name));
                let path = Path::Member(path, &field.name);
                match next.or_else(|| sent?.get(&field.name)) {
                    Some(node) if field.is_sensitive => self.secret(&field.ty, node, &path)?,
                    Some(node) => self.value(&field.ty, node, &path)?,
                    None if field.is_required() => return Err(invalid(format!("{path}: is required, but missing"))),
                    None => absent(field),
                }
            } else {
                self.injected(field)?
            };
            out.push(value);
        }
        Ok(())
    }

    fn injected(&self, field: &Field) -> Result<Owned, Thrown> {
        Ok(match &field.origin {
            Origin::Service(id) => self.mount.service(id, !field.is_required())?.unwrap_or_else(|| absent(field)),
            Origin::Framework(method) => self.mount.framework_value(method.as_deref(), &field.name)?,
            Origin::Principal => match crate::api::call_context::principal_of(self.context) {
                None if field.is_required() && !field.ty.members().contains(&Ty::Null) => {
                    return Err(crate::api::exception::unauthenticated());
                }
                principal => principal.unwrap_or(Owned::NULL),
            },
            Origin::Subject => Owned::string(self.subject),
            Origin::Context | Origin::Client => self.context.clone(),
        })
    }

    #[cold]
    fn secret(&mut self, ty: &Ty, node: Node<'_>, path: &Path<'_>) -> Hydrated {
        let was_secret = std::mem::replace(&mut self.is_secret, true);
        let value = self.value(ty, node, path);
        self.is_secret = was_secret;
        value
    }

    #[inline(always)]
    fn value(&mut self, ty: &Ty, node: Node<'_>, path: &Path<'_>) -> Hydrated {
        Ok(match (ty, node.value()) {
            (Ty::Text { .. }, Value::Str(text)) => Owned::string(text),
            (Ty::Int { .. }, Value::Int(number)) => number.into(),
            (Ty::Float, Value::Float(number)) => number.into(),
            (Ty::Float, Value::Int(number)) => (number as f64).into(),
            (Ty::Bool, Value::Bool(flag)) => flag.into(),
            _ => return self.compound(ty, node, path),
        })
    }

    fn compound(&mut self, ty: &Ty, node: Node<'_>, path: &Path<'_>) -> Hydrated {
        match (ty, node.value()) {
            (Ty::Class(id), value) => match (&self.classes[*id].form, value) {
                (Form::Object(fields), _) if is_object(node) => self.object(*id, fields, node, path),
                (Form::Enum(cases), _) => self.case(cases, node, path),
                (Form::Date, Value::Str(text)) if let Some(date) = date::normalize(text) => self.date(*id, &date),
                (Form::Date, _) => Err(self.mismatch("a date that exists, such as 2026-01-31T09:30:00Z", node, path)),
                (Form::Object(_), _) => Err(self.mismatch("an object", node, path)),
            },
            (Ty::List { item, .. }, Value::Array(elements)) => self.list(std::iter::repeat(&**item), elements, path),
            (Ty::Tuple(types), Value::Array(elements)) if types.len() == elements.len() => {
                self.list(types.iter(), elements, path)
            }
            (Ty::Map { value, .. }, _) if is_object(node) => {
                let mut map = Owned::empty_array();
                for (key, member) in node.members().into_iter().flatten() {
                    map.add_distinct(key, self.value(value, member, &Path::Member(path, key))?);
                }
                Ok(map)
            }
            // From PHP code, whose arrays with the keys 0, 1, 2, … are encoded as lists.
            (Ty::Map { value, .. }, Value::Array(elements)) => self.list(std::iter::repeat(&**value), elements, path),
            (Ty::Shape { fields, is_open }, _) if is_object(node) => {
                let mut values = Arguments::new();
                self.fill(fields, Some(node), path, &mut values)?;
                let mut shape =
                    Owned::map(fields.iter().map(|field| &field.name).zip(values).filter(|(_, value)| value.is_set()));
                let is_other = |key: &str| *is_open && fields.iter().all(|field| field.name != key);
                node.entries().filter(|(key, _)| is_other(key)).for_each(|(key, value)| shape.set(key, decode(value)));
                Ok(shape)
            }
            (Ty::Union(members), _) => self.alternative(members, node, path),
            (Ty::Literal(Scalar::Int(number)), _) if self.is_of_kind(ty, node) => Ok((*number).into()),
            (Ty::Int { .. }, Value::Float(number)) if self.is_of_kind(ty, node) => Ok((number as i64).into()),
            (Ty::Float, Value::Int(number)) => Ok((number as f64).into()),
            (Ty::List { .. } | Ty::Tuple(_) | Ty::Map { .. } | Ty::Shape { .. }, _) => {
                Err(self.mismatch("another kind of array or object", node, path))
            }
            _ if self.is_of_kind(ty, node) => Ok(decode(node)),
            _ => Err(self.mismatch("a value of the declared type", node, path)),
        }
    }

    #[inline]
    fn list<'t>(&mut self, types: impl Iterator<Item = &'t Ty>, elements: Elements<'_>, path: &Path<'_>) -> Hydrated {
        let values = elements
            .zip(types)
            .enumerate()
            .map(|(index, (node, ty))| self.value(ty, node, &Path::Element(path, index)));
        Owned::try_list(values)
    }

    #[inline]
    fn object(&mut self, id: usize, fields: &[Field], node: Node<'_>, path: &Path<'_>) -> Hydrated {
        self.count_object()?;
        let mut arguments = Arguments::new();
        self.fill(fields, Some(node), path, &mut arguments)?;
        spread_last(fields, &mut arguments);
        Ok(self.linked.class(id)?.instantiate(&arguments)?)
    }

    #[inline]
    fn count_object(&mut self) -> Hydrated<()> {
        self.objects += 1;
        if self.objects.is_multiple_of(OBJECTS_BETWEEN_CHECKS) && !has_room_for(OBJECTS_BETWEEN_CHECKS * LARGE_OBJECT) {
            return Err(failed(out_of_memory()));
        }
        Ok(())
    }

    fn case(&mut self, cases: &[Case], node: Node<'_>, path: &Path<'_>) -> Hydrated {
        let Some(case) = cases.iter().find(|case| case.value.equals(node)) else {
            let values: Vec<_> = cases.iter().map(|case| case.value.to_json()).collect();
            return Err(self.mismatch(&format!("one of [{}]", values.join(",")), node, path));
        };
        let known = self.cases.get_or_insert_default();
        if let Some(object) = known.get(&std::ptr::from_ref(case)) {
            return Ok(object.clone());
        }
        let object = call_function("constant", &[Owned::string(&case.constant)])?;
        known.insert(case, object.clone());
        Ok(object)
    }

    /// A subclass may have any constructor, so it is made from a plain date.
    fn date(&mut self, id: usize, text: &str) -> Hydrated {
        self.count_object()?;
        let date = Loaded::require("DateTimeImmutable")?.instantiate(&[Owned::string(text)])?;
        let class = self.linked.class(id)?;
        if date.as_object().is_some_and(|date| class.has_instance(date)) {
            return Ok(date);
        }
        Ok(class.call_static("createfrominterface", &[date])?)
    }

    /// Whether the JSON is the right kind of value for the type. It may still break a constraint.
    fn is_of_kind(&self, ty: &Ty, node: Node<'_>) -> bool {
        match (ty, node.value()) {
            (Ty::Any, _)
            | (Ty::Null, Value::Null)
            | (Ty::Bool, Value::Bool(_))
            | (Ty::Int { .. } | Ty::Float, Value::Int(_))
            | (Ty::Float, Value::Float(_))
            | (Ty::Text { .. }, Value::Str(_))
            | (Ty::Array, Value::Array(_) | Value::Object(_))
            | (Ty::List { .. } | Ty::Tuple(_), Value::Array(_)) => true,
            (Ty::Int { .. }, Value::Float(number)) => number.fract() == 0.0 && number.abs() < i64::MAX as f64,
            (Ty::Literal(value), _) => value.equals(node),
            (Ty::Map { .. }, Value::Array(_)) => true,
            (Ty::Map { .. } | Ty::Shape { .. }, _) => is_object(node),
            (Ty::Class(id), value) => match &self.classes[*id].form {
                Form::Date => matches!(value, Value::Str(_)),
                Form::Enum(cases) => cases.iter().any(|case| case.value.equals(node)),
                Form::Object(_) => is_object(node),
            },
            _ => false,
        }
    }

    /// As the member of a union that the value is valid for, and that says the most about it.
    fn alternative(&mut self, members: &[Ty], node: Node<'_>, path: &Path<'_>) -> Hydrated {
        let mut candidates: SmallVec<[&Ty; 4]> =
            members.iter().filter(|member| self.is_of_kind(member, node)).collect();
        candidates.sort_by_key(|member| std::cmp::Reverse(self.closeness(member, node)));
        let mut first_refusal = None;
        for (place, &candidate) in candidates.iter().enumerate() {
            // The union as a whole was valid, so if no other member is, the last one is.
            let is_only_one_left = place + 1 == candidates.len() && first_refusal.is_none();
            if !is_only_one_left
                && !matches!(candidate, &Ty::INT | Ty::Float)
                && !self.linked.is_valid(candidate, node)?
            {
                continue;
            }
            // A schema cannot tell that a text is no date, or that an integer is too large for PHP.
            match self.compound(candidate, node, path) {
                Err(refusal) if matches!(*refusal, Refusal::Invalid(_)) && self.may_read_again(node) => {
                    first_refusal.get_or_insert(refusal);
                }
                value => return value,
            }
        }
        Err(first_refusal.unwrap_or_else(|| self.mismatch("one of the allowed alternatives", node, path)))
    }

    /// Unions within unions could otherwise double the work on every level.
    fn may_read_again(&mut self, node: Node<'_>) -> bool {
        self.values_read_again += node.descendants().len();
        self.values_read_again <= MOST_READINGS * node.document().root().descendants().len()
    }

    fn closeness(&self, ty: &Ty, node: Node<'_>) -> usize {
        let known_members = |fields: &[Field]| {
            fields.iter().filter(|field| field.origin == Origin::Client && node.get(&field.name).is_some()).count()
        };
        match ty {
            Ty::Class(id) => match &self.classes[*id].form {
                Form::Date if node.as_str().and_then(date::normalize).is_none() => 0,
                Form::Object(fields) => 1 + known_members(fields),
                Form::Date | Form::Enum(_) => 4,
            },
            Ty::Shape { fields, .. } => 1 + known_members(fields),
            Ty::Int { .. } | Ty::Literal(_) if matches!(node.value(), Value::Int(_)) => 3,
            Ty::Map { .. } if !node.is_object() => 0,
            Ty::Float | Ty::Tuple(_) => 2,
            _ => 1,
        }
    }

    #[cold]
    fn mismatch(&self, expected: &str, node: Node<'_>, path: &Path<'_>) -> Box<Refusal> {
        let got = if self.is_secret { String::new() } else { format!(", got {}", quote_at(path, node, quote)) };
        invalid(format!("{path}: expected {expected}{got}"))
    }
}

#[cold]
fn invalid(fault: String) -> Box<Refusal> {
    Box::new(Refusal::Invalid(report([fault])))
}

#[inline(always)]
fn take_if_named<'n>(members: &mut Members<'n>, name: &str) -> Option<Node<'n>> {
    let mut rest = members.clone();
    let (_, node) = rest.next().filter(|(next, _)| *next == name)?;
    *members = rest;
    Some(node)
}

/// PHP code that calls a definition itself has no other way to write `{}`.
#[inline(always)]
fn is_object(node: Node<'_>) -> bool {
    node.is_object() || node.is_empty_array()
}

#[inline]
fn absent(field: &Field) -> Owned {
    if field.is_optional { Owned::skipped() } else { Owned::NULL }
}

/// Turns the values of fields into the arguments of a call.
#[inline(always)]
fn spread_last(fields: &[Field], arguments: &mut Arguments) {
    if let Some(list) =
        fields.last().filter(|last| last.is_variadic && last.origin == Origin::Client).and_then(|_| arguments.pop())
    {
        arguments.extend(list.as_array().into_iter().flat_map(|list| list.values()).map(|value| value.to_owned()));
    }
    while arguments.last().is_some_and(|last| !last.is_set()) {
        arguments.pop();
    }
}
