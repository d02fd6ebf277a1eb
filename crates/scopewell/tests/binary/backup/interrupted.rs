//! A backup or restore that does not reach its end.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::harness::*;

fn installation() -> Installation {
    let installation = Installation::on(None, &HANDBOOK);
    installation.run("publish handbook --project handbook");
    installation.run("backup whole");
    succeed(installation.program("mkdir").args(["temporary", "backups"]));
    installation
}

/// The signals are as a terminal has them, however the tests were started.
fn command(installation: &Installation, signals: &str, line: &str) -> Command {
    let mut command = installation.program("env");
    command.args([signals, env!("CARGO_BIN_EXE_scopewell")]).args(line.split(' '));
    command.env("TMPDIR", installation.path("temporary")).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn entries(installation: &Installation, folder: &str) -> usize {
    installation.path(folder).read_dir().unwrap().count()
}

/// It reads the backup from a pipe, so it goes on only when that is closed.
fn begin_restore(installation: &Installation, signals: &str, data: &str) -> Process {
    let mut restore = command(installation, signals, &format!("restore /dev/stdin --data {data}"));
    let mut process = Process(restore.stdin(Stdio::piped()).spawn().unwrap());
    process.0.stdin.as_mut().unwrap().write_all(&std::fs::read(installation.path("whole")).unwrap()).unwrap();
    process
}

fn send(signal: &str, process: &Process) {
    succeed(Command::new("kill").args(["-s", signal, &process.0.id().to_string()]));
}

fn end_with(signal: &str, mut process: Process) -> Option<i32> {
    send(signal, &process);
    wait_until(|| process.0.try_wait().unwrap().is_some());
    process.0.wait().unwrap().code()
}

#[test]
fn a_signal_leaves_no_copy_of_the_data() {
    let installation = installation();
    for (signal, code) in [("INT", 130), ("TERM", 143), ("HUP", 129)] {
        let restore = begin_restore(&installation, "--default-signal", "new");
        assert_eq!(entries(&installation, "temporary"), 1);
        assert_eq!(end_with(signal, restore), Some(code));
        assert_eq!(entries(&installation, "temporary"), 0);

        let writer = installation.database();
        writer.execute_batch("BEGIN IMMEDIATE").unwrap();
        let backup = Process(command(&installation, "--default-signal", "backup backups/monday").spawn().unwrap());
        wait_until(|| entries(&installation, "backups") == 1);
        assert_eq!(end_with(signal, backup), Some(code));
        assert_eq!(entries(&installation, "backups"), 0);
    }
}

#[test]
fn the_next_run_clears_what_a_killed_one_left_and_not_what_a_running_one_has() {
    let installation = installation();
    let mut running = begin_restore(&installation, "--ignore-signal=HUP", "first");
    end_with("KILL", begin_restore(&installation, "--default-signal", "second"));
    assert_eq!(entries(&installation, "temporary"), 2);
    succeed(&mut command(&installation, "--default-signal", "restore whole --data second"));
    assert_eq!(entries(&installation, "temporary"), 1);
    // As under nohup.
    send("HUP", &running);
    drop(running.0.stdin.take());
    assert!(running.0.wait().unwrap().success());
    assert_eq!(entries(&installation, "temporary"), 0);

    let writer = installation.database();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let backup = Process(command(&installation, "--default-signal", "backup backups/monday").spawn().unwrap());
    wait_until(|| entries(&installation, "backups") == 1);
    end_with("KILL", backup);
    drop(writer);
    assert_eq!(entries(&installation, "backups"), 1);
    installation.run("backup backups/monday");
    assert!(entries(&installation, "backups") == 1 && installation.path("backups/monday").exists());
}
