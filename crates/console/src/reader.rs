//! A page for a person, by the same decision as `get_page`.

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;
use scopewell_admin::Rejection;
use scopewell_docs::{Reading, read_image};
use scopewell_gate::Failure;
use scopewell_page::markdown::Heading;
use scopewell_scope::{PageUri, Tool};
use scopewell_store::Outcome;

use crate::frame::Frame;
use crate::markdown;
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;

const RIGHT_TO_LEFT: [&str; 10] = ["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"];

#[derive(Template)]
#[template(path = "reader.html")]
struct Reader {
    frame: Frame,
    /// Where the pages' addresses begin.
    read_root: String,
    uri: PageUri,
    title: String,
    has_own_title: bool,
    outline: Vec<Heading>,
    body: String,
    translations: Vec<PageUri>,
}

pub(crate) async fn page(request: &mut ScreenRequest<'_>) -> Shown {
    let text = request.browser.path.replacen("/read/", "docs://", 1);
    let frame = request.frame.clone();
    let uri = text.parse::<PageUri>().map_err(|_| Failure::NoSuchPage(Outcome::Invalid));
    let target = if uri.is_ok() { text } else { request.browser.console.gate.store.keyed_hash(&text) };
    let read_root = format!(
        "{}{}/read/",
        frame.root,
        request.browser.tenant.as_ref().map(|tenant| format!("/t/{tenant}")).unwrap_or_default()
    );
    let shown = request.admin.read(Tool::GetPage, target, |reading| {
        let uri = uri.clone()?;
        Ok(match read_image(reading, &uri)? {
            Some((media_type, bytes)) => Ok(([(header::CONTENT_TYPE, media_type)], bytes).into_response()),
            None => html(&Reader::of(reading, uri, &frame, &read_root)?),
        })
    });
    shown.await.map_err(|failure| match failure {
        Failure::NoSuchPage(_) => {
            Rejection::new(404, "you have no page at this address", "it may have moved, or it may be for other readers")
        }
        other => other.into(),
    })?
}

impl Reader {
    fn of(reading: &mut Reading<'_>, uri: PageUri, frame: &Frame, read_root: &str) -> Result<Self, Failure> {
        let access = reading.page_access()?;
        let (scope, page) = reading.with_page(access, &uri, |scope, page| Ok((scope.clone(), page.clone())))?;
        let body = markdown::render(&page, &uri, &reading.links_of(&scope, &page)?, read_root)?;
        let siblings =
            access.scopes().filter(|scope| (scope.project(), scope.version()) == (&uri.project, &uri.version));
        let mut translations = Vec::new();
        for other in siblings.map(|scope| scope.uri(&uri.path)) {
            translations.extend(reading.opens(&other)?.then_some(other));
        }
        Ok(Self {
            has_own_title: page.headings.first().is_some_and(|first| first.level == 1),
            outline: page.headings.into_iter().filter(|heading| (2..=3).contains(&heading.level)).collect(),
            title: page.title,
            frame: frame.clone(),
            read_root: read_root.to_owned(),
            uri,
            body,
            translations,
        })
    }

    fn direction(&self) -> &'static str {
        if RIGHT_TO_LEFT.contains(&self.uri.language.primary()) { "rtl" } else { "ltr" }
    }
}
