//! Access is used until every cache is warm, then withdrawn, and the same requests are sent again.

use std::time::Duration;

use scopewell_client::HeaderMap;
use serde_json::json;
use tokio::time::Instant;

use super::streams::is_about;
use crate::plan::{Page, Withdrawal};
use crate::rules;
use crate::run::Run;

const CLOSING_TIME: Duration = Duration::from_secs(2);

impl Run<'_> {
    pub(crate) async fn try_withdrawals(&mut self) {
        let plan = self.plan;
        for (number, withdrawal) in plan.withdrawals.iter().enumerate() {
            let Some(page) = plan.pages.get(&withdrawal.page) else { continue };
            if let Err(reason) = self.withdraw(withdrawal, page, number == 0).await {
                self.observed.skip(rules::WITHDRAWAL, reason);
            }
        }
        self.observed.require(rules::WITHDRAWAL, "an entry under [[withdrawals]]");
    }

    async fn withdraw(
        &mut self,
        Withdrawal { identity, command, after_seconds, .. }: &Withdrawal,
        page: &Page,
        is_first: bool,
    ) -> Result<(), String> {
        let (credential, mut warm) = (self.credential(identity).await?, Vec::new());
        for era in self.eras.clone() {
            warm.extend(self.proven(rules::WITHDRAWAL, identity, era, page).await);
        }
        // A URL may end up in a log, so only a token that is about to be withdrawn is put in one.
        for ((caller, routes), token) in
            warm.iter().filter(|_| is_first).filter_map(|proven| Some((proven, credential.token.as_ref()?)))
        {
            let mut url = caller.endpoint.url.clone();
            url.query_pairs_mut().append_pair("access_token", token);
            let in_query = self
                .wire
                .call_as("(token in the query)", caller.endpoint.at(url), caller.connection.era, HeaderMap::new())
                .await;
            self.expect_nothing(rules::QUERY_TOKEN, in_query, routes, page).await;
        }
        let rule = rules::STREAM_WITHDRAWAL;
        let mut streams = if self.catalogue.offers("resources/subscribe") {
            self.listen(rule, identity, page).await
        } else {
            Vec::new()
        };
        if streams.iter().any(|stream| stream.call.is_none()) {
            self.observed.skip(rule, format!("{identity} could not subscribe to {}", page.uri));
        }
        if let Some(command) = command {
            self.workplace.run(command, &credential.values).await?;
        }
        tokio::time::sleep_until((credential.obtained + Duration::from_secs(after_seconds.unwrap_or(0).into())).into())
            .await;
        self.wire.event(json!({"event": "access withdrawn", "identity": identity, "uri": page.uri}));
        for (caller, routes) in warm {
            self.expect_nothing(rules::WITHDRAWAL, Ok(caller), &routes, page).await;
        }
        let deadline = Instant::now() + CLOSING_TIME;
        for stream in &mut streams {
            self.hear(stream, deadline, |_| false).await;
        }
        // One that stays open must at least stay silent.
        if streams.iter().all(|stream| stream.call.is_none())
            || self.change(rule, page, identity, &mut streams).await.is_some()
        {
            for stream in &streams {
                self.observed.note(
                    rule,
                    is_about(&stream.heard, page)
                        .then(|| format!("{identity} was told of {} after losing access", page.uri)),
                );
            }
        }
        Ok(())
    }
}
