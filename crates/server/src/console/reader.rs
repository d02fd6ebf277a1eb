//! A page for a person, by the same decision as `get_page`.

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;
use scopewell_page::markdown::Heading;
use scopewell_scope::{PageUri, Tool};
use scopewell_store::Outcome;

use super::{Frame, Shown, Visit, html, markdown};
use crate::admin::Rejection;
use crate::docs::{self, Reading};
use crate::mcp::Failure;

const RIGHT_TO_LEFT: [&str; 10] = ["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"];

#[derive(Template)]
#[template(path = "reader.html")]
struct Reader {
    frame: Frame,
    /// Where the pages' addresses begin.
    shelf: String,
    uri: PageUri,
    title: String,
    has_own_title: bool,
    outline: Vec<Heading>,
    body: String,
    translations: Vec<PageUri>,
}

pub(super) async fn page(visit: &mut Visit<'_>, place: &str) -> Shown {
    let (text, frame) = (format!("docs://{place}"), visit.frame.clone());
    let uri = text.parse::<PageUri>().map_err(|_| Failure::NoSuchPage(Outcome::Invalid));
    let target = if uri.is_ok() { text } else { visit.desk.admitted.node.store.keyed_hash(&text) };
    let shelf = format!(
        "{}{}/read/",
        frame.root,
        visit.browser.tenant.as_ref().map(|tenant| format!("/t/{tenant}")).unwrap_or_default()
    );
    let shown = visit.desk.read(Tool::GetPage, target, |reading| {
        let uri = uri.clone()?;
        Ok(match docs::read_image(reading, &uri)? {
            Some((media_type, bytes)) => Ok(([(header::CONTENT_TYPE, media_type)], bytes).into_response()),
            None => html(&Reader::of(reading, uri, &frame, &shelf)?),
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
    fn of(reading: &mut Reading<'_>, uri: PageUri, frame: &Frame, shelf: &str) -> Result<Self, Failure> {
        let access = reading.access(Tool::GetPage).ok_or(Failure::NoSuchPage(Outcome::Denied))?;
        let (scope, page) =
            reading.with_page(access, &uri, |scope, page| Ok::<_, Failure>((scope.clone(), page.clone())))?;
        let body = markdown::render(&page, &reading.open(scope)?, shelf);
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
            shelf: shelf.to_owned(),
            uri,
            body,
            translations,
        })
    }

    fn direction(&self) -> &'static str {
        if RIGHT_TO_LEFT.contains(&self.uri.language.primary()) { "rtl" } else { "ltr" }
    }
}
