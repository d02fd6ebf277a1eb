//! Why a request would be allowed or refused, by the same grant and the same judge that decide it.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use scopewell_identity::IssuerConfig;
use scopewell_mcp::Query;
use scopewell_policy::{Judge, Principal, Refusal};
use scopewell_problem::Problem;
use scopewell_scope::{Credential, Environment, Grant, Group, KeyId, Limit, NoGrant, Project, Purpose, UserName};
use scopewell_store::{Actor, Store};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::config::UpstreamConfig;
use crate::files::files_of;
use crate::upstream::Upstream;

/// The caller that an operator has in mind. With neither a key nor a user, it is a member of every project.
pub struct Asker {
    pub key: Option<KeyId>,
    pub user: Option<UserName>,
    /// Besides those that the user has here.
    pub groups: BTreeSet<Group>,
    /// Those of their token.
    pub scopes: BTreeSet<String>,
    /// Where the gateway is, and whose tokens it takes.
    pub environment: Environment,
    pub issuers: Vec<IssuerConfig>,
}

/// What would become of a request.
#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    pub allowed: bool,
    pub reason: String,
    /// Its place in the policy, from 1.
    pub rule: Option<usize>,
    pub needs_confirmation: bool,
    /// What the server would get.
    pub forwarded: Option<Map<String, Value>>,
    /// What each rule says on its own.
    pub rules: Vec<String>,
}

/// The server is not contacted, so none of its secrets is needed. Rules that can never match are logged as warnings.
pub fn explain(
    store: &Store,
    operator: &Actor,
    (name, config): (&Project, &UpstreamConfig),
    asker: &Asker,
    query: &Query,
) -> Result<Explanation, Problem> {
    let (grant, user) = asker.grant(store, operator)?;
    let mut warnings = Vec::new();
    let upstream = Upstream::open(name, &config.without_server(), &asker.issuers, &operator.tenant, &mut warnings)?;
    upstream.take_up_approval(store)?;
    for warning in warnings {
        tracing::warn!("{warning}");
    }

    let refused = |reason: &str| Ok(Explanation { reason: reason.to_owned(), ..Explanation::default() });
    let grant = match grant {
        Ok(grant) => grant,
        Err(NoGrant::LockedDown) => return refused("the tenant is in lockdown"),
        Err(NoGrant::OtherEnvironment) => return refused("the key is for another environment or audience"),
        Err(reason) => return refused(&format!("the user is {}", reason.as_str())),
    };
    let Ok(pinned) = upstream.pinned() else { return refused("the lock file cannot be read") };
    if !upstream.tenants.contains(grant.tenant()) {
        return refused("the server is not offered to this tenant");
    }
    let Some(principal) = Principal::new(&grant, name, &user, &asker.scopes) else {
        return refused("the caller is an auditor, or their key is limited to documentation or to other projects");
    };
    let (rules, denials) = (&config.allow, &config.deny);
    let judge = Judge { rules, denials, pinned: &pinned, live: &pinned.catalogue, principal, files: files_of(config) };
    let mut rules = Vec::new();
    for rule in judge.rules {
        rules.push(
            match ((Judge { rules: std::slice::from_ref(rule), denials: &[], ..judge }).request(query), query) {
                _ if !rule.is_for(&principal) => format!("is for {}", rule.audience()),
                (Ok(_), _) => "allows it".to_owned(),
                (Err(Refusal::NoRule), Query::Read(uri)) if rule.has_template_for(uri) => {
                    "covers it, but `bind` or `schema` refuses its values".to_owned()
                }
                (Err(Refusal::NoRule), _) => "does not cover it".to_owned(),
                (Err(refusal), _) => format!("refuses it: {refusal}"),
            },
        );
    }
    Ok(match judge.request(query) {
        Ok(permit) => Explanation {
            allowed: true,
            reason: format!("rule {} allows it", permit.rule() + 1),
            rule: Some(permit.rule() + 1),
            needs_confirmation: permit.needs_confirmation(),
            forwarded: Some(permit.params().clone()),
            rules,
        },
        Err(refusal) => {
            let reason = deciding_denial(judge, query).map_or(refusal, Refusal::Denied).to_string();
            Explanation { reason, rules, ..Explanation::default() }
        }
    })
}

/// The place of the `[[deny]]` table that stops what a rule allows. A caller is not told that of a path.
fn deciding_denial(judge: Judge<'_>, query: &Query) -> Option<usize> {
    let is_allowed_under = |denials| Judge { denials, ..judge }.request(query).is_ok();
    let denying = || judge.denials.chunks(1).position(|denial| !is_allowed_under(denial));
    is_allowed_under(&[]).then(denying).flatten()
}

impl Asker {
    /// Their grant or the reason for none, and their name. A key or user that cannot be meant is a problem.
    #[expect(clippy::disallowed_methods, reason = "nothing is served or forwarded on this grant")]
    fn grant(&self, store: &Store, operator: &Actor) -> Result<(Result<Grant, NoGrant>, String), Problem> {
        let credential = match (&self.key, &self.user) {
            (Some(id), _) => Credential::NamedKey(id),
            (None, Some(name)) => Credential::NamedUser(name, &self.groups),
            (None, None) => Credential::Member(&Limit::All, &self.groups),
        };
        let state = store.snapshot_for(&operator.tenant, &[credential.holder()])?.state;
        let name = match &self.key {
            Some(id) => state.key(id).map(|key| &key.user),
            None => self.user.as_ref(),
        };
        let name = name.map_or(operator.user.clone(), ToString::to_string);
        match state.grant(credential, Purpose::Serve, &self.environment, Timestamp::now()) {
            Err(NoGrant::Unknown | NoGrant::Lapsed(_)) if self.key.is_some() => {
                Err(Problem::new("that key is unknown or has lapsed", "give an active id from `scopewell key list`"))
            }
            Err(NoGrant::Unknown) => {
                Err(Problem::new(format!("there is no user {name}"), "`scopewell user list` names them"))
            }
            grant => Ok((grant, name)),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let condition = if self.needs_confirmation { ", once a person confirms" } else { "" };
        write!(formatter, "{}: {}{condition}", if self.allowed { "Allowed" } else { "Refused" }, self.reason)?;
        for (number, says) in (1..).zip(&self.rules) {
            write!(formatter, "\n  rule {number} {says}")?;
        }
        let Some(params) = &self.forwarded else { return Ok(()) };
        write!(formatter, "\nThe server gets {}", Value::from(params.clone()))
    }
}
