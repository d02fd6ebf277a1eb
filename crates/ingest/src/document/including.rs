//! Text from other files. A file that is missing and one that is not for the page's readers give the same page.

use percent_encoding::percent_decode_str;
use scopewell_page::injection::warnings_in;
use scopewell_page::markdown::one_line;
use scopewell_page::{Generator, Warning, paths};

use super::Document;
use crate::asciidoc::is_asciidoc;
use crate::dialect::{Dialect, IncludeSyntax};
use crate::files::SourceFile;
use crate::format::Format;
use crate::include::Include;
use crate::notebook::is_notebook;
use crate::scanning::{indentation, outdented};
use crate::writer::Writer;

const MAX_INCLUDE_DEPTH: usize = 8;
const MAX_INCLUDES: usize = 1000;
const MAX_INCLUDED_BYTES: usize = 16 << 20;
const MAX_NAME_CHARS: usize = 200;
pub(crate) const NOT_AVAILABLE: &str = "(Included content is not available.)";

scopewell_page::patterns! {
    ESCAPED_SNIPPET = r#"\A;+-+8<-+(?: +["'].+["'])?\z"#;
    INNER_MARK = r#"(?i)\bx-(?:internal|private|hidden|excluded|groups?|visibility|draft|mint|scopewell)[\w-]*["']?\s*:|\A\s*---\n(?:.+\n)*?(?:groups?|draft|visibility|hidden|public)\s*:.*\n(?:.*\n)*?---"#;
}

#[derive(Default)]
pub(super) struct Spent {
    includes: usize,
    bytes: usize,
    missing: Vec<String>,
}

impl Document<'_> {
    /// Whether the site's generator has this syntax. Where it does not, a page shows it as text.
    pub(crate) fn has_syntax(&self, syntax: IncludeSyntax) -> bool {
        use IncludeSyntax::*;
        match self.dialect() {
            Dialect::Unknown => true,
            Dialect::PythonMarkdown => match self.extensions() {
                Some(extensions) => extensions.includes.contains(&syntax),
                None => matches!(syntax, Starred | Banged | Snippet | Statement),
            },
            Dialect::VitePress => syntax == VitePress,
            Dialect::MdBook => syntax == MdBook,
            Dialect::Hugo => syntax == Shortcode,
            _ => syntax == Element && self.files.layout.generator == Generator::Fumadocs,
        }
    }

    /// The include that a line is, if it is nothing else.
    pub(crate) fn include_on<'l>(&self, line: &'l str) -> Option<Include<'l>> {
        Include::on_line(line, |syntax| self.has_syntax(syntax))
    }

    pub(crate) fn include(&mut self, include: &Include<'_>, writer: &mut Writer) -> Result<(), String> {
        if writer.is_hidden() {
            return Ok(());
        }
        let is_whole_page = include.is_whole() && include.language.is_none();
        let Some((file, text)) = self.cut_from(include, is_whole_page)? else {
            writer.paragraph(NOT_AVAILABLE);
            return Ok(());
        };
        let format = include.format_of(&file);
        let is_words = include.language.is_none() && matches!(format, None | Some(Format::Markdown | Format::Text));
        if is_words && writer.is_mid_line() && !text.trim().contains('\n') {
            return self.inside(file, include.is_whole(), |document| {
                document.phrase(&text).map(|phrase| writer.text(&phrase))
            });
        }
        let Some(format) = format else {
            let language = include.language.filter(|language| !language.is_empty());
            let title = include.title.map(|title| if title.is_empty() { include.reference } else { title });
            let title = self.phrase(title.unwrap_or_default())?;
            writer.titled_code(&language.map_or_else(|| paths::extension(&file), str::to_owned), &title, &text);
            return Ok(());
        };
        if format == Format::Markdown {
            self.link_notes.includes(&file, self.placed.file);
        }
        self.inside(file, include.is_whole(), |document| {
            document.nested(writer, |writer, document| {
                writer.open_block("include", None);
                document.write(format, &text, writer)
            })
        })
    }

    /// Does `work` on the text of an included file. A part of a file may include another part of the same.
    pub(crate) fn inside(
        &mut self,
        file: String,
        is_whole: bool,
        work: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        if self.open_files.len() > MAX_INCLUDE_DEPTH || (self.open_files.contains(&file) && is_whole) {
            return Err(format!("its includes loop, or are nested more than {MAX_INCLUDE_DEPTH} deep, at {file}"));
        }
        self.open_files.push(file);
        let written = work(self);
        self.open_files.pop();
        written
    }

    /// The text of a file that the page may show, without counting it as included.
    pub(crate) fn peek(&self, reference: &str) -> Option<String> {
        self.shown_file(reference, true).map(|(_, source)| source.body().to_owned())
    }

    /// Whether the page may show what is in this file.
    pub(crate) fn may_quote(&self, file: &str) -> bool {
        self.first_shown(vec![file.to_owned()], true).is_some()
    }

    /// The code that a line inside a fence stands for. Elsewhere such a line is an example of itself.
    pub(crate) fn include_in_code(&mut self, line: &str, writer: &Writer) -> Result<Option<String>, String> {
        let openings: &[&str] = match self.dialect() {
            Dialect::MdBook => &["{{#"],
            Dialect::PythonMarkdown => &["{!", "--8<--"],
            _ => &[],
        };
        let line = line.trim();
        if ESCAPED_SNIPPET.is_match(line) && self.extensions().is_some() && self.has_syntax(IncludeSyntax::Snippet) {
            return Ok(Some(line.replacen(';', "", 1)));
        }
        let include = openings.iter().any(|opening| line.starts_with(opening)).then(|| self.include_on(line)).flatten();
        include.map_or(Ok(None), |include| self.code_of(&include, writer))
    }

    /// What an include gives inside a fence.
    pub(crate) fn code_of(&mut self, include: &Include<'_>, writer: &Writer) -> Result<Option<String>, String> {
        if writer.is_hidden() {
            return Ok(None);
        }
        let code = self.excerpt(include)?.map(|(_, code)| code);
        // Its own fence would end the one that it is put in.
        Ok(Some(
            code.filter(|code| {
                !code.lines().any(|line| line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~"))
            })
            .unwrap_or_else(|| NOT_AVAILABLE.to_owned()),
        ))
    }

    /// The file that an include means, and the part of it that is asked for.
    pub(crate) fn excerpt(&mut self, include: &Include<'_>) -> Result<Option<(String, String)>, String> {
        self.cut_from(include, false)
    }

    /// A notebook's text is for its own reader alone, which knows what in it is a comment.
    fn cut_from(&mut self, include: &Include<'_>, takes_notebooks: bool) -> Result<Option<(String, String)>, String> {
        let Some((file, source)) = self.find(include)? else { return Ok(None) };
        if is_notebook(&file) && !takes_notebooks {
            let reference = one_line(include.reference, MAX_NAME_CHARS);
            self.warn(format!("left out {reference}: a notebook is included only whole, and not as code"));
            return Ok(None);
        }
        let text = match include.cut(&source.text, source.body()) {
            Ok(text) => text,
            Err(marker) => {
                let [reference, marker] = [include.reference, marker].map(|name| one_line(name, MAX_NAME_CHARS));
                self.warn(format!("left out {reference}: `{marker}` is not in it"));
                return Ok(None);
            }
        };
        let is_code = include.format_of(&file).is_none();
        let margin = text.lines().filter(|line| !line.trim().is_empty()).map(indentation).min().filter(|_| !is_code);
        Ok(Some((file, text.lines().flat_map(|line| [outdented(line, margin.unwrap_or(0)), "\n"]).collect())))
    }

    /// The first file that a reference could mean and that is for all of the page's readers.
    pub(super) fn shown_file(&self, reference: &str, has_front_matter: bool) -> Option<(String, SourceFile)> {
        self.first_shown(self.places(reference), has_front_matter)
    }

    pub(super) fn first_shown(&self, files: Vec<String>, has_front_matter: bool) -> Option<(String, SourceFile)> {
        files.into_iter().find_map(|file| {
            let format = Format::by_name(&file).or(is_asciidoc(&file).then_some(Format::AsciiDoc));
            let format = format.filter(|format| has_front_matter && *format != Format::OpenApi);
            let source = self.files.read(&file, format).ok()?;
            let is_marked = has_front_matter && marks_its_parts(format, &source.text);
            (!is_marked && self.files.may_show(&file, &source.restriction, self.audience)).then_some((file, source))
        })
    }

    pub(crate) fn note_missing(&mut self, reference: &str) {
        self.spent.missing.push(reference.to_owned());
    }

    fn find(&mut self, include: &Include<'_>) -> Result<Option<(String, SourceFile)>, String> {
        let places = match self.extensions() {
            Some(extensions) if include.is_snippet => self.snippet_places(&extensions.snippets, include.reference),
            _ => self.places(include.reference),
        };
        let found = self.first_shown(places, true);
        self.counted_include(include.reference, found)
    }

    /// The text of a file that an API's description refers to. It is no page, so it is as open as the one that shows it.
    pub(crate) fn part_of_api(&mut self, file: &str) -> Result<Option<String>, String> {
        let format = Format::by_name(file).filter(|format| *format != Format::OpenApi);
        let source = if self.files.tree.look_for(file) { self.files.read(file, format).ok() } else { None };
        let found = source.and_then(|mut source| {
            source.restriction.is_partial = true;
            let is_marked = is_notebook(file) || marks_its_parts(format, &source.text);
            let is_shown = !is_marked && self.files.may_show(file, &source.restriction, self.audience);
            is_shown.then(|| (file.to_owned(), source))
        });
        Ok(self.counted_include(file, found)?.map(|(_, source)| source.body().to_owned()))
    }

    pub(super) fn counted_include(
        &mut self,
        reference: &str,
        found: Option<(String, SourceFile)>,
    ) -> Result<Option<(String, SourceFile)>, String> {
        self.spent.includes += 1;
        match &found {
            Some((file, source)) => {
                self.spent.bytes += source.text.len();
                self.warnings.extend(warnings_in(file, &source.text));
            }
            None => self.note_missing(reference),
        }
        if self.spent.includes > MAX_INCLUDES || self.spent.bytes > MAX_INCLUDED_BYTES {
            return Err(format!("it includes more than {MAX_INCLUDES} files or {} MiB", MAX_INCLUDED_BYTES >> 20));
        }
        Ok(found)
    }

    /// The files in the tree that a reference could mean to any of the generators, the likeliest first.
    pub(crate) fn places(&self, reference: &str) -> Vec<String> {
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
            .filter(|file| self.files.tree.look_for(file))
            .collect()
    }

    pub(super) fn report_missing(&mut self) {
        let Some(first) = self.spent.missing.first() else { return };
        let others = match self.spent.missing.len() - 1 {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        let first: String = first.chars().take(MAX_NAME_CHARS).collect();
        let cause = if Format::is_converted(&first) {
            "only text can be included; link to it instead"
        } else if is_notebook(&first) && is_asciidoc(self.file()) {
            "AsciiDoc cannot include a notebook; link to it instead"
        } else {
            "it is not in the tree, or not for all of this page's readers"
        };
        self.warnings.push(Warning::new(self.file(), format!("left out {first}{others}: {cause}")));
    }
}

/// Such a file restricts parts of itself, and as plain text all of it would show.
fn marks_its_parts(format: Option<Format>, text: &str) -> bool {
    !matches!(format, Some(Format::Markdown | Format::Rst | Format::AsciiDoc | Format::Notebook))
        && INNER_MARK.is_match(text)
}
