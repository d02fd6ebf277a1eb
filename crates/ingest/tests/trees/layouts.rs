use scopewell_page::Generator;

use super::*;

const ARABIC: &str = "# التثبيت\n\nشغّل الأمر ثم أعد تشغيل الجهاز.";

/// Each page as `version/language/path url`, with the site at `https://d.example/`.
fn routes(generator: Generator, files: &[(&str, &str)]) -> Vec<String> {
    let site = read_with(files, &Options { base_url: "https://d.example".parse().ok(), ..Options::default() }).unwrap();
    assert_eq!((site.generator, warnings(&site).as_str()), (generator, ""));
    let urls = site.found.iter().map(|found| found.url.as_deref().unwrap().trim_start_matches("https://d.example"));
    places(&site).into_iter().zip(urls).map(|(place, url)| format!("{place} {url}")).collect()
}

#[test]
fn docusaurus_has_released_versions_an_unreleased_one_and_translations() {
    let mut files = vec![
        ("README.md", "Not a page."),
        ("website/versions.json", r#"["2.0", "1.0"]"#),
        ("website/blog/post.md", "Not a page."),
        ("docs/01-guide/02-start.md", "---\nid: begin\n---\nA"),
        ("docs/_part.md", "A fragment."),
        ("website/versioned_docs/version-1.0/a.md", "---\nslug: /home\n---\nA"),
        ("website/versioned_docs/version-0.9/unlisted.md", "A"),
        ("website/i18n/ar/docusaurus-plugin-content-docs/version-1.0/a.md", ARABIC),
    ];
    let old = ["1.0/ar/a /ar/docs/1.0/a", "1.0/en/a /docs/1.0/home"];
    assert_eq!(routes(Generator::Docusaurus, &files), [old[0], old[1], "2.0/en/01-guide/02-start /docs/guide/begin"]);
    files.push(("website/versioned_docs/version-2.0/go/index.md", "A"));
    let new = ["next/en/01-guide/02-start /docs/next/guide/begin", old[0], old[1], "2.0/en/go/index /docs/go/"];
    assert_eq!(routes(Generator::Docusaurus, &files), new);
    assert_eq!(read(&files).default_version.unwrap().as_str(), "2.0");
}

#[test]
fn mkdocs_has_languages_as_suffixes_folders_or_sibling_sites() {
    let config = "docs_dir: pages\nx: !!python/name:a.b ''\ny: !ENV [A, b]\nexclude_docs: |\n  /parts/\ndraft_docs: |\n  wip*.md\n  !wip-done.md\n";
    let files = [
        ("mkdocs.yml", config),
        ("pages/index.md", "A"),
        ("pages/a.ar.md", ARABIC),
        ("pages/node.js.md", "A"),
        ("pages/parts/x.md", "A"),
        ("pages/g/wip.md", "A"),
        ("pages/wip-done.md", "A"),
    ];
    let expected =
        ["latest/ar/a /a.ar/", "latest/en/index /", "latest/en/node.js /node.js/", "latest/en/wip-done /wip-done/"];
    assert_eq!(routes(Generator::MkDocs, &files), expected);
    let alone = read_site(&write(&files).path().join("pages"), &Options::default()).unwrap();
    assert_eq!(places(&alone), places(&read(&files)));

    let both = ["latest/ar/a /ar/a/", "latest/en/a /a/"];
    assert_eq!(
        routes(Generator::MkDocs, &[("mkdocs.yml", "a: b"), ("docs/en/a.md", "A"), ("docs/ar/a.md", ARABIC)]),
        ["latest/ar/a /ar/a/", "latest/en/a /en/a/"]
    );
    assert_eq!(
        routes(
            Generator::MkDocs,
            &[("docs/en/mkdocs.yml", "a: b"), ("docs/en/docs/a.md", "A"), ("docs/ar/docs/a.md", ARABIC)]
        ),
        both
    );
}

#[test]
fn mintlify_hides_what_its_navigation_hides() {
    let navigation =
        r#"{"navigation": {"groups": [{"pages": ["a"]}, {"hidden": true, "pages": ["a", {"pages": ["b"]}]}]}}"#;
    let files =
        [("docs.json", navigation), ("a.mdx", "A"), ("b.mdx", "B"), ("snippets/c.mdx", "C"), ("README.md", "D")];
    assert_eq!(routes(Generator::Mintlify, &files), ["latest/en/a /a"]);
    let navigation =
        r#"{"navigation": {"tabs": [{"groups": ["staff"], "pages": ["a"]}, {"hidden": true, "openapi": "x.json"}]}}"#;
    let api = r#"{"openapi": "3.0.0", "paths": {"/": {"get": {}}}}"#;
    let site = read(&[("docs.json", navigation), ("a.mdx", "A"), ("x.json", api), ("y.json", api)]);
    assert_eq!((site.page_count(), audience_of(&site, "a").as_str()), (1, "members in staff"));
    assert!(matches!(
        read_with(&[("docs.json", "{"), ("a.mdx", "A")], &Options::default()),
        Err(IngestError::SiteData { .. })
    ));
}

#[test]
fn hugo_has_cascades_dates_and_bundles() {
    let files = [
        ("hugo.toml", "defaultContentLanguage = 'en'\n[languages.it]\ncontentDir = 'italiano'"),
        ("italiano/a.md", "A"),
        (
            "content/My Page.md",
            "+++\nslug = 'Mine'\npublishDate = 2001-01-01\nexpiryDate = 2999-01-01T00:00:00Z\n+++\nA",
        ),
        ("content/early.md", "---\npublishDate: 1 Jan 2999\n---\nA"),
        ("content/dated.md", "---\ndate: 2999-01-01 10:00:00 +0300\n---\nA"),
        ("content/late.md", "{\"expiryDate\": \"2001/01/01\"}\nA"),
        ("content/bundle/index.md", "A"),
        ("content/bundle/part.md", "A"),
        (
            "content/ops/_index.md",
            "---\ncascade:\n- groups: [ops]\n- {draft: true, target: {path: '/ops/wip/**'}}\n---\nA",
        ),
        ("content/ops/deep/b.md", "---\npublic: true\n---\nA"),
        ("content/ops/wip/c.md", "A"),
    ];
    let expected = [
        "latest/en/My Page /mine/",
        "latest/en/bundle/index /bundle/",
        "latest/en/ops/_index /ops/",
        "latest/en/ops/deep/b /ops/deep/b/",
        "latest/it/a /it/a/",
    ];
    assert_eq!(routes(Generator::Hugo, &files), expected);
    assert_eq!(audience_of(&read(&files), "ops/deep/b"), "members in ops");
}

#[test]
fn a_section_that_cannot_be_read_withholds_what_is_below_it() {
    let site = read(&[
        ("a.md", "A"),
        ("ops/_index.md", "---\ncascade: {groups: [ops\n---\n"),
        ("ops/b.md", "B"),
        ("c.md", "---\nexpiryDate: 03/04/2026\n---\n"),
    ]);
    assert_eq!(places(&site), ["latest/en/a"]);
    assert_has(
        &warnings(&site),
        &["ops/b.md: withheld: ops/_index.md may restrict its folder", "c.md: withheld", "either way round"],
    );
}

#[test]
fn starlight_and_vitepress_keep_the_main_language_at_the_root() {
    let files = [
        ("astro.config.mjs", ""),
        ("README.md", "A"),
        ("src/content/docs/Go/Start.mdx", "A"),
        ("src/content/docs/ar/a.md", ARABIC),
        ("src/content/docs/_b.md", "B"),
    ];
    assert_eq!(routes(Generator::Starlight, &files), ["latest/ar/a /ar/a/", "latest/en/Go/Start /go/start/"]);
    let files = [
        ("docs/.vitepress/config.mts", "export default { srcExclude: ['**/TODO.md'] }"),
        ("docs/index.md", "A"),
        ("docs/js/TODO.md", "A"),
        ("docs/js/a.md", "A"),
        ("docs/ar/a.md", ARABIC),
    ];
    assert_eq!(
        routes(Generator::VitePress, &files),
        ["latest/ar/a /ar/a.html", "latest/en/index /", "latest/en/js/a /js/a.html"]
    );
}

#[test]
fn an_mdbook_is_what_its_summary_lists() {
    let summary = "- [Start](README.md)\n- [The `a` page](./a%20b.md)\n<!-- - [Old](old.md) -->\n";
    let files = [
        ("book.toml", "[book]\nlanguage = 'de'"),
        ("src/SUMMARY.md", summary),
        ("src/README.md", "A"),
        ("src/a b.md", "A"),
        ("src/old.md", "A"),
    ];
    assert_eq!(routes(Generator::MdBook, &files), ["latest/de/README /index.html", "latest/de/a b /a%20b.html"]);
    assert_eq!(page(&read(&files), "a b").title, "The a page");
}

#[test]
fn sphinx_is_read_without_running_its_configuration() {
    let conf = "raise SystemExit\nlanguage = 'fr'\nexclude_patterns = ['_build']\nexclude_patterns.append('old/**')";
    let files = [
        ("README.rst", "A"),
        ("docs/source/conf.py", conf),
        ("docs/source/index.rst", "A"),
        ("docs/source/old/b.rst", "B"),
        ("docs/source/requirements.txt", "c"),
    ];
    assert_eq!(routes(Generator::Sphinx, &files), ["latest/fr/index /index.html"]);
}

#[test]
fn a_repository_reads_as_its_docs_folder_and_an_example_site_is_not_its_own() {
    let files = [
        ("LICENSE", ""),
        ("README.md", "A"),
        ("docs/a.md", "A"),
        ("docs/b.txt", "B"),
        ("examples/x/mkdocs.yml", "a: b"),
        ("examples/x/docs/c.md", "C"),
    ];
    assert_eq!(routes(Generator::Plain, &files), ["latest/en/a /a", "latest/en/b /b.txt"]);
}

#[test]
fn settings_override_guesses() {
    let settings = "\u{FEFF}root = 'guide'\r\nversions = ['lts']\r\nlanguages = ['it']\r\nlanguage = 'FR'\r\n";
    let site = read(&[
        ("scopewell.toml", settings),
        ("docs/x.md", "A"),
        ("guide/lts/it/a.md", "A"),
        ("guide/lts/de/a.md", "A"),
    ]);
    assert_eq!(places(&site), ["lts/fr/de/a", "lts/it/a"]);
    for (wrong, cause) in [
        ("langauge = 'fr'", "unknown field"),
        ("[[audience]]\npath = 'a'\ngruops = ['x']", "no key `gruops`"),
        ("root = '..'", "no folder"),
    ] {
        assert_has(
            &read_with(&[("scopewell.toml", wrong), ("a.md", "A")], &Options::default()).unwrap_err().to_string(),
            &[cause],
        );
    }
}

#[test]
fn settings_give_audiences_by_path_under_the_ceiling_even_to_a_part_of_the_tree() {
    let settings = "exclude = ['old']\n[[audience]]\npath = ['Internal/', 'plan.md', 'nowhere']\ngroups = 'staff'\n[[audience]]\npath = 'docs/en'\npublic = true";
    let files = [
        ("scopewell.toml", settings),
        ("docs/en/a.md", "A"),
        ("docs/en/internal/b.md", "B"),
        ("docs/en/old/c.md", "C"),
        ("docs/plan.ar.md", ARABIC),
    ];
    let folder = write(&files);
    let under = |visibility, part: &str| {
        read_site(&folder.path().join(part), &Options { visibility, ..Options::default() }).unwrap()
    };
    let site = under(Visibility::Mixed, "");
    assert_eq!(
        ["a", "internal/b", "plan"].map(|path| audience_of(&site, path)),
        ["public", "members in staff", "members in staff"]
    );
    assert_eq!(
        (site.page_count(), warnings(&site).as_str()),
        (3, "scopewell.toml: `nowhere` matches no page; check its spelling\n")
    );
    assert_eq!(audience_of(&under(Visibility::Members, ""), "a"), "members");
    assert_eq!(audience_of(&under(Visibility::Public, "docs/en/internal"), "b"), "members in staff");
}

#[test]
fn restricted_pages_and_drafts_do_not_move_the_others() {
    let open = [("a.md", "Hello."), ("b.md", "Hello."), ("v2/c.mdx", "Hello.")];
    let staff = format!("---\ngroups: [staff]\n---\n{ARABIC}");
    let hidden = ["v2/d.md", "v2/e.md", "v2/f.md", "v2/g.md", "v1/c.md"].map(|file| (file, staff.as_str()));
    let with_hidden = read(&[&open[..], &hidden, &[("v2/c.md", "---\ndraft: true\n---\n")]].concat());
    assert!(
        places(&read(&open)).iter().all(|place| places(&with_hidden).contains(place)),
        "{:?}",
        places(&with_hidden)
    );
}

#[test]
fn parity_names_what_is_missing_untranslated_or_for_other_readers() {
    let english = "This page has never been translated.";
    let site = read(&[
        ("en/fine.md", english),
        ("ar/fine.md", ARABIC),
        ("de/fine.md", "Diese Seite ist übersetzt."),
        ("en/copy.md", english),
        ("ar/copy.md", "This is an older text in English."),
        ("de/copy.md", english),
        ("en/staff.md", "---\ngroups: [staff]\n---\nA"),
        ("ar/staff.md", ARABIC),
        ("ar/extra.md", ARABIC),
    ]);
    let gaps = |language: &str, missing: &[&str], untranslated: &[&str], differs: serde_json::Value| serde_json::json!({"language": language, "missing": missing, "untranslated": untranslated, "audience_differs": differs});
    let differs = serde_json::json!([{"path": "staff", "audience": "members", "main_audience": "members in staff"}]);
    let none = || serde_json::json!([]);
    assert_eq!(
        serde_json::json!(site.parity()[0].languages),
        serde_json::json!([
            gaps("ar", &[], &["copy"], differs),
            gaps("de", &["staff"], &["copy"], none()),
            gaps("en", &["extra"], &[], none())
        ])
    );
}

#[test]
fn one_sections_version_folders_do_not_cost_a_site_its_other_pages() {
    let site = read(&["index.md", "guide/a.md", "api/v1/x.md", "api/v2/x.md"].map(|file| (file, "A")));
    assert_eq!(places(&site), ["api/v1/x", "api/v2/x", "guide/a", "index"].map(|path| format!("latest/en/{path}")));
}
