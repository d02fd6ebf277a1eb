use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;

#[test]
fn a_child_gets_only_its_own_variables_and_is_not_shared() {
    for is_shared in [false, true] {
        let installation = Installation::with(&[("secret", "from-a-file\n")]);
        let settings = format!(
            "tenants = ['default', 'other']\nshare_between_users = {is_shared}\nenvironment = {{ A = 'plain', B.file = 'secret' }}"
        );
        let guarded = Guarded::within(installation, UPSTREAMS[0], &format!("{settings}\n{ALLOW_ALL}"));
        let params = json!({"name": "whoami", "_meta": {"chat": "private", "traceparent": "00-a-b-01"}});
        let [amal, again, badr, foreign] = ["amal", "amal", "badr", "amal --tenant other"].map(|user| {
            guarded.client(&format!("--user {user}")).result("tools/call", params.clone());
            guarded.last_seen()
        });
        assert_eq!([&again, &badr, &foreign].map(|seen| seen["pid"] == amal["pid"]), [true, is_shared, false]);
        assert_eq!(
            ["A", "B", "SCOPEWELL_DATA"].map(|name| amal["environment"][name].as_str()),
            [Some("plain"), Some("from-a-file"), None]
        );
        assert_eq!((&amal["meta"]["traceparent"], &amal["meta"]["chat"]), (&json!("00-a-b-01"), &Value::Null));
    }
}

#[test]
fn a_server_gets_its_own_secret_and_nothing_of_the_clients() {
    for (settings, header, value) in
        [("", "authorization", "Bearer own"), ("credential.header = 'X-Key'", "x-key", "own")]
    {
        let installation = Installation::with(&[("secret", "own\n")]);
        let guarded = Guarded::within(
            installation,
            UPSTREAMS[3],
            &format!("credential.secret.file = 'secret'\n{settings}\n{ALLOW_ALL}"),
        );
        let seen = guarded.client("--user amal").header("cookie", "crumb").tool("whoami", json!({}));
        assert_eq!(seen["headers"][header], value);
        assert!(!["swk_", "crumb"].iter().any(|text| seen["headers"].to_string().contains(text)));
    }
}

#[test]
fn further_headers_are_sent_unless_they_belong_to_the_protocol_or_the_credential() {
    let settings = "credential.secret.file = 'secret'\nheaders = { X-Toolsets = 'issues', X-Key.file = 'key' }";
    let installation = Installation::with(&[("secret", "own"), ("key", "a-second-secret")]);
    let guarded = Guarded::within(installation, UPSTREAMS[2], &format!("{settings}\n{ALLOW_ALL}"));
    let returned = guarded.client("--user amal").tool("whoami", json!({}));
    for (seen, key) in [(guarded.last_seen(), "a-second-secret"), (returned, "[redacted]")] {
        assert_eq!([&seen["headers"]["x-toolsets"], &seen["headers"]["x-key"]], ["issues", key]);
    }
    for (name, cause) in [("Mcp-Session-Id", "belongs to HTTP or MCP"), ("Authorization", "carries its credential")] {
        guarded.installation.write("bad.toml", settings.replace("X-Toolsets", name));
        let command = format!("guard --lock fixture.lock.json --policy bad.toml {}", guarded.target);
        assert_has(guarded.installation.fail(&command), &[cause]);
    }
}

#[test]
fn trace_context_goes_upstream_in_the_message_and_as_headers() {
    let (guarded, parent) =
        (Guarded::start(UPSTREAMS[2], ALLOW_ALL), "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
    let seen = guarded
        .client("--user amal")
        .header("traceparent", parent)
        .header("tracestate", "a=1")
        .tool("whoami", json!({}));
    for place in ["meta", "headers"] {
        assert_eq!([&seen[place]["traceparent"], &seen[place]["tracestate"]], [parent, "a=1"]);
    }
}

/// It issues `for-NAME`, where NAME is the end of the token that it was given, or `gateway`.
fn token_endpoint() -> Website {
    Website::serving(|request| {
        let fields: std::collections::HashMap<_, _> = url::form_urlencoded::parse(request.body.as_bytes()).collect();
        let name = fields.get("subject_token").map_or("gateway", |token| token.split_at(token.len() - 12).1);
        Answer::ok("application/json", json!({"access_token": format!("for-{name}"), "expires_in": 600}).to_string())
    })
}

fn oauth(endpoint: &Website, more: &str) -> String {
    format!(
        "credential = {{ token_url = '{}/token', client_id = 'gate', secret.file = 'secret', scope = 'crm' {more} }}\n",
        endpoint.origin
    )
}

#[test]
fn client_credentials_are_fetched_once_for_the_servers_own_audience() {
    let (installation, endpoint) = (Installation::with(&[("secret", "own")]), token_endpoint());
    let guarded = Guarded::within(installation, UPSTREAMS[2], &(oauth(&endpoint, "") + ALLOW_ALL));
    let client = guarded.client("--user amal");
    assert_eq!(guarded.seen_of(&client)["headers"]["authorization"], "Bearer for-gateway");
    let asked = endpoint.requests();
    assert!(echoes(&client) && endpoint.requests().len() == asked.len());
    assert_eq!(asked[0].header("authorization"), "Basic Z2F0ZTpvd24=");
    assert_has(&asked[0].body, &["grant_type=client_credentials", "scope=crm", "resource=http%3A%2F%2F127.0.0.1"]);
}

#[test]
fn each_users_token_is_exchanged_and_its_scopes_choose_the_rules() {
    let (issuer, other, endpoint) = (Issuer::start(), Issuer::start(), token_endpoint());
    let config = issuer.config("corp", "tenant = 'default'") + &other.config("partner", "tenant = 'default'");
    let installation = Installation::with(&[("secret", "own"), ("data/config.toml", &config)]);
    let policy = oauth(&endpoint, ", exchange_for = 'corp', audience = 'crm'")
        + "[[allow]]\nscopes = ['crm:read']\ntools = ['whoami']";
    let guarded = Guarded::within(installation, UPSTREAMS[2], &policy);
    let claims = |user: &str| json!({"sub": user, "scope": "docs:read crm:read"});
    for user in ["amal", "badr"] {
        let token = issuer.token(&guarded.server, claims(user));
        let seen = guarded.seen_of(&guarded.server.bearing(&token));
        assert_eq!(seen["headers"]["authorization"], format!("Bearer for-{}", token.split_at(token.len() - 12).1));
        assert!(!seen.to_string().contains(&token));
    }
    assert_has(&endpoint.requests()[0].body, &["token-exchange", "audience=crm", "subject_token_type="]);
    assert!(tools_of(&issuer.client(&guarded.server, json!({}))).is_empty());
    for stranger in [other.client(&guarded.server, claims("amal")), guarded.client("--user amal")] {
        assert_eq!(stranger.call("whoami", json!({})).status, 404);
    }
    assert_eq!(endpoint.requests().len(), 2);
    let challenge = Client::new(format!("{}/mcp", guarded.server.origin), None).request("tools/list", json!({}));
    assert_has(challenge.header("www-authenticate"), &["crm:read"]);
}

#[test]
fn a_childs_variable_can_name_its_tenant_and_user() {
    let guarded = Guarded::start(UPSTREAMS[0], &format!("environment.FILE = '{{tenant}}/{{user}}.json'\n{ALLOW_ALL}"));
    for (user, file) in [("amal", "default/amal.json"), ("a.b@c", "default/a%2Eb%40c.json")] {
        assert_eq!(guarded.client(&format!("--user {user}")).tool("whoami", json!({}))["environment"]["FILE"], file);
    }
}

#[test]
fn a_confirmed_write_is_tried_once_more_with_a_new_token_when_the_listing_gets_401_too() {
    in_parallel(&UPSTREAMS[2..], |kind| {
        let issued = AtomicUsize::new(0);
        let endpoint = Website::serving(move |_| {
            let token = format!("token-{}", issued.fetch_add(1, SeqCst));
            Answer::ok("application/json", json!({"access_token": token, "expires_in": 600}).to_string())
        });
        let installation = Installation::with(&[("secret", "own")]);
        let guarded = Guarded::within(installation, *kind, &(oauth(&endpoint, "") + CONFIRMING));
        let client = guarded.client("--user amal").able(json!({"elicitation": {}}));
        let write = |text: &str| client.converse("write", json!({"text": text}), |_| confirmation()).0;
        let refused_calls = || guarded.installation.read("refused.txt").matches("tools/call").count();

        let seen = guarded.seen_of(&client);
        guarded.installation.write("revoked", seen["headers"]["authorization"].as_str().unwrap());
        assert_eq!(text_of(&write("once")), "written");
        assert_eq!(refused_calls(), 1);

        guarded.installation.write("revoked", "Bearer ");
        assert!(write("never")["error"].is_object());
        assert_eq!((refused_calls(), &*guarded.writes()), (3, "once\n"));
    });
}
