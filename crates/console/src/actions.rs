//! A form becomes an operation.

use askama::Template;
use scopewell_admin::invitations::{Invite, Invited};
use scopewell_admin::keys::{CreateKey, RotateKey};
use scopewell_admin::{Operation, Rejection, perform_named};
use scopewell_gate::Failure;
use scopewell_store::IssuedKey;
use serde_json::Value;

use crate::frame::{Frame, notice};
use crate::render::{Shown, html, listed, minute, sentence};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "issued.html")]
struct Issued {
    frame: Frame,
    issued: IssuedKey,
    endpoint: String,
}

#[derive(Template)]
#[template(path = "invited.html")]
struct Invitation {
    frame: Frame,
    invited: Invited,
}

pub(crate) async fn perform(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let frame = request.frame.clone();
    let name = browser.path.strip_prefix("/console/do/").unwrap_or_default();
    if notice(name).is_none() {
        return Err(request.admin.admitted.refuse(Failure::NoSuchOperation).await.into());
    }
    // An empty field is left out, unless the form says that it stands for an empty list.
    let is_list = |name: &String| browser.fields.iter().any(|(field, value)| field == "empty_is_none" && value == name);
    let given = browser.fields.iter().filter(|(field, text)| {
        (!text.is_empty() || is_list(field)) && !matches!(field.as_str(), "form_token" | "back" | "empty_is_none")
    });
    let arguments = Value::from_iter(given.map(|(field, text)| (field.as_str(), typed(field, text))));
    let back = browser.destination("back");
    match perform_named(&mut request.admin, name, arguments.to_string().as_bytes()).await {
        Ok(result) if matches!(name, CreateKey::NAME | RotateKey::NAME) => {
            let issued = serde_json::from_str(&result).map_err(Failure::internal)?;
            html(&Issued { issued, endpoint: format!("{}/mcp", browser.base()), frame })
        }
        Ok(result) if name == Invite::NAME => {
            html(&Invitation { invited: serde_json::from_str(&result).map_err(Failure::internal)?, frame })
        }
        Ok(_) => Ok(browser.redirect(&format!("{back}{}done={name}", if back.ends_with('?') { "" } else { "&" }))),
        Err(mut rejection) => {
            if rejection.problem.help == Rejection::SEE_DESCRIPTION {
                "correct the form, and send it again".clone_into(&mut rejection.problem.help);
            }
            Err(rejection)
        }
    }
}

fn typed(field: &str, text: &str) -> Value {
    match (field, text) {
        ("widen" | "on", "true" | "false") => (text == "true").into(),
        ("retention_days", _) => text.parse::<u32>().map_or_else(|_| text.into(), Value::from),
        ("projects", "*") => Value::Null,
        ("projects" | "versions" | "languages" | "groups" | "tools", _) => {
            text.split([',', '،']).map(str::trim).filter(|name| !name.is_empty()).collect()
        }
        _ => text.into(),
    }
}
