//! The admin API, and the commands with --server.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::harness::*;

fn description(server: &Server) -> Value {
    server.get("/api/v1/openapi.json").json
}

/// Each operation's name and example, in the description's order, with real ids.
fn examples(installation: &Installation, server: &Server) -> Vec<(String, Value)> {
    let deployment = installation.run("publish handbook --project preview --draft")["versions"][0]["deployment"].take();
    let key = installation.key("--user spare").id;
    installation.write("wiki/notes.md", "# Notes\n");
    installation.write("sources.toml", "[[source]]\nproject = 'handbook'\nname = 'wiki'\nfrom = 'wiki'\n");
    installation.run("source sync wiki --project handbook --config sources.toml");
    let paths = description(server)["paths"].as_object().unwrap().clone();
    let example = |(path, item): (String, Value)| {
        let text = item["post"]["requestBody"]["content"]["application/json"]["example"].to_string();
        let text =
            text.replace("key_3f9a1c0b7e52d846", &key).replace("dep_3f9a1c0b7e52d846", deployment.as_str().unwrap());
        (path.replacen('/', "", 1), serde_json::from_str(&text).unwrap())
    };
    paths.into_iter().map(example).collect()
}

#[test]
fn every_operation_is_described_and_answers_its_example_as_described() {
    let (installation, server) = handbook();
    let (admin, examples) =
        (server.client(&installation.key("--user admin --role admin")), examples(&installation, &server));
    assert_eq!(
        BTreeSet::from_iter(examples.iter().map(|(name, _)| name.as_str())),
        scopewell_admin::NAMES.iter().copied().collect()
    );
    for (name, example) in &examples {
        let fits = |place: &str, value: &Value| {
            let mut schema = description(&server);
            schema["$ref"] = format!("#/{place}/content/application~1json/schema").into();
            jsonschema::draft202012::validate(&schema, value).unwrap_or_else(|error| panic!("{name}: {error}"));
        };
        let (reply, own) = (admin.ask(name, example), format!("paths/~1{}/post", name.replace('/', "~1")));
        fits(&format!("{own}/requestBody"), example);
        if ["upstream/approve", "connection/disconnect"].contains(&name.as_str()) {
            assert_eq!(reply.status, 404);
            fits("components/responses/Refused", &reply.json);
        } else {
            assert_eq!(reply.status, 200, "{name}: {reply:?}");
            fits(&format!("{own}/responses/200"), &reply.json);
        }
    }
}

#[test]
fn each_role_runs_only_its_own_operations_and_every_attempt_is_logged() {
    let (installation, server) = handbook();
    let examples = examples(&installation, &server);
    let releasing = [
        "publish",
        "parity",
        "deployment/list",
        "deployment/rollback",
        "version/retire",
        "version/reinstate",
        "source/list",
        "source/versions",
        "source/sync",
        "source/delete",
        "gaps/list",
    ];
    for (number, (flags, allowed)) in [
        ("", &[][..]),
        ("--role author --project handbook", &["publish", "source/versions"]),
        ("--role author --project other", &[]),
        ("--role author --language ar", &["source/versions"]),
        ("--role auditor", &["audit/query", "audit/timeline", "audit/activity", "audit/verify"]),
        ("--role auditor --project handbook", &[]),
        ("--role admin --project handbook", &releasing),
        ("--role admin --version v1", &["source/versions"]),
    ]
    .into_iter()
    .enumerate()
    {
        let key = installation.key(&format!("--user u{number} {flags}"));
        let passed = examples.iter().filter(|(name, example)| server.client(&key).ask(name, example).status != 403);
        assert_eq!(Vec::from_iter(passed.map(|(name, _)| name.as_str())), allowed, "{flags}");
        let events = installation.events(&format!("--user u{number} --outcome denied"));
        assert_eq!(events.len(), examples.len() - allowed.len());
        assert!(events.iter().all(|event| event["credential"] == *key.id && event["method"] == "admin"));
    }
    let key = installation.key("--user admin --role admin");
    let admin = server.client(&key);
    admin.operate("key/list", json!({}));
    assert_eq!(admin.header("origin", "https://example.com").ask("key/list", &json!({})).status, 403);
    assert_eq!(Client::new(format!("{}/t/default/mcp", server.origin), None).ask("key/list", &json!({})).status, 401);
    installation.run("user set admin --role reader");
    assert_eq!(admin.ask("key/list", &json!({})).status, 403);
}

#[test]
fn an_admin_s_token_administers_only_with_the_admin_scope() {
    let (installation, issuer) = (Installation::with(&[]), Issuer::start());
    installation.write("data/config.toml", issuer.config("corp", "tenant = 'default'\naudiences = ['docs']"));
    installation.run("user add corp:u --role admin");
    let server = installation.serve("");
    for (user, scope, status) in
        [("u", "docs:read docs:admin", 200), ("u", "docs:read", 403), ("other", "docs:read docs:admin", 403)]
    {
        assert_eq!(
            issuer
                .client(&server, json!({"aud": "docs", "sub": user, "scope": scope}))
                .ask("key/list", &json!({}))
                .status,
            status
        );
    }
}

#[test]
fn commands_print_the_same_through_a_server_and_stay_in_the_key_s_tenant() {
    let (installation, server) = handbook();
    let admin = installation.key("--user admin --role admin");
    let remote = |code, line: &str| installation.remotely(&server.origin, &admin, code, line);
    let key: Key =
        serde_json::from_str(&remote(0, "key create --user partner --language ar --expires 2d --json")).unwrap();
    (0..1100).for_each(|_| drop(server.client(&key).read(INSTALL)));
    remote(0, "user set partner --group staff --project handbook");
    for line in [
        "user list",
        "deployment list",
        "audit query --user partner",
        "audit export --format csv --user partner --limit 1050",
        "key list --json",
    ] {
        assert_eq!(remote(0, line), installation.show(line), "{line}");
    }
    assert_has(remote(0, &format!("search المثبت --as {}", key.id)), &["docs://handbook/v2/ar/install"]);
    assert_has(remote(1, "parity --project handbook"), &["untranslated: missing"]);
    assert_has(remote(0, "audit verify"), &["The log is sound"]);
    let foreign = installation.key("--user reader --tenant acme");
    assert_has(remote(2, &format!("key revoke {}", foreign.id)), &["no key with that id"]);
    assert_has(remote(2, "key list --tenant acme"), &["SCOPEWELL_KEY", "--tenant"]);
    for line in [
        "lockdown on --all",
        "audit prune --before now",
        "backup b",
        "tenant list",
        "project transfer handbook --to acme",
    ] {
        assert_has(remote(2, line), &["where the database is"]);
    }
    assert_has(installation.remotely("http://docs.example.com", &admin, 2, "key list"), &["only over https"]);
}

#[test]
fn an_admin_ends_their_own_lockdown_and_not_the_operator_s() {
    let (installation, server) = handbook();
    let admin = server.client(&installation.key("--user admin --role admin"));
    let search = json!({"arguments": {"query": "invoices"}});
    admin.operate("search", search.clone());
    admin.operate("lockdown", json!({"on": true}));
    assert!(!admin.opens(BILLING) && admin.ask("search", &search).status == 403);
    admin.operate("key/list", json!({}));
    admin.operate("lockdown", json!({"on": false}));
    assert!(admin.opens(BILLING));
    installation.run("lockdown on");
    assert_eq!(admin.ask("lockdown", &json!({"on": false})).status, 403);
}

#[test]
fn an_author_publishes_what_a_local_publish_would_and_cannot_raise_the_visibility() {
    let (installation, server) = handbook();
    let author = installation.key("--user ci --role author");
    let publish =
        |code, flags: &str| installation.remotely(&server.origin, &author, code, &format!("publish {flags} --json"));
    installation.write("handbook/v2/en/logo.png", b"\x89PNG picture");
    installation.write("handbook/v2/en/pictured.md", "# Logo {#mark}\n\n![Logo](logo.png)\n");
    let mut sources = vec!["handbook --project handbook --visibility mixed".to_owned()];
    sources.extend(shared("corpora/crewai").map(|site| format!("{} --project crewai", site.display())));
    for source in sources {
        assert_has(publish(0, &source), &["\"changed\": true"]);
        assert!(!installation.run(&format!("publish {source}")).to_string().contains("\"changed\":true"));
    }
    assert_has(
        server.client(&author).read("docs://handbook/v2/en/pictured/@images/logo.png").text,
        &["iVBORyBwaWN0dXJl"],
    );
    for flags in
        ["handbook --project handbook --visibility public", "handbook --project new --visibility mixed --draft"]
    {
        assert_has(publish(2, flags), &["only an admin can raise"]);
    }
    assert!(server.anonymous("default").opens(INSTALL) && !server.anonymous("default").opens(BILLING));
}

#[test]
fn an_upload_that_was_not_made_by_scopewell_is_bounded_checked_and_cleaned() {
    let (installation, server) = handbook();
    let author = server.client(&installation.key("--user ci --role author"));
    let upload = |changes: Value| {
        let mut page = json!({"path": "a", "title": "A\u{202E}", "headings": [], "text": "# é\n\nHid\u{E0041}den"});
        changes.as_object().unwrap().iter().for_each(|(field, value)| page[field] = value.clone());
        author.ask("publish", &json!({"project": "raw", "content": {"site": {"editions": [{"version": "v1", "language": "en", "pages": [["public", page]]}]}}}))
    };
    assert_eq!(upload(json!({})).status, 200);
    let page = author.tool("get_page", json!({"uri": "docs://raw/v1/en/a"}));
    assert_eq!([&page["title"], &page["text"]], ["A", "# é\n\nHidden"]);
    assert!(!server.anonymous("default").opens("docs://raw/v1/en/a"), "the ceiling is the publish's, not the page's");
    for changes in [
        json!({"path": "../../escape"}),
        json!({"path": "/etc/passwd"}),
        json!({"url": "javascript:alert(1)"}),
        json!({"text": "é", "headings": [{"level": 1, "title": "", "anchor": "", "offset": 1}]}),
        json!({"text": "é", "headings": [{"level": 0, "title": "", "anchor": "", "offset": 0}]}),
        json!({"images": [{"name": "a.png", "media_type": "text/html", "digest": "00"}]}),
    ] {
        assert_eq!(upload(changes.clone()).status, 400, "{changes}");
    }
    let send = |name: &str, body: &[u8]| {
        author.at(format!("{}/api/v1/{name}", server.origin)).send("POST", body).unwrap().status
    };
    assert_eq!(send("publish", &vec![b' '; 257 << 20]), 413);
    assert_eq!(
        [
            send("key/list", br#"{}, "lockdown": {"on": true}"#),
            send("key/list", br#"{"a": 1}"#),
            send("nothing", b"{}")
        ],
        [400, 400, 404]
    );
}

#[test]
fn uploads_cannot_grow_a_project_past_its_limits() {
    let (installation, server) = handbook();
    let author = server.client(&installation.key("--user ci --role author"));
    let upload = |project: &str, editions: Vec<Value>| {
        author.ask("publish", &json!({"project": project, "content": {"site": {"editions": editions}}}))
    };
    let page = |path: usize| json!({"path": format!("p{path}"), "title": "A", "headings": [], "text": "A"});
    let version =
        |number: usize| json!({"version": format!("v{number}"), "language": "en", "pages": [["public", page(0)]]});
    assert_eq!(upload("wide", (0..500).map(version).collect()).status, 200);
    assert_has(upload("wide", vec![version(500)]).text, &["more than 500 versions"]);
    assert!(author.opens("docs://wide/v499/en/p0") && !author.opens("docs://wide/v500/en/p0"));
    installation.run("version retire v0 --project wide");
    assert_eq!(upload("wide", (0..=500).map(version).collect()).status, 200);

    let pages = Vec::from_iter((0..=10_000).map(|number| json!([{"members": [[format!("g{number}")]]}, page(number)])));
    let shards = installation.sql("SELECT COUNT(*) FROM shards");
    for (edition, cause) in [
        (json!({"version": "v1", "language": "en", "pages": pages}), "more than 10000 audiences"),
        (json!({"version": "v1", "language": "en", "pages": [], "withheld": ["a".repeat(8 << 20)]}), "more than 8 MiB"),
    ] {
        assert_has(upload("deep", vec![edition]).text, &[cause]);
    }
    assert_eq!(installation.sql("SELECT COUNT(*) FROM shards"), shards, "they are refused before anything is stored");
    assert_eq!(each(&json!(installation.events("--user ci --outcome invalid")), "method"), ["publish"; 3]);
}

#[test]
fn an_author_sheds_no_visibility_by_emptying_a_version_and_a_limited_one_touches_no_other() {
    let (installation, server) = handbook();
    installation.run("publish handbook --project handbook --version v1");
    let upload = |flags, visibility: &str, version: &str, pages: Value| {
        let site =
            json!({"default_version": version, "editions": [{"version": version, "language": "en", "pages": pages}]});
        server
            .client(&installation.key(flags))
            .ask("publish", &json!({"project": "handbook", "visibility": visibility, "content": {"site": site}}))
    };
    let pages = json!([["public", {"path": "install", "title": "Install", "headings": [], "text": "An installer."}]]);
    let limited = upload("--user beta --role author --version v0", "members", "v0", pages.clone());
    assert!(limited.status == 200 && !limited.text.contains("v2"), "{limited:?}");
    assert_eq!(server.client(&installation.key("--user reader")).search("installer"), [INSTALL]);

    installation.run("publish handbook/v1/en --project handbook --version v3 --language en");
    assert_eq!(upload("--user ci --role author", "mixed", "v2", pages.clone()).status, 200);
    assert_eq!(upload("--user ci --role author", "members", "v3", json!([])).status, 200);
    assert_eq!(upload("--user ci --role author", "mixed", "v3", pages).status, 403);
}

#[test]
fn a_publish_that_waited_for_its_turn_is_refused_if_its_key_was_revoked_meanwhile() {
    let (installation, server) = handbook_on_sqlite();
    let author = installation.key("--user ci --role author");
    installation.write("handbook/v2/en/late.md", "# Late\n");
    let turn = std::fs::File::open(installation.path("data/scopewell.db.publish-default.lock")).unwrap();
    turn.lock().unwrap();
    std::thread::scope(|threads| {
        let waiting =
            threads.spawn(|| installation.remotely(&server.origin, &author, 2, "publish handbook --project handbook"));
        wait_until(|| !installation.events("--user ci --outcome allowed").is_empty());
        installation.run(&format!("key revoke {}", author.id));
        drop(turn);
        assert_has(waiting.join().unwrap(), &["has ended"]);
    });
    assert!(!server.client(&installation.key("--user reader")).opens("docs://handbook/v2/en/late"));
}

#[test]
fn no_key_is_created_by_a_request_that_was_in_flight_when_its_admin_was_signed_out() {
    let (installation, server) = handbook();
    // A query sorts by when each request began. The order of the records is that in which they took effect.
    let last = |method: &str| -> u64 {
        let condition = format!(r#"outcome = 'allowed' AND body LIKE '%"method":"{method}"%'"#);
        installation.sql(&format!("SELECT MAX(id) FROM audit_events WHERE {condition}")).parse().unwrap()
    };
    let owner = server.client(&installation.key("--user owner --role admin"));
    for round in 0..10 {
        let admin = server.client(&installation.key("--user admin --role admin"));
        let created = AtomicUsize::new(0);
        let create_until_refused = || {
            wait_until(|| {
                let status = admin.ask("key/create", &json!({"user": "other"})).status;
                created.fetch_add(usize::from(status == 200), SeqCst);
                status == 401
            });
        };
        std::thread::scope(|threads| {
            for _ in 0..16 {
                threads.spawn(create_until_refused);
            }
            wait_until(|| created.load(SeqCst) >= 16);
            // Through the same server, so that it waits for the database in one line with them.
            owner.operate("user/sign-out", json!({"user": "admin"}));
        });
        assert!(last("key/create") < last("user/sign-out"), "a key was created after the sign-out of round {round}");
    }
}

#[test]
fn viewing_as_a_key_of_another_environment_shows_no_page() {
    let (installation, server) = handbook();
    let admin = server.client(&installation.key("--user admin --role admin"));
    let view_as = |flags: &str| {
        let viewer = json!({"key": installation.key(flags).id});
        let found = admin.ask("search", &json!({"arguments": {"query": "invoices"}, "as": viewer}));
        assert!(found.status < 500, "{found:?}");
        let explained = admin.operate("explain", json!({"uri": BILLING, "as": viewer}));
        json!({"finds": found.text.contains("docs://"), "opens": explained["opens"]})
    };
    assert_eq!(view_as("--user u"), json!({"finds": true, "opens": true}));
    assert_eq!(view_as("--user u --environment staging"), json!({"finds": false, "opens": false}));
}

#[test]
fn a_search_as_a_key_of_another_environment_fails_here_and_through_a_server() {
    let (installation, server) = handbook();
    let admin = installation.key("--user admin --role admin");
    let [own, foreign] = ["--user u", "--user u --environment staging"]
        .map(|flags| format!("search invoices --as {}", installation.key(flags).id));
    assert_has(installation.show(&own), &[BILLING]);
    assert_has(installation.remotely(&server.origin, &admin, 0, &own), &[BILLING]);
    installation.fail(&foreign);
    installation.remotely(&server.origin, &admin, 2, &foreign);
}
