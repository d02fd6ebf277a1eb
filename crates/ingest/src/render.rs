//! One file becomes its page, or an API's description its pages.

use rayon::prelude::*;
use scopewell_page::injection::{ADDRESSES_AN_AGENT, lines_addressing_an_agent, warnings_in};
use scopewell_page::invisible::{clean_markdown, remove_invisible};
use scopewell_page::markdown::{Heading, MAX_TITLE_CHARS, one_line};
use scopewell_page::{
    Child, Generator, IMAGE_SEPARATOR, KeptPage, Listing, MAX_DESCRIPTION_CHARS, Origin, Page, Warning, WarningKind,
    paths,
};
use scopewell_scope::{Audience, PagePath, PageUri};
use serde::{Deserialize, Serialize};

use crate::document::{Context, Document, SiteCache};
use crate::files::{Files, SourceFile};
use crate::format::Format;
use crate::front_matter::parse_data;
use crate::keywords;
use crate::link_definitions::without_unused_definitions;
use crate::listing::{SHORT_TITLES, listing_of};
use crate::options::Options;
use crate::origin::{LinkNotes, origin_of};
use crate::pdf_pages;
use crate::placing::Placed;
use crate::restriction::Restriction;
use crate::writer::{Writer, code_span};

use crate::reader::{
    self,
    openapi::{Api, ApiCache, Operation},
};

/// What a site's pages share while they are written.
pub(crate) struct Caches {
    site: SiteCache,
    apis: ApiCache,
}

impl Caches {
    pub(crate) fn new(pages: &[Placed<'_>]) -> Self {
        Self { site: SiteCache::new(pages), apis: ApiCache::default() }
    }
}

pub(crate) struct Rendering<'s> {
    pub(crate) caches: &'s Caches,
    pub(crate) files: &'s Files<'s>,
    pub(crate) options: &'s Options,
    pub(crate) placed: &'s Placed<'s>,
    pub(crate) source: &'s SourceFile,
}

pub(crate) enum Outcome {
    Page(Audience, Box<Page>),
    /// A page that is as it was last written.
    Kept(Audience, Box<RememberedPage>),
    Unpublished(Warning),
    Warning(Warning),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RememberedPage {
    pub(crate) kept: KeptPage,
    pub(crate) title: String,
    pub(crate) url: Option<String>,
}

impl Rendering<'_> {
    pub(crate) fn render(&self, format: Format) -> Vec<Outcome> {
        let Self { placed, source, .. } = self;
        let rendered = match format {
            Format::OpenApi => self.operations(),
            _ => self.page(&placed.path, &source.restriction, |writer, document| {
                source.doubts.iter().for_each(|doubt| document.warn(doubt));
                self.write_hero(writer, document)?;
                reader::write_page(format, source.body(), writer, document)?;
                source
                    .front_matter
                    .text("openapi")
                    .map_or(Ok(()), |reference| self.write_referenced_operation(&reference, writer, document))?;
                Ok(source.front_matter.text("title"))
            }),
        };
        let mut outcomes = rendered.unwrap_or_else(|cause| vec![withheld(placed.file, &cause)]);
        let mut addresses = warnings_in(placed.file, &source.text);
        // Markup or escapes in the source may have kept the words apart.
        let is_named =
            |outcome: &Outcome| matches!(outcome, Outcome::Warning(warning) if warning.message == ADDRESSES_AN_AGENT);
        let is_quiet = addresses.is_empty() && !outcomes.iter().any(is_named);
        let mut pages =
            outcomes.iter().filter_map(|outcome| if let Outcome::Page(_, page) = outcome { Some(page) } else { None });
        let addresses_an_agent = |text: &String| !lines_addressing_an_agent(&text.replace('*', "")).is_empty();
        if is_quiet
            && pages.any(|page| {
                [&page.text].into_iter().chain(&page.description).chain(&page.keywords).any(addresses_an_agent)
            })
        {
            addresses.push(Warning::new(placed.file, ADDRESSES_AN_AGENT).of_kind(WarningKind::Advice));
        }
        outcomes.extend(addresses.into_iter().map(Outcome::Warning));
        // The lines of a notebook's text are not those of its file.
        for outcome in outcomes.iter_mut().filter(|_| format == Format::Notebook) {
            if let Outcome::Warning(warning) = outcome {
                warning.line = warning.line.filter(|_| warning.file != placed.file);
            }
        }
        outcomes
    }

    fn document<'d>(&'d self, audience: &'d Audience, uri: Option<&'d str>) -> Document<'d> {
        let context = Context {
            files: self.files,
            cache: &self.caches.site,
            write_page: reader::write_page,
            write_format: reader::write,
        };
        Document::new(context, self.placed, self.source, audience, uri)
    }

    /// `write` returns the title, unless the text's own heading is to be used.
    fn page(
        &self,
        path: &str,
        restriction: &Restriction,
        write: impl FnOnce(&mut Writer, &mut Document<'_>) -> Result<Option<String>, String>,
    ) -> Result<Vec<Outcome>, String> {
        let Self { files, options, placed, source, .. } = *self;
        if let Some(reason) = restriction.unpublished {
            return Ok(vec![Outcome::Unpublished(Warning::new(
                format!("{} ({})", placed.file, paths::split(path).1),
                reason,
            ))]);
        }
        let path: PagePath = path.parse().map_err(|error| format!("{error}; rename the file"))?;
        if path.as_str().contains(IMAGE_SEPARATOR) || remove_invisible(path.as_str()) != path.as_str() {
            return Err(format!("its path holds an invisible character or {IMAGE_SEPARATOR}; rename it"));
        }
        let audience = restriction.audience_under(options.visibility);
        let uri = PageUri {
            project: options.project.clone(),
            version: placed.version.clone(),
            language: placed.language.clone(),
            path: path.clone(),
        }
        .to_string();
        let mut document = self.document(&audience, Some(&uri));
        let mut writer = Writer::default();
        let title = write(&mut writer, &mut document)?;
        let (written, callouts) = writer.finish_page();
        let markdown = clean_markdown(without_unused_definitions(written));
        let mut page = match Format::by_name(placed.file) {
            Some(Format::Pdf) => pdf_pages::untitled_page(path, &markdown, files.layout.anchors),
            _ => Page::untitled(path, &markdown, files.layout.anchors),
        };
        page.callouts = callouts.locate_in(&page.text);

        // A site shows these as plain text, unless they are plainly markup. A build has turned its markup into text.
        let marks: &[&str] = match files.layout.generator {
            Generator::Built => &["<!"],
            _ => &["<!", "</", "/>", "{{", "{/*", "&"],
        };
        let mut shown = |text: Option<String>, most| {
            let is_markup = |text: &str| marks.iter().any(|mark| text.contains(mark));
            let text = text.map(|text| {
                if is_markup(&text) { document.phrase(&text) } else { Ok(remove_invisible(&text).into_owned()) }
            });
            text.transpose().map(|text| text.map(|text| one_line(&text, most)).filter(|text| !text.is_empty()))
        };
        let short_title = SHORT_TITLES
            .into_iter()
            .find_map(|key| source.front_matter.text(key))
            .or_else(|| files.layout.listed_title(placed.file))
            .or_else(|| Some(source.front_matter.field("hero")?.get("name")?.as_str()?.to_owned()));
        let heading = |is_wanted: &dyn Fn(&&Heading) -> bool| {
            page.headings.iter().find(is_wanted).map(|heading| heading.title.clone())
        };
        let title = shown(title, MAX_TITLE_CHARS)?
            .or_else(|| heading(&|heading| heading.level == 1))
            .or(shown(short_title, MAX_TITLE_CHARS)?)
            .or_else(|| heading(&|heading| heading.offset == 0));
        page.title = title.unwrap_or_else(|| {
            let mut names = page.path.as_str().rsplit('/');
            one_line(names.find(|name| !matches!(*name, "index" | "_index")).unwrap_or("index"), MAX_TITLE_CHARS)
        });
        page.description = shown(source.front_matter.text("description"), MAX_DESCRIPTION_CHARS)?;
        let written = keywords::written_in(&source.front_matter, files.layout.generator).into_iter();
        // A page is not withheld for a keyword that cannot be shown.
        page.keywords =
            keywords::listed_in(written.filter_map(|text| shown(Some(text), keywords::MAX_LIST_CHARS).ok()?));
        page.url = self.url(&page);
        page.origin = self.origin(&page, std::mem::take(&mut document.link_notes)).map(Box::new);
        page.listing = self.listing(&page, std::mem::take(&mut document.children));

        let warnings;
        (page.images, warnings) = document.finish();
        Ok(warnings.into_iter().map(Outcome::Warning).chain([Outcome::Page(audience, Box::new(page))]).collect())
    }

    /// Where people open a page. An API's operations have no addresses of their own.
    fn url(&self, page: &Page) -> Option<String> {
        let Self { files, options, placed, source, .. } = *self;
        let fetched_from = options.fetched.as_ref().and_then(|urls| urls.get(placed.file));
        if let Some(url) = fetched_from.filter(|_| options.base_url.is_none()) {
            return Some(url.clone());
        }
        let entry = files.layout.entry(placed.file, files.tree).filter(|_| page.path.as_str() == placed.path)?;
        files.layout.url_of(options.base_url.as_ref(), entry, &source.front_matter, &page.title)
    }

    /// A page that was fetched has its address, and no route.
    fn origin(&self, page: &Page, notes: LinkNotes) -> Option<Origin> {
        let Self { files, options, placed, source, .. } = *self;
        let entry = files.layout.entry(placed.file, files.tree)?;
        let has_route = page.path.as_str() == placed.path && (options.fetched.is_none() || options.base_url.is_some());
        let route =
            has_route.then(|| files.layout.conventions.route(entry, &source.front_matter, &page.title)).flatten();
        let origin = origin_of(files.layout, entry, placed, &source.front_matter, route, notes)?;
        Some(Origin { source_folder: options.source.folder(), ..origin })
    }

    /// An API's operations stand under its description's name.
    fn listing(&self, page: &Page, children: Vec<Child>) -> Option<Box<Listing>> {
        let Self { files, options, placed, source, .. } = *self;
        let entry = files.layout.entry(placed.file, files.tree).filter(|_| page.path.as_str() == placed.path)?;
        listing_of(files.layout, entry, placed, &source.front_matter, &options.source.folder(), children)
    }

    fn operations(&self) -> Result<Vec<Outcome>, String> {
        let Self { files, options, placed, source, .. } = *self;
        let root = parse_data(placed.file, &source.text).map_err(|cause| format!("it cannot be read ({cause})"))?;
        // Any of its operations may ask to be public, so it may refer only to files that could be.
        let widest = options.visibility.ceiling(true).and(source.restriction.audience.clone());
        let mut document = self.document(&widest, None);
        let api = Api::load(placed.file.to_owned(), root, &mut document)?;
        let restriction_of = |operation: Option<&Operation<'_>>| {
            let mut restriction = source.restriction.clone();
            if let Some((entry, Operation { method, path, .. })) =
                files.layout.entry(placed.file, files.tree).zip(operation)
            {
                files.layout.conventions.restrict_operation(entry, method, path, &mut restriction);
            }
            api.restrict(operation, &mut restriction, &files.settings.ignore_fields).map(|()| restriction)
        };
        let operations = api.operations();
        let pages = operations.par_iter().flat_map_iter(|operation| {
            let write = |writer: &mut Writer, document: &mut Document<'_>| {
                api.write(operation, writer, document).map(|()| Some(operation.title()))
            };
            let page = restriction_of(Some(operation))
                .and_then(|restriction| self.page(&format!("{}/{}", placed.path, operation.name), &restriction, write));
            page.unwrap_or_else(|cause| vec![withheld(&format!("{} ({})", placed.file, operation.name), &cause)])
        });
        let mut outcomes: Vec<_> = pages.collect();
        if let Some(title) = api.overview_title() {
            outcomes.extend(self.page(&placed.path, &restriction_of(None)?, |writer, document| {
                api.write_overview(writer, document).map(|()| Some(title.to_owned()))
            })?);
        }
        outcomes.extend(document.finish().1.into_iter().map(Outcome::Warning));
        Ok(outcomes)
    }

    /// The text of a VitePress or Starlight home page, which is all in its front matter.
    fn write_hero(&self, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
        let fields = &self.source.front_matter.0;
        let features = fields
            .get("features")
            .filter(|_| fields.contains_key("hero"))
            .and_then(|features| features.as_array())
            .into_iter()
            .flatten();
        for part in fields.get("hero").into_iter().chain(features) {
            let texts: Vec<_> = ["name", "title", "text", "tagline", "details"]
                .iter()
                .filter_map(|key| part.get(key)?.as_str())
                .collect();
            writer.paragraph(&document.phrase(&texts.join(": "))?);
        }
        Ok(())
    }

    /// Mintlify's `openapi: FILE METHOD /path`, which makes a page show that operation.
    fn write_referenced_operation(
        &self,
        reference: &str,
        writer: &mut Writer,
        document: &mut Document<'_>,
    ) -> Result<(), String> {
        let words: Vec<_> = reference.split_whitespace().collect();
        let [file @ .., method, path] = words.as_slice() else { return Ok(()) };
        let file = file.first().copied().or_else(|| self.caches.apis.usual_file(self.files));
        let api = match file {
            Some(file) => self.caches.apis.load(file, self.document(document.audience(), None), document)?,
            None => None,
        };
        if let Some(api) = api
            && let Some(operation) = &api.operation(method, path)
        {
            let mut restriction = Restriction::default();
            api.restrict(Some(operation), &mut restriction, &self.files.settings.ignore_fields)?;
            if restriction.unpublished.is_none()
                && restriction.audience.covers(&self.source.restriction.audience_under(self.options.visibility))
            {
                return api.write(operation, writer, document);
            }
        }
        writer.paragraph(&code_span(&format!("{method} {path}")));
        Ok(())
    }
}

pub(crate) fn withheld(file: &str, cause: &str) -> Outcome {
    Outcome::Warning(Warning::new(file, format!("withheld: {cause}")))
}
