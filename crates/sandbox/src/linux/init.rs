//! Process 1 of a sandbox. It confines itself, starts the server, and ends with it.

use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    DumpableBehavior, Pid, Signal, WaitOptions, getpid, kill_process_group, set_dumpable_behavior,
    set_parent_process_death_signal, setsid, wait,
};
use rustix::thread::UnshareFlags;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep_until};

use super::plan::{PLAN_VARIABLE, PROXY_ADDRESS, Plan};
use super::restrictions::{drop_capabilities, limits_unix_sockets, restrict_files, unshare};
use super::step::Step;
use super::{filter, mounts};

const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
/// The gateway cannot see that a signal has suspended a process in here, so init ends it.
const SUSPENDED_TIME: Duration = Duration::from_secs(5);

/// Gives the server's exit code.
pub(super) fn run(plan: &Plan, command: &[OsString]) -> io::Result<u8> {
    // Anywhere else, its signal to every process would reach the user's own.
    if !getpid().is_init() {
        return Err(io::Error::other("only a launcher can start this"));
    }
    confine(plan)?;
    end_with_launcher().step("watch its launcher")?;
    let Some((name, arguments)) = command.split_first() else { return Ok(0) };

    #[expect(clippy::disallowed_methods, reason = "this is the command that an operator named, and it is confined")]
    let mut server = Command::new(name);
    let proxy = format!("http://{PROXY_ADDRESS}");
    server.args(arguments).env_remove(PLAN_VARIABLE).envs(&plan.environment);
    server.envs(PROXY_VARIABLES.map(|name| (name, &proxy))).env("NODE_USE_ENV_PROXY", "1");
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(supervise(server))
}

fn confine(plan: &Plan) -> io::Result<()> {
    // A new session has no terminal, and no process group that reaches outside.
    setsid().step("leave the terminal")?;
    unshare(UnshareFlags::NEWNS | UnshareFlags::NEWIPC | UnshareFlags::NEWUTS | UnshareFlags::NEWCGROUP)
        .step("make mount and IPC namespaces")?;
    // In a user namespace of its own, a process would have every capability again.
    std::fs::write("/proc/sys/user/max_user_namespaces", "0").step("forbid further user namespaces")?;
    mounts::enter(&plan.view)?;
    std::env::set_current_dir(&plan.folder).step("enter its working folder")?;
    drop_capabilities().step("give up capabilities")?;
    restrict_files(&plan.view).step("apply Landlock")?;
    filter::apply(limits_unix_sockets()).step("filter system calls")?;
    // The server could otherwise trace this process, and undo its parent-death signal.
    set_dumpable_behavior(DumpableBehavior::NotDumpable).step("forbid tracing")
}

fn end_with_launcher() -> io::Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    // The launcher has no id in here. If it has ended already, nothing reads standard error.
    let errors = io::stderr();
    match poll(&mut [PollFd::new(&errors, PollFlags::empty())], Some(&Timespec::default()))? {
        0 => Ok(()),
        _ => Err(io::ErrorKind::BrokenPipe.into()),
    }
}

async fn supervise(mut command: Command) -> io::Result<u8> {
    let mut terminations = signal(SignalKind::terminate())?;
    let mut changes = signal(SignalKind::child())?;
    let server = command.spawn().step(format!("start {}", command.get_program().display()))?;
    let server = Pid::from_child(&server);
    let mut deadline = None;
    loop {
        tokio::select! {
            // Process 1's group stands for every other process of its namespace.
            _ = terminations.recv() => drop(kill_process_group(Pid::INIT, Signal::TERM)),
            _ = changes.recv() => {}
            () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {
                return Err(io::Error::other("a signal has suspended the server, so it is ended"));
            }
        }
        // Orphans become this process's children, and are reaped here too.
        while let Some((id, status)) = wait(WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED)? {
            if id != server {
                continue;
            }
            if let Some(code) = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal)) {
                return Ok(code.try_into().unwrap_or(1));
            }
            deadline = status.stopped().then(|| Instant::now() + SUSPENDED_TIME);
        }
    }
}
