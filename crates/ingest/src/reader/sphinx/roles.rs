//! What each role shows. One that is not known shows its text as code.

use crate::document::{Document, Target, scalar};
use crate::scanning::group;
use crate::writer::{code_span, destination, script};

scopewell_page::patterns! {
    TITLED = r"(?s)\A(.+?)\s*<([^<>]+)>\z";
    ICON = r"\A(?:octicon|material-\w+|fa[bslr]?|fa-\w+)\z";
}

/// The Markdown for a role. `source` is all of it as it is written.
pub(in crate::reader) fn role(name: &str, content: &str, source: &str, document: &mut Document<'_>) -> String {
    let (title, target) = split_title(content);
    let text = title.unwrap_or(target);
    let is_local = !name.starts_with("external");
    match name.rsplit(':').next().unwrap_or_default() {
        _ if name.starts_with("glue") || name == "eval" => {
            document.needs_build(source);
            String::new()
        }
        "doc" => match document.page_target(target).filter(|_| is_local) {
            Some(found) => linked(title, &found, target),
            None if target.contains(':') || !is_local => plain(text),
            None => format!("[{}]({})", plain(text.trim_start_matches('/')), destination(target)),
        },
        "ref" | "numref" | "bdg-ref" => match document.label_target(target).filter(|_| is_local) {
            Some(found) => linked(title.filter(|title| !title.contains("%s")), &found, target),
            None => plain(text),
        },
        "any" if let Some(found) = document.label_target(target).or_else(|| document.page_target(target)) => {
            linked(title, &found, target)
        }
        "sup" | "superscript" => script('^', &plain(content)),
        "sub" | "subscript" => script('_', &plain(content)),
        "sub-ref" => document.site_value(content).and_then(scalar).map_or_else(
            || {
                document.needs_build(source);
                String::new()
            },
            |value| plain(&value),
        ),
        "term" | "abbr" | "dfn" | "download" | "index" | "eq" => plain(text),
        "guilabel" | "menuselection" => plain(&content.replace("-->", "→")),
        "emphasis" => format!("*{}*", plain(content)),
        "strong" => format!("**{}**", plain(content)),
        standard @ ("pep" | "rfc") if title.is_none() => format!("{} {}", standard.to_uppercase(), plain(text)),
        "pep" | "rfc" => plain(text),
        "issue" | "pr" => format!("#{}", plain(text)),
        "math" => format!("${content}$"),
        "" | "file" | "samp" | "code" | "command" | "literal" | "kbd" => code_span(content),
        name if name.starts_with("bdg-link") => format!("[{}]({})", plain(text), destination(target)),
        name if name.starts_with("bdg") => plain(text),
        name if ICON.is_match(name) => String::new(),
        _ if text.starts_with('~') => code_span(text.rsplit(['.', '~']).next().unwrap_or(text)),
        _ => code_span(text.trim_start_matches(['.', '!'])),
    }
}

pub(in crate::reader) fn is_script(role: &str) -> bool {
    matches!(role, "sup" | "superscript" | "sub" | "subscript")
}

/// The parts of `Title <target>`, which may be a target alone.
pub(super) fn split_title(text: &str) -> (Option<&str>, &str) {
    TITLED.captures(text).map_or((None, text), |found| (Some(group(&found, 1)), group(&found, 2)))
}

/// A link under the title that its author gave it, or its target's own, or else the `name` that it was asked for by.
pub(in crate::reader) fn linked(title: Option<&str>, target: &Target, name: &str) -> String {
    format!("[{}]({})", plain(title.or(target.title.as_deref()).unwrap_or(name)), target.link)
}

/// Text that must not be read as markup.
pub(super) fn plain(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if matches!(letter, '[' | ']' | '<' | '`') {
            escaped.push('\\');
        }
        escaped.push(if letter == '\n' { ' ' } else { letter });
    }
    escaped
}
