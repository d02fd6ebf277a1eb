//! What a page lacks because only its site's build could tell. Each kind is named once, at its first place.

use scopewell_page::markdown::{Kind, lines, one_line};
use scopewell_page::{Warning, WarningKind};

use super::Document;

const MAX_CONSTRUCT_CHARS: usize = 60;

#[derive(Default)]
pub(super) struct Gaps {
    unbuilt: Option<Gap>,
    conditional: Option<Gap>,
    wrapped: Option<Gap>,
    comment: Option<Gap>,
}

struct Gap {
    file: String,
    line: Option<usize>,
    construct: String,
    others: usize,
}

impl Document<'_> {
    /// Notes content that only a build can make. `source` is the construct as it is written.
    pub(crate) fn needs_build(&mut self, source: &str) {
        if self.is_settled(source) {
            return;
        }
        let known = self.gaps.unbuilt.take();
        self.gaps.unbuilt = Some(self.counted(known, source));
    }

    /// Notes text that is left out because its condition may not hold.
    pub(crate) fn leaves_out_conditional(&mut self, source: &str) {
        let known = self.gaps.conditional.take();
        self.gaps.conditional = Some(self.counted(known, source));
    }

    /// Notes text that is left out because the shortcode or the component around it may not show it.
    pub(crate) fn leaves_out_wrapped(&mut self, source: &str) {
        if !self.is_settled(source) {
            let known = self.gaps.wrapped.take();
            self.gaps.wrapped = Some(self.counted(known, source));
        }
    }

    /// Notes a line that is left out as MyST's comment, where no configuration says that the page is MyST.
    pub(crate) fn leaves_out_comment(&mut self, line: &str) {
        if !self.is_settled("%") {
            let known = self.gaps.comment.take();
            self.gaps.comment = Some(self.counted(known, line));
        }
    }

    pub(super) fn is_settled(&self, source: &str) -> bool {
        let name = source.trim_start_matches(|next: char| !next.is_alphanumeric());
        let is_named =
            |settled: &String| !settled.is_empty() && (source.starts_with(settled) || name.starts_with(settled));
        self.files.settings.settled.iter().any(is_named)
    }

    pub(super) fn report_gaps(&mut self) {
        if let Some(gap) = self.gaps.unbuilt.take() {
            self.warnings
                .push(gap.warning("has content that only a build can make; publish the built site to have it"));
        }
        if let Some(gap) = self.gaps.conditional.take() {
            let warning = gap.warning("is left out, since the site's configuration does not say that it is shown");
            self.warnings.push(warning.of_kind(WarningKind::Advice));
        }
        if let Some(gap) = self.gaps.wrapped.take() {
            self.warnings.push(gap.warning(
                "may not show the text inside it, so that is left out; publish the built site, or put its name in `settled`",
            ));
        }
        if let Some(gap) = self.gaps.comment.take() {
            self.warnings.push(gap.warning(
                "is left out, since the page seems to be MyST, where it is a comment; `settled = [\"%\"]` accepts that",
            ));
        }
    }

    /// The line of the file now being written on which a construct stands.
    pub(super) fn line_of(&self, source: &str) -> Option<usize> {
        if self.is_included() {
            self.files.tree.text(self.file()).ok().and_then(|text| line_of(source, &text))
        } else {
            line_of(source, &self.source.text)
        }
    }

    fn counted(&self, known: Option<Gap>, source: &str) -> Gap {
        if let Some(gap) = known {
            return Gap { others: gap.others + 1, ..gap };
        }
        let source = source.trim();
        let line = self.line_of(source);
        let construct = one_line(source.trim_start_matches('`'), MAX_CONSTRUCT_CHARS);
        Gap { file: self.file().to_owned(), line, construct, others: 0 }
    }
}

impl Gap {
    fn warning(self, predicate: &str) -> Warning {
        let others = if self.others == 0 { String::new() } else { format!(" (and {} more)", self.others) };
        Warning { line: self.line, ..Warning::new(self.file, format!("`{}`{others} {predicate}", self.construct)) }
    }
}

/// The line of `text` on which `part` begins, from 1. A part that was copied out of it is searched for.
fn line_of(part: &str, text: &str) -> Option<usize> {
    let offset = part.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    if let Some(before) = text.get(..offset) {
        return Some(before.matches('\n').count() + 1);
    }
    let first_line = part.lines().next()?;
    let outside_code = lines(text).position(|line| line.kind != Kind::Code && line.text.contains(first_line));
    outside_code.or_else(|| text.lines().position(|line| line.contains(first_line))).map(|index| index + 1)
}
