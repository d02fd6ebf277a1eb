//! A fragment becomes a line of text.

use std::rc::Rc;

use kurbo::Rect;

use super::bidi::put_in_logical_order;
use super::clusters::Cluster;
use super::fragments::Fragment;
use super::symbol::{Kind, Symbol};

/// In ems. Kerning stays under the first, and a space that was drawn and then backed over under the second.
const MIN_WORD_GAP: f64 = 0.15;
const MIN_DRAWN_SPACE: f64 = 0.04;
/// Arabic is justified by stretching the joints inside its words.
const MAX_STRETCH: f64 = 0.9;
const MAX_SPACES_IN_CODE: f64 = 200.0;

#[derive(Clone)]
pub(super) struct Line {
    /// In logical order.
    pub(super) text: String,
    /// Each style, with the offset in `text` at which it ends.
    pub(super) styles: Vec<(Style, usize)>,
    pub(super) page: usize,
    pub(super) bounds: Rect,
    /// The text around it, of which only the sides matter.
    pub(super) column: Rect,
    pub(super) baseline: f64,
    pub(super) size: f64,
    /// The width of each character, if it is all in a font for code.
    pub(super) code_pitch: Option<f64>,
    pub(super) is_bold: bool,
    pub(super) is_right_to_left: bool,
    /// A bullet that is no glyph stands before it.
    pub(super) has_dot: bool,
    /// It is at another angle than its page's text.
    pub(super) is_aside: bool,
    pub(super) tagged_level: Option<u8>,
    pub(super) bookmark: Option<Bookmarked>,
}

/// The entry of the outline that a line is the title of.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bookmarked {
    pub(super) entry: usize,
    pub(super) level: u8,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Style {
    pub(super) link: Option<Rc<str>>,
    pub(super) is_code: bool,
    pub(super) is_struck: bool,
    /// `sup` or `sub`.
    pub(super) script: Option<&'static str>,
}

/// Lines that were drawn one under another.
pub(super) struct Stack {
    pub(super) lines: Vec<Line>,
    pub(super) bounds: Rect,
    pub(super) order: usize,
}

impl Line {
    pub(super) fn of(fragment: Fragment, page: usize, is_right_to_left: bool) -> Self {
        let Fragment { clusters, bounds, baseline, size, .. } = fragment;
        // A block of code cannot show what is struck out.
        let code_pitch = code_pitch(&clusters).filter(|_| !clusters.iter().any(|cluster| cluster.is_struck));
        let is_bold = clusters.iter().all(|cluster| cluster.symbol.is_bold || cluster.kind() == Kind::Neutral);
        let tagged_level = clusters.first().and_then(|first| first.heading_level);
        let is_right_to_left = is_right_to_left && code_pitch.is_none();
        let mut clusters = with_spaces(clusters, code_pitch);
        put_in_logical_order(&mut clusters, is_right_to_left);

        let styles = Vec::from_iter(clusters.iter().map(|cluster| style_of(cluster, baseline, size)));
        let mut line = Self {
            text: String::new(),
            styles: Vec::new(),
            page,
            bounds,
            column: bounds,
            baseline,
            size,
            code_pitch,
            is_bold,
            is_right_to_left,
            has_dot: false,
            is_aside: false,
            tagged_level,
            bookmark: None,
        };
        for (at, (cluster, own)) in clusters.iter().zip(&styles).enumerate() {
            let style = match (cluster.kind(), line.styles.last(), styles.get(at + 1)) {
                (Kind::Space, Some((before, _)), Some(after)) => before.shared_with(after),
                _ => own.clone(),
            };
            line.push(cluster.text(), style);
        }
        line
    }

    fn push(&mut self, text: &str, style: Style) {
        self.text.push_str(text);
        match self.styles.last_mut() {
            Some((last, end)) if *last == style => *end = self.text.len(),
            _ => self.styles.push((style, self.text.len())),
        }
    }

    /// Takes in what stands beside it, after a wide gap.
    pub(super) fn append(&mut self, next: &Self) {
        self.push(" ", Style::default());
        next.spans().for_each(|(text, style)| self.push(text, style.clone()));
        self.bounds = self.bounds.union(next.bounds);
        self.code_pitch = self.code_pitch.and(next.code_pitch);
        self.is_bold &= next.is_bold;
    }

    pub(super) fn spans(&self) -> impl Iterator<Item = (&str, &Style)> {
        let starts = [0].into_iter().chain(self.styles.iter().map(|(_, end)| *end));
        self.styles
            .iter()
            .zip(starts)
            .map(|((style, end), start)| (self.text.get(start..*end).unwrap_or_default(), style))
    }

    /// How far from its column's edge it begins.
    pub(super) fn indent(&self) -> f64 {
        if self.is_right_to_left { self.column.x1 - self.bounds.x1 } else { self.bounds.x0 - self.column.x0 }
    }

    /// How much of its column's width is left after it.
    pub(super) fn room(&self) -> f64 {
        let (left, right) = (self.bounds.x0 - self.column.x0, self.column.x1 - self.bounds.x1);
        // Right-to-left text is sometimes set against the left margin.
        if self.is_right_to_left { left.max(right) } else { right }
    }
}

impl Style {
    /// That of a space between the two.
    pub(super) fn shared_with(&self, other: &Self) -> Self {
        let link = self.link.clone().filter(|_| self.link == other.link);
        Self {
            link,
            is_code: self.is_code && other.is_code,
            is_struck: self.is_struck && other.is_struck,
            script: self.script.filter(|_| self.script == other.script),
        }
    }
}

fn style_of(cluster: &Cluster, baseline: f64, size: f64) -> Style {
    let script = match (baseline - cluster.baseline) / size {
        _ if cluster.size > size * 0.85 => None,
        0.2.. => Some("sup"),
        ..-0.1 => Some("sub"),
        _ => None,
    };
    Style { link: cluster.link.clone(), is_code: cluster.symbol.is_monospace, is_struck: cluster.is_struck, script }
}

/// A font for code has few letters beyond ASCII, so others do not count against it.
fn code_pitch(clusters: &[Cluster]) -> Option<f64> {
    let is_prose =
        |cluster: &Cluster| !cluster.symbol.is_monospace && (cluster.text().is_ascii() || cluster.text() == "•");
    let pitch = clusters.iter().find(|cluster| cluster.symbol.is_monospace && cluster.width() > 0.0)?.width();
    let begins_as_code = clusters.first()?.symbol.is_monospace;
    let has_prose_space = |[before, after]: &[Cluster; 2]| {
        let is_mixed = before.kind() == Kind::RightToLeft || after.kind() == Kind::RightToLeft;
        is_mixed && (pitch * 0.3..pitch * 0.8).contains(&(after.left - before.right))
    };
    (begins_as_code && !clusters.iter().any(is_prose) && !clusters.array_windows().any(has_prose_space))
        .then_some(pitch)
}

fn with_spaces(clusters: Vec<Cluster>, code_pitch: Option<f64>) -> Vec<Cluster> {
    let Some(first) = clusters.first() else { return clusters };
    let space = Rc::new(Symbol { text: " ".to_owned(), kind: Kind::Space, ..Symbol::clone(&first.symbol) });
    let has_drawn_spaces = clusters.iter().any(|cluster| cluster.follows_space);
    let usual = MIN_WORD_GAP + letter_spacing(&clusters) + if has_drawn_spaces { 0.07 } else { 0.0 };
    let mut spaced = Vec::with_capacity(clusters.len() * 5 / 4);
    let mut edge = first.left;
    for cluster in clusters {
        let gap = cluster.left - edge;
        let is_one_run = |before: &Cluster| {
            [before.kind(), cluster.kind()] == [Kind::RightToLeft; 2] && before.order < cluster.order
        };
        let least = if cluster.follows_space {
            MIN_DRAWN_SPACE
        } else if has_drawn_spaces && spaced.last().is_some_and(is_one_run) {
            MAX_STRETCH
        } else {
            usual
        };
        if gap > cluster.size * least {
            let count = code_pitch.map_or(1.0, |pitch| (gap / pitch).round().clamp(1.0, MAX_SPACES_IN_CODE));
            spaced
                .extend(std::iter::repeat_n(Cluster { symbol: Rc::clone(&space), ..cluster.clone() }, count as usize));
        }
        edge = edge.max(cluster.right);
        spaced.push(cluster);
    }
    spaced
}

/// In ems, for words whose letters are set apart.
fn letter_spacing(clusters: &[Cluster]) -> f64 {
    let is_letter = |cluster: &Cluster| cluster.kind() == Kind::LeftToRight;
    let pairs = clusters.array_windows().filter(|[before, after]| is_letter(before) && is_letter(after));
    let mut gaps = Vec::from_iter(pairs.map(|[before, after]| (after.left - before.right) / after.size));
    if gaps.len() < 3 {
        return 0.0;
    }
    let lower = gaps.len() / 3;
    gaps.select_nth_unstable_by(lower, f64::total_cmp).1.clamp(0.0, 0.4)
}
