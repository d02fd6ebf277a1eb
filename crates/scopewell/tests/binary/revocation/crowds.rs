//! One holder's change reaches that holder at once, and nobody else at all.

use serde_json::json;

use crate::harness::*;

/// Copies of the user `model` and their key, with no secret that anyone knows.
fn add_crowd(installation: &Installation, size: usize) {
    let numbers = format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {size})");
    installation.sql(&format!(
        "{numbers} INSERT INTO users (tenant, name, access, projects_from_issuer, groups_from_issuer, disabled, created_at)
         SELECT tenant, 'Crowd' || i, access, 0, 0, 0, created_at FROM users, n WHERE name = 'model'"
    ));
    let digest =
        if std::env::var_os("SCOPEWELL_TEST_POSTGRES").is_some() { "sha256(i::text::bytea)" } else { "randomblob(32)" };
    installation.sql(&format!(
        "{numbers} INSERT INTO keys
         (id, tenant, user_name, client, secret_digest, limits, environment, created_at, expires_at, rotation_due_at)
         SELECT 'key_crowd' || i, tenant, 'Crowd' || i, client, {digest}, limits, environment, created_at + i / 7 + 1,
         expires_at, rotation_due_at FROM keys, n WHERE user_name = 'model'"
    ));
}

#[test]
fn no_change_request_or_stream_reads_another_holder_s_rows() {
    let (installation, server) = handbook();
    let [admin, reader, doomed, damaged] =
        ["admin --role admin", "u", "u", "damaged"].map(|flags| installation.key(&format!("--user {flags}")));
    installation.sql("UPDATE keys SET limits = 'unreadable' WHERE user_name = 'damaged'");
    installation.sql("UPDATE users SET access = 'unreadable' WHERE name = 'damaged'");
    assert_eq!(server.client(&damaged).read(BILLING).status, 500);

    let [kept, lost] = [&reader, &doomed].map(|key| server.client(key).listen(&[BILLING]));
    installation.remotely(&server.origin, &admin, 0, &format!("key revoke {}", doomed.id));
    assert_eq!((lost.next(), server.client(&doomed).read(BILLING).status), (None, 401));
    installation.write("handbook/v2/en/billing.md", "# Billing\n\nInvoices come weekly.\n");
    installation.remotely(&server.origin, &admin, 0, "publish handbook --project handbook --visibility mixed");
    assert_has(kept.next().unwrap(), &["resources/updated"]);
    installation.remotely(&server.origin, &admin, 0, &format!("search weekly --version v2 --as {}", reader.id));
    assert!(installation.serve("handbook --project other").announcement["key"].is_object());
}

#[test]
fn a_revocation_among_other_changes_reaches_every_node_and_the_log_names_the_epoch_of_each_reply() {
    let (installation, busy) = handbook();
    let idle = installation.serve("");
    let admin = busy.client(&installation.key("--user admin --role admin"));
    let [reader, revoked, disabled] = ["u", "u", "v"].map(|user| installation.key(&format!("--user {user}")));
    let statuses = |server: &Server| [&reader, &revoked, &disabled].map(|key| server.client(key).read(BILLING).status);
    assert_eq!([statuses(&busy), statuses(&idle)], [[200; 3]; 2]);
    let others_change = || {
        for _ in 0..5 {
            let key = admin.operate("key/create", json!({"user": "u"}));
            admin.operate("key/revoke", json!({"id": key["id"]}));
            assert_eq!(busy.client(&reader).read(BILLING).status, 200);
        }
    };
    others_change();
    admin.operate("key/revoke", json!({"id": revoked.id}));
    admin.operate("user/disable", json!({"user": "v"}));
    others_change();
    assert_eq!([statuses(&busy), statuses(&idle)], [[200, 401, 401]; 2]);

    installation.run("user enable v");
    assert_eq!(statuses(&idle), [200, 401, 200]);
    let epoch = format!("epoch:{}", installation.sql("SELECT epoch FROM epochs WHERE tenant = 'default'"));
    assert_eq!(installation.events("--user u").pop().unwrap()["policy"], epoch);
}

#[test]
fn a_node_that_cannot_follow_the_changes_since_its_snapshot_reads_access_again() {
    let losses = [
        "DELETE FROM holder_changes",
        "DELETE FROM holder_changes WHERE name LIKE 'user%'",
        // As a database that was set back would have it, with the revocation under an epoch that the node has seen.
        "UPDATE holder_changes SET mark = mark + 1, name = 'key other'",
    ];
    for loss in losses {
        let (installation, server) = handbook();
        let client = server.client(&installation.key("--user u"));
        assert!(client.opens(BILLING));
        installation.run("user disable u");
        installation.key("--user other");
        installation.sql(loss);
        assert_eq!(client.read(BILLING).status, 401, "{loss}");
    }
}

#[test]
fn long_lists_come_whole_from_commands_and_in_pages_when_asked() {
    let (installation, server) = handbook();
    let key = installation.key("--user model --role admin");
    add_crowd(&installation, 2500);
    let admin = server.client(&key);
    for (list, field, name) in [("key", "keys", "id"), ("user", "users", "name")] {
        let operation = format!("{list}/list");
        let whole = admin.operate(&operation, json!({}));
        let names = each(&whole[field], name);
        assert_eq!((names.len(), whole.as_object().unwrap().len()), (2501, 1));
        let printed = installation.show(&format!("{list} list --json"));
        assert_eq!(printed, format!("{:#}\n", serde_json::from_str::<serde_json::Value>(&printed).unwrap()));
        let remote = installation.remotely(&server.origin, &key, 0, &format!("{list} list --json"));
        for printed in [printed, remote] {
            assert_eq!(each(&serde_json::from_str::<serde_json::Value>(&printed).unwrap()[field], name), names);
        }
        assert_eq!(installation.show(&format!("{list} list")).lines().count(), 2502);

        let mut asked = json!({"limit": 50, "filter": "crowd24"});
        let mut paged = Vec::new();
        loop {
            let page = admin.operate(&operation, asked.clone());
            paged.extend(each(&page[field], name).into_iter().map(str::to_owned));
            let Some(next) = page.get("next") else { break };
            asked["after"] = next.clone();
        }
        assert_eq!(paged.len(), 111);
        assert_eq!(paged, Vec::from_iter(names.into_iter().filter(|name| name.contains("rowd24"))));
    }
    assert_eq!(admin.ask("key/list", &json!({"after": "nowhere"})).status, 400);
    assert_eq!(installation.show("key list --json --tenant empty"), "{\n  \"keys\": []\n}\n");

    let screen = |path: &str| admin.at(format!("{}/console/{path}", server.origin)).send("GET", b"").unwrap().text;
    let first = screen("access");
    let older = first.split("/access?after=").nth(1).unwrap().split('"').next().unwrap();
    let second = screen(&format!("access?keys_after={older}"));
    let shows = |page: &str| ["key_crowd2500<", "key_crowd2425<"].map(|id| page.contains(id));
    assert_eq!([shows(&first), shows(&second)], [[true, false], [false, true]]);
    assert_has(screen("view-as?as=key:key_crowd2500"), &["<option value=\"key:key_crowd2500\" selected>"]);
}
