//! Tokens from identity providers.

mod providers;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::harness::*;
use crate::official_clients::printed_by;

fn serving(config: &str) -> (Installation, Server) {
    configured_handbook(config, "")
}

/// A real `oidc-provider`, its URL, and a server that trusts it.
fn real_provider() -> (Process, String, Installation, Server) {
    let (process, url) = identity_provider(&[]);
    let installation = Installation::with(&HANDBOOK);
    installation.write("secret", "s3cret\r\n");
    let mapping = "tenant = 'default'\nuser_claim = 'account'\nprojects = ['*']\ngroups.Payroll.groups = ['staff']";
    let introspection = "introspection = { client_id = 'scopewell', secret.file = 'secret', cache_seconds = 0 }";
    installation
        .write("data/config.toml", format!("[[issuer]]\nname = 'corp'\nurl = '{url}'\n{mapping}\n{introspection}"));
    installation.run("publish handbook --project handbook");
    let server = installation.serve("");
    (process, url, installation, server)
}

fn as_machine(url: String, client: &str) -> Client {
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{client}:s3cret")));
    Client::new(url, None).header("content-type", "application/x-www-form-urlencoded").header("authorization", &basic)
}

fn token_from(endpoint: &Client, server: &Server) -> String {
    let reply = endpoint
        .send(
            "POST",
            format!("grant_type=client_credentials&scope=docs:read&resource={}/mcp", server.origin).as_bytes(),
        )
        .unwrap();
    reply.json["access_token"].as_str().unwrap_or_else(|| panic!("{reply:?}")).to_owned()
}

#[test]
fn the_python_client_signs_in_at_a_real_provider_and_searches() {
    let (_provider, _, installation, server) = real_provider();
    let mut client = installation.program("python3");
    client
        .arg(repository().join("tests/clients/python_sign_in.py"))
        .args([&format!("{}/mcp", server.origin), "marmalade"]);
    assert_eq!(serde_json::from_str::<Value>(&printed_by(&mut client)).unwrap()["found"], json!([SALARIES]));
    let events = installation.events(&format!("--user corp:user-1 --page {SALARIES}"));
    assert!(events.len() == 2 && events[0]["client"].is_string(), "{events:?}");
}

#[test]
fn an_opaque_token_works_until_its_provider_revokes_it_or_cannot_be_reached() {
    let (provider, url, _installation, server) = real_provider();
    let [revoked, other] = [(); 2].map(|()| token_from(&as_machine(format!("{url}/token"), "opaque-bot"), &server));
    assert!(!revoked.contains('.') && server.bearing(&revoked).opens(SALARIES));
    let stream = server.bearing(&revoked).listen(&[SALARIES]);
    as_machine(format!("{url}/token/revocation"), "opaque-bot")
        .send("POST", format!("token={revoked}").as_bytes())
        .unwrap();
    assert_eq!((server.bearing(&revoked).read(SALARIES).status, stream.next()), (401, None));
    assert!(server.bearing(&other).opens(SALARIES));
    drop(provider);
    assert_eq!(server.bearing(&other).read(SALARIES).status, 503);
}

#[test]
fn a_bound_token_needs_a_fresh_proof_from_its_own_key_for_each_request() {
    let (_provider, url, installation, server) = real_provider();
    let (holder, claims) = (Signer::new("holder"), Signer::proof_claims);
    let endpoint = format!("{url}/token");
    let token = token_from(
        &as_machine(endpoint.clone(), "jwt-bot").header("dpop", &holder.sign("dpop+jwt", &claims(&endpoint, ""))),
        &server,
    );
    let bound = server.bearing(&token).header("authorization", &format!("DPoP {token}"));
    let proving = |signer: &Signer, change: (&str, Value)| {
        let mut claims = claims(&bound.url, &token);
        claims[change.0] = change.1;
        bound.header("dpop", &signer.sign("dpop+jwt", &claims))
    };
    let once = proving(&holder, ("htm", json!("POST")));
    assert_has(once.read(SALARIES).text, &["marmalade"]);
    for (client, detail) in [
        (once, "replayed proof"),
        (server.bearing(&token), "bound, but sent with no proof"),
        (bound.clone(), "not exactly one proof"),
        (proving(&Signer::new("holder"), ("htm", json!("POST"))), "proof by another key"),
        (proving(&holder, ("iat", json!(seconds_from_now(-120)))), "expired proof"),
        (proving(&holder, ("htu", json!(endpoint))), "proof for another request"),
        (proving(&holder, ("htm", json!("GET"))), "proof for another request"),
        (proving(&holder, ("ath", json!("x"))), "proof for another token"),
    ] {
        assert_eq!(client.read(SALARIES).status, 401, "{detail}");
        assert_eq!(installation.events("--outcome denied --limit 1")[0]["detail"], detail);
    }
}

#[test]
fn a_wrong_token_is_refused_with_a_challenge_and_an_event() {
    let (issuer, stranger) = (Issuer::start(), Issuer::start());
    let (installation, server) = serving(&issuer.config("corp", "tenant = 'default'"));
    let good = issuer.token(&server, json!({}));
    assert!(server.bearing(&good).opens(SALARIES));
    let with_header =
        |header: &str| format!("{}.{}.", BASE64_URL_SAFE_NO_PAD.encode(header), good.split('.').nth(1).unwrap());
    let by_secret = jsonwebtoken::encode(
        &Default::default(),
        &issuer.claims(&server, json!({})),
        &jsonwebtoken::EncodingKey::from_secret(&[7; 32]).unwrap(),
    )
    .unwrap();
    let anonymous = server.anonymous("default");
    for (client, status, detail) in [
        (issuer.client(&server, json!({"aud": "https://other.example/mcp"})), 401, "audience"),
        (issuer.client(&server, json!({"aud": null})), 401, "audience"),
        (stranger.client(&server, json!({})), 401, "issuer"),
        (stranger.client(&server, json!({"iss": issuer.site.origin})), 401, "signature"),
        (server.bearing(&with_header(r#"{"alg":"none"}"#)), 401, "algorithm"),
        (server.bearing(&by_secret), 401, "algorithm"),
        (issuer.client(&server, json!({"exp": seconds_from_now(-1)})), 401, "expired"),
        (issuer.client(&server, json!({"exp": null})), 401, "no expiry"),
        (issuer.client(&server, json!({"exp": seconds_from_now(90_000)})), 401, "too long-lived"),
        (issuer.client(&server, json!({"nbf": seconds_from_now(300)})), 401, "not yet valid"),
        (anonymous.at(format!("{}?access_token={good}", anonymous.url)), 401, "in the query string"),
        (issuer.client(&server, json!({"scope": "docs:readonly"})), 403, "OAuth scope"),
    ] {
        let reply = client.read(INSTALL);
        assert_eq!(
            (reply.status, installation.events("--outcome denied --limit 1")[0]["detail"].take()),
            (status, json!(detail))
        );
        let error = if status == 403 { "insufficient_scope" } else { "invalid_token" };
        assert_has(
            reply.header("www-authenticate"),
            &["Bearer ", error, r#"scope="docs:read""#, "resource_metadata=\"http://127.0.0.1"],
        );
    }
    assert!(stranger.site.requests().is_empty());
    let log = format!("{}{}", json!(installation.events("")), server.log());
    assert!(good.split('.').all(|part| !log.contains(part)));
}

#[test]
fn an_issuer_speaks_only_for_its_own_tenants_and_gives_only_what_is_mapped() {
    let (corp, partner) = (Issuer::start(), Issuer::start());
    let (installation, server) = serving(
        &(corp.config("corp", "tenant = 'default'")
            + &partner.config("partner", "tenant_claim = 'org.id'\ntenants.a1 = 'acme'")),
    );
    installation.run("publish handbook/v1 --project handbook --tenant acme");
    installation.run("publish handbook/v1 --project other");
    installation.run("user add corp:u");
    let plain = corp.client(&server, json!({"groups": ["staff"], "role": "admin", "tenant": "acme"}));
    assert!(plain.opens(BILLING) && !plain.opens(SALARIES) && !plain.opens("docs://other/latest/en/install"));
    let in_acme = partner.client(&server, json!({"org": {"id": "a1"}, "aud": server.origin}));
    assert!(in_acme.opens("docs://handbook/latest/en/install") && !in_acme.opens(BILLING));
    assert_eq!(in_acme.at(server.anonymous("default").url).read(INSTALL).status, 401);
    assert_eq!(partner.client(&server, json!({"org": {"id": "default"}})).read(INSTALL).status, 401);

    let users = installation.run("user list")["users"].take();
    assert_eq!((each(&users, "name"), each(&users, "role")), (vec!["corp:u"], vec!["reader"]));
    let metadata = plain
        .at(format!("{}/.well-known/oauth-protected-resource/t/acme/mcp", server.origin))
        .send("GET", b"")
        .unwrap()
        .json;
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!(server.anonymous("acme").url), &json!([partner.site.origin]))
    );
}

#[test]
fn a_new_signing_key_is_fetched_and_a_provider_that_is_down_admits_nobody_new() {
    let issuer = Issuer::start();
    let (_installation, server) = serving(&issuer.config("corp", "tenant = 'default'"));
    assert!(issuer.client(&server, json!({})).opens(BILLING));
    let by_old_key = issuer.client(&server, json!({"jti": "unseen"}));
    *issuer.signers.lock().unwrap() = vec![Signer::new("second")];
    assert!(issuer.client(&server, json!({})).opens(BILLING));
    assert_eq!(by_old_key.read(BILLING).status, 401);
    issuer.signers.lock().unwrap().clear();
    assert_eq!(
        server.bearing(&Signer::new("third").sign("at+jwt", &issuer.claims(&server, json!({})))).read(BILLING).status,
        503
    );
}

#[test]
fn a_wrong_issuer_in_the_configuration_is_named() {
    let installation = Installation::with(&[]);
    for (settings, cause) in [
        ("url = 'http://login.example.com'\ntenant = 'a'", "must be https"),
        ("url = 'https://login.example.com'", "either `tenant`"),
        (
            "url = 'https://login.example.com'\ntenant = 'a'\nintrospection = { client_id = 'a', secret = 'zeppelin' }",
            "a secret is given as",
        ),
        (
            "url = 'https://login.example.com'\ntenant = 'a'\nintrospection = { client_id = 'a', secret.env = 'UNSET_HERE' }",
            "UNSET_HERE is not set",
        ),
    ] {
        installation.write("data/config.toml", format!("[[issuer]]\nname = 'corp'\n{settings}"));
        let message = installation.fail("serve --listen 127.0.0.1:0");
        assert!(message.contains(cause) && !message.contains("zeppelin"), "{message}");
    }
}

#[test]
fn an_issuer_that_never_answers_does_not_hold_a_request_for_ever() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let (installation, server) =
        serving(&format!("[[issuer]]\nname = 'corp'\nurl = '{url}'\ntenant = 'default'\njwks_url = '{url}/keys'"));
    assert_eq!(Issuer::start().client(&server, json!({"iss": url})).read(INSTALL).status, 503);
    assert_eq!(installation.events("--outcome error")[0]["detail"], "issuer");
}

#[test]
fn no_groups_that_is_set_before_a_first_sign_in_outlasts_it() {
    let issuer = Issuer::start();
    let (installation, server) = serving(&issuer.config("corp", "tenant = 'default'"));
    for line in
        ["user add corp:amal", "user add corp:bob", "user set corp:bob --no-groups", "user add corp:carol --no-groups"]
    {
        installation.run(line);
    }
    let clients = ["amal", "bob", "carol"].map(|user| issuer.client(&server, json!({"sub": user})));
    assert!(clients.iter().all(|client| client.opens(BILLING)));
    assert_eq!(clients.map(|client| client.opens(SALARIES)), [true, false, false]);
}

#[test]
fn a_token_that_happens_to_hold_the_prefix_of_a_key_works() {
    // Only a signature can hold it, and finding one takes too long to do here.
    const SIGNED: &str = include_str!("oauth/token_with_key_prefix.json");
    let keys = Website::serving(|_| Answer::ok("application/json", SIGNED));
    let (_installation, server) = serving(&format!(
        "[[issuer]]\nname = 'corp'\nurl = 'https://issuer.invalid'\njwks_url = '{}/keys'\ntenant = 'default'\n\
         projects = ['handbook']\naudiences = ['docs']\nmax_token_hours = 2000000",
        keys.origin
    ));
    let signed: Value = serde_json::from_str(SIGNED).unwrap();
    let [ordinary, unlucky] = ["ordinary", "unlucky"].map(|name| signed[name].as_str().unwrap());
    assert!(unlucky.contains("swk_") && server.bearing(ordinary).opens(BILLING));
    assert_eq!(server.bearing(unlucky).read(BILLING).status, 200);
}

#[test]
fn a_key_is_never_shown_to_an_issuer_however_it_is_wrapped() {
    let issuer = Issuer::start();
    let introspection = format!("{{ url = '{}/ask', client_id = 'a', secret.env = 'PATH' }}", issuer.site.origin);
    let (installation, server) =
        serving(&issuer.config("corp", &format!("tenant = 'default'\nintrospection = {introspection}")));
    let shown = || String::from_iter(issuer.site.requests().into_iter().map(|request| request.body));
    let key = installation.key("--user u");
    assert!(server.client(&key).opens(BILLING));
    server.bearing("an-opaque-token").read(BILLING);
    assert_has(shown(), &["an-opaque-token"]);

    for header in ["Bearer xKEY", "Bearer KEY0", "Bearer \"KEY\"", "Bearer Bearer KEY", "Bearer a.KEY", "DPoP KEY"] {
        let client = server.client(&key).header("authorization", &header.replace("KEY", &key.secret));
        assert_eq!(client.read(BILLING).status, 401, "{header}");
        assert!(!shown().contains(&key.secret), "{header}");
    }
    let (start, end) = key.secret.split_at(40);
    for mistyped in [format!("Bearer Bearer {start} {end}"), format!("Bearer \"{start}\"")] {
        assert_eq!(server.client(&key).header("authorization", &mistyped).read(BILLING).status, 401);
        assert!(!shown().contains(start), "{mistyped}");
    }
}

#[test]
fn a_first_sign_in_works_at_once_when_a_lockdown_has_ended() {
    let issuer = Issuer::start();
    let (installation, server) = serving(&issuer.config("corp", "tenant = 'default'"));
    let client = issuer.client(&server, json!({}));
    installation.run("lockdown on");
    assert_eq!(client.read(BILLING).status, 403);
    installation.run("lockdown off");
    assert_eq!(client.read(BILLING).status, 200);
}

#[test]
fn only_a_name_that_a_guarded_server_could_have_is_put_in_a_challenge_or_in_metadata() {
    let issuer = Issuer::start();
    let (_installation, server) = serving(&issuer.config("corp", "tenant = 'default'"));
    let metadata_of = |name: &str| server.get(&format!("/.well-known/oauth-protected-resource/mcp/{name}")).status;
    assert_has(server.get("/mcp/files").header("www-authenticate"), &["/mcp/files"]);
    assert_eq!(metadata_of("files"), 200);
    for name in ["x,scope=docs:admin", "%66iles", "%ff"] {
        let reply = server.get(&format!("/mcp/{name}"));
        assert_eq!((reply.status, reply.header("www-authenticate"), metadata_of(name)), (404, "", 404), "{name}");
    }
}
