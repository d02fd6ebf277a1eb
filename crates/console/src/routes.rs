//! Which screen is where.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{Extension, Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, any, get, post};
use futures_util::future::BoxFuture;
use scopewell_admin::Rejection;
use scopewell_gate::Failure;
use scopewell_sign_in::paths;

use crate::browser::{Arrival, Browser, Console};
use crate::frame::Frame;
use crate::person::{self, confirmation, connections, consent, invitation, sign_in_page, upstream_sign_in};
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;
use crate::screens::{SCREENS, Screen};
use crate::{actions, reader, sign_in, upstreams};

const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const STYLES: &str = concat!(
    include_str!("../styles/base.css"),
    include_str!("../styles/reports.css"),
    include_str!("../styles/reader.css")
);

type SignInStep = for<'a> fn(&'a Browser) -> BoxFuture<'a, Shown>;

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage<'a> {
    frame: Frame,
    title: &'a str,
    rejection: &'a Rejection,
    back: Option<(&'a str, String)>,
}

/// All under `/console` and `/read/`. Each request must have an [`Arrival`] among its extensions.
pub fn routes(console: Console) -> Router {
    let confirm = screen(|request| Box::pin(confirmation::ask(request)));
    let sign_in_upstream = screen(|request| Box::pin(upstream_sign_in::step(request)));
    let mut router = Router::new()
        .route("/console/style.css", asset("text/css; charset=utf-8", STYLES))
        .route("/console/icon.svg", asset("image/svg+xml", include_str!("../templates/icon.svg")))
        .route("/console/passkey.js", asset("text/javascript; charset=utf-8", include_str!("../templates/passkey.js")))
        .route("/console/language", get(step(|browser| Box::pin(async { Ok(person::choose_language(browser)) }))))
        .route(paths::AUTHORIZE, get(step(|browser| Box::pin(consent::ask(browser)))))
        .route(paths::AUTHORIZE, post(step(|browser| Box::pin(consent::answer(browser)))))
        .route(paths::INVITATION, get(step(|browser| Box::pin(invitation::ask_for_code(browser)))))
        .route("/console/invitation/", get(step(|browser| Box::pin(invitation::ask_for_code(browser)))))
        .route(paths::INVITATION, post(step(|browser| Box::pin(invitation::open(browser, browser.text("code"))))))
        .route("/console/invitation/accept", post(step(|browser| Box::pin(sign_in::with_new_passkey(browser)))))
        .route(connections::PATH, get(screen(|request| Box::pin(connections::list(request)))))
        .route(connections::PATH, post(screen(|request| Box::pin(connections::disconnect(request)))))
        .route(confirmation::PATH, get(confirm.clone()).post(confirm))
        .route(upstream_sign_in::PAGE, get(sign_in_upstream.clone()).post(sign_in_upstream.clone()))
        .route(upstream_sign_in::CALLBACK, get(sign_in_upstream))
        .route(sign_in_page::PATH, get(step(|browser| Box::pin(ask_to_sign_in(browser)))))
        .route(sign_in_page::PATH, post(step(|browser| Box::pin(sign_in::with_key(browser)))))
        .route("/console/sign-in/passkey", post(step(|browser| Box::pin(sign_in::with_passkey(browser)))))
        .route("/console/sign-in/provider", get(step(|browser| Box::pin(sign_in::leave_for_provider(browser)))))
        .route(sign_in::CALLBACK, get(step(|browser| Box::pin(sign_in::return_from_provider(browser)))))
        .route("/console/sign-out", post(step(|browser| Box::pin(sign_in::sign_out(browser)))))
        .route("/console/upstreams/lock", get(screen(|request| Box::pin(upstreams::lock_file(request)))))
        .route("/console/do/{*operation}", post(screen(|request| Box::pin(actions::perform(request)))))
        .route("/read", get(step(|_| Box::pin(async { Ok(Redirect::to("read/").into_response()) }))));
    for path in ["/read/", "/read/{*place}"] {
        router = router.route(path, get(screen(|request| Box::pin(reader::show(request)))));
        router = router.route(path, post(step(|browser| Box::pin(sign_in::at_reader_page(browser)))));
    }
    for (path, show) in SCREENS {
        router = router.route(&format!("/console{path}"), get(screen(*show)));
        router = router.route(&format!("/console{path}/"), get(screen(*show)));
    }
    let unknown = screen(|request| Box::pin(no_such_screen(request)));
    router
        .route("/console/{*unknown}", any(unknown.clone()))
        .method_not_allowed_fallback(unknown)
        .layer(map_response(with_security_headers))
        .with_state(Arc::new(console))
}

fn asset(media_type: &'static str, text: &'static str) -> MethodRouter<Arc<Console>> {
    get(([(header::CONTENT_TYPE, media_type)], text))
}

/// A handler for a step that needs no credential yet.
fn step(
    take: SignInStep,
) -> impl Fn(State<Arc<Console>>, Extension<Arrival>, Request) -> BoxFuture<'static, Response> + Clone {
    move |State(console), Extension(arrival), request| {
        let browser = Browser::new(console, arrival, &request);
        Box::pin(async move { or_explain(&browser, Frame::outside(&browser), take(&browser).await) })
    }
}

/// A handler for a screen, which is shown only to a request that the gate has admitted.
fn screen(
    show: Screen,
) -> impl Fn(State<Arc<Console>>, Extension<Arrival>, Request) -> BoxFuture<'static, Response> + Clone {
    move |State(console), Extension(arrival), request| {
        let browser = Browser::new(console, arrival, &request);
        Box::pin(async move {
            let mut request = match ScreenRequest::begin(&browser).await {
                Ok(request) => request,
                Err(rejection) if rejection.status == 403 && browser.has_outdated_form() => {
                    let cause = "this page was opened before you last signed in, so nothing was done";
                    let rejection = Rejection::new(403, cause, "go back, look at it again, and then repeat this");
                    return or_explain(&browser, Frame::outside(&browser), Err(rejection));
                }
                Err(rejection) => return or_explain(&browser, Frame::outside(&browser), Err(rejection)),
            };
            let shown = show(&mut request).await;
            let shown = request.end(shown).await;
            or_explain(&browser, request.frame, shown)
        })
    }
}

async fn ask_to_sign_in(browser: &Browser) -> Shown {
    sign_in_page::show(browser, &browser.destination("next"), None)
}

async fn no_such_screen(request: &mut ScreenRequest<'_>) -> Shown {
    Err(match request.admin.admitted.refuse(Failure::NoSuchOperation).await {
        Failure::NoSuchOperation => Rejection::new(404, "The console has no such screen.", "check the address"),
        failure => failure.into(),
    })
}

fn or_explain(browser: &Browser, frame: Frame, shown: Shown) -> Response {
    let explained = shown.or_else(|rejection| explain(browser, frame, &rejection));
    explained.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

fn explain(browser: &Browser, frame: Frame, rejection: &Rejection) -> Shown {
    let title = match rejection.status {
        401 => return sign_in_page::stand_in(browser),
        _ if browser.is_reading() || (rejection.is_lockdown() && !frame.abilities.audits) => {
            return reader::explain(browser, &frame, rejection);
        }
        403 => "Not allowed",
        404 => "Not found",
        409 if !browser.is_posting => "That has changed",
        429 | 500.. => "Try again shortly",
        _ => "That was not done",
    };
    let back = browser.field("back").map(|_| ("Go back", browser.destination("back")));
    let status = StatusCode::from_u16(rejection.status).unwrap_or_default();
    html(&ProblemPage { frame, title, rejection, back }).map(|page| (status, page).into_response())
}

async fn with_security_headers(mut response: Response) -> Response {
    response.headers_mut().entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static(POLICY));
    for (name, value) in [
        (header::CACHE_CONTROL, "private, no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
