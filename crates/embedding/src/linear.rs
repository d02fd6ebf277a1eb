//! A fully connected layer, where nearly all of the time goes.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::Matrix;

use crate::error::ModelError;
use crate::weights::Weights;

pub(crate) struct Linear {
    weights: PackedBMatrix<f32>,
    bias: Vec<f32>,
}

impl Linear {
    pub(crate) fn read(file: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self, String> {
        let weights = file.numbers(&format!("{name}.weight"), &[outputs, inputs])?;
        let matrix = Matrix::from_data([outputs, inputs], weights.as_slice());
        Ok(Self {
            weights: GemmExecutor::<f32>::new().prepack_b(matrix.transposed()),
            bias: file.numbers(&format!("{name}.bias"), &[outputs])?,
        })
    }

    /// One row of outputs for each row of inputs.
    pub(crate) fn apply(&self, rows: &[f32]) -> Result<Vec<f32>, ModelError> {
        let weights = GemmInputB::Packed(&self.weights);
        let count = rows.len() / weights.rows();
        let inputs = GemmInputA::Unpacked(Matrix::from_data([count, weights.rows()], rows));
        let options = GemmOptions { bias: Some(BiasVector::Row(&self.bias)), ..GemmOptions::default() };
        let mut outputs = vec![0.0; count * self.bias.len()];
        GemmExecutor::<f32>::new().gemm(&mut outputs, inputs, weights, options).map_err(ModelError::run)?;
        Ok(outputs)
    }
}
