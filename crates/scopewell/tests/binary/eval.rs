use serde_json::json;

use crate::harness::*;

#[test]
fn questions_are_scored_by_language_and_each_miss_is_explained() {
    let installation = Installation::with(&[
        ("docs/en/install.md", "# Install\n\nRun the installer.\n"),
        ("docs/en/upgrade.md", "# Upgrade\n\nBack up, then run the new installer over the old one.\n"),
        ("docs/ar/install.md", "# التثبيت\n\nشغّل برنامج التثبيت.\n"),
    ]);
    installation.run("publish docs --project a");
    let questions = [
        json!({"query": "installer", "language": "EN", "relevant": "install.md"}),
        json!({"query": "installer", "language": "en", "relevant": ["docs://a/latest/en/upgrade"]}),
        json!({"query": "تثبيت", "language": "ar", "relevant": ["upgrade"]}),
    ];
    installation.write("q.jsonl", format!("\u{FEFF}{}\r\n\r\n{}\r\n{}", questions[0], questions[1], questions[2]));
    let scored = installation.run("eval q.jsonl");
    let english =
        json!({"questions": 2, "ndcg_at_10": (1.0 + 1.0 / 3_f64.log2()) / 2.0, "found_first": 0.5, "found_in_5": 1.0});
    assert_eq!((&scored["languages"]["en"], &scored["languages"]["ar"]["ndcg_at_10"]), (&english, &json!(0.0)));
    let shown = installation.exit(1, "eval q.jsonl --fail-under 0.5").stdout;
    assert_has(
        String::from_utf8(shown).unwrap(),
        &["0.815", "Line 4 (ar)", "upgrade (there is no such page)", "found:  install"],
    );

    for (line, cause) in [
        ("", "1 to 100000 questions"),
        (r#"{"question": "a", "relevant": "a"}"#, "line 1, missing field `query`"),
        (r#"{"query": "a", "relevant": []}"#, "no relevant page"),
        (r#"{"query": "a", "language": "fr", "relevant": "a"}"#, "line 1 is refused"),
    ] {
        installation.write("wrong.jsonl", line);
        assert_has(installation.fail("eval wrong.jsonl"), &[cause]);
    }
}

/// The floors are those of plain BM25 over stems, so that this finds a fault and rewards no tuning.
#[test]
fn search_beats_the_stemming_baseline_on_every_public_question_set() {
    let Some(sets) = shared("retrieval") else { return };
    in_parallel(
        &[("xquad", "ar", 0.948), ("arcd", "ar", 0.818), ("aws-docs", "en", 0.746), ("ray-docs", "en", 0.455)],
        |(set, language, floor)| {
            let (installation, set) = (Installation::with(&[]), sets.join(set).display().to_string());
            installation.run(&format!("publish {set}/corpus --project a"));
            let scored = installation.run(&format!("eval {set}/queries.jsonl"));
            assert!(
                scored["languages"][language]["ndcg_at_10"].as_f64().unwrap() > *floor,
                "{set}: {}",
                scored["languages"]
            );
        },
    );
}
