//! The transformer: the ids of a text's tokens become one vector. A text in flight is one row of numbers for each token.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquare, SumSquareSub};

use crate::error::ModelError;
use crate::linear::Linear;
use crate::settings::{Pooling, Settings, Shape};
use crate::weights::{Table, Weights};

pub(crate) struct Encoder {
    words: Table,
    positions: Table,
    token_types: Table,
    norm: LayerNorm,
    layers: Vec<Layer>,
    width: usize,
    first_position: usize,
    pooling: Pooling,
}

struct Layer {
    attention: Attention,
    attention_norm: LayerNorm,
    widening: Linear,
    narrowing: Linear,
    output_norm: LayerNorm,
}

struct Attention {
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    width: usize,
    head_width: usize,
}

struct LayerNorm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Encoder {
    pub(crate) fn read(file: &Weights, settings: &Settings) -> Result<Self, String> {
        let shape = &settings.shape;
        let width = shape.hidden_size;
        let layers = (0..shape.num_hidden_layers).map(|n| Layer::read(file, &format!("encoder.layer.{n}"), shape));
        Ok(Self {
            words: file.table("embeddings.word_embeddings.weight", width)?,
            positions: file.table("embeddings.position_embeddings.weight", width)?,
            token_types: file.table("embeddings.token_type_embeddings.weight", width)?,
            norm: LayerNorm::read(file, "embeddings.LayerNorm", shape)?,
            layers: layers.collect::<Result<_, _>>()?,
            width,
            first_position: settings.first_position,
            pooling: settings.pooling,
        })
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// A vector of length 1.
    pub(crate) fn encode(&self, ids: &[u32]) -> Result<Vec<f32>, ModelError> {
        let mut rows = self.look_up(ids).ok_or_else(|| ModelError::run("its tokenizer does not fit its weights"))?;
        self.norm.apply(&mut rows);
        for (number, layer) in self.layers.iter().enumerate() {
            let is_last = number + 1 == self.layers.len();
            let wanted = if is_last && self.pooling == Pooling::FirstToken { self.width } else { rows.len() };
            rows = layer.apply(rows.split_at(wanted).0, &rows)?;
        }

        let mut vector = vec![0.0; self.width];
        for row in rows.chunks_exact(self.width) {
            add(&mut vector, row);
        }
        let length = SumSquare::new(&vector).dispatch().sqrt();
        if !length.is_normal() {
            return Err(ModelError::run("its weights gave no usable vector"));
        }
        Ok(vector.iter().map(|number| number / length).collect())
    }

    fn look_up(&self, ids: &[u32]) -> Option<Vec<f32>> {
        let mut rows = vec![0.0; ids.len() * self.width];
        for (position, (id, row)) in ids.iter().zip(rows.chunks_exact_mut(self.width)).enumerate() {
            self.words.add_row(*id as usize, row)?;
            self.token_types.add_row(0, row)?;
            self.positions.add_row(self.first_position + position, row)?;
        }
        Some(rows)
    }
}

impl Layer {
    fn read(file: &Weights, name: &str, shape: &Shape) -> Result<Self, String> {
        let (narrow, wide) = (shape.hidden_size, shape.intermediate_size);
        Ok(Self {
            attention: Attention::read(file, &format!("{name}.attention"), shape)?,
            attention_norm: LayerNorm::read(file, &format!("{name}.attention.output.LayerNorm"), shape)?,
            widening: Linear::read(file, &format!("{name}.intermediate.dense"), narrow, wide)?,
            narrowing: Linear::read(file, &format!("{name}.output.dense"), wide, narrow)?,
            output_norm: LayerNorm::read(file, &format!("{name}.output.LayerNorm"), shape)?,
        })
    }

    /// The next state of the `wanted` rows, each of which looks at `all` of them.
    fn apply(&self, wanted: &[f32], all: &[f32]) -> Result<Vec<f32>, ModelError> {
        let mut attended = self.attention.apply(wanted, all)?;
        add(&mut attended, wanted);
        self.attention_norm.apply(&mut attended);

        let mut widened = self.widening.apply(&attended)?;
        Gelu {}.map_mut(&mut widened);
        let mut rows = self.narrowing.apply(&widened)?;
        add(&mut rows, &attended);
        self.output_norm.apply(&mut rows);
        Ok(rows)
    }
}

impl Attention {
    fn read(file: &Weights, name: &str, shape: &Shape) -> Result<Self, String> {
        let width = shape.hidden_size;
        let linear = |part| Linear::read(file, &format!("{name}.{part}"), width, width);
        Ok(Self {
            query: linear("self.query")?,
            key: linear("self.key")?,
            value: linear("self.value")?,
            output: linear("output.dense")?,
            width,
            head_width: width / shape.num_attention_heads,
        })
    }

    fn apply(&self, wanted: &[f32], all: &[f32]) -> Result<Vec<f32>, ModelError> {
        let queries = self.query.apply(wanted)?;
        let keys = self.key.apply(all)?;
        let values = self.value.apply(all)?;
        let (wanted_tokens, all_tokens) = (wanted.len() / self.width, all.len() / self.width);

        let mut scores = vec![0.0; wanted_tokens * all_tokens];
        let mut one_head = vec![0.0; wanted_tokens * self.head_width];
        let mut all_heads = vec![0.0; wanted.len()];
        let scale = (self.head_width as f32).sqrt().recip();
        for start in (0..self.width).step_by(self.head_width) {
            multiply(&mut scores, self.head(&queries, start)?, self.head(&keys, start)?.transposed(), scale)?;
            for row in scores.chunks_exact_mut(all_tokens) {
                Softmax::new_mut(row).dispatch();
            }
            let shares = Matrix::from_data([wanted_tokens, all_tokens], scores.as_slice());
            multiply(&mut one_head, shares, self.head(&values, start)?, 1.0)?;
            for (row, part) in all_heads.chunks_exact_mut(self.width).zip(one_head.chunks_exact(self.head_width)) {
                add(row.split_at_mut(start).1, part);
            }
        }
        self.output.apply(&all_heads)
    }

    /// The columns of the head that begins at `start`.
    fn head<'a>(&self, rows: &'a [f32], start: usize) -> Result<Matrix<'a, f32>, ModelError> {
        let shape = [rows.len() / self.width, self.head_width];
        Matrix::from_slice_with_strides(shape, rows.split_at(start).1, [self.width, 1]).map_err(ModelError::run)
    }
}

impl LayerNorm {
    fn read(file: &Weights, name: &str, shape: &Shape) -> Result<Self, String> {
        Ok(Self {
            scale: file.numbers(&format!("{name}.weight"), &[shape.hidden_size])?,
            bias: file.numbers(&format!("{name}.bias"), &[shape.hidden_size])?,
            epsilon: shape.layer_norm_eps,
        })
    }

    fn apply(&self, rows: &mut [f32]) {
        let width = self.scale.len();
        for row in rows.chunks_exact_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

fn multiply(product: &mut [f32], left: Matrix<f32>, right: Matrix<f32>, scale: f32) -> Result<(), ModelError> {
    let options = GemmOptions { alpha: scale, ..GemmOptions::default() };
    let (left, right) = (GemmInputA::Unpacked(left), GemmInputB::Unpacked(right));
    GemmExecutor::<f32>::new().gemm(product, left, right, options).map_err(ModelError::run)
}

fn add(totals: &mut [f32], numbers: &[f32]) {
    for (total, number) in totals.iter_mut().zip(numbers) {
        *total += number;
    }
}
