//! The Python source that a page's API reference draws on, and what it could not have.

use std::rc::Rc;

use scopewell_page::markdown::one_line;
use scopewell_page::{Warning, paths};

use super::Document;
use crate::layout::Role;
use crate::python::Program;
use crate::python_settings::PythonSettings;

const MAX_NAMED: usize = 10;
const MAX_NAME_CHARS: usize = 200;

#[derive(Default)]
pub(super) struct Reference<'s> {
    program: Option<Rc<Program<'s>>>,
    /// The file and the line of the first directive that lacks something.
    first_gap: Option<(String, Option<usize>)>,
    missing: Vec<String>,
}

impl<'s> Document<'s> {
    /// There are none unless the site's configuration says what its reference shows.
    pub(crate) fn python_settings(&self) -> Option<&'s PythonSettings> {
        self.files.layout.python.as_ref()
    }

    pub(crate) fn program(&mut self) -> Rc<Program<'s>> {
        let new = || Rc::new(Program::new(self.files, &self.context.cache.python, self.audience));
        self.python.program.get_or_insert_with(new).clone()
    }

    /// Notes a name that the directive `source` asks for, and that cannot be read.
    pub(crate) fn lacks_object(&mut self, name: &str, source: &str) {
        let origin = self.program().origin(name);
        if [source, name, &origin].iter().any(|text| self.is_settled(text)) {
            return;
        }
        if self.python.first_gap.is_none() {
            self.python.first_gap = Some((self.file().to_owned(), self.line_of(source)));
        }
        self.python.missing.push(one_line(&origin, MAX_NAME_CHARS));
    }

    /// Whether a page that the build would make in `folder`, beside this one, is still unwritten and would be for all
    /// of this page's readers.
    pub(crate) fn may_stand_in_for(&self, folder: &str, name: &str) -> bool {
        let Some(stem) = paths::join(paths::split(self.placed.file).0, &format!("{folder}/{name}")) else {
            return false;
        };
        let file = format!("{stem}.rst");
        let is_written = self.files.tree.has(&file) || self.files.tree.has(&format!("{stem}.md"));
        let is_excluded = matches!(self.files.layout.role(&file, self.files.tree), Role::LeftOut(_));
        let is_shown = |restriction| self.files.may_show(&file, &restriction, self.audience);
        !is_written && !is_excluded && self.files.restriction_by_place(&file).is_ok_and(is_shown)
    }

    pub(super) fn report_python(&mut self) {
        let Reference { program, first_gap, mut missing } = std::mem::take(&mut self.python);
        self.warnings.extend(program.iter().flat_map(|program| program.take_warnings()));
        let Some((file, line)) = first_gap else { return };
        missing.sort();
        missing.dedup();
        let named: Vec<_> = missing.iter().take(MAX_NAMED).map(|name| format!("`{name}`")).collect();
        let others = match missing.len() - named.len() {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        let message = format!(
            "its API reference lacks {}{others}: not in the project's Python source, or not for all of this page's \
             readers; publish the built site, or put the package's name in `settled`",
            named.join(", ")
        );
        self.warnings.push(Warning { line, ..Warning::new(file, message) });
    }
}
