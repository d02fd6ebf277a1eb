//! The authorization endpoint: who asks, where the answer goes, and exactly what it would get.

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use jiff::Timestamp;
use scopewell_admin::Channel;
use scopewell_gate::{Admitted, Decision, Failure, InFlight, Record};
use scopewell_guard::Guard;
use scopewell_mcp::{Section, only_reads};
use scopewell_scope::{Project, Purpose, Readable, Tenant, Tool};
use scopewell_sign_in::{Authorization, AuthorizationError, AuthorizationRequest, Resource, SignIn, paths};

use super::{LEADS_ELSEWHERE, PersonFrame, sign_in_page, with_policy};
use crate::browser::{Browser, Console};
use crate::render::{Shown, html, listed, minute};

#[derive(Template)]
#[template(path = "person/consent.html")]
struct Consent<'a> {
    frame: PersonFrame,
    authorization: &'a Authorization,
    /// Unless it is the default one, whose name means nothing to a customer.
    tenant: Option<Tenant>,
    offer: Offer,
    expires: Timestamp,
}

/// What the client would get.
struct Offer {
    pages: Option<Readable>,
    servers: Vec<ServerOffer>,
}

struct ServerOffer {
    name: Project,
    /// Each with whether it says that it only reads.
    tools: Vec<(String, bool)>,
    others: Vec<String>,
}

/// A request that a person who has signed in is asked about.
struct Question {
    admitted: Admitted,
    authorization: Authorization,
    _in_flight: InFlight,
}

/// Shows the question, after the sign-in page if need be.
pub(crate) async fn ask(browser: &Browser) -> Shown {
    let server = browser.sign_in_server().await?;
    let request = match server.receive(browser.checked_address().await?, &browser.query).await {
        Ok(request) => request,
        Err(refused) => return explain(browser, &format!("{}?{}", paths::AUTHORIZE, browser.query), None, refused),
    };
    let here = place_of(&request);
    if browser.sign_in().is_none() {
        server.turn_away(&request).await;
        return sign_in_page::show(browser, &here, None);
    }
    let Question { mut admitted, authorization, _in_flight } = match Question::put(browser, server, request).await {
        Ok(question) => question,
        Err(refused) => return explain(browser, &here, None, refused),
    };
    let user = admitted.event.user.clone();
    let event = authorization.event(&admitted, "ask");
    let decided = admitted.decide(Purpose::Serve, event, Record::Always, |decision| {
        Ok((
            offer(&browser.console, &authorization.request.resource, decision)?,
            Authorization::would_expire(decision)?,
        ))
    });
    match decided.await {
        Ok((offer, expires)) => {
            let frame = PersonFrame { user, ..PersonFrame::new(browser, &here) };
            let tenant = Some(admitted.tenant().clone()).filter(|tenant| *tenant != Tenant::default());
            Ok(with_policy(
                html(&Consent { frame, authorization: &authorization, tenant, offer, expires })?,
                LEADS_ELSEWHERE,
            ))
        }
        Err(failure) => explain(browser, &here, user, failure.into()),
    }
}

/// Takes the person's answer. The form carries the whole request, which is checked again.
pub(crate) async fn answer(browser: &Browser) -> Shown {
    let server = browser.sign_in_server().await?;
    let request = match server.receive(browser.checked_address().await?, browser.text("request")).await {
        Ok(request) => request,
        Err(refused) => return explain(browser, paths::AUTHORIZE, None, refused),
    };
    let here = place_of(&request);
    // The page was shown to an earlier sign-in, perhaps someone else's, so the question is put again.
    if !browser.has_form_token() {
        server.turn_away(&request).await;
        return Ok(browser.redirect(&here));
    }
    let answered = async {
        let Question { mut admitted, authorization, _in_flight } = Question::put(browser, server, request).await?;
        if browser.text("answer") != "allow" {
            return Ok(server.deny(&mut admitted, &authorization).await?);
        }
        let resource = &authorization.request.resource;
        let check = |decision: &mut Decision<'_>| match offer(&browser.console, resource, decision)? {
            Offer { pages: Some(_), .. } => Ok(None),
            Offer { pages: None, mut servers } => Ok(servers.pop().map(|server| server.name)),
        };
        Ok(server.allow(&mut admitted, &authorization, check).await?)
    };
    match answered.await {
        Ok(url) => Ok(Redirect::to(url.as_str()).into_response()),
        Err(refused) => explain(browser, &here, None, refused),
    }
}

impl Question {
    async fn put(
        browser: &Browser,
        server: &SignIn,
        request: AuthorizationRequest,
    ) -> Result<Self, AuthorizationError> {
        let (mut asked, in_flight) = browser.admit(browser.caller().await, Channel::Console).await?;
        let authorization = server.examine(&mut asked.admitted, browser.address.clone()?, request).await?;
        Ok(Self { admitted: asked.admitted, authorization, _in_flight: in_flight })
    }
}

/// An endpoint that is not the person's fails like one that is not there.
fn offer(console: &Console, resource: &Resource, decision: &mut Decision<'_>) -> Result<Offer, Failure> {
    if resource.tenant.as_ref().is_some_and(|tenant| tenant != decision.grant.tenant()) {
        return Err(Failure::NoSuchRoute);
    }
    let upstreams = &console.backends.upstreams;
    let guard = match (&resource.upstream, &console.main_guard) {
        (_, Some(_)) if resource.is_for_all => return Err(Failure::NoSuchRoute),
        (Some(name), _) => upstreams.get(name).ok_or(Failure::NoSuchRoute)?,
        (None, Some(guard)) => guard,
        (None, None) => {
            let guards = upstreams.guards().filter(|_| resource.is_for_all);
            let mut servers: Vec<_> = guards.filter_map(|guard| server_offer(guard, decision).ok()).collect();
            servers.retain(|server| !server.tools.is_empty() || !server.others.is_empty());
            decision.event.deployment = None;
            return Ok(Offer { pages: Some(decision.grant.readable()), servers });
        }
    };
    Ok(Offer { pages: None, servers: vec![server_offer(guard, decision)?] })
}

fn server_offer(guard: &Guard, decision: &mut Decision<'_>) -> Result<ServerOffer, Failure> {
    if guard.needs().provider {
        return Err(Failure::NoSuchRoute);
    }
    let mut tools = Vec::new();
    for tool in guard.offered(decision, Section::Tools)? {
        tools.push((Section::Tools.name_of(&tool).to_owned(), only_reads(&tool)));
    }
    let mut others = Vec::new();
    for section in [Section::Prompts, Section::Resources, Section::Templates] {
        others.extend(guard.offered(decision, section)?.iter().map(|item| section.name_of(item).to_owned()));
    }
    Ok(ServerOffer { name: guard.name().clone(), tools, others })
}

fn place_of(request: &AuthorizationRequest) -> String {
    format!("{}?{}", paths::AUTHORIZE, request.query)
}

fn explain(browser: &Browser, here: &str, user: Option<String>, refused: AuthorizationError) -> Shown {
    let AuthorizationError { error, way_back } = refused;
    let frame = PersonFrame { user, ..PersonFrame::new(browser, here) };
    let words = frame.words;
    let cause = Some(error.failure.to_string());
    match (&error.failure, error.status()) {
        (Failure::NoCredential | Failure::BadCredential(_), _) => {
            sign_in_page::show(browser, here, Some(|words| words.sign_in_ended))
        }
        (Failure::NoSuchRoute, _) => frame.problem(403, words.not_yours, None, None),
        (failure, 429 | 503) => frame.refusal(failure),
        (_, status) => {
            let status = if status == 403 { 403 } else { 400 };
            frame.problem(status, words.request_refused, cause, way_back)
        }
    }
}
