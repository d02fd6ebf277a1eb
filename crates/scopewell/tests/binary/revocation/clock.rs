//! A withdrawal covers what came before it, whatever the clocks said.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_sign_out_by_a_slow_clock_ends_a_key_that_was_created_before_it() {
    let (installation, server) = handbook();
    let client = server.client(&installation.key("--user u"));
    assert!(client.opens(BILLING));
    installation.a_minute_behind(|| installation.run("user sign-out u"));
    assert_eq!(client.read(BILLING).status, 401);
}

#[test]
fn a_key_that_is_created_after_a_sign_out_by_a_slow_clock_works() {
    let (installation, server) = handbook();
    installation.run("user add u");
    installation.run("user sign-out u");
    let key = installation.a_minute_behind(|| installation.key("--user u"));
    assert_eq!(server.client(&key).read(BILLING).status, 200);
}

#[test]
fn a_key_that_was_rotated_with_no_overlap_is_refused_by_a_server_with_a_slow_clock() {
    let (installation, _) = handbook();
    let server = installation.a_minute_behind(|| installation.serve(""));
    let old = installation.key("--user u");
    assert!(server.client(&old).opens(BILLING));
    let new: Key = serde_json::from_value(installation.run(&format!("key rotate {} --overlap 0s", old.id))).unwrap();
    assert!(server.client(&new).opens(BILLING));
    assert_eq!(server.client(&old).read(BILLING).status, 401);
}

#[test]
fn a_sign_out_by_a_slow_clock_ends_every_token_that_was_served_before_it() {
    let (issuer, (installation, _)) = (Issuer::start(), handbook());
    installation.write("data/config.toml", issuer.config("corp", "tenant = 'default'"));
    let server = installation.serve("");
    // The first signs the user in, and the second changes nothing that is stored about access.
    let clients = [-300, 0].map(|age| issuer.client(&server, json!({"iat": seconds_from_now(age)})));
    assert!(clients.iter().all(|client| client.opens(BILLING)));
    installation.a_minute_behind(|| installation.run("user sign-out corp:u"));
    assert_eq!(clients.map(|client| client.read(BILLING).status), [401, 401]);
}
