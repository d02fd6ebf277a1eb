//! A server that runs as a child process. It and all that it starts end when this is dropped.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Stdio;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdout, Command};
use tokio::sync::mpsc;

use crate::ClientError;

const BACKLOG: usize = 1024;
const PARTING_TIME: std::time::Duration = std::time::Duration::from_secs(1);
/// The route for messages that belong to no request.
pub(crate) const UNSOLICITED: u64 = 0;
/// What any program needs in order to start. None of them is a secret.
const USUAL_VARIABLES: [&str; 6] = ["PATH", "HOME", "LANG", "TMPDIR", "USER", "SHELL"];

#[derive(Clone, Debug)]
pub struct Program {
    pub command: Vec<OsString>,
    /// Besides the usual few. With `None` it has this process's whole environment.
    pub environment: Option<Vec<(String, String)>>,
    pub folder: Option<std::path::PathBuf>,
    /// Its standard error is dropped, and not shown with this process's.
    pub is_quiet: bool,
}

type Sender = mpsc::Sender<Result<Value, ClientError>>;
/// By request id, each with whether it may be asked questions. `None` once the process has ended.
type Routes = Arc<Mutex<Option<BTreeMap<u64, (Sender, bool)>>>>;

pub(crate) struct Child {
    process: tokio::process::Child,
    input: mpsc::Sender<String>,
    routes: Routes,
}

pub(crate) struct Route {
    pub(crate) messages: mpsc::Receiver<Result<Value, ClientError>>,
    id: u64,
    routes: Routes,
}

impl Child {
    #[expect(clippy::disallowed_methods, reason = "this is the command that an operator named")]
    pub(crate) fn start(program: &Program, max_bytes: usize) -> Result<Self, ClientError> {
        let name = program.command.first().cloned().unwrap_or_default();
        let mut command = Command::new(&name);
        command
            .args(program.command.iter().skip(1))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(if program.is_quiet { Stdio::null() } else { Stdio::inherit() })
            .process_group(0)
            .kill_on_drop(true);
        program.folder.iter().for_each(|folder| {
            command.current_dir(folder);
        });
        if let Some(named) = &program.environment {
            command
                .env_clear()
                .envs(USUAL_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
                .envs(named.iter().cloned());
        }
        let mut process = command.spawn().map_err(|error| ClientError::Start {
            program: name.to_string_lossy().into_owned(),
            cause: error.to_string(),
        })?;
        let (mut stdin, stdout) = process.stdin.take().zip(process.stdout.take()).ok_or(ClientError::Ended)?;
        let (routes, (input, mut lines)) =
            (Arc::new(Mutex::new(Some(BTreeMap::new()))), mpsc::channel::<String>(BACKLOG));
        // One writer, so that a request that is given up cannot leave half a line.
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await
                && stdin.write_all(line.as_bytes()).await.is_ok()
            {}
        });
        tokio::spawn(read(stdout, Arc::clone(&routes), input.downgrade(), max_bytes));
        Ok(Self { process, input, routes })
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.routes.lock().is_some()
    }

    pub(crate) fn route(&self, id: u64, takes_questions: bool) -> Result<Route, ClientError> {
        let (sender, messages) = mpsc::channel(BACKLOG);
        self.routes.lock().as_mut().ok_or(ClientError::Ended)?.insert(id, (sender, takes_questions));
        Ok(Route { messages, id, routes: Arc::clone(&self.routes) })
    }

    /// It borrows nothing, so it can outlive a caller's hold on the connection.
    pub(crate) fn write(&self, message: &Value) -> impl Future<Output = Result<(), ClientError>> + use<> {
        let (input, line) = (self.input.clone(), format!("{message}\n"));
        async move { input.send(line).await.map_err(|_| ClientError::Ended) }
    }

    /// Asks the process and all that it started to end, and after a moment ends them.
    pub(crate) async fn stop(&self) {
        self.signal(Signal::TERM);
        let asked = std::time::Instant::now();
        while self.is_alive() && asked.elapsed() < PARTING_TIME {
            tokio::time::sleep(PARTING_TIME / 50).await;
        }
        self.signal(Signal::KILL);
    }

    fn signal(&self, signal: Signal) {
        // It has not been waited for, so its id cannot yet be another process's.
        if let Some(group) = self.process.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, signal);
        }
    }
}

async fn read(stdout: ChildStdout, routes: Routes, input: mpsc::WeakSender<String>, max_bytes: usize) {
    let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
    let end = loop {
        line.clear();
        match (&mut stdout).take(max_bytes as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => break ClientError::Ended,
            Ok(length) if length > max_bytes => break ClientError::TooLarge(max_bytes),
            Ok(_) => {}
        }
        // Some servers print banners on their standard output.
        let Ok(message @ Value::Object(_)) = serde_json::from_slice(&line) else { continue };
        match (
            message.get("id").filter(|_| message.get("method").is_some_and(|method| method == "ping")),
            destination(&message, &routes),
        ) {
            (Some(id), _) => drop(input.upgrade().map(|input| {
                input.try_send(format!("{}\n", scopewell_mcp::framing::answer(Some(id), Ok(serde_json::json!({})))))
            })),
            (_, Some(route)) if message.get("method").is_some() => drop(route.try_send(Ok(message)).is_ok()),
            (_, Some(route)) => drop(route.send(Ok(message)).await),
            (_, None) => {}
        }
    };
    for (route, _) in routes.lock().take().unwrap_or_default().into_values() {
        let _ = route.try_send(Err(end.clone()));
    }
}

/// Stdio does not say which request a question or a log line is about, so it goes to the newest tool call.
fn destination(message: &Value, routes: &Routes) -> Option<Sender> {
    let routes = routes.lock();
    let routes = routes.as_ref()?;
    let named = match message.get("method").and_then(Value::as_str) {
        None => message.get("id"),
        Some("notifications/progress") => message.pointer("/params/progressToken"),
        Some(_) if let Some(id) = message.pointer("/params/_meta/io.modelcontextprotocol~1subscriptionId") => Some(id),
        Some(method) => {
            let is_about_call = message.get("id").is_some() || method == "notifications/message";
            let newest = routes.values().rfind(|(_, takes_questions)| is_about_call && *takes_questions);
            return newest.or(routes.get(&UNSOLICITED)).map(|(route, _)| route.clone());
        }
    };
    routes.get(&named?.as_u64()?).map(|(route, _)| route.clone())
}

impl Drop for Route {
    fn drop(&mut self) {
        self.routes.lock().as_mut().map(|routes| routes.remove(&self.id));
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
