//! A command that works on a copy of the data leaves none behind when a signal ends it.

use std::sync::OnceLock;

use scopewell_problem::Problem;
use scopewell_store::Store;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

/// From now on, those signals end the process with the code that a shell would have given it.
pub(crate) fn clean_up_at_signals() -> Result<(), Problem> {
    static LISTENER: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    match LISTENER.get_or_init(listen) {
        Ok(_) => Ok(()),
        Err(error) => Err(Problem::new(format!("cannot handle signals: {error}"), "allow this process signals")),
    }
}

fn listen() -> std::io::Result<Runtime> {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_io().build()?;
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()] {
        if !is_ignored(kind) {
            let _inside = runtime.enter();
            let mut signals = signal(kind)?;
            runtime.spawn(async move {
                signals.recv().await;
                Store::exit_without_working_copies(128 + kind.as_raw_value())
            });
        }
    }
    Ok(runtime)
}

/// Listening would undo `nohup`. Where the system does not say, a hang-up is left as it is.
fn is_ignored(kind: SignalKind) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.map_or(kind == SignalKind::hangup(), |mask| mask & (1 << (kind.as_raw_value() - 1)) != 0)
}
