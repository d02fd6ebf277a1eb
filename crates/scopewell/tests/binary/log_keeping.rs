//! Checkpoints, erasure, export and push.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::harness::*;

/// Two users have each read a page, and the server has stopped.
fn logged((installation, server): (Installation, Server)) -> Installation {
    for user in ["=cmd|zeppelin", "other"] {
        assert!(server.client(&installation.key(&format!("--user {user}"))).opens(BILLING));
    }
    server.stop();
    installation
}

fn fault(installation: &Installation, flags: &str) -> Value {
    serde_json::from_slice::<Value>(&installation.exit(1, &format!("audit verify --json {flags}")).stdout).unwrap()["fault"].take()
}

#[test]
fn a_cut_tail_shows_against_the_checkpoints_or_against_one_kept_elsewhere() {
    let installation = logged(handbook_on_sqlite());
    installation.write("kept.json", installation.show("audit checkpoint"));
    installation.run("audit rotate-secret");
    installation.run("audit verify --checkpoint kept.json");
    let database = installation.database();
    database.execute_batch("DELETE FROM audit_events WHERE id > 3").unwrap();
    assert_eq!(fault(&installation, "")["record"], 4);
    database
        .execute_batch(
            "DELETE FROM audit_events WHERE id > 3; DELETE FROM audit_checkpoints WHERE body ->> 'last_record' > 3; UPDATE sqlite_sequence SET seq = 3")
        .unwrap();
    assert_eq!(fault(&installation, "--checkpoint kept.json")["record"], 4);
    installation.run("audit verify");
}

#[test]
fn whoever_can_write_the_database_cannot_erase_or_rewrite_unseen() {
    for (tampering, record) in [
        (
            "UPDATE audit_events SET body = 'erased:00000000000000000000000000000000', outcome = 'erased' WHERE id = 2",
            2,
        ),
        ("UPDATE audit_events SET outcome = 'erased' WHERE id = 2", 2),
        ("DELETE FROM audit_events WHERE id = 1", 1),
        ("DELETE FROM audit_checkpoints; DELETE FROM audit_events WHERE id IN (2, 3)", 2),
        ("UPDATE audit_events SET id = -1 WHERE id = 1", -1),
        ("DELETE FROM audit_events WHERE id = 1; DELETE FROM audit_checkpoints WHERE number = 1", 1),
        ("UPDATE audit_checkpoints SET body = json_set(body, '$.heads', json('{}')) WHERE number = 1", 1),
    ] {
        let installation = logged(handbook_on_sqlite());
        installation.run("audit verify");
        installation.database().execute_batch(tampering).unwrap();
        assert_eq!(fault(&installation, "")["record"], record, "{tampering}");
        assert_has(installation.fail("audit prune --before now"), &["does not verify"]);
    }
}

#[test]
fn erasing_a_user_and_pruning_leave_a_log_that_verifies() {
    let installation = logged(handbook());
    installation.write("kept.json", installation.show("audit checkpoint"));
    installation.run("key create --user acme-user --tenant acme");
    assert_eq!(installation.run("audit prune --user =cmd|zeppelin")["erased"], 3);
    assert!(!json!(installation.events("")).to_string().contains("zeppelin"));
    assert_eq!(
        (
            installation.events("--user other").len(),
            installation.run("audit verify --checkpoint kept.json")["erased"].take()
        ),
        (2, json!(3))
    );

    let rows = || installation.sql("SELECT COUNT(*) FROM audit_events").parse::<u32>().unwrap();
    let before = rows();
    installation.run("audit prune --before now");
    assert!(rows() < before);
    assert_eq!(each(&json!(installation.events("")), "method"), ["audit/prune"]);
    assert_eq!(installation.events("--tenant acme").len(), 2);
    installation.run("audit verify --checkpoint kept.json");
}

#[test]
fn prunes_that_run_at_once_erase_each_event_once_and_leave_a_log_that_verifies() {
    let (installation, server) = handbook();
    let reader = server.client(&installation.key("--user reader"));
    (0..300).for_each(|_| assert!(reader.opens(BILLING)));
    server.stop();
    let events: u64 = installation.sql("SELECT COUNT(*) FROM audit_events").parse().unwrap();
    let prune = format!("audit prune --before {}", jiff::Timestamp::now());
    let erased = std::thread::scope(|threads| {
        [(); 6]
            .map(|()| threads.spawn(|| installation.run(&prune)["erased"].as_u64().unwrap()))
            .map(|run| run.join().unwrap())
    });
    assert_eq!(erased.iter().sum::<u64>(), events);
    installation.run("audit verify");
}

#[test]
fn an_export_has_every_event_and_a_spreadsheet_runs_none_of_it() {
    let installation = logged(handbook());
    let export = |format: &str| installation.show(&format!("audit export --format {format} --page {BILLING}"));
    let lines = |format| export(format).lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    assert_eq!(lines("jsonl"), installation.events(&format!("--page {BILLING}")));
    let first = &lines("OCSF")[0];
    assert_eq!(
        [&first["type_uid"], &first["actor"]["user"]["name"], &first["resources"][0]["uid"]],
        [&json!(600_302), &json!("=cmd|zeppelin"), &json!(BILLING)]
    );
    let table = export("csv");
    assert!(
        table.starts_with("time,correlation,") && table.contains(",'=cmd|zeppelin,") && table.lines().count() == 5,
        "{table}"
    );
}

#[test]
fn a_push_resumes_where_the_receiver_last_accepted() {
    let is_up = Arc::new(AtomicBool::new(false));
    let up = Arc::clone(&is_up);
    let receiver = Website::serving(move |_| Answer::status(if up.load(Ordering::Relaxed) { 200 } else { 503 }));
    let installation = logged(handbook());
    installation.write("token", "Splunk t0ken\n");
    installation.write(
        "data/config.toml",
        format!("[audit.push]\nurl = '{}/in'\nheaders.authorization.file = 'token'", receiver.origin),
    );
    assert_has(installation.fail("audit push"), &["503", "nothing is lost"]);
    is_up.store(true, Ordering::Relaxed);
    installation.run("audit push");
    let server = installation.serve("");
    assert!(server.anonymous("default").opens(INSTALL));
    let accepted = || {
        receiver
            .requests()
            .iter()
            .skip(1)
            .flat_map(|request| {
                request.body.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()
            })
            .collect::<Vec<_>>()
    };
    wait_until(|| accepted().iter().filter(|event| event["target"] == INSTALL).count() == 2);
    let all = installation.events("");
    assert_eq!(accepted().iter().filter(|event| event["method"] != "audit/query").count(), all.len());
    assert_eq!(receiver.requests()[1].header("authorization"), "Splunk t0ken");
}

#[test]
fn a_users_keys_share_one_rate_and_a_refusal_says_when_to_retry() {
    let (installation, _) = handbook();
    installation.write("data/config.toml", "[server]\nuser_rate_limit = 1");
    let server = installation.serve("");
    let keys: Vec<_> = (0..8).map(|_| server.client(&installation.key("--user busy"))).collect();
    assert_eq!(keys[0].read(BILLING).status, 200);
    let refused =
        keys.iter().cycle().take(1000).map(|client| client.read(BILLING)).find(|reply| reply.status == 429).unwrap();
    assert!(refused.json["error"]["data"]["retryAfterMs"].is_u64() && !refused.header("retry-after").is_empty());
    assert_eq!(server.client(&installation.key("--user calm")).read(BILLING).status, 200);
}
