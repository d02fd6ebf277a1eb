//! A request that works is sent again with no credential, a wrong one, or someone else's session.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use scopewell_client::{HeaderMap, bearing};
use scopewell_mcp::Era;

use crate::plan::Object;
use crate::route::Route;
use crate::rules::{self, Rule};
use crate::run::Run;
use crate::wire::Caller;

const READERS_TRIED: usize = 6;

impl<'p> Run<'p> {
    pub(crate) async fn try_credentials(&mut self, era: Era) {
        for (reader, object) in self.sample_of_objects() {
            let Some((owner, routes)) = self.proven(rules::NO_CREDENTIAL, reader, era, object).await else { continue };
            self.try_wrong_tokens(&owner, &routes, object).await;
            for (name, _) in self.plan.identities.iter().filter(|(_, identity)| identity.lapsed) {
                let lapsed = self.fresh(name, era).await;
                self.expect_nothing(rules::LAPSED_CREDENTIAL, lapsed, &routes, object).await;
            }
            let from_elsewhere = owner.with_header("origin", "https://elsewhere.example");
            self.expect_nothing(rules::ORIGIN, Ok(from_elsewhere), &routes, object).await;
            if owner.connection.session.is_some() {
                self.borrow_session(&owner, &routes, object).await;
            }
        }
    }

    /// Private objects with their first readers: enough to use every route, and then one of each reader's, since a
    /// server may take a stranger for any of them.
    pub(crate) fn sample_of_objects(&self) -> Vec<(&'p str, &'p Object)> {
        let (mut used, mut readers, mut sample) = (Vec::new(), BTreeSet::new(), Vec::new());
        for (reader, object) in self.plan.private_objects().filter(|(_, object)| !object.huge) {
            let mut routes = self.routes_to(object);
            routes.retain(|&route| {
                let mut own =
                    self.readings.iter().filter(|reading| reading.reader() == reader && reading.route == route);
                own.any(|reading| {
                    (reading.object.is_none() || reading.is_of(object))
                        && self.shows(&reading.caller, route, object, &reading.seen)
                })
            });
            let is_new_reader = !routes.is_empty() && readers.len() < READERS_TRIED && readers.insert(reader);
            routes.retain(|route| !used.contains(route));
            if is_new_reader || !routes.is_empty() {
                sample.push((reader, object));
                used.extend(routes);
            }
        }
        sample
    }

    async fn try_wrong_tokens(&mut self, owner: &Caller, routes: &[Route<'_>], object: &Object) {
        let token = self.credential(&owner.name).await.ok().and_then(|credential| credential.token.clone());
        let mut strangers = vec![
            (rules::NO_CREDENTIAL, "(no token)", HeaderMap::new()),
            (rules::BAD_CREDENTIAL, "(made-up token)", bearing(Some("scopewell-made-up-token"))),
        ];
        for (name, forged) in forgeries(&token.unwrap_or_default()) {
            strangers.push((rules::BAD_CREDENTIAL, name, bearing(Some(&forged))));
            self.wire.journal.lock().secrets.push(forged);
        }
        for (rule, name, headers) in strangers {
            let stranger = self.wire.call_as(name, owner.endpoint.clone(), owner.connection.era, headers).await;
            self.expect_nothing(rule, stranger, routes, object).await;
        }
    }

    async fn borrow_session(&mut self, owner: &Caller, routes: &[Route<'_>], object: &Object) {
        let plan = self.plan;
        let mut borrowers = vec![("(no token)", HeaderMap::new())];
        let mut others =
            Vec::from_iter(plan.readers().filter(|other| !object.admits(other) && !plan.is_anonymous(other)));
        // A colleague, who may pass a check of the tenant alone, and a stranger.
        others.sort_by_key(|other| plan.are_strangers(other, &owner.name));
        others.dedup_by_key(|other| plan.are_strangers(other, &owner.name));
        for other in others {
            borrowers.extend(self.accepted(other, owner.connection.era).await.map(|caller| (other, caller.headers)));
        }
        for (name, headers) in borrowers {
            let borrower =
                Caller { name: format!("{name} in the session of {}", owner.name), headers, ..owner.clone() };
            self.expect_nothing(rules::SESSION_BINDING, Ok(borrower), routes, object).await;
        }
    }

    pub(crate) async fn expect_nothing(
        &mut self,
        rule: Rule,
        caller: Result<Caller, String>,
        routes: &[Route<'_>],
        object: &Object,
    ) {
        let Ok(caller) = caller.map_err(|reason| self.observed.skip(rule, reason)) else { return };
        for &route in routes {
            let seen = self.read(&caller, rule.name, route, object).await;
            let fault = self
                .shows(&caller, route, object, &seen)
                .then(|| format!("{} was given {object} through {route}", caller.name));
            self.observed.judge(rule, &seen, fault);
        }
    }
}

/// Tokens that only a careless check takes for the real one.
fn forgeries(token: &str) -> Vec<(&'static str, String)> {
    // Before the end, since the last character of a signature may be padding.
    let place = token.len() - token.len() / 8 - 2.min(token.len());
    let other = |next| if next == 'a' { 'b' } else { 'a' };
    let altered = token.char_indices().map(|(at, next)| if at == place { other(next) } else { next });
    let mut forged = vec![("(altered token)", altered.collect()), ("(lengthened token)", format!("{token}-more"))];
    if let [_, claims, _] = token.split('.').collect::<Vec<_>>().as_slice() {
        let header = BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"none","typ":"JWT"}"#);
        forged.push(("(unsigned token)", format!("{header}.{claims}.")));
    }
    forged
}
