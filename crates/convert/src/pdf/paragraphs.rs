//! Lines become paragraphs, a list's items and blocks of code.

use rustc_hash::FxHashMap;

use super::lines::Line;
use super::lists::Marker;
use super::order::Item;
use super::tables::Table;

const SENTENCE_ENDS: [char; 7] = ['.', ':', '!', '?', '؟', '。', '：'];
/// Where a document does not show its own, in ems.
const USUAL_PITCH: f64 = 1.25;

pub(super) enum Block {
    Paragraph(Paragraph),
    Table(Table),
}

pub(super) struct Paragraph {
    pub(super) lines: Vec<Line>,
    pub(super) heading_level: Option<u8>,
    pub(super) is_code: bool,
}

pub(super) fn blocks_of(items: Vec<Item>) -> Vec<Block> {
    let pitch = usual_pitch(&items);
    let mut blocks = Vec::<Block>::new();
    for item in items {
        match (item, blocks.last_mut()) {
            (Item::Table(mut table), last) => {
                if !(if let Some(Block::Table(last)) = last { last.continue_with(&mut table) } else { false }) {
                    blocks.push(Block::Table(table));
                }
            }
            (Item::Line(line), Some(Block::Paragraph(paragraph))) if paragraph.goes_on_with(&line, pitch) => {
                paragraph.is_code &= line.code_pitch.is_some();
                paragraph.lines.push(line);
            }
            (Item::Line(line), _) => {
                let is_code = line.code_pitch.is_some() && !line.has_dot;
                blocks.push(Block::Paragraph(Paragraph { lines: vec![line], heading_level: None, is_code }));
            }
        }
    }
    blocks
}

/// The commonest distance between the baselines of a sentence, in ems.
fn usual_pitch(items: &[Item]) -> f64 {
    let mut counts = FxHashMap::<u32, usize>::default();
    for pair in items.array_windows() {
        if let [Item::Line(above), Item::Line(below)] = pair
            && above.code_pitch.is_none()
            && is_full(above, below)
            && !ends_sentence(above)
            && let pitch @ 0.8..3.0 = (below.baseline - above.baseline) / above.size
        {
            *counts.entry((pitch * 20.0).round() as u32).or_default() += 1;
        }
    }
    let commonest = counts.into_iter().max_by_key(|(pitch, count)| (*count, std::cmp::Reverse(*pitch)));
    commonest.map_or(USUAL_PITCH, |(pitch, _)| f64::from(pitch) / 20.0)
}

impl Paragraph {
    pub(super) fn marker(&self) -> Option<(Marker, &str)> {
        let first = self.lines.first()?;
        if first.has_dot { Some((Marker::Bullet, "")) } else { Marker::at_start(&first.text) }
    }

    fn goes_on_with(&self, next: &Line, pitch: f64) -> bool {
        let Some(last) = self.lines.last() else { return false };
        if last.bookmark.is_some() || next.bookmark.is_some() {
            return last.bookmark == next.bookmark;
        }
        if last.is_aside != next.is_aside {
            return false;
        }
        let (smaller, larger) = (last.size.min(next.size), last.size.max(next.size));
        let has_code = [last, next].iter().any(|line| line.styles.iter().any(|(style, _)| style.is_code));
        if larger > smaller * if has_code { 1.25 } else { 1.08 }
            || last.tagged_level != next.tagged_level
            || next.has_dot
        {
            return false;
        }
        let distance = (next.baseline - last.baseline) / larger;
        let is_in_new_column = next.page != last.page || distance < -0.5;
        if self.is_code && next.code_pitch.is_some() {
            return is_in_new_column || distance < 4.0;
        }
        let is_mid_sentence = is_full(last, next) && !ends_sentence(last);
        let begins_item = match Marker::at_start(&next.text) {
            Some((Marker::Bullet, _)) => true,
            Some(_) => !is_mid_sentence || (self.marker().is_some() && self.is_flush_with(next)),
            None => false,
        };
        if begins_item
            || ((self.is_code || next.code_pitch.is_some() || last.is_bold != next.is_bold) && !is_mid_sentence)
        {
            return false;
        } else if is_in_new_column {
            let is_wide = last.bounds.width() > last.size * 9.0;
            return is_mid_sentence
                && is_wide
                && last.is_bold == next.is_bold
                && !self.is_code
                && next.code_pitch.is_none();
        } else if distance > pitch.max(1.1) * if is_mid_sentence { 1.4 } else { 1.2 } {
            return false;
        }
        let is_indented =
            next.indent() - last.indent() > next.size * 0.8 && self.marker().is_none() && !next.is_right_to_left;
        let is_short = last.room() > last.column.width() * 0.4 && !next.text.starts_with(char::is_lowercase);
        let is_centred = (last.bounds.center().x - next.bounds.center().x).abs() < 1.0 && last.indent() > last.size;
        if ends_sentence(last) { is_full(last, next) && !is_indented } else { !is_short || is_centred }
    }

    fn is_flush_with(&self, line: &Line) -> bool {
        self.lines.first().is_some_and(|first| line.indent() < first.indent() + line.size * 0.5)
    }
}

fn ends_sentence(line: &Line) -> bool {
    line.text.trim_end_matches(['"', '”', '’', ')', ' ']).ends_with(SENTENCE_ENDS)
}

/// Whether the next line's first word would not have fitted on it.
fn is_full(line: &Line, next: &Line) -> bool {
    let word = next.text.chars().take_while(|next| *next != ' ').count();
    let word_width = next.bounds.width() * word as f64 / next.text.chars().count().max(1) as f64;
    line.room() < word_width.min(line.column.width() * 0.4) + line.size * 2.0
}
