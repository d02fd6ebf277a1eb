//! A server that runs as a child process. It and all that it starts end when this is dropped.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Stdio;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdout, Command};
use tokio::sync::mpsc;

use crate::received::gather;
use crate::{ClientError, Received};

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

type Sender = mpsc::Sender<Result<Received, ClientError>>;
/// By request id, each with whether it may be asked questions. `None` once the process has ended.
type Routes = Arc<Mutex<Option<BTreeMap<u64, (Sender, bool)>>>>;

pub(crate) struct Child {
    process: tokio::process::Child,
    input: mpsc::Sender<Vec<u8>>,
    routes: Routes,
}

pub(crate) struct Route {
    pub(crate) messages: mpsc::Receiver<Result<Received, ClientError>>,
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
            (Arc::new(Mutex::new(Some(BTreeMap::new()))), mpsc::channel::<Vec<u8>>(BACKLOG));
        // One writer, so that a request that is given up cannot leave half a line.
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await
                && stdin.write_all(&line).await.is_ok()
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
        let (input, line) = (self.input.clone(), line_of(message));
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
        if let Some(group) = self.id() {
            let _ = kill_process_group(group, signal);
        }
    }

    /// Whether a signal has suspended it.
    pub(crate) fn is_stopped(&self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.id().is_some_and(|id| matches!(waitid(WaitId::Pid(id), options), Ok(Some(_))))
    }

    /// It has not been waited for, so its id cannot yet be another process's.
    fn id(&self) -> Option<Pid> {
        Pid::from_raw(self.process.id()?.try_into().ok()?)
    }
}

async fn read(stdout: ChildStdout, routes: Routes, input: mpsc::WeakSender<Vec<u8>>, max_bytes: usize) {
    let mut stdout = BufReader::new(stdout);
    let end = loop {
        let line = match read_line(&mut stdout, max_bytes).await {
            Ok(line) => line,
            Err(end) => break end,
        };
        // Some servers print banners on their standard output.
        let Some(message) = Received::parse(line).ok().filter(|message| message.json().is_object()) else { continue };
        if let (Some(id), Some("ping")) = (&message.id, message.method.as_deref()) {
            let answer = scopewell_mcp::framing::answer(Some(id), Ok(serde_json::json!({})));
            let _ = input.upgrade().map(|input| input.try_send(line_of(&answer)));
        } else if let Some(route) = destination(&message, &routes) {
            if message.method.is_some() {
                let _ = route.try_send(Ok(message));
            } else {
                let _ = route.send(Ok(message)).await;
            }
        }
    };
    for (route, _) in routes.lock().take().unwrap_or_default().into_values() {
        let _ = route.try_send(Err(end.clone()));
    }
}

async fn read_line(stdout: &mut BufReader<ChildStdout>, max_bytes: usize) -> Result<Vec<u8>, ClientError> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        let arrived = stdout.fill_buf().await.map_err(|_| ClientError::Ended)?;
        let Some(part) = arrived.split_inclusive(|byte| *byte == b'\n').next() else {
            return if line.is_empty() { Err(ClientError::Ended) } else { Ok(line) };
        };
        let length = part.len();
        if line.len() + length > max_bytes {
            return Err(ClientError::TooLarge(max_bytes));
        }
        gather(&mut line, part, max_bytes);
        stdout.consume(length);
    }
    Ok(line)
}

fn line_of(message: &Value) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

/// Stdio does not say which request a question or a log line is about, so it goes to the newest tool call.
fn destination(message: &Received, routes: &Routes) -> Option<Sender> {
    let at = |path: &[&str]| message.json().at(path);
    let named = match message.method.as_deref() {
        None => message.id.as_ref()?.as_u64(),
        Some("notifications/progress") => at(&["params", "progressToken"])?.source().parse().ok(),
        Some(_) if let Some(id) = at(&["params", "_meta", "io.modelcontextprotocol/subscriptionId"]) => {
            id.source().parse().ok()
        }
        Some(method) => {
            let is_about_call = message.id.is_some() || method == "notifications/message";
            let routes = routes.lock();
            let routes = routes.as_ref()?;
            let newest = routes.values().rfind(|(_, takes_questions)| is_about_call && *takes_questions);
            return newest.or(routes.get(&UNSOLICITED)).map(|(route, _)| route.clone());
        }
    };
    routes.lock().as_ref()?.get(&named?).map(|(route, _)| route.clone())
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
