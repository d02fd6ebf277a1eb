//! A disposable installation, and a bare MCP client that shows exactly what is on the wire.

mod agent;
mod client;
mod cluster;
mod fixture;
mod git_host;
mod installation;
mod issuer;
mod load;
mod models;
mod services;
mod sign_in;
mod stdio;
mod stream;
mod website;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) use agent::{Agent, Turn};
pub(crate) use client::{Client, LEGACY, MODERN, REVISIONS, Reply, dial, try_dial};
pub(crate) use cluster::{Cluster, node};
pub(crate) use fixture::{Fixture, fixture_file, in_parallel};
pub(crate) use git_host::GitHost;
pub(crate) use installation::{Installation, Key, Process, Server};
pub(crate) use issuer::{Issuer, Signer, identity_provider, seconds_from_now};
pub(crate) use load::Load;
pub(crate) use models::{RECOMMENDED_MODEL, SMALL_MODEL, model_folder, models_folder};
use serde_json::{Value, json};
pub(crate) use services::{Cable, Postgres, Service, balancer, certify, own_host, psql, succeed, tls_front};
pub(crate) use sign_in::{App, Passkey, Person, REDIRECT, VERIFIER, encode, token_behind};
pub(crate) use stdio::StdioSession;
pub(crate) use stream::Stream;
pub(crate) use website::{Answer, Received, Website};

/// Two versions in two languages, with a page for each kind of audience.
pub(crate) const HANDBOOK: [(&str, &str); 8] = [
    ("handbook/v1/en/install.md", "# Install\n\nRun the old installer.\n"),
    ("handbook/v1/ar/install.md", "# التثبيت\n\nشغّل المثبت القديم.\n"),
    (
        "handbook/v2/en/install.md",
        "---\npublic: true\n---\n# Install\n\nRun the new installer.\n\n## Proxy\n\nSet `max_rpm`.\n",
    ),
    ("handbook/v2/ar/install.md", "---\npublic: true\n---\n# التثبيت\n\nشغّل المثبت الجديد.\n"),
    ("handbook/v2/en/billing.md", "# Billing\n\nInvoices come monthly.\n"),
    ("handbook/v2/en/staff/salaries.md", "---\ngroups: [staff]\n---\n# Salaries\n\nThe marmalade budget.\n"),
    ("handbook/v2/en/roadmap.md", "---\ndraft: true\n---\n# Roadmap\n\nThe zeppelin plan.\n"),
    ("handbook/v2/en/untranslated.md", "# Only in English\n\nInvoices in one language.\n"),
];
pub(crate) const INSTALL: &str = "docs://handbook/v2/en/install";
pub(crate) const BILLING: &str = "docs://handbook/v2/en/billing";
pub(crate) const SALARIES: &str = "docs://handbook/v2/en/staff/salaries";

/// An installation with [`HANDBOOK`] published, and its server.
pub(crate) fn handbook() -> (Installation, Server) {
    serving_handbook(Installation::with(&HANDBOOK), "")
}

/// For a test that speaks SQLite's own dialect.
pub(crate) fn handbook_on_sqlite() -> (Installation, Server) {
    serving_handbook(Installation::on(None, &HANDBOOK), "")
}

/// The same as [`handbook`], with a configuration file and flags for `serve`.
pub(crate) fn configured_handbook(config: &str, flags: &str) -> (Installation, Server) {
    let installation = Installation::with(&HANDBOOK);
    installation.write("data/config.toml", config);
    serving_handbook(installation, flags)
}

fn serving_handbook(installation: Installation, flags: &str) -> (Installation, Server) {
    installation.run("publish handbook --project handbook --visibility mixed");
    let server = installation.serve(flags);
    (installation, server)
}

/// A person's yes to any form of the gateway's own.
pub(crate) fn confirmation() -> Value {
    json!({"action": "accept", "content": {"confirm": true}})
}

/// The path of the link to `origin` in a refusal.
#[track_caller]
pub(crate) fn link_in(refusal: &str, origin: &str) -> String {
    let (_, rest) = refusal.split_once(origin).unwrap_or_else(|| panic!("no link in {refusal:?}"));
    rest.split([' ', '"', '\\']).next().unwrap().to_owned()
}

/// One text field of each item of a JSON list.
pub(crate) fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    items.iter().map(|item| item[field].as_str().unwrap_or_default()).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in: {text}"));
}

/// The deadline is only there to end a test that would hang.
#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn mode_of(file: &Path) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// Outside data, which lies beside the checkout. Where it is absent, this says so past the test runner's capture.
pub(crate) fn shared(path: &str) -> Option<PathBuf> {
    let found = repository().join("../shared").join(path).canonicalize().ok();
    if found.is_none() {
        writeln!(std::io::stderr(), "skipped: ../shared/{path} is absent").unwrap();
    }
    found
}

/// `place` is what follows `/read/` at the client's own endpoint.
pub(crate) fn reader_page(client: &Client, place: &str) -> Reply {
    client.at(client.url.replace("/mcp", &format!("/read/{place}"))).send("GET", b"").unwrap()
}
