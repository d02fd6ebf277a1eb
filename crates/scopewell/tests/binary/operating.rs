//! One node in production: TLS, proxies, metrics, logs, overload, slow clients, a full disk and stopping.

mod storage;

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::harness::*;

fn configured(config: &str) -> (Installation, Server) {
    let installation = Installation::on(None, &HANDBOOK);
    installation.write("data/config.toml", format!("[server]\nmetrics_token = {{ file = 'token' }}\n{config}"));
    installation.write("token", "monitor\n");
    installation.run("publish handbook --project handbook --visibility mixed");
    let server = installation.serve("");
    (installation, server)
}

fn metrics(server: &Server) -> String {
    Client::new(format!("{}/metrics", server.origin), Some("monitor")).send("GET", b"").unwrap().text
}

fn stall_upload(server: &Server, key: &Key) -> std::net::TcpStream {
    let mut stream = dial(server.address());
    let head = format!("POST /api/v1/publish HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n", key.secret);
    write!(stream, "{head}content-length: 9\r\n\r\n{{").map(|()| stream).unwrap()
}

#[test]
fn it_speaks_tls_and_takes_up_a_renewed_certificate() {
    let installation = Installation::with(&HANDBOOK);
    let admin = installation.key("--user admin --role admin");
    certify(&installation.path(""), "127.0.0.1");
    let server = installation.serve("--tls-cert certificate.pem --tls-key key.pem");
    let url = server.announcement["url"].as_str().unwrap();
    let works = |authority: &str| {
        let mut command = installation.command(&format!("publish handbook --project handbook --server {url}"));
        command.env("SCOPEWELL_KEY", &admin.secret).env("SSL_CERT_FILE", authority).output().unwrap().status.success()
    };
    assert!(
        url.starts_with("https://")
            && works("authority.pem")
            && server.client(&admin).try_request("ping", json!({})).is_err()
    );
    installation.write("earlier.pem", installation.read("authority.pem"));
    certify(&installation.path(""), "127.0.0.1");
    assert!(works("authority.pem") && !works("earlier.pem"));
    assert_has(installation.fail("serve --tls-cert certificate.pem --tls-key authority.key"), &["for TLS"]);
}

#[test]
fn only_a_trusted_proxy_says_whose_request_it_is() {
    for (proxies, is_believed) in [("['127.0.0.0/8', '192.0.2.1']", true), ("['192.0.2.1']", false)] {
        let (_installation, server) = configured(&format!("anonymous_rate_limit = 1\ntrusted_proxies = {proxies}"));
        let is_limited = |claim: fn(u8) -> String| {
            (0..30)
                .any(|n| server.anonymous("default").header("x-forwarded-for", &claim(n)).read(INSTALL).status == 429)
        };
        assert_eq!(is_limited(|n| format!("198.51.100.{n}, 192.0.2.1")), !is_believed);
        assert!(is_limited(|n| format!("198.51.100.{n}, 203.0.113.9")));
    }
}

#[test]
fn metrics_need_their_token_and_name_nobody_and_logs_can_be_json() {
    let (installation, server) = configured("log_format = 'json'");
    let key = installation.key("--user amal --role admin");
    assert!(server.client(&key).opens(BILLING) && !server.client(&key).opens(SALARIES));
    server.client(&key).request("amal/handbook", json!({}));
    let text = metrics(&server);
    assert_has(
        &text,
        &["scopewell_decisions_total{method=\"resources/read\",outcome=\"denied\"} 1", "scopewell_database_up 1"],
    );
    assert!(["amal", "handbook", "billing", "default", &key.id].iter().all(|name| !text.contains(name)), "{text}");
    let url = format!("{}/metrics", server.origin);
    for secret in [None, Some(""), Some(&*key.secret)] {
        assert_eq!(Client::new(url.clone(), secret).send("GET", b"").unwrap().status, 401);
    }
    assert_eq!(handbook().1.get("/metrics").status, 401);

    installation.sql("DROP TABLE audit_events");
    assert_eq!(server.client(&key).read(BILLING).status, 503);
    let lines = Vec::from_iter(server.log().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(lines.iter().any(|line| line["level"] == "error" && line["time"].is_string()), "{lines:?}");
    for entry in std::fs::read_dir(installation.path("data")).unwrap().map(|entry| entry.unwrap().path()) {
        assert!(entry.ends_with("config.toml") || mode_of(&entry) == 0o600, "{entry:?}");
    }
}

#[test]
fn overload_is_refused_at_once_a_tenant_has_only_its_share_and_what_was_taken_on_is_finished_at_a_stop() {
    let (installation, server) = configured("max_requests = 4");
    let [north, south, west] = ["default", "south", "west"]
        .map(|tenant| server.client(&installation.key(&format!("--user reader --tenant {tenant}"))));
    [&north, &south, &west].iter().for_each(|client| assert_eq!(client.read(BILLING).status, 200));
    // While this is held no commit can finish, so requests stay in flight.
    let database = installation.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::thread::scope(|threads| {
        let hold = |client: &Client, in_flight: usize| {
            let waiting =
                [client.clone(), client.clone()].map(|client| threads.spawn(move || client.read(BILLING).status));
            wait_until(|| metrics(&server).contains(&format!("scopewell_requests_in_flight {in_flight}\n")));
            waiting
        };
        let first = hold(&north, 2);
        let refused = north.read(BILLING);
        assert_eq!((refused.status, refused.header("retry-after")), (429, "1"));
        let second = hold(&south, 4);
        assert_eq!(west.read(BILLING).status, 503);
        server.ask_to_stop();
        wait_until(|| try_dial(server.address()).is_err());
        database.execute_batch("ROLLBACK").unwrap();
        assert!(first.into_iter().chain(second).all(|waiting| waiting.join().unwrap() == 200));
    });
    server.stop();
    assert_eq!(each(&json!(installation.events("--outcome limited")), "method"), ["refusals"; 2]);
}

#[test]
fn a_client_that_dawdles_over_its_headers_its_body_or_its_reply_is_dropped() {
    let (installation, server) = configured("client_seconds = 1");
    let (key, address) = (installation.key("--user reader"), server.address());
    let head = format!(
        "POST /mcp HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {}\r\ncontent-type: application/json\r\n",
        key.secret
    );
    let mut slow = [String::new(), head.clone(), format!("{head}content-length: 100\r\n\r\n{{")].map(|sent| {
        let mut stream = dial(address);
        stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        stream.write_all(sent.as_bytes()).map(|()| stream).unwrap()
    });
    let mut deaf = dial(address);
    let request = format!("GET /api/v1/openapi.json HTTP/1.1\r\nhost: {address}\r\n\r\n").repeat(2000);
    let _ = deaf.write_all(request.as_bytes());
    assert!(server.client(&key).opens(BILLING));
    slow.iter_mut().for_each(|stream| _ = stream.read_to_end(&mut Vec::new()).unwrap());
    wait_until(|| metrics(&server).contains("scopewell_connections 1\n"));
    drop(deaf);
}

#[test]
fn stalled_uploads_keep_out_neither_a_revocation_nor_another_tenant() {
    let (installation, server) = configured("max_requests = 4");
    let _stalled = ["default", "default", "default", "south", "west"]
        .map(|tenant| stall_upload(&server, &installation.key(&format!("--user ci --role author --tenant {tenant}"))));
    let [own, other] =
        ["default", "east"].map(|tenant| installation.key(&format!("--user admin --role admin --tenant {tenant}")));
    installation.remotely(&server.origin, &other, 0, "publish handbook --project handbook");
    installation.remotely(&server.origin, &own, 0, "user disable ci");
    assert!(!metrics(&server).contains("status=\"408\""), "they were served while the uploads were still stalled");
}

#[test]
fn an_upload_that_finds_its_tenant_s_line_full_is_refused_and_counted_in_the_log() {
    let (installation, server) = configured("");
    let key = installation.key("--user ci --role author");
    installation.remotely(&server.origin, &key, 0, "publish handbook --project handbook");
    let stalled = [(); 17].map(|()| stall_upload(&server, &key));
    wait_until(|| metrics(&server).contains("status=\"429\"} 1\n"));
    drop(stalled);
    server.stop();
    assert_eq!(each(&json!(installation.events("--user ci --outcome limited")), "method"), ["refusals"]);
}
