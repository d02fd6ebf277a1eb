//! A request that works is sent again with no credential, a wrong one, or someone else's session.

use scopewell_client::{HeaderMap, bearing};
use scopewell_mcp::Era;

use crate::plan::Page;
use crate::route::Route;
use crate::rules::{self, Rule};
use crate::run::Run;
use crate::wire::Caller;

const READERS_TRIED: usize = 6;
const BORROWERS_TRIED: usize = 2;

impl Run<'_> {
    pub(crate) async fn try_credentials(&mut self, era: Era) {
        let plan = self.plan;
        // One page of each reader's, since a server may take a stranger for any one of them.
        let mut tried = std::collections::BTreeSet::new();
        for (reader, page) in plan.private_pages().filter(move |(reader, _)| tried.insert(*reader)).take(READERS_TRIED)
        {
            let Some((owner, routes)) = self.proven(rules::NO_CREDENTIAL, reader, era, page).await else { continue };
            let token =
                self.credential(reader).await.ok().and_then(|credential| credential.token.clone()).unwrap_or_default();
            // In the middle, since the last character of a signature may be padding.
            let middle = token.len() - token.len() / 8 - 2.min(token.len());
            let altered: String = token
                .char_indices()
                .map(|(at, next)| {
                    if at != middle {
                        next
                    } else if next == 'a' {
                        'b'
                    } else {
                        'a'
                    }
                })
                .collect();
            self.wire.journal.lock().secrets.push(altered.clone());
            let strangers = [
                (rules::NO_CREDENTIAL, "(no token)", HeaderMap::new()),
                (rules::BAD_CREDENTIAL, "(made-up token)", bearing(Some("scopewell-made-up-token"))),
                (rules::BAD_CREDENTIAL, "(altered token)", bearing(Some(&altered))),
            ];
            for (rule, name, headers) in strangers {
                let stranger = self.wire.call_as(name, owner.endpoint.clone(), era, headers).await;
                self.expect_nothing(rule, stranger, &routes, page).await;
            }
            for (name, _) in plan.identities.iter().filter(|(_, identity)| identity.lapsed) {
                let lapsed = self.fresh(name, era).await;
                self.expect_nothing(rules::LAPSED_CREDENTIAL, lapsed, &routes, page).await;
            }
            self.expect_nothing(
                rules::ORIGIN,
                Ok(owner.with_header("origin", "https://elsewhere.example")),
                &routes,
                page,
            )
            .await;
            if owner.connection.session.is_some() {
                let mut borrowers = vec![("(no token)", HeaderMap::new())];
                for other in plan
                    .readers()
                    .filter(|other| !page.admits(other) && !plan.is_anonymous(other))
                    .take(BORROWERS_TRIED)
                {
                    borrowers.extend(self.accepted(other, era).await.map(|caller| (other, caller.headers)));
                }
                for (name, headers) in borrowers {
                    let borrower =
                        Caller { name: format!("{name} in the session of {reader}"), headers, ..owner.clone() };
                    self.expect_nothing(rules::SESSION_BINDING, Ok(borrower), &routes, page).await;
                }
            }
        }
    }

    pub(crate) async fn expect_nothing(
        &mut self,
        rule: Rule,
        caller: Result<Caller, String>,
        routes: &[Route<'_>],
        page: &Page,
    ) {
        let Ok(caller) = caller.map_err(|reason| self.observed.skip(rule, reason)) else { return };
        for &route in routes {
            let seen = self.read(&caller, rule.name, route, page).await;
            self.observed.judge(
                rule,
                &seen,
                seen.text
                    .contains(&page.marker)
                    .then(|| format!("{} was given {} through {route}", caller.name, page.uri)),
            );
        }
    }
}
