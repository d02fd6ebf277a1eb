//! What a client reads in a result is what was checked, however the server spelt it.

use super::*;

const POLICY: &str = "[[allow]]\ntools = ['*']\nresources = ['serial://open']\nconfirm = false\n";

/// The text of the reply's result, when the server writes this one.
fn relayed(client: &Client, result: &str) -> String {
    let reply = client.call("say", json!({"result": result}));
    let (_, result) = reply.text.split_once(r#""result":"#).unwrap_or_else(|| panic!("{}", reply.text));
    result.strip_suffix('}').unwrap().to_owned()
}

#[test]
fn a_refused_resource_is_removed_whatever_names_are_repeated_or_disguised() {
    let guarded = Guarded::serial("", POLICY);
    let client = guarded.client("--user amal").speaking(LEGACY).in_session();
    let open = r#"{"content":[{"uri":"serial://open"}]}"#;
    assert_eq!(relayed(&client, open), open);
    for result in [
        r#"{"content": [{"uri": "serial://closed"}, {"uri": "serial://open"}]}"#,
        r#"{"content": [{"uri": "serial://closed", "uri": "serial://open"}]}"#,
        r#"{"content": [{"uri": "serial://closed"}], "c\u006fntent": [{"uri": "serial://open"}]}"#,
        r#"{"content": [{"uri": "serial://open"}, {"uri": "serial://open", "ur\u0069": "serial://closed"}]}"#,
        r#"{"con\u200btent": [{"u\u200bri": "serial:\/\/clo\u200bsed"}, {"uri": "serial:\/\/open"}]}"#,
        r#"{"content": [{"uri": "serial://open"}, {"resource": {}, "resource": {"uri": "serial://closed"}}]}"#,
        r#"{"content": [{"content": {"resource": {"uri": "serial://closed"}}}, {"uri": "serial://open"}]}"#,
        r#"{"content": [{"uri": "serial://open"}], "result\u200bType": "input_required", "ttlMs": 9, "_meta": 1}"#,
        r#"{"_meta": {"io.modelcontextprotocol\/serverInfo": 1}, "content": [{"uri": "serial://open"}]}"#,
    ] {
        assert_eq!(relayed(&client, result), open, "{result}");
    }
}

#[test]
fn a_result_keeps_its_order_and_its_numbers_and_loses_only_what_is_hidden_or_repeated() {
    let guarded = Guarded::serial("", POLICY);
    let modern = guarded.client("--user amal");
    let client = modern.speaking(LEGACY).in_session();
    for (written, read) in [
        (r#" { "z" : [ 1e2 , 123456789012345678901234567890 , -0.10, true, null, [ ], { } ] , "a" : "" } "#, None),
        (
            r#"{"a":"x","b":{"a":1,"a":[{"a":2,"a":3}]},"a\"":4,"a":"y","b\\":5}"#,
            Some(r#"{"b":{"a":[{"a":3}]},"a\"":4,"a":"y","b\\":5}"#),
        ),
        (r#"{"a":["k","k",{"k":"k","j":"k"}]}"#, None),
        (r#"{"a":["\u0041\udb40\udc41\n\u0636"]}"#, Some(r#"{"a":["A\nض"]}"#)),
    ] {
        assert_eq!(relayed(&client, written), read.map_or(written.replace(' ', ""), str::to_owned));
    }
    let result =
        modern.call("say", json!({"result": r#"{"_meta": {"own": 1}, "isError": true}"#})).json["result"].take();
    assert_eq!([&result["_meta"]["own"], &result["resultType"]], [&json!(1), &json!("complete")]);
    assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "serial");
    assert!(guarded.installation.events("").iter().any(|event| event["detail"] == "the tool failed"));
}

#[test]
fn a_result_that_cannot_be_checked_is_refused() {
    let guarded = Guarded::serial("", POLICY);
    let client = guarded.client("--user amal");
    let nested = |depth| format!(r#"{{"a": {}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    assert!(client.call("say", json!({"result": nested(100)})).json["result"]["a"].is_array());
    let many_questions = json!({"resultType": "input_required", "requestState": vec![0; 60_000]}).to_string();
    for result in [nested(200), many_questions] {
        assert_has(&client.call("say", json!({"result": result})).json["error"]["message"], &["does not speak MCP"]);
    }
}

#[test]
fn a_log_line_of_too_many_values_is_replaced_by_a_note() {
    let guarded = Guarded::serial("", POLICY);
    let client = guarded.client("--user amal").speaking(LEGACY).in_session();
    client.result("logging/setLevel", json!({"level": "error"}));
    for (objects, data) in [(2, json!([{}, {}])), (60_000, json!("A log line was too large to pass on."))] {
        let call = client.begin_call(json!({"name": "log", "arguments": {"objects": objects}}));
        assert_eq!(call.next().unwrap()["params"]["data"], data);
        assert!(call.next().unwrap()["result"].is_object());
    }
}
