//! Both ends of the pipe to a converting process.

use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};

use rustix::process::{Resource, Rlimit, Signal, setrlimit};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::converted::Converted;
use crate::job::Job;

/// The only argument of a converting process. No command of the program looks like it.
const ARGUMENT: &str = "__convert";
/// Processor time, so that a busy machine withholds nothing.
const MAX_SECONDS: u64 = 60;
const MAX_MEMORY_BYTES: u64 = 2 << 30;
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

/// Does this process's whole work, if it was started to convert a document.
///
/// A program that calls [`Job::convert`] starts copies of itself, so it must call this first in `main`.
pub fn convert_if_asked() -> Option<ExitCode> {
    if std::env::args_os().nth(1)? != ARGUMENT {
        return None;
    }
    Some(if answer().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn answer() -> io::Result<()> {
    let limit = |resource, current, maximum| setrlimit(resource, Rlimit { current, maximum });
    // The lower limit sends a signal that names the cause.
    limit(Resource::Cpu, Some(MAX_SECONDS), Some(MAX_SECONDS + 1))?;
    limit(Resource::Core, Some(0), Some(0))?;
    limit(Resource::Nofile, Some(0), Some(0))?;
    // macOS has no limit that counts mapped memory.
    if cfg!(target_os = "linux") {
        limit(Resource::Data, Some(MAX_MEMORY_BYTES), Some(MAX_MEMORY_BYTES))?;
    }
    let job: Job = receive(&mut io::stdin().lock())?;
    send(&mut io::stdout().lock(), &job.perform())
}

pub(crate) fn run(job: &Job) -> Result<Converted, String> {
    let mut child = start().map_err(|error| format!("no process could be started to read it ({error})"))?;
    let answer = ask(&mut child, job);
    let status = child.wait().map_err(|error| format!("the process that read it was lost ({error})"))?;
    answer.unwrap_or_else(|error| Err(cause_of(status, &error)))
}

fn start() -> io::Result<Child> {
    // It stays this very program, even after an upgrade has replaced the file.
    let program = if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    #[expect(clippy::disallowed_methods, reason = "it is a copy of this program, which runs nothing from the source")]
    let mut command = Command::new(program);
    command.arg(ARGUMENT).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
}

/// Both pipes are closed when this returns, so the process ends.
fn ask(child: &mut Child, job: &Job) -> io::Result<Result<Converted, String>> {
    let (mut input, mut output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    send(&mut input, job)?;
    receive(&mut output)
}

fn cause_of(status: ExitStatus, error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::FileTooLarge {
        format!("it comes to more than {} MiB; split it", MAX_MESSAGE_BYTES >> 20)
    } else if status.signal() == Some(Signal::XCPU.as_raw()) {
        format!("reading it takes more than {MAX_SECONDS} seconds; it is damaged, or must be split")
    } else if status.signal().is_some() {
        format!("it is damaged, is nested too deeply, or needs more than {} GiB of memory", MAX_MEMORY_BYTES >> 30)
    } else {
        "it is damaged; save it again".to_owned()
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
