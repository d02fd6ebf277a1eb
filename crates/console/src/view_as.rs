//! Searching as another reader, and why a page is or is not theirs.

use std::collections::BTreeSet;

use askama::Template;
use scopewell_admin::Rejection;
use scopewell_admin::keys::{KeyQuery, ListedKey};
use scopewell_admin::releases::ListProjects;
use scopewell_admin::users::UserQuery;
use scopewell_admin::view::{
    CredentialKind, Credentials, Explain, HeldCredential, Opens, PageExplanation, Search, Viewer,
};
use scopewell_docs::{SearchHit, SearchResults, ToolOutput};
use scopewell_page::markdown::{one_line, plain_text};
use scopewell_scope::{KeyId, KeyStatus};
use scopewell_store::PageRequest;
use serde_json::Value;
use url::form_urlencoded::Serializer;

use crate::browser::Browser;
use crate::frame::Frame;
use crate::narrowing::{choices, page_named};
use crate::render::{Shown, html, prose};
use crate::screen::ScreenRequest;

const MAX_QUOTED_CHARS: usize = 300;

#[derive(Template)]
#[template(path = "view_as.html")]
struct ViewAs<'a> {
    frame: Frame,
    browser: &'a Browser,
    /// The value and the name of each reader that can be chosen.
    readers: Vec<(String, String)>,
    projects: Vec<String>,
    /// Newest first.
    versions: Vec<String>,
    languages: Vec<String>,
    /// If the reader is a user.
    credentials: Option<Credentials>,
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
    let readers = readers(request).await?;

    let mut credentials = None;
    let mut searcher = viewer.clone();
    if let Viewer::User(name) = &viewer {
        let own = Credentials::of(name, &mut request.admin).await?;
        if let Some(credential) = searching_with(&own, browser) {
            searcher = credential.viewer(name);
        }
        credentials = Some(own);
    }
    let found = match browser.field("query") {
        Some(query) => Some(search(request, query, searcher).await?),
        None => None,
    };
    let explained = match browser.field("uri").map(page_named) {
        Some(Some(uri)) => Some(Ok(request.ask(Explain { uri, viewer }).await?)),
        Some(None) => Some(Err("That is not a page's address. Write it as docs://project/version/language/path.")),
        None => None,
    };

    let published = request.ask(ListProjects {}).await?.projects;
    let editions = || published.iter().flat_map(|project| &project.editions);
    let versions = BTreeSet::from_iter(editions().map(|edition| &edition.version));
    let languages = BTreeSet::from_iter(editions().map(|edition| &edition.language));
    html(&ViewAs {
        frame: request.frame.clone(),
        projects: choices(published.iter().map(|project| &project.name), browser.field("project")),
        versions: choices(versions.into_iter().rev(), browser.field("version")),
        languages: choices(languages, browser.field("language")),
        browser,
        readers,
        credentials,
        found,
        explained,
    })
}

/// The first users and the newest keys. Access links here for any other.
async fn readers(request: &mut ScreenRequest<'_>) -> Result<Vec<(String, String)>, Rejection> {
    let limit = PageRequest::USUAL_LIMIT;
    let general = [("anonymous", "Anyone, with no credential"), ("member", "A member in no group")];
    let mut readers = Vec::from_iter(general.map(|(value, name)| (value.to_owned(), name.to_owned())));
    for user in request.ask(UserQuery { limit, ..UserQuery::default() }).await?.users {
        readers.push((format!("user:{}", user.name), format!("User {}", user.name)));
    }
    let keys = request.ask(KeyQuery { limit, newest_first: true, ..KeyQuery::default() }).await?.keys;
    for ListedKey { key, status, .. } in keys {
        let mut name = format!("{} of {}", key.id, key.user);
        if status != KeyStatus::Active {
            name = format!("({}) {name}", status.as_str().replace('_', " "));
        }
        readers.push((format!("key:{}", key.id), name));
    }
    if let Some(chosen) = request.browser.field("as")
        && !readers.iter().any(|(value, _)| value == chosen)
    {
        readers.push((chosen.to_owned(), chosen.to_owned()));
    }
    Ok(readers)
}

/// An agent presents one credential, so a search is made with one: the one that was chosen, or else the first.
fn searching_with<'a>(credentials: &'a Credentials, browser: &Browser) -> Option<&'a HeldCredential> {
    let chosen = credentials.held.iter().find(|credential| credential.id == browser.text("with"));
    chosen.or(credentials.held.first())
}

/// The hits, or why that reader would be refused.
async fn search(
    request: &mut ScreenRequest<'_>,
    query: &str,
    viewer: Viewer,
) -> Result<Result<Found, String>, Rejection> {
    let named = ["project", "version", "language"].map(|name| (name, Value::from(request.browser.field(name))));
    let arguments = named.into_iter().chain([("query", query.into()), ("limit", 10.into())]).collect();
    match request.ask(Search { arguments, viewer }).await {
        Ok(found) => Ok(Ok(found)),
        Err(rejection) if rejection.status == 400 => Ok(Err(rejection.problem.message)),
        Err(rejection) => Err(rejection),
    }
}

/// The passage that their agent gets. A snippet has lost its lines, so not all of its markup can be told from words.
fn words_of(hit: &SearchHit) -> String {
    let passage = hit.passage.as_ref().filter(|passage| !passage.is_empty()).unwrap_or(&hit.snippet);
    let rest = match passage.split_once('\n') {
        Some((heading, rest)) if plain_text(heading) == hit.title => rest,
        _ => passage,
    };
    one_line(&plain_text(rest), MAX_QUOTED_CHARS)
}

fn kind_of(credential: &HeldCredential) -> &'static str {
    match credential.kind {
        CredentialKind::Key => "Key",
        CredentialKind::Invitation => "Unaccepted invitation",
        CredentialKind::Passkey => "Passkey",
        CredentialKind::Provider => "Sign-in at",
    }
}

/// The style of the answer about a page, and its words.
fn verdict(explanation: &PageExplanation) -> (&'static str, String) {
    let Some(credentials) = &explanation.credentials else {
        return if explanation.opens {
            ("good", "Yes, it opens for them.".to_owned())
        } else {
            ("bad", "No. To them it looks like a page that does not exist.".to_owned())
        };
    };
    let all = credentials.len();
    let opening = Vec::from_iter(credentials.iter().filter(|one| one.opens == Opens::Yes));
    let depends = credentials.iter().any(|one| one.opens == Opens::DependsOnToken);
    let (style, words) = match opening.len() {
        0 if depends => ("warn", "That depends on the projects and groups that their identity provider gives them."),
        0 if explanation.has_more_credentials => ("warn", "Not with any credential below. They have older keys too."),
        0 if all == 0 => ("bad", "No. They have no working key, and no sign-in at an identity provider."),
        0 if all == 1 => ("bad", "No. Their only credential does not open it."),
        0 => ("bad", "No. None of their credentials opens it."),
        _ if opening.iter().all(|one| one.credential.kind == CredentialKind::Invitation) => {
            ("warn", "Not yet. It will open once they accept their invitation.")
        }
        some if some < all => return ("warn", format!("Only with {some} of these {all} credentials.")),
        _ if explanation.has_more_credentials => ("good", "Yes, with each credential below. They have older keys too."),
        _ => ("good", "Yes, it opens for them."),
    };
    (style, words.to_owned())
}

impl ViewAs<'_> {
    /// This screen's query without the page to explain.
    fn search_query(&self) -> String {
        let kept = self.browser.fields.iter().filter(|(name, _)| name != "uri");
        Serializer::new(String::new()).extend_pairs(kept).finish()
    }
}
