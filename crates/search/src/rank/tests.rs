use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::cache::tests::Shelved;

fn open(language: &str, texts: &[&str], shards: usize) -> [OpenScope; 1] {
    let shelved = Shelved::new(language, texts, shards);
    [OpenScope::new(shelved.scope(), &shelved.cache(1 << 20)).unwrap()]
}

fn search<'a>(scopes: &'a [OpenScope], query: &str, limit: usize) -> Vec<Hit<'a>> {
    super::search(scopes, Question { text: query, meaning: None }, limit).unwrap()
}

/// The texts that a query finds, best first.
fn found(language: &str, texts: &[&str], query: &str) -> Vec<String> {
    search(&open(language, texts, 1), query, 20).iter().map(|hit| hit.page.text.clone()).collect()
}

fn assert_each_finds_the_other(language: &str, pairs: &[(&str, &str)]) {
    for (one, other) in pairs {
        for (written, query) in [(one, other), (other, one)] {
            assert_eq!(found(language, &["unrelated نص", written], query), [*written], "{query}");
        }
    }
}

#[test]
fn arabic_spellings_and_prefixes_meet() {
    assert_each_finds_the_other(
        "ar",
        &[
            ("والكتاب", "كتاب"),
            ("الإعدادات", "إعدادات"),
            ("اعدادات", "إعداد"),
            ("للوكيل", "وكيل"),
            ("ولإنشاء", "إنشاء"),
            ("فبالذاكرة", "ذاكره"),
            ("الألعاب", "ألعاب"),
            ("مَدْرَسَةٌ", "مدرسة"),
            ("تثبيـــت", "التثبيت"),
            ("مسؤول", "مسئول"),
            ("ﻛﺘﺎﺏ", "كتاب"),
            ("٢٠٢٤", "2024"),
            ("لPEFT", "peft"),
            ("الـAgents", "agent"),
            ("للغة", "اللغة"),
            ("لحل", "الحل"),
            ("ذاكرتك", "ذاكرة"),
            ("بياناتك", "البيانات"),
        ],
    );
}

#[test]
fn words_are_stemmed_in_the_pages_language_and_found_inside_unspaced_text() {
    assert_each_finds_the_other("en", &[("Configuring", "configured"), ("APIs", "api"), ("DynamoDB", "dynamodb")]);
    assert_each_finds_the_other("de", &[("Häuser", "Haus")]);
    assert_each_finds_the_other("tr", &[("İstanbul", "istanbul")]);
    assert_eq!(found("zh", &["使用依赖注入系统", "请求和响应"], "依赖"), ["使用依赖注入系统"]);
    assert_eq!(found("ja", &["これは表です", "リクエスト"], "表"), ["これは表です"]);
}

#[test]
fn a_name_finds_its_own_page_before_pages_that_share_its_words() {
    let texts = [
        "In dec we closed 0054 and dec 0055, dec 0054b.",
        "Decision DEC-0054 stands.",
        "foo calls bar, and bar calls foo.",
        "Call `foo::bar()` once.",
        "The max is the max rpm of all, rpm by rpm.",
        "Set max\\_rpm to limit it.",
        "Use toHaveBeenCalledWith here.",
        "It is called when called, and called again.",
        "# Cache\n\nThere is no cache. No cache at all.",
        "Pass `--no-cache` to build it all from the start again.",
        "In C#, write it so.",
        "Write it so if the language is C++.",
    ];
    for (query, best) in [
        ("DEC-0054", 1),
        ("foo::bar()", 3),
        ("max_rpm", 5),
        ("maxRpm", 5),
        ("toHaveBeenCalledWith", 6),
        ("been called with", 6),
        ("to have been called with", 6),
        ("--no-cache", 9),
        ("c#", 10),
        ("C++", 11),
    ] {
        assert_eq!(found("en", &texts, query)[0], texts[best], "{query}");
    }
}

#[test]
fn no_character_is_syntax() {
    let texts = ["alpha", "beta", "what is this"];
    for query in ["\"alpha", "alpha*", "-alpha", "title:alpha", "(alpha", "x](alpha)", "What is alpha?"] {
        assert_eq!(found("en", &texts, query), ["alpha"], "{query}");
    }
    assert_eq!(found("en", &texts, "alpha AND NOT beta").len(), 2);
    assert_eq!(found("en", &texts, "what is this"), ["what is this"]);
    for query in ["\"", "*", "alphorn"] {
        assert_eq!(found("en", &texts, query), [""; 0], "{query}");
    }
}

#[test]
fn a_hit_names_its_best_section_and_shows_the_sentence() {
    let filler = "Nothing of interest stands here. ".repeat(30);
    let text = format!(
        "# Keys\n\nKeys open doors.\n\n## Rotation\n\n{filler}Rotate [your keys](https://a.example/b) monthly. {filler}"
    );
    let scopes = open("en", &[&text], 1);
    let hits = search(&scopes, "how do I rotate keys", 5);
    assert_eq!(hits[0].heading().unwrap().anchor, "rotation");
    assert!(hits[0].snippet().starts_with("Rotate [your keys] monthly. Nothing"), "{}", hits[0].snippet());
    assert!(hits[0].snippet().chars().count() <= 322);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn hits_do_not_depend_on_how_pages_are_divided(
        texts in prop::collection::vec("((ant|bee|cat|dog_elk|foxGnu|والكتاب|\n## )  ?){1,12}", 5..90),
        query in "((ant|bee|cat|elk|gnu|كتاب) ){1,4}",
        shards in 2..5usize,
    ) {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let hits = |shards| -> Vec<_> {
            search(&open("en", &texts, shards), &query, 20).into_iter().map(|hit| (hit.page.path.clone(), hit.snippet())).collect()
        };
        prop_assert_eq!(hits(1), hits(shards));
    }

    #[test]
    fn any_text_can_be_indexed_and_finds_itself(text in "(\\PC|[ \n#\\]\\(_.ًـ表]|[a-zA-Z]){0,120}") {
        let text = format!("needle {text}");
        prop_assert_eq!(found("ar", &[&text], &text), [text.as_str()]);
    }
}

#[test]
fn one_typo_is_forgiven_only_in_a_word_that_matches_nothing() {
    let texts =
        ["configure the webhook", "toHaveBeenCalledWith", "الإعدادات المتقدمة", "a table", "a cable", "error E1234"];
    for (typo, page) in [
        ("webhok", 0),
        ("wbehook", 0),
        ("xebhook", 0),
        ("webhoook", 0),
        ("webohok", 0),
        ("tohavebeencaledwith", 1),
        ("المتقذمة", 2),
    ] {
        assert_eq!(found("en", &texts, typo), [texts[page]], "{typo}");
    }
    assert_eq!(found("en", &texts, "cable"), ["a cable"]);
    for query in ["wbhok", "E1235"] {
        assert!(found("en", &texts, query).is_empty(), "{query}");
    }
}

#[test]
fn a_huge_changelog_does_not_outrank_the_page_on_the_subject() {
    let changelog = String::from_iter(
        (0..300).map(|number| format!("## 1.{number}\n\nFix webhook signing. Add proxy settings.\n\n")),
    );
    let guide = "# Webhooks\n\nSigning a webhook proves who sent it. Check the signing secret of each webhook.\n";
    let others = ["About proxies and their settings.", "Install it.", "Sign in."];
    assert_eq!(found("en", &[&[&changelog, guide], &others[..]].concat(), "webhook signing secret")[0], guide);
}

#[test]
fn a_call_through_an_index_is_not_a_link() {
    let text = "Run `table[key](wombat)` or [read on](koala).";
    assert_eq!(search(&open("en", &[text], 1), "wombat", 1)[0].snippet(), "Run `table[key](wombat)` or [read on].");
    assert!(found("en", &[text], "koala").is_empty());
}

#[test]
fn a_section_named_for_the_query_beats_a_short_one_that_mentions_it() {
    let filler = "More words of explanation follow here. ".repeat(8);
    let text = format!("Welcome.\n\n## Proxies\n\nSet one in the file. {filler}\n\n## More\n\nSee proxies.");
    assert_eq!(search(&open("en", &[&text], 1), "proxies", 1)[0].heading().unwrap().anchor, "proxies");
}
