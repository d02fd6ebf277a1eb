//! The pages that a customer sees on the way from their client to their documentation, in English and Arabic.

pub(crate) mod confirmation;
pub(crate) mod connections;
pub(crate) mod consent;
pub(crate) mod invitation;
pub(crate) mod sign_in_page;
pub(crate) mod upstream_sign_in;
mod words;

use askama::Template;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use scopewell_admin::Rejection;
use scopewell_gate::Failure;
use url::{Url, form_urlencoded};
pub(crate) use words::Words;
use words::{ARABIC, ENGLISH};

use crate::browser::Browser;
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;

const LANGUAGE_COOKIE: &str = "scopewell-language";
const LANGUAGE_SECONDS: i64 = 365 * 24 * 3600;
/// Only the pages that ask for a passkey, or lead to an identity provider, may run a script.
const WITH_SCRIPT: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'";
/// A browser holds each redirect that follows a form to `form-action`, and these forms lead to other sites.
const LEADS_ELSEWHERE: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'";

/// What stands around each of these pages.
pub(crate) struct PersonFrame {
    pub(crate) root: String,
    pub(crate) words: &'static Words,
    pub(crate) form_token: String,
    pub(crate) user: Option<String>,
    /// Where the page is shown again, in the other language or after signing out.
    pub(crate) here: String,
    /// It follows that address without being sent to the server.
    pub(crate) fragment: String,
}

/// What the passkey script needs in order to ask the browser.
pub(crate) struct PasskeyPrompt {
    pub(crate) challenge: String,
    pub(crate) host: String,
    /// The same page under that host's name, for a browser that came by an IP address.
    pub(crate) elsewhere: String,
}

#[derive(Template)]
#[template(path = "person/problem.html")]
struct Problem<'a> {
    frame: PersonFrame,
    advice: &'a str,
    /// For whoever made the client or runs the server, so it is in English.
    cause: Option<String>,
    /// Its host, and its address.
    way_back: Option<(String, Url)>,
}

#[derive(Template)]
#[template(path = "person/done.html")]
struct Done<'a> {
    frame: PersonFrame,
    text: &'a str,
}

impl PersonFrame {
    pub(crate) fn new(browser: &Browser, here: &str) -> Self {
        Self {
            root: browser.root().to_owned(),
            words: words_for(browser, here),
            form_token: browser.form_token(),
            user: None,
            here: here.to_owned(),
            fragment: String::new(),
        }
    }

    /// For a page that only a person may see. A credential in a header may be an agent's.
    fn signed_in(request: &ScreenRequest<'_>, here: &str) -> Result<Self, Failure> {
        request.browser.sign_in().ok_or(Failure::NoCredential)?;
        Ok(Self { user: request.frame.user.clone(), ..Self::new(request.browser, here) })
    }

    fn done(self, text: &str) -> Shown {
        html(&Done { frame: self, text })
    }

    fn other_language(&self) -> &'static Words {
        if self.words.tag == ARABIC.tag { &ENGLISH } else { &ARABIC }
    }

    /// For a failure that is none of the person's doing.
    pub(crate) fn refusal(self, failure: &Failure) -> Shown {
        let Rejection { status, problem, .. } = failure.clone().into();
        let is_passing = status == 429 || status >= 500 || *failure == Failure::LockedDown;
        let advice = if is_passing { self.words.try_later } else { self.words.ask_operator };
        self.problem(status, advice, Some(problem.message), None)
    }

    fn problem(self, status: u16, advice: &str, cause: Option<String>, way_back: Option<Url>) -> Shown {
        let way_back = way_back.map(|url| (url.host_str().unwrap_or(url.scheme()).to_owned(), url));
        let page = html(&Problem { frame: self, advice, cause, way_back })?;
        Ok((StatusCode::from_u16(status).unwrap_or_default(), page).into_response())
    }
}

impl PasskeyPrompt {
    /// Nothing, unless the built-in sign-in is on and the server has a host name. `place` is the page that has it.
    pub(crate) fn new(browser: &Browser, place: &str) -> Option<Self> {
        let server = browser.console.sign_in.as_ref()?;
        let site = server.passkey_site()?;
        Some(Self { challenge: server.challenge().ok()?, host: site.host, elsewhere: format!("{}{place}", site.base) })
    }
}

/// Remembers the language that a person has chosen.
pub(crate) fn choose_language(browser: &Browser) -> Response {
    let tag = spoken(browser.text("lang")).unwrap_or(&ENGLISH).tag;
    browser.with_cookie(browser.redirect(&browser.destination("next")), LANGUAGE_COOKIE, tag, LANGUAGE_SECONDS)
}

/// The tag of the language that a person is spoken to in.
pub(crate) fn preferred_language(browser: &Browser) -> &'static str {
    words_for(browser, "").tag
}

pub(crate) fn with_script(response: Response) -> Response {
    with_policy(response, WITH_SCRIPT)
}

/// The address of a page that leads on to `next`.
fn leading_to(path: &str, next: &str) -> String {
    format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).append_pair("next", next).finish())
}

fn with_policy(mut response: Response, policy: &'static str) -> Response {
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy));
    response
}

/// The person's own choice, else the client's or the wanted page's, else the browser's.
fn words_for(browser: &Browser, here: &str) -> &'static Words {
    let mut query = form_urlencoded::parse(here.split_once('?').unwrap_or_default().1.as_bytes());
    let of_client = query.find(|(name, _)| name == "ui_locales").map(|(_, tags)| tags).unwrap_or_default();
    let of_page = browser.place_to_read().and_then(|place| place.split('/').nth(2));
    let chosen = browser.cookie(LANGUAGE_COOKIE).into_iter().chain(of_client.split(' ')).chain(of_page);
    // Browsers list languages in the order of preference.
    chosen.chain(browser.languages.split(',')).find_map(spoken).unwrap_or(&ENGLISH)
}

fn spoken(tag: &str) -> Option<&'static Words> {
    let language = tag.trim().split(['-', '_', ';']).next()?;
    [&ENGLISH, &ARABIC].into_iter().find(|words| words.tag.eq_ignore_ascii_case(language))
}
