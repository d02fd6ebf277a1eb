//! Finding a server's era, and remembering it.

use super::*;

fn lock_of(installation: &Installation) -> Value {
    serde_json::from_str(&installation.read("a.lock.json")).unwrap()
}

#[test]
fn a_server_that_the_probe_breaks_is_pinned_and_then_guarded_without_a_probe() {
    let installation = Installation::with(&[("policy.toml", ALLOW_ALL)]);
    installation.run(&format!("pin --lock a.lock.json {}", verbatim("brittle")));
    assert_has(installation.read("heard.txt"), &["server/discover"]);
    assert_eq!(lock_of(&installation)["era"], "legacy");

    installation.write("heard.txt", "");
    installation.run(&format!("pin --lock a.lock.json {}", verbatim("brittle")));
    installation.run(&format!("diff a.lock.json {}", verbatim("brittle")));
    let server =
        installation.listening("guard", &format!("--lock a.lock.json --policy policy.toml {}", verbatim("brittle")));
    server.client(&installation.key("--user amal")).result("tools/call", json!({"name": "write"}));
    assert!(!installation.read("heard.txt").contains("server/discover"));
}

#[test]
fn a_server_of_both_eras_is_pinned_in_the_modern_one() {
    let installation = Installation::with(&[]);
    let upstream = installation.fixture("fixture_server.py", &["http", "both"]);
    installation.run(&format!("pin --lock a.lock.json {}", upstream.url));
    assert_eq!(lock_of(&installation)["era"], "modern");
}

#[test]
fn an_era_that_is_wrong_or_missing_in_a_lock_file_changes_nothing() {
    let cases = UPSTREAMS.into_iter().zip([json!("legacy"), json!("modern"), json!("legacy"), Value::Null]);
    in_parallel(&Vec::from_iter(cases), |((transport, era), hint)| {
        let installation = Installation::with(&[("policy.toml", ALLOW_ALL)]);
        let upstream = (*transport == "http").then(|| installation.fixture("fixture_server.py", &["http", era]));
        let command = format!("-- python3 -B {} stdio {era}", fixture_file("fixture_server.py"));
        let target = upstream.as_ref().map_or(&command, |upstream| &upstream.url);
        installation.run(&format!("pin --lock a.lock.json {target}"));
        let mut lock = lock_of(&installation);
        assert_eq!(lock["era"], *era);
        lock["era"] = hint.clone();
        installation.write("a.lock.json", lock.to_string());

        let server = installation.listening("guard", &format!("--lock a.lock.json --policy policy.toml {target}"));
        assert!(echoes(&server.client(&installation.key("--user amal"))), "{transport} {era}");
        assert!(!server.log().contains("differs"), "{}", server.log());
    });
}
