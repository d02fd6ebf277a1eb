//! Other servers behind the gateway.

mod composite;
mod confirming;
mod credentials;
mod faults;
mod inspection;
mod pinning;
mod policy;
mod processes;
mod proof;
mod questions;
mod reloading;
mod results;
mod rules;
mod sandbox;
mod signing_in;
mod streams;
mod transports;
mod wrapping;

use serde_json::{Value, json};

use crate::harness::*;

const ALLOW_ALL: &str = "[[allow]]\ntools = ['*']\nprompts = ['*']\nresources = ['*']\nconfirm = false\n";
const CONFIRMING: &str = "[[allow]]\ntools = ['*']\n";
/// The fixture server's transport and era.
const UPSTREAMS: [(&str, &str); 4] = [("stdio", "modern"), ("stdio", "legacy"), ("http", "modern"), ("http", "legacy")];
const WATCHED: &str = "test://watched-resource";

/// The fixture server, pinned and guarded.
struct Guarded {
    server: Server,
    upstream: Option<Fixture>,
    /// How `pin` and `guard` name it.
    target: String,
    installation: Installation,
}

impl Guarded {
    fn start(kind: (&str, &str), policy: &str) -> Self {
        Self::within(Installation::with(&[]), kind, policy)
    }

    fn within(installation: Installation, (transport, era): (&str, &str), policy: &str) -> Self {
        let upstream = (transport == "http").then(|| installation.fixture("fixture_server.py", &["http", era]));
        let command = || format!("-- python3 -B {} stdio {era}", fixture_file("fixture_server.py"));
        let target = upstream.as_ref().map_or_else(command, |upstream| upstream.url.clone());
        installation.write("policy.toml", policy);
        installation.run(&format!("pin --lock fixture.lock.json --offer sampling,elicitation,roots {target}"));
        let server =
            installation.listening("guard", &format!("--lock fixture.lock.json --policy policy.toml {target}"));
        Self { server, upstream, target, installation }
    }

    /// The server that does one thing at a time, in the fixture's place.
    fn serial(argument: &str, policy: &str) -> Self {
        Self::serial_within(Installation::with(&[]), argument, policy)
    }

    fn serial_within(installation: Installation, argument: &str, policy: &str) -> Self {
        let target = format!("-- python3 -B {} {argument}", fixture_file("serial_server.py"));
        installation.write("policy.toml", policy);
        installation.run(&format!("pin --lock serial.lock.json {target}"));
        let server = installation.listening("guard", &format!("--lock serial.lock.json --policy policy.toml {target}"));
        Self { server, upstream: None, target, installation }
    }

    fn client(&self, flags: &str) -> Client {
        self.server.client(&self.installation.key(flags))
    }

    /// One user's client in each era.
    fn clients(&self, capabilities: Value) -> [Client; 2] {
        let client = self.client("--user amal").able(capabilities);
        [client.speaking(LEGACY).in_session(), client]
    }

    /// Another guard of the same server, with these further flags.
    fn command_on_stdio(&self, flags: &str) -> std::process::Command {
        self.installation
            .command(&format!("guard {flags} --lock fixture.lock.json --policy policy.toml {}", self.target))
    }

    fn on_stdio(&self, flags: &str) -> StdioSession {
        StdioSession::start(&mut self.command_on_stdio(flags))
    }

    /// What the last `whoami` saw, with its secrets.
    fn last_seen(&self) -> Value {
        serde_json::from_str(&self.installation.read("seen.json")).unwrap()
    }

    /// The same for a new call by `client`.
    fn seen_of(&self, client: &Client) -> Value {
        client.tool("whoami", json!({}));
        self.last_seen()
    }

    fn writes(&self) -> String {
        std::fs::read_to_string(self.installation.path("writes.txt")).unwrap_or_default()
    }
}

fn tools_of(client: &Client) -> Vec<String> {
    each(&client.result("tools/list", json!({}))["tools"], "name").into_iter().map(str::to_owned).collect()
}

fn echoes(client: &Client) -> bool {
    client.call("echo", json!({"text": "مرحبا"})).json["result"]["structuredContent"] == json!({"text": "مرحبا"})
}

fn text_of(response: &Value) -> &str {
    response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}"))
}

/// A process that has ended and waits for its parent does not run.
fn runs(pid: &Value) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|state| !state.contains(") Z "))
}
