//! K6: a captured request fails after every kind of withdrawal, on every path.

mod clock;
mod crowds;
mod pruning;

use serde_json::{Value, json};

use crate::harness::*;

/// Each gives the staff page's text or name to a reader who has it.
fn read_paths() -> Vec<(&'static str, Value)> {
    let call = |tool: &str, arguments| ("tools/call", json!({"name": tool, "arguments": arguments}));
    let prompt = |name: &str, arguments| ("prompts/get", json!({"name": name, "arguments": arguments}));
    let complete = |reference, name: &str| {
        ("completion/complete", json!({"ref": reference, "argument": {"name": name, "value": ""}}))
    };
    vec![
        call("search_pages", json!({"query": "budget", "version": "v2"})),
        call("get_page", json!({"uri": SALARIES})),
        call("list_pages", json!({"project": "handbook", "version": "v2"})),
        ("resources/list", json!({})),
        ("resources/read", json!({"uri": SALARIES})),
        prompt("explain_page", json!({"uri": SALARIES})),
        prompt("answer_from_docs", json!({"question": "budget", "version": "v2"})),
        complete(json!({"type": "ref/resource", "uri": "docs://{project}/{version}/{language}/{+path}"}), "path"),
        complete(json!({"type": "ref/prompt", "name": "explain_page"}), "uri"),
    ]
}

fn paths_that_give_the_page(client: &Client) -> usize {
    let replies = [MODERN, LEGACY].into_iter().flat_map(|era| {
        read_paths().into_iter().map(move |(method, params)| client.speaking(era).request(method, params))
    });
    replies.filter(|reply| reply.text.contains("salaries")).count()
}

/// The credential is a key with these flags, a provider's token, or a token of the built-in sign-in.
const WITHDRAWALS: [(&str, &str); 26] = [
    ("", "user sign-out u"),
    ("", "key revoke KEY"),
    ("", "key rotate KEY --overlap 0s"),
    ("", "user disable u"),
    ("", "user set u --role auditor"),
    ("", "user set u --no-groups"),
    ("", "user set u --no-projects"),
    ("", "publish narrower --project handbook"),
    ("", "project transfer handbook --to acme"),
    ("", "project delete handbook --yes"),
    ("", "source delete main --project handbook"),
    ("--deployment LIVE", "publish edited --project handbook"),
    ("", "version retire v2 --project handbook"),
    ("", "lockdown on"),
    ("", "lockdown on --all --tenant acme"),
    ("token", "user sign-out corp:u"),
    ("token", "token revoke captured"),
    ("token", "user disable corp:u"),
    ("token", "user set corp:u --no-groups"),
    ("token", "user set corp:u --role auditor"),
    ("token", "lockdown on"),
    ("connected", "key revoke KEY"),
    ("connected", "user sign-out u"),
    ("connected", "user disable u"),
    ("connected", "user set u --no-groups"),
    ("connected", "lockdown on"),
];

#[test]
fn a_captured_request_fails_after_every_withdrawal_on_every_path_cold_and_warm_and_its_streams_close() {
    let issuer = Issuer::start();
    let check = |(credential, withdrawal): (&str, &str)| {
        let installation = Installation::with(&HANDBOOK);
        installation
            .write("narrower/v2/en/staff/salaries.md", "---\ngroups: [board]\n---\n# Salaries\n\nA new budget.\n");
        installation.write("edited/v2/en/staff/salaries.md", "# Salaries\n\nA new budget.\n");
        installation.write("data/config.toml", issuer.config("corp", "tenant = 'default'\naudiences = ['docs']"));
        let live = installation.run("publish handbook --project handbook")["versions"][1]["deployment"].take();
        let key = installation.key(&format!(
            "--user u --group staff {}",
            credential.replace("token", "").replace("connected", "").replace("LIVE", live.as_str().unwrap())
        ));
        let [warm, untouched] = [(); 2].map(|()| installation.serve("--sign-in --public-url https://docs.example.com"));
        let secret = match credential {
            "token" => issuer.token(&warm, json!({"jti": "captured", "aud": "docs"})),
            "connected" => token_behind(&warm.origin, &key),
            _ => key.secret,
        };
        let client = warm.bearing(&secret);
        assert_eq!(paths_that_give_the_page(&client), read_paths().len() * 2, "{withdrawal}");
        let streams = [MODERN, LEGACY].map(|era| client.speaking(era).listen(&[SALARIES]));

        installation.run(&withdrawal.replace("KEY", &key.id));
        assert_eq!(paths_that_give_the_page(&client), 0, "{withdrawal}, warm");
        assert_eq!(paths_that_give_the_page(&untouched.bearing(&secret)), 0, "{withdrawal}, cold");
        assert_eq!(streams.map(|stream| stream.next()), [None, None], "{withdrawal}");
    };
    std::thread::scope(|scope| {
        WITHDRAWALS.chunks(8).for_each(|part| drop(scope.spawn(|| part.iter().copied().for_each(check))))
    });
}

#[test]
fn a_public_page_closes_to_strangers_when_its_visibility_is_lowered() {
    let (installation, server) = handbook();
    let stranger = server.anonymous("default");
    let streams = [MODERN, LEGACY].map(|era| stranger.speaking(era).listen(&[INSTALL]));
    installation.run("publish handbook --project handbook");
    assert!(!stranger.opens(INSTALL));
    assert_eq!(streams.map(|stream| stream.next()), [None, None]);
}

#[test]
fn a_rotated_key_lasts_for_its_overlap_in_calls_and_streams() {
    let (installation, server) = handbook();
    let old = installation.key("--user u --language en --rotate-after 1ms");
    let stream = server.client(&old).listen(&[BILLING]);
    let listed = installation.run("key list")["keys"][0].take();
    assert!(listed["rotation_overdue"] == true && listed["last_used"].is_string(), "{listed}");
    assert_has(installation.fail(&format!("key rotate {} --overlap 8d", old.id)), &["longer than 7 days"]);

    let second: Key = serde_json::from_value(installation.run(&format!("key rotate {} --overlap 1s", old.id))).unwrap();
    assert_eq!((stream.next(), server.client(&old).read(BILLING).status), (None, 401));
    let third: Key =
        serde_json::from_value(installation.run(&format!("key rotate {} --overlap 1h", second.id))).unwrap();
    assert!(server.client(&second).opens(BILLING) && server.client(&third).opens(BILLING));
    assert!(!server.client(&third).opens("docs://handbook/v2/ar/install"));
    assert_eq!(each(&installation.run("key list")["keys"], "status"), ["rotated", "active", "active"]);
}

#[test]
fn a_key_fails_in_another_environment_or_at_another_audience() {
    let (installation, _) = handbook();
    let server = installation.serve("--public-url https://mcp.example.com");
    let opens = |flags: &str| server.client(&installation.key(&format!("--user u {flags}"))).opens(BILLING);
    assert!(opens("--environment default --audience https://mcp.example.com/mcp"));
    assert!(!opens("--environment staging") && !opens("--audience https://other.example.com"));
}

#[test]
fn a_draft_is_read_only_through_its_own_key_and_no_release_widens_unasked() {
    let installation = Installation::with(&[("d/a.md", "Old."), ("d/b.md", "---\ngroups: [staff]\n---\nB.")]);
    installation.run("publish d --project p");
    installation.write("d/a.md", "A quokka.");
    installation.write("d/b.md", "B.");
    let draft = installation.run("publish d --project p --draft --visibility public")["versions"][0]["deployment"]
        .as_str()
        .unwrap()
        .to_owned();
    let server = installation.serve("");
    let (reader, previewer) = (
        server.client(&installation.key("--user r")),
        server.client(&installation.key(&format!("--user p --deployment {draft}"))),
    );
    let finds = || [&previewer, &reader, &server.anonymous("default")].map(|client| client.search("quokka").len());
    assert_eq!(finds(), [1, 0, 0]);
    assert_has(installation.fail(&format!("deployment promote {draft}")), &["en/a, en/b", "--widen"]);
    installation.run(&format!("deployment promote {draft} --widen"));
    assert_eq!(finds(), [1, 1, 1]);
    installation.run("deployment rollback --project p");
    assert_eq!(finds(), [0, 0, 0]);

    installation.write("d/a.md", "---\ndraft: true\n---\n");
    installation.write("d/b.md", "---\ngroups: [staff]\n---\nB.");
    installation.run("publish d --project p");
    assert_has(installation.fail("deployment rollback --project p"), &["such as en/a"]);
    assert_eq!(each(&installation.run("deployment list")["deployments"], "state"), ["past", "past", "live"]);
}

#[test]
fn a_retired_version_is_skipped_by_a_publish_and_a_transferred_project_is_whole() {
    let (installation, server) = handbook();
    installation.run("version retire v1 --project handbook");
    assert_has(&installation.run("publish handbook --project handbook")["warnings"], &["this version is retired"]);
    installation.run("project transfer handbook --to acme");
    let reader = server.client(&installation.key("--user u --tenant acme"));
    assert!(reader.opens(BILLING) && !reader.opens(SALARIES) && !reader.opens("docs://handbook/v1/en/install"));
    installation.run("version reinstate v1 --project handbook --tenant acme");
    installation.run("publish handbook --project handbook --tenant acme");
    installation.run("lockdown on");
    assert!(reader.opens("docs://handbook/v1/en/install"));
}
