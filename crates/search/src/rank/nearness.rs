//! How near each of the reader's excerpts is to a query. Every vector of the scope is compared, and no other.

use std::ops::Range;
use std::sync::Arc;

use scopewell_page::Page;

use crate::cache::LoadError;
use crate::meaning::{ShardVectors, Vector};
use crate::shards::Shards;

/// A cosine is counted in these parts of 1, so that sums do not depend on the order of the shards.
const PARTS: f32 = 16_384.0;

/// A page on a subject comes back to it, and one that mentions it does not.
const SHARE_OF_SECOND_NEAREST: f32 = 0.3;

/// Models put their cosines in different ranges. So nearness is measured from the mean of the reader's own excerpts,
/// in their standard deviations.
pub(super) struct Nearness {
    /// Each shard's vectors, with the cosine of each.
    shards: Vec<(Arc<ShardVectors>, Vec<f32>)>,
    mean: f32,
    deviation: f32,
    /// The nearness that the nearest of so many excerpts has by chance.
    chance: f32,
}

impl Nearness {
    /// Nothing unless every shard is embedded.
    pub(super) fn scan(shards: &Shards<'_>, query: &Vector) -> Result<Option<Self>, LoadError> {
        let Some(all) = shards.vectors()? else { return Ok(None) };
        let (mut count, mut sum, mut squares) = (0_i64, 0_i64, 0_i64);
        let mut scanned = Vec::with_capacity(all.len());
        for vectors in all {
            let cosines = vectors.cosines(query).ok_or("a shard's vectors are of another model")?;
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
        // Close to the expected largest of that many values of a normal distribution.
        let chance = (2.0 * (count.max(2) as f32).ln()).sqrt() - 0.75;
        Ok(Some(Self { shards: scanned, mean: mean as f32 / PARTS, deviation, chance }))
    }

    /// That of its two nearest excerpts.
    pub(super) fn of_page(&self, shard: usize, page: u32) -> f32 {
        let (nearest, second) = self.two_nearest(shard, page);
        self.standardised(nearest + SHARE_OF_SECOND_NEAREST * (second - nearest))
    }

    /// How much nearer its nearest excerpt is than some excerpt would be to any query.
    pub(super) fn beyond_chance(&self, shard: usize, page: u32) -> f32 {
        self.standardised(self.two_nearest(shard, page).0) - self.chance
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
