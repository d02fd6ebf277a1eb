//! A docstring in Google's, NumPy's or Sphinx's style becomes plain Markdown or reStructuredText.

mod fields;
mod items;
mod sections;

pub(super) use sections::sections;

use crate::format::Format;
use crate::writer::code_span;

pub(super) const PARAMETERS: &str = "Parameters";

/// The styles that a site reads. In any other, a section is ordinary text.
#[derive(Clone, Copy)]
pub(super) struct Styles {
    pub(super) format: Format,
    pub(super) google: bool,
    pub(super) numpy: bool,
    pub(super) sphinx: bool,
}

pub(super) enum Section {
    Text(Vec<String>),
    /// Parameters, exceptions or the like, under a title that is the same in every style.
    Items(&'static str, Vec<Item>),
    /// A note, an example or the like, under the title that its author gave it.
    Titled(String, Vec<String>),
}

#[derive(Default)]
pub(super) struct Item {
    pub(super) name: String,
    pub(super) kind: String,
    pub(super) lines: Vec<String>,
}

/// Whether a docstring has a field such as `:meta private:`.
pub(super) fn has_meta(docstring: &str, wanted: &str) -> bool {
    let mut fields = docstring.lines().filter_map(|line| line.strip_prefix(":meta ")?.split_once(':'));
    fields.any(|(name, _)| name.trim() == wanted)
}

pub(super) fn markup(sections: &[Section], format: Format) -> String {
    let mut blocks = Vec::new();
    for section in sections {
        match section {
            Section::Text(lines) => blocks.push(lines.join("\n")),
            // Sphinx shows it only if the site asks for them.
            Section::Titled(title, lines) if format == Format::Rst && title.eq_ignore_ascii_case("todo") => {
                blocks.push(format!(".. todo::\n\n   {}", lines.join("\n   ")));
            }
            Section::Titled(title, lines) => blocks.extend([format!("**{title}**"), lines.join("\n")]),
            Section::Items(title, items) => {
                blocks.push(format!("**{title}**"));
                match items.as_slice() {
                    [only] if only.name.is_empty() => blocks.push(only.lines(format).join("\n")),
                    _ => {
                        let items = items.iter().map(|item| format!("- {}", item.lines(format).join("\n  ")));
                        blocks.push(items.collect::<Vec<_>>().join("\n"));
                    }
                }
            }
        }
    }
    blocks.join("\n\n")
}

impl Item {
    fn lines(&self, format: Format) -> Vec<String> {
        let code = |text: &str| match format {
            // It has markup of its own.
            _ if text.contains('`') || text.contains("<!--") => text.to_owned(),
            Format::Rst => format!("``{}``", text.replace("\\*", "*")),
            _ => code_span(&text.replace("\\*", "*")),
        };
        let lead = match (self.name.as_str(), self.kind.as_str()) {
            ("", "") => return self.lines.clone(),
            ("", only) | (only, "") => code(only),
            (name, kind) => format!("{} ({})", code(name), code(kind)),
        };
        let lines: Vec<_> = self.lines.iter().skip_while(|line| line.is_empty()).cloned().collect();
        match lines.split_first() {
            None => vec![lead],
            // These mean something only at the start of a block.
            Some((first, _))
                if ["..", "```", "~~~", ">>>", "!!!", "- ", "* "].iter().any(|mark| first.starts_with(mark)) =>
            {
                [vec![lead, String::new()], lines].concat()
            }
            Some((first, rest)) => [&[format!("{lead}: {first}")], rest].concat(),
        }
    }
}
