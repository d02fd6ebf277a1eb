//! Deployments and uploads from the release that kept no rules and no ceiling. It published [`SITE`] as `mixed`.

use super::*;

const MIXED: &str = "publish site --project p --visibility mixed";

fn released(file: &str) -> String {
    repository().join("crates/scopewell/tests/released/2").join(file).display().to_string()
}

fn upgraded() -> Installation {
    let installation = Installation::with(&SITE);
    installation.run(&format!("restore {}", released("backup")));
    installation.run("lockdown off --all");
    installation
}

#[test]
fn a_rule_that_matched_an_earlier_release_s_pages_stops_their_rename() {
    upgraded().run(&format!("{MIXED} --strict"));
    for folder in ["runbooks", "customers/a", "archive"] {
        let installation = upgraded();
        installation.delete(&format!("site/{folder}"));
        installation.write("site/elsewhere/new.md", OTHER_WORDS);
        assert_has(installation.stop(MIXED), &[&format!("the rule `{folder}`")]);
    }
}

#[test]
fn an_earlier_release_s_text_is_found_when_it_moves_and_a_new_rule_is_only_a_warning() {
    let installation = upgraded();
    installation.write("site/scopewell.toml", RULES.replace("'legal'", "'legal', 'later'"));
    installation.write("site/copy.md", FAILOVER);
    assert_has(installation.stop(MIXED), &["the text of latest/en/runbooks/failover"]);
    installation.delete("site/copy.md");
    assert_has(&installation.run(MIXED)["warnings"], &["`later` matches no page"]);
}

#[test]
fn an_earlier_release_s_upload_is_accepted_and_its_visibility_is_the_ceiling() {
    let installation = upgraded();
    let server = installation.serve("");
    let author = installation.key("--user ci --role author");
    let upload = std::fs::read_to_string(released("upload.json")).unwrap();
    let publish = |upload: &str| server.client(&author).ask("publish", &serde_json::from_str(upload).unwrap());
    assert_eq!(publish(&upload).status, 200);
    let renamed = publish(&upload.replace("runbooks/", "ops/").replace(r#"[["staff"]]"#, "[]"));
    assert!(renamed.status == 409 && renamed.text.contains("ops/failover"), "{renamed:?}");

    installation.remotely(&server.origin, &author, 0, MIXED);
    installation.remotely(&server.origin, &author, 2, &format!("{PUBLISH} --visibility public"));
}
