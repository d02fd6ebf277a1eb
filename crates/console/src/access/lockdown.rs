//! Stopping a tenant, and serving it again.

use askama::Template;
use scopewell_admin::users::{ShowLockdown, ShownLockdown};

use crate::frame::Frame;
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "access/lockdown.html")]
struct LockdownScreen {
    frame: Frame,
    shown: ShownLockdown,
}

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let shown = request.ask(ShowLockdown {}).await?;
    html(&LockdownScreen { frame: request.frame.clone(), shown })
}
