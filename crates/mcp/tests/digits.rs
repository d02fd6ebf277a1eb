//! Which of a client's digits a forwarded number gets.

use scopewell_mcp::{Body, Message};
use serde_json::Value;

#[test]
fn a_number_has_the_digits_that_were_written_for_it_and_never_those_of_another() {
    // The client's arguments to the tool `t`, the tool and the arguments that are forwarded, and how those are written.
    let cases = [
        (r#"{"a":1.10,"dropped":1.100}"#, "t", r#"{"a":1.1,"added":1.1}"#, r#"{"a":1.10,"added":1.1}"#),
        (r#"{"a":1.10}"#, "t", r#"{"a":2.5}"#, r#"{"a":2.5}"#),
        (r#"{"a":"1.1","b":1.10}"#, "t", r#"{"a":1.1,"b":1.1}"#, r#"{"a":1.1,"b":1.10}"#),
        (r#"{"arguments":{"a":[1.10]}}"#, "t", r#"{"a":[1.1]}"#, r#"{"a":[1.10]}"#),
        (r#"{"a":1.100,"name":"inner","arguments":{"a":1.10}}"#, "inner", r#"{"a":1.1}"#, r#"{"a":1.10}"#),
        (r#"{"a":1.100,"arguments":{"a":1.10}}"#, "t", r#"{"a":1.1}"#, r#"{"a":1.1}"#),
    ];
    for (written, tool, forwarded, expected) in cases {
        let params = |tool: &str, arguments: &str| format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#);
        let request = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}}"#, params("t", written));
        let mut message = Message::default();
        message.read(Body::Message(request.as_bytes()), None).unwrap();
        let judged: Value = serde_json::from_str(&params(tool, forwarded)).unwrap();
        assert_eq!(serde_json::to_string(&message.digits.spell(&judged)).unwrap(), params(tool, expected));
        assert_eq!(serde_json::to_string(&message.digits.spell_arguments(&judged)).unwrap(), expected);
    }
}
