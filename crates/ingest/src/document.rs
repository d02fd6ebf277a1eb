//! One page while it is written: what it may include, and what it has gathered.

mod asciidoc;
mod asciidoc_titles;
mod cache;
mod data;
mod gaps;
mod images;
mod including;
mod python;
mod references;
mod site_code;
mod snippets;

use std::collections::HashMap;

use scopewell_page::invisible::remove_invisible;
use scopewell_page::{Child, Image, Warning, WarningKind, paths};
use scopewell_scope::Audience;
use serde_json::{Map, Value};

use crate::dialect::{Dialect, Extensions};
use crate::exports::Exported;
use crate::files::{Files, SourceFile};
use crate::format::Format;
use crate::link_definitions::without_unused_definitions;
use crate::origin::LinkNotes;
use crate::placing::Placed;
use crate::writer::{Element, Writer};

pub(crate) use cache::SiteCache;
pub(crate) use images::MAX_IMAGES;
pub(crate) use including::NOT_AVAILABLE;
pub(crate) use references::{Target, link_between};

/// Blocks inside blocks, includes among them. Each level takes room on the stack.
const MAX_DEPTH: usize = 40;
/// Bounds the work that a parameter inside a parameter could cause.
const MAX_PHRASE_BYTES: usize = 16 << 20;

/// Writes a text in any format. The readers stand above a document, so it is handed this.
pub(crate) type WriteFormat = fn(Format, &str, &mut Writer, &mut Document<'_>) -> Result<(), String>;

/// What all the pages of a site are written with.
#[derive(Clone, Copy)]
pub(crate) struct Context<'s> {
    pub(crate) files: &'s Files<'s>,
    pub(crate) cache: &'s SiteCache,
    /// For the body of a page's own file.
    pub(crate) write_page: WriteFormat,
    pub(crate) write_format: WriteFormat,
}

pub(crate) struct Document<'s> {
    context: Context<'s>,
    files: &'s Files<'s>,
    dialect: Dialect,
    placed: &'s Placed<'s>,
    source: &'s SourceFile,
    audience: &'s Audience,
    /// A text that is not written for readers has none, and gets neither images nor other pages' titles.
    uri: Option<&'s str>,
    /// The page's own file, then those that are being included.
    open_files: Vec<String>,
    /// What the components being included were given.
    arguments: Vec<(String, String)>,
    depth: usize,
    phrase_bytes: usize,
    spent: including::Spent,
    data_spent: data::Spent,
    gaps: gaps::Gaps,
    labels: Vec<references::Label>,
    python: python::Reference<'s>,
    /// The site's Markdown is MyST, or this page has shown that its own is.
    pub(crate) is_myst: bool,
    /// The page has more of MyST than a label, which is too little to drop a line for.
    pub(crate) is_plainly_myst: bool,
    pub(crate) rst: RstState,
    pub(crate) link_notes: LinkNotes,
    /// The entries of its toctrees, whoever may read them.
    pub(crate) children: Vec<Child>,
    images: Vec<(String, Image)>,
    warnings: Vec<Warning>,
}

/// What a reStructuredText page shares with the files that it includes.
#[derive(Default)]
pub(crate) struct RstState {
    /// Heading styles, in order of level.
    pub(crate) adornments: Vec<(char, bool)>,
    pub(crate) targets: HashMap<String, String>,
    pub(crate) substitutions: HashMap<String, String>,
    /// Of the heading that the text now stands under, and of the one that a docstring's own headings stand under.
    pub(crate) section_level: usize,
    pub(crate) outer_level: usize,
    /// The Python module that names are in, and the whole path of the class that is being described.
    pub(crate) module: String,
    pub(crate) class: String,
}

impl<'s> Document<'s> {
    pub(crate) fn new(
        context: Context<'s>,
        placed: &'s Placed<'s>,
        source: &'s SourceFile,
        audience: &'s Audience,
        uri: Option<&'s str>,
    ) -> Self {
        // An API's descriptions are CommonMark on any site.
        let is_api = Format::by_name(placed.file) == Some(Format::OpenApi);
        // What looks like a generator's syntax in a wiki's page is text.
        let is_exported = context.files.layout.conventions.exported(placed.file).is_some();
        let dialect = if is_api || is_exported { Dialect::CommonMark } else { context.files.layout.dialect };
        Self {
            context,
            dialect,
            files: context.files,
            placed,
            source,
            audience,
            uri,
            open_files: vec![placed.file.to_owned()],
            arguments: Vec::new(),
            depth: 0,
            phrase_bytes: 0,
            spent: including::Spent::default(),
            data_spent: data::Spent::default(),
            gaps: gaps::Gaps::default(),
            labels: Vec::new(),
            python: python::Reference::default(),
            is_myst: dialect == Dialect::Myst,
            is_plainly_myst: dialect == Dialect::Myst,
            rst: RstState::default(),
            link_notes: LinkNotes::default(),
            children: Vec::new(),
            images: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(crate) fn finish(mut self) -> (Vec<Image>, Vec<Warning>) {
        self.report_missing();
        self.report_gaps();
        self.report_python();
        (self.images.into_iter().map(|(_, image)| image).collect(), self.warnings)
    }

    pub(crate) fn drops_html_blocks(&self) -> bool {
        self.files.layout.drops_html_blocks
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub(crate) fn extensions(&self) -> Option<&'s Extensions> {
        self.files.layout.extensions.as_ref().filter(|_| self.dialect == Dialect::PythonMarkdown)
    }

    pub(crate) fn audience(&self) -> &'s Audience {
        self.audience
    }

    /// The fields that `scopewell.toml` says are no restrictions.
    pub(crate) fn ignored_fields(&self) -> &'s [String] {
        &self.files.settings.ignore_fields
    }

    /// The page's own file.
    pub(crate) fn page_file(&self) -> &'s str {
        self.placed.file
    }

    /// The page as its wiki exported it, if it did.
    pub(crate) fn exported_page(&self) -> Option<&'s Exported> {
        self.files.layout.conventions.exported(self.placed.file).filter(|exported| exported.is_page())
    }

    /// A field of the page's front matter, such as `myst.substitutions`.
    pub(crate) fn page_value(&self, name: &str) -> Option<&'s Value> {
        value_at(&self.source.front_matter.0, name)
    }

    /// A value from the site's configuration.
    pub(crate) fn site_value(&self, name: &str) -> Option<&'s Value> {
        value_at(&self.files.layout.parameters, name)
    }

    /// The folder that holds the site's configuration.
    pub(crate) fn site_folder(&self) -> &'s str {
        &self.files.layout.folder
    }

    pub(crate) fn write(&mut self, format: Format, text: &str, writer: &mut Writer) -> Result<(), String> {
        (self.context.write_format)(format, text, writer, self)
    }

    fn file(&self) -> &str {
        self.open_files.last().map_or("", String::as_str)
    }

    pub(crate) fn is_mdx(&self) -> bool {
        match &*paths::extension(self.file()) {
            "mdx" => true,
            "md" => self.dialect() == Dialect::Mdx,
            _ => false,
        }
    }

    pub(crate) fn is_included(&self) -> bool {
        self.open_files.len() > 1
    }

    /// What the component that is being included was given.
    pub(crate) fn argument(&self, name: &str) -> Option<String> {
        self.arguments.iter().rfind(|(key, _)| key == name.trim_start_matches("props.")).map(|(_, value)| value.clone())
    }

    /// A field of the page or its site, such as `versions.sdk`.
    pub(crate) fn parameter(&self, name: &str) -> Option<String> {
        let own = [self.page_value(name), self.page_value(&format!("params.{name}"))];
        own.into_iter().chain([self.site_value(name)]).flatten().find_map(scalar)
    }

    pub(crate) fn with_parameters<T>(
        &mut self,
        arguments: &[(String, String)],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.arguments.len();
        self.arguments.extend_from_slice(arguments);
        let value = work(self);
        self.arguments.truncate(outer);
        value
    }

    /// Writes text that has blocks of its own. What it leaves open ends with it.
    pub(crate) fn nested(
        &mut self,
        writer: &mut Writer,
        work: impl FnOnce(&mut Writer, &mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        if self.depth >= MAX_DEPTH {
            return Err(format!("its blocks are nested more than {MAX_DEPTH} deep"));
        }
        let outer = writer.depth();
        self.depth += 1;
        let written = work(writer, self);
        self.depth -= 1;
        writer.close_to(outer);
        written
    }

    /// Counts text that a parameter, a variable or a substitution adds to the page.
    pub(crate) fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.phrase_bytes += bytes + 16;
        if self.phrase_bytes > MAX_PHRASE_BYTES {
            return Err(format!("its parameters come to more than {} MiB", MAX_PHRASE_BYTES >> 20));
        }
        Ok(())
    }

    /// Markdown for one line, such as a title, as a person would see it.
    pub(crate) fn phrase(&mut self, source: &str) -> Result<String, String> {
        self.spend(source.len())?;
        let mut text = source.to_owned();
        if source.contains(['<', '{', '&']) || source.contains("]:") {
            let mut writer = Writer::default();
            self.nested(&mut writer, |writer, document| document.write(Format::Markdown, source, writer))?;
            text = without_unused_definitions(writer.finish());
        }
        Ok(remove_invisible(&text).split_whitespace().collect::<Vec<_>>().join(" ").replace("```", "`"))
    }

    pub(crate) fn open(&mut self, mut element: Element, writer: &mut Writer) {
        self.note_if_private(&element);
        if matches!(&*element.name, "img" | "Image" | "ImageZoom" | "figure")
            && !writer.is_hidden()
            && !element.is_hidden()
        {
            for (_, source) in element.attributes.iter_mut().filter(|(key, _)| key == "src") {
                *source = self.image(source);
            }
        }
        writer.open(&element);
    }

    pub(crate) fn note_if_private(&mut self, element: &Element) {
        if element.may_be_private() {
            self.warn(format!("what is inside `{}` is left out, since it may be for some readers only", element.name));
        }
    }

    pub(crate) fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(Warning::new(self.file(), message));
    }

    pub(crate) fn advise(&mut self, message: impl Into<String>) {
        self.warnings.push(Warning::new(self.file(), message).of_kind(WarningKind::Advice));
    }

    pub(crate) fn add_warnings(&mut self, warnings: &[Warning]) {
        self.warnings.extend_from_slice(warnings);
    }
}

/// The text of a string or a number.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The value at a path such as `versions.sdk`, whatever the letter case of its keys.
fn value_at<'v>(fields: &'v Map<String, Value>, path: &str) -> Option<&'v Value> {
    let field = |fields: &'v Map<String, Value>, name: &str| {
        fields
            .get(name)
            .or_else(|| fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value))
    };
    let mut names = path.split('.');
    let first = field(fields, names.next()?)?;
    names.try_fold(first, |value, name| field(value.as_object()?, name))
}
