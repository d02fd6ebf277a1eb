//! What the small files of a sentence-transformers folder say. Whatever would need other arithmetic is refused.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::ModelError;
use crate::folder::Folder;

const CONFIG: &str = "config.json";
const MODULES: &str = "modules.json";
const INPUT: &str = "sentence_bert_config.json";
const PROMPTS: &str = "config_sentence_transformers.json";

/// Attention costs the square of this, so a longer limit is not followed.
const MAX_TOKENS: usize = 512;
const MIN_TOKENS: usize = 8;
const MAX_WIDTH: usize = 4096;

/// All that decides a vector, apart from the weights and the tokenizer.
#[derive(Serialize)]
pub(crate) struct Settings {
    pub(crate) shape: Shape,
    /// RoBERTa numbers its positions from after the padding token.
    pub(crate) first_position: usize,
    pub(crate) max_tokens: usize,
    pub(crate) is_lowercased: bool,
    pub(crate) pooling: Pooling,
    pub(crate) query_prompt: String,
    pub(crate) passage_prompt: String,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Shape {
    pub(crate) hidden_size: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) layer_norm_eps: f32,
    max_position_embeddings: usize,
}

/// How the vectors of a text's tokens become one.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub(crate) enum Pooling {
    FirstToken,
    Mean,
}

#[derive(Deserialize)]
struct Architecture {
    model_type: String,
    hidden_act: Option<String>,
    position_embedding_type: Option<String>,
    pad_token_id: Option<u16>,
    #[serde(default)]
    is_decoder: bool,
    /// Names code of the model's own, which may do anything.
    auto_map: Option<Value>,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

#[derive(Default, Deserialize)]
struct Input {
    max_seq_length: Option<usize>,
    #[serde(default)]
    do_lower_case: bool,
}

#[derive(Default, Deserialize)]
struct Prompts {
    #[serde(default)]
    prompts: BTreeMap<String, String>,
    default_prompt_name: Option<String>,
    similarity_fn_name: Option<String>,
}

impl Settings {
    pub(crate) fn read(folder: &Folder) -> Result<Self, ModelError> {
        let architecture: Architecture = folder.settings(CONFIG)?;
        let first_position = architecture.first_position().map_err(|reason| folder.error(CONFIG, reason))?;
        let shape: Shape = folder.settings(CONFIG)?;
        if !shape.is_possible() {
            return Err(folder.error(CONFIG, "its sizes are not those of an encoder"));
        }

        let input: Input = if folder.has(INPUT) { folder.settings(INPUT)? } else { Input::default() };
        let positions = shape.max_position_embeddings.saturating_sub(first_position);
        let max_tokens = input.max_seq_length.unwrap_or(MAX_TOKENS).min(MAX_TOKENS).min(positions);
        if max_tokens < MIN_TOKENS {
            return Err(folder.error(INPUT, format!("a limit of {max_tokens} tokens leaves no room for a text")));
        }

        let prompts: Prompts = if folder.has(PROMPTS) { folder.settings(PROMPTS)? } else { Prompts::default() };
        if let Some(similarity) = prompts.similarity_fn_name.as_ref().filter(|name| *name != "cosine") {
            return Err(folder.error(PROMPTS, format!("the similarity `{similarity}` is not supported, only `cosine`")));
        }
        let query_prompt = prompts.first_of(&["query"]);
        let passage_prompt = prompts.first_of(&["document", "passage", "corpus"]);
        let pooling = read_pooling(folder, !query_prompt.is_empty() || !passage_prompt.is_empty())?;
        let is_lowercased = input.do_lower_case;
        Ok(Self { shape, first_position, max_tokens, is_lowercased, pooling, query_prompt, passage_prompt })
    }
}

impl Architecture {
    fn first_position(&self) -> Result<usize, String> {
        let first_position = match self.model_type.as_str() {
            "bert" => 0,
            "xlm-roberta" => usize::from(self.pad_token_id.unwrap_or(1)) + 1,
            other => return Err(format!("the architecture `{other}` is not supported, only `bert` and `xlm-roberta`")),
        };
        if let Some(activation) = self.hidden_act.as_ref().filter(|name| *name != "gelu") {
            return Err(format!("the activation `{activation}` is not supported, only `gelu`"));
        }
        if let Some(positions) = self.position_embedding_type.as_ref().filter(|name| *name != "absolute") {
            return Err(format!("`{positions}` positions are not supported, only `absolute` ones"));
        }
        if self.is_decoder || self.auto_map.is_some() {
            return Err("a decoder, or a model with code of its own, is not supported".to_owned());
        }
        Ok(first_position)
    }
}

impl Shape {
    fn is_possible(&self) -> bool {
        (1..=MAX_WIDTH).contains(&self.hidden_size)
            && (1..=4 * MAX_WIDTH).contains(&self.intermediate_size)
            && self.hidden_size.is_multiple_of(self.num_attention_heads)
            && self.num_hidden_layers > 0
    }
}

impl Prompts {
    fn first_of(&self, names: &[&str]) -> String {
        let names = names.iter().copied().chain(self.default_prompt_name.as_deref());
        let mut prompts = names.filter_map(|name| self.prompts.get(name));
        prompts.find(|prompt| !prompt.is_empty()).cloned().unwrap_or_default()
    }
}

fn read_pooling(folder: &Folder, has_prompts: bool) -> Result<Pooling, ModelError> {
    let modules: Vec<Module> = folder.settings(MODULES)?;
    let steps: Vec<(&str, &str)> = modules.iter().map(|module| (module.name(), module.path.as_str())).collect();
    let file = match steps.as_slice() {
        [("Transformer", ""), ("Pooling", path)] | [("Transformer", ""), ("Pooling", path), ("Normalize", _)] => {
            format!("{path}/config.json")
        }
        _ => {
            let found = modules.iter().map(Module::name).collect::<Vec<_>>().join(", ");
            let supported = "a Transformer in the folder itself, then Pooling, and perhaps Normalize";
            return Err(folder.error(MODULES, format!("its modules are {found}; only {supported} is supported")));
        }
    };

    let config: BTreeMap<String, Value> = folder.settings(&file)?;
    let switched_on = config.iter().filter(|(_, value)| **value == true);
    let mut modes: Vec<&str> = switched_on.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).collect();
    modes.extend(config.get("pooling_mode").and_then(Value::as_str));
    let leaves_prompt_out = has_prompts && config.get("include_prompt") == Some(&Value::Bool(false));
    match modes.as_slice() {
        _ if leaves_prompt_out => Err(folder.error(&file, "pooling that leaves the prompt out is not supported")),
        ["cls_token" | "cls"] => Ok(Pooling::FirstToken),
        ["mean_tokens" | "mean"] => Ok(Pooling::Mean),
        _ => Err(folder.error(&file, "only pooling at the first token or by the mean is supported")),
    }
}

impl Module {
    /// The class's own name, if it is one of sentence-transformers'.
    fn name(&self) -> &str {
        match self.class.rsplit_once('.') {
            Some((package, name)) if package.starts_with("sentence_transformers.") => name,
            _ => &self.class,
        }
    }
}
