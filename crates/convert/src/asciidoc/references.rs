//! Cross-references, within a document and to others.

use std::cell::RefCell;
use std::collections::HashMap;

use asciidoc_parser::Parser;
use asciidoc_parser::content::SubstitutionGroup;
use asciidoc_parser::document::Catalog;
use asciidoc_parser::parser::{CatalogResolver, ReferenceResolver, ResolutionContext, ResolvedReference};

use super::inline::Phrases;
use crate::process::Link;

pub(super) struct References<'a> {
    catalog: Catalog,
    link_to: &'a dyn Fn(&str) -> Link,
    known: RefCell<HashMap<String, Link>>,
}

impl<'a> References<'a> {
    pub(super) fn new(catalog: Catalog, link_to: &'a dyn Fn(&str) -> Link) -> Self {
        Self { catalog, link_to, known: RefCell::default() }
    }

    fn within(&self, id: &str) -> Option<ResolvedReference> {
        CatalogResolver::new(&self.catalog).resolve(&ResolutionContext::new(id, None, None))
    }

    fn link(&self, reference: &str) -> Link {
        let ask = || {
            let link = (self.link_to)(reference);
            let parser = || Parser::default().with_inline_renderer(Phrases);
            let title = link.title.map(|title| parser().apply_substitutions(&title, &SubstitutionGroup::Normal));
            Link { title, ..link }
        };
        self.known.borrow_mut().entry(reference.to_owned()).or_insert_with(ask).clone()
    }
}

impl ReferenceResolver for References<'_> {
    fn resolve(&self, context: &ResolutionContext<'_>) -> Option<ResolvedReference> {
        match context.derived {
            None => return self.within(context.target),
            // The top of this document, whose title the parser has.
            Some(derived) if derived.href == "#" => return None,
            Some(_) => {}
        }
        let reference = html_escape::decode_html_entities(context.target);
        let link = self.link(&reference);
        if link.is_included
            && let Some((_, id)) = reference.split_once('#')
            && let Some(found) = self.within(id)
        {
            return Some(found);
        }
        let address = html_escape::encode_text(link.address.as_deref().unwrap_or("#")).into_owned();
        let title = link.title.unwrap_or_else(|| html_escape::encode_text(&reference).into_owned());
        Some(ResolvedReference::new(address, Some(title)))
    }
}
