//! Cuts a docstring into its sections.

use scopewell_page::markdown::{self, Kind};

use super::fields::Fields;
use super::{PARAMETERS, Section, Styles, items};
use crate::format::Format;
use crate::format::rst::field;
use crate::scanning::{dedented, group, indentation, indented};

/// Each list's title, with the ways to write it.
#[rustfmt::skip]
const LISTS: [(&str, &[&str]); 13] = [
    (PARAMETERS, &["args", "arguments", "params", "parameters"]),
    ("Other parameters", &["keyword args", "keyword arguments", "other args", "other arguments", "other params", "other parameters"]),
    ("Type parameters", &["type args", "type arguments", "type params", "type parameters"]),
    ("Returns", &["return", "returns"]),
    ("Yields", &["yield", "yields"]),
    ("Receives", &["receive", "receives"]),
    ("Raises", &["raise", "raises", "exceptions"]),
    ("Warns", &["warn", "warns"]),
    ("Attributes", &["attributes"]),
    ("Functions", &["functions", "methods"]),
    ("Classes", &["classes"]),
    ("Modules", &["modules"]),
    ("Type aliases", &["type aliases"]),
];
#[rustfmt::skip]
const TITLES: [&str; 18] = [
    "attention", "caution", "danger", "deprecated", "error", "example", "examples", "hint", "important", "note", "notes",
    "references", "see also", "tip", "todo", "warning", "warnings", "bugs",
];

scopewell_page::patterns! {
    GOOGLE_TITLE = r"\A(\w[\w -]*):(?: +(\S.*))?\z";
    UNDERLINE = r"\A(?:-{3,}|={3,})\z";
}

pub(in crate::reader) fn sections(docstring: &str, styles: Styles) -> Vec<Section> {
    let all: Vec<_> = docstring.lines().collect();
    let is_fenced: Vec<_> = match styles.format {
        Format::Markdown => markdown::lines(docstring).map(|line| line.kind != Kind::Prose).collect(),
        _ => Vec::new(),
    };
    let (mut sections, mut text, mut fields) = (Vec::new(), Vec::<String>::new(), Fields::default());
    let mut lines = all.as_slice();
    while let Some((line, rest)) = lines.split_first() {
        let is_code = is_fenced.get(all.len() - lines.len()) == Some(&true);
        let begins_block = text.last().is_none_or(String::is_empty);
        let (more, after) = if line.starts_with(':') { indented(rest, 0) } else { (&[][..], rest) };
        lines = if is_code {
            text.push((*line).to_owned());
            rest
        } else if styles.sphinx && field(line).is_some_and(|(name, first)| fields.add(name, first, more)) {
            after
        } else if let Some((section, after)) = numpy(lines, styles).or_else(|| google(lines, begins_block, styles)) {
            sections.extend([Section::Text(std::mem::take(&mut text)), section]);
            after
        } else {
            text.push((*line).to_owned());
            rest
        };
    }
    sections.push(Section::Text(text));
    sections.extend(fields.into_sections());
    sections.retain(|section| !matches!(section, Section::Text(lines) if lines.iter().all(String::is_empty)));
    sections
}

fn list_titled(title: &str) -> Option<&'static str> {
    let title = title.to_lowercase();
    LISTS.iter().find(|(_, spellings)| spellings.contains(&title.as_str())).map(|(list, _)| *list)
}

fn is_known(title: &str) -> bool {
    list_titled(title).is_some() || TITLES.contains(&title.to_lowercase().as_str())
}

fn owned(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|line| (*line).to_owned()).collect()
}

/// `Title:`, and the lines that are indented under it.
fn google<'l, 't>(lines: &'l [&'t str], begins_block: bool, styles: Styles) -> Option<(Section, &'l [&'t str])> {
    let (line, rest) = lines.split_first().filter(|_| styles.google)?;
    let found = GOOGLE_TITLE.captures(line)?;
    let (title, subtitle) = (group(&found, 1), group(&found, 2));
    // mkdocstrings makes an admonition of any other title.
    let is_admonition =
        styles.format == Format::Markdown && begins_block && rest.first().is_some_and(|next| indentation(next) > 0);
    if !(is_admonition || (is_known(title) && subtitle.is_empty())) {
        return None;
    }
    let (body, after) = indented(rest, 0);
    let body = dedented(body.split_at(body.iter().position(|line| !line.is_empty())?).1);
    let section = match list_titled(title) {
        Some(list) => Section::Items(list, items::google(list, &body)),
        None if subtitle.is_empty() => Section::Titled(title.to_owned(), owned(&body)),
        None => Section::Titled(format!("{title}: {subtitle}"), owned(&body)),
    };
    Some((section, after))
}

/// An underlined title, and all up to the next.
fn numpy<'l, 't>(lines: &'l [&'t str], styles: Styles) -> Option<(Section, &'l [&'t str])> {
    let is_title = |title: &str, line: &str| !title.is_empty() && indentation(title) == 0 && UNDERLINE.is_match(line);
    let [title, line, rest @ ..] = lines else { return None };
    if !styles.numpy || !is_title(title, line) || !is_known(title) {
        return None;
    }
    let list = list_titled(title).or(title.eq_ignore_ascii_case("see also").then_some("See also"));
    let ends = |pair: &[&str]| match pair {
        [next, _] if next.starts_with(":meta ") => true,
        // A directive or a field is no item.
        [next, _] if list.is_some() && (next.starts_with("..") || field(next).is_some()) => true,
        ["", ""] => list.is_some(),
        [next, below] => is_title(next, below),
        _ => false,
    };
    let last_is_meta = usize::from(rest.last().is_some_and(|last| last.starts_with(":meta ")));
    let (body, after) = rest.split_at(rest.windows(2).position(ends).unwrap_or(rest.len() - last_is_meta));
    let section = match list {
        Some(list) => Section::Items(list, items::numpy(&dedented(body))),
        None => Section::Titled((*title).to_owned(), owned(body)),
    };
    Some((section, after))
}
