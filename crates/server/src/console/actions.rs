//! A form becomes an operation.

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use scopewell_store::{IssuedKey, Outcome};
use serde_json::Value;

use super::{Frame, Shown, Visit, html, minute, sentence};
use crate::admin::Operation;
use crate::mcp::Failure;

/// The operations that a form may ask for, and what is said once each is done.
const NOTICES: [(&str, &str); 12] = [
    ("deployment/promote", "That deployment is live."),
    ("deployment/rollback", "The earlier deployment is live again."),
    ("key/create", "The key was created."),
    ("key/rotate", "The key was rotated."),
    ("key/revoke", "The key was revoked. It fails from the next request on."),
    ("user/add", "The user was added."),
    ("user/set", "The user's access was changed."),
    ("user/disable", "The user was disabled."),
    ("user/enable", "The user was enabled."),
    ("user/sign-out", "All of that user's keys and tokens so far are refused."),
    ("lockdown", "The lockdown was changed."),
    ("upstream/approve", "The change was approved."),
];

#[derive(Template)]
#[template(path = "issued.html")]
struct Issued {
    frame: Frame,
    issued: IssuedKey,
    endpoint: String,
}

#[derive(Template)]
#[template(path = "widen.html")]
struct Widen<'a> {
    frame: Frame,
    cause: String,
    operation: &'a str,
    fields: &'a [(String, String)],
    back: String,
}

pub(super) fn notice(operation: &str) -> Option<&'static str> {
    NOTICES.iter().find(|(name, _)| *name == operation).map(|(_, notice)| *notice)
}

pub(super) async fn perform(visit: &mut Visit<'_>, name: &str) -> Shown {
    let (browser, frame) = (visit.browser, visit.frame.clone());
    // An empty field is left out, unless the form says that it stands for an empty list.
    let is_list = |name: &String| browser.fields.iter().any(|(field, value)| field == "empty_is_none" && value == name);
    let given = browser.fields.iter().filter(|(field, text)| {
        (!text.is_empty() || is_list(field)) && !matches!(field.as_str(), "form_token" | "back" | "empty_is_none")
    });
    let arguments = Value::from_iter(given.map(|(field, text)| (field.as_str(), typed(field, text))));
    let operation = notice(name).ok_or(Failure::NoSuchOperation).and_then(|_| {
        Operation::read(name, arguments.to_string().as_bytes())
            .map_err(|cause| Failure::Explained(Outcome::Invalid, cause))
    });
    let operation = match operation {
        Ok(operation) => operation,
        Err(failure) => {
            let mut rejection = crate::admin::Rejection::from(visit.desk.refuse(failure).await);
            rejection.problem.help = "correct the form, and send it again".to_owned();
            return Err(rejection);
        }
    };
    let back = browser.destination("back");
    if matches!(operation, Operation::CreateKey(_) | Operation::RotateKey { .. }) {
        return html(&Issued {
            issued: visit.ask(operation, "").await?,
            endpoint: format!("{}/mcp", browser.base()),
            frame,
        });
    }
    match visit.desk.operate(operation).await {
        Ok(_) => Ok(browser.redirect(&format!("{back}{}done={name}", if back.ends_with('?') { "" } else { "&" }))),
        Err(rejection) if rejection.status == 409 && name.starts_with("deployment/") => {
            let page = Widen {
                cause: sentence(&rejection.problem.message),
                operation: name,
                fields: &browser.fields,
                back,
                frame,
            };
            Ok((StatusCode::CONFLICT, html(&page)?).into_response())
        }
        Err(rejection) => Err(rejection),
    }
}

fn typed(field: &str, text: &str) -> Value {
    match (field, text) {
        ("widen" | "on", "true" | "false") => (text == "true").into(),
        ("projects", "*") => Value::Null,

        ("projects" | "versions" | "languages" | "groups" | "tools", _) => {
            text.split([',', '،']).map(str::trim).filter(|name| !name.is_empty()).collect()
        }
        _ => text.into(),
    }
}
