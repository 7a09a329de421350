//! Finds the arguments that `x-mcp-header` mirrors into HTTP headers.

use jsonschema::Draft;
use serde_json::Value;

use crate::protocol::MirroredParam;

const KEYWORD: &str = "x-mcp-header";

pub fn find(schema: &Value, draft: Draft) -> Result<Vec<MirroredParam>, String> {
    let mut found = Vec::new();
    collect(schema, &mut Vec::new(), &mut found)?;
    if count(schema, draft) > found.len() {
        return Err(format!("{KEYWORD} may only be on a property that is reached through \"properties\" alone"));
    }
    Ok(found)
}

fn count(schema: &Value, draft: Draft) -> usize {
    usize::from(schema.get(KEYWORD).is_some())
        + draft.subresources_of(schema).map(|inner| count(inner, draft)).sum::<usize>()
}

fn collect(schema: &Value, path: &mut Vec<String>, found: &mut Vec<MirroredParam>) -> Result<(), String> {
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        path.push(key.clone());
        if let Some(name) = property.get(KEYWORD) {
            let invalid = |rule: &str| format!("the x-mcp-header of \"{}\" must {rule}", path.join("."));
            let name = name
                .as_str()
                .filter(|name| http::HeaderName::try_from(*name).is_ok())
                .ok_or_else(|| invalid("be a valid header name"))?;
            let header = format!("Mcp-Param-{name}");
            if found.iter().any(|other| other.header.eq_ignore_ascii_case(&header)) {
                return Err(invalid("be unique in the schema"));
            }
            if matches!(property["type"].as_str(), Some("number" | "array" | "object" | "null")) {
                return Err(invalid("be on a string, an integer or a boolean"));
            }
            found.push(MirroredParam { header, path: path.clone() });
        }
        collect(property, path, found)?;
        path.pop();
    }
    Ok(())
}
