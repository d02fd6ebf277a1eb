//! How a reply's room is shared among its hits' passages.

use scopewell_search::{Hit, PassageRoom};

use crate::output::json_bytes;

/// What the name of the field takes, with its quotes.
const BYTES_AROUND_A_PASSAGE: usize = r#","passage":"""#.len();
/// The best hit may take this much to keep a block of code or a table whole.
const MOST_FOR_THE_BEST: usize = 8000;
/// A hit's share is one over its rank to this power, so that of five hits the best has about half.
const STEEPNESS: f32 = 1.3;

/// A passage for each hit, which is empty where there is no room. Together they take `usual` bytes, and never over `most`.
pub(crate) fn passages(hits: &[Hit<'_>], usual: usize, most: usize) -> Vec<String> {
    let share = |rank: usize| (rank as f32 + 1.0).powf(-STEEPNESS);
    let [mut left, mut most] =
        [usual.min(most), most].map(|room| room.saturating_sub(hits.len() * BYTES_AROUND_A_PASSAGE));
    let mut room_of_best = usize::MAX;
    let mut passages = Vec::with_capacity(hits.len());
    for (rank, hit) in hits.iter().enumerate() {
        // What one leaves is shared among the rest.
        let own = (left as f32 * share(rank) / (rank..hits.len()).map(share).sum::<f32>()) as usize;
        let own = own.min(left).min(room_of_best);
        let stretched =
            if rank == 0 { own.max(MOST_FOR_THE_BEST).min(most) } else { (own * 3 / 2).min(left).min(room_of_best) };
        let passage = hit.passage(PassageRoom { usual: own, most: stretched });
        let used = json_bytes(&passage).saturating_sub(2);
        most = most.saturating_sub(used);
        // The others do not lose everything to one long block.
        left = left.saturating_sub(used).max(if rank == 0 { left / 3 } else { 0 }).min(most);
        if rank == 0 {
            room_of_best = own;
        }
        passages.push(passage);
    }
    passages
}
