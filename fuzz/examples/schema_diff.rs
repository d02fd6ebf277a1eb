#![no_main]

use scopewell_catalogue::diff_item;
use scopewell_mcp::Section;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(schemas) = serde_json::from_str::<[Value; 2]>(text) else { return };
    let [old, new] = schemas.map(|schema| [json!({"name": "tool", "inputSchema": schema})]);
    assert!(diff_item(Section::Tools, &old, &old).is_empty());
    let (forward, back) = (diff_item(Section::Tools, &old, &new), diff_item(Section::Tools, &new, &old));
    assert_eq!(forward.is_empty(), back.is_empty(), "a change shows in both directions");
});
