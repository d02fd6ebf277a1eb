//! When a user's process is ended, and when it is left alone.

use super::*;

fn pid_of(client: &Client) -> Value {
    let pid = client.tool("pid", json!({}))["pid"].take();
    assert!(runs(&pid));
    pid
}

fn pings_of(guarded: &Guarded, pid: &Value) -> usize {
    let pings = std::fs::read_to_string(guarded.installation.path("pings.txt")).unwrap_or_default();
    pings.lines().filter(|line| line.parse().ok() == pid.as_u64()).count()
}

#[test]
fn a_process_ends_once_none_of_its_users_keys_has_access() {
    let guarded = Guarded::serial("", &format!("{ALLOW_ALL}groups = ['staff']"));
    let installation = &guarded.installation;
    let key = |user: &str| installation.key(&format!("--user {user} --group staff"));
    let keys = ["amal", "badr", "dana", "eman", "fadi", "fadi"].map(key);
    let clients = keys.each_ref().map(|key| guarded.server.client(key));
    let [disabled, signed_out, ungrouped, revoked, staying, _] = clients.each_ref().map(pid_of);

    std::thread::scope(|scope| {
        let call = scope.spawn(|| clients[0].call("work", json!({"seconds": 100})));
        wait_until(|| installation.path("working").exists());
        installation.run(&format!("key revoke {}", keys[5].id));
        installation.run(&format!("key revoke {}", keys[3].id));
        installation.run("user disable amal");
        installation.run("user sign-out badr");
        installation.run("user set dana --group other");
        wait_until(|| ![&disabled, &signed_out, &ungrouped, &revoked].into_iter().any(runs));
        assert!(call.join().unwrap().json["result"].is_null());
    });
    assert_eq!(pid_of(&clients[4]), staying);

    installation.run("user enable amal");
    assert_ne!(pid_of(&clients[0]), disabled);
    installation.run("lockdown on");
    wait_until(|| !runs(&staying));
}

#[test]
fn a_process_outlives_its_users_token_but_not_their_access() {
    let issuer = Issuer::start();
    let installation = Installation::with(&[("data/config.toml", &issuer.config("corp", "tenant = 'default'"))]);
    let guarded = Guarded::serial_within(installation, "", &format!("{ALLOW_ALL}scopes = ['docs:read']"));
    let client = issuer.client(&guarded.server, json!({"exp": seconds_from_now(12)}));
    let pid = pid_of(&client);
    wait_until(|| client.request("tools/list", json!({})).status == 401);
    // Each ping follows a look at its user's access.
    let pings = pings_of(&guarded, &pid);
    wait_until(|| pings_of(&guarded, &pid) >= pings + 2);

    let events = guarded.installation.events("");
    let user = events.iter().find(|event| event["method"] == "tools/call").unwrap()["user"].as_str().unwrap();
    guarded.installation.run(&format!("user disable {user}"));
    wait_until(|| !runs(&pid));
}

#[test]
fn a_frozen_process_is_replaced_and_a_busy_one_is_not() {
    // No check of the catalogue finds it.
    let guarded = Guarded::serial("", &format!("check_seconds = 3600\n{ALLOW_ALL}"));
    let clients = ["amal", "badr", "dana"].map(|user| guarded.client(&format!("--user {user}")));
    let [stuck, stopped, busy] = clients.each_ref().map(pid_of);
    wait_until(|| [&stuck, &stopped, &busy].iter().all(|pid| pings_of(&guarded, pid) > 1));

    std::thread::scope(|scope| {
        let long_call = scope.spawn(|| clients[2].tool("work", json!({"seconds": 18})));
        clients[0].tool("freeze", json!({}));
        guarded.installation.program("kill").args(["-STOP", &stopped.to_string()]).status().unwrap();
        let stranded = clients[1].call("pid", json!({}));
        assert_has(stranded.text, &["process ended"]);
        wait_until(|| !runs(&stuck) && !runs(&stopped));
        assert_eq!(long_call.join().unwrap()["pid"], busy);
    });
    assert_eq!(clients.each_ref().map(|client| pid_of(client) == busy), [false, false, true]);
}

#[test]
fn a_process_that_is_stuck_in_a_call_is_replaced_once_that_has_run_out_of_time() {
    let guarded = Guarded::serial("", &format!("check_seconds = 3600\ntimeout_seconds = 5\n{ALLOW_ALL}"));
    let client = guarded.client("--user amal");
    let stuck = pid_of(&client);
    wait_until(|| pings_of(&guarded, &stuck) > 1);
    assert_has(client.call("work", json!({"seconds": 600})).text, &["within 5 seconds"]);
    wait_until(|| !runs(&stuck));
    pid_of(&client);
}

#[test]
fn a_process_that_ignores_pings_is_left_alone() {
    let guarded = Guarded::serial("deaf", ALLOW_ALL);
    let client = guarded.client("--user amal");
    let pid = pid_of(&client);
    wait_until(|| pings_of(&guarded, &pid) > 4);
    assert_eq!(pid_of(&client), pid);
}
