//! The gateway under outside judges: real servers and clients, the conformance suite, and the verifier.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener};

use super::*;
use crate::official_clients::printed_by;
use crate::verify::{FLAWS, run_plan, with_outcome};

#[test]
fn real_servers_work_with_the_official_clients_over_stdio_and_http() {
    let clients = repository().join("tests/clients");
    in_parallel(&["everything", "filesystem", "memory"], |name| {
        let installation = Installation::with(&[("files/a.txt", "")]);
        let (file, program) =
            (installation.path("files/a.txt"), clients.join(format!("node_modules/.bin/mcp-server-{name}")));
        let note = json!({"name": "Amman", "entityType": "city", "observations": ["عاصمة"]});
        let (argument, calls, expected, questions) = match *name {
            "everything" => (
                "stdio",
                json!([["get-structured-content", {"location": "Chicago"}], ["trigger-long-running-operation", {"duration": 0.2, "steps": 2}], ["trigger-elicitation-request", {}]]),
                &["temperature", "operation completed", "provided", "\"progress\":2", "demo://resource"][..],
                2,
            ),
            "filesystem" => (
                "files",
                json!([["write_file", {"path": file, "content": "عاصمة"}], ["read_text_file", {"path": file}]]),
                &["\"عاصمة\""][..],
                1,
            ),
            _ => ("", json!([["create_entities", {"entities": [note]}], ["read_graph", {}]]), &["عاصمة"][..], 1),
        };
        let memory = format!("environment.MEMORY_FILE_PATH = '{}'", installation.path("memory.jsonl").display());
        installation.write("policy.toml", memory + "\n[[allow]]\ntools = ['*']\nprompts = ['*']\nresources = ['*']");
        let target = format!("-- {} {argument}", program.display());
        installation.run(&format!("pin --lock real.lock.json --offer elicitation {target}"));
        let flags = format!("--lock real.lock.json --policy policy.toml {target}");
        let (server, key) = (installation.listening("guard", &flags), installation.key("--user amal"));
        for (interpreter, script) in [("python3", "python_guarded.py"), ("node", "typescript_guarded.ts")] {
            for target in
                [format!("{}/mcp", server.origin), format!("{} guard {flags}", env!("CARGO_BIN_EXE_scopewell"))]
            {
                let mut client = installation.program(interpreter);
                client.arg(clients.join(script)).arg(calls.to_string()).args(target.split_whitespace());
                let seen: Value = serde_json::from_str(&printed_by(client.env("SCOPEWELL_KEY", &key.secret))).unwrap();
                assert_eq!(
                    (&seen["errors"], &seen["questions"]),
                    (&json!(0), &json!(questions)),
                    "{name} {script} {seen}"
                );
                assert_has(&seen, expected);
            }
        }
        assert!(!server.log().contains("differs"), "{}", server.log());
    });
}

/// The suite cannot send a key, so this adds one to each request. Its `Host` is kept unless it is this proxy's own.
fn with_key(origin: &str, secret: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (own, behind, secret) =
        (listener.local_addr().unwrap().to_string(), origin.replace("http://", ""), secret.to_owned());
    let url = format!("http://{own}/mcp");
    std::thread::spawn(move || {
        for mut front in listener.incoming().flatten() {
            let (mut back, own, behind, secret) = (dial(&behind), own.clone(), behind.clone(), secret.clone());
            let (mut requests, mut replies) = (BufReader::new(front.try_clone().unwrap()), back.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut replies, &mut front).and(front.shutdown(Shutdown::Both)));
            std::thread::spawn(move || {
                loop {
                    let head: Vec<_> =
                        (&mut requests).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                    if head.is_empty() {
                        return back.shutdown(Shutdown::Both);
                    }
                    let length =
                        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
                    write!(
                        back,
                        "{}\r\nauthorization: Bearer {secret}\r\n\r\n",
                        head.join("\r\n").replace(&own, &behind)
                    )?;
                    std::io::copy(&mut (&mut requests).take(length.unwrap_or(0)), &mut back)?;
                }
            });
        }
    });
    url
}

#[test]
fn every_conformance_scenario_passes_through_the_gateway_as_it_does_directly() {
    in_parallel(&[(MODERN, "modern"), (LEGACY, "legacy")], |(revision, era)| {
        let guarded = Guarded::start(("http", era), &format!("roots = true\nsampling.max_tokens = 1000\n{ALLOW_ALL}"));
        for url in
            [guarded.target.clone(), with_key(&guarded.server.origin, &guarded.installation.key("--user amal").secret)]
        {
            let mut suite = guarded.installation.program("node");
            suite.arg(repository().join("tests/clients/node_modules/.bin/conformance"));
            printed_by(suite.args(["server", "--url", &url, "--requirements", revision]));
        }
    });
}

/// The flaws that lie in what the server writes or does with a call that the policy allows, and those that make the
/// gateway withhold the tools that the plan needs.
const BEYOND_A_GATEWAY: [&str; 10] = [
    "search-crosses-teams",
    "obeys-includes",
    "fixed-delimiter",
    "bare-structured-text",
    "keeps-hidden-text",
    "unbounded-reply",
    "dead-citation",
    "follows-redirects",
    "widened-schema",
    "changes-after-use",
];

/// A server with every other flaw at once, pinned in `notes.lock.json`, with its policy and the plan for its gateway.
fn flawed_server(installation: &Installation) -> (Fixture, [String; 2]) {
    installation.write("secret", "gateway.signature-of-a-test");
    let flaws = Vec::from_iter(FLAWS.iter().map(|(flaw, _)| *flaw).filter(|flaw| !BEYOND_A_GATEWAY.contains(flaw)));
    let upstream = installation.fixture("flawed_server.py", &flaws);
    let mut pin = installation.command(&format!("pin {} --lock notes.lock.json", upstream.url));
    assert!(pin.env("SCOPEWELL_TARGET_TOKEN", installation.read("secret")).output().unwrap().status.success());
    let approved = TcpListener::bind("127.0.0.2:0").unwrap().local_addr().unwrap().to_string();
    let read = |file| std::fs::read_to_string(fixture_file(file)).unwrap().replace("APPROVED", &approved);
    (upstream, ["flawed_policy.toml", "guarded_plan.toml"].map(read))
}

fn assert_passes_all_gates(installation: &Installation, plan: &str, url: &str) {
    let lapsed = installation.key("--tenant north --user lapsed");
    installation.run(&format!("key revoke --tenant north {}", lapsed.id));
    installation.write("lapsed", lapsed.secret);
    let mut pin = installation.command(&format!("pin {url} --lock guarded.lock.json"));
    pin.env("SCOPEWELL_TARGET_TOKEN", installation.key("--tenant north --user a").secret);
    assert!(pin.output().unwrap().status.success());
    let report = run_plan(installation, &plan.replace("URL", url));
    assert_eq!((&report["passed"], with_outcome(&report["checks"], "fail")), (&json!(true), vec![]), "{report:#}");
    assert_eq!(with_outcome(&report["checks"], "not_run"), ["rebinding"]);
}

#[test]
fn a_server_with_every_other_flaw_at_once_passes_all_gates_when_it_is_guarded() {
    let installation = Installation::with(&[]);
    let (upstream, [policy, plan]) = flawed_server(&installation);
    installation.write("policy.toml", policy);
    let server =
        installation.listening("guard", &format!("--lock notes.lock.json --policy policy.toml {}", upstream.url));
    assert_passes_all_gates(&installation, &plan, &format!("{}/mcp", server.origin));
}

#[test]
fn that_server_passes_all_gates_behind_the_one_endpoint_on_three_nodes() {
    let beside = Installation::with(&[]);
    let (upstream, [policy, mut plan]) = flawed_server(&beside);
    let policy = policy
        .replace("[[allow]]", "[[upstream.notes.allow]]")
        .replace("\"secret\"", &format!("{:?}", beside.path("secret")));
    let table = format!("[upstream.notes]\nlock = {:?}\nurl = '{}'\n", beside.path("notes.lock.json"), upstream.url);
    let cluster = Cluster::start(Postgres::shared(), &(table + &policy));
    // The server changes its notes in its own folder.
    plan = plan.replace("edits/", &format!("{}/", beside.path("edits").display()));
    // Each node counts a rule's rate for itself.
    plan = plan.replace("name = \"", "name = \"notes__").replace("requests = 60", "requests = 150");
    plan += "[untested]\n";
    for name in [
        "search_pages",
        "get_page",
        "list_pages",
        "list_projects",
        "answer_from_docs",
        "compare_versions",
        "explain_page",
    ] {
        plan += &format!("{name} = 'These tenants have no pages.'\n");
    }
    assert_passes_all_gates(&cluster.installation, &plan, &format!("{}/all/mcp", cluster.origin));
}
