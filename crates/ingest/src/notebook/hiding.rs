//! The tags and metadata by which notebooks' tools remove a cell or a part of one, or fold it away.

use serde_json::Value;

use crate::front_matter::FrontMatter;
use crate::restriction::Restriction;

/// Metadata in which a tool keeps its own marks.
const TOOLS: [&str; 6] = ["jupyter", "mystnb", "render", "nbdev", "nteract", "execute"];

scopewell_page::patterns! {
    /// These are matched in lower case and without dashes or underscores.
    HIDES_CELL = r"\A(?:(?:remove|hide|hidden)(?:cell)?|toremove|private|internal|confidential|draft)\z";
    HIDES_INPUT = r"\A(?:(?:kg)?(?:remove|hide|no)(?:input|code|source|codesource)|(?:is)?(?:input|code|source)hidden)\z";
    HIDES_OUTPUTS = r"\A(?:(?:kg)?(?:remove|hide|no)(?:all|code)?outputs?|(?:is)?outputs?hidden|collapsed)\z";
}

/// The parts of a cell that are not shown. A cell of prose has only an input.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hidden {
    pub(crate) input: bool,
    pub(crate) outputs: bool,
    pub(crate) stdout: bool,
    pub(crate) stderr: bool,
}

/// What a site's configuration does to its notebooks.
#[derive(Clone, Debug, Default)]
pub(crate) struct SiteRules {
    /// In every cell of code.
    pub(super) everywhere: Hidden,
    /// The site's own tags.
    tags: Vec<(String, Hidden)>,
    /// The site runs its notebooks, and so shows outputs that are not saved.
    pub(crate) runs_notebooks: bool,
}

impl Hidden {
    const NONE: Self = Self { input: false, outputs: false, stdout: false, stderr: false };
    pub(super) const ALL: Self = Self { input: true, outputs: true, ..Self::NONE };
    pub(super) const INPUT: Self = Self { input: true, ..Self::NONE };
    const OUTPUTS: Self = Self { outputs: true, ..Self::NONE };
    const STDERR: Self = Self { stderr: true, ..Self::NONE };

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            input: self.input || other.input,
            outputs: self.outputs || other.outputs,
            stdout: self.stdout || other.stdout,
            stderr: self.stderr || other.stderr,
        }
    }

    /// Of a cell or of one output. Fails for what only looks like a restriction.
    pub(super) fn by_metadata(
        metadata: &Value,
        further_tags: &[String],
        site: &SiteRules,
        ignored: &[String],
    ) -> Result<Self, String> {
        let mut hidden = Self::by_fields(metadata);
        let tags = match metadata.get("tags") {
            Some(Value::Array(tags)) => tags.iter().filter_map(Value::as_str).collect(),
            Some(Value::String(tags)) => tags.split([',', ' ']).collect(),
            _ => Vec::new(),
        };
        for tag in tags.into_iter().chain(further_tags.iter().map(String::as_str)) {
            let of_site = site.tags.iter().filter(|(name, _)| name == tag).map(|(_, hidden)| *hidden);
            hidden = of_site.fold(hidden.and(Self::by_name(tag)), Self::and);
        }
        // A page has one audience, so a cell that is for fewer readers is for none.
        let mut restriction = Restriction::default();
        metadata.as_object().map_or(Ok(()), |fields| restriction.read(fields, ignored))?;
        Ok(if restriction.is_open() { hidden } else { Self::ALL })
    }

    /// What the notebook as a whole says of its cells of code.
    pub(super) fn in_every_cell(metadata: &Value, front_matter: &FrontMatter) -> Self {
        let fields = Value::Object(front_matter.0.clone());
        let places = [Some(metadata), Some(&fields), fields.pointer("/format/html"), fields.get("scopewell-")];
        places.into_iter().flatten().map(Self::by_fields).fold(Self::NONE, Self::and)
    }

    /// A field of metadata, or one of Quarto's and nbdev's directives.
    pub(super) fn by_option(key: &str, value: &str) -> Self {
        let is_one_of = |words: &[&str]| words.iter().any(|word| value.eq_ignore_ascii_case(word));
        let (is_on, is_off) = (is_one_of(&["", "true", "yes", "on", "1"]), is_one_of(&["false", "no", "off", "0"]));
        match (key, value) {
            ("include", _) if is_off => Self::ALL,
            ("echo", _) if is_off => Self::INPUT,
            ("output", _) if is_off => Self::OUTPUTS,
            ("warning" | "message", _) if is_off => Self::STDERR,
            ("output_stderr", "remove" | "remove-warn") => Self::STDERR,
            ("nbsphinx", "hidden") => Self::ALL,
            ("export" | "exporti", _) if is_on => Self::ALL,
            // Colab shows a form in place of the code.
            ("cellView", "form") => Self::INPUT,
            _ if is_on => Self::by_name(key),
            _ => Self::NONE,
        }
    }

    fn by_fields(metadata: &Value) -> Self {
        let sets = TOOLS.iter().filter_map(|tool| metadata.get(tool)).chain([metadata]);
        let fields = sets.chain(metadata.pointer("/nteract/transient")).filter_map(Value::as_object).flatten();
        let said = fields.map(|(key, value)| match value {
            Value::String(word) => Self::by_option(key, word),
            Value::Bool(_) | Value::Number(_) => Self::by_option(key, &value.to_string()),
            _ => Self::NONE,
        });
        said.fold(Self::NONE, Self::and)
    }

    fn by_name(written: &str) -> Self {
        let name: String = written.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
        let is_whole = HIDES_CELL.is_match(&name);
        Self {
            input: is_whole || HIDES_INPUT.is_match(&name),
            outputs: is_whole || HIDES_OUTPUTS.is_match(&name),
            stdout: matches!(&*name, "removestdout" | "hidestdout"),
            stderr: matches!(&*name, "removestderr" | "hidestderr"),
        }
    }
}

impl SiteRules {
    pub(crate) fn in_every_cell(input: bool, outputs: bool, stderr: bool) -> Self {
        Self { everywhere: Hidden { input, outputs, stderr, stdout: false }, ..Self::default() }
    }

    /// Adds a tag from a setting of nbconvert's `TagRemovePreprocessor`, such as `remove_input_tags`.
    pub(crate) fn add_tag(&mut self, setting: &str, tag: &str) {
        let hidden = match setting {
            "remove_input_tags" => Hidden::INPUT,
            "remove_all_outputs_tags" | "remove_single_output_tags" => Hidden::OUTPUTS,
            _ => Hidden::ALL,
        };
        self.tags.push((tag.to_owned(), hidden));
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        self.tags.extend(other.tags);
        Self { everywhere: self.everywhere.and(other.everywhere), ..self }
    }
}
