//! Reads `model.safetensors`: the length of a JSON header, the header, and then the numbers.

use std::collections::HashMap;

use rten_simd::f16;
use serde::Deserialize;
use serde_json::Value;

pub(crate) const FILE: &str = "model.safetensors";
const CUT_SHORT: &str = "the file is cut short, or is not in the safetensors format";

/// What a model that was saved with a head on top has before each name.
const PREFIXES: [&str; 3] = ["", "bert.", "roberta."];

pub(crate) struct Weights<'a> {
    header: HashMap<String, Value>,
    data: &'a [u8],
}

#[derive(Deserialize)]
struct Entry {
    dtype: Precision,
    shape: Vec<usize>,
    data_offsets: (usize, usize),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Precision {
    F32,
    F16,
    Bf16,
}

/// One vector for each word or position. It is kept in 16 bits, because the words are most of a model's size.
pub(crate) struct Table {
    numbers: Vec<u16>,
    width: usize,
    widen: fn(u16) -> f32,
}

impl<'a> Weights<'a> {
    pub(crate) fn parse(file: &'a [u8]) -> Result<Self, String> {
        let (length, rest) = file.split_first_chunk().ok_or(CUT_SHORT)?;
        let length = usize::try_from(u64::from_le_bytes(*length)).map_err(|_| CUT_SHORT)?;
        let (header, data) = rest.split_at_checked(length).ok_or(CUT_SHORT)?;
        let header: HashMap<String, Value> = serde_json::from_slice(header).map_err(|_| CUT_SHORT)?;
        let end = header.values().filter_map(|entry| entry.pointer("/data_offsets/1")?.as_u64()).max();
        if end != Some(data.len() as u64) {
            return Err(CUT_SHORT.to_owned());
        }
        Ok(Self { header, data })
    }

    /// The tensor of this name, which must have this shape.
    pub(crate) fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
        let (entry, bytes) = self.tensor(name)?;
        if entry.shape != shape {
            return Err(format!("`{name}` has the shape {:?}, where config.json implies {shape:?}", entry.shape));
        }
        let numbers: Vec<f32> = match entry.dtype {
            Precision::F32 => singles(bytes).collect(),
            Precision::F16 => halves(bytes).map(widen_f16).collect(),
            Precision::Bf16 => halves(bytes).map(widen_bf16).collect(),
        };
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(format!("`{name}` holds something that is not a number"));
        }
        Ok(numbers)
    }

    pub(crate) fn table(&self, name: &str, width: usize) -> Result<Table, String> {
        let (entry, bytes) = self.tensor(name)?;
        if !matches!(entry.shape.as_slice(), [_, columns] if *columns == width) {
            return Err(format!("`{name}` has the shape {:?}, where config.json implies rows of {width}", entry.shape));
        }
        Ok(match entry.dtype {
            Precision::F32 => {
                let numbers = singles(bytes).map(|number| f16::from_f32(number).to_bits()).collect();
                Table { numbers, width, widen: widen_f16 }
            }
            Precision::F16 => Table { numbers: halves(bytes).collect(), width, widen: widen_f16 },
            Precision::Bf16 => Table { numbers: halves(bytes).collect(), width, widen: widen_bf16 },
        })
    }

    fn tensor(&self, name: &str) -> Result<(Entry, &'a [u8]), String> {
        let Some(entry) = PREFIXES.iter().find_map(|prefix| self.header.get(&format!("{prefix}{name}"))) else {
            return Err(format!("it has no tensor `{name}`"));
        };
        let entry = Entry::deserialize(entry).map_err(|error| format!("`{name}`: {error}"))?;
        let (start, end) = entry.data_offsets;
        let bytes = self.data.get(start..end).ok_or(CUT_SHORT)?;
        let number_size = if matches!(entry.dtype, Precision::F32) { 4 } else { 2 };
        if entry.shape.iter().copied().try_fold(number_size, usize::checked_mul) != Some(bytes.len()) {
            return Err(format!("the size of `{name}` does not fit its shape"));
        }
        Ok((entry, bytes))
    }
}

impl Table {
    /// Adds a row to `sum`, or gives `None` if there is no such row.
    pub(crate) fn add_row(&self, row: usize, sum: &mut [f32]) -> Option<()> {
        let row = self.numbers.chunks_exact(self.width).nth(row)?;
        for (total, number) in sum.iter_mut().zip(row) {
            *total += (self.widen)(*number);
        }
        Some(())
    }
}

fn singles(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)
}

fn halves(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes)
}

fn widen_f16(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

fn widen_bf16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}
