//! The blocks of a page's Markdown: what a passage may begin and end with.

use std::ops::Range;

use scopewell_page::Page;
use scopewell_page::markdown::{Kind, Line, lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    /// A paragraph or a quotation.
    Prose,
    ListItem,
    FencedCode,
    IndentedCode,
    Table,
}

impl BlockKind {
    /// Whether it is laid out in lines, and shows what a sentence before it introduces.
    pub(crate) fn is_display(self) -> bool {
        matches!(self, Self::FencedCode | Self::IndentedCode | Self::Table)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) kind: BlockKind,
    /// Whole lines of the page's text.
    pub(crate) bytes: Range<usize>,
}

/// The text under a heading, up to the next of any level. Section 0 is the text before the first heading.
pub(crate) fn body_of_section(page: &Page, section: usize) -> Range<usize> {
    let end = page.headings.get(section).map_or(page.text.len(), |next| next.offset);
    let Some(heading) = section.checked_sub(1).and_then(|number| page.headings.get(number)) else { return 0..end };
    let own = page.text.get(heading.offset..end).unwrap_or_default();
    // A heading without marks has a line under it.
    let heading_lines = if own.trim_start().starts_with('#') { 1 } else { 2 };
    heading.offset + own.split_inclusive('\n').take(heading_lines).map(str::len).sum::<usize>()..end
}

/// The blocks of a section's body, in order.
pub(crate) fn blocks(page: &Page, section: usize) -> Vec<Block> {
    let body = body_of_section(page, section);
    let mut blocks = Vec::<Block>::new();
    let mut is_open = false;
    let mut is_in_list = false;
    for line in lines(page.text.get(body.clone()).unwrap_or_default()) {
        if line.kind == Kind::Prose && line.is_blank() {
            is_open = false;
            continue;
        }
        let start = body.start + line.offset;
        let (mut kind, end) = (kind_of(line), start + line.text.len());
        let above = blocks.last().map(|last| last.kind);
        let is_indented =
            line.kind == Kind::Prose && !is_in_list && (line.text.starts_with("    ") || line.text.starts_with('\t'));
        if is_indented && (!is_open || above == Some(BlockKind::IndentedCode)) {
            kind = BlockKind::IndentedCode;
        } else if !is_open || kind == BlockKind::ListItem {
            is_in_list = kind == BlockKind::ListItem || (is_in_list && line.text.starts_with([' ', '\t']));
        }
        match blocks.last_mut() {
            // Indented code goes on after an empty line.
            Some(last) if kind == BlockKind::IndentedCode && last.kind == kind => last.bytes.end = end,
            // A table need not have bars at its sides, and is then known by its second line.
            Some(last) if is_open && last.kind == BlockKind::Prose && is_under_header(line) => {
                *last = Block { kind: BlockKind::Table, bytes: last.bytes.start..end };
            }
            Some(last) if is_open && continues(last.kind, kind, line) => last.bytes.end = end,
            _ => blocks.push(Block { kind, bytes: start..end }),
        }
        is_open = line.kind != Kind::FenceEnd;
    }
    blocks
}

fn kind_of(line: Line<'_>) -> BlockKind {
    if line.kind != Kind::Prose {
        return BlockKind::FencedCode;
    }
    if line.text.trim_start_matches([' ', '\t', '>']).starts_with('|') {
        return BlockKind::Table;
    }
    // A nested item is a part of the one above it.
    let unnumbered = line.text.trim_start_matches(|next: char| next.is_ascii_digit());
    let markers: &[&str] = if unnumbered.len() < line.text.len() { &[". ", ") "] } else { &["- ", "* ", "+ "] };
    if markers.iter().any(|marker| unnumbered.starts_with(marker)) { BlockKind::ListItem } else { BlockKind::Prose }
}

fn is_under_header(line: Line<'_>) -> bool {
    line.text.bytes().all(|byte| b"|-: \t\n".contains(&byte)) && line.text.contains('|') && line.text.contains('-')
}

/// Whether a line belongs to the block right above it.
fn continues(above: BlockKind, own: BlockKind, line: Line<'_>) -> bool {
    match own {
        BlockKind::FencedCode => line.kind != Kind::FenceStart,
        BlockKind::Table => above == BlockKind::Table,
        BlockKind::ListItem | BlockKind::IndentedCode => false,
        BlockKind::Prose if above == BlockKind::Table => line.text.contains('|'),
        BlockKind::Prose => matches!(above, BlockKind::Prose | BlockKind::ListItem),
    }
}

/// The numbers of a section's own heading and of those that it stands under, outermost first.
pub(crate) fn headings_above(page: &Page, section: usize) -> Vec<usize> {
    let mut above = Vec::new();
    let mut level = u8::MAX;
    for (number, heading) in page.headings.iter().enumerate().take(section).rev() {
        if heading.level < level {
            above.push(number);
            level = heading.level;
        }
        if level <= 1 {
            break;
        }
    }
    above.reverse();
    above
}

/// A block's sentences, or the lines of one that is not prose. They add up to its text.
pub(crate) fn sentences(text: &str, kind: BlockKind) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let ends = |&(offset, mark): &(usize, &str)| match mark {
            "\n" => kind != BlockKind::Prose,
            _ if kind.is_display() => false,
            "。" => true,
            _ => rest.split_at(offset + mark.len()).1.starts_with([' ', '\n']),
        };
        let end = rest.match_indices(['\n', '.', '?', '!', '؟', '。']).find(ends);
        let (sentence, after) = rest.split_at(end.map_or(rest.len(), |(offset, mark)| offset + mark.len()));
        rest = after;
        (!sentence.is_empty()).then_some(sentence)
    })
}
