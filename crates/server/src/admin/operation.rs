//! Each operation, as JSON, and who may run it. `openapi.json` describes the same.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use scopewell_ingest::PackedSite;
use scopewell_scope::{
    ClientName, Duty, Grant, Group, Language, Limit, PageUri, Project, Role, Tool, UserName, Version, Visibility,
};
use scopewell_store::{Key, Outcome};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::Viewer;

macro_rules! operations {
    ($($name:literal => $variant:ident $fields:tt,)+) => {
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub enum Operation { $(#[serde(rename = $name)] $variant $fields,)+ }

        impl Operation {
            pub const NAMES: &[&str] = &[$($name),+];

            pub fn name(&self) -> &'static str {
                match self { $(Self::$variant { .. } => $name),+ }
            }
        }
    };
}

operations! {
    "publish" => Publish(Box<Upload>),
    "project/list" => Projects(Empty),
    "parity" => Parity { project: Project },
    "deployment/list" => Deployments { project: Option<Project>, version: Option<Version> },
    "deployment/promote" => Promote { id: String, project: Option<Project>, #[serde(default)] widen: bool },
    "deployment/rollback" => RollBack { project: Project, version: Option<Version>, #[serde(default)] widen: bool },
    "version/retire" => Retire { project: Project, version: Version },
    "version/reinstate" => Reinstate { project: Project, version: Version },
    "key/create" => CreateKey(Box<NewKey>),
    "key/list" => Keys(Empty),
    "key/rotate" => RotateKey { id: String, overlap: Option<SignedDuration> },
    "key/revoke" => RevokeKey { id: String },
    "user/add" => AddUser(UserSettings),
    "user/set" => SetUser(UserSettings),
    "user/disable" => DisableUser { user: UserName },
    "user/enable" => EnableUser { user: UserName },
    "user/sign-out" => SignOutUser { user: UserName },
    "user/list" => Users(Empty),
    "token/revoke" => RevokeToken { id: String },
    "lockdown" => Lockdown { on: bool },
    "search" => Search { arguments: Value, #[serde(default, rename = "as")] viewer: Viewer },
    "explain" => Explain { uri: PageUri, #[serde(default, rename = "as")] viewer: Viewer },
    "audit/query" => Events(AuditQuery),
    "audit/activity" => Activity { user: Option<String>, since: Timestamp, step: SignedDuration, steps: u8 },
    "audit/verify" => VerifyLog(Empty),
    "upstream/list" => Upstreams(Empty),
    "upstream/approve" => Approve { upstream: Project, target: String, digest: String },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Empty {}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    pub project: Project,
    /// Left out, it is `members`, and a strict publish stops if that takes public pages offline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visibility: Option<Visibility>,
    #[serde(default)]
    pub draft: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub widen: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub strict: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
    /// Any text that stays the same for one source.
    #[serde(default)]
    pub source: String,
    /// It has all the versions and languages of that source.
    #[serde(default)]
    pub whole: bool,
    pub content: PackedSite,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub user: UserName,
    pub client: Option<ClientName>,
    #[serde(default)]
    pub role: Role,
    #[serde(default)]
    pub projects: Limit<Project>,
    #[serde(default)]
    pub versions: Limit<Version>,
    #[serde(default)]
    pub languages: Limit<Language>,
    #[serde(default)]
    pub groups: BTreeSet<Group>,
    #[serde(default)]
    pub tools: Limit<Tool>,
    pub deployment: Option<String>,
    pub environment: Option<String>,
    pub audience: Option<String>,
    pub expires: Option<SignedDuration>,
    pub rotate_after: Option<SignedDuration>,
}

#[derive(Serialize, Deserialize)]
pub struct ListedKey {
    #[serde(flatten)]
    pub key: Key,
    pub status: String,
    pub rotation_overdue: bool,
}

/// What is left out stays as it is.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserSettings {
    pub user: UserName,
    pub role: Option<Role>,
    /// `null` is every project.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub projects: Option<Limit<Project>>,
    pub groups: Option<BTreeSet<Group>>,
    #[serde(default)]
    pub follow_issuer: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    pub user: Option<String>,
    pub outcome: Option<Outcome>,
    pub page: Option<PageUri>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// An earlier server refuses a field that it does not know, so one that asks for nothing is not sent.
fn is_false(flag: &bool) -> bool {
    !flag
}

fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Operation {
    /// The operation of this name, with `arguments` as JSON.
    pub(crate) fn read(name: &str, arguments: &[u8]) -> Result<Self, String> {
        let arguments = if arguments.trim_ascii().is_empty() { b"{}" } else { arguments };
        // Whole first, so that it cannot close the object that it is put in.
        serde_json::from_slice::<serde::de::IgnoredAny>(arguments).map_err(|error| error.to_string())?;
        // PostgreSQL cannot take it in a text. A page's is removed.
        if name != "publish" && String::from_utf8_lossy(arguments).replace(r"\\", "").contains(r"\u0000") {
            return Err("a text has a NUL character".to_owned());
        }
        let head = format!("{{{}:", Value::from(name));
        let tagged = std::io::Read::chain(std::io::Read::chain(head.as_bytes(), arguments), &b"}"[..]);
        serde_json::from_reader(std::io::BufReader::new(tagged)).map_err(|error| {
            let cause = error.to_string();
            format!("{:.300}", cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause))
        })
    }

    pub(super) fn is_open_to(&self, grant: &Grant) -> bool {
        match self {
            Self::Publish(upload) => grant.may(Duty::Publish(&upload.project, &upload.editions())),
            Self::Parity { project }
            | Self::Deployments { project: Some(project), .. }
            | Self::Promote { project: Some(project), .. }
            | Self::RollBack { project, .. }
            | Self::Retire { project, .. }
            | Self::Reinstate { project, .. } => grant.may(Duty::Release(project)),
            Self::Events(_) | Self::Activity { .. } | Self::VerifyLog(_) => grant.may(Duty::Audit),
            _ => grant.may(Duty::Manage),
        }
    }

    pub(super) fn is_heavy(&self) -> bool {
        matches!(self, Self::Events(_) | Self::Activity { .. } | Self::VerifyLog(_) | Self::Parity { .. })
    }
}

impl Upload {
    pub(super) fn editions(&self) -> Vec<(Version, Language)> {
        let site = &self.content.site;
        site.editions
            .iter()
            .chain(&site.hidden_editions)
            .map(|edition| (edition.version.clone(), edition.language.clone()))
            .collect()
    }
}

impl ListedKey {
    pub(super) fn of((key, lapse): (Key, Option<&'static str>)) -> Self {
        let rotation_overdue = lapse.is_none() && key.replaced_by.is_none() && key.rotation_due <= Timestamp::now();
        Self { key, status: lapse.unwrap_or("active").to_owned(), rotation_overdue }
    }
}
