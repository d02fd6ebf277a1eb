//! Deployments, View as, the audit log and upstreams.

use super::*;

#[test]
fn an_admin_searches_as_another_reader_and_sees_why_a_page_is_or_is_not_theirs() {
    let (installation, server) = handbook();
    installation.run("user add payroll --group staff");
    browse("reports/viewAs", &server, &installation.key("--user admin --role admin"), json!({}));
    assert_eq!(installation.events("--user payroll").len(), 0);
    assert!(
        installation
            .events(&format!("--user admin --page {SALARIES}"))
            .iter()
            .any(|event| event["results"] == json!([SALARIES]))
    );
}

#[test]
fn a_promotion_that_widens_asks_first_and_the_audit_screen_filters_and_exports() {
    let (installation, server) = handbook();
    installation.run("publish handbook --project handbook --visibility public --draft");
    let billing = format!("{}/t/default/read/handbook/v2/en/billing", server.origin);
    browse("reports/deployments", &server, &installation.key("--user admin --role admin"), json!({"cited": billing}));
}

#[test]
fn an_approved_change_is_served_by_every_node_and_the_others_stay_withheld() {
    let (installation, fixture, server, admin) = with_changed_upstream();
    let other = installation.serve("");
    let tools = |node: &Server| {
        node.client(&admin).at(format!("{}/mcp/files", node.origin)).request("tools/list", json!({})).text
    };
    assert!(tools(&other).contains("whoami") && !tools(&other).contains("\"echo\""));
    assert_has(installation.show("doctor"), &["withheld until approved: tools/added, tools/echo"]);
    let stale =
        server.client(&admin).operate("upstream/list", json!({}))["upstreams"][0]["waiting"][0]["digest"].take();
    browse("reports/approval", &server, &admin, json!({}));
    assert_has(tools(&server), &["Repeats the text"]);
    wait_until(|| tools(&other).contains("Repeats the text"));
    let lock = server.client(&admin).operate("upstream/list", json!({}))["upstreams"][0]["lock"].take();
    installation.write("downloaded.json", lock.as_str().unwrap());
    let left = installation.exit(1, &format!("diff downloaded.json {}", fixture.url)).stdout;
    assert!(!String::from_utf8(left).unwrap().contains("source"), "it keeps the lock file's source");
    let approval = json!({"upstream": "files", "target": "tools/added", "digest": stale});
    assert_eq!(server.client(&admin).ask("upstream/approve", &approval).status, 409);
    assert_eq!(
        server
            .client(&installation.key("--user admin --role admin --tenant acme"))
            .ask("upstream/approve", &approval)
            .status,
        404
    );
    assert!(!tools(&installation.serve("")).contains("\"added\""));
}
