//! The colour of a straight or a round gradient at each point.

use hayro_syntax::object::{Array, Dict, Object, Stream, dict_or_stream};
use kurbo::{Affine, Point, Vec2};

use super::colour::{ColourSpace, Rgb};

/// Past these, its colours are not known.
const MAX_DEPTH: usize = 3;
const MAX_STOPS: usize = 4096;
const UNIT: [f64; 2] = [0.0, 1.0];

/// A share of the way from 0 to 1, and the colour there.
type Stop = (f64, Rgb);

pub(super) struct Gradient {
    from_page: Affine,
    start: Point,
    way: Vec2,
    /// At its start and at its end, if it is round.
    radii: Option<(f64, f64)>,
    /// Whether it goes on before its start, and after its end.
    extends: [bool; 2],
    stops: Vec<Stop>,
}

impl Gradient {
    pub(super) fn of(shading: &Object<'_>, to_page: Affine) -> Option<Self> {
        let (shading, _) = dict_or_stream(shading)?;
        let (start, end, radii) = match (shading.get::<u8>("ShadingType")?, numbers_in(shading, "Coords")?.as_slice()) {
            (2, &[x0, y0, x1, y1]) => (Point::new(x0, y0), Point::new(x1, y1), None),
            (3, &[x0, y0, r0, x1, y1, r1]) => (Point::new(x0, y0), Point::new(x1, y1), Some((r0, r1))),
            _ => return None,
        };
        let space = ColourSpace::of(&shading.get("ColorSpace")?);
        let stops = stops_of(&shading.get("Function")?, shading.get("Domain").unwrap_or(UNIT), &space, 0)?;
        let extends = shading.get("Extend").unwrap_or_default();
        Some(Self { from_page: to_page.inverse(), start, way: end - start, radii, extends, stops })
    }

    pub(super) fn colour_at(&self, point: Point) -> Option<Rgb> {
        let share = self.share_at(self.from_page * point - self.start)?.clamp(0.0, 1.0);
        let (before, after) = self.stops.split_at(self.stops.partition_point(|(at, _)| *at < share));
        let (end, to) = *after.first().or(before.last())?;
        let (start, mut colour) = before.last().copied().unwrap_or((end, to));
        let part = if end > start { ((share - start) / (end - start)) as f32 } else { 0.0 };
        colour.iter_mut().zip(to).for_each(|(own, to)| *own += (to - *own) * part);
        Some(colour)
    }

    fn share_at(&self, offset: Vec2) -> Option<f64> {
        let [extends_back, extends_on] = self.extends;
        let is_painted =
            |share: &f64| share.is_finite() && (*share >= 0.0 || extends_back) && (*share <= 1.0 || extends_on);
        let Some((first, last)) = self.radii else {
            return Some(offset.dot(self.way) / self.way.hypot2()).filter(is_painted);
        };
        // The last of its circles that passes through the point.
        let growth = last - first;
        let shares = kurbo::common::solve_quadratic(
            offset.hypot2() - first * first,
            -2.0 * (offset.dot(self.way) + first * growth),
            self.way.hypot2() - growth * growth,
        );
        shares.into_iter().rfind(|share| is_painted(share) && first + share * growth >= 0.0)
    }
}

/// `domain` is the part of the function that is used, which must be all of it.
fn stops_of(function: &Object<'_>, domain: [f64; 2], space: &ColourSpace, depth: usize) -> Option<Vec<Stop>> {
    let (dict, stream) = dict_or_stream(function)?;
    if depth > MAX_DEPTH || dict.get("Domain").unwrap_or(UNIT) != domain {
        return None;
    }
    match dict.get::<u8>("FunctionType")? {
        0 => sampled(stream?, space),
        2 if domain == UNIT => exponential(dict, space),
        3 => stitched(dict, domain, space, depth),
        _ => None,
    }
}

fn exponential(function: &Dict<'_>, space: &ColourSpace) -> Option<Vec<Stop>> {
    let (from, to) = (numbers_in(function, "C0").unwrap_or(vec![0.0]), numbers_in(function, "C1").unwrap_or(vec![1.0]));
    let power = function.get::<f64>("N")?;
    let stop = |share: f64| {
        let components = from.iter().zip(&to).map(|(from, to)| (from + (to - from) * share.powf(power)) as f32);
        Some((share, space.colour(&Vec::from_iter(components))?))
    };
    [0.0, 0.25, 0.5, 0.75, 1.0].into_iter().map(stop).collect()
}

fn sampled(function: &Stream<'_>, space: &ColourSpace) -> Option<Vec<Stop>> {
    let dict = function.dict();
    let [count] = dict.get::<[usize; 1]>("Size").filter(|[count]| (2..=MAX_STOPS).contains(count))?;
    let whole = [0.0, (count - 1) as f64];
    let ranges = numbers_in(dict, "Decode").or_else(|| numbers_in(dict, "Range"))?;
    let (ranges, _) = ranges.as_chunks::<2>();
    if dict.get::<u8>("BitsPerSample")? != 8 || dict.get("Encode").unwrap_or(whole) != whole || ranges.is_empty() {
        return None;
    }
    let stop = |(number, sample): (usize, &[u8])| {
        let parts = sample.iter().zip(ranges).map(|(byte, [low, high])| low + (high - low) * f64::from(*byte) / 255.0);
        Some((number as f64 / (count - 1) as f64, space.colour(&Vec::from_iter(parts.map(|part| part as f32)))?))
    };
    function.decoded_data().ok()?.chunks_exact(ranges.len()).take(count).enumerate().map(stop).collect()
}

fn stitched(function: &Dict<'_>, [low, high]: [f64; 2], space: &ColourSpace, depth: usize) -> Option<Vec<Stop>> {
    let inner = numbers_in(function, "Bounds")?.into_iter().map(|bound| (bound - low) / (high - low));
    let edges = Vec::from_iter([0.0].into_iter().chain(inner).chain([1.0]));
    let domains = numbers_in(function, "Encode")?;
    let parts = function.get::<Array<'_>>("Functions")?;
    let mut stops = Vec::new();
    for ((part, [start, end]), &[from, to]) in parts.iter().zip(edges.array_windows()).zip(domains.as_chunks().0) {
        let mut own = stops_of(&part, [from.min(to), from.max(to)], space, depth + 1)?;
        if from > to {
            own = own.into_iter().rev().map(|(share, colour)| (1.0 - share, colour)).collect();
        }
        stops.extend(own.into_iter().map(|(share, colour)| (start + (end - start) * share, colour)));
        if stops.len() > MAX_STOPS {
            return None;
        }
    }
    Some(stops)
}

fn numbers_in(dict: &Dict<'_>, key: &str) -> Option<Vec<f64>> {
    Some(dict.get::<Array<'_>>(key)?.iter().take(MAX_STOPS).collect())
}
