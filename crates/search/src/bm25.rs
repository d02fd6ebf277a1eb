//! The formulas of BM25.

const K1: f32 = 1.2;
const B: f32 = 0.75;
const USUAL_TITLE_WORDS: f32 = 3.0;

pub(crate) fn rarity(holding: u64, all: u64) -> f32 {
    (1.0 + (all.saturating_sub(holding) as f32 + 0.5) / (holding as f32 + 0.5)).ln()
}

pub(crate) fn saturate(count: u32, relative_length: f32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * relative_length))
}

pub(crate) fn title_worth(words: u32) -> f32 {
    saturate(1, words as f32 / USUAL_TITLE_WORDS)
}
