use super::*;

const REVIEWING: &str = "sampling = { max_tokens = 50, review = true }\n[[allow]]\ntools = ['*']\n";

fn accept(_: &Value) -> Value {
    confirmation()
}

/// What a client may send with no person having said yes.
fn answers_short_of_yes() -> [Value; 4] {
    [
        json!({"action": "accept"}),
        json!({"action": "accept", "content": {}}),
        json!({"action": "accept", "content": {"confirm": false}}),
        json!({"action": "accept", "content": {"confirm": "true"}}),
    ]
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
        assert_has(client.refusal("write", json!({"text": "no"})), &["/console/confirm?id="]);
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
        let answer = json!({"jsonrpc": "2.0", "id": stream.next().unwrap()["id"], "result": confirmation()});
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
                        Some(text) if text.contains("Sampled.") => {
                            json!({"action": verdict, "content": {"confirm": true}})
                        }
                        Some(_) => json!({"action": "accept", "content": {"text1": "Edited.", "confirm": true}}),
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

/// Answers sampling with a sample, and each form with yes.
fn agree(question: &Value) -> Value {
    if question["method"] == "sampling/createMessage" { sample(question) } else { confirmation() }
}

#[test]
fn each_form_of_the_gateways_own_requires_a_box_that_begins_unticked() {
    let guarded = Guarded::start(UPSTREAMS[0], REVIEWING);
    for client in guarded.clients(json!({"sampling": {}, "elicitation": {}})) {
        let (_, of_write) = client.converse("write", json!({"text": "yes"}), agree);
        let (_, of_sampling) = client.converse("ask", sampling(), agree);
        for form in [&of_write[0], &of_sampling[0], &of_sampling[2]] {
            let schema = &form["params"]["requestedSchema"];
            let field = &schema["properties"]["confirm"];
            assert!(field["type"] == "boolean" && field["default"] == false, "no unticked box in {schema}");
            assert!(schema["required"].as_array().is_some_and(|names| names.contains(&json!("confirm"))), "{schema}");
        }
    }
}

#[test]
fn a_write_does_not_run_on_an_acceptance_that_lacks_an_explicit_true() {
    let guarded = Guarded::start(UPSTREAMS[0], CONFIRMING);
    for client in guarded.clients(json!({"elicitation": {}})) {
        assert_eq!(text_of(&client.converse("write", json!({"text": "yes"}), accept).0), "written");
        for answer in answers_short_of_yes() {
            let (refused, _) = client.converse("write", json!({"text": "no"}), |_| answer.clone());
            assert_eq!(refused["result"]["isError"], true, "{answer} ran the write");
        }
    }
    assert_eq!(guarded.writes(), "yes\nyes\n");
    let denials = json!(guarded.installation.events("--user amal --outcome denied"));
    assert_eq!(each(&denials, "detail"), ["not confirmed"; 8]);
}

#[test]
fn neither_review_of_sampling_passes_on_an_acceptance_that_lacks_an_explicit_true() {
    let guarded = Guarded::start(UPSTREAMS[0], REVIEWING);
    for client in guarded.clients(json!({"sampling": {}, "elicitation": {}})) {
        assert_has(client.converse("ask", sampling(), agree).0, &["Sampled."]);
        for answer in answers_short_of_yes() {
            let (_, questions) = client.converse("ask", sampling(), |_| answer.clone());
            assert_eq!(questions.len(), 1, "{answer} sent the prompt to the model");

            let (done, questions) = client.converse("ask", sampling(), |question| {
                let shows_the_sample = question.to_string().contains("Sampled.");
                if shows_the_sample { answer.clone() } else { agree(question) }
            });
            assert_eq!(questions.len(), 3);
            assert!(!done.to_string().contains("Sampled."), "{answer} gave the server the model's answer");
        }
    }
}

#[test]
fn a_server_gets_only_the_answers_that_it_asked_for() {
    let guarded = Guarded::start(UPSTREAMS[0], ALLOW_ALL);
    let client = guarded.client("--user amal").able(json!({"elicitation": {}}));
    let answer = |city: &str| json!({"action": "accept", "content": {"city": city}});
    let mut params = json!({"name": "ask_and_note", "arguments": form("city")});
    let asked = client.result("tools/call", params.clone());
    params["requestState"] = asked["requestState"].clone();
    params["inputResponses"] = json!({"request": answer("Tunis"), "unasked": answer("under another key")});
    assert_eq!(client.result("tools/call", params)["structuredContent"]["answer"], answer("Tunis"));

    let inputs = json!({"request": answer("with no state")});
    client.request("tools/call", json!({"name": "ask_and_note", "arguments": form("city"), "inputResponses": inputs}));
    let received = guarded.writes();
    assert_has(&received, &["Tunis"]);
    let unasked =
        Vec::from_iter(["under another key", "with no state"].into_iter().filter(|city| received.contains(city)));
    assert!(unasked.is_empty(), "the server got the answers {unasked:?}");
}

#[test]
fn a_server_that_asks_one_question_in_every_round_is_stopped_within_32_rounds() {
    let guarded = Guarded::start(UPSTREAMS[0], ALLOW_ALL);
    let client = guarded.client("--user amal").able(json!({"elicitation": {}}));
    let rounds = std::cell::Cell::new(0);
    let (stopped, _) = client.converse("ask_for_ever", form("city"), |_| {
        rounds.set(rounds.get() + 1);
        assert!(rounds.get() <= 32, "the server could still ask in round 33");
        json!({"action": "accept", "content": {"city": "Tunis"}})
    });
    assert!(rounds.get() > 2, "{stopped}");
    assert_has(stopped, &["too many questions"]);
}
