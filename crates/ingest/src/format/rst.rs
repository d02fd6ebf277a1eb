//! A reStructuredText file's settings, and the shapes of line that mark them.

use serde_json::{Map, Value};

use crate::front_matter::add_field;
use crate::scanning::{group, indentation, indented};

scopewell_page::patterns! {
    FIELD = r"\A:((?:[^:`\\]|\\.)+):(?:\s+(.*))?\z";
    DIRECTIVE = r"\A\.\. +(\w[\w:.+-]*?) ?::(?: +(.*))?\z";
    META = r"(?m)^\.\. +meta::\n((?:[ \t]+.*\n?|\n)*)";
}

/// The field list before the first text and any `meta` directive, which stand for front matter, and the rest.
pub(super) fn fields(text: &str) -> (Map<String, Value>, &str) {
    let mut fields = Map::new();
    let mut add = |lines: &[&str]| {
        let mut rest = lines;
        while let Some((line, after)) = rest.split_first() {
            let more;
            (more, rest) =
                if FIELD.is_match(line.trim()) { indented(after, indentation(line)) } else { (&[][..], after) };
            if let Some(found) = FIELD.captures(line.trim()) {
                let value: Vec<_> = [group(&found, 2)]
                    .iter()
                    .chain(more)
                    .map(|part| part.trim().trim_start_matches("- "))
                    .filter(|part| !part.is_empty())
                    .collect();
                add_field(
                    &mut fields,
                    group(&found, 1),
                    &value.join(if group(&found, 1) == "description" { " " } else { ", " }),
                );
            }
        }
    };
    let lines: Vec<_> = text.lines().collect();
    let is_preamble = |line: &&&str| {
        line.trim().is_empty()
            || line.starts_with(' ')
            || FIELD.is_match(line)
            || (line.starts_with("..") && !DIRECTIVE.is_match(line))
    };
    let (preamble, rest) = lines.split_at(lines.iter().take_while(is_preamble).count());
    add(preamble);
    // Fields directly under the title are the document's too.
    let under_title = rest
        .windows(2)
        .take(2)
        .rposition(|pair| matches!(pair, [title, line] if adornment_of(title, line).is_some()))
        .and_then(|title| rest.get(title + 2..))
        .unwrap_or_default();
    add(under_title.split_at(under_title.iter().take_while(is_preamble).count()).0);
    META.captures_iter(text).for_each(|found| add(&group(&found, 1).lines().collect::<Vec<_>>()));
    let skipped = preamble
        .iter()
        .rposition(|line| FIELD.is_match(line))
        .map_or(0, |last| last + 1 + indented(preamble.split_at(last + 1).1, 0).0.len());
    let bytes: usize = preamble.iter().take(skipped).map(|line| line.len() + 1).sum();
    (fields, text.get(bytes..).unwrap_or_default())
}

/// The name and the first line of a field, as in `:name: value`.
pub(crate) fn field(line: &str) -> Option<(&str, &str)> {
    FIELD.captures(line).map(|found| (group(&found, 1), group(&found, 2)))
}

/// The name and the argument of a directive, as in `.. name:: argument`.
pub(crate) fn directive(line: &str) -> Option<(&str, &str)> {
    DIRECTIVE.captures(line).map(|found| (group(&found, 1), group(&found, 2)))
}

/// The mark of a line that is drawn over or under a title.
pub(crate) fn adornment(line: &str) -> Option<char> {
    let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line.trim_end().len() >= 2 && line.trim_end() != "::" && line.trim_end().chars().all(|next| next == mark))
        .then_some(mark)
}

/// The mark of the line beside `title`. One mark is enough for a title of one letter.
pub(crate) fn adornment_of(title: &str, line: &str) -> Option<char> {
    let is_one_letter = title.trim().parse().is_ok_and(char::is_alphanumeric);
    let lone_mark = line.trim_end().parse().ok().filter(char::is_ascii_punctuation);
    adornment(line).or(lone_mark.filter(|_| is_one_letter))
}
