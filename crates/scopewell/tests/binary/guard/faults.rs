use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::*;

fn is_ready(server: &Server) -> bool {
    Client::new(format!("{}/readyz", server.origin), None).send("GET", b"").unwrap().status == 200
}

#[test]
fn a_result_arrives_whole_up_to_the_limit_and_cleaned() {
    in_parallel(&[UPSTREAMS[1], UPSTREAMS[2]], |kind| {
        let guarded = Guarded::start(*kind, &format!("max_result_mib = 11\n{ALLOW_ALL}"));
        let client = guarded.client("--user amal");
        assert_eq!(client.call("big", json!({"bytes": 10 << 20})).tool_text().len(), 10 << 20);
        assert_has(client.call("big", json!({"bytes": 12 << 20})).text, &["larger than 11534336 bytes"]);
        assert_eq!(client.tool("echo", json!({"text": "a\u{E0041}\u{202E}b\r\n"})), json!({"text": "ab\r\n"}));
    });
}

#[test]
fn a_dead_child_shows_is_replaced_and_its_call_is_not_repeated() {
    let script =
        format!("test -e broken && exit 1\nexec python3 -B {} stdio legacy", fixture_file("fixture_server.py"));
    let installation = Installation::with(&[("start.sh", &script), ("policy.toml", ALLOW_ALL)]);
    installation.run("pin --lock a.lock.json -- sh start.sh");
    let server = installation.listening("guard", "--lock a.lock.json --policy policy.toml -- sh start.sh");
    let client = server.client(&installation.key("--user amal"));
    wait_until(|| is_ready(&server));
    assert!(echoes(&client));

    installation.write("broken", "");
    assert_has(client.call("write_and_die", json!({"text": "once"})).text, &["process ended", "may have had effect"]);
    assert!(!is_ready(&server) && !echoes(&client) && !is_ready(&server));
    std::fs::remove_file(installation.path("broken")).unwrap();
    wait_until(|| is_ready(&server));
    assert!(echoes(&client));
    assert_eq!(installation.read("writes.txt"), "once\n");
}

#[test]
fn a_call_whose_connection_breaks_is_not_repeated() {
    let guarded = Guarded::start(UPSTREAMS[3], ALLOW_ALL);
    let reply = guarded.client("--user amal").call("write_and_die", json!({"text": "once"}));
    assert_eq!((&reply.json["error"]["code"], &*guarded.writes()), (&json!(-32603), "once\n"));
    assert!(!reply.text.contains(guarded.upstream.unwrap().url.split('/').nth(2).unwrap()));
}

#[test]
fn a_slow_call_ends_at_its_time_limit_and_is_cancelled() {
    let guarded =
        Guarded::start(UPSTREAMS[0], &format!("[[allow]]\ntools = ['wait']\ntimeout_seconds = 1\n{ALLOW_ALL}"));
    assert_has(guarded.client("--user amal").call("wait", json!({})).text, &["within 1 seconds"]);
    wait_until(|| guarded.installation.path("cancelled").exists());
}

#[test]
fn an_expired_upstream_session_is_begun_again_with_its_subscriptions() {
    let guarded = Guarded::start(UPSTREAMS[3], ALLOW_ALL);
    let client = guarded.client("--user amal");
    let stream = client.listen_without_list(&[WATCHED]);
    client.result("tools/call", json!({"name": "forget_sessions"}));
    assert_eq!(client.call("write", json!({"text": "once"})).tool_text(), "written");
    assert_eq!(guarded.writes(), "once\n");
    let heard = std::thread::spawn(move || stream.next_subject());
    wait_until(|| client.call("touch", json!({"uri": WATCHED})).status == 200 && heard.is_finished());
    assert_eq!(heard.join().unwrap(), WATCHED);
}

#[test]
fn a_call_that_fails_like_an_expired_session_is_not_sent_again() {
    let guarded = Guarded::start(UPSTREAMS[3], ALLOW_ALL);
    let client = guarded.client("--user amal");
    for status in [400, 401, 404] {
        client.call("write_and_refuse", json!({"text": status.to_string(), "status": status}));
    }
    assert_eq!(guarded.writes(), "400\n401\n404\n");
}

#[test]
fn no_process_outlives_the_gateway() {
    let guarded = Guarded::start(UPSTREAMS[1], ALLOW_ALL);
    let mut families = vec![guarded.client("--user amal").tool("spawn", json!({}))];
    assert!(runs(&families[0]["pid"]) && runs(&families[0]["grandchild"]));
    guarded.server.stop();

    for signal in [None, Some("-TERM"), Some("-HUP")] {
        let mut command = guarded.installation.command(&format!("guard --lock fixture.lock.json {}", guarded.target));
        let mut gateway = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let mut input = gateway.0.stdin.take().unwrap();
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "spawn"}}))
            .unwrap();
        // A call that is in flight when the input ends is still answered.
        let _open_input = signal.is_some().then_some(input);
        let reply = BufReader::new(gateway.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        families.push(serde_json::from_str::<Value>(&reply).unwrap()["result"]["structuredContent"].take());
        signal.map(|signal| {
            guarded.installation.program("kill").arg(signal).arg(gateway.0.id().to_string()).status().unwrap()
        });
        assert!(gateway.0.wait().unwrap().success());
    }
    for pid in families.iter().flat_map(|family| [&family["pid"], &family["grandchild"]]) {
        assert!(pid.is_u64());
        wait_until(|| !runs(pid));
    }
}

#[test]
fn upstreams_are_served_side_by_side_and_one_that_is_down_harms_no_other() {
    let installation = Installation::with(&HANDBOOK);
    let (script, gone) =
        (fixture_file("fixture_server.py"), installation.fixture("fixture_server.py", &["http", "both"]).url);
    installation.run("publish handbook --project handbook");
    installation.run(&format!("pin --lock data/a.lock.json -- python3 -B {script} stdio both"));
    let upstream = |name: &str, target: String| {
        format!("[upstream.{name}]\nlock = 'a.lock.json'\n{target}\n[[upstream.{name}.allow]]\ntools = ['echo']\n")
    };
    let working = upstream("up", format!("command = ['python3', '-B', '{script}', 'stdio', 'both']"));
    installation.write("data/config.toml", working + &upstream("down", format!("url = '{gone}'")));
    let server = installation.serve("");
    let (docs, at) =
        (server.client(&installation.key("--user amal")), |name: &str| format!("{}/mcp/{name}", server.origin));

    assert_has(docs.at(at("down")).call("echo", json!({"text": "a"})).text, &["cannot be reached"]);
    assert!(echoes(&docs.at(at("up"))) && docs.opens(INSTALL) && !echoes(&docs) && is_ready(&server));
    let session = docs.at(at("up")).speaking(LEGACY).in_session();
    assert!(echoes(&session));
    assert_eq!([at("down"), docs.url.clone()].map(|url| session.at(url).request("ping", json!({})).status), [404; 2]);
    let outsider = server.client(&installation.key("--user badr --project handbook"));
    assert_eq!(
        outsider.at(at("up")).request("tools/list", json!({})).text,
        outsider.at(at("none")).request("tools/list", json!({})).text
    );
    installation.run(r#"policy explain up --user amal --tool echo --arguments {"text":"a"}"#);
}

#[test]
fn a_confirmed_write_that_got_401_is_not_sent_again_when_the_listing_fails_in_another_way() {
    // To the fixture, 0 is a broken connection.
    let cases = [(UPSTREAMS[2], 500), (UPSTREAMS[2], 0), (UPSTREAMS[3], 500), (UPSTREAMS[3], 0)];
    in_parallel(&cases, |&(kind, listings)| {
        let guarded = Guarded::start(kind, "[[allow]]\ntools = ['*']\nconfirm = true");
        let client = guarded.client("--user amal").able(json!({"elicitation": {}}));
        client.converse("write", json!({"text": "first"}), |_| confirmation());
        let arguments = json!({"text": "once", "status": 401, "listings": listings});
        client.converse("write_and_refuse", arguments, |_| confirmation());
        assert_eq!(guarded.writes(), "first\nonce\n", "{kind:?}, with listings that get {listings}");
    });
}
