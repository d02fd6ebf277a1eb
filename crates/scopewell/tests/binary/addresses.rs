//! A query that is a page's address.

use serde_json::{Value, json};

use crate::harness::*;
use crate::links::{has_marker, publish_recorded_sites};

/// The first hit's URI, and its section if it has one.
fn first(client: &Client, arguments: Value) -> String {
    let hit = client.tool("search_pages", arguments)["results"][0].take();
    let section = hit["section"].as_str().map(|section| format!("#{section}")).unwrap_or_default();
    format!("{}{section}", hit["uri"].as_str().unwrap_or_default())
}

/// Its other page has every word of the first one's addresses.
fn site() -> (Installation, Server) {
    let rival =
        "# Guide setup\n\nhttps docs example com manual guide setup md html v1 v2 en ar p read proxy, setup guide.\n";
    let installation = Installation::with(&[
        ("site/v2/en/guide/setup.md", "Begin here.\n\n## Behind a gateway {#proxy}\n\nSet it.\n"),
        ("site/v2/en/rival.md", rival),
        ("site/v2/en/pay/staff.md", "---\ngroups: [staff]\n---\nMarmalade.\n"),
        ("site/v2/en/gateway.md", "---\ntitle: Other\n---\nNothing.\n"),
        ("site/v1/en/guide/setup.md", "Begin there.\n"),
        ("site/v1/en/rival.md", rival),
        ("site/v1/ar/guide/قديم.md", "صفحة قديمة.\n"),
    ]);
    installation.run("publish site --project p --base-url https://docs.example.com/manual/");
    let server = installation.serve("");
    (installation, server)
}

#[test]
fn a_query_that_is_a_pages_address_finds_that_page_first() {
    let (installation, server) = site();
    let client = server.client(&installation.key("--user u"));
    let reader_page = format!("{}/read/p/v2/en/guide/setup", server.origin);
    for query in [
        "docs://p/v2/en/guide/setup",
        "https://docs.example.com/manual/v2/en/guide/setup",
        " <http://docs.example.com/manual/v2/en/guide/setup/> ",
        "docs.example.com/manual/v2/en/guide/setup.html?utm=1",
        &reader_page,
        "/manual/v2/en/guide/setup",
        "/guide/setup",
        "guide/setup",
        "guide/setup.md",
        "v2/en/guide/setup.md",
    ] {
        assert!(first(&client, json!({"query": query})).starts_with("docs://p/v2/en/guide/setup"), "{query}");
        let with_section = format!("{}#proxy", query.trim_matches([' ', '<', '>']));
        assert_eq!(first(&client, json!({"query": with_section})), "docs://p/v2/en/guide/setup#proxy", "{query}");
    }
    let found = client.search("guide/setup");
    assert_eq!(found, ["docs://p/v2/en/guide/setup", "docs://p/v2/en/rival"]);
    assert_eq!(client.search("guide/قديم")[0], "docs://p/v1/ar/guide/%D9%82%D8%AF%D9%8A%D9%85");
    assert_eq!(client.search("setup")[0], "docs://p/v2/en/rival");
}

#[test]
fn an_address_swaps_nothing_that_is_named_and_finds_no_hidden_page() {
    let (installation, server) = site();
    let client = server.client(&installation.key("--user u"));
    let old = "https://docs.example.com/manual/v1/en/guide/setup";
    assert_eq!(client.search(old)[0], "docs://p/v1/en/guide/setup");
    assert!(first(&client, json!({"query": "guide/setup", "version": "v1"})).starts_with("docs://p/v1/en/guide/setup"));
    // The default version has no Arabic.
    assert!(first(&client, json!({"query": "guide/قديم", "language": "ar"})).starts_with("docs://p/v1/ar/"));
    assert!(first(&client, json!({"query": old, "version": "v2"})).starts_with("docs://p/v2/"));
    assert!(first(&client, json!({"query": "guide/قديم", "language": "en"})).contains("/en/"));

    let staff = server.client(&installation.key("--user s --group staff"));
    for query in ["docs://p/v2/en/pay/staff", "https://docs.example.com/manual/v2/en/pay/staff", "pay/staff.md"] {
        assert_eq!(staff.search(query)[0], "docs://p/v2/en/pay/staff");
        assert!(!client.search(query).iter().any(|uri| uri.contains("staff")), "{query}");
    }
}

#[test]
fn an_address_that_a_real_generator_built_finds_the_page_that_it_built_there() {
    let installation = Installation::with(&[]);
    let built = publish_recorded_sites(&installation);
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));
    for (url, marker) in built {
        let found = client.tool("search_pages", json!({"query": url, "limit": 1}));
        assert!(has_marker(&client, each(&found["results"], "uri")[0], &marker), "{url}");
    }
}
