//! The blocks of a page that are likeliest to answer.
//!
//! The words of a question tend to stand in the sentence before its answer. So blocks are taken in units, each a
//! paragraph with the code or table that follows it, and a unit inherits some of the worth of the one before it.

mod cutting;
mod writing;

use std::ops::Range;

use scopewell_page::Page;

use self::cutting::cut;
use self::writing::Draft;
use crate::blocks::{Block, blocks, body_of_section};
use crate::clues::Clues;

/// How many bytes of a JSON string a passage may take.
#[derive(Clone, Copy)]
pub struct PassageRoom {
    pub usual: usize,
    /// If that is what keeps its best code or table whole.
    pub most: usize,
}

/// The sections whose blocks are weighed, and the least that each must have of the best one's fitness.
const MAX_SECTIONS: usize = 16;
const LEAST_SHARE: f32 = 0.25;
const MAX_UNITS_TRIED: usize = 200;
/// What a unit inherits from the one before it, and a subsection from its section.
const INHERITED_SHARE: f32 = 0.6;
/// What a developer needs in order to act is mostly a name, a command or a setting.
const CODE_WEIGHT: f32 = 1.3;

/// Blocks that belong together.
struct Unit {
    section: usize,
    blocks: Vec<Block>,
    worth: f32,
}

/// It has some of `own`, the best section, if that has any text.
pub(crate) fn passage(page: &Page, clues: &Clues, own: usize, room: PassageRoom) -> String {
    let mut units = Vec::new();
    for (section, fitness) in likely_sections(page, clues, own) {
        units.extend(units_of(page, clues, section, fitness));
    }
    units.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    let first = units.iter().position(|unit| unit.section == own).unwrap_or_default();
    if units.is_empty() {
        return String::new();
    }
    let best = units.remove(first);

    let mut draft = Draft::new(page, room.most);
    let is_whole = draft.add_whole(best.section, &best.blocks);
    draft.give_up(room.most.saturating_sub(room.usual));
    if !is_whole {
        add_in_part(&mut draft, page, clues, best);
    }
    for unit in units.iter().take(MAX_UNITS_TRIED) {
        draft.add_whole(unit.section, &unit.blocks);
    }
    draft.finish()
}

fn add_in_part(draft: &mut Draft<'_>, page: &Page, clues: &Clues, mut unit: Unit) {
    unit.blocks.sort_by(|a, b| clues.worth_of(&b.bytes).total_cmp(&clues.worth_of(&a.bytes)));
    for block in &unit.blocks {
        if !draft.add_whole(unit.section, std::slice::from_ref(block)) {
            draft.add_cut(unit.section, block, cut(page, block, clues, draft.room_in(unit.section)));
        }
    }
}

/// Each with its fitness, the best first. Sections with no text of their own are left out.
fn likely_sections(page: &Page, clues: &Clues, own: usize) -> Vec<(usize, f32)> {
    let mut fitness = clues.fitness(page);
    // What a section announces, its subsections tell. The page's title announces everything.
    let mut above = Vec::<(u8, f32)>::new();
    for ((section, heading), fitness) in (1..).zip(&page.headings).zip(fitness.iter_mut().skip(1)) {
        above.retain(|(level, _)| *level < heading.level);
        *fitness = fitness.max(above.last().map_or(0.0, |(_, parent)| parent * INHERITED_SHARE));
        if heading.level > 1 || (section == own && !has_text(page, section)) {
            above.push((heading.level, *fitness));
        }
    }
    let mut sections = Vec::from_iter(fitness.into_iter().enumerate().filter(|(section, _)| has_text(page, *section)));
    sections.sort_by(|a, b| b.1.total_cmp(&a.1));
    sections.truncate(MAX_SECTIONS);
    let least = sections.first().map_or(0.0, |(_, best)| best * LEAST_SHARE);
    sections.retain(|(_, fitness)| *fitness >= least);
    sections
}

fn has_text(page: &Page, section: usize) -> bool {
    page.text.get(body_of_section(page, section)).is_some_and(|body| !body.trim_start().is_empty())
}

fn units_of(page: &Page, clues: &Clues, section: usize, fitness: f32) -> Vec<Unit> {
    let mut units = Vec::<Unit>::new();
    for block in blocks(page, section) {
        match units.last_mut() {
            Some(unit) if unit.introduces(&block) => unit.blocks.push(block),
            _ => units.push(Unit { section, blocks: vec![block], worth: 0.0 }),
        }
    }
    // The section's fitness has the meaning of its nearest excerpt, and each unit gets its own instead.
    let by_words = fitness - clues.meaning_in(&body_of_section(page, section));
    let heading = section.checked_sub(1).and_then(|number| page.headings.get(number));
    let mut before =
        heading.map_or(0.0, |heading| clues.worth_of_words(&(heading.offset..body_of_section(page, section).start)));
    for unit in &mut units {
        let bytes = unit.bytes();
        let own = clues.worth_of_words(&bytes);
        unit.worth = by_words + own + INHERITED_SHARE * before + clues.meaning_in(&bytes);
        if page.text.get(bytes).is_some_and(|text| text.contains('`')) {
            unit.worth *= CODE_WEIGHT;
        }
        before = own.max(INHERITED_SHARE * before);
    }
    units
}

impl Unit {
    /// Whether it is one paragraph or list item, and `next` the code or table after it.
    fn introduces(&self, next: &Block) -> bool {
        next.kind.is_display() && matches!(self.blocks.as_slice(), [only] if !only.kind.is_display())
    }

    fn bytes(&self) -> Range<usize> {
        let start = self.blocks.first().map_or(0, |block| block.bytes.start);
        start..self.blocks.last().map_or(start, |block| block.bytes.end)
    }
}

#[cfg(test)]
mod tests;
