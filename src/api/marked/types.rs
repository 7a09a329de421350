//! Reads the types of parameters, properties and results, and the classes that they name.

use std::collections::HashMap;

use super::attribute::{INJECT, SCHEMA};
use super::foreign::supplier;
use super::mirror::{Files, Mirror, Problem, Read, members_of, to_json};
use super::unsafe_class::refuse_if_unsafe;
use crate::api::bridge::Services;
use crate::api::{call_context, content, result};
use crate::protocol::Expect;
use crate::reflect::{Case, ClassType, Direction, Field, Form, JsonObject, Origin, Scalar, Scope, Ty, parse_type};
use crate::zend::{Loaded, Owned};

/// Classes inside classes. Each level takes native stack.
const DEEPEST: usize = 48;

/// With these, `#[Schema]` could let through what the parameter cannot hold.
const STRUCTURAL: [&str; 8] =
    ["type", "properties", "additionalProperties", "required", "items", "prefixItems", "anyOf", "$defs"];

/// Where a type is written, which decides what its names mean.
struct Place {
    scope: Scope,
    class: Option<Mirror>,
    direction: Direction,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Callee {
    Method,
    Closure,
    /// Here an interface is not injected by itself: without `#[Inject]` it is refused.
    Constructor,
}

#[derive(Default)]
pub struct Types {
    pub files: Files,
    pub classes: Vec<ClassType>,
    /// `#[Schema]` has added something, which may not compile.
    pub has_constraints: bool,
    /// Names a parameter that only a framework can supply, if one has been read.
    pub framework_need: Option<String>,
    services: Services,
    known: HashMap<(String, Direction), usize>,
    /// The classes whose `jsonSerialize()` is being read.
    serializing: Vec<String>,
    depth: usize,
}

/// The function whose docblock describes this one: itself, or the method that it overrides.
pub fn documented(function: &Mirror, class: Option<&Mirror>) -> Read<Mirror> {
    let (name, mut candidates) = (function.name()?, vec![function.clone()]);
    if let Some(class) = class.filter(|_| name != "__construct") {
        for ancestor in [class.lineage()?, class.all("getinterfaces")?].concat() {
            candidates.extend(ancestor.member("method", &name)?);
        }
    }
    for candidate in candidates {
        if !candidate.doc()?.is_silent() {
            return Ok(candidate);
        }
    }
    Ok(function.clone())
}

fn declared_type(member: &Mirror, getter: &str) -> Read<String> {
    Ok(member.one(getter)?.map_or(Ok("mixed".into()), |ty| ty.text("__tostring"))?)
}

impl Types {
    pub fn new(services: Services) -> Types {
        Types { services, ..Types::default() }
    }

    /// `class` is the one that declares the function.
    pub fn params(&mut self, function: &Mirror, class: Option<&Mirror>, callee: Callee) -> Read<Vec<Field>> {
        let source = documented(function, class)?;
        let doc = source.doc()?;
        let place = Place { scope: self.files.scope(&source)?, class: class.cloned(), direction: Direction::Input };
        let mut fields = Vec::new();
        for param in function.all("getparameters")? {
            let name = param.name()?;
            let mut tag = doc.param(&name);
            if let Some(class) = class.filter(|_| callee == Callee::Constructor)
                && let Some(property) = class.member("property", &name)?
            {
                tag = tag.or(property.doc()?.var());
            }
            let field =
                Field { name: name.clone(), keywords: described(tag.description.as_deref()), ..Field::default() };
            let field = self.param(&param, field, tag.ty.as_deref(), &place, callee);
            fields.push(field.map_err(|problem| problem.at(format_args!("parameter ${name}")))?);
        }
        Ok(fields)
    }

    fn param(
        &mut self,
        param: &Mirror,
        mut field: Field,
        doc: Option<&str>,
        place: &Place,
        callee: Callee,
    ) -> Read<Field> {
        if param.is("ispassedbyreference")? {
            return Err("it is passed by reference".to_string().into());
        }
        let declared = declared_type(param, "gettype")?;
        (field.is_optional, field.is_variadic) = (param.is("isoptional")?, param.is("isvariadic")?);
        let is_nullable = declared != "mixed" && param.is("allowsnull")?;
        field.origin = self.origin(param, declared.trim_start_matches('?'), callee)?;
        if field.origin != Origin::Client {
            return Ok(Field { defaults_to_null: is_nullable && !field.is_optional, ..field });
        }
        field.ty = self.read(&declared, doc, place)?;
        field.is_sensitive = !param.attributes("SensitiveParameter")?.is_empty();
        field.defaults_to_null = is_nullable && !field.is_optional;
        if field.is_variadic {
            field.ty = Ty::list_of(field.ty);
        } else if field.is_optional {
            self.read_default(param, &mut field)?;
        }
        self.constrain(param, field)
    }

    fn origin(&mut self, param: &Mirror, declared: &str, callee: Callee) -> Read<Origin> {
        let is_class =
            !declared.contains(['|', '&']) && !param.one("gettype")?.map_or(Ok(true), |ty| ty.is("isbuiltin"))?;
        if declared.eq_ignore_ascii_case(call_context::NAME) {
            return Ok(Origin::Context);
        }
        if declared.eq_ignore_ascii_case(crate::api::principal::NAME) {
            return Ok(Origin::Principal);
        }
        if let Some(attribute) = supplier(param)? {
            if param.is("isvariadic")? {
                return Err(format!("{attribute} cannot supply a variadic parameter").into());
            }
            self.framework_need.get_or_insert(format!("{attribute} on ${}", param.name()?));
            return Ok(Origin::Framework(
                match (param.one("getdeclaringclass")?, param.one("getdeclaringfunction")?) {
                    (Some(class), Some(method)) if callee != Callee::Closure => {
                        Some([class.name()?, method.name()?].into())
                    }
                    _ => None,
                },
            ));
        }
        if let Some(inject) =
            param.attributes(INJECT.name())?.first().and_then(|inject| Some(inject.as_object()?.slot(0).text()))
        {
            let id = inject.or(is_class.then(|| declared.into()));
            return Ok(Origin::Service(
                id.ok_or_else(|| "#[Inject] needs an id here, since the type is not one class".to_string())?,
            ));
        }
        if is_class && let Some(class) = Loaded::autoload(declared)? {
            let class = Mirror::of_class(class.name())?;
            let is_value = class.is_a("DateTimeInterface")? || class.is("isenum")?;
            let is_injected = callee != Callee::Constructor && class.is("isinterface")?;
            if !is_value && (is_injected || self.services.has(&class.name()?)?) {
                return Ok(Origin::Service(class.name()?));
            }
        }
        Ok(Origin::Client)
    }

    fn read_default(&mut self, param: &Mirror, field: &mut Field) -> Read<()> {
        // Evaluating `new` would run a constructor that no call has asked for.
        let source = param.text("__tostring")?;
        if !param.is("isdefaultvalueavailable")? || source.contains("new \\") || source.contains("= new ") {
            return Ok(());
        }
        let default = param.ask("getdefaultvalue", &[])?;
        field.defaults_to_null = default.present().is_none();
        if !field.defaults_to_null && !field.is_sensitive {
            // INF is a fine default, but not JSON.
            let json = to_json(&default, Expect::Any).map_err(|thrown| thrown.catch()).ok();
            field.keywords = std::mem::take(&mut field.keywords).with("default", json);
        }
        Ok(())
    }

    fn constrain(&mut self, member: &Mirror, mut field: Field) -> Read<Field> {
        for attribute in member.attributes(SCHEMA.name())? {
            let mut keywords = members_of(&attribute, Expect::Any)?;
            if keywords.take("keywords").is_some()
                && let Some(others) = attribute.as_object().and_then(|attribute| attribute.slots().last())
            {
                keywords = keywords.merged(&members_of(others, Expect::Schema)?);
            }
            if let Some(keyword) = STRUCTURAL.iter().find(|keyword| keywords.get(keyword).is_some()) {
                return Err(format!("#[Schema] cannot set \"{keyword}\", which comes from the type").into());
            }
            field.keywords = field.keywords.merged(&keywords);
            self.has_constraints = true;
        }
        Ok(field)
    }

    pub fn result(&mut self, function: &Mirror, class: Option<&Mirror>) -> Read<Ty> {
        let source = documented(function, class)?;
        let place = Place { scope: self.files.scope(&source)?, class: class.cloned(), direction: Direction::Output };
        let declared = declared_type(function, "getreturntype")?;
        if ["iterable", "Generator", "Traversable", "Iterator", "Closure", "callable"]
            .iter()
            .any(|lazy| declared.trim_start_matches('?').split('|').any(|member| member == *lazy))
        {
            return Err(format!("its result cannot be sent as {declared}: return an array or an object").into());
        }
        self.read(&declared, source.doc()?.returns().ty.as_deref(), &place)
    }

    fn read(&mut self, declared: &str, documented: Option<&str>, place: &Place) -> Read<Ty> {
        let ty = match self.parse(declared, &Scope::default(), place) {
            Err(Problem::Unsupported(_)) if place.direction == Direction::Output => Ty::Any,
            other => other?,
        };
        let is_vague = ty.members().iter().any(|member| matches!(member, Ty::Any | Ty::Array));
        let is_exact = ty.members().iter().all(|member| matches!(member, Ty::Class(_) | Ty::Null | Ty::Reply));
        match documented.filter(|_| !is_exact).map(|text| self.parse(text, &place.scope, place)) {
            Some(Ok(documented)) => Ok(ty.refined_by(&documented)),
            // The handler would trust its docblock, and get something else.
            Some(Err(problem)) if is_vague && place.direction == Direction::Input => Err(problem),
            Some(Err(Problem::Thrown(thrown))) => Err(thrown.into()),
            _ => Ok(ty),
        }
    }

    /// Leaves no half-read class behind if it fails.
    fn parse(&mut self, text: &str, scope: &Scope, place: &Place) -> Read<Ty> {
        let count = self.classes.len();
        parse_type(text, &mut |name| self.named(name, scope, place)).inspect_err(|_| {
            self.classes.truncate(count);
            self.known.retain(|_, id| *id < count);
        })
    }

    fn named(&mut self, name: &str, scope: &Scope, place: &Place) -> Read<Ty> {
        let class = match (name, &place.class) {
            ("object", _) => return Err("the type object says nothing of its properties".to_string().into()),
            ("self" | "static", Some(class)) => Some(class.clone()),
            ("parent", Some(class)) => class.one("getparentclass")?,
            _ => Loaded::autoload(&scope.resolve(name))?.map(|class| Mirror::of_class(class.name())).transpose()?,
        };
        let class = class.ok_or_else(|| format!("there is no class {}", scope.resolve(name)))?;
        let key = (class.name()?, place.direction);
        if let Some(&id) = self.known.get(&key) {
            return Ok(Ty::Class(id));
        }
        self.files.depend_on(class.clone())?;
        let form = if class.is_a("DateTimeInterface")? {
            Form::Date
        } else if place.direction == Direction::Output
            && let Some(ty) = self.sent_as(&class)?
        {
            return Ok(ty);
        } else if class.is("isenum")? {
            Form::Enum(cases(&key.0)?)
        } else {
            Form::Object(Vec::new())
        };
        let (id, is_object) = (self.classes.len(), matches!(form, Form::Object(_)));
        let description = if matches!(form, Form::Date) { None } else { class.doc()?.description };
        self.classes.push(ClassType {
            name: key.0.clone(),
            direction: place.direction,
            form,
            keywords: described(description.as_deref()),
        });
        self.known.insert(key, id);
        if is_object {
            let fields = self.nested(|types| match place.direction {
                Direction::Input => types.constructor_params(&class),
                Direction::Output => types.properties(&class),
            });
            self.classes[id].form = Form::Object(fields?);
        }
        Ok(Ty::Class(id))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == DEEPEST {
            return Err(format!("its classes are nested more than {DEEPEST} deep").into());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// The type of a returned object that is not sent as its public properties.
    fn sent_as(&mut self, class: &Mirror) -> Read<Option<Ty>> {
        Ok(if class.is_a(result::NAME)? {
            Some(Ty::Reply)
        } else if class.is_a(content::INTERFACE_NAME)? {
            Some(Ty::Block)
        } else if class.is("isinterface")? || class.is("isinternal")? {
            Some(Ty::Any)
        } else if class.is_a("JsonSerializable")? {
            // Only an array shape is taken at its word: what frameworks inherit is too vague to promise.
            let tag = class
                .member("method", "jsonSerialize")?
                .map(|method| Ok::<_, Problem>((method.doc()?.returns(), method)));
            match tag.transpose()?.filter(|(tag, _)| tag.ty.as_ref().is_some_and(|ty| ty.starts_with("array{"))) {
                Some((_, method)) if !self.serializing.contains(&class.name()?) => {
                    self.serializing.push(class.name()?);
                    let ty = self.nested(|types| types.result(&method, Some(class)));
                    self.serializing.pop();
                    Some(ty?)
                }
                _ => Some(Ty::Any),
            }
        } else {
            None
        })
    }

    fn constructor_params(&mut self, class: &Mirror) -> Read<Vec<Field>> {
        let name = class.name()?;
        if self.services.has(&name)? {
            return Err(format!("{name} is a service, so it can be only the whole type of a parameter").into());
        }
        let constructor = refuse_if_unsafe(class)?;
        let owner = constructor.one("getdeclaringclass")?;
        self.params(&constructor, owner.as_ref(), Callee::Constructor).map_err(|problem| problem.at(name))
    }

    fn properties(&mut self, class: &Mirror) -> Read<Vec<Field>> {
        let mut fields = Vec::new();
        for property in class.all("getproperties")? {
            if !property.is("ispublic")? || property.is("isstatic")? {
                continue;
            }
            let (name, owner) = (property.name()?, property.one("getdeclaringclass")?.unwrap_or_else(|| class.clone()));
            let (mut tag, is_promoted) = (property.doc()?.var(), property.is("ispromoted")?);
            if let Some(constructor) = owner.one("getconstructor")?.filter(|_| is_promoted) {
                tag = tag.or(constructor.doc()?.param(&name));
            }
            let is_always_set = is_promoted || property.is("hasdefaultvalue")?;
            let scope = self.files.scope(&origin_of_property(&owner, &name)?)?;
            let place = Place { scope, class: Some(owner), direction: Direction::Output };
            let ty = self.read(&declared_type(&property, "gettype")?, tag.ty.as_deref(), &place)?;
            // An untyped property is null until it is set, whatever its docblock says.
            let ty = if property.is("hastype")? { ty } else { Ty::union([ty, Ty::Null]) };
            let keywords = described(tag.description.as_deref());
            fields.push(
                self.constrain(
                    &property,
                    Field { name, ty, is_optional: !is_always_set, keywords, ..Field::default() },
                )?,
            );
        }
        Ok(fields)
    }
}

fn described(description: Option<&str>) -> JsonObject {
    JsonObject::default().with_text("description", description)
}

/// The class or trait in whose file a property of `class` is written.
fn origin_of_property(class: &Mirror, name: &str) -> Read<Mirror> {
    for used in class.all("gettraits")? {
        if used.member("property", name)?.is_some() {
            return origin_of_property(&used, name);
        }
    }
    Ok(class.clone())
}

fn cases(class: &str) -> Read<Vec<Case>> {
    let mirror = Mirror::new("ReflectionEnum", Owned::string(class))?;
    let mut cases = Vec::new();
    for case in mirror.all("getcases")? {
        let value = if mirror.is("isbacked")? { case.ask("getbackingvalue", &[])? } else { case.ask("getname", &[])? };
        let value = value.as_int().map_or_else(|| Scalar::Text(value.text().unwrap_or_default()), Scalar::Int);
        cases.push(Case { constant: format!("{class}::{}", case.name()?), value });
    }
    if cases.is_empty() { Err(format!("the enum {class} has no cases").into()) } else { Ok(cases) }
}
