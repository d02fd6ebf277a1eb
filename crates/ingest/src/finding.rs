//! Finds the site that a source is, or is a part of.

mod above;
mod exported;
mod inside;

use std::path::Path;

use scopewell_page::{Generator, Warning, paths};
use scopewell_scope::Version;

use self::inside::Marked;
use crate::asciidoc::is_asciidoc;
use crate::error::IngestError;
use crate::format::Format;
use crate::generators::{READERS, Survey, built, folder_menus, plain, unknown};
use crate::layout::{Layout, Role, site_url};
use crate::options::Options;
use crate::rules::Rules;
use crate::settings::{self, Settings};
use crate::tree::{MARKERS, Tree};
use crate::unknowns::Unknowns;

pub(crate) use self::above::sources_of_build;

/// Of generators' sites inside plain folders.
const MAX_INNER_SITES: usize = 100;

/// A source, with all that says how it is read.
pub(crate) struct Source {
    pub(crate) tree: Tree,
    pub(crate) layout: Layout,
    pub(crate) settings: Settings,
    pub(crate) rules: Rules,
    pub(crate) unknowns: Unknowns,
    /// The folder that is published. Pages' paths begin there if it lies inside a mount.
    pub(crate) folder: String,
}

/// What is known while a source's site is looked for.
struct Search<'a> {
    settings: &'a Settings,
    unknowns: &'a Unknowns,
    looks_above: bool,
    version: Option<&'a Version>,
}

pub(crate) fn find(path: &Path, options: &Options) -> Result<Source, IngestError> {
    let looks_above = options.fetched.is_none();
    let mut tree = Tree::open(path, &options.lookout)?;
    tree.open_archive(settings::FILE)?;
    let (mut settings, mut rules) = settings::read(&tree, looks_above)?;
    let unknowns = Unknowns::new(&settings, options.base_url.is_some() || settings.base_url.is_some());
    let root = root_in(&tree, &settings)?;
    let search = Search { settings: &settings, unknowns: &unknowns, looks_above, version: options.version.as_ref() };
    let (wider, mut layout) = search.site(&tree, root.as_deref())?;
    // An API's description and AsciiDoc refer to the files beside them.
    let wider = match wider {
        None if Format::of(tree.named(), &tree) == Some(Format::OpenApi) || is_asciidoc_file(&tree) => {
            Some(tree.widened(tree.root())?)
        }
        wider => wider,
    };
    if let Some(wider) = wider {
        (settings, rules) = settings::read(&wider, looks_above)?;
        tree = wider;
    }
    // To its site it is a download, but it was named to be a page.
    if Format::is_converted(tree.named()) && layout.role(tree.named(), &tree) == Role::Other {
        layout = plain::layout(tree.named_folder(), vec![layout], Vec::new());
    }
    if looks_above {
        layout = exported::with_exports(layout, &tree, &settings, &unknowns)?;
    }
    let folder = root_in(&tree, &settings)?
        .filter(|root| *root != layout.folder)
        .unwrap_or_else(|| tree.named_folder().to_owned());
    if layout.generator == Generator::Plain {
        let survey =
            Survey { tree: &tree, folder: &layout.folder, settings: &settings, unknowns: &unknowns, version: None };
        layout.menu = folder_menus::of_doc_builder(&survey, &layout.mounts);
    }
    let layout = Layout {
        default_version: settings.default_version.clone().or(layout.default_version),
        main_language: settings.language.clone().or(layout.main_language),
        site_url: settings.base_url.as_ref().and_then(|url| site_url(url.as_str())).or(layout.site_url),
        ..layout
    };
    Ok(Source { tree, layout, settings, rules, unknowns, folder })
}

/// Whether a file or folder of this name, in a source or in a folder above it, could change how the source is read.
pub fn may_configure(name: &str) -> bool {
    name.eq_ignore_ascii_case(settings::FILE)
        || MARKERS.contains(&name)
        || name == ".config"
        || above::is_configuration(name)
        || inside::is_usual_folder(name)
        // A section's own page can restrict all that is below it.
        || matches!(paths::without_extension(name), "index" | "_index")
}

fn is_asciidoc_file(tree: &Tree) -> bool {
    tree.has(tree.named()) && is_asciidoc(tree.named())
}

fn root_in(tree: &Tree, settings: &Settings) -> Result<Option<String>, IngestError> {
    let Some(root) = &settings.root else { return Ok(None) };
    let root = paths::join_folder(&settings.folder, root)
        .filter(|root| tree.has_under(root) && root.starts_with(tree.named_folder()));
    root.map(Some)
        .ok_or_else(|| IngestError::in_file("scopewell.toml")("its `root` is no folder in the tree".to_owned()))
}

impl Source {
    /// Whether a file is among those that are published.
    pub(crate) fn takes(&self, file: &str) -> bool {
        self.tree.is_named(file) && file.starts_with(&self.folder)
    }
}

impl Search<'_> {
    /// The site's layout, and a wider tree if its configuration lies outside this one.
    fn site(&self, tree: &Tree, root: Option<&str>) -> Result<(Option<Tree>, Layout), IngestError> {
        if tree.archive_name().is_some() {
            return Ok((None, plain::layout(root.unwrap_or_default(), Vec::new(), Vec::new())));
        }
        if !self.looks_above || self.settings.layout == Some(Generator::Plain) {
            return Ok((
                None,
                plain::layout(&root.map_or_else(|| inside::docs_folder(tree), str::to_owned), Vec::new(), Vec::new()),
            ));
        }
        let marked = inside::marked_sites(tree, self.settings.layout);
        let top = root.unwrap_or_default();
        let own: Vec<_> = marked.iter().filter(|site| site.is_own(tree, root)).collect();
        if own.is_empty()
            && let Some(built) = self.resembled(tree, top, |generator| generator == Generator::Built)?
        {
            return Ok((None, built));
        }
        // A `_config.yml` often only chooses a theme for a repository's README, so any other configuration goes first.
        for takes_jekyll in [false, true] {
            let is_taken = |site: &Marked<'_>| takes_jekyll == (site.reader.generator() == Generator::Jekyll);
            for site in own.iter().filter(|site| is_taken(site)) {
                if let Some(layout) =
                    self.read_if(tree, site, |layout| root.is_none_or(|root| layout.overlaps(root)))?
                {
                    self.note_rivals(site, &layout, &own);
                    return Ok((None, layout));
                }
            }
            if let Some((wider, layout)) = above::site(self, tree, &is_taken)? {
                return Ok((Some(wider), layout));
            }
        }
        Ok((None, self.unconfigured(tree, root, &marked)?))
    }

    /// For a tree whose own site has no configuration.
    fn unconfigured(&self, tree: &Tree, root: Option<&str>, marked: &[Marked<'_>]) -> Result<Layout, IngestError> {
        let folder = root.map_or_else(|| inside::docs_folder(tree), str::to_owned);
        let mut inner = Vec::new();
        for site in
            marked.iter().filter(|site| site.folder.starts_with(&folder) || !site.is_example()).take(MAX_INNER_SITES)
        {
            match self.read_if(tree, site, |layout| layout.overlaps(&folder)) {
                Ok(Some(layout)) if layout.mounts.iter().any(|mount| mount.folder == folder) => return Ok(layout),
                Ok(layout) => inner.extend(layout),
                Err(error) if site.folder.starts_with(&folder) => return Err(error),
                Err(_) => {}
            }
        }
        if inner.is_empty()
            && let Some(layout) = self.resembled(tree, &folder, |_| true)?
        {
            return Ok(layout);
        }
        if let Some(warning) = unknown::warning(tree, &folder) {
            self.unknowns.note(warning);
        }
        Ok(plain::layout(&folder, inner, built::builds_in(tree, &folder)))
    }

    /// The layout of the generator that `scopewell.toml` names, or else of one that the pages were written for.
    fn resembled(
        &self,
        tree: &Tree,
        folder: &str,
        is_wanted: fn(Generator) -> bool,
    ) -> Result<Option<Layout>, IngestError> {
        let mut readers = READERS.iter().filter(|reader| is_wanted(reader.generator()));
        let reader = match self.settings.layout {
            Some(named) => readers.find(|reader| reader.generator() == named),
            None => readers.find(|reader| reader.resembles(folder, tree)),
        };
        let Some(reader) = reader else { return Ok(None) };
        let mut layout = reader.read(&Survey {
            tree,
            folder,
            settings: self.settings,
            unknowns: self.unknowns,
            version: self.version,
        })?;
        // The folder may be the site's folder of pages itself.
        if !layout.mounts.iter().any(|mount| tree.has_under(&mount.folder)) {
            let first = layout.mounts.first().cloned().unwrap_or_default();
            layout.mounts = vec![crate::layout::Mount { folder: folder.to_owned(), ..first }];
        }
        Ok(Some(layout))
    }

    /// Reads a site. What is not known of it counts only if it is taken.
    fn read_if(
        &self,
        tree: &Tree,
        site: &Marked<'_>,
        is_taken: impl Fn(&Layout) -> bool,
    ) -> Result<Option<Layout>, IngestError> {
        let unknowns = self.unknowns.apart();
        let layout = site.reader.read(&Survey {
            tree,
            folder: site.folder,
            settings: self.settings,
            unknowns: &unknowns,
            version: self.version,
        })?;
        Ok(is_taken(&layout).then(|| {
            self.unknowns.take_in(unknowns);
            layout
        }))
    }

    fn note_rivals(&self, taken: &Marked<'_>, layout: &Layout, own: &[&Marked<'_>]) {
        let is_rival = |other: &&&Marked<'_>| {
            let is_part = other.reader.generator() == layout.generator && layout.overlaps(other.folder);
            other.file != taken.file && !is_part && other.reader.generator() != Generator::Jekyll
        };
        if let Some(other) =
            own.iter().find(is_rival).filter(|_| self.settings.layout.is_none() && self.settings.root.is_none())
        {
            let message = format!(
                "it is read as the site, though {} is a site too; name that one's folder to publish it, or choose with \
                 `layout` or `root` in scopewell.toml",
                other.file
            );
            self.unknowns.note(Warning::new(taken.file, message));
        }
    }
}
