use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;

const LIST_CHANGED: &str = "notifications/resources/list_changed";

#[test]
fn a_reader_is_told_of_changes_to_their_own_pages_and_of_no_others() {
    for era in [MODERN, LEGACY] {
        let (installation, server) = handbook();
        let member = server.client(&installation.key("--user m")).speaking(era).listen(&[BILLING]);
        let staff =
            server.client(&installation.key("--user s --group staff")).speaking(era).listen(&[BILLING, SALARIES]);
        let publish = |file: &str, text: &str| {
            installation.write(&format!("handbook/v2/en/{file}.md"), text);
            installation.run("publish handbook --project handbook --visibility mixed");
        };
        publish("staff/salaries", "---\ngroups: [staff]\n---\n# Pay\n");
        assert_eq!([staff.next_subject(), staff.next_subject()], [SALARIES, LIST_CHANGED]);
        publish("untranslated", "# Only in English\n\nNew words, in a page that nobody follows.\n");
        publish("billing", "# Billing\n\nInvoices come weekly.\n");
        let mut first = member.next().unwrap();
        assert_eq!(first["params"].as_object_mut().unwrap().remove("_meta").is_some(), era == MODERN);
        assert_eq!(
            first,
            json!({"jsonrpc": "2.0", "method": "notifications/resources/updated", "params": {"uri": BILLING}})
        );
        publish("new", "# New\n");
        assert_eq!(member.next_subject(), LIST_CHANGED);
        let events = json!(installation.events("--user m"));
        assert_eq!(each(&events, "method").iter().filter(|method| method.starts_with("notifications/")).count(), 2);
    }
}

#[test]
fn a_hidden_page_cannot_be_subscribed_to_and_looks_like_a_missing_one() {
    let (installation, server) = handbook();
    let client = server.client(&installation.key("--user m"));
    let stream = client
        .try_listen(&json!({"resourceSubscriptions": [BILLING, SALARIES, "file:///etc"], "toolsListChanged": true}))
        .unwrap();
    assert_eq!(stream.next().unwrap()["params"]["notifications"], json!({"resourceSubscriptions": [BILLING]}));
    assert_eq!(installation.events("--outcome denied")[0]["target"], SALARIES);
    let session = client.speaking(LEGACY).in_session();
    let subscribe = |uri: &str| session.request("resources/subscribe", json!({"uri": uri}));
    assert!(subscribe(BILLING).json["result"].is_object() && subscribe(SALARIES).json["error"].is_object());
    assert_eq!(subscribe(SALARIES).text, subscribe(&format!("{SALARIES}-not")).text);
    server.stop();
    assert_eq!(stream.next().unwrap()["result"]["resultType"], "complete");
}

#[test]
fn a_session_is_its_owners_alone_works_on_any_process_and_ends_when_deleted() {
    let (installation, server) = handbook();
    let session = server.client(&installation.key("--user m")).speaking(LEGACY).in_session();
    let thief = session.header("authorization", &format!("Bearer {}", installation.key("--user other").secret));
    assert_eq!(
        (thief.read(BILLING).status, thief.open_stream("GET", b"").err(), thief.send("DELETE", b"").unwrap().status),
        (404, Some(404), 404)
    );

    let second = installation.serve("");
    let stream = session.at(format!("{}/mcp", second.origin)).open_stream("GET", b"").unwrap();
    for (method, uri) in [("subscribe", BILLING), ("subscribe", INSTALL), ("unsubscribe", BILLING)] {
        session.result(&format!("resources/{method}"), json!({"uri": uri}));
    }
    installation.write("handbook/v2/en/billing.md", "# Billing\n");
    installation.write("handbook/v2/en/install.md", "# Install\n");
    installation.run("publish handbook --project handbook");
    assert_eq!(stream.next_subject(), INSTALL);
    assert_eq!(
        (session.send("DELETE", b"").unwrap().status, stream.next(), session.read(BILLING).status),
        (204, None, 404)
    );

    let session = server.client(&installation.key("--user m")).speaking(LEGACY).in_session();
    ["user disable m", "user enable m"].iter().for_each(|command| drop(installation.run(command)));
    assert_eq!(session.read(BILLING).status, 404);
}

#[test]
fn a_stream_ends_with_its_token() {
    let issuer = Issuer::start();
    let (installation, _) = handbook();
    installation.write("data/config.toml", issuer.config("corp", "tenant = 'default'"));
    let server = installation.serve("");
    assert!(issuer.client(&server, json!({})).opens(BILLING));
    assert_eq!(issuer.client(&server, json!({"exp": seconds_from_now(5)})).listen(&[BILLING]).next(), None);
}

#[test]
fn streams_and_their_pages_are_capped() {
    let (installation, server) = handbook();
    let [first, second, other] =
        ["m", "m", "other"].map(|user| server.client(&installation.key(&format!("--user {user}"))));
    let too_many =
        first.request("subscriptions/listen", json!({"notifications": {"resourceSubscriptions": vec![BILLING; 101]}}));
    assert_has(too_many.text, &["at most 100"]);
    let _open: Vec<_> = (0..100).map(|_| first.listen(&[BILLING])).collect();
    assert_eq!((second.try_listen(&json!({})).err(), other.try_listen(&json!({})).err()), (Some(429), None));
}

#[test]
fn subscriptions_work_on_stdio_in_both_eras() {
    let (installation, _) = handbook();
    let key = installation.key("--user m");
    let mut command = installation.command("serve --stdio");
    let mut server = Process(
        command.env("SCOPEWELL_KEY", &key.secret).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
    );
    let mut input = server.0.stdin.take().unwrap();
    let mut output = BufReader::new(server.0.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let meta =
        json!({"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}});
    for (id, method, params) in [
        (1, "initialize", json!({"protocolVersion": LEGACY})),
        (2, "resources/subscribe", json!({"uri": BILLING})),
        (3, "subscriptions/listen", json!({"_meta": meta, "notifications": {"resourceSubscriptions": [BILLING]}})),
    ] {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})).unwrap();
        assert!(output.next().unwrap()["error"].is_null());
    }
    installation.write("handbook/v2/en/billing.md", "# Billing\n");
    installation.run("publish handbook --project handbook --visibility mixed");
    assert!(output.by_ref().take(2).all(|message| message["params"]["uri"] == BILLING));
    installation.run(&format!("key revoke {}", key.id));
    assert_eq!(output.next().unwrap()["id"], 3);
}
