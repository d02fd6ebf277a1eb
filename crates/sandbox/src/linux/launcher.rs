//! The process that stays outside. It starts init, is the server's proxy, and ends when the gateway does.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::{Child, ChildStderr, Stdio};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, Signal, getegid, geteuid, getppid, kill_process, pidfd_open};
use rustix::thread::{
    CapabilitySet, UnshareFlags, capabilities, configure_capability_in_ambient_set, set_capabilities,
};
use scopewell_egress::{Destination, Dialler, Policy, Proxy};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use super::loopback;
use super::plan::{PROXY_ADDRESS, Plan, Role};
use super::restrictions::{drop_capabilities, unshare};
use super::step::Step;

/// What init needs in order to mount, to forbid namespaces, and then to give all of these up.
const INIT_CAPABILITIES: [CapabilitySet; 3] =
    [CapabilitySet::SYS_ADMIN, CapabilitySet::SYS_RESOURCE, CapabilitySet::SETPCAP];

/// Gives the server's exit code.
pub(super) fn run(plan: &Plan, command: Vec<OsString>, report: fn(&str)) -> io::Result<u8> {
    let gateway = watch_gateway(plan.gateway).step("watch the gateway")?;
    let hosts = plan.hosts.iter().map(|host| host.parse::<Destination>());
    let policy = Policy::naming(hosts.collect::<Result<Vec<_>, _>>().step("read its hosts")?);
    let name = command.first().cloned().unwrap_or_default();
    let proxy = Proxy::new(Dialler::new(policy), move |error| {
        let help = if error.refused_destination().is_some() { "; name it in the sandbox's hosts" } else { "" };
        report(&format!("{}: {error}{help}", name.display()));
    });
    enter_user_namespace().step("make a user namespace")?;

    // Only this thread enters the new network, so the proxy listens in there and dials from out here.
    let (started, start) = oneshot::channel();
    let (ended, end) = oneshot::channel();
    std::thread::Builder::new().spawn(move || {
        let code = start_init(&command).and_then(|(init, listener)| {
            let _ = started.send((Pid::from_child(&init), listener));
            attend(init)
        });
        let _ = ended.send(code);
    })?;
    drop_capabilities().step("give up capabilities")?;
    // On a thread of its own, since the others can be held up by a full standard error.
    std::thread::Builder::new().spawn(move || end_with(&gateway))?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let code = runtime.block_on(async {
        if let Ok((init, listener)) = start.await {
            listener.set_nonblocking(true)?;
            tokio::spawn(proxy.serve(tokio::net::TcpListener::from_std(listener)?));
            let mut terminations = signal(SignalKind::terminate())?;
            tokio::spawn(async move {
                terminations.recv().await;
                kill_process(init, Signal::TERM)
            });
        }
        end.await.map_err(io::Error::other)?
    });
    // A name that is still being looked up must not hold up the end.
    runtime.shutdown_background();
    code
}

/// A parent-death signal would come when the thread that started this ends, which can be long before the gateway does.
fn watch_gateway(id: u32) -> io::Result<OwnedFd> {
    let is_gateway = |parent: &Pid| parent.as_raw_pid().cast_unsigned() == id;
    let has_ended = || io::Error::other("it has ended");
    let watch = pidfd_open(getppid().filter(is_gateway).ok_or_else(has_ended)?, PidfdFlags::empty())?;
    // While it is still the parent, its id cannot have been given to another process.
    getppid().filter(is_gateway).map(|_| watch).ok_or_else(has_ended)
}

fn end_with(gateway: &OwnedFd) -> ! {
    let _ = retry_on_intr(|| poll(&mut [PollFd::new(gateway, PollFlags::IN)], None));
    std::process::exit(1)
}

/// The ids stay as they are, since programs such as git compare them with a file's owner.
fn enter_user_namespace() -> io::Result<()> {
    let user = geteuid().as_raw();
    let group = getegid().as_raw();
    unshare(UnshareFlags::NEWUSER)?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn start_init(command: &[OsString]) -> io::Result<(Child, TcpListener)> {
    unshare(UnshareFlags::NEWNET | UnshareFlags::NEWPID).step("make network and process namespaces")?;
    loopback::bring_up().step("bring up its loopback")?;
    #[expect(clippy::disallowed_methods, reason = "only the sandbox can reach this, and it leads only to egress")]
    let listener = TcpListener::bind(PROXY_ADDRESS).step("open its proxy")?;
    pass_on_capabilities().step("pass capabilities to its first process")?;
    // The gateway passes on whatever descriptors it was started with.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);

    let mut init = Role::Init.command();
    init.args(command).stderr(Stdio::piped());
    Ok((init.spawn().step("start its first process")?, listener))
}

/// Unless the user is root, they would be lost as init is started.
fn pass_on_capabilities() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    sets.inheritable = INIT_CAPABILITIES.into_iter().collect();
    set_capabilities(None, sets)?;
    for capability in INIT_CAPABILITIES {
        configure_capability_in_ambient_set(capability, true)?;
    }
    Ok(())
}

/// Init is killed when the thread that started it ends, so that thread stays here.
fn attend(mut init: Child) -> io::Result<u8> {
    if let Some(errors) = init.stderr.take() {
        copy_errors(errors);
    }
    Ok(init.wait()?.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
}

/// The server is not given the real standard error, which may be a terminal to read from or a log to empty.
fn copy_errors(mut errors: ChildStderr) {
    let mut buffer = [0; 8 << 10];
    loop {
        match errors.read(&mut buffer) {
            Ok(count @ 1..) => drop(io::stderr().write_all(buffer.split_at(count).0)),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}
