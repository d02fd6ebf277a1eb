//! AsciiDoc, as Asciidoctor reads it.

mod blocks;
mod headings;
mod inline;
mod references;

use std::collections::BTreeSet;

use asciidoc_parser::parser::ModificationContext;
use asciidoc_parser::warnings::WarningType;
use asciidoc_parser::{Document, Parser};
use serde::{Deserialize, Serialize};

use self::inline::Phrases;
use self::references::References;
use crate::converted::Converted;
use crate::process::Link;

/// They would put pictures and links that no author wrote in the text.
const ORNAMENTS: [&str; 4] = ["data-uri", "icons", "sectanchors", "sectlinks"];

/// One document, whose includes and conditionals have been resolved.
#[derive(Serialize, Deserialize)]
pub struct AsciiDoc {
    pub text: String,
    /// Those that it is given from outside.
    pub attributes: Vec<(String, Attribute)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attribute {
    /// With none, it is unset.
    pub value: Option<String>,
    /// The document cannot change it.
    pub is_locked: bool,
}

impl AsciiDoc {
    pub(crate) fn convert(&self, link_to: &dyn Fn(&str) -> Link) -> Result<Converted, String> {
        let mut parser = self.parser();
        let mut document = parser.parse_deferred(&self.text);
        let references = References::new(document.catalog().clone(), link_to);
        document.resolve_references(&references, &Phrases, &parser);
        let doubts = doubts_about(&document)?;
        Ok(Converted { html: blocks::html_of(&document, &self.attributes), doubts, ..Converted::default() })
    }

    fn parser(&self) -> Parser {
        let mut parser = Parser::default().with_inline_renderer(Phrases);
        parser = parser.with_intrinsic_attribute("attribute-missing", "warn", ModificationContext::Anywhere);
        for (name, Attribute { value, is_locked }) in &self.attributes {
            let context = if *is_locked { ModificationContext::ApiOnly } else { ModificationContext::Anywhere };
            parser = match value.as_deref() {
                None => parser.with_intrinsic_attribute_bool(name, false, context),
                Some("") => parser.with_intrinsic_attribute_bool(name, true, context),
                Some(value) => parser.with_intrinsic_attribute(name, value, context),
            };
        }
        for name in ORNAMENTS {
            parser = parser.with_intrinsic_attribute_bool(name, false, ModificationContext::ApiOnly);
        }
        parser
    }
}

fn doubts_about(document: &Document<'_>) -> Result<Vec<String>, String> {
    let mut doubts = BTreeSet::new();
    for warning in document.warnings() {
        match &warning.warning {
            WarningType::MaxBlockNestingExceeded(most) => {
                return Err(format!("its blocks are nested more than {most} deep"));
            }
            WarningType::SkippingReferenceToMissingAttribute(name) => {
                doubts.insert(format!(
                    "`{{{name}}}` is no attribute that is set, so it is shown as written; set it, write `\\{{`, or put \
                     its name in `settled`"
                ));
            }
            _ => {}
        }
    }
    Ok(Vec::from_iter(doubts))
}
