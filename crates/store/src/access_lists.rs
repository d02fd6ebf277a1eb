//! Keys and users, a page at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::num::NonZeroU32;

use jiff::Timestamp;
use scopewell_scope::{Holder, Key, KeyId, KeyStatus, Project, Shelf, Tenant, User, UserName};

use crate::access::{find_user, read_key, read_user};
use crate::database::{Connection, now, params, to_json};
use crate::{Actor, Invitation, Store, StoreError, deployments, invitations};

/// While a filter passes over rows, this many are held at a time.
const READ_AT_ONCE: u32 = 1000;
/// Of keys, and of users. It is enough to tell whether an admin is the last.
const ADMINS_LISTED: u32 = 100;

/// Which part of a list is wanted.
#[derive(Clone, Copy)]
pub struct PageRequest<'a> {
    pub(crate) after: Option<&'a str>,
    limit: usize,
    pub(crate) filter: &'a str,
}

/// A part of a list.
pub struct ListPage<T> {
    pub items: Vec<T>,
    /// There is none on the last page.
    pub next: Option<String>,
}

/// A key, whether it works, and how its invitation stands if it is one.
pub type KeyStanding = (Key, KeyStatus, Option<Invitation>);

/// Which keys are wanted, and in what order.
#[derive(Clone, Copy)]
pub struct KeyListing {
    pub is_newest_first: bool,
    /// Only those that are invitations, or only those that are not.
    pub invitations: Option<bool>,
}

impl<'a> PageRequest<'a> {
    /// For a program that goes through a whole list.
    pub const USUAL_LIMIT: Option<NonZeroU32> = NonZeroU32::new(READ_AT_ONCE);

    /// `after` is the `next` of the page before. `filter` is part of a name or an id, in either case.
    pub fn new(limit: Option<NonZeroU32>, after: Option<&'a str>, filter: Option<&'a str>) -> Self {
        Self {
            after,
            limit: limit.map_or(usize::MAX, |limit| limit.get() as usize),
            filter: filter.unwrap_or_default(),
        }
    }
}

impl Store {
    /// The filter is tried on a key's id, its user and its client.
    pub fn list_keys(
        &self,
        actor: &Actor,
        page: PageRequest<'_>,
        KeyListing { is_newest_first, invitations }: KeyListing,
    ) -> Result<ListPage<KeyStanding>, StoreError> {
        let (statement, start) = if is_newest_first {
            (
                "SELECT * FROM keys WHERE tenant = ?1 AND (created_at, id) < (?2, ?3)
                 AND (SELECT COUNT(*) FROM invitations WHERE key_id = keys.id) != ?5 ORDER BY created_at DESC, id DESC LIMIT ?4",
                i64::MAX,
            )
        } else {
            (
                "SELECT * FROM keys WHERE tenant = ?1 AND (created_at, id) > (?2, ?3)
                 AND (SELECT COUNT(*) FROM invitations WHERE key_id = keys.id) != ?5 ORDER BY created_at, id LIMIT ?4",
                i64::MIN,
            )
        };
        let start = match page.after {
            Some(after) => key_place(after)?,
            None => (start, String::new()),
        };
        // A key has one invitation or none.
        let unwanted_count: i64 = invitations.map_or(-1, |are_wanted| i64::from(!are_wanted));
        self.record_listing(actor, "key/list", page)?;
        let filter = page.filter.to_lowercase();
        self.read(&actor.tenant, |sql| {
            let mut keys = gather(page, start, |(created, id), rows| {
                sql.all(statement, params![actor.tenant.as_str(), created, id, rows, unwanted_count], |row| {
                    let texts = [row.text("id")?, row.text("user_name")?, row.text("client")?];
                    let is_wanted = texts.iter().any(|text| has(text, &filter));
                    Ok(((row.get("created_at")?, row.get("id")?), is_wanted.then(|| read_key(row)).transpose()?))
                })
            })?;
            let next = cut_to(page, &mut keys).map(|last| format!("{}.{}", last.created.as_microsecond(), last.id));
            Ok(ListPage { items: with_statuses(sql, actor, keys)?, next })
        })
    }

    /// By name.
    pub fn list_users(&self, actor: &Actor, page: PageRequest<'_>) -> Result<ListPage<User>, StoreError> {
        self.record_listing(actor, "user/list", page)?;
        let statement = "SELECT * FROM users WHERE tenant = ?1 AND name > ?2 ORDER BY name LIMIT ?3";
        let filter = page.filter.to_lowercase();
        self.read(&actor.tenant, |sql| {
            let mut users = gather(page, page.after.unwrap_or_default().to_owned(), |name, rows| {
                sql.all(statement, params![actor.tenant.as_str(), name, rows], |row| {
                    Ok((row.get("name")?, has(row.text("name")?, &filter).then(|| read_user(row)).transpose()?))
                })
            })?;
            let next = cut_to(page, &mut users).map(|last| last.name.to_string());
            Ok(ListPage { items: users, next })
        })
    }

    /// The one user who has this name, if any. It is logged as a listing.
    pub fn list_user(&self, actor: &Actor, name: &UserName) -> Result<Option<User>, StoreError> {
        self.record(actor.event("user/list", None))?;
        self.read(&actor.tenant, |sql| find_user(sql, &actor.tenant, name))
    }

    /// The newest keys that were made for admins and can be signed in with, and the admins who have an identity provider.
    /// Whether each may manage is a matter for a snapshot.
    pub fn list_admins(&self, actor: &Actor) -> Result<Vec<Holder>, StoreError> {
        self.record(actor.event("admin/list", None))?;
        let keys = r#"SELECT id FROM keys WHERE tenant = ?1 AND instr(limits, '"role":"admin"') > 0
            AND revoked_at IS NULL AND replaced_by IS NULL AND expires_at > ?2
            AND NOT EXISTS (SELECT 1 FROM invitations WHERE key_id = keys.id AND passkey_id IS NULL)
            ORDER BY created_at DESC LIMIT ?3"#;
        let users = r#"SELECT name FROM users WHERE tenant = ?1 AND instr(access, '"role":"admin"') > 0
            AND issuer IS NOT NULL AND disabled = 0 ORDER BY name LIMIT ?2"#;
        let tenant = actor.tenant.as_str();
        self.read(&actor.tenant, |sql| {
            let mut holders =
                sql.all(keys, params![tenant, now(), ADMINS_LISTED], |row| Ok(Holder::Key(KeyId(row.get("id")?))))?;
            holders.extend(sql.all(users, params![tenant, ADMINS_LISTED], |row| row.parsed("name").map(Holder::User))?);
            Ok(holders)
        })
    }

    /// What is live or a draft, hidden or not, to compare limits with. It must never shape a reader's reply.
    pub fn shelves(&self, tenant: &Tenant) -> Result<BTreeMap<Project, Shelf>, StoreError> {
        self.read(tenant, |sql| deployments::shelves(sql, tenant))
    }

    /// A listing is one event. Through a server, the request for each page is one too.
    pub(crate) fn record_listing(&self, actor: &Actor, method: &str, page: PageRequest<'_>) -> Result<(), StoreError> {
        if page.after.is_none() { self.record(actor.event(method, None)) } else { Ok(()) }
    }
}

/// Reads on from `place` until it has more than a page, or all. `read` gives up to so many rows: each one's place, and
/// its item if the filter passes it.
pub(crate) fn gather<Place, T>(
    page: PageRequest<'_>,
    mut place: Place,
    read: impl Fn(&Place, u32) -> Result<Vec<(Place, Option<T>)>, StoreError>,
) -> Result<Vec<T>, StoreError> {
    let at_once = match u32::try_from(page.limit) {
        Ok(limit) if page.filter.is_empty() => limit.min(READ_AT_ONCE) + 1,
        _ => READ_AT_ONCE,
    };
    let mut items = Vec::new();
    loop {
        let rows = read(&place, at_once)?;
        let is_last = rows.len() < at_once as usize;
        for (own, item) in rows {
            place = own;
            items.extend(item);
        }
        if is_last || items.len() > page.limit {
            return Ok(items);
        }
    }
}

/// The page's last item, if more follow it.
pub(crate) fn cut_to<'a, T>(page: PageRequest<'_>, items: &'a mut Vec<T>) -> Option<&'a T> {
    let has_more = items.len() > page.limit;
    items.truncate(page.limit);
    items.last().filter(|_| has_more)
}

pub(crate) fn has(text: &str, lower_case_part: &str) -> bool {
    lower_case_part.is_empty() || text.to_lowercase().contains(lower_case_part)
}

fn key_place(after: &str) -> Result<(i64, String), StoreError> {
    let place = after.split_once('.').and_then(|(created, id)| Some((created.parse().ok()?, id.to_owned())));
    place.ok_or_else(|| StoreError::Refused {
        cause: "that is no place in the list of keys".to_owned(),
        help: "give `after` the `next` of the page before",
    })
}

fn with_statuses(sql: &Connection, actor: &Actor, keys: Vec<Key>) -> Result<Vec<KeyStanding>, StoreError> {
    let names = to_json(&BTreeSet::from_iter(keys.iter().map(|key| key.user.as_str())))?;
    let statement = "SELECT * FROM users WHERE tenant = ?1 AND name IN (SELECT value FROM json_each(?2))";
    let users = sql.all(statement, params![actor.tenant.as_str(), names], read_user)?;
    let users: HashMap<_, _> = users.iter().map(|user| (&user.name, user)).collect();
    let ids = to_json(&Vec::from_iter(keys.iter().map(|key| &key.id)))?;
    let invited = invitations::among(sql, &actor.tenant, &ids)?;
    let mut invited: HashMap<_, _> =
        invited.into_iter().map(|invitation| (invitation.key.clone(), invitation)).collect();
    let now = Timestamp::now();
    let mut listed = Vec::with_capacity(keys.len());
    for key in keys {
        let status = key.status(users.get(&key.user).ok_or(StoreError::NoSuchKey)?, now);
        let invitation = invited.remove(&key.id);
        listed.push((key, status, invitation));
    }
    Ok(listed)
}
