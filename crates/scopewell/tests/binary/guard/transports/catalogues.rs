//! Lists and URI templates as servers write them.

use super::*;

fn page(names: &[&str], next: Value) -> Value {
    json!({"result": {"tools": Vec::from_iter(names.iter().map(|name| json!({"name": name}))), "nextCursor": next}})
}

#[test]
fn a_list_is_read_to_its_end_however_that_is_marked() {
    let unimplemented = json!({"error": {"code": -32603, "message": "Not implemented"}});
    let cases = [
        (json!({"tools/list": {"result": {"tools": null}}, "prompts/list": {"result": {}}}), ""),
        (json!({"tools/list": page(&["a", "a"], Value::Null), "resources/templates/list": unimplemented}), "a"),
        (json!({"tools/list": page(&["a"], json!(""))}), "a"),
        (json!({"tools/list": page(&["a"], json!("")), "tools/list \"\"": page(&["a"], json!(""))}), "a"),
        (json!({"tools/list": page(&["a"], json!("")), "tools/list \"\"": page(&["b"], Value::Null)}), "a b"),
        (json!({"tools/list": page(&["a"], json!(2)), "tools/list 2": page(&["a", "b"], json!(""))}), "a b"),
    ];
    in_parallel(&cases, |(outcomes, expected)| {
        let installation = answering(outcomes);
        installation.run(&format!("pin --lock a.lock.json {}", verbatim("")));
        let lock: Value = serde_json::from_str(&installation.read("a.lock.json")).unwrap();
        assert_eq!(each(&lock["tools"], "name").join(" "), *expected, "{outcomes}");
    });
}

#[test]
fn a_list_that_fails_or_goes_round_is_not_taken_for_a_shorter_one() {
    for (outcomes, message) in [
        (json!({"tools/list": {"error": {"code": -32603, "message": "The database is down"}}}), "-32603"),
        (json!({"tools/list": page(&["a"], json!("2"))}), "-32601"),
        (json!({"tools/list": page(&["a"], json!("2")), "tools/list \"2\"": page(&["b"], json!("2"))}), "loop"),
        (json!({"tools/list": {"result": {"tools": "a"}}}), "gave no list"),
    ] {
        assert_has(answering(&outcomes).fail(&format!("pin --lock a.lock.json {}", verbatim(""))), &[message]);
    }
}

#[test]
fn a_catalogue_with_half_an_emoji_and_a_huge_limit_is_pinned_and_served() {
    let tools =
        r#"[{"name": "write", "description": "Cut \ud83d", "inputSchema": {"maximum": 1@, "minimum": -Infinity}}]"#;
    let answers = format!(r#"{{"tools/list": {{"result": {{"tools": {}}}}}}}"#, tools.replace('@', &"0".repeat(400)));
    let guarded = guarding(Installation::with(&[("answers.json", &answers)]), &verbatim(""), ALLOW_ALL);
    let listed = guarded.client("--user amal").result("tools/list", json!({}));
    assert_eq!(each(&listed["tools"], "description"), ["Cut \u{FFFD}"]);
}

/// Those of `uris` that amal may read under these rules.
fn readable<'a>(templates: &[&str], rules: &str, uris: &[&'a str]) -> Vec<&'a str> {
    let templates = Vec::from_iter(templates.iter().map(|template| json!({"uriTemplate": template})));
    let outcomes = json!({
        "resources/templates/list": {"result": {"resourceTemplates": templates}},
        "resources/read": {"result": {"contents": []}},
    });
    let guarded = guarding(answering(&outcomes), &verbatim(""), rules);
    let client = guarded.client("--user amal").speaking(LEGACY).in_session();
    uris.iter().copied().filter(|uri| client.read(uri).json["result"].is_object()).collect()
}

#[test]
fn a_uri_fits_its_template_with_its_parameters_in_any_order() {
    let templates = [
        "shop://items/{id}{?page,size}",
        "tree://r/{path*}",
        "tags://all{?tag*}{&%24top}",
        "db://t?kind=row&id={id}{&page}",
        "docs://menu/café{/parts*}{;lang}",
        "find://all?{filters}",
    ];
    let fitting = [
        "shop://items/7",
        "shop://items/7?size=2&page=1",
        "shop://items/7?size",
        "tree://r/a/b/c",
        "tags://all?tag=a&$top=1&tag=b",
        "db://t?page=2&id=a/b&kind=row",
        "docs://menu/caf%C3%A9/a/b;lang=fr",
        "find://all?a=1&b=2",
    ];
    let others = [
        "shop://items/7?colour=red",
        "shop://items/7?page=1&page=2",
        "tree://r/a?b=c",
        "db://t?id=1",
        "db://t?kind=all&id=1",
    ];
    assert_eq!(readable(&templates, ALLOW_ALL, &[&fitting[..], &others].concat()), fitting);
}

#[test]
fn no_spelling_of_a_query_gets_round_a_rule() {
    let templates =
        ["a://x{?owner,q}", "b://x?owner={owner}&q={q}", "c://x{?owner*}", "d://{owner}/x?{more}", "e://x{?tag*}"];
    let rules = format!(
        "[[allow]]\nresources = {:?}\nbind.owner = 'user'\n[[allow]]\nresources = {:?}\nschema.properties.tag.enum = ['open']",
        &templates[..4],
        &templates[4..]
    );
    let own = ["a://x?q=1&owner=amal", "b://x?q=1&owner=amal", "c://x?owner=amal", "d://amal/x?q=1", "e://x?tag=open"];
    let others = [
        "a://x?q=1",
        "a://x?owner=amal&owner=badr",
        "a://x?owner=badr&owner=amal",
        "a://x?owner=amal&%6Fwner=badr",
        "a://x?owner=amal&Owner=badr",
        "a://x?owner=amal&owner[]=badr",
        "a://x?owner=amal&q=1;owner=badr",
        "a://x&owner=amal",
        "b://x?owner=amal&q=1&owner=badr",
        "c://x?owner=badr&owner=amal",
        "d://amal/x?OWNER=badr",
        "e://x?tag=closed&tag=open",
    ];
    assert_eq!(readable(&templates, &rules, &[&own[..], &others].concat()), own);
}

#[test]
fn the_guard_withholds_and_reports_just_what_diff_calls_a_change() {
    let listing = |required: [&str; 2], description: &str| {
        let tools =
            json!([{"name": "a", "inputSchema": {"required": required}}, {"name": "b", "description": description}]);
        json!({"tools/list": {"result": {"tools": tools}}})
    };
    let installation = answering(&listing(["x", "y"], "One."));
    let target = format!("a.lock.json {}", verbatim(""));
    installation.run(&format!("pin --lock {target}"));
    let key = installation.key("--user amal");

    installation.write("answers.json", listing(["y", "x"], "One.").to_string());
    installation.run(&format!("diff {target}"));
    let server = installation.listening("guard", &format!("--lock {target}"));
    assert_eq!(tools_of(&server.client(&key)), ["a", "b"]);
    assert!(!server.log().contains("differs"), "{}", server.log());
    server.stop();
    assert!(!each(&installation.events("").into(), "method").contains(&"upstream/changed"));

    installation.write("answers.json", listing(["y", "x"], "Two.").to_string());
    let server = installation.listening("guard", &format!("--lock {target}"));
    assert_eq!(tools_of(&server.client(&key)), ["a"]);
    assert_has(server.log(), &["differs from a.lock.json in tools/b."]);
}
