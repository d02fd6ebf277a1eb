//! What costs its sender little must cost the server little.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::harness::*;

fn ping_with(padding: Value) -> Vec<u8> {
    json!({"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"padding": padding}}).to_string().into_bytes()
}

#[test]
fn a_stranger_s_message_is_read_only_if_it_is_small() {
    let (installation, server) = handbook();
    let large = ping_with("x".repeat(5000).into());
    assert_eq!(server.client(&installation.key("--user u")).send("POST", &large).unwrap().json["id"], 7);
    for stranger in [Client::new(format!("{}/mcp", server.origin), None), server.bearing("swk_0")] {
        for (message, id) in [(&ping_with(Value::Null), json!(7)), (&large, Value::Null)] {
            let reply = stranger.send("POST", message).unwrap();
            assert_eq!((reply.status, &reply.json["id"]), (401, &id));
            assert_has(reply.header("www-authenticate"), &["Bearer"]);
        }
    }
    assert_eq!(each(&json!(installation.events("--outcome denied")), "method"), ["ping", "none", "ping", "none"]);
}

#[test]
fn a_message_of_too_many_values_is_refused_unparsed() {
    let (installation, server) = handbook();
    let admin = server.client(&installation.key("--user u --role admin"));
    let objects = |count| Value::from(vec![json!({"a": 1}); count]);
    let disguised = json!({"$serde_json::private::RawValue": objects(1000).to_string()});
    for (client, id) in [(&admin, json!(7)), (&server.anonymous("default"), Value::Null)] {
        assert_eq!(client.send("POST", &ping_with(objects(990))).unwrap().status, 200);
        for padding in [objects(1000), disguised.clone()] {
            let reply = client.send("POST", &ping_with(padding)).unwrap();
            assert_eq!((reply.status, &reply.json["id"]), (413, &id));
            assert_has(&reply.json["error"]["message"], &["at most 2000"]);
        }
    }
    assert_eq!(admin.ask("search", &json!({"arguments": objects(13_000)})).status, 413);
}

#[test]
fn invented_keys_are_limited_by_address_and_real_keys_from_it_still_work() {
    let (installation, _) = handbook();
    let [known, unseen] = ["known", "unseen"].map(|user| installation.key(&format!("--user {user}")));
    let server = installation.serve("--rate-limit 1");
    assert_eq!(server.client(&known).read(BILLING).status, 200);
    let flood = || {
        let mut replies = (0..100).map(|number| server.bearing(&format!("swk_{number:064}")).read(BILLING));
        let refused = replies.find(|reply| reply.status != 401).unwrap();
        assert!(refused.status == 429 && !refused.header("retry-after").is_empty(), "{refused:?}");
    };
    for key in [&known, &unseen] {
        flood();
        assert_eq!(server.client(key).read(BILLING).status, 200);
    }
    let made_since = installation.key("--user new");
    wait_until(|| {
        flood();
        server.client(&made_since).read(BILLING).status == 200
    });
}

#[test]
fn headers_past_64_kib_are_refused() {
    let (_installation, server) = handbook();
    for (bytes, status) in [(65_000, "200"), (66_000, "431"), (100_000, "431")] {
        let mut stream = dial(server.address());
        let request = format!("GET /healthz HTTP/1.1\r\nhost: localhost\r\nx-padding: {}\r\n\r\n", "x".repeat(bytes));
        stream.write_all(request.as_bytes()).unwrap();
        let mut line = [0; 12];
        stream.read_exact(&mut line).unwrap();
        assert_eq!(String::from_utf8_lossy(&line), format!("HTTP/1.1 {status}"), "{bytes}");
    }
}

#[test]
fn with_the_database_locked_nothing_is_served_and_more_waiters_than_threads_all_get_an_answer() {
    let (installation, server) = handbook_on_sqlite();
    let client = server.client(&installation.key("--user u"));
    assert!(client.opens(BILLING));
    let database = installation.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::thread::scope(|threads| {
        let waiting = [(); 150].map(|()| threads.spawn(|| client.read(BILLING).status));
        assert_eq!(waiting.map(|waiting| waiting.join().unwrap()), [503; 150]);
    });
    database.execute_batch("ROLLBACK").unwrap();
    wait_until(|| client.read(BILLING).status == 200);
    let served = installation.events("--user u --outcome allowed");
    assert_eq!(served.len(), 3, "a request that gave up is not recorded as served");
}
