//! A person signs in at a guarded server, so that their agents act there as them.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use scopewell_gate::Failure;
use scopewell_guard::UpstreamSignIn;
use scopewell_scope::Project;

use super::{LEADS_ELSEWHERE, PersonFrame, with_policy};
use crate::browser::Browser;
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;

pub(crate) const PAGE: &str = "/console/upstreams/{name}/sign-in";
/// Each server has its own, so that one's authorization server cannot pass for another's.
pub(crate) const CALLBACK: &str = "/console/upstreams/{name}/callback";
const PENDING_COOKIE: &str = "scopewell-upstream";
const PENDING_SECONDS: i64 = 600;

#[derive(Template)]
#[template(path = "person/upstream_sign_in.html")]
struct Page {
    frame: PersonFrame,
    name: Project,
    place: String,
    is_done: bool,
}

/// The page, its two buttons, and the way back from the server.
pub(crate) async fn step(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let name =
        browser.path.split('/').nth(3).and_then(|name| name.parse::<Project>().ok()).ok_or(Failure::NoSuchRoute)?;
    let page = PAGE.replace("{name}", name.as_str());
    let frame = PersonFrame::signed_in(request, &page)?;
    let words = frame.words;
    let admitted = &mut request.admin.admitted;
    let admission = match browser.console.backends.upstreams.get(&name) {
        Some(guard) => guard.sign_in(admitted, browser.field("for")).await.map(|sign_in| (sign_in, guard.place())),
        None => Err(admitted.refuse(Failure::NoSuchRoute).await),
    };
    let shown = match admission {
        Ok((sign_in, _)) if browser.is_posting || browser.path.ends_with("/callback") => {
            act(browser, &sign_in, &name, &page).await
        }
        Ok((sign_in, place)) => {
            let page = Page { is_done: sign_in.is_done()?, frame, name, place: place.unwrap_or_default() };
            return Ok(with_policy(html(&page)?, LEADS_ELSEWHERE));
        }
        Err(failure) => Err(failure),
    };
    match shown {
        Ok(response) => Ok(response),
        Err(Failure::NoSuchRoute) => frame.problem(403, words.link_not_yours, None, None),
        Err(Failure::Upstream(..) | Failure::ForeignOrigin) => frame.problem(400, words.provider_refused, None, None),
        Err(failure) => frame.refusal(&failure),
    }
}

async fn act(browser: &Browser, sign_in: &UpstreamSignIn<'_>, name: &Project, page: &str) -> Result<Response, Failure> {
    if !browser.is_posting {
        let is_begun_here = sign_in.finish(browser.cookie(PENDING_COOKIE).unwrap_or_default(), &browser.query).await?;
        let done = browser.with_cookie(browser.redirect(page), PENDING_COOKIE, "", 0);
        return if is_begun_here { Ok(done) } else { Err(Failure::ForeignOrigin) };
    }
    if browser.text("answer") == "disconnect" {
        return sign_in.end().map(|()| browser.redirect(page));
    }
    let redirect = browser.base_as_called() + &CALLBACK.replace("{name}", name.as_str());
    let (url, kept) = sign_in.begin(&redirect).await?;
    Ok(browser.with_cookie(Redirect::to(url.as_str()).into_response(), PENDING_COOKIE, &kept, PENDING_SECONDS))
}
