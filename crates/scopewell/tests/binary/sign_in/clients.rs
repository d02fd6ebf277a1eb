//! Registered clients, and those that a document describes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{app_and_person, last_denial, serving};
use crate::harness::*;

/// A client's own https site, and a server that trusts its certificate.
struct Publisher {
    _front: Service,
    site: Website,
    origin: String,
    documents: Arc<Mutex<HashMap<String, Value>>>,
    server: Server,
    installation: Installation,
}

impl Publisher {
    fn start(is_allowed: bool) -> Self {
        let documents = Arc::new(Mutex::new(HashMap::<String, Value>::new()));
        let served = Arc::clone(&documents);
        let site =
            Website::serving(move |request| match (request.path(), served.lock().unwrap().get(request.path())) {
                ("/moved", _) => Answer::status(302).header("location", "/client"),
                (path, Some(document)) => Answer::ok("application/json", document.to_string())
                    .header("cache-control", if path == "/uncached" { "no-store" } else { "max-age=600" }),
                (_, None) => Answer::status(404),
            });
        let address = format!("{}:18443", own_host());
        let installation = Installation::with(&HANDBOOK).trusting("authority.pem");
        let front = tls_front(&installation.path(""), &address, &site.origin);
        installation.write(
            "data/config.toml",
            if is_allowed { format!("egress.allow = ['{address}']") } else { String::new() },
        );
        installation.run("publish handbook --project handbook");
        let server = installation.serve("--sign-in");
        Self { _front: front, site, origin: format!("https://{address}"), documents, server, installation }
    }

    /// A client whose document is right, except as `changes` say.
    fn publish(&self, path: &str, changes: &Value) -> App {
        let id = format!("{}{path}", self.origin);
        let mut document = json!({"client_id": id, "client_name": "Described", "redirect_uris": [REDIRECT]});
        changes.as_object().unwrap().iter().for_each(|(name, value)| document[name] = value.clone());
        self.documents.lock().unwrap().insert(path.to_owned(), document);
        App::with_id(&self.server.origin, &id)
    }

    fn person(&self) -> Person {
        Person::with_key(&self.server.origin, &self.installation.key("--user amal"))
    }
}

#[test]
fn a_registration_keeps_what_is_allowed_and_names_what_is_not() {
    let (_installation, server) =
        serving("[sign_in]\napp_schemes = ['Cursor']\nclient_hosts = ['App.Example', 'localhost']");
    let register = |metadata: Value| App::try_register(&server.origin, &metadata);
    let kept = [REDIRECT, "http://127.0.0.1:33418/", "cursor://mcp/callback"];
    let offered = [&kept[..], &["https://other.example/", "http://app.example/", "vscode://callback"]].concat();
    let grant_types = ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"];
    let registered =
        register(json!({"redirect_uris": offered, "grant_types": grant_types, "client_name": null, "logo_uri": 7}));
    assert_eq!((registered.status, &registered.json["redirect_uris"]), (201, &json!(kept)));
    for (uris, cause) in [
        (json!([]), "at least one"),
        (json!(["https://other.example/"]), "client_hosts"),
        (json!(["vscode://callback"]), "app_schemes"),
        (json!(["http://app.example/"]), "must be https"),
        (json!(["https://app.example/#top"]), "fragment"),
    ] {
        let refused = register(json!({"redirect_uris": uris}));
        assert_eq!((refused.status, refused.field("error")), (400, "invalid_redirect_uri"));
        assert_has(refused.field("error_description"), &[cause]);
    }
    for (metadata, error) in [
        (json!({}), "invalid_redirect_uri"),
        (json!({"redirect_uris": REDIRECT}), "invalid_client_metadata"),
        (json!({"redirect_uris": [REDIRECT], "grant_types": ["client_credentials"]}), "invalid_client_metadata"),
        (
            json!({"redirect_uris": [REDIRECT], "token_endpoint_auth_method": "tls_client_auth"}),
            "invalid_client_metadata",
        ),
        (json!({"redirect_uris": vec![REDIRECT; 40]}), "invalid_client_metadata"),
        (json!({"redirect_uris": [REDIRECT], "client_name": "x".repeat(20_000)}), "invalid_request"),
    ] {
        let refused = register(metadata);
        assert_eq!((refused.status, refused.field("error")), (400, error));
    }
}

#[test]
fn a_client_that_has_a_secret_must_show_it() {
    let (installation, server) = serving("");
    let (_, person) = app_and_person(&installation, &server, "--user amal");
    let registered = App::try_register(&server.origin, &json!({"redirect_uris": [REDIRECT]}));
    let (app, secret) =
        (App::with_id(&server.origin, registered.field("client_id")), registered.field("client_secret"));
    let basic = |secret: &str| {
        app.sending("authorization", &format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{secret}", app.id))))
    };
    let tokens = basic(secret).redeem(&person.code_for(&app.request(&[])), &[("client_id", "")]);
    assert!(app.using(&tokens).opens(BILLING));
    for refused in
        [app.refresh(&tokens, &[]), basic("sws_0").refresh(&tokens, &[]), app.revoke(tokens.field("access_token"))]
    {
        assert_eq!((refused.status, refused.field("error")), (401, "invalid_client"));
    }
    assert_eq!(app.refresh(&tokens, &[("client_secret", secret)]).status, 200);
}

#[test]
fn a_clients_name_stays_text_and_its_redirect_shows_its_true_host() {
    let (installation, server) = serving("");
    let (_, person) = app_and_person(&installation, &server, "--user amal --role admin");
    let lookalike = "https://xn--claud-3we.example/cb";
    let page_of = |name: &str, redirect: &str| {
        let metadata = json!({"client_name": name, "redirect_uris": [redirect]});
        let app = App::with_id(&server.origin, App::try_register(&server.origin, &metadata).field("client_id"));
        person.is_asked(&app.request(&[("redirect_uri", "")])).text
    };
    assert_has(page_of("Claude", lookalike), &["nobody has checked it", ">xn--claud-3we.example<"]);
    assert_has(page_of("Tool", "http://localhost:8080/cb"), &["any program there could use this name"]);
    assert!(
        !page_of("gpj\u{202E}.exe", REDIRECT).contains('\u{202E}')
            && !page_of(&"x".repeat(500), REDIRECT).contains(&"x".repeat(61))
    );
    let app = App::register(&server.origin, "<img src=x onerror=alert(1)>");
    app.connect(&person);
    let stranger = Person::stranger(&server.origin);
    let request = app.request(&[("state", "\"><img src=x>")]);
    for page in [
        stranger.is_asked(&request),
        person.is_asked(&request),
        person.get("/console/connections"),
        person.get("/console/access/clients"),
    ] {
        assert!(page.text.contains("onerror") && !page.text.contains("<img src=x"), "{page:?}");
    }
}

#[test]
fn a_described_client_connects_and_its_document_is_fetched_only_for_someone_who_has_signed_in() {
    let publisher = Publisher::start(true);
    // As Claude Code's is: on loopback, with no port.
    let app = publisher.publish("/client", &json!({"redirect_uris": ["http://localhost/callback"]}));
    let redirect = [("redirect_uri", "http://localhost:60351/callback")];
    let host = publisher.origin.trim_start_matches("https://");
    assert_has(Person::stranger(&app.origin).is_asked(&app.request(&redirect)).text, &["Sign in", host]);
    let lapsed = publisher.installation.key("--user lapsed");
    let former = Person::with_key(&app.origin, &lapsed);
    publisher.installation.run(&format!("key revoke {}", lapsed.id));
    assert_has(former.is_asked(&app.request(&redirect)).text, &["Your sign-in has ended"]);
    assert!(publisher.site.requests().is_empty());

    let person = publisher.person();
    assert_has(person.is_asked(&app.request(&redirect)).text, &["Described", "This name is published by", host]);
    assert!(app.using(&app.redeem(&person.code_for(&app.request(&redirect)), &redirect)).opens(BILLING));
    assert_eq!(publisher.site.requests().len(), 1);
    assert_eq!(publisher.installation.events(&format!("--page {BILLING}"))[0]["client"], app.id);

    let uncached = publisher.publish("/uncached", &json!({}));
    assert_eq!(person.is_asked(&uncached.request(&[])).status, 200);
    publisher.publish("/uncached", &json!({"redirect_uris": []}));
    assert_eq!(
        (person.answer(&uncached.request(&[]), "allow").status, last_denial(&publisher.installation)),
        (400, json!("redirect"))
    );
}

#[test]
fn a_wrong_document_or_one_at_an_address_that_is_not_allowed_is_refused() {
    let publisher = Publisher::start(true);
    let person = publisher.person();
    assert_eq!(person.is_asked(&publisher.publish("/client", &json!({})).request(&[])).status, 200);
    for (path, changes, cause) in [
        ("/borrowed", json!({"client_id": format!("{}/client", publisher.origin)}), "not its own URL"),
        ("/nameless", json!({"client_name": null}), "no client_name"),
        ("/secretive", json!({"token_endpoint_auth_method": "client_secret_basic"}), "must be none"),
        ("/huge", json!({"padding": "x".repeat(17_000)}), "cannot be fetched"),
        ("/moved", json!({}), "cannot be fetched"),
        ("/a/../client", json!({}), "not registered here"),
        ("/client#", json!({}), "not registered here"),
    ] {
        let page = person.is_asked(&publisher.publish(path, &changes).request(&[]));
        assert_eq!((page.status, page.header("location")), (400, ""), "{path}");
        assert_has(page.text, &[cause]);
    }

    publisher.installation.write("closed.toml", "sign_in.client_documents = false");
    let closed = publisher.installation.serve("--sign-in --config closed.toml");
    assert_eq!(
        closed.get("/.well-known/oauth-authorization-server").json["client_id_metadata_document_supported"],
        false
    );
    assert_eq!(
        Person::stranger(&closed.origin).is_asked(&publisher.publish("/client", &json!({})).request(&[])).status,
        400
    );

    let unlisted = Publisher::start(false);
    let page = unlisted.person().is_asked(&unlisted.publish("/client", &json!({})).request(&[]));
    assert!(page.status == 400 && unlisted.site.requests().is_empty());
    assert_has(unlisted.server.log(), &["is not an allowed destination"]);
}

#[test]
fn a_described_client_proves_itself_with_a_signature_from_its_own_key_set() {
    let publisher = Publisher::start(true);
    let (signer, person) = (Signer::new("current"), publisher.person());
    publisher.publish("/keys", &json!({"keys": [signer.jwk]}));
    let mut document =
        json!({"token_endpoint_auth_method": "private_key_jwt", "jwks_uri": format!("{}/keys", publisher.origin)});
    let app = publisher.publish("/client", &document);
    let assertion = |signer: &Signer, (name, value): (&str, Value)| {
        let id = Signer::proof_claims("", "")["jti"].take();
        let mut claims = json!({"iss": app.id, "sub": app.id, "aud": format!("{}/oauth/token", app.origin), "jti": id, "exp": seconds_from_now(60)});
        claims[name] = value;
        signer.sign("JWT", &claims)
    };
    let kind = ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    let used = assertion(&signer, ("iat", json!(seconds_from_now(0))));
    let tokens =
        app.redeem(&person.code_for(&app.request(&[])), &[kind, ("client_assertion", &used), ("client_id", "")]);
    assert!(app.using(&tokens).opens(BILLING));
    for wrong in [
        used,
        String::new(),
        assertion(&Signer::new("current"), ("iat", json!(0))),
        assertion(&signer, ("aud", json!("https://other.example/oauth/token"))),
        assertion(&signer, ("exp", json!(seconds_from_now(-1)))),
        assertion(&signer, ("iss", json!("https://other.example/client"))),
    ] {
        assert_eq!(app.refresh(&tokens, &[kind, ("client_assertion", &wrong)]).field("error"), "invalid_client");
    }
    assert_eq!(
        app.refresh(&tokens, &[kind, ("client_assertion", &assertion(&signer, ("aud", json!([app.origin]))))]).status,
        200
    );

    // As ChatGPT's is: it prefers a signature, and can do without.
    document["token_endpoint_auth_methods_supported"] = json!(["none", "private_key_jwt"]);
    let either = publisher.publish("/client", &document);
    let [unsigned, signed] = [String::new(), assertion(&signer, ("iat", json!(0)))].map(|assertion| {
        let other_node = publisher.installation.serve(&format!("--sign-in --public-url {}", app.origin));
        let person = Person::with_key(&other_node.origin, &publisher.installation.key("--user amal"));
        let code = person.code_for(&either.request(&[]));
        assert_eq!(either.redeem(&code, &[kind, ("client_assertion", "garbled")]).status, 401);
        either.redeem(&code, &[kind, ("client_assertion", &assertion)])
    });
    assert_eq!([&unsigned, &signed].map(|tokens| either.refresh(tokens, &[]).status), [200, 401]);

    // A node that has not seen the key set does not fetch it for someone who has been cut off.
    publisher.installation.run("user disable amal");
    let cold = publisher.installation.serve(&format!("--sign-in --public-url {}", app.origin));
    let asked = publisher.site.requests().len();
    let proof = assertion(&signer, ("iat", json!(0)));
    let refused = App { origin: cold.origin.clone(), ..either }.refresh(&signed, &[kind, ("client_assertion", &proof)]);
    assert_eq!((refused.field("error"), publisher.site.requests().len()), ("invalid_grant", asked));
}
