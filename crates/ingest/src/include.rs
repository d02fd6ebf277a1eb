//! The ways in which generators ask for another file, or for part of one.

use scopewell_page::markdown::{self, Kind};

use crate::dialect::IncludeSyntax;
use crate::format::Format;
use crate::scanning::{group, indentation};

const MAX_RANGES: usize = 100;

scopewell_page::patterns! {
    /// `{* app.py ln[1:9] hl[3] *}`.
    STARRED = r"\A\{\* +(\S+)(?:.*\bln\[([\d:,]+)\])?.*\*\}\z";
    /// `{!file!lines=1-9}` and `{!> file [ln:1-9] !}`.
    BANGED = r"\A\{!\+?\+?[->]? *([^\s!\[]+) *(?:\[ln:([\d,-]+)\] *)?\+?\+?!(?:lines=([\d ,-]+))?\}\z";
    SCISSORS = r#"\A-+8<-+ +["']([^"']+)["']\z"#;
    /// VitePress's `<<< file#region{2}`.
    ARROWS = r"\A<<< *([^\s#{\[<]+)(?:#([\w-]+))? *(?:\{.*\})? *(?:\[.*\])?\z";
    BRACKETED_TITLE = r"\A<<<.*\[(.+)\]\z";
    MDBOOK = r"\A\{\{ *#(?:include|rustdoc_include|playground) +([^\s:}]+)(?::([\w:-]*))?[^}]*\}\}\z";
    /// VitePress's `file#region` and `file{3,9}`.
    PART = r"\A(.+?)(?:#([\w-]+))?(?:\{(\d*,\d*)\})?\z";
    REGION_MARK = r"#(end)?region\b *([\w-]*)|\bANCHOR(_END)?: *([\w-]+)|8<-+ *\[(?:start|(end)): *([\w-]+)\]";
}

pub(crate) struct Include<'a> {
    pub(crate) reference: &'a str,
    /// Set where the text is shown as code, even if it is empty.
    pub(crate) language: Option<&'a str>,
    /// The title of that code. An empty one stands for the reference itself.
    pub(crate) title: Option<&'a str>,
    /// The format of a file whose name does not say Markdown or reStructuredText.
    pub(crate) markup: Option<Format>,
    /// It is one of PyMdown's snippets, which have folders of their own.
    pub(crate) is_snippet: bool,
    /// How many levels deeper its headings stand.
    pub(crate) heading_offset: isize,
    parts: Vec<Part<'a>>,
    /// include-markdown's `start` and `end`, which may stand anywhere in a line.
    markers: [Option<String>; 2],
}

enum Part<'a> {
    /// Inclusive ranges, counted from 1.
    Lines(Vec<(usize, usize)>),
    /// Python's slices: counted from 0, or from the end if negative, and without their last line.
    Slices(Vec<(isize, isize)>),
    Region(&'a str),
    /// A marker, and whether its own line is shown.
    From(&'a str, bool),
    To(&'a str, bool),
    PythonObject(&'a str),
}

impl<'a> Include<'a> {
    pub(crate) fn text(reference: &'a str) -> Self {
        let Some(found) = PART.captures(reference) else { return Self::of(reference, "") };
        let mut include = Self::of(group(&found, 1), group(&found, 2));
        include.parts.extend(part(&group(&found, 3).replace(',', ":")).and_then(Part::into_lines));
        include
    }

    /// A file that is shown as code, whatever its format.
    pub(crate) fn code(reference: &'a str, language: &'a str, title: Option<&'a str>) -> Self {
        Self { language: Some(language), title, ..Self::text(reference) }
    }

    /// A line that is nothing but an include, in a syntax that the site has.
    pub(crate) fn on_line(line: &'a str, site_has: impl Fn(IncludeSyntax) -> bool) -> Option<Self> {
        let patterns = [
            (IncludeSyntax::Starred, &STARRED),
            (IncludeSyntax::Banged, &BANGED),
            (IncludeSyntax::Snippet, &SCISSORS),
            (IncludeSyntax::VitePress, &ARROWS),
            (IncludeSyntax::MdBook, &MDBOOK),
        ];
        let mut known = patterns.into_iter().filter(|(syntax, _)| site_has(*syntax));
        let (syntax, found) = known.find_map(|(syntax, pattern)| Some((syntax, pattern.captures(line)?)))?;
        if syntax == IncludeSyntax::Snippet {
            return Some(Self::snippet(group(&found, 1)));
        }
        let is_code = matches!(syntax, IncludeSyntax::Starred | IncludeSyntax::VitePress);
        let wanted = found.iter().skip(2).flatten().next().map_or("", |wanted| wanted.as_str());
        let title = BRACKETED_TITLE.captures(line).map(|found| group(&found, 1));
        Some(Self { language: is_code.then_some(""), title, ..Self::of(group(&found, 1), wanted) })
    }

    /// PyMdown's `file`, `file:section` or `file:1:3,7`.
    pub(crate) fn snippet(target: &'a str) -> Self {
        let (reference, wanted) = target.split_once(':').filter(|_| !target.contains("://")).unwrap_or((target, ""));
        let mut include = Self { is_snippet: true, ..Self::of(reference, "") };
        if !wanted.is_empty() {
            let slices = wanted.split(',').take(MAX_RANGES).map(snippet_slice).collect::<Option<_>>();
            include.parts.push(slices.map_or(Part::Region(wanted), Part::Slices));
        }
        include
    }

    /// The parts of a file that lie between two markers, either of which may be left out.
    pub(crate) fn between(reference: &'a str, markers: [Option<String>; 2]) -> Self {
        Self { markers: markers.map(|marker| marker.filter(|marker| !marker.is_empty())), ..Self::text(reference) }
    }

    /// Sphinx's `include` and `literalinclude`.
    pub(crate) fn by_directive(name: &str, reference: &'a str, options: &'a [(String, String)]) -> Self {
        let mut include = Self { language: (name == "literalinclude").then_some(""), ..Self::of(reference, "") };
        let (mut first, mut last) = (0, isize::MAX);
        for (option, value) in options {
            let (option, value) = (option.as_str(), value.as_str());
            let marker = value.trim_matches(['"', '\'']);
            match option {
                "language" | "code" | "literal" => include.language = Some(value),
                "caption" => include.title = Some(value),
                "parser" if value.contains("myst") || value.contains("mark") => include.markup = Some(Format::Markdown),
                "lines" => include.parts.push(part(value).unwrap_or(Part::Lines(Vec::new()))),
                "start-line" => first = value.parse().unwrap_or(isize::MAX),
                "end-line" => last = value.parse().unwrap_or(0),
                "start-after" | "start-at" => include.parts.push(Part::From(marker, option == "start-at")),
                "end-before" | "end-at" => include.parts.push(Part::To(marker, option == "end-at")),
                "pyobject" => include.parts.push(Part::PythonObject(value)),
                _ => {}
            }
        }
        include.parts.sort_by_key(|part| {
            [matches!(part, Part::Lines(_)), matches!(part, Part::To(..)), matches!(part, Part::From(..))]
        });
        if (first, last) != (0, isize::MAX) {
            include.parts.insert(0, Part::Slices(vec![(first, last)]));
        }
        include
    }

    fn of(reference: &'a str, wanted: &'a str) -> Self {
        Self {
            reference,
            language: None,
            title: None,
            markup: None,
            is_snippet: false,
            heading_offset: 0,
            parts: Vec::from_iter(part(wanted)),
            markers: [None, None],
        }
    }

    /// The format in which `file` is read, unless it is shown as code.
    pub(crate) fn format_of(&self, file: &str) -> Option<Format> {
        match Format::by_name(file) {
            _ if self.language.is_some() => None,
            Some(format @ (Format::Markdown | Format::Rst | Format::Notebook)) => Some(format),
            named => self.markup.or(named.filter(|format| *format != Format::OpenApi)),
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.parts.is_empty() && self.markers == [None, None]
    }

    /// The part that is asked for, or else the marker that the file lacks. Front matter is never shown.
    pub(crate) fn cut(&self, whole: &str, body: &str) -> Result<String, &str> {
        let skipped = whole.split_at(whole.len() - body.len()).0.matches('\n').count();
        let mut lines: Vec<_> = std::iter::repeat_n("", skipped).chain(body.lines()).collect();
        // PyMdown counts an empty line after the last line's end.
        if self.is_snippet && whole.ends_with('\n') {
            lines.push("");
        }
        for part in &self.parts {
            lines = part.cut(&lines)?;
        }
        let loses_its_mark = |line: &str| !self.parts.is_empty() || (self.is_snippet && line.contains("8<-"));
        lines.retain(|line| !(loses_its_mark(line) && REGION_MARK.is_match(line)));
        Ok(self.with_headings_moved(self.between_markers(&lines.join("\n"))?.trim_matches('\n')))
    }

    fn with_headings_moved(&self, text: &str) -> String {
        if self.heading_offset == 0 {
            return text.to_owned();
        }
        let moved = markdown::lines(text).map(|line| {
            let title = line.text.trim_start_matches('#');
            let level = match line.text.len() - title.len() {
                level @ 1.. if line.kind != Kind::Code => level.saturating_add_signed(self.heading_offset).clamp(1, 6),
                marks => marks,
            };
            "#".repeat(level) + title
        });
        moved.collect()
    }

    fn between_markers(&self, text: &str) -> Result<String, &str> {
        if let Some(absent) = self.markers.iter().flatten().find(|marker| !text.contains(marker.as_str())) {
            return Err(absent);
        }
        Ok(match &self.markers {
            [Some(start), Some(end)] => text.split(start).skip(1).filter_map(|part| part.split(end).next()).collect(),
            [Some(start), None] => text.split_once(start).unwrap_or_default().1.to_owned(),
            [None, Some(end)] => text.split_once(end).unwrap_or_default().0.to_owned(),
            [None, None] => text.to_owned(),
        })
    }
}

/// `first:last`, counted from 1 or from the end. A number alone is a first line, and the rest follow it.
fn snippet_slice(range: &str) -> Option<(isize, isize)> {
    let (first, last) = range.split_once(':').unwrap_or((range, ""));
    let first: isize = if first.is_empty() { 0 } else { first.parse().ok()? };
    let last: isize = if last.is_empty() { -1 } else { last.parse().ok()? };
    let end = match last {
        -1 => isize::MAX,
        ..-1 => last + 1,
        0.. => last,
    };
    Some((if first > 0 { first - 1 } else { first }, end))
}

/// `3:9,12`, `3-9` or a region's name.
fn part(wanted: &str) -> Option<Part<'_>> {
    let range = |range: &str| {
        let (first, last) = range.split_once([':', '-']).unwrap_or((range, range));
        let number = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
        Some((number(first, 1)?, number(last, usize::MAX)?))
    };
    let ranges =
        wanted.split([',', ' ']).filter(|range| !range.is_empty()).take(MAX_RANGES).map(range).collect::<Option<_>>();
    (!wanted.is_empty()).then(|| ranges.map_or(Part::Region(wanted), Part::Lines))
}

impl Part<'_> {
    fn into_lines(self) -> Option<Part<'static>> {
        if let Self::Lines(ranges) = self { Some(Part::Lines(ranges)) } else { None }
    }

    /// Fails with the marker that is not there.
    fn cut<'t>(&self, lines: &[&'t str]) -> Result<Vec<&'t str>, &str> {
        let find = |marker| lines.iter().position(|line| line.contains(marker)).ok_or(marker);
        Ok(match self {
            Self::Lines(ranges) => {
                let is_wanted = |number: &usize| ranges.iter().any(|(first, last)| (first..=last).contains(&number));
                (1..).zip(lines).filter(|(number, _)| is_wanted(number)).map(|(_, line)| *line).collect()
            }
            Self::Slices(slices) => {
                let place = |index: isize| usize::try_from(index).unwrap_or(lines.len().saturating_add_signed(index));
                let is_wanted =
                    |index: &usize| slices.iter().any(|(start, end)| (place(*start)..place(*end)).contains(index));
                (0..).zip(lines).filter(|(index, _)| is_wanted(index)).map(|(_, line)| *line).collect()
            }
            Self::From(marker, is_shown) => lines.split_at(find(*marker)? + usize::from(!is_shown)).1.to_vec(),
            Self::To(marker, is_shown) => lines.split_at(find(*marker)? + usize::from(*is_shown)).0.to_vec(),
            Self::Region(name) => {
                let marks = |line: &str, is_end: bool| {
                    REGION_MARK.captures(line).is_some_and(|found| {
                        let named = [2, 4, 6].map(|number| group(&found, number)).concat();
                        [1, 3, 5].iter().any(|&number| found.get(number).is_some()) == is_end
                            && (named == *name || (is_end && named.is_empty()))
                    })
                };
                let rest = lines.split_at(lines.iter().position(|line| marks(line, false)).ok_or(*name)? + 1).1;
                rest.iter().take_while(|line| !marks(line, true)).copied().collect()
            }
            Self::PythonObject(name) => name
                .split('.')
                .take(8)
                .try_fold(lines.to_vec(), |lines, name| {
                    let defines = |line: &&str| {
                        line.split([' ', '(', ':'])
                            .collect::<Vec<_>>()
                            .windows(2)
                            .any(|pair| matches!(pair, ["def" | "class", found] if *found == name))
                    };
                    let (first, rest) = lines.get(lines.iter().position(defines)?..)?.split_first()?;
                    let inside = rest.iter().take_while(|line| {
                        line.trim().is_empty()
                            || indentation(line) > indentation(first)
                            || line.trim_start().starts_with(')')
                    });
                    Some([first].into_iter().chain(inside).copied().collect())
                })
                .ok_or(*name)?,
        })
    }
}
