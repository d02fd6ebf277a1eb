//! Each user's own sign-in at a server on the official SDK, whose tokens come from `oidc-provider`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use url::Url;

use super::*;

struct Protected {
    _processes: [Process; 2],
    issuer: String,
    url: String,
    /// It has the lock file.
    installation: Installation,
}

impl Protected {
    /// It is pinned by a person who signs in for that.
    fn start(callbacks: &[&str]) -> Self {
        let (provider, issuer) = identity_provider(callbacks);
        let mut node = Command::new("node");
        node.arg(repository().join("tests/clients/protected_server.ts")).arg(&issuer).stdout(Stdio::piped());
        let mut server = Process(node.spawn().unwrap());
        let url = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let protected = Self { _processes: [provider, server], issuer, url, installation: Installation::with(&[]) };
        protected.authorizing(&format!("pin --lock crm.json {}", protected.url));
        protected
    }

    fn authorizing(&self, command: &str) {
        let mut command = self.installation.command(&format!("{command} --authorize"));
        let mut process = Process(command.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap());
        let mut said = BufReader::new(process.0.stderr.take().unwrap()).lines().map(Result::unwrap);
        self.sign_in_on_loopback(&said.find(|line| line.contains("To sign in")).unwrap(), "operator");
        assert!(process.0.wait().unwrap().success(), "{:?}", Vec::from_iter(said));
    }

    fn sign_in_on_loopback(&self, invitation: &str, account: &str) {
        let get = |url: &str| Client::new(url.to_owned(), None).send("GET", b"").unwrap();
        let link = invitation.rsplit(' ').next().unwrap();
        let back = self.visit(get(link).header("location"), account);
        assert_eq!(get(&back.replace("state=", "state=x")).status, 404);
        assert_has(get(&back).text, &["You are signed in"]);
    }

    /// Signs in at the provider, and returns where that sends the browser.
    fn visit(&self, url: &str, account: &str) -> String {
        let (mut url, mut cookies) = (Url::parse(url).unwrap(), BTreeMap::new());
        while url.as_str().starts_with(&self.issuer) {
            let cookie = Vec::from_iter(cookies.iter().map(|(name, value)| format!("{name}={value}"))).join("; ");
            let browser = Client::new(url.to_string(), None).header("cookie", &cookie).header("x-account", account);
            let reply = browser.send("GET", b"").unwrap();
            for line in reply.headers.get_all("set-cookie") {
                let (name, value) = line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
                cookies.insert(name.to_owned(), value.to_owned());
            }
            assert_eq!(reply.status, 303, "{reply:?}");
            url = url.join(reply.header("location")).unwrap();
        }
        url.into()
    }

    fn config(&self, oauth: &str) -> String {
        let lock = self.installation.path("crm.json");
        format!(
            "[upstream.crm]\nlock = {lock:?}\nurl = '{}'\noauth = {{ {oauth} }}\nheaders.X-Team = 'north'\n\
             [[upstream.crm.allow]]\ntools = ['*']\n",
            self.url
        )
    }

    /// Presses the button at `page`. Returns the browser with its new cookie, and the path that it comes back to.
    fn leave(&self, person: &Person, page: &str, account: &str) -> (Person, String) {
        let left = person.submit(page.split('?').next().unwrap(), &[("answer", "continue")]);
        let back = Url::parse(&self.visit(left.header("location"), account)).unwrap();
        (person.also_after(&left), format!("{}?{}", back.path(), back.query().unwrap()))
    }

    fn sign_in(&self, person: &Person, page: &str, account: &str) {
        let (person, back) = self.leave(person, page, account);
        assert_has(person.get(person.get(&back).header("location")).text, &["You are signed in there"]);
    }
}

fn whoami(client: &Client) -> Value {
    client.tool("whoami", json!({}))
}

fn invitation(client: &Client, origin: &str) -> String {
    link_in(&client.refusal("whoami", json!({})), origin)
}

#[test]
fn each_user_signs_in_by_their_own_link_and_their_tokens_go_with_them() {
    let protected = Protected::start(&[]);
    let installation = &protected.installation;
    installation.write("c.toml", protected.config(""));
    let server = installation.serve("--config c.toml");
    let origin = &server.origin;
    let keys = ["amal", "badr"].map(|user| installation.key(&format!("--user {user}")));
    let [amal, badr] = keys.each_ref().map(|key| server.client(key).at(format!("{origin}/mcp/crm")));
    let [her_browser, his_browser] = keys.each_ref().map(|key| Person::with_key(origin, key));
    assert_eq!(tools_of(&amal), ["revoke", "whoami"]);

    let link = invitation(&amal, origin);
    assert_eq!(
        [&her_browser, &his_browser, &Person::stranger(origin)].map(|person| person.get(&link).status),
        [200, 403, 401]
    );
    // He begins a sign-in, and has her browser finish it. Then she begins one, and he has its cookie and its code.
    let (_, his_way_back) = protected.leave(&his_browser, &link, "badr-there");
    let left = her_browser.submit(link.split('?').next().unwrap(), &[("answer", "continue")]);
    let her_way_back = protected.visit(left.header("location"), "amal-there").replace(origin, "");
    assert_eq!(her_browser.also_after(&left).get(&his_way_back).status, 400);
    assert_eq!(his_browser.also_after(&left).get(&her_way_back).status, 400);
    assert_eq!(her_browser.also_after(&left).get(&her_way_back.replace("iss=http", "iss=https")).status, 400);
    assert_eq!(installation.sql("SELECT COUNT(*) FROM upstream_tokens"), "0");

    assert_eq!(her_browser.also_after(&left).get(&her_way_back).status, 303);
    let seen = whoami(&amal);
    assert_eq!([&seen["account"], &seen["token"], &seen["team"]], ["amal-there", "[redacted]", "north"]);
    protected.sign_in(&his_browser, &invitation(&badr, origin), "badr-there");
    assert_eq!([whoami(&badr), whoami(&amal)].map(|seen| seen["account"].clone()), ["badr-there", "amal-there"]);
    assert_eq!(installation.sql("SELECT COUNT(*) FROM upstream_tokens WHERE tokens LIKE 'scopewell-sealed-1:%'"), "2");

    his_browser.submit("/console/upstreams/crm/sign-in", &[("answer", "disconnect")]);
    invitation(&badr, origin);
    installation.run("user disable amal");
    assert_eq!(installation.sql("SELECT COUNT(*) FROM upstream_tokens"), "0");
    installation.run("user enable amal");
    invitation(&amal, origin);
    assert_has(json!(installation.events("--user badr")), &["upstream/sign-in", "upstream/sign-out"]);
}

#[test]
fn one_of_three_nodes_refreshes_a_token_and_a_sign_in_that_has_ended_is_asked_for_again() {
    let protected = Protected::start(&[]);
    let cluster = Cluster::at_localhost(Postgres::shared(), &protected.config(""));
    let key = cluster.installation.key("--user amal");
    let on_nodes =
        Vec::from_iter(cluster.nodes.iter().map(|node| node.client(&key).at(format!("{}/mcp/crm", node.origin))));
    let person = Person::with_key(&cluster.origin, &key);
    protected.sign_in(&person, &invitation(&on_nodes[0], &cluster.origin), "amal-there");

    // The provider ends the whole sign-in if a refresh token is used twice.
    let mut ids = vec![whoami(&on_nodes[0])["id"].take()];
    for _ in 0..3 {
        on_nodes[0].tool("revoke", json!({}));
        in_parallel(&on_nodes, |client| assert_eq!(whoami(client)["account"], "amal-there"));
        let id = whoami(&on_nodes[1])["id"].take();
        assert!(!ids.contains(&id));
        ids.push(id);
    }

    Client::new(format!("{}/forget", protected.issuer), None).send("POST", b"").unwrap();
    on_nodes[0].tool("revoke", json!({}));
    protected.sign_in(&person, &invitation(&on_nodes[2], &cluster.origin), "brief");
    let first = whoami(&on_nodes[1])["id"].take();
    wait_until(|| whoami(&on_nodes[1])["id"] != first);
}

#[test]
fn a_client_that_the_operator_registered_is_used_only_at_its_issuer() {
    let address = format!("{}:17879", own_host());
    let protected = Protected::start(&[&format!("http://{address}/console/upstreams/crm/callback")]);
    let installation = &protected.installation;
    installation.write("secret", "s3cret");
    let client = "client_id = 'console', secret.file = 'secret'";
    installation.write("c.toml", protected.config(client));
    assert_has(installation.fail("serve --config c.toml"), &["needs its client id and its issuer"]);

    installation.write("c.toml", protected.config(&format!("{client}, issuer = '{}'", protected.issuer)));
    let server = installation.serve(&format!("--config c.toml --listen {address}"));
    let key = installation.key("--user amal");
    let amal = server.client(&key).at(format!("{}/mcp/crm", server.origin));
    protected.sign_in(&Person::with_key(&server.origin, &key), &invitation(&amal, &server.origin), "amal-there");
    assert_eq!(whoami(&amal)["account"], "amal-there");
}

#[test]
fn review_and_a_personal_guard_sign_in_on_loopback_and_the_guard_stays_signed_in() {
    let protected = Protected::start(&[]);
    let Protected { installation, url, .. } = &protected;
    assert_has(installation.fail(&format!("review {url}")), &["--authorize"]);
    protected.authorizing(&format!("review {url}"));

    let start = || {
        let mut guard = installation.command(&format!("guard --lock crm.json --authorize --header X-Team=TEAM {url}"));
        StdioSession::start(guard.env("TEAM", "north"))
    };
    let call = json!({"name": "whoami"});
    let mut first = start();
    protected.sign_in_on_loopback(text_of(&first.ask("tools/call", call.clone())), "me");
    for mut session in [first, start()] {
        let seen = session.ask("tools/call", call.clone())["result"]["structuredContent"].take();
        assert_eq!([&seen["account"], &seen["team"]], ["me", "north"]);
    }
}

#[test]
fn wrap_signs_in_to_pin_a_server_and_its_guard_sends_the_entrys_headers() {
    let protected = Protected::start(&[]);
    let installation = &protected.installation;
    let file = json!({"mcpServers": {"crm": {"type": "http", "url": protected.url, "headers": {"X-Team": "north"}}}});
    installation.write(".mcp.json", file.to_string());
    protected.authorizing("wrap .mcp.json --yes");

    let wrapped: Value = serde_json::from_str(&installation.read(".mcp.json")).unwrap();
    let entry = &wrapped["mcpServers"]["crm"];
    let mut guard = installation.program(entry["command"].as_str().unwrap());
    guard.args(entry["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    guard.envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    let mut session = StdioSession::start(&mut guard);
    protected.sign_in_on_loopback(text_of(&session.ask("tools/call", json!({"name": "whoami"}))), "me");
    let seen = session.ask("tools/call", json!({"name": "whoami"}))["result"]["structuredContent"].take();
    assert_eq!([&seen["account"], &seen["team"]], ["me", "north"]);
    installation.write(".mcp.json", installation.read(".mcp.json") + "\n");
    installation.run("wrap --undo .mcp.json");
    assert_eq!(serde_json::from_str::<Value>(&installation.read(".mcp.json")).unwrap(), file);
}

#[test]
fn a_server_cannot_have_a_token_that_is_meant_for_another() {
    let site = Website::serving(|request| match request.path() {
        "/mcp" => Answer::status(401),
        _ => Answer::ok("application/json", json!({"resource": "https://crm.example.com/mcp"}).to_string()),
    });
    let said = Installation::with(&[]).fail(&format!("pin --lock a.json --authorize {}/mcp", site.origin));
    assert_has(said, &["its metadata is about another server"]);
}
