//! What stops a publish or a release.

use std::collections::BTreeSet;

use scopewell_page::{RuleRecord, Warning, WarningKind};

use crate::{Stop, StoreError, Widening, WideningKind};

/// What the publisher has said about stopping.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub may_widen: bool,
    /// Stop for all that was withheld, guessed or not understood, and for every widening.
    pub is_strict: bool,
    /// The visibility was chosen, and is not merely the default.
    pub names_visibility: bool,
    /// It is a sync, which must not bring back what an admin has deleted or moved meanwhile.
    pub is_sync: bool,
    /// Also stop where a page keeps its path and gains readers, or a visibility rises.
    pub stops_for_audience: bool,
    /// Also stop where a page that was a draft, excluded or withheld is published.
    pub stops_for_returned: bool,
}

impl Terms {
    /// A draft stops only if it is strict: no key reads it yet, and its promotion is checked.
    pub(crate) fn check<'a>(
        self,
        is_draft: bool,
        widenings: &[Widening],
        warnings: impl Iterator<Item = &'a Warning>,
    ) -> Result<(), StoreError> {
        if self.is_strict {
            return self.check_strictly(widenings, warnings);
        }
        if self.may_widen || is_draft || !widenings.iter().any(|widening| self.stops_for(widening)) {
            return Ok(());
        }
        // All are listed, since --widen would let them all through.
        Err(StoreError::Stopped(Stop {
            is_strict: false,
            causes: widenings.iter().map(Widening::to_warning).collect(),
        }))
    }

    fn stops_for(self, widening: &Widening) -> bool {
        match widening.kind {
            WideningKind::Audience | WideningKind::Visibility => self.stops_for_audience,
            WideningKind::Returned => self.stops_for_returned,
            WideningKind::Rule | WideningKind::Text => true,
        }
    }

    /// Fails with every cause that stops a strict publish.
    pub fn check_strictly<'a>(
        self,
        widenings: &[Widening],
        warnings: impl Iterator<Item = &'a Warning>,
    ) -> Result<(), StoreError> {
        let mut causes = Vec::new();
        if !self.may_widen {
            causes.extend(widenings.iter().map(Widening::to_warning));
        }
        // A rule that has lost its pages is a cause as a widening, or is allowed as one.
        let lost_rules = widenings.iter().filter_map(|widening| widening.rule.as_deref());
        let repeated: BTreeSet<String> = lost_rules.map(RuleRecord::message_if_unused).collect();
        let doubts = warnings.filter(|warning| warning.kind != WarningKind::Advice);
        let mut doubts: Vec<_> = doubts.filter(|warning| !repeated.contains(&warning.message)).cloned().collect();
        doubts.sort_by_key(Warning::urgency);
        causes.append(&mut doubts);
        if causes.is_empty() { Ok(()) } else { Err(StoreError::Stopped(Stop { is_strict: true, causes })) }
    }
}
