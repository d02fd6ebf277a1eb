//! The ways in which generators ask for another file, or for part of one.

use crate::dialect::Dialect;
use crate::format::Format;
use crate::scanning::{group, indentation};

crate::patterns! {
    /// `{* app.py ln[1:9] hl[3] *}`, as FastAPI's site writes it.
    STARRED = r"\A\{\* +(\S+)(?:.*\bln\[([\d:,]+)\])?.*\*\}\z";
    /// `{!file!lines=1-9}` and `{!> file [ln:1-9] !}`.
    BANGED = r"\A\{!\+?\+?[->]? *([^\s!\[]+) *(?:\[ln:([\d,-]+)\] *)?\+?\+?!(?:lines=([\d ,-]+))?\}\z";
    SCISSORS = r#"\A-+8<-+ +["']([^"':]+)(?::([^"']*))?["']\z"#;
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
    parts: Vec<Part<'a>>,
}

enum Part<'a> {
    /// Inclusive ranges, counted from 1.
    Lines(Vec<(usize, usize)>),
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

    /// A line that is nothing but an include.
    pub(crate) fn on_line(line: &'a str, dialect: Dialect) -> Option<Self> {
        if line.starts_with("{{") && !matches!(dialect, Dialect::MdBook | Dialect::Unknown) {
            return None;
        }
        let (found, is_code) =
            [(&STARRED, true), (&BANGED, false), (&SCISSORS, false), (&ARROWS, true), (&MDBOOK, false)]
                .into_iter()
                .find_map(|(pattern, is_code)| Some((pattern.captures(line)?, is_code)))?;
        let wanted = found.iter().skip(2).flatten().next().map_or("", |wanted| wanted.as_str());
        let title = BRACKETED_TITLE.captures(line).map(|found| group(&found, 1));
        Some(Self { language: is_code.then_some(""), title, ..Self::of(group(&found, 1), wanted) })
    }

    /// Sphinx's `include` and `literalinclude`.
    pub(crate) fn by_directive(name: &str, reference: &'a str, options: &'a [(String, String)]) -> Self {
        let mut include = Self { language: (name == "literalinclude").then_some(""), ..Self::of(reference, "") };
        let (mut first, mut last) = (0, usize::MAX);
        for (option, value) in options {
            let (option, value) = (option.as_str(), value.as_str());
            let marker = value.trim_matches(['"', '\'']);
            match option {
                "language" | "code" | "literal" => include.language = Some(value),
                "caption" => include.title = Some(value),
                "parser" if value.contains("myst") || value.contains("mark") => include.markup = Some(Format::Markdown),
                "lines" => include.parts.push(part(value).unwrap_or(Part::Lines(Vec::new()))),
                "start-line" => first = value.parse().unwrap_or(usize::MAX - 1),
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
        if (first, last) != (0, usize::MAX) {
            include.parts.insert(0, Part::Lines(vec![(first.saturating_add(1), last)]));
        }
        include
    }

    fn of(reference: &'a str, wanted: &'a str) -> Self {
        Self { reference, language: None, title: None, markup: None, parts: Vec::from_iter(part(wanted)) }
    }

    /// The format in which `file` is read, unless it is shown as code.
    pub(crate) fn format_of(&self, file: &str) -> Option<Format> {
        match Format::by_name(file) {
            _ if self.language.is_some() => None,
            Some(format @ (Format::Markdown | Format::Rst)) => Some(format),
            named => self.markup.or(named.filter(|format| *format != Format::OpenApi)),
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.parts.is_empty()
    }

    /// The part that is asked for, or `None` if the file has no such part. Front matter is never shown.
    pub(crate) fn cut(&self, whole: &str, body: &str) -> Option<String> {
        let skipped = whole.split_at(whole.len() - body.len()).0.matches('\n').count();
        let mut lines: Vec<_> = std::iter::repeat_n("", skipped).chain(body.lines()).collect();
        for part in &self.parts {
            lines = part.cut(&lines)?;
        }
        lines.retain(|line| self.is_whole() || !REGION_MARK.is_match(line));
        Some(lines.join("\n").trim_matches('\n').to_owned())
    }
}

/// `3:9,12`, `3-9` or a region's name.
fn part(wanted: &str) -> Option<Part<'_>> {
    let range = |range: &str| {
        let (first, last) = range.split_once([':', '-']).unwrap_or((range, range));
        let number = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
        Some((number(first, 1)?, number(last, usize::MAX)?))
    };
    let ranges = wanted.split([',', ' ']).filter(|range| !range.is_empty()).take(100).map(range).collect::<Option<_>>();
    (!wanted.is_empty()).then(|| ranges.map_or(Part::Region(wanted), Part::Lines))
}

impl Part<'_> {
    fn into_lines(self) -> Option<Part<'static>> {
        if let Self::Lines(ranges) = self { Some(Part::Lines(ranges)) } else { None }
    }

    fn cut<'t>(&self, lines: &[&'t str]) -> Option<Vec<&'t str>> {
        let find = |marker: &str| lines.iter().position(|line| line.contains(marker));
        Some(match self {
            Self::Lines(ranges) => {
                let is_wanted = |number: &usize| ranges.iter().any(|(first, last)| (first..=last).contains(&number));
                (1..).zip(lines).filter(|(number, _)| is_wanted(number)).map(|(_, line)| *line).collect()
            }
            Self::From(marker, is_shown) => lines.get(find(marker)? + usize::from(!is_shown)..)?.to_vec(),
            Self::To(marker, is_shown) => lines.get(..find(marker)? + usize::from(*is_shown))?.to_vec(),
            Self::Region(name) => {
                let marks = |line: &str, is_end: bool| {
                    REGION_MARK.captures(line).is_some_and(|found| {
                        let named = [2, 4, 6].map(|number| group(&found, number)).concat();
                        [1, 3, 5].iter().any(|&number| found.get(number).is_some()) == is_end
                            && (named == *name || (is_end && named.is_empty()))
                    })
                };
                let rest = lines.get(lines.iter().position(|line| marks(line, false))? + 1..)?;
                rest.iter().take_while(|line| !marks(line, true)).copied().collect()
            }
            Self::PythonObject(name) => name.split('.').take(8).try_fold(lines.to_vec(), |lines, name| {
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
            })?,
        })
    }
}
