//! Whether a person sees a glyph (C3): whether the page would look different without it.

use std::ops::RangeInclusive;

use kurbo::{Point, Rect};

use super::colour::{Blend, Paint, Rgb, WHITE};
use super::drawing::{Drawing, Fill, Glyph};
use super::limits::{Excess, MAX_OVERLAP_STEPS_ON_A_PAGE};

/// In points.
const MIN_SIZE: f64 = 2.5;
const MIN_EM_WIDTH: f64 = 1.0;
/// In red, green or blue. `#eee` on white has less.
const MIN_CONTRAST: f32 = 0.08;
/// On a diagonal, so that a line which strikes a glyph out meets only one.
const SAMPLES: [(f64, f64); 3] = [(0.25, 0.08), (0.5, 0.3), (0.75, 0.52)];
const CELLS_ON_A_SIDE: usize = 24;

/// A page's fills, by the cells of a grid that they touch.
struct Backdrop<'d> {
    fills: &'d [Fill],
    page: Rect,
    cells: Vec<Vec<u32>>,
    steps: usize,
}

/// For each of the drawing's glyphs, whether it is seen.
pub(super) fn seen_glyphs(drawing: &Drawing) -> Result<Vec<bool>, Excess> {
    let cells = vec![Vec::new(); CELLS_ON_A_SIDE * CELLS_ON_A_SIDE];
    let mut backdrop = Backdrop { fills: &drawing.fills, page: drawing.bounds, cells, steps: 0 };
    if !drawing.glyphs.is_empty() {
        backdrop.index()?;
    }
    drawing.glyphs.iter().map(|glyph| backdrop.shows(glyph)).collect()
}

impl Backdrop<'_> {
    fn index(&mut self) -> Result<(), Excess> {
        for (number, fill) in (0..).zip(self.fills) {
            let bounds = fill.area.bounds.intersect(fill.clip.bounds);
            for row in cells_between(bounds.y0, bounds.y1, self.page.height()) {
                for column in cells_between(bounds.x0, bounds.x1, self.page.width()) {
                    self.cells.get_mut(row * CELLS_ON_A_SIDE + column).into_iter().for_each(|cell| cell.push(number));
                    self.steps += 4;
                }
            }
            self.check_steps()?;
        }
        Ok(())
    }

    fn check_steps(&self) -> Result<(), Excess> {
        if self.steps > MAX_OVERLAP_STEPS_ON_A_PAGE {
            return Err(Excess("has too many shapes over its text to tell what can be seen".to_owned()));
        }
        Ok(())
    }

    fn shows(&mut self, glyph: &Glyph) -> Result<bool, Excess> {
        let is_legible = glyph.size >= MIN_SIZE && glyph.em_width >= MIN_EM_WIDTH;
        if !is_legible || !glyph.size.is_finite() || !glyph.width().is_finite() {
            return Ok(false);
        }
        let [first, second, third] = SAMPLES.map(|(share, height)| glyph.point_at(share, height));
        let is_seen = match (self.shows_at(glyph, first), self.shows_at(glyph, second)) {
            (true, true) => true,
            (false, false) => false,
            _ => self.shows_at(glyph, third),
        };
        self.check_steps()?;
        Ok(is_seen)
    }

    fn shows_at(&mut self, glyph: &Glyph, point: Point) -> bool {
        self.steps += glyph.clip.cost_at(point);
        if !glyph.clip.contains(point) {
            return false;
        }
        let cell = cell_at(point.y, self.page.height()) * CELLS_ON_A_SIDE + cell_at(point.x, self.page.width());
        let mut behind = Some(WHITE);
        // The share of the glyph's own contrast that later paint leaves, in each of red, green and blue.
        let mut left = [1.0; 3];
        for &number in self.cells.get(cell).into_iter().flatten() {
            let Some(fill) = self.fills.get(number as usize) else { continue };
            self.steps += fill.area.cost_at(point) + fill.clip.cost_at(point);
            if !fill.area.contains(point) || !fill.clip.contains(point) {
                continue;
            }
            if (number as usize) < glyph.fills_before {
                let colour = fill.paint.colour.or_else(|| fill.gradient.as_ref()?.colour_at(point));
                behind = painted(behind, Paint { colour, ..fill.paint });
            } else {
                left = pairwise(left, let_through(fill.paint), |left, through| left * through);
            }
        }
        glyph.paints.iter().flatten().any(|paint| {
            let contrast = match behind.zip(painted(behind, *paint)) {
                Some((without, with)) => pairwise(without, with, |without, with| (without - with).abs()),
                None => [paint.opacity; 3],
            };
            pairwise(contrast, left, |contrast, left| contrast * left).iter().any(|part| *part >= MIN_CONTRAST)
        })
    }
}

/// `None` is a colour that is not known.
fn painted(behind: Option<Rgb>, paint: Paint) -> Option<Rgb> {
    if paint.blend == Blend::Normal && paint.opacity >= 1.0 {
        return paint.colour;
    } else if paint.opacity < MIN_CONTRAST / 2.0 {
        return behind;
    }
    let (behind, colour) = behind.zip(paint.colour)?;
    let blended = match paint.blend {
        Blend::Normal => colour,
        Blend::Multiply => pairwise(behind, colour, |behind, own| behind * own),
        Blend::Screen => pairwise(behind, colour, |behind, own| behind + own - behind * own),
        Blend::Other => return None,
    };
    Some(pairwise(behind, blended, |behind, blended| behind + (blended - behind) * paint.opacity))
}

/// How much of a difference behind this paint shows through it.
fn let_through(paint: Paint) -> Rgb {
    let stopped = match (paint.blend, paint.colour) {
        (Blend::Normal, _) => [1.0; 3],
        (Blend::Multiply, Some(colour)) => colour.map(|part| 1.0 - part),
        (Blend::Screen, Some(colour)) => colour,
        _ => [0.0; 3],
    };
    stopped.map(|part| 1.0 - part * paint.opacity)
}

fn pairwise([a, b, c]: Rgb, [x, y, z]: Rgb, combine: impl Fn(f32, f32) -> f32) -> Rgb {
    [combine(a, x), combine(b, y), combine(c, z)]
}

fn cell_at(position: f64, side: f64) -> usize {
    ((position / side * CELLS_ON_A_SIDE as f64) as usize).min(CELLS_ON_A_SIDE - 1)
}

fn cells_between(start: f64, end: f64, side: f64) -> RangeInclusive<usize> {
    cell_at(start, side)..=cell_at(end, side)
}
