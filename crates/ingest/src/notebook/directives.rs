//! The comments by which Quarto and nbdev are told what to show of a cell. They are not shown themselves.

use super::hiding::Hidden;
use crate::scanning::group;

const MAX_FILTERED_WORDS: usize = 100;

scopewell_page::patterns! {
    DIRECTIVE = r"\A\s*(?:#|//|--|%%?) ?\|\s*(.*?)\s*\z";
    OPTION = r#"\A([\w.-]+)\s*:?\s*["']?(.*?)["']?\s*(?:#.*)?\z"#;
    /// As nbdev 1 and fastpages wrote them, with no bar.
    OLD_DIRECTIVE = r"\A#(?: ?(hide(?:[-_](?:input|output))?)|(exporti?)| ?(default_exp) .*)\s*\z";
    HIDDEN_LINE = r"(?:#|//|--|%) ?\|\s*hide_line\s*\z";
    SHOWS_DOCUMENTATION = r"(?m)^show_doc\(";
}

#[derive(Default)]
pub(super) struct Directives {
    /// The cell's text without them.
    pub(super) rest: String,
    pub(super) hidden: Hidden,
    pub(super) tags: Vec<String>,
    /// A line of output that has one of these is not shown.
    pub(super) filtered_words: Vec<String>,
    pub(super) is_nbdev: bool,
    /// nbdev shows the signatures of its definitions in its place.
    pub(super) is_documented_by_build: bool,
}

impl Directives {
    pub(super) fn in_code(source: &str) -> Self {
        let mut directives = Self::read(source, true);
        if SHOWS_DOCUMENTATION.is_match(source) {
            directives.hidden = directives.hidden.and(Hidden::INPUT);
        }
        directives
    }

    pub(super) fn in_prose(source: &str) -> Self {
        Self::read(source, false)
    }

    /// They stand first. In code, they may follow comments and magics.
    fn read(source: &str, is_code: bool) -> Self {
        let (mut directives, mut is_at_top, mut key) = (Self::default(), true, "");
        let mut is_hidden_by_author = false;
        for line in source.lines() {
            let old = || OLD_DIRECTIVE.captures(line).filter(|_| is_code || !line.starts_with("# "));
            let found = is_at_top.then(|| DIRECTIVE.captures(line).or_else(old)).flatten();
            let Some(written) = found.and_then(|found| Some(found.iter().skip(1).flatten().next()?.as_str())) else {
                is_at_top &= line.trim().is_empty() || (is_code && line.starts_with(['#', '%']));
                if !(is_code && HIDDEN_LINE.is_match(line)) {
                    directives.rest.extend([line, "\n"]);
                }
                continue;
            };
            // A list may go on over further lines.
            let value = match (written.strip_prefix("- "), OPTION.captures(written)) {
                (Some(item), _) => item,
                (None, Some(found)) => {
                    key = group(&found, 1);
                    group(&found, 2)
                }
                (None, None) => continue,
            };
            is_hidden_by_author |= matches!(key, "hide" | "include");
            directives.take_in(key, value);
        }
        directives.is_documented_by_build &= !is_hidden_by_author;
        directives
    }

    fn take_in(&mut self, key: &str, value: &str) {
        let words = value.split([' ', ',', '[', ']', '"', '\'']).filter(|word| !word.is_empty()).map(str::to_owned);
        match key {
            "tags" => self.tags.extend(words),
            "export" | "exporti" | "default_exp" => self.hidden = Hidden::ALL,
            "filter_stream" => {
                self.filtered_words.extend(words);
                self.hidden.outputs |= self.filtered_words.len() > MAX_FILTERED_WORDS;
            }
            _ => self.hidden = self.hidden.and(Hidden::by_option(key, value)),
        }
        self.is_nbdev |= matches!(key, "default_exp" | "export" | "exporti" | "exports" | "hide");
        self.is_documented_by_build |= key == "export";
    }
}
