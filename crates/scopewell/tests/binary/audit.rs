//! What the log holds, and what it never holds.

mod lookups;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn one_schema_covers_reads_denials_notifications_and_admin_actions() {
    let (installation, server) = handbook();
    let key = installation.key("--user reader --client helpdesk");
    let client = server.client(&key).speaking(LEGACY);
    client.search("monthly");
    client.read(SALARIES);
    assert_eq!(
        client.send("POST", br#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#).unwrap().status,
        202
    );
    client.header("authorization", "Bearer wrong").read(BILLING);
    installation.run(&format!("key revoke {}", key.id));
    installation.events("");

    let events = Value::from(installation.events(""));
    let summary: Vec<_> =
        each(&events, "method").into_iter().zip(each(&events, "outcome")).map(|(a, b)| format!("{a} {b}")).collect();
    let expected = "publish allowed, key/create allowed, user/add allowed, tools/call allowed, resources/read denied, \
        notifications/initialized allowed, resources/read denied, key/revoke allowed, audit/query allowed";
    assert_eq!(summary.join(", "), expected);
    let fields = "time correlation session tenant user client credential method tool target project deployment outcome results policy micros";
    for event in events.as_array().unwrap() {
        fields.split(' ').for_each(|field| assert!(event.get(field).is_some(), "{field} is not in {event}"));
    }
    let search = &events[3];
    assert_eq!(
        [&search["user"], &search["client"], &search["credential"], &search["tool"]],
        ["reader", "helpdesk", &key.id, "search_pages"]
    );
    assert_eq!(search["results"], json!([BILLING]));
    assert_has(&search["deployment"], &["dep_"]);
}

#[test]
fn no_page_text_query_or_secret_is_in_any_log() {
    let (installation, server) = handbook_on_sqlite();
    let key = installation.key("--user staff --group staff");
    let client = server.client(&key).speaking(LEGACY);
    assert!(client.opens(SALARIES));
    assert_eq!([client.search("marmalade planted"), client.search("marmalade planted")], [[SALARIES]; 2]);
    client.read("https://files.example/planted?signature=planted");
    client.call("planted", json!({"planted": "planted"}));
    client.call("search_pages", json!({"query": "a", "project": "planted"}));
    client.request("planted", json!({}));
    client.send("POST", b"{\"planted").unwrap();
    client.header("authorization", "Bearer planted").read(BILLING);
    installation.fail(&format!("key revoke {}", key.secret));

    let events = installation.events("");
    let logs = Value::from(events.clone()).to_string() + &server.log();
    assert_has(&logs, &[SALARIES]);
    ["marmalade", "planted", &key.secret].iter().for_each(|marker| assert!(!logs.contains(marker), "{marker}"));
    let queries: Vec<_> =
        events.iter().filter(|event| event["tool"] == "search_pages").map(|event| &event["target"]).collect();
    assert!(queries[0] == queries[1] && queries[1] != queries[2], "the same query has the same hash");
    for file in std::fs::read_dir(installation.path("data")).unwrap() {
        let stored = String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!stored.contains(&key.secret) && !stored.contains("planted"));
    }
}

#[test]
fn identifiers_that_the_operator_marks_are_hashed_and_can_still_be_asked_for() {
    let installation = Installation::with(&HANDBOOK);
    installation.write("data/config.toml", "[audit.redact]\nfields = [\"user\"]\npatterns = [\"salar\\\\w+\"]\n");
    installation.run("publish handbook --project handbook");
    let server = installation.serve("");
    assert!(server.client(&installation.key("--user someone@corp.example --group staff")).opens(SALARIES));
    assert_eq!(installation.events("--user someone@corp.example").len(), 2);
    let log = installation.run("audit query").to_string();
    assert_has(&log, &["docs://handbook/v2/en/staff/hmac:"]);
    assert!(!log.contains("someone") && !log.contains("salaries"), "{log}");
}

#[test]
fn a_query_selects_by_user_time_and_count() {
    let (installation, server) = handbook();
    let client = server.client(&installation.key("--user reader"));
    [INSTALL, BILLING, SALARIES].iter().for_each(|uri| drop(client.read(uri)));
    let targets =
        |flags: &str| each(&installation.events(&format!("--user reader {flags}")).into(), "target").join(" ");
    let second = installation.events("--user reader")[1]["time"].as_str().unwrap().to_owned();
    assert_eq!(targets("--since yesterday --until today"), [INSTALL, BILLING, SALARIES].join(" "));
    assert_eq!(targets(&format!("--since {second}")), [BILLING, SALARIES].join(" "));
    assert_eq!(targets(&format!("--until {second}")), INSTALL);
    assert_eq!(targets("--limit 1"), SALARIES);
    assert_has(installation.show("audit query --outcome denied"), &["denied", "reader", SALARIES]);
}

#[test]
fn a_flood_of_refusals_is_counted() {
    let (installation, server) = handbook();
    let stranger = server.anonymous("default").header("authorization", "Bearer wrong");
    (0..500).for_each(|_| assert_eq!(stranger.read(INSTALL).status, 401));
    server.stop();
    let events = installation.events("--outcome denied");
    assert!(events.len() < 250);
    assert_eq!(events.iter().map(|event| event["count"].as_u64().unwrap()).sum::<u64>(), 500);
}

#[test]
fn verify_names_an_edited_or_missing_record() {
    for (tampering, record) in [
        ("UPDATE audit_events SET body = replace(body, 'billing', 'install') WHERE id = 5", 5),
        ("UPDATE audit_events SET user_name = 'other' WHERE id = 5", 5),
        ("DELETE FROM audit_events WHERE id = 5", 6),
    ] {
        let (installation, server) = handbook();
        let client = server.client(&installation.key("--user reader"));
        (0..4).for_each(|_| drop(client.read(BILLING)));
        installation.run("audit verify");
        installation.sql(tampering);
        let report: Value = serde_json::from_slice(&installation.exit(1, "audit verify --json").stdout).unwrap();
        assert_eq!(report["fault"]["record"], record, "{tampering}");
    }
}

#[test]
fn a_secret_in_a_uri_and_a_redacted_project_are_in_no_event() {
    let installation = Installation::with(&HANDBOOK);
    assert_has(installation.fail("audit verify"), &["there is no database"]);
    installation.write("data/config.toml", "[audit.redact]\nfields = ['project']");
    installation.run("publish handbook --project handbook");
    let (server, key) = (installation.serve(""), installation.key("--user u --project handbook"));
    assert!(server.client(&key).opens(BILLING) && !server.client(&key).opens(&format!("{BILLING}/{}", key.secret)));
    assert!(!server.anonymous("invented").opens(BILLING));
    let events = installation.events("");
    assert_eq!(events.iter().filter(|event| event["user"].is_null()).count(), 2);
    let log = serde_json::Value::from(events).to_string();
    assert!(log.contains("/v2/en/billing") && !log.contains("handbook") && !log.contains(&key.secret), "{log}");
}
