//! A docstring's Markdown, made ready to stand under its object's heading.

use std::collections::HashMap;

use scopewell_page::markdown::{Kind, lines};

use super::options::Options;
use crate::format::Format;
use crate::python::Signature;
use crate::reader::docstring::{self, Item, PARAMETERS, Section};
use crate::scanning::indentation;
use crate::writer::fence_around;

/// `signature` is that of the function that it describes, and `level` that of its heading.
pub(super) fn markdown(docstring: &str, signature: Option<&Signature>, level: usize, options: &Options) -> String {
    let mut sections = docstring::sections(docstring, options.styles());
    if let Some(signature) = signature {
        if options.has_extension("griffe_typingdoc") {
            add_typed_docs(signature, &mut sections);
        }
        if !options.shows_annotations() {
            add_types(signature, &mut sections);
        }
    }
    sections.retain(|section| !options.is_off(&format!("show_docstring_{}", option_for(section))));
    fitted(&docstring::markup(&sections, Format::Markdown), level)
}

fn option_for(section: &Section) -> String {
    match section {
        Section::Items(title, _) => title.to_lowercase().replace(' ', "_"),
        Section::Titled(title, _) if title.eq_ignore_ascii_case("examples") => "examples".to_owned(),
        Section::Text(_) | Section::Titled(..) => "description".to_owned(),
    }
}

fn add_typed_docs(signature: &Signature, sections: &mut Vec<Section>) {
    let item = |name: &str, doc: &String| Item {
        name: name.to_owned(),
        lines: doc.lines().map(str::to_owned).collect(),
        ..Item::default()
    };
    let parameters = signature.parameters.iter();
    let items = parameters.filter_map(|one| Some(item(&one.name, one.annotation.as_ref()?.doc.as_ref()?)));
    let items: Vec<_> = items.collect();
    sections.extend((!items.is_empty()).then_some(Section::Items(PARAMETERS, items)));
    let returns = signature.returns.as_ref().and_then(|returns| returns.doc.as_ref());
    sections.extend(returns.map(|doc| Section::Items("Returns", vec![item("", doc)])));
}

/// The site's tables have the types that its signatures leave out.
fn add_types(signature: &Signature, sections: &mut [Section]) {
    let parameters = signature.parameters.iter();
    let types: HashMap<_, _> =
        parameters.filter_map(|one| Some((one.name.trim_start_matches('*'), one.annotation.as_ref()?))).collect();
    for section in sections {
        let Section::Items(title, items) = section else { continue };
        for item in items.iter_mut().filter(|item| item.kind.is_empty()) {
            let annotation = match *title {
                PARAMETERS => types.get(item.name.trim_start_matches('*')).copied(),
                "Returns" if item.name.is_empty() => signature.returns.as_ref(),
                _ => None,
            };
            item.kind = annotation.map(|annotation| annotation.text.clone()).unwrap_or_default();
        }
    }
}

/// Moves its headings below `level`, and fences the examples that are typed at Python's prompt.
fn fitted(text: &str, level: usize) -> String {
    let mut fitted = Vec::<String>::new();
    let mut lines = lines(text).peekable();
    while let Some(line) = lines.next() {
        let own = line.text.trim_end();
        let marks = own.len() - own.trim_start_matches('#').len();
        let begins_block = fitted.last().is_none_or(String::is_empty);
        if line.kind != Kind::Prose {
            fitted.push(own.to_owned());
        } else if marks > 0 && own.split_at(marks).1.starts_with(' ') {
            fitted.push("#".repeat((level + marks).min(6)) + own.split_at(marks).1);
        } else if own.starts_with(">>>") {
            let mut code = vec![own];
            while let Some(next) = lines.next_if(|next| !next.is_blank()) {
                code.push(next.text.trim_end());
            }
            let code = code.join("\n");
            fitted.push(format!("{0}pycon\n{code}\n{0}", fence_around(&code)));
        } else if begins_block
            && !own.is_empty()
            && indentation(own) == 0
            && lines.next_if(|next| is_underline(next.text)).is_some()
        {
            fitted.push(format!("{} {own}", "#".repeat((level + 1).min(6))));
        } else {
            fitted.push(own.to_owned());
        }
    }
    fitted.join("\n")
}

fn is_underline(line: &str) -> bool {
    let line = line.trim_end();
    line.len() >= 2 && ['-', '='].iter().any(|mark| line.chars().all(|next| next == *mark))
}
