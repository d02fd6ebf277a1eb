//! A model that is open and ready to embed.

use std::path::Path;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::encoder::Encoder;
use crate::error::ModelError;
use crate::folder::Folder;
use crate::settings::Settings;
use crate::tokenizer::Tokenizer;
use crate::weights::{self, Weights};

const UNRELATED_QUESTIONS: [&str; 4] = [
    "how much salt does a soup need",
    "who painted this portrait",
    "why is the river so low this year",
    "when does the match begin",
];
const UNRELATED_PASSAGES: [&str; 4] = [
    "The train leaves the station at noon.",
    "Water the seedlings twice a week.",
    "Her loan was repaid in three years.",
    "Wool shrinks if it is washed too hot.",
];

thread_local! {
    /// rten-gemm spreads each product over the pool that it finds itself in. In a pool of one, a text takes one core
    /// and never queues behind another thread's work.
    static ONE_CORE: Result<ThreadPool, ThreadPoolBuildError> =
        ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "embedding".to_owned()).build();
}

/// An embedding model. Each call takes one core while its caller waits, and on one machine a text always gives the
/// same vector. To use more cores, call from more threads.
pub struct Model {
    settings: Settings,
    tokenizer: Tokenizer,
    encoder: Encoder,
    digest: [u8; 32],
    unrelated_cosine: f32,
}

impl Model {
    /// Opens a sentence-transformers folder, or says which of its files is not understood.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, ModelError> {
        let mut folder = Folder::new(folder.as_ref());
        let settings = Settings::read(&folder)?;
        folder.add_to_digest(&serde_json::to_vec(&settings).map_err(ModelError::run)?);
        let tokenizer = Tokenizer::read(&mut folder, &settings)?;
        let file = folder.read(weights::FILE)?;
        let encoder = Weights::parse(&file).and_then(|weights| Encoder::read(&weights, &settings));
        let encoder = encoder.map_err(|reason| folder.error(weights::FILE, reason))?;

        let mut model = Self { settings, tokenizer, encoder, digest: folder.digest(), unrelated_cosine: 0.0 };
        // Files that do not belong together fail here, and not at a reader's first search.
        model.unrelated_cosine = model.measure_unrelated_cosine()?;
        Ok(model)
    }

    /// A digest of all that decides a vector: the weights, the tokenizer, the pooling and the prompts.
    pub fn digest(&self) -> [u8; 32] {
        self.digest
    }

    /// The mean cosine of a question and a passage that have nothing in common.
    pub fn unrelated_cosine(&self) -> f32 {
        self.unrelated_cosine
    }

    /// How many numbers a vector has.
    pub fn dimensions(&self) -> usize {
        self.encoder.width()
    }

    /// The vector of a question, of length 1. What is beyond the model's limit of tokens is left out.
    pub fn embed_query(&self, text: &str) -> Result<Vec<f32>, ModelError> {
        self.embed(&self.settings.query_prompt, text)
    }

    /// The vector of a passage, of length 1. What is beyond the model's limit of tokens is left out.
    pub fn embed_passage(&self, text: &str) -> Result<Vec<f32>, ModelError> {
        self.embed(&self.settings.passage_prompt, text)
    }

    fn measure_unrelated_cosine(&self) -> Result<f32, ModelError> {
        let questions: Vec<_> =
            UNRELATED_QUESTIONS.iter().map(|text| self.embed_query(text)).collect::<Result<_, _>>()?;
        let mut sum = 0.0;
        for passage in UNRELATED_PASSAGES {
            let passage = self.embed_passage(passage)?;
            for question in &questions {
                sum += question.iter().zip(&passage).map(|(a, b)| a * b).sum::<f32>();
            }
        }
        Ok(sum / (UNRELATED_QUESTIONS.len() * UNRELATED_PASSAGES.len()) as f32)
    }

    fn embed(&self, prompt: &str, text: &str) -> Result<Vec<f32>, ModelError> {
        let ids = self.tokenizer.ids(prompt, text)?;
        ONE_CORE.with(|pool| pool.as_ref().map_err(ModelError::run)?.install(|| self.encoder.encode(&ids)))
    }
}
