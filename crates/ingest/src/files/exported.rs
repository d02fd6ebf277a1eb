//! A file of a wiki's export has two paths: its own, and that of its titles. A rule may name either.

use scopewell_page::paths;

use super::Files;
use crate::restriction::Restriction;
use crate::rules;

impl Files<'_> {
    pub(super) fn restrict_by_titles(&self, file: &str, restriction: &mut Restriction) -> Result<(), String> {
        if let Some(archive) = self.tree.archive_name() {
            rules::apply(self.rules, archive, restriction)?;
        }
        let Some(exported) = self.layout.conventions.exported(file).filter(|_| !self.rules.all.is_empty()) else {
            return Ok(());
        };
        restriction.add(&self.ruled(&exported.name)?, true);
        for other in exported.above.iter().chain(exported.rows.iter()) {
            restriction.add(&self.ruled(other)?, false);
        }
        Ok(())
    }

    /// A wiki's page is also the folder of its children, so it can be a group's folder.
    fn ruled(&self, name: &str) -> Result<Restriction, String> {
        let at = |name: &str| {
            let mut restriction = Restriction::default();
            rules::apply(self.rules, name, &mut restriction).map(|()| restriction)
        };
        at(name).or_else(|_| at(&format!("{}/index", paths::without_extension(name))))
    }
}
