//! Keys, users, invitations, connected clients and lockdown.

use std::collections::BTreeSet;
use std::sync::Barrier;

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

fn as_admin(scenario: &str, flags: &str) -> Installation {
    let installation = Installation::with(&HANDBOOK);
    installation.run("publish handbook --project handbook --visibility mixed");
    let server = installation.serve(flags);
    browse(&format!("access/{scenario}"), &server, &installation.key("--user admin --role admin"), json!({}));
    installation
}

#[test]
fn a_double_click_or_a_reload_acts_once_and_still_shows_the_one_secret() {
    let events = as_admin("twice", "--sign-in").events("--user admin");
    let outcomes = |method: &str| {
        Vec::from_iter(
            events.iter().filter(|event| event["method"] == method).map(|event| event["outcome"].as_str().unwrap()),
        )
    };
    assert_eq!(outcomes("key/rotate"), ["allowed", "invalid"]);
    assert_eq!(outcomes("user/disable"), ["allowed", "invalid"]);
    assert_eq!(outcomes("key/show").len(), 4);
}

#[test]
fn a_form_that_was_left_open_is_refused_with_what_is_true_now() {
    let events = as_admin("stale", "").events("--outcome denied");
    let refused = json!(Vec::from_iter(events.iter().filter(|event| event["detail"] == "changed since it was shown")));
    assert_eq!(
        each(&refused, "method"),
        ["user/set", "user/sign-out", "user/disable", "user/enable", "key/revoke", "lockdown/off"]
    );
}

#[test]
fn a_form_offers_what_exists_asks_before_other_names_and_keeps_what_was_typed() {
    as_admin("limits", "");
}

#[test]
fn the_lists_page_forwards_and_back_with_their_filter_and_old_addresses_lead_to_them() {
    as_admin("pages", "");
}

#[test]
fn admins_are_warned_before_they_lock_themselves_out_and_the_last_one_more_strongly() {
    as_admin("lockout", "");
}

#[test]
fn help_shows_code_as_inert_code_and_tells_no_reader_to_run_a_command() {
    as_admin("help", "");
}

#[test]
fn each_key_invitation_and_client_is_shown_in_its_true_state() {
    let installation = Installation::with(&HANDBOOK);
    let published = installation.run("publish handbook --project handbook");
    let server = installation.serve("--sign-in");
    let healthy = installation.key("--user healthy --client Helpdesk");
    App::register(&server.origin, "مساعد الدعم").connect(&Person::with_key(&server.origin, &healthy));
    for (flags, change) in [
        ("disabled", "user disable disabled"),
        ("signed-out", "user sign-out signed-out"),
        ("demoted --role author", "user set demoted --role reader"),
        ("emptied", "user set emptied --no-projects"),
    ] {
        installation.key(&format!("--user {flags}"));
        installation.run(change);
    }
    installation.key("--user staging --environment staging");
    installation.key("--user overdue");
    installation.sql("UPDATE keys SET rotation_due_at = created_at WHERE user_name = 'overdue'");
    installation.run(&format!("key rotate {} --overlap 1d", installation.key("--user rotating").id));
    installation
        .key(&format!("--user bound --deployment {}", published["versions"][0]["deployment"].as_str().unwrap()));
    installation.write("handbook/v1/en/more.md", "# More\n");
    installation.write("handbook/v2/en/more.md", "# More\n");
    installation.run("publish handbook --project handbook");
    installation.run("invite amal");
    browse("access/states", &server, &installation.key("--user admin --role admin"), json!({}));
}

/// The hidden fields of the form that creates a key, as this browser is shown it.
fn key_form(person: &Person) -> [String; 2] {
    let page = person.get("/console/access/new-key");
    ["form_token", "form_id"].map(|field| page.attribute(&format!("name=\"{field}\" value")).to_owned())
}

fn create_key(person: &Person, [token, id]: &[String; 2], user: &str) -> Reply {
    person.post(
        "/console/do/key/create",
        &[("form_token", token), ("form_id", id), ("back", "/console/access"), ("user", user)],
    )
}

fn secret_in(page: &Reply) -> String {
    page.attribute("autofocus value").to_owned()
}

#[test]
fn a_form_that_reaches_two_nodes_at_once_makes_one_key_and_each_answer_has_it() {
    let (installation, first) = handbook();
    let second = installation.serve(&format!("--public-url {}", first.origin));
    let admin = installation.key("--user admin --role admin");
    let signed_in = Person::stranger(&first.origin).post("/console/sign-in", &[("key", &admin.secret)]);
    let at_nodes = [&first, &second].map(|node| Person::stranger(&node.origin).after(&signed_in));
    for round in 1..=5 {
        let form = key_form(&at_nodes[0]);
        let start = Barrier::new(6);
        let secrets = std::thread::scope(|threads| {
            let posts = Vec::from_iter(at_nodes.iter().cycle().take(6).map(|person| {
                threads.spawn(|| {
                    start.wait();
                    secret_in(&create_key(person, &form, "partner"))
                })
            }));
            BTreeSet::from_iter(posts.into_iter().map(|post| post.join().unwrap()))
        });
        assert_eq!(secrets.len(), 1);
        assert!(second.bearing(secrets.first().unwrap()).opens(BILLING));
        assert_eq!(installation.sql("SELECT COUNT(*) FROM keys WHERE user_name = 'partner'"), round.to_string());
    }
}

#[test]
fn a_secret_is_shown_again_only_soon_to_the_same_sign_in_and_while_both_keys_work() {
    let (installation, server) = handbook();
    let admin = installation.key("--user admin --role admin");
    let person = Person::with_key(&server.origin, &admin);
    let form = key_form(&person);
    let [old, revoked, fresh] = ["old", "revoked", "fresh"].map(|user| {
        let page = create_key(&person, &form, user);
        assert_eq!(secret_in(&page), secret_in(&create_key(&person, &form, user)));
        secret_in(&page)
    });
    assert!(old != revoked && !json!(installation.events("")).to_string().contains(&fresh));

    installation.sql("UPDATE keys SET created_at = created_at - 600000000 WHERE user_name = 'old'");
    installation.run("user sign-out revoked");
    for user in ["old", "revoked"] {
        assert_eq!(create_key(&person, &form, user).header("location"), "/console/access?done=key/create&repeated=1");
    }
    assert_eq!(installation.sql("SELECT COUNT(*) FROM keys"), "4");

    let elsewhere = Person::with_key(&server.origin, &admin);
    let [own_token, _] = key_form(&elsewhere);
    assert_ne!(secret_in(&create_key(&elsewhere, &[own_token, form[1].clone()], "fresh")), fresh);
    installation.run("user set admin --role reader");
    assert_eq!(create_key(&person, &form, "fresh").status, 403);
    installation.run(&format!("key revoke {}", admin.id));
    assert_eq!(create_key(&person, &form, "fresh").status, 401);
}

#[test]
fn a_command_warns_of_a_limit_that_matches_nothing_and_prints_the_same_fields() {
    let (installation, server) = handbook();
    let admin = installation.key("--user admin --role admin");
    for (place, remote) in [("here", String::new()), ("there", format!("--server {}", server.origin))] {
        let run = |line: &str| {
            let mut command =
                installation.command(&format!("--json {} {remote}", line.replace("NAME", &format!("NAME-{place}"))));
            let output = command.env("SCOPEWELL_KEY", &admin.secret).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
            (Vec::from_iter(printed.as_object().unwrap().keys().cloned()), String::from_utf8(output.stderr).unwrap())
        };
        for (right, wrong, warning) in [
            ("key create --user aNAME --version v2", "key create --user aNAME --version 2", "did you mean `v2`?"),
            (
                "key create --user aNAME --project handbook",
                "key create --user aNAME --project all",
                "does not mean all projects",
            ),
            ("key create --user aNAME --language ar", "key create --user aNAME --language ar-EG", "did you mean `ar`?"),
            ("invite aNAME --project handbook", "invite aNAME --project handbok", "did you mean `handbook`?"),
            ("user add bNAME --group staff", "user add cNAME --group staf", "did you mean `staff`?"),
            (
                "user set bNAME --project handbook",
                "user set bNAME --project wiki",
                "no published page has the project `wiki`\n",
            ),
        ] {
            let (fields, silence) = run(right);
            let (same_fields, said) = run(wrong);
            assert_eq!((same_fields, silence.as_str()), (fields, ""), "{right}");
            assert_has(said, &["warning", warning]);
        }
    }
}

#[test]
fn the_admin_api_names_the_field_that_is_wrong_in_plain_words() {
    let (installation, server) = handbook();
    let admin = server.client(&installation.key("--user admin --role admin"));
    let created = admin.operate("key/create", json!({"user": "a", "projects": null, "versions": ["2"]}));
    assert_has(&created["warnings"], &["did you mean `v2`?"]);
    for (operation, field, value, cause) in [
        ("key/create", "projects", json!(["a b"]), "a project's name must be"),
        ("key/create", "versions", json!("v2"), "expected a list of names, or null for all"),
        ("key/create", "tools", json!(["grep"]), "a tool must be search_pages"),
        ("key/create", "groups", json!("staff"), "expected a list."),
        ("invitation/create", "languages", json!(["english"]), "a language must be a tag"),
        ("user/add", "projects", json!([7]), "expected a string"),
        ("user/set", "role", json!("owner"), "a role must be reader"),
        ("user/list", "limit", json!(0), "expected a whole number from 1."),
    ] {
        let reply = admin.ask(operation, &json!({"user": "a", field: value}));
        assert_eq!(reply.status, 400);
        assert_has(
            reply.json["error"]["message"].as_str().unwrap(),
            &[&format!("The field `{field}` is wrong"), cause],
        );
    }

    let listed = admin.operate("user/list", json!({"user": "a"}))["users"][0].take();
    let promotion = json!({"user": "a", "role": "author", "expected": listed});
    assert_eq!([(); 2].map(|()| admin.ask("user/set", &promotion).status), [200, 409]);
}
