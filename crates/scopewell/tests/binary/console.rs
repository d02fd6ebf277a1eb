//! The console and the reader pages, in Chromium and on the wire.

mod access;
mod reader;
mod reports;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::*;
use crate::official_clients::printed_by;

const MARKUP: &str = "<img src=x onerror=alert(1)><script>alert(2)</script>";
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const ARABIC: &str = "---\ndescription: وصف الإعدادات\n---\n# الإعدادات\n\n\
    شغّل الأمر `scopewell serve ./docs` بعد [التثبيت](install.md). ![نقطة](dot.png)\n\n\
    Scopewell يقرأ الخيار --dry-run أولًا.\n\nNot translated yet.\n\n:::warning\n\nاحفظ المفتاح.\n\n:::\n\n\
    ## الوكيل\n\n```toml title=\"config.toml\"\n[server]\nrate_limit = 200\n```\n\n- الخطوة الأولى\n- الخطوة الثانية\n\n\
    ## الجدول\n\n| الاسم | النوع | الوصف |\n|---|---|---|\n\
    | `max_requests_for_each_minute` | `Optional[Union[str, int]]` | أقصى عدد للطلبات |\n";

/// `scenario` is a script's name, a slash, and one of its scenarios.
fn browse(scenario: &str, server: &Server, key: &Key, mut given: Value) {
    let (script, scenario) = scenario.split_once('/').unwrap();
    (given["origin"], given["key"]) = (server.origin.clone().into(), key.secret.clone().into());
    let script = repository().join(format!("tests/clients/console/{script}.ts"));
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
    browse("screens/markup", &server, &key, json!({"cited": cited(&server.client(&key), "onerror")}));
}

/// Set SCOPEWELL_PICTURES to a folder to look at them.
#[test]
fn every_screen_fits_a_phone_and_axe_finds_nothing_serious_in_light_or_dark() {
    let (installation, _fixture, _, admin) = with_changed_upstream();
    installation.run("gaps on");
    installation.write("handbook/v2/en/new.md", "# New\n");
    installation.run("publish handbook --project handbook --visibility mixed");
    let server = installation.serve("--sign-in");
    installation.run("invite أمل@example.com --project handbook");
    let partner = server.client(&installation.key("--user partner-bot --project handbook --version v2 --language ar"));
    assert!(!partner.opens(SALARIES));
    let given = json!({"cited": cited(&partner, "الإعدادات"), "pictures": std::env::var("SCOPEWELL_PICTURES").ok()});
    browse("screens/layout", &server, &admin, given);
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
fn the_first_of_two_tabs_signs_out_and_its_other_forms_say_that_they_are_outdated() {
    let (installation, server) = handbook();
    browse("screens/twoTabs", &server, &installation.key("--user admin --role admin"), json!({}));
    assert!(!installation.run("user list").to_string().contains("late"));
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
        "questions",
        "access",
        "access/new-key",
        "access/users",
        "access/users/new",
        "access/lockdown",
        "view-as",
        "upstreams",
        "audit",
        "audit/export",
        "search",
    ];
    for (role, open) in [("admin", screens.len()), ("auditor", 3), ("author", 1), ("reader", 1)] {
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

#[test]
fn a_form_is_empty_after_back_an_arabic_address_is_taken_as_typed_and_an_export_is_in_the_log() {
    let (installation, server) = handbook();
    with_arabic_page(&installation);
    cited(&server.client(&installation.key("--user reader")), "الإعدادات");
    assert_eq!(installation.events("--page docs://handbook/v2/ar/الإعدادات").len(), 1);
    browse("screens/asTyped", &server, &installation.key("--user admin --role admin"), json!({}));
}

#[test]
fn a_name_that_only_looks_like_another_is_spelt_out() {
    let (installation, server) = handbook();
    let admin = installation.key("--user me --role admin");
    server.client(&admin).operate("key/create", json!({"user": "me\u{200B}"}));
    let form = format!("key={}", admin.secret);
    let browser = with_cookie_of(&post(&server, &Client::new(String::new(), None), "/console/sign-in", &form));
    for screen in ["access", "access/users"] {
        let page = browser.at(format!("{}/console/{screen}", server.origin)).send("GET", b"").unwrap();
        assert_has(page.text.to_uppercase(), &["<BDI>ME</BDI>", "200B"]);
    }
}
