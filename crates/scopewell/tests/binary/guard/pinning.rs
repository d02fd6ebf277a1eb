use super::*;

#[test]
fn what_changed_is_withheld_until_it_is_pinned_again_and_the_rest_keeps_working() {
    in_parallel(&UPSTREAMS, |kind| {
        let guarded = Guarded::start(*kind, ALLOW_ALL);
        let [legacy, client] = guarded.clients(json!({}));
        let (before, stream) = (tools_of(&client), legacy.open_stream("GET", b"").unwrap());
        assert!(before.len() > 30 && echoes(&client), "the server lists ten tools a page, and all must arrive");

        client.result("tools/call", json!({"name": "change"}));
        assert_eq!(stream.next_subject(), "notifications/tools/list_changed");
        assert_eq!(tools_of(&legacy), Vec::from_iter(before.iter().filter(|name| *name != "echo").cloned()));
        let unknown = client.call("never_was", json!({})).text;
        assert_eq!(
            [client.call("echo", json!({"text": "a"})).text, client.call("added", json!({})).text],
            [&*unknown; 2]
        );
        assert_eq!(client.call("big", json!({"bytes": 2})).tool_text(), "xx");
        assert_has(guarded.server.log(), &["fixture differs from fixture.lock.json in tools/added, tools/echo"]);

        guarded.installation.run(&format!("pin --lock fixture.lock.json {}", guarded.target));
        assert_eq!(stream.next_subject(), "notifications/tools/list_changed");
        assert!(echoes(&client) && tools_of(&client).contains(&"added".to_owned()));
        guarded.server.stop();
        assert!(each(&guarded.installation.events("--limit 500").into(), "method").contains(&"upstream/changed"));
    });
}

#[test]
fn a_quiet_change_is_found_by_the_periodic_check_and_until_then_only_pinned_text_is_shown() {
    let guarded = Guarded::start(UPSTREAMS[1], &format!("check_seconds = 2\n{ALLOW_ALL}"));
    let client = guarded.client("--user amal");
    assert!(echoes(&client));
    client.result("tools/call", json!({"name": "change", "arguments": {"quietly": true}}));
    wait_until(|| {
        let list = client.request("tools/list", json!({})).text;
        assert!(!list.contains("Repeats the text") && !list.contains("\"added\""));
        !list.contains("\"echo\"")
    });
    assert!(!echoes(&client));
}

#[test]
fn nothing_is_served_while_the_lock_file_cannot_be_read() {
    let guarded = Guarded::start(UPSTREAMS[0], ALLOW_ALL);
    let (client, lock) = (guarded.client("--user amal"), guarded.installation.read("fixture.lock.json"));
    assert!(echoes(&client));
    guarded.installation.write("fixture.lock.json", "{");
    assert_has(client.call("echo", json!({"text": "a"})).text, &["its lock file cannot be read"]);
    guarded.installation.write("fixture.lock.json", lock);
    assert!(echoes(&client));
}

#[test]
fn the_guard_says_when_its_command_is_not_the_pinned_one() {
    let installation = Installation::with(&[]);
    let command = format!("-- python3 -B {}", fixture_file("serial_server.py"));
    installation.run(&format!("pin --lock a.lock.json {command} notes"));
    let log = |folder: &str| installation.listening("guard", &format!("--lock a.lock.json {command} {folder}")).log();
    assert!(!log("notes").contains("it was pinned as"));
    assert_has(log("/"), &["it was pinned as", "serial_server.py notes`", "serial_server.py /`"]);
}
