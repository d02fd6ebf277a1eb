//! When pages are embedded, and what becomes of their vectors.

use serde_json::json;

use super::{configure, use_model};
use crate::harness::*;

const SITE: [(&str, &str); 2] = [
    ("site/keys.md", "# Keys\n\nRotate a key every month.\n\n## Revoking\n\nA revoked key stops at once.\n"),
    ("site/billing.md", "# Billing\n\nInvoices come monthly.\n"),
];
const PUBLISH: &str = "publish site --project site --version v1";

fn count(installation: &Installation, rows: &str) -> u32 {
    installation.sql(&format!("SELECT COUNT(*) FROM {rows}")).parse().unwrap()
}

fn said_by(installation: &Installation, line: &str) -> String {
    String::from_utf8(installation.exit(0, line).stderr).unwrap()
}

fn is_embedded(installation: &Installation) -> bool {
    let live = "placements p JOIN deployments d ON d.id = deployment WHERE state = 'live'";
    let embedded = "SELECT 1 FROM embedded_shards e WHERE e.tenant = p.tenant AND e.shard = p.shard";
    count(installation, &format!("{live} AND NOT EXISTS ({embedded})")) == 0
}

#[test]
fn a_publish_embeds_only_the_passages_that_are_new_to_its_tenant() {
    let installation = Installation::with(&SITE);
    use_model(&installation, SMALL_MODEL);
    assert_has(said_by(&installation, PUBLISH), &["Pages embedded: 2. Passages: 3 new, 0 with"]);
    installation.write(SITE[0].0, SITE[0].1.replace("at once", "immediately"));
    assert_has(said_by(&installation, PUBLISH), &["Pages embedded: 1. Passages: 1 new, 1 with"]);

    let next_version = "publish site --project site --version v2 --base-url https://docs.example/v2/";
    assert_has(said_by(&installation, next_version), &["0 new, 3 with"]);
    assert_has(said_by(&installation, &format!("{PUBLISH} --tenant acme")), &["3 new, 0 with"]);
}

#[test]
fn turning_a_model_on_is_reported_until_embed_has_run_and_an_interrupted_run_resumes() {
    let installation = Installation::with(&SITE);
    installation.write("questions.jsonl", r#"{"query": "rotate a key", "relevant": ["keys"]}"#);
    installation.run(PUBLISH);
    installation.run("eval questions.jsonl");

    use_model(&installation, SMALL_MODEL);
    assert_has(installation.fail("eval questions.jsonl"), &["only 0 of 2 pages are embedded", "scopewell embed"]);
    assert_has(said_by(&installation, "search rotate"), &["warning: only 0 of 2 pages are embedded"]);
    assert_has(installation.show("doctor"), &["warning  vectors: 0 of 2 pages"]);
    assert_eq!(count(&installation, "vectors"), 0, "no search embeds a page");
    assert_has(installation.fail("embed --project other"), &["nothing is published"]);
    assert_eq!(installation.run("embed")["coverage"], json!({"pages": 2, "embedded_pages": 2, "is_ready": true}));
    installation.run("eval questions.jsonl");

    // What a run leaves that is killed between two pages.
    installation.sql("DELETE FROM embedded_shards");
    installation.sql("DELETE FROM vectors WHERE page IN (SELECT page FROM shard_pages WHERE path = 'billing')");
    assert_eq!(installation.run("embed")["embedded"], json!({"pages": 1, "new_passages": 1, "known_passages": 0}));
    assert_has(installation.show("doctor"), &["ok       vectors: 2 of 2 pages"]);
}

#[test]
fn another_model_makes_vectors_of_its_own_and_only_a_prune_deletes_the_first_one_s() {
    let installation = Installation::with(&SITE);
    use_model(&installation, SMALL_MODEL);
    installation.run(PUBLISH);
    use_model(&installation, RECOMMENDED_MODEL);
    assert_eq!(installation.run("embed")["embedded"]["new_passages"], 3);
    assert_eq!(count(&installation, "vectors"), 6);

    use_model(&installation, SMALL_MODEL);
    let pruned = installation.run("embed --prune");
    assert_eq!([&pruned["embedded"]["pages"], &pruned["deleted_vectors"]], [0, 3]);
    assert_eq!([count(&installation, "vectors"), count(&installation, "embedded_shards")], [3, 1]);
}

#[test]
fn a_server_embeds_what_it_finds_at_its_start_and_after_a_rollback_an_upload_and_an_edit() {
    let installation = Installation::with(&SITE);
    installation.run(PUBLISH);
    installation.write(SITE[1].0, "# Billing\n\nInvoices come yearly.\n");
    installation.run(PUBLISH);
    installation.run(&format!("{PUBLISH} --tenant acme"));
    let admin = installation.key("--user boss --role admin");
    installation.write("notes/index.md", "# Notes\n\nThe first note.\n");

    use_model(&installation, SMALL_MODEL);
    let server = installation.serve("notes");
    wait_until(|| is_embedded(&installation));
    assert_eq!(count(&installation, "vectors"), 7, "a past deployment is left alone");

    installation.run("deployment rollback --project site --version v1");
    wait_until(|| count(&installation, "vectors") == 8 && is_embedded(&installation));
    installation.write(SITE[1].0, "# Billing\n\nInvoices come weekly.\n");
    installation.remotely(&server.origin, &admin, 0, PUBLISH);
    wait_until(|| count(&installation, "vectors") == 9 && is_embedded(&installation));
    installation.write("notes/more.md", "# More\n\nThe second note.\n");
    wait_until(|| count(&installation, "vectors") == 10 && is_embedded(&installation));
    server.stop();
}

#[test]
fn vectors_follow_their_pages_through_a_backup_and_a_transfer_and_go_when_those_do() {
    let installation = Installation::with(&SITE);
    use_model(&installation, SMALL_MODEL);
    installation.run(PUBLISH);
    installation.run("backup monday");
    let restored = Installation::with(&[]);
    use_model(&restored, SMALL_MODEL);
    restored.run(&format!("restore {}", installation.path("monday").display()));
    assert_has(restored.show("doctor"), &["ok       vectors: 2 of 2 pages"]);
    restored.run("tenant delete default --yes");
    assert_eq!([count(&restored, "vectors"), count(&restored, "embedded_shards")], [0, 0]);

    installation.run("project transfer site --to acme");
    assert_has(installation.show("doctor --tenant acme"), &["ok       vectors: 2 of 2 pages"]);
    assert_eq!(count(&installation, "vectors WHERE tenant = 'default'"), 0);

    // A page is stored until the last deployment that could be rolled back to it is forgotten, model or no model.
    configure(&installation, "");
    for edit in 0..6 {
        assert_eq!(count(&installation, "vectors"), 3);
        installation.write(SITE[0].0, format!("# Keys\n\nEdit {edit}.\n"));
        installation.run(&format!("{PUBLISH} --tenant acme"));
    }
    assert_eq!(count(&installation, "vectors"), 1);
}

#[test]
fn damaged_vectors_rank_nothing_and_are_made_again() {
    let installation = Installation::with(&SITE);
    use_model(&installation, SMALL_MODEL);
    installation.run(PUBLISH);
    let whole = installation.run("search rotate");
    for damage in [
        "UPDATE vectors SET bytes = (SELECT bytes FROM vectors WHERE number = 1)",
        "DELETE FROM vectors WHERE number = 1",
    ] {
        installation.sql(damage);
        assert_has(said_by(&installation, "search rotate"), &["are damaged, and will be made again"]);
        assert_eq!(installation.run("embed")["embedded"]["new_passages"], 3);
    }
    assert_eq!(installation.run("search rotate"), whole);
}
