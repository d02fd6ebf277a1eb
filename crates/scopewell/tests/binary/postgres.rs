//! What only PostgreSQL has: TLS, row-level security, a seal, and triggers that stop a publish where a test wants.

mod pooler;

use std::process::Command;

use crate::harness::*;

fn handbooks() -> (Installation, String) {
    let url = Postgres::shared().database();
    let installation = Installation::on(Some(url.clone()), &HANDBOOK);
    for tenant in ["north", "south"] {
        installation.run(&format!("publish handbook --project handbook --tenant {tenant}"));
        installation.key(&format!("--user reader --tenant {tenant}"));
    }
    (installation, url)
}

/// Not yet published: sixteen audiences, whose pages show one image.
fn pictured() -> (Installation, String) {
    let url = Postgres::shared().database();
    let installation = Installation::on(Some(url.clone()), &[("d/chart.gif", "GIF89a")]);
    for number in 0..16 {
        installation.write(&format!("d/p{number}.md"), format!("---\ngroups: [g{number}]\n---\n![Chart](chart.gif)"));
    }
    installation.run("key list");
    (installation, url)
}

/// Runs PL/pgSQL before each row of a change, such as `INSERT ON shards`.
fn before(url: &str, change: &str, code: &str) {
    let function =
        format!("CREATE FUNCTION probe() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {code}; RETURN NEW; END $$");
    psql(url, &format!("{function}; CREATE TRIGGER probe BEFORE {change} FOR EACH ROW EXECUTE FUNCTION probe()"));
}

#[test]
fn tls_checks_the_certificate_and_no_error_shows_the_password() {
    let ((installation, url), authority) = (handbooks(), Postgres::shared().authority());
    let _server = installation.serve(&format!("--database-url {url}?sslmode=verify-full&sslrootcert={authority}"));
    let encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE datname = current_database() AND application_name = 'scopewell'";
    wait_until(|| installation.sql(encrypted) == "t");
    let cable = Cable::to(format!("{}:15432", Postgres::shared().host));
    let other_name = url.replace(&format!("{}:15432", Postgres::shared().host), &cable.address);
    for (url, cause) in [
        (format!("{url}?sslmode=require"), "certificate"),
        (format!("{other_name}?sslrootcert={authority}"), "not valid for name"),
        (format!("{url}?sslmode=perhaps"), "sslmode"),
        (format!("{url}?sslrootcert=missing.pem"), "missing.pem"),
        (format!("{url}?colour=secret-word"), "its parameter `colour` is not understood"),
        (format!("{url}?connect_timeout=5&keepalives=secret-word"), "its parameter `keepalives`"),
        (format!("{url}?password=a&secret-word=b"), "& as %26"),
        (url.replace("secret-word", "a@127.0.0.1?secret-word=b"), "? as %3F"),
        (url.replace("15432", "secret-word"), "cannot be read"),
        (url.replace("secret-word", "secret-words"), "password authentication failed"),
    ] {
        let error = installation.fail(&format!("key list --database-url {url}"));
        assert!(error.contains(cause) && !error.contains("secret-word"), "{error}");
    }
}

#[test]
fn a_database_that_is_not_utf_8_is_refused_and_left_empty() {
    let (installation, url) = handbooks();
    for encoding in ["LATIN1", "SQL_ASCII"] {
        let name = encoding.to_lowercase();
        installation.sql(&format!("CREATE DATABASE {name} OWNER scopewell ENCODING '{encoding}' TEMPLATE template0"));
        let url = format!("{}/{name}", url.rsplit_once('/').unwrap().0);
        assert_has(installation.fail(&format!("serve --database-url {url}")), &[encoding, "ENCODING 'UTF8'"]);
        assert_eq!(psql(&url, "SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
    }
}

#[test]
fn the_manual_s_pg_dump_has_every_row_and_restores_behind_the_same_walls() {
    let (installation, url) = handbooks();
    let key = installation.key("--user reader --tenant north");
    installation.write("kept.json", installation.show("audit checkpoint"));
    let empty = Postgres::shared().database();
    let manual = std::fs::read_to_string(repository().join("docs/operating.md")).unwrap();
    let script = manual.split("```").find(|block| block.starts_with("sh") && block.contains("pg_dump")).unwrap();
    let mut shell = Command::new("sh");
    shell.current_dir(installation.path("")).env("SCOPEWELL_DATABASE_URL", &url).env("NEW_URL", &empty);
    succeed(shell.env("PATH", path_with_scopewell()).args(["-ec", script.trim_start_matches("sh")]));

    let restored = Installation::on(Some(empty.clone()), &[]);
    for table in ["keys", "users", "pages", "shards", "placements"] {
        let count = format!("SELECT COUNT(*) FROM {table}");
        assert_eq!(restored.sql(&count), installation.sql(&count));
        assert_eq!(psql(&empty, &count), "0");
    }
    restored.run(&format!("audit verify --checkpoint {}", installation.path("kept.json").display()));
    let server = restored.serve("");
    assert_eq!(server.client(&key).read(BILLING).status, 403);
    restored.run("lockdown off --all");
    assert!(server.client(&key).opens(BILLING));
}

fn path_with_scopewell() -> String {
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_scopewell")).parent().unwrap();
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

#[test]
fn a_statement_that_forgets_its_tenant_sees_and_changes_no_other_tenant_s_rows() {
    let (installation, url) = handbooks();
    let tables = installation.sql("SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant'");
    assert!(tables.lines().count() >= 15);
    let as_north = |statement: &str| psql(&url, &format!("SET scopewell.tenant = 'north'; {statement}"));
    for table in tables.lines() {
        assert_eq!(
            installation.sql(&format!("SELECT relforcerowsecurity FROM pg_class WHERE relname = '{table}'")),
            "t"
        );
        assert_eq!(psql(&url, &format!("SELECT COUNT(*) FROM {table}")), "0", "{table}");
        assert_eq!(as_north(&format!("SELECT COUNT(*) FROM {table} WHERE tenant = 'south'")), "0", "{table}");
    }
    assert_eq!(as_north("SELECT COUNT(*) FROM keys"), "1");
    as_north("UPDATE keys SET revoked_at = 1");
    assert_eq!(installation.sql("SELECT tenant FROM keys WHERE revoked_at IS NULL"), "south");

    let exempt = "exempt from row-level security";
    assert!(!installation.serve("").log().contains(exempt));
    assert_has(
        installation.serve(&format!("--database-url {}", url.replace("scopewell:secret-word", "postgres"))).log(),
        &[exempt],
    );
}

#[test]
fn with_a_seal_whoever_writes_the_database_can_neither_read_nor_replace_the_secrets() {
    let installation = Installation::on(
        Some(Postgres::shared().database()),
        &[("data/config.toml", "audit.seal = { file = 'seal' }")],
    );
    installation.write("seal", "a".repeat(32));
    installation.key("--user reader");
    installation.run("audit rotate-secret");
    installation.run("audit verify");
    assert!(!installation.sql("SELECT line FROM secrets").contains("scopewell-secret"));
    assert_has(installation.fail("key list --data elsewhere"), &["no seal is configured"]);
    installation.write("seal", "b".repeat(32));
    assert_has(installation.fail("key list"), &["another seal"]);
    installation.sql(&format!("UPDATE secrets SET line = 'scopewell-secret-1:{}'", "00".repeat(32)));
    assert_has(installation.fail("key list"), &["not sealed"]);
}

#[test]
fn verify_passes_on_postgresql_and_leaves_the_installation_as_it_was() {
    let (installation, _) = handbooks();
    let inserted = "SELECT tup_inserted FROM pg_stat_database WHERE datname = current_database()";
    let before: u64 = installation.sql(inserted).parse().unwrap();
    assert_eq!(each(&installation.run("verify --out evidence")["gates"], "outcome"), ["pass"; 6]);
    wait_until(|| installation.sql(inserted).parse::<u64>().unwrap() > before + 2000);
    assert_eq!(installation.sql("SELECT COUNT(*) FROM pg_namespace WHERE nspname LIKE 'scopewell%'"), "0");
    assert_eq!(installation.sql("SELECT COUNT(*) FROM keys"), "2");
}

#[test]
fn a_publish_killed_between_two_versions_going_live_leaves_both_as_they_were() {
    let (installation, url) = handbooks();
    let server = installation.serve("");
    let reader = server.client(&installation.key("--user reader --tenant north"));
    let opened = || ["v1", "v2"].map(|version| reader.opens(&format!("docs://handbook/{version}/en/late")));
    ["v1", "v2"].iter().for_each(|version| installation.write(&format!("handbook/{version}/en/late.md"), "# Late"));
    before(
        &url,
        "UPDATE ON deployments",
        "IF NEW.version = 'v2' AND NEW.state = 'live' THEN PERFORM pg_sleep(4); END IF",
    );
    let publish = "publish handbook --project handbook --tenant north";
    let mut doomed = installation.command(publish).stdout(std::process::Stdio::null()).spawn().unwrap();
    let asleep = "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    wait_until(|| installation.sql(asleep) == "1");
    doomed.kill().unwrap();
    assert!(!doomed.wait().unwrap().success());
    psql(&url, "DROP TRIGGER probe ON deployments");
    assert_eq!(opened(), [false; 2]);
    installation.run(publish);
    assert_eq!(opened(), [true; 2]);
    installation.run("audit verify");
}

#[test]
fn a_publish_on_many_cores_writes_an_image_once_and_keeps_no_connection_waiting() {
    let (installation, url) = pictured();
    psql(&url, "CREATE TABLE writes (waiting BIGINT)");
    let waiting = "SELECT COUNT(*) FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE NOT granted AND datname = current_database()";
    before(&url, "INSERT ON images", &format!("PERFORM pg_sleep(0.5); INSERT INTO writes {waiting}"));
    succeed(installation.command("publish d --project p").env("RAYON_NUM_THREADS", "16"));
    assert_eq!(psql(&url, "SELECT waiting FROM writes"), "0");
    assert_eq!(installation.sql("SELECT COUNT(*) FROM page_images"), "16");
}

#[test]
fn no_shard_is_stored_without_an_image_that_could_not_be_written() {
    let (installation, url) = pictured();
    before(&url, "INSERT ON images", "PERFORM pg_sleep(0.2); RAISE 'no room'");
    assert_has(installation.fail("publish d --project p"), &["no room"]);
    assert_eq!(installation.sql("SELECT COUNT(*) FROM shards"), "0");
    psql(&url, "DROP TRIGGER probe ON images");
    installation.run("publish d --project p");
    assert_eq!(installation.sql("SELECT COUNT(*) FROM shards"), "16");
}
