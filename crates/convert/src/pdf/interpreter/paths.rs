//! The instructions that fill, stroke and clip with paths.

use std::rc::Rc;

use hayro_syntax::object::Object;
use kurbo::{BezPath, PathEl, PathSeg, Point, Rect, Stroke, StrokeOpts};

use super::Interpreter;
use crate::pdf::colour::{Blend, Paint};
use crate::pdf::drawing::{Area, Fill, FillRule};
use crate::pdf::gradient::Gradient;
use crate::pdf::limits::{Excess, MAX_NESTING};

/// In points. A thicker line is a shape, which can cover text.
const MAX_RULE_THICKNESS: f64 = 3.0;
const MIN_RULE_LENGTH: f64 = 7.0;

impl Interpreter<'_, '_> {
    /// Whether the operator is one for paths.
    pub(super) fn follow_path(&mut self, operator: &[u8], numbers: &[f64]) -> Result<bool, Excess> {
        let transform = self.state.transform;
        let at = |x, y| transform * Point::new(x, y);
        let current = self.path.current_position();
        match (operator, numbers, current) {
            (b"m", &[.., x, y], _) | (b"l", &[.., x, y], None) => self.path.move_to(at(x, y)),
            (b"l", &[.., x, y], _) => self.path.line_to(at(x, y)),
            (b"c", &[.., a, b, c, d, x, y], Some(_)) => self.path.curve_to(at(a, b), at(c, d), at(x, y)),
            (b"v", &[.., c, d, x, y], Some(current)) => self.path.curve_to(current, at(c, d), at(x, y)),
            (b"y", &[.., a, b, x, y], Some(_)) => self.path.curve_to(at(a, b), at(x, y), at(x, y)),
            (b"h", _, Some(_)) => self.path.close_path(),
            (b"re", &[.., x, y, width, height], _) => {
                self.path.move_to(at(x, y));
                for corner in [at(x + width, y), at(x + width, y + height), at(x, y + height)] {
                    self.path.line_to(corner);
                }
                self.path.close_path();
            }
            (b"W", ..) => self.pending_clip = Some(FillRule::NonZero),
            (b"W*", ..) => self.pending_clip = Some(FillRule::EvenOdd),
            (b"n", ..) => self.end_path(None, false)?,
            (b"S" | b"s", ..) => self.end_path(None, true)?,
            (b"f" | b"F", ..) => self.end_path(Some(FillRule::NonZero), false)?,
            (b"f*", ..) => self.end_path(Some(FillRule::EvenOdd), false)?,
            (b"B" | b"b", ..) => self.end_path(Some(FillRule::NonZero), true)?,
            (b"B*" | b"b*", ..) => self.end_path(Some(FillRule::EvenOdd), true)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn end_path(&mut self, fill: Option<FillRule>, is_stroked: bool) -> Result<(), Excess> {
        let path = std::mem::take(&mut self.path);
        let clip = self.pending_clip.take();
        if path.elements().is_empty() {
            return Ok(());
        }
        if let Some(rule) = fill {
            let brush = &self.state.fill;
            self.fill_with(Area::inside(closed(&path), rule), self.state.paint_of(brush), brush.gradient.clone());
        }
        if is_stroked {
            self.stroke(&path);
        }
        if let Some(rule) = clip {
            self.state.clip = self.state.clip.narrowed(Area::inside(closed(&path), rule));
        }
        if self.state.clip.depth() > MAX_NESTING {
            return Err(Excess(format!("nests clipping paths more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    pub(super) fn fill(&mut self, area: Area, paint: Paint) {
        self.fill_with(area, paint, None);
    }

    fn fill_with(&mut self, area: Area, paint: Paint, gradient: Option<Rc<Gradient>>) {
        if self.tags.is_in_hidden_layer || paint.opacity == 0.0 {
            return;
        }
        let bounds = area.bounds.intersect(self.state.clip.bounds);
        self.note_rule(bounds);
        self.note_dot(bounds);
        self.note_bar(bounds);
        self.drawing.fills.push(Fill { area, paint, gradient, clip: Rc::clone(&self.state.clip) });
    }

    fn stroke(&mut self, path: &BezPath) {
        let width = self.state.line_width * self.state.transform.determinant().abs().sqrt();
        if width > MAX_RULE_THICKNESS {
            let style = Stroke::new(width).with_caps(kurbo::Cap::Butt);
            let outline = kurbo::stroke(path, &style, &StrokeOpts::default(), 0.5);
            let brush = &self.state.stroke;
            self.fill_with(
                Area::inside(outline, FillRule::NonZero),
                self.state.paint_of(brush),
                brush.gradient.clone(),
            );
        } else if !self.tags.is_in_hidden_layer {
            for segment in path.segments() {
                if let PathSeg::Line(line) = segment {
                    self.note_rule(Rect::from_points(line.p0, line.p1));
                }
            }
            self.note_dot(path.control_box());
            self.note_bar(path.control_box());
        }
    }

    /// A gradient fills its clipping path. One with the whole page for that may end anywhere.
    pub(super) fn shade(&mut self, shading: Option<&Object<'_>>) {
        let gradient = shading.and_then(|shading| Gradient::of(shading, self.state.transform));
        let bounds = self.state.clip.bounds;
        let corners = [(bounds.x0, bounds.y0), (bounds.x0, bounds.y1), (bounds.x1, bounds.y0), (bounds.x1, bounds.y1)];
        let fills_all =
            gradient.as_ref().is_some_and(|own| corners.iter().all(|at| own.colour_at(Point::from(*at)).is_some()));
        let blend =
            if fills_all || bounds.area() < self.drawing.bounds.area() * 0.9 { Blend::Normal } else { Blend::Other };
        let paint = self.state.paint_with(Paint { colour: None, opacity: 1.0, blend });
        self.fill_with(Area::rectangle(bounds), paint, gradient.map(Rc::new));
    }

    fn note_bar(&mut self, bounds: Rect) {
        let (thickness, length) = (bounds.size().min_side(), bounds.size().max_side());
        if thickness <= MAX_RULE_THICKNESS && length > thickness * 3.0 {
            self.drawing.bars.push(bounds);
        }
    }

    fn note_rule(&mut self, bounds: Rect) {
        if bounds.size().min_side() <= MAX_RULE_THICKNESS && bounds.size().max_side() >= MIN_RULE_LENGTH {
            self.drawing.rules.push(bounds);
        }
    }

    fn note_dot(&mut self, bounds: Rect) {
        if (2.0..MIN_RULE_LENGTH).contains(&bounds.width()) && (bounds.width() - bounds.height()).abs() < 0.5 {
            self.drawing.dots.push(bounds.center());
        }
    }
}

/// Filling closes each subpath.
fn closed(path: &BezPath) -> BezPath {
    let mut closed = BezPath::with_capacity(path.elements().len() + 1);
    let mut is_open = false;
    for element in path.iter() {
        if is_open && matches!(element, PathEl::MoveTo(_)) {
            closed.close_path();
        }
        is_open = element != PathEl::ClosePath;
        closed.push(element);
    }
    if is_open {
        closed.close_path();
    }
    closed
}
