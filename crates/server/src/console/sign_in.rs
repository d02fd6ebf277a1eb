//! Signing in with a key, or at an identity provider by the authorization code flow with PKCE.

use askama::Template;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use scopewell_store::{KEY_PREFIX, SIGN_IN_LIFETIME, random_id};
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::browser::{SIGN_IN_COOKIE, bearer};
use super::{Browser, Frame, Shown, html};
use crate::admin::{CONSOLE, Desk, Rejection};
use crate::mcp::Failure;
use crate::oauth::CodeFlow;

pub(super) const CALLBACK: &str = "/console/callback";
const JOURNEY_COOKIE: &str = "scopewell-journey";
const JOURNEY_SECONDS: i64 = 600;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn {
    frame: Frame,
    next: String,
    providers: Vec<String>,
    fault: Option<&'static str>,
}

/// What a browser keeps while it is at the provider, so that any node can take it back.
#[derive(Serialize, Deserialize)]
struct Journey {
    provider: String,
    state: String,
    verifier: String,
    next: String,
}

/// `refused` is the path that was asked for with no working credential.
pub(super) fn form(browser: &Browser<'_>, refused: Option<&str>) -> Shown {
    let is_attempt = refused.is_some_and(|path| path == CALLBACK || path == "/console/sign-in");
    let fault = match refused {
        Some(CALLBACK) => Some("The provider's answer was not accepted. The audit log says why."),
        _ if is_attempt => Some("That key is unknown, expired or revoked."),
        _ => refused.and(browser.cookie(SIGN_IN_COOKIE)).and(Some("Your sign-in has ended.")),
    };
    let next = match refused {
        Some(path) if browser.method == Method::GET && !is_attempt => {
            format!("{path}{}{}", if browser.query.is_empty() { "" } else { "?" }, browser.query)
        }
        _ => browser.destination("next"),
    };
    let page = html(&SignIn {
        frame: Frame::outside(browser),
        next,
        providers: browser.shared.node.issuers.with_console().collect(),
        fault,
    })?;
    Ok(match refused {
        None | Some("/console") => page,
        Some(_) => (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, r#"Bearer realm="scopewell""#)], page)
            .into_response(),
    })
}

pub(super) async fn with_key(browser: &Browser<'_>) -> Shown {
    let key = browser.field("key").filter(|key| key.starts_with(KEY_PREFIX)).ok_or(Failure::BadCredential("unknown"));
    begin(browser, key.map(str::to_owned), &browser.destination("next")).await
}

pub(super) async fn leave_for_provider(browser: &Browser<'_>) -> Shown {
    browser.checked.clone()?;
    let random = || (0..3).map(|_| random_id("r")).collect::<Result<String, _>>();
    let journey = Journey {
        provider: browser.text("name").to_owned(),
        state: random()?,
        verifier: random()?,
        next: browser.destination("next"),
    };
    let url = browser.shared.node.issuers.sign_in_url(&journey.flow(browser), &journey.state).await?;
    let kept = BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(&journey).map_err(Failure::internal)?);
    Ok(browser.with_cookie(Redirect::to(url.as_str()).into_response(), JOURNEY_COOKIE, &kept, JOURNEY_SECONDS))
}

pub(super) async fn return_from_provider(browser: &Browser<'_>) -> Shown {
    let kept = browser
        .cookie(JOURNEY_COOKIE)
        .and_then(|kept| serde_json::from_slice::<Journey>(&BASE64_URL_SAFE_NO_PAD.decode(kept).ok()?).ok());
    let journey = kept.filter(|journey| browser.field("state") == Some(&journey.state));
    let node = &browser.shared.node;
    let token = async {
        let journey = journey.as_ref().ok_or(Failure::BadCredential("this browser began no such sign-in"))?;
        let code = browser.field("code").ok_or(Failure::BadCredential("the provider gave no code"))?;
        node.limiter.admit_stranger(browser.checked.clone()?)?;
        node.issuers.redeem(&journey.flow(browser), code, browser.field("iss")).await
    };
    let response = begin(browser, token.await, journey.as_ref().map_or("", |journey| &journey.next)).await?;
    Ok(browser.with_cookie(response, JOURNEY_COOKIE, "", 0))
}

/// It ends the sign-in even if its credential has lapsed or its tenant is stopped.
pub(super) async fn sign_out(browser: &Browser<'_>) -> Shown {
    let (node, caller) = (&browser.shared.node, browser.caller());
    let Some(cookie) = browser.cookie(SIGN_IN_COOKIE).filter(|_| caller.is_ok()) else {
        return Err(node.enter(caller, "console").await.err().unwrap_or(Failure::NoCredential).into());
    };
    block_in_place(|| node.store.end_sign_in(cookie))?;
    Ok(browser.with_cookie(browser.redirect("/console/sign-in"), SIGN_IN_COOKIE, "", 0))
}

async fn begin(
    browser: &Browser<'_>,
    credential: Result<String, Failure>,
    next: &str,
) -> Result<axum::response::Response, Rejection> {
    let node = &browser.shared.node;
    let caller = browser.checked.clone().and_then(|address| Ok(bearer(&credential.clone()?, address)));
    let (admitted, _room) = node.enter(caller, "console").await?;
    let mut desk = Desk::new(admitted, CONSOLE);
    desk.note("sign-in").await?;
    let (event, credential) = (&desk.admitted.event, credential?);
    let cookie = block_in_place(|| {
        browser.cookie(SIGN_IN_COOKIE).map_or(Ok(()), |replaced| node.store.end_sign_in(replaced))?;
        node.store.begin_sign_in(&event.tenant, event.user.as_deref().unwrap_or_default(), &credential)
    })?;
    Ok(browser.with_cookie(browser.redirect(next), SIGN_IN_COOKIE, &cookie, SIGN_IN_LIFETIME.as_secs()))
}

impl Journey {
    fn flow<'a>(&'a self, browser: &Browser<'_>) -> CodeFlow<'a> {
        CodeFlow {
            provider: &self.provider,
            verifier: &self.verifier,
            redirect: format!("{}{CALLBACK}", browser.base()),
        }
    }
}
