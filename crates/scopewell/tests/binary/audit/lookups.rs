//! A log that is long enough to have lookups.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::*;

type IsWanted<'a> = &'a dyn Fn(&Value) -> bool;

/// Two whole blocks and a tail, written by two nodes whose clocks differ, so that times and ids are in different orders.
fn long_log() -> (Installation, Server) {
    let (installation, server) = handbook();
    let late = installation.a_minute_behind(|| installation.serve(""));
    installation.run("publish handbook --project handbook --tenant acme");
    let [busy, rare, namesake] =
        ["--user busy", "--user rare", "--user rare --tenant acme"].map(|flags| installation.key(flags));
    let clients = [server.client(&busy), late.client(&busy), server.client(&rare), late.client(&namesake)];
    in_parallel(&Vec::from_iter(0..4300), |number| {
        let client = &clients[if number % 97 < 2 { 2 + number % 97 } else { number % 2 }];
        match number % 11 {
            0 => drop(client.read(SALARIES)),
            1 => drop(client.search("installer")),
            _ => drop(client.read(BILLING)),
        }
    });
    (installation, server)
}

/// Each query is compared with the whole log, which is read without lookups.
fn assert_queries_are_right(installation: &Installation) {
    let until = Timestamp::now();
    let all = installation.events(&format!("--until {until}"));
    let middle = all[all.len() / 2]["time"].as_str().unwrap();
    let has_page =
        |event: &Value, uri: &str| event["target"] == uri || event["results"].as_array().unwrap().contains(&json!(uri));
    let queries: [(String, IsWanted<'_>); 7] = [
        ("--user busy".into(), &|event| event["user"] == "busy"),
        ("--user rare".into(), &|event| event["user"] == "rare"),
        ("--user nobody".into(), &|_| false),
        ("--outcome denied".into(), &|event| event["outcome"] == "denied"),
        (format!("--page {INSTALL}"), &|event| has_page(event, INSTALL)),
        (format!("--page {BILLING} --user rare"), &|event| has_page(event, BILLING) && event["user"] == "rare"),
        (format!("--user busy --since {middle}"), &|event| {
            event["user"] == "busy" && event["time"].as_str() >= Some(middle)
        }),
    ];
    for (flags, is_wanted) in queries {
        let wanted = Vec::from_iter(all.iter().filter(|event| is_wanted(event)).cloned());
        assert!(installation.events(&format!("{flags} --until {until}")) == wanted, "{flags}");
        let newest = &wanted[wanted.len().saturating_sub(30)..];
        assert!(installation.events(&format!("{flags} --until {until} --limit 30")) == newest, "{flags}");
    }
}

fn assert_counts_are_right(installation: &Installation, auditor: &Client) {
    let all = installation.events("");
    let since = Timestamp::now().as_second() - 1200;
    for (user, step) in [(None, 3600), (None, 7), (Some("rare"), 3600), (Some("busy"), 7)] {
        let mut wanted = BTreeMap::<i64, [u64; 2]>::new();
        for event in all.iter().filter(|event| user.is_none_or(|user| event["user"] == user)) {
            let time: Timestamp = event["time"].as_str().unwrap().parse().unwrap();
            let [reads, denials] = wanted.entry((time.as_second() - since) / step).or_default();
            *reads += u64::from(event["outcome"] == "allowed" && event["results"] != json!([]));
            *denials += u64::from(event["outcome"] == "denied");
        }
        let wanted = (0..200).map(|step| wanted.remove(&step).unwrap_or_default());
        let wanted = Vec::from_iter(wanted.map(|[reads, denials]| json!({"reads": reads, "denials": denials})));
        let since = Timestamp::from_second(since).unwrap();
        let question = json!({"user": user, "since": since, "step": format!("{step}s"), "steps": 200});
        assert_eq!(auditor.operate("audit/activity", question)["steps"], json!(wanted), "{user:?} {step}");
    }
}

/// A timeline is compared with its own export, which is made after more has been logged.
fn assert_timelines_are_right(auditor: &Client, reader: &Client) {
    for mut query in [
        json!({"skip_routine": true}),
        json!({"page": INSTALL}),
        json!({"page": BILLING, "user": "rare"}),
        json!({"outcome": "allowed", "user": "busy"}),
        json!({"outcome": "denied"}),
    ] {
        let timeline = auditor.operate("audit/timeline", query.clone());
        assert!(reader.opens(INSTALL));
        query["as_of"] = timeline["asOf"].clone();
        let mut exported = Vec::new();
        loop {
            let part = auditor.operate("audit/query", query.clone());
            exported.extend(part["events"].as_array().unwrap().clone());
            query["cursor"] = part["nextCursor"].clone();
            if query["cursor"].is_null() {
                break;
            }
        }
        assert_eq!(timeline["matching"], exported.len(), "{query}");
        assert!(timeline["events"].as_array().unwrap().iter().eq(exported.iter().rev().take(50)), "{query}");
        let steps = timeline["chart"]["steps"].as_array().unwrap();
        let charted = |kind: &str| steps.iter().map(|step| step[kind].as_u64().unwrap() as usize).sum::<usize>();
        let reads = exported.iter().filter(|event| event["outcome"] == "allowed" && event["results"] != json!([]));
        let denials = exported.iter().filter(|event| event["outcome"] == "denied");
        assert_eq!((charted("reads"), charted("denials")), (reads.count(), denials.count()), "{query}");
    }
}

#[test]
fn lookups_give_what_the_log_holds_follow_erasure_and_cannot_be_changed_unseen() {
    let (installation, server) = long_log();
    let auditor = server.client(&installation.key("--user auditor --role auditor"));
    wait_until(|| installation.sql("SELECT COUNT(*) FROM audit_blocks") == "2");
    assert_queries_are_right(&installation);
    assert_counts_are_right(&installation, &auditor);
    assert_timelines_are_right(&auditor, &server.client(&installation.key("--user later")));
    let rare = installation.events("--user rare").len();
    assert!(rare > 40);

    for tampering in [
        "DELETE FROM audit_lookups WHERE block = 1",
        "UPDATE audit_lookups SET entries = substr(entries, 9) WHERE block = 0",
        "UPDATE audit_blocks SET last_time = 0",
        "DELETE FROM audit_blocks WHERE block = 0",
        "INSERT INTO audit_blocks VALUES (9, 9223372036854775807, -9223372036854775807 - 1)",
    ] {
        installation.run("audit verify");
        installation.sql(tampering);
        assert_has(
            String::from_utf8_lossy(&installation.exit(1, "audit verify").stdout),
            &["lookups", "audit reindex"],
        );
        installation.run("audit reindex");
    }
    assert_eq!(installation.events("--user rare").len(), rare);

    // Verification derives the lookups from the events that are left, so it shows that they have no others.
    let size =
        || installation.sql("SELECT COALESCE(SUM(length(entries)), 0) FROM audit_lookups").parse::<u32>().unwrap();
    let before = size();
    installation.run("audit prune --user rare");
    assert!(size() < before && installation.events("--user rare").is_empty());
    assert!(installation.events("--user rare --tenant acme").len() > 40);
    installation.run("audit verify");
    assert_counts_are_right(&installation, &auditor);

    installation.run("backup all");
    let restored = Installation::with(&[]);
    restored.run(&format!("restore {}", installation.path("all").display()));
    assert_queries_are_right(&restored);
    restored.run("audit verify");

    installation.run("audit prune --before now");
    installation.run("audit prune --before now --tenant acme");
    assert_eq!(size(), 0);
    installation.run("audit verify");
}
