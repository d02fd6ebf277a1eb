//! Headers, redirects and event streams, from servers that a test scripts.

use std::sync::Mutex;

use super::*;

/// What a plain server of the older era answers. A call's id is left to the test.
fn plainly(body: &str) -> Result<Answer, Value> {
    let Ok(request) = serde_json::from_str::<Value>(body) else { return Ok(Answer::status(405)) };
    let result = match request["method"].as_str().unwrap_or_default() {
        "initialize" => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}),
        "tools/list" => json!({"tools": [{"name": "work"}]}),
        "tools/call" => return Err(request["id"].clone()),
        "notifications/initialized" => return Ok(Answer::status(202)),
        _ => return Ok(Answer::status(400)),
    };
    Ok(Answer::ok("application/json", json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string()))
}

fn response(id: &Value, text: &str) -> String {
    json!({"jsonrpc": "2.0", "id": id, "result": {"content": [{"type": "text", "text": text}]}}).to_string()
}

fn done(id: Value) -> Answer {
    Answer::ok("application/json", response(&id, "done"))
}

fn events(text: impl Into<Vec<u8>>) -> Answer {
    Answer::ok("Text/Event-Stream; charset=utf-8", text)
}

/// The reply to one call through the guard.
fn work_at(url: &str) -> Reply {
    guarding(Installation::with(&[]), url, ALLOW_ALL).client("--user amal").call("work", json!({}))
}

fn paths_of_calls(site: &Website) -> Vec<String> {
    let calls = site.requests().into_iter().filter(|request| request.body.contains("tools/call"));
    calls.map(|request| request.path().to_owned()).collect()
}

#[test]
fn initialize_names_no_revision_in_a_header_and_an_earlier_revision_is_never_probed() {
    let site = Website::serving(|request| match request.header("mcp-protocol-version") {
        "" | "2025-06-18" => plainly(&request.body).unwrap_or_else(done),
        _ => Answer::status(400),
    });
    assert_eq!(work_at(&site.origin).tool_text(), "done");
    for request in site.requests() {
        let expected = if request.body.contains("\"initialize\"") { "" } else { "2025-06-18" };
        assert_eq!(request.header("mcp-protocol-version"), expected, "{request:?}");
    }
}

#[test]
fn a_redirect_within_the_origin_is_followed_once_for_a_connection_and_by_review() {
    in_parallel(&[301, 307], |&status| {
        let site = Website::serving(move |request| match request.path() {
            "/mcp/" => plainly(&request.body).unwrap_or_else(done),
            _ => Answer::status(status).header("location", "/mcp/"),
        });
        let url = format!("{}/mcp", site.origin);
        assert_eq!(work_at(&url).tool_text(), "done");
        assert_eq!(paths_of_calls(&site), ["/mcp/"]);
        assert_has(Installation::with(&[]).run(&format!("review {url}")), &["answered with no credential"]);
    });
}

#[test]
fn a_call_is_sent_on_only_after_a_redirect_that_says_it_was_not_run() {
    in_parallel(&[(308, &["/", "/moved"][..]), (302, &["/"]), (303, &["/"])], |&(status, paths)| {
        let site = Website::serving(move |request| {
            let moved = |_| Answer::status(status).header("location", "/moved");
            let answer = plainly(&request.body);
            if request.path() == "/moved" { answer.unwrap_or_else(done) } else { answer.unwrap_or_else(moved) }
        });
        assert_eq!(work_at(&site.origin).tool_text() == "done", status == 308);
        assert_eq!(paths_of_calls(&site), paths);
    });
}

#[test]
fn another_origin_is_named_and_never_contacted() {
    let other = Website::serving(|request| plainly(&request.body).unwrap_or_else(done));
    let place = format!("{}/mcp?key=hush", other.origin);
    let site = Website::serving(move |request| match request.path() {
        "/moved" => Answer::status(307).header("location", &place),
        "/loop" => Answer::status(307).header("location", "/loop"),
        _ => events(format!("event: endpoint\ndata: {place}\n\n")),
    });
    let pin = |path: &str| Installation::with(&[]).fail(&format!("pin --lock a.lock.json {}{path}", site.origin));
    for path in ["/moved", "/sse"] {
        assert_has(pin(path), &[&format!("{}/mcp, which is another origin", other.origin)]);
    }
    assert_has(pin("/loop"), &["redirects more than 5 times"]);
    assert!(other.requests().is_empty());
}

#[test]
fn an_event_stream_is_read_in_each_of_its_spellings() {
    let spellings = [
        "\u{FEFF}data:@\r\r",
        ": hello\r\nretry: soon\r\n\r\nevent: ping\r\ndata: {}\r\n\r\ndata\r\n\r\nevent: message\r\ndata: @\r\n\r\n",
        "data: 2027\n\ndata:\ndata: @\n: between\ndata: \n\n",
        "data: @",
    ];
    let left = Mutex::new(spellings.to_vec());
    let site = Website::serving(move |request| {
        let streamed = |id| {
            let spelling = left.lock().unwrap().remove(0);
            let response = response(&id, "done");
            let in_lines = response.replace(",\"", ",\r\ndata: \"");
            events(spelling.replace('@', if spelling.contains('\r') { &in_lines } else { &response }))
        };
        plainly(&request.body).unwrap_or_else(streamed)
    });
    let guarded = guarding(Installation::with(&[]), &site.origin, ALLOW_ALL);
    let client = guarded.client("--user amal");
    for spelling in spellings {
        assert_eq!(client.call("work", json!({})).tool_text(), "done", "{spelling:?}");
    }
}

#[test]
fn a_closed_stream_is_resumed_after_its_last_whole_event_and_gives_only_its_own_answer() {
    let call = Mutex::new(Value::Null);
    let site = Website::serving(move |request| {
        let mut call = call.lock().unwrap();
        match request.header("last-event-id") {
            "" => plainly(&request.body).unwrap_or_else(|id| {
                *call = id;
                events("id: one\nretry: 1\ndata:\n\nid: unfinished\ndata: {")
            }),
            "one" => events(format!("id: two\ndata: {}\n\n", response(&json!(999), "another call's"))),
            "two" => events(format!("id: three\ndata: {}\n\n", response(&call, "done"))),
            _ => Answer::status(400),
        }
    });
    assert_eq!(work_at(&site.origin).tool_text(), "done");
    assert_eq!(paths_of_calls(&site).len(), 1);
}

#[test]
fn a_call_whose_stream_cannot_be_resumed_fails_and_is_not_sent_again() {
    in_parallel(&[(404, 1), (503, 5)], |&(status, attempts)| {
        let site = Website::serving(move |request| match request.header("last-event-id") {
            "" => {
                plainly(&request.body).unwrap_or_else(|_| events("id: one\nretry: 1\n\n")).header("mcp-session-id", "s")
            }
            _ => Answer::status(status),
        });
        assert_has(&work_at(&site.origin).json["error"]["message"], &["may have had effect"]);
        let resumed = site.requests().into_iter().filter(|request| request.header("last-event-id") == "one");
        assert_eq!((paths_of_calls(&site).len(), resumed.count()), (1, attempts));
    });
}

#[test]
fn the_stream_of_notifications_is_resumed_and_begun_anew_if_that_is_refused() {
    let site = Website::serving(|request| match (&*request.body, request.header("last-event-id")) {
        ("", "") => events("id: one\n\n"),
        ("", _) => Answer::status(400),
        (body, _) => plainly(body).unwrap_or_else(done),
    });
    let guarded = guarding(Installation::with(&[]), &site.origin, ALLOW_ALL);
    assert_eq!(guarded.client("--user amal").call("work", json!({})).tool_text(), "done");
    wait_until(|| {
        let streams = site.requests().into_iter().filter(|request| request.body.is_empty());
        let resumes = streams.map(|request| request.header("last-event-id") == "one");
        resumes.skip_while(|resumes| !resumes).any(|resumes| !resumes)
    });
}
