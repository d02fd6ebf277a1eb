//! Each project's sources, and how their syncing stands.

use askama::Template;
use scopewell_admin::SyncState;
use scopewell_admin::sources::{ListSources, SourceRecord};
use scopewell_page::invisible::reveal;
use scopewell_scope::Visibility;

use crate::frame::Frame;
use crate::render::{Shown, html, listed, minute, prose};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "sources.html")]
struct Sources {
    frame: Frame,
    sources: Vec<SourceRecord>,
}

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let mut sources = request.ask(ListSources { project: None }).await?.sources;
    sources.sort_by_key(|source| !source.needs_attention());
    html(&Sources { sources, frame: request.frame.clone() })
}

fn ceiling(source: &SourceRecord) -> String {
    match source.visibility {
        Visibility::Mixed if source.groups.is_empty() => "members, or anyone for a page marked as public".to_owned(),
        Visibility::Public if source.groups.is_empty() => "anyone".to_owned(),
        _ => source.shown_ceiling(),
    }
}
