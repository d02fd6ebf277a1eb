//! One page while it is written: what it may include, and what it has gathered.

mod images;
mod including;

use scopewell_scope::Audience;
use serde_json::{Map, Value};

pub(crate) use images::{MAX_IMAGE_BYTES, MAX_IMAGES};

use crate::dialect::Dialect;
use crate::files::Files;
use crate::format::Format;
use crate::invisible::remove_invisible;
use crate::markdown::without_unused_definitions;
use crate::page::Image;
use crate::paths;
use crate::report::Warning;
use crate::writer::{Element, Writer};

/// Blocks inside blocks, includes among them. Each level takes room on the stack.
const MAX_DEPTH: usize = 40;
/// Bounds the work that a parameter inside a parameter could cause.
const MAX_PHRASE_BYTES: usize = 16 << 20;

/// Writes a text in any format. The readers stand above a document, so it is handed this.
pub(crate) type WriteFormat = fn(Format, &str, &mut Writer, &mut Document<'_>) -> Result<(), String>;

pub(crate) struct Document<'s> {
    write_format: WriteFormat,
    files: &'s Files<'s>,
    audience: &'s Audience,
    uri: &'s str,
    fields: &'s Map<String, Value>,
    /// The page's own file, then those that are being included.
    open_files: Vec<String>,
    /// What the components being included were given.
    arguments: Vec<(String, String)>,
    depth: usize,
    phrase_bytes: usize,
    spent: including::Spent,
    /// reStructuredText's heading styles, in order of level.
    pub(crate) adornments: Vec<(char, bool)>,
    images: Vec<(String, Image)>,
    warnings: Vec<Warning>,
}

impl<'s> Document<'s> {
    pub(crate) fn new(
        write_format: WriteFormat,
        files: &'s Files<'s>,
        file: &str,
        audience: &'s Audience,
        uri: &'s str,
        fields: &'s Map<String, Value>,
    ) -> Self {
        Self {
            write_format,
            files,
            audience,
            uri,
            fields,
            open_files: vec![file.to_owned()],
            arguments: Vec::new(),
            depth: 0,
            phrase_bytes: 0,
            spent: including::Spent::default(),
            adornments: Vec::new(),
            images: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(crate) fn finish(mut self) -> (Vec<Image>, Vec<Warning>) {
        self.report_missing();
        (self.images.into_iter().map(|(_, image)| image).collect(), self.warnings)
    }

    pub(crate) fn write(&mut self, format: Format, text: &str, writer: &mut Writer) -> Result<(), String> {
        (self.write_format)(format, text, writer, self)
    }

    fn file(&self) -> &str {
        self.open_files.last().map_or("", String::as_str)
    }

    pub(crate) fn is_mdx(&self) -> bool {
        match &*paths::extension(self.file()) {
            "mdx" => true,
            "md" => self.files.layout.dialect == Dialect::Mdx,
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
        let nested = self.fields.get("params").and_then(Value::as_object);
        [Some(self.fields), nested, Some(&self.files.layout.parameters)].into_iter().flatten().find_map(|fields| {
            let mut names = name.split('.');
            let first = field(fields, names.next()?)?;
            match names.try_fold(first, |value, name| field(value.as_object()?, name))? {
                Value::String(text) => Some(text.clone()),
                Value::Number(number) => Some(number.to_string()),
                _ => None,
            }
        })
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

    /// Markdown for one line, such as a title, as a person would see it.
    pub(crate) fn phrase(&mut self, source: &str) -> Result<String, String> {
        self.phrase_bytes += source.len() + 16;
        if self.phrase_bytes > MAX_PHRASE_BYTES {
            return Err(format!("its parameters come to more than {} MiB", MAX_PHRASE_BYTES >> 20));
        }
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
        if matches!(&*element.name, "img" | "Image" | "figure") && !writer.is_hidden() && !element.is_hidden() {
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
}

fn field<'v>(fields: &'v Map<String, Value>, name: &str) -> Option<&'v Value> {
    fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}
