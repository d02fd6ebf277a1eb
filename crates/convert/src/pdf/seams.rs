//! What stands between the end of one line and the start of the next.

use rustc_hash::FxHashSet;

use super::lines::Line;

const HYPHENS: [char; 2] = ['-', '‐'];
pub(super) const SOFT_HYPHEN: char = '\u{AD}';

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seam {
    Space,
    Nothing,
    /// The line's last character goes too.
    BrokenWord,
}

/// A hyphen at the end of a line may be its word's own. The document's other words tell.
pub(super) struct Seams {
    /// In lower case.
    words: FxHashSet<String>,
    breaks_words: bool,
}

impl Seams {
    /// `usually_breaks_words` is what to expect of the program that wrote the file.
    pub(super) fn of(lines: &[&Line], usually_breaks_words: bool) -> Self {
        let halves = Vec::from_iter(lines.array_windows().filter_map(|[line, next]| halves_of(line, next)));
        let mut words = FxHashSet::default();
        let mut is_in_word = false;
        for line in lines.iter().filter(|_| !halves.is_empty()) {
            let text = line.text.to_lowercase();
            for word in text.split(|next| !is_of_word(next)).skip(is_in_word.into()) {
                if !words.contains(word) {
                    words.insert(word.to_owned());
                }
            }
            is_in_word = text.ends_with(HYPHENS);
        }
        let whole = halves.iter().filter(|(start, end)| words.contains(&format!("{start}{end}"))).count();
        Self { words, breaks_words: usually_breaks_words || whole * 4 > halves.len() }
    }

    pub(super) fn between(&self, line: &Line, next: &Line) -> Seam {
        let mut ending = line.text.chars().rev();
        let (last, before) = (ending.next().unwrap_or(' '), ending.next().unwrap_or(' '));
        let is_one_link = line.styles.last().zip(next.styles.first()).is_some_and(|((own, _), (other, _))| {
            let joined =
                [line.text.rsplit(' ').next(), next.text.split(' ').next()].map(Option::unwrap_or_default).concat();
            own.link == other.link
                && own.link.as_ref().is_some_and(|link| link.contains(joined.trim_matches(['(', ')', '.', ',', ';'])))
        });
        let is_unspaced = is_written_without_spaces(last) && next.text.starts_with(is_written_without_spaces);
        match halves_of(line, next) {
            _ if last == SOFT_HYPHEN => Seam::BrokenWord,
            _ if is_one_link || is_unspaced => Seam::Nothing,
            Some((start, end)) if self.is_one_word(&start, &end) => Seam::BrokenWord,
            _ if matches!(last, '-' | '‐' | '/' | '—' | '–') && before != ' ' => Seam::Nothing,
            _ => Seam::Space,
        }
    }

    fn is_one_word(&self, start: &str, end: &str) -> bool {
        let is_word = |half: &str| half.len() > 3 && self.words.contains(half);
        if self.words.contains(&format!("{start}-{end}")) {
            return false;
        }
        self.words.contains(&format!("{start}{end}"))
            || (self.breaks_words && !(is_word(start) && is_word(end)) && !start.contains(HYPHENS))
    }
}

/// The words on both sides of a hyphen that ends a line of prose.
fn halves_of(line: &Line, next: &Line) -> Option<(String, String)> {
    let start = line.text.strip_suffix(HYPHENS)?.rsplit(|next| !is_of_word(next)).next()?;
    let end = next.text.split(|next| !is_of_word(next)).next()?;
    let is_code = line.styles.last().is_some_and(|(style, _)| style.is_code);
    let is_one_case = end.starts_with(char::is_lowercase) || [start, end].concat().chars().all(char::is_uppercase);
    let is_word = start.chars().count() > 1 && start.ends_with(char::is_alphabetic) && end.chars().count() > 1;
    (is_word && is_one_case && !is_code).then(|| (start.to_lowercase(), end.to_lowercase()))
}

fn is_of_word(character: char) -> bool {
    character.is_alphanumeric() || HYPHENS.contains(&character)
}

/// Thai, Japanese and Chinese.
fn is_written_without_spaces(character: char) -> bool {
    matches!(character, '\u{E00}'..='\u{E7F}' | '\u{3000}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{FF00}'..='\u{FF9F}')
}
