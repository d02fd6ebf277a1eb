//! Rules that lose their pages.

use serde_json::json;

use super::*;

const LOST: &str = "the rule `runbooks` in scopewell.toml matched pages that are live, and now matches none";

/// With other text, so that only the rule can tell.
fn rename_and_rewrite_runbooks(installation: &Installation, folder: &str) {
    installation.delete(&format!("{folder}/runbooks"));
    installation.write(&format!("{folder}/ops/recovery.md"), OTHER_WORDS);
}

#[test]
fn a_renamed_folder_stops_the_publish_until_widen_and_the_denial_is_logged() {
    let installation = published(&SITE);
    let server = installation.serve("");
    let customer = server.client(&installation.key("--user customer --group a"));
    installation.run(PUBLISH);
    installation.rename("site/runbooks", "site/ops");

    assert_has(installation.stop(PUBLISH), &[LOST, "latest/en/ops/failover", "--widen"]);
    assert!(customer.search("marmalade").is_empty());
    let denials = installation.events("--outcome denied");
    assert_eq!(each(&json!(denials), "method"), ["publish"]);
    assert_has(&denials[0]["detail"], &["until --widen"]);

    assert_eq!(widenings(&installation.run(&format!("{PUBLISH} --widen"))), ["rule runbooks", "text ops/failover"]);
    assert_eq!(customer.search("marmalade"), ["docs://p/latest/en/ops/failover"]);
    assert_has(&installation.run(PUBLISH)["warnings"], &["`runbooks` matches no page"]);
}

#[test]
fn each_path_of_a_rule_and_each_exclusion_counts_alone_even_with_other_text() {
    for folder in ["runbooks", "legal", "customers/a", "archive"] {
        let installation = published(&SITE);
        installation.delete(&format!("site/{folder}"));
        installation.write("site/elsewhere/new.md", OTHER_WORDS);
        assert_has(installation.stop(PUBLISH), &[&format!("the rule `{folder}`")]);
    }
}

#[test]
fn a_rule_that_never_matched_or_that_opens_is_only_a_warning() {
    let installation = Installation::with(&SITE);
    installation.write("site/scopewell.toml", format!("{RULES}[[audience]]\npath = 'start'\npublic = true\n"));
    installation.run(PUBLISH);
    installation.rename("site/start.md", "site/begin.md");
    let rules = installation.read("site/scopewell.toml");
    installation.write("site/scopewell.toml", format!("{rules}[[audience]]\npath = 'later'\ngroups = ['staff']\n"));
    for _ in 0..2 {
        assert_has(&installation.run(PUBLISH)["warnings"], &["`later` matches no page", "`start` matches no page"]);
    }
}

#[test]
fn a_rule_that_is_renamed_or_deleted_with_its_pages_widens_nothing() {
    let installation = published(&SITE);
    installation.rename("site/runbooks", "site/ops");
    installation.rename("site/archive", "site/attic");
    installation.delete("site/legal");
    installation.write("site/news.md", OTHER_WORDS);
    let rules = RULES.replace("'runbooks', 'legal'", "'ops'").replace("archive", "attic");
    installation.write("site/scopewell.toml", rules);
    assert_eq!(installation.run(&format!("{PUBLISH} --strict"))["widened"], json!([]));
}

#[test]
fn a_rule_that_is_deleted_along_with_a_rename_still_stops_it() {
    let installation = published(&SITE);
    installation.rename("site/archive", "site/attic");
    installation.write("site/scopewell.toml", RULES.replace("'archive'", ""));
    assert_has(installation.stop(PUBLISH), &["`archive`", "archive/plans seems to have become attic/plans"]);
}

#[test]
fn a_rule_that_is_misspelt_stops_the_publish_and_one_that_is_removed_is_listed() {
    let installation = published(&SITE);
    installation.write("site/scopewell.toml", RULES.replace("runbooks", "runboks"));
    assert_has(installation.stop(PUBLISH), &["`runboks`", "takes the place of `runbooks`"]);
    installation.write("site/scopewell.toml", RULES.replace("'runbooks', ", ""));
    assert_eq!(widenings(&installation.run(PUBLISH)), ["audience runbooks/failover"]);
}

#[test]
fn each_version_and_language_is_compared_with_its_own_live_pages() {
    let installation = published(&[
        ("site/scopewell.toml", "[[audience]]\npath = 'runbooks'\ngroups = ['staff']"),
        ("site/v1/en/start.md", "# Start"),
        ("site/v2/en/start.md", "# Start"),
        ("site/v2/en/runbooks/failover.md", FAILOVER),
        ("site/v2/ar/start.md", "# البدء"),
        ("site/v2/ar/runbooks/failover.md", "# التعافي\n\nاتصل بالمهندس المناوب ثم أوقف القاعدة."),
        ("site/v3/en/start.md", "# Start"),
        ("site/v3/en/runbooks/failover.md", FAILOVER),
    ]);
    for part in ["site --version v1", "site --language ar", "site/v1 --version v1", "site/v2 --version v2", "site"] {
        assert_eq!(installation.run(&format!("publish {part} --project p"))["widened"], json!([]), "{part}");
    }
    installation.delete("site/v2/ar/runbooks");
    installation.run(PUBLISH);

    rename_and_rewrite_runbooks(&installation, "site/v2/en");
    installation.run(&format!("{PUBLISH} --version v3"));
    for part in ["site", "site --version v2", "site --language en", "site/v2 --version v2"] {
        assert_has(installation.stop(&format!("publish {part} --project p")), &["v2/en: the rule `runbooks`"]);
    }
}

#[test]
fn two_folders_rules_of_one_name_do_not_stand_in_for_each_other() {
    let rule = "[[audience]]\npath = 'runbooks'\ngroups = ['staff']";
    let installation = published(&[
        ("site/one/scopewell.toml", rule),
        ("site/one/runbooks/a.md", "# First"),
        ("site/two/scopewell.toml", rule),
        ("site/two/runbooks/b.md", "# Second"),
    ]);
    rename_and_rewrite_runbooks(&installation, "site/one");
    assert_has(installation.stop(PUBLISH), &["`runbooks` in one/scopewell.toml"]);
}

#[test]
fn a_draft_is_made_and_its_promotion_stops() {
    let installation = published(&SITE);
    installation.write("site/news.md", "# News");
    installation.run(&format!("deployment promote {}", installation.draft(PUBLISH)));

    rename_and_rewrite_runbooks(&installation, "site");
    assert_has(installation.show(&format!("{PUBLISH} --draft")), &["Its promotion would widen", LOST]);
    let promote = format!("deployment promote {}", installation.draft(PUBLISH));
    assert_has(installation.stop(&promote), &[LOST, "--widen"]);
    installation.run(&format!("{promote} --widen"));
}

#[test]
fn a_rollback_to_before_a_rule_had_pages_goes_through() {
    let installation = published(&SITE[..2]);
    installation.write("site/runbooks/failover.md", FAILOVER);
    installation.run(PUBLISH);
    installation.run("deployment rollback --project p");
}

#[test]
fn the_server_decides_for_an_upload_and_an_author_may_widen_within_the_visibility() {
    let installation = published(&SITE);
    let server = installation.serve("");
    let author = installation.key("--user ci --role author");
    let publish =
        |code, flags: &str| installation.remotely(&server.origin, &author, code, &format!("{PUBLISH} {flags}"));
    publish(0, "");
    rename_and_rewrite_runbooks(&installation, "site");
    assert_has(publish(2, ""), &[LOST, "--widen"]);
    assert_eq!(each(&json!(installation.events("--user ci --outcome denied")), "method"), ["publish"]);
    assert_has(publish(2, "--widen --visibility public"), &["only an admin"]);
    assert_has(publish(0, "--widen"), &["Widened:", LOST]);
}

#[test]
fn a_project_keeps_its_rules_through_a_transfer_and_a_backup() {
    let installation = published(&SITE);
    installation.run("project transfer p --to acme");
    installation.run("backup monday");
    let restored = Installation::with(&SITE);
    restored.run(&format!("restore {}", installation.path("monday").display()));
    restored.rename("site/archive", "site/attic");
    restored.write("site/scopewell.toml", RULES.replace("'archive'", ""));
    assert_has(restored.fail(&format!("{PUBLISH} --tenant acme")), &["the rule `archive`"]);
}
