//! Both ends of the pipe to a converting process.

use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::converted::Converted;

/// The only argument of a converting process. No command of the program looks like it.
const ARGUMENT: &str = "__convert";
/// Processor time, so that a busy machine withholds nothing.
const MAX_SECONDS: u64 = 60;
const MAX_MEMORY_BYTES: u64 = 2 << 30;
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

/// Where a reference to another document leads. Only the program that asked for the conversion can tell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Link {
    /// With none, the reference is only text.
    pub address: Option<String>,
    /// What it shows if it has no text of its own, in the document's own markup.
    pub title: Option<String>,
    /// The other document is a part of this one.
    pub is_included: bool,
}

/// Why a document was not converted, and so must be withheld.
#[derive(Debug)]
pub struct Failure {
    /// Such as "it is encrypted".
    pub reason: String,
    /// The same bytes would fail again. Otherwise the machine may have been at fault.
    pub is_lasting: bool,
}

impl Failure {
    fn lasting(reason: String) -> Self {
        Self { reason, is_lasting: true }
    }

    fn passing(reason: String) -> Self {
        Self { reason, is_lasting: false }
    }
}

/// What a converting process sends: any number of questions, and then its result.
#[derive(Serialize, Deserialize)]
enum Message {
    WhereIs(String),
    Done(Result<Converted, String>),
}

type Perform<J> = fn(J) -> Result<Converted, String>;

pub(crate) fn work_if_asked<J: DeserializeOwned>(perform: Perform<J>) -> Option<ExitCode> {
    if std::env::args_os().nth(1)? != ARGUMENT {
        return None;
    }
    let is_finished = work(perform).is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof);
    Some(if is_finished { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn work<J: DeserializeOwned>(perform: Perform<J>) -> io::Result<()> {
    // The lower limit sends a signal that names the cause.
    limit(Resource::Cpu, MAX_SECONDS, MAX_SECONDS + 1)?;
    limit(Resource::Core, 0, 0)?;
    limit(Resource::Nofile, 0, 0)?;
    // macOS has no limit that counts mapped memory.
    if cfg!(target_os = "linux") {
        limit(Resource::Data, MAX_MEMORY_BYTES, MAX_MEMORY_BYTES)?;
    }
    // It ends when its input does.
    loop {
        let job = receive(&mut io::stdin().lock())?;
        let result = perform(job);
        send(&mut io::stdout().lock(), &Message::Done(result))?;
    }
}

/// A lower limit that the operator has set stays, since no process may raise it.
fn limit(resource: Resource, current: u64, maximum: u64) -> io::Result<()> {
    let inherited = getrlimit(resource);
    let lower = |own: u64, inherited: Option<u64>| Some(inherited.map_or(own, |inherited| inherited.min(own)));
    let (current, maximum) = (lower(current, inherited.current), lower(maximum, inherited.maximum));
    Ok(setrlimit(resource, Rlimit { current, maximum })?)
}

/// For the converting process. If the pipe is broken, nobody is waiting for its result either.
pub(crate) fn ask_for_link(reference: &str) -> Link {
    let sent = send(&mut io::stdout().lock(), &Message::WhereIs(reference.to_owned()));
    sent.and_then(|()| receive(&mut io::stdin().lock())).unwrap_or_default()
}

/// Processes that convert one document after another, since a parser can take longer to start than to read a page.
/// They end when this is dropped.
#[derive(Default)]
pub struct Processes {
    idle: Mutex<Vec<Process>>,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.end();
    }
}

impl Process {
    /// It stops by itself once its pipes are closed.
    fn end(&mut self) -> io::Result<ExitStatus> {
        drop((self.0.stdin.take(), self.0.stdout.take()));
        self.0.wait()
    }
}

impl Processes {
    pub(crate) fn run(
        &self,
        job: &impl Serialize,
        link_to: &mut dyn FnMut(&str) -> Link,
    ) -> Result<Converted, Failure> {
        let used = self.idle().pop();
        // Earlier documents have spent some of its limits, so only a new process shows that this one is at fault.
        if let Some(mut process) = used
            && let Ok(result) = converse(&mut process.0, job, link_to)
        {
            self.idle().push(process);
            return result.map_err(Failure::lasting);
        }
        let unstarted = |error| Failure::passing(format!("no process could be started to read it ({error})"));
        let mut process = Process(start().map_err(unstarted)?);
        match converse(&mut process.0, job, link_to) {
            Ok(result) => {
                self.idle().push(process);
                result.map_err(Failure::lasting)
            }
            Err(error) => {
                let lost = |error| Failure::passing(format!("the process that read it was lost ({error})"));
                let status = process.end().map_err(lost)?;
                Err(cause_of(status, &error))
            }
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Process>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn start() -> io::Result<Child> {
    // It stays this very program, even after an upgrade has replaced the file.
    let program = if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    #[expect(clippy::disallowed_methods, reason = "it is a copy of this program, which runs nothing from the source")]
    let mut command = Command::new(program);
    command.arg(ARGUMENT).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
}

fn converse(
    child: &mut Child,
    job: &impl Serialize,
    link_to: &mut dyn FnMut(&str) -> Link,
) -> io::Result<Result<Converted, String>> {
    let (input, output) = child.stdin.as_mut().zip(child.stdout.as_mut()).ok_or(io::ErrorKind::BrokenPipe)?;
    send(input, job)?;
    loop {
        match receive(output)? {
            Message::WhereIs(reference) => send(input, &link_to(&reference))?,
            Message::Done(result) => return Ok(result),
        }
    }
}

fn cause_of(status: ExitStatus, error: &io::Error) -> Failure {
    if error.kind() == io::ErrorKind::FileTooLarge {
        Failure::lasting(format!("it comes to more than {} MiB; split it", MAX_MESSAGE_BYTES >> 20))
    } else if status.signal() == Some(Signal::XCPU.as_raw()) {
        Failure::lasting(format!("reading it takes more than {MAX_SECONDS} seconds; it is damaged, or must be split"))
    } else if status.signal().is_some() {
        let most = MAX_MEMORY_BYTES >> 30;
        Failure::passing(format!("it is damaged, is nested too deeply, or needs more than {most} GiB of memory"))
    } else {
        Failure::passing("it is damaged; save it again".to_owned())
    }
}

fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    pipe.write_all(&(bytes.len() as u64).to_le_bytes())?;
    pipe.write_all(&bytes)?;
    pipe.flush()
}

fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    pipe.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_MESSAGE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = vec![0; length as usize];
    pipe.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
