//! Responses, and the words that templates put values in.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use scopewell_admin::Rejection;
use scopewell_gate::Failure;
use scopewell_page::invisible::reveal;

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
    first.chain(letters).chain((!text.ends_with(['.', '?'])).then_some('.')).collect()
}

/// A [`sentence`] in which what stands between backticks is shown as code. All of it stays text.
pub(crate) fn prose(text: &str) -> Prose {
    let mut parts = Vec::new();
    let sentence = sentence(text);
    let mut rest = sentence.as_str();
    while let Some((words, after)) = rest.split_once('`')
        && let Some((code, after)) = after.split_once('`')
    {
        parts.push((words.to_owned(), code.to_owned()));
        rest = after;
    }
    Prose { parts, end: rest.to_owned() }
}

#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for (words, code) in parts %}{{ words }}<code>{{ code }}</code>{% endfor %}{{ end }}"
)]
pub(crate) struct Prose {
    /// Words, and the code that follows them.
    parts: Vec<(String, String)>,
    end: String,
}

/// Its template escapes each part.
impl HtmlSafe for Prose {}

/// A refusal's help for someone in a browser. Only an admin can be expected to have the command line.
pub(crate) fn help_for(rejection: &Rejection, is_admin: bool) -> Prose {
    prose(match rejection.problem.help.as_str() {
        Rejection::SEE_DESCRIPTION => "check the address or the form, and try again",
        help if is_for_command_line(help) && !is_admin => "ask whoever runs this site",
        help => help,
    })
}

pub(crate) fn is_for_command_line(help: &str) -> bool {
    ["`scopewell", " --", "SCOPEWELL_"].iter().any(|sign| help.contains(sign))
}

/// A name or a target, with the letters that a page's URI has as escapes. What a person could not see is spelt out.
pub(crate) fn readable(target: &impl ToString) -> String {
    let target = target.to_string();
    let decoded = percent_decode_str(&target).decode_utf8().ok().filter(|_| target.starts_with("docs://"));
    reveal(decoded.as_deref().unwrap_or(&target)).to_string()
}
