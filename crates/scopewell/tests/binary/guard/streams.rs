use super::*;

#[test]
fn progress_arrives_at_once_and_cancellation_reaches_the_server() {
    in_parallel(&UPSTREAMS, |kind| {
        let guarded = Guarded::start(*kind, ALLOW_ALL);
        for client in guarded.clients(json!({})) {
            let stream = client.begin_call(json!({"name": "wait", "_meta": {"progressToken": "mine"}}));
            assert_eq!(stream.next().unwrap()["params"]["progressToken"], "mine");
            let cancellation = json!({"method": "notifications/cancelled", "params": {"requestId": 1}});
            guarded.client("--user badr").speaking(LEGACY).tell(cancellation.clone());
            assert!(echoes(&client) && !guarded.installation.path("cancelled").exists());
            client.tell(cancellation);
            wait_until(|| std::fs::remove_file(guarded.installation.path("cancelled")).is_ok());
            assert_eq!(stream.next(), None);
        }
    });
}

#[test]
fn a_modern_client_cancels_by_hanging_up() {
    use std::io::{Read, Write};
    let guarded = Guarded::start(UPSTREAMS[1], ALLOW_ALL);
    let meta = json!({"progressToken": 1, "io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "wait", "_meta": meta}})
        .to_string();
    let (host, secret) =
        (guarded.server.origin.trim_start_matches("http://"), guarded.installation.key("--user amal").secret);
    let mut socket = dial(host);
    let mirrors = format!("mcp-protocol-version: {MODERN}\r\nmcp-method: tools/call\r\nmcp-name: wait");
    let head = format!("POST /mcp HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {secret}\r\n{mirrors}\r\n");
    write!(socket, "{head}content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    socket.read_exact(&mut [0]).unwrap();
    drop(socket);
    wait_until(|| guarded.installation.path("cancelled").exists());
}

#[test]
fn updates_reach_subscribers_until_their_access_ends() {
    in_parallel(&UPSTREAMS, |kind| {
        let guarded = Guarded::start(*kind, ALLOW_ALL);
        for revision in [MODERN, LEGACY] {
            let key = guarded.installation.key("--user amal");
            let client = guarded.server.client(&key).speaking(revision);
            let stream = client.listen_without_list(&[WATCHED]);
            for uri in ["test://static-text", WATCHED] {
                client.result("tools/call", json!({"name": "touch", "arguments": {"uri": uri}}));
            }
            assert_eq!(stream.next_subject(), WATCHED, "{kind:?} {revision}");
            guarded.installation.run(&format!("key revoke {}", key.id));
            assert_eq!(stream.next(), None);
        }
    });
}

#[test]
fn a_subscription_needs_a_rule_and_ends_with_it() {
    let guarded = Guarded::start(
        UPSTREAMS[3],
        &format!("[[allow]]\ngroups = ['staff']\nresources = ['{WATCHED}']\n[[allow]]\ntools = ['echo']"),
    );
    let (staff, member) = (guarded.client("--user amal --group staff"), guarded.client("--user badr"));
    let streams = [staff.listen_without_list(&[WATCHED]), staff.speaking(LEGACY).listen_without_list(&[WATCHED])];
    let unheard = member.try_listen(&json!({"resourceSubscriptions": [WATCHED]})).unwrap();
    assert_eq!(unheard.next().unwrap()["params"]["notifications"]["resourceSubscriptions"], json!([]));
    assert_eq!(
        member.speaking(LEGACY).in_session().request("resources/subscribe", json!({"uri": WATCHED})).json["error"]["code"],
        -32002
    );

    guarded.installation.run("user set amal --group other");
    for stream in streams {
        assert!(
            std::iter::from_fn(|| stream.next()).all(|last| last["method"] == "notifications/resources/list_changed")
        );
    }
}
