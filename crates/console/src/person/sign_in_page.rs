//! The page that offers each way to sign in.

use askama::Template;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use scopewell_sign_in::{AuthorizationRequest, paths};

use super::{PasskeyPrompt, PersonFrame, Words, leading_to, with_script};
use crate::browser::{Browser, SIGN_IN_COOKIE};
use crate::render::{Shown, html};

pub(crate) const PATH: &str = "/console/sign-in";

/// Picks the sentence that says why the last try failed.
pub(crate) type Fault = fn(&Words) -> &'static str;

#[derive(Template)]
#[template(path = "person/sign_in.html")]
struct SignInPage<'a> {
    frame: PersonFrame,
    next: &'a str,
    /// The request that the person will be asked about next, if any.
    request: Option<AuthorizationRequest>,
    prompt: Option<PasskeyPrompt>,
    providers: Vec<String>,
    fault: Option<&'static str>,
    /// It stands in for that page, whose `#section` is in the browser's address and nowhere else.
    is_at_reader_page: bool,
    has_script: bool,
}

/// `next` is where a person goes once they have signed in.
pub(crate) fn show(browser: &Browser, next: &str, fault: Option<Fault>) -> Shown {
    let query = next.strip_prefix(paths::AUTHORIZE).and_then(|rest| rest.strip_prefix('?'));
    let request =
        browser.console.sign_in.as_ref().zip(query).and_then(|(server, query)| server.read_request(query).ok());
    let here = match request {
        Some(_) => next.to_owned(),
        None => leading_to(PATH, next),
    };
    let frame = PersonFrame::new(browser, &here);
    // Under another name, the browser may have signed in already.
    let prompt = PasskeyPrompt::new(browser, &format!("{next}#passkey"));
    let providers = Vec::from_iter(browser.console.issuers.with_console());
    let is_at_reader_page = browser.is_reading() && browser.tenant.is_none();
    let has_script = prompt.is_some() || (is_at_reader_page && !providers.is_empty());
    let fault = fault.map(|fault| fault(frame.words));
    let page = html(&SignInPage { fault, frame, next, request, prompt, providers, is_at_reader_page, has_script })?;
    Ok(if has_script { with_script(page) } else { page })
}

/// The same, as the answer to a credential that does not work.
pub(crate) fn refuse(browser: &Browser, next: &str, fault: Option<Fault>) -> Shown {
    let page = show(browser, next, fault)?;
    Ok((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, r#"Bearer realm="scopewell""#)], page).into_response())
}

/// In place of a screen that was asked for with no working credential.
pub(crate) fn stand_in(browser: &Browser) -> Shown {
    let Browser { path, query, .. } = browser;
    let next = match query.as_str() {
        _ if browser.is_posting => browser.destination("next"),
        "" => path.clone(),
        query => format!("{path}?{query}"),
    };
    let ended: Fault = |words| words.sign_in_ended;
    let fault = browser.cookie(SIGN_IN_COOKIE).and(Some(ended));
    if path == "/console" { show(browser, &next, fault) } else { refuse(browser, &next, fault) }
}
