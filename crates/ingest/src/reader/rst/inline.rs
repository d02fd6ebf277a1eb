//! Literals, roles, links and substitutions. Emphasis is written the same way in Markdown.

use std::cell::Cell;
use std::collections::HashMap;

use regex::Captures;

use crate::scanning::group;
use crate::writer::code_span;

/// What substitutions and named links may add to one file, since each can be used any number of times.
const MAX_SUBSTITUTED_BYTES: usize = 16 << 20;

crate::patterns! {
    MARKUP = r"(?x) ``(.+?`*)`` | (?::([\w:.+-]+):|_)?`([^`]+)`(__?)? | \|([^|\s](?:[^|]*[^|\s])?)\|_{0,2}
        | \b([^\W_]+(?:[-._][^\W_]+)*)__?\b | \[\#?([\w*-]*)\]_ | \\(.) | [<`]";
    TARGET = r"(?m)^\s*\.\. +_`?([^:`\n]+)`?:[ \t]*\n?[ \t]+(\S+)[ \t]*$";
    SUBSTITUTION = r"(?m)^\s*\.\. +\|([^|\n]+)\| +([\w-]+):: *(.*)";
    TITLED = r"(?s)\A(.*?)\s*<([^<>]+)>\z";
}

pub(super) struct Names<'a> {
    targets: HashMap<String, &'a str>,
    substitutions: HashMap<&'a str, &'a str>,
    room: Cell<usize>,
}

impl<'a> Names<'a> {
    pub(super) fn defined_in(text: &'a str) -> Self {
        let replacement =
            |found: Captures<'a>| (group(&found, 1), if group(&found, 2) == "replace" { group(&found, 3) } else { "" });
        Self {
            targets: TARGET
                .captures_iter(text)
                .map(|found| (group(&found, 1).to_lowercase(), group(&found, 2)))
                .collect(),
            substitutions: SUBSTITUTION.captures_iter(text).map(replacement).collect(),
            room: Cell::new(MAX_SUBSTITUTED_BYTES),
        }
    }

    pub(super) fn markdown(&self, text: &str) -> String {
        let text = self.convert(text, true);
        if text.starts_with(['#', '~']) { format!("\\{text}") } else { text }
    }

    fn convert(&self, text: &str, substitutes: bool) -> String {
        let converted = MARKUP.replace_all(text, |found: &Captures<'_>| {
            let [literal, role, quoted, underscores, substitution, name, footnote, escaped] =
                [1, 2, 3, 4, 5, 6, 7, 8].map(|number| group(found, number));
            let (title, target) =
                TITLED.captures(quoted).map_or((quoted, None), |titled| (group(&titled, 1), Some(group(&titled, 2))));
            match found.get_match().as_str() {
                _ if !literal.is_empty() => code_span(literal),
                _ if !underscores.is_empty() => {
                    self.link(if title.is_empty() { target.unwrap_or_default() } else { title }, target)
                }
                whole if whole.starts_with("_`") => quoted.to_owned(),
                _ if !quoted.is_empty() => interpreted(role.rsplit(':').next().unwrap_or_default(), title, target),
                _ if substitutes && let Some(text) = self.substitutions.get(substitution) => {
                    self.convert(self.spend(text), false)
                }
                _ if self.targets.contains_key(&name.to_lowercase()) => self.link(name, None),
                whole if whole.starts_with('[') => format!("[{footnote}]"),
                "\\ " => String::new(),
                whole if !escaped.is_empty() && !escaped.starts_with(|next: char| next.is_ascii_punctuation()) => {
                    whole.split_at(1).1.to_owned()
                }
                mark @ ("<" | "`") => format!("\\{mark}"),
                whole => whole.to_owned(),
            }
        });
        converted.into_owned()
    }

    fn link(&self, title: &str, target: Option<&str>) -> String {
        let named = |name: &str| self.targets.get(&name.to_lowercase()).map(|target| self.spend(target));
        let target = target.map_or_else(|| named(title), |target| target.strip_suffix('_').map_or(Some(target), named));
        let target = target
            .filter(|target| !target.ends_with('_'))
            .map(|target| target.replace(' ', "").replace('(', "%28").replace(')', "%29"));
        target.map_or_else(|| title.to_owned(), |target| format!("[{title}]({target})"))
    }

    fn spend<'t>(&self, text: &'t str) -> &'t str {
        self.room.replace(self.room.get().saturating_sub(text.len())).checked_sub(text.len()).map_or("", |_| text)
    }
}

fn interpreted(role: &str, title: &str, target: Option<&str>) -> String {
    match role {
        "doc" => format!("[{}]({})", title.trim_start_matches('/'), target.unwrap_or(title).replace(' ', "%20")),
        "ref" | "term" | "abbr" | "guilabel" | "menuselection" | "dfn" | "sub" | "sup" | "numref" | "download" => {
            title.to_owned()
        }
        "pep" | "rfc" => format!("{} {title}", role.to_uppercase()),
        "issue" | "pr" => format!("#{title}"),
        "math" => format!("${title}$"),
        _ if title.starts_with('~') => code_span(title.rsplit(['.', '~']).next().unwrap_or(title)),
        "" | "file" | "samp" | "code" | "command" => {
            code_span(&target.map_or_else(|| title.to_owned(), |target| format!("{title}<{target}>")))
        }
        _ => code_span(title.trim_start_matches(['.', '!'])),
    }
}
