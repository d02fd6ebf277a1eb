//! The screens under Access: keys, users, invitations, connected clients and lockdown.

pub(crate) mod clients;
pub(crate) mod forms;
pub(crate) mod issued;
pub(crate) mod keys;
mod limits;
pub(crate) mod lockdown;
mod lockout;
mod paging;
pub(crate) mod users;

use crate::frame::Frame;

const KEYS: &str = "/console/access";
const USERS: &str = "/console/access/users";
const INVITATIONS: &str = "/console/access/invitations";
const CLIENTS: &str = "/console/access/clients";
const LOCKDOWN: &str = "/console/access/lockdown";

/// One of the screens, in the row of them.
pub(crate) struct Tab {
    /// Links such as `/console/access#lockdown` lead to it.
    id: &'static str,
    path: &'static str,
    name: &'static str,
    is_current: bool,
}

fn tabs(frame: &Frame) -> Vec<Tab> {
    let all = [
        ("keys", KEYS, "Keys"),
        ("users", USERS, "Users"),
        ("invitations", INVITATIONS, "Invitations"),
        ("clients", CLIENTS, "Connected clients"),
        ("lockdown", LOCKDOWN, "Lockdown"),
    ];
    let here = frame.here.split('?').next().unwrap_or_default().trim_end_matches('/');
    all.into_iter().map(|(id, path, name)| Tab { id, path, name, is_current: path == here }).collect()
}
