//! Signing in with a key, with a passkey, or at an identity provider by the authorization code flow with PKCE.

use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use scopewell_admin::Channel;
use scopewell_gate::Failure;
use scopewell_identity::CodeFlow;
use scopewell_sign_in::Assertion;
use scopewell_store::{SIGN_IN_LIFETIME, SecretKind, SignedInWith, random_id};
use serde::{Deserialize, Serialize};

use crate::browser::{Browser, SIGN_IN_COOKIE};
use crate::person::sign_in_page::{self, Fault};
use crate::person::{PersonFrame, choose_language, invitation};
use crate::render::Shown;

pub(crate) const CALLBACK: &str = "/console/callback";
const PENDING_COOKIE: &str = "scopewell-journey";
const PENDING_SECONDS: i64 = 600;

/// What a browser keeps while it is at the provider, so that any node can take it back.
#[derive(Serialize, Deserialize)]
struct PendingSignIn {
    provider: String,
    state: String,
    verifier: String,
    next: String,
}

/// A form is posted to a reader page's own address because only so does a browser keep its `#section` with no script.
pub(crate) async fn at_reader_page(browser: &Browser) -> Shown {
    if browser.field("lang").is_some() {
        Ok(choose_language(browser))
    } else if browser.field("key").is_some() && browser.tenant.is_none() {
        with_key(browser).await
    } else {
        Ok(browser.redirect(&browser.destination("next")))
    }
}

/// The field takes an invitation too.
pub(crate) async fn with_key(browser: &Browser) -> Shown {
    let given = browser.text("key");
    if browser.console.sign_in.is_some() && SecretKind::Invitation.is_in(given) {
        return invitation::open(browser, given).await;
    }
    let key = SecretKind::Key.is_in(given).then(|| SignedInWith::Secret(given.to_owned()));
    let next = browser.destination("next");
    let begun = begin(browser, key.ok_or(Failure::BadCredential("unknown")), &next).await;
    or_ask_again(browser, begun, &next, |words| words.key_refused)
}

pub(crate) async fn with_passkey(browser: &Browser) -> Shown {
    let assertion = Assertion {
        id: browser.text("id"),
        client_data: browser.text("client_data"),
        authenticator_data: browser.text("authenticator_data"),
        signature: browser.text("signature"),
        user_handle: browser.text("user_handle"),
    };
    let next = browser.destination("next");
    let begun = match browser.sign_in_server().await?.show_passkey(browser.address.clone(), &assertion).await {
        Ok(passkey) => begin(browser, Ok(passkey), &next).await,
        Err(failure) => Err(failure),
    };
    or_ask_again(browser, begun, &next, |words| words.passkey_refused)
}

/// Keeps an invitation's new passkey, and signs its person in.
pub(crate) async fn with_new_passkey(browser: &Browser) -> Shown {
    match invitation::accept(browser).await {
        Ok(passkey) => Ok(begin(browser, Ok(passkey), &invitation::next_of(browser)).await?),
        Err(failure) => invitation::explain(browser, failure),
    }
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
        let token = browser.console.issuers.redeem(&pending.flow(browser), code, browser.field("iss")).await?;
        Ok(SignedInWith::Secret(token))
    };
    let next = pending.as_ref().map_or("/console", |pending| &pending.next);
    let response =
        or_ask_again(browser, begin(browser, token.await, next).await, next, |words| words.provider_refused)?;
    Ok(browser.with_cookie(response, PENDING_COOKIE, "", 0))
}

/// It ends the sign-in even if its credential has lapsed or its tenant is stopped, and from a tab that is older than it.
pub(crate) async fn sign_out(browser: &Browser) -> Shown {
    let caller = if browser.has_outdated_form() { browser.caller_of_any_form().await } else { browser.caller().await };
    let Some(cookie) = browser.sign_in().filter(|_| caller.is_ok()) else {
        return Err(browser.admit(caller, Channel::Console).await.err().unwrap_or(Failure::NoCredential).into());
    };
    end(browser, cookie).await?;
    Ok(browser.with_cookie(
        browser.redirect(browser.field("next").unwrap_or(sign_in_page::PATH)),
        SIGN_IN_COOKIE,
        "",
        0,
    ))
}

/// Signs the browser in, if the credential works, and sends it on.
async fn begin(browser: &Browser, credential: Result<SignedInWith, Failure>, next: &str) -> Result<Response, Failure> {
    let caller = browser.address.clone().and_then(|address| browser.caller_with(credential.clone()?, address));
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

fn or_ask_again(browser: &Browser, begun: Result<Response, Failure>, next: &str, fault: Fault) -> Shown {
    match begun {
        Err(Failure::BadCredential(_)) => sign_in_page::refuse(browser, next, Some(fault)),
        Err(failure) => PersonFrame::new(browser, next).refusal(&failure),
        Ok(response) => Ok(response),
    }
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
