//! `path = ["customers/{group}"]`.

use super::*;

/// The audience of each of these files under these rules, or why it is not published.
fn outcomes(rules: &str, files: &[&str]) -> Vec<String> {
    let installation = Installation::with(&[("site/scopewell.toml", rules), ("site/start.md", "# Start")]);
    for file in files {
        installation.write(&format!("site/{file}"), "# Page");
    }
    let report = installation.run(&format!("{PUBLISH} --dry-run"));
    let outcome = |file: &&str| {
        let lists = ["found", "warnings", "unpublished"].map(|list| report[list].as_array().unwrap());
        let entry = lists.into_iter().flatten().find(|entry| entry["file"] == *file).unwrap();
        entry["audience"].as_str().or(entry["message"].as_str()).unwrap().to_owned()
    };
    files.iter().map(outcome).collect()
}

#[test]
fn a_new_customer_s_folder_is_open_to_that_customer_alone() {
    let installation = published(&[
        ("site/scopewell.toml", "[[audience]]\npath = ['customers/{group}']"),
        ("site/customers/acme/prices.md", "# Prices\n\nEleven crowns."),
    ]);
    installation.write("site/customers/Globex/deep/prices.md", "# Prices\n\nNine crowns.");
    installation.run(&format!("{PUBLISH} --strict"));
    let server = installation.serve("");
    let finds = |flags: &str| server.client(&installation.key(flags)).search("crowns");
    assert_eq!(finds("--user a --group acme"), ["docs://p/latest/en/customers/acme/prices"]);
    assert_eq!(finds("--user g --group globex"), ["docs://p/latest/en/customers/Globex/deep/prices"]);
    assert!(finds("--user member").is_empty());

    installation.rename("site/customers", "site/clients");
    assert_has(installation.stop(PUBLISH), &["the rule `customers/{group}`"]);
}

#[test]
fn a_file_outside_the_folders_and_a_folder_that_names_no_group_are_withheld() {
    let files = ["customers/list.md", "customers/a,b/page.md", "customers/ a/page.md", "customers/index.md"];
    for path in ["customers/{group}", "./Customers/{GROUP}/**"] {
        let outcomes = outcomes(&format!("exclude = ['customers/index']\n[[audience]]\npath = '{path}'"), &files);
        assert_has(&outcomes[0], &["withheld", path, "this file is in no such folder"]);
        assert_has(&outcomes[1], &["withheld", "`a,b` is no group's name"]);
        assert_has(&outcomes[2], &["withheld", "with a space"]);
        assert_eq!(outcomes[3], "scopewell.toml excludes it");
    }
}

#[test]
fn further_groups_narrow_a_folder_unless_they_list_the_placeholder() {
    for (rule, audience) in [
        ("path = 'customers/{group}'\ngroups = ['premium']", "members in acme, and in premium"),
        ("path = 'customers/{group}'\ngroups = ['{group}', 'staff']", "members in acme or staff"),
        ("path = 'customers/{group}'\npublic = true", "members in acme"),
        ("path = 'customers/{group}/deals'", "members in acme"),
        ("path = 'customers/{group}/other'", "members"),
        ("path = 'guide/*/{group}'", "members in acme"),
    ] {
        let outcomes = outcomes(&format!("[[audience]]\n{rule}"), &["guide/customers/acme/deals/first.md"]);
        assert_eq!(outcomes, [audience], "{rule}");
    }
}

#[test]
fn a_placeholder_that_is_not_one_whole_folder_is_an_error() {
    for (rule, cause) in [
        ("path = 'team-{group}'", "for a whole folder"),
        ("path = 'customers/{ group }'", "for a whole folder"),
        ("path = '{group}/{group}'", "must stand once"),
        ("path = ['customers/{group}', 'internal']", "needs a `path`, and `groups`"),
        ("path = 'internal'\ngroups = ['{group}']", "needs it too"),
    ] {
        let rules = format!("[[audience]]\n{rule}");
        let installation = Installation::with(&[("site/scopewell.toml", &rules), ("site/start.md", "# Start")]);
        assert_has(installation.fail(PUBLISH), &["scopewell.toml", cause]);
    }
}
