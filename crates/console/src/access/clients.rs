//! The list of the clients that people have connected.

use askama::Template;
use scopewell_admin::connections::{ConnectionQuery, Connections, ListedConnection};
use scopewell_scope::{ConnectionStatus, Source};

use super::CLIENTS;
use super::paging::{Paging, ROWS_SHOWN};
use crate::frame::Frame;
use crate::render::{Shown, html, minute};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "access/clients.html")]
struct ClientList<'a> {
    frame: Frame,
    /// The server's public URL.
    base: &'a str,
    connections: Vec<ListedConnection>,
    paging: Paging,
}

pub(crate) async fn list(request: &mut ScreenRequest<'_>) -> Shown {
    let paging = Paging::of(request.browser, CLIENTS);
    let query =
        ConnectionQuery { limit: ROWS_SHOWN, after: paging.after.clone(), filter: paging.filter.clone(), user: None };
    let Connections { connections, next } = request.ask(query).await?;
    let base = request.browser.base();
    html(&ClientList { frame: request.frame.clone(), base, connections, paging: Paging { next, ..paging } })
}

/// It says whose fault it is, where that is not the connection's own.
fn state(listed: &ListedConnection) -> &'static str {
    match listed.status {
        ConnectionStatus::Revoked => "sign-in revoked",
        ConnectionStatus::Rotated => "key rotated",
        ConnectionStatus::SignedOut => "user signed out",
        ConnectionStatus::Disabled => "user disabled",
        status => status.as_str(),
    }
}
