//! Telling the gate of a question that the reader's pages could not answer.

use scopewell_search::OpenScope;
use scopewell_store::Unanswered;

use crate::reading::Reading;

impl Reading<'_> {
    /// The gate keeps it once the reply is in the ledger, if the tenant has chosen that. Its project and language come
    /// from the scopes that were searched, so they are the reader's own and never a client's text.
    pub(crate) fn note_unanswered(&mut self, question: &str, scopes: &[OpenScope]) {
        let Some(noted) = &mut self.unanswered else { return };
        let mut searched = Vec::from_iter(scopes.iter().map(OpenScope::scope));
        // A project's first scope is in the chosen language. Its others have only the pages that are not translated.
        searched.dedup_by(|later, first| later.project() == first.project());
        // Whoever has no pages says nothing about what they lack.
        let Some(first) = searched.first() else { return };
        let has_one_project = searched.iter().all(|scope| scope.project() == first.project());
        let has_one_language = searched.iter().all(|scope| scope.language() == first.language());
        **noted = Some(Unanswered {
            project: has_one_project.then(|| first.project().clone()),
            language: has_one_language.then(|| first.language().clone()),
            text: question.to_owned(),
        });
    }
}
