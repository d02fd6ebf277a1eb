//! Which language a text is in.

use scopewell_scope::Language;
use whatlang::{Detector, Lang, Script};

use crate::markdown::{Kind, lines};
use crate::unusual::unusual_pieces;

/// Letters of prose that are enough to tell a page's language.
const SAMPLE_CHARS: usize = 2000;

/// Countries whose codes people give to languages.
const COUNTRIES: [(&str, &str); 12] = [
    ("br", "pt-BR"),
    ("chs", "zh"),
    ("cht", "zh-TW"),
    ("cn", "zh"),
    ("cz", "cs"),
    ("dk", "da"),
    ("gr", "el"),
    ("jp", "ja"),
    ("kr", "ko"),
    ("tw", "zh-TW"),
    ("ua", "uk"),
    ("vn", "vi"),
];

crate::patterns! {
    LANGUAGE_CODE = r"(?i)^[a-z]{2}(?:[-_](?:hans|hant|latn|cyrl|arab))?(?:[-_](?:[a-z]{2}|[0-9]{3}))?$";
}

/// The language whose code a folder or a suffix is.
pub fn language_code(name: &str) -> Option<Language> {
    let language: Language = name.parse().ok().filter(|_| LANGUAGE_CODE.is_match(name))?;
    isolang::Language::from_639_1(language.primary()).map(|_| language)
}

/// The language of a country whose code this is, as in `page.cn.md`.
pub fn language_of_country(name: &str) -> Option<Language> {
    COUNTRIES.iter().find(|(code, _)| code.eq_ignore_ascii_case(name))?.1.parse().ok()
}

/// The language that a site's configuration means by a name.
pub fn language_named(name: &str) -> Option<Language> {
    let of_three_letters = || {
        name.parse()
            .ok()
            .filter(|tag: &Language| isolang::Language::from_639_3(tag.primary()).is_some() || tag.primary() == "fil")
    };
    language_of_country(name).filter(|_| name != "br").or_else(|| language_code(name)).or_else(of_three_letters)
}

/// A tag's language without its region. A site that says `en-US` is for all who read English.
pub fn primary_language(tag: &str) -> Option<Language> {
    language_code(tag.split(['-', '_']).next()?)
}

/// Those of `offered` that a query could be in, the likeliest first.
///
/// One word outside the Latin script decides, since questions in every language quote Latin names.
pub fn guess_language(query: &str, offered: &[&Language]) -> Vec<Language> {
    let native = without_latin(query);
    let (text, script) = match whatlang::detect_script(&native) {
        Some(script) => (native.as_str(), script),
        None if query.contains(char::is_alphabetic) => (query, Script::Latin),
        None => return offered.iter().copied().take(1).cloned().collect(),
    };
    let mut candidates: Vec<&Language> = offered.iter().copied().filter(|tag| is_written_in(tag, script)).collect();
    if candidates.len() > 1 {
        let detector = Detector::with_allowlist(candidates.iter().copied().filter_map(lang_of).collect());
        if let Some(found) = detector.detect(text).filter(whatlang::Info::is_reliable) {
            candidates.sort_by_key(|&tag| lang_of(tag) != Some(found.lang()));
        }
    }
    candidates.into_iter().cloned().collect()
}

/// The language that a page's script shows. The Latin script shows none.
pub fn language_by_script(text: &str) -> Option<Language> {
    let prose = prose_sample(text);
    let native = without_latin(&prose);
    let letters = |text: &str| text.chars().filter(|next| next.is_alphabetic()).count();
    if letters(&native) * 4 < letters(&prose) {
        return None;
    }
    let found = whatlang::detect(&native)?;
    let lang = match found.script() {
        Script::Arabic if !found.is_reliable() => Lang::Ara,
        Script::Cyrillic if !found.is_reliable() => Lang::Rus,
        _ => found.lang(),
    };
    primary_tag(lang)?.parse().ok()
}

/// The language that a page's script shows, if most of the page is in that script and `given` is not written in it.
pub fn shown_instead_of(text: &str, given: &Language) -> Option<Language> {
    // Every page of a site is asked this, so the cheapest ways to say no come first.
    if !unusual_pieces(text).any(|piece| piece.contains(is_other_letter)) {
        return None;
    }
    let script = whatlang::detect_script(&prose_sample(text))?;
    if script == Script::Latin || is_written_in(given, script) {
        return None;
    }
    language_by_script(text).filter(|shown| shown != given)
}

/// Whether a page's prose reads as `language`.
pub fn reads_as(text: &str, language: &Language) -> bool {
    let by_words = || whatlang::detect(&prose_sample(text)).filter(whatlang::Info::is_reliable).map(|info| info.lang());
    let found = language_by_script(text).as_ref().and_then(lang_of).or_else(by_words);
    found.is_some() && found == lang_of(language)
}

/// Whether a page has sentences, and none in the script that `language` is written in.
pub fn is_in_latin_instead_of(text: &str, language: &Language) -> bool {
    let prose = || lines(text).filter(|line| line.kind == Kind::Prose && !line.text.starts_with('#'));
    !is_written_in(language, Script::Latin)
        && prose().all(|line| line.text.is_ascii() || !without_latin(line.text).contains(char::is_alphabetic))
        && prose()
            .flat_map(|line| line.text.split(' '))
            .filter(|word| word.chars().all(char::is_alphabetic))
            .nth(4)
            .is_some()
}

fn prose_sample(text: &str) -> String {
    let prose = lines(text).filter(|line| line.kind == Kind::Prose && !line.text.trim_start().starts_with('<'));
    prose.flat_map(|line| line.text.chars()).take(SAMPLE_CHARS).collect()
}

fn without_latin(text: &str) -> String {
    text.chars().filter(|&next| next == ' ' || is_other_letter(next)).collect()
}

/// One that is not Latin.
fn is_other_letter(character: char) -> bool {
    character >= '\u{370}' && !('\u{1E00}'..='\u{1EFF}').contains(&character) && character.is_alphabetic()
}

fn is_written_in(language: &Language, script: Script) -> bool {
    match lang_of(language) {
        // A Japanese query may hold no kana.
        Some(Lang::Jpn) if script == Script::Mandarin => true,
        Some(lang) => script.langs().contains(&lang),
        None => script == Script::Latin,
    }
}

fn lang_of(language: &Language) -> Option<Lang> {
    match language.primary() {
        "zh" => Some(Lang::Cmn),
        "fa" => Some(Lang::Pes),
        "no" => Some(Lang::Nob),
        primary => Lang::from_code(isolang::Language::from_639_1(primary)?.to_639_3()),
    }
}

fn primary_tag(lang: Lang) -> Option<&'static str> {
    match lang {
        Lang::Cmn => Some("zh"),
        Lang::Pes => Some("fa"),
        _ => isolang::Language::from_639_3(lang.code())?.to_639_1(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guess(query: &str, offered: &[&str]) -> Option<String> {
        let offered: Vec<Language> = offered.iter().map(|tag| tag.parse().unwrap()).collect();
        guess_language(query, &offered.iter().collect::<Vec<_>>()).first().map(|language| language.to_string())
    }

    #[test]
    fn a_query_is_in_the_language_of_its_script() {
        assert_eq!(guess("ما هو CrewAI Flow persistence decorator", &["en", "ar"]).unwrap(), "ar");
        assert_eq!(guess("max_rpm", &["ar", "en"]).unwrap(), "en");
        assert_eq!(guess("max_rpm", &["en", "de"]).unwrap(), "en");
        assert_eq!(guess("依存関係の使い方", &["en", "zh", "ja"]).unwrap(), "ja");
        assert_eq!(guess("404", &["ar", "en"]).unwrap(), "ar");
        assert_eq!(guess("كيف أبدأ", &["en", "de"]), None);
        assert_eq!(
            guess("Wie kann ich eine Datei hochladen und auf dem Server speichern?", &["en", "de"]).unwrap(),
            "de"
        );
    }

    #[test]
    fn code_does_not_hide_a_pages_script() {
        let page = format!("```\n{}```\nيشرح هذا الدليل طريقة تثبيت الأداة على جهازك.", "let value = 1;\n".repeat(50));
        assert_eq!(language_by_script(&page).unwrap().as_str(), "ar");
        assert_eq!(language_by_script("The Arabic word for a book is كتاب, as this page explains."), None);
    }
}
