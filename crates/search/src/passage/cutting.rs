//! A block that is longer than a passage. Its best lines or sentences are given, and it stays valid Markdown: code keeps
//! its fences, a table its header, and a nested item the items that it stands under.

use std::ops::Range;

use scopewell_page::Page;

use super::writing::{OMISSION, closing_fence, json_bytes};
use crate::blocks::{Block, BlockKind, sentences};
use crate::clues::Clues;

/// Less than this of a block says nothing.
const MIN_CUT_BYTES: usize = 80;
/// One part in this many of the room may go to what comes before the best line.
const LEAD_SHARE: usize = 4;
/// For the marks of what is left out, besides any indentation.
const BYTES_FOR_MARKS: usize = 24;

/// What is kept of a block's lines or sentences.
struct Kept<'p> {
    text: &'p str,
    /// All that stands before it.
    before: &'p str,
    is_cut_after: bool,
}

/// Empty if too little of it fits.
pub(super) fn cut(page: &Page, block: &Block, clues: &Clues, room: usize) -> String {
    let text = page.text.get(block.bytes.clone()).unwrap_or_default().trim_end();
    let keep = |opening: &str, body, reserved: usize| {
        let room =
            room.checked_sub(json_bytes(opening) + reserved + BYTES_FOR_MARKS).filter(|room| *room >= MIN_CUT_BYTES)?;
        best_part(body, block.bytes.start + opening.len(), block.kind, clues, room)
    };
    let written = match block.kind {
        BlockKind::FencedCode => {
            let (opening, code) = split_after_lines(text, 1);
            let closing = closing_fence(opening);
            let code = code.strip_suffix(closing.trim()).unwrap_or(code);
            keep(opening, code, 3 * json_bytes(&closing)).map(|kept| kept.as_code(opening, &closing))
        }
        BlockKind::Table => {
            let (header, rows) = split_after_lines(text, 2);
            let containers = text.strip_suffix(text.trim_start_matches([' ', '>'])).unwrap_or_default();
            keep(header, rows, 2 * containers.len()).map(|kept| kept.as_table(header, containers))
        }
        BlockKind::ListItem if text.contains('\n') => {
            let for_outer_items = room / LEAD_SHARE;
            keep("", text, for_outer_items).map(|kept| kept.as_list(for_outer_items))
        }
        BlockKind::IndentedCode => keep("", text, 0).map(|kept| kept.between("    …\n", "\n    …")),
        BlockKind::Prose | BlockKind::ListItem => keep("", text, 0).map(|kept| kept.as_prose()),
    };
    written.unwrap_or_default()
}

fn split_after_lines(text: &str, count: usize) -> (&str, &str) {
    text.split_at(text.split_inclusive('\n').take(count).map(str::len).sum())
}

/// `offset` is that of `body` in its page.
fn best_part<'p>(body: &'p str, offset: usize, kind: BlockKind, clues: &Clues, room: usize) -> Option<Kept<'p>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let has_lines = kind == BlockKind::ListItem && body.contains('\n');
    for piece in if has_lines { Vec::from_iter(body.split_inclusive('\n')) } else { sentences(body, kind).collect() } {
        pieces.push(start..start + piece.len());
        start += piece.len();
    }
    let in_page = |piece: &Range<usize>| offset + piece.start..offset + piece.end;
    let worths = pieces.iter().map(|piece| clues.worth_of(&in_page(piece))).enumerate();
    let (best, _) = worths.min_by(|a, b| b.1.total_cmp(&a.1))?;

    let bytes = around(body, &pieces, best, room).or_else(|| {
        let long = pieces.get(best)?;
        // A row that lost its first cells would stand under the wrong header.
        let found = clues.weightiest_in(&in_page(long)).filter(|_| kind != BlockKind::Table);
        Some(within(body, long, found.map_or(long.start, |found| found - offset), room))
    })?;
    let (before, rest) = body.split_at(bytes.start);
    let (text, after) = rest.split_at(bytes.len());
    Some(Kept { text: text.trim_end(), before, is_cut_after: !after.trim().is_empty() })
        .filter(|kept| !kept.text.is_empty())
}

/// The bytes of the pieces that fit: the best, a little of what leads to it, and then what follows.
fn around(body: &str, pieces: &[Range<usize>], best: usize, room: usize) -> Option<Range<usize>> {
    let size = |number: usize| body.get(pieces.get(number)?.clone()).map(json_bytes);
    let mut used = size(best).filter(|size| *size <= room)?;
    let mut taken = best..best + 1;
    for limit in [room.min(used + room / LEAD_SHARE), room] {
        while let Some(more) = taken.start.checked_sub(1).and_then(size).filter(|more| used + more <= limit) {
            taken.start -= 1;
            used += more;
        }
        while let Some(more) = size(taken.end).filter(|more| used + more <= room) {
            taken.end += 1;
            used += more;
        }
    }
    Some(pieces.get(taken.start)?.start..pieces.get(taken.end - 1)?.end)
}

/// The bytes that fit of one long line or sentence, around the offset `found`. It is cut between words if it has any.
fn within(body: &str, long: &Range<usize>, found: usize, room: usize) -> Range<usize> {
    let mut start = body.floor_char_boundary(found.saturating_sub(room / LEAD_SHARE).max(long.start));
    if start > long.start {
        start += body.get(start..found).and_then(|lead| lead.find(' ')).map_or(0, |space| space + 1);
    }
    let rest = body.get(start..long.end).unwrap_or_default();
    let mut used = 0;
    let overflow = rest.char_indices().find(|(_, next)| {
        used += json_bytes(next.encode_utf8(&mut [0; 4]));
        used > room
    });
    let Some((limit, _)) = overflow else { return start..long.end };
    start..start + rest.split_at(limit).0.rfind(' ').filter(|space| start + space > found).unwrap_or(limit)
}

impl Kept<'_> {
    /// With each mark where something is left out on that side.
    fn between(&self, before: &str, after: &str) -> String {
        let before = if self.before.is_empty() { "" } else { before };
        format!("{before}{}{}", self.text, if self.is_cut_after { after } else { "" })
    }

    fn as_prose(&self) -> String {
        Self { text: self.text.trim_start(), ..*self }.between(&format!("{OMISSION} "), &format!(" {OMISSION}"))
    }

    fn as_code(&self, opening: &str, closing: &str) -> String {
        let containers = closing.trim_end_matches(['`', '~']);
        // A quotation's last line may be left with nothing but its mark.
        let code = Self { text: self.text.trim_end_matches([' ', '>', '\n']), ..*self };
        let code = code.between(&format!("{containers}{OMISSION}\n"), &format!("\n{containers}{OMISSION}"));
        format!("{opening}{code}\n{closing}")
    }

    fn as_table(&self, header: &str, containers: &str) -> String {
        let row = format!("{containers}| {OMISSION} |");
        format!("{header}{}", self.between(&format!("{row}\n"), &format!("\n{row}")))
    }

    /// The items that it stands under take at most `room`.
    fn as_list(&self, room: usize) -> String {
        let indent_of = |line: &str| line.len() - line.trim_start().len();
        let mut indent = indent_of(self.text);
        let mut lead = format!("{}- {OMISSION}\n", " ".repeat(indent));
        for (above, line) in self.before.lines().rev().enumerate() {
            if indent_of(line) < indent {
                indent = indent_of(line);
                lead = format!("{line}\n{}", if above == 0 { "" } else { &lead });
                if json_bytes(&lead) > room {
                    break;
                }
            }
        }
        if json_bytes(&lead) > room {
            lead = format!("- {OMISSION}\n");
        }
        self.between(&lead, &format!("\n- {OMISSION}"))
    }
}
