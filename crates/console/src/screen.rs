//! A browser's request that has been admitted.

use scopewell_admin::{AdminRequest, Channel, Operation, Rejection};
use scopewell_gate::{Caller, Failure, InFlight};
use scopewell_store::random_id;

use crate::browser::Browser;
use crate::frame::{Frame, notice};
use crate::render::Shown;

pub(crate) struct ScreenRequest<'a> {
    pub(crate) browser: &'a Browser,
    pub(crate) admin: AdminRequest,
    pub(crate) frame: Frame,
    /// Its credential is a key's secret, which an agent may hold too.
    pub(crate) has_typed_key: bool,
    _in_flight: InFlight,
}

impl<'a> ScreenRequest<'a> {
    pub(crate) async fn begin(browser: &'a Browser) -> Result<Self, Rejection> {
        let mut caller = browser.caller().await;
        if browser.tenant.is_some() && !browser.is_reading() {
            caller = caller.and(Err(Failure::NoSuchRoute));
        }
        // A token in a header may be an agent's, so it gets no more here than at the admin API.
        let channel = if browser.sign_in().is_some() { Channel::Console } else { Channel::Api };
        let has_typed_key = matches!(caller, Ok(Caller::RemoteKey { .. }));
        let (mut admin, in_flight) = browser.admit(caller, channel).await?;
        let is_news = |pair: &str| pair.starts_with("done=") || pair.starts_with("repeated=");
        let kept: Vec<_> = browser.query.split('&').filter(|pair| !pair.is_empty() && !is_news(pair)).collect();
        let frame = Frame {
            abilities: admin.abilities().await?,
            user: admin.admitted.event.user.clone(),
            tenant: admin.admitted.tenant().to_string(),
            form_token: browser.form_token(),
            form_id: random_id("form")?,
            is_after_repeat: browser.field("repeated").is_some(),
            here: format!("{}?{}", browser.path, kept.join("&")),
            notice: browser.field("done").and_then(notice),
            ..Frame::outside(browser)
        };
        Ok(Self { browser, admin, frame, has_typed_key, _in_flight: in_flight })
    }

    /// A screen that asked for no operation is recorded all the same.
    pub(crate) async fn end(&mut self, shown: Shown) -> Shown {
        match &shown {
            _ if self.admin.admitted.is_recorded() => {}
            Ok(_) => self.admin.note("screen").await?,
            Err(rejection) if rejection.status >= 429 => {}
            Err(_) => match self.admin.admitted.refuse(Failure::invalid("")).await {
                Failure::Refused(..) => {}
                failure => return Err(failure.into()),
            },
        }
        shown
    }

    pub(crate) async fn ask<O: Operation>(&mut self, operation: O) -> Result<O::Output, Rejection> {
        operation.perform(&mut self.admin).await
    }
}
