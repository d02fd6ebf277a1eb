use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A flag whose values are the names that a type has in JSON.
pub(crate) fn one_of<T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &[&'static str],
) -> impl TypedValueParser<Value = T> + use<T> {
    PossibleValuesParser::new(names.iter().copied()).try_map(|name| serde_json::from_value(name.to_lowercase().into()))
}
