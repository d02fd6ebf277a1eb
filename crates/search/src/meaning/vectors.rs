//! Vectors in one byte for each dimension. Their products are sums of integers, and so the same on every machine.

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
        let mut all = Self { dimensions: 0, values: Vec::new(), scales: Vec::new(), starts: vec![0] };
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
        }
        all.values.shrink_to_fit();
        Some(all)
    }

    pub(crate) fn bytes_in_memory(&self) -> usize {
        self.values.len() + size_of_val(&*self.scales) + size_of_val(&*self.starts)
    }
}
