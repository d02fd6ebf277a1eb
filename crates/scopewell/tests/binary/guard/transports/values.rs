//! Numbers and text, on their way to a server and back.

use super::*;

fn start() -> (Guarded, Client) {
    let guarded = guarding(Installation::with(&[]), &verbatim(""), ALLOW_ALL);
    let client = guarded.client("--user amal").speaking(LEGACY).in_session();
    (guarded, client)
}

fn send_call(client: &Client, arguments: &[u8]) -> Reply {
    let start = br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"write","arguments":"#;
    client.send("POST", &[start, arguments, b"}}"].concat()).unwrap()
}

/// The arguments of the last call, as the server got them.
fn heard(guarded: &Guarded) -> String {
    let lines = guarded.installation.read("heard.txt");
    let (_, arguments) = lines.lines().filter_map(|line| line.split_once(r#""arguments":"#)).next_back().unwrap();
    arguments.strip_suffix("}}").unwrap().to_owned()
}

#[test]
fn a_reply_that_is_not_quite_json_is_mended() {
    let (_guarded, client) = start();
    for (lines, expected) in [
        (r#"{"id":ID,"result":{"a":"cut \ud83d"}}"#, json!("cut \u{FFFD}")),
        (r#"{"id":ID,"result":{"a":"\uDE00\ud83d\ud83d\ude00\\ud83d"}}"#, json!("\u{FFFD}\u{FFFD}😀\\ud83d")),
        ("{\"id\":ID,\"result\":{\"a\":\"caf\u{E9}\"}}", json!("caf\u{FFFD}")),
        (r#"{"id":ID,"result":{"a":[NaN,-Infinity,"NaN"]}}"#, json!([null, null, "NaN"])),
        ("\u{EF}\u{BB}\u{BF}{\"id\":ID,\"result\":{\"a\":1}}\r", json!(1)),
        (r#"{"id":"ID","result":{"a":2}}"#, json!(2)),
        (r#"{"id":ID.0,"method":null,"error":null,"result":{"a":3}}"#, json!(3)),
        ("{'id': ID}\nsending {\"id\":ID,\"result\":{}}\n{\"id\":ID,\"result\":{\"a\":4}}", json!(4)),
    ] {
        assert_eq!(client.call("write", json!({"lines": lines})).json["result"]["a"], expected, "{lines}");
    }
    let failure = r#"{"id":ID,"error":{"code":5,"message":"cut \ud83d","data":[NaN,1e400]}}"#;
    assert_eq!(
        client.call("write", json!({"lines": failure})).json["error"],
        json!({"code": 5, "message": "cut \u{FFFD}", "data": [null, f64::MAX]})
    );
}

#[test]
fn progress_with_half_an_emoji_and_its_token_in_quotes_is_passed_on() {
    let (_guarded, client) = start();
    let progress =
        r#"{"id":null,"method":"notifications/progress","params":{"progressToken":"ID","message":"\ud83d"}}"#;
    let lines = format!("{progress}\n{}", r#"{"id":ID,"result":{}}"#);
    let call =
        client.begin_call(json!({"name": "write", "arguments": {"lines": lines}, "_meta": {"progressToken": "own"}}));
    assert_eq!(call.next().unwrap()["params"], json!({"progressToken": "own", "message": "\u{FFFD}"}));
}

#[test]
fn a_reply_that_cannot_be_read_fails_its_own_call_without_a_wait() {
    let (_guarded, client) = start();
    for lines in [
        r#"{"jsonrpc":"2.0","id":ID,"result":{"content":[{"id":999,"text":"cut"#,
        r#"{"result":{"text":"a " b"},"jsonrpc":"2.0","id":ID}"#,
        r#"{"result": {"a": undefined}, "id": ID}"#,
    ] {
        assert_has(&client.call("write", json!({"lines": lines})).json["error"]["message"], &["does not speak MCP"]);
    }
    client.result("tools/call", json!({"name": "write"}));
}

#[test]
fn a_clients_numbers_reach_the_server_as_they_were_written() {
    let (guarded, client) = start();
    for arguments in [
        r#"{"a":123456789012345678901234567890,"b":123456789012345678901234567891,"c":"1.10"}"#,
        r#"{"a":[1.10,1.1,1.100,{"b":-0}],"c":1e400,"d":-1E+400,"e":0.12345678901234567,"f":1e2,"g":7}"#,
        r#"{"a":1.10,"arguments":{"a":1.100}}"#,
    ] {
        assert!(send_call(&client, arguments.as_bytes()).json["result"].is_object());
        assert_eq!(heard(&guarded), arguments);
    }
    send_call(&client, br#"{"a":1.10,"a":2.50}"#);
    assert_eq!(heard(&guarded), r#"{"a":2.50}"#);
}

#[test]
fn a_person_is_shown_every_digit_and_confirms_only_those() {
    let guarded = guarding(Installation::with(&[]), &verbatim(""), &format!("{CONFIRMING}confirm = 'console'"));
    let client = guarded.client("--user amal").speaking(LEGACY).in_session();
    let origin = &guarded.server.origin;
    let [shown, other] = [0, 1].map(|last| format!(r#"{{"a":12345678901234567890123456789{last}}}"#));
    let page = link_in(send_call(&client, shown.as_bytes()).tool_text(), origin);
    let person = Person::with_key(origin, &guarded.installation.key("--user amal"));
    assert_has(person.get(&page).text, &["123456789012345678901234567890"]);
    person.answer_call(&page, "allow");
    assert_has(send_call(&client, other.as_bytes()).text, &["needs a person's confirmation"]);
    send_call(&client, shown.as_bytes());
    assert_eq!(heard(&guarded), shown);
}

#[test]
fn a_clients_broken_text_is_mended_and_its_nan_is_refused_by_id() {
    let (guarded, client) = start();
    assert!(send_call(&client, b"{\"a\":\"\\ud83d \xFF\",\"b\":1.10}").json["result"].is_object());
    assert_eq!(heard(&guarded), "{\"a\":\"\u{FFFD} \u{FFFD}\",\"b\":1.10}");
    let refusal = send_call(&client, br#"{"a":NaN}"#).json;
    assert_eq!([&refusal["id"], &refusal["error"]["code"]], [7, -32700]);
    let many = format!(r#"{{"a":"\ud83d","b":[{}0]}}"#, "0,".repeat(30_000));
    assert_has(send_call(&client, many.as_bytes()).text, &["25000"]);
}

#[test]
fn what_emoji_persian_and_arabic_need_stays_in_a_result() {
    let guarded = Guarded::serial("", ALLOW_ALL);
    let client = guarded.client("--user amal");
    for text in [
        "👨\u{200D}👩\u{200D}👧 🏳\u{FE0F}\u{200D}🌈",
        "می\u{200C}خواهم",
        "التاريخ:\r\n12\u{200F}/3\u{061C}\u{2028}C++\u{200E}\n",
    ] {
        let result = json!({"a": format!("{text}\u{202E}")}).to_string();
        assert_eq!(client.call("say", json!({"result": result})).json["result"]["a"], text);
    }
}
