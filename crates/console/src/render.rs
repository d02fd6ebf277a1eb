//! Responses, and the words that templates put values in.

use askama::Template;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use scopewell_admin::Rejection;
use scopewell_gate::Failure;

pub(crate) type Shown = Result<Response, Rejection>;

pub(crate) fn html(page: &impl Template) -> Shown {
    Ok(axum::response::Html(page.render().map_err(Failure::internal)?).into_response())
}

pub(crate) fn download(name: &str, media_type: &str, bytes: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], bytes).into_response()
}

pub(crate) fn minute(time: &jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M").to_string()
}

pub(crate) fn listed<T: ToString>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}

/// An operation's cause and help are written to follow `error:` and `help:`.
pub(crate) fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain((!text.ends_with('.')).then_some('.')).collect()
}
