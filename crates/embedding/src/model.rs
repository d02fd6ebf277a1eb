//! A model that is open and ready to embed.

use std::path::Path;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::encoder::Encoder;
use crate::error::ModelError;
use crate::folder::Folder;
use crate::settings::Settings;
use crate::tokenizer::Tokenizer;
use crate::weights::{self, Weights};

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

        let model = Self { settings, tokenizer, encoder, digest: folder.digest() };
        // Files that do not belong together should fail here, not at a reader's first search.
        model.embed_query("ready")?;
        Ok(model)
    }

    /// A digest of all that decides a vector: the weights, the tokenizer, the pooling and the prompts.
    pub fn digest(&self) -> [u8; 32] {
        self.digest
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

    fn embed(&self, prompt: &str, text: &str) -> Result<Vec<f32>, ModelError> {
        let ids = self.tokenizer.ids(prompt, text)?;
        ONE_CORE.with(|pool| pool.as_ref().map_err(ModelError::run)?.install(|| self.encoder.encode(&ids)))
    }
}
