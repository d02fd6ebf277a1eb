//! Why a request would be allowed or refused, by the same judge that decides it. The server is not contacted.

use std::collections::BTreeSet;
use std::fmt;

use scopewell_policy::{Judge, Principal};
use scopewell_scope::{Grant, Project};
use serde::Serialize;
use serde_json::{Map, Value};

use super::Upstreams;

#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    pub allowed: bool,
    pub reason: String,
    /// Its place in the policy, from 1.
    pub rule: Option<usize>,
    pub needs_confirmation: bool,
    /// What the server would get.
    pub forwarded: Option<Value>,
    /// What each rule says on its own.
    pub rules: Vec<String>,
}

impl Upstreams {
    pub fn explain(
        &self,
        name: &Project,
        (grant, user, scopes): (&Grant, &str, &BTreeSet<String>),
        (method, params): (&str, &Map<String, Value>),
    ) -> Option<Explanation> {
        let upstream = self.get(name)?;
        let refused = |reason: &str| Some(Explanation { reason: reason.to_owned(), ..Explanation::default() });
        let Ok(pinned) = upstream.pinned() else { return refused("the lock file cannot be read") };
        if !upstream.tenants.contains(grant.tenant()) {
            return refused("the server is not offered to this tenant");
        }
        let Some((is_member, groups)) = grant.standing_at(name) else {
            return refused("the caller is an auditor, or their key is limited to documentation or to other projects");
        };
        let principal = Principal { tenant: grant.tenant().as_str(), user, is_member, groups, scopes };
        let judge = Judge { rules: &upstream.config.allow, pinned: &pinned, live: &pinned.catalogue, principal };
        let uri = params.get("uri").and_then(Value::as_str);
        let rules = judge.rules.iter().map(|rule| {
            match (Judge { rules: std::slice::from_ref(rule), ..judge }).request(method, params) {
                _ if !rule.is_for(&principal) => format!("is for {}", rule.audience()),
                Ok(_) => "allows it".to_owned(),
                Err(scopewell_policy::Refusal::NoRule) if uri.is_some_and(|uri| rule.has_template_for(uri)) => {
                    "covers it, but `bind` or `schema` refuses its values".to_owned()
                }
                Err(scopewell_policy::Refusal::NoRule) => "does not cover it".to_owned(),
                Err(refusal) => format!("refuses it: {refusal}"),
            }
        });
        let rules = rules.collect();
        Some(match judge.request(method, params) {
            Ok(permit) => Explanation {
                allowed: true,
                reason: format!("rule {} allows it", permit.rule + 1),
                rule: Some(permit.rule + 1),
                needs_confirmation: permit.needs_confirmation,
                forwarded: Some(permit.params),
                rules,
            },
            Err(refusal) => Explanation { reason: refusal.to_string(), rules, ..Explanation::default() },
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let condition = if self.needs_confirmation { ", once a person confirms" } else { "" };
        write!(formatter, "{}: {}{condition}", if self.allowed { "Allowed" } else { "Refused" }, self.reason)?;
        (1..).zip(&self.rules).try_for_each(|(number, says)| write!(formatter, "\n  rule {number} {says}"))?;
        self.forwarded.iter().try_for_each(|params| write!(formatter, "\nThe server gets {params}"))
    }
}
