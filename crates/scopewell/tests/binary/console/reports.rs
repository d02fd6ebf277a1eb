//! Deployments, View as, the audit log, unanswered questions, sources and upstreams.

mod audit;
mod releases;

use super::*;

fn admin_of(installation: &Installation) -> Key {
    installation.key("--user admin --role admin")
}

#[test]
fn an_admin_searches_as_another_reader_and_sees_why_a_page_is_or_is_not_theirs() {
    let (installation, server) = handbook();
    let proxy = "Set `max_rpm` to **this**:\n\n```toml\nmax_rpm = 9\n```\n\nThen [restart](billing.md).\n";
    installation.write("handbook/v2/en/install.md", format!("---\npublic: true\n---\n# Install\n\n{proxy}"));
    installation.run("publish handbook --project handbook --visibility mixed");
    installation.key("--user payroll --group staff");
    browse("reports/viewAs", &server, &admin_of(&installation), json!({}));
    assert_eq!(installation.events("--user payroll").len(), 0);
    assert!(
        installation
            .events(&format!("--user admin --page {SALARIES}"))
            .iter()
            .any(|event| event["results"] == json!([SALARIES]))
    );
}

#[test]
fn view_as_a_user_answers_for_each_credential_that_they_have() {
    let (installation, server) = handbook();
    for user in ["سلمى", "omar", "keyless", "invited"] {
        installation.run(&format!("user add {user} --group staff"));
    }
    let only = installation.key("--user سلمى --group staff --language ar");
    let [narrow, wide, revoked] =
        ["--tool search_pages", "", ""].map(|limit| installation.key(&format!("--user omar --group staff {limit}")));
    installation.key("--user omar-2 --group staff");
    installation.run(&format!("key revoke {}", revoked.id));
    let admin = admin_of(&installation);
    server.client(&admin).operate("invitation/create", json!({"user": "invited", "groups": ["staff"]}));
    browse("reports/viewAsUser", &server, &admin, json!({"ids": [only.id, narrow.id, wide.id]}));
    assert!(server.client(&wide).opens(SALARIES) && !server.client(&only).opens(SALARIES));
}

#[test]
fn a_provider_s_user_is_said_to_depend_on_their_token_only_where_one_could_open_the_page() {
    let (installation, issuer) = (Installation::with(&HANDBOOK), Issuer::start());
    installation.write("data/config.toml", issuer.config("corp", "tenant = 'default'\naudiences = ['docs']"));
    installation.run("publish handbook --project handbook --visibility mixed");
    let server = installation.serve("");
    assert!(issuer.client(&server, json!({"aud": "docs", "sub": "u"})).opens(INSTALL));
    let admin = server.client(&admin_of(&installation));
    let opens = |uri: &str| {
        let explained = admin.operate("explain", json!({"uri": uri, "as": {"user": "corp:u"}}));
        each(&explained["credentials"], "opens").join(" ")
    };
    assert_eq!([INSTALL, SALARIES, "docs://handbook/v2/en/nothing"].map(opens), ["yes", "depends_on_token", "no"]);
    installation.run("user set corp:u --project handbook --group sales");
    assert_eq!([BILLING, SALARIES].map(opens), ["yes", "no"]);
    installation.run("user disable corp:u");
    assert_eq!(opens(BILLING), "");
}

#[test]
fn an_admin_turns_keeping_on_filters_the_questions_and_sees_what_a_deletion_takes() {
    let (installation, server) = handbook();
    let (admin, reader) = (admin_of(&installation), server.client(&installation.key("--user reader")));
    browse("reports/startKeeping", &server, &admin, json!({}));
    assert_eq!(installation.run("gaps")["retention_days"], 90);
    for question in
        ["kubernetes", "kubernetes", "kubernetes helm", "كيف أنشر على kubernetes", "أين المستودع", "<b>terraform</b>"]
    {
        reader.search(question);
    }
    wait_until(|| installation.sql("SELECT COALESCE(SUM(asked), 0) FROM gaps") == "6");
    browse("reports/questions", &server, &admin, json!({}));
    assert_eq!(installation.run("gaps")["on"], false);
    assert_eq!(installation.sql("SELECT COUNT(*) FROM gaps"), "2");
}

#[test]
fn the_sources_screen_shows_commands_as_code_and_says_that_a_sync_would_undo_a_rollback() {
    let installation = Installation::with(&[("wiki/notes.md", "# Notes\n\nFirst.\n")]);
    installation.write("data/config.toml", "[[source]]\nproject = 'wiki'\nfrom = '../wiki'\n");
    installation.run("source sync main --project wiki");
    installation.write("wiki/notes.md", "# Notes\n\nSecond.\n");
    installation.run("source sync main --project wiki");
    installation.run("deployment rollback --project wiki");
    let (server, admin) = (installation.serve(""), admin_of(&installation));
    browse("reports/sources", &server, &admin, json!({}));
    wait_until(|| server.client(&admin).read("docs://wiki/latest/en/notes").text.contains("Second"));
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
    assert_has(installation.show("audit query --user admin"), &["in files  (tools/echo)"]);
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
