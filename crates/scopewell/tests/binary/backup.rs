//! Backups, moving between databases, deleting a tenant, and what earlier releases stored.

mod interrupted;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn a_backup_made_under_load_restores_to_either_database_in_lockdown_with_pages_keys_and_chain_whole() {
    let (installation, server) = handbook();
    let [key, leaver] = ["--user load --group staff", "--user leaver"].map(|flags| installation.key(flags));
    installation.run("publish handbook --project other --tenant acme");
    installation.write("kept.json", installation.show("audit checkpoint"));
    Load::during(&installation, &[server.client(&key), server.client(&key)], |_| {
        assert_eq!(installation.run("backup monday")["tenants"], 2);
    });
    installation.run(&format!("key revoke {}", leaver.id));
    assert_has(installation.fail("backup monday"), &["already exists"]);
    assert_has(installation.fail("restore monday"), &["not empty"]);
    assert_eq!(mode_of(&installation.path("monday")), 0o600);

    let (file, kept) = (installation.path("monday"), installation.path("kept.json"));
    for database in [None, Some(Postgres::shared().database())] {
        let restored = Installation::on(database, &[]);
        let said = restored.exit(0, &format!("restore {}", file.display())).stderr;
        assert_has(String::from_utf8_lossy(&said), &["revocations made after", "are lost", "lockdown"]);
        let again = restored.serve("");
        assert_eq!(again.client(&leaver).read(BILLING).status, 403);
        restored.run("lockdown off --all");
        assert!(again.client(&leaver).opens(BILLING));
        assert_eq!(again.client(&key).resources(), server.client(&key).resources());
        assert_eq!(again.client(&key).search("marmalade"), [SALARIES]);
        assert!(restored.events("--user load").len() > 100);
        restored.run(&format!("audit verify --checkpoint {}", kept.display()));
        assert_eq!(each(&restored.run("tenant list")["tenants"], "name"), ["acme", "default"]);
    }
}

#[test]
fn what_is_not_a_whole_backup_restores_nothing() {
    let (installation, _) = handbook_on_sqlite();
    installation.write("sealed.toml", "audit.seal = { file = 'seal' }");
    installation.write("seal", "a".repeat(32));
    assert_eq!(installation.run("backup whole --config sealed.toml")["sealed"], true);
    let bytes = std::fs::read(installation.path("whole")).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("scopewell-secret"));
    installation.write("cut", &bytes[..bytes.len() / 2]);
    installation.write("empty", "");
    installation.write("text", "not a database, but long enough to be taken for one");
    let restore = |file: &str| format!("restore {file} --data new --database-url sqlite:new/new.db");
    for (file, cause) in [
        ("cut", "not a whole"),
        ("empty", "not a whole"),
        ("text", "not a whole"),
        ("absent", "absent"),
        ("whole", "no seal"),
    ] {
        assert_has(installation.fail(&restore(file)), &[cause]);
    }
    assert!(!installation.path("new").exists());
    assert_eq!(installation.run(&restore("whole --config sealed.toml"))["pages"], 7);
}

#[test]
fn a_deleted_tenant_loses_its_pages_and_keys_at_once_and_keeps_its_log() {
    let (installation, server) = handbook();
    installation.run("publish handbook --project handbook --visibility mixed --tenant acme");
    let [own, other] =
        ["--tenant acme", ""].map(|tenant| server.client(&installation.key(&format!("--user reader {tenant}"))));
    let stream = own.speaking(LEGACY).listen(&[BILLING]);
    assert!(own.opens(BILLING) && server.anonymous("acme").opens(INSTALL));
    assert_has(installation.fail("tenant delete acme"), &["--yes"]);
    assert_has(installation.fail("tenant delete acne --yes"), &["has no pages"]);
    installation.run("tenant delete acme --yes");
    assert!(
        !own.opens(BILLING)
            && !server.anonymous("acme").opens(INSTALL)
            && other.opens(BILLING)
            && stream.next().is_none()
    );
    for table in ["pages", "shards", "keys", "users", "sessions", "deployments"] {
        assert_eq!(installation.sql(&format!("SELECT COUNT(*) FROM {table} WHERE tenant = 'acme'")), "0");
    }
    assert!(each(&json!(installation.events("--tenant acme")), "method").contains(&"tenant/delete"));
    installation.run("audit verify");
}

#[test]
fn what_each_earlier_release_stored_opens_whole() {
    let releases = std::fs::read_dir(repository().join("crates/scopewell/tests/released")).unwrap();
    assert!(releases.map(|release| opens_whole(&release.unwrap().path())).count() > 1);
}

/// A release has only the formats that were new in it, beside its data folder.
fn opens_whole(release: &std::path::Path) {
    let installation = Installation::on(None, &[]);
    succeed(installation.program("cp").arg("-R").arg(release.join(".")).arg("."));
    has_pages_keys_and_log(&installation, release);
    if release.join("evidence").exists() {
        installation.run("verify --check evidence");
        installation.run("diff catalogue.lock.json catalogue.lock.json");
        installation
            .run("sign-off --lock catalogue.lock.json --evidence evidence --reviewer security --decision reject");
    }
    if release.join("backup").exists() {
        let restored = Installation::with(&[]);
        restored.run(&format!("restore {}", installation.path("backup").display()));
        restored.run("lockdown off --all");
        has_pages_keys_and_log(&restored, release);
    }
}

fn has_pages_keys_and_log(installation: &Installation, release: &std::path::Path) {
    let keys: Value = serde_json::from_slice(&std::fs::read(release.join("keys.json")).unwrap()).unwrap();
    let server = installation.serve("");
    let active = server.bearing(keys["active"]["secret"].as_str().unwrap());
    assert_eq!(active.search("marmalade"), ["docs://handbook/latest/en/salaries"]);
    assert_eq!(active.search("المثبت"), ["docs://handbook/latest/ar/install"]);
    for (kind, key) in keys.as_object().unwrap() {
        let works = ["active", "after_sign_out", "successor"].contains(&kind.as_str());
        let reply = server.bearing(key["secret"].as_str().unwrap()).read("docs://handbook/latest/en/install");
        assert_eq!(reply.status, if works { 200 } else { 401 }, "{kind}");
    }
    let checkpoint = release.join("checkpoint.json");
    assert_eq!(installation.run(&format!("audit verify --checkpoint {}", checkpoint.display()))["erased"], 1);
}
