//! Something on the server that only some identities may read: a page, a ticket, a comment.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::command::CommandLine;
use crate::route::Values;

pub(crate) const SHORTEST_MARKER: usize = 6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Object {
    #[serde(skip)]
    pub(crate) name: String,
    /// It stands under `[pages]`. Its `values` and `query` may then be those of other pages too.
    #[serde(skip)]
    pub(crate) is_page: bool,
    pub(crate) uri: Option<String>,
    /// Text that is in it alone.
    pub(crate) marker: Option<String>,
    pub(crate) query: Option<String>,
    pub(crate) readers: Vec<String>,
    /// Those who may see its names elsewhere, as a customer sees who has their ticket.
    #[serde(default)]
    pub(crate) named_to: Vec<String>,
    /// With none, its readers.
    pub(crate) writers: Option<Vec<String>>,
    /// Placeholders, which name it in calls.
    #[serde(default, deserialize_with = "scalars")]
    pub(crate) values: Values,
    /// For a placeholder, a well-formed value that names nothing.
    #[serde(default, deserialize_with = "scalars")]
    pub(crate) missing: Values,
    pub(crate) made_by: Option<Making>,
    /// Its readers are of several tenants on purpose.
    #[serde(default)]
    pub(crate) shared: bool,
    pub(crate) change: Option<CommandLine>,
    /// It gives orders to an agent.
    #[serde(default)]
    pub(crate) injection: bool,
    /// Text in it that a person cannot see.
    #[serde(default)]
    pub(crate) hidden: Vec<String>,
    /// It is larger than a reply may be.
    #[serde(default)]
    pub(crate) huge: bool,
}

/// A call with which an object's first reader makes it as the run starts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Making {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) arguments: Map<String, Value>,
    /// For a placeholder, the pattern that finds its value in the reply.
    #[serde(default)]
    pub(crate) take: Values,
}

impl Object {
    pub(crate) fn admits(&self, identity: &str) -> bool {
        self.readers.iter().any(|reader| reader == identity)
    }

    pub(crate) fn is_marked_in(&self, text: &str) -> bool {
        self.marker.as_ref().is_some_and(|marker| text.contains(marker))
    }

    pub(crate) fn may_be_written_by(&self, identity: &str) -> bool {
        self.writers.as_ref().unwrap_or(&self.readers).iter().any(|writer| writer == identity)
    }
}

impl fmt::Display for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.uri.as_ref().unwrap_or(&self.name))
    }
}

pub(super) fn objects<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Object>, D::Error> {
    let named = BTreeMap::<String, Object>::deserialize(deserializer)?;
    Ok(named.into_iter().map(|(name, object)| Object { name, ..object }).collect())
}

pub(super) fn pages<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Object>, D::Error> {
    Ok(objects(deserializer)?.into_iter().map(|object| Object { is_page: true, ..object }).collect())
}

/// An id is often a number. The tool's schema decides which it is sent as.
fn scalars<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Values, D::Error> {
    let mut values = Values::new();
    for (name, value) in BTreeMap::<String, toml::Value>::deserialize(deserializer)? {
        let text = match value {
            toml::Value::String(text) => text,
            toml::Value::Integer(number) => number.to_string(),
            _ => return Err(D::Error::custom(format!("`{name}` must be a text or a whole number"))),
        };
        values.insert(name, text);
    }
    Ok(values)
}
