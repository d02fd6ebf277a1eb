//! What elements, components and shortcodes become, as far as their names and attributes tell.

use scopewell_page::markdown::CALLOUT_KINDS;

use super::role::{Role, destination, one_line};
use super::{Element, code_span};

#[rustfmt::skip]
const BLOCKS: [&str; 20] = [
    "address", "article", "aside", "blockquote", "body", "center", "dd", "details", "div", "dl", "fieldset", "figure",
    "footer", "form", "header", "main", "nav", "p", "pre", "section",
];

scopewell_page::patterns! {
    /// Ornaments, spacing and navigation, which have no words of their own.
    DECORATION = r"(?x) icon | badge | logo | emoji | spacer | divider | separator | feedback | pagination | breadcrumb | analytics
        | \A(?:fa|lucide|octicon|svg)\b | (?:\A|[-_/.])(?:toc|br|hr|break|space|clear|anchor|arrow)\z
        | \A(?:doccardlist|tocinline|inlinetoc|tableofcontents|table_of_contents|check|checkmark|cross|yes|no|head|seo|newline|nbsp)\z";
}

/// Its role, and any text that comes before its own.
pub(super) fn role_of(element: &Element, is_mid_line: bool, is_in_table: bool) -> (Role, Option<String>) {
    let id = || element.first(&["id", "name"]).filter(|id| !id.contains([' ', '\n', '{', '}'])).map(str::to_owned);
    let href = element.first(&["href", "to"]).filter(|href| !href.starts_with("javascript:")).map(destination);
    let source = element.first(&["src"]).filter(|source| !source.starts_with("data:")).map(destination);
    let role = match element.name.as_str() {
        _ if element.is_hidden() => Role::Hidden,
        "a" | "Link" => href.map(Role::Link).or_else(|| id().map(Role::Anchor)).unwrap_or(Role::Plain),
        "img" | "Image" | "ImageZoom" | "figure" if source.is_some() || element.is_empty() => {
            let alt = one_line(element.first(&["alt", "caption", "title"]).unwrap_or_default()).replace(['[', ']'], "");
            return (Role::Plain, Some(source.map(|source| format!("![{alt}]({source})")).unwrap_or(alt)));
        }
        "iframe" | "video" | "source" => {
            let title = one_line(element.first(&["title"]).unwrap_or("Embedded content"));
            return (
                if source.is_some() { Role::Plain } else { Role::Hidden },
                source.map(|source| format!("[{title}]({source})")),
            );
        }
        "br" => Role::LineBreak,
        "hr" => return (Role::Block, Some("---".to_owned())),
        "b" | "strong" => Role::Marked("**"),
        "em" | "i" => Role::Marked("*"),
        "del" | "s" | "strike" => Role::Marked("~~"),
        "code" | "kbd" | "samp" | "tt" => Role::Code,
        "sup" => Role::Script('^'),
        "sub" => Role::Script('_'),
        "caption" | "dt" | "figcaption" | "summary" => Role::Label,
        "ol" => Role::List { numbered: true },
        "ul" | "Tree" | "FileTree" | "Files" => Role::List { numbered: false },
        "li" => Role::Item,
        "Folder" | "Tree.Folder" | "FileTree.Folder" if let Some(name) = element.first(&["name"]) => {
            return (Role::Item, Some(format!("{}/", name.trim_end_matches('/'))));
        }
        "File" | "Tree.File" | "FileTree.File" if let Some(name) = element.first(&["name"]) => {
            return (Role::Item, Some(name.to_owned()));
        }
        "table" => Role::Table,
        "tr" => Role::Row,
        "td" | "th" => Role::Cell,
        name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
            Role::Heading(name.trim_start_matches('h').parse().unwrap_or(1), id())
        }
        name if BLOCKS.contains(&name) && element.first(&["title", "summary", "0"]).is_none() => Role::Block,
        name if Element::is_html(name) && !BLOCKS.contains(&name) => Role::Plain,
        // A mark such as `<Check />` may be all that a table's cell says.
        name if is_in_table && element.is_empty() => {
            return (Role::Plain, Some(element.first(&["text", "label", "icon"]).unwrap_or(name).to_owned()));
        }
        _ => return component(element, href, is_mid_line),
    };
    (role, None)
}

fn component(element: &Element, href: Option<String>, is_mid_line: bool) -> (Role, Option<String>) {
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
        name if CALLOUT_KINDS.contains(&name) && !element.is_empty() => label(name, title),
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
    CALLOUT_KINDS.into_iter().find(|kind| *kind == name)
}

/// Whether it is a component with no text of its own, whose code would show something that its attributes do not.
pub(crate) fn needs_build(element: &Element, is_in_table: bool) -> bool {
    let name = element.name.to_lowercase();
    let is_html = Element::is_html(&element.name) || !element.self_closing;
    let is_mark = is_in_table && element.attributes.is_empty();
    if is_html || is_mark || element.is_hidden() || DECORATION.is_match(&name) {
        return false;
    }
    match role_of(element, false, false) {
        (Role::Link(_) | Role::Anchor(_) | Role::Hidden, _) => false,
        (_, None) => !matches!(name.as_str(), "wbr" | "area" | "base" | "tab" | "tabitem" | "tooltip"),
        // A title alone says that something stands here, and not what it shows.
        (_, lead) => {
            let holds_only_a_title = ["card", "step", "tab", "label", "button"].iter().any(|kind| name.contains(kind));
            !holds_only_a_title && lead == label("", element.first(&["title", "label", "header", "caption", "summary"]))
        }
    }
}
