//! A text becomes the ids of its tokens, cut at the model's limit.

use serde_json::{Map, Value};
use tokenizers::{EncodeOptions, Override, TruncationParams};

use crate::error::ModelError;
use crate::folder::{Folder, parse_json};
use crate::normalizer::Normalizer;
use crate::settings::Settings;

const FILE: &str = "tokenizer.json";

/// More than tokens average in any script. What lies beyond is not even read, which bounds the cost of a long text.
const MAX_BYTES_PER_TOKEN: usize = 32;

pub(crate) struct Tokenizer {
    normalizer: Option<Normalizer>,
    vocabulary: tokenizers::Tokenizer,
    options: EncodeOptions,
    max_bytes: usize,
    is_lowercased: bool,
}

impl Tokenizer {
    pub(crate) fn read(folder: &mut Folder, settings: &Settings) -> Result<Self, ModelError> {
        let bytes = folder.read(FILE)?;
        Self::parse(&bytes, settings).map_err(|error| folder.error(FILE, error))
    }

    fn parse(bytes: &[u8], settings: &Settings) -> tokenizers::Result<Self> {
        let mut file: Map<String, Value> = parse_json(bytes)?;
        let normalizer = file.insert("normalizer".to_owned(), Value::Null).unwrap_or_default();
        let mut file = Value::Object(file);
        tokenizers::canonicalize_value(&mut file)?;
        let json = file.to_string();
        drop(file);

        let mut options = EncodeOptions::default();
        // `<s>` in a page is text, not the start of another input.
        options.encode_special_tokens = true;
        options.padding = Override::Off;
        options.truncation = Override::With(TruncationParams::new(settings.max_tokens));
        Ok(Self {
            normalizer: serde_json::from_value(normalizer)?,
            vocabulary: tokenizers::from_json(&json)?,
            options,
            max_bytes: settings.max_tokens * MAX_BYTES_PER_TOKEN,
            is_lowercased: settings.is_lowercased,
        })
    }

    pub(crate) fn ids(&self, prompt: &str, text: &str) -> Result<Vec<u32>, ModelError> {
        let (start, _) = text.split_at(text.floor_char_boundary(self.max_bytes));
        let mut text = format!("{prompt}{start}").trim().to_owned();
        if self.is_lowercased {
            text = text.to_lowercase();
        }
        if let Some(normalizer) = &self.normalizer {
            text = normalizer.apply(text);
        }
        let encodings = self.vocabulary.encode(text, &self.options).wait().map_err(ModelError::run)?;
        match encodings.first() {
            Some(encoding) if !encoding.ids().is_empty() => Ok(encoding.ids().to_vec()),
            _ => Err(ModelError::run("its tokenizer gave no tokens")),
        }
    }
}
