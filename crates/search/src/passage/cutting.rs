//! A block that is longer than a passage. Its best lines or sentences are given, and it stays valid Markdown: code keeps
//! its fences and a table its header.

use std::ops::Range;

use scopewell_page::Page;
use scopewell_page::markdown::Fence;

use super::writing::{OMISSION, json_bytes};
use crate::blocks::{Block, BlockKind, sentences};
use crate::hit::Clues;

/// Less than this of a block says nothing.
const MIN_CUT_BYTES: usize = 120;
/// The share of the room that goes to what comes before the best line.
const LEAD_SHARE: usize = 4;

/// The line or sentence that a cut is made around.
struct Best {
    number: usize,
    /// In the page's text.
    start: usize,
    worth: f32,
}

/// Empty if too little of it fits.
pub(super) fn cut(page: &Page, block: &Block, clues: &Clues, room: usize) -> String {
    let text = page.text.get(block.bytes.clone()).unwrap_or_default();
    let (opening, closing) = frame(text, block.kind);
    let Some(room) = room.checked_sub(json_bytes(opening) + json_bytes(&closing) + 2 * (OMISSION.len() + 4)) else {
        return String::new();
    };
    let body = text.split_at(opening.len()).1;
    let body = body.trim_end().strip_suffix(closing.trim()).unwrap_or(body);
    let pieces = Vec::from_iter(sentences(body, block.kind));
    let mut start = block.bytes.start + opening.len();
    let mut best = Best { number: 0, start, worth: 0.0 };
    for (number, piece) in pieces.iter().enumerate() {
        let bytes = start..start + piece.len();
        let worth = clues.worth_of(&bytes);
        if worth > best.worth {
            best = Best { number, start, worth };
        }
        start = bytes.end;
    }

    let taken = around(&pieces, best.number, room);
    let mut kept = pieces.get(taken.clone()).unwrap_or_default().concat();
    let mut is_cut_before = taken.start > 0;
    if let Some(long) = pieces.get(best.number).filter(|_| taken.is_empty()) {
        let weightiest =
            clues.weightiest_in(&(best.start..best.start + long.len())).map_or(0, |offset| offset - best.start);
        // A row that lost its first cells would stand under the wrong header.
        let from = if block.kind == BlockKind::Table { 0 } else { weightiest.saturating_sub(room / LEAD_SHARE) };
        kept = start_of(long.split_at(long.floor_char_boundary(from)).1, room).to_owned();
        is_cut_before |= from > 0;
    }
    if room < MIN_CUT_BYTES || kept.trim().is_empty() {
        return String::new();
    }
    let [before, after] = [is_cut_before, taken.end < pieces.len()].map(|is_cut| if is_cut { OMISSION } else { "" });
    match block.kind {
        BlockKind::Prose | BlockKind::ListItem => format!("{before}{}{after}", kept.trim()),
        BlockKind::IndentedCode => format!("{}\n\n{OMISSION}", kept.trim_end()),
        BlockKind::Table => format!("{opening}{}\n\n{OMISSION}", kept.trim_end()),
        BlockKind::FencedCode => {
            let containers = closing.trim_end_matches(['`', '~']);
            let [before, after] = [before, after]
                .map(|mark| if mark.is_empty() { String::new() } else { format!("{containers}{mark}\n") });
            format!("{opening}{before}{}\n{after}{closing}", kept.trim_end_matches([' ', '>', '\n']))
        }
    }
}

/// What must stand before and after any part of the block.
fn frame(text: &str, kind: BlockKind) -> (&str, String) {
    let first_lines = |count| text.split_at(text.split_inclusive('\n').take(count).map(str::len).sum()).0;
    match kind {
        BlockKind::Prose | BlockKind::ListItem | BlockKind::IndentedCode => ("", String::new()),
        BlockKind::Table => (first_lines(2), String::new()),
        BlockKind::FencedCode => (first_lines(1), closing_fence(first_lines(1))),
    }
}

/// The line that closes the code which `opening` begins, inside the same list item or quotation.
pub(super) fn closing_fence(opening: &str) -> String {
    let Some((containers, marks, _)) = Fence::opened_by(opening).map(|fence| fence.parts(opening)) else {
        return String::new();
    };
    containers.replace(|next| !matches!(next, '>' | '\t'), " ") + marks
}

/// The pieces that fit: the best, a little of what leads to it, and then what follows. Empty if the best does not fit.
fn around(pieces: &[&str], best: usize, room: usize) -> Range<usize> {
    let size = |number: usize| pieces.get(number).map(|piece| json_bytes(piece));
    let Some(mut used) = size(best).filter(|size| *size <= room) else { return best..best };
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
    taken
}

/// As much of one long line or sentence as fits.
fn start_of(text: &str, room: usize) -> &str {
    let mut used = 0;
    let overflow = text.char_indices().find(|&(offset, next)| {
        used += json_bytes(text.get(offset..offset + next.len_utf8()).unwrap_or_default());
        used > room
    });
    text.split_at(overflow.map_or(text.len(), |(offset, _)| offset)).0
}
