//! A bare client of the older era, on a process's standard input and output.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{LEGACY, Process};

pub(crate) struct StdioSession {
    process: Process,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl StdioSession {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut process = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let replies = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let mut session = Self { process, replies, last_id: 0 };
        session.ask("initialize", json!({"protocolVersion": LEGACY, "capabilities": {}}));
        session
    }

    /// The response. The id is written last, as the TypeScript SDK writes it.
    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let request = json!({"method": method, "params": params, "jsonrpc": "2.0", "id": self.last_id});
        self.process.0.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
        let mut messages = self.replies.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let response = messages.find(|message| message["method"].is_null()).unwrap();
        assert_eq!(response["id"], self.last_id, "{response}");
        response
    }
}
