//! Vectors in one byte for each dimension. Their products are sums of integers, and so the same on every machine.

use std::ops::Range;
use std::sync::OnceLock;

use scopewell_page::Page;

use super::excerpts::excerpts;

/// The places of a page's excerpts, once they are worked out.
const BYTES_FOR_A_PLACE: usize = size_of::<Range<usize>>();

/// The direction of a text's embedding.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    values: Vec<i8>,
    /// The reciprocal of its length.
    scale: f32,
}

/// The vectors of all a shard's excerpts.
pub struct ShardVectors {
    dimensions: usize,
    /// One vector after another.
    values: Vec<i8>,
    /// Alongside the vectors.
    scales: Vec<f32>,
    /// For each page, the number of its first vector, and then the number of vectors.
    starts: Vec<u32>,
    /// For each page that has been a hit, the bytes of its text that each vector stands for.
    places: Vec<OnceLock<Vec<Range<usize>>>>,
}

impl Vector {
    pub fn of(embedding: &[f32]) -> Self {
        let largest = embedding.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self::new(embedding.iter().map(|value| (value / largest * 127.0).round() as i8).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.values.iter().map(|value| value.cast_unsigned()).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    fn new(values: Vec<i8>) -> Self {
        let squares = values.iter().map(|&value| i32::from(value).pow(2)).sum::<i32>();
        Self { scale: 1.0 / (squares.max(1) as f32).sqrt(), values }
    }
}

impl ShardVectors {
    /// Each page in the order of the shard's head, with a vector for each of its [`crate::texts_to_embed`]. Nothing if
    /// they are not all of one length.
    pub fn new(pages: impl IntoIterator<Item = Vec<Vector>>) -> Option<Self> {
        let mut all =
            Self { dimensions: 0, values: Vec::new(), scales: Vec::new(), starts: vec![0], places: Vec::new() };
        for vectors in pages {
            for Vector { values, scale } in vectors {
                if values.is_empty() || (!all.scales.is_empty() && values.len() != all.dimensions) {
                    return None;
                }
                all.dimensions = values.len();
                all.values.extend(values);
                all.scales.push(scale);
            }
            all.starts.push(all.scales.len() as u32);
            all.places.push(OnceLock::new());
        }
        all.values.shrink_to_fit();
        Some(all)
    }

    /// With each vector. Nothing if the query's has another length.
    pub(crate) fn cosines(&self, query: &Vector) -> Option<Vec<f32>> {
        if query.values.len() != self.dimensions {
            return None;
        }
        let widened = Vec::from_iter(query.values.iter().copied().map(i16::from));
        let vectors = self.values.chunks_exact(self.dimensions.max(1)).zip(&self.scales);
        Some(vectors.map(|(values, scale)| product(values, &widened) as f32 * scale * query.scale).collect())
    }

    /// The numbers of a page's vectors.
    pub(crate) fn of_page(&self, page: u32) -> Range<usize> {
        let [start, end] =
            [page, page + 1].map(|page| self.starts.get(page as usize).map_or(0, |&start| start as usize));
        start..end
    }

    pub(crate) fn places(&self, number: u32, page: &Page) -> &[Range<usize>] {
        let work_out = || excerpts(page).into_iter().map(|excerpt| excerpt.bytes).collect();
        self.places.get(number as usize).map_or(&[], |places| places.get_or_init(work_out))
    }

    pub(crate) fn bytes_in_memory(&self) -> usize {
        let places = self.scales.len() * BYTES_FOR_A_PLACE + size_of_val(&*self.places);
        self.values.len() + size_of_val(&*self.scales) + size_of_val(&*self.starts) + places
    }
}

/// It cannot overflow below 130,000 dimensions, and without the check the compiler multiplies many values at once.
fn product(one: &[i8], other: &[i16]) -> i32 {
    one.iter().zip(other).fold(0, |sum: i32, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_mul(i32::from(b))))
}
