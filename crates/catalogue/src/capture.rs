//! Reads every page of every list.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use scopewell_client::{Answer, ClientError, Connection, HeaderMap, Target};
use scopewell_mcp::{Era, Section};
use serde_json::{Value, json};

use crate::{Catalogue, digest_of};

/// For one message from a server that is being captured.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

const LIST_TIME: Duration = Duration::from_secs(30);
const MAX_PAGES: usize = 2000;
const MAX_LIST_BYTES: usize = 64 << 20;
const METHOD_NOT_FOUND: i64 = -32601;

crate::patterns! {
    UNIMPLEMENTED = r"(?i)not implemented|unimplemented|JSON RPC not handled|(?:unknown|unsupported) method|method not (?:found|supported)";
}

impl Catalogue {
    /// Connects, captures and closes again. It also gives the era that the server spoke.
    ///
    /// It tries first the `era` of an earlier catalogue of this server.
    pub async fn fetch(
        target: &Target,
        era: Option<Era>,
        offered: &BTreeSet<String>,
        headers: &HeaderMap,
    ) -> Result<(Self, Era), ClientError> {
        let connection = Connection::open_expecting(target, era, Self::capabilities_for(offered), headers).await?;
        let captured = Self::capture(&connection, offered.clone(), headers).await;
        connection.close(headers).await;
        let mut catalogue = captured?;
        catalogue.era = Some(connection.era);
        Ok((catalogue, connection.era))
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

/// Each item once. A list that cannot be read to its end is an error, never a shorter list.
pub async fn list_all<F: Future<Output = Result<Answer, ClientError>>>(
    section: Section,
    ask: impl Fn(Value) -> F,
) -> Result<Vec<Value>, ClientError> {
    let wrong = |what: &str| Err(ClientError::Protocol(format!("{} {what}", section.method())));
    let mut items = Vec::new();
    let mut digests = HashSet::new();
    let mut cursors = HashSet::new();
    let mut cursor = Value::Null;
    let mut bytes = 0;
    for _ in 0..MAX_PAGES {
        let answer = ask(if cursor.is_null() { json!({}) } else { json!({"cursor": cursor}) }).await?;
        // MCP makes an empty cursor a real one, but many servers end a list with it, and then refuse it or begin again.
        let may_have_ended = cursor == "";
        let is_refused = answer.error_code().is_some() && matches!(answer.status, 200 | 400);
        if (cursor.is_null() && is_unimplemented(&answer)) || (may_have_ended && is_refused) {
            return Ok(items);
        }
        let mut page = answer.into_result(section.method())?;
        bytes += page.to_string().len();
        let more = match page.as_object_mut().map(|page| page.remove(section.field()).unwrap_or_default()) {
            Some(Value::Array(more)) => more,
            // Go writes an empty list as null, or leaves it out.
            Some(Value::Null) => Vec::new(),
            _ => return wrong("gave no list"),
        };
        if may_have_ended && !has_new_name(section, &more, &items) {
            return Ok(items);
        }
        items.extend(more.into_iter().filter(|item| digests.insert(digest_of(item))));
        cursor = page.get_mut("nextCursor").map(Value::take).unwrap_or_default();
        if cursor.is_null() || cursor == false {
            return Ok(items);
        }
        if bytes >= MAX_LIST_BYTES || (cursor != "" && !cursors.insert(cursor.to_string())) {
            break;
        }
    }
    wrong(&format!("goes round in a loop, or past {MAX_PAGES} pages or {} MiB", MAX_LIST_BYTES >> 20))
}

/// Not every server says so with JSON-RPC's code, or in JSON.
fn is_unimplemented(answer: &Answer) -> bool {
    let said = answer.message.pointer("/error/message").unwrap_or(&answer.message).as_str().unwrap_or_default();
    answer.error_code() == Some(METHOD_NOT_FOUND)
        || (!matches!(answer.status, 401 | 403) && UNIMPLEMENTED.is_match(said))
}

fn has_new_name(section: Section, page: &[Value], known: &[Value]) -> bool {
    let names: HashSet<_> = known.iter().map(|item| section.name_of(item)).collect();
    page.iter().any(|item| !names.contains(section.name_of(item)))
}
