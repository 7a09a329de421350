//! PHP types, as far as JSON can carry them.

use super::{Direction, JsonObject};
use crate::json::{Node, Value, Writer};

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Bool(bool),
    Int(i64),
    Text(String),
}

impl Scalar {
    pub fn to_json(&self) -> String {
        match self {
            Scalar::Bool(flag) => flag.to_string(),
            Scalar::Int(number) => number.to_string(),
            Scalar::Text(text) => Writer::build(|out| _ = out.str(text)),
        }
    }

    pub fn to_text(&self) -> String {
        if let Scalar::Text(text) = self { text.clone() } else { self.to_json() }
    }

    #[inline]
    pub fn equals(&self, node: Node<'_>) -> bool {
        match (self, node.value()) {
            (Scalar::Bool(own), Value::Bool(sent)) => *own == sent,
            (Scalar::Int(own), Value::Int(sent)) => *own == sent,
            (Scalar::Int(own), Value::Float(sent)) => *own as f64 == sent,
            (Scalar::Text(own), Value::Str(sent)) => own == sent,
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ty {
    #[default]
    Any,
    Null,
    Bool,
    Int {
        min: Option<i64>,
        max: Option<i64>,
    },
    Float,
    Text {
        non_empty: bool,
    },
    Literal(Scalar),
    /// An array of which nothing more is said.
    Array,
    List {
        item: Box<Ty>,
        non_empty: bool,
    },
    /// `keys` is empty unless only those are allowed.
    Map {
        keys: Vec<Scalar>,
        value: Box<Ty>,
        non_empty: bool,
    },
    Tuple(Vec<Ty>),
    Shape {
        fields: Vec<Field>,
        /// It takes other keys too, as `array{a: int, ...}` does.
        is_open: bool,
    },
    /// Two or more members, none of them a union.
    Union(Vec<Ty>),
    /// A place in the blueprint's classes.
    Class(usize),
    /// A returned `Result`.
    Reply,
    /// A returned content block.
    Block,
}

impl Ty {
    pub const INT: Ty = Ty::Int { min: None, max: None };
    pub const TEXT: Ty = Ty::Text { non_empty: false };

    pub fn list_of(item: Ty) -> Ty {
        Ty::List { item: Box::new(item), non_empty: false }
    }

    /// A union of nothing is null.
    pub fn union(types: impl IntoIterator<Item = Ty>) -> Ty {
        let mut members = Vec::new();
        for ty in types {
            for member in ty.members() {
                if !members.contains(member) {
                    members.push(member.clone());
                }
            }
        }
        match members.len() {
            0 => Ty::Null,
            1 => members.remove(0),
            _ if members.contains(&Ty::Any) => Ty::Any,
            _ => Ty::Union(members),
        }
    }

    pub fn members(&self) -> &[Ty] {
        if let Ty::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    pub fn without(&self, unwanted: &Ty) -> Ty {
        Ty::union(self.members().iter().filter(|member| *member != unwanted).cloned())
    }

    pub fn is_nullable(&self) -> bool {
        self.members().contains(&Ty::Null)
    }

    /// Whether `test` holds for this or a type that is written inside it. Classes are not entered.
    pub fn mentions(&self, test: &mut impl FnMut(&Ty) -> bool) -> bool {
        test(self)
            || match self {
                Ty::List { item: inner, .. } | Ty::Map { value: inner, .. } => inner.mentions(test),
                Ty::Tuple(types) | Ty::Union(types) => types.iter().any(|inner| inner.mentions(test)),
                Ty::Shape { fields, .. } => fields.iter().any(|field| field.ty.mentions(test)),
                _ => false,
            }
    }

    /// This declared type, made more exact by a docblock's. What PHP would refuse is left out.
    pub fn refined_by(&self, documented: &Ty) -> Ty {
        Ty::union(self.members().iter().map(|declared| {
            let mut narrower = documented.members().iter().filter(|member| member.narrows(declared)).peekable();
            if narrower.peek().is_some() { Ty::union(narrower.cloned()) } else { declared.clone() }
        }))
    }

    fn narrows(&self, declared: &Ty) -> bool {
        matches!(
            (declared, self),
            (Ty::Any, _)
                | (Ty::Bool, Ty::Bool | Ty::Literal(Scalar::Bool(_)))
                | (Ty::Int { .. }, Ty::Int { .. } | Ty::Literal(Scalar::Int(_)))
                | (Ty::Text { .. }, Ty::Text { .. } | Ty::Literal(Scalar::Text(_)))
                | (Ty::Array, Ty::Array | Ty::List { .. } | Ty::Map { .. } | Ty::Tuple(_) | Ty::Shape { .. })
        )
    }

    /// Every value of the type, if it has a fixed few.
    pub fn choices(&self, classes: &[ClassType]) -> Option<Vec<Scalar>> {
        let of_member = |member: &Ty| match member {
            Ty::Null => Some(Vec::new()),
            Ty::Bool => Some(vec![Scalar::Bool(true), Scalar::Bool(false)]),
            Ty::Literal(value) => Some(vec![value.clone()]),
            Ty::Class(id) => match &classes[*id].form {
                Form::Enum(cases) => Some(cases.iter().map(|case| case.value.clone()).collect()),
                _ => None,
            },
            _ => None,
        };
        self.members().iter().map(of_member).collect::<Option<Vec<_>>>().map(|each| each.concat())
    }

    /// Adds the classes that a value of this type can hold, at any depth, to `found`.
    pub fn reach(&self, classes: &[ClassType], found: &mut Vec<usize>) {
        self.mentions(&mut |ty| {
            if let Ty::Class(id) = ty
                && !found.contains(id)
            {
                found.push(*id);
                classes[*id].fields().iter().for_each(|field| field.ty.reach(classes, found));
            }
            false
        });
    }
}

/// Who supplies a parameter.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Client,
    Context,
    Principal,
    /// The container, under this id.
    Service(String),
    /// The framework, as one of its attributes asks. With the class and method that declare the parameter, unless a
    /// closure does.
    Framework(Option<Box<[String; 2]>>),
    /// The URI that is being read, or the text that is being completed.
    Subject,
}

/// A parameter, a property, or a key of an array shape.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: Ty,
    pub origin: Origin,
    /// PHP can do without it: it has a default, or may be absent.
    pub is_optional: bool,
    /// Left out, it is null.
    pub defaults_to_null: bool,
    /// Its type is the list of its arguments.
    pub is_variadic: bool,
    pub is_sensitive: bool,
    /// Its description, its default, and what `#[Schema]` adds.
    pub keywords: JsonObject,
}

impl Field {
    pub fn is_required(&self) -> bool {
        !self.is_optional && !self.defaults_to_null
    }
}

#[derive(Debug)]
pub struct Case {
    /// `Class::Case`.
    pub constant: String,
    /// The case's name, if the enum has no values.
    pub value: Scalar,
}

#[derive(Debug)]
pub enum Form {
    Date,
    Enum(Vec<Case>),
    /// The constructor's parameters for an argument; the public properties for a result.
    Object(Vec<Field>),
}

#[derive(Debug)]
pub struct ClassType {
    pub name: String,
    pub direction: Direction,
    pub form: Form,
    pub keywords: JsonObject,
}

impl ClassType {
    pub fn fields(&self) -> &[Field] {
        if let Form::Object(fields) = &self.form { fields } else { &[] }
    }
}
