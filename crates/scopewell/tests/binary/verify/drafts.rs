//! `verify --init`, with identities.

use serde_json::Value;

use super::{run_plan, with_outcome};
use crate::harness::*;

const IDENTITIES: &str = "--identity north/north=NORTH --identity north/guest=GUEST --identity south/south=SOUTH";

/// The draft, with tokens that need no variable, and its questions.
fn draft(installation: &Installation, url: &str, flags: &str) -> (String, Value) {
    let mut command = installation.command(&format!("--json verify --init {url} {IDENTITIES} {flags}"));
    let tokens = ["north", "guest", "south"].map(|name| (name.to_uppercase(), format!("token-of-{name}")));
    let printed: Value = serde_json::from_slice(&command.envs(tokens.clone()).output().unwrap().stdout).unwrap();
    let mut plan = installation.read("verify.toml");
    assert!(!plan.contains("token-of-"));
    for (variable, token) in tokens {
        plan = plan.replace(&format!("token_env = \"{variable}\""), &format!("token_command = \"echo {token}\""));
    }
    (plan, printed["questions"].clone())
}

#[test]
fn a_draft_as_it_is_fails_no_check_of_a_sound_server_and_finds_a_leak() {
    let cases = [
        ("", 0),
        ("prose", 0),
        ("prose long-ids", 0),
        ("own-numbers", 0),
        ("comments-unchecked", 1),
        ("prose comments-unchecked", 1),
    ];
    in_parallel(&cases, |(arguments, leaks)| {
        let installation = Installation::with(&[]);
        let server = installation.fixture("desk_server.py", &Vec::from_iter(arguments.split_whitespace()));
        let (plan, questions) = draft(&installation, &server.url, "");
        assert_has(
            &plan,
            &["marker = \"Boiler whistles overnight\"", "readers = [\"guest\", \"north\"]", "# writes = true"],
        );
        assert_has(&questions, &["`export_id`", "takes an identity's access away"]);
        let report = run_plan(&installation, &plan);
        let failed = with_outcome(&report["checks"], "fail");
        assert_eq!(usize::from(failed.contains(&"tool-scope")), *leaks, "{arguments}: {report:#}");
        assert_eq!(failed.is_empty(), *leaks == 0, "{arguments}: {report:#}");
        let passed = with_outcome(&report["checks"], "pass");
        assert!(passed.contains(&"catalogue-pinned") && passed.contains(&"allowed-reads"), "{arguments}: {passed:?}");
        assert!(!installation.read("evidence/exchanges.jsonl").contains("\"name\":\"rename_ticket\",\"arguments\""));
    });
}

#[test]
fn a_draft_calls_an_unmarked_tool_only_if_it_is_named_as_safe() {
    in_parallel(&[("", false), ("--safe list_*,get_*", true)], |(flags, is_called)| {
        let installation = Installation::with(&[]);
        let server = installation.fixture("desk_server.py", &["unmarked"]);
        let (plan, questions) = draft(&installation, &server.url, flags);
        assert_eq!(
            (plan.contains("T-101"), questions.to_string().contains("No tool is marked as read-only")),
            (*is_called, !is_called)
        );
    });
}

#[test]
fn a_leak_that_a_draft_saw_is_not_taken_for_the_rule() {
    let installation = Installation::with(&[]);
    let server = installation.fixture("desk_server.py", &["lists-everything"]);
    let (plan, questions) = draft(&installation, &server.url, "");
    assert_has(&questions, &["meant for several tenants?"]);
    installation.write("plan.toml", plan);
    assert_has(installation.fail("verify --plan plan.toml"), &["has readers in north and south"]);
}
