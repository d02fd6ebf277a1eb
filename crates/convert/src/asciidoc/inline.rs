//! The few phrases that are not written as Asciidoctor writes them.

use asciidoc_parser::inlines::Footnote;
use asciidoc_parser::parser::{CharacterReplacementType, HtmlInlineRenderer, InlineRenderer};

#[derive(Debug)]
pub(super) struct Phrases;

impl InlineRenderer for Phrases {
    /// Asciidoctor puts a space of no width after these two, which would be spelt out in code. The dots stay
    /// references, which are no part of a heading's id.
    fn render_character_replacement(&self, replacement: CharacterReplacementType, html: &mut String) {
        match replacement {
            CharacterReplacementType::Ellipsis => html.push_str("&#46;&#46;&#46;"),
            CharacterReplacementType::EmDashWithoutSpace => html.push('—'),
            other => HtmlInlineRenderer {}.render_character_replacement(other, html),
        }
    }

    fn render_footnote(&self, footnote: &Footnote<'_>, html: &mut String) {
        match &footnote.number {
            Some(number) => html.push_str(&footnote_mark(number)),
            None => HtmlInlineRenderer {}.render_footnote(footnote, html),
        }
    }
}

/// As Markdown has it. A note whose mark turns out to be hidden is then left out with it.
pub(super) fn footnote_mark(number: &str) -> String {
    format!("&#91;&#94;{number}&#93;")
}
