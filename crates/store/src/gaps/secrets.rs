//! Taking secrets out of a question. People paste whole commands and error messages, so what is in doubt goes too.

use std::ops::Range;

use regex::Regex;

pub(super) const REMOVED: &str = "[removed]";
/// No word of a language that is written in ASCII is longer, and few names are.
const LONGEST_WORD: usize = 30;

scopewell_page::patterns! {
    /// What is a secret by its own shape: keys whose issuers mark them, tokens, ids, long numbers and email addresses.
    SHAPED = r"(?x-u) swk_\w{8,} | eyJ[\w-]{8,}(?:\.[\w-]*)* | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w.-]{20,}
        | \b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|sk-|[sr]k_live_|[sr]k_test_|whsec_|pypi-|hv[sb]\.|SG\.)[\w.-]{16,}
        | \b(?:npm|hf)_[[:alnum:]]{24,}
        | [[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12} | [[:xdigit:]]{20,} | \d(?:[\ -]?\d){12,}
        | [\w.%+-]+@[[:alnum:]-]+(?:\.[[:alnum:]-]+)*\.[[:alpha:]]{2,}";
    /// A question is short, so either end of a key may be missing.
    PRIVATE_KEY = r"(?xsi) -*BEGIN[A-Z0-9\ ]*PRIVATE\ KEY[A-Z\ ]*-+ .*? (?:-END[A-Z0-9\ ]*-+|\z)
        | [A-Za-z0-9+/=\s]*-+END[A-Z0-9\ ]*PRIVATE\ KEY[A-Z\ ]*-*";
    IN_URL = r"://([^\s/:]*:\S+|[^\s/]+)@|\w:([^\s/]+)@";
    COOKIES = r"(?i)cookie:\s*((?:[^\s;]+;\s*)*\S+)";
    /// The value of a setting, a header or a URL's parameter that is named like a secret.
    ASSIGNED = r#"(?xi) (?:token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|authorization|cookie|signature|\bsig|[_-]key|apikey|accountkey|[?&]key)
        ["']? \s* (?:=>|[:=]) \s* (?:(?:bearer|basic|token)\s+)? ("[^"]*"|'[^']*'|[^\s&]+)"#;
    AFTER_FLAG = r#"(?xi) --[\w-]*(?:token|secret|password|passphrase|api-key) \s+ ("[^"]*"|'[^']*'|[^\s-]\S*)
        | (?:\s-u|--user) [\s=]+ (\S+:\S+) | \b(?:mysql\w*|mariadb)\b [^|;&]*? \s-p (\S+)"#;
    /// In a sentence, only a value that is no plain word: "the password is wrong" holds none.
    IN_SENTENCE = r#"(?xi) \b(?:password|passphrase|secret|token|bearer|api\ key) \s+ (?:is\s+|was\s+)?
        ("[^"]{4,}"|'[^']{4,}'|\S{3,}[0-9@\#$%^*]\S*|\S*[0-9@\#$%^*]\S{3,})"#;
    /// The same after the Arabic for a password, a token or a key.
    AFTER_ARABIC = r#"(?x) (?:كلم[ةه]\s+(?:ال)?(?:مرور|سر)|باس?وو?رد|توكن|رمز\s+(?:ال)?(?:وصول|دخول)|مفتاح)ي? [\s:=]+ (?:(?:هي|هو)\s+)?
        ("[^"]{4,}"|[!-~]{3,}[0-9@\#$%^*][!-~]*|[!-~]*[0-9@\#$%^*][!-~]{3,})"#;
    RUN = r"[A-Za-z0-9+/_=-]{16,}";
    /// Capitalised words with one digit among them, as in `OAuth2PasswordRequestForm`.
    NAME = r"\A[A-Z]?(?:[A-Z]?[a-z]{2,12}){1,2}\d(?:[A-Z][a-z]{2,12}){3,}\z";
    WORD = r"[A-Z]?[a-z]+";
    WORD_IN_CAPITALS = r"[A-Z]+";
    UNSPEAKABLE = r"(?i)\A[^aeiouy]+\z|[^aeiouy]{6}";
}

/// All matches are found in the same text, so that removing one cannot hide the rest of another.
pub(super) fn remove(text: &str, configured: Option<&Regex>) -> String {
    let mut places: Vec<Range<usize>> = Vec::new();
    for pattern in [&*SHAPED, &*PRIVATE_KEY].into_iter().chain(configured) {
        places.extend(pattern.find_iter(text).map(|found| found.range()));
    }
    for pattern in [&IN_URL, &COOKIES, &ASSIGNED, &AFTER_FLAG, &IN_SENTENCE, &AFTER_ARABIC] {
        for found in pattern.captures_iter(text) {
            places.extend(found.iter().skip(1).flatten().map(|value| value.range()));
        }
    }
    places.extend(RUN.find_iter(text).filter(|run| looks_random(run.as_str())).map(|run| run.range()));
    places.sort_by_key(|place| place.start);

    let mut kept = String::new();
    let mut end = 0;
    for place in places {
        // There is no such range where this one overlaps the last.
        if let Some(between) = text.get(end..place.start) {
            kept.extend([between, REMOVED]);
        }
        end = end.max(place.end);
    }
    kept + text.get(end..).unwrap_or_default()
}

/// A name such as `toHaveBeenCalledWith` or a path is mostly words, and generated text is not.
fn looks_random(run: &str) -> bool {
    let mut in_all = 0;
    let mut in_words = 0;
    for piece in run.split(|next: char| !next.is_ascii_alphanumeric()) {
        let words = if piece.contains(|next: char| next.is_ascii_lowercase()) { &WORD } else { &WORD_IN_CAPITALS };
        if piece.len() >= 20 && piece.contains(|next: char| next.is_ascii_digit()) && !NAME.is_match(piece) {
            return true;
        }
        in_all += piece.len();
        in_words += words.find_iter(piece).filter(|word| is_word(word.as_str())).map(|word| word.len()).sum::<usize>();
    }
    in_all >= 16 && in_words * 5 < in_all * 3
}

fn is_word(letters: &str) -> bool {
    (3..=LONGEST_WORD).contains(&letters.len()) && !UNSPEAKABLE.is_match(letters)
}
