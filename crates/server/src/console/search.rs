//! Searching as oneself, and as another reader.

use askama::Template;
use scopewell_scope::{PageUri, Tool};
use scopewell_store::User;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Frame, Shown, Visit, html, sentence};
use crate::admin::{Empty, ListedKey, Operation, Rejection, Viewer};
use crate::docs;
use crate::mcp::Failure;

const CHOICES_SHOWN: usize = 1000;

#[derive(Template)]
#[template(path = "search.html")]
struct Search<'a> {
    frame: Frame,
    query: &'a str,
    found: Option<Result<Found, String>>,
}

#[derive(Template)]
#[template(path = "view_as.html")]
struct ViewAs<'a> {
    frame: Frame,
    /// The value and the name of each reader that can be chosen.
    readers: Vec<(String, String)>,
    browser: &'a super::Browser<'a>,
    found: Option<Result<Found, String>>,
    explained: Option<Result<Explanation, &'static str>>,
}

#[derive(Deserialize)]
struct Found {
    results: Vec<Hit>,
    #[serde(default)]
    notes: Vec<String>,
}

#[derive(Deserialize)]
struct Hit {
    uri: PageUri,
    title: String,
    section: Option<String>,
    snippet: String,
}

#[derive(Deserialize)]
struct Explanation {
    opens: bool,
    reasons: Vec<Reason>,
}

#[derive(Deserialize)]
struct Reason {
    met: bool,
    text: String,
}

pub(super) async fn own(visit: &mut Visit<'_>) -> Shown {
    let (query, mut found) = (visit.browser.text("query"), None);
    if !query.is_empty() {
        let (arguments, target) =
            (json!({"query": query, "limit": 10}), visit.desk.admitted.node.store.keyed_hash(query));
        let result = visit.desk.read(Tool::SearchPages, target, |reading| docs::search(reading, &arguments)).await?;
        found = Some(result.and_then(|result| serde_json::from_value(result).map_err(|error| error.to_string())));
    }
    html(&Search { frame: visit.frame.clone(), query, found })
}

pub(super) async fn as_another(visit: &mut Visit<'_>) -> Shown {
    let browser = visit.browser;
    let viewer = match browser.text("as").split_once(':') {
        Some(("key", id)) => Viewer::Key(id.to_owned()),
        Some(("user", name)) if let Ok(name) = name.parse() => Viewer::User(name),
        _ if browser.text("as") == "member" => Viewer::Member,
        _ if matches!(browser.text("as"), "" | "anonymous") => Viewer::Anonymous,
        _ => return Err(Rejection::new(400, "that names no reader", "choose one from the list")),
    };
    let keys: Vec<ListedKey> = visit.ask(Operation::Keys(Empty {}), "/keys").await?;
    let users: Vec<User> = visit.ask(Operation::Users(Empty {}), "/users").await?;
    let keys = keys
        .iter()
        .map(|ListedKey { key, .. }| (format!("key:{}", key.id), format!("Key of {} ({})", key.user, key.id)));
    let users = users.iter().map(|user| (format!("user:{}", user.name), format!("User {}", user.name)));
    let general = [("anonymous", "Anyone, with no credential"), ("member", "A member in no group")];
    let mut readers = Vec::from_iter(general.map(|(value, name)| (value.to_owned(), name.to_owned())));
    readers.extend(
        users
            .chain(keys)
            .enumerate()
            .filter(|(number, (value, _))| *number < CHOICES_SHOWN || value == browser.text("as"))
            .map(|(_, reader)| reader),
    );

    let mut found = None;
    if let Some(query) = browser.field("query") {
        let named = ["project", "version", "language"].map(|name| (name, Value::from(browser.field(name))));
        let arguments = named.into_iter().chain([("query", query.into()), ("limit", 10.into())]).collect();
        found = Some(match visit.desk.operate(Operation::Search { arguments, viewer: viewer.clone() }).await {
            Ok(result) => Ok(serde_json::from_value(result).map_err(Failure::internal)?),
            Err(rejection) if rejection.status == 400 => Err(sentence(&rejection.problem.message)),
            Err(rejection) => return Err(rejection),
        });
    }
    let explained = match browser.field("uri").map(page_named) {
        Some(Some(uri)) => Some(Ok(visit.ask(Operation::Explain { uri, viewer }, "").await?)),
        Some(None) => Some(Err("That is not a page's address. Write it as docs://project/version/language/path.")),
        None => None,
    };
    html(&ViewAs { frame: visit.frame.clone(), readers, browser, found, explained })
}

/// By its URI, or by its reader page's address.
pub(super) fn page_named(text: &str) -> Option<PageUri> {
    let place = text.strip_prefix("docs://").or_else(|| Some(text.split_once("/read/")?.1))?;
    format!("docs://{}", place.split('#').next()?).parse().ok()
}
