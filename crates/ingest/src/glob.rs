//! Globs. Every generator has a dialect of its own, which its module states as a [`GlobRules`].

use std::iter::Peekable;
use std::str::Chars;

use regex::{RegexSet, RegexSetBuilder};
use scopewell_page::paths;

#[derive(Clone, Copy, Debug)]
pub(crate) struct GlobRules {
    pub(crate) stars: Stars,
    /// `{a,b}`, and `\` before a character that is meant literally.
    pub(crate) has_braces: bool,
    /// `@(a|b)` and its kin.
    pub(crate) has_groups: bool,
    pub(crate) ignores_case: bool,
}

/// What matches across folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stars {
    /// `*` and `?` do.
    Single,
    /// `**` does, wherever it stands. `**/a` needs a folder before `a`.
    Double,
    /// `**` does as a whole name, and may stand for no folder at all.
    WholeName,
}

/// Some patterns, any of which may match.
#[derive(Debug, Default)]
pub(crate) struct Globs(RegexSet);

impl GlobRules {
    /// picomatch, which the generators written in JavaScript share.
    pub(crate) const PICOMATCH: Self =
        Self { stars: Stars::WholeName, has_braces: true, has_groups: true, ignores_case: false };
    /// `fnmatch`, in Python, and in Ruby with no flags.
    pub(crate) const FNMATCH: Self =
        Self { stars: Stars::Single, has_braces: false, has_groups: false, ignores_case: false };

    pub(crate) fn compile(self, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Globs, String> {
        let expressions: Vec<_> =
            patterns.into_iter().map(|pattern| self.expression(pattern.as_ref())).collect::<Result<_, _>>()?;
        let set =
            RegexSetBuilder::new(expressions).case_insensitive(self.ignores_case).dot_matches_new_line(true).build();
        set.map(Globs).map_err(|_| "its patterns are too many, or one is not a valid glob".to_owned())
    }

    fn expression(self, pattern: &str) -> Result<String, String> {
        let unread = || format!("the pattern `{pattern}` has a form that is not read");
        let one = if self.stars == Stars::Single { "." } else { "[^/]" };
        // What separates the choices of each open group, what closes it, and what follows it then.
        let mut open: Vec<(char, char, &str)> = Vec::new();
        let (mut expression, mut rest, mut previous) = (String::new(), pattern.chars().peekable(), '/');
        while let Some(next) = rest.next() {
            let begins_name =
                std::mem::replace(&mut previous, next) == '/' || (!open.is_empty() && expression.ends_with([':', '|']));
            match next {
                '!' if self.has_groups && rest.peek() == Some(&'(') => return Err(unread()),
                '@' | '?' | '+' | '*' if self.has_groups && rest.next_if_eq(&'(').is_some() => {
                    open.push((
                        '|',
                        ')',
                        match next {
                            '?' => "?",
                            '+' => "+",
                            '*' => "*",
                            _ => "",
                        },
                    ));
                    expression.push_str("(?:");
                }
                '(' if self.has_groups && rest.clone().take_while(|inner| *inner != ')').any(|inner| inner == '|') => {
                    open.push(('|', ')', ""));
                    expression.push_str("(?:");
                }
                '{' if self.has_braces => {
                    let inside: String = rest.clone().take_while(|inner| *inner != '}').collect();
                    if inside.contains("..") && !inside.contains(',') {
                        return Err(unread());
                    }
                    open.push((',', '}', ""));
                    expression.push_str("(?:");
                }
                _ if open.last().is_some_and(|(separator, ..)| *separator == next) => expression.push('|'),
                _ if let Some((.., repeat)) = open.pop_if(|(_, closing, _)| *closing == next) => {
                    expression.extend([")", repeat]);
                }
                '*' if rest.next_if_eq(&'*').is_some() => {
                    while rest.next_if_eq(&'*').is_some() {}
                    let ends_name = rest.peek().is_none_or(|after| matches!(after, '/' | ',' | '}'));
                    match self.stars {
                        Stars::WholeName if begins_name && rest.next_if_eq(&'/').is_some() => {
                            expression.push_str("(?:.*/)?");
                            previous = '/';
                        }
                        // picomatch also lets it cross folders at the start of a pattern, as in `**.md`.
                        Stars::WholeName if !(expression.is_empty() || (begins_name && ends_name)) => {
                            expression.push_str("[^/]*")
                        }
                        _ => expression.push_str(".*"),
                    }
                }
                '*' => expression.extend([one, "*"]),
                '?' => expression.push_str(one),
                '[' if let Some(class) = self.class(&mut rest) => expression.push_str(&class),
                '\\' if self.has_braces
                    && let Some(escaped) = rest.next() =>
                {
                    expression.push_str(&literal(escaped))
                }
                other => expression.push_str(&literal(other)),
            }
        }
        if open.is_empty() { Ok(format!(r"\A(?:{expression})\z")) } else { Err(unread()) }
    }

    /// After `[`. One that is never closed is an ordinary character.
    fn class(self, rest: &mut Peekable<Chars<'_>>) -> Option<String> {
        let mut ahead = rest.clone();
        let is_negated = ahead.next_if(|first| *first == '!' || (*first == '^' && self.has_groups)).is_some();
        let mut members = literal(ahead.next()?);
        loop {
            match ahead.next()? {
                ']' => break,
                '-' if ahead.peek() != Some(&']') => members.push('-'),
                other => members.push_str(&literal(other)),
            }
        }
        *rest = ahead;
        Some(format!("[{}{members}]", if is_negated { "^/" } else { "" }))
    }
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}

impl Globs {
    pub(crate) fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    /// The position of the first pattern that matches.
    pub(crate) fn first_match(&self, path: &str) -> Option<usize> {
        self.0.matches(path).into_iter().next()
    }

    /// Whether a pattern names `file` or a folder around it.
    pub(crate) fn covers(&self, file: &str) -> bool {
        let mut folders = paths::folders_around(file).filter_map(|folder| folder.strip_suffix('/'));
        self.matches(file) || folders.any(|folder| self.matches(folder))
    }
}

/// Patterns as `.gitignore` has them.
#[derive(Debug)]
pub(crate) struct IgnoreFile(ignore::gitignore::Gitignore);

impl IgnoreFile {
    pub(crate) fn new<'a>(lines: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut builder = ignore::gitignore::GitignoreBuilder::new(".");
        for line in lines {
            // The library reads braces as a choice, and Git does not.
            builder.add_line(None, &line.replace('{', "[{]").replace('}', "[}]")).map_err(|error| error.to_string())?;
        }
        builder.build().map(Self).map_err(|error| error.to_string())
    }

    /// A pattern for the file itself goes before one for a folder around it.
    pub(crate) fn covers(&self, file: &str) -> bool {
        self.0.matched_path_or_any_parents(file, false).is_ignore()
    }

    /// As Git has it: nothing brings back a file whose folder is ignored.
    pub(crate) fn covers_as_git_does(&self, file: &str) -> bool {
        let mut folders = paths::folders_around(file).filter_map(|folder| folder.strip_suffix('/'));
        self.0.matched(file, false).is_ignore() || folders.any(|folder| self.0.matched(folder, true).is_ignore())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dialect_reads_a_pattern_its_own_way() {
        let sphinx = GlobRules { stars: Stars::Double, ..GlobRules::FNMATCH };
        let (node, fnmatch) = (GlobRules::PICOMATCH, GlobRules::FNMATCH);
        for (rules, pattern, matched, unmatched) in [
            (node, "**/_*.{md,mdx}", "_a.mdx", "_a/b.md"),
            (node, "a/**", "a/b/c.md", "b/a/c.md"),
            (node, "**/[^_]*.md", "_a/b.md", "a/_b.md"),
            (node, "**/@(wip|old)/*.md", "a/old/b.md", "a/older/b.md"),
            (node, "(beta)/*.md", "(beta)/a.md", "beta/a.md"),
            (node, "a**b.md", "axb.md", "a/b.md"),
            (node, "{a,b/**}/c.md", "b/x/y/c.md", "x/c.md"),
            (sphinx, "**.draft.rst", "a/b.draft.rst", "a/b.rst"),
            (sphinx, "**/a.rst", "b/a.rst", "a.rst"),
            (sphinx, "{a,b}.rst", "{a,b}.rst", "a.rst"),
            (fnmatch, "private/*.md", "private/a/b.md", "Private/a.md"),
            (fnmatch, "[!a-c][.md", "d[.md", "b[.md"),
        ] {
            let globs = rules.compile([pattern]).unwrap();
            assert!(globs.matches(matched) && !globs.matches(unmatched), "{pattern}");
        }
    }

    #[test]
    fn a_form_that_is_not_read_is_an_error_and_not_a_pattern_that_matches_nothing() {
        for pattern in ["!(public)/**", "v{1..3}/**", "{a,b"] {
            assert!(GlobRules::PICOMATCH.compile([pattern]).unwrap_err().contains(pattern));
        }
    }
}
