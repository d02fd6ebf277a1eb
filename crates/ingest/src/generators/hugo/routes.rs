//! Where Hugo puts a page: by its `url`, by its section's `permalinks`, or by its path.

use icu_normalizer::DecomposingNormalizerBorrowed;
use jiff::civil::Date;
use regex::Captures;
use scopewell_page::date::written_date;
use scopewell_page::paths;
use serde_json::Value;

use super::{Content, DATES, Site};
use crate::front_matter::FrontMatter;
use crate::generators::survey::{flag_at, texts};
use crate::layout::Entry;

scopewell_page::patterns! {
    TOKEN = r":(\w+)(?:\[([^\]]*)\])?";
    DATED_NAME = r"\A([0-9]{4}-[0-9]{2}-[0-9]{2})[-_ ]*(.*)";
    NOT_IN_A_PATH = r"[^\p{L}\p{Nd}\p{M}./\\_#+~@\s-]";
    SPACE = r"\s*-\s*|\s+";
    MARK = r"\p{Mn}";
}

pub(super) struct Routes<'s> {
    site: &'s Site,
}

/// What a `permalinks` pattern can name.
struct Names<'a> {
    content: &'a Content<'a>,
    /// The page's own name: its file's, or its bundle's.
    name: &'a str,
    slug: Option<String>,
    title: &'a str,
    date: Option<Date>,
    sections: Vec<&'a str>,
}

impl<'s> Routes<'s> {
    pub(super) fn new(site: &'s Site) -> Self {
        Self { site }
    }

    /// The date that a page's name begins with, and the rest of the name, if the site reads dates from names.
    pub(super) fn date_in_name(&self, entry: Entry<'_>) -> Option<(String, String)> {
        texts(self.site.config.pointer("/frontmatter/date")).find(|key| *key == ":filename")?;
        let content = self.site.content(entry);
        let name = if content.name == "index" { paths::split(&content.folder).1 } else { content.name };
        let (_, [date, rest]) = DATED_NAME.captures(name)?.extract();
        Some((date.to_owned(), rest.to_owned()))
    }

    pub(super) fn route(&self, entry: Entry<'_>, front_matter: &FrontMatter, title: &str) -> Option<String> {
        let (config, content) = (&self.site.config, self.site.content(entry));
        let is_prefixed = content.language != self.site.main_language
            || flag_at(config, "/defaultcontentlanguageinsubdir") == Some(true);
        let language = if is_prefixed { format!("{}/", content.language) } else { String::new() };
        if let Some(url) = front_matter.text("url").filter(|_| content.kind() != "home") {
            let url = if url.contains('.') || url.ends_with('/') { url } else { url + "/" };
            return Some(if url.starts_with('/') { url } else { language + &url });
        }
        let (parent, name) = match content.name {
            "index" | "_index" => paths::split(&content.folder),
            name => (content.folder.as_str(), name),
        };
        let dated = self.date_in_name(entry);
        let by_name = dated.as_ref().map(|(date, _)| Value::from(date.as_str()));
        let names = Names {
            content: &content,
            name,
            slug: front_matter.text("slug").or(dated.map(|(_, rest)| rest)).filter(|slug| !slug.is_empty()),
            title,
            date: by_name.as_ref().or_else(|| self.site.date("date", &DATES, front_matter)).and_then(written_date),
            sections: sections(entry, &content),
        };
        let top = content.folder.split('/').next().unwrap_or_default().to_lowercase();
        let path = match self.permalink(&content, &top) {
            Some(pattern) => {
                TOKEN.replace_all(pattern, |token: &Captures<'_>| self.sanitised(&names.value(token))).into_owned()
            }
            None => {
                let own = names.slug.as_deref().filter(|_| content.kind() == "page").unwrap_or(name);
                self.sanitised(&format!(
                    "{}/{own}/",
                    parent.replace(' ', "-"),
                    own = if own == name { own.replace(' ', "-") } else { own.to_owned() }
                ))
            }
        };
        let is_ugly =
            flag_at(config, "/uglyurls").or_else(|| flag_at(config, &format!("/uglyurls/{top}"))) == Some(true);
        let path = path.trim_matches('/');
        Some(if is_ugly && content.kind() == "page" {
            format!("{language}{path}.html")
        } else {
            format!("{language}{path}/")
        })
    }

    fn permalink(&self, content: &Content<'_>, section: &str) -> Option<&'s str> {
        let config = &self.site.config;
        let of_language = config.pointer(&format!("/languages/{}/permalinks", content.language));
        let section = if section.is_empty() { "/" } else { section };
        [of_language, config.get("permalinks")].into_iter().flatten().find_map(|patterns| {
            let by_kind = patterns.get(content.kind()).and_then(|of_kind| of_kind.get(section));
            by_kind.or_else(|| patterns.get(section).filter(|_| content.kind() == "page"))?.as_str()
        })
    }

    fn sanitised(&self, text: &str) -> String {
        let config = &self.site.config;
        let mut path = SPACE.replace_all(NOT_IN_A_PATH.replace_all(text, "").trim(), "-").into_owned();
        if flag_at(config, "/removepathaccents") == Some(true) {
            path = MARK.replace_all(&DecomposingNormalizerBorrowed::new_nfd().normalize(&path), "").into_owned();
        }
        if flag_at(config, "/disablepathtolower") == Some(true) { path } else { path.to_lowercase() }
    }
}

/// The names on the way to a page's nearest section. The top folder is one, and so is any that has an `_index`.
fn sections<'c>(entry: Entry<'_>, content: &'c Content<'_>) -> Vec<&'c str> {
    let is_section = |folder: &&str| {
        let inside = folder.strip_prefix(&entry.mount.route_prefix).unwrap_or_default();
        folder.matches('/').count() <= 1 || entry.tree.has_under(&format!("{}{inside}_index.", entry.mount.folder))
    };
    paths::folders_around(&content.folder).find(is_section).unwrap_or_default().split_terminator('/').collect()
}

impl Names<'_> {
    fn value(&self, token: &Captures<'_>) -> String {
        let date = |format: &str| self.date.map(|date| date.strftime(format).to_string()).unwrap_or_default();
        let slug_or = |other: &str| self.slug.clone().unwrap_or_else(|| other.to_owned());
        let file = if self.content.name == "_index" { "" } else { self.name };
        match token.get(1).map_or("", |name| name.as_str()) {
            "year" | "2006" => date("%Y"),
            "06" => date("%y"),
            "month" | "01" => date("%m"),
            "1" => date("%-m"),
            "monthname" | "January" => date("%B"),
            "Jan" => date("%b"),
            "day" | "02" => date("%d"),
            "2" => date("%-d"),
            "weekday" => date("%w"),
            "weekdayname" | "Monday" => date("%A"),
            "yearday" => date("%-j"),
            "section" | "sectionslug" => self.sections.first().copied().unwrap_or_default().to_owned(),
            "sections" | "sectionslugs" => self.some_sections(token.get(2).map_or(":", |range| range.as_str())),
            "title" => self.title.replace('+', " "),
            "slug" => slug_or(&self.title.replace('+', " ")),
            "filename" => file.replace(' ', "-"),
            "slugorfilename" => slug_or(file),
            "contentbasename" => self.name.replace(' ', "-"),
            "slugorcontentbasename" => slug_or(self.name),
            other => other.to_owned(),
        }
    }

    /// `range` is one position or two, as in `1:` or `last`.
    fn some_sections(&self, range: &str) -> String {
        let count = self.sections.len();
        let position = |text: &str| if text == "last" { count.checked_sub(1) } else { text.parse::<usize>().ok() };
        let (start, end) = match range.split_once(':') {
            Some((start, end)) => (position(start).unwrap_or(0), position(end).unwrap_or(count)),
            None => (position(range).unwrap_or(0), position(range).unwrap_or(0).saturating_add(1)),
        };
        self.sections.get(start..end.min(count)).unwrap_or_default().join("/")
    }
}
