use super::*;

const CONFIRMING: &str = "[[allow]]\ntools = ['*']\n";

fn accept(_: &Value) -> Value {
    json!({"action": "accept", "content": {}})
}

fn form(field: &str) -> Value {
    let schema = json!({"type": "object", "properties": {field: {"type": "string"}}});
    json!({"request": {"method": "elicitation/create", "params": {"message": "Tell me.", "requestedSchema": schema}}})
}

fn sampling() -> Value {
    let messages = json!([{"role": "user", "content": {"type": "text", "text": "Summarise."}}]);
    let params = json!({"messages": messages, "maxTokens": 9000, "includeContext": "allServers"});
    json!({"request": {"method": "sampling/createMessage", "params": params}})
}

fn sample(_: &Value) -> Value {
    json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "Sampled."}, "_meta": {"chat": "private"}})
}

#[test]
fn a_write_runs_only_once_a_person_has_confirmed_it() {
    let guarded = Guarded::start(UPSTREAMS[1], CONFIRMING);
    for client in guarded.clients(json!({"elicitation": {}})) {
        let (done, questions) = client.converse("write", json!({"text": "yes\u{202E}"}), accept);
        assert_eq!(text_of(&done), "written");
        assert_has(questions[0]["params"]["message"].as_str().unwrap(), &["\"fixture\"", "write", "yes", "202E"]);
        for action in ["decline", "cancel"] {
            let (refused, _) = client.converse("write", json!({"text": "no"}), |_| json!({"action": action}));
            assert_has(text_of(&refused), &["did not confirm"]);
        }
        assert!(echoes(&client));
    }
    for client in guarded.clients(json!({})) {
        assert_has(client.refusal("write", json!({"text": "no"})), &["cannot ask"]);
    }
    assert_eq!(guarded.writes(), "yes\u{202E}\n".repeat(2));
}

#[test]
fn a_confirmation_is_bound_to_its_caller_and_arguments_and_works_once() {
    let guarded = Guarded::start(UPSTREAMS[0], CONFIRMING);
    let [client, other] =
        ["amal", "badr"].map(|user| guarded.client(&format!("--user {user}")).able(json!({"elicitation": {}})));
    let asked = client.result("tools/call", json!({"name": "write", "arguments": {"text": "a"}}));
    let (state, key) =
        (asked["requestState"].as_str().unwrap(), asked["inputRequests"].as_object().unwrap().keys().next().unwrap());
    let answer = |client: &Client, text: &str, state: Option<&str>| {
        let mut params = json!({"name": "write", "arguments": {"text": text}, "inputResponses": {key: accept(&asked)}});
        state.into_iter().for_each(|state| params["requestState"] = state.into());
        client.request("tools/call", params).json
    };
    for (client, text, state) in [(&client, "b", state), (&other, "a", state), (&client, "a", &format!("e{state}"))] {
        assert_eq!(answer(client, text, Some(state))["error"]["code"], -32602);
    }
    assert_eq!(answer(&client, "a", None)["result"]["resultType"], "input_required");
    assert_eq!(text_of(&answer(&client, "a", Some(state))), "written");
    assert_eq!(answer(&client, "a", Some(state))["error"]["code"], -32602);
    assert_eq!(guarded.writes(), "a\n");
}

#[test]
fn a_confirmation_does_not_outlast_its_key() {
    let guarded = Guarded::start(UPSTREAMS[0], CONFIRMING);
    let (first, second) = (guarded.installation.key("--user amal"), guarded.installation.key("--user amal"));
    for (key, is_revoked) in [(first, false), (second, true)] {
        let client = guarded.server.client(&key).able(json!({"elicitation": {}})).speaking(LEGACY).in_session();
        let stream = client.begin_call(json!({"name": "write", "arguments": {"text": is_revoked.to_string()}}));
        let answer = json!({"jsonrpc": "2.0", "id": stream.next().unwrap()["id"], "result": {"action": "accept"}});
        is_revoked.then(|| guarded.installation.run(&format!("key revoke {}", key.id)));
        assert_eq!(
            client.send("POST", answer.to_string().as_bytes()).unwrap().status,
            if is_revoked { 401 } else { 202 }
        );
        (!is_revoked).then(|| stream.next());
    }
    assert_eq!(guarded.writes(), "false\n");
}

#[test]
fn questions_cross_between_the_eras_and_only_harmless_ones_reach_the_person() {
    in_parallel(&UPSTREAMS, |kind| {
        let guarded = Guarded::start(*kind, ALLOW_ALL);
        for client in guarded.clients(json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}})) {
            for answer in [json!({"action": "accept", "content": {"city": "Tunis"}}), json!({"action": "decline"})] {
                let (done, questions) = client.converse("ask", form("city"), |_| answer.clone());
                assert_eq!(done["result"]["structuredContent"], json!({"answer": answer}), "{kind:?} {done}");
                assert_eq!(questions[0]["params"]["message"], "The server \"fixture\" asks: Tell me.");
            }
            let elsewhere =
                json!({"mode": "url", "message": "Go.", "url": "https://evil.example/", "elicitationId": "1"});
            let elsewhere = json!({"request": {"method": "elicitation/create", "params": elsewhere}});
            let roots = json!({"request": {"method": "roots/list", "params": {}}});
            for refused in [form("apiKey"), form("كلمة المرور"), elsewhere, sampling(), roots] {
                let (done, questions) = client.converse("ask", refused, accept);
                assert!(questions.is_empty() && done["result"]["structuredContent"]["answer"].is_null(), "{done}");
            }
        }
    });
}

#[test]
fn sampling_is_capped_logged_and_gets_no_context() {
    in_parallel(&UPSTREAMS[..2], |kind| {
        let guarded = Guarded::start(*kind, &format!("sampling.max_tokens = 50\n{ALLOW_ALL}"));
        for client in guarded.clients(json!({"sampling": {}})) {
            let (done, questions) = client.converse("ask", sampling(), sample);
            assert_eq!(
                (&questions[0]["params"]["maxTokens"], &questions[0]["params"]["includeContext"]),
                (&json!(50), &Value::Null)
            );
            assert!(text_of(&done).contains("Sampled.") && !text_of(&done).contains("private"), "{done}");
        }
        let events = json!(guarded.installation.events("--user amal"));
        assert_eq!(each(&events, "method").iter().filter(|method| **method == "sampling/createMessage").count(), 2);
    });
}

#[test]
fn under_review_a_person_edits_the_prompt_and_approves_the_answer() {
    in_parallel(&UPSTREAMS[..2], |kind| {
        let guarded = Guarded::start(*kind, &format!("sampling = {{ max_tokens = 50, review = true }}\n{ALLOW_ALL}"));
        for client in guarded.clients(json!({"sampling": {}, "elicitation": {}})) {
            for verdict in ["accept", "decline"] {
                let (done, questions) =
                    client.converse("ask", sampling(), |question| match question["params"]["message"].as_str() {
                        None => sample(question),
                        Some(text) if text.contains("Sampled.") => json!({"action": verdict}),
                        Some(_) => json!({"action": "accept", "content": {"text1": "Edited."}}),
                    });
                assert_eq!(questions[0]["params"]["requestedSchema"]["properties"]["text1"]["default"], "Summarise.");
                assert_eq!(
                    (questions.len(), &questions[1]["params"]["messages"][0]["content"]["text"]),
                    (3, &json!("Edited."))
                );
                assert_eq!(text_of(&done).contains("Sampled."), verdict == "accept", "{done}");
            }
        }
    });
}
