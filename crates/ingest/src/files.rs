//! Each file's text, and all that restricts it: its own front matter, its sections', its site's and `scopewell.toml`.

mod asciidoc;
mod cascade;
mod converting;
mod exported;
mod namesakes;
mod notebooks;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use scopewell_convert::Processes;
use scopewell_scope::{Audience, Visibility};
use xxhash_rust::xxh3::xxh3_128;

use self::cascade::Cascades;
use self::namesakes::Namesakes;
use crate::conversions::Conversions;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::image_store::{Embedded, ImageStore};
use crate::layout::{Entry, Layout, Mount, PageSource, Role};
use crate::limits::MAX_DOCUMENT_BYTES;
use crate::notebook::is_notebook;
use crate::restriction::Restriction;
use crate::rules::{self, Rules};
use crate::settings::{self, Settings};
use crate::tree::{Tree, is_outside};

pub(crate) struct Files<'s> {
    pub(crate) tree: &'s Tree,
    pub(crate) layout: &'s Layout,
    pub(crate) settings: &'s Settings,
    pub(crate) visibility: Visibility,
    /// For a built site's files, the restrictions of their sources.
    pub(crate) inherited: HashMap<String, Restriction>,
    pub(crate) images: ImageStore,
    pub(crate) processes: Processes,
    pub(crate) namesakes: Namesakes<'s>,
    rules: &'s Rules,
    cascades: Cascades,
    shows_timed_text: AtomicBool,
}

pub(crate) struct SourceFile {
    pub(crate) text: String,
    pub(crate) text_hash: u128,
    body_start: usize,
    pub(crate) front_matter: FrontMatter,
    pub(crate) restriction: Restriction,
    /// What was left out when it was converted.
    pub(crate) doubts: Vec<String>,
    /// The pictures inside it.
    pub(crate) images: Vec<Embedded>,
    /// Its first words, if they cannot be read straight from its text.
    pub(crate) sample: Option<String>,
    /// It has no text yet, since it is as it was when it was last converted.
    pub(crate) is_unconverted: bool,
}

impl<'s> Files<'s> {
    pub(crate) fn new(
        tree: &'s Tree,
        layout: &'s Layout,
        settings: &'s Settings,
        rules: &'s Rules,
        visibility: Visibility,
    ) -> Result<Self, IngestError> {
        Ok(Self {
            tree,
            layout,
            settings,
            visibility,
            inherited: HashMap::new(),
            images: ImageStore::default(),
            processes: Processes::default(),
            namesakes: Namesakes::in_tree(tree),
            rules,
            cascades: Cascades::read(tree, layout, &settings.ignore_fields)?,
            shows_timed_text: AtomicBool::new(false),
        })
    }

    /// Reads a text file, or says why it must be withheld. One with no `format` has no front matter.
    pub(crate) fn read(&self, file: &str, format: Option<Format>) -> Result<SourceFile, String> {
        // A PDF can be all ASCII, and as text it would show what it hides.
        if Format::is_converted(file) {
            return Err("it is not text".to_owned());
        }
        // Its JSON holds what is hidden, so it is never read as anything else.
        if is_notebook(file) {
            return self.notebook(file, &self.tree.bytes(file, MAX_DOCUMENT_BYTES)?);
        }
        self.source_of(file, self.tree.text(file)?, format)
    }

    /// The same for Python source, which may lie outside the tree.
    pub(crate) fn read_code(&self, file: &str) -> Result<SourceFile, String> {
        let mut source = self.read(file, None)?;
        if is_outside(file) {
            rules::apply(&settings::rules_beside(self.tree, file)?, file, &mut source.restriction)?;
        }
        Ok(source)
    }

    /// The same for a page's own file, when no other page can rest on it.
    pub(crate) fn read_page(&self, file: &str, format: Format) -> Result<SourceFile, String> {
        if is_notebook(file) {
            return self.notebook(file, &self.tree.page_bytes(file)?);
        }
        if let Some(job) = format.conversion() {
            return self.read_converted(file, job, &Conversions::default());
        }
        let mut source = self.source_of(file, self.tree.page_text(file)?, Some(format))?;
        if format == Format::Html && self.layout.conventions.exported(file).is_some() {
            source.sample = Some(converting::sample_of(source.body()));
        }
        Ok(source)
    }

    fn source_of(&self, file: &str, text: String, format: Option<Format>) -> Result<SourceFile, String> {
        let (mut front_matter, body) =
            format.map_or_else(|| Ok((FrontMatter::default(), text.as_str())), |format| format.split(&text))?;
        let mut body_start = text.len() - body.len();
        let mut restriction = self.restriction_with(file, &front_matter)?;
        restriction.read(&front_matter.0, &self.settings.ignore_fields)?;
        self.restrict_like_its_notebook(file, &mut restriction)?;
        if format == Some(Format::AsciiDoc) {
            self.read_asciidoc_header(file, body, &mut front_matter, &mut restriction)?;
        }
        if let Some(entry) = self.layout.entry(file, self.tree).filter(|_| format.is_some()) {
            self.cascades.fill(entry, &mut front_matter);
            let mut page = PageSource {
                front_matter: &mut front_matter,
                restriction: &mut restriction,
                text: &text,
                body_start: &mut body_start,
            };
            self.layout.conventions.restrict_by_content(entry, &mut page)?;
        }
        let text_hash = xxh3_128(text.as_bytes());
        let (doubts, images, sample, is_unconverted) = Default::default();
        Ok(SourceFile {
            body_start,
            front_matter,
            restriction,
            text_hash,
            text,
            doubts,
            images,
            sample,
            is_unconverted,
        })
    }

    pub(crate) fn restriction_by_place(&self, file: &str) -> Result<Restriction, String> {
        self.restriction_with(file, &FrontMatter::default())
    }

    /// A file that is reached through a link has the restrictions of both its paths.
    fn restriction_with(&self, file: &str, own: &FrontMatter) -> Result<Restriction, String> {
        let mut restriction = self.restriction_at(file, own)?;
        let real = self.tree.real(file);
        if real != file {
            let mut at_real = self.restriction_at(real, own)?;
            at_real.is_partial = false;
            at_real.audience = self.audience_of(real, &at_real);
            restriction.add(&at_real, false);
        }
        Ok(restriction)
    }

    fn restriction_at(&self, file: &str, own: &FrontMatter) -> Result<Restriction, String> {
        let mut restriction = self.inherited.get(file).cloned().unwrap_or_default();
        restriction.unpublish_if(file.split('/').any(|name| name == "_drafts"), "it is a draft");
        if let Some(entry) = self.layout.entry(file, self.tree) {
            self.layout.conventions.restrict_by_place(entry, &mut restriction)?;
            self.restrict_like_originals(entry, &mut restriction)?;
        }
        self.restrict_by_component(file, &mut restriction)?;
        rules::apply(self.rules, file, &mut restriction)?;
        self.restrict_like_namesakes(file, &mut restriction)?;
        self.restrict_by_titles(file, &mut restriction)?;
        self.cascades.apply(file, self.layout.entry(file, self.tree), own, &mut restriction)?;
        Ok(restriction)
    }

    /// A rule for `docs/internal` is also for that folder's translations and released versions, wherever the generator
    /// keeps them. An exclusion is for one version, since a release may have a page that the next one drops.
    fn restrict_like_originals(&self, entry: Entry<'_>, restriction: &mut Restriction) -> Result<(), String> {
        let own = entry.mount;
        let others = self
            .layout
            .mounts
            .iter()
            .filter(|other| other.path_prefix == own.path_prefix && other.folder != own.folder);
        let is_main = |other: &&Mount| {
            other.language.is_none()
                || other.language == self.layout.mounts.first().and_then(|first| first.language.clone())
        };
        for other in others.filter(is_main) {
            let is_translated = other.version == own.version && other.language != own.language;
            let is_current = other.version != own.version
                && self.layout.mounts.first().is_some_and(|first| first.folder == other.folder);
            if is_translated || is_current {
                let mut of_original = rules::restriction_of(self.rules, &format!("{}{}", other.folder, entry.inside))?;
                of_original.unpublished = of_original.unpublished.filter(|_| is_translated);
                restriction.add(&of_original, false);
            }
        }
        Ok(())
    }

    /// Whether a page for `audience` may show what is in `file`.
    pub(crate) fn may_show(&self, file: &str, restriction: &Restriction, audience: &Audience) -> bool {
        self.shows_timed_text.fetch_or(restriction.is_timed, Ordering::Relaxed);
        restriction.unpublished.is_none() && self.audience_of(file, restriction).covers(audience)
    }

    /// Whether some page shows, or would show, another file that a date is going to open or close.
    pub(crate) fn shows_timed_text(&self) -> bool {
        self.shows_timed_text.load(Ordering::Relaxed)
    }

    /// A file that is no page has no ceiling of its own: it is as open as the page that shows it.
    fn audience_of(&self, file: &str, restriction: &Restriction) -> Audience {
        let is_page = !restriction.is_partial
            && matches!(self.layout.role(file, self.tree), Role::Page(format) if format != Format::OpenApi);
        if is_page { restriction.audience_under(self.visibility) } else { restriction.audience.clone() }
    }
}

impl SourceFile {
    pub(crate) fn restricted_to(self, restriction: Restriction) -> Self {
        Self { restriction, ..self }
    }

    /// What its language is told from.
    pub(crate) fn prose(&self) -> &str {
        self.sample.as_deref().unwrap_or(self.body())
    }

    pub(crate) fn body(&self) -> &str {
        self.text.split_at(self.body_start).1
    }

    /// The body, with each line at the number that it has in the file.
    pub(crate) fn text_with_blank_front_matter(&self) -> String {
        "\n".repeat(self.text.split_at(self.body_start).0.matches('\n').count()) + self.body()
    }
}
