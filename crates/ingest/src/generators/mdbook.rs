//! mdBook: a book is the chapters that `SUMMARY.md` links to.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use scopewell_page::language::language_code;
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};
use serde_json::Value;

use super::survey::{SiteReader, Survey, flag_at, text_at};
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, Mount, Role};
use crate::menu::{Item, Menu};
use crate::redirects::Redirects;
use crate::tree::Tree;

scopewell_page::patterns! {
    /// Preprocessors that only draw or decorate.
    HARMLESS = r"\A(?:index|links|admonish|alerts?|callouts?|katex|mathjax|mermaid|toc|pagetoc|open-on-gh|graphviz|plantuml|svgbob|d2|emojicodes|footnote|tabs|quiz|last-changed|chapter-list|hints|catppuccin|theme|embedify|image-size|gettext|linkcheck|repl|external-links|regex)\z";
}

pub(super) struct MdBook;

struct Book {
    /// Each chapter's file, and its title.
    chapters: BTreeMap<String, String>,
    readme_is_index: bool,
}

impl SiteReader for MdBook {
    fn generator(&self) -> Generator {
        Generator::MdBook
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["book.toml"]
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        let (folder, name) = paths::split(file);
        // A book whose sources are beside its configuration copies that into its build.
        (name == "book.toml" && !tree.has(&format!("{folder}print.html"))).then_some(folder)
    }

    fn resembles(&self, folder: &str, tree: &Tree) -> bool {
        let pages = tree.under(folder).filter(|file| Format::by_name(file) == Some(Format::Markdown)).count();
        summary(tree, folder).is_ok_and(|summary| summary.chapters.len() * 2 > pages)
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let file = survey.first_of(&["book.toml"]);
        let config = file.as_ref().map(|file| survey.data(file)).transpose()?.unwrap_or_default();
        let written = text_at(&config, "/book/src").unwrap_or(if file.is_some() { "src" } else { "" });
        let outside = || {
            IngestError::in_file(survey.path("book.toml"))("its `src` is outside the folder that was named".to_owned())
        };
        let source = paths::join_folder(survey.folder, written).ok_or_else(outside)?;
        let Summary { chapters, entries } =
            summary(survey.tree, &source).map_err(IngestError::in_file(format!("{source}SUMMARY.md")))?;
        let preprocessors =
            config.get("preprocessor").and_then(Value::as_object).into_iter().flat_map(|all| all.keys());
        for name in preprocessors.filter(|name| !HARMLESS.is_match(name)) {
            let (place, what) =
                (survey.place_of(&survey.path("book.toml"), name), format!("the preprocessor `{name}`"));
            if name == "private" {
                survey.unknowns.stop(&place, name, &format!("{what} hides pages and parts of pages"));
            } else {
                survey.unknowns.may_hide(&place, name, &what);
            }
        }
        let runs = |preprocessor: &str| {
            flag_at(&config, "/build/use-default-preprocessors") != Some(false)
                || config.pointer(&format!("/preprocessor/{preprocessor}")).is_some()
        };
        let readme_is_index = runs("index");
        let moved = config.pointer("/output/html/redirect").and_then(|moved| moved.as_object()).into_iter().flatten();
        let redirects = Redirects::new(moved.filter_map(|(from, to)| {
            let to = to.as_str()?;
            Some((from.clone(), paths::join(if to.starts_with('/') { "" } else { paths::split(from).0 }, to)?))
        }));
        Ok(Layout {
            redirects,
            menu: Menu::of(&Item::nested(entries)),
            mounts: vec![Mount::at(source)],
            dialect: if runs("links") { Dialect::MdBook } else { Dialect::CommonMark },
            anchors: AnchorStyle::MdBook,
            parameters: config.get("output").map(|output| ("output".to_owned(), output.clone())).into_iter().collect(),
            main_language: text_at(&config, "/book/language").and_then(language_code),
            base_path: text_at(&config, "/output/html/site-url")
                .filter(|path| path.starts_with('/'))
                .unwrap_or_default()
                .to_owned(),
            listed: chapters
                .iter()
                .map(|(file, title)| (paths::without_extension(file).to_owned(), title.clone()))
                .collect(),
            ..Layout::new(Generator::MdBook, survey.folder, Book { chapters, readme_is_index })
        })
    }
}

/// What `SUMMARY.md` lists.
#[derive(Default)]
struct Summary {
    /// Each chapter's file, and its title.
    chapters: BTreeMap<String, String>,
    /// Parts and chapters, each with its depth.
    entries: Vec<(usize, Item)>,
}

fn summary(tree: &Tree, folder: &str) -> Result<Summary, String> {
    let mut summary = Summary::default();
    let (mut words, mut file) = (String::new(), None);
    let (mut lists, mut is_in_part) = (0_usize, false);
    let text = tree.settings_text(&format!("{folder}SUMMARY.md"))?;
    for (event, place) in Parser::new(&text).into_offset_iter() {
        match event {
            Event::Start(Tag::List(_)) => lists += 1,
            Event::End(TagEnd::List(_)) => lists = lists.saturating_sub(1),
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Start(Tag::Link { dest_url, .. }) => {
                words.clear();
                file = paths::join(folder, &percent_decode_str(&dest_url).decode_utf8_lossy())
                    .filter(|_| !dest_url.is_empty());
            }
            Event::Text(text) | Event::Code(text) => words.push_str(&text),
            // A heading at the very top is the summary's own title.
            Event::End(TagEnd::Heading(_)) if !text.split_at(place.start).0.trim().is_empty() => {
                is_in_part = true;
                summary.entries.push((0, Item { label: Some(words.clone()), ..Item::default() }));
            }
            Event::End(TagEnd::Link) => {
                let depth = if lists == 0 { 0 } else { lists - 1 + usize::from(is_in_part) };
                let page = file.as_deref().map(|file| paths::without_extension(file).to_owned());
                summary.entries.push((depth, Item { label: Some(words.clone()), page, ..Item::default() }));
                summary.chapters.extend(file.take().map(|file| (file, words.clone())));
            }
            _ => {}
        }
    }
    Ok(summary)
}

impl Conventions for Book {
    fn role(&self, entry: Entry<'_>) -> Role {
        if self.chapters.contains_key(entry.file) {
            Role::Page(Format::Markdown)
        } else if Format::by_name(entry.file).is_some() && !Format::is_converted(entry.file) {
            Role::LeftOut("SUMMARY.md does not list it")
        } else {
            Role::Other
        }
    }

    fn route(&self, entry: Entry<'_>, _front_matter: &FrontMatter, _title: &str) -> Option<String> {
        let (folder, name) = paths::split(entry.stem());
        let name = if self.readme_is_index && name.eq_ignore_ascii_case("readme") { "index" } else { name };
        Some(format!("{folder}{name}.html"))
    }
}
