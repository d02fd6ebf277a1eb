//! Where a MkDocs site's configuration says that its snippets are, and those that it adds to every page.

use scopewell_page::{Warning, paths};

use super::Document;
use crate::dialect::{SnippetBase, Snippets};
use crate::include::Include;
use crate::writer::Writer;

impl Document<'_> {
    pub(crate) fn append_snippets(&mut self, writer: &mut Writer) -> Result<(), String> {
        let Some(extensions) = self.extensions() else { return Ok(()) };
        for target in &extensions.snippets.appended {
            let include = Include::snippet(target);
            // Such a snippet may be a page too, and has its own text already.
            let places = self.snippet_places(&extensions.snippets, include.reference);
            if places.iter().any(|file| file == self.page_file()) {
                continue;
            }
            if self.first_shown(places, true).is_some() {
                writer.blank_line();
                self.include(&include, writer)?;
            } else if !self.is_settled("auto_append") {
                // No page asked for it, so none says that it lacks it, and the site is warned once.
                let message = "`auto_append` names it, but it is not in the tree, or not for all of some page's readers; \
                    `settled = [\"auto_append\"]` does without it";
                self.warnings.push(Warning::new(include.reference, message));
            }
        }
        Ok(())
    }

    /// The files in the tree that a snippet's name could mean, in the order in which they are tried.
    pub(super) fn snippet_places(&self, snippets: &Snippets, reference: &str) -> Vec<String> {
        let mut places = Vec::new();
        for base in &snippets.bases {
            let base = match base {
                SnippetBase::Path(path) => path,
                SnippetBase::BesidePage => paths::split(self.page_file()).0.trim_end_matches('/'),
            };
            let file = if self.files.tree.has(base) {
                paths::join(paths::split(base).0, reference.trim()).filter(|file| file == base)
            } else {
                let is_inside = |file: &String| base.is_empty() || file.starts_with(&format!("{base}/"));
                paths::join(base, reference.trim()).filter(|file| snippets.may_leave_base || is_inside(file))
            };
            places.extend(file.filter(|file| self.files.tree.look_for(file)));
        }
        places
    }
}
