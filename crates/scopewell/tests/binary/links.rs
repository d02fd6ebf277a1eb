//! Following a page's links, and opening a URI that names a section.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::*;
use crate::reading::bounded;

/// Each `href` of a reply, with the URI that it leads to.
fn links_in(reply: &Value) -> BTreeMap<String, String> {
    let pairs = each(&reply["links"], "href").into_iter().zip(each(&reply["links"], "uri"));
    pairs.map(|(href, uri)| (href.to_owned(), uri.to_owned())).collect()
}

/// Publishes `files` and a page `from` with the links of `expected`, and checks where each leads. A target is a
/// version, a language and a path, or empty for a link that leads nowhere.
#[track_caller]
fn assert_links(flags: &str, files: &[(&str, &str)], from: (&str, &str), expected: &[(&str, &str)]) {
    let installation = Installation::with(&[]);
    for (file, text) in files {
        installation.write(
            &format!("site/{file}"),
            if text.is_empty() { "---\ntitle: T\n---\nText.\n\n## Part\n" } else { text },
        );
    }
    let body: String =
        expected.iter().enumerate().map(|(number, (href, _))| format!("[{number}]({href})\n\n")).collect();
    installation.write(&format!("site/{}", from.0), format!("---\ntitle: From\n---\n{body}"));
    installation.run(&format!("publish site --project p --visibility public {flags}"));
    let server = installation.serve("");
    let client = server.anonymous("default");
    let reply = client.tool("get_page", json!({"uri": format!("docs://p/{}", from.1)}));
    let found: BTreeMap<_, _> = each(&reply["links"], "text").into_iter().zip(each(&reply["links"], "uri")).collect();
    let target = |number: usize| found.get(&*number.to_string()).map_or("", |uri| uri.trim_start_matches("docs://p/"));
    let actual: Vec<_> = expected.iter().enumerate().map(|(number, (href, _))| (*href, target(number))).collect();
    assert_eq!(actual, expected);
    for uri in found.values() {
        client.tool("get_page", json!({"uri": uri}));
    }
}

#[test]
fn a_link_in_plain_folders_stays_in_its_version_and_falls_back_to_the_main_language() {
    let files = [
        ("v1/en/old.md", ""),
        ("v2/en/install.md", ""),
        ("v2/en/guide/only-english.md", ""),
        ("v2/ar/install.md", ""),
        ("v2/ar/guide/البدء هنا.md", ""),
        ("v2/ar/api/README.md", ""),
    ];
    assert_links(
        "",
        &files,
        ("v2/ar/guide/from.md", "v2/ar/guide/from"),
        &[
            ("../install.md#part", "v2/ar/install#part"),
            ("../install#no-such-part", "v2/ar/install"),
            ("/install?tab=1", "v2/ar/install"),
            ("/en/install", "v2/en/install"),
            ("../api/", "v2/ar/api/README"),
            ("only-english.md", "v2/en/guide/only-english"),
            ("/guide/only-english", "v2/en/guide/only-english"),
            ("البدء%20هنا.md", "v2/ar/guide/%D8%A7%D9%84%D8%A8%D8%AF%D8%A1%20%D9%87%D9%86%D8%A7"),
            ("../../../v1/en/old.md", "v1/en/old"),
            ("docs://p/v1/en/old#part", "v1/en/old#part"),
            ("../old.md", ""),
            ("install.md", ""),
            ("/blog/install", ""),
            ("../../../../../install.md", ""),
            ("https://elsewhere.example/install", ""),
        ],
    );
}

#[test]
fn a_docusaurus_link_names_a_file_or_a_route_in_the_readers_locale() {
    let config = "export default {url: 'https://d.example', baseUrl: '/base/', presets: [['classic', {docs: {}}]], \
        i18n: {defaultLocale: 'en', locales: ['en', 'fr']}};";
    let files = [
        ("docusaurus.config.js", config),
        ("versions.json", r#"["2.0", "1.0"]"#),
        ("docs/new.md", ""),
        ("versioned_docs/version-2.0/01-start/02-setup.md", ""),
        ("versioned_docs/version-1.0/01-start/02-setup.md", ""),
        ("versioned_docs/version-1.0/01-start/Named.md", "---\nslug: /moved\n---\nText.\n"),
        ("i18n/fr/docusaurus-plugin-content-docs/version-1.0/01-start/02-setup.md", ""),
        ("i18n/fr/docusaurus-plugin-content-docs/version-2.0/01-start/02-setup.md", ""),
    ];
    let from = "i18n/fr/docusaurus-plugin-content-docs/version-1.0/01-start/from.md";
    let files = [&files[..], &[("versioned_docs/version-1.0/01-start/from.md", "")]].concat();
    assert_links(
        "",
        &files,
        (from, "1.0/fr/01-start/from"),
        &[
            ("./02-setup.md", "1.0/fr/01-start/02-setup"),
            ("01-start/02-setup.md", "1.0/fr/01-start/02-setup"),
            ("setup#part", "1.0/fr/01-start/02-setup#part"),
            ("Named.md", "1.0/en/01-start/Named"),
            ("../moved", "1.0/en/01-start/Named"),
            ("/docs/start/setup", "2.0/fr/01-start/02-setup"),
            ("/base/docs/next/new", "next/en/new"),
            ("https://d.example/base/docs/start/setup/", "2.0/en/01-start/02-setup"),
            ("02-setup", ""),
            ("/start/setup", ""),
        ],
    );
}

#[test]
fn a_mkdocs_link_is_relative_to_its_file_or_else_to_its_address() {
    let config = "site_name: M\nsite_url: https://m.example/manual/\nplugins: [{redirects: {redirect_maps: {was.md: a/b.md}}}]\n";
    let files = [("mkdocs.yml", config), ("docs/README.md", ""), ("docs/b.md", ""), ("docs/a/b.md", "")];
    assert_links(
        "",
        &files,
        ("docs/a/from.md", "latest/en/a/from"),
        &[
            ("../b.md", "latest/en/b"),
            ("../b/", "latest/en/a/b"),
            ("../..", "latest/en/README"),
            ("/manual/b/", "latest/en/b"),
            ("//m.example/manual/was/", "latest/en/a/b"),
            ("/b/", ""),
            ("b", ""),
        ],
    );
}

#[test]
fn hugos_ref_and_jekylls_link_name_files_where_a_plain_link_names_an_address() {
    let files = [
        ("hugo.toml", "baseURL = 'https://h.example/'\n"),
        ("content/b.md", ""),
        ("content/a/b.md", ""),
        ("content/c/_index.md", "---\ntitle: C\naliases: [/was]\n---\nText.\n"),
        ("content/c/lone.md", "---\ntitle: L\nslug: other\n---\nText.\n"),
    ];
    assert_links(
        "",
        &files,
        ("content/a/from.md", "latest/en/a/from"),
        &[
            (r#"{{< relref "../b#part" >}}"#, "latest/en/b#part"),
            ("../b/", "latest/en/a/b"),
            (r#"{{< ref "/c" >}}"#, "latest/en/c/_index"),
            (r#"{{< ref "lone" >}}"#, "latest/en/c/lone"),
            ("/c/other/", "latest/en/c/lone"),
            ("/was/", "latest/en/c/_index"),
            ("/c/lone/", ""),
        ],
    );
    let files = [("_config.yml", "theme: minima\nbaseurl: /base\npermalink: pretty\n"), ("b.md", ""), ("a/b.md", "")];
    assert_links(
        "",
        &files,
        ("a/from.md", "latest/en/a/from"),
        &[
            ("{% link b.md %}#part", "latest/en/b#part"),
            ("../b/", "latest/en/a/b"),
            ("{{ site.baseurl }}/a/b/", "latest/en/a/b"),
            ("/a/b/", ""),
        ],
    );
}

#[test]
fn a_mintlify_link_with_no_version_stays_in_its_own_and_follows_redirects() {
    let config = json!({
        "navigation": {"versions": [
            {"version": "v2", "pages": ["v2/a", "v2/new"]}, {"version": "v1", "pages": ["v1/a", "v1/from"]},
        ]},
        "redirects": [
            {"source": "/latest/:rest*", "destination": "/v2/:rest*"},
            {"source": "/start", "destination": "/latest/new#part"},
        ],
    })
    .to_string();
    let files = [("docs.json", config.as_str()), ("v2/a.mdx", ""), ("v2/new.mdx", ""), ("v1/a.mdx", "")];
    assert_links(
        "--base-url https://m.example/docs",
        &files,
        ("v1/from.mdx", "v1/en/from"),
        &[
            ("/a", "v1/en/a"),
            ("./a", "v1/en/a"),
            ("/v2/a", "v2/en/a"),
            ("/latest/a", "v2/en/a"),
            ("https://m.example/docs/start", "v2/en/new"),
            ("/new", ""),
        ],
    );
}

#[test]
fn links_are_found_in_every_syntax_and_never_in_code() {
    let page = "# From\n\n## Own\n\n[by reference][r], <a href=\"b.md\">in HTML</a>, [here](#own), ![a picture](d.md) and \
        `[code](d.md)`.\n\n<Card title=\"A card\" href=\"/c\" />\n\n```md\n[fenced](d.md)\n```\n\n[r]: a.md\n";
    let pages = ["a", "b", "c", "d"].map(|name| format!("site/{name}.md"));
    let mut files: Vec<_> = pages.iter().map(|file| (file.as_str(), "# Title\n")).collect();
    files.extend([
        ("site/from.mdx", page),
        ("sphinx/docs/conf.py", "extensions = ['myst_parser']\n"),
        ("sphinx/docs/index.rst", "Top\n===\n\n:doc:`guide/a` and :ref:`label`.\n"),
        (
            "sphinx/docs/guide/a.md",
            "# A\n\n(label)=\n## Own Words\n\n```{include} ../../NEWS.md\n:relative-docs: docs/\n```\n",
        ),
        ("sphinx/NEWS.md", "See [the top](docs/index.rst) and [this](#own-words).\n"),
    ]);
    let installation = Installation::with(&files);
    installation.run("publish site --project p --visibility public");
    installation.run("publish sphinx --project s --visibility public");
    let server = installation.serve("");
    let client = server.anonymous("default");
    let targets = |uri: &str| {
        each(&client.tool("get_page", json!({"uri": uri}))["links"], "uri").join(" ").replace("/latest/en", "")
    };
    assert_eq!(targets("docs://p/latest/en/from"), "docs://p/a docs://p/b docs://p/from#own docs://p/c");
    assert_eq!(targets("docs://s/latest/en/index"), "docs://s/guide/a docs://s/guide/a#label");
    assert_eq!(targets("docs://s/latest/en/guide/a"), "docs://s/index docs://s/guide/a#label");

    let reply = client.call("get_page", json!({"uri": "docs://p/latest/en/from"}));
    assert_has(reply.tool_text(), &["links:\n- [by reference](a.md) docs://p/latest/en/a\n"]);
    let research = client.at(client.url.replace("/mcp", "/research/mcp"));
    let fetched = research.tool("fetch", json!({"id": "docs://p/latest/en/from#own"}));
    assert_eq!(fetched["links"], reply.json["result"]["structuredContent"]["links"]);
}

#[test]
fn a_link_leads_into_another_project_only_for_a_reader_who_has_that_page() {
    let page = "[a](https://b.example/open), [b](https://b.example/secret#pay) and [c](https://b.example/never).\n";
    let installation = Installation::with(&[
        ("a/from.md", page),
        ("b/open.md", "# Open\n"),
        ("b/secret.md", "---\ngroups: [staff]\n---\n# Pay\n"),
    ]);
    installation.run("publish a --project a");
    installation.run("publish b --project b --base-url https://b.example");
    let server = installation.serve("");
    let targets = |flags: &str| {
        let reply = server.client(&installation.key(flags)).tool("get_page", json!({"uri": "docs://a/latest/en/from"}));
        each(&reply["links"], "uri").join(" ")
    };
    assert_eq!(targets("--user s --group staff"), "docs://b/latest/en/open docs://b/latest/en/secret#pay");
    assert_eq!(targets("--user m"), "docs://b/latest/en/open");
    assert_eq!(targets("--user o --group staff --project a"), "");
}

#[test]
fn a_link_never_leaves_a_version_that_was_published_by_itself() {
    let installation = Installation::with(&[
        ("one/from.md", "[a](a.md), [b](b.md) and [c](/b).\n"),
        ("one/a.md", "# A\n"),
        ("two/b.md", "# B\n"),
    ]);
    installation.run("publish one --project p --version v1 --visibility public");
    installation.run("publish two --project p --version v2 --visibility public");
    let server = installation.serve("");
    let reply = server.anonymous("default").tool("get_page", json!({"uri": "docs://p/v1/en/from"}));
    assert_eq!(each(&reply["links"], "uri"), ["docs://p/v1/en/a"]);
}

#[test]
fn each_piece_of_a_page_of_links_has_its_own_links_within_the_bound() {
    let lines: String = (0..900).map(|number| format!("- [Item {number}][{number}]\n")).collect();
    let definitions: String = (0..900).map(|number| format!("[{number}]: a.md?{number}\n")).collect();
    let page = format!("# List\n\n{lines}\n{definitions}");
    let installation = Installation::with(&[("site/list.md", &page), ("site/a.md", "# A\n")]);
    installation.run("publish site --project p --visibility public");
    let server = installation.serve("");
    let client = server.anonymous("default");
    let text = client.all("text", json!({"uri": "docs://p/latest/en/list"}), |client, arguments| {
        let reply = bounded(client, "get_page", arguments);
        let items =
            reply["text"].as_str().unwrap().lines().filter_map(|line| line.strip_prefix("- [")?.split(']').next());
        assert_eq!(each(&reply["links"], "text"), Vec::from_iter(items));
        reply
    });
    let pieces: Vec<String> = serde_json::from_value(text).unwrap();
    assert!(pieces.len() > 3);
    assert_eq!(pieces.concat(), page);
}

#[test]
fn a_uri_may_name_a_section_and_the_log_names_its_page() {
    let (installation, server) = handbook();
    installation.write("more/a.md", "# A\n\n## الوكيل\n\nنص.\n\n## Other\n\nWords.\n");
    installation.run("publish more --project more --language en");
    let client = server.client(&installation.key("--user u"));
    let page = "docs://more/latest/en/a";
    let encoded = format!("{page}#%D8%A7%D9%84%D9%88%D9%83%D9%8A%D9%84");
    let section = client.tool("get_page", json!({"uri": page, "section": "الوكيل"}));
    assert_eq!(section["text"], "## الوكيل\n\nنص.\n\n");
    for arguments in [json!({"uri": encoded}), json!({"uri": format!("{page}#الوكيل"), "section": "الوكيل"})]
    {
        assert_eq!(client.tool("get_page", arguments), section);
    }
    assert_has(client.refusal("get_page", json!({"uri": encoded, "section": "other"})), &["disagrees"]);
    assert_has(client.refusal("get_page", json!({"uri": format!("{page}#never")})), &["no such section"]);
    let explained = client.request("prompts/get", json!({"name": "explain_page", "arguments": {"uri": encoded}}));
    for reply in [client.read(&encoded), explained] {
        assert!(reply.text.contains("نص.") && !reply.text.contains("Words."), "{reply:?}");
    }
    let events = installation.events("--user u");
    let targets: Vec<_> = events.iter().filter_map(|event| event["target"].as_str()).collect();
    assert_eq!(targets, [page; 7]);

    assert_eq!(
        client.refusal("get_page", json!({"uri": format!("{SALARIES}#salaries")})),
        client.refusal("get_page", json!({"uri": "docs://handbook/v2/en/never#salaries"}))
    );
}

const GENERATORS: [&str; 11] = [
    "antora",
    "docusaurus",
    "fumadocs",
    "hugo",
    "jekyll",
    "mdbook",
    "mkdocs",
    "nextra",
    "sphinx",
    "starlight",
    "vitepress",
];

/// Publishes each generator's site of unusual addresses, and gives the URL at which the real generator built each
/// page that is served, with that page's marker.
pub(crate) fn publish_recorded_sites(installation: &Installation) -> Vec<(String, String)> {
    let mut built = Vec::new();
    for generator in GENERATORS {
        let site = repository().join(format!("tests/sites/{generator}/addresses"));
        let beside = |extension| std::fs::read_to_string(site.with_extension(extension)).unwrap_or_default();
        let origin = format!("https://{generator}.example");
        let address = format!("{origin}{}", beside("base").trim());
        installation
            .run(&format!("publish {} --project {generator} --visibility public --base-url {address}", site.display()));
        let record: Value = serde_json::from_str(&beside("json")).unwrap();
        for page in record["pages"].as_array().unwrap().iter().filter(|page| page["noindex"] == false) {
            if let [marker] = page["markers"].as_array().unwrap().as_slice() {
                let url = url::Url::parse(&format!("{origin}{}", page["url"].as_str().unwrap())).unwrap();
                built.push((url.into(), marker.as_str().unwrap().to_owned()));
            }
        }
    }
    // Drafts, a language that the site does not list, and mdBook's copy of its first chapter are not served.
    let unserved = ["/draft/", "/index.fr/", "sphinx.example/manual/slug.html", "mdbook.example/manual/"];
    built.retain(|(url, _): &(String, _)| !unserved.iter().any(|end| url.ends_with(end)));
    built
}

pub(crate) fn has_marker(client: &Client, uri: &str, marker: &str) -> bool {
    let page = client.tool("get_page", json!({"uri": uri}));
    let text = format!("{} {}", page["title"].as_str().unwrap(), page["text"].as_str().unwrap());
    text.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == marker)
}

#[test]
fn a_link_to_an_address_that_a_real_generator_built_leads_to_the_page_that_it_built_there() {
    let installation = Installation::with(&[]);
    let built = publish_recorded_sites(&installation);
    installation
        .write("hub/all.md", built.iter().map(|(url, _)| format!("<a href=\"{url}\">a</a>\n\n")).collect::<String>());
    installation.run("publish hub --project hub --visibility public");
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));
    let links = client.all("links", json!({"uri": "docs://hub/latest/en/all"}), |client, arguments| {
        bounded(client, "get_page", arguments)
    });
    let links = links_in(&json!({"links": links}));
    let is_right = |(url, marker): &&(String, String)| {
        let uri = links.get(&url.replace('(', "%28").replace(')', "%29"));
        uri.is_some_and(|uri| has_marker(&client, uri, marker))
    };
    assert!(built.len() > 100);
    let wrong = Vec::from_iter(built.iter().filter(|page| !is_right(page)));
    assert!(wrong.is_empty(), "{wrong:?}");
    println!("{} addresses", built.len());
}
