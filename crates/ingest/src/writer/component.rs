//! What components and shortcodes become, as far as their names and attributes tell.

use super::role::{Role, destination, one_line};
use super::{Element, code_span};

#[rustfmt::skip]
const ADMONITIONS: [&str; 14] = [
    "attention", "caution", "check", "critical", "danger", "error", "example", "hint", "important", "info", "note",
    "success", "tip", "warning",
];

scopewell_page::patterns! {
    /// Ornaments, spacing and navigation, which have no words of their own.
    DECORATION = r"(?x) icon | badge | logo | emoji | spacer | divider | separator | feedback | pagination | breadcrumb | analytics
        | \A(?:fa|lucide|octicon|svg)\b | (?:\A|[-_/.])(?:toc|br|hr|break|space|clear|anchor|arrow)\z
        | \A(?:doccardlist|tocinline|inlinetoc|tableofcontents|table_of_contents|check|checkmark|cross|yes|no|head|seo|newline|nbsp)\z";
}

/// Its role, and any text that comes before its own.
pub(super) fn component(element: &Element, href: Option<String>, is_mid_line: bool) -> (Role, Option<String>) {
    let name = element.name.to_lowercase();
    let title = element.first(&["title", "label", "header", "caption", "summary"]);
    let lead = match name.as_str() {
        "paramfield" | "responsefield" | "config_option" => field(element),
        "youtube" | "liteyoutubeembed" => element
            .first(&["id", "0"])
            .map(|id| format!("[Video](https://www.youtube.com/watch?v={})", destination(id))),
        "admonition" | "alert" | "aside" | "callout" | "hint" | "notice" => {
            let kind = element.first(&["type", "color", "style", "0"]).and_then(admonition_kind);
            label(kind.unwrap_or(if title.is_some() { "" } else { "note" }), title)
        }
        "tip" if element.is_set("warning") => label("warning", title),
        name if ADMONITIONS.contains(&name) && !element.is_empty() => label(name, title),
        "tab" | "tabs.tab" | "tabitem" | "hfoption" | "details" | "expand" => {
            label("", title.or(element.first(&["name", "value", "id", "0"])))
        }
        "badge" | "icon" | "tooltip" | "kbd" => return (Role::Plain, element.first(&["text"]).map(str::to_owned)),
        _ => match (title, href) {
            (Some(title), Some(href)) => {
                let description =
                    element.first(&["description", "subtitle"]).map(|text| format!(": {}", one_line(text)));
                Some(format!("**[{}]({href})**{}", one_line(title), description.unwrap_or_default()))
            }
            (None, Some(href)) if element.is_empty() => {
                Some(format!("[{}]({href})", one_line(element.first(&["text", "name"]).unwrap_or(&href))))
            }
            (None, Some(href)) if is_mid_line => return (Role::Link(href), None),
            (Some(title), None) if let Some(description) = element.first(&["description", "subtitle"]) => {
                label("", Some(title)).map(|label| format!("{label}: {}", one_line(description)))
            }
            _ => label("", title),
        },
    };
    (if lead.is_none() && is_mid_line { Role::Plain } else { Role::Block }, lead)
}

/// The line that stands for an admonition's or a tab's frame, such as `**Note: Limits**`.
pub(crate) fn label(kind: &str, title: Option<&str>) -> Option<String> {
    let kind = if matches!(kind, "tab" | "group-tab" | "tab-item" | "details" | "admonition") { "" } else { kind };
    let mut letters = kind.chars();
    let kind: String =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters.flat_map(char::to_lowercase)).collect();
    let title = title.map(|title| one_line(title).replace("**", "")).filter(|title| !title.eq_ignore_ascii_case(&kind));
    let parts: Vec<_> = [Some(kind), title].into_iter().flatten().filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| format!("**{}**", parts.join(": ")))
}

fn field(element: &Element) -> Option<String> {
    let name = code_span(element.first(&["name", "path", "query", "body", "header"])?);
    let flags = ["required", "deprecated"].into_iter().filter(|flag| element.is_set(flag)).map(str::to_owned);
    let default = element.first(&["default"]).map(|default| format!("default {}", code_span(default)));
    let facts: Vec<_> = element.first(&["type"]).map(str::to_owned).into_iter().chain(flags).chain(default).collect();
    Some(one_line(&if facts.is_empty() { name } else { format!("{name} ({})", facts.join(", ")) }))
}

/// The kind of admonition that a type or a class names.
pub(crate) fn admonition_kind(name: &str) -> Option<&'static str> {
    let name = if name == "warn" { "warning" } else { name };
    ADMONITIONS.into_iter().find(|kind| *kind == name)
}

/// Whether it is a component with no text of its own, whose code would show something that its attributes do not.
pub(crate) fn needs_build(element: &Element, is_in_table: bool) -> bool {
    let name = element.name.to_lowercase();
    let is_html = Element::is_html(&element.name) || !element.self_closing;
    let is_mark = is_in_table && element.attributes.is_empty();
    if is_html || is_mark || element.is_hidden() || DECORATION.is_match(&name) {
        return false;
    }
    match Role::of(element, false, false) {
        (Role::Link(_) | Role::Anchor(_) | Role::Hidden, _) => false,
        (_, None) => !matches!(name.as_str(), "wbr" | "area" | "base" | "tab" | "tabitem" | "tooltip"),
        // A title alone says that something stands here, and not what it shows.
        (_, lead) => {
            let holds_only_a_title = ["card", "step", "tab", "label", "button"].iter().any(|kind| name.contains(kind));
            !holds_only_a_title && lead == label("", element.first(&["title", "label", "header", "caption", "summary"]))
        }
    }
}
