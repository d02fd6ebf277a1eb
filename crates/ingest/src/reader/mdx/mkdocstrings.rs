//! mkdocstrings' `::: a.b.C`, filled in from the Python source.

mod members;
mod options;
mod prose;
mod writing;

use self::options::Options;
use self::writing::Reference;
use super::Scanner;
use crate::python::Object;
use crate::scanning::{dedented, group, indentation};
use crate::writer::code_span;

scopewell_page::patterns! {
    DIRECTIVE = r"\A(#{1,6})? *::: ?(\w[\w.]*)\z";
    OPTIONS_START = r"\A\s+(?:handler|options|selection|rendering):";
}

impl<'a> Scanner<'a, '_, '_> {
    pub(super) fn mkdocstrings(&mut self, indent: usize, text: &str) -> Result<bool, String> {
        let Some(settings) = self.document.python_settings().filter(|_| self.document.extensions().is_some()) else {
            return Ok(false);
        };
        // One word may instead open a block that `:::` closes.
        let is_directive = |found: &regex::Captures<'_>| group(found, 2).contains('.') || !self.has_colon_blocks;
        let Some(found) = DIRECTIVE.captures(text).filter(is_directive) else { return Ok(false) };
        self.take_line();
        let (path, yaml) = (group(&found, 2), dedented(&self.option_lines(indent)).join("\n"));
        if self.writer.is_hidden() {
            return Ok(true);
        }
        let program = self.document.program();
        let object = || program.module(path).map(Object::Module).or_else(|| program.find(path));
        match Options::read(&settings.options, &yaml, group(&found, 1).len()) {
            Ok(options) if !options.is_for_python() => self.needs_build(text),
            Ok(options) if let Some(object) = object() => {
                let (writer, document) = (&mut *self.writer, &mut *self.document);
                let mut reference =
                    Reference { program: &program, options: &options, source: text, indent, writer, document };
                return reference.write_root(path, &object).map(|()| true);
            }
            Ok(_) => self.document.lacks_object(path, text),
            Err(cause) => self.document.warn(format!("left out `{text}`: {cause}")),
        }
        program.spend(0)?;
        self.writer.paragraph(&format!("API reference: {}", code_span(path)));
        Ok(true)
    }

    /// The YAML that is indented under the directive. After an empty line, any other indented text is the page's own.
    fn option_lines(&mut self, indent: usize) -> Vec<&'a str> {
        let mut lines = Vec::<&str>::new();
        loop {
            let mut ahead = self.rest.split('\n').enumerate();
            let Some((blanks, next)) = ahead.find(|(_, line)| !line.trim().is_empty()) else { return lines };
            let goes_on = lines.first().is_some_and(|first| indentation(next) > indentation(first));
            if indentation(next) <= indent || !(blanks == 0 || goes_on || OPTIONS_START.is_match(next)) {
                return lines;
            }
            for _ in 0..=blanks {
                self.take_line();
            }
            lines.push(next);
        }
    }
}
