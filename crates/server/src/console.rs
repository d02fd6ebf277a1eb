//! The console and the reader pages: HTML that is made here, with no script. Each screen is made of the admin API's
//! operations and a reader's own reads, so it can show nothing that those would not.

mod access;
mod actions;
mod audit;
mod browser;
mod markdown;
mod projects;
mod reader;
mod search;
mod sign_in;
mod upstreams;
mod visit;

use askama::Template;
use axum::extract::Request;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use browser::Browser;
use scopewell_scope::Tenant;
use visit::{Frame, Visit};

use crate::admin::Rejection;
use crate::mcp::Failure;
use crate::transport::Shared;

const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

type Shown = Result<Response, Rejection>;

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage<'a> {
    frame: Frame,
    title: &'a str,
    rejection: &'a Rejection,
    back: Option<(&'a str, String)>,
}

/// Whether `path`, without any tenant, is one of these pages'.
pub(crate) fn has(path: &str) -> bool {
    path == "/console" || path.starts_with("/console/") || path.starts_with("/read/")
}

pub(crate) async fn answer(shared: &Shared, request: Request, tenant: Option<Tenant>, path: &str) -> Response {
    let asset = |media_type, text: &'static str| ([(header::CONTENT_TYPE, media_type)], text).into_response();
    let mut response = match path {
        "/console/style.css" => asset("text/css; charset=utf-8", include_str!("../templates/style.css")),
        "/console/icon.svg" => asset("image/svg+xml", include_str!("../templates/icon.svg")),
        _ => show(&Browser::of(shared, request, tenant).await, path).await,
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "private, no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().insert(name, header::HeaderValue::from_static(value));
    }
    response
}

async fn show(browser: &Browser<'_>, path: &str) -> Response {
    let mut frame = Frame::outside(browser);
    let shown = match (&browser.method, path) {
        (&Method::GET, "/console/sign-in") => sign_in::form(browser, None),
        (&Method::POST, "/console/sign-in") => sign_in::with_key(browser).await,
        (&Method::GET, "/console/sign-in/provider") => sign_in::leave_for_provider(browser).await,
        (&Method::GET, sign_in::CALLBACK) => sign_in::return_from_provider(browser).await,
        (&Method::POST, "/console/sign-out") => sign_in::sign_out(browser).await,
        _ => match Visit::begin(browser, path).await {
            Ok(mut visit) => {
                frame = visit.frame.clone();
                let shown = screen(&mut visit, path).await;
                visit.end(shown).await
            }
            Err(rejection) => Err(rejection),
        },
    };
    shown
        .or_else(|rejection| explain(browser, frame, &rejection, path))
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn screen(visit: &mut Visit<'_>, path: &str) -> Shown {
    match (&visit.browser.method, path.trim_end_matches('/')) {
        (&Method::GET, _) if let Some(place) = path.strip_prefix("/read/") => reader::page(visit, place).await,
        (&Method::POST, _) if let Some(operation) = path.strip_prefix("/console/do/") => {
            actions::perform(visit, operation).await
        }
        (&Method::GET, "/console") => Ok(visit.browser.redirect(visit.frame.home())),
        (&Method::GET, "/console/projects") => projects::all(visit).await,
        (&Method::GET, "/console/project") => projects::one(visit).await,
        (&Method::GET, "/console/access") => access::screen(visit).await,
        (&Method::GET, "/console/view-as") => search::as_another(visit).await,
        (&Method::GET, "/console/search") => search::own(visit).await,
        (&Method::GET, "/console/audit") => audit::screen(visit).await,
        (&Method::GET, "/console/audit/export") => audit::export(visit).await,
        (&Method::GET, "/console/upstreams") => upstreams::screen(visit).await,
        (&Method::GET, "/console/upstreams/lock") => upstreams::lock_file(visit).await,
        _ => {
            let mut rejection = Rejection::from(visit.desk.refuse(Failure::NoSuchOperation).await);
            if rejection.status == 404 {
                rejection = Rejection::new(404, "The console has no such screen.", "check the address");
            }
            Err(rejection)
        }
    }
}

fn explain(browser: &Browser<'_>, frame: Frame, rejection: &Rejection, path: &str) -> Shown {
    let title = match rejection.status {
        401 => return sign_in::form(browser, Some(path)),
        403 => "Not allowed",
        404 => "Not found",
        429 | 500.. => "Try again shortly",
        _ => "That was not done",
    };
    let back = match &browser.tenant {
        Some(_) if path.starts_with("/read/") => Some(("Sign in, if you have an account", path.to_owned())),
        _ => browser.field("back").map(|_| ("Go back", browser.destination("back"))),
    };
    let status = StatusCode::from_u16(rejection.status).unwrap_or_default();
    html(&ProblemPage { frame, title, rejection, back }).map(|page| (status, page).into_response())
}

fn html(page: &impl Template) -> Shown {
    Ok(axum::response::Html(page.render().map_err(Failure::internal)?).into_response())
}

fn download(name: &str, media_type: &str, bytes: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], bytes).into_response()
}

fn minute(time: &jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M").to_string()
}

fn listed<T: ToString>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}

/// An operation's cause and help are written to follow `error:` and `help:`.
fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain((!text.ends_with('.')).then_some('.')).collect()
}
