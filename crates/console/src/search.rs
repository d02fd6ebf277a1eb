//! Searching one's own pages.

use askama::Template;
use scopewell_admin::view::search_refusal;
use scopewell_docs::{SearchResults, ToolOutput, search};
use scopewell_scope::Tool;
use serde_json::json;

use crate::frame::Frame;
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "search.html")]
struct SearchScreen<'a> {
    frame: Frame,
    query: &'a str,
    found: Option<Result<Found, String>>,
}

type Found = ToolOutput<SearchResults>;

pub(crate) async fn own(request: &mut ScreenRequest<'_>) -> Shown {
    let query = request.browser.text("query");
    let mut found = None;
    if !query.is_empty() {
        let arguments = json!({"query": query, "limit": 10, "brief": true});
        let target = request.browser.console.gate.store.keyed_hash(query);
        found = Some(
            match request.admin.read(Tool::SearchPages, target, |reading| search(reading, Some(&arguments))).await {
                Ok(found) => Ok(found),
                Err(failure) => Err(search_refusal(failure)?),
            },
        );
    }
    html(&SearchScreen { frame: request.frame.clone(), query, found })
}
