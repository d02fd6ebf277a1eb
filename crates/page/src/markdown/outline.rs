//! A page's headings.

use std::borrow::Cow;

use pulldown_cmark::{Event, Options, Parser};
use serde::{Deserialize, Serialize};

use super::anchors::{AnchorStyle, Named};
use super::lines::{Kind, Line, lines};

pub const MAX_TITLE_CHARS: usize = 200;

/// Around a badge in a heading, which is no part of its anchor. Unicode keeps these for a program's own use.
pub const BADGE: [char; 2] = ['\u{FDD0}', '\u{FDD1}'];

crate::patterns! {
    WHOLE_BADGE = r"\u{FDD0}[^\u{FDD1}]*\u{FDD1}";
    /// `{#id}`, `{ #id .class }`, `{/* #id */}`, `[[id]]`, `[#id]` and `<a name="id">`.
    EXPLICIT_ID = r#"\\?\{(?:/\*|:)?\s*(?:(?:\.[\w-]+|[\w-]+=\S+) +)*#([^\s{}*\\]+)[^{}]*\}\s*$|\[\[([^\[\]\s]+)\]\]\s*$|\[#([^\[\]\s]+)\]\s*$|<a\s+(?:name|id)="([^"\s]+)"\s*/?>"#;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading {
    pub level: u8,
    pub title: String,
    /// Unique in its page.
    pub anchor: String,
    /// Where its line begins in the page's text.
    pub offset: usize,
}

/// The text without its headings' ids, and the headings outside code, each with an anchor of its own.
pub fn outline(text: &str, style: AnchorStyle) -> (String, Vec<Heading>) {
    let (mut plain, mut copied) = (String::with_capacity(text.len()), 0);
    let (mut headings, mut named) = (Vec::new(), Vec::new());
    let mut first_of_block: Option<Line<'_>> = None;
    let mut at_block_start = true;
    for line in lines(text) {
        let found = match line.kind {
            Kind::Prose => marked_heading(line).or_else(|| underlined_heading(first_of_block?, line)),
            _ => None,
        };
        first_of_block = (at_block_start && found.is_none() && line.kind == Kind::Prose).then_some(line);
        at_block_start = found.is_some() || line.is_blank() || line.kind == Kind::FenceEnd;
        if let Some((level, source, offset)) = found {
            let explicit = EXPLICIT_ID.captures(source).and_then(|id| id.iter().skip(1).flatten().next());
            let source = EXPLICIT_ID.replace(source, "");
            let title = one_line(&words_of_heading(&with_badges(&source), false), MAX_TITLE_CHARS);
            plain.push_str(&with_badges(text.get(copied..offset).unwrap_or_default()));
            let own_line = text.get(offset..).and_then(|rest| rest.split('\n').next()).unwrap_or_default();
            copied = offset + own_line.len();
            let offset = plain.len();
            plain.push_str(with_badges(&EXPLICIT_ID.replace(own_line, "")).trim_end());
            if !title.is_empty() {
                let words = words_of_heading(&WHOLE_BADGE.replace_all(&source, ""), style.follows_smart_punctuation());
                named.push(Named { level, words, id: explicit.map(|id| id.as_str()) });
                headings.push(Heading { level, title, anchor: String::new(), offset });
            }
        }
    }
    let anchors = style.anchors(&named);
    for (heading, anchor) in headings.iter_mut().zip(anchors) {
        heading.anchor = anchor;
    }
    (plain + &with_badges(text.get(copied..).unwrap_or_default()), headings)
}

fn with_badges(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.replace(BADGE[0], "(").replace(BADGE[1], ")").into() }
}

fn unindented(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(' ');
    (line.len() - rest.len() < 4).then(|| rest.trim_end())
}

pub(super) fn marked_heading(line: Line<'_>) -> Option<(u8, &str, usize)> {
    let marked = unindented(line.text)?;
    let source = marked.trim_start_matches('#');
    let level = u8::try_from(marked.len() - source.len()).ok().filter(|level| (1..=6).contains(level))?;
    source.starts_with([' ', '\t']).then_some((level, source, line.offset))
}

fn underlined_heading<'a>(above: Line<'a>, line: Line<'_>) -> Option<(u8, &'a str, usize)> {
    let underline = unindented(line.text).filter(|underline| underline.len() >= 2)?;
    let (level, _) =
        [(1, b'='), (2, b'-')].into_iter().find(|(_, mark)| underline.bytes().all(|byte| byte == *mark))?;
    let source = unindented(above.text).filter(|source| !source.is_empty())?;
    let is_other_block = ["<", ">", "|", "- ", "* ", "---"].iter().any(|start| source.starts_with(start));
    (!is_other_block).then_some((level, source, above.offset))
}

/// A heading's words, without emphasis, link targets or tags.
fn words_of_heading(source: &str, is_smart: bool) -> String {
    let options = if is_smart { Options::ENABLE_SMART_PUNCTUATION } else { Options::empty() };
    let mut words = String::new();
    for event in Parser::new_ext(&format!("# {source}"), options) {
        if let Event::Text(text) | Event::Code(text) = event {
            words.push_str(&text);
        }
    }
    words
}

/// `text` on one line, cut to `max_chars`.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= max_chars { line } else { line.chars().take(max_chars - 1).chain(['…']).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(text: &str) -> Vec<String> {
        outline(text, AnchorStyle::Plain)
            .1
            .iter()
            .map(|heading| format!("{} {} #{}", heading.level, heading.title, heading.anchor))
            .collect()
    }

    #[test]
    fn headings_get_the_anchors_that_their_sites_give_them() {
        let text = "Intro\n=====\n\n## Use `max_rpm` *now*! ##\n## Setup\n## Setup\n### Limits {#caps}\n\
                    ## Keys { #api-keys }\n## Old<a name=\"old.id\"></a>\n## نظرة عامة\n## 1. First\n";
        assert_eq!(
            summary(text),
            [
                "1 Intro #intro",
                "2 Use max_rpm now! #use-max_rpm-now",
                "2 Setup #setup",
                "2 Setup #setup-1",
                "3 Limits #caps",
                "2 Keys #api-keys",
                "2 Old #old.id",
                "2 نظرة عامة #نظرة-عامة",
                "2 1. First #1-first",
            ]
        );
    }

    #[test]
    fn only_vitepress_keeps_a_half_space_in_an_anchor() {
        let anchor = |style| outline("## نرم\u{200C}افزار\n", style).1.remove(0).anchor;
        assert_eq!([AnchorStyle::VitePress, AnchorStyle::Plain].map(anchor), ["نرم\u{200C}افزار", "نرمافزار"]);
    }

    #[test]
    fn a_comment_in_code_is_not_a_heading() {
        let text = "<CodeGroup>\n```sh\nls\n\n# one\n```\n</CodeGroup>\n\n- ````md\n  ```\n  # two\n  ````\n\n    # three\n\n# Real\n";
        assert_eq!(summary(text), ["1 Real #real"]);
    }
}
