//! Which paragraphs are headings: those that a bookmark or a tag names, and those in larger type.

use std::collections::BTreeMap;

use super::lines::Line;
use super::lists::Marker;
use super::paragraphs::{Block, Paragraph};

const MAX_LINES: usize = 3;
const MAX_CHARACTERS: usize = 200;
const MAX_CHARACTERS_IN_BOLD: usize = 80;

/// The size of most of the prose, or of the code where there is nothing else.
pub(super) fn body_size<'l>(lines: impl Iterator<Item = &'l Line>) -> f64 {
    let mut amounts = BTreeMap::<u32, usize>::new();
    for line in lines {
        let weight = match line {
            Line { code_pitch: Some(_), .. } => 1,
            Line { is_bold: true, .. } => 20,
            _ => 100,
        };
        *amounts.entry(step_of(line)).or_default() += line.text.len() * weight;
    }
    amounts.into_iter().max_by_key(|(_, amount)| *amount).map_or(0.0, |(step, _)| f64::from(step) / 2.0)
}

/// Its size, in half points.
fn step_of(line: &Line) -> u32 {
    (line.size * 2.0).round() as u32
}

/// Whether bold type is the usual one, as on a poster, so that it sets nothing apart.
fn is_mostly_bold(blocks: &[Block]) -> bool {
    let lines = super::lines_in(blocks);
    let amount =
        |is_bold| lines.iter().filter(|line| line.is_bold == is_bold).map(|line| line.text.len()).sum::<usize>();
    amount(true) > (amount(false) * 3).max(MAX_CHARACTERS_IN_BOLD)
}

pub(super) fn find_headings(blocks: &mut [Block], body_size: f64) {
    let is_mostly_bold = is_mostly_bold(blocks);
    let mut paragraphs = Vec::from_iter(blocks.iter_mut().filter_map(|block| match block {
        Block::Paragraph(paragraph) => Some(paragraph),
        Block::Table(_) => None,
    }));
    let mut named_levels = BTreeMap::<u32, u8>::new();
    for line in paragraphs.iter().filter_map(|paragraph| paragraph.lines.first()) {
        if let Some(level) = named_level(line) {
            named_levels.entry(step_of(line)).and_modify(|least| *least = level.min(*least)).or_insert(level);
        }
    }
    let is_bold_enough = named_levels.is_empty() && !is_mostly_bold;
    let mut levels = BTreeMap::<u32, u8>::new();
    for paragraph in paragraphs.iter().filter(|paragraph| looks_like_heading(paragraph, body_size, is_bold_enough)) {
        levels.extend(paragraph.lines.first().map(|line| (step_of(line), 0)));
    }
    // A title is above all that the outline has.
    let largest_named = named_levels.keys().next_back().copied();
    let has_title = largest_named.is_some() && levels.keys().next_back().copied() > largest_named;
    let mut larger = 0_u8;
    for (step, level) in levels.iter_mut().rev() {
        let named = named_levels.range(step..).next();
        *level = match named.map(|(own, level)| (own == step, level.saturating_add(has_title.into()))) {
            Some((true, level)) => level,
            Some((false, level)) => level.saturating_add(1),
            None if has_title => (larger + 1).min(2),
            None => larger.saturating_add(1),
        };
        larger = *level;
    }
    for paragraph in &mut paragraphs {
        let Some(first) = paragraph.lines.first() else { continue };
        let by_size = || {
            levels.get(&step_of(first)).copied().filter(|_| looks_like_heading(paragraph, body_size, is_bold_enough))
        };
        let level = named_level(first).map(|level| level.saturating_add(has_title.into())).or_else(by_size);
        paragraph.heading_level = level.map(|level| level.min(6));
    }
}

fn named_level(line: &Line) -> Option<u8> {
    line.bookmark.map(|bookmark| bookmark.level).or(line.tagged_level)
}

/// `is_bold_enough` is whether bold type alone makes one.
fn looks_like_heading(paragraph: &Paragraph, body_size: f64, is_bold_enough: bool) -> bool {
    let Some((first, last)) = paragraph.lines.first().zip(paragraph.lines.last()) else { return false };
    let characters = || paragraph.lines.iter().flat_map(|line| line.text.chars());
    let is_bulleted = paragraph.marker().is_some_and(|(marker, _)| marker != Marker::Number);
    if paragraph.lines.len() > MAX_LINES || is_bulleted || characters().filter(|next| next.is_alphabetic()).count() < 2
    {
        return false;
    }
    // A table of contents has dots that lead to its page numbers.
    if first.is_aside || [". . . .", "....."].iter().any(|dots| last.text.contains(dots)) {
        return false;
    }
    let is_phrase = !last.text.ends_with(['.', ',', ';', ':', '،']);
    let is_bold = paragraph.lines.iter().all(|line| line.is_bold);
    match first.size / body_size {
        _ if paragraph.is_code && !is_bold => false,
        1.3.. => characters().count() <= MAX_CHARACTERS,
        1.12.. => characters().count() <= MAX_CHARACTERS && (is_phrase || is_bold),
        0.97.. => {
            is_bold_enough
                && is_bold
                && is_phrase
                && !paragraph.is_code
                && characters().count() <= MAX_CHARACTERS_IN_BOLD
        }
        _ => false,
    }
}
