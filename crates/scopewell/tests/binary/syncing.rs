//! Sources in the configuration, which `serve` keeps in sync with a real git server, a site and a folder.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::harness::*;

const SECRET: &str = "a secret of the webhook";
const METRICS: &str = "[server]\nmetrics_token = { file = 'token' }\n";
const START: &str = "docs://p/latest/en/start";
const PAY: &str =
    "# Pay\n\nThe marmalade budget for next year is set by the board in its autumn meeting, after the audit.\n";

/// It is tried once a day, so only a webhook or a command can explain a later sync.
fn git_source(host: &GitHost, more: &str) -> String {
    format!(
        "[[source]]\nproject = 'p'\nfrom = '{}'\ntoken = {{ file = 'token' }}\nwebhook_secret = {{ file = 'secret' }}\n\
         every = '1d'\n{more}\n",
        host.url
    )
}

fn syncing(host: &GitHost, more: &str) -> (Installation, Server, Client) {
    let installation = host.trusted_by(Installation::with(&[("data/secret", SECRET), ("data/token", GitHost::TOKEN)]));
    installation.write("data/config.toml", METRICS.to_owned() + &git_source(host, more));
    let server = installation.serve("");
    await_state(&installation, "synced");
    let reader = server.client(&installation.key("--user u"));
    (installation, server, reader)
}

fn status(installation: &Installation) -> Value {
    installation.run("source list")["sources"][0].take()
}

#[track_caller]
fn await_state(installation: &Installation, state: &str) {
    wait_until(|| status(installation)["sync"]["state"] == state);
}

/// As GitHub calls it, signed by another program than the one that checks.
fn call_webhook(url: &str, secret: &str) -> Reply {
    let body = br#"{"ref": "refs/heads/main", "repository": {"clone_url": "https://elsewhere.example/other.git"}}"#;
    let mut openssl = Command::new("openssl");
    openssl.args(["dgst", "-sha256", "-r", "-hmac", secret]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut openssl = openssl.spawn().unwrap();
    openssl.stdin.take().unwrap().write_all(body).unwrap();
    let signature = String::from_utf8(openssl.wait_with_output().unwrap().stdout).unwrap();
    let client = Client::new(url.to_owned(), None).header("x-hub-signature-256", &format!("sha256={signature:.64}"));
    client.send("POST", body).unwrap()
}

/// Calls the webhook, and waits until the sync that follows has ended.
fn sync_by_webhook(installation: &Installation, origin: &str) {
    assert_eq!(call_webhook(&format!("{origin}/hooks/p/main"), SECRET).status, 202);
    let pushes = installation.sql("SELECT pushes FROM syncs");
    wait_until(|| {
        installation.sql(&format!("SELECT COUNT(*) FROM syncs WHERE status LIKE '%\"pushes\":{pushes},%'")) == "1"
    });
}

fn publishes(installation: &Installation) -> usize {
    installation.events("--user source:main").iter().filter(|event| event["method"] == "publish").count()
}

#[test]
fn a_push_reaches_a_subscribed_client_on_each_of_three_nodes_and_one_node_fetches_it() {
    let host = GitHost::start();
    host.push(&[("docs/start.md", "# Start\n\nThe first text.\n")]);
    let installation = host.trusted_by(Installation::on(Some(Postgres::shared().database()), &[("secret", SECRET)]));
    let cluster = Cluster::of(installation, &git_source(&host, ""));
    let key = cluster.installation.key("--user reader");
    cluster.bearing(&key.secret).await_page(START);
    let streams = Vec::from_iter(cluster.nodes.iter().map(|node| node.client(&key).listen(&[START])));

    let commit = host.push(&[("docs/start.md", "# Start\n\nThe second text.\n")]);
    assert_eq!(call_webhook(&format!("{}/hooks/p/main", cluster.origin), SECRET).status, 202);
    for (node, stream) in cluster.nodes.iter().zip(&streams) {
        assert_eq!(stream.next_subject(), START);
        assert_has(node.client(&key).read(START).text, &["The second text"]);
    }
    assert_eq!((host.listings_and_fetches().1, publishes(&cluster.installation)), (2, 2));
    let deployments = cluster.installation.run("deployment list");
    assert_eq!(deployments["deployments"][1]["sources"], json!([{"name": "main", "commit": commit}]));
}

#[test]
fn a_repository_is_published_over_https_with_its_token_or_from_a_bare_path() {
    let host = GitHost::start();
    let commit = host.push(&[("docs/start.md", "# Start\n"), ("README.md", "# Code\n")]);
    let publish = |installation: &Installation, token: &str| {
        let mut command = installation.command(&format!("publish {} --project p", host.url));
        let output = command.env("SCOPEWELL_SOURCE_TOKEN", token).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let installation = host.trusted_by(Installation::with(&[]));
    assert_has(publish(&installation, GitHost::TOKEN), &["Published 1 page", &format!("at commit {commit:.12}")]);
    assert_has(installation.show("deployment list"), &[&format!("{commit:.12}")]);
    for token in ["", "wrong"] {
        assert_has(publish(&installation, token), &["cannot fetch", "SCOPEWELL_SOURCE_TOKEN"]);
    }
    assert_has(publish(&Installation::with(&[]), GitHost::TOKEN), &["cannot fetch", "certificate"]);
    let report = installation.run(&format!("publish {} --project bare", host.bare_repository().display()));
    assert_eq!((&report["pages"], &report["versions"][0]["commit"]), (&json!(1), &json!(commit)));
}

#[test]
fn only_a_signed_call_starts_a_sync_and_an_unchanged_repository_is_not_fetched() {
    let host = GitHost::start();
    host.push(&[("start.md", "# Start\n")]);
    let (installation, server, reader) = syncing(&host, "");
    let (listings, _) = host.listings_and_fetches();
    sync_by_webhook(&installation, &server.origin);
    assert_eq!((host.listings_and_fetches(), publishes(&installation)), ((listings + 1, 1), 1));

    host.push(&[("new.md", "# New\n")]);
    let hook = |path: &str| format!("{}{path}", server.origin);
    let refusals = [
        call_webhook(&hook("/hooks/p/main"), "another secret of a webhook"),
        call_webhook(&hook("/hooks/p/other"), SECRET),
        call_webhook(&hook("/t/acme/hooks/p/main"), SECRET),
        Client::new(hook("/hooks/p/main"), None).send("POST", b"{}").unwrap(),
        Client::new(hook("/hooks/p/main"), None).header("x-gitlab-token", "a secret").send("POST", b"{}").unwrap(),
    ];
    assert!(refusals.iter().all(|refusal| refusal.status == 403 && refusal.text == refusals[0].text), "{refusals:?}");
    assert_eq!(installation.sql("SELECT pushes FROM syncs"), "1");
    assert!(installation.events("--outcome denied").iter().any(|event| event["detail"] == "signature"));

    let gitlab = Client::new(hook("/t/default/hooks/p/main"), None).header("x-gitlab-token", SECRET);
    assert_eq!(gitlab.send("POST", b"{}").unwrap().status, 202);
    reader.await_page("docs://p/latest/en/new");
    assert_eq!(
        installation.events("--user source:main").iter().filter(|event| event["method"] == "source/webhook").count(),
        2
    );
}

#[test]
fn a_failed_or_widening_sync_leaves_the_live_pages_and_shows_in_the_doctor_the_metrics_and_the_console() {
    let host = GitHost::start();
    host.push(&[("start.md", "# Start\n"), ("pay.md", &format!("---\ngroups: [staff]\n---\n{PAY}"))]);
    let (installation, server, reader) = syncing(&host, "");
    let admin = server.client(&installation.key("--user admin --role admin"));
    let screen = |path: &str| admin.at(format!("{}/console/{path}", server.origin)).send("GET", b"").unwrap().text;
    let metrics =
        || Client::new(format!("{}/metrics", server.origin), Some(GitHost::TOKEN)).send("GET", b"").unwrap().text;
    assert_has(installation.show("doctor"), &["source main of p: it was in sync at"]);
    assert!(!screen("projects").contains("not in sync"));
    let live = installation.run("deployment list");

    for (files, state, cause) in [
        (&[("pay.md", PAY), ("start.md", "# Edited\n")][..], "stopped", "its audience was members in staff"),
        (&[("scopewell.toml", "<b>exclude")][..], "failed", "scopewell.toml"),
    ] {
        host.push(files);
        sync_by_webhook(&installation, &server.origin);
        assert_eq!(
            (&status(&installation)["sync"]["state"], &installation.run("deployment list")),
            (&json!(state), &live)
        );
        assert!(reader.opens(START) && !reader.opens("docs://p/latest/en/pay"));
        assert_has(
            String::from_utf8(installation.exit(1, "doctor").stdout).unwrap(),
            &["failed   source main of p", cause],
        );
        wait_until(|| metrics().contains(&format!("scopewell_sources{{state=\"{state}\"}} 1")));
        assert_has(screen("projects"), &["1 source is not in sync"]);
        assert_has(screen("sources"), &[state, cause]);
        assert!(!screen("sources").contains("<b>"));
        wait_until(|| server.log().contains(cause));
    }

    host.push(&[("scopewell.toml", "")]);
    assert_has(installation.fail("source sync --project p"), &["scopewell source sync main --project p --widen"]);
    assert_has(installation.show("source sync --project p --dry-run"), &["Would widen", "latest/en/pay"]);
    installation.run("source sync --project p --widen");
    assert!(reader.opens("docs://p/latest/en/pay"));
    wait_until(|| metrics().contains("scopewell_sources{state=\"synced\"} 1"));
    installation.show("doctor");
}

#[test]
fn tags_and_branches_are_versions_and_only_those_that_move_are_fetched() {
    let host = GitHost::start();
    host.push(&[("main.c", "int main;")]);
    host.git("tag v0.1");
    let first = host.push(&[("docs/start.md", "# Start\n\nOne.\n")]);
    host.git("tag -a -m first v1.0");
    host.push(&[("docs/start.md", "# Start\n\nTwo.\n")]);
    host.git("branch release/2.x");
    host.git("tag nightly");
    let settings =
        "tags = ['v*']\nbranches = ['release/*']\nfolder = 'docs'\nbase_url = 'https://d.example/{version}/'";
    let (installation, server, reader) = syncing(&host, settings);
    assert_eq!(reader.resources().len(), 2);
    assert_has(
        reader.tool("get_page", json!({"uri": "docs://p/v1.0/en/start"})),
        &["One.", "https://d.example/v1.0/start"],
    );
    assert_has(reader.read("docs://p/2.x/en/start").text, &["Two."]);
    assert_has(installation.show("deployment list --version v1.0"), &[&format!("{first:.12}")]);
    assert_has(&status(&installation)["sync"]["warnings"], &["refs/tags/v0.1", "no documentation"]);

    let (_, fetches) = host.listings_and_fetches();
    host.push(&[("docs/start.md", "# Start\n\nThree.\n")]);
    host.git("tag v3.0");
    host.git("tag -d v1.0");
    sync_by_webhook(&installation, &server.origin);
    assert_eq!(host.listings_and_fetches().1, fetches + 1);
    assert_eq!(status(&installation)["versions"], json!(["2.x", "v3.0"]));

    // One version's rollback still shows after another has changed, and a ref that loses its pages withdraws none.
    host.git("branch -f release/2.x");
    sync_by_webhook(&installation, &server.origin);
    installation.run("deployment rollback --project p --version 2.x");
    host.git("tag v4.0");
    host.git("tag -f v3.0 v0.1");
    sync_by_webhook(&installation, &server.origin);
    assert_eq!(status(&installation)["versions"], json!(["2.x", "v3.0", "v4.0"]));
    assert_has(&status(&installation)["sync"], &["overridden", "its pages in 2.x were rolled back"]);

    let publish = format!("publish {} --project q --folder docs", host.bare_repository().display());
    assert_eq!(
        each(&installation.run(&format!("{publish} --tags night* --branches main"))["versions"], "name"),
        ["main", "nightly"]
    );
    assert_has(installation.fail(&format!("{publish} --tags x*")), &["no tag of the repository matches x*"]);
    host.git("branch old/2.x");
    assert_has(installation.fail(&format!("{publish} --branches */2.x")), &["would both be the version 2.x"]);
}

#[test]
fn a_rollback_holds_until_the_source_changes_and_what_was_deleted_or_moved_stays_away() {
    let host = GitHost::start();
    host.push(&[("start.md", "# Start\n\nGood.\n")]);
    let (installation, server, reader) = syncing(&host, "");
    let admin = installation.key("--user admin --role admin");
    host.push(&[("start.md", "# Start\n\nBad.\n")]);
    sync_by_webhook(&installation, &server.origin);
    installation.run("deployment rollback --project p");
    sync_by_webhook(&installation, &server.origin);
    assert_has(reader.read(START).text, &["Good."]);
    assert_has(installation.show("doctor"), &["warning  source main of p", "rolled back"]);

    for removal in ["source delete main --project p", "project delete p --yes", "project transfer p --to acme"] {
        installation.remotely(&server.origin, &admin, 0, "source sync --project p");
        wait_until(|| reader.read(START).text.contains("Bad."));
        await_state(&installation, "synced");
        installation.run(removal);
        host.push(&[]);
        sync_by_webhook(&installation, &server.origin);
        assert!(!reader.opens(START), "{removal}");
        assert_has(&status(&installation)["sync"]["problem"], &["no longer synced"]);
    }
}

#[test]
fn a_folder_and_a_site_are_synced_on_a_schedule_and_publish_nothing_while_they_are_unchanged() {
    let text = Arc::new(Mutex::new("# News\n\nOld news.\n"));
    let shared = Arc::clone(&text);
    let site = Website::serving(move |request| match request.path() {
        "/llms.txt" => Answer::ok("text/plain", "- [News](/news.md)\n"),
        _ => Answer::ok("text/markdown", *shared.lock().unwrap()),
    });
    let installation =
        Installation::with(&[("pages/start.md", "# Start\n"), ("pages/soon.md", "---\ndraft: true\n---\n# Soon\n")]);
    let config = format!(
        "[[source]]\nproject = 'p'\nfrom = '../pages'\nevery = '1s'\nwiden = ['returned']\n\
         [[source]]\nproject = 'p'\nname = 'site'\nfrom = '{}/llms.txt'\nevery = '1s'\n",
        site.origin
    );
    installation.write("data/config.toml", config);
    let server = installation.serve("");
    let reader = server.client(&installation.key("--user u"));
    reader.await_page(START);
    reader.await_page("docs://p/latest/en/site/news");
    let await_rounds = || {
        let asked = site.requests().len();
        wait_until(|| site.requests().len() >= asked + 6);
    };
    await_rounds();
    let epoch = installation.sql("SELECT SUM(epoch) FROM epochs");
    await_rounds();
    assert_eq!((installation.sql("SELECT SUM(epoch) FROM epochs"), publishes(&installation)), (epoch, 1));

    *text.lock().unwrap() = "# News\n\nFresh news.\n";
    installation.write("pages/soon.md", "# Soon\n");
    reader.await_page("docs://p/latest/en/soon");
    wait_until(|| reader.read("docs://p/latest/en/site/news").text.contains("Fresh"));
    // A disk that is no longer mounted leaves an empty folder.
    std::fs::rename(installation.path("pages"), installation.path("away")).unwrap();
    std::fs::create_dir(installation.path("pages")).unwrap();
    await_state(&installation, "failed");
    assert!(reader.opens(START));
}

#[test]
fn a_source_that_names_its_version_leaves_the_others_as_the_flag_does() {
    let config = "[[source]]\nproject = 'p'\nname = 'api'\nfrom = '../api'\nversion = 'v2'";
    let installation = Installation::with(&[("api/start.md", "# Start\n"), ("data/config.toml", config)]);
    installation.run("publish api --project p --source api --version v1");
    installation.run("source sync api --project p");
    assert_eq!(status(&installation)["versions"], json!(["v1", "v2"]));
}

#[test]
fn a_source_that_is_wrongly_configured_is_named_before_anything_is_served() {
    let installation = Installation::with(&[("data/short", "short")]);
    for (settings, cause) in [
        ("from = 'a'\n[[source]]\nproject = 'P'\nfrom = 'b'", "it is there twice"),
        ("from = 'a'\ngroup = ['staff']", "unknown field `group`"),
        ("from = ''", "`from` is empty"),
        ("from = 'a'\ngroups = []", "`groups` is empty"),
        ("from = 'a'\nevery = 'often'", "such as 30d"),
        ("from = 'a'\npath = 'a/../b'", "`path` is wrong"),
        ("from = 'a'\nwiden = ['text']", "unknown variant `text`"),
        ("from = 'a'\ntags = ['v*']\nref = 'main'", "give no ref"),
        ("from = 'git@example.com:a.git'", "SSH is not supported"),
        ("from = 'a'\nwebhook_secret = { file = 'short' }", "fewer than 16 characters"),
        ("from = 'a'\ntoken = { env = 'NO_SUCH_VARIABLE' }", "NO_SUCH_VARIABLE is not set"),
    ] {
        installation.write("data/config.toml", format!("[[source]]\nproject = 'p'\n{settings}\n"));
        assert_has(installation.fail("serve --listen 127.0.0.1:0"), &[cause]);
    }
    installation.write("data/config.toml", "[source]\nproject = 'p'\nfrom = 'a'\n");
    assert_has(installation.fail("serve --listen 127.0.0.1:0"), &["at line 1", "double brackets"]);
}
