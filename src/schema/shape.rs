//! What types a schema allows at each place in a value. Repair is guided by this.
//!
//! A shape merges every subschema that can apply at its place, and errs on the side of allowing: a
//! repaired value is always validated again.

use foldhash::{HashMap, HashSet};
use jsonschema::{Draft, Registry};
use referencing::Resolver;
use serde_json::Value;

use super::keys::fold;

/// Past this many places, the rest of a schema allows anything.
const MOST_SHAPES: usize = 8192;
const LONGEST_REFERENCE_CHAIN: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    pub const NULL: Types = Types(1);
    pub const BOOLEAN: Types = Types(2);
    pub const INTEGER: Types = Types(4);
    pub const FRACTION: Types = Types(8);
    pub const NUMBER: Types = Types(4 | 8);
    pub const STRING: Types = Types(16);
    pub const EMPTY_ARRAY: Types = Types(128);
    pub const ARRAY: Types = Types(32 | 128);
    pub const OBJECT: Types = Types(64);
    const ANY: Types = Types(255);
    const NONE: Types = Types(0);

    pub fn allow(self, any_of: Types) -> bool {
        self.0 & any_of.0 != 0
    }

    fn and(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }

    fn or(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }

    fn named(name: &Value) -> Types {
        match name.as_str() {
            Some("null") => Types::NULL,
            Some("boolean") => Types::BOOLEAN,
            Some("integer") => Types::INTEGER,
            Some("number") => Types::NUMBER,
            Some("string") => Types::STRING,
            Some("array") => Types::ARRAY,
            Some("object") => Types::OBJECT,
            _ => list(name).map(Types::named).fold(Types::NONE, Types::or),
        }
    }

    fn of(value: &Value) -> Types {
        match value {
            Value::Null => Types::NULL,
            Value::Bool(_) => Types::BOOLEAN,
            // A float that equals one of these needs no help to be compared with it.
            Value::Number(number) if number.as_i64().is_none_or(|whole| whole.unsigned_abs() >= 1 << 53) => {
                Types::NUMBER
            }
            Value::Number(_) => Types::INTEGER,
            Value::String(_) => Types::STRING,
            Value::Array(_) => Types::ARRAY,
            Value::Object(_) => Types::OBJECT,
        }
    }
}

/// An index into [`Shapes`]. 0 allows anything.
type ShapeId = usize;

struct Property {
    shape: ShapeId,
    is_required: bool,
}

struct Place {
    is_secret: bool,
    types: Types,
    properties: HashMap<String, Property>,
    /// The names of the properties, by their [`fold`].
    spellings: HashMap<String, Vec<String>>,
    other_members: ShapeId,
    first_elements: Vec<ShapeId>,
    other_elements: ShapeId,
}

impl Place {
    fn anything() -> Self {
        Self {
            is_secret: false,
            types: Types::ANY,
            properties: HashMap::default(),
            spellings: HashMap::default(),
            other_members: 0,
            first_elements: Vec::new(),
            other_elements: 0,
        }
    }
}

pub struct Shapes(Vec<Place>);

#[derive(Clone, Copy)]
pub struct Shape<'a> {
    all: &'a Shapes,
    place: &'a Place,
}

impl<'a> Shape<'a> {
    pub fn types(self) -> Types {
        self.place.types
    }

    pub fn is_secret(self) -> bool {
        self.place.is_secret
    }

    /// Whether some subschema is about this place, and allows a value there.
    pub fn is_described(self) -> bool {
        !std::ptr::eq(self.place, &self.all.0[0]) && self.place.types != Types::NONE
    }

    pub fn member(self, key: &str) -> Shape<'a> {
        self.all.get(self.place.properties.get(key).map_or(self.place.other_members, |property| property.shape))
    }

    /// As [`Shape::member`], but only for a declared property.
    pub fn declared(self, key: &str) -> Option<Shape<'a>> {
        self.place.properties.get(key).map(|property| self.all.get(property.shape))
    }

    /// The declared properties that `key` differs from only in spelling.
    pub fn spellings_of(self, key: &str) -> Option<&'a [String]> {
        Some(&self.place.spellings).filter(|known| !known.is_empty())?.get(&fold(key)).map(Vec::as_slice)
    }

    /// The names of the declared properties, in alphabetical order.
    pub fn names(self) -> Vec<&'a str> {
        let mut names: Vec<_> = self.place.properties.keys().map(String::as_str).collect();
        names.sort_unstable();
        names
    }

    pub fn element(self, index: usize) -> Shape<'a> {
        self.all.get(self.place.first_elements.get(index).copied().unwrap_or(self.place.other_elements))
    }

    /// Whether `key` is a declared property that may be left out.
    pub fn is_optional(self, key: &str) -> bool {
        self.place.properties.get(key).is_some_and(|property| !property.is_required)
    }

    /// Whether objects here have free keys and uniform values.
    pub fn is_map(self) -> bool {
        self.place.properties.is_empty() && self.place.other_members != 0
    }
}

impl Shapes {
    pub fn of(schema: &Value, draft: Draft) -> Shapes {
        Self::resolved(schema, draft).unwrap_or_else(|_| Shapes(vec![Place::anything()]))
    }

    fn resolved(schema: &Value, draft: Draft) -> Result<Shapes, referencing::Error> {
        const BASE: &str = "json-schema:///";
        let registry = Registry::new().draft(draft).add(BASE, draft.create_resource_ref(schema))?.prepare()?;
        let resolver = registry.resolver(referencing::uri::from_str(BASE)?);
        let root = Subschema { schema, resolver, draft, is_certain: true }.child(schema);
        let mut builder = Builder {
            places: vec![Place::anything()],
            known: HashMap::default(),
            types: HashMap::default(),
            pending: Vec::new(),
        };
        builder.id_of(vec![root]);
        while let Some((id, subschemas)) = builder.pending.pop() {
            builder.places[id] = builder.place(&subschemas);
        }
        Ok(Shapes(builder.places))
    }

    pub fn root(&self) -> Shape<'_> {
        self.get(1.min(self.0.len() - 1))
    }

    fn get(&self, id: ShapeId) -> Shape<'_> {
        Shape { all: self, place: &self.0[id] }
    }
}

#[derive(Clone)]
struct Subschema<'r> {
    schema: &'r Value,
    resolver: Resolver<'r>,
    draft: Draft,
    /// False below `anyOf`, `oneOf`, `then` and `else`, which may turn out not to apply.
    is_certain: bool,
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl<'r> Subschema<'r> {
    fn identity(&self) -> (usize, bool) {
        (std::ptr::from_ref(self.schema) as usize, self.is_certain)
    }

    fn child(&self, schema: &'r Value) -> Self {
        let resolver = self
            .resolver
            .in_subresource(self.draft.create_resource_ref(schema))
            .unwrap_or_else(|_| self.resolver.clone());
        Self { schema, resolver, ..*self }
    }

    fn uncertain(self) -> Self {
        Self { is_certain: false, ..self }
    }

    fn keyword(&self, name: &str) -> Option<Self> {
        self.schema.get(name).filter(|schema| !schema.is_array()).map(|schema| self.child(schema))
    }

    fn branches(&self, name: &str) -> Vec<Self> {
        list(&self.schema[name]).map(|schema| self.child(schema)).collect()
    }

    /// The subschemas that apply wherever this one does.
    fn conjuncts(&self) -> Vec<Self> {
        let target =
            self.schema["$ref"].as_str().and_then(|reference| self.resolver.lookup(reference).ok()).map(|resolved| {
                let (schema, resolver, draft) = resolved.into_inner();
                Self { schema, resolver, draft, is_certain: self.is_certain }
            });
        self.branches("allOf").into_iter().chain(target).collect()
    }

    fn member(&self, key: &str) -> Vec<Self> {
        self.schema["properties"].get(key).map_or_else(|| self.other_members(), |schema| vec![self.child(schema)])
    }

    fn other_members(&self) -> Vec<Self> {
        let additional = self.keyword("additionalProperties");
        let Some(patterns) = self.schema["patternProperties"].as_object() else {
            return additional.into_iter().collect();
        };
        // Which of these applies depends on the key.
        let additional = additional.unwrap_or_else(|| self.child(&Value::Bool(true)));
        patterns.values().map(|schema| self.child(schema)).chain([additional]).map(Self::uncertain).collect()
    }

    /// The keywords for a tuple's own elements and for those after them.
    fn element_keywords(&self) -> (&'static str, &'static str) {
        if self.schema["items"].is_array() { ("items", "additionalItems") } else { ("prefixItems", "items") }
    }

    fn element(&self, index: usize) -> Option<Self> {
        let (first, other) = self.element_keywords();
        self.schema[first].get(index).map(|schema| self.child(schema)).or_else(|| self.keyword(other))
    }
}

struct Builder<'r> {
    places: Vec<Place>,
    known: HashMap<Vec<(usize, bool)>, ShapeId>,
    types: HashMap<usize, Types>,
    pending: Vec<(ShapeId, Vec<Subschema<'r>>)>,
}

impl<'r> Builder<'r> {
    fn id_of(&mut self, subschemas: Vec<Subschema<'r>>) -> ShapeId {
        let mut identity: Vec<_> = subschemas.iter().map(Subschema::identity).collect();
        identity.sort_unstable();
        if let Some(&id) = self.known.get(&identity) {
            return id;
        }
        if subschemas.is_empty() || self.places.len() >= MOST_SHAPES {
            return 0;
        }
        let id = self.places.len();
        self.places.push(Place::anything());
        self.known.insert(identity, id);
        self.pending.push((id, subschemas));
        id
    }

    fn place(&mut self, subschemas: &[Subschema<'r>]) -> Place {
        let (mut certain, mut possible) = (Types::ANY, None);
        for subschema in subschemas {
            let types = self.types_of(subschema, LONGEST_REFERENCE_CHAIN);
            if subschema.is_certain {
                certain = certain.and(types);
            } else {
                possible = Some(types.or(possible.unwrap_or(Types::NONE)));
            }
        }
        let applying = flatten(subschemas);
        let (mut properties, mut spellings) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
        for key in applying
            .iter()
            .filter_map(|subschema| subschema.schema["properties"].as_object())
            .flat_map(|declared| declared.keys())
        {
            let is_required = applying
                .iter()
                .any(|subschema| subschema.is_certain && list(&subschema.schema["required"]).any(|name| name == key));
            let shape = self.id_of(applying.iter().flat_map(|subschema| subschema.member(key)).collect());
            if properties.insert(key.clone(), Property { shape, is_required }).is_none() {
                spellings.entry(fold(key)).or_default().push(key.clone());
            }
        }
        let tuple_len = applying
            .iter()
            .map(|subschema| list(&subschema.schema[subschema.element_keywords().0]).count())
            .max()
            .unwrap_or(0);
        let mut element =
            |index| self.id_of(applying.iter().filter_map(|subschema| subschema.element(index)).collect());
        Place {
            is_secret: applying.iter().any(|subschema| subschema.schema["writeOnly"] == true),
            types: possible.filter(|_| certain == Types::ANY).unwrap_or(certain),
            properties,
            spellings,
            first_elements: (0..tuple_len).map(&mut element).collect(),
            other_elements: element(tuple_len),
            other_members: self.id_of(applying.iter().flat_map(Subschema::other_members).collect()),
        }
    }

    fn types_of(&mut self, subschema: &Subschema<'r>, depth: usize) -> Types {
        let (address, _) = subschema.identity();
        if let Some(&types) = self.types.get(&address) {
            return types;
        }
        let (schema, Some(depth)) = (subschema.schema, depth.checked_sub(1)) else { return Types::ANY };
        // What a cycle of references sees.
        self.types.insert(address, Types::ANY);
        let own = [
            (schema == &Value::Bool(false)).then_some(Types::NONE),
            schema.get("type").map(Types::named),
            schema["minItems"].as_u64().filter(|&least| least > 0).map(|_| Types(!Types::EMPTY_ARRAY.0)),
            schema.get("const").map(Types::of),
            schema.get("enum").map(|options| list(options).map(Types::of).fold(Types::NONE, Types::or)),
        ];
        let mut types = own.into_iter().flatten().fold(Types::ANY, Types::and);
        for conjunct in subschema.conjuncts() {
            types = types.and(self.types_of(&conjunct, depth));
        }
        for branches in ["anyOf", "oneOf"].map(|keyword| subschema.branches(keyword)) {
            types = types.and(
                branches.iter().map(|branch| self.types_of(branch, depth)).reduce(Types::or).unwrap_or(Types::ANY),
            );
        }
        self.types.insert(address, types);
        types
    }
}

/// `subschemas` and all that they apply to the same value.
fn flatten<'r>(subschemas: &[Subschema<'r>]) -> Vec<Subschema<'r>> {
    let (mut pending, mut seen, mut all) = (subschemas.to_vec(), HashSet::default(), Vec::new());
    while let Some(subschema) = pending.pop() {
        if seen.insert(subschema.identity()) {
            let conditional = ["then", "else"].into_iter().filter_map(|keyword| subschema.keyword(keyword));
            let alternatives =
                subschema.branches("anyOf").into_iter().chain(subschema.branches("oneOf")).chain(conditional);
            pending.extend(subschema.conjuncts().into_iter().chain(alternatives.map(Subschema::uncertain)));
            all.push(subschema);
        }
    }
    all
}
