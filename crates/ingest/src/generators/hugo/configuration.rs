//! Hugo's configuration for production, as one table whose keys are in lower case.

use scopewell_page::paths;
use serde_json::{Map, Value, json};

use crate::error::IngestError;
use crate::generators::survey::{Survey, merge, one_or_many, text_at};

#[rustfmt::skip]
const NAMES: [&str; 8] = [
    "hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config.toml", "config.yaml", "config.yml", "config.json",
];

pub(super) fn is_data(file: &str) -> bool {
    matches!(&*paths::extension(file), "toml" | "yaml" | "yml" | "json")
}

/// With the name of its main file, if it has any.
pub(super) fn read(survey: &Survey<'_>) -> Result<(Option<String>, Value), IngestError> {
    let mut main = survey.first_of(&NAMES);
    let mut config = main.as_ref().map(|file| survey.data(file)).transpose()?.map(lower_keys).unwrap_or_default();
    let folders = ["config/_default/", "config/production/"].map(|folder| survey.path(folder));
    for file in folders.iter().flat_map(|folder| survey.tree.under(folder)).filter(|file| is_data(file)) {
        let data = lower_keys(survey.data(file)?);
        let name = paths::without_extension(paths::split(file).1).to_lowercase();
        let (key, language) = name.split_once('.').map_or((&*name, None), |(key, language)| (key, Some(language)));
        let data = match key {
            _ if data.is_null() => continue,
            "hugo" | "config" => {
                main.get_or_insert_with(|| file.to_owned());
                data
            }
            "languages" if language.is_some() => data,
            _ => json!({key: data.get(key).unwrap_or(&data)}),
        };
        merge(&mut config, language.map_or_else(|| data.clone(), |language| json!({"languages": {language: data}})));
    }
    Ok((main, config))
}

/// Its key.
pub(super) fn main_language(config: &Value) -> String {
    text_at(config, "/defaultcontentlanguage").unwrap_or("en").to_lowercase()
}

/// The site's own, and each language's with that language as its target.
pub(super) fn cascades(config: &Value) -> Value {
    let mut all = one_or_many(config.get("cascade")).to_vec();
    for (name, language) in config.get("languages").and_then(Value::as_object).into_iter().flatten() {
        for mut cascade in one_or_many(language.get("cascade")).iter().cloned() {
            let key = if cascade.get("_target").is_some() { "_target" } else { "target" };
            merge(&mut cascade, json!({key: {"lang": name}}));
            all.push(cascade);
        }
    }
    all.into()
}

fn lower_keys(data: Value) -> Value {
    match data {
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key.to_lowercase(), lower_keys(value))).collect::<Map<_, _>>().into()
        }
        Value::Array(items) => items.into_iter().map(lower_keys).collect(),
        other => other,
    }
}
