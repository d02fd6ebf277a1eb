//! Rows that are grouped by a hash, with a column that says where each group begins. One is found with no search.

use std::ops::Range;

use super::part::number_at;

/// On average.
const ROWS_IN_A_BUCKET: usize = 6;

/// Groups `rows` by `hash`. Gives the column of starts, and the rows in their new order.
pub(super) fn group<T: Copy>(rows: &[T], hash: impl Fn(&T) -> u32) -> (Vec<[u8; 4]>, Vec<T>) {
    let count = rows.len() / ROWS_IN_A_BUCKET + 1;
    let mut starts = vec![0_u32; count + 1];
    for row in rows {
        if let Some(size) = starts.get_mut(bucket_of(hash(row), count)) {
            *size += 1;
        }
    }
    // Each bucket is filled from its end, which leaves its start.
    let mut end = 0;
    for start in &mut starts {
        end += *start;
        *start = end;
    }
    let mut grouped = rows.to_vec();
    for row in rows {
        let Some(start) = starts.get_mut(bucket_of(hash(row), count)) else { continue };
        *start -= 1;
        if let Some(place) = grouped.get_mut(*start as usize) {
            *place = *row;
        }
    }
    (starts.into_iter().map(u32::to_le_bytes).collect(), grouped)
}

/// Where the rows with this hash are, among a few others.
#[inline]
pub(super) fn find(starts: &[[u8; 4]], hash: u32) -> Range<usize> {
    let bucket = bucket_of(hash, starts.len().saturating_sub(1));
    number_at(starts, bucket)..number_at(starts, bucket + 1)
}

#[inline]
pub(super) fn bucket_of(hash: u32, count: usize) -> usize {
    ((u64::from(hash) * count as u64) >> 32) as usize
}
