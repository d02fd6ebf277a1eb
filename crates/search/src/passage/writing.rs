//! Chosen blocks become Markdown: in the page's order, under their headings, with a mark where text is left out.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::Page;
use scopewell_page::markdown::{Fence, Kind, lines};

use crate::blocks::{Block, BlockKind, body_of_section, headings_above};

pub(super) const OMISSION: &str = "…";
/// The empty line before a block, and an omission with its own.
const BYTES_AROUND_A_UNIT: usize = 8 + OMISSION.len();

/// A passage, and the room that is left in it.
pub(super) struct Draft<'p> {
    page: &'p Page,
    room: usize,
    headings: BTreeSet<usize>,
    /// By their offsets in the page.
    pieces: BTreeMap<usize, Piece<'p>>,
}

/// A heading, or neighbouring blocks.
struct Piece<'p> {
    text: Cow<'p, str>,
    /// The offset of what follows it in the page.
    end: usize,
    /// That of a list item's later block. Without the item above it, it would be read as code.
    indent: usize,
}

impl<'p> Draft<'p> {
    pub(super) fn new(page: &'p Page, room: usize) -> Self {
        Self { page, room, headings: BTreeSet::new(), pieces: BTreeMap::new() }
    }

    pub(super) fn give_up(&mut self, room: usize) {
        self.room = self.room.saturating_sub(room);
    }

    /// For text of this section, after any headings that it would bring.
    pub(super) fn room_in(&self, section: usize) -> usize {
        let headings = self
            .missing_headings(section)
            .into_iter()
            .map(|number| json_bytes(&self.heading(number)) + BYTES_AROUND_A_UNIT);
        self.room.saturating_sub(headings.sum::<usize>() + BYTES_AROUND_A_UNIT)
    }

    /// Adds neighbouring blocks, if they all fit.
    pub(super) fn add_whole(&mut self, section: usize, blocks: &[Block]) -> bool {
        let (Some(first), Some(last)) = (blocks.first(), blocks.last()) else { return false };
        let bytes = first.bytes.start..last.bytes.end;
        if bytes.len() > self.room {
            return false;
        }
        let mut text = Cow::from(self.page.text.get(bytes.clone()).unwrap_or_default().trim_end());
        let code = self.page.text.get(last.bytes.clone()).filter(|_| last.kind == BlockKind::FencedCode);
        if let Some(closing) = code.and_then(missing_fence) {
            text = format!("{text}\n{closing}").into();
        }
        self.add(section, first, bytes.end, text)
    }

    pub(super) fn add_cut(&mut self, section: usize, block: &Block, text: String) {
        if !text.is_empty() {
            self.add(section, block, block.bytes.end, text.into());
        }
    }

    pub(super) fn finish(self) -> String {
        let mut passage = String::new();
        let mut end_before = None;
        let mut indent = 0;
        for (start, Piece { text, end, indent: own_indent }) in &self.pieces {
            let between = end_before.map(|before| self.page.text.get(before..*start).unwrap_or_default());
            let follows = between.is_some_and(|between| between.trim().is_empty());
            match between {
                None => {}
                Some("") if !passage.ends_with(OMISSION) => passage.push('\n'),
                Some(_) if follows || passage.ends_with(OMISSION) => passage.push_str("\n\n"),
                Some(_) => passage.extend(["\n\n", OMISSION, "\n\n"]),
            }
            indent = if follows { indent.min(*own_indent) } else { *own_indent };
            for line in text.split_inclusive('\n') {
                passage.push_str(line.split_at(line.bytes().take(indent).take_while(|&byte| byte == b' ').count()).1);
            }
            end_before = Some(*end);
        }
        passage
    }

    fn add(&mut self, section: usize, first: &Block, end: usize, text: Cow<'p, str>) -> bool {
        let Some(room) = self.room_in(section).checked_sub(json_bytes(&text)) else { return false };
        self.room = room;
        for number in self.missing_headings(section) {
            let offset = self.page.headings.get(number).map_or(0, |heading| heading.offset);
            let end = body_of_section(self.page, number + 1).start;
            self.pieces.insert(offset, Piece { text: self.heading(number).into(), end, indent: 0 });
            self.headings.insert(number);
        }
        let indent =
            if first.kind == BlockKind::IndentedCode { 0 } else { text.len() - text.trim_start_matches(' ').len() };
        self.pieces.insert(first.bytes.start, Piece { text, end, indent });
        true
    }

    /// The page's title is in the hit already, and so stands only above its own text.
    fn missing_headings(&self, section: usize) -> Vec<usize> {
        let is_title = |number: usize| self.page.headings.get(number).is_some_and(|own| own.title == self.page.title);
        let mut above = headings_above(self.page, section);
        above.retain(|&number| !self.headings.contains(&number) && (number + 1 == section || !is_title(number)));
        above
    }

    fn heading(&self, number: usize) -> String {
        let Some(heading) = self.page.headings.get(number) else { return String::new() };
        let written = self.page.text.get(heading.offset..body_of_section(self.page, number + 1).start);
        written.unwrap_or_default().trim().to_owned()
    }
}

/// The line that closes the code which `opening` begins, inside the same list item or quotation.
pub(super) fn closing_fence(opening: &str) -> String {
    let Some((containers, marks, _)) = Fence::opened_by(opening).map(|fence| fence.parts(opening)) else {
        return String::new();
    };
    containers.replace(|next| !matches!(next, '>' | '\t'), " ") + marks
}

/// The line that would close a block of code that its page leaves open.
fn missing_fence(code: &str) -> Option<String> {
    let is_closed = lines(code).last()?.kind == Kind::FenceEnd;
    (!is_closed).then(|| closing_fence(code.lines().next().unwrap_or_default()))
}

/// What a text takes inside a JSON string.
pub(super) fn json_bytes(text: &str) -> usize {
    let escapes = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'\n' | b'\t' => 1,
        ..0x20 => 5,
        _ => 0,
    });
    text.len() + escapes.sum::<usize>()
}
