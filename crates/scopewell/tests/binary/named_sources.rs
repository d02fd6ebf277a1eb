//! A project with several sources, and deleting sources and projects.

use serde_json::{Value, json};

use crate::harness::*;

const PAGES: [(&str, &str); 6] = [
    ("guides/index.md", "# Guides\n\nSee [setting up](setup.md) and [the limits](/api/limits).\n"),
    ("guides/setup.md", "# Setting up\n\nRun the quokka installer.\n"),
    ("api/index.md", "# API\n\nFirst get [a token](setup.md), but [nothing](guides-only.md).\n"),
    ("api/setup.md", "# Tokens\n\nAsk for a wombat token.\n"),
    ("api/limits.md", "# Limits\n\nTen requests a second, as [the guide](/guides-only) says.\n"),
    (
        "wiki/pay.md",
        "# Pay\n\nThe marmalade budget for next year is set by the board in its autumn meeting, after the audit.\n",
    ),
];

fn paths(client: &Client) -> Vec<String> {
    client.resources().iter().map(|uri| uri.trim_start_matches("docs://p/").to_owned()).collect()
}

fn source(installation: &Installation, name: &str) -> Value {
    let listed = installation.run("source list --project p");
    listed["sources"].as_array().unwrap().iter().find(|source| source["name"] == name).cloned().unwrap_or_default()
}

#[test]
fn each_source_has_its_own_path_ceiling_and_address_and_publishing_one_leaves_the_others() {
    let installation = Installation::with(&PAGES);
    installation.run("publish guides --project p --base-url https://guides.example.com");
    installation.run("publish api --project p --source API --visibility public --base-url https://api.example.com/v");
    installation.run("publish wiki --project p --source wiki --path /team/wiki/ --group staff --visibility public");
    installation.write("guides/guides-only.md", "# More\n");
    installation.run("publish guides --project p --base-url https://guides.example.com");
    let server = installation.serve("");
    let [member, staff] = ["--user m", "--user s --group staff"].map(|flags| server.client(&installation.key(flags)));
    let api = ["api/index", "api/limits", "api/setup"].map(|path| format!("latest/en/{path}"));
    assert_eq!(paths(&server.anonymous("default")), api);
    assert_eq!(paths(&member).len(), 6);
    assert!(staff.opens("docs://p/latest/en/team/wiki/pay") && !member.opens("docs://p/latest/en/team/wiki/pay"));
    for (query, url) in [("wombat", "https://api.example.com/v/setup"), ("quokka", "https://guides.example.com/setup")]
    {
        assert_eq!(each(&member.tool("search_pages", json!({"query": query}))["results"], "url"), [url]);
    }

    // Both sources have a file setup.md, and each link stays in its own.
    let links = |path: &str| member.tool("get_page", json!({"uri": format!("docs://p/latest/en/{path}")})).to_string();
    assert_has(links("index"), &["docs://p/latest/en/setup", "docs://p/latest/en/api/limits"]);
    assert_has(links("api/index"), &["docs://p/latest/en/api/setup"]);
    assert!(!links("api/index").contains("docs://p/latest/en/setup") && !links("api/index").contains("en/guides-only"));

    assert_has(links("api/limits"), &["docs://p/latest/en/guides-only"]);

    assert_has(installation.show("source list"), &["/team/wiki", "members in staff"]);
    assert_eq!(
        (&source(&installation, "api")["pages"], &source(&installation, "main")["path"]),
        (&json!(3), &Value::Null)
    );
    assert_eq!(
        installation.run("project list")["projects"][0]["editions"],
        json!([{"version": "latest", "language": "en", "visibility": "public", "pages": 7}])
    );
    installation.run("source delete api --project p");
    assert_eq!((paths(&server.anonymous("default")).len(), paths(&staff).len()), (0, 4));
    assert_has(installation.fail("source delete api --project p"), &["has no source api"]);
    assert_has(installation.fail("deployment rollback --project p"), &["more readers", "api/"]);
    installation.run("deployment rollback --project p --widen");
    assert_eq!(paths(&server.anonymous("default")), api);
}

#[test]
fn a_clash_of_paths_is_an_error_and_changes_nothing() {
    let installation = Installation::with(&PAGES);
    installation.write("guides/reference/old.md", "# Old\n");
    installation.run("publish guides --project p");
    installation.run("publish api --project p --source api");
    let before = installation.run("deployment list");
    for (flags, cause) in [
        ("--path /", "the sources wiki and main would both have the path /"),
        ("--path api", "the sources wiki and api would both have the path /api/"),
        ("--path reference", "the page reference/old of the source main is under /reference/"),
        ("--path reference --dry-run", "reference/old"),
        ("--path ../up", "--path is wrong"),
    ] {
        assert_has(installation.fail(&format!("publish wiki --project p --source wiki {flags}")), &[cause]);
    }
    installation.write("guides/api/new.md", "# New\n");
    assert_has(installation.fail("publish guides --project p"), &["api/new of the source main", "source api"]);
    assert_eq!(installation.run("deployment list"), before);
    // Another language has paths of its own.
    installation.run("publish wiki --project p --source wiki --path / --language ar");
}

#[test]
fn no_source_opens_another_s_text_or_sheds_its_groups_unasked() {
    let installation = Installation::with(&PAGES);
    installation.run("publish wiki --project p --source wiki --group staff");
    assert_has(
        installation.fail("publish wiki --project p --source wiki"),
        &["was for members in staff alone", "--widen"],
    );
    assert_has(installation.fail("publish wiki --project p --source wiki --group staff,partners"), &["--widen"]);
    assert_has(
        installation.fail("publish wiki --project p --source copy"),
        &["copy/pay", "the text of latest/en/wiki/pay"],
    );
    installation.run("publish wiki --project p --source wiki --widen");
    assert_has(installation.fail("publish wiki --project p --source copy --visibility public"), &["the text of"]);
}

#[test]
fn an_author_keeps_to_each_source_s_own_ceiling() {
    let installation = Installation::with(&PAGES);
    installation.run("publish guides --project p --visibility public --version v1");
    installation.run("publish wiki --project p --source wiki");
    let (server, author) = (installation.serve(""), installation.key("--user ci --role author --project p"));
    let publish = |code, flags: &str| {
        installation.remotely(&server.origin, &author, code, &format!("publish --project p {flags}"))
    };
    assert_has(
        publish(0, "api --source api --commit 0123ABCDEF"),
        &["3 pages to p, as its source api", "v1", "0123abcdef"],
    );
    for flags in ["wiki --source wiki", "api --source api", "api --source new"] {
        assert_has(
            publish(2, &format!("{flags} --visibility public --widen")),
            &["only an admin can raise the visibility above members"],
        );
    }
    publish(0, "guides --visibility public --version v1");
    assert_eq!(paths(&server.anonymous("default")), ["v1/en/index", "v1/en/setup"]);
    for line in ["source delete wiki --project p", "project delete p --yes", "source list --project p"] {
        assert_has(installation.remotely(&server.origin, &author, 2, line), &["do not allow"]);
    }

    // The server does not take a sender's word that its pages keep to the source's bounds.
    let upload = |path: &str| {
        let pages = [json!([{"members": []}, {"path": path, "title": "T", "headings": [], "text": "Text."}])];
        let source = json!({"name": "raw", "path": "raw", "groups": ["staff"]});
        let site = json!({"source": source, "editions": [{"version": "v1", "language": "en", "pages": pages}]});
        server.client(&author).ask("publish", &json!({"project": "p", "content": {"site": site}}))
    };
    assert_has(upload("elsewhere").text, &["not under its source's path"]);
    assert_eq!(upload("raw/a").status, 200);
    let opens = |flags| server.client(&installation.key(flags)).opens("docs://p/v1/en/raw/a");
    assert_eq!((opens("--user s --group staff"), opens("--user m")), (true, false));
}

#[test]
fn a_source_with_no_versions_is_in_each_that_its_readers_know_of() {
    let installation = Installation::with(&PAGES);
    installation.run("publish wiki --project p --source wiki");
    installation.run("publish api --project p --source api --version v1");
    assert_has(
        &installation.run("publish api --project p --source api --version v2")["warnings"],
        &["wiki joins this version"],
    );
    let unreleased = installation.run("publish guides --project p --source next --version v3 --group staff");
    assert_eq!(unreleased["warnings"], json!([]));
    installation.run("publish wiki --project p --source wiki");
    assert_eq!(source(&installation, "wiki")["versions"], json!(["v1", "v2"]));
    let server = installation.serve("");
    assert_eq!(server.client(&installation.key("--user m")).search("marmalade"), ["docs://p/v2/en/wiki/pay"]);
}

#[test]
fn the_default_version_is_one_in_which_the_reader_has_the_main_source_s_pages() {
    let installation = Installation::with(&PAGES);
    for version in ["v1", "v2"] {
        installation.run(&format!("publish guides --project p --version {version}"));
    }
    installation.run("publish wiki --project p --source wiki");
    installation.run("publish api --project p --source sdk --version v9");
    let server = installation.serve("");
    let member = server.client(&installation.key("--user m"));
    assert_eq!(member.search("quokka"), ["docs://p/v2/en/setup"]);
    let closed = installation.run("publish guides --project p --version v2 --group staff");
    assert_has(&closed["warnings"], &["the source wiki leaves this version"]);
    assert_eq!(member.search("quokka"), ["docs://p/v1/en/setup"]);
    let moving = installation.show("publish wiki --project p --source wiki --dry-run");
    assert_has(moving, &["The source no longer has v2/en, so its pages there go: 1."]);
}

#[test]
fn a_publish_that_removes_most_of_a_version_says_so_and_how_to_go_back() {
    let installation = Installation::with(&PAGES);
    (0..40).for_each(|number| installation.write(&format!("api/page-{number}.md"), format!("# Page {number}\n")));
    installation.run("publish api --project p");
    (0..10).for_each(|number| std::fs::remove_file(installation.path(&format!("api/page-{number}.md"))).unwrap());
    assert_eq!(installation.run("publish api --project p")["shrunk"], json!([]));
    let said = "In latest, most of its pages go: it had 33, loses 33 of those, and is left with 1.";
    assert_has(installation.show("publish wiki --project p --dry-run"), &[said, "--source"]);
    assert_has(
        installation.show("publish wiki --project p"),
        &[said, "--source", "deployment rollback --project p --version latest"],
    );
}

#[test]
fn a_deleted_project_leaves_no_page_and_its_neighbour_whole() {
    let (installation, server) = handbook();
    installation.write("other/a.md", "# Other\n");
    installation.run("publish other --project other");
    installation.run("publish handbook --project handbook --draft");
    let (admin, reader) = (installation.key("--user a --role admin"), server.client(&installation.key("--user u")));
    assert_has(
        installation.remotely(&server.origin, &admin, 0, "project list"),
        &["handbook", "ar,en", "v2,v1", "other"],
    );
    assert_has(installation.fail("project delete handbook"), &["--yes"]);
    assert!(reader.opens(BILLING));
    assert_has(
        installation.remotely(&server.origin, &admin, 0, "project delete handbook --yes"),
        &["Deleted handbook"],
    );
    assert_eq!(reader.resources(), ["docs://other/latest/en/a"]);
    for table in ["pages", "shards", "deployments", "editions", "projects"] {
        assert_eq!(installation.sql(&format!("SELECT COUNT(*) FROM {table}")), "1", "{table}");
    }
    assert_has(installation.fail("project delete handbook --yes"), &["no project handbook"]);
    assert!(installation.events("--user a").iter().any(|event| event["method"] == "project/delete"));
}

#[test]
fn a_served_folder_has_the_visibility_that_it_is_given() {
    let installation = Installation::with(&PAGES);
    let server = installation.serve("guides --project p --visibility public");
    assert_eq!(paths(&server.anonymous("default")), ["latest/en/index", "latest/en/setup"]);
    installation.write("guides/later.md", "# Later\n");
    server.anonymous("default").await_page("docs://p/latest/en/later");
    server.stop();
    assert_eq!(paths(&installation.serve("guides --project p").anonymous("default")), [""; 0]);
}
