//! Reads every page of every list.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use scopewell_client::{Answer, ClientError, Connection, HeaderMap, Target};
use scopewell_mcp::{Era, Section};
use serde_json::{Value, json};

use crate::Catalogue;

/// For one message from a server that is being captured.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

const LIST_TIME: Duration = Duration::from_secs(30);
const MAX_PAGES: usize = 2000;
const MAX_LIST_BYTES: usize = 64 << 20;
const METHOD_NOT_FOUND: i64 = -32601;

impl Catalogue {
    /// Connects, captures and closes again. It also gives the era that the server spoke.
    pub async fn fetch(
        target: &Target,
        offered: &BTreeSet<String>,
        headers: &HeaderMap,
    ) -> Result<(Self, Era), ClientError> {
        let connection = Connection::open(target, Self::capabilities_for(offered), headers).await?;
        let catalogue = Self::capture(&connection, offered.clone(), headers).await;
        connection.close(headers).await;
        Ok((catalogue?, connection.era))
    }

    /// A list is asked for even if the server does not declare it, since a client might ask too.
    pub async fn capture(
        connection: &Connection,
        offered: BTreeSet<String>,
        headers: &HeaderMap,
    ) -> Result<Self, ClientError> {
        let declared = Self::new(connection.hello.clone(), offered.clone(), Default::default());
        let mut lists: [Vec<Value>; 4] = Default::default();
        for (section, list) in Section::ALL.into_iter().zip(&mut lists) {
            let is_declared = declared.offers(section.method().split('/').next().unwrap_or_default());
            let within = if is_declared { LIST_TIME } else { LIST_TIME / 10 };
            *list =
                match list_all(section, |params| connection.request(section.method(), params, headers, within)).await {
                    Err(ClientError::Protocol(_) | ClientError::TooSlow(_)) if !is_declared => Vec::new(),
                    listed => listed?,
                };
        }
        Ok(Self::new(connection.hello.clone(), offered, lists))
    }

    /// Client capabilities as MCP spells them.
    pub fn capabilities_for(offered: &BTreeSet<String>) -> Value {
        offered.iter().map(|name| (name.clone(), json!({}))).collect()
    }
}

/// A list that cannot be read to its end is an error, never a shorter list.
pub async fn list_all<F: Future<Output = Result<Answer, ClientError>>>(
    section: Section,
    ask: impl Fn(Value) -> F,
) -> Result<Vec<Value>, ClientError> {
    let (mut items, mut cursors, mut params, mut bytes) = (Vec::new(), HashSet::new(), json!({}), 0);
    loop {
        let answer = ask(params).await?;
        if cursors.is_empty() && answer.error_code() == Some(METHOD_NOT_FOUND) {
            return Ok(items);
        }
        let mut page = answer.into_result(section.method())?;
        bytes += page.to_string().len();
        let wrong = |what: &str| Err(ClientError::Protocol(format!("{} {what}", section.method())));
        match page.get_mut(section.field()).map(Value::take) {
            Some(Value::Array(more)) => items.extend(more),
            _ => return wrong("gave no list"),
        }
        match page.get("nextCursor").and_then(Value::as_str) {
            None => return Ok(items),
            Some(cursor)
                if cursors.insert(cursor.to_owned()) && cursors.len() < MAX_PAGES && bytes < MAX_LIST_BYTES =>
            {
                params = json!({"cursor": cursor})
            }
            Some(_) => {
                return wrong(&format!(
                    "goes round in a loop, or past {MAX_PAGES} pages or {} MiB",
                    MAX_LIST_BYTES >> 20
                ));
            }
        }
    }
}
