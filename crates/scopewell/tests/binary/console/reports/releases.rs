//! Promoting and rolling back.

use super::*;

/// The handbook, and a draft of v2 that differs from it in each way that a page can. Gives the live id and the draft's.
fn with_draft() -> (Installation, Server, String, String) {
    let (installation, server) = handbook();
    let live = live_id(&installation);
    for gone in ["handbook/v2/en/untranslated.md", "handbook/v2/ar/install.md"] {
        std::fs::remove_file(installation.path(gone)).unwrap();
    }
    installation.write("handbook/v2/en/billing.md", "---\npublic: true\n---\n# Billing\n\nInvoices come monthly.\n");
    installation.write("handbook/v2/en/install.md", "---\npublic: true\n---\n# Install\n\nRun the newest installer.\n");
    installation.write("handbook/v2/ar/الفواتير.md", "---\ngroups: [المحاسبة]\n---\n# الفواتير\n\nتصل كل شهر.\n");
    let draft = draft_of(&installation, "v2", "");
    (installation, server, live, draft)
}

fn draft_of(installation: &Installation, version: &str, flags: &str) -> String {
    let report = installation.run(&format!("publish handbook --project handbook --visibility mixed --draft {flags}"));
    let versions = report["versions"].as_array().unwrap();
    versions.iter().find(|one| one["name"] == version).unwrap()["deployment"].as_str().unwrap().to_owned()
}

fn live_id(installation: &Installation) -> String {
    let listed = installation.run("deployment list --project handbook --version v2");
    let live = listed["deployments"].as_array().unwrap().iter().find(|one| one["state"] == "live");
    live.unwrap()["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_promotion_and_a_rollback_first_show_the_pages_that_come_go_and_change() {
    let (installation, server, live, draft) = with_draft();
    let billing = format!("{}/t/default/read/handbook/v2/en/billing", server.origin);
    browse("reports/release", &server, &admin_of(&installation), json!({"cited": billing, "ids": [live, draft]}));
    assert_eq!(live_id(&installation), live);
}

#[test]
fn a_rollback_goes_back_once_for_a_double_click_and_for_two_tabs() {
    let (installation, server) = handbook();
    let mut ids = vec![live_id(&installation)];
    for number in 1..4 {
        installation.write("handbook/v2/en/billing.md", format!("# Billing\n\nEdition {number}.\n"));
        installation.run("publish handbook --project handbook --visibility mixed");
        ids.push(live_id(&installation));
    }
    browse("reports/rollBackOnce", &server, &admin_of(&installation), json!({"ids": ids}));
    assert_eq!(live_id(&installation), ids[2]);
}

#[test]
fn a_long_list_of_changes_or_gaps_is_cut_with_a_count_and_can_be_paged_through() {
    let (installation, server) = handbook();
    for number in 0..320 {
        installation.write(&format!("handbook/v1/en/old/{number:03}.md"), format!("# Old {number}\n\nText.\n"));
    }
    installation.run("publish handbook --project handbook --visibility mixed");
    browse("reports/longLists", &server, &admin_of(&installation), json!({}));
}

#[test]
fn a_dry_run_changes_nothing_and_says_what_the_release_then_does() {
    let (installation, server, live, draft) = with_draft();
    let admin = installation.key("--user admin --role admin --project handbook");
    let dry_run = format!("deployment promote {draft} --project handbook --dry-run");
    let preview = installation.run(&dry_run);
    assert_eq!(each(&preview["removed"], "page"), ["ar/install", "en/untranslated"]);
    assert_eq!(each(&preview["added"], "page"), ["ar/الفواتير"]);
    assert_eq!(each(&preview["changed"], "page"), ["en/install"]);
    assert_eq!(preview["audience_changed"], json!([{"page": "en/billing", "before": "members", "after": "public"}]));
    assert_eq!((&preview["unchanged"], &preview["needs_widen"]), (&json!(1), &json!(true)));
    let printed = installation.remotely(&server.origin, &admin, 0, &dry_run);
    assert_eq!(printed, installation.show(&dry_run));
    assert_has(printed, &["Pages that go: 2", "(members -> public)", &format!("--expected-live {live} --widen")]);
    assert_eq!(live_id(&installation), live);
    assert!(each(&json!(installation.events("--user admin")), "method").contains(&"deployment/preview"));

    let stranger = server.client(&installation.key("--user other --role admin --project other"));
    for (project, status) in [(json!("other"), 404), (json!("handbook"), 403), (json!(null), 403)] {
        assert_eq!(stranger.ask("deployment/preview", &json!({"id": draft, "project": project})).status, status);
    }
    let client = server.client(&admin);
    let both = json!({"id": draft, "project": "handbook", "version": "v2"});
    assert_eq!(client.ask("deployment/preview", &both).status, 400);

    assert_has(installation.fail(&format!("deployment promote {draft} --expected-live {live}")), &["--widen"]);
    assert_has(installation.fail(&format!("deployment promote {draft} --widen --expected-live none")), &[&live]);
    let release = installation.run(&format!("deployment promote {draft} --widen --expected-live {live}"));
    assert_eq!(release["removed"], json!(each(&preview["removed"], "page")));
    assert_eq!((&release["widened"], &release["rolls_back_to"]), (&preview["widened"], &json!(live)));

    let back = json!({"project": "handbook", "version": "v2", "widen": true, "expected_live": draft});
    let mut statuses = std::thread::scope(|scope| {
        let asking = [(); 4].map(|()| scope.spawn(|| client.ask("deployment/rollback", &back).status));
        asking.map(|thread| thread.join().unwrap())
    });
    statuses.sort_unstable();
    assert_eq!((statuses, live_id(&installation)), ([200, 409, 409, 409], live));
}

#[test]
fn a_preview_names_a_new_default_version_and_restricted_text_that_has_moved() {
    let (installation, _server) = handbook();
    let secret = "The marmalade budget is kept in the third drawer of the treasurer's desk, behind the spare stamps.";
    installation
        .write("handbook/v2/en/staff/salaries.md", format!("---\ngroups: [staff]\n---\n# Salaries\n\n{secret}\n"));
    installation.run("publish handbook --project handbook --visibility mixed");
    installation.write("handbook/v3/en/pay.md", format!("# Salaries\n\n{secret}\n"));
    installation.write("handbook/scopewell.toml", "default_version = 'v3'\n");
    let draft = draft_of(&installation, "v3", "");
    let preview = installation.run(&format!("deployment promote {draft} --dry-run"));
    assert_eq!((&preview["live"], &preview["default_version"]), (&json!(null), &json!("v3")));
    assert_eq!((each(&preview["causes"], "path"), &preview["needs_widen"]), (vec!["pay"], &json!(true)));
    installation.run(&format!("deployment promote {draft} --widen --expected-live none"));
}
