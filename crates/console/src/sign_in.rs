//! Signing in with a key, or at an identity provider by the authorization code flow with PKCE.

use askama::Template;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use scopewell_admin::Channel;
use scopewell_gate::Failure;
use scopewell_identity::CodeFlow;
use scopewell_store::{SIGN_IN_LIFETIME, holds_key, random_id};
use serde::{Deserialize, Serialize};

use crate::browser::{Browser, SIGN_IN_COOKIE, bearer};
use crate::frame::Frame;
use crate::render::{Shown, html};

pub(crate) const CALLBACK: &str = "/console/callback";
const PENDING_COOKIE: &str = "scopewell-journey";
const PENDING_SECONDS: i64 = 600;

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
struct PendingSignIn {
    provider: String,
    state: String,
    verifier: String,
    next: String,
}

/// `is_refused` says that it stands in for what was asked for with no working credential.
pub(crate) fn form(browser: &Browser, is_refused: bool) -> Shown {
    let Browser { path, query, .. } = browser;
    let mut next = browser.destination("next");
    let fault = match path.as_str() {
        _ if !is_refused => None,
        CALLBACK => Some("The provider's answer was not accepted. The audit log says why."),
        "/console/sign-in" => Some("That key is unknown, expired or revoked."),
        _ => {
            if !browser.is_posting {
                next = format!("{path}{}{query}", if query.is_empty() { "" } else { "?" });
            }
            browser.cookie(SIGN_IN_COOKIE).and(Some("Your sign-in has ended."))
        }
    };
    let providers = browser.console.issuers.with_console().collect();
    let page = html(&SignIn { frame: Frame::outside(browser), next, providers, fault })?;
    if !is_refused || path == "/console" {
        return Ok(page);
    }
    Ok((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, r#"Bearer realm="scopewell""#)], page).into_response())
}

pub(crate) async fn with_key(browser: &Browser) -> Shown {
    let key = browser.field("key").filter(|key| holds_key(key)).ok_or(Failure::BadCredential("unknown"));
    begin(browser, key.map(str::to_owned), &browser.destination("next")).await
}

pub(crate) async fn leave_for_provider(browser: &Browser) -> Shown {
    browser.address.clone()?;
    let random = || (0..3).map(|_| random_id("r")).collect::<Result<String, _>>();
    let pending = PendingSignIn {
        provider: browser.text("name").to_owned(),
        state: random()?,
        verifier: random()?,
        next: browser.destination("next"),
    };
    let url =
        browser.console.issuers.sign_in_url(&pending.flow(browser), &pending.state).await.map_err(Failure::from)?;
    let kept = BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(&pending).map_err(Failure::internal)?);
    Ok(browser.with_cookie(Redirect::to(url.as_str()).into_response(), PENDING_COOKIE, &kept, PENDING_SECONDS))
}

pub(crate) async fn return_from_provider(browser: &Browser) -> Shown {
    let kept = browser
        .cookie(PENDING_COOKIE)
        .and_then(|kept| serde_json::from_slice::<PendingSignIn>(&BASE64_URL_SAFE_NO_PAD.decode(kept).ok()?).ok());
    let pending = kept.filter(|pending| browser.field("state") == Some(&pending.state));
    let token = async {
        let pending = pending.as_ref().ok_or(Failure::BadCredential("this browser began no such sign-in"))?;
        let code = browser.field("code").ok_or(Failure::BadCredential("the provider gave no code"))?;
        browser.console.gate.admit_stranger(browser.address.clone()?)?;
        Ok(browser.console.issuers.redeem(&pending.flow(browser), code, browser.field("iss")).await?)
    };
    let response = begin(browser, token.await, pending.as_ref().map_or("", |pending| &pending.next)).await?;
    Ok(browser.with_cookie(response, PENDING_COOKIE, "", 0))
}

/// It ends the sign-in even if its credential has lapsed or its tenant is stopped.
pub(crate) async fn sign_out(browser: &Browser) -> Shown {
    let caller = browser.caller().await;
    let Some(cookie) = browser.sign_in().filter(|_| caller.is_ok()) else {
        return Err(browser.admit(caller, Channel::Console).await.err().unwrap_or(Failure::NoCredential).into());
    };
    end(browser, cookie).await?;
    Ok(browser.with_cookie(browser.redirect("/console/sign-in"), SIGN_IN_COOKIE, "", 0))
}

async fn begin(browser: &Browser, credential: Result<String, Failure>, next: &str) -> Shown {
    let caller = browser.address.clone().and_then(|address| Ok(bearer(&credential.clone()?, address)));
    let (mut request, _in_flight) = browser.admit(caller, Channel::Console).await?;
    request.note("sign-in").await?;
    if let Some(replaced) = browser.cookie(SIGN_IN_COOKIE) {
        end(browser, replaced).await?;
    }
    let tenant = request.admitted.tenant().clone();
    let user = request.admitted.event.user.clone().unwrap_or_default();
    let credential = credential?;
    let cookie = browser.console.gate.write_down(move |store| store.begin_sign_in(&tenant, &user, &credential)).await?;
    Ok(browser.with_cookie(browser.redirect(next), SIGN_IN_COOKIE, &cookie, SIGN_IN_LIFETIME.as_secs()))
}

async fn end(browser: &Browser, cookie: &str) -> Result<(), Failure> {
    let cookie = cookie.to_owned();
    browser.console.gate.write_down(move |store| store.end_sign_in(&cookie)).await
}

impl PendingSignIn {
    fn flow<'a>(&'a self, browser: &Browser) -> CodeFlow<'a> {
        CodeFlow {
            provider: &self.provider,
            verifier: &self.verifier,
            resource: format!("{}/mcp", browser.base()),
            redirect: format!("{}{CALLBACK}", browser.base()),
        }
    }
}
