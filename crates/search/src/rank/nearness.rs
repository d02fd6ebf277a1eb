//! How near each of the reader's excerpts is to a query. Every vector of the scope is compared, and no other.

use std::ops::Range;
use std::sync::Arc;

use scopewell_page::Page;

use crate::cache::LoadError;
use crate::meaning::{Meaning, ShardVectors};
use crate::shards::Shards;

/// A cosine is counted in these parts of 1, so that sums do not depend on the order of the shards.
const PARTS: f32 = 16_384.0;

/// A page on a subject comes back to it, and one that mentions it does not.
const SHARE_OF_SECOND_NEAREST: f32 = 0.3;

/// How gently nearness levels off below the mean.
const SOFTNESS: f32 = 0.5;

/// Models put their cosines in different ranges. So nearness is measured from the mean of the reader's own excerpts,
/// in their standard deviations.
pub(super) struct Nearness {
    /// Each shard's vectors, with the cosine of each.
    shards: Vec<(Arc<ShardVectors>, Vec<f32>)>,
    mean: f32,
    deviation: f32,
    unrelated: f32,
}

impl Nearness {
    /// Nothing unless every shard is embedded.
    pub(super) fn scan(shards: &Shards<'_>, query: &Meaning) -> Result<Option<Self>, LoadError> {
        let Some(all) = shards.vectors()? else { return Ok(None) };
        let (mut count, mut sum, mut squares) = (0_i64, 0_i64, 0_i64);
        let mut scanned = Vec::with_capacity(all.len());
        for vectors in all {
            let cosines = vectors.cosines(&query.vector).ok_or("a shard's vectors are of another model")?;
            for parts in cosines.iter().map(|cosine| (cosine * PARTS) as i64) {
                count += 1;
                sum += parts;
                squares += parts * parts;
            }
            scanned.push((vectors, cosines));
        }
        let mean = sum as f64 / count.max(1) as f64;
        let variance = (squares as f64 / count.max(1) as f64 - mean * mean).max(1.0);
        let deviation = variance.sqrt() as f32 / PARTS;
        Ok(Some(Self { shards: scanned, mean: mean as f32 / PARTS, deviation, unrelated: query.unrelated_cosine }))
    }

    /// That of its two nearest excerpts. Below the mean it nears 0, so that a small site's pages all keep their order.
    pub(super) fn of_page(&self, shard: usize, page: u32) -> f32 {
        let (nearest, second) = self.two_nearest(shard, page);
        let nearness = self.standardised(nearest + SHARE_OF_SECOND_NEAREST * (second - nearest));
        nearness.midpoint(nearness.hypot(SOFTNESS))
    }

    /// Of its nearest excerpt: 0 for a text that has nothing to do with the query, and 1 for the query itself.
    pub(super) fn likeness(&self, shard: usize, page: u32) -> f32 {
        (self.two_nearest(shard, page).0 - self.unrelated) / (1.0 - self.unrelated)
    }

    /// Each excerpt's bytes in the page's text, with its nearness.
    pub(super) fn of_excerpts(&self, shard: usize, number: u32, page: &Page) -> Vec<(Range<usize>, f32)> {
        let Some((vectors, _)) = self.shards.get(shard) else { return Vec::new() };
        let nearness = self.cosines(shard, number).iter().map(|&cosine| self.standardised(cosine));
        vectors.places(number, page).iter().cloned().zip(nearness).collect()
    }

    /// A page with one excerpt gives it twice.
    fn two_nearest(&self, shard: usize, page: u32) -> (f32, f32) {
        let cosines = self.cosines(shard, page);
        let (mut nearest, mut second) = (-1.0_f32, -1.0_f32);
        for &cosine in cosines {
            second = second.max(nearest.min(cosine));
            nearest = nearest.max(cosine);
        }
        (nearest, if cosines.len() > 1 { second } else { nearest })
    }

    fn cosines(&self, shard: usize, page: u32) -> &[f32] {
        self.shards.get(shard).and_then(|(vectors, cosines)| cosines.get(vectors.of_page(page))).unwrap_or_default()
    }

    fn standardised(&self, cosine: f32) -> f32 {
        (cosine - self.mean) / self.deviation
    }
}
