//! The pieces of a page that each get a vector. They follow from that page alone, and not from its path or version.

use std::ops::Range;

use scopewell_page::Page;

use crate::blocks::{Block, BlockKind, blocks, headings_above, sentences};
use crate::snippet::without_link_target;

/// Raise this with any change to what [`texts_to_embed`] gives, so that each shard's vectors are gathered again.
pub const PASSAGE_FORMAT: u32 = 1;

/// About 200 tokens. A vector of a longer text says little of any one thing in it.
const EXCERPT_CHARS: usize = 800;
/// The model learnt from prose, and long code drowns it. Words find the rest.
const CODE_CHARS: usize = 200;
/// The rest of a longer page is found by its words alone.
const MAX_EXCERPTS: usize = 400;
const MAX_WORD_CHARS: usize = 200;

/// Blocks of one section, or a part of one long block.
pub(crate) struct Excerpt {
    pub(crate) section: usize,
    /// Of the page's text.
    pub(crate) bytes: Range<usize>,
    words: String,
    chars: usize,
}

/// Each excerpt of the page, after the title and the headings that it stands under.
pub fn texts_to_embed(page: &Page) -> Vec<String> {
    let mut texts = Vec::new();
    for excerpt in excerpts(page) {
        let mut names = vec![page.title.as_str()];
        let above = headings_above(page, excerpt.section).into_iter().filter_map(|number| page.headings.get(number));
        names.extend(above.map(|heading| heading.title.as_str()).filter(|title| *title != page.title));
        let mut lines = vec![names.join(": ")];
        if texts.is_empty() {
            lines.extend(page.description.clone());
        }
        lines.push(excerpt.words);
        texts.push(lines.join("\n"));
    }
    texts
}

/// In the order of the text. A page with no text has one, for its title.
pub(crate) fn excerpts(page: &Page) -> Vec<Excerpt> {
    let mut excerpts = Vec::<Excerpt>::new();
    let in_order = (0..=page.headings.len())
        .flat_map(|section| blocks(page, section).into_iter().flat_map(move |block| pieces(page, section, &block)));
    for piece in in_order {
        let is_full = excerpts.len() == MAX_EXCERPTS;
        match excerpts.last_mut() {
            Some(last) if last.section == piece.section && last.chars + piece.chars <= EXCERPT_CHARS => {
                last.bytes.end = piece.bytes.end;
                last.words.extend([" ", &piece.words]);
                last.chars += piece.chars;
            }
            _ if is_full => break,
            _ => excerpts.push(piece),
        }
    }
    if excerpts.is_empty() {
        excerpts.push(Excerpt { section: 0, bytes: 0..0, words: String::new(), chars: 0 });
    }
    excerpts
}

/// A block as one excerpt or, if it is too long for that, as one for each line or sentence.
fn pieces(page: &Page, section: usize, block: &Block) -> Vec<Excerpt> {
    let text = page.text.get(block.bytes.clone()).unwrap_or_default();
    let piece = |bytes: Range<usize>, words: String| Excerpt { section, bytes, chars: words.chars().count(), words };
    let code = match block.kind {
        BlockKind::FencedCode => text.split_once('\n').map(|(_, code)| code),
        BlockKind::IndentedCode => Some(text),
        _ => None,
    };
    if let Some(code) = code {
        return vec![piece(block.bytes.clone(), words(code, CODE_CHARS))];
    }
    let whole = piece(block.bytes.clone(), words(text, EXCERPT_CHARS + 1));
    if whole.chars <= EXCERPT_CHARS {
        return vec![whole];
    }
    let mut pieces = Vec::new();
    let mut start = block.bytes.start;
    for sentence in sentences(text, block.kind) {
        pieces.push(piece(start..start + sentence.len(), words(sentence, 2 * EXCERPT_CHARS)));
        start += sentence.len();
    }
    pieces
}

/// The first words of a text, without link targets, emphasis and the lines of tables.
fn words(text: &str, max_chars: usize) -> String {
    let mut words = String::new();
    let mut chars = 0;
    for word in text.split_whitespace() {
        let word = without_link_target(word);
        let is_markup = word.chars().all(|next| matches!(next, '|' | '-' | ':' | '>' | '`' | '*'));
        if is_markup || (word.len() > MAX_WORD_CHARS && word.is_ascii()) {
            continue;
        }
        let spaced = (chars > 0).then_some(' ').into_iter().chain(word.chars());
        for character in spaced.filter(|next| !matches!(next, '`' | '*' | '\\' | '[' | ']')).take(max_chars - chars) {
            words.push(character);
            chars += 1;
        }
        if chars == max_chars {
            break;
        }
    }
    words
}
