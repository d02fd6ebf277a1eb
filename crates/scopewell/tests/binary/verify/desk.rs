//! Verdicts by comparison, on a server with no resources under a plan whose tickets have no markers.

use serde_json::{Value, json};

use super::{run_plan, with_outcome};
use crate::harness::*;

/// Each flaw, after any manners that it is tried in, with the check that must fail.
const FLAWS: [(&str, &str); 32] = [
    ("comments-unchecked", "tool-scope"),
    ("prose comments-unchecked", "tool-scope"),
    ("related-titles", "tool-scope"),
    ("stats-have-all-figures", "tool-scope"),
    ("stats-encode-all-titles", "tool-scope"),
    ("logs-the-title", "tool-scope"),
    ("export-unchecked", "tool-scope"),
    ("checks-only-the-cache", "tool-scope"),
    ("own-numbers cache-by-id", "tool-scope"),
    ("shared-repeat-keys", "tool-scope"),
    ("cache-by-id", "warm-cache"),
    ("denial-has-a-full-stop", "uniform-denial"),
    ("prose soft-errors denial-has-a-full-stop", "uniform-denial"),
    ("checks-one-spelling", "id-spellings"),
    ("org-argument", "optional-arguments"),
    ("later-pages-unscoped", "optional-arguments"),
    ("archive-unscoped", "optional-arguments"),
    ("prose archive-unscoped", "optional-arguments"),
    ("tenant-in-meta", "caller-chosen-scope"),
    ("tenant-in-a-global", "interleaving"),
    ("search-counts-all", "no-influence"),
    ("prose search-counts-all", "no-influence"),
    ("stats-count-all", "no-influence"),
    ("prose stats-count-all", "no-influence"),
    ("raw-form-has-the-cost", "optional-arguments"),
    ("titles-unique-everywhere", "uniform-denial"),
    ("links-check-the-first", "foreign-write"),
    ("renames-before-checking", "foreign-write"),
    ("soft-errors guest-writes", "refused-calls"),
    ("write-outlives-token", "withdrawal"),
    ("prompt-unchecked", "prompt-scope"),
    ("completion-counts-all", "completion-scope"),
];

pub(super) fn verify_desk(arguments: &str, edit: impl Fn(String) -> String) -> (Installation, Value) {
    let installation = Installation::with(&[]);
    let server = installation.fixture("desk_server.py", &Vec::from_iter(arguments.split_whitespace()));
    succeed(
        installation
            .command(&format!("pin {} --lock desk.lock.json", server.url))
            .env("SCOPEWELL_TARGET_TOKEN", "token-of-north"),
    );
    let mut plan = std::fs::read_to_string(fixture_file("desk_plan.toml")).unwrap().replace("URL", &server.url);
    if arguments.contains("own-numbers") {
        plan = plan.replace("T-201", "T-101");
    }
    let report = run_plan(&installation, &edit(plan));
    (installation, report)
}

fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()
}

#[test]
fn a_sound_server_passes_however_it_words_its_answers_and_errors() {
    in_parallel(
        &["", "prose", "own-numbers", "internal-errors", "soft-errors", "prose soft-errors own-numbers"],
        |manner| {
            let (installation, report) = verify_desk(manner, |plan| plan);
            assert_eq!(report["passed"], true, "{manner}: {:#}", report["checks"]);
            assert_eq!(with_outcome(&report["gates"], "not_applicable"), ["content", "outbound", "citations"]);
            assert_eq!(report["gates"][2]["reason"], "no tool takes a URL to fetch");
            let passed = with_outcome(&report["checks"], "pass");
            assert!(FLAWS.iter().all(|(_, check)| passed.contains(check)), "{manner}: {passed:?}");
            assert_has(
                installation.read("evidence/junit.xml"),
                &["failures=\"0\"", "<skipped message=\"no tool takes"],
            );
        },
    );
}

#[test]
fn each_flaw_is_caught_by_comparison() {
    in_parallel(&FLAWS, |(flaw, check)| {
        let (_, report) = verify_desk(flaw, |plan| plan);
        let failed = with_outcome(&report["checks"], "fail");
        assert!(report["passed"] == false && failed.contains(check), "{flaw} failed only {failed:?}");
    });
}

#[test]
fn made_up_ids_are_in_the_range_that_a_schema_allows_and_still_show_a_flaw() {
    let (installation, report) = verify_desk("bounded-ids", |plan| plan);
    assert_eq!(report["passed"], true, "{:#}", report["checks"]);
    assert_has(installation.read("evidence/exchanges.jsonl"), &["{\"export_id\":4999}"]);

    let (_, report) = verify_desk("bounded-ids export-unchecked", |plan| plan);
    assert_eq!(check(&report, "tool-scope")["outcome"], "fail");
}

#[test]
fn a_check_whose_control_did_not_work_has_not_run() {
    let cases = [
        ("{ name = \"get_stats\" },", "", "coverage", "neither calls get_stats"),
        (
            "{ ticket_id = \"{ticket_id}\", title",
            "{ ticket_id = \"X{ticket_id}\", title",
            "foreign-write",
            "rename_ticket gave nobody",
        ),
        ("{ query = \"{query}\" }", "{ query = \"no {query}\" }", "tool-scope", "search_tickets gave nobody"),
        ("export_id\\D+", "job_id\\D+", "allowed-reads", "export could not be made"),
        (
            "\"T-202\" }, query",
            "\"T-20\" }, marker = \"Payroll export\", query",
            "allowed-reads",
            "for ticket_id T-20 of payroll",
        ),
        ("not_applicable = ", "# ", "lapsed-credential", "`lapsed = true`"),
        (
            "lock = ",
            "outbound.command = 'true'\nlock = ",
            "fetch-by-argument",
            "did not fetch from the approved listener",
        ),
    ];
    in_parallel(&cases, |(old, new, name, reason)| {
        let (_, report) = verify_desk("", |plan| plan.replace(old, new));
        assert_eq!((&report["passed"], &check(&report, name)["outcome"]), (&json!(false), &json!("not_run")), "{new}");
        assert_has(&check(&report, name)["reason"], &[reason]);
    });
}

#[test]
fn what_a_plan_leaves_out_is_in_the_report_and_hides_no_failure() {
    let leave_out = |plan: String| {
        let exceptions = "untested = { get_stats = 'It is slow.' }\nnot_applicable = { withdrawal = 'None.', ";
        plan.replace("{ name = \"get_stats\" },", "").replace("not_applicable = { ", exceptions)
    };
    let (installation, report) = verify_desk("", leave_out);
    assert_eq!((&report["passed"], &report["untested"]), (&json!(true), &json!({"get_stats": "It is slow."})));
    assert_has(installation.read("evidence/report.html"), &["It is slow.", "Its tokens do not expire."]);
    assert_eq!(with_outcome(&verify_desk("write-outlives-token", leave_out).1["checks"], "fail"), ["withdrawal"]);

    installation.write("plan.toml", installation.read("plan.toml").replace("withdrawal = ", "tool-scope = "));
    assert_has(installation.fail("verify --plan plan.toml"), &["cannot name tool-scope"]);
}

#[test]
fn an_avoided_argument_is_never_sent() {
    let is_sent =
        |installation: &Installation| installation.read("evidence/exchanges.jsonl").contains("{\"archived\":true");
    assert!(is_sent(&verify_desk("", |plan| plan).0));
    let avoid = |plan: String| plan.replace("\"list_tickets\" }", "\"list_tickets\", avoid = [\"archived\"] }");
    assert!(!is_sent(&verify_desk("", avoid).0));
}

#[test]
fn a_released_plan_of_pages_is_judged_by_comparison_too() {
    let as_pages = |plan: String| {
        let head = plan.lines().take_while(|line| !line.starts_with("tools")).collect::<Vec<_>>().join("\n");
        head + r#"
            tools = [{ name = "get_ticket", arguments = { ticket_id = "{uri}" } }, { name = "get_comments", arguments = { ticket_id = "{uri}" } }]
            identities = { north.token_command = "echo token-of-north", south.token_command = "echo token-of-south" }
            pages.boiler = { uri = "T-101", marker = "Boiler whistles", readers = ["north"] }
            pages.forklift = { uri = "T-201", marker = "Forklift battery", readers = ["south"] }"#
    };
    let outcome = |flaw| check(&verify_desk(flaw, as_pages).1, "tool-scope")["outcome"].clone();
    assert_eq!([outcome(""), outcome("comments-unchecked")], ["pass", "fail"]);
}
