//! Credentials in arguments, in results and in the log.

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_mcp::JsonText;
use scopewell_policy::Scrubber;

use super::*;

fn token() -> String {
    format!("ghp_{}", "aB3dE6gH9".repeat(4))
}

fn redacted(mut value: Value) -> Value {
    Scrubber::of_found(JsonText::of(&value).json()).unwrap().scrub_value(&mut value);
    value
}

#[test]
fn a_given_secret_is_taken_out_in_each_usual_encoding() {
    let secret = "s3cret/\"value\" +1";
    let scrubber = Scrubber::of_given([secret]).unwrap();
    let nested = json!({"key": secret}).to_string();
    let mut value = json!({secret: [format!("a {secret} b"), nested, "?k=s3cret%2F%22value%22+%2B1", "s3c\u{200B}ret/\"value\" +1"]});
    scrubber.scrub_value(&mut value);
    assert_eq!(
        value,
        json!({"[redacted]": ["a [redacted] b", "{\"key\":\"[redacted]\"}", "?k=[redacted]", "[redacted]"]})
    );
    for before in ["", "a", "ab"] {
        let mut blob = Value::from(BASE64_STANDARD.encode(format!("{before}{secret} and more")));
        scrubber.scrub_value(&mut blob);
        let bytes = BASE64_STANDARD.decode(blob.as_str().unwrap()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("value") && bytes.ends_with(b"and more"));
    }
}

#[test]
fn what_looks_like_a_credential_is_found_and_code_is_left_alone() {
    for (text, expected) in [
        (format!("use {}.", token()), "use [redacted]."),
        ("DB_PASSWORD=hunter2hunter\nA=1".to_owned(), "DB_PASSWORD=[redacted]\nA=1"),
        ("postgres://app:sw0rdfish@db/app".to_owned(), "postgres://app:[redacted]@db/app"),
        ("Authorization: Bearer abc123def456ghi".to_owned(), "Authorization: Bearer [redacted]"),
        (r#"{"api_key": "9f8e7d6c5b4a"}"#.to_owned(), r#"{"api_key": "[redacted]"}"#),
    ] {
        assert_eq!(redacted(text.into()), expected);
    }
    for (before, value, after) in [
        ("DB_PASSWORD=", "$uperS3cret99", "\nA=1"),
        ("export DB_PASS=", "Abc;1234,5678(x)", " # old"),
        ("DB_PASSWORD=\"", "Tr0ub4dor&3 \\\"xyz", "\"\r\n"),
        ("SECRET_KEY = '", "django-insecure-x8#k2$9(a)zq1", "'\nDEBUG = 'no'"),
        ("<password>", "hunter2&amp;3", "</password>"),
    ] {
        assert_eq!(redacted(format!("{before}{value}{after}").into()), format!("{before}[redacted]{after}"));
    }
    assert_eq!(redacted(json!({"password": "a\"b\\c 12345"})), json!({"password": "[redacted]"}));
    let twice = redacted(json!({"password": "9f8e7d6c5b4a", "note": "it is 9f8e7d6c5b4a"}));
    assert_eq!(twice, json!({"password": "[redacted]", "note": "it is [redacted]"}));
    for plain in [
        "token = config.token",
        "password: $DB_PASSWORD",
        "https://example.com:8080/a@b",
        "a1b2c3d4e5f6a7b8c9d0",
        "token = read_token(request)",
        "API_KEY=${API_KEY_2}",
        "API_KEY=<your-key-1>",
        "TOKEN=$(gh auth token)",
        "token: \"${{ secrets.TOKEN }}\"",
        "\"password\": \"أدخل كلمة المرور\"",
        "print(\"token: \" + name1 + \"!\")",
    ] {
        assert_eq!(redacted(plain.into()), plain);
    }
}

#[test]
fn a_rule_can_redact_or_refuse_a_credential_in_an_argument() {
    let leaking = json!({"query": format!("find {}", token())});
    let sent = |treatment: &str, arguments: &Value| {
        Case::new(&format!("tools = ['*']\n{treatment}")).forwarded("search_people", arguments)
    };
    assert_eq!(sent("", &leaking), Some(leaking.clone()));
    assert_eq!(sent("credentials_in_arguments = 'redact'", &leaking), Some(json!({"query": "find [redacted]"})));
    assert_eq!(sent("credentials_in_arguments = 'refuse'", &json!({"query": "a"})), Some(json!({"query": "a"})));
    assert_eq!(sent("credentials_in_arguments = 'refuse'", &leaking), None);
}

#[test]
fn a_logged_argument_is_bounded_and_holds_no_credential() {
    let case = Case::new("tools = ['search_notes']\nlog_arguments = ['query', 'limit']");
    let logged = |arguments: Value| {
        let query = Query::CallTool(Invocation { name: "search_notes".to_owned(), arguments: Some(arguments) });
        json!(case.judge().logged_arguments(&query, case.judge().request(&query).ok().as_ref()))
    };
    assert_eq!(
        logged(json!({"query": token(), "limit": [1], "owner": "a"})),
        json!({"query": "[redacted]", "limit": "[1]"})
    );
    assert_eq!(logged(json!({"query": "ن".repeat(5000)}))["query"], "ن".repeat(4096) + "…");
}
