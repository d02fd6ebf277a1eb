//! Which site a folder belongs to.

use scopewell_page::Generator;

use super::*;

fn read_part(files: &[(&str, &str)], part: &str) -> Site {
    read_site(&write(files).path().join(part), &Options::default()).unwrap()
}

#[test]
fn a_folder_of_pages_is_read_by_the_configuration_above_or_beside_it() {
    let docusaurus = "export default {presets: [['classic', {docs: {path: '../docs', exclude: ['guide/s.md']}}]]}";
    for (config, text, folder, url) in [
        ("website/docusaurus.config.js", docusaurus, "docs", "/docs/guide/a"),
        ("mkdocs.yml", "exclude_docs: /guide/s.md", "docs", "/guide/a/"),
        ("hugo.toml", "ignoreFiles = ['s\\.md$']", "content", "/guide/a/"),
        (
            ".vitepress/config.js",
            "export default {srcDir: 'docs', srcExclude: ['guide/s.md']}",
            "docs",
            "/guide/a.html",
        ),
        ("_config.yml", "exclude: [docs/guide/s.md]", "docs", "/docs/guide/a.html"),
        ("docs.json", r#"{"navigation": {"pages": ["docs/guide/a"]}}"#, "docs", "/docs/guide/a"),
    ] {
        let (shown, hidden) = (format!("{folder}/guide/a.md"), format!("{folder}/guide/s.md"));
        let tree = write(&[(config, text), (".git/HEAD", ""), (&shown, "---\n---\nA"), (&hidden, "---\n---\nS")]);
        for (part, path) in [(folder.to_owned(), "guide/a"), (format!("{folder}/guide"), "a"), (shown.clone(), "a")] {
            let site = read_site(&tree.path().join(&part), &Options::default()).unwrap();
            assert_eq!(
                (places(&site), &site.found[0].file),
                (vec![format!("latest/en/{path}")], &format!("{path}.md")),
                "{config}"
            );
            assert_eq!(urls_in(&tree.path().join(&part)), [url], "{config}");
        }
    }
}

#[test]
fn one_folder_of_a_versioned_site_is_the_version_that_its_publisher_names() {
    let files = [
        ("docusaurus.config.js", "export default {presets: ['classic']}"),
        ("versions.json", r#"["1.0"]"#),
        ("versioned_docs/version-1.0/a.md", "A"),
        ("docs/02-guide/01-start.md", "A"),
        ("docs/_wip/plan.md", "A"),
    ];
    let site = read_part(&files, "docs");
    assert_eq!((places(&site), &site.default_version), (vec!["latest/en/02-guide/01-start".to_owned()], &None));
    assert_eq!(urls_in(&write(&files).path().join("docs")), ["/docs/next/guide/start"]);
}

#[test]
fn a_configuration_that_has_no_pages_in_a_folder_or_is_outside_its_repository_has_no_say() {
    let files = [("mkdocs.yml", "exclude_docs: a.md"), ("docs/a.md", "A"), ("docs/b.md", "B"), ("notes/a.md", "A")];
    assert_eq!(places(&read_part(&files, "docs")), ["latest/en/b"]);
    assert_eq!(read_part(&files, "notes").generator, Generator::Plain);
    assert_eq!(read_part(&[&files[..], &[("docs/.git/HEAD", "")]].concat(), "docs").generator, Generator::Plain);
}

#[test]
fn a_folder_that_its_site_hides_is_published_only_as_plain_folders() {
    let mut files = vec![("mkdocs.yml", "exclude_docs: staff/"), ("docs/a.md", "A"), ("docs/staff/b.md", "B")];
    let hidden = read_part(&files, "docs/staff");
    assert_eq!(hidden.page_count(), 0);
    assert_has(&warnings(&hidden), &["read as MkDocs", "excludes it", "`layout = \"plain\"`"]);
    files.push(("docs/staff/scopewell.toml", "layout = 'plain'"));
    assert_eq!(places(&read_part(&files, "docs/staff")), ["latest/en/b"]);
}

#[test]
fn a_site_whose_folder_of_pages_is_missing_does_not_publish_its_repository() {
    let site = read(&[("mkdocs.yml", "docs_dir: submodule"), ("NOTES.md", "Not for the site.")]);
    assert_eq!(site.page_count(), 0);
}

#[test]
fn sites_inside_plain_folders_still_hide_their_pages() {
    let site = read(&[
        ("a.md", "A"),
        ("b.md", "A"),
        ("c.md", "A"),
        ("billing/mkdocs.yml", "draft_docs: wip.md"),
        ("billing/docs/pay.md", "A"),
        ("billing/docs/wip.md", "A"),
    ]);
    assert_eq!(places(&site), ["a", "b", "billing/docs/pay", "c"].map(|path| format!("latest/en/{path}")));
}

#[test]
fn a_repositorys_jekyll_theme_does_not_take_the_place_of_its_site() {
    let site = read(&[("_config.yml", "theme: x"), ("README.md", "A"), ("docs/conf.py", ""), ("docs/index.rst", "A")]);
    assert_eq!((site.generator, listed(&site.guesses).as_str()), (Generator::Sphinx, ""));
}

#[test]
fn a_generator_that_is_not_known_is_named_until_the_layout_is_said_to_be_plain() {
    for (config, text, generator) in [
        (".eleventy.js", "", "Eleventy"),
        ("gatsby-config.ts", "", "Gatsby"),
        ("config.toml", "base_url = 'x'", "Zola"),
    ] {
        let mut files = vec![(config, text), ("content/a.md", "A")];
        assert_has(&warnings(&read(&files)), &[&format!("{config}:1: {generator} is not"), "layout = \"plain\""]);
        assert_has(&warnings(&read_part(&files, "content")), &[&format!("../{config}:1: {generator} is not")]);
        files.push(("scopewell.toml", "layout = 'plain'"));
        assert_eq!(warnings(&read(&files)), "");
    }
}

#[test]
fn a_site_that_is_told_by_its_pages_alone_is_a_guess() {
    let mut files = vec![("index.md", "```{toctree}\na\n```"), ("a.md", "A")];
    assert_has(&listed(&read(&files).guesses), &["it is read as Sphinx", "`layout = \"sphinx\"`"]);
    files.push(("scopewell.toml", "layout = 'Sphinx'"));
    assert!(read(&files).guesses.is_empty());
}

#[test]
fn one_file_of_an_api_brings_the_files_that_it_refers_to_and_no_other_page() {
    let files = [
        ("api.yaml", "openapi: 3.0.3\npaths: {/w: {post: {$ref: 'ops/create.yaml'}}}"),
        ("ops/create.yaml", "operationId: createWidget\nsummary: Create a widget"),
        ("notes.md", "A"),
    ];
    let site = read_part(&files, "api.yaml");
    assert_eq!(places(&site), ["latest/en/api/createWidget"]);
    assert_eq!(page(&site, "api/createWidget").title, "Create a widget");
}

const BUILD: [(&str, &str); 6] = [
    (
        "site/index.html",
        "<html lang=de><meta name=generator content=x><link rel=canonical href='https://h.test/x/'><main>A",
    ),
    ("site/staff/index.html", "<main>B"),
    ("site/old/index.html", "<meta http-equiv=refresh content='0; url=/'>"),
    ("site/hidden.html", "<meta name=robots content='noindex, follow'><main>C"),
    ("site/404.html", "<main>Not found"),
    ("site/staff.md", "A copy for agents."),
];

#[test]
fn a_built_site_is_its_pages_without_redirects_error_pages_or_those_marked_noindex() {
    let site = read_part(&BUILD, "site");
    assert_eq!(
        (site.generator, places(&site)),
        (Generator::Built, vec!["latest/de/index".into(), "latest/de/staff/index".into()])
    );
    assert_eq!(site.found[1].url.as_deref(), Some("https://h.test/x/staff/"));
}

#[test]
fn a_built_page_keeps_the_audience_of_the_file_that_it_was_built_from() {
    let staff = "---\ngroups: [staff]\n---\nB";
    let mut files = [&BUILD[..], &[("mkdocs.yml", "a: b"), ("docs/index.md", "A"), ("docs/staff.md", staff)]].concat();
    let site = read_part(&files, "site");
    assert_eq!([audience_of(&site, "index"), audience_of(&site, "staff/index")], ["members", "members in staff"]);

    files.push(("docs/moved.md", staff));
    let error = read_site(&write(&files).path().join("site"), &Options::default()).unwrap_err();
    assert_has(&error.to_string(), &["docs/moved.md: it is for some readers only"]);
}

#[test]
fn a_built_page_whose_address_is_not_known_is_traced_by_its_words() {
    let files = [
        ("package.json", "{}"),
        ("src/posts/plan.md", "---\ngroups: [staff]\n---\nWe close the **Leeds** office in March."),
        ("src/index.md", "The office is open in March."),
        ("_site/index.html", "<main>The office is open in March."),
        ("_site/2026/news/index.html", "<main>We close the <b>Leeds</b> office in March."),
    ];
    let site = read_part(&files, "_site");
    assert_eq!([audience_of(&site, "index"), audience_of(&site, "2026/news/index")], ["members", "members in staff"]);
}

#[test]
fn a_build_that_is_left_among_sources_does_not_take_their_place() {
    let build = BUILD.map(|(file, text)| (format!("website/{file}"), text));
    let build: Vec<_> = build.iter().map(|(file, text)| (file.as_str(), *text)).take(5).collect();
    let site = read(&[&build[..], &[("website/mkdocs.yml", "a: b"), ("website/docs/a.md", "A")]].concat());
    assert_eq!((site.generator, places(&site)), (Generator::MkDocs, vec!["latest/en/a".to_owned()]));
    assert_eq!(places(&read(&[&build[..], &[("a.md", "A")]].concat())), ["latest/en/a"]);
}

#[test]
fn a_build_that_is_all_marked_noindex_says_how_to_publish_it() {
    let page = "<meta name=generator content=x><meta name=robots content=noindex><main>A";
    assert_has(&warnings(&read(&[("guide/index.html", page)])), &["`ignore_fields = [\"robots\"]`"]);
    assert_eq!(read(&[("guide/index.html", page), ("scopewell.toml", "ignore_fields = ['robots']")]).page_count(), 1);
}

#[test]
fn mkdocs_is_found_under_another_name_or_in_a_folder_of_settings() {
    for (config, text) in [
        ("config/mkdocs.yml", "docs_dir: ../docs\nexclude_docs: s.md"),
        (".config/mkdocs.yml", "docs_dir: ../docs\nexclude_docs: s.md"),
        ("mkdocs-public.yml", "exclude_docs: s.md"),
        ("zensical.yml", "exclude_docs: s.md"),
    ] {
        for part in ["", "docs"] {
            let site = read_part(&[(config, text), ("docs/a.md", "A"), ("docs/s.md", "S")], part);
            assert_eq!(places(&site), ["latest/en/a"], "{config}");
            assert_eq!(warnings(&site), "", "{config}");
        }
    }
}

#[test]
fn a_second_site_of_the_same_folder_is_named() {
    let mkdocs = [("mkdocs.yml", "site_name: x"), ("docs/a.md", "A")];
    let book = [("book.toml", ""), ("src/SUMMARY.md", "- [B](b.md)"), ("src/b.md", "B")];
    assert_has(&warnings(&read(&[&mkdocs[..], &book].concat())), &["is a site too"]);
}
