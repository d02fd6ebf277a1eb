//! A person allows or refuses one exact call of their agent's.

use askama::Template;
use scopewell_gate::Failure;
use scopewell_guard::CallQuestion;
use scopewell_store::WaitingCall;

use super::PersonFrame;
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;

pub(crate) const PATH: &str = "/console/confirm";

#[derive(Template)]
#[template(path = "person/confirmation.html")]
struct Confirmation<'a> {
    frame: PersonFrame,
    waiting: &'a WaitingCall,
}

/// Shows the call, or takes the answer that was posted.
pub(crate) async fn ask(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let id = browser.text("id");
    let here = format!("{PATH}?id={}", String::from_iter(url::form_urlencoded::byte_serialize(id.as_bytes())));
    let frame = PersonFrame::signed_in(request, &here)?;
    let words = frame.words;
    let question = match CallQuestion::put(&mut request.admin.admitted, id.to_owned(), request.has_typed_key).await {
        Ok(question) => question,
        Err(Failure::NoSuchRoute) => return frame.problem(404, words.call_gone, None, None),
        Err(Failure::Forbidden) => return frame.problem(403, words.agents_own_key, None, None),
        Err(failure) => return frame.refusal(&failure),
    };
    if !browser.is_posting {
        return html(&Confirmation { frame, waiting: &question.waiting });
    }
    let is_confirmed = browser.text("answer") == "allow";
    match question.answer(is_confirmed).await {
        Ok(()) => frame.done(if is_confirmed { words.call_allowed } else { words.call_denied }),
        Err(Failure::NoSuchRoute) => frame.problem(404, words.call_gone, None, None),
        Err(failure) => frame.refusal(&failure),
    }
}
