//! A stricter copy of a schema, which refuses every key that the schema does not declare.
//!
//! A value that passes it is valid and has no misspelled key, so most calls need no other check.

use serde_json::{Map, Value};

/// Under these, a stricter subschema can make the whole schema more lenient, or can hide a declared key.
const COMBINATORS: [&str; 11] = [
    "allOf",
    "oneOf",
    "not",
    "if",
    "contains",
    "dependencies",
    "dependentSchemas",
    "unevaluatedItems",
    "unevaluatedProperties",
    "$dynamicRef",
    "$recursiveRef",
];

/// None if the schema has no such copy.
pub fn close(schema: &Value) -> Option<Value> {
    let mut copy = schema.clone();
    close_in_place(&mut copy).map(|()| copy)
}

fn close_in_place(schema: &mut Value) -> Option<()> {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().try_for_each(close_in_place),
        Value::Object(keywords) => {
            close_keys(keywords)?;
            keywords.iter_mut().try_for_each(|(keyword, value)| match &**keyword {
                "properties" | "patternProperties" | "$defs" | "definitions" => {
                    value.as_object_mut()?.values_mut().try_for_each(close_in_place)
                }
                "items" | "prefixItems" | "additionalItems" | "additionalProperties" | "anyOf" => close_in_place(value),
                "$ref" => value.as_str().filter(|target| is_definition(target)).map(drop),
                other => (!COMBINATORS.contains(&other)).then_some(()),
            })
        }
        _ => Some(()),
    }
}

fn is_definition(target: &str) -> bool {
    target == "#" || target.starts_with("#/$defs/") || target.starts_with("#/definitions/")
}

fn close_keys(keywords: &mut Map<String, Value>) -> Option<()> {
    let Some(declared) = keywords.get("properties").and_then(Value::as_object) else { return Some(()) };
    let is_closed = keywords.get("additionalProperties") == Some(&Value::Bool(false));
    if declared.is_empty() && !is_closed {
        return Some(());
    }
    if keywords.insert("additionalProperties".into(), false.into()).is_some_and(|others| others.is_object()) {
        return None;
    }
    // A pattern can be dropped only if it allows keys and demands nothing of their values.
    let patterns = keywords.remove("patternProperties");
    patterns.iter().filter_map(Value::as_object).flat_map(Map::values).all(|value| *value == true).then_some(())
}
