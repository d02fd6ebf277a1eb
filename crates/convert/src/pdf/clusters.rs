//! The glyphs that are seen become clusters: a letter with its marks, or all that one `ActualText` stands for.

use std::collections::BTreeMap;
use std::rc::Rc;

use icu_normalizer::ComposingNormalizerBorrowed;
use kurbo::{Affine, Rect};

use super::drawing::{Drawing, Glyph};
use super::symbol::{Kind, Symbol};

/// Spacing accents, which TeX puts over the next letter, with their combining forms.
#[rustfmt::skip]
const ACCENTS: [(&str, &str); 11] = [
    ("`", "\u{300}"), ("´", "\u{301}"), ("ˆ", "\u{302}"), ("˜", "\u{303}"), ("¯", "\u{304}"), ("˘", "\u{306}"),
    ("˙", "\u{307}"), ("¨", "\u{308}"), ("˚", "\u{30A}"), ("ˇ", "\u{30C}"), ("¸", "\u{327}"),
];
/// Past this, a page's further links are only text.
const MAX_LINKS: usize = 2000;

/// Its coordinates are those of the page, turned until its baseline is level.
#[derive(Clone)]
pub(super) struct Cluster {
    pub(super) symbol: Rc<Symbol>,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) baseline: f64,
    pub(super) size: f64,
    /// When it was drawn.
    pub(super) order: usize,
    pub(super) heading_level: Option<u8>,
    pub(super) link: Option<Rc<str>>,
    pub(super) follows_space: bool,
    pub(super) is_struck: bool,
}

/// The clusters that run in one direction, in the order of drawing.
pub(super) struct Slant {
    /// From the page's coordinates to the clusters'.
    pub(super) turn: Affine,
    pub(super) clusters: Vec<Cluster>,
}

impl Cluster {
    pub(super) fn kind(&self) -> Kind {
        self.symbol.kind
    }

    pub(super) fn text(&self) -> &str {
        &self.symbol.text
    }

    pub(super) fn width(&self) -> f64 {
        self.right - self.left
    }

    pub(super) fn set_text(&mut self, text: String) {
        let symbol = Rc::make_mut(&mut self.symbol);
        (symbol.kind, symbol.text) = (Kind::of(&text), text);
    }

    fn add_mark(&mut self, mark: &str) {
        self.set_text(ComposingNormalizerBorrowed::new_nfc().normalize(&[self.text(), mark].concat()).into_owned());
    }

    /// In ems. It is 0 for a mark over this cluster.
    fn distance_to(&self, mark: &Self) -> f64 {
        let centre = mark.left + mark.symbol.ink_centre * mark.size;
        let beside = (self.left - centre).max(centre - self.right).max(0.0);
        if (self.baseline - mark.baseline).abs() < self.size { beside / self.size } else { f64::INFINITY }
    }
}

/// The one with the most clusters is first.
pub(super) fn slants_of(drawing: &Drawing, is_seen: &[bool]) -> Vec<Slant> {
    let mut slants = BTreeMap::<i32, Slant>::new();
    let glyphs = Vec::from_iter(drawing.glyphs.iter().zip(is_seen).enumerate());
    let share_text = |a: &Glyph, b: &Glyph| a.tags.actual_text.is_some() && a.tags.actual_text == b.tags.actual_text;
    for run in glyphs.chunk_by(|(_, (a, _)), (_, (b, _))| share_text(a, b)) {
        let Some((_, (first, _))) = run.first() else { continue };
        let is_level = first.along.x > 0.999;
        let degrees =
            if is_level { 0 } else { ((first.along.atan2().to_degrees() / 2.0).round() as i32 * 2).rem_euclid(360) };
        let turn = || Affine::rotate(-f64::from(degrees).to_radians());
        let slant = slants.entry(degrees).or_insert_with(|| Slant { turn: turn(), clusters: Vec::new() });
        let start = slant.clusters.len();
        for (order, (glyph, _)) in run.iter().filter(|(_, (_, is_seen))| **is_seen) {
            slant.clusters.push(cluster_of(glyph, *order, slant.turn, &drawing.links));
        }
        // It would tell what is under a box.
        let is_all_seen = slant.clusters.len() - start == run.len();
        if let Some(text) = first.tags.actual_text.filter(|_| is_all_seen).and_then(|at| drawing.actual_texts.get(at))
            && let Some(whole) = slant.clusters.get(start..).and_then(|parts| standing_for(text, parts))
        {
            slant.clusters.truncate(start);
            slant.clusters.extend(Some(whole).filter(|_| !text.is_empty()));
        }
    }
    let mut slants = Vec::from_iter(slants.into_values().filter(|slant| !slant.clusters.is_empty()));
    for slant in &mut slants {
        slant.clusters = with_marks_attached(std::mem::take(&mut slant.clusters));
    }
    slants.sort_by_key(|slant| std::cmp::Reverse(slant.clusters.len()));
    slants
}

fn cluster_of(glyph: &Glyph, order: usize, turn: Affine, links: &[(Rect, Rc<str>)]) -> Cluster {
    let origin = turn * glyph.origin;
    let centre = glyph.point_at(0.5, 0.3);
    Cluster {
        symbol: Rc::clone(&glyph.symbol),
        left: origin.x.min(origin.x + glyph.width()),
        right: origin.x.max(origin.x + glyph.width()),
        baseline: origin.y,
        size: glyph.size,
        order,
        heading_level: glyph.tags.heading_level,
        link: links.iter().take(MAX_LINKS).find(|(place, _)| place.contains(centre)).map(|(_, to)| Rc::clone(to)),
        follows_space: false,
        is_struck: false,
    }
}

/// Nobody sees `ActualText`, so it is believed only where it could be what these glyphs show.
fn standing_for(text: &str, parts: &[Cluster]) -> Option<Cluster> {
    let base = parts.iter().max_by(|a, b| a.width().total_cmp(&b.width()))?;
    let is_one_line = parts.iter().all(|part| (part.baseline - base.baseline).abs() < base.size);
    let latin = parts.iter().filter(|part| part.text().contains(|next: char| next.is_ascii_alphanumeric())).count();
    // In a script with many forms, a glyph may map to nothing or to any letter. Latin words need no such help.
    let needs_help = latin == 0 || parts.iter().any(is_unmapped) || (latin <= 2 && !text.is_ascii());
    if !is_one_line || !needs_help || text.chars().count() > parts.len() * 2 + 3 {
        return None;
    }
    let mut whole = base.clone();
    for part in parts.iter().filter(|part| part.width() > 0.0) {
        (whole.left, whole.right) = (whole.left.min(part.left), whole.right.max(part.right));
    }
    if whole.text() != text {
        whole.set_text(text.to_owned());
    }
    Some(whole)
}

fn is_unmapped(cluster: &Cluster) -> bool {
    cluster.kind() == Kind::Unmapped
}

/// Right-to-left text is mostly drawn backwards, and then a mark comes before its letter. One mark alone cannot show
/// that, since it may hang over a narrow letter's neighbour.
fn marks_come_first(clusters: &[Cluster]) -> bool {
    let marked = clusters.array_windows().filter(|[_, mark, _]| mark.kind() == Kind::Mark);
    let (first, last): (Vec<_>, Vec<_>) =
        marked.partition(|[before, mark, after]| after.distance_to(mark) < before.distance_to(mark) + 0.1);
    first.len() >= last.len()
}

fn with_marks_attached(clusters: Vec<Cluster>) -> Vec<Cluster> {
    let marks_come_first = marks_come_first(&clusters);
    let mut attached = Vec::<Cluster>::with_capacity(clusters.len());
    let mut marks = Vec::<Cluster>::new();
    for mut cluster in clusters {
        if cluster.kind() == Kind::Mark {
            marks.push(cluster);
            continue;
        }
        let is_for_this = |mark: &mut Cluster| {
            let (own, earlier) = (cluster.distance_to(mark), attached.last().map(|before| before.distance_to(mark)));
            let lead = if cluster.kind() == Kind::RightToLeft && marks_come_first { 0.4 } else { -0.1 };
            own < 1.0 && earlier.is_none_or(|earlier| own < earlier + lead)
        };
        let own = Vec::from_iter(marks.extract_if(.., is_for_this).map(|mark| mark.symbol));
        if !own.is_empty() {
            cluster.add_mark(&String::from_iter(own.iter().rev().map(|mark| mark.text.as_str())));
        }
        attach_to_last(&mut attached, &mut marks);
        if let Some(accent) = attached.last().and_then(|before| accent_over(before, &cluster)) {
            attached.pop();
            if cluster.text() == "ı" {
                cluster.set_text("i".to_owned());
            }
            cluster.add_mark(accent);
        }
        attached.push(cluster);
    }
    attach_to_last(&mut attached, &mut marks);
    attached
}

fn attach_to_last(attached: &mut [Cluster], marks: &mut Vec<Cluster>) {
    if let Some(last) = attached.last_mut().filter(|_| !marks.is_empty()) {
        last.add_mark(&String::from_iter(marks.iter().map(Cluster::text)));
    }
    marks.clear();
}

fn accent_over(accent: &Cluster, letter: &Cluster) -> Option<&'static str> {
    if letter.kind() != Kind::LeftToRight || letter.distance_to(accent) > 0.0 {
        return None;
    }
    ACCENTS.iter().find(|(spacing, _)| *spacing == accent.text()).map(|(_, combining)| *combining)
}
