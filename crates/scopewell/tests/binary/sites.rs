//! A site's own configuration, through `publish` and `serve`.

use crate::harness::*;

const CURRENT: &str = "docs://site/next/en/a";
const RELEASED: &str = "docs://site/1.0/en/a";
const FRENCH: &str = "docs://site/1.0/fr/a";

fn docusaurus(docs: &str, locales: &str) -> String {
    format!("export default {{i18n: {{locales: [{locales}]}}, presets: [['classic', {{docs: {{{docs}}}}}]]}}")
}

#[test]
fn a_version_or_language_that_a_site_stops_building_is_withdrawn() {
    let installation = Installation::with(&[
        ("site/docusaurus.config.js", &docusaurus("", "'en', 'fr'")),
        ("site/versions.json", r#"["1.0"]"#),
        ("site/docs/a.md", "Unreleased."),
        ("site/versioned_docs/version-1.0/a.md", "Released."),
        ("site/i18n/fr/docusaurus-plugin-content-docs/version-1.0/a.md", "Traduit."),
    ]);
    installation.run("publish site --project site");
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));
    assert!(client.opens(CURRENT) && client.opens(RELEASED) && client.opens(FRENCH));

    installation.write("site/docusaurus.config.js", docusaurus("includeCurrentVersion: false", "'en'"));
    let report = installation.run("publish site --project site --strict");
    assert_eq!((&report["pages"], &report["warnings"]), (&1.into(), &serde_json::json!([])));
    assert_eq!(client.resources(), [RELEASED]);
    assert_eq!(client.read(CURRENT).text, client.read("docs://site/never/en/a").text);

    let fresh = installation.run("publish site --project fresh");
    assert_eq!(each(&fresh["versions"], "name"), ["1.0"]);
}

#[test]
fn a_computed_hiding_setting_changes_nothing_until_it_is_settled() {
    let installation = Installation::with(&[
        ("docs/conf.py", "exclude_patterns = ['staff']"),
        ("docs/index.rst", "Open."),
        ("docs/staff/pay.rst", "Salaries."),
    ]);
    installation.run("publish docs --project site");
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));
    let open = ["docs://site/latest/en/index"];
    assert_eq!(client.resources(), open);

    installation.write("docs/conf.py", "import hr\nexclude_patterns = hr.folders()");
    assert_has(installation.fail("publish docs --project site"), &["conf.py:2: `exclude_patterns`", "scopewell.toml"]);
    assert_eq!(client.resources(), open);

    installation.write("docs/scopewell.toml", "exclude = ['staff']\nsettled = ['exclude_patterns']");
    installation.run("publish docs --project site --strict");
    assert_eq!(client.resources(), open);
}

#[test]
fn serving_a_folder_follows_the_configuration_above_it() {
    let installation =
        Installation::with(&[("guide/mkdocs.yml", "site_name: A"), ("guide/docs/a.md", "A"), ("guide/docs/b.md", "B")]);
    let server = installation.serve("guide/docs");
    let client = server.client(&installation.key("--user u"));
    assert_eq!(client.resources().len(), 2);
    installation.write("guide/mkdocs.yml", "site_name: A\nexclude_docs: b.md");
    wait_until(|| client.resources() == ["docs://guide/latest/en/a"]);
}

#[test]
fn documents_that_are_not_read_and_guesses_are_counted_listed_and_stop_a_strict_publish() {
    let installation =
        Installation::with(&[("docs/a.md", "# الفوترة\n\nتصدر الفاتورة في أول كل شهر."), ("docs/terms.odt", "")]);
    let printed = |flags: &str| installation.show(&format!("publish docs --project site {flags}"));
    assert_has(printed(""), &["not read: 1", "Guesses: 1"]);
    assert_has(printed("--dry-run"), &["terms.odt: its format is not read", "taken to be in ar"]);
    assert_has(installation.fail("publish docs --project site --strict"), &["terms.odt", "taken to be in ar"]);
    installation.write("docs/scopewell.toml", "language = 'ar'\nexclude = ['*.odt']");
    installation.run("publish docs --project site --strict");
}

#[test]
fn a_large_screenshot_is_served_whole() {
    let installation = Installation::with(&[
        ("docs/a.md", "![Screen](shot.gif)"),
        ("docs/shot.gif", &format!("GIF89a{}", "x".repeat(3 << 20))),
    ]);
    installation.run("publish docs --project site --strict");
    let server = installation.serve("");
    let reply = server.client(&installation.key("--user u")).read("docs://site/latest/en/a/@images/shot.gif");
    assert_eq!(reply.json["result"]["contents"][0]["blob"].as_str().unwrap().len(), ((3 << 20) + 6) / 3 * 4);
}
