//! What a MkDocs site's extensions do to a whole text, code included, before any Markdown is read.

use std::borrow::Cow;

use regex::Captures;

use crate::dialect::{CriticMode, Dialect, IncludeSyntax};
use crate::document::Document;

/// How each of CriticMarkup's marks opens and closes.
const CRITIC_MARKS: [(&str, &str); 5] =
    [("{++", "++}"), ("{--", "--}"), ("{==", "==}"), ("{>>", "<<}"), ("{~~", "~~}")];

scopewell_page::patterns! {
    SNIPPET_BLOCK = r"(?ms)^[ \t]*-+8<-+\n(.*?)^[ \t]*-+8<-+$";
    DISABLED_SNIPPET = r#"(?m)^[ \t]*-+8<-+ +["'] *;.*\n?"#;
    ABBREVIATION = r"(?m)^\*\[[^\[\]\n]+\] ?:.*\n?";
}

pub(super) fn preprocessed<'t>(text: &'t str, document: &Document<'_>) -> Cow<'t, str> {
    if document.dialect() != Dialect::PythonMarkdown {
        return text.into();
    }
    let mut text = Cow::from(text);
    if document.has_syntax(IncludeSyntax::Snippet) && text.contains("8<-") {
        let on_lines = SNIPPET_BLOCK.replace_all(&text, one_snippet_on_each_line);
        text = DISABLED_SNIPPET.replace_all(&on_lines, "").into_owned().into();
    }
    // A site's whole glossary is included in every page, which shows only the entries that it uses, as tooltips.
    if document.is_included() {
        text = ABBREVIATION.replace_all(&text, "").into_owned().into();
    }
    if let Some(mode) = document.extensions().and_then(|extensions| extensions.critic) {
        text = with_changes_decided(&text, mode).into();
    }
    text
}

fn one_snippet_on_each_line(block: &Captures<'_>) -> String {
    let (_, [inside]) = block.extract();
    let mut lines = Vec::new();
    for line in inside.lines() {
        let (margin, name) = line.split_at(line.len() - line.trim_start().len());
        if name.is_empty() {
            lines.push(String::new());
        } else {
            lines.push(format!("{margin}--8<-- \"{}\"", name.trim_end()));
        }
    }
    lines.join("\n")
}

fn with_changes_decided(mut rest: &str, mode: CriticMode) -> String {
    let mut decided = String::with_capacity(rest.len());
    // A mark that is not closed once is not closed later either, so it is not looked for again.
    let mut marks = CRITIC_MARKS.to_vec();
    while let Some(brace) = rest.find('{') {
        let before;
        (before, rest) = rest.split_at(brace);
        decided.push_str(before);
        if let Some((opening, closing)) = marks.iter().copied().find(|(opening, _)| rest.starts_with(opening)) {
            if let Some((inside, after)) = rest.split_at(opening.len()).1.split_once(closing) {
                decided.push_str(kept_of(opening, inside, mode));
                rest = after;
                continue;
            }
            marks.retain(|(other, _)| *other != opening);
        }
        decided.push('{');
        rest = rest.split_at(1).1;
    }
    decided + rest
}

fn kept_of<'t>(opening: &str, inside: &'t str, mode: CriticMode) -> &'t str {
    let (old, new) = match opening {
        "{++" => ("", inside),
        "{--" => (inside, ""),
        "{==" => (inside, inside),
        "{~~" => inside.split_once("~>").unwrap_or((inside, inside)),
        _ => ("", ""),
    };
    if mode == CriticMode::Accept { new } else { old }
}
