//! What has long been revoked is forgotten, and does not come back.

use serde_json::json;

use crate::harness::*;

const DAY: i64 = 24 * 3600;

fn age(installation: &Installation, table: &str, column: &str, days: i64, which: &str) {
    installation.sql(&format!("UPDATE {table} SET {column} = {column} - {} WHERE {which}", days * DAY * 1_000_000));
}

#[test]
fn keys_are_pruned_90_days_after_they_lapse_and_stay_refused() {
    let (installation, _) = handbook();
    let standing = |server: &Server| serde_json::from_value::<Key>(server.announcement["key"].clone()).unwrap();
    let old_standing = standing(&installation.serve("handbook --project other"));
    let [recent, rotated] = [(); 2].map(|()| installation.key("--user u"));
    let successor: Key =
        serde_json::from_value(installation.run(&format!("key rotate {} --overlap 0s", rotated.id))).unwrap();
    for (key, days) in [(&old_standing, 91), (&recent, 89)] {
        installation.run(&format!("key revoke {}", key.id));
        age(&installation, "keys", "revoked_at", days, &format!("id = '{}'", key.id));
    }
    age(&installation, "keys", "expires_at", 91, &format!("id = '{}'", rotated.id));

    let server = installation.serve("");
    wait_until(|| installation.sql("SELECT COUNT(*) FROM keys") == "2");
    assert_eq!(each(&installation.run("key list")["keys"], "id"), [&recent.id, &successor.id]);
    assert_ne!(standing(&installation.serve("handbook --project other")).secret, old_standing.secret);
    let statuses = [&successor, &old_standing, &recent, &rotated].map(|key| server.client(key).read(BILLING).status);
    assert_eq!(statuses, [200, 401, 401, 401]);
    assert!(installation.events("").iter().any(|event| event["method"] == "key/prune" && event["detail"] == "2 keys"));
}

#[test]
fn a_token_whose_revocation_was_pruned_never_works_again_and_undated_tokens_keep_theirs() {
    let issuer = Issuer::start();
    let installation = Installation::with(&HANDBOOK);
    let tenants = "tenant_claim = 'org'\ntenants = { dated = 'dated', undated = 'undated' }\naudiences = ['docs']";
    let serve = |hours: u32| {
        installation.write("data/config.toml", issuer.config("corp", &format!("{tenants}\nmax_token_hours = {hours}")));
        installation.serve("")
    };
    let first = serve(9000);
    let token = |org: &str, id: &str, issued: Option<i64>| {
        issuer.token(&first, json!({"aud": "docs", "org": org, "jti": id, "iat": issued.map(seconds_from_now)}))
    };
    let tokens = [
        token("dated", "old", Some(-100 * DAY)),
        token("dated", "new", Some(0)),
        token("undated", "old", None),
        token("undated", "new", None),
    ];
    let statuses =
        |server: &Server| tokens.each_ref().map(|token| server.bearing(token).request("tools/list", json!({})).status);
    assert_eq!(statuses(&first), [200; 4]);
    for tenant in ["dated", "undated"] {
        installation.run(&format!("token revoke old --tenant {tenant}"));
    }
    age(&installation, "revoked_tokens", "revoked_at", 95, "1 = 1");
    age(&installation, "migrations", "applied_at", 95, "1 = 1");

    let _pruning = serve(24);
    wait_until(|| installation.sql("SELECT COUNT(*) FROM revoked_tokens") == "1");
    assert_eq!([statuses(&first), statuses(&serve(9000))], [[401, 200, 401, 200]; 2]);
    assert_eq!(first.bearing(&token("dated", "old", None)).request("tools/list", json!({})).status, 401);

    installation.run("backup kept");
    let restored = Installation::with(&[]);
    restored.run(&format!("restore {}", installation.path("kept").display()));
    restored.run("lockdown off --all");
    restored.write("data/config.toml", installation.read("data/config.toml"));
    assert_eq!(statuses(&restored.serve("")), [401, 200, 401, 200]);
}
