//! A document's styles, each with all that it inherits.

use std::collections::HashMap;

use roxmltree::Node;

use super::colour::{Colour, Theme};
use super::look::Look;
use super::xml;

/// Styles that are based on each other may go round in a loop.
const MAX_BASES: usize = 64;
/// Word's level for text that is no heading.
const BODY_LEVEL: usize = 9;
const CODE_WORDS: [&str; 5] = ["code", "codeblock", "sourcecode", "preformatted", "verbatim"];

/// What a paragraph is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Title,
    /// The topmost level is 1.
    Heading(usize),
    Code,
    Text,
}

/// What a style, or a paragraph itself, sets.
#[derive(Clone, Default)]
pub(super) struct Style {
    pub(super) purpose: Option<Purpose>,
    pub(super) look: Look,
    pub(super) list: Option<usize>,
    pub(super) list_level: Option<usize>,
    /// Of a paragraph, or of a table's cells.
    pub(super) shading: Option<Option<Colour>>,
    /// For a table, the look and the shading of such parts as `firstRow`.
    pub(super) parts: HashMap<String, (Look, Option<Colour>)>,
}

pub(super) struct Styles {
    by_id: HashMap<String, Style>,
    /// For a paragraph that names no style.
    usual: Style,
    pub(super) defaults: Look,
}

impl Styles {
    pub(super) fn read(root: Node<'_, '_>, theme: &Theme) -> Self {
        let nodes = root.children().filter_map(|node| Some((xml::attribute(node, "styleId")?, node)));
        let own: HashMap<_, _> =
            nodes.clone().map(|(id, node)| (id, (Style::named(node, theme), xml::value(node, "basedOn")))).collect();
        let mut by_id = HashMap::new();
        for (id, first) in &own {
            let chain = std::iter::successors(Some(first), |(_, base)| own.get((*base)?)).take(MAX_BASES);
            by_id.insert((*id).to_owned(), chain.fold(Style::default(), |style, (base, _)| style.over(base)));
        }
        let is_usual = |node| {
            xml::attribute(node, "type") == Some("paragraph") && xml::attribute(node, "default").is_some_and(xml::is_on)
        };
        let usual = nodes.filter(|(_, node)| is_usual(*node)).find_map(|(id, _)| by_id.get(id).cloned());
        let defaults = xml::at(root, &["docDefaults", "rPrDefault"]).map(|holder| Look::of(holder, theme));
        let defaults = defaults.unwrap_or_default();
        let spacing = xml::at(root, &["docDefaults", "pPrDefault", "pPr"]);
        let defaults = spacing.map_or(defaults, |properties| defaults.in_paragraph(properties));
        Self { by_id, usual: usual.unwrap_or_default(), defaults }
    }

    pub(super) fn get(&self, id: &str) -> Option<&Style> {
        self.by_id.get(id)
    }

    /// What a paragraph sets, over its style. The look is that of its runs.
    pub(super) fn of_paragraph(&self, paragraph: Node<'_, '_>, theme: &Theme) -> Style {
        let id = xml::child(paragraph, "pPr").and_then(|properties| xml::value(properties, "pStyle"));
        let mut own = Style::set_in(paragraph, theme);
        let style = id.and_then(|id| self.get(id));
        match style {
            // Word keeps the level of its own headings, whatever the paragraph says.
            Some(Style { purpose: Some(Purpose::Title | Purpose::Heading(_) | Purpose::Code), .. }) => {
                own.purpose = None
            }
            // Programs that write documents often leave Word's own styles undefined.
            None if let Some(id) = id => own.purpose = own.purpose.or(purpose_of(id)),
            _ => {}
        }
        own.over(style.unwrap_or(&self.usual))
    }

    /// Where all text is in such a font, it does not mark code.
    pub(super) fn is_all_monospaced(&self) -> bool {
        self.usual.look.over(self.defaults).is_monospaced == Some(true)
    }
}

impl Style {
    /// Word gives its own styles their English names in any language, and translates their ids.
    fn named(node: Node<'_, '_>, theme: &Theme) -> Self {
        let mut style = Self::set_in(node, theme);
        style.purpose = xml::value(node, "name").and_then(purpose_of).or(style.purpose);
        if xml::attribute(node, "type") == Some("character") && style.purpose == Some(Purpose::Code) {
            style.look.is_monospaced = Some(true);
        }
        if xml::attribute(node, "type") == Some("table") {
            style.shading = table_shading(node, theme).map(Some);
        }
        for part in node.children().filter(|child| xml::name(*child) == "tblStylePr") {
            let kind = xml::attribute(part, "type").unwrap_or_default();
            style.parts.insert(kind.to_owned(), (Look::of(part, theme), table_shading(part, theme)));
        }
        style
    }

    fn set_in(holder: Node<'_, '_>, theme: &Theme) -> Self {
        let look = Look::of(holder, theme);
        let Some(properties) = xml::child(holder, "pPr") else { return Self { look, ..Self::default() } };
        let numbering = xml::child(properties, "numPr");
        let level = xml::number(properties, "outlineLvl");
        Self {
            purpose: level.map(|level| if level < BODY_LEVEL { Purpose::Heading(level + 1) } else { Purpose::Text }),
            look: look.in_paragraph(properties),
            list: numbering.and_then(|numbering| xml::number(numbering, "numId")),
            list_level: numbering.and_then(|numbering| xml::number(numbering, "ilvl")),
            shading: xml::child(properties, "shd").map(|_| theme.shading(properties)),
            parts: HashMap::new(),
        }
    }

    fn over(mut self, base: &Self) -> Self {
        for (kind, (look, shading)) in &base.parts {
            let own = self.parts.entry(kind.clone()).or_default();
            *own = (own.0.over(*look), own.1.or(*shading));
        }
        Self {
            purpose: self.purpose.or(base.purpose),
            look: self.look.over(base.look),
            list: self.list.or(base.list),
            list_level: self.list_level.or(base.list_level),
            shading: self.shading.or(base.shading),
            parts: self.parts,
        }
    }
}

fn table_shading(holder: Node<'_, '_>, theme: &Theme) -> Option<Colour> {
    ["tcPr", "tblPr"].iter().find_map(|name| theme.shading(xml::child(holder, name)?))
}

fn purpose_of(name: &str) -> Option<Purpose> {
    let name = name.to_lowercase();
    match name.as_str() {
        "title" => Some(Purpose::Title),
        "subtitle" | "author" | "date" | "toc heading" => Some(Purpose::Text),
        "source text" | "macro" => Some(Purpose::Code),
        _ if let Some(Ok(level @ 1..=9)) = name.strip_prefix("heading").map(|level| level.trim().parse()) => {
            Some(Purpose::Heading(level))
        }
        _ if name.split([' ', '-', '_']).any(|word| CODE_WORDS.contains(&word)) => Some(Purpose::Code),
        _ => None,
    }
}
