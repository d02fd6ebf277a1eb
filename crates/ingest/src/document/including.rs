//! Text from other files. A file that is missing and one that is not for the page's readers give the same page.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Document;
use crate::dialect::Dialect;
use crate::files::SourceFile;
use crate::format::Format;
use crate::front_matter::parse_data;
use crate::include::Include;
use crate::injection::warnings_in;
use crate::paths;
use crate::report::Warning;
use crate::scanning::{indentation, outdented};
use crate::writer::Writer;

const MAX_INCLUDE_DEPTH: usize = 8;
const MAX_INCLUDES: usize = 1000;
const MAX_INCLUDED_BYTES: usize = 16 << 20;
const NOT_AVAILABLE: &str = "(Included content is not available.)";

crate::patterns! {
    INNER_MARK = r#"(?i)\bx-(?:internal|private|hidden|excluded|groups?|visibility|draft|mint|scopewell)[\w-]*["']?\s*:|\A\s*---\n(?:.+\n)*?(?:groups?|draft|visibility|hidden|public)\s*:.*\n(?:.*\n)*?---"#;
}

#[derive(Default)]
pub(super) struct Spent {
    includes: usize,
    bytes: usize,
    missing: Vec<String>,
}

impl Document<'_> {
    pub(crate) fn include(&mut self, include: &Include<'_>, writer: &mut Writer) -> Result<(), String> {
        if writer.is_hidden() {
            return Ok(());
        }
        let Some((file, text)) = self.excerpt(include)? else {
            writer.paragraph(NOT_AVAILABLE);
            return Ok(());
        };
        let format = Format::by_name(&file).filter(|format| *format != Format::OpenApi && include.language.is_none());
        let Some(format) = format else {
            let language = include.language.filter(|language| !language.is_empty());
            writer.code(&language.map_or_else(|| paths::extension(&file), str::to_owned), &text);
            return Ok(());
        };
        if self.open_files.len() > MAX_INCLUDE_DEPTH || (self.open_files.contains(&file) && include.is_whole()) {
            return Err(format!("its includes loop, or are nested more than {MAX_INCLUDE_DEPTH} deep, at {file}"));
        }
        self.open_files.push(file);
        let written = self.nested(writer, |writer, document| {
            if writer.is_mid_line() && format == Format::Markdown && !text.trim().contains('\n') {
                return document.phrase(&text).map(|phrase| writer.text(&phrase));
            }
            writer.open_block("include", None);
            document.write(format, &text, writer)
        });
        self.open_files.pop();
        written
    }

    /// The code that a line inside a fence stands for. Elsewhere such a line is an example of itself.
    pub(crate) fn include_in_code(&mut self, line: &str, writer: &Writer) -> Result<Option<String>, String> {
        let openings: &[&str] = match self.files.layout.dialect {
            Dialect::MdBook => &["{{#"],
            Dialect::PythonMarkdown => &["{!", "--8<--"],
            _ => &[],
        };
        let line = line.trim();
        let include =
            openings.iter().any(|opening| line.starts_with(opening)).then(|| Include::on_line(line)).flatten();
        let Some(include) = include.filter(|_| !writer.is_hidden()) else { return Ok(None) };
        let code = self.excerpt(&include)?.map(|(_, code)| code);
        // Its own fence would end the one that it is put in.
        Ok(Some(
            code.filter(|code| {
                !code.lines().any(|line| line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~"))
            })
            .unwrap_or_else(|| NOT_AVAILABLE.to_owned()),
        ))
    }

    pub(crate) fn include_by_directive(
        &mut self,
        name: &str,
        argument: &str,
        options: &[(&str, &str)],
        writer: &mut Writer,
    ) -> Result<(), String> {
        self.include(&Include::by_directive(name, argument, options), writer)
    }

    /// A JSON or YAML file that the page may show, and its path. `from` is the file that refers to it.
    pub(crate) fn data(&mut self, reference: &str, from: Option<&str>) -> Result<Option<(String, Value)>, String> {
        self.open_files.extend(from.map(str::to_owned));
        let found = self.find(reference, false);
        self.open_files.truncate(self.open_files.len() - usize::from(from.is_some()));
        let parsed = found?.map(|(file, source)| {
            parse_data(&file, &source.text)
                .map(|data| (file.clone(), data))
                .map_err(|cause| format!("{file} cannot be read ({cause})"))
        });
        parsed.transpose()
    }

    fn excerpt(&mut self, include: &Include<'_>) -> Result<Option<(String, String)>, String> {
        let Some((file, source)) = self.find(include.reference, true)? else { return Ok(None) };
        let Some(text) = include.cut(&source.text, source.body()) else {
            self.spent.missing.push(include.reference.to_owned());
            return Ok(None);
        };
        let is_code = include.language.is_some() || Format::by_name(&file).is_none();
        let margin = text.lines().filter(|line| !line.trim().is_empty()).map(indentation).min().filter(|_| !is_code);
        Ok(Some((file, text.lines().flat_map(|line| [outdented(line, margin.unwrap_or(0)), "\n"]).collect())))
    }

    fn find(&mut self, reference: &str, has_front_matter: bool) -> Result<Option<(String, SourceFile)>, String> {
        let found = self.places(reference).into_iter().find_map(|file| {
            let source = self
                .files
                .read(&file, Format::by_name(&file).filter(|format| has_front_matter && *format != Format::OpenApi))
                .ok()?;
            // Such a file can mark parts of itself, and as plain text all of it would show.
            let is_marked = has_front_matter
                && !matches!(Format::by_name(&file), Some(Format::Markdown | Format::Rst))
                && INNER_MARK.is_match(&source.text);
            (!is_marked && self.files.may_show(&file, &source.restriction, self.audience)).then_some((file, source))
        });
        self.spent.includes += 1;
        match &found {
            Some((file, source)) => {
                self.spent.bytes += source.text.len();
                self.warnings.extend(warnings_in(file, &source.text));
            }
            None => self.spent.missing.push(reference.to_owned()),
        }
        if self.spent.includes > MAX_INCLUDES || self.spent.bytes > MAX_INCLUDED_BYTES {
            return Err(format!("it includes more than {MAX_INCLUDES} files or {} MiB", MAX_INCLUDED_BYTES >> 20));
        }
        Ok(found)
    }

    /// The files in the tree that a reference could mean to any of the generators, the likeliest first.
    pub(super) fn places(&self, reference: &str) -> Vec<String> {
        let (layout, reference) = (self.files.layout, percent_decode_str(reference.trim()).decode_utf8_lossy());
        let page = self.open_files.first().map_or("", String::as_str);
        let mount = layout.mount_of(page).map_or("", |mount| &mount.folder);
        let from_top = ["@site/", "@/", "~/", "/"].iter().find_map(|top| reference.strip_prefix(top));
        let near = [paths::split(self.file()).0, paths::split(mount).0]
            .into_iter()
            .filter(|_| from_top.is_none())
            .map(str::to_owned);
        let tops = ["", "static/", "public/", "snippets/", "src/"].map(|folder| format!("{}{folder}", layout.folder));
        let shared = paths::folders_around(page).map(|folder| format!("{folder}_includes/"));
        let folders = near.chain([mount.to_owned()]).chain(tops).chain(shared).chain([String::new()]);
        let files = folders.filter_map(|folder| paths::join(&folder, from_top.unwrap_or(&reference)));
        files
            .flat_map(|file| [format!("{file}.md"), file].into_iter().rev())
            .filter(|file| self.files.tree.has(file))
            .collect()
    }

    pub(super) fn report_missing(&mut self) {
        let Some(first) = self.spent.missing.first() else { return };
        let others = match self.spent.missing.len() - 1 {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        let first: String = first.chars().take(200).collect();
        self.warnings.push(Warning::new(
            self.file(),
            format!("left out {first}{others}: it is not in the tree, or not for all of this page's readers"),
        ));
    }
}
