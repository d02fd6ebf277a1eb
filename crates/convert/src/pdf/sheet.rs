//! One page of the PDF: its stacks of lines, and what could not be read of it.

use kurbo::{Point, Rect};

use super::clusters::{Cluster, Slant, slants_of};
use super::direction::{Letters, is_right_to_left};
use super::drawing::Drawing;
use super::fragments::fragments_of;
use super::limits::Excess;
use super::lines::{Line, Stack};
use super::rules::Rules;
use super::stacks::stacked;
use super::strikes::mark_struck;
use super::symbol::Kind;
use super::visibility::seen_glyphs;

/// A scan may have a stamp or a page number in real text.
const MAX_CHARACTERS_ON_A_SCAN: usize = 60;
/// Characters. A publisher who expects more than this on a page is told that nobody sees them.
const MAX_HIDDEN_IN_SILENCE: usize = 500;

#[derive(Default)]
pub(super) struct Sheet {
    /// Like all else here, it is turned so that most of its text is upright.
    pub(super) bounds: Rect,
    pub(super) stacks: Vec<Stack>,
    /// Text at other angles, such as a watermark.
    pub(super) asides: Vec<Stack>,
    pub(super) rules: Rules,
    pub(super) is_right_to_left: bool,
    pub(super) flaws: Vec<Flaw>,
}

/// Why some of what a page shows is not read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flaw {
    Damaged,
    Scanned,
    /// It has a few words on a picture that fills it.
    MostlyPicture,
    Unmapped,
    Masked,
    /// It has drawings or hidden text, and nothing else.
    NoTextSeen,
    MostlyHidden,
}

impl Sheet {
    pub(super) fn of(drawing: &Drawing, page: usize, draws_in_reading_order: bool) -> Result<Self, Excess> {
        let is_seen = seen_glyphs(drawing)?;
        let slants = slants_of(drawing, &is_seen);
        let mut sheet = Self { flaws: flaws_of(drawing, &is_seen, &slants), ..Self::default() };
        let letters = Letters::in_all(slants.iter().flat_map(|slant| &slant.clusters));
        sheet.is_right_to_left = letters.is_right_to_left();
        for (rank, Slant { turn, clusters }) in slants.into_iter().enumerate() {
            let rules = if rank == 0 { Rules::new(&drawing.rules, turn) } else { Rules::default() };
            let mut stacks = Vec::new();
            let mut fragments = fragments_of(clusters, &rules);
            if rank == 0 {
                mark_struck(&mut fragments, &drawing.bars, turn);
            }
            for fragments in stacked(fragments, &rules) {
                let Some((mut bounds, order)) = fragments.first().map(|first| (first.bounds, first.order)) else {
                    continue;
                };
                fragments.iter().for_each(|fragment| bounds = bounds.union(fragment.bounds));
                let is_right_to_left = is_right_to_left(&fragments, letters, draws_in_reading_order);
                let lines = fragments.into_iter().map(|fragment| Line::of(fragment, page, is_right_to_left));
                stacks.push(Stack { lines: lines.collect(), bounds, order });
            }
            if rank == 0 {
                note_dots(&mut stacks, drawing.dots.iter().map(|dot| turn * *dot).collect());
                (sheet.bounds, sheet.stacks, sheet.rules) = (turn.transform_rect_bbox(drawing.bounds), stacks, rules);
            } else {
                stacks.iter_mut().flat_map(|stack| &mut stack.lines).for_each(|line| line.is_aside = true);
                sheet.asides.extend(stacks);
            }
        }
        Ok(sheet)
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &Line> {
        self.stacks.iter().flat_map(|stack| &stack.lines)
    }
}

fn note_dots(stacks: &mut [Stack], mut dots: Vec<Point>) {
    dots.sort_by(|a, b| a.y.total_cmp(&b.y));
    for line in stacks.iter_mut().flat_map(|stack| &mut stack.lines) {
        let later = dots.split_at(dots.partition_point(|dot| dot.y < line.bounds.y0)).1;
        line.has_dot = later.iter().take_while(|dot| dot.y < line.baseline).take(50).any(|dot| {
            let lead = if line.is_right_to_left { dot.x - line.bounds.x1 } else { line.bounds.x0 - dot.x };
            (0.3..1.6).contains(&(lead / line.size))
        });
    }
}

fn flaws_of(drawing: &Drawing, is_seen: &[bool], slants: &[Slant]) -> Vec<Flaw> {
    let clusters = || slants.iter().flat_map(|slant| &slant.clusters).filter(|cluster| cluster.kind() != Kind::Space);
    let seen = clusters().count();
    let glyphs = drawing.glyphs.iter().zip(is_seen);
    let hidden = glyphs.filter(|(glyph, is_seen)| !**is_seen && glyph.symbol.kind != Kind::Space).count();
    let pictured = drawing.image_area / drawing.bounds.area();
    // One glyph of a word may stand for the others.
    let surplus: usize = clusters().map(|cluster| cluster.text().chars().count().saturating_sub(3)).sum();
    let is_unmapped = |cluster: &&Cluster| cluster.kind() == Kind::Unmapped;
    let unmapped = clusters().filter(is_unmapped).count().saturating_sub(surplus * 2);

    let mut flaws = Vec::new();
    if (seen == 0 && pictured > 0.0) || (pictured > 0.5 && hidden > seen) {
        flaws.push(Flaw::Scanned);
    } else if pictured > 0.5 && seen < MAX_CHARACTERS_ON_A_SCAN {
        flaws.push(Flaw::MostlyPicture);
    } else if seen == 0 && !drawing.has_masked_text && (hidden > 0 || drawing.fills.len() > 20) {
        flaws.push(Flaw::NoTextSeen);
    } else if hidden > seen.max(MAX_HIDDEN_IN_SILENCE) {
        flaws.push(Flaw::MostlyHidden);
    }
    // A few are ornaments, or parts of a formula.
    flaws.extend((unmapped >= 20 || unmapped * 5 > seen).then_some(Flaw::Unmapped));
    flaws.extend(drawing.has_masked_text.then_some(Flaw::Masked));
    flaws.extend(drawing.is_damaged.then_some(Flaw::Damaged));
    flaws
}
