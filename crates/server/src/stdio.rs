//! One message a line, on standard input and output.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::{Arc, Once};

use scopewell_gate::{Backend, Caller, Failure, Gate, Incoming, Messages, Sender};
use scopewell_mcp::Body;
use scopewell_problem::Problem;
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Stdout};
use tokio::sync::Mutex;
use tokio::task::{AbortHandle, JoinSet};

use crate::node::Node;
use crate::oversized::Outline;

/// For the calls that are in flight when the input ends.
const PARTING_TIME: std::time::Duration = std::time::Duration::from_secs(10);
const UNAUTHORIZED: u16 = 401;

#[derive(Clone)]
struct Connection {
    gate: Arc<Gate>,
    backend: Arc<dyn Backend>,
    caller: Caller,
    name: String,
    session: Option<String>,
    output: Arc<Mutex<Stdout>>,
}

/// Serves until the client closes either stream, or `stop` completes.
pub async fn serve_stdio(node: &Node, caller: Caller, stop: impl Future<Output = ()>) -> Result<(), Problem> {
    let mut connection = Connection {
        gate: Arc::clone(&node.gate),
        backend: node.main_backend(),
        caller,
        name: scopewell_store::random_id("stdio")?,
        session: None,
        output: Arc::new(Mutex::new(tokio::io::stdout())),
    };
    let served = tokio::select! {
        served = connection.exchange() => served,
        () = stop => Ok(()),
    };
    if connection.session.is_some() {
        node.gate.handle(connection.incoming(Ok(Body::EndSession))).await;
    }
    node.close().await;
    match served {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Problem::new(
            format!("standard input or output failed: {error}"),
            "let an MCP client start this command",
        )),
        _ => Ok(()),
    }
}

impl Connection {
    async fn exchange(&mut self) -> std::io::Result<()> {
        let mut input = BufReader::new(tokio::io::stdin());
        let mut line = Vec::new();
        let mut streams = JoinSet::new();
        // Each stream under the id of the request that opened it.
        let mut opened_by = HashMap::<String, AbortHandle>::new();
        let mut calls = JoinSet::new();
        let most = Incoming::most_bytes(&*self.backend);
        while read_bounded(&mut input, &mut line, most).await? {
            if is_cut_short(&line, most) {
                self.refuse_oversized(&mut input, &mut line, most).await?;
                continue;
            } else if line.trim_ascii().is_empty() {
                continue;
            }
            let outgoing = self.gate.handle(self.incoming(Ok(Body::Message(&line)))).await;
            if outgoing.status == UNAUTHORIZED && matches!(self.caller, Caller::Key { .. }) {
                warn_of_key();
            }
            let field = |pointer| serde_json::from_slice::<Value>(&line).ok()?.pointer(pointer).map(Value::to_string);
            if outgoing.answers_notification {
                if let Some(cancelled) = field("/params/requestId").and_then(|id| opened_by.remove(&id)) {
                    cancelled.abort();
                }
            } else if let Some(reply) = outgoing.body {
                self.write(reply).await?;
            }
            while streams.try_join_next().is_some() {}
            while calls.try_join_next().is_some() {}
            opened_by.retain(|_, stream| !stream.is_finished());
            let (id, started) = match (outgoing.stream, outgoing.begun_session) {
                (Some(stream), _) => {
                    let tasks = if stream.ends_in_reply { &mut calls } else { &mut streams };
                    let started = tasks.spawn(self.clone().forward(stream));
                    // A batch has no id. Its calls are cancelled through the gate.
                    let Some(id) = field("/id") else { continue };
                    (id, started)
                }
                (None, Some(session)) => {
                    self.session = Some(session);
                    (String::new(), streams.spawn(self.clone().follow_session()))
                }
                (None, None) => continue,
            };
            if let Some(replaced) = opened_by.insert(id, started) {
                replaced.abort();
            }
        }
        let _ = tokio::time::timeout(PARTING_TIME, async { while calls.join_next().await.is_some() {} }).await;
        Ok(())
    }

    /// Reads the rest of a message of which `line` is the start.
    async fn refuse_oversized(
        &self,
        input: &mut (impl AsyncBufRead + Unpin),
        line: &mut Vec<u8>,
        most: usize,
    ) -> std::io::Result<()> {
        let mut outline = Outline::default();
        outline.read(line);
        while is_cut_short(line, most) {
            read_bounded(input, line, most).await?;
            outline.read(line);
        }
        match self.gate.handle(self.incoming(Err(Failure::TooLarge(most)))).await.body {
            Some(refusal) => self.write(outline.address(refusal)).await,
            None => Ok(()),
        }
    }

    fn incoming<'a>(&'a self, body: Result<Body<'a>, Failure>) -> Incoming<'a> {
        Incoming {
            sender: Sender::Claimed(self.caller.clone()),
            connection: Some(&self.name),
            session: self.session.as_deref(),
            backend: Some(Arc::clone(&self.backend)),
            headers: None,
            body,
        }
    }

    async fn write(&self, message: String) -> std::io::Result<()> {
        let mut output = self.output.lock().await;
        output.write_all((message + "\n").as_bytes()).await?;
        output.flush().await
    }

    async fn forward(self, mut messages: Messages) -> std::io::Result<()> {
        while let Some(message) = messages.next().await {
            self.write(message).await?;
        }
        if let Some(farewell) = messages.farewell { self.write(farewell).await } else { Ok(()) }
    }

    /// Does what an HTTP client of the older era does itself: opens the session's stream, and again when it closes.
    async fn follow_session(self) -> std::io::Result<()> {
        while let Some(stream) = self.gate.handle(self.incoming(Ok(Body::OpenSessionStream))).await.stream {
            self.clone().forward(stream).await?;
        }
        Ok(())
    }
}

/// A client may show its user nothing but that the server failed.
fn warn_of_key() {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        tracing::warn!(
            "the key in SCOPEWELL_KEY is unknown, expired or revoked in this data folder, so every request is \
             refused; if your client passes it on for another server, add --no-key"
        );
    });
}

fn is_cut_short(line: &[u8], most: usize) -> bool {
    line.len() > most && !line.ends_with(b"\n")
}

/// Reads a line, or the next part of one that is too long. False at the end of the input.
async fn read_bounded(
    input: &mut (impl AsyncBufRead + Unpin),
    line: &mut Vec<u8>,
    most: usize,
) -> std::io::Result<bool> {
    line.clear();
    Ok(input.take(most as u64 + 1).read_until(b'\n', line).await? > 0)
}
