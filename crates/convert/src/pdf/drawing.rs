//! What is painted on one page, in points from its top left corner as a viewer shows it.

use std::rc::Rc;

use kurbo::{BezPath, Point, Rect, Shape, Vec2};

use super::colour::Paint;
use super::gradient::Gradient;
use super::symbol::Symbol;

#[derive(Default)]
pub(super) struct Drawing {
    pub(super) bounds: Rect,
    pub(super) glyphs: Vec<Glyph>,
    /// In the order of painting.
    pub(super) fills: Vec<Fill>,
    /// Thin, straight lines, such as a table's.
    pub(super) rules: Vec<Rect>,
    /// Such lines of any length that are no part of a larger shape, and so may strike text out.
    pub(super) bars: Vec<Rect>,
    /// The centres of small shapes, which is how browsers draw bullets.
    pub(super) dots: Vec<Point>,
    pub(super) links: Vec<(Rect, Rc<str>)>,
    /// What the page says that runs of glyphs stand for.
    pub(super) actual_texts: Vec<String>,
    pub(super) image_area: f64,
    pub(super) is_damaged: bool,
    /// Whether a person sees text behind a mask, or in a pattern or a special blend, is not worked out.
    pub(super) has_masked_text: bool,
}

pub(super) struct Glyph {
    pub(super) symbol: Rc<Symbol>,
    pub(super) origin: Point,
    /// A unit vector along its baseline.
    pub(super) along: Vec2,
    /// Of an em, along the baseline and across it.
    pub(super) em_width: f64,
    pub(super) size: f64,
    /// Its fill and its outline.
    pub(super) paints: [Option<Paint>; 2],
    pub(super) clip: Rc<Clip>,
    pub(super) fills_before: usize,
    pub(super) tags: Tags,
}

/// What the marked content around a glyph says of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Tags {
    pub(super) actual_text: Option<usize>,
    pub(super) heading_level: Option<u8>,
    pub(super) is_in_hidden_layer: bool,
}

pub(super) struct Fill {
    pub(super) area: Area,
    pub(super) paint: Paint,
    /// It has the colours, where `paint` has none.
    pub(super) gradient: Option<Rc<Gradient>>,
    pub(super) clip: Rc<Clip>,
}

#[derive(Default)]
pub(super) struct Area {
    pub(super) bounds: Rect,
    /// An upright rectangle needs none.
    outline: Option<(BezPath, FillRule)>,
}

#[derive(Clone, Copy)]
pub(super) enum FillRule {
    NonZero,
    EvenOdd,
}

/// Where paint can fall.
#[derive(Default)]
pub(super) struct Clip {
    pub(super) bounds: Rect,
    /// Those of its areas that are not rectangles.
    areas: Vec<Rc<Area>>,
}

impl Glyph {
    pub(super) fn width(&self) -> f64 {
        self.symbol.advance * self.em_width
    }

    /// At a share of its width, and a share of an em above its baseline.
    pub(super) fn point_at(&self, share: f64, height: f64) -> Point {
        let up = Vec2::new(self.along.y, -self.along.x);
        self.origin + self.along * (self.width() * share) + up * (self.size * height)
    }
}

impl Area {
    pub(super) fn rectangle(bounds: Rect) -> Self {
        Self { bounds, outline: None }
    }

    /// Each subpath of `path` must be closed.
    pub(super) fn inside(path: BezPath, rule: FillRule) -> Self {
        let bounds = path.control_box();
        let is_rectangle = path.elements().len() <= 6 && path.area().abs() >= bounds.area() * 0.999;
        Self { bounds, outline: (!is_rectangle).then_some((path, rule)) }
    }

    pub(super) fn contains(&self, point: Point) -> bool {
        self.bounds.contains(point)
            && match &self.outline {
                None => true,
                Some((path, FillRule::NonZero)) => path.winding(point) != 0,
                Some((path, FillRule::EvenOdd)) => path.winding(point) % 2 != 0,
            }
    }

    /// About how many steps `contains` takes.
    pub(super) fn cost_at(&self, point: Point) -> usize {
        self.outline.as_ref().filter(|_| self.bounds.contains(point)).map_or(1, |(path, _)| path.elements().len())
    }
}

impl Clip {
    pub(super) fn to(bounds: Rect) -> Rc<Self> {
        Rc::new(Self { bounds, areas: Vec::new() })
    }

    pub(super) fn narrowed(&self, area: Area) -> Rc<Self> {
        let bounds = self.bounds.intersect(area.bounds);
        let mut areas = self.areas.clone();
        if area.outline.is_some() {
            areas.push(Rc::new(area));
        }
        Rc::new(Self { bounds, areas })
    }

    pub(super) fn depth(&self) -> usize {
        self.areas.len()
    }

    pub(super) fn contains(&self, point: Point) -> bool {
        self.bounds.contains(point) && self.areas.iter().all(|area| area.contains(point))
    }

    pub(super) fn cost_at(&self, point: Point) -> usize {
        self.areas.iter().map(|area| area.cost_at(point)).sum()
    }
}
