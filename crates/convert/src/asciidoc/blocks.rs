//! Blocks become plain HTML, without the tables and wrappers that Asciidoctor's stylesheet needs.

use std::collections::HashMap;

use asciidoc_parser::Document;
use asciidoc_parser::blocks::{
    Block, BreakType, ColumnStyle, ContentModel, FindBlocks, IsBlock, ListBlock, ListItem, ListItemMarker, ListType,
    MediaBlock, MediaType, QuoteBlock, SectionBlock, SimpleBlockStyle, TableBlock, TableCell, TableCellContent,
};
use asciidoc_parser::document::{Footnote, InterpretedValue};
use html_escape::encode_double_quoted_attribute as quoted;

use super::Attribute;
use super::headings::{Ids, with_tags_as_code};
use super::inline::footnote_mark;

/// What a cell says that it spans is believed up to this.
const MAX_SPAN: usize = 100;

/// The attributes that blocks depend on, and the values that they begin with.
const FOLLOWED: [(&str, &str); 4] =
    [("idprefix", "_"), ("idseparator", "_"), ("imagesdir", ""), ("source-language", "")];

struct Html {
    out: String,
    ids: Ids,
    /// As they stand at this point of the document.
    attributes: HashMap<&'static str, Attribute>,
}

pub(super) fn html_of(document: &Document<'_>, given: &[(String, Attribute)]) -> String {
    let attributes = FOLLOWED.map(|(name, usual)| {
        let given = given.iter().find(|(given, _)| given == name).map(|(_, attribute)| attribute.clone());
        (name, given.unwrap_or(Attribute { value: Some(usual.to_owned()), is_locked: false }))
    });
    let mut html = Html { out: String::new(), ids: Ids::default(), attributes: attributes.into() };
    for entry in document.header().attributes() {
        html.set(entry.name().data(), entry.value());
    }
    if let Some(title) = document.header().title() {
        html.heading(1, document.header().id(), title);
    }
    html.blocks(document.child_blocks());
    html.footnotes(document.catalog().footnotes());
    html.out
}

impl Html {
    fn push(&mut self, parts: &[&str]) {
        self.out.extend(parts.iter().copied());
    }

    fn set(&mut self, name: &str, value: &InterpretedValue) {
        if let Some(known) = self.attributes.get_mut(name).filter(|known| !known.is_locked) {
            known.value = if let InterpretedValue::Value(value) = value { Some(value.clone()) } else { None };
        }
    }

    fn attribute(&self, name: &str) -> String {
        self.attributes.get(name).and_then(|known| known.value.clone()).unwrap_or_default()
    }

    fn blocks<'s>(&mut self, blocks: impl Iterator<Item = &'s Block<'s>>) {
        for block in blocks {
            self.block(block);
        }
    }

    fn block<'s>(&mut self, block: &'s Block<'s>) {
        let context = block.resolved_context();
        if &*context == "comment" || block.declared_style() == Some("comment") {
            return;
        }
        if let Block::DocumentAttribute(entry) = block {
            return self.set(entry.name().data(), entry.value());
        }
        // It may open an element that a later one closes, so nothing stands around it.
        if &*context == "pass" || block.declared_style() == Some("pass") {
            return self.push(&[block.rendered_html_content().unwrap_or_default(), "\n"]);
        }
        // A role is a class, and some classes hide.
        let roles = block.roles().join(" ");
        if !roles.is_empty() {
            self.push(&["<div class=\"", &quoted(&roles), "\">"]);
        }
        self.shown_block(block, &context);
        if !roles.is_empty() {
            self.push(&["</div>"]);
        }
    }

    fn shown_block<'s>(&mut self, block: &'s Block<'s>, context: &str) {
        match block {
            Block::Section(section) => return self.section(block, section),
            Block::Admonition(admonition) => {
                self.push(&["<div class=\"admonition ", admonition.name(), "\">"]);
                if let Some(title) = block.title() {
                    self.push(&["<p class=\"admonition-title\">", title, "</p>"]);
                }
                self.content(block);
                return self.push(&["</div>"]);
            }
            _ => {}
        }
        if let Some(title) = block.title() {
            self.push(&["<p class=\"caption\">", block.caption().unwrap_or_default(), title, "</p>"]);
        }
        match block {
            Block::List(list) => self.list(list),
            Block::Table(table) => self.table(table),
            Block::Media(media) => self.media(block, media),
            Block::Quote(quote) => self.quote(block, quote),
            Block::Break(line) if line.type_() == BreakType::Thematic => self.push(&["<hr>"]),
            Block::Break(_) | Block::Toc(_) => {}
            Block::Simple(simple) if simple.style() != SimpleBlockStyle::Paragraph => self.code(block),
            _ if matches!(context, "listing" | "literal" | "stem") => self.code(block),
            _ => self.content(block),
        }
    }

    fn content<'s>(&mut self, block: &'s Block<'s>) {
        match block.rendered_html_content() {
            Some(text) if block.content_model() != ContentModel::Compound => self.push(&["<p>", text, "</p>"]),
            _ => self.blocks(block.child_blocks()),
        }
    }

    fn heading(&mut self, level: usize, id: Option<&str>, title: &str) {
        let level = level.min(6).to_string();
        self.push(&[
            "<h",
            &level,
            " id=\"",
            &quoted(id.unwrap_or_default()),
            "\">",
            &with_tags_as_code(title),
            "</h",
            &level,
            ">",
        ]);
    }

    fn section<'s>(&mut self, block: &'s Block<'s>, section: &'s SectionBlock<'s>) {
        let number = section.section_number().map(|number| format!("{number}. "));
        let lead = block.caption().map(str::to_owned).or(number).unwrap_or_default();
        let title = section.section_title();
        let has_own_id = block.anchor().is_some()
            || block.attrlist().is_some_and(|list| list.id().is_some())
            || section.section_title_source().data().ends_with("]]");
        let (prefix, separator) = (self.attribute("idprefix"), self.attribute("idseparator").chars().next());
        let id = match block.id() {
            Some(id) if has_own_id => Some(self.ids.take(id)),
            Some(_) => Some(self.ids.make(title, &prefix, separator)),
            None => None,
        };
        self.heading(section.level() + 1, id.as_deref(), &(lead + title));
        self.blocks(block.child_blocks());
    }

    fn code<'s>(&mut self, block: &'s Block<'s>) {
        let named = block.attrlist().and_then(|list| list.named_or_positional_attribute("language", 2));
        let language = match (named, block.declared_style()) {
            (Some(language), None | Some("source" | "")) => language.value().to_owned(),
            (None, Some("source")) => self.attribute("source-language"),
            (_, None | Some("listing" | "literal")) => String::new(),
            // A diagram's or a formula's own language.
            (_, Some(style)) => style.to_owned(),
        };
        let language = language.split(',').next().unwrap_or_default().trim();
        let code = block.rendered_html_content().unwrap_or_default();
        self.push(&["<pre data-lang=\"", &quoted(language), "\">\n", code, "</pre>"]);
    }

    fn quote<'s>(&mut self, block: &'s Block<'s>, quote: &'s QuoteBlock<'s>) {
        self.push(&["<blockquote>"]);
        match block.rendered_html_content().filter(|_| &*block.resolved_context() == "verse") {
            Some(verse) => self.push(&["<p>", &verse.replace('\n', "<br>"), "</p>"]),
            None => self.content(block),
        }
        let source: Vec<_> = quote.attribution().into_iter().chain(quote.citetitle()).collect();
        if !source.is_empty() {
            self.push(&["<p>— ", &source.join(", "), "</p>"]);
        }
        self.push(&["</blockquote>"]);
    }

    fn media<'s>(&mut self, block: &'s Block<'s>, media: &'s MediaBlock<'s>) {
        let (target, folder) = (media.resolved_target(), self.attribute("imagesdir"));
        let first = media.macro_attrlist().named_or_positional_attribute("alt", 1).map(|first| first.value());
        let address = match (media.type_(), first) {
            (MediaType::Video, Some("youtube")) => format!("https://www.youtube.com/watch?v={target}"),
            (MediaType::Video, Some("vimeo")) => format!("https://vimeo.com/{target}"),
            _ if folder.is_empty() || target.starts_with('/') || target.contains("://") => target.to_owned(),
            _ => format!("{}/{target}", folder.trim_end_matches('/')),
        };
        if media.type_() != MediaType::Image {
            let title = media.macro_attrlist().named_attribute("title").map_or("", |title| title.value());
            return self.push(&[
                "<p><video src=\"",
                &quoted(&address),
                "\" title=\"",
                &quoted(title),
                "\"></video></p>",
            ]);
        }
        let name = target.rsplit(['/', ':', '$']).next().unwrap_or_default();
        let by_name = name.rsplit_once('.').map_or(name, |(stem, _)| stem).replace(['-', '_'], " ");
        let alt = first.or(block.declared_style()).filter(|alt| !alt.is_empty()).unwrap_or(&by_name);
        let roles = media.macro_attrlist().roles().join(" ");
        self.push(&["<p><img src=\"", &quoted(&address), "\" alt=\"", &quoted(alt)]);
        self.push(&["\" class=\"", &quoted(&roles), "\"></p>"]);
    }

    fn list<'s>(&mut self, list: &'s ListBlock<'s>) {
        let name = match list.type_() {
            ListType::Unordered => "ul",
            ListType::Ordered | ListType::Callout => "ol",
            ListType::Description => "dl",
        };
        self.push(&["<", name, ">"]);
        for block in list.child_blocks() {
            match block {
                Block::ListItem(item) => self.item(item),
                other => self.block(other),
            }
        }
        self.push(&["</", name, ">"]);
    }

    fn item<'s>(&mut self, item: &'s ListItem<'s>) {
        if let ListItemMarker::DefinedTerm { term, .. } = item.list_item_marker() {
            self.push(&["<dt>", term.rendered_html(), "</dt><dd>"]);
            self.blocks(item.child_blocks());
            return self.push(&["</dd>"]);
        }
        self.push(&["<li>", item.checkbox().map_or("", |is_checked| if is_checked { "[x] " } else { "[ ] " })]);
        let mut blocks = item.child_blocks();
        // Its own text is no paragraph, which would set the items apart.
        if !item.has_empty_principal_text()
            && let Some(first) = blocks.next()
        {
            match first {
                Block::Simple(text) => self.push(&[text.content().rendered_html()]),
                other => self.block(other),
            }
        }
        self.blocks(blocks);
        self.push(&["</li>"]);
    }

    /// Markdown has no spans, so empty cells keep the others in their columns.
    fn table<'s>(&mut self, table: &'s TableBlock<'s>) {
        self.push(&["<table>"]);
        // For each column that a cell has taken, the first row in which it is free again.
        let mut taken_until = HashMap::new();
        let rows = table.header_row().into_iter().chain(table.body_rows()).chain(table.footer_row());
        for (number, row) in rows.enumerate() {
            self.push(&["<tr>"]);
            let mut column = 0;
            for cell in row.cells() {
                while taken_until.get(&column).is_some_and(|free| *free > number) {
                    self.push(&["<td></td>"]);
                    column += 1;
                }
                self.cell(cell);
                let width = cell.colspan().clamp(1, MAX_SPAN);
                self.push(&[&"<td></td>".repeat(width - 1)]);
                taken_until
                    .extend((column..column + width).map(|taken| (taken, number + cell.rowspan().min(MAX_SPAN))));
                column += width;
            }
            self.push(&["</tr>"]);
        }
        self.push(&["</table>"]);
    }

    fn cell<'s>(&mut self, cell: &'s TableCell<'s>) {
        self.push(&["<td>"]);
        match cell.content() {
            TableCellContent::Simple(text) if matches!(cell.style(), ColumnStyle::Literal | ColumnStyle::Monospace) => {
                self.push(&["<code>", text.rendered_html(), "</code>"]);
            }
            TableCellContent::Simple(text) => self.push(&[text.rendered_html()]),
            TableCellContent::AsciiDoc(inner) => {
                self.blocks(inner.blocks().iter());
                for note in inner.footnotes() {
                    self.push(&["<p>", &footnote_mark(&note.index), " ", &note.text, "</p>"]);
                }
            }
        }
        self.push(&["</td>"]);
    }

    fn footnotes(&mut self, notes: &[Footnote]) {
        for note in notes {
            self.push(&["<p>", &footnote_mark(&note.index), ": ", &note.text, "</p>"]);
        }
    }
}
