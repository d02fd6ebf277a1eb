//! Saying how far long work has come: a bar on a terminal, and otherwise a line now and then.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use scopewell_page::Progress;

/// Until someone would wonder.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const BAR_PERIOD: Duration = Duration::from_millis(200);
const BAR_WIDTH: usize = 24;
const ERASE_LINE: &str = "\x1b[K";

/// Shows `progress` while `work` runs, unless that is soon over.
pub(crate) fn showing<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    let (working, done) = channel::<()>();
    let has_bar = stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|kind| kind != "dumb");
    std::thread::scope(|scope| {
        scope.spawn(move || if has_bar { draw_bar(progress, &done) } else { write_lines(progress, &done) });
        let value = work();
        drop(working);
        value
    })
}

fn write_lines(progress: &Progress, done: &Receiver<()>) {
    let mut pause = FIRST_PAUSE;
    while goes_on(done, pause) {
        tracing::info!("{progress}");
        pause = LONGEST_PAUSE.min(pause + pause / 8);
    }
}

fn draw_bar(progress: &Progress, done: &Receiver<()>) {
    if !goes_on(done, FIRST_PAUSE) {
        return;
    }
    loop {
        let filled = progress.share_done().map(|share| "#".repeat((share * BAR_WIDTH as f64) as usize));
        let bar = filled.map(|filled| format!("[{filled:BAR_WIDTH$}] ")).unwrap_or_default();
        let _ = write!(stderr(), "{ERASE_LINE}{bar}{progress}\r");
        if !goes_on(done, BAR_PERIOD) {
            break;
        }
    }
    let _ = write!(stderr(), "{ERASE_LINE}");
}

fn goes_on(done: &Receiver<()>, pause: Duration) -> bool {
    done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout)
}
