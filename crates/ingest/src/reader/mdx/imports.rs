//! What a page's own declarations and the files that it imports say of its variables and components.

use oxc_span::SourceType;
use scopewell_page::markdown::{Kind, lines};

use super::Scanner;
use super::declarations::{DEFAULT_EXPORT, Declarations};
use super::modules::export_statements;
use crate::document::scalar;
use crate::format::Format;
use crate::tag::balanced;

/// Stands for the module that the text itself is.
const OWN_MODULE: &str = "";

scopewell_page::patterns! {
    VARIABLE = r"\A([\w$]+)((?:\.[\w$]+)*)\z";
    CHILDREN = r"\A\{\s*(?:(?:props\.)?children|\.\.\.props)\s*\}\z";
}

impl Scanner<'_, '_, '_> {
    /// The text of a variable, or of one of its fields.
    pub(super) fn variable(&mut self, expression: &str) -> Result<Option<String>, String> {
        let Some((_, [name, fields])) = VARIABLE.captures(expression).map(|found| found.extract()) else {
            return Ok(None);
        };
        let (module, exported) = self.origin_of(name);
        Ok(self.declarations_in(&module)?.value(&exported, fields).and_then(scalar))
    }

    /// Whether a component is known to show its children only under a condition, or never.
    pub(super) fn may_hide_children(&mut self, name: &str) -> Result<bool, String> {
        let (module, exported) = self.origin_of(name);
        if exported == DEFAULT_EXPORT && Format::by_name(&module) == Some(Format::Markdown) {
            let partial = self.document.peek(&module).unwrap_or_default();
            self.document.spend(partial.len())?;
            return Ok(!shows_children(&partial));
        }
        Ok(self.declarations_in(&module)?.may_hide_children(&exported))
    }

    /// The module that a name comes from, and its name there.
    fn origin_of(&self, name: &str) -> (String, String) {
        match (self.imports.get(name), self.named_imports.get(name)) {
            (Some(module), _) => (module.clone(), DEFAULT_EXPORT.to_owned()),
            (None, Some(origin)) => origin.clone(),
            (None, None) => (OWN_MODULE.to_owned(), name.to_owned()),
        }
    }

    fn declarations_in(&mut self, module: &str) -> Result<&Declarations, String> {
        if !self.modules.contains_key(module) {
            let declarations = self.read_module(module)?;
            self.modules.insert(module.to_owned(), declarations);
        }
        Ok(self.modules.entry(module.to_owned()).or_default())
    }

    fn read_module(&mut self, module: &str) -> Result<Declarations, String> {
        if module == OWN_MODULE {
            return Ok(Declarations::of(&export_statements(self.text), SourceType::jsx()));
        }
        if Format::by_name(module) == Some(Format::Markdown) {
            let text = self.document.peek(module).unwrap_or_default();
            self.document.spend(text.len())?;
            return Ok(Declarations::of(&export_statements(&text), SourceType::jsx()));
        }
        let Some((file, text)) = self.document.script(module) else { return Ok(Declarations::default()) };
        self.document.spend(text.len())?;
        let source_type = if file.ends_with(".ts") { SourceType::ts() } else { SourceType::tsx() };
        let mut declarations = Declarations::of(&text, source_type);
        if !self.document.may_quote(&file) {
            declarations.values.clear();
        }
        Ok(declarations)
    }
}

/// Whether a partial has its children in its own text, and not inside some other expression.
fn shows_children(partial: &str) -> bool {
    let prose: String = lines(partial).filter(|line| line.kind == Kind::Prose).map(|line| line.text).collect();
    let mut rest = prose.as_str();
    while let Some(brace) = rest.find('{') {
        let from_brace = rest.split_at(brace).1;
        let expression;
        (expression, rest) = from_brace.split_at(balanced(from_brace).unwrap_or(from_brace.len()));
        if CHILDREN.is_match(expression) {
            return true;
        }
    }
    false
}
