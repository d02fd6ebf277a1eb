//! An open stream of notifications, in either era.

use std::io::{BufRead, BufReader};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Client, MODERN};

pub(crate) struct Stream(Receiver<Value>);

impl Client {
    /// The same client, in a session of the older era.
    pub(crate) fn in_session(&self) -> Self {
        let begun =
            self.request("initialize", json!({"protocolVersion": self.revision, "capabilities": self.capabilities}));
        assert!(!begun.header("mcp-session-id").is_empty(), "{begun:?}");
        self.header("mcp-session-id", begun.header("mcp-session-id"))
    }

    /// Subscribes to these pages, which must be the reader's, and to the list.
    pub(crate) fn listen(&self, uris: &[&str]) -> Stream {
        self.listen_expecting(uris, json!({"resourcesListChanged": true, "resourceSubscriptions": uris}))
    }

    /// The same, at a server that announces no changes to its list of resources.
    pub(crate) fn listen_without_list(&self, uris: &[&str]) -> Stream {
        self.listen_expecting(uris, json!({"resourceSubscriptions": uris}))
    }

    fn listen_expecting(&self, uris: &[&str], agreed: Value) -> Stream {
        if self.revision != MODERN {
            let session = self.in_session();
            uris.iter().for_each(|uri| drop(session.result("resources/subscribe", json!({"uri": uri}))));
            return session.open_stream("GET", b"").unwrap();
        }
        let filter = json!({"resourcesListChanged": true, "resourceSubscriptions": uris});
        let stream = self.try_listen(&filter).unwrap();
        assert_eq!(stream.next().unwrap()["params"]["notifications"], agreed);
        stream
    }

    pub(crate) fn try_listen(&self, filter: &Value) -> Result<Stream, u16> {
        let (client, body) = self.prepare("subscriptions/listen", json!({"notifications": filter}));
        client.open_stream("POST", body.as_bytes())
    }

    /// A tool call whose reply is a stream.
    pub(crate) fn begin_call(&self, params: Value) -> Stream {
        let (client, body) = self.prepare("tools/call", params);
        client.open_stream("POST", body.as_bytes()).unwrap()
    }

    /// Sends a notification or a response.
    pub(crate) fn tell(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        assert_eq!(self.send("POST", message.to_string().as_bytes()).unwrap().status, 202);
    }

    /// Calls a tool, and answers each question with `answer`. Gives the last response and the questions.
    pub(crate) fn converse(
        &self,
        tool: &str,
        arguments: Value,
        answer: impl Fn(&Value) -> Value,
    ) -> (Value, Vec<Value>) {
        let (mut params, mut questions) = (json!({"name": tool, "arguments": arguments}), Vec::new());
        if self.revision == MODERN {
            loop {
                let reply = self.request("tools/call", params.clone()).json;
                let Some(asked) = reply["result"]["inputRequests"].as_object() else { return (reply, questions) };
                questions.extend(asked.values().cloned());
                params["inputResponses"] =
                    asked.iter().map(|(key, question)| (key.clone(), answer(question))).collect();
                params["requestState"] = reply["result"]["requestState"].clone();
            }
        }
        let (client, body) = self.prepare("tools/call", params);
        let lines = BufReader::new(client.begin("POST", body.as_bytes()).unwrap().into_body().into_reader()).lines();
        for message in
            lines.filter_map(|line| serde_json::from_str::<Value>(line.unwrap().trim_start_matches("data: ")).ok())
        {
            if message["method"].is_null() {
                return (message, questions);
            }
            self.tell(json!({"id": message["id"], "result": answer(&message)}));
            questions.push(message);
        }
        panic!("the stream ended with no response")
    }

    pub(crate) fn open_stream(&self, method: &str, body: &[u8]) -> Result<Stream, u16> {
        let response = self.begin(method, body).unwrap();
        if response.headers().get("content-type").is_none_or(|media_type| media_type != "text/event-stream") {
            return Err(response.status().as_u16());
        }
        let (sender, messages) = channel();
        let lines = BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok);
        std::thread::spawn(move || {
            lines
                .filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
                .try_for_each(|message| sender.send(message))
        });
        Ok(Stream(messages))
    }
}

impl Stream {
    /// The next message, or `None` once the server has closed it. The deadline only ends a test that would hang.
    #[track_caller]
    pub(crate) fn next(&self) -> Option<Value> {
        let next = self.0.recv_timeout(Duration::from_secs(60));
        assert_ne!(next, Err(RecvTimeoutError::Timeout), "the stream is still open, and silent");
        next.ok()
    }

    /// The next notification's URI, or its method if it has none.
    #[track_caller]
    pub(crate) fn next_subject(&self) -> String {
        let message = self.next().expect("the stream is open");
        message["params"]["uri"].as_str().or(message["method"].as_str()).unwrap().to_owned()
    }
}
