//! Keys, users and lockdown.

use super::*;

#[test]
fn an_admin_signs_in_and_creates_rotates_and_revokes_a_key_by_keyboard_and_another_site_cannot() {
    let (installation, server) = handbook();
    let admin = installation.key("--user admin --role admin");
    let form = format!(
        "<form method=post action={}/console/do/key/revoke><button name=id value={}>Win</button></form>",
        server.origin, admin.id
    );
    let foreign = Website::serving(move |_| Answer::ok("text/html", form.clone()));
    browse("access/keys", &server, &admin, json!({"foreign": foreign.origin}));
    let events = installation.events("--user admin");
    assert!(events.iter().any(|event| event["method"] == "key/revoke" && event["client"] == "console"));
    assert!(!json!(events).to_string().contains(&admin.secret));
}
