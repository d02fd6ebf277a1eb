//! Revocation has no window, no reply leaves without its record, and a publish is all or nothing.

use std::collections::HashSet;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::harness::*;

const JAMMED_LOG: &str = "CREATE TRIGGER jam BEFORE INSERT ON audit_events BEGIN SELECT RAISE(FAIL, 'jammed'); END";
/// The reader site's contents, a page's navigation, a miss's, and a search all name the page of salaries to staff.
const NAMING_SALARIES: [&str; 4] =
    ["handbook/v2/en/", "handbook/v2/en/billing", "handbook/v2/en/never", "?query=marmalade"];

#[test]
fn a_key_revoked_by_another_process_fails_on_the_very_next_request() {
    let (installation, server) = handbook();
    let second_node = installation.serve("");
    let requests = [
        ("tools/call", json!({"name": "search_pages", "arguments": {"query": "invoices"}})),
        ("tools/call", json!({"name": "get_page", "arguments": {"uri": BILLING}})),
        ("resources/read", json!({"uri": BILLING})),
        ("resources/list", json!({})),
    ];
    for (method, params) in requests {
        for revision in [MODERN, LEGACY] {
            let key = installation.key("--user reader");
            let clients = [&server, &second_node].map(|node| node.client(&key).speaking(revision));
            clients
                .iter()
                .cycle()
                .take(6)
                .for_each(|client| assert_has(client.result(method, params.clone()), &[BILLING]));
            installation.run(&format!("key revoke {}", key.id));
            clients.iter().for_each(|client| assert_eq!(client.request(method, params.clone()).status, 401));
        }
    }
    assert_eq!(installation.events("--user reader --outcome denied").len(), 16);
}

#[test]
fn the_reader_site_forgets_a_lost_group_and_refuses_a_revoked_key_at_once_on_a_warm_node() {
    let (installation, server) = handbook();
    let key = installation.key("--user staff --group staff");
    let client = server.client(&key);
    let names_salaries = || NAMING_SALARIES.map(|place| reader_page(&client, place).text.contains("staff/salaries"));
    assert_eq!(names_salaries(), [true; 4]);
    installation.run("user set staff --no-groups");
    assert_eq!(names_salaries(), [false; 4]);
    installation.run(&format!("key revoke {}", key.id));
    assert_eq!(NAMING_SALARIES.map(|place| reader_page(&client, place).status), [401; 4]);
}

#[test]
fn each_page_of_the_reader_site_has_one_event_and_none_is_served_without_it() {
    let (installation, server) = handbook_on_sqlite();
    let client = server.client(&installation.key("--user staff --group staff"));
    assert_eq!(NAMING_SALARIES.map(|place| reader_page(&client, place).status), [200, 200, 404, 200]);
    let events = json!(installation.events("--user staff"));
    assert_eq!(each(&events, "tool"), ["list_pages", "get_page", "get_page", "search_pages"]);
    installation.database().execute_batch(JAMMED_LOG).unwrap();
    for page in NAMING_SALARIES.map(|place| reader_page(&client, place)) {
        assert!(page.status == 503 && !page.text.contains("salaries"), "{page:?}");
    }
}

#[test]
fn no_request_that_starts_after_a_revocation_is_served_under_load() {
    let (installation, server) = handbook();
    for _ in 0..5 {
        let key = installation.key("--user reader");
        let (served, revoked) = (AtomicUsize::new(0), AtomicBool::new(false));
        std::thread::scope(|threads| {
            for client in [(); 4].map(|()| server.client(&key)) {
                let (served, revoked) = (&served, &revoked);
                threads.spawn(move || {
                    while !revoked.load(SeqCst) {
                        served.fetch_add(usize::from(client.read(BILLING).status == 200), SeqCst);
                    }
                    assert_eq!(client.read(BILLING).status, 401);
                });
            }
            wait_until(|| served.load(SeqCst) > 50);
            installation.run(&format!("key revoke {}", key.id));
            revoked.store(true, SeqCst);
        });
    }
}

#[test]
fn a_lost_group_and_a_narrowed_page_apply_to_the_next_request() {
    let (installation, server) = handbook();
    let (staff, anonymous) =
        (server.client(&installation.key("--user staff --group staff")), server.anonymous("default"));
    assert!(staff.opens(SALARIES) && anonymous.opens(INSTALL));
    installation.run("user set staff --no-groups");
    assert!(!staff.opens(SALARIES) && staff.opens(BILLING));
    installation.run("publish handbook --project handbook");
    assert!(!anonymous.opens(INSTALL));
}

#[test]
fn a_key_fails_once_it_has_expired() {
    let (installation, server) = handbook();
    let key = installation.key("--user reader --expires 1h");
    assert!(server.client(&key).opens(BILLING));
    installation.sql("UPDATE keys SET expires_at = expires_at - 3600000000");
    assert_eq!(installation.serve("").client(&key).read(BILLING).status, 401);
    assert_eq!(each(&installation.run("key list")["keys"], "status"), ["expired"]);
}

#[test]
fn after_kill_9_under_load_every_reply_that_was_received_has_its_event() {
    let (installation, _) = handbook();
    let key = installation.key("--user reader");
    let next = AtomicUsize::new(0);
    let mut received = Vec::new();
    for round in 1..=3 {
        let server = installation.serve("");
        std::thread::scope(|threads| {
            // Each request names a page of its own, by which its event is known.
            let work = |client: Client| {
                let uris =
                    std::iter::repeat_with(|| format!("docs://handbook/v2/en/page-{}", next.fetch_add(1, SeqCst)));
                uris.take_while(|uri| client.try_request("resources/read", json!({"uri": uri})).is_ok())
                    .collect::<Vec<_>>()
            };
            let workers = [(); 8].map(|()| server.client(&key)).map(|client| threads.spawn(move || work(client)));
            wait_until(|| next.load(SeqCst) > round * 500);
            drop(server);
            received.extend(workers.into_iter().flat_map(|worker| worker.join().unwrap()));
        });
    }
    let events = installation.events("--user reader");
    let logged: HashSet<_> = events.iter().filter_map(|event| event["target"].as_str()).collect();
    assert!(received.len() > 1400);
    received.iter().for_each(|uri| assert!(logged.contains(uri.as_str()), "{uri} has no event"));
    installation.run("audit verify");
}

#[test]
fn nothing_is_served_while_the_log_cannot_be_written() {
    let (installation, server) = handbook_on_sqlite();
    let reader = server.client(&installation.key("--user reader"));
    assert!(reader.opens(BILLING));
    let database = installation.database();
    database.execute_batch(JAMMED_LOG).unwrap();
    let reply = reader.read(BILLING);
    assert!(reply.status == 503 && !reply.text.contains("Invoices"), "{reply:?}");
    database.execute_batch("DROP TRIGGER jam").unwrap();
    assert!(reader.opens(BILLING));
    installation.run("audit verify");
}

#[test]
fn a_publish_that_fails_at_its_last_step_changes_nothing() {
    let (installation, server) = handbook_on_sqlite();
    let reader = server.client(&installation.key("--user reader"));
    let before = reader.resources();
    ["v1", "v2"].iter().for_each(|version| installation.write(&format!("handbook/{version}/en/new.md"), "New."));
    let database = installation.database();
    let jam = "CREATE TRIGGER jam BEFORE INSERT ON deployments WHEN NEW.version = 'v2' BEGIN SELECT RAISE(FAIL, 'jammed'); END";
    database.execute_batch(jam).unwrap();
    assert_has(installation.fail("publish handbook --project handbook"), &["jammed"]);
    assert_eq!(installation.serve("").client(&installation.key("--user reader")).resources(), before);

    database.execute_batch("DROP TRIGGER jam").unwrap();
    installation.run("publish handbook --project handbook");
    assert_eq!(reader.resources().len(), before.len() + 2);
}

#[test]
fn a_killed_publish_leaves_the_live_deployment_as_it_was() {
    let (installation, server) = handbook();
    let key = installation.key("--user reader");
    let before = server.client(&key).resources();
    // A shard for each group, so that there is a long stretch in which some are stored and the rest are not.
    for number in 0..600 {
        let text: String = (0..400).map(|word| format!("w{number}x{word} ")).collect();
        installation.write(
            &format!("large/v{}/en/p{number}.md", number % 2 + 1),
            format!("---\ngroups: [g{number}]\n---\n{text}"),
        );
    }
    let shards = || installation.sql("SELECT COUNT(*) FROM shards").parse::<u32>().unwrap();
    let shards_before = shards();
    let mut publish = installation.command("publish large --project handbook").stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| shards() > shards_before);
    publish.kill().unwrap();
    assert!(!publish.wait().unwrap().success(), "the publish ended before it could be killed");

    assert_eq!(server.client(&key).resources(), before);
    assert_eq!(installation.serve("").client(&key).resources(), before);
    installation.run("publish handbook --project handbook --visibility mixed");
    assert_eq!(shards(), shards_before, "the next publish clears what was staged");
}

#[test]
fn a_publish_replaces_the_versions_and_languages_that_it_holds_and_leaves_the_others() {
    let (installation, server) = handbook();
    installation.write("arabic/other.md", "# صفحة أخرى\n");
    installation.run("publish arabic --project handbook --version v2 --language ar");
    let reader = server.client(&installation.key("--user reader"));
    assert!(reader.opens("docs://handbook/v2/ar/other") && !reader.opens("docs://handbook/v2/ar/install"));
    assert!(reader.opens(INSTALL) && reader.opens("docs://handbook/v1/ar/install"));
}

#[test]
fn a_damaged_index_is_rebuilt_and_a_damaged_page_is_not_served_until_a_publish_mends_it() {
    let (installation, _) = handbook();
    let key = installation.key("--user reader");
    installation.sql("UPDATE shards SET index_bytes = index_digest");
    assert_eq!(installation.serve("").client(&key).search("monthly"), [BILLING]);
    installation.sql("UPDATE pages SET body = replace(body, 'monthly', 'weekly')");
    let reader = installation.serve("");
    assert_eq!(reader.client(&key).read(BILLING).status, 500);
    assert!(reader.client(&key).opens("docs://handbook/v1/en/install"));
    installation.run("publish handbook --project handbook --visibility mixed");
    assert_has(reader.client(&key).read(BILLING).text, &["monthly"]);
}

#[test]
fn a_damaged_image_is_not_served_until_a_publish_mends_it() {
    let installation = Installation::with(&[("d/a.md", "![Chart](chart.gif)"), ("d/chart.gif", "GIF89a")]);
    installation.run("publish d --project p");
    let server = installation.serve("");
    let reader = server.client(&installation.key("--user reader"));
    let image = || reader.read("docs://p/latest/en/a/@images/chart.gif");
    assert_has(image().text, &["R0lGODlh"]);
    installation.sql("UPDATE images SET bytes = substr(bytes, 2)");
    assert_eq!(image().status, 500);
    installation.run("publish d --project p");
    assert_has(image().text, &["R0lGODlh"]);
}
