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
            ("مهمتي", "المهمة"),
            ("حذفت", "حذف"),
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

#[test]
fn a_word_meets_its_spellings_without_accents_and_in_either_case() {
    assert_each_finds_the_other("vi", &[("đường", "duong"), ("khóa", "khoá"), ("khẩu", "kha\u{302}\u{309}u")]);
    assert_each_finds_the_other(
        "tr",
        &[("IŞIK", "ışık"), ("IŞIK", "isik"), ("İZİN", "izin"), ("kullanıcı", "kullanici"), ("API", "api")],
    );
    assert_each_finds_the_other(
        "de",
        &[("Straße", "STRASSE"), ("Schlüssel", "Schluessel"), ("Schlüssel", "schlussel")],
    );
    assert_each_finds_the_other("fr", &[("sécurité", "securite"), ("Œuvre", "oeuvre"), ("configurées", "configurer")]);
    assert_each_finds_the_other("el", &[("ΚΩΔΙΚΟΣ", "κωδικός")]);
    assert_each_finds_the_other("pl", &[("hasło", "haslo")]);
    assert_each_finds_the_other("ru", &[("ёлка", "елка")]);
    // The accents that were typed still count.
    assert_eq!(found("vi", &["bàn", "bán", "bạn"], "bán")[0], "bán");
}

#[test]
fn hebrew_prefixes_and_points_and_persian_half_spaces_meet() {
    let hebrew =
        [("והסיסמה", "סיסמה"), ("כשהשרת", "שרתים"), ("בקובץ", "קבצים"), ("גִּבּוּי", "גיבוי"), ("בPython", "python")];
    assert_each_finds_the_other("he", &hebrew);
    let [half_spaced, joined, spaced] = ["نرم\u{200C}افزار", "نرمافزار", "نرم افزار"];
    assert_each_finds_the_other("fa", &[(half_spaced, joined), (half_spaced, spaced), (joined, spaced)]);
}

#[test]
fn a_compound_meets_its_members_and_the_word_itself_comes_first() {
    let german =
        [("Datenbanksicherung", "Sicherung"), ("Sicherungsdatei", "Sicherungen"), ("Serverzertifikate", "Zertifikat")];
    for (compound, member) in german {
        assert_eq!(found("de", &["Anmeldung", compound, member], member), [member, compound]);
    }
    assert_each_finds_the_other("de", &[("Datenbanksicherung", "Sicherung der Datenbank")]);
    assert_each_finds_the_other("en", &[("healthcheck", "health check")]);
    assert!(found("en", &["understanding"], "standing").is_empty());
}

#[test]
fn a_name_with_punctuation_finds_its_own_page() {
    for (name, own, other) in [
        (".NET", "It runs on .NET as well as on others.", "# Net\n\nThe net total."),
        ("$ref", "Point to it with `$ref` in the schema.", "# Ref\n\nA git ref."),
        ("@types", "Install it from `@types` first of all.", "# Types\n\nAll types."),
        ("-v", "Pass -v to see much more of it.", "Version v is in table v."),
        ("__init__", "Define `__init__` in the class first.", "# Init\n\nRun init."),
        ("CI/CD", "It suits CI/CD pipelines well.", "Use cd in CI, or ci after cd."),
        ("I/O", "It waits for I/O most of the time.", "O is what I said."),
        ("user:read", "Ask for the scope `user:read` first.", "Read what the user wrote, and read the user."),
        ("max_rpm", "Set `agent.max_rpm` to limit the calls.", "The rpm has a max, the max of rpm."),
    ] {
        assert_eq!(found("en", &[other, own, "unrelated"], name)[0], own, "{name}");
    }
}

#[test]
fn a_name_in_arabic_letters_finds_its_latin_spelling() {
    let texts = [
        "Build the Docker image.",
        "Open a terminal.",
        "Search YouTube videos.",
        "Count each token.",
        "The dark theme.",
    ];
    for (query, page) in [("دوكر", 0), ("في التيرمنال", 1), ("يوتيوب", 2), ("التوكنات", 3)]
    {
        assert_eq!(found("en", &texts, query), [texts[page]], "{query}");
    }
    assert!(found("en", &texts, "ذاكرة").is_empty());
}

#[test]
fn a_page_that_has_the_query_word_for_word_comes_first_however_many_have_its_words() {
    let filler = "Something else is told here at length. ".repeat(80);
    let rival = "# Plan options\n\nThis option is enabled in a plan, or is not. This plan has an option.";
    for (message, query) in [
        ("this option is not enabled in this plan", "This option is not enabled in this plan."),
        ("this **option** is not\n  enabled in this `plan`", "\"this option is not enabled in this plan\""),
        ("option not enabled", "option not enabled"),
    ] {
        let own = format!("# FAQ\n\n{filler}\n\n## Errors\n\nYou may see: {message}");
        let texts = [vec![rival; 60], vec![own.as_str()]].concat();
        let scopes = open("en", &texts, 2);
        let hits = search(&scopes, query, 5);
        assert_eq!((hits[0].page.text.as_str(), hits[0].heading().unwrap().anchor.as_str()), (own.as_str(), "errors"));
    }
    let unspaced = format!("{}无法连接到服务器。", "其他内容。".repeat(200));
    assert_eq!(found("zh", &["# 服务器\n\n无法连接。连接到服务器。", &unspaced], "无法连接到服务器")[0], unspaced);
}

#[test]
fn release_notes_yield_to_a_guide_unless_they_are_asked_for() {
    let notes = String::from_iter((1..7).rev().map(|minor| format!("## 2.{minor}.0\n\nFix proxy retry timeout.\n\n")));
    let chapters = String::from_iter((1..7).map(|minor| format!("## 2.{minor}.0\n\nFix proxy retry timeout.\n\n")));
    let guide = "A proxy may drop a call. Each retry then waits for the timeout that you set in the file.";
    assert_eq!(found("en", &[&notes, guide, "other"], "proxy retry timeout")[0], guide);
    assert_eq!(found("en", &[&notes, guide, "other"], "proxy retry timeout in 2.3.0")[0], notes);
    assert_eq!(found("en", &[&chapters, guide, "other"], "proxy retry timeout")[0], chapters);
}

#[test]
fn a_word_in_another_form_is_a_good_match_and_a_short_word_one_slip_away_is_not() {
    for (language, written, query, is_good) in [
        ("de", "Der Zugriffsschlüssel gilt.", "Schluessel", true),
        ("he", "והמשתמשים", "משתמשים", true),
        ("ar", "ثبت Docker أولا", "دوكر", true),
        ("en", "Configure the webhook.", "webhoook", true),
        ("en", "Read it, and read it again.", "bread", false),
    ] {
        let scopes = open(language, &[written, "one", "two"], 1);
        assert_eq!(search(&scopes, query, 5)[0].is_good, is_good, "{query}");
    }
}
