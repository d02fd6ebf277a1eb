//! Which way each block runs, and the words inside a right-to-left one that must keep their own order.

use std::ops::Range;

use askama::filters::Safe;
use html_escape::encode_text;
use pulldown_cmark::{Event, Tag, TagEnd};
use scopewell_scope::Language;

use super::{Placed, is_block};

/// In a right-to-left page, a block keeps that direction if one in so many of its letters has it. Technical prose has
/// many names in Latin letters, often at its very start.
const LETTERS_FOR_ONE: usize = 10;

scopewell_page::patterns! {
    /// Words in Latin letters, with the signs of flags, paths and names such as `C++`.
    LATIN_RUN = r"(?x) [-./~$@\#_+]* [A-Za-z0-9] [\w&&[:ascii:]]* (?: [-./~$@\#=:,\ +]+ [\w&&[:ascii:]]+ )* (?: \(\) | [/+\#]+ )?";
}

/// Those of one block, outside code.
#[derive(Clone, Copy, Default)]
pub(super) struct Letters {
    right_to_left: usize,
    others: usize,
}

impl Letters {
    /// Alongside `events`. Only the start of a block has any.
    pub(super) fn of_each_block(events: &[Placed<'_>]) -> Vec<Self> {
        let mut all = vec![Self::default(); events.len()];
        let mut open = Vec::<(usize, Self)>::new();
        let mut is_in_code = false;
        for (position, (event, _)) in events.iter().enumerate() {
            let found = match event {
                Event::Start(tag) if is_block(tag.to_end()) => {
                    is_in_code = matches!(tag, Tag::CodeBlock(_));
                    open.push((position, Self::default()));
                    continue;
                }
                Event::End(end) if is_block(*end) => {
                    is_in_code &= *end != TagEnd::CodeBlock;
                    let Some((start, letters)) = open.pop() else { continue };
                    all.get_mut(start).into_iter().for_each(|own| *own = letters);
                    letters
                }
                Event::Text(text) if !is_in_code => Self::of(text),
                _ => continue,
            };
            if let Some((_, outer)) = open.last_mut() {
                outer.right_to_left += found.right_to_left;
                outer.others += found.others;
            }
        }
        all
    }

    fn of(text: &str) -> Self {
        let letters = || text.chars().filter(|letter| letter.is_alphabetic());
        let right_to_left = letters().filter(|letter| runs_right_to_left(*letter)).count();
        Self { right_to_left, others: letters().count() - right_to_left }
    }

    /// Nothing for a block with no letters.
    pub(super) fn direction(&self, language: &Language) -> Option<&'static str> {
        let weight = if language.is_right_to_left() { LETTERS_FOR_ONE } else { 1 };
        (self.right_to_left + self.others > 0).then_some(if self.right_to_left * weight > self.others {
            "rtl"
        } else {
            "ltr"
        })
    }
}

/// Hebrew, Arabic, Syriac, Thaana and their presentation forms.
fn runs_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFF}')
}

/// For words from a page in `language`. Without letters they are taken for code.
pub(in crate::reader) fn direction_of_words(words: &str, language: &Language) -> &'static str {
    Letters::of(words).direction(language).unwrap_or("ltr")
}

/// As HTML. A browser would move the dashes of `--force` to its other end, since they have no direction of their own.
pub(crate) fn isolated(text: &str) -> String {
    isolated_with(text, |bytes| encode_text(text.get(bytes).unwrap_or_default()).into_owned())
}

/// The same, where `write` gives the HTML of each part of the text.
pub(in crate::reader) fn isolated_with(text: &str, write: impl Fn(Range<usize>) -> String) -> String {
    let mut html = String::with_capacity(text.len());
    let mut written = 0;
    for run in LATIN_RUN.find_iter(text) {
        if would_be_reordered(run.as_str(), text.split_at(run.start()).0) {
            html += &write(written..run.start());
            html += &format!(r#"<bdi dir="ltr">{}</bdi>"#, write(run.range()));
            written = run.end();
        }
    }
    html + &write(written..text.len())
}

/// Such as `--force`, `C++`, `0.x` and `+1 555 0100`. A dash straight after a word belongs to that word.
fn would_be_reordered(run: &str, before: &str) -> bool {
    let is_sign = |letter: char| !letter.is_ascii_alphanumeric();
    let has_letter = |text: &str| text.contains(|letter: char| letter.is_ascii_alphabetic());
    let begins_with_sign = run.starts_with(is_sign) && !before.ends_with(char::is_alphanumeric);
    let begins_with_digit = run.starts_with(|letter: char| letter.is_ascii_digit());
    (begins_with_sign && (has_letter(run) || run.starts_with('+')))
        || (run.ends_with(is_sign) && has_letter(run))
        || (begins_with_digit && run.split(' ').next().is_some_and(has_letter))
}

/// A title or the like, as HTML that keeps its own direction among other words.
pub(in crate::reader) fn label(text: &str, language: &Language) -> Safe<String> {
    Safe(match direction_of_words(text, language) {
        "rtl" => format!(r#"<bdi dir="rtl">{}</bdi>"#, isolated(text)),
        _ => format!("<bdi>{}</bdi>", encode_text(text)),
    })
}
