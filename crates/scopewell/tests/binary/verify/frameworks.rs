//! Two servers as product teams write them, on FastMCP and on the TypeScript SDK, each with ten honest mistakes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{run_plan, with_outcome};
use crate::harness::*;

/// `caught_by` has the check that must fail for each mistake, in the order of their numbers.
fn verify_each_mistake(interpreter: &str, script: &str, caught_by: [&str; 10]) {
    let script = repository().join(script);
    let beside = |name: &str| std::fs::read_to_string(script.with_file_name(name)).unwrap();
    in_parallel(&Vec::from_iter(0..=caught_by.len()), |&mistake| {
        let installation = Installation::with(&[("verify.lock.json", &beside("verify.lock.json"))]);
        let mut command = installation.program(interpreter);
        command.arg(&script).args(["--port", "0", "--state", "state"]).env("PYTHONDONTWRITEBYTECODE", "1");
        if mistake > 0 {
            command.args(["--mistake", &mistake.to_string()]);
        }
        let mut server = Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let greeting = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let plan = beside("verify.toml").replace("URL", greeting.trim_start_matches("listening on "));
        let report = run_plan(&installation, &plan.replace("SERVER", &format!("'{}'", script.display())));
        let failed = with_outcome(&report["checks"], "fail");
        match mistake.checked_sub(1) {
            None => assert_eq!(report["passed"], true, "{:#}", report["checks"]),
            Some(place) => assert!(failed.contains(&caught_by[place]), "mistake {mistake} failed only {failed:?}"),
        }
    });
}

#[test]
fn a_helpdesk_on_fastmcp_passes_and_each_of_its_mistakes_is_caught() {
    let caught_by = [
        "tool-scope",
        "tool-scope",
        "withdrawal",
        "no-influence",
        "refused-calls",
        "uniform-denial",
        "tool-scope",
        "withdrawal",
        "foreign-write",
        "tool-scope",
    ];
    verify_each_mistake("python3", "tests/servers/helpdesk/helpdesk.py", caught_by);
}

#[test]
fn an_invoicing_server_on_the_typescript_sdk_passes_and_each_of_its_mistakes_is_caught() {
    let caught_by = [
        "tool-scope",
        "no-influence",
        "tool-scope",
        "foreign-write",
        "refused-calls",
        "withdrawal",
        "foreign-write",
        "tool-scope",
        "foreign-write",
        "tool-scope",
    ];
    verify_each_mistake("node", "tests/clients/invoicing/invoicing.ts", caught_by);
}
