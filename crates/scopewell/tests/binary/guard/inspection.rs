//! What is taken out of a server's words, and what a session has read.

use super::*;

const SECRET: &str = "c0rrect-horse/battery";

#[test]
fn the_secret_that_the_gateway_gave_never_comes_back() {
    in_parallel(&UPSTREAMS[1..3], |kind| {
        let setting = if kind.0 == "http" { "credential.secret.file" } else { "environment.SETTING.file" };
        let installation = Installation::with(&[("secret", SECRET)]);
        let guarded = Guarded::within(installation, *kind, &format!("{setting} = 'secret'\n{ALLOW_ALL}"));
        for client in guarded.clients(json!({"elicitation": {}})) {
            let described = client.call("whoami", json!({})).text;
            assert!(guarded.last_seen().to_string().contains(SECRET) && described.contains("[redacted]"));
            let form = json!({"message": SECRET, "requestedSchema": {"type": "object", "properties": {}}});
            let request = json!({"request": {"method": "elicitation/create", "params": form}});
            let (_, questions) = client.converse("ask", request, |_| json!({"action": "decline"}));
            assert_has(&questions[0], &["[redacted]"]);
            let disguised = client.call("echo", json!({"text": SECRET.replace('-', "\u{200B}-")}));
            assert_eq!(disguised.tool_text(), "[redacted]");
            assert!(![described, questions[0].to_string()].concat().contains("horse"));
        }
        assert_has(json!(guarded.installation.events("")), &["a credential was redacted"]);
    });
}

#[test]
fn a_variable_that_is_only_passed_on_comes_back_unless_it_looks_like_a_secret() {
    let guarded = Guarded::start(UPSTREAMS[0], ALLOW_ALL);
    let mut command = guarded.command_on_stdio("--env REGION --env CRM_TOKEN");
    let mut session = StdioSession::start(command.env("REGION", "middle-east").env("CRM_TOKEN", SECRET));
    let seen = session.ask("tools/call", json!({"name": "whoami"}));
    let seen = &seen["result"]["structuredContent"]["environment"];
    assert_eq!([&seen["REGION"], &seen["CRM_TOKEN"]], ["middle-east", "[redacted]"]);
}

#[test]
fn a_rule_can_redact_or_refuse_a_credential_in_a_result() {
    let rule = |user, treatment| format!("{ALLOW_ALL}users = ['{user}']\ncredentials_in_results = '{treatment}'\n");
    let guarded = Guarded::start(UPSTREAMS[0], &(rule("amal", "redact") + &rule("badr", "refuse") + ALLOW_ALL));
    let [amal, badr, dana] = ["amal", "badr", "dana"].map(|user| guarded.client(&format!("--user {user}")));
    let file = json!({"text": "HOST=db\nDB_PASSWORD=hunter2hunter\n"});
    assert_eq!(dana.tool("echo", file.clone()), file);
    assert_eq!(amal.tool("echo", file.clone())["text"], "HOST=db\nDB_PASSWORD=[redacted]\n");
    assert!(echoes(&badr));
    assert_has(badr.refusal("echo", file), &["withheld", "The call was made"]);
    assert_has(json!(guarded.installation.events("--user badr --outcome denied")), &["credential in result"]);
}

#[test]
fn once_a_session_has_read_both_kinds_of_content_a_call_that_can_send_needs_confirmation() {
    let rule = |tool, [untrusted, private, sends]: [bool; 3]| {
        format!(
            "[[allow]]\ntools = ['{tool}']\nreads_untrusted = {untrusted}\nreads_private = {private}\nsends_data = {sends}\n"
        )
    };
    let rules = rule("fetch", [true, false, true]) + &rule("echo", [false, true, false]);
    let guarded = Guarded::start(UPSTREAMS[0], &format!("confirm_when_exposed = true\n{rules}"));
    let questions = |client: &Client| {
        let (response, questions) = client.converse("fetch", json!({"url": "https://example.com"}), |_| confirmation());
        assert_eq!(text_of(&response), "https://example.com");
        questions
    };
    let [session, modern] = guarded.clients(json!({"elicitation": {}}));
    for client in [&session, &modern] {
        assert!(questions(client).is_empty() && questions(client).is_empty());
        assert!(echoes(client));
        assert_has(&questions(client)[0], &["has read untrusted content and private data"]);
        assert!(echoes(client));
    }
    assert!(questions(&guarded.client("--user amal")).is_empty());
    assert_has(modern.able(json!({})).refusal("fetch", json!({"url": "a"})), &["needs a person's confirmation"]);
}
