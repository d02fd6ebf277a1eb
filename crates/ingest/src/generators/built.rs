//! The HTML that a generator has built. It is what the site shows, whatever the generator.

use scopewell_page::language::primary_language;
use scopewell_page::{Generator, paths};

use super::api_builds;
use super::survey::{ERROR_PAGE, SiteReader, Survey};
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, PageSource, Role, site_url};
use crate::tree::Tree;

/// Files that builds leave beside their pages.
const MARKS: [&str; 6] =
    ["404.html", "404/index.html", "sitemap.xml", "sitemap-index.xml", "searchindex.js", "hashmap.json"];

const OUTPUT_FOLDERS: [&str; 8] = ["_book", "book", "build", "dist", "html", "out", "public", "site"];

scopewell_page::patterns! {
    /// In any language's or version's folder.
    FOR_ERRORS = r"(?:\A|/)(?:404|500|_not-found)(?:/index)?\.html\z";
    /// Lists and copies of other pages, and a theme's own files.
    DERIVED = r"(?:\A|/)(?:genindex(?:-\w+)?|[a-z]+-modindex)(?:/index)?\.html\z|(?:\A|/)(?:_static|_sources|_downloads|_images|_modules|_astro|_next)/|\A(?:assets|pagefind)/|(?:\A|/)page/[0-9]+/index\.html\z|(?:\A|/)(?:_print|print_page)/";
    /// What a page that only runs a search, or repeats every other page, holds.
    SEARCH_OR_PRINT = r#"id="(?:search-results|mkdocs-search-results|fallback)"|search-page-wrapper|searchtools\.js|window\.print\b.{0,20}\)|sidebar-iframe-inner"#;
}

pub(super) struct Built;

struct Site;

impl SiteReader for Built {
    fn generator(&self) -> Generator {
        Generator::Built
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &[]
    }

    fn site_marked_by<'t>(&self, _file: &'t str, _tree: &Tree) -> Option<&'t str> {
        None
    }

    fn resembles(&self, folder: &str, tree: &Tree) -> bool {
        let count = |wanted: &[Format]| {
            tree.under(folder)
                .filter(|file| Format::by_name(file).is_some_and(|format| wanted.contains(&format)))
                .count()
        };
        let (built, written) = (count(&[Format::Html]), count(&[Format::Markdown, Format::Rst]));
        // Such a build may have no page at its top, and has licences in Markdown.
        let is_own =
            |file: &&str| Format::by_name(file) == Some(Format::Markdown) && !api_builds::is_derived(file, tree);
        if api_builds::is_build(folder, tree) && built > tree.under(folder).filter(is_own).count() {
            return true;
        }
        let is_marked = MARKS.iter().any(|mark| tree.has(&format!("{folder}{mark}")))
            || first_page(folder, tree)
                .is_some_and(|fields| fields.0.get("scopewell ").is_some_and(|meta| meta.get("generator").is_some()));
        let has_top = tree.has(&format!("{folder}index.html"));
        first_page(folder, tree).is_some()
            && if written == 0 { is_marked || (has_top && built > 1) } else { is_marked && has_top && built >= written }
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let mut layout = Layout::new(Generator::Built, survey.folder, Site);
        layout.dialect = Dialect::Unknown;
        let Some(fields) = first_page(survey.folder, survey.tree) else { return Ok(layout) };
        let top = survey.path("index.html");
        let meta = |key: &str| fields.0.get("scopewell ")?.get(key)?.as_str();
        layout.main_language = meta("lang").and_then(primary_language);
        if survey.tree.has(&top) && !is_redirect(&fields) {
            layout.site_url = meta("canonical").and_then(|url| site_url(url.trim_end_matches("index.html")));
        }
        Ok(layout)
    }
}

/// The builds that generators have left in a folder of sources. Their pages have lost their sources' restrictions.
pub(crate) fn builds_in(tree: &Tree, folder: &str) -> Vec<String> {
    let tops = tree.under(folder).filter_map(|file| file.strip_suffix("index.html"));
    let named = tops.filter(|top| top.len() > folder.len() && OUTPUT_FOLDERS.contains(&paths::split(top).1));
    named.filter(|top| Built.resembles(top, tree)).map(str::to_owned).collect()
}

/// The fields of the page that is nearest to the top.
fn first_page(folder: &str, tree: &Tree) -> Option<FrontMatter> {
    let pages =
        tree.under(folder).filter(|file| Format::by_name(file) == Some(Format::Html) && !FOR_ERRORS.is_match(file));
    let file = pages.min_by_key(|file| (file.matches('/').count(), !file.ends_with("index.html")))?;
    // One with front matter is a generator's source.
    let text = tree.text(file).ok().filter(|text| !text.starts_with("---"))?;
    Some(Format::Html.split(&text).ok()?.0)
}

fn is_redirect(fields: &FrontMatter) -> bool {
    fields.0.get("scopewell ").is_some_and(|meta| meta.get("refresh").is_some())
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        match Format::by_name(entry.file) {
            _ if DERIVED.is_match(entry.inside) => {
                Role::LeftOut("the build made it from other pages, or for its theme")
            }
            _ if api_builds::is_derived(entry.file, entry.tree) => api_builds::DERIVED,
            Some(Format::Html) if FOR_ERRORS.is_match(entry.inside) => ERROR_PAGE,
            Some(Format::Html) => Role::Page(Format::Html),
            _ => entry.api_or_other(),
        }
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let name = paths::split(entry.stem().trim_end_matches("/index")).1;
        let is_derived = matches!(name, "search" | "print" | "toc") && SEARCH_OR_PRINT.is_match(page.text);
        page.restriction.is_partial |= is_derived || is_redirect(page.front_matter) || api_builds::is_stub(entry, page);
        Ok(())
    }

    fn route(&self, entry: Entry<'_>, _front_matter: &FrontMatter, _title: &str) -> Option<String> {
        let (folder, name) = paths::split(entry.inside);
        Some(if name == "index.html" { folder } else { entry.inside }.to_owned())
    }
}
