//! Settings that hide pages or move them. `tests/oracles` compares many more with real builds.

use super::*;

fn docusaurus(options: &str, rest: &str) -> String {
    format!(
        "module.exports = {{baseUrl: '/', presets: [['classic', {{blog: {{routeBasePath: 'news'}}, docs: {{{options}}}}}]], {rest}}}"
    )
}

#[test]
fn docusaurus_builds_only_the_versions_languages_and_files_that_it_is_told_to() {
    let site = |config: &str| {
        write(&[
            ("docusaurus.config.js", config),
            ("versions.json", r#"["2.0", "1.0"]"#),
            ("docs/new.md", "A"),
            ("versioned_docs/version-1.0/old.md", "A"),
            ("versioned_docs/version-2.0/a.md", "A"),
            ("versioned_docs/version-2.0/internal/s.md", "A"),
            ("i18n/fr/docusaurus-plugin-content-docs/version-2.0/a.md", "A"),
        ])
    };
    let all = site(&docusaurus("", "i18n: {defaultLocale: 'en', locales: ['en', 'fr']}"));
    assert_eq!(urls_in(all.path()), ["/docs/1.0/old", "/docs/a", "/docs/internal/s", "/docs/next/new", "/fr/docs/a"]);

    let few = site(&docusaurus(
        "includeCurrentVersion: false, onlyIncludeVersions: ['2.0'], exclude: ['**/internal/**']",
        "",
    ));
    assert_eq!(urls_in(few.path()), ["/docs/a"]);
    let few = read_site(few.path(), &Options::default()).unwrap();
    assert_eq!((few.editions.len(), few.hidden_editions.len()), (1, 3));

    let current = site(&docusaurus("lastVersion: 'current'", ""));
    assert_eq!(urls_in(current.path()), ["/docs/1.0/old", "/docs/2.0/a", "/docs/2.0/internal/s", "/docs/new"]);
    assert_eq!(read_site(current.path(), &Options::default()).unwrap().default_version.unwrap().as_str(), "next");
}

#[test]
fn a_further_docusaurus_instance_has_paths_of_its_own_in_every_version() {
    let config = docusaurus(
        "",
        "plugins: [['@docusaurus/plugin-content-docs', {id: 'team', path: 'community', routeBasePath: 'us'}]]",
    );
    let mut files = vec![("docusaurus.config.js", config.as_str()), ("docs/a.md", "A"), ("community/a.md", "B")];
    assert_eq!(urls(&files), ["/docs/a", "/us/a"]);
    files.extend([("versions.json", r#"["1.0"]"#), ("versioned_docs/version-1.0/a.md", "A")]);
    assert_eq!(places(&read(&files)), ["next/en/a", "next/en/team/a", "1.0/en/a", "1.0/en/team/a"]);
}

#[test]
fn hugo_leaves_out_disabled_languages_future_and_unlisted_pages_and_what_its_mounts_refuse() {
    let pages = [
        ("content/a.md", "A"),
        ("content/a.fr.md", "A"),
        ("content/What's new (v2).md", "A"),
        ("content/future.md", "---\nDate: 2999-01-01\n---\nA"),
        ("content/nolist.md", "---\nbuild: {list: never}\n---\nA"),
        ("content/internal/s.md", "A"),
    ];
    let with = |config: &str| urls(&[&pages[..], &[("hugo.toml", config)]].concat());
    assert_eq!(with("[languages.en]\n[languages.fr]"), ["/a/", "/fr/a/", "/internal/s/", "/whats-new-v2/"]);
    let mount = "[[module.mounts]]\nsource = 'content'\ntarget = 'content'\nexcludeFiles = ['internal/**']";
    assert_eq!(with(&format!("[languages.en]\n[languages.fr]\ndisabled = true\n{mount}")), ["/a/", "/whats-new-v2/"]);
}

#[test]
fn jekyll_leaves_out_drafts_future_posts_built_copies_and_what_its_configuration_hides() {
    let pages = [
        ("index.md", "---\npermalink: /start/\n---\nHome {% comment %}Remark{% endcomment %}"),
        ("_drafts/a.md", "---\n---\nA"),
        ("_posts/2999-01-01-a.md", "---\n---\nA"),
        ("_posts/2001-01-01-a.md", "---\n---\nA"),
        ("_site/index.html", "<p>A"),
        ("notes/a.md", "---\n---\nA"),
        ("wip/a.md", "---\n---\nA"),
    ];
    let with = |config| [&pages[..], &[("_config.yml", config)]].concat();
    assert_eq!(urls(&with("title: A")), ["/2001/01/01/a.html", "/notes/a.html", "/start/", "/wip/a.html"]);
    let hiding = with("exclude: [notes]\ndefaults:\n- {scope: {path: wip}, values: {published: false}}");
    assert_eq!(urls(&hiding), ["/2001/01/01/a.html", "/start/"]);
    assert_eq!(page(&read(&hiding), "index").text, "Home\n");

    let staff = read(&with("defaults:\n- {scope: {path: notes}, values: {groups: [staff]}}"));
    assert_eq!([audience_of(&staff, "notes/a"), audience_of(&staff, "wip/a")], ["members in staff", "members"]);
}

#[test]
fn mintlify_gives_agents_only_what_its_navigation_lists_and_its_search_finds() {
    let pages = [
        ("a.mdx", "A"),
        ("noindex.mdx", "---\nnoindex: true\n---\nA"),
        ("unsearched.mdx", "---\nsearchable: false\n---\nA"),
        ("unlisted.mdx", "A"),
        ("secret.mdx", "A"),
        ("tmp/scratch.mdx", "A"),
        ("CHANGELOG.md", "A"),
        (
            "nav/all.json",
            r#"{"groups": [{"pages": ["a", "noindex", "unsearched"]}, {"$ref": "more.json", "hidden": true}]}"#,
        ),
        ("nav/more.json", r#"{"pages": ["secret"]}"#),
    ];
    let with = |config| [&pages[..], &[("docs.json", config)]].concat();
    assert_eq!(urls(&with(r#"{"navigation": {"$ref": "./nav/all.json"}}"#)), ["/a"]);
    assert_eq!(urls(&with(r#"{"navigation": {"$ref": "./nav/more.json"}}"#)), ["/secret"]);
    assert_eq!(
        urls(&with(r#"{"navigation": {"$ref": "nav/all.json"}, "seo": {"indexing": "all"}}"#)),
        ["/a", "/unlisted"]
    );
    for broken in [r#"{"navigation": {"$ref": "docs.json"}}"#, r#"{"navigation": {"$ref": "../nav.json"}}"#] {
        assert_has(&read_with(&with(broken), &Options::default()).unwrap_err().to_string(), &["docs.json", "$ref"]);
    }
}

#[test]
fn mkdocs_follows_its_exclude_and_i18n_plugins_and_takes_an_index_before_a_readme() {
    let pages = ["index.md", "index.fr.md", "README.md", "ops-internal.md", "private/deep/b.md", "templates/t.md"];
    let pages = pages.map(|page| format!("docs/{page}"));
    let with = |config| {
        urls(&pages.iter().map(|page| (page.as_str(), "A")).chain([("mkdocs.yml", config)]).collect::<Vec<_>>())
    };
    assert_eq!(
        with("plugins:\n- i18n: {languages: [{locale: en, default: true}, {locale: fr}]}"),
        ["/", "/fr/", "/ops-internal/", "/private/deep/b/"]
    );
    let hiding = "plugins:\n- exclude: {glob: ['private/*.md'], regex: ['.*-internal\\.md$']}\n\
                  - i18n: {languages: [{locale: en, default: true}, {locale: fr, build: false}]}";
    assert_eq!(with(hiding), ["/"]);
}

#[test]
fn sphinx_reads_markdown_only_with_an_extension_and_its_double_star_crosses_folders() {
    let with = |conf| urls(&[("conf.py", conf), ("index.rst", "A"), ("NOTES.md", "A"), ("guide/s.draft.rst", "A")]);
    assert_eq!(with("extensions = ['myst_parser']"), ["/NOTES.html", "/guide/s.draft.html", "/index.html"]);
    assert_eq!(with("exclude_patterns = ['**.draft.rst']"), ["/index.html"]);
}

#[test]
fn vitepress_finds_its_configuration_in_a_folder() {
    let config = (".vitepress/config/index.mts", "export default {srcExclude: ['internal/**'], cleanUrls: true}");
    assert_eq!(urls(&[config, ("index.md", "A"), ("a.md", "A"), ("internal/s.md", "A")]), ["/", "/a"]);
}

#[test]
fn nextra_has_languages_as_suffixes_or_folders_by_its_version() {
    let config = "const withNextra = require('nextra')({}); module.exports = withNextra({i18n: {locales: ['en', 'ar'], defaultLocale: 'en'}})";
    let old = [("next.config.js", config), ("pages/a.en.mdx", "A"), ("pages/a.ar.mdx", "A"), ("pages/_app.mdx", "A")];
    assert_eq!(urls(&old), ["/a", "/ar/a"]);
    let new =
        [("next.config.js", config), ("content/en/a.mdx", "A"), ("content/ar/a.mdx", "A"), ("content/fr/a.mdx", "A")];
    assert_eq!(urls(&new), ["/ar/a", "/en/a"]);
}

#[test]
fn an_id_in_brackets_is_a_headings_anchor_and_a_badge_is_no_part_of_one() {
    let site = read(&[("a.mdx", "## Set up [#setup]\n\n## Limits <Badge text=\"new\" />\n")]);
    let page = page(&site, "a");
    assert_eq!(page.text, "## Set up\n\n## Limits (new)\n");
    assert_eq!([&page.headings[0].anchor, &page.headings[1].anchor], ["setup", "limits"]);
}

#[test]
fn an_anchor_has_no_invisible_character() {
    let site = read(&[
        ("docusaurus.config.js", "export default {presets: ['classic']}"),
        ("docs/a.md", "## \u{26A0}\u{FE0F} Mind\n"),
    ]);
    assert_eq!(page(&site, "a").headings[0].anchor, "-mind");
}

#[test]
fn a_document_in_a_format_that_is_not_read_is_named_unless_it_is_excluded() {
    let files = [
        ("a.md", "A"),
        ("b.ODT", ""),
        ("old/c.docx", ""),
        ("c.xml", "<book>"),
        ("data.xml", "<rows/>"),
        ("logo.svg", ""),
        ("scopewell.toml", "exclude = ['old']"),
    ];
    let site = read(&files);
    assert_eq!(site.passed_over.iter().map(|warning| &*warning.file).collect::<Vec<_>>(), ["b.ODT", "c.xml"]);
    assert_eq!(
        (listed(&site.unpublished).as_str(), warnings(&site).as_str()),
        ("old/c.docx: scopewell.toml excludes it\n", "")
    );
}

#[test]
fn mintlify_shows_only_the_operations_that_it_lists_where_it_lists_any() {
    let api = r#"{"openapi": "3.0.0", "paths": {"/a": {"get": {}, "delete": {}}, "/b": {"get": {}}}}"#;
    let with = |group: &str| {
        let config = format!(r#"{{"navigation": {{"groups": [{group}]}}}}"#);
        read(&[("docs.json", &config), ("api.json", api)])
    };
    assert_eq!(with(r#"{"openapi": "api.json"}"#).page_count(), 3);
    let some = with(r#"{"openapi": "/api.json", "pages": ["GET /a", {"groups": ["staff"], "pages": ["GET /b"]}]}"#);
    assert_eq!(places(&some), ["latest/en/api/get-a", "latest/en/api/get-b"]);
    assert_eq!([audience_of(&some, "api/get-a"), audience_of(&some, "api/get-b")], ["members", "members in staff"]);
    assert_has(
        &warnings(&with(r#"{"openapi": "https://api.example/a.json", "pages": ["api.json GET /a"]}"#)),
        &["docs.json:1: only a build"],
    );
}

#[test]
fn hugo_builds_no_folder_beside_those_of_languages_that_each_have_a_file_of_settings() {
    let files = [
        ("config/_default/hugo.toml", "title = 'A'"),
        ("config/_default/languages.en.toml", "contentDir = 'content/en'"),
        ("config/_default/languages.ar.toml", "contentDir = 'content/ar'"),
        ("content/en/a.md", "A"),
        ("content/ar/a.md", "A"),
        ("content/unfinished/a.md", "A"),
    ];
    assert_eq!(urls(&files), ["/a/", "/ar/a/"]);
}

#[test]
fn a_jekyll_page_is_in_the_language_that_it_names() {
    let site = read(&[
        ("_config.yml", "collections: {guides: {output: true}}"),
        ("_guides/a.md", "---\nlang: en-GB\n---\nA"),
        ("_guides/ar/a.md", "---\nlang: ar\n---\nA"),
    ]);
    assert_eq!(places(&site), ["latest/ar/_guides/a", "latest/en/_guides/a"]);
}

#[test]
fn each_fumadocs_collection_is_at_the_address_that_its_loader_gives() {
    let collections = "import {defineDocs, defineCollections} from 'fumadocs-mdx/config'\n\
        export const posts = defineCollections({type: 'doc', dir: 'content/blog'})\n\
        export const docs = defineDocs({dir: 'content/docs'})\n\
        export const unused = defineDocs({dir: 'content/staff'})";
    let loaders = "import {loader} from 'fumadocs-core/source'; import {createMDXSource} from 'fumadocs-mdx'\n\
        import {docs, posts} from '@/.source'; import {base} from '@/shared'\n\
        export const blog = loader({baseUrl: '/news', source: createMDXSource(posts)})\n\
        export const source = loader({baseUrl: base, source: docs.toFumadocsSource()})";
    let files = [
        ("source.config.ts", collections),
        ("src/loaders/all.ts", loaders),
        ("src/shared.ts", "export const base = '/learn'"),
        ("content/docs/a.mdx", "A"),
        ("content/blog/a.mdx", "A"),
        ("content/staff/a.mdx", "A"),
    ];
    assert_eq!(urls(&files), ["/learn/a", "/news/a"]);
    assert_has(&warnings(&read(&files)), &["the collection `unused`"]);
}

#[test]
fn content_that_only_a_build_makes_is_named_until_it_is_settled() {
    let mut files = vec![("a.mdx", "<Prices />\n\n<Team />")];
    assert_has(&warnings(&read(&files)), &["a.mdx:1: `<Prices />` (and 1 more)"]);
    files.push(("scopewell.toml", "settled = ['Prices']"));
    assert_has(&warnings(&read(&files)), &["a.mdx:3: `<Team />` has"]);
}

#[test]
fn a_restricted_page_does_not_change_which_of_a_jekyll_sites_files_are_pages() {
    let open = [("_config.yml", "title: A"), ("a.md", "A")];
    assert_eq!(places(&read(&open)), ["latest/en/a"]);
    let with_staff = read(&[&open[..], &[("b.md", "---\ngroups: [staff]\n---\nB")]].concat());
    assert_eq!(places(&with_staff), ["latest/en/a", "latest/en/b"]);
}

#[test]
fn code_that_may_hide_pages_or_text_is_named_by_its_line() {
    let hook = "def setup(app):\n    app.connect('source-read', blank)";
    let vitepress = "export default {\n transformHead: () => [['meta', {content: 'noindex'}]]}";
    let remark = docusaurus("\nremarkPlugins: [() => tree => {}]", "");
    for (files, named) in [
        (&[("conf.py", hook), ("index.rst", "A")][..], "conf.py:2: "),
        (&[("conf.py", "extensions = ['mine']"), ("_ext/mine.py", hook), ("index.rst", "A")], "_ext/mine.py:2: "),
        (
            &[("mkdocs.yml", "hooks: [h.py]"), ("h.py", "def on_page_markdown(text): pass"), ("docs/a.md", "A")],
            "h.py:1: ",
        ),
        (
            &[("mkdocs.yml", "a: b"), ("mkdocs-public.yml", "exclude_docs: a.md"), ("docs/a.md", "A")],
            "mkdocs-public.yml:1: ",
        ),
        (&[(".vitepress/config.js", vitepress), ("a.md", "A")], "config.js:2: "),
        (&[("docusaurus.config.js", &remark), ("docs/a.md", "A")], "config.js:2: "),
    ] {
        assert_has(&warnings(&read(files)), &[named, "may hide pages or text"]);
    }
    let excluding =
        [("conf.py", "extensions = ['mine']"), ("mine.py", "config.exclude_patterns.append(x)"), ("index.rst", "A")];
    assert_has(
        &read_with(&excluding, &Options::default()).unwrap_err().to_string(),
        &["mine.py:1: the extension `mine`"],
    );
}

#[test]
fn a_page_that_a_redirect_a_route_or_its_template_replaces_is_left_out() {
    let next = "import nextra from 'nextra'; export default nextra({})({async redirects() { return [{source: '/old/:rest*'}, {source: '/a', has: []}] }})";
    assert_eq!(urls(&[("next.config.mjs", next), ("content/a.mdx", "A"), ("content/old/b.mdx", "B")]), ["/a"]);

    let astro = ("astro.config.mjs", "export default {redirects: {'/old': '/'}}");
    let pages = ["a", "old", "own"].map(|name| format!("src/content/docs/{name}.md"));
    assert_eq!(
        urls(&[astro, ("src/pages/own.astro", ""), (&pages[0], "A"), (&pages[1], "A"), (&pages[2], "A")]),
        ["/a/"]
    );

    let layouts = [
        ("shown", "{{ content }}"),
        ("soon", "Coming soon"),
        ("moved", "<meta http-equiv=refresh>{{ content }}"),
        ("quiet", "<meta name=robots content=noindex>{{ content }}"),
    ];
    let files = layouts.map(|(name, text)| {
        [
            (format!("_layouts/{name}.html"), text.to_owned()),
            (format!("{name}.md"), format!("---\nlayout: {name}\n---\nA")),
        ]
    });
    let files = files.iter().flatten().map(|(file, text)| (file.as_str(), text.as_str()));
    assert_eq!(urls(&files.chain([("_config.yml", "a: b")]).collect::<Vec<_>>()), ["/shown.html"]);

    let unindexed = "export const metadata = {robots: {index: false}}\n\nB";
    assert_eq!(
        urls(&[("next.config.mjs", "// nextra"), ("app/a/page.mdx", "A"), ("app/b/page.mdx", unindexed)]),
        ["/a"]
    );
}

#[test]
fn two_files_at_one_address_are_named() {
    let same = "---\nurl: /same/\n---\nA";
    let site = read(&[("hugo.toml", "baseURL = 'https://h.test'"), ("content/a.md", same), ("content/b.md", same)]);
    assert_has(&warnings(&site), &["content/b.md: content/a.md has the same address"]);
}

#[test]
fn a_rule_for_a_folder_of_pages_follows_them_into_translations_and_released_versions() {
    let config = docusaurus("", "i18n: {locales: ['en', 'fr']}");
    let site = read(&[
        ("docusaurus.config.js", &config),
        ("scopewell.toml", "exclude = ['docs/new.md']\n[[audience]]\npath = 'docs/internal'\ngroups = ['staff']"),
        ("versions.json", r#"["1.0"]"#),
        ("docs/new.md", "A"),
        ("docs/internal/s.md", "A"),
        ("versioned_docs/version-1.0/new.md", "A"),
        ("versioned_docs/version-1.0/internal/s.md", "A"),
        ("i18n/fr/docusaurus-plugin-content-docs/current/new.md", "A"),
        ("i18n/fr/docusaurus-plugin-content-docs/current/internal/s.md", "A"),
    ]);
    assert_eq!(places(&site), ["next/en/internal/s", "next/fr/internal/s", "1.0/en/internal/s", "1.0/en/new"]);
    let audiences: Vec<_> = site.found.iter().map(|found| &*found.audience).collect();
    assert_eq!(audiences, ["members in staff", "members in staff", "members in staff", "members"]);
}

#[test]
fn an_id_among_a_headings_attributes_is_its_anchor() {
    let site = read(&[("hugo.toml", "title = 'A'"), ("content/a.md", "## Top {.wide id=\"t\"}\n")]);
    assert_eq!([&page(&site, "a").text, &page(&site, "a").headings[0].anchor], ["## Top\n", "t"]);
}

#[test]
fn a_built_pages_description_is_text() {
    let built = "<meta name=generator content=x><meta name=description content='Use {{&lt; a &gt;}} &amp; b'><main>A";
    let site = read(&[("index.html", built), ("a/index.html", built)]);
    assert_eq!(page(&site, "index").description.as_deref(), Some("Use {{< a >}} & b"));
    assert_eq!(warnings(&site), "");
}
