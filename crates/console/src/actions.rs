//! A form becomes an operation, once.

use scopewell_admin::invitations::Invite;
use scopewell_admin::keys::{CreateKey, RotateKey};
use scopewell_admin::{Operation, Rejection, perform_named};
use scopewell_gate::Failure;
use scopewell_store::Submission;
use serde_json::{Map, Value, json};

use crate::access::forms::{self, Form};
use crate::access::issued;
use crate::browser::Browser;
use crate::frame::notice;
use crate::render::{Shown, is_for_command_line};
use crate::screen::ScreenRequest;

/// Every form has these, and no operation does.
const OWN_FIELDS: [&str; 3] = ["form_token", "form_id", "back"];

pub(crate) async fn perform(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let name = browser.path.strip_prefix("/console/do/").unwrap_or_default();
    if notice(name).is_none() {
        return Err(request.admin.admitted.refuse(Failure::NoSuchOperation).await.into());
    }
    request.admin.submission = submission_of(browser);
    request.frame.here = browser.destination("back");
    let mut rejection = match attempt(request, name).await {
        Ok(result) => return conclude(request, name, &result),
        Err(rejection) => rejection,
    };
    let is_about_the_form = matches!(rejection.status, 400 | 404 | 409) || rejection.field.is_some();
    if !is_about_the_form {
        return Err(rejection);
    }
    // Asked after the attempt, since an operation may look at what the first sending did before it begins its change.
    if let Some(submission) = request.admin.submission.take()
        && browser.console.gate.look_up(move |store| store.has_applied(&submission)).await?
    {
        return go_back(request, &format!("done={name}&repeated=1"));
    }
    if let Some(form) = Form::of(name) {
        return forms::correct(request, form, rejection).await;
    }
    if rejection.status == 409 || is_for_command_line(&rejection.problem.help) {
        "nothing was changed; go back to see how things stand now".clone_into(&mut rejection.problem.help);
    }
    Err(rejection)
}

/// One screen has many forms, so all that was posted tells them apart.
fn submission_of(browser: &Browser) -> Option<Submission> {
    browser.field("form_id")?;
    Some(Submission::new(browser.sign_in()?, &json!([browser.path, browser.fields]).to_string()))
}

async fn attempt(request: &mut ScreenRequest<'_>, name: &str) -> Result<String, Rejection> {
    let arguments = match Form::of(name) {
        Some(form) => forms::arguments(request, form).await?,
        None => arguments_of(request.browser),
    };
    perform_named(&mut request.admin, name, Value::from(arguments).to_string().as_bytes()).await
}

/// An empty field is left out.
fn arguments_of(browser: &Browser) -> Map<String, Value> {
    let given = browser.fields.iter().filter(|(field, text)| !text.is_empty() && !OWN_FIELDS.contains(&field.as_str()));
    given.map(|(field, text)| (field.clone(), typed(field, text))).collect()
}

fn typed(field: &str, text: &str) -> Value {
    match field {
        "widen" | "on" | "retention_days" | "expected" => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        _ => text.into(),
    }
}

fn conclude(request: &ScreenRequest<'_>, name: &str, result: &str) -> Shown {
    match name {
        CreateKey::NAME | RotateKey::NAME => {
            issued::key(request, serde_json::from_str(result).map_err(Failure::internal)?)
        }
        Invite::NAME => issued::invitation(request, serde_json::from_str(result).map_err(Failure::internal)?),
        _ => go_back(request, &format!("done={name}")),
    }
}

fn go_back(request: &ScreenRequest<'_>, news: &str) -> Shown {
    let back = request.frame.here.trim_end_matches('?');
    Ok(request.browser.redirect(&format!("{back}{}{news}", if back.contains('?') { '&' } else { '?' })))
}
