//! An HTML element, a component or a shortcode, whatever syntax it was written in.

#[rustfmt::skip]
const HTML: [&str; 101] = [
    "a", "abbr", "address", "article", "aside", "audio", "b", "bdi", "bdo", "big", "blockquote", "body", "br", "button",
    "canvas", "caption", "center", "cite", "code", "col", "colgroup", "datalist", "dd", "del", "details", "dfn", "dialog",
    "div", "dl", "dt", "em", "embed", "fieldset", "figcaption", "figure", "font", "footer", "form", "h1", "h2", "h3", "h4",
    "h5", "h6", "head", "header", "hr", "html", "i", "iframe", "img", "input", "ins", "kbd", "label", "li", "link", "main",
    "mark", "meta", "nav", "noembed", "noframes", "noscript", "object", "ol", "option", "p", "picture", "pre", "progress",
    "q", "rp", "s", "samp", "script", "section", "select", "small", "source", "span", "strike", "strong", "style", "sub",
    "summary", "sup", "svg", "table", "tbody", "td", "template", "textarea", "tfoot", "th", "thead", "tr", "tt", "u", "ul",
    "video",
];
const VOID: [&str; 12] = ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"];
/// Their content is code, a control or a fallback; none is prose that a person reads.
#[rustfmt::skip]
const UNSEEN: [&str; 17] = [
    "audio", "canvas", "comment", "datalist", "dialog", "head", "hidden", "noembed", "noframes", "noscript",
    "object", "rp", "script", "style", "svg", "template", "title",
];

scopewell_page::patterns! {
    /// CSS or a JSX style object, in lower case and without quotes, spaces or dashes before letters.
    HIDING_STYLE = r"(?x)(?:\A|[;,{])(?:
        display:none | (?:content)?visibility:(?:hidden|collapse) | color:transparent | clip(?:path)?:(?:rect\([01]|inset\((?:50|100)%)
      | (?:left|top|right|textindent|marginleft|margintop):-[0-9]{3} | transform:scale\(0\)
      | (?:opacity|fontsize|maxheight|maxwidth|height|width):(?:0|0?\.0[0-9]*)(?:px|pt|r?em|%)?(?:[;,}!]|\z)
      | fontsize:[012](?:\.[0-9]+)?(?:px|pt) | fontsize:\.[0-9]+(?:px|pt) )";
    CSS_COMMENT = r"(?s)/\*.*?\*/";
    HIDING_CLASS = r"(?:\A|\s)(?:hidden|hide|invisible|sr-only|visually-?hidden|screen-reader-text|(?:sd-)?d-none|is-hidden|opacity-0|headerlink)(?:\s|\z)";
    /// Hidden on small screens or in one colour scheme only.
    SHOWING_CLASS = r"(?::|\bd-[a-z]{2}-)(?:block|flex|inline|grid|table)";
    WHITE_TEXT = r"(?:\A|[;,{])color:(?:white|#fff(?:fff)?)(?:[;,}!]|\z)";
    PRIVATE_NAME = r"(?i)\A(?:internal|private|confidential|restricted|draft|staff|admins?only|members?only)(?:[-_]?(?:only|content|note|section))?\z";
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Element {
    /// In lower case, unless it is a component.
    pub(crate) name: String,
    /// A shortcode's unnamed arguments are named `0`, `1` and so on.
    pub(crate) attributes: Vec<(String, String)>,
    pub(crate) self_closing: bool,
}

impl Element {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(crate) fn with(mut self, attribute: &str, value: &str) -> Self {
        self.attributes.push((attribute.to_owned(), value.to_owned()));
        self
    }

    /// HTML ignores letter case, but `<Table>` and `<Link>` are components.
    pub(crate) fn name_for(written: &str) -> String {
        let folded = written.to_ascii_lowercase();
        if written == written.to_ascii_uppercase() && HTML.contains(&folded.as_str()) {
            folded
        } else {
            written.to_owned()
        }
    }

    pub(crate) fn is_html(name: &str) -> bool {
        HTML.binary_search(&name).is_ok()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The first of these attributes that has plain text.
    pub(crate) fn first(&self, names: &[&str]) -> Option<&str> {
        names
            .iter()
            .filter_map(|name| self.get(name))
            .map(str::trim)
            .find(|value| !value.is_empty() && !value.starts_with(['<', '{']))
    }

    pub(crate) fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| !matches!(value, "false" | "{false}"))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.self_closing || VOID.contains(&self.name.as_str())
    }

    pub(crate) fn ends_its_sibling(&self) -> bool {
        matches!(self.name.as_str(), "p" | "li" | "td" | "th" | "tr" | "dt" | "dd" | "option")
    }

    /// A site's own component such as `<Internal>`, whose code may show it to some readers only.
    pub(crate) fn may_be_private(&self) -> bool {
        PRIVATE_NAME.is_match(&self.name)
    }

    pub(crate) fn is_hidden(&self) -> bool {
        let by_style = self.get("style").is_some_and(|style| {
            let mut style =
                CSS_COMMENT.replace_all(style, "").to_ascii_lowercase().replace([' ', '\n', '\t', '"', '\''], "");
            for word in ["size", "height", "width", "indent", "left", "top", "path", "visibility"] {
                style = style.replace(&format!("-{word}"), word);
            }
            HIDING_STYLE.is_match(&style) || (WHITE_TEXT.is_match(&style) && !style.contains("background"))
        });
        let class = self.get("class").or(self.get("className")).unwrap_or_default();
        let is_tab = self.get("role") == Some("tabpanel");
        let name = if Self::is_html(&self.name.to_ascii_lowercase()) {
            self.name.clone()
        } else {
            self.name.to_ascii_lowercase()
        };
        UNSEEN.contains(&name.as_str())
            || (self.get("hidden").is_some_and(|value| value != "{false}") && !is_tab)
            || ["v-if", "v-show"].iter().any(|name| self.get(name) == Some("false"))
            || by_style
            || (HIDING_CLASS.is_match(class) && !SHOWING_CLASS.is_match(class))
            || self.get("for") == Some("agents")
            || self.may_be_private()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_names_are_in_order_for_searching() {
        assert!(super::HTML.is_sorted());
    }
}
