//! Searching as another reader, and why a page is or is not theirs.

use askama::Template;
use scopewell_admin::Rejection;
use scopewell_admin::keys::{KeyQuery, ListedKey};
use scopewell_admin::users::UserQuery;
use scopewell_admin::view::{Explain, PageExplanation, Search, Viewer};
use scopewell_docs::{SearchResults, ToolOutput};
use scopewell_scope::{KeyId, PageUri};
use scopewell_store::PageRequest;
use serde_json::Value;

use crate::browser::Browser;
use crate::frame::Frame;
use crate::render::{Shown, html, sentence};
use crate::screen::ScreenRequest;

const CHOICES_SHOWN: usize = 1000;

#[derive(Template)]
#[template(path = "view_as.html")]
struct ViewAs<'a> {
    frame: Frame,
    /// The value and the name of each reader that can be chosen.
    readers: Vec<(String, String)>,
    browser: &'a Browser,
    found: Option<Result<Found, String>>,
    explained: Option<Result<PageExplanation, &'static str>>,
}

type Found = ToolOutput<SearchResults>;

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let viewer = match browser.text("as").split_once(':') {
        Some(("key", id)) => Viewer::Key(KeyId(id.to_owned())),
        Some(("user", name)) if let Ok(name) = name.parse() => Viewer::User(name),
        _ if browser.text("as") == "member" => Viewer::Member,
        _ if matches!(browser.text("as"), "" | "anonymous") => Viewer::Anonymous,
        _ => return Err(Rejection::new(400, "that names no reader", "choose one from the list")),
    };
    let limit = PageRequest::USUAL_LIMIT;
    let keys = request.ask(KeyQuery { limit, ..KeyQuery::default() }).await?.keys;
    let users = request.ask(UserQuery { limit, ..UserQuery::default() }).await?.users;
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
        let arguments =
            named.into_iter().chain([("query", query.into()), ("limit", 10.into()), ("brief", true.into())]).collect();
        found = Some(match request.ask(Search { arguments, viewer: viewer.clone() }).await {
            Ok(found) => Ok(found),
            Err(rejection) if rejection.status == 400 => Err(sentence(&rejection.problem.message)),
            Err(rejection) => return Err(rejection),
        });
    }
    let explained = match browser.field("uri").map(page_named) {
        Some(Some(uri)) => Some(Ok(request.ask(Explain { uri, viewer }).await?)),
        Some(None) => Some(Err("That is not a page's address. Write it as docs://project/version/language/path.")),
        None => None,
    };
    html(&ViewAs { frame: request.frame.clone(), readers, browser, found, explained })
}

/// By its URI, or by its reader page's address.
pub(crate) fn page_named(text: &str) -> Option<PageUri> {
    let place = text.strip_prefix("docs://").or_else(|| Some(text.split_once("/read/")?.1))?;
    format!("docs://{}", place.split('#').next()?).parse().ok()
}
