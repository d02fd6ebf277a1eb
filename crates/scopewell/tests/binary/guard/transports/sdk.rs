//! The TypeScript SDK's own HTTP+SSE transport and resumable streams.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;

/// With its origin.
fn streaming_server(installation: &Installation, arguments: &[&str]) -> (Process, String) {
    let mut command = installation.program("node");
    command.arg(repository().join("tests/clients/streaming_server.ts")).args(arguments);
    let mut process = Process(command.stdout(Stdio::piped()).spawn().unwrap());
    let origin = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (process, origin)
}

#[test]
fn a_server_on_the_old_sse_transport_is_guarded_and_a_call_that_ends_its_stream_runs_once() {
    let installation = Installation::with(&[]);
    let (_process, origin) = streaming_server(&installation, &[]);
    let guarded = guarding(installation, &format!("{origin}/sse"), ALLOW_ALL);
    let client = guarded.client("--user amal").able(json!({"elicitation": {}}));
    assert_eq!(client.call("count", json!({})).tool_text(), "run 1");
    let (answered, _) =
        client.converse("ask", json!({}), |_| json!({"action": "accept", "content": {"colour": "teal"}}));
    assert_eq!(text_of(&answered), "teal");
    assert_has(client.call("hang_up", json!({})).text, &["may have had effect"]);
    assert_eq!(client.call("count", json!({})).tool_text(), "run 3");
}

#[test]
fn a_call_whose_stream_the_sdk_closes_is_answered_and_runs_once() {
    let installation = Installation::with(&[]);
    let (_process, origin) = streaming_server(&installation, &[]);
    let guarded = guarding(installation, &format!("{origin}/mcp"), ALLOW_ALL);
    let client = guarded.client("--user amal");
    for expected in ["run 1", "run 2"] {
        assert_eq!(client.call("count", json!({})).tool_text(), expected);
    }
}

#[test]
fn review_probes_the_authorization_of_an_sse_server_on_its_stream() {
    let installation = Installation::with(&[]);
    let (_process, origin) = streaming_server(&installation, &["right"]);
    let line = format!("review --json {origin}/sse");
    assert_has(installation.fail(&line), &["answered 401"]);
    let output = installation.command(&line).env("SCOPEWELL_TARGET_TOKEN", "right").output().unwrap();
    let review = String::from_utf8(output.stdout).unwrap();
    assert_has(&review, &["answered with Origin", "no metadata was found"]);
    assert!(!review.contains("answered with no credential") && !review.contains("a made-up token\""), "{review}");
}
