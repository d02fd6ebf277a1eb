//! Several messages in one array, as revision 2025-03-26 allows.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;

const WITH_BATCHES: &str = "2025-03-26";

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn read(id: u32, uri: &str) -> Value {
    request(id, "resources/read", json!({"uri": uri}))
}

fn call(id: u32, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

fn notification() -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
}

fn post(client: &Client, batch: Value) -> Reply {
    client.send("POST", batch.to_string().as_bytes()).unwrap()
}

#[track_caller]
fn response(responses: &Value, id: u32) -> &Value {
    responses.as_array().unwrap().iter().find(|response| response["id"] == id).unwrap()
}

/// The flags of a guard for the fixture server, which is pinned.
fn guard_flags(installation: &Installation) -> String {
    let flags = format!("--lock notes.lock.json -- python3 -B {} stdio legacy", fixture_file("fixture_server.py"));
    installation.run(&format!("pin {flags}"));
    flags
}

#[test]
fn each_message_of_a_batch_is_decided_and_logged_on_its_own() {
    let (installation, server) = handbook();
    let client = server.client(&installation.key("--user amal")).speaking(WITH_BATCHES).in_session();
    let initialize = request(3, "initialize", json!({"protocolVersion": WITH_BATCHES}));
    let reply =
        post(&client, json!([read(1, BILLING), notification(), read(2, SALARIES), initialize, 7, [read(4, BILLING)]]));
    assert_eq!((reply.status, reply.json.as_array().unwrap().len()), (200, 5), "{reply:?}");
    assert_has(&reply.json[0]["result"], &["Invoices come monthly."]);
    assert_eq!(reply.json[1]["error"], client.read(SALARIES).json["error"]);
    (2..5).for_each(|place| assert_eq!(reply.json[place]["error"]["code"], -32600));

    let count = |flags: &str| installation.events(&format!("--user amal {flags}")).len();
    assert_eq!([count(&format!("--page {BILLING}")), count("--outcome denied"), count("--outcome invalid")], [1, 2, 3]);
    let accepted = post(&client, json!([notification(), notification()]));
    assert_eq!((accepted.status, accepted.text.as_str()), (202, ""));
}

#[test]
fn a_batch_gets_round_no_limit_and_no_revocation() {
    let (installation, server) = handbook();
    let key = installation.key("--user amal");
    let client = server.client(&key);
    let reads = |count| Value::from_iter((0..count).map(|id| read(id, BILLING)));
    assert_eq!(post(&client, reads(32)).text.matches("Invoices come monthly.").count(), 32);
    assert_has(post(&client, reads(33)).text, &["1 to 32 messages"]);
    let crowded = request(1, "ping", json!({"padding": vec![0; 1500]}));
    assert_eq!(post(&client, json!([crowded])).status, 200);
    assert_eq!(post(&client, json!([crowded, crowded])).status, 413);

    let limited = installation.serve("--rate-limit 1");
    let replies = post(&limited.client(&key), reads(32)).json;
    assert!(replies[0]["result"].is_object() && replies.to_string().contains("retryAfterMs"), "{replies}");

    installation.run(&format!("key revoke {}", key.id));
    for client in [client, server.bearing("swk_unknown")] {
        let refused = post(&client, reads(2));
        assert!(refused.status == 401 && !refused.text.contains("Invoices"), "{refused:?}");
        assert_has(refused.header("www-authenticate"), &["invalid_token"]);
    }
}

#[test]
fn a_later_revision_has_no_batches() {
    let (installation, server) = handbook();
    let client = server.client(&installation.key("--user amal"));
    let batch = || json!([read(1, BILLING)]);
    assert_has(post(&client.header("mcp-protocol-version", WITH_BATCHES), batch()).text, &["Invoices"]);
    for later in [
        client.header("mcp-protocol-version", "2025-06-18"),
        client.header("mcp-protocol-version", MODERN),
        client.speaking(LEGACY).in_session(),
    ] {
        let refused = post(&later, batch());
        assert!(refused.status == 400 && refused.text.contains("not a batch"), "{refused:?}");
    }
}

#[test]
fn a_batch_of_guarded_calls_is_judged_call_by_call_and_streams_only_if_it_must() {
    let installation = Installation::with(&[]);
    let server = installation.listening("guard", &guard_flags(&installation));
    let key = installation.key("--user amal");
    let client = server.client(&key).speaking(WITH_BATCHES).in_session();
    let echo = call(1, "echo", json!({"text": "مرحبا"}));
    let replies =
        post(&client, json!([echo, call(2, "write", json!({"text": "a"})), request(3, "ping", json!({}))])).json;
    assert_has(&response(&replies, 1)["result"], &["مرحبا"]);
    assert_has(&response(&replies, 2)["result"], &["needs a person's confirmation"]);
    assert_eq!(response(&replies, 3)["result"], json!({}));
    assert!(!installation.path("writes.txt").exists());

    let wait = request(4, "tools/call", json!({"name": "wait", "_meta": {"progressToken": "p"}}));
    let stream = client.open_stream("POST", json!([wait, echo]).to_string().as_bytes()).unwrap();
    let first_two = json!([stream.next(), stream.next()]);
    assert_has(first_two, &["notifications/progress", "مرحبا"]);
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 4}});
    assert_eq!((post(&client, json!([cancel])).status, stream.next()), (202, None));

    installation.run(&format!("key revoke {}", key.id));
    assert_eq!(post(&server.client(&key), json!([echo])).status, 401);
}

#[test]
fn on_stdio_a_batch_gets_one_array_and_the_session_goes_on() {
    let installation = Installation::with(&[]);
    let mut command = installation.command(&format!("guard {}", guard_flags(&installation)));
    let mut server = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let mut input = server.0.stdin.take().unwrap();
    let mut output = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let mut send = |message: Value| writeln!(input, "{message}").unwrap();
    let mut next = || serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap();

    send(request(0, "initialize", json!({"protocolVersion": WITH_BATCHES})));
    assert_eq!(next()["result"]["protocolVersion"], WITH_BATCHES);
    send(json!([notification()]));
    let watched = json!({"uri": "test://watched-resource"});
    send(json!([request(1, "resources/subscribe", watched.clone()), call(2, "echo", json!({"text": "مرحبا"}))]));
    let replies = next();
    assert_eq!((replies.as_array().unwrap().len(), &response(&replies, 1)["result"]), (2, &json!({})));
    assert_has(&response(&replies, 2)["result"], &["مرحبا"]);

    send(json!([call(3, "touch", watched)]));
    assert_has(json!([next(), next()]), &["\"id\":3", "notifications/resources/updated"]);
}
