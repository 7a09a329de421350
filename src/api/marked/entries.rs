//! Reads a marked class or closure into a [`Blueprint`].

use super::attribute::{self, HINTS};
use super::foreign::{refuse_class_guards, refuse_guards, refuse_guards_of_called_class};
use super::mirror::{Files, Mirror, Problem, Read, members_of};
use super::mount::build_definition;
use super::types::{Callee, Types, documented};
use crate::api::bridge::Services;
use crate::api::registry::family;
use crate::catalog::Template;
use crate::json::Document;
use crate::protocol::{Expect, Kind};
use crate::reflect::{
    Blueprint, Direction, Entry, Field, JsonObject, Origin, Role, Scalar, Ty, enforced_schema_of, schema_of,
};
use crate::schema::{Schema, snake_case};
use crate::zend::{Class, Loaded, Owned, discards_docblocks};

/// Completions come last, since they may refer to the others.
static MARKS: [(&Class, Role); 5] = [
    (&attribute::TOOL, Role::Defines(Kind::Tool)),
    (&attribute::RESOURCE, Role::Defines(Kind::Resource)),
    (&attribute::TEMPLATE, Role::Defines(Kind::Template)),
    (&attribute::PROMPT, Role::Defines(Kind::Prompt)),
    (&attribute::COMPLETION, Role::Completes),
];

/// A method or a closure that may be marked.
struct Function {
    mirror: Mirror,
    /// The class that declares it.
    owner: Option<Mirror>,
    /// For `__invoke()`, the class, whose marks and docblock count as the method's.
    invokable: Option<Mirror>,
    label: String,
    default_name: String,
}

struct Reader {
    types: Types,
    entries: Vec<Entry>,
    framework_need: Option<String>,
}

pub fn read_class(loaded: Loaded, services: Services) -> Read<(Blueprint, Files)> {
    let (class, mut reader) = (Mirror::of_class(loaded.name())?, Reader::new(services));
    let name = class.name()?;
    let shown = name.split('\0').next().unwrap_or_default();
    reader.types.files.depend_on(class.clone())?;
    let mut functions = Vec::new();
    for mirror in class.all("getmethods")? {
        let method = mirror.name()?;
        let invokable = method.eq_ignore_ascii_case("__invoke").then(|| class.clone());
        let default_name = match &invokable {
            Some(_) if class.is("isanonymous")? => String::new(),
            Some(_) => class.text("getshortname")?,
            None => method.clone(),
        };
        let (owner, label) = (mirror.one("getdeclaringclass")?, format!("{shown}::{method}()"));
        functions.push(Function { mirror, owner, invokable, label, default_name });
    }
    for (mark, _) in &MARKS {
        if !class.attributes(mark.name())?.is_empty() && functions.iter().all(|function| function.invokable.is_none()) {
            return Err(format!("{shown} is marked #[{}], so it needs an __invoke() method", mark.name()).into());
        }
    }
    let (blueprint, files) = reader.read(&functions)?;
    if !blueprint.entries.is_empty() {
        refuse_class_guards(&class).map_err(|problem| problem.at(shown))?;
    }
    let constructor = class.one("getconstructor")?;
    let required = constructor.map(|constructor| constructor.ask("getnumberofrequiredparameters", &[])).transpose()?;
    let server = class.attributes(attribute::SERVER.name())?;
    let server = server.first().map(|server| super::identity::read(server, shown)).transpose()?;
    let is_self_sufficient = class.is("isinstantiable")? && required.is_none_or(|count| count.as_int() == Some(0));
    let file = loaded.file().unwrap_or_default().to_vec();
    Ok((Blueprint { class: name, file, is_self_sufficient, server, ..blueprint }, files))
}

pub fn read_closure(closure: &Owned, services: Services) -> Read<(Blueprint, Files)> {
    let (mirror, mut reader) = (Mirror::new("ReflectionFunction", closure.clone())?, Reader::new(services));
    let (name, owner) = (mirror.name()?, mirror.one("getclosurescopeclass")?);
    owner.clone().map(|owner| reader.types.files.depend_on(owner)).transpose()?;
    refuse_guards_of_called_class(closure).map_err(|problem| problem.at(format_args!("{name}()")))?;
    let line = mirror.ask("getstartline", &[])?.as_int().unwrap_or(0);
    let (label, default_name) = match name.contains("{closure") {
        true => (format!("The closure at {}:{line}", mirror.text("getfilename")?), String::new()),
        false => (format!("{name}()"), mirror.text("getshortname")?),
    };
    reader.read(&[Function { mirror, owner, invokable: None, label, default_name }])
}

fn text_of(json: Option<&str>) -> Option<String> {
    Document::reread(json?).root().as_str().map(String::from)
}

fn from_client(params: &[Field]) -> impl Iterator<Item = &Field> {
    params.iter().filter(|param| param.origin == Origin::Client)
}

impl Reader {
    fn new(services: Services) -> Reader {
        Reader { types: Types::new(services), entries: Vec::new(), framework_need: None }
    }

    fn read(mut self, functions: &[Function]) -> Read<(Blueprint, Files)> {
        for (mark, role) in MARKS {
            for function in functions {
                let of_class = function.invokable.as_ref().map(|class| class.attributes(mark.name())).transpose()?;
                for attribute in [function.mirror.attributes(mark.name())?, of_class.unwrap_or_default()].concat() {
                    let fields = members_of(&attribute, Expect::Any)?;
                    self.read_mark(function, role, fields).map_err(|problem| problem.at(&function.label))?;
                }
            }
        }
        let Reader { types: Types { classes, files, .. }, entries, framework_need } = self;
        if let Some(entry) = entries.first().filter(|_| discards_docblocks() && files.have_docblocks()) {
            let remedy = "opcache discards the docblocks that hold its types: turn opcache.save_comments on";
            return Err(format!("{}: {remedy}", entry.label).into());
        }
        Ok((Blueprint { entries, classes, framework_need, ..Blueprint::default() }, files))
    }

    /// `fields` start as the attribute's arguments, and gain what the code itself says.
    fn read_mark(&mut self, function: &Function, role: Role, mut fields: JsonObject) -> Read<()> {
        let (mirror, owner) = (&function.mirror, function.owner.as_ref());
        if mirror.is_method() && !mirror.is("ispublic")? {
            return Err("a marked method must be public".to_string().into());
        }
        refuse_guards(mirror)?;
        let mut params =
            self.types.params(mirror, owner, if mirror.is_method() { Callee::Method } else { Callee::Closure })?;
        if let Some(need) = self.types.framework_need.take() {
            self.framework_need.get_or_insert(format!("{}: {need}", function.label));
        }
        let (keys, result) = match role {
            Role::Completes => (self.completed(&fields, &mut params)?, Ty::Any),
            Role::Defines(kind) => {
                fields = named_and_described(function, kind, fields)?;
                let key =
                    text_of(fields.get("uriTemplate").or(fields.get("uri")).or(fields.get("name"))).unwrap_or_default();
                let result = match kind {
                    Kind::Tool => self.describe_tool(function, &params, &mut fields)?,
                    _ => self.describe_text_arguments(kind, &key, &mut params, &mut fields).map(|()| Ty::Any)?,
                };
                family(kind).check_fields(
                    build_definition(kind, &fields.to_string(), Owned::NULL).as_object().expect("just built").slots(),
                )?;
                (vec![key], result)
            }
        };
        // A template's variables, and the arguments beside one that is completed, need not all be taken.
        let is_open = !matches!(role, Role::Defines(Kind::Tool | Kind::Prompt));
        let input_schema = enforced_schema_of(&Ty::Shape { fields: params.clone(), is_open }, &self.types.classes);
        for schema in
            [Some(&*input_schema), fields.get("outputSchema").filter(|_| result != Ty::Any)].into_iter().flatten()
        {
            if self.types.has_constraints {
                Schema::compiled(schema.as_bytes())
                    .map_err(|reason| format!("its schema does not compile: {reason}"))?;
            }
        }
        let mut classes = Vec::new();
        params
            .iter()
            .map(|param| &param.ty)
            .chain([&result])
            .for_each(|ty| ty.reach(&self.types.classes, &mut classes));
        for key in keys {
            if let Some(other) = self.entries.iter().find(|other| other.role == role && other.key == key) {
                return Err(format!("{} has the name \"{key}\" already", other.label).into());
            }
            self.entries.push(Entry {
                role,
                key,
                fields: fields.to_string(),
                label: function.label.clone(),
                method: mirror.name()?.to_ascii_lowercase(),
                is_static: mirror.is("isstatic")?,
                params: params.clone(),
                input_schema: input_schema.clone(),
                returns_data: fields.get("outputSchema").is_some(),
                classes: classes.clone(),
            });
        }
        Ok(())
    }

    /// Returns the type that the output schema was derived from.
    fn describe_tool(&mut self, function: &Function, params: &[Field], fields: &mut JsonObject) -> Read<Ty> {
        let arguments = Ty::Shape { fields: params.to_vec(), is_open: false };
        fields.set("inputSchema", schema_of(&arguments, &self.types.classes, Direction::Input));
        let hints = HINTS.iter().fold(JsonObject::default(), |hints, hint| {
            hints.with(&format!("{}Hint", hint.name), fields.take(hint.name))
        });
        if !hints.is_empty() {
            fields.set("annotations", hints);
        }
        if fields.get("outputSchema").is_some() {
            return Ok(Ty::Any);
        }
        let data = self.types.result(&function.mirror, function.owner.as_ref())?.without(&Ty::Reply);
        let is_text = |ty: &Ty| matches!(ty, Ty::Null | Ty::Text { .. } | Ty::Literal(Scalar::Text(_)));
        let is_unknown = data.members().iter().any(|ty| matches!(ty, Ty::Any | Ty::Array))
            || data.mentions(&mut |ty| *ty == Ty::Block);
        if is_unknown || data.members().iter().all(is_text) {
            return Ok(Ty::Any);
        }
        fields.set("outputSchema", schema_of(&data, &self.types.classes, Direction::Output));
        Ok(data)
    }

    /// Prompts and resources get their arguments as text, from a user or a URI.
    fn describe_text_arguments(
        &self,
        kind: Kind,
        key: &str,
        params: &mut [Field],
        fields: &mut JsonObject,
    ) -> Read<()> {
        if kind == Kind::Prompt {
            let argument = |param: &Field| {
                let argument = JsonObject::default().with_text("name", Some(&param.name));
                let notes = ["title", "description"].into_iter();
                let argument = notes.fold(argument, |argument, note| argument.with(note, param.keywords.get(note)));
                argument.with("required", Some(param.is_required()))
            };
            fields.set("arguments", JsonObject::list(from_client(params).map(argument)));
        } else {
            let variables: Vec<_> = Template(key).variable_names().filter(|_| kind == Kind::Template).collect();
            for param in
                params.iter_mut().filter(|param| param.origin == Origin::Client && !variables.contains(&&*param.name))
            {
                if param.name != "uri" {
                    return Err(format!("parameter ${}: {key} has no such variable", param.name).into());
                }
                param.origin = Origin::Subject;
            }
        }
        let mut completions = JsonObject::default();
        for param in from_client(params) {
            completions = completions.with(
                &param.name,
                param
                    .ty
                    .choices(&self.types.classes)
                    .map(|values| JsonObject::list(values.iter().map(|value| Scalar::Text(value.to_text()).to_json()))),
            );
        }
        let given = fields.take("completions").unwrap_or_else(|| "{}".into());
        for (name, values) in Document::reread(&given).root().members().into_iter().flatten() {
            completions.set(name, values.to_json());
        }
        if !completions.is_empty() {
            fields.set("completions", completions);
        }
        Ok(())
    }

    /// The keys of the arguments that `#[AsCompletion]` is for.
    fn completed(&self, fields: &JsonObject, params: &mut [Field]) -> Read<Vec<String>> {
        let mut from_user = params.iter_mut().filter(|param| param.origin == Origin::Client);
        if let Some(typed) = from_user.next() {
            if !typed.ty.members().iter().any(|ty| matches!(ty, Ty::Text { .. } | Ty::Any)) {
                return Err(format!(
                    "parameter ${}: it gets what the user has typed, so it must be a string",
                    typed.name
                )
                .into());
            }
            typed.origin = Origin::Subject;
        }
        if let Some(other) = from_user.find(|param| param.is_required()) {
            return Err(format!(
                "parameter ${}: it needs a default, since the user may not have chosen it yet",
                other.name
            )
            .into());
        }
        let argument = text_of(fields.get("argument")).unwrap_or_default();
        let has_argument = |kind: Kind, entry: &Entry| match kind {
            Kind::Template => Template(&entry.key).variable_names().any(|name| name == argument),
            _ => from_client(&entry.params).any(|param| param.name == argument),
        };
        let named = [(Kind::Prompt, "prompt"), (Kind::Template, "uriTemplate")]
            .map(|(kind, field)| (kind, text_of(fields.get(field))));
        let mut keys = Vec::new();
        for (kind, name) in &named {
            let mut own = self.entries.iter().filter(|entry| entry.role == Role::Defines(*kind));
            let targets: Vec<_> = match name {
                Some(name) if own.any(|entry| entry.key == *name && !has_argument(*kind, entry)) => Vec::new(),
                Some(name) => vec![name],
                None if named.iter().any(|(_, name)| name.is_some()) => Vec::new(),
                None => own.filter(|entry| has_argument(*kind, entry)).map(|entry| &entry.key).collect(),
            };
            keys.extend(targets.into_iter().map(|target| Entry::completion_key(*kind, target, &argument)));
        }
        if keys.is_empty() {
            return Err(
                format!("it completes \"{argument}\", but names no prompt or template with that argument").into()
            );
        }
        Ok(keys)
    }
}

fn named_and_described(function: &Function, kind: Kind, given: JsonObject) -> Read<JsonObject> {
    let name = snake_case(&function.default_name);
    let name = match given.get("name").or(given.get("uri")).or(given.get("uriTemplate")) {
        _ if !name.is_empty() => name,
        Some(other) => text_of(Some(other)).unwrap_or_default(),
        None => return Err(Problem::Unsupported("it has no name of its own: give its attribute one".into())),
    };
    let of_class = function.invokable.as_ref().map(Mirror::doc).transpose()?.and_then(|doc| doc.description);
    let description = documented(&function.mirror, function.owner.as_ref())?.doc()?.description.or(of_class);
    let description = description.or((kind == Kind::Tool).then(String::new));
    Ok(JsonObject::default()
        .with_text("name", Some(&name))
        .with_text("description", description.as_deref())
        .merged(&given))
}
