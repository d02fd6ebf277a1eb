//! A part is a few columns of bytes: their number, where each ends, and then the columns. Numbers are little-endian.

use std::sync::Arc;

/// One stored piece of an index, which has been checked against its head.
///
/// Its count of references lies apart from its bytes. Counting cannot overlap with other waits for memory, and those
/// small allocations, being near each other, are more often in the processor's cache.
#[derive(Clone)]
pub struct Part(pub(super) Arc<Box<[u8]>>);

impl Part {
    pub(crate) fn bytes_in_memory(&self) -> usize {
        self.0.len()
    }

    /// Touches where each part's columns are.
    pub(crate) fn fetch_ahead(parts: &[Self]) {
        touch_all(parts.iter().map(|part| part.0.first().copied().unwrap_or_default()));
    }

    /// Empty if there is no such column.
    pub(super) fn column(&self, number: usize) -> &[u8] {
        let words = self.0.as_chunks::<4>().0;
        let count = number_at(words, 0);
        if number >= count {
            return &[];
        }
        let start = if number == 0 { 4 * (1 + count) } else { number_at(words, number) };
        self.0.get(start..number_at(words, number + 1)).unwrap_or_default()
    }

    /// A column whose rows have `N` bytes each.
    pub(super) fn rows<const N: usize>(&self, number: usize) -> &[[u8; N]] {
        self.column(number).as_chunks().0
    }
}

pub(super) fn join_columns(columns: &[&[u8]]) -> Vec<u8> {
    let mut end = 4 * (1 + columns.len());
    let mut bytes = Vec::with_capacity(end + columns.iter().map(|column| column.len()).sum::<usize>());
    bytes.extend((columns.len() as u32).to_le_bytes());
    for column in columns {
        end += column.len();
        bytes.extend((end as u32).to_le_bytes());
    }
    for column in columns {
        bytes.extend_from_slice(column);
    }
    bytes
}

/// 0 past the end.
pub(super) fn number_at(numbers: &[[u8; 4]], place: usize) -> usize {
    numbers.get(place).map_or(0, |bytes| u32::from_le_bytes(*bytes) as usize)
}

/// Makes these reads for their own sake, so that they wait for memory together and later ones do not wait in turn.
#[inline]
pub(super) fn touch_all(reads: impl Iterator<Item = impl Into<usize>>) {
    std::hint::black_box(reads.fold(0_usize, |all, read| all ^ read.into()));
}

/// A row of numbers.
pub(super) type Row<const N: usize> = [[u8; 4]; N];

pub(super) fn to_row<const N: usize>(numbers: [u32; N]) -> Row<N> {
    numbers.map(u32::to_le_bytes)
}

pub(super) fn from_row<const N: usize>(row: &Row<N>) -> [u32; N] {
    row.map(u32::from_le_bytes)
}
