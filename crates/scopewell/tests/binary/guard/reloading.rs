//! A policy that changes while it is served.

use super::*;

const ECHO: &str = "[[allow]]\ntools = ['echo']\n";

/// The digests that the log says were in force, each with its outcome.
fn policies(installation: &Installation) -> Vec<(Value, Value)> {
    let events = installation.events("").into_iter().filter(|event| event["method"] == "upstream/policy");
    events.map(|event| (event["outcome"].clone(), event["target"].clone())).collect()
}

#[test]
fn a_changed_policy_takes_effect_in_open_streams_too_and_a_bad_one_leaves_the_old() {
    let guarded = Guarded::start(UPSTREAMS[0], ECHO);
    let Guarded { installation, server, .. } = &guarded;
    let client = guarded.client("--user amal");
    assert!(echoes(&client));
    let stream = client.try_listen(&json!({"toolsListChanged": true})).unwrap();
    stream.next();

    installation.write("policy.toml", "[[allow]]\ntools = ['whoami']\n");
    assert_eq!(stream.next().unwrap()["method"], "notifications/tools/list_changed");
    assert!(tools_of(&client) == ["whoami"] && !echoes(&client));

    installation.write("policy.toml", format!("{ECHO}tols = 1"));
    wait_until(|| policies(installation).len() == 3);
    assert_has(server.log(), &["at line 3", "The earlier policy stays in force"]);
    assert_eq!(tools_of(&client), ["whoami"]);

    installation.write("policy.toml", format!("# Again.\r\ntimeout_seconds = 9\r\n{ECHO}"));
    wait_until(|| policies(installation).len() == 4);
    assert!(echoes(&client) && server.log().contains("needs a restart"));
    let mut logged = policies(installation);
    logged.sort_by_key(|(outcome, _)| outcome == "error");
    let digests = Vec::from_iter(logged.iter().map(|(_, digest)| digest.as_str().unwrap()));
    assert!(digests[0] == digests[2] && digests[1] == digests[3] && digests[0] != digests[1], "{logged:?}");
    assert_has(server.log(), &digests);
}

#[test]
fn a_hang_up_reads_the_configuration_again_and_an_upstream_that_is_gone_allows_nothing() {
    let installation = Installation::with(&[]);
    let upstream = installation.fixture("fixture_server.py", &["http", "modern"]);
    installation.run(&format!("pin --lock notes.json {}", upstream.url));
    let table = format!("[upstream.Notes]\nlock = 'notes.json'\nurl = '{}'\n", upstream.url);
    installation.write("c.toml", table + &ECHO.replace("allow", "upstream.Notes.allow"));
    let server = installation.serve("--config c.toml");
    let client = server.client(&installation.key("--user amal")).at(format!("{}/mcp/notes", server.origin));
    server.hang_up();
    wait_until(|| policies(&installation).len() == 2);
    assert!(echoes(&client));
    installation.write("c.toml", "");
    server.hang_up();
    wait_until(|| tools_of(&client).is_empty());

    let plain = installation.serve("");
    plain.hang_up();
    assert_eq!(plain.get("/healthz").status, 200);
    plain.stop();
}
