//! What each directive shows. One that is not known shows its content under its name.

use serde_json::Value;

use super::conditions::{self, Truth};
use super::objects::{self, write_object};
use super::roles::linked;
use super::tables::{listed_rows, write_table};
use super::{Directive, Markup, autodoc, toctree};
use crate::include::Include;
use crate::reader::html;
use crate::scanning::dedented;
use crate::writer::{Element, code_span, destination, label};

/// They set something up, or show only what the page's outline has.
#[rustfmt::skip]
const UNSHOWN: [&str; 20] = [
    "codeauthor", "contents", "currentmodule", "default-domain", "default-role", "highlight", "highlightlang", "index",
    "meta", "moduleauthor", "namespace", "program", "raw-cell", "role", "sectionauthor", "sectnum", "tabularcolumns",
    "testcleanup", "testsetup", "title",
];
#[rustfmt::skip]
const OBJECTS: [&str; 22] = [
    "attribute", "class", "classmethod", "cmdoption", "confval", "data", "decorator", "describe", "enum", "envvar",
    "exception", "function", "macro", "member", "method", "object", "option", "property", "staticmethod", "struct", "type",
    "var",
];
/// Only their content is shown. An argument sets its layout.
#[rustfmt::skip]
const WRAPPERS: [&str; 18] = [
    "card-carousel", "compound", "container", "cssclass", "div", "epigraph", "glossary", "grid", "grid-item",
    "highlights", "hlist", "line-block", "module", "pull-quote", "rst-class", "tab-set", "tab-set-code", "tabs",
];
#[rustfmt::skip]
const ADMONITIONS: [&str; 11] =
    ["attention", "caution", "danger", "error", "hint", "important", "note", "seealso", "tip", "todo", "warning"];
/// Their content is source text, in this language unless their argument names one.
#[rustfmt::skip]
const CODE: [(&str, &str); 19] = [
    ("code", ""), ("code-block", ""), ("code-cell", ""), ("code-tab", ""), ("digraph", "dot"), ("doctest", "pycon"),
    ("graph", "dot"), ("graphviz", "dot"), ("ipython", "python"), ("jupyter-execute", "python"), ("mermaid", "mermaid"),
    ("parsed-literal", ""), ("plot", "python"), ("productionlist", ""), ("prompt", ""), ("sourcecode", ""),
    ("testcode", "python"), ("testoutput", ""), ("uml", "plantuml"),
];

scopewell_page::patterns! {
    REMOVED_CELL = r"\bremove[-_]cell\b";
    REMOVED_INPUT = r"\bremove[-_]input\b|\bremove_code_source\W+(?i:true)";
    REMOVED_OUTPUT = r"\bremove[-_](?:output|cell)\b|\bskip-execution\b";
}

pub(in crate::reader) fn write_directive<'s, M: Markup<'s>>(
    directive: &Directive<'_>,
    markup: &mut M,
) -> Result<(), String> {
    let Directive { source, argument, lead, content, .. } = *directive;
    let name = directive.name.rsplit(':').next().unwrap_or_default();
    let element = element_of(directive, name);
    if element.is_hidden() || directive.option("hide").is_some() {
        markup.document().note_if_private(&element);
        return Ok(());
    }
    objects::follow_module(directive, markup.document());
    if UNSHOWN.contains(&name) || markup.writer().is_hidden() {
        return Ok(());
    }
    if let Some(target) = directive.option("name") {
        let (writer, document) = markup.output();
        document.label(target, writer);
    }
    if matches!(name, "figure" | "figure-md") && directive.has_content() {
        let (writer, document) = markup.output();
        if name == "figure-md" && !argument.is_empty() {
            document.label(argument, writer);
        }
        document.begin_figure(writer);
    }
    match name {
        "only" | "ifconfig" => write_conditional(directive, markup),
        "todo" if !markup.document().site_value("todo_include_todos").is_some_and(is_true) => Ok(()),
        "toctree" => toctree::write(directive, markup),
        "include" | "literalinclude" => write_include(directive, markup),
        "image" | "figure" => write_figure(directive, markup),
        "math" => {
            markup.writer().code("math", [argument, &lead.join("\n"), &code_of(directive)].join("\n").trim());
            Ok(())
        }
        "raw" if argument.split_whitespace().any(|format| format == "html") => {
            if directive.option("file").or(directive.option("url")).is_some() {
                markup.document().needs_build(source);
            }
            let (writer, document) = markup.output();
            document.nested(writer, |writer, document| html::write_fragment(&code_of(directive), writer, document))
        }
        "raw" => Ok(()),
        "list-table" => {
            write_label("", argument, markup)?;
            write_table(listed_rows(content), markup)
        }
        "csv-table" => write_csv(directive, markup),
        "card" | "grid-item-card" | "button-link" | "button-ref" => write_card(directive, markup),
        "versionadded" | "versionchanged" | "versionremoved" | "deprecated" | "version-added" | "version-changed"
        | "version-removed" | "version-deprecated" => {
            let (version, first) = argument.split_once(' ').unwrap_or((argument, ""));
            let verb = label(name.trim_start_matches("version").trim_start_matches('-'), None).unwrap_or_default();
            let version = markup.phrase(version)?;
            markup.writer().paragraph(&format!("**{} in version {version}**", verb.replace('*', "")));
            markup.blocks(&[&[first], lead, content].concat())
        }
        // Such a directive shows its content as source, and then what that gives.
        "myst-example" | "md-example" | "rst-example" => {
            markup.writer().code(name.trim_end_matches("-example"), &code_of(directive));
            Ok(())
        }
        "centered" => markup.blocks(&[argument]),
        _ if let Some((_, language)) = CODE.iter().find(|(known, _)| *known == name) => {
            write_code(directive, language, markup)
        }
        _ if autodoc::is_read(name, markup.document()) => autodoc::write(directive, markup),
        _ if name.starts_with("auto") || name.starts_with("doxygen") => write_generated(directive, markup),
        _ if OBJECTS.contains(&name) => write_object(directive, markup),
        _ if WRAPPERS.contains(&name) || name == "figure-md" => markup.blocks(&[lead, content].concat()),
        _ if ADMONITIONS.contains(&name) => {
            let start = markup.writer().position();
            markup.writer().label(&name.replace("seealso", "see also"), "");
            markup.blocks(&[&[argument], lead, content].concat())?;
            markup.writer().end_callout(start);
            Ok(())
        }
        "admonition" | "rubric" | "topic" | "sidebar" | "margin" | "dropdown" | "toggle" | "table" => {
            write_label("", argument, markup)?;
            markup.blocks(&[lead, content].concat())
        }
        _ if directive.has_content() => {
            write_label(name, argument, markup)?;
            markup.blocks(content)
        }
        _ => {
            markup.document().needs_build(source);
            if argument.is_empty() { Ok(()) } else { write_label(name, argument, markup) }
        }
    }
}

/// The element that a directive becomes, as far as that decides whether it is seen.
fn element_of(directive: &Directive<'_>, name: &str) -> Element {
    let has_classes = matches!(name, "container" | "rst-class" | "cssclass" | "div");
    let options = directive.options.iter().filter(|(option, _)| matches!(option.as_str(), "class" | "class-container"));
    let classes: Vec<_> =
        options.map(|(_, value)| value.as_str()).chain(has_classes.then_some(directive.argument)).collect();
    let name = if OBJECTS.contains(&name) { "" } else { name };
    Element::named(name).with("class", &classes.join(" "))
}

fn is_true(value: &Value) -> bool {
    *value == true || *value == 1
}

fn code_of(directive: &Directive<'_>) -> String {
    dedented(directive.content).join("\n").trim_start_matches('\n').to_owned()
}

fn write_label<'s>(kind: &str, title: &str, markup: &mut impl Markup<'s>) -> Result<(), String> {
    let title = markup.phrase(title)?;
    markup.writer().label(kind, &title);
    Ok(())
}

fn write_conditional<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    let tags = markup.document().site_value("tags").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let expression = [&[directive.argument], directive.lead].concat().join(" ");
    // `ifconfig` takes any expression in Python.
    let truth = if directive.name == "only" { conditions::evaluate(&expression, tags) } else { Truth::Unknown };
    match truth {
        Truth::True => markup.blocks(directive.content)?,
        Truth::Unknown => markup.document().leaves_out_conditional(directive.source),
        Truth::False => {}
    }
    Ok(())
}

fn write_include<'s, M: Markup<'s>>(directive: &Directive<'_>, markup: &mut M) -> Result<(), String> {
    // docutils' own lists of characters, such as `<isonum.txt>`.
    if directive.argument.starts_with('<') {
        return Ok(());
    }
    let mut include = Include::by_directive(directive.name, directive.argument, &directive.options);
    include.markup.get_or_insert(M::FORMAT);
    let (writer, document) = markup.output();
    document.include(&include, writer)
}

fn write_figure<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    let alt = markup.phrase(directive.option("alt").unwrap_or_default())?.replace(['[', ']'], "");
    let (writer, document) = markup.output();
    writer.paragraph(&format!("![{alt}]({})", document.image(directive.argument)));
    markup.blocks(directive.content)
}

fn write_code<'s>(directive: &Directive<'_>, language: &str, markup: &mut impl Markup<'s>) -> Result<(), String> {
    let tags: Vec<_> = directive.options.iter().filter(|(name, _)| name != "caption").collect();
    let has = |pattern: &regex::Regex| tags.iter().any(|(name, value)| pattern.is_match(&format!("{name} {value}")));
    let is_run = matches!(directive.name, "code-cell" | "jupyter-execute" | "ipython" | "plot");
    if (is_run && !has(&REMOVED_OUTPUT)) || !directive.has_content() {
        markup.document().needs_build(directive.source);
    }
    let is_removed = has(&REMOVED_CELL) || has(&REMOVED_INPUT) || directive.option("hide-code").is_some();
    if is_removed || directive.option("suppress").is_some() || !directive.has_content() {
        return Ok(());
    }
    let (named, tab) = directive.argument.split_once(' ').unwrap_or((directive.argument, ""));
    let is_named = directive.name.contains("code") && language.is_empty() || directive.name == "prompt";
    let title = directive.option("caption").or(directive.option("filename"));
    let title = markup.phrase(title.unwrap_or(if directive.name == "code-tab" { tab } else { "" }))?;
    markup.writer().titled_code(if is_named { named } else { language }, &title, &code_of(directive));
    Ok(())
}

fn write_csv<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    write_label("", directive.argument, markup)?;
    let (writer, document) = markup.output();
    if let Some(file) = directive.option("file") {
        return document.include(&Include::code(file, "csv", None), writer);
    }
    writer.code("csv", [directive.option("header").unwrap_or_default(), &code_of(directive)].join("\n").trim());
    Ok(())
}

/// sphinx-design's cards and buttons, which may be links as a whole.
fn write_card<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    let is_button = directive.name.starts_with("button");
    let (title, name) = if is_button {
        (code_of(directive), Some(directive.argument))
    } else {
        (directive.argument.to_owned(), directive.option("link"))
    };
    let title = markup.phrase(&title)?;
    let document = markup.document();
    let target = name.and_then(|name| document.label_target(name).or_else(|| document.page_target(name)));
    let shown = match (name, target) {
        (Some(name), Some(target)) if title.is_empty() => linked(None, &target, name),
        (_, Some(target)) => format!("[{title}]({})", target.link),
        (Some(url), None) if url.contains("://") => {
            format!("[{}]({})", if title.is_empty() { url } else { &title }, destination(url))
        }
        _ => title,
    };
    markup.writer().label("", &shown);
    if is_button { Ok(()) } else { markup.blocks(directive.content) }
}

/// autodoc's kin, which read the documented program, and autodoc itself where no `conf.py` says what it shows.
fn write_generated<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    markup.document().needs_build(directive.source);
    let is_summary = directive.name.ends_with("summary");
    let names = if is_summary { directive.content } else { std::slice::from_ref(&directive.argument) };
    let names: Vec<_> = names.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).map(code_span).collect();
    markup.writer().paragraph(&format!("API reference: {}", names.join(", ")));
    // autodoc2's content is its settings.
    if is_summary || directive.name.starts_with("autodoc2") { Ok(()) } else { markup.blocks(directive.content) }
}
