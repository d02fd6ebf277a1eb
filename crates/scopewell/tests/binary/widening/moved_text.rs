//! Restricted text that turns up elsewhere.

use serde_json::json;

use super::*;

const FOOTER: &str = "This document belongs to Example Limited and may not be copied, stored or passed on without \
    written consent. Send your questions to the documentation team, who answer within two working days.";

fn for_group(group: &str, text: &str) -> String {
    format!("---\ngroups: [{group}]\n---\n{text}")
}

/// Its one restriction is in a page's front matter, so no rule has a say.
fn with_staff_page(text: &str) -> Installation {
    published(&[
        ("site/v1/en/start.md", "# Start"),
        ("site/v1/en/chart.gif", "GIF89a"),
        ("site/v1/en/secret.md", &for_group("staff", text)),
        ("site/v1/ar/start.md", "# البدء"),
    ])
}

#[test]
fn a_restricted_page_that_moves_to_more_readers_stops_however_it_is_dressed() {
    let pictured = format!("{FAILOVER}\n![Chart](/v1/en/chart.gif)\n");
    for (file, text) in [
        ("v1/en/open.md", pictured.clone()),
        ("v1/en/start.md", pictured.clone()),
        ("v2/en/secret.md", pictured.clone()),
        ("v1/ar/secret.md", pictured.clone()),
        ("v1/en/open.md", FAILOVER.replace("Failover", "Recovery").replace("primary", "main").replace("other", "next")),
        ("v1/en/open.md", FAILOVER.replace(", ", ",\n").to_uppercase()),
        ("v1/en/open.md", format!("{OTHER_WORDS}\n{FOOTER}\n\n{FAILOVER}")),
        ("v1/en/open.md", for_group("staff, partners", FAILOVER)),
        ("v1/en/open.md", for_group("partners", FAILOVER)),
    ] {
        let installation = with_staff_page(&pictured);
        installation.delete("site/v1/en/secret.md");
        installation.write(&format!("site/{file}"), &text);
        assert_has(installation.stop(PUBLISH), &[file.trim_end_matches(".md"), "the text of v1/en/secret", "--widen"]);
    }
}

#[test]
fn a_copy_for_the_same_readers_goes_through_and_one_for_more_stops() {
    let chinese = "# 故障\n\n请先呼叫值班工程师，然后停止主数据库并等待所有副本同步完成。";
    for text in [FAILOVER, chinese, "# Safe\n\nThe marmalade budget.", "# Safe\n\nHunter2"] {
        let installation = with_staff_page(text);
        installation.write("site/v1/en/copy.md", for_group("staff", text));
        assert_eq!(installation.run(PUBLISH)["widened"], json!([]));
        installation.write("site/v2/en/open.md", text);
        assert_has(installation.stop(&format!("{PUBLISH} --version v2")), &["v2/en/open"]);
        assert_eq!(widenings(&installation.run(&format!("{PUBLISH} --widen"))), ["text open"]);
    }
}

#[test]
fn boilerplate_and_text_that_was_readable_already_stop_nothing() {
    let welcome = "# Welcome\n\nYour account manager will call within a week to plan the first workshop.";
    let installation = published(&[
        ("site/start.md", FAILOVER),
        ("site/same.md", &for_group("staff", FAILOVER)),
        ("site/one.md", &for_group("staff", &format!("# One\n\nThe vault opens at nine.\n\n{FOOTER}"))),
        ("site/two.md", &for_group("staff", &format!("# Two\n\nSalaries rise every spring.\n\n{FOOTER}"))),
        ("site/stub.md", &for_group("staff", "# Stub\n\nComing soon.")),
        ("site/a/welcome.md", &for_group("a", welcome)),
        ("site/b/welcome.md", &for_group("b", welcome)),
    ]);
    installation.rename("site/start.md", "site/begin.md");
    installation.write("site/three.md", format!("# Three\n\nLunch is served at noon.\n\n{FOOTER}"));
    installation.write("site/later.md", "# Later\n\nComing soon.");
    installation.write("site/c/welcome.md", for_group("c", welcome));
    assert_eq!(installation.run(PUBLISH)["widened"], json!([]));

    installation.write("site/four.md", format!("# Four\n\nThe vault opens at nine.\n\n{FOOTER}"));
    assert_has(installation.stop(PUBLISH), &["the text of latest/en/one"]);
}

#[test]
fn a_page_that_opens_at_its_own_path_is_listed_though_another_version_keeps_it_closed() {
    let closed = for_group("staff", FAILOVER);
    let installation = published(&[("site/v1/secret.md", &closed), ("site/v2/secret.md", &closed)]);
    installation.write("site/v2/secret.md", FAILOVER.replace("primary", "main"));
    assert_eq!(widenings(&installation.run(PUBLISH)), ["audience secret"]);
}

#[test]
fn a_members_page_that_moves_into_public_stops_unless_the_visibility_is_what_rose() {
    let installation = published(&[("site/inside.md", FAILOVER)]);
    let raised = installation.run(&format!("{PUBLISH} --version v2 --visibility public"));
    assert_eq!(widenings(&raised), ["visibility", "audience inside"]);

    installation.write("site/inside.md", OTHER_WORDS);
    installation.run(&format!("{PUBLISH} --version v3"));
    let ported = installation.run(&format!("{PUBLISH} --version v2 --visibility public"));
    assert_eq!(widenings(&ported), ["audience inside"]);

    installation.write("site/inside.md", FAILOVER);
    installation.run("publish site --project mixed --visibility mixed");
    installation.delete("site/inside.md");
    installation.write("site/outside.md", format!("---\npublic: true\n---\n{FAILOVER}"));
    assert_has(installation.stop("publish site --project mixed --visibility mixed"), &["its audience is public"]);
}

#[test]
fn a_promotion_and_a_rollback_stop_for_moved_text_too() {
    let installation = with_staff_page(FAILOVER);
    installation.delete("site/v1/en/secret.md");
    installation.write("site/v1/en/open.md", FAILOVER);
    let promote = format!("deployment promote {}", installation.draft(PUBLISH));
    assert_has(installation.stop(&promote), &["v1/en/open", "--widen"]);
    assert_eq!(installation.run(&format!("{promote} --widen"))["widened"], json!(["en/open"]));

    installation.delete("site/v1/en/open.md");
    installation.write("site/v1/en/closed.md", for_group("staff", FAILOVER));
    installation.run(PUBLISH);
    assert_has(installation.stop("deployment rollback --project p"), &["the text of v1/en/closed"]);
}

#[test]
fn a_limited_key_is_stopped_without_hearing_of_pages_outside_its_limits() {
    let installation = with_staff_page(FAILOVER);
    let server = installation.serve("");
    installation.write("beta/open.md", FAILOVER);
    let publish = |key: &Key, code, flags: &str| {
        installation.remotely(&server.origin, key, code, &format!("publish beta --project p --version v2 {flags}"))
    };
    assert_has(publish(&installation.key("--user whole --role author"), 2, ""), &["v1/en/secret", "staff"]);

    let limited = installation.key("--user beta --role author --version v2");
    for (code, flags) in [(2, ""), (2, "--strict"), (0, "--dry-run --json"), (0, "--widen --json")] {
        let said = publish(&limited, code, flags);
        assert_has(&said, &["a page that is for fewer readers"]);
        assert!(["v1", "secret", "staff"].iter().all(|hidden| !said.contains(hidden)), "{said}");
    }
}
