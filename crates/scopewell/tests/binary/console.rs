//! The console and the reader pages, in Chromium and on the wire.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::*;
use crate::official_clients::printed_by;

const MARKUP: &str = "<img src=x onerror=alert(1)><script>alert(2)</script>";
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const ARABIC: &str = "# الإعدادات\n\nشغّل الأمر `scopewell serve ./docs` بعد [التثبيت](install.md). ![نقطة](dot.png)\n\n## الوكيل\n\n```toml\n[server]\nrate_limit = 200\n```\n\n- الخطوة الأولى\n- الخطوة الثانية\n";

fn browse(scenario: &str, server: &Server, key: &Key, mut given: Value) {
    (given["origin"], given["key"]) = (server.origin.clone().into(), key.secret.clone().into());
    let script = repository().join("tests/clients/console.ts");
    printed_by(std::process::Command::new("node").arg(script).args([scenario, &given.to_string()]));
}

fn cited(client: &Client, query: &str) -> String {
    client.tool("search_pages", json!({"query": query}))["results"][0]["url"].as_str().unwrap().to_owned()
}

fn with_arabic_page(installation: &Installation) {
    installation.write("handbook/v2/ar/الإعدادات.md", ARABIC);
    installation.write("handbook/v2/ar/dot.png", BASE64_STANDARD.decode(PIXEL).unwrap());
    installation.run("publish handbook --project handbook --visibility mixed");
}

/// The handbook, and a guarded server that has changed since it was pinned.
fn with_changed_upstream() -> (Installation, Fixture, Server, Key) {
    let installation = Installation::with(&HANDBOOK);
    let fixture = installation.fixture("fixture_server.py", &["http", "modern"]);
    let upstream = format!("[upstream.files]\nlock = 'files.lock.json'\nurl = '{}'\n", fixture.url);
    installation.write("data/config.toml", upstream + "[[upstream.files.allow]]\ntools = ['*']\nconfirm = false\n");
    installation.run(&format!("pin --lock data/files.lock.json {}", fixture.url));
    Client::new(fixture.url.clone(), None).result("tools/call", json!({"name": "change"}));
    with_arabic_page(&installation);
    let (server, admin) = (installation.serve(""), installation.key("--user admin --role admin"));
    (installation, fixture, server, admin)
}

#[test]
fn an_admin_signs_in_and_creates_rotates_and_revokes_a_key_by_keyboard_and_another_site_cannot() {
    let (installation, server) = handbook();
    let admin = installation.key("--user admin --role admin");
    let form = format!(
        "<form method=post action={}/console/do/key/revoke><button name=id value={}>Win</button></form>",
        server.origin, admin.id
    );
    let foreign = Website::serving(move |_| Answer::ok("text/html", form.clone()));
    browse("keys", &server, &admin, json!({"foreign": foreign.origin}));
    let events = installation.events("--user admin");
    assert!(events.iter().any(|event| event["method"] == "key/revoke" && event["client"] == "console"));
    assert!(!json!(events).to_string().contains(&admin.secret));
}

#[test]
fn a_person_signs_in_at_a_real_identity_provider_and_lands_on_the_cited_page() {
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
    browse("provider", &server, &staff, json!({"cited": cited(&server.client(&staff), "marmalade")}));
    assert_has(installation.show("doctor"), &["issuer corp: it answers"]);
}

#[test]
fn an_admin_searches_as_another_reader_and_sees_why_a_page_is_or_is_not_theirs() {
    let (installation, server) = handbook();
    installation.run("user add payroll --group staff");
    browse("viewAs", &server, &installation.key("--user admin --role admin"), json!({}));
    assert_eq!(installation.events("--user payroll").len(), 0);
    assert!(
        installation
            .events(&format!("--user admin --page {SALARIES}"))
            .iter()
            .any(|event| event["results"] == json!([SALARIES]))
    );
}

#[test]
fn a_promotion_that_widens_asks_first_and_the_audit_screen_filters_and_exports() {
    let (installation, server) = handbook();
    installation.run("publish handbook --project handbook --visibility public --draft");
    let billing = format!("{}/t/default/read/handbook/v2/en/billing", server.origin);
    browse("deployments", &server, &installation.key("--user admin --role admin"), json!({"cited": billing}));
}

#[test]
fn an_approved_change_is_served_by_every_node_and_the_others_stay_withheld() {
    let (installation, fixture, server, admin) = with_changed_upstream();
    let other = installation.serve("");
    let tools = |node: &Server| {
        node.client(&admin).at(format!("{}/mcp/files", node.origin)).request("tools/list", json!({})).text
    };
    assert!(tools(&other).contains("whoami") && !tools(&other).contains("\"echo\""));
    assert_has(installation.show("doctor"), &["withheld until approved: tools/added, tools/echo"]);
    let stale =
        server.client(&admin).operate("upstream/list", json!({}))["upstreams"][0]["waiting"][0]["digest"].take();
    browse("approval", &server, &admin, json!({}));
    assert_has(tools(&server), &["Repeats the text"]);
    wait_until(|| tools(&other).contains("Repeats the text"));
    let lock = server.client(&admin).operate("upstream/list", json!({}))["upstreams"][0]["lock"].take();
    installation.write("downloaded.json", lock.as_str().unwrap());
    let left = installation.exit(1, &format!("diff downloaded.json {}", fixture.url)).stdout;
    assert!(!String::from_utf8(left).unwrap().contains("source"), "it keeps the lock file's source");
    let approval = json!({"upstream": "files", "target": "tools/added", "digest": stale});
    assert_eq!(server.client(&admin).ask("upstream/approve", &approval).status, 409);
    assert_eq!(
        server
            .client(&installation.key("--user admin --role admin --tenant acme"))
            .ask("upstream/approve", &approval)
            .status,
        404
    );
    assert!(!tools(&installation.serve("")).contains("\"added\""));
}

#[test]
fn a_cited_arabic_page_opens_from_right_to_left_with_its_code_from_left_to_right() {
    let (installation, server) = handbook();
    with_arabic_page(&installation);
    let key = installation.key("--user reader");
    browse("arabic", &server, &key, json!({"cited": cited(&server.client(&key), "الإعدادات")}));
}

#[test]
fn a_page_a_title_and_a_user_name_full_of_markup_stay_inert() {
    let (installation, server) = handbook();
    let admin = installation.key("--user admin --role admin");
    let links = "[a](javascript:alert(3)) [b](JaVaScRiPt&#58;alert(4)) [c](data:text/html,x) <javascript:alert(5)> ![d](https://example.com/d.png) ![e](//example.com/e.png)";
    let text = format!(
        "# {MARKUP}\n\n{MARKUP} {links}\n\n<iframe src=//example.com>\n\n```\"><script>\n{MARKUP}\n```\n\n| a |\n|:-:|\n| b |\n"
    );
    let page = json!({"path": MARKUP, "title": MARKUP, "text": text, "headings": [{"level": 2, "title": MARKUP, "anchor": format!("\">{MARKUP}"), "offset": 0}]});
    let edition = json!({"version": "v1", "language": "en", "pages": [[{"members": []}, page]]});
    server.client(&admin).operate("publish", json!({"project": "raw", "content": {"site": {"editions": [edition]}}}));
    let key = serde_json::from_value(
        server
            .client(&admin)
            .operate("key/create", json!({"user": format!("\">{MARKUP}"), "role": "admin", "groups": [MARKUP]})),
    )
    .unwrap();
    browse("markup", &server, &key, json!({"cited": cited(&server.client(&key), "onerror")}));
}

/// Set SCOPEWELL_PICTURES to a folder to look at them.
#[test]
fn every_screen_fits_a_narrow_window_and_labels_its_fields() {
    let (installation, _fixture, server, admin) = with_changed_upstream();
    let partner = server.client(&installation.key("--user partner-bot --project handbook --version v2 --language ar"));
    assert!(!partner.opens(SALARIES));
    let given = json!({"cited": cited(&partner, "الإعدادات"), "pictures": std::env::var("SCOPEWELL_PICTURES").ok()});
    browse("layout", &server, &admin, given);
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
        let missing = page("docs://handbook/v2/en/never").text;
        for uri in [INSTALL, BILLING, SALARIES, "docs://handbook/v2/en/roadmap", "docs://handbook/v1/ar/install"] {
            let shown = page(uri);
            assert_eq!(shown.status, if client.opens(uri) { 200 } else { 404 }, "{uri}");
            assert!(
                shown.status == 200
                    || shown.text == missing.replace("handbook/v2/en/never", uri.trim_start_matches("docs://"))
            );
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

fn post(server: &Server, client: &Client, path: &str, form: &str) -> Reply {
    let client = client.at(format!("{}{path}", server.origin));
    client.header("content-type", "application/x-www-form-urlencoded").send("POST", form.as_bytes()).unwrap()
}

fn with_cookie_of(signed_in: &Reply) -> Client {
    Client::new(String::new(), None).header("cookie", signed_in.header("set-cookie").split(';').next().unwrap())
}

fn form_token(page: &Reply) -> &str {
    page.text.split("name=\"form_token\" value=\"").nth(1).unwrap().split('"').next().unwrap()
}

#[test]
fn every_screen_and_sign_out_is_logged_and_a_second_sign_in_ends_the_first() {
    let (installation, server) = handbook();
    let key = installation.key("--user admin --role admin");
    let sign_in =
        |browser: &Client| with_cookie_of(&post(&server, browser, "/console/sign-in", &format!("key={}", key.secret)));
    let get =
        |browser: &Client, path: &str| browser.at(format!("{}/console{path}", server.origin)).send("GET", b"").unwrap();
    let first = sign_in(&Client::new(String::new(), None));
    let logged = || installation.events("--user admin");
    for (path, status) in [("", 303), ("/search", 200), ("/audit?since=x", 400), ("/view-as?as=someone", 400)] {
        let before = logged().len();
        assert_eq!((get(&first, path).status, logged().len()), (status, before + 1), "{path}");
    }

    let second = sign_in(&first);
    let page = get(&second, "/search");
    assert_eq!((get(&first, "/search").status, page.status), (401, 200));
    let form = format!("form_token={}", form_token(&page));
    assert_eq!(post(&server, &second, "/console/do/lockdown", &format!("{form}&on=yes")).status, 400);
    installation.run(&format!("key revoke {}", key.id));
    assert_eq!(post(&server, &second, "/console/sign-out", &form).status, 303);
    assert_eq!(logged().iter().filter(|event| event["tool"] == "sign-out").count(), 2);
}

#[test]
fn each_screen_needs_its_role_each_form_its_token_and_a_sign_in_ends_with_its_key() {
    let (installation, server) = handbook();
    let post = |client: &Client, path: &str, form: &str| post(&server, client, path, form);
    let screens = [
        "projects",
        "project?name=handbook",
        "sources",
        "access",
        "view-as",
        "upstreams",
        "audit",
        "audit/export",
        "search",
    ];
    for (role, open) in [("admin", 9), ("auditor", 3), ("author", 1), ("reader", 1)] {
        let (key, stranger) =
            (installation.key(&format!("--user {role} --role {role}")), Client::new(String::new(), None));
        let form = format!("key={}&next=//example.com", key.secret);
        assert_eq!(post(&stranger.header("sec-fetch-site", "cross-site"), "/console/sign-in", &form).status, 403);
        let signed_in = post(&stranger, "/console/sign-in", &form);
        assert_eq!(signed_in.header("location"), "/console");
        let browser = with_cookie_of(&signed_in);
        let get = |screen: &str| browser.at(format!("{}/console/{screen}", server.origin)).send("GET", b"").unwrap();
        assert_eq!(
            screens.map(|screen| get(screen).status).to_vec(),
            [vec![403; screens.len() - open], vec![200; open]].concat(),
            "{role}"
        );

        let page = get("search");
        let token = form_token(&page);
        assert_eq!(post(&browser, "/console/do/user/add", "user=new&form_token=wrong").status, 403);
        let doubled = post(&browser, "/console/do//console/do/user/add", &format!("user=new&form_token={token}"));
        assert_eq!(doubled.status, 404);
        assert_eq!(
            post(&browser, "/console/do/user/add", &format!("user=new&form_token={token}")).status,
            if role == "admin" { 303 } else { 403 }
        );
        assert_eq!(
            browser.at(format!("{}/mcp", server.origin)).read(INSTALL).status,
            401,
            "a cookie is for these pages alone"
        );
        installation.run(&format!("key revoke {}", key.id));
        assert_eq!(get("search").status, 401);
    }
}
