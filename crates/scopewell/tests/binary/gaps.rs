//! Questions that had no good match. A node writes them every few seconds and as it stops, so these tests stop it.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;

/// The handbook with keeping on, its server, and a reader's key.
fn keeping() -> (Installation, Server, Key) {
    let (installation, server) = handbook();
    installation.run("gaps on");
    let key = installation.key("--user reader");
    (installation, server, key)
}

/// Each as `project language asked question`, in the order of the list.
fn kept(installation: &Installation, flags: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for group in installation.run(&format!("gaps {flags}"))["groups"].as_array().unwrap() {
        let [project, language] = ["project", "language"].map(|field| group[field].as_str().unwrap_or("*"));
        for gap in group["questions"].as_array().unwrap() {
            lines.push(format!("{project} {language} {} {}", gap["asked"], gap["question"].as_str().unwrap()));
        }
    }
    lines
}

fn rows(installation: &Installation) -> String {
    installation.sql("SELECT COUNT(*) FROM gaps")
}

#[test]
fn questions_are_kept_only_once_a_tenant_opts_in_and_no_reply_changes() {
    let (installation, server) = handbook();
    installation.run("publish handbook --project handbook --tenant acme");
    let reader = server.client(&installation.key("--user reader"));
    let other = server.client(&installation.key("--user reader --tenant acme"));
    let ask = || reader.call("search_pages", json!({"query": "kubernetes"})).text;
    let while_off = ask();
    assert_has(installation.show("gaps"), &["is off", "scopewell gaps on"]);
    assert_eq!(installation.run("gaps"), json!({"on": false, "retention_days": 30, "groups": [], "not_kept": 0}));

    installation.run("gaps on");
    assert_has(installation.show("gaps"), &["is on, and there are none"]);
    assert_eq!(ask(), while_off);
    other.search("terraform");
    // While the node goes on running.
    wait_until(|| rows(&installation) != "0");
    server.stop();
    assert_eq!(kept(&installation, ""), ["handbook en 1 kubernetes"]);
    assert_eq!(rows(&installation), "1");

    for (line, cause) in [
        ("gaps on --tenant acne", "has no pages"),
        ("gaps --project handbok", "no project handbok"),
        ("gaps on --retention 2y", "1 to 365 days"),
        ("gaps on --retention 36h", "whole days"),
        ("gaps --since today --until yesterday", "later than"),
        ("gaps delete", "--yes"),
        ("gaps delete --matching ? --yes", "no words"),
        ("gaps --project handbook delete --yes", "no effect"),
    ] {
        assert_has(installation.fail(line), &[cause]);
    }
    assert_eq!(rows(&installation), "1");
}

#[test]
fn every_search_of_a_reader_s_is_kept_and_none_of_an_operator_s() {
    let (installation, server, key) = keeping();
    let reader = server.client(&key);
    assert!(reader.search("invoices").contains(&BILLING.to_owned()));
    reader.search("tooling");
    let weak = reader.tool("search_pages", json!({"query": "run kubernetes helm charts"}));
    assert_eq!((&weak["results"][0]["uri"], &weak["goodMatch"]), (&json!(INSTALL), &json!(false)));
    reader.at(format!("{}/research/mcp", server.origin)).tool("search", json!({"query": "researching"}));
    reader.result("prompts/get", json!({"name": "answer_from_docs", "arguments": {"question": "prompting"}}));
    server.anonymous("default").search("wandering");
    let form = Client::new(format!("{}/console/sign-in", server.origin), None);
    let form = form.header("content-type", "application/x-www-form-urlencoded");
    let signed_in = form.send("POST", format!("key={}", key.secret).as_bytes()).unwrap();
    let browser = Client::new(format!("{}/console/search?query=browsing", server.origin), None);
    let browser = browser.header("cookie", signed_in.header("set-cookie").split(';').next().unwrap());
    assert_eq!(browser.send("GET", b"").unwrap().status, 200);
    let call = json!({"name": "search_pages", "arguments": {"query": "piping"}});
    installation.write(
        "call.json",
        format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})),
    );
    let input = std::fs::File::open(installation.path("call.json")).unwrap();
    succeed(installation.command("serve --stdio").stdin(Stdio::from(input)));

    reader.refusal("search_pages", json!({"query": "refused", "project": "invented"}));
    installation.run("search operating");
    installation.write("q.jsonl", r#"{"query": "evaluating", "relevant": "install"}"#);
    installation.run("eval q.jsonl");
    let admin = server.client(&installation.key("--user admin --role admin"));
    admin.operate("search", json!({"arguments": {"query": "viewing"}, "as": {"key": key.id}}));
    server.stop();
    let readers =
        ["browsing", "piping", "prompting", "researching", "run kubernetes helm charts", "tooling", "wandering"];
    assert_eq!(kept(&installation, ""), readers.map(|question| format!("handbook en 1 {question}")));
}

#[test]
fn gaps_are_grouped_by_the_reader_s_own_project_and_language_most_asked_first() {
    let (installation, server, key) = keeping();
    installation.run("publish handbook --project internal");
    let partner = server.client(&installation.key("--user partner --project handbook"));
    for spelling in ["Kubernetes Helm?", "  kubernetes \n helm ", "KUBERNETES HELM ？！", "ansible", "ansible."] {
        partner.search(spelling);
    }
    partner.search("زرافة؟");
    // Only the staff have this page.
    partner.search("marmalade");
    partner.refusal("search_pages", json!({"query": "puppet", "project": "internal"}));
    server.client(&key).search("zig\u{1b}[2J\u{202E}zag\u{0}\nzog");
    server.stop();

    let all = [
        "handbook en 3 kubernetes helm",
        "handbook en 2 ansible",
        "handbook en 1 marmalade",
        "* en 1 zig[2jzag zog",
        "handbook ar 1 زرافة",
    ];
    assert_eq!(kept(&installation, ""), all);
    assert_eq!(kept(&installation, "--project handbook --language EN --since today --until today"), all[..3]);
    assert_eq!(kept(&installation, "--min-asked 2"), all[..2]);
    assert_eq!(kept(&installation, "--matching HELM"), all[..1]);
    assert_has(installation.show("gaps --until yesterday"), &["fits those filters"]);
    let shown = installation.show("gaps --limit 1");
    assert_has(&shown, &["handbook, en: asked 6 times", "kubernetes helm", "shows 2 more", "Several projects, en"]);

    let server = installation.serve("");
    let admin = installation.key("--user admin --role admin");
    assert_eq!(installation.remotely(&server.origin, &admin, 0, "gaps --limit 1"), shown);
    let limited = installation.key("--user lead --role admin --project internal");
    assert_has(installation.remotely(&server.origin, &limited, 0, "gaps --project internal"), &["fits those filters"]);
    for line in ["gaps", "gaps --project handbook", "gaps off", "gaps delete --project internal --yes"] {
        assert_has(installation.remotely(&server.origin, &limited, 2, line), &["an admin's key with no limits"]);
    }
    assert_has(
        installation.remotely(&server.origin, &admin, 0, "gaps delete --matching ansible --yes"),
        &["1 question."],
    );
    assert_eq!(installation.run("gaps delete --project handbook --yes")["deleted"], 3);
    assert_eq!(kept(&installation, ""), all[3..4]);
    let events = installation.events("--user admin");
    assert_has(json!(events), &[r#""method":"gaps/list""#, r#""method":"gaps/delete""#, "1 questions"]);
    assert!(!json!(events).to_string().contains("ansible"));
}

#[test]
fn secrets_and_configured_patterns_are_removed_before_a_question_is_stored() {
    let installation = Installation::with(&HANDBOOK);
    installation.write("data/config.toml", r"audit.redact.patterns = ['CUST-\d+', 'project falcon']");
    installation.run("publish handbook --project handbook");
    installation.run("gaps on");
    let (server, key) = (installation.serve(""), installation.key("--user reader"));
    let cloud_key = ["AKIA", "ABCDEFGHIJKLMNOP"].concat();
    let private_key = ["-----BEGIN RSA PRIVATE", " KEY-----\nMIIEowIBAAKC\nshort"].concat();
    let cases = [
        (format!("k1 {} fails", key.secret), "k1 [removed] fails"),
        ("k2 eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln fails".to_owned(), "k2 [removed] fails"),
        (format!("k3 {} fails", cloud_key.replace("EF", "E\u{200B}F")), "k3 [removed] fails"),
        ("k4 postgres://app:hun/ter@db:5432/shop".to_owned(), "k4 postgres://[removed]@db:5432/shop"),
        (format!("k5 {private_key}"), "k5 [removed]"),
        ("k6 q7Zp/Lw2+Xk9vB4tRm8sYd1c= fails".to_owned(), "k6 [removed] fails"),
        (r#"k7 {"password": "open sesame"} --token abc"#.to_owned(), r#"k7 {"password": [removed]} --token [removed]"#),
        ("k8 Authorization: Bearer abcdef".to_owned(), "k8 authorization: bearer [removed]"),
        ("k9 my password is hunter2, ada@example.com".to_owned(), "k9 my password is [removed] [removed]"),
        ("l0 mysql -u root -pOpenSesame".to_owned(), "l0 mysql -u root -p[removed]"),
        ("l1 CUST-1234 wants Project   Falcon".to_owned(), "l1 [removed] wants [removed]"),
        (
            "l2 toHaveBeenLastCalledWith src/components/Button".to_owned(),
            "l2 tohavebeenlastcalledwith src/components/button",
        ),
        ("l2a OAuth2PasswordRequestFormStrict".to_owned(), "l2a oauth2passwordrequestformstrict"),
        ("l3 Cookie: a=b; id=c app:hunter@tcp(db)".to_owned(), "l3 cookie: [removed] app:[removed]@tcp(db)"),
        ("l4 bearer token expired, C++".to_owned(), "l4 bearer token expired, c++"),
    ];
    for (asked, _) in &cases {
        server.client(&key).search(asked);
    }
    server.client(&key).search("كلمة المرور هي hunter2");
    // The cut falls inside the key.
    server.client(&key).search(&format!("{}{cloud_key} {}", "zz ".repeat(97), "zz ".repeat(99)));
    server.stop();
    let mut expected = Vec::from_iter(cases.iter().map(|(_, stored)| format!("handbook en 1 {stored}")));
    expected.push(format!("handbook en 1 {}[removed]", "zz ".repeat(97)));
    expected.push("handbook ar 1 كلمة المرور هي [removed]".to_owned());
    assert_eq!(kept(&installation, ""), expected);
}

#[test]
fn while_questions_are_kept_the_log_has_no_hash_by_which_to_find_who_asked() {
    let (installation, server) = handbook();
    let reader = server.client(&installation.key("--user reader --role admin"));
    let ask = || {
        reader.search("kubernetes");
        reader.search("invoices");
        reader.refusal("search_pages", json!({"query": "kubernetes", "language": "fr"}));
        reader.result("prompts/get", json!({"name": "answer_from_docs", "arguments": {"question": "kubernetes"}}));
        reader.operate("search", json!({"arguments": {"query": "kubernetes"}}));
        assert!(reader.opens(BILLING));
        let events = installation.events("--user reader --limit 7");
        Vec::from_iter(each(&json!(events), "target").iter().map(|target| target.split(':').next().unwrap().to_owned()))
    };
    assert_eq!(ask(), ["hmac", "hmac", "hmac", "hmac", "hmac", "docs", "docs"]);
    installation.run("gaps on");
    assert_eq!(ask(), ["", "", "", "", "", "docs", "docs"]);
    installation.run("audit verify");
}

#[test]
fn a_request_that_is_decided_twice_is_kept_once_and_one_that_is_then_refused_is_not() {
    let (installation, server, key) = keeping();
    let reader = server.client(&key);
    assert!(reader.opens(BILLING));
    // After each change, the node's first try is on access that has gone.
    installation.run("user set reader --group staff");
    reader.search("kubernetes");
    installation.run(&format!("key revoke {}", key.id));
    assert_eq!(reader.call("search_pages", json!({"query": "terraform"})).status, 401);
    server.stop();
    assert_eq!(kept(&installation, ""), ["handbook en 1 kubernetes"]);
}

#[test]
fn after_off_or_delete_no_node_writes_an_earlier_question() {
    let (installation, first, key) = keeping();
    let second = installation.serve("");
    first.client(&key).search("kubernetes");
    first.stop();
    second.client(&key).search("ansible");
    installation.run("gaps off");
    let at_that_moment = kept(&installation, "");
    second.client(&key).search("terraform");
    assert_has(installation.show("gaps"), &["is off", "kubernetes"]);
    installation.run("gaps on");
    second.stop();
    assert_eq!(kept(&installation, ""), at_that_moment);

    let third = installation.serve("");
    third.client(&key).search("puppet");
    installation.run("gaps delete --yes");
    third.client(&key).search("nomad");
    third.stop();
    assert_eq!(kept(&installation, ""), ["handbook en 1 nomad"]);
}

#[test]
fn old_questions_are_deleted_by_a_server_and_by_a_command_and_no_backup_has_them() {
    let (installation, server, key) = keeping();
    for question in ["aaa", "bbb", "ccc", "ddd"] {
        server.client(&key).search(question);
    }
    server.stop();
    let age = |question: &str, days: u32| {
        installation.sql(&format!("UPDATE gaps SET day = day - {days} WHERE question = '{question}'"));
    };
    age("aaa", 30);
    age("bbb", 20);
    installation.run("backup monday");
    let backup = String::from_utf8_lossy(&std::fs::read(installation.path("monday")).unwrap()).into_owned();
    assert!(backup.contains("handbookenbbb") && !backup.contains("handbookenaaa"));
    assert_eq!((kept(&installation, "").len(), rows(&installation).as_str()), (3, "3"));
    installation.run("gaps on --retention 1w");
    assert_eq!(rows(&installation), "2");

    assert_eq!(installation.run("gaps off")["retention_days"], 7);
    age("ccc", 7);
    let _server = installation.serve("");
    wait_until(|| rows(&installation) == "1");
    assert_eq!(kept(&installation, ""), ["handbook en 1 ddd"]);
}

#[test]
fn a_full_day_counts_its_known_questions_and_says_how_many_others_it_missed() {
    let (installation, server, key) = keeping();
    server.client(&key).search("kubernetes");
    server.stop();
    installation.sql(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 998)
         INSERT INTO gaps SELECT tenant, day, project, language, 'q' || n, 1 FROM gaps, numbers",
    );
    let server = installation.serve("");
    for question in ["ansible", "puppet", "terraform", "terraform", "kubernetes"] {
        server.client(&key).search(question);
    }
    server.stop();
    let listed = kept(&installation, "");
    assert_eq!(listed[..2], ["handbook en 2 kubernetes", "handbook en 1 ansible"]);
    assert_eq!((listed.len(), &installation.run("gaps")["not_kept"]), (1000, &json!(3)));
    assert_has(installation.show("gaps"), &["shows 980 more", "room for 1000 different questions: 3"]);
}

#[test]
fn a_reply_does_not_depend_on_whether_its_question_can_be_stored() {
    let (installation, server) = handbook_on_sqlite();
    installation.run("gaps on");
    let reader = server.client(&installation.key("--user reader"));
    let jam = "CREATE TRIGGER jam BEFORE INSERT ON gaps BEGIN SELECT RAISE(FAIL, 'jammed'); END";
    installation.database().execute_batch(jam).unwrap();
    assert!(reader.search("kubernetes").is_empty());
    wait_until(|| server.log().contains("were not kept"));
    assert!(reader.search("kubernetes").is_empty() && !server.log().contains("kubernetes"));
}

#[test]
fn gaps_are_restored_stay_behind_in_a_transfer_and_go_with_their_tenant() {
    let (installation, server, key) = keeping();
    server.client(&key).search("kubernetes");
    server.stop();
    let listed: Value = installation.run("gaps");
    assert_eq!(listed["groups"][0]["asked"], 1);
    installation.run("backup monday");
    let restored = Installation::with(&[]);
    restored.run(&format!("restore {}", installation.path("monday").display()));
    assert_eq!(restored.run("gaps"), listed);

    installation.run("project transfer handbook --to acme");
    assert_eq!(installation.run("gaps --project handbook"), listed);
    assert!(kept(&installation, "--tenant acme").is_empty());
    installation.run("tenant delete default --yes");
    assert_eq!((rows(&installation).as_str(), &installation.run("gaps")["on"]), ("0", &json!(false)));
}
