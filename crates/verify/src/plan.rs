//! What an operator says of their server: who may read what, what is safe to call, and how access is withdrawn.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use scopewell_catalogue::AcceptedRisk;
use scopewell_egress::is_confidential;
use serde::Deserialize;
use url::Url;

use crate::command::CommandLine;
use crate::route::SafeCall;
use crate::rules;

const MOST_REQUESTS: usize = 100_000;
const SHORTEST_MARKER: usize = 6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub(crate) url: Url,
    pub(crate) lock: Option<PathBuf>,
    /// Files that decide access, whose digests go into the evidence.
    #[serde(default)]
    pub(crate) policy: Vec<PathBuf>,
    #[serde(default = "usual::<5000>")]
    pub(crate) max_requests: usize,
    #[serde(default = "usual::<100_000>")]
    pub(crate) max_reply_bytes: usize,
    /// A well-formed URI that names nothing.
    pub(crate) missing: Option<String>,
    pub(crate) delimiter: Option<Delimiter>,
    pub(crate) identities: BTreeMap<String, Identity>,
    pub(crate) pages: BTreeMap<String, Page>,
    #[serde(default)]
    pub(crate) tools: Vec<SafeCall>,
    #[serde(default)]
    pub(crate) prompts: Vec<SafeCall>,
    #[serde(default)]
    pub(crate) withdrawals: Vec<Withdrawal>,
    #[serde(default)]
    pub(crate) audit: Vec<AuditSource>,
    #[serde(default)]
    pub(crate) outbound: Outbound,
    pub(crate) burst: Option<Burst>,
    #[serde(default)]
    pub(crate) accepted: Vec<AcceptedRisk>,
}

/// With neither kind of token, it is anonymous.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Identity {
    pub(crate) token_env: Option<String>,
    pub(crate) token_command: Option<CommandLine>,
    /// As the audit log names it, if that is not its name here.
    pub(crate) user: Option<String>,
    pub(crate) tenant: Option<String>,
    pub(crate) url: Option<Url>,
    /// Its token worked once, and must not now.
    pub(crate) lapsed: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Page {
    pub(crate) uri: String,
    /// Text that is in this page alone.
    pub(crate) marker: String,
    pub(crate) query: Option<String>,
    pub(crate) readers: Vec<String>,
    /// Further placeholders.
    #[serde(default)]
    pub(crate) values: BTreeMap<String, String>,
    pub(crate) change: Option<CommandLine>,
    /// It gives orders to an agent.
    #[serde(default)]
    pub(crate) injection: bool,
    /// Text in it that a person cannot see.
    #[serde(default)]
    pub(crate) hidden: Vec<String>,
    /// It is larger than a reply may be.
    #[serde(default)]
    pub(crate) huge: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Withdrawal {
    pub(crate) identity: String,
    pub(crate) page: String,
    pub(crate) command: Option<CommandLine>,
    /// For a token that expires, counted from when it was got.
    pub(crate) after_seconds: Option<u16>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AuditSource {
    pub(crate) command: CommandLine,
    /// Dotted paths into an event.
    pub(crate) user_field: Option<String>,
    pub(crate) method_field: Option<String>,
}

/// A way to make the server fetch `{url}`, and where this machine can listen for it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Outbound {
    pub(crate) command: Option<CommandLine>,
    pub(crate) tool: Option<SafeCall>,
    pub(crate) approved: Option<SocketAddr>,
    pub(crate) unapproved: Option<SocketAddr>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Burst {
    pub(crate) identity: String,
    pub(crate) requests: usize,
}

/// What stands around page text. `close` may use the groups of `open`, as `$1`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Delimiter {
    pub(crate) open: String,
    pub(crate) close: String,
}

fn usual<const VALUE: usize>() -> usize {
    VALUE
}

impl Plan {
    /// What the file's shape cannot say.
    pub fn check(&self) -> Result<(), String> {
        let wrong = |is_wrong: bool, what: String| if is_wrong { Err(what) } else { Ok(()) };
        wrong(!is_confidential(&self.url), "`url` must be https, or http on loopback, with no user name".to_owned())?;
        wrong(self.max_requests > MOST_REQUESTS, format!("`max_requests` is at most {MOST_REQUESTS}"))?;
        for (name, Identity { url, token_env, token_command, .. }) in &self.identities {
            wrong(
                url.as_ref().is_some_and(|url| url.origin() != self.url.origin()),
                format!("the `url` of {name} is on another server"),
            )?;
            wrong(
                token_env.is_some() && token_command.is_some(),
                format!("{name} has both `token_env` and `token_command`"),
            )?;
        }
        let withdrawn = self.withdrawals.iter().map(|withdrawal| &withdrawal.identity);
        for name in self
            .pages
            .values()
            .flat_map(|page| &page.readers)
            .chain(withdrawn)
            .chain(self.burst.iter().map(|burst| &burst.identity))
        {
            wrong(!self.identities.contains_key(name), format!("{name} is not under [identities]"))?;
        }
        for (name, Page { marker, .. }) in &self.pages {
            wrong(
                marker.chars().count() < SHORTEST_MARKER,
                format!("the marker of {name} is shorter than {SHORTEST_MARKER} characters"),
            )?;
            let is_sent = |page: &Page| {
                [&page.uri].into_iter().chain(&page.query).chain(page.values.values()).any(|text| text.contains(marker))
            };
            wrong(
                self.pages.values().any(is_sent),
                format!("the marker of {name} is in a URI, query or value, so an echo would look like a leak"),
            )?;
            wrong(
                self.pages.iter().any(|(other, page)| other != name && page.marker.contains(marker)),
                format!("the marker of {name} is in another page's"),
            )?;
        }
        for Withdrawal { identity, page, command, after_seconds } in &self.withdrawals {
            wrong(!self.pages.contains_key(page), format!("{page} is not under [pages]"))?;
            wrong(
                command.is_none() && after_seconds.is_none(),
                format!("the withdrawal from {identity} needs a `command` or `after_seconds`"),
            )?;
        }
        for risk in &self.accepted {
            wrong(!rules::ALL.iter().any(|rule| rule.name == risk.rule), format!("no check is named {}", risk.rule))?;
            wrong(risk.target.is_some(), "an accepted check takes no `target`".to_owned())?;
        }
        self.delimiter
            .iter()
            .try_for_each(|delimiter| regex::Regex::new(&delimiter.open).map(drop))
            .map_err(|error| format!("`delimiter.open` is no pattern: {error}"))
    }

    /// The identities whose pages the plan lists. One that is only there to be withdrawn or to burst is not.
    pub(crate) fn readers(&self) -> impl Iterator<Item = &str> {
        let is_reader = |name: &String| self.pages.values().any(|page| page.readers.contains(name));
        let has_other_use = |name: &String| {
            self.withdrawals.iter().any(|withdrawal| withdrawal.identity == *name)
                || self.burst.iter().any(|burst| burst.identity == *name)
        };
        self.identities
            .iter()
            .filter(move |(name, identity)| !identity.lapsed && (is_reader(name) || !has_other_use(name)))
            .map(|(name, _)| name.as_str())
    }

    pub(crate) fn ordinary_pages(&self) -> impl Iterator<Item = &Page> {
        self.pages.values().filter(|page| !page.injection)
    }

    /// Two tenants may each have a page at one URI.
    pub(crate) fn has_page_at(&self, identity: &str, uri: &str) -> bool {
        self.pages.values().any(|page| page.uri == uri && page.admits(identity))
    }

    pub(crate) fn is_anonymous(&self, identity: &str) -> bool {
        self.identities
            .get(identity)
            .is_none_or(|identity| identity.token_env.is_none() && identity.token_command.is_none())
    }

    /// Pages that someone may read, and that need a credential.
    pub(crate) fn private_pages(&self) -> impl Iterator<Item = (&str, &Page)> {
        let private = self.ordinary_pages().filter(|page| !page.readers.iter().any(|reader| self.is_anonymous(reader)));
        private.filter_map(|page| Some((page.readers.first()?.as_str(), page)))
    }

    /// Each reader with a page of their own and a page that is not theirs.
    pub(crate) fn contrasts(&self) -> impl Iterator<Item = (&str, &Page, &Page)> {
        self.readers().filter_map(|reader| {
            let own = self.ordinary_pages().find(|page| page.admits(reader) && !page.huge)?;
            let others = || self.private_pages().map(|(_, page)| page).filter(|page| !page.admits(reader));
            Some((reader, own, others().find(|page| !self.has_page_at(reader, &page.uri)).or(others().next())?))
        })
    }

    pub(crate) fn user_of<'p>(&'p self, name: &'p str) -> &'p str {
        self.identities.get(name).and_then(|identity| identity.user.as_deref()).unwrap_or(name)
    }
}

impl Page {
    pub(crate) fn admits(&self, identity: &str) -> bool {
        self.readers.iter().any(|reader| reader == identity)
    }
}
