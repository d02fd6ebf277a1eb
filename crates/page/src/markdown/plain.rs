//! A text's words as a person reads them, without its markup.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

crate::patterns! {
    FORMULA = r"\$\$|\$[^$\n]*\\[a-z]{2}[^$\n]*\$";
}

/// The extensions of CommonMark that a text uses. Its dollar signs are prices and variables unless it plainly has a formula.
pub fn extensions_of(markdown: &str) -> Options {
    let mut options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_FOOTNOTES;
    options.set(Options::ENABLE_MATH, FORMULA.is_match(markdown));
    options
}

/// Words with no markup among them, or the space between two blocks.
pub struct Run {
    /// Where they begin in the Markdown.
    pub offset: usize,
    pub text: String,
    pub is_code: bool,
}

/// In order of offset.
pub fn plain_runs(markdown: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut is_in_code = false;
    for (event, place) in Parser::new_ext(markdown, extensions_of(markdown)).into_offset_iter() {
        let space = |offset| Run { offset, text: " ".to_owned(), is_code: false };
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                runs.push(Run { offset: place.start, text: text.into_string(), is_code: is_in_code });
            }
            Event::Code(code) => {
                let marks = place.len().saturating_sub(code.len()) / 2;
                runs.push(Run { offset: place.start + marks, text: code.into_string(), is_code: true });
            }
            Event::InlineMath(_) | Event::DisplayMath(_) => {
                let text = markdown.get(place.clone()).unwrap_or_default().to_owned();
                runs.push(Run { offset: place.start, text, is_code: true });
            }
            Event::SoftBreak | Event::HardBreak | Event::Start(Tag::List(_)) => runs.push(space(place.start)),
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableCell) => {
                runs.push(space(place.end));
            }
            _ => {}
        }
    }
    runs
}

/// On one line.
pub fn plain_text(markdown: &str) -> String {
    let words = String::from_iter(plain_runs(markdown).into_iter().map(|run| run.text));
    Vec::from_iter(words.split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_targets_and_table_rules_are_left_out() {
        let markdown = "## Set **up**\n\n- run `a --b`\n- see [this](x.md)\n\n| k | v |\n|---|---|\n| 1 | 2 |\n\n```sh\nls\n```\nend";
        assert_eq!(plain_text(markdown), "Set up run a --b see this k v 1 2 ls end");
        for run in plain_runs(markdown).iter().filter(|run| run.text != " ") {
            assert!(markdown.split_at(run.offset).1.starts_with(&run.text), "{}", run.text);
        }
    }
}
