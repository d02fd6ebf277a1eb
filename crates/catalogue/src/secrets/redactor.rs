//! Takes the secrets out of commands, URLs and settings, and leaves all that can be shown.

use regex::{Captures, Regex};
use serde_json::Value;

use super::{
    KNOWN_TOKEN, Naming, PLACEHOLDER, SCHEME, SECRET, WITHHELD, holds_nothing, is_path, is_plain, looks_random,
};
use crate::package::specifiers_in;

/// Of quotes, assignments and JSON inside each other. What is deeper is withheld.
const MAX_DEPTH: usize = 12;

crate::patterns! {
    /// People leave `/` and `@` unescaped in a database's password. On the web, a later `@` begins a revision.
    PASSWORD_IN_URL = r"(?x) (https?://(?:\$\{[^}]*\}|[^\s/:$\[])*:) ([^\s/]*|\S*?) @ | (://(?:\$\{[^}]*\}|[^\s/:$\[])*:) (\S*) @";
    USER_IN_URL = r"://([^\s/:@]+)((?::[^\s/@]*)?@)";
    /// A name and its value, inside a word whose syntax is not known.
    INNER_SETTING = r"(?s)([A-Za-z][\w-]*)['\x22]?[=:]";
    /// As in `user:password@tcp(host)/database`.
    PASSWORD_IN_ADDRESS = r"\A([\w.-]+:)([^\s/\\]+)@[A-Za-z]|\A([\w.-]+:)([^\s/\\]+)@\d+(?:\.\d+){3}";
    PORT = r"\A\d+[/?]";
    URL = r"(?s)\A([\w+.:-]+://)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?\z";
    ASSIGNMENT = r"(?s)\A(-{0,2}\w[\w.-]*)(=|:\s*)(.*)\z";
    SCRIPT_FLAG = r"(?i)\A(?:-[eilux]*c|/[ck]|-command|--eval)\z";
    INTERPRETER = r"(?:\A|/)(?:node|deno|bun|perl|ruby|php|env)\z";
    /// To other programs, such as `docker`, these give a variable or a port.
    INTERPRETER_FLAG = r"\A(?:-[eEprS]|eval|--print)\z";
    /// Each often takes a password or a key, and as often something else.
    DOUBTFUL_FLAG = r"\A-[pPkKw]\z";
    /// Not in capitals, as the variable in `docker run -e TOKEN image` is.
    BARE_NAME = r"\A[\w-]*[a-z][\w-]*\z";
    ATTACHED_PASSWORD = r"\A-p[^-=]{7,}\z";
    NUMBERS = r"\A\d{1,5}(?:[.:]\d{1,5})*\z";
    SCRIPT_WORD = r#"(?:"[^"]*"|'[^']*'|[^\s;|&()`])+"#;
    SPACED_WORD = r#"(?:"[^"]*"|'[^']*'|\S)+"#;
    PATH_PART = r"[^/\\]+";
    URL_PART = r"[^/]+";
    HOST_PART = r"[^.]+";
}

/// A secret that was taken out.
pub(crate) struct Secret {
    /// What held it, such as `--api-key`.
    pub(crate) place: String,
    pub(crate) value: String,
}

/// It keeps what it has taken out, and so has no `Debug`.
#[derive(Default)]
pub(crate) struct Redactor {
    /// Without placeholders such as `YOUR_KEY`, though those are taken out too.
    pub(crate) secrets: Vec<Secret>,
    /// Values that may or may not be secrets, in order.
    pub(crate) withheld: Vec<String>,
    packages: Vec<String>,
    is_interpreter: bool,
    depth: usize,
}

impl Redactor {
    pub(crate) fn command(&mut self, words: &[String]) -> Vec<String> {
        self.packages = specifiers_in(words).into_iter().map(|(_, specifier)| specifier).collect();
        self.is_interpreter = words.first().is_some_and(|program| INTERPRETER.is_match(program));
        let mut shown = Vec::new();
        let mut previous = "";
        for word in words {
            if shown.is_empty() && !word.contains([' ', '=', ':']) {
                shown.push(self.path(word));
            } else {
                shown.push(self.argument(previous, word));
            }
            previous = word;
        }
        shown
    }

    /// The value of a flag, variable, header or field.
    pub(crate) fn named(&mut self, name: &str, value: &str) -> String {
        let is_structured = is_path(value) || value.contains("://") || value.starts_with('{');
        match Naming::of(name) {
            _ if holds_nothing(value) => value.to_owned(),
            Naming::Secret => self.hide(name, value),
            _ if SCHEME.is_match(value) => self.hide(name, value),
            Naming::Doubtful if !is_structured && looks_random(value) => self.hide(name, value),
            Naming::Doubtful if !is_structured => self.withhold(value),
            _ => self.word(value),
        }
    }

    /// Servers take keys under so many headers that no value is shown as it stands.
    pub(crate) fn header(&mut self, name: &str, value: &str) -> String {
        let is_ordinary = Naming::of(name) == Naming::Ordinary && !SCHEME.is_match(value);
        let shown = self.named(name, value);
        if is_ordinary && shown == value && !holds_nothing(value) { self.withhold(value) } else { shown }
    }

    /// `name` is that of the field which holds `value`.
    pub(crate) fn json(&mut self, name: &str, value: &Value) -> Value {
        match value {
            Value::String(text) => self.named(name, text).into(),
            Value::Number(number) if Naming::of(name) == Naming::Secret => self.named(name, &number.to_string()).into(),
            Value::Array(items) => items.iter().map(|item| self.json(name, item)).collect(),
            Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), self.json(key, field))).collect(),
            other => other.clone(),
        }
    }

    /// Any text that has no name, such as a URL.
    pub(crate) fn word(&mut self, text: &str) -> String {
        if self.depth == MAX_DEPTH {
            return self.withhold(text);
        }
        self.depth += 1;
        let is_package = self.is_package(text);
        let text = self.without_evident_secrets(text, is_package);
        let shown = if is_package { text } else { self.by_structure(&text) };
        self.depth -= 1;
        shown
    }

    fn argument(&mut self, previous: &str, word: &str) -> String {
        let is_script = SCRIPT_FLAG.is_match(previous) || (self.is_interpreter && INTERPRETER_FLAG.is_match(previous));
        if is_script && word.contains([' ', '\t', '\n', ';', '|', '&', '(', '`']) && !word.starts_with('{') {
            let script = self.without_evident_secrets(word, false);
            return self.each_word(&SCRIPT_WORD, &script);
        }
        match (previous, word.split_once(':')) {
            ("-H" | "--header" | "--headers", Some((name, value))) if is_plain(name) && !word.starts_with('{') => {
                let space = if value.starts_with(' ') { " " } else { "" };
                return format!("{name}:{space}{}", self.header(name, value.trim_start()));
            }
            ("-u" | "--user", Some((user, password)))
                if !NUMBERS.is_match(password) && !password.starts_with("//") && !holds_nothing(password) =>
            {
                return format!("{}:{}", self.word(user), self.hide(previous, password));
            }
            _ => {}
        }
        let follows_flag = previous.starts_with('-') && !previous.contains('=');
        let follows_secrets_name =
            !follows_flag && BARE_NAME.is_match(previous) && Naming::of(previous) == Naming::Secret;
        let is_harmless = self.is_package(word) || is_path(word) || NUMBERS.is_match(word) || word.starts_with('-');
        let is_doubtful = (DOUBTFUL_FLAG.is_match(previous) || follows_secrets_name) && !is_harmless;
        if (is_doubtful && !SCHEME.is_match(word) && !holds_nothing(word)) || ATTACHED_PASSWORD.is_match(word) {
            return self.withhold(word);
        }
        if (follows_flag && !word.starts_with("--")) || SCHEME.is_match(word) {
            return self.named(previous, word);
        }
        self.word(word)
    }

    fn is_package(&self, word: &str) -> bool {
        self.packages.iter().any(|package| package == word) && !word.contains('?')
    }

    fn without_evident_secrets(&mut self, text: &str, is_package: bool) -> String {
        let text =
            KNOWN_TOKEN.replace_all(text, |token: &Captures<'_>| self.hide("a token", token.get_match().as_str()));
        let text = PASSWORD_IN_URL.replace_all(&text, |found: &Captures<'_>| {
            let (whole, [start, password]) = found.extract();
            if PORT.is_match(password) || holds_nothing(password) {
                return whole.to_owned();
            }
            format!("{start}{}@", self.hide("a URL's password", password))
        });
        let text = USER_IN_URL.replace_all(&text, |found: &Captures<'_>| {
            let (whole, [user, end]) = found.extract();
            match user {
                _ if looks_random(user) => format!("://{}{end}", self.hide("a URL's user", user)),
                _ if is_package && !is_plain(user) => format!("://{}{end}", self.withhold(user)),
                _ => whole.to_owned(),
            }
        });
        match PASSWORD_IN_ADDRESS.captures(&text).map(|found| found.extract()) {
            Some((_, [start, password])) if !is_package && !holds_nothing(password) => {
                let rest = text.split_at(start.len() + password.len()).1;
                format!("{start}{}{rest}", self.hide("an address's password", password))
            }
            _ => text.into_owned(),
        }
    }

    fn by_structure(&mut self, text: &str) -> String {
        if text.starts_with(['{', '[', '"'])
            && let Ok(json) = serde_json::from_str::<Value>(text)
        {
            return self.json("", &json).to_string();
        }
        let assignment = ASSIGNMENT.captures(text).map(|found| found.extract::<3>().1);
        let assignment = assignment.filter(|[_, sign, value]| *sign == "=" || !value.starts_with(['/', '\\']));
        if let Some([name, sign, value]) = assignment
            && (Naming::of(name) != Naming::Ordinary || !text.contains([';', ' ']) || value.starts_with('{'))
            && !looks_random(name)
            && (is_plain(name) || !value.trim_matches('=').is_empty())
        {
            return format!("{name}{sign}{}", self.named(name, value));
        }
        if text.contains(';') {
            return text.split(';').map(|part| self.word(part)).collect::<Vec<_>>().join(";");
        }
        if text.contains(char::is_whitespace) {
            return self.each_word(&SPACED_WORD, text);
        }
        if let Some(url) = URL.captures(text) {
            return self.url(&url);
        }
        if text.contains('(') && text.contains(')') {
            return self.each_word(&SCRIPT_WORD, text);
        }
        for setting in INNER_SETTING.captures_iter(text) {
            let (name, (start, value)) = (setting.extract::<1>().1[0], text.split_at(setting.get_match().end()));
            if Naming::of(name) == Naming::Secret && is_plain(start) && !holds_nothing(value) && !start.contains("${") {
                return format!("{start}{}", self.hide(name, value));
            }
        }
        if is_path(text) { self.path(text) } else { self.if_plain(text) }
    }

    /// Word by word, so that what looks like a secret cannot hide the commands around it.
    fn each_word(&mut self, words: &Regex, text: &str) -> String {
        let mut previous = String::new();
        let shown = words.replace_all(text, |word: &Captures<'_>| {
            let word = word.get_match().as_str();
            let (quote, inner) = unquoted(word);
            let shown = if inner == "$" {
                inner.to_owned()
            } else if inner.contains("$(") || inner.contains('`') {
                self.each_word(&SCRIPT_WORD, &inner.replace(['"', '\''], " "))
            } else if let Some(name) = previous.strip_suffix(':') {
                self.named(unquoted(name).1, inner)
            } else {
                self.argument(&previous, inner)
            };
            word.clone_into(&mut previous);
            format!("{quote}{shown}{quote}")
        });
        shown.into_owned()
    }

    fn url(&mut self, url: &Captures<'_>) -> String {
        let part = |number| url.get(number).map(|part| part.as_str());
        let mut shown = part(1).unwrap_or_default().to_owned();
        if let Some(user) = part(2) {
            shown += &self.if_plain(user);
            shown.push('@');
        }
        shown += &self.withholding(&HOST_PART, part(3).unwrap_or_default(), looks_random);
        shown += &self.withholding(&URL_PART, part(4).unwrap_or_default(), |part| !is_plain(part));
        if let Some(query) = part(5) {
            let parameters: Vec<_> = query.split('&').map(|parameter| self.parameter(parameter)).collect();
            shown += &format!("?{}", parameters.join("&"));
        }
        if let Some(fragment) = part(6) {
            shown += &format!("#{}", self.withhold(fragment));
        }
        shown
    }

    /// Queries carry keys under so many names that only switches, numbers and paths are shown.
    fn parameter(&mut self, parameter: &str) -> String {
        let Some((name, value)) = parameter.split_once('=').filter(|(name, _)| is_plain(name)) else {
            return self.withhold(parameter);
        };
        let is_harmless = holds_nothing(value) || NUMBERS.is_match(value) || value.starts_with('/');
        if Naming::of(name) == Naming::Ordinary && !is_harmless {
            return format!("{name}={}", self.withhold(value));
        }
        format!("{name}={}", self.named(name, value))
    }

    fn path(&mut self, path: &str) -> String {
        self.withholding(&PATH_PART, path, looks_random)
    }

    fn withholding(&mut self, parts: &Regex, text: &str, is_doubtful: fn(&str) -> bool) -> String {
        let shown = parts.replace_all(text, |part: &Captures<'_>| {
            let part = part.get_match().as_str();
            if is_doubtful(part) { self.withhold(part) } else { part.to_owned() }
        });
        shown.into_owned()
    }

    fn if_plain(&mut self, text: &str) -> String {
        if is_plain(text) { text.to_owned() } else { self.withhold(text) }
    }

    fn withhold(&mut self, value: &str) -> String {
        self.withheld.push(value.to_owned());
        WITHHELD.to_owned()
    }

    fn hide(&mut self, place: &str, value: &str) -> String {
        let value = SCHEME.replace(unquoted(value).1, "");
        let is_file = is_path(&value) && value.starts_with(['/', '~', '.', '$']);
        if !PLACEHOLDER.is_match(&value) && !is_file {
            self.secrets.push(Secret { place: place.to_owned(), value: value.into_owned() });
        }
        SECRET.to_owned()
    }

    /// The secrets that could not be in another text by chance, as the password `postgres` could.
    pub(crate) fn distinctive_secrets(&self) -> Vec<&str> {
        let is_distinctive = |value: &&str| value.len() >= 16 || (value.len() >= 7 && !is_plain(value));
        self.secrets.iter().map(|secret| secret.value.as_str()).filter(is_distinctive).collect()
    }
}

/// The quotation mark around `word`, if it has one, and what is inside.
fn unquoted(word: &str) -> (&str, &str) {
    for quote in ["\"", "'"] {
        if let Some(inner) = word.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)) {
            return (quote, inner);
        }
    }
    ("", word)
}
