use serde_json::json;

use super::*;

fn admit(schema: serde_json::Value, value: &str, repairs: Repairs) -> Result<String, String> {
    let schema = Schema::compiled(schema.to_string().as_bytes()).unwrap();
    let document = Document::reread(value);
    let repaired = schema.admit(document.root(), repairs, 128)?;
    Ok(repaired.as_ref().map_or(document.root(), Document::root).to_json())
}

#[test]
fn repairs_follow_references_and_alternatives() {
    let schema = json!({
        "$defs": {"node": {"$anchor": "node", "type": "object", "properties": {
            "n": {"type": "integer"},
            "next": {"anyOf": [{"$ref": "#node"}, {"type": "null"}]},
            "pair": {"prefixItems": [{"type": "boolean"}, {"type": "string"}], "items": {"type": "object"}},
        }}},
        "$ref": "#/$defs/node",
    });
    let sent = r#"{"n":"1","next":"{\"n\":2.0,\"next\":{\"n\":null,\"next\":null}}","pair":["true","true",[]]}"#;
    let repaired = r#"{"n":1,"next":{"n":2,"next":{"next":null}},"pair":[true,"true",{}]}"#;
    assert_eq!(admit(schema, sent, Repairs::Input).unwrap(), repaired);
}

#[test]
fn text_that_is_not_exactly_the_value_is_refused() {
    for text in ["007", " 7", "7 ", "0x7", "", "7,0", "null", "\"7\""] {
        let faults = admit(json!({"type": "integer"}), &json!(text).to_string(), Repairs::Input).unwrap_err();
        assert!(faults.contains("expected integer, got the string"), "{text}: {faults}");
    }
}

#[test]
fn a_string_stays_where_a_string_may_be() {
    let schema = json!({"properties": {"id": {"type": ["integer", "string"]}, "n": {"type": "integer"}}});
    assert_eq!(admit(schema, r#"{"id":"7","n":"7"}"#, Repairs::Input).unwrap(), r#"{"id":"7","n":7}"#);
}

#[test]
fn whole_floats_become_integers_only_for_integers() {
    let schema = json!({"properties": {"i": {"type": "integer"}, "f": {"type": "number"}}});
    assert_eq!(admit(schema.clone(), r#"{"i":3.0,"f":3.0}"#, Repairs::None).unwrap(), r#"{"i":3,"f":3.0}"#);
    for large in [r#"{"i":9007199254740993.0}"#, r#"{"i":1e19}"#, r#"{"other":[9223372036854775808]}"#] {
        assert!(admit(schema.clone(), large, Repairs::None).unwrap_err().contains("too large"), "{large}");
    }
}

#[test]
fn output_lists_become_objects_only_where_nothing_is_hidden() {
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    assert_eq!(admit(map, "[5,6]", Repairs::Output).unwrap(), r#"{"0":5,"1":6}"#);
    assert!(admit(json!({"type": "object"}), "[5,6]", Repairs::Output).is_err());
    assert!(admit(json!({"type": "integer"}), r#""5""#, Repairs::Output).is_err());
}

#[test]
fn faults_name_the_path_the_expectation_and_the_value() {
    let schema = json!({"required": ["id"], "properties": {"rows": {"anyOf": [{"type": "null"}, {"type": "array", "items": {"properties": {"a/b": {"minimum": 1}}}}]}}});
    let faults = admit(schema, r#"{"rows":[{},{"a/b":0}]}"#, Repairs::Input).unwrap_err();
    assert!(faults.contains("\n- id: is required"), "{faults}");
    assert!(faults.contains("\n- rows[1].a/b: expected at least 1, got 0"), "{faults}");
}

#[test]
fn a_million_faults_make_a_short_report() {
    let faults = admit(json!({"items": {"type": "string"}}), &json!(vec![0; 1_000_000]).to_string(), Repairs::Input)
        .unwrap_err();
    assert_eq!(faults.lines().count(), 12);
    assert!(faults.ends_with("and more"));
}

#[test]
fn references_never_leave_the_schema() {
    for target in ["file:///dev/null", "other.json"] {
        assert!(Schema::compiled(json!({"$ref": target}).to_string().as_bytes()).is_err());
    }
}
