//! A server that runs as a child process. It and all that it starts end when this is dropped.

use std::ffi::OsString;
use std::os::fd::{AsFd, OwnedFd};
use std::process::Stdio;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdout, Command};
use tokio::sync::mpsc;

use crate::ClientError;
use crate::received::gather;
use crate::routes::{BACKLOG, Routes};

const PARTING_TIME: std::time::Duration = std::time::Duration::from_secs(1);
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

pub(crate) struct Child {
    process: tokio::process::Child,
    input: mpsc::Sender<Vec<u8>>,
    /// Its standard input, only to see how much waits there.
    pipe: Option<OwnedFd>,
    pub(crate) routes: Routes,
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
        let pipe = stdin.as_fd().try_clone_to_owned().ok();
        let routes = Routes::default();
        let (input, mut lines) = mpsc::channel::<Vec<u8>>(BACKLOG);
        // One writer, so that a request that is given up cannot leave half a line.
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await
                && stdin.write_all(&line).await.is_ok()
            {}
        });
        tokio::spawn(read(stdout, routes.clone(), input.downgrade(), max_bytes));
        Ok(Self { process, input, pipe, routes })
    }

    /// Whether it has yet to read what it was sent. Where the system cannot tell, it has not.
    pub(crate) fn has_unread_input(&self) -> bool {
        self.pipe.as_ref().is_some_and(|pipe| rustix::io::ioctl_fionread(pipe).is_ok_and(|bytes| bytes > 0))
    }

    /// It borrows nothing, so it can outlive a caller's hold on the connection.
    pub(crate) fn write(&self, message: Vec<u8>) -> impl Future<Output = Result<(), ClientError>> + use<> {
        let input = self.input.clone();
        async move { input.send(line_of(message)).await.map_err(|_| ClientError::Ended) }
    }

    /// Asks the process and all that it started to end, and after a moment ends them.
    pub(crate) async fn stop(&self) {
        self.signal(Signal::TERM);
        let asked = std::time::Instant::now();
        while self.routes.is_open() && asked.elapsed() < PARTING_TIME {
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
        if let (Some(answer), Some(input)) = (routes.deliver(line).await, input.upgrade()) {
            let _ = input.try_send(line_of(answer.to_string().into()));
        }
    };
    routes.end(end);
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

fn line_of(mut message: Vec<u8>) -> Vec<u8> {
    message.push(b'\n');
    message
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
