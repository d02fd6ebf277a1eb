//! PostgreSQL behind the real PgBouncer.

use std::process::Stdio;

use super::before;
use crate::harness::*;

const LOCKS: &str = "SELECT COUNT(*) FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE locktype = 'advisory' AND datname = current_database()";

#[test]
fn everything_works_through_a_pooler_and_leaves_nothing_in_its_sessions() {
    for settings in [
        "pool_mode = session",
        "pool_mode = transaction\nserver_round_robin = 1\ndefault_pool_size = 4",
        // Whatever outlasted a transaction would be lost.
        "pool_mode = transaction\nserver_reset_query_always = 1",
    ] {
        let pooler = Postgres::shared().pooler(settings);
        let url = pooler.url_for(&Postgres::shared().database());
        let installation = Installation::on(Some(url.clone()), &HANDBOOK);
        for _ in 0..3 {
            installation.run("publish handbook --project handbook");
            wait_until(|| installation.sql(LOCKS) == "0");
        }
        let [key, leaver] = ["--user load", "--user leaver"].map(|flags| installation.key(flags));
        let server = installation.serve("");
        Load::during(&installation, &[server.client(&key), server.client(&key)], |_| {
            assert_eq!(server.client(&leaver).speaking(LEGACY).search("proxy"), [INSTALL]);
            installation.run(&format!("key revoke {}", leaver.id));
            assert_eq!(server.client(&leaver).read(BILLING).status, 401);
            installation.run("audit prune --user leaver");
            installation.run("backup monday");
        });
        server.stop();
        let left = "SELECT (SELECT COUNT(*) FROM keys) + (SELECT COUNT(*) FROM pg_prepared_statements),
            current_setting('statement_timeout')";
        (0..4).for_each(|_| assert_eq!(psql(&url, left), "0|0"));

        let restored = Installation::on(Some(pooler.url_for(&Postgres::shared().database())), &[]);
        assert_eq!(restored.run(&format!("restore {}", installation.path("monday").display()))["keys"], 2);
        restored.run("audit verify");
    }
}

#[test]
fn publishes_take_turns_and_a_killed_one_frees_its_turn_with_a_pooler_or_without() {
    let pooler = Postgres::shared().pooler("pool_mode = transaction");
    for url in [Postgres::shared().database(), pooler.url_for(&Postgres::shared().database())] {
        let installation = Installation::on(Some(url.clone()), &HANDBOOK);
        installation.run("key list");
        psql(&url, "CREATE TABLE stop (); INSERT INTO stop DEFAULT VALUES");
        before(&url, "INSERT ON shards", "WHILE EXISTS (SELECT FROM stop) LOOP PERFORM pg_sleep(0.05); END LOOP");
        let publish = || {
            let log = std::fs::File::create(installation.path("said")).unwrap();
            let mut command = installation.command("publish handbook --project handbook");
            Process(command.stdout(Stdio::null()).stderr(log).spawn().unwrap())
        };
        let first = publish();
        let asleep =
            "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
        wait_until(|| installation.sql(asleep) == "1");
        let mut second = publish();
        wait_until(|| installation.read("said").contains("Waiting for another publish"));
        drop(first);
        psql(&url, "DELETE FROM stop");
        assert!(second.0.wait().unwrap().success());
        wait_until(|| installation.sql(LOCKS) == "0");
    }
}

#[test]
fn verify_keeps_to_its_own_schema_through_a_pooler_that_drops_options() {
    let pooler = Postgres::shared().pooler("pool_mode = transaction\nignore_startup_parameters = options");
    let installation = Installation::on(Some(pooler.url_for(&Postgres::shared().database())), &[]);
    installation.key("--user reader");
    assert_eq!(each(&installation.run("verify --out evidence")["gates"], "outcome"), ["pass"; 6]);
    assert_eq!(installation.sql("SELECT COUNT(*) FROM keys"), "1");
}
