//! A browser's request that has been admitted, and the frame around its screen.

use scopewell_store::Outcome;
use serde::de::DeserializeOwned;

use super::{Browser, Shown};
use crate::admin::{API, CONSOLE, Desk, Operation, Rejection, Standing};
use crate::mcp::Failure;
use crate::pipeline::Room;

pub(super) struct Visit<'a> {
    pub(super) browser: &'a Browser<'a>,
    pub(super) desk: Desk,
    pub(super) frame: Frame,
    _room: [Room; 2],
}

#[derive(Clone, Default)]
pub(super) struct Frame {
    pub(super) root: String,
    pub(super) user: Option<String>,
    pub(super) tenant: String,
    pub(super) standing: Standing,
    pub(super) form_token: String,
    /// The screen's own address, to come back to.
    pub(super) here: String,
    pub(super) notice: Option<&'static str>,
}

impl<'a> Visit<'a> {
    pub(super) async fn begin(browser: &'a Browser<'a>, path: &str) -> Result<Self, Rejection> {
        let is_reading = path.starts_with("/read/");
        let caller = browser.caller().and_then(|caller| {
            if is_reading || browser.tenant.is_none() { Ok(caller) } else { Err(Failure::NoSuchRoute) }
        });
        let (admitted, room) = browser.shared.node.enter(caller, if is_reading { "read" } else { "console" }).await?;
        // A token in a header may be an agent's, so it gets no more here than at the admin API.
        let mut desk = Desk::new(admitted, if browser.is_signed_in() { CONSOLE } else { API });
        let standing = desk.standing().await?;
        let kept = browser.query.split('&').filter(|pair| !pair.is_empty() && !pair.starts_with("done="));
        let frame = Frame {
            user: desk.admitted.event.user.clone(),
            tenant: desk.admitted.event.tenant.to_string(),
            form_token: browser.form_token(),
            here: format!("{path}?{}", kept.collect::<Vec<_>>().join("&")),
            notice: browser.field("done").and_then(super::actions::notice),
            standing,
            ..Frame::outside(browser)
        };
        Ok(Self { browser, desk, frame, _room: room })
    }

    /// A screen that asked for no operation is recorded all the same.
    pub(super) async fn end(mut self, shown: Shown) -> Shown {
        match &shown {
            _ if self.desk.admitted.is_recorded => {}
            Ok(_) => self.desk.note("screen").await?,
            Err(rejection) if rejection.status >= 429 => {}
            Err(_) => match self.desk.refuse(Failure::Explained(Outcome::Invalid, String::new())).await {
                Failure::Explained(..) => {}
                failure => return Err(failure.into()),
            },
        }
        shown
    }

    /// The part of an operation's result that is at `pointer`.
    pub(super) async fn ask<T: DeserializeOwned>(
        &mut self,
        operation: Operation,
        pointer: &str,
    ) -> Result<T, Rejection> {
        let part = self.desk.operate(operation).await?.pointer_mut(pointer).map(serde_json::Value::take);
        Ok(serde_json::from_value(part.unwrap_or_default()).map_err(Failure::internal)?)
    }
}

impl Frame {
    pub(super) fn outside(browser: &Browser<'_>) -> Self {
        Self { root: browser.root().to_owned(), ..Self::default() }
    }

    /// Each with its name, and whether it is this one.
    pub(super) fn screens(&self) -> Vec<(&'static str, &'static str, bool)> {
        let Standing { manages, audits, .. } = self.standing;
        let all = [
            (manages, "/console/projects", "Projects"),
            (manages, "/console/access", "Access"),
            (manages, "/console/view-as", "View as"),
            (audits, "/console/audit", "Audit"),
            (manages, "/console/upstreams", "Upstreams"),
            (self.user.is_some(), "/console/search", "Search"),
        ];
        let own = all.into_iter().filter(|(is_open, ..)| *is_open);
        own.map(|(_, path, name)| (path, name, self.here.starts_with(path.trim_end_matches('s')))).collect()
    }

    pub(super) fn home(&self) -> &'static str {
        self.screens().first().map_or("/console/sign-in", |(path, ..)| path)
    }
}
