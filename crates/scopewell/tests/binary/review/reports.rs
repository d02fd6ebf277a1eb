use super::*;

const AUTHORITY: &str = r#"
statement = """It reads <b>tickets</b>.
# And no more."""

[[accepted]]
rule = "undescribed"
target = "tools/a"
exposes = "A model may | guess."
offset_by = "People\nconfirm each call."
owner = "platform"
review = 2999-06-30

[[accepted]]
rule = "open-url"
exposes = "Internal hosts."
offset_by = "A proxy."
owner = "network"
review = 2001-01-01
"#;

#[test]
fn the_authority_files_own_words_are_in_the_markdown_and_the_json() {
    let catalogue = json!({"tools": [tool("a", "")]}).to_string();
    let installation = Installation::with(&[("server.json", &catalogue), ("authority.toml", AUTHORITY)]);
    assert_has(
        installation.show("review server.json --authority authority.toml --format markdown"),
        &[
            r"Statement: It reads \<b\>tickets\</b\>. \# And no more.",
            r"| undescribed | tools/a | A model may \| guess. | People confirm each call. | platform | 2999-06-30 |",
            "### Lapsed risks",
            "| Internal hosts. | A proxy. |",
        ],
    );
    let reviewed = review(&installation, "server.json --authority authority.toml");
    assert_eq!(reviewed["digest"], installation.run("pin server.json --lock a.lock.json")["digest"]);
    assert_eq!(reviewed["statement"], "It reads <b>tickets</b>.\n# And no more.");
    assert_eq!(
        reviewed["accepted_risks"],
        json!([{
            "rule": "undescribed", "target": "tools/a", "exposes": "A model may | guess.",
            "offset_by": "People\nconfirm each call.", "owner": "platform", "review": "2999-06-30T23:59:59Z",
        }])
    );
    assert_eq!(each(&reviewed["lapsed_risks"], "owner"), ["network"]);
}

#[test]
fn each_sarif_result_has_a_fingerprint_for_github_that_outlasts_other_changes() {
    let fingerprints = |names: &[&str]| {
        let catalogue = json!({"tools": Value::from_iter(names.iter().map(|name| tool(name, "")))});
        let installation = Installation::with(&[("server.json", &format!("{catalogue:#}"))]);
        let results = installation.run("review server.json --format sarif")["runs"][0]["results"].take();
        let each = results.as_array().unwrap().iter();
        Vec::from_iter(each.map(|result| result["partialFingerprints"]["primaryLocationLineHash"].to_string()))
    };
    let (before, after) = (fingerprints(&["b"]), fingerprints(&["a", "b"]));
    assert!(regex::Regex::new(r#"\A"[0-9a-f]{16}:1"\z"#).unwrap().is_match(&before[0]), "{before:?}");
    assert_eq!(before[0], after[1]);
    assert_ne!(after[0], after[1]);
}
