//! The timeline, its chart and its export.

use super::*;

#[test]
fn the_timeline_its_chart_and_its_export_agree_under_each_filter_after_many_listings() {
    let (installation, server) = handbook();
    let reader = server.client(&installation.key("--user سلمى"));
    for uri in [BILLING; 60].into_iter().chain([INSTALL, SALARIES]) {
        reader.read(uri);
    }
    in_parallel(&[(); 1100], |()| drop(reader.result("tools/list", json!({}))));
    browse("reports/audit", &server, &admin_of(&installation), json!({}));
    assert_eq!(installation.events("--user سلمى --skip-routine").len(), 62);
    assert_eq!(installation.events("--user سلمى --skip-routine --limit 1")[0]["target"], SALARIES);
}

#[test]
fn paging_gives_each_event_of_one_instant_once() {
    let (installation, server) = handbook();
    let reader = server.client(&installation.key("--user busy"));
    for number in 0..120 {
        reader.read(&format!("docs://handbook/v2/en/{number}"));
    }
    let instant = installation.sql("SELECT MIN(time) FROM audit_events WHERE user_name = 'busy'");
    installation.sql(&format!("UPDATE audit_events SET time = {instant} WHERE user_name = 'busy'"));
    browse("reports/oneInstant", &server, &admin_of(&installation), json!({}));
    assert_eq!(installation.events("--user busy --limit 70").len(), 70);
}

#[test]
fn a_timeline_pages_on_past_the_events_that_it_counts() {
    let (installation, server) = handbook();
    server.client(&installation.key("--user busy")).read(BILLING);
    installation.sql(
        "WITH RECURSIVE copies (number) AS (SELECT 1 UNION ALL SELECT number + 1 FROM copies WHERE number < 10500)
        INSERT INTO audit_events SELECT -number, tenant, time - number, user_name, outcome, chain, sequence, digest, link, body
        FROM copies, audit_events WHERE user_name = 'busy'",
    );
    let auditor = server.client(&installation.key("--user auditor --role auditor"));
    let mut query = json!({"skip_routine": true, "outcome": "allowed", "limit": 1000});
    let mut seen = 0;
    loop {
        let timeline = auditor.operate("audit/timeline", query.clone());
        assert_eq!((&timeline["matching"], &timeline["hasUncounted"]), (&json!(10_000), &json!(true)));
        seen += each(&timeline["events"], "user").into_iter().filter(|user| *user == "busy").count();
        query["cursor"] = timeline["nextCursor"].clone();
        if query["cursor"].is_null() {
            break;
        }
    }
    assert_eq!(seen, 10_501);
}

#[test]
fn a_timeline_s_chart_spans_its_period_and_a_wrong_cursor_is_refused() {
    let (installation, server) = handbook();
    server.client(&installation.key("--user early")).read(BILLING);
    installation.sql("UPDATE audit_events SET time = 1000000000000000 WHERE user_name = 'early'");
    let auditor = server.client(&installation.key("--user auditor --role auditor"));
    for (period, step) in [
        (json!({}), None),
        (json!({"since": "2001-09-09T00:00:00Z", "until": "2001-09-10T00:00:00Z"}), Some("PT1H")),
        (json!({"since": "2001-09-03T00:00:00Z", "until": "2001-09-10T00:00:00Z"}), Some("PT12H")),
        (json!({"since": "0001-01-01T00:00:00Z", "until": "9999-01-01T00:00:00Z"}), None),
    ] {
        let chart = auditor.operate("audit/timeline", period.clone())["chart"].take();
        let steps = chart["steps"].as_array().unwrap();
        assert_eq!(steps.iter().map(|step| step["reads"].as_u64().unwrap()).sum::<u64>(), 1, "{period}");
        assert!(steps.len() <= 24 && step.is_none_or(|step| chart["step"] == step), "{chart}");
    }

    let moment = auditor.operate("audit/timeline", json!({}))["asOf"].take();
    let other = server.client(&installation.key("--user auditor --role auditor --tenant acme"));
    for (operation, field) in [("audit/timeline", "cursor"), ("audit/timeline", "as_of"), ("audit/query", "as_of")] {
        assert_eq!(auditor.ask(operation, &json!({field: moment})).status, 200);
        assert_eq!(other.ask(operation, &json!({field: moment})).status, 400);
    }
}
