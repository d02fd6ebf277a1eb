//! The built-in sign-in.

mod access;
mod browsers;
mod clients;
mod passkeys;
mod providers;
mod refusals;

use serde_json::{Value, json};

use crate::harness::*;

/// The handbook, at a server that is its own authorization server.
fn serving(config: &str) -> (Installation, Server) {
    configured_handbook(config, "--sign-in")
}

/// A registered client, and a person who has signed in with a key that has these flags.
fn app_and_person(installation: &Installation, server: &Server, flags: &str) -> (App, Person) {
    (App::register(&server.origin, "App"), Person::with_key(&server.origin, &installation.key(flags)))
}

/// Why the newest denial was denied, as the log says.
fn last_denial(installation: &Installation) -> Value {
    installation.events("--outcome denied --limit 1")[0]["detail"].take()
}

#[test]
fn it_is_off_by_default_and_nothing_that_it_gave_works_without_it() {
    let (installation, server) = serving("");
    let (app, person) = app_and_person(&installation, &server, "--user amal");
    let tokens = app.connect(&person);
    let code = installation.run("invite badr")["code"].take();
    let stranger = Person::stranger(&server.origin);
    let invited = stranger.after(&stranger.accept(code.as_str().unwrap(), &mut Passkey::new(&server.origin)));
    let without = installation.serve(&format!("--public-url {}", server.origin));
    for (node, status) in [(&server, 200), (&without, 401)] {
        assert_eq!(node.bearing(tokens.field("access_token")).read(BILLING).status, status);
        assert_eq!(invited.http.at(format!("{}/console/search", node.origin)).send("GET", b"").unwrap().status, status);
    }
    for path in
        ["/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource", "/console/invitation"]
    {
        assert_eq!((server.get(path).status, without.get(path).status), (200, 404), "{path}");
    }
    assert_eq!(without.get(&format!("/console/authorize?{}", app.request(&[]))).status, 404);
    assert_eq!(App::try_register(&without.origin, &json!({"redirect_uris": [REDIRECT]})).status, 404);
    assert!(!without.get("/console/sign-in").text.contains("<script"));
}

#[test]
fn a_client_finds_its_way_from_the_bare_url_and_its_answer_says_who_gave_it() {
    let (installation, server) = handbook();
    installation.write("data/config.toml", "[server]\nsign_in = true\n");
    let base = "https://docs.example.com/kb";
    let proxied = installation.serve(&format!("--public-url {base}"));
    drop(server);
    let challenge = proxied.get("/mcp");
    assert_has(challenge.header("www-authenticate"), &["scope=\"docs:read\"", &format!("{base}/.well-known/")]);
    assert_eq!(proxied.get("/.well-known/oauth-protected-resource/mcp").json["authorization_servers"], json!([base]));
    let metadata = proxied.get("/.well-known/oauth-authorization-server/kb").json;
    assert_eq!((&metadata["issuer"], &metadata["code_challenge_methods_supported"]), (&json!(base), &json!(["S256"])));

    let (app, person) = app_and_person(&installation, &proxied, "--user amal");
    for (answer, outcome) in [("allow", "code"), ("deny", "error")] {
        let answered = person.answer(&app.request(&[]), answer);
        assert!(answered.header("location").starts_with(&format!("{REDIRECT}?{outcome}=")), "{answered:?}");
        assert_eq!(["state", "iss"].map(|name| answered.in_redirect(name).unwrap()), [" a state & more ", base]);
    }
}

#[test]
fn a_server_at_this_machines_own_address_may_be_called_localhost() {
    let (installation, server) = serving("");
    let other_name = server.origin.replace("127.0.0.1", "localhost");
    let called = Person::stranger(&server.origin).sending("host", other_name.trim_start_matches("http://"));
    assert_has(called.get("/mcp").header("www-authenticate"), &[&format!("{other_name}/.well-known/")]);
    let resource = called.get("/.well-known/oauth-protected-resource/mcp").field("resource").to_owned();
    assert_eq!(resource, format!("{other_name}/mcp"));

    let invitation = installation.run(&format!("invite amal --audience {other_name}"));
    let person = called.after(&called.accept(invitation["code"].as_str().unwrap(), &mut Passkey::new(&server.origin)));
    let (app, named) = (App::register(&server.origin, "App"), [("resource", &*resource)]);
    assert!(app.using(&app.redeem(&person.code_for(&app.request(&named)), &named)).opens(BILLING));
}

#[test]
fn an_invitation_says_what_it_reads_and_warns_if_that_is_nothing() {
    let (installation, _server) = serving("");
    installation.run("user add badr");
    installation.run("user disable badr");
    for (flags, printed, warning) in [
        ("amal", "reader, of all projects. It now reads handbook.", ""),
        ("amal --project handbok", "It now reads no page.", "no published page"),
        ("amal --version 2", "It now reads no page.", "no published page"),
        ("badr", "It now reads no page.", "cannot be accepted now: disabled"),
    ] {
        let output = installation.exit(0, &format!("invite {flags}"));
        assert_has(String::from_utf8(output.stdout).unwrap(), &[printed, "/console/invitation#swi_"]);
        assert_eq!(output.stderr.is_empty(), warning.is_empty(), "{flags}");
        assert_has(String::from_utf8(output.stderr).unwrap(), &[warning]);
    }
}

#[test]
fn an_invitation_s_link_leads_to_the_server_that_was_named() {
    let installation = Installation::with(&[("data/config.toml", "server.public_url = 'https://a.example/mcp'")]);
    for (audience, server) in [
        ("https://a.example/mcp", "https://a.example/mcp"),
        ("https://a.example/mcp/mcp", "https://a.example/mcp"),
        ("https://b.example/mcp/", "https://b.example"),
        ("https://mcp", "https://mcp"),
    ] {
        let invited = installation.run(&format!("invite amal --audience {audience}"));
        assert_eq!(invited["audience"], server);
        assert_has(&invited["url"], &[&format!("{server}/console/invitation#")]);
    }
    assert_has(installation.fail("invite amal --audience http://b.example"), &["not encrypted"]);
}

#[test]
fn wrong_settings_are_named_and_tokens_are_never_sent_in_the_clear() {
    let installation = Installation::with(&[]);
    for (config, cause) in [
        ("[server]\npublic_url = 'http://docs.example.com'", "unencrypted"),
        ("sign_in = true", "belongs in [server]"),
        ("[sign_in]\ntoken_seconds = 4000", "from 1 to 3600"),
        ("[sign_in]\napp_schemes = ['JavaScript']", "scheme of an app"),
        ("[sign_in]\napp_schemes = ['cursor://']", "with no colon"),
        ("[sign_in]\nclient_hosts = ['https://claude.ai']", "must be one host"),
        ("[sign_in]\nclient_hosts = ['127.0.0.1']", "write \"localhost\""),
        ("[server]\nallowed_origins = ['*']", "no path or wildcard"),
        ("[server]\nallowed_origins = ['https://app.example/inspector']", "no path or wildcard"),
    ] {
        installation.write("data/config.toml", config);
        assert_has(installation.fail("serve --sign-in --listen 127.0.0.1:0"), &[cause]);
    }
}

#[test]
fn every_step_is_in_the_log_and_no_secret_is_in_it_or_in_the_database() {
    let installation = Installation::on(None, &HANDBOOK);
    installation.run("publish handbook --project handbook");
    let server = installation.serve("--sign-in");
    let invitation = installation.run("invite amal");
    let code = invitation["code"].as_str().unwrap();
    let (stranger, mut passkey) = (Person::stranger(&server.origin), Passkey::new(&server.origin));
    stranger.accept(code, &mut passkey);
    let person = stranger.after(&stranger.show(&passkey, &stranger.challenge()));
    let app = App::register(&server.origin, "App");
    stranger.is_asked(&app.request(&[]));
    person.is_asked(&app.request(&[]));
    person.answer(&app.request(&[]), "deny");
    let granted = person.code_for(&app.request(&[]));
    let first = app.redeem(&granted, &[]);
    let second = app.refresh(&first, &[]);
    assert!(app.using(&second).opens(BILLING));
    let secrets =
        [&first, &second].map(|tokens| [tokens.field("access_token"), tokens.field("refresh_token")]).concat();
    for secret in &secrets {
        app.using(&second).read(&format!("docs://handbook/v2/en/{secret}"));
    }
    app.revoke(second.field("refresh_token"));

    let events = Value::from(installation.events(""));
    let mut steps = Vec::from_iter(events.as_array().unwrap().iter().filter(|event| event["method"] == "sign-in"));
    steps.sort_by_key(|event| event["time"].as_str());
    let names = Vec::from_iter(steps.iter().map(|event| event["tool"].as_str().unwrap()));
    assert_eq!(names.join(" "), "invitation accept passkey register request ask deny allow token refresh revoke");
    let connection = installation.run("connection list")["connections"][0].take();
    assert_eq!((&connection["status"], &connection["source"]["key"]), (&json!("disconnected"), &invitation["id"]));
    let read = &installation.events(&format!("--page {BILLING}"))[0];
    assert_eq!(
        [&read["user"], &read["client"], &read["credential"]],
        [&json!("amal"), &connection["client"], &connection["id"]]
    );
    assert_has(&steps[7]["detail"], &["App", "app.example"]);
    assert!(connection["last_used"].is_string());

    let files =
        ["scopewell.db", "scopewell.db-wal"].map(|file| std::fs::read(installation.path("data").join(file)).unwrap());
    let kept = format!("{events}{}{}", server.log(), String::from_utf8_lossy(&files.concat()));
    for secret in secrets.into_iter().chain([code, &granted]) {
        assert!(secret.split(['_', '-']).skip(1).all(|part| !kept.contains(part)), "{secret}");
    }
    installation.run("audit verify");
}

#[test]
fn registrations_store_nothing_and_floods_are_limited_and_counted() {
    let (installation, server) = serving("[server]\ntrusted_proxies = ['127.0.0.1']");
    let (app, person) = app_and_person(&installation, &server, "--user amal");
    let metadata = json!({"redirect_uris": [REDIRECT]}).to_string();
    let from = |network: usize, path: &str| {
        Client::new(format!("{}{path}", server.origin), None).header("x-forwarded-for", &format!("192.0.2.{network}"))
    };
    let mut registered = 1;
    // First from one address, and then from so many that none reaches its own limit.
    for networks in [1..2, 2..202] {
        let register = |network| from(network, "/oauth/register").send("POST", metadata.as_bytes()).unwrap();
        let mut replies = networks.cycle().take(2000).map(register).enumerate();
        let (count, limited) = replies.find(|(_, reply)| reply.status != 201).unwrap();
        assert!(count >= 100 && limited.status == 429 && !limited.header("retry-after").is_empty(), "{limited:?}");
        registered += count;
    }
    let guesser = App { http: from(250, ""), ..app.clone() };
    let mut guesses = std::iter::repeat_with(|| guesser.redeem("swc_0", &[]).status).take(5000);
    assert_eq!(guesses.find(|status| *status != 400), Some(429));
    assert!(app.using(&app.connect(&person)).opens(BILLING));

    let events = installation.events("--limit 5000");
    let recorded = |step: &str, outcome: &str| {
        events.iter().filter(|event| event["tool"] == step && event["outcome"] == outcome).count()
    };
    assert_eq!((recorded("register", "allowed"), recorded("token", "denied")), (registered, 200));
    assert_eq!(installation.sql("SELECT COUNT(*) FROM connections"), "1");
}

#[test]
fn a_user_keeps_a_fixed_number_of_connections_and_loses_those_that_work_last() {
    let (installation, server) = serving("");
    let (app, person) = app_and_person(&installation, &server, "--user amal");
    let oldest = app.using(&app.connect(&person)).speaking(LEGACY).in_session();
    let revoked = installation.key("--user amal");
    token_behind(&server.origin, &revoked);
    installation.run(&format!("key revoke {}", revoked.id));
    (0..50).for_each(|_| drop(person.code_for(&app.request(&[]))));
    assert_eq!(each(&installation.run("connection list")["connections"], "status"), ["active"]);
    assert!(oldest.opens(BILLING));

    (0..50).for_each(|_| drop(app.connect(&person)));
    assert_eq!(oldest.read(BILLING).status, 401);
    let count = |table| installation.sql(&format!("SELECT COUNT(*) FROM {table}"));
    assert_eq!(["connections", "access_tokens", "sessions"].map(count), ["50", "50", "0"]);
}

#[test]
fn what_can_no_longer_be_used_is_deleted_and_the_rest_is_kept() {
    let (installation, server) = serving("");
    let (app, person) = app_and_person(&installation, &server, "--user amal --expires 60d");
    let kept = app.refresh(&app.connect(&person), &[]);
    person.code_for(&app.request(&[]));
    app.revoke(app.connect(&person).field("refresh_token"));
    let count = |rows: &str| installation.sql(&format!("SELECT COUNT(*) FROM {rows}"));
    let counts = || ["connections", "connections WHERE held_tokens IS NOT NULL", "access_tokens"].map(count);
    assert_eq!(counts(), ["3", "1", "3"]);

    let month = 31 * 86_400_000_000_i64;
    installation
        .sql(&format!("UPDATE connections SET delete_at = delete_at - {month}, held_until = held_until - {month}"));
    let later = installation.serve(&format!("--sign-in --public-url {}", server.origin));
    wait_until(|| counts() == ["1", "0", "2"]);
    assert!(later.bearing(kept.field("access_token")).opens(BILLING));
}
