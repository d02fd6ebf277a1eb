//! SQLite when it is locked, on a full disk, and on one that is read-only.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;

/// Its programs see the mounts that `script` makes, for as long as the process lasts.
fn mounting(installation: Installation, script: &str) -> (Installation, Process) {
    let script = format!("{script} && echo mounted && exec cat");
    let mut holder = installation.program("unshare");
    holder.args(["--map-root-user", "--mount", "sh", "-c", &script]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut holder = Process(holder.spawn().unwrap());
    assert_eq!(BufReader::new(holder.0.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "mounted");
    (installation.beside(&holder), holder)
}

fn on_small_disk() -> (Installation, Process) {
    let mounted = mounting(Installation::on(None, &HANDBOOK), "mkdir data && mount -t tmpfs -o size=64m none data");
    mounted.0.run("publish handbook --project handbook");
    mounted
}

fn fill_disk(installation: &Installation) {
    let filled = installation.program("sh").args(["-c", "cat /dev/zero >> data/filler"]).output().unwrap();
    assert_has(String::from_utf8_lossy(&filled.stderr), &["No space"]);
}

fn reserve(installation: &Installation) -> u64 {
    succeed(installation.program("stat").args(["-c", "%s", "data/scopewell.db.reserve"])).parse().unwrap()
}

#[test]
fn a_locked_database_is_not_ready_and_a_command_says_what_it_waits_for() {
    let (installation, server) = handbook_on_sqlite();
    let reader = server.client(&installation.key("--user reader"));
    assert!(reader.opens(BILLING));
    wait_until(|| server.get("/readyz").status == 200);
    let writer = installation.database();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    wait_until(|| server.get("/readyz").status == 503);
    std::thread::scope(|threads| {
        threads.spawn(|| assert!(reader.read(BILLING).status >= 500));
        assert_has(installation.fail("key list"), &["Waiting for another process", "the database is locked"]);
    });
    drop(writer);
    wait_until(|| server.get("/readyz").status == 200);
    assert!(reader.opens(BILLING));
}

#[test]
fn a_wait_for_a_turn_says_whose() {
    let installation = Installation::on(None, &HANDBOOK);
    installation.run("publish handbook --project handbook");
    for (turn, line, said) in [
        (
            "publish-default",
            "publish handbook --project handbook",
            "another publish, transfer or deletion in the tenant default",
        ),
        ("open", "key list", "another process to finish opening"),
        ("erase", "audit prune --before 1d", "another prune"),
    ] {
        let held = File::create(installation.path(&format!("data/scopewell.db.{turn}.lock"))).unwrap();
        held.lock().unwrap();
        let log = File::create(installation.path("said")).unwrap();
        let mut waiting = Process(installation.command(line).stdout(Stdio::null()).stderr(log).spawn().unwrap());
        wait_until(|| installation.read("said").contains(&format!("Waiting for {said}")));
        drop(held);
        assert!(waiting.0.wait().unwrap().success());
    }
}

#[test]
fn with_a_full_disk_nothing_is_served_or_published_and_service_resumes_when_there_is_room() {
    let (installation, _disk) = on_small_disk();
    let [key, leaver, admin] =
        ["load", "leaver", "admin --role admin"].map(|user| installation.key(&format!("--user {user}")));
    let server = installation.serve("");
    assert!(server.client(&leaver).opens(BILLING));
    let whole = reserve(&installation);
    Load::during(&installation, &[server.client(&key), server.client(&key)], |load| {
        fill_disk(&installation);
        load.await_refusal();
        wait_until(|| server.get("/readyz").status == 503);
        installation.write("handbook/v2/en/billing.md", "# Billing\n\nInvoices come weekly.\n");
        assert_has(installation.fail("publish handbook --project handbook"), &["disk is full"]);

        // The readers keep trying, and get none of the room that these are given.
        installation.remotely(&server.origin, &admin, 0, &format!("key revoke {}", leaver.id));
        for _ in 0..10 {
            installation.run("user sign-out leaver");
            assert!(server.client(&key).read(BILLING).status >= 500);
        }
        assert!(reserve(&installation) > whole - (2 << 20));

        succeed(installation.program("rm").arg("data/filler"));
        wait_until(|| server.get("/readyz").status == 200);
    });
    assert_eq!(server.client(&leaver).read(BILLING).status, 401);
    wait_until(|| reserve(&installation) == whole);
}

#[test]
fn service_resumes_by_itself_after_a_write_that_was_too_large_for_the_disk() {
    let (installation, _disk) = on_small_disk();
    let server = installation.serve("");
    let reader = server.client(&installation.key("--user reader"));
    let write =
        "import sqlite3; sqlite3.connect('data/scopewell.db').execute('CREATE TABLE t AS SELECT zeroblob(1e8)')";
    let failed = installation.program("python3").args(["-c", write]).output().unwrap();
    assert_has(String::from_utf8_lossy(&failed.stderr), &["disk is full"]);
    wait_until(|| installation.command("key create --user other").output().unwrap().status.success());
    wait_until(|| reader.read(BILLING).status == 200);
}

#[test]
fn on_a_full_disk_access_can_be_cut_and_a_prune_lets_service_resume() {
    let (installation, _disk) = on_small_disk();
    let [key, leaver] = ["--user reader", "--user leaver"].map(|flags| installation.key(flags));
    let server = installation.serve("");
    let reader = server.client(&key);
    in_parallel(&[(); 2200], |()| assert_eq!(reader.read(BILLING).status, 200));
    // With no process left, even opening the database needs room.
    server.stop();
    for line in [
        "key list",
        &format!("key revoke {}", leaver.id),
        "user sign-out leaver",
        "user disable leaver",
        "token revoke some-jti",
        "lockdown on --all",
        "lockdown off --all",
        "audit export",
        "audit verify",
        "backup elsewhere",
        "audit prune --user leaver",
    ] {
        fill_disk(&installation);
        installation.run(line);
    }
    fill_disk(&installation);
    assert_has(installation.fail("key create --user reader"), &["disk is full", "audit prune"]);
    let server = installation.serve("");
    wait_until(|| server.get("/readyz").status == 503);
    fill_disk(&installation);
    assert!(installation.run("audit prune --before now")["erased"].as_u64() > Some(2200));
    wait_until(|| server.get("/readyz").status == 200);
    assert!(server.client(&key).opens(BILLING));
    assert_eq!(server.client(&leaver).read(BILLING).status, 401);
    installation.run("audit verify");
}

/// Checks, exports and backs up the data folder on a read-only mount. Returns its events.
fn examine_read_only(installation: Installation) -> Vec<Value> {
    let script = "mkdir temporary && mount --bind data data && mount -o remount,bind,ro data";
    let (installation, _disk) = mounting(installation, script);
    let unlogged = |line: &str| -> Value {
        let mut command = installation.command(&format!("--json {line}"));
        let output = command.env("TMPDIR", installation.path("temporary")).output().unwrap();
        assert_has(String::from_utf8_lossy(&output.stderr), &["read-only", "not logged"]);
        assert!(output.status.success(), "{line}: {output:?}");
        assert_eq!(installation.path("temporary").read_dir().unwrap().count(), 0);
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let report = unlogged("audit verify --checkpoint checkpoint.json");
    let events = unlogged("audit export")["events"].take();
    assert_eq!(unlogged("backup evidence.backup")["log"], report);
    assert_has(installation.fail("lockdown on"), &["is read-only"]);

    let restored = Installation::on(None, &[]);
    restored.run(&format!("restore {}", installation.path("evidence.backup").display()));
    let mut again = restored.events("");
    assert_eq!(again.pop().unwrap()["method"], "restore");
    assert_eq!(json!(again), events);
    again
}

#[test]
fn a_read_only_copy_is_verified_exported_and_backed_up_with_what_only_its_journal_holds() {
    let (installation, server) = handbook_on_sqlite();
    let reader = server.client(&installation.key("--user reader"));
    installation.write("checkpoint.json", installation.show("audit checkpoint"));
    assert!(reader.opens(BILLING));
    drop(server);
    std::fs::remove_file(installation.path("data/scopewell.db-shm")).unwrap();
    assert!(installation.path("data/scopewell.db-wal").metadata().unwrap().len() > 0);
    assert_eq!(examine_read_only(installation).last().unwrap()["target"], BILLING);
}

#[test]
fn so_is_a_read_only_copy_of_what_each_earlier_release_stored() {
    for release in std::fs::read_dir(repository().join("crates/scopewell/tests/released")).unwrap() {
        let installation = Installation::on(None, &[]);
        succeed(installation.program("cp").arg("-R").arg(release.unwrap().path().join(".")).arg("."));
        assert!(!examine_read_only(installation).is_empty());
    }
}
