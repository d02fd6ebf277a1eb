use std::collections::{HashMap, HashSet};

use pulldown_cmark::{Event, Parser};

use super::lines::{Kind, Line, lines};
use crate::page::{Heading, MAX_TITLE_CHARS, one_line};

const MAX_ANCHOR_CHARS: usize = 120;

crate::patterns! {
    /// `{#id}`, `{ #id .class }`, `{/* #id */}`, `[[id]]` and `<a name="id">`.
    EXPLICIT_ID = r#"\\?\{(?:/\*|:)?\s*(?:(?:\.[\w-]+|[\w-]+=\S+) +)*#([^\s{}*\\]+)[^{}]*\}\s*$|\[\[([^\[\]\s]+)\]\]\s*$|<a\s+(?:name|id)="([^"\s]+)"\s*/?>"#;
}

/// The text without its headings' ids, and the headings outside code, each with an anchor of its own.
pub(crate) fn outline(text: &str) -> (String, Vec<Heading>) {
    let (mut plain, mut copied) = (String::with_capacity(text.len()), 0);
    let mut headings = Vec::new();
    let mut anchors = Anchors::default();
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
            let title = plain_text(&EXPLICIT_ID.replace(source, ""));
            plain.push_str(text.get(copied..offset).unwrap_or_default());
            let own_line = text.get(offset..).and_then(|rest| rest.split('\n').next()).unwrap_or_default();
            copied = offset + own_line.len();
            let offset = plain.len();
            plain.push_str(EXPLICIT_ID.replace(own_line, "").trim_end());
            if !title.is_empty() {
                let anchor = anchors.claim(&explicit.map_or_else(|| slug(&title), |id| id.as_str().to_owned()));
                headings.push(Heading { level, title, anchor, offset });
            }
        }
    }
    (plain + text.get(copied..).unwrap_or_default(), headings)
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
fn plain_text(source: &str) -> String {
    let mut words = String::new();
    for event in Parser::new(&format!("# {source}")) {
        if let Event::Text(text) | Event::Code(text) = event {
            words.push_str(&text);
        }
    }
    one_line(&words, MAX_TITLE_CHARS)
}

/// The anchor that GitHub and most site generators give a heading.
fn slug(title: &str) -> String {
    let kept = title.chars().filter(|&next| next.is_alphanumeric() || matches!(next, ' ' | '-' | '_'));
    kept.collect::<String>().trim().replace(' ', "-").to_lowercase()
}

#[derive(Default)]
struct Anchors {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Anchors {
    fn claim(&mut self, wanted: &str) -> String {
        let base: String = if wanted.is_empty() { "section" } else { wanted }.chars().take(MAX_ANCHOR_CHARS).collect();
        let mut anchor = base.clone();
        while !self.taken.insert(anchor.clone()) {
            let repeat = self.repeats.entry(base.clone()).or_default();
            *repeat += 1;
            anchor = format!("{base}-{repeat}");
        }
        anchor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(text: &str) -> Vec<String> {
        outline(text)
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
    fn a_comment_in_code_is_not_a_heading() {
        let text = "<CodeGroup>\n```sh\nls\n\n# one\n```\n</CodeGroup>\n\n- ````md\n  ```\n  # two\n  ````\n\n    # three\n\n# Real\n";
        assert_eq!(summary(text), ["1 Real #real"]);
    }
}
