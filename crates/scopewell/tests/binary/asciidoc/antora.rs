//! Antora sites, against what Antora itself built from them.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

fn markers(text: &str) -> BTreeSet<&str> {
    text.split(|next: char| !next.is_alphanumeric()).filter(|word| word.starts_with("MARK")).collect()
}

/// Publishes a site of `tests/sites`, and compares its addresses, marker words and anchors with the record of its build.
fn agrees_with_its_record(name: &str) -> Published {
    let folder = repository().join("tests/sites/antora").join(name);
    let record: Value = serde_json::from_slice(&std::fs::read(folder.with_extension("json")).unwrap()).unwrap();
    let site = Published::within(Installation::with(&[]), folder.to_str().unwrap());
    assert_eq!(site.report["layout"], "antora");
    let paths = each(&site.report["found"], "url").into_iter().map(|url| url.replace("%20", " "));
    let uris: BTreeMap<_, _> = paths.zip(each(&site.report["found"], "uri")).collect();
    let built =
        Vec::from_iter(each(&record["pages"], "url").into_iter().map(|path| format!("https://site.example{path}")));
    assert_eq!(Vec::from_iter(uris.keys().cloned()), built);

    let client = site.member();
    for (uri, built) in uris.values().zip(record["pages"].as_array().unwrap()) {
        let place = uri.trim_start_matches("docs://p/");
        assert_eq!(markers(&text(&client, place)), markers(&built["markers"].to_string()), "{uri}");
        // Antora's theme writes the title, which has no anchor.
        let ids = built["headings"].as_array().unwrap().iter().filter_map(|heading| heading["ids"][0].as_str());
        let reply = page(&client, place);
        let anchors = each(&reply["outline"], "anchor").into_iter().skip(1);
        assert_eq!(Vec::from_iter(anchors), Vec::from_iter(ids), "{uri}");
    }
    site
}

#[test]
fn antora_sources_give_the_text_that_antora_builds() {
    agrees_with_its_record("text");
}

#[test]
fn antora_sources_give_the_pages_that_antora_builds() {
    let site = agrees_with_its_record("addresses");
    assert_eq!(each(&site.report["versions"], "name"), ["1", "2.9", "2.10", "3.0"]);
    let hits = site.member().tool("search_pages", json!({"query": "MARKINDEX MARKOLDER MARKCOMING MARKFOUR"}));
    let uris = BTreeSet::from_iter(each(&hits["results"], "uri").into_iter().filter_map(|uri| uri.split('#').next()));
    assert_eq!(uris, ["docs://p/2.10/en/index", "docs://p/2.10/en/tools/v4/run"].into());
}

#[test]
fn a_reference_reaches_another_version_without_its_title_until_the_playbook_drops_that() {
    let playbook = |paths: &str| format!("content:\n  sources:\n  - url: .\n    start_paths: {paths}");
    let files = [
        ("antora-playbook.yml", playbook("new, old")),
        ("new/antora.yml", "name: lamp\nversion: '2.0'\nnav: [modules/use/nav.adoc]".to_owned()),
        ("new/modules/ROOT/pages/a.adoc", "= A\n\nxref:use:b.adoc[] xref:1.0@a.adoc[]".to_owned()),
        ("new/modules/use/pages/b.adoc", "No title.".to_owned()),
        ("new/modules/use/nav.adoc", "// * xref:b.adoc[Former]\n* xref:b.adoc[Listed]".to_owned()),
        ("old/antora.yml", "name: lamp\nversion: '1.0'".to_owned()),
        ("old/modules/ROOT/pages/a.adoc", "= Earlier".to_owned()),
    ];
    let site = Published::of(&Vec::from_iter(files.iter().map(|(file, text)| (*file, text.as_str()))), "--strict");
    let client = site.member();
    let links = page(&client, "2.0/en/a")["links"].take();
    assert_eq!(each(&links, "uri"), ["docs://p/2.0/en/use/b", "docs://p/1.0/en/a"]);
    assert_has(text(&client, "2.0/en/a"), &["[1.0@a.adoc](../1.0/a.html)"]);
    assert_eq!(page(&client, "2.0/en/use/b")["title"], "Listed");

    site.installation.write("site/antora-playbook.yml", playbook("new"));
    site.installation.run("publish site --project p");
    assert!(client.opens("docs://p/2.0/en/a") && !client.opens("docs://p/1.0/en/a"));
}

#[test]
fn a_component_is_read_by_the_playbook_above_it_and_what_that_leaves_open_is_named() {
    let playbook = "site: {url: 'https://d.example'}\nantora: {extensions: [./unpublish.js, '@antora/lunr-extension']}\n\
                    content: {sources: [{url: 'https://git.example/lamp.git', branches: [main, 'v*'], start_path: docs}]}";
    let installation = Installation::with(&[
        ("site/.git/HEAD", ""),
        ("site/antora-playbook.yml", playbook),
        ("site/docs/antora.yml", "name: lamp\nversion: true"),
        ("site/docs/modules/ROOT/pages/a.adoc", "= A"),
    ]);
    let warnings = installation.run("publish site/docs --project p")["warnings"].to_string();
    assert_has(&warnings, &["`version` is computed", "other repositories, branches and tags", "`./unpublish.js`"]);
    assert!(!warnings.contains("lunr"));
    for source in ["site", "site/docs", "site/docs/modules/ROOT/pages"] {
        let found = &installation.run(&format!("publish {source} --project p --version v2 --dry-run"))["found"];
        assert_eq!(each(found, "uri"), ["docs://p/v2/en/a"]);
        assert_eq!(each(found, "url"), ["https://d.example/lamp/v2/a.html"]);
    }
    installation.write("site/docs/antora.yml", "name: lamp\nversion: ~\nasciidoc: {attributes: [page-groups=staff]}");
    assert_has(
        installation.fail("publish site --project p"),
        &["antora.yml", "`attributes` is not a list of `key: value`"],
    );
}

#[test]
fn antora_projects_beside_a_folder_have_no_say_in_it() {
    let installation = Installation::with(&[
        ("notes/a.adoc", "= A"),
        ("docs/antora.yml", "name: lamp\nversion: ~"),
        ("docs/modules/ROOT/pages/a.adoc", "= A"),
        ("other/antora.yml", "["),
        ("other/modules/ROOT/pages/a.adoc", "= A"),
    ]);
    assert_eq!(installation.run("publish notes --project p --strict")["layout"], "plain");
}

#[test]
fn asciidoctors_own_documentation_publishes_with_only_a_project() {
    let Some(corpus) = shared("corpora/asciidoctor") else { return };
    let installation = Installation::with(&[]);
    let report = installation.run(&format!("publish {} --project p", corpus.display()));
    assert_eq!((&report["layout"], &report["pages"]), (&json!("antora"), &json!(77)));
    // The other page is one include, of a file that this copy lacks.
    assert_has(&report["warnings"], &["partial$man-asciidoctor.adoc"]);
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));
    assert_has(text(&client, "2.1/en/install/macos"), &["brew install asciidoctor", "Asciidoctor 2.1.0.alpha.0"]);
    assert!(client.search("set the safe mode from the command line").concat().contains("cli/set-safe-mode"));
    let links = page(&client, "2.1/en/cli/set-safe-mode")["links"].take();
    assert!(each(&links, "uri").contains(&"docs://p/2.1/en/safe-modes"), "{links}");
}
