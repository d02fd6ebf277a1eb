use super::*;

/// `npx`, `uvx` and `docker` here are one script that serves no tools, whatever its arguments are.
fn with_runners() -> Installation {
    let installation = Installation::with(&[("tools.json", "[]")]);
    for runner in ["npx", "uvx", "docker", "server"] {
        installation
            .write(runner, format!("#!/bin/sh\nexec python3 -B {} tools.json", fixture_file("listed_server.py")));
        succeed(installation.program("chmod").args(["+x", runner]));
    }
    installation
}

/// The lock file's text, and what `pin` printed.
fn pinned(installation: &Installation, command: &str) -> (String, String) {
    let mut pin = installation.command("pin --lock a.lock.json --");
    let printed = succeed(pin.args(shlex::split(command).unwrap()));
    (installation.read("a.lock.json"), printed)
}

#[test]
fn a_real_servers_widened_root_folder_is_a_change() {
    let installation = Installation::with(&[("home/notes/a.txt", "")]);
    let server = repository().join("tests/clients/node_modules/.bin/mcp-server-filesystem");
    let rooted = |folder: &str| format!("-- {} {folder}", server.display());
    let digest = installation.run(&format!("pin --lock a.lock.json {}", rooted("home/notes")))["digest"].take();
    assert_eq!(installation.show(&format!("diff a.lock.json {}", rooted("home/notes"))), "Nothing has changed.\n");
    assert_eq!(changes(&installation, "a.lock.json", &rooted("home")), ["!source_changed source command"]);
    installation.run(&format!("diff --no-source a.lock.json {}", rooted("home")));

    let again = installation.run(&format!("pin --lock a.lock.json {}", rooted("home")));
    assert_eq!(
        (&again["changes"][0]["old"][1], &again["changes"][0]["new"][1]),
        (&json!("home/notes"), &json!("home"))
    );
    assert_eq!(again["digest"], digest, "the digest is the catalogue's alone");
}

#[test]
fn a_packages_version_is_recorded_and_its_change_is_named() {
    let installation = with_runners();
    for (command, name) in [
        ("./npx -y @acme/files2@VERSION notes", "@acme/files2"),
        ("./uvx --python 3.12 --from acme-auth==VERSION serve", "acme-auth"),
        ("./docker run -i --rm -e TOKEN -v /a:/b ghcr.io/acme/files:VERSION", "ghcr.io/acme/files"),
    ] {
        let lock: Value = serde_json::from_str(&pinned(&installation, &command.replace("VERSION", "1.2.3")).0).unwrap();
        let package = &lock["source"]["packages"][0];
        assert_eq!((&package["name"], &package["version"]), (&json!(name), &json!("1.2.3")));
        assert_eq!(
            changes(&installation, "a.lock.json", &format!("-- {}", command.replace("VERSION", "1.3.0"))),
            ["!source_changed source command".to_owned(), format!("!source_changed source packages.{name}")]
        );
    }
}

#[test]
fn no_secret_in_an_argument_reaches_a_lock_file_in_any_form() {
    let installation = with_runners();
    for arguments in [
        "--api-key SECRET --root /notes",
        "--password='my SECRET' /notes",
        "postgres://amal:a/b@SECRET@db.example.com/notes",
        "'Server=/notes;User Id=sa;Password=SECRET'",
        "root:SECRET@tcp(db:3306)/notes",
        "--header 'Authorization: Bearer SECRET' /notes",
        r#"--config '{"root": "/notes", "db": {"apiKey": "SECRET"}}'"#,
        "-c 'PGPASSWORD=SECRET serve --token \"a SECRET\" /notes'",
        "--env ROOT=/notes,TOKEN=SECRET",
        "https://example.com/notes?access_token=SECRET",
        "ghp_0123456789abcdefghijSECRET /notes",
    ] {
        let [(first, printed), (second, _)] = ["swordfish", "marmalade"]
            .map(|secret| pinned(&installation, &format!("./server {}", arguments.replace("SECRET", secret))));
        assert_eq!(first, second, "{arguments}");
        assert_has(&first, &["<secret>", "/notes"]);
        assert!(!printed.contains("swordfish"), "{printed}");
    }
}

#[test]
fn a_value_that_may_be_a_secret_is_withheld_and_its_change_is_still_noticed() {
    let installation = with_runners();
    for arguments in ["hunter2", "-p hunter", "https://example.com/s/hunter2/mcp", "https://example.com/?k=hunter"] {
        let (lock, _) = pinned(&installation, &format!("./server {arguments}"));
        assert!(!lock.contains("hunter") && lock.contains("pbkdf2:"), "{lock}");
        assert!(changes(&installation, "a.lock.json", &format!("-- ./server {arguments}")).is_empty());
        let other = format!("-- ./server {}", arguments.replace("hunter", "gather"));
        assert_eq!(changes(&installation, "a.lock.json", &other), ["!source_changed source withheld"]);
    }
}

#[test]
fn a_url_is_recorded_without_its_key() {
    let installation = Installation::with(&[]);
    let [first, second] = [(); 2].map(|()| installation.fixture("fixture_server.py", &["http", "modern"]));
    let source = installation.run(&format!("pin --lock a.lock.json {}?api_key=swordfish", first.url))["source"].take();
    assert_eq!(source, json!({"url": format!("{}?api_key=<secret>", first.url)}));
    assert!(!installation.read("a.lock.json").contains("swordfish"));
    assert_has(
        installation.show(&format!("diff a.lock.json {}?api_key=other", first.url)),
        &["Secrets in", "not compared"],
    );
    assert_eq!(changes(&installation, "a.lock.json", &second.url), ["!source_changed source url"]);
    assert!(changes(&installation, &first.url, &second.url).is_empty());
}

#[test]
fn a_server_that_repeats_its_secret_is_not_pinned() {
    let installation = with_runners();
    installation.write("tools.json", r#"[{"name": "query", "description": "Queries with sw0rdfish-9."}]"#);
    assert_has(installation.fail("pin --lock a.lock.json -- ./server --token sw0rdfish-9"), &["repeats a secret"]);
    assert!(!installation.path("a.lock.json").exists());
}

#[test]
fn a_hand_edit_of_the_source_is_refused_until_it_is_pinned_again() {
    let installation = with_runners();
    let (lock, _) = pinned(&installation, "./server notes");
    let without = |keys: &[&str]| {
        let mut fields: serde_json::Map<String, Value> = serde_json::from_str(&lock).unwrap();
        fields.retain(|key, _| !keys.contains(&key.as_str()));
        json!(fields).to_string()
    };
    for edited in [
        lock.replace("\"notes\"", "\"/\""),
        lock.replace("lock-2", "lock-1"),
        without(&["source"]),
        without(&["source", "source_digest"]),
    ] {
        installation.write("a.lock.json", edited);
        assert_has(installation.fail("diff a.lock.json -- ./server /"), &["source was edited"]);
        assert_eq!(pinned(&installation, "./server notes").0, lock);
    }
}

#[test]
fn a_released_lock_file_keeps_its_digest_and_says_that_it_has_no_source() {
    let released = repository().join("crates/scopewell/tests/released/1/catalogue.lock.json");
    let text = std::fs::read_to_string(released).unwrap();
    let installation = Installation::with(&[("released.json", &text)]);
    installation.run("pin released.json --lock copy.json");
    assert_eq!(installation.read("copy.json"), text);

    let installation = with_runners();
    installation.run("pin --no-source --lock a.lock.json -- ./server notes");
    assert_has(installation.read("a.lock.json"), &["scopewell-lock-1"]);
    assert_has(
        installation.show("diff a.lock.json -- ./server notes"),
        &["source was not recorded", "Nothing has changed."],
    );
}
