//! What a publish would open or close, found before anything is stored.

use scopewell_page::{Edition, Warning, WarningKind};
use scopewell_scope::Visibility;

use super::{Plan, Publication, Shrinkage, Withdrawal, check_size, clashes};
use crate::widening::{Baseline, Coming, Comparison, LivePages};
use crate::{Actor, Event, Store, StoreError, Widening};

/// How a publish differs from what is live.
#[derive(Debug, Default)]
pub struct Review {
    pub widenings: Vec<Widening>,
    /// That a lower visibility takes public pages offline.
    pub closing: Option<Warning>,
    pub shrinkages: Vec<Shrinkage>,
    pub withdrawals: Vec<Withdrawal>,
}

impl Store {
    /// What a publish would open or close. It changes nothing, and is recorded only if it comes through a server.
    pub fn preview(&self, actor: &Actor, publication: &Publication<'_>) -> Result<Review, StoreError> {
        let reviewed = self.review(actor, publication, &publication.plan()?).map(|(_, review)| review);
        if actor.authority.is_none() {
            return reviewed;
        }
        let event = Event { method: "publish/preview".to_owned(), ..publication.event(actor) };
        let review = reviewed.or_else(|refusal| self.record_refusal(event.clone(), refusal))?;
        self.record(Event { detail: Some(format!("{} widenings", review.widenings.len())), ..event })?;
        Ok(review)
    }

    /// The site's editions, less all that would add a page or a reader.
    pub fn without_widenings(&self, actor: &Actor, publication: &Publication<'_>) -> Result<Vec<Edition>, StoreError> {
        let tenant = &actor.tenant;
        let live =
            self.scan(tenant, |sql| LivePages::read(sql, tenant, publication.project, &publication.site.source))?;
        let coming = publication.coming(&live.baseline);
        Comparison { store: self, tenant, live: &live, coming: &coming, may_name_others: true }.without_widenings()
    }

    /// An actor who may not publish this is refused first, and so learns nothing of what is live.
    pub(super) fn review(
        &self,
        actor: &Actor,
        publication: &Publication<'_>,
        plan: &Plan<'_>,
    ) -> Result<(Baseline, Review), StoreError> {
        let tenant = &actor.tenant;
        publication.progress.begin("Comparing with what is live", 0);
        let live = self.scan(tenant, |sql| {
            let live = LivePages::read(sql, tenant, publication.project, &publication.site.source)?;
            publication.authorize(sql, actor, &live.baseline.live)?;
            Ok(live)
        })?;
        if actor.authority.is_some() {
            let coming = plan.held.iter().filter(|(version, _)| !live.baseline.retired.contains(version));
            check_size(coming.clone().count(), coming.map(|(_, editions)| editions), &plan.warnings)?;
        }
        let coming = publication.coming(&live.baseline);
        clashes::check(&publication.site.source, coming.iter().map(|coming| coming.edition), &live)?;
        let may_name_others = actor.has_whole_projects();
        let comparison = Comparison { store: self, tenant, live: &live, coming: &coming, may_name_others };
        comparison.check_unfetched(&publication.site.unfetched)?;
        let closing = comparison.public_pages_closed().map(|(count, before)| publication.closing(count, before));
        let review = Review {
            widenings: comparison.widenings()?,
            closing,
            shrinkages: publication.shrinkages(&live),
            withdrawals: publication.withdrawals(&live),
        };
        Ok((live.baseline, review))
    }

    /// The log has the number of causes and not their words, which may come from a page.
    pub(super) fn record_refusal<T>(&self, mut event: Event, refusal: StoreError) -> Result<T, StoreError> {
        if let StoreError::Stopped(stop) = &refusal {
            let how = if stop.is_strict { "by --strict" } else { "until --widen" };
            event.detail = Some(format!("stopped {how}, causes: {}", stop.causes.len()));
        }
        if let Some(outcome) = refusal.outcome() {
            self.record(Event { outcome, ..event })?;
        }
        Err(refusal)
    }
}

impl<'a> Publication<'a> {
    fn coming(&self, baseline: &Baseline) -> Vec<Coming<'a>> {
        let editions = self.site.editions.iter().filter(|edition| !baseline.retired.contains(&edition.version));
        editions.map(|edition| Coming { edition, visibility: self.visibility }).collect()
    }

    fn closing(&self, count: usize, before: Visibility) -> Warning {
        let pages = if count == 1 { "public page goes" } else { "public pages go" };
        let message = format!(
            "{count} {pages} offline for readers with no key, as the visibility falls from {before} to {}; \
             `--visibility {before}` keeps it as it was",
            self.visibility
        );
        let kind = if self.terms.names_visibility { WarningKind::Advice } else { WarningKind::Doubt };
        Warning::new(self.project, message).of_kind(kind)
    }
}
