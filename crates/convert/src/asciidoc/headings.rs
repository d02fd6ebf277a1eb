//! A heading's words and its id.

use std::collections::HashMap;

/// A title's HTML, in which a name such as `<server>` cannot be taken for a tag once it is Markdown.
pub(super) fn with_tags_as_code(title: &str) -> String {
    let mut parts = title.split("&lt;");
    let first = parts.next().unwrap_or_default().to_owned();
    let rest = parts.map(|part| match part.split_once("&gt;") {
        Some((name, after)) if !name.contains('<') => format!("<code>&lt;{name}&gt;</code>{after}"),
        _ => format!("&lt;{part}"),
    });
    first + &rest.collect::<String>()
}

/// The ids of a document's sections. The parser's own lack what stands between angle brackets, and follow the attributes
/// at a section's end.
#[derive(Default)]
pub(super) struct Ids {
    /// Each with the last number that was put after it.
    taken: HashMap<String, usize>,
}

impl Ids {
    pub(super) fn take(&mut self, id: &str) -> String {
        self.taken.entry(id.to_owned()).or_insert(1);
        id.to_owned()
    }

    /// The id that Asciidoctor makes of a title's HTML.
    pub(super) fn make(&mut self, title: &str, prefix: &str, separator: Option<char>) -> String {
        let plain = id_of(title, prefix, separator);
        let mut id = plain.clone();
        while self.taken.contains_key(&id) {
            let number = self.taken.entry(plain.clone()).or_insert(1);
            *number += 1;
            id = format!("{plain}{}{number}", String::from_iter(separator));
        }
        self.take(&id)
    }
}

fn id_of(title: &str, prefix: &str, separator: Option<char>) -> String {
    let mut words = prefix.to_owned();
    let mut skips_until = None;
    for next in title.to_lowercase().chars() {
        match (skips_until, next) {
            (Some(end), _) => skips_until = Some(end).filter(|end| *end != next),
            (None, '<') => skips_until = Some('>'),
            (None, '&') => skips_until = Some(';'),
            (None, _) if next.is_alphanumeric() || " _-.".contains(next) => words.push(next),
            (None, _) => {}
        }
    }
    let Some(separator) = separator else { return words.replace(' ', "") };
    let marks = [' ', '.', '-', separator];
    let lead = (!prefix.is_empty() && words.starts_with(marks)).then_some("");
    let words: Vec<_> = lead.into_iter().chain(words.split(marks).filter(|word| !word.is_empty())).collect();
    words.join(&separator.to_string())
}
