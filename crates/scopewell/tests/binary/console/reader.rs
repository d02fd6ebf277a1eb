//! The reader site.

mod navigation;
mod text;

use super::*;

fn with_reader(scenario: &str) {
    let (installation, server) = handbook();
    with_arabic_page(&installation);
    let key = installation.key("--user reader");
    let cited = cited(&server.client(&key), "الإعدادات");
    browse(&format!("reader/{scenario}"), &server, &key, json!({"cited": cited}));
}

#[test]
fn a_reader_browses_from_the_home_through_pages_versions_and_languages_with_no_script() {
    with_reader("browsing");
}

#[test]
fn a_links_section_outlasts_a_sign_in_with_a_key_a_wrong_key_and_a_change_of_language_with_no_script() {
    with_reader("sectionWithKey");
}

#[test]
fn anyone_searches_the_public_pages_and_gets_marked_plain_hits_with_filters_and_further_screens() {
    let installation = Installation::with(&HANDBOOK);
    for number in 0..25 {
        let text = format!("# Host {number}\n\n## Network\n\nSet the **proxy** [here](x.md), with `--flag`.\n");
        installation.write(&format!("hosts/{number}.md"), text);
    }
    installation.run("publish hosts --project hosts --visibility public");
    installation.write("handbook/v2/en/install.md", "---\npublic: true\n---\n# Install\n");
    installation.run("publish handbook --project handbook --visibility mixed");
    let (server, staff) = (installation.serve(""), installation.key("--user staff --group staff"));
    assert_has(reader_page(&server.client(&staff), "?query=marmalade").text, &["<mark>marmalade</mark>"]);
    browse("reader/search", &server, &staff, json!({}));
    let found = server.anonymous("default").tool("search_pages", json!({"query": "التثبيت"}));
    assert!(found["results"][0]["language"] == "ar" && !found.to_string().contains("language was changed"), "{found}");
    assert!(!json!(installation.events("")).to_string().contains("proxies"));
}

#[test]
fn a_public_page_answers_head_and_in_a_lockdown_a_reader_is_told_of_a_pause_in_the_pages_language() {
    let (installation, server) = handbook();
    let (anyone, partner) = (server.anonymous("default"), server.client(&installation.key("--user partner")));
    let public = anyone.at(format!("{}/t/default/read/handbook/v2/en/install", server.origin));
    assert_eq!(public.send("HEAD", b"").unwrap().status, 200);
    assert_eq!(reader_page(&partner, "handbook/v2/ar/install").status, 200);
    installation.run("lockdown on");
    let page = reader_page(&partner, "handbook/v2/ar/install");
    assert!(page.status == 403 && page.text.contains("التوثيق متوقف مؤقتًا"), "{}", page.text);
    let home = reader_page(&partner, "").text;
    assert!(home.contains("The documentation is paused") && !home.contains("scopewell lockdown"));
}

#[test]
fn a_person_signs_in_at_a_real_identity_provider_and_lands_on_the_cited_section() {
    let address = format!("{}:17878", own_host());
    let (_provider, url) = identity_provider(&[&format!("http://{address}/console/callback")]);
    let installation = Installation::with(&HANDBOOK);
    installation.write("secret", "s3cret");
    let mapping = "tenant = 'default'\nprojects = ['*']\ngroups.Payroll.groups = ['staff']\nconsole = { client_id = 'console', secret.file = 'secret' }";
    installation.write("data/config.toml", format!("[[issuer]]\nname = 'corp'\nurl = '{url}'\n{mapping}"));
    installation.run("publish handbook --project handbook");
    installation.run("user add corp:user-1 --role admin");
    let (server, staff) =
        (installation.serve(&format!("--listen {address}")), installation.key("--user staff --group staff"));
    browse("reader/provider", &server, &staff, json!({"cited": cited(&server.client(&staff), "marmalade")}));
    assert_has(installation.show("doctor"), &["issuer corp: it answers"]);
}

#[test]
fn an_arabic_page_runs_from_right_to_left_but_for_its_code_flags_and_english_and_its_table_scrolls() {
    with_reader("arabic");
}

#[test]
fn a_reader_page_opens_exactly_when_get_page_does_and_a_denial_looks_like_a_miss() {
    let (installation, server) = handbook();
    installation.write(
        "handbook/v2/en/billing.md",
        "# Billing\n\nSee [pay](staff/salaries.md) and [setup](/docs/install#proxy).\n",
    );
    installation.run("publish handbook --project handbook --visibility mixed");
    let keys = [
        "--user a",
        "--user b --group staff",
        "--user c --language ar",
        "--user d --tool search_pages",
        "--user e --role auditor",
        "--user f --tenant acme",
    ];
    let readers = keys
        .iter()
        .map(|flags| (server.client(&installation.key(flags)), ""))
        .chain([(server.anonymous("default"), "/t/default")]);
    for (client, endpoint) in readers {
        let page = |uri: &str| {
            client.at(uri.replace("docs://", &format!("{}{endpoint}/read/", server.origin))).send("GET", b"").unwrap()
        };
        for uri in [INSTALL, BILLING, SALARIES, "docs://handbook/v2/en/roadmap", "docs://handbook/v1/ar/install"] {
            let shown = page(uri);
            assert_eq!(shown.status, if client.opens(uri) { 200 } else { 404 }, "{uri}");
            // The page for a miss offers the reader's own translations, and only these pages have any.
            if shown.status == 404 && !uri.ends_with("/install") {
                let missing = page("docs://handbook/v2/en/never").text;
                assert_eq!(shown.text, missing.replace("handbook/v2/en/never", uri.trim_start_matches("docs://")));
            }
            assert_has(shown.header("content-security-policy"), &["default-src 'none'"]);
            assert_eq!(shown.header("cache-control"), "private, no-store");
        }
        if client.opens(BILLING) {
            assert_has(page(BILLING).text, &["/read/handbook/v2/en/install#proxy"]);
            assert_eq!(page(BILLING).text.contains("salaries"), client.opens(SALARIES));
        }
    }
    assert_eq!(server.get("/read/handbook/v2/en/install").status, 401);
    assert_eq!(
        cited(&server.anonymous("default"), "installer"),
        format!("{}/t/default/read/handbook/v2/en/install", server.origin)
    );
    assert_eq!(
        installation.events("--user a --outcome denied").iter().filter(|event| event["method"] == "read").count(),
        1
    );
}

#[test]
fn a_citation_is_given_only_if_it_opens_and_opens_with_the_token_that_was_given_it() {
    let (issuer, installation) = (Issuer::start(), Installation::with(&HANDBOOK));
    installation.write("data/config.toml", issuer.config("corp", "tenant = 'default'"));
    installation.run("publish handbook --project handbook");
    let server = installation.serve("");
    let url = cited(&issuer.client(&server, json!({})), "installer");
    for (endpoint, status) in
        [("mcp", 200), ("research/mcp", 200), ("t/default/mcp", 200), ("mcp/crm", 401), ("x", 401)]
    {
        let reader = issuer.client(&server, json!({"aud": format!("{}/{endpoint}", server.origin)}));
        assert_eq!(reader.at(url.clone()).send("GET", b"").unwrap().status, status, "{endpoint}");
    }
    let screen = issuer.client(&server, json!({})).at(format!("{}/console/search", server.origin));
    assert_eq!(screen.send("GET", b"").unwrap().status, 401);
    assert_has(installation.show("doctor"), &["warning  issuer corp: its users cannot sign in"]);

    let searcher = server.client(&installation.key("--user searcher --tool search_pages"));
    let found = searcher.tool("search_pages", json!({"query": "installer"}));
    assert_eq!((&found["results"][0]["uri"], &found["results"][0]["url"]), (&json!(INSTALL), &Value::Null));
}
