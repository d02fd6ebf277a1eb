//! Where each admonition ends, which a page's Markdown does not say.

use std::collections::HashMap;
use std::ops::Range;

use scopewell_page::markdown::is_callout_label;

/// For each label in a text, how many lines with words its admonition has, if that is known. Offsets would not outlast
/// the cleaning of the text.
pub(crate) struct Callouts(Vec<Option<usize>>);

impl Callouts {
    /// `ends` has the end of each admonition, by the start of its label's line.
    pub(crate) fn in_written(text: &str, ends: &HashMap<usize, usize>) -> Self {
        if ends.is_empty() {
            return Self(Vec::new());
        }
        let lines = lines_with_words(text);
        let count = |first: usize| {
            let end = ends.get(&lines.get(first)?.start)?;
            lines.partition_point(|line| line.start < *end).checked_sub(first)
        };
        Self(labels(text, &lines).map(count).collect())
    }

    /// Their bytes in the same text, once it is a page's.
    pub(crate) fn locate_in(&self, text: &str) -> Vec<Range<usize>> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let lines = lines_with_words(text);
        let bytes = |(first, count): (usize, &Option<usize>)| {
            let last = lines.get((first + (*count)?).checked_sub(1)?).or(lines.last())?;
            Some(lines.get(first)?.start..last.end)
        };
        labels(text, &lines).zip(&self.0).filter_map(bytes).collect()
    }
}

/// A link's definition is none of them, since an unused one is removed.
fn lines_with_words(text: &str) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let is_definition = line.trim_start().starts_with('[') && line.contains("]: ");
        if !line.trim().is_empty() && !is_definition {
            lines.push(start..start + line.len());
        }
        start += line.len();
    }
    lines
}

/// Their positions among `lines`.
fn labels(text: &str, lines: &[Range<usize>]) -> impl Iterator<Item = usize> {
    let is_label = |line: &Range<usize>| text.get(line.clone()).is_some_and(is_callout_label);
    lines.iter().enumerate().filter(move |(_, line)| is_label(line)).map(|(position, _)| position)
}
