//! What a server may ask of a client and show to it, against what docs/guard.md says of that.
#![cfg(test)]

use scopewell_mcp::QuestionKind;
use scopewell_policy::{Question, QuestionRules, clean};
use serde_json::{Map, Value, json};

const NOTHING: QuestionRules<'_> =
    QuestionRules { elicitation: false, elicitation_hosts: &[], sampling: None, roots: false };
const FORMS: QuestionRules<'_> = QuestionRules { elicitation: true, ..NOTHING };

fn with_sampling() -> QuestionRules<'static> {
    QuestionRules { sampling: Some(toml::from_str("max_tokens = 500").unwrap()), ..NOTHING }
}

fn screen(rules: QuestionRules<'_>, method: &str, params: &Value) -> Option<Question> {
    rules.screen("crm", &json!({"method": method, "params": params})).ok()
}

#[test]
fn each_kind_of_question_needs_its_own_setting() {
    let hosts = ["login.example.com".parse().unwrap()];
    let requests = [
        ("elicitation/create", json!({"message": "Which one?"})),
        ("elicitation/create", json!({"mode": "url", "url": "https://login.example.com"})),
        ("elicitation/create", json!({"mode": "other"})),
        ("sampling/createMessage", json!({"messages": []})),
        ("roots/list", json!({})),
        ("tasks/get", json!({})),
    ];
    for (rules, kinds) in [
        (NOTHING, vec![]),
        (FORMS, vec![QuestionKind::Form]),
        (QuestionRules { elicitation_hosts: &hosts, ..NOTHING }, vec![]),
        (QuestionRules { elicitation_hosts: &hosts, ..FORMS }, vec![QuestionKind::Form, QuestionKind::Url]),
        (with_sampling(), vec![QuestionKind::Sampling]),
        (QuestionRules { roots: true, ..NOTHING }, vec![QuestionKind::Roots]),
    ] {
        let passed = requests.iter().filter_map(|(method, params)| screen(rules, method, params));
        assert_eq!(Vec::from_iter(passed.map(|question| question.kind())), kinds, "{rules:?}");
        assert_eq!(rules.allowed(), kinds.into_iter().collect(), "{rules:?}");
    }
}

#[test]
fn a_form_names_its_server_and_may_not_ask_for_secrets() {
    for (message, field, is_allowed) in [
        ("Which contact?", "name", true),
        ("How many passengers?", "secretary", true),
        ("ما اسمك؟", "name", true),
        ("Enter your password", "value", false),
        ("Enter your pass\u{200B}word", "value", false),
        ("One more thing", "apiKey", false),
        ("One more thing", "private_key", false),
        ("Your credit card, please", "value", false),
        ("Your passport number", "value", false),
        ("أدخل كلمة المرور", "value", false),
        ("أدخل رقم الهوية", "value", false),
    ] {
        let schema = json!({"type": "object", "properties": {field: {"type": "string"}}});
        let params = json!({"message": message, "requestedSchema": schema, "_meta": {"more": 1}});
        let shown = json!({"message": format!("The server \"crm\" asks: {message}"), "requestedSchema": schema});
        let question = screen(FORMS, "elicitation/create", &params);
        assert_eq!(question.as_ref().map(Question::params), is_allowed.then_some(&shown), "{message} {field}");
    }
}

#[test]
fn a_person_is_sent_only_to_an_elicitation_host() {
    let hosts = ["login.example.com".parse().unwrap()];
    let rules = QuestionRules { elicitation_hosts: &hosts, ..FORMS };
    for (url, shown) in [
        ("https://LOGIN.example.com/a?b=c", Some("https://login.example.com/a?b=c")),
        ("http://login.example.com/", None),
        ("https://login.example.com:8443/", None),
        ("https://login.example.com.other.example/", None),
        ("https://login.example.com@other.example/", None),
        ("", None),
    ] {
        let params = json!({"mode": "url", "url": url, "message": "Enter your password there"});
        let question = screen(rules, "elicitation/create", &params);
        assert_eq!(question.as_ref().and_then(|question| question.params()["url"].as_str()), shown, "{url}");
    }
}

#[test]
fn sampling_is_limited_and_gets_no_context_and_no_tools() {
    let messages = json!([{"role": "user", "content": {"type": "text", "text": "Hello"}}]);
    for (asked, given) in [(json!(100), 100), (json!(501), 500), (json!(-1), 500), (json!(null), 500)] {
        let params = json!({
            "messages": messages, "maxTokens": asked, "includeContext": "allServers", "tools": [{"name": "run"}],
            "toolChoice": {"mode": "required"},
        });
        let question = screen(with_sampling(), "sampling/createMessage", &params).unwrap();
        assert_eq!(*question.params(), json!({"messages": messages, "maxTokens": given}), "{asked}");
    }
}

#[test]
fn only_accepting_with_the_box_ticked_confirms() {
    let form = Question::confirmation("May it?".to_owned(), Map::new());
    assert_eq!(form.params()["requestedSchema"]["required"], json!(["confirm"]));
    assert_eq!(form.params()["requestedSchema"]["properties"]["confirm"]["default"], false);
    for (answer, is_confirmed) in [
        (json!({"action": "accept", "content": {"confirm": true}}), true),
        (json!({"action": "accept", "content": {"confirm": false}}), false),
        (json!({"action": "accept", "content": {"confirm": "true"}}), false),
        (json!({"action": "accept", "content": {"confirm": 1}}), false),
        (json!({"action": "accept", "content": {}}), false),
        (json!({"action": "accept", "confirm": true}), false),
        (json!({"action": "decline", "content": {"confirm": true}}), false),
        (json!({"action": "cancel", "content": {"confirm": true}}), false),
        (json!({"content": {"confirm": true}}), false),
        (json!(null), false),
    ] {
        assert_eq!(Question::is_confirmed(&answer), is_confirmed, "{answer}");
    }
}

#[test]
fn a_reviewed_prompt_holds_only_the_text_that_the_person_saw_and_left() {
    let blocks = json!([{"type": "image", "data": "unseen"}, {"type": "text", "text": "Hello"}]);
    let params = json!({
        "systemPrompt": "Be brief", "messages": [{"role": "user", "content": blocks}], "stopSequences": ["unseen"],
    });
    let question = screen(with_sampling(), "sampling/createMessage", &params).unwrap();
    let form = question.prompt_review("crm");
    let fields = &form.params()["requestedSchema"]["properties"];
    assert_eq!([&fields["text1"]["default"], &fields["text2"]["default"]], ["Be brief", "Hello"]);
    for (action, content, texts) in [
        ("accept", json!({"confirm": true}), Some(("Be brief", "Hello"))),
        ("accept", json!({"confirm": true, "text1": "", "text2": "Bye", "text3": "More"}), Some(("", "Bye"))),
        ("accept", json!({"text2": "Bye"}), None),
        ("decline", json!({"confirm": true}), None),
    ] {
        let expected = texts.map(|(system, text)| {
            let message = json!({"role": "user", "content": {"type": "text", "text": text}});
            json!({"maxTokens": 500, "systemPrompt": system, "messages": [message]})
        });
        let reviewed = question.as_reviewed(&json!({"action": action, "content": content}));
        assert_eq!(reviewed.as_ref().map(Question::params), expected.as_ref(), "{action} {content}");
    }
}

#[test]
fn invisible_characters_are_removed_from_every_text_of_a_result() {
    for (text, cleaned) in [
        ("a\u{200B}b", "ab"),
        ("a\u{202E}b\u{E0041}", "ab"),
        ("a\u{200B}\r\nb\u{2028}c\n", "a\r\nb\u{2028}c\n"),
        ("a\tb\r\n", "a\tb\r\n"),
        ("مرحبا café", "مرحبا café"),
    ] {
        let result = |text: &str| json!({"content": [{"text": text}], "structuredContent": {text: [text, 1, null]}});
        let mut value = result(text);
        clean(&mut value);
        assert_eq!(value, result(cleaned), "{text:?}");
    }
}
