//! JSON Schemas from types, in the forms that the most clients accept.
//!
//! Each schema has one `type`, every array has `items`, and a class is written in place unless it
//! holds itself.

use super::{ClassType, Field, Form, Origin, Scalar, Ty};
use crate::json::Writer;
use crate::schema::INJECTED_KEYS;

/// Classes that share parts could otherwise make a schema grow exponentially.
const MOST_INLINED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Input,
    Output,
}

/// Members in the order in which they were first set, each value as JSON text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JsonObject(Vec<(String, String)>);

impl JsonObject {
    pub fn set(&mut self, name: &str, json: impl ToString) {
        match self.0.iter_mut().find(|(own, _)| own == name) {
            Some((_, value)) => *value = json.to_string(),
            None => self.0.push((name.into(), json.to_string())),
        }
    }

    /// Sets the member if there is a value for it.
    pub fn with(mut self, name: &str, json: Option<impl ToString>) -> Self {
        json.into_iter().for_each(|json| self.set(name, json));
        self
    }

    pub fn with_text(self, name: &str, text: Option<&str>) -> Self {
        self.with(name, text.map(|text| Writer::build(|out| _ = out.str(text))))
    }

    pub fn merged(mut self, other: &JsonObject) -> Self {
        other.0.iter().for_each(|(name, json)| self.set(name, json));
        self
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, json)| json.as_str())
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.0.iter().position(|(own, _)| own == name).map(|place| self.0.remove(place).1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn list(values: impl IntoIterator<Item = impl ToString>) -> String {
        format!("[{}]", values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(","))
    }
}

impl std::fmt::Display for JsonObject {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let write = |out: &mut Writer| {
            _ = self.0.iter().fold(out.raw("{"), |out, (name, json)| out.name(name).raw(json)).raw("}")
        };
        formatter.write_str(&Writer::build(write))
    }
}

pub fn schema_of(ty: &Ty, classes: &[ClassType], direction: Direction) -> String {
    Deriver { classes, direction, is_enforced: false, referenced: Vec::new(), inlined: 0 }.root(ty)
}

/// The schema that an input is held to. Unlike the published one, it refuses the keys that would be dropped, and
/// leaves dates to the parameter, which takes more forms than `date-time` has.
pub fn enforced_schema_of(ty: &Ty, classes: &[ClassType]) -> String {
    Deriver { classes, direction: Direction::Input, is_enforced: true, referenced: Vec::new(), inlined: 0 }.root(ty)
}

struct Deriver<'a> {
    classes: &'a [ClassType],
    direction: Direction,
    is_enforced: bool,
    referenced: Vec<usize>,
    inlined: usize,
}

fn of_type(name: &str) -> JsonObject {
    JsonObject::default().with_text("type", Some(name))
}

fn any_of(mut branches: Vec<JsonObject>) -> JsonObject {
    if branches.len() == 1 {
        branches.remove(0)
    } else {
        JsonObject::default().with("anyOf", Some(JsonObject::list(branches)))
    }
}

/// A schema for each type of value among `values`.
fn choices(values: &[Scalar]) -> Vec<JsonObject> {
    let type_of = |value: &Scalar| match value {
        Scalar::Text(_) => "string",
        Scalar::Int(_) => "integer",
        Scalar::Bool(_) => "boolean",
    };
    let schema = |name: &str| {
        let own: Vec<_> = values.iter().filter(|value| type_of(value) == name).map(Scalar::to_json).collect();
        (!own.is_empty()).then(|| of_type(name).with("enum", Some(JsonObject::list(own))))
    };
    ["string", "integer", "boolean"].into_iter().filter_map(schema).collect()
}

impl Deriver<'_> {
    fn root(mut self, ty: &Ty) -> String {
        // Clients want to see a root's `type`, so that is never a reference.
        let root = if let Ty::Class(id) = ty { self.class(*id) } else { self.schema(ty) };
        let mut definitions = JsonObject::default();
        while let Some(&id) = self.referenced.get(definitions.0.len()) {
            definitions.set(&self.definition_name(id), self.class(id));
        }
        root.with("$defs", (!definitions.is_empty()).then_some(definitions)).to_string()
    }

    fn schema(&mut self, ty: &Ty) -> JsonObject {
        match ty {
            Ty::Any | Ty::Reply | Ty::Block => JsonObject::default(),
            Ty::Null => of_type("null"),
            Ty::Bool => of_type("boolean"),
            Ty::Int { min, max } => of_type("integer").with("minimum", *min).with("maximum", *max),
            Ty::Float => of_type("number"),
            Ty::Text { non_empty } => of_type("string").with("minLength", non_empty.then_some(1)),
            Ty::Array if self.direction == Direction::Input => self.schema(&Ty::list_of(Ty::Any)),
            Ty::Array => any_of(vec![self.schema(&Ty::list_of(Ty::Any)), of_type("object")]),
            Ty::List { item, non_empty } => {
                of_type("array").with("items", Some(self.schema(item))).with("minItems", non_empty.then_some(1))
            }
            Ty::Map { keys, value, non_empty } => of_type("object")
                .with("additionalProperties", Some(self.schema(value)))
                .with("propertyNames", choices(keys).pop())
                .with("minProperties", non_empty.then_some(1)),
            Ty::Tuple(types) => of_type("array")
                .with("prefixItems", Some(JsonObject::list(types.iter().map(|ty| self.schema(ty)))))
                .with("items", Some("{}"))
                .with("minItems", Some(types.len()))
                .with("maxItems", Some(types.len())),
            Ty::Shape { fields, is_open } => self.object(fields, *is_open),
            Ty::Literal(_) | Ty::Union(_) => self.union(ty.members()),
            Ty::Class(id) if self.is_inlined(*id) => self.class(*id),
            Ty::Class(id) => {
                if !self.referenced.contains(id) {
                    self.referenced.push(*id);
                }
                JsonObject::default().with_text("$ref", Some(&format!("#/$defs/{}", self.definition_name(*id))))
            }
        }
    }

    fn union(&mut self, members: &[Ty]) -> JsonObject {
        let (mut literals, mut branches) = (Vec::new(), Vec::new());
        for member in members {
            match member {
                Ty::Literal(value) => literals.push(value.clone()),
                Ty::Int { .. } if members.contains(&Ty::Float) => {}
                _ => branches.push(self.schema(member)),
            }
        }
        any_of([choices(&literals), branches].concat())
    }

    fn is_inlined(&mut self, id: usize) -> bool {
        let (fields, mut reached) = (self.classes[id].fields(), Vec::new());
        fields.iter().for_each(|field| field.ty.reach(self.classes, &mut reached));
        self.inlined += usize::from(!fields.is_empty());
        fields.is_empty() || (!reached.contains(&id) && self.inlined <= MOST_INLINED)
    }

    /// The class's short name, numbered if an earlier definition has it.
    fn definition_name(&self, id: usize) -> String {
        let short = |id: usize| -> String {
            let name = self.classes[id].name.split('@').next().and_then(|name| name.rsplit('\\').next());
            name.unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).collect()
        };
        match self
            .referenced
            .iter()
            .take_while(|&&other| other != id)
            .filter(|&&other| short(other) == short(id))
            .count()
        {
            0 => short(id),
            namesakes => format!("{}_{}", short(id), namesakes + 1),
        }
    }

    fn class(&mut self, id: usize) -> JsonObject {
        let class = &self.classes[id];
        let schema = match &class.form {
            Form::Date => of_type("string").with_text("format", (!self.is_enforced).then_some("date-time")),
            Form::Enum(cases) => any_of(choices(&cases.iter().map(|case| case.value.clone()).collect::<Vec<_>>())),
            Form::Object(fields) => self.object(fields, false),
        };
        schema.merged(&class.keywords)
    }

    fn object(&mut self, fields: &[Field], is_open: bool) -> JsonObject {
        let (mut properties, mut required) = (JsonObject::default(), Vec::new());
        for field in fields.iter().filter(|field| field.origin == Origin::Client) {
            properties.set(&field.name, self.field(field));
            if field.is_required() {
                required.push(Scalar::Text(field.name.clone()).to_json());
            }
        }
        let is_closed = self.is_enforced && !is_open;
        of_type("object")
            .with("properties", Some(properties))
            .with("required", (!required.is_empty()).then(|| JsonObject::list(required)))
            .with("patternProperties", is_closed.then(|| JsonObject::default().with(INJECTED_KEYS, Some(true))))
            .with("additionalProperties", is_closed.then_some(false))
    }

    fn field(&mut self, field: &Field) -> JsonObject {
        let (value, mut keywords) = (field.ty.without(&Ty::Null), field.keywords.clone());
        let is_date = |ty: &Ty| matches!(ty, Ty::Class(id) if matches!(self.classes[*id].form, Form::Date));
        if self.direction == Direction::Output && value.members().iter().any(is_date) {
            // A date is always sent with its time, and clients check formats.
            keywords.take("format");
        }
        // Where leaving it out says null, the schema need not: some clients refuse a second type.
        let shows_null = field.ty.is_nullable() && !field.defaults_to_null && value != Ty::Null;
        let schema = if shows_null {
            let notes = ["description", "default"].map(|name| (name, keywords.take(name)));
            let either = any_of(vec![self.schema(&value).merged(&keywords), of_type("null")]);
            notes.into_iter().fold(either, |schema, (name, json)| schema.with(name, json))
        } else {
            self.schema(&value).merged(&keywords)
        };
        schema.with("writeOnly", field.is_sensitive.then_some(true))
    }
}

#[cfg(test)]
mod tests {
    use super::super::type_parser::tests::parse;
    use super::*;

    fn class(name: &str, fields: Vec<Field>) -> ClassType {
        ClassType {
            name: name.into(),
            direction: Direction::Input,
            form: Form::Object(fields),
            keywords: JsonObject::default(),
        }
    }

    fn field(name: &str, ty: Ty) -> Field {
        Field { name: name.into(), ty, ..Field::default() }
    }

    #[test]
    fn types_become_plain_schemas() {
        for (ty, schema) in [
            ("int<1, 100>", r#"{"type":"integer","minimum":1,"maximum":100}"#),
            ("int|float", r#"{"type":"number"}"#),
            ("array", r#"{"type":"array","items":{}}"#),
            ("'a'|'b'|1", r#"{"anyOf":[{"type":"string","enum":["a","b"]},{"type":"integer","enum":[1]}]}"#),
            ("array<string, bool>", r#"{"type":"object","additionalProperties":{"type":"boolean"}}"#),
            ("array{z: mixed, a?: mixed}", r#"{"type":"object","properties":{"z":{},"a":{}},"required":["z"]}"#),
        ] {
            assert_eq!(schema_of(&parse(ty).unwrap(), &[], Direction::Input), schema);
        }
    }

    #[test]
    fn only_classes_that_hold_themselves_are_referenced() {
        let classes = [
            class("A\\Node", vec![field("next", Ty::Class(0))]),
            class("B\\Node", vec![field("next", Ty::Class(1))]),
            class("Root", vec![field("a", Ty::Class(0)), field("b", Ty::Class(1))]),
        ];
        let schema: serde_json::Value =
            schema_of(&Ty::list_of(Ty::Class(2)), &classes, Direction::Input).parse().unwrap();
        assert_eq!(schema["items"]["properties"]["a"]["$ref"], "#/$defs/Node");
        assert_eq!(schema["$defs"]["Node_2"]["properties"]["next"]["$ref"], "#/$defs/Node_2");
    }

    #[test]
    fn shared_parts_do_not_multiply_without_end() {
        let pair = |next| vec![field("left", Ty::Class(next)), field("right", Ty::Class(next))];
        let classes: Vec<_> =
            (1..=40).map(|next| class("Level", if next < 40 { pair(next) } else { Vec::new() })).collect();
        let schema = schema_of(&Ty::Class(0), &classes, Direction::Input);
        assert!(schema.len() < 100_000 && crate::schema::Schema::compiled(schema.as_bytes()).is_ok());
    }
}
