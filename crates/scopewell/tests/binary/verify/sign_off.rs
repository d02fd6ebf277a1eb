//! The document that joins a review, a lock, a policy and a verification.

use serde_json::{Value, json};

use super::desk::verify_desk;
use crate::harness::*;

const SIGN_OFF: &str = "sign-off --lock desk.lock.json --evidence evidence --reviewer security";
const RISK: &str = "exposes = 'Which ids <b>exist</b>.'\noffset_by = 'Ids are random.'\nowner = 'the desk team'";

fn checked(installation: &Installation, code: i32, flags: &str) -> Value {
    serde_json::from_slice(&installation.exit(code, &format!("--json sign-off --check {flags}")).stdout).unwrap()
}

#[test]
fn an_approval_holds_every_part_and_each_accepted_risk_whole_and_shows_any_edit() {
    let accept = |plan: String| {
        format!(
            "policy = ['desk.lock.json']\n{plan}\n[[accepted]]\ncheck = 'uniform-denial'\n{RISK}\nreview = 2998-01-31\n"
        )
    };
    let (installation, report) = verify_desk("denial-has-a-full-stop", accept);
    assert_eq!(report["passed"], true, "{report:#}");
    let in_review =
        "rule = 'unbounded-input'\nexposes = 'Slow searches.'\noffset_by = 'A gateway.'\nowner = 'platform'";
    installation.write(
        "authority.toml",
        format!(
            "statement = 'It runs no code.'\nnever = ['run_code']\n[[accepted]]\n{in_review}\nreview = 2999-01-31\n"
        ),
    );
    let signed = installation.run(&format!(
        "{SIGN_OFF} --authority authority.toml --policy desk.lock.json --decision approve --comment <script>"
    ));
    let document = installation.read("sign-off.html");
    assert_has(
        &document,
        &["Approved", "security", "It runs no code.", "Slow searches.", "A gateway.", "platform", "2999-01-31"],
    );
    assert_has(
        &document,
        &["Which ids &#60;b&#62;exist", "Ids are random.", "the desk team", "2998-01-31", "Its tokens do not expire."],
    );
    assert_has(&document, &[report["digests"]["policy desk.lock.json"].as_str().unwrap()]);
    assert!(!document.contains("<script>"));

    let seal = &checked(&installation, 0, "sign-off.html")["seal"];
    assert_eq!((&seal["decision"], &seal["valid_until"]), (&json!("approve"), &json!("2998-01-31T23:59:59Z")));
    installation.write("windows.html", document.replace('\n', "\r\n"));
    checked(
        &installation,
        0,
        &format!("windows.html --data elsewhere --signer {}", signed["seal"]["public_key"].as_str().unwrap()),
    );
    assert_has(checked(&installation, 1, "sign-off.html --signer 00"), &["not a key that you trust"]);
    installation.write("edited.html", document.replace("Ids are random.", "Nothing."));
    assert_has(checked(&installation, 1, "edited.html"), &["changed after it was signed"]);
    installation.write("longer.html", document + "<p>And more.</p>");
    assert_has(installation.fail("sign-off --check longer.html"), &["does not end with a seal"]);
    assert_has(installation.fail(&format!("{SIGN_OFF} --decision reject")), &["name a new file"]);
}

#[test]
fn what_failed_can_be_rejected_and_not_approved() {
    let (installation, _) = verify_desk("comments-unchecked", |plan| plan);
    assert_has(installation.fail(&format!("{SIGN_OFF} --decision approve")), &["The verification did not pass"]);
    assert!(!installation.path("sign-off.html").exists());
    installation.run(&format!("{SIGN_OFF} --decision reject"));
    assert_has(installation.read("sign-off.html"), &["Rejected", "get_comments"]);
    let result = checked(&installation, 1, "sign-off.html");
    assert_eq!((&result["approved"], &result["fault"]), (&json!(false), &Value::Null));
}

#[test]
fn parts_that_do_not_belong_together_are_not_approved() {
    let (installation, _) = verify_desk("", |plan| plan);
    let approve = |flags: &str| format!("sign-off --evidence evidence --reviewer security --decision approve {flags}");
    installation.run(&approve("--lock desk.lock.json --out first.html"));

    installation
        .write("other.json", json!({"tools": [{"name": "other", "inputSchema": {"type": "object"}}]}).to_string());
    assert_has(installation.fail(&approve("--lock other.json")), &["is not the lock file's"]);
    assert_has(
        installation.fail(&approve("--lock desk.lock.json --policy other.json")),
        &["not a policy that was verified"],
    );
    installation.write("authority.toml", "statement = 'It only reads.'\nnever = ['write']");
    assert_has(installation.fail(&approve("--lock desk.lock.json --authority authority.toml")), &["breaks-authority"]);
    installation.write("evidence/report.json", installation.read("evidence/report.json").replace("not_run", "pass"));
    assert_has(installation.fail(&approve("--lock desk.lock.json")), &["the evidence cannot be trusted"]);
}
