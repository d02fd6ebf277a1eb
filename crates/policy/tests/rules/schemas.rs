//! Input schemas as real servers write them.

use scopewell_policy::schema_warnings;

use super::*;

fn with_tools(tools: Vec<Value>) -> Case {
    let live = Catalogue::new(json!({}), BTreeSet::new(), [tools, Vec::new(), Vec::new(), Vec::new()]);
    Case { pinned: Pinned::new(live.clone()), live, ..Case::new("tools = ['*']") }
}

#[test]
fn a_fault_in_a_schema_is_named_and_the_rest_of_it_is_still_checked() {
    for (odd, place) in [
        (json!({"type": "number", "minimum": 0, "exclusiveMinimum": true}), "/properties/o/exclusiveMinimum"),
        (json!({"$ref": "#/$defs/Gone"}), "/properties/o/$ref"),
        (json!({"$ref": "https://example.com/schema.json"}), "/properties/o/$ref"),
        (json!({"type": "string", "minimum": "2020-01-01"}), "/properties/o/minimum"),
        (json!({"type": "string", "required": true}), "/properties/o/required"),
        (json!({"type": ["int", "null"]}), "/properties/o/type"),
        (json!({"type": "string", "pattern": "(?<open"}), "/properties/o/pattern"),
        (json!({"type": "array", "items": [{"type": "string"}]}), "/properties/o/items"),
        (json!("string"), "/properties/o"),
    ] {
        let schema = json!({"type": "object", "properties": {"q": {"type": "string"}, "o": odd}, "required": ["q"]});
        let case = with_tools(vec![json!({"name": "look", "inputSchema": schema})]);
        assert_eq!(case.forwarded("look", &json!({"q": "x"})), Some(json!({"q": "x"})), "{odd}");
        assert!(case.call("look", &json!({"q": 1})).is_err() && case.call("look", &json!({})).is_err(), "{odd}");
        let expected = format!("tools/look has a schema with faults, which are left for the server to check: {place}");
        assert_eq!(schema_warnings(&case.pinned), [expected]);
    }
}

#[test]
fn a_tool_takes_what_its_schema_provides_for_in_any_dialect() {
    let city = json!({"city": {"type": "string"}});
    for schema in [
        json!({"type": "object"}),
        json!({}),
        json!(null),
        json!({"type": "object", "properties": null, "required": null}),
        json!({"type": "object", "properties": {}, "required": ["city"]}),
        json!({"$schema": "https://example.com/dialect", "properties": city}),
        json!({"$schema": "http://json-schema.org/draft-04/schema#", "properties": city, "required": []}),
    ] {
        let case = with_tools(vec![json!({"name": "look", "inputSchema": schema})]);
        assert_eq!(case.forwarded("look", &json!({"city": "Oslo"})), Some(json!({"city": "Oslo"})), "{schema}");
    }
}

#[test]
fn each_tool_that_could_not_be_called_is_named() {
    let case = with_tools(vec![json!({"name": "twice"}), json!({"name": "twice", "title": "Again"}), json!({})]);
    assert_eq!(
        schema_warnings(&case.pinned),
        ["tools/ cannot be used, since it has no name", "tools/twice cannot be used, since several have that name"]
    );
}
