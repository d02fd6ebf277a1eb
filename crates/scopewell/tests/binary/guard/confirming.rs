//! Confirming a call outside the client that made it.

use std::io::Write;
use std::process::Stdio;

use super::*;

fn write(client: &Client, text: &str) -> Reply {
    client.call("write", json!({"text": text}))
}

#[test]
fn a_person_confirms_that_exact_call_once_on_a_console_page() {
    let guarded = Guarded::start(UPSTREAMS[0], CONFIRMING);
    let Guarded { installation, server, .. } = &guarded;
    let [agents, own, other] = ["amal", "amal", "badr"].map(|user| installation.key(&format!("--user {user}")));
    let agent = server.client(&agents);
    let text = "<b>one</b>\u{202E}";
    let page = link_in(write(&agent, text).tool_text(), &server.origin);
    assert_eq!(link_in(write(&agent, text).tool_text(), &server.origin), page);

    let person = Person::with_key(&server.origin, &own);
    let shown = person.get(&page);
    assert!(shown.text.contains("one&#60;/b&#62;") && !shown.text.contains(['\u{202E}']), "{shown:?}");
    assert_has(person.sending("accept-language", "ar").get(&page).text, &["dir=\"rtl\""]);
    let for_pages = installation.key("--user amal --language ar");
    for (key, status) in [(&agents, 403), (&other, 404), (&for_pages, 404)] {
        let stranger = Person::with_key(&server.origin, key);
        assert_eq!([stranger.get(&page).status, stranger.answer_call(&page, "allow").status], [status; 2]);
    }
    let with_header = Person::stranger(&server.origin).sending("authorization", &format!("Bearer {}", own.secret));
    assert_eq!(with_header.get(&page).status, 401);
    assert_eq!(
        person.post("/console/confirm", &[("id", page.rsplit('=').next().unwrap()), ("answer", "allow")]).status,
        403
    );
    assert!(write(&agent, text).json["result"]["isError"] == true && guarded.writes().is_empty());

    assert_has(person.answer_call(&page, "allow").text, &["allowed, once"]);
    for (client, text) in [(&agent, "two"), (&server.client(&own), text)] {
        assert_eq!(write(client, text).json["result"]["isError"], true);
    }
    assert_eq!(write(&agent, text).tool_text(), "written");
    let again = link_in(write(&agent, text).tool_text(), &server.origin);
    assert_has(person.answer_call(&again, "deny").text, &["refused"]);
    assert_eq!([person.get(&page).status, person.answer_call(&again, "allow").status], [404; 2]);
    assert!(write(&agent, text).json["result"]["isError"] == true && guarded.writes() == format!("{text}\n"));

    let answers = installation.events("").into_iter().filter(|event| event["method"] == "upstream/confirm");
    let answers = answers.map(|event| (event["credential"] == own.id, event["outcome"].as_str().unwrap().to_owned()));
    assert_eq!(Vec::from_iter(answers), [(true, "allowed".to_owned()), (true, "denied".to_owned())]);
}

#[test]
fn a_console_rule_restrains_whoever_holds_only_the_agents_key() {
    let installation = Installation::with(&[("data/config.toml", "server.sign_in = true")]);
    let guarded = Guarded::within(installation, UPSTREAMS[0], &format!("{CONFIRMING}confirm = 'console'"));
    let origin = &guarded.server.origin;
    let [agents, own] = [(); 2].map(|()| guarded.installation.key("--user amal"));
    // A token is no way round: it rests on the key.
    for secret in [agents.secret.clone(), token_behind(origin, &agents)] {
        let client = guarded.server.bearing(&secret).able(json!({"elicitation": {}}));
        let (refused, questions) = client.converse("write", json!({"text": "a"}), |_| confirmation());
        let page = link_in(text_of(&refused), origin);
        assert!(questions.is_empty() && Person::with_key(origin, &agents).answer_call(&page, "allow").status == 403);
        assert_eq!(write(&client, "a").json["result"]["isError"], true);
        Person::with_key(origin, &own).answer_call(&page, "allow");
        assert_eq!(write(&client, "a").tool_text(), "written");
    }
}

#[test]
fn on_stdio_a_person_confirms_in_a_terminal_and_a_pipe_cannot() {
    let guarded = Guarded::start(UPSTREAMS[0], CONFIRMING);
    let mut session = guarded.on_stdio("");
    let mut write =
        || text_of(&session.ask("tools/call", json!({"name": "write", "arguments": {"text": "a"}}))).to_owned();
    let command = write().split('`').nth(1).unwrap().replace("scopewell ", "");
    assert_has(guarded.installation.fail(&command), &["run write with", "only a person"]);
    assert_has(write(), &["needs a person's confirmation"]);

    let mut terminal = guarded.installation.program("python3");
    terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", env!("CARGO_BIN_EXE_scopewell")]);
    let mut terminal = terminal.args(command.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    terminal.stdin.as_mut().unwrap().write_all(b"y\n").unwrap();
    assert_has(String::from_utf8_lossy(&terminal.wait_with_output().unwrap().stdout), &["Allowed, once"]);
    assert_eq!((write(), guarded.writes()), ("written".to_owned(), "a\n".to_owned()));
}
