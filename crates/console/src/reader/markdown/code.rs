//! A block of code, with its file's name and its colours.

use std::sync::{Arc, LazyLock};

use html_escape::encode_text;
use moka::sync::Cache;
use scopewell_scope::Tenant;
use sha2::{Digest, Sha256};
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};
use tokio::task::block_in_place;

/// Of one page's code. What comes after that, and a block with a longer line, has no colours.
const MAX_COLOURED_BYTES: usize = 48 << 10;
const MAX_LINE_BYTES: usize = 300;
const CACHE_BYTES: u64 = 16 << 20;

/// Each grammar that is used, with what authors call its language or one that is much like it.
#[rustfmt::skip]
const GRAMMARS: [(&str, &[&str]); 18] = [
    ("Bourne Again Shell (bash)", &["bash", "sh", "shell", "zsh"]), ("C", &["c"]), ("C#", &["c#", "cs", "csharp"]),
    ("C++", &["c++", "cpp"]), ("CSS", &["css", "scss"]), ("Diff", &["diff", "patch"]), ("Go", &["go", "golang"]),
    ("Java", &["java"]), ("Java Properties", &["ini", "properties", "toml"]), ("JSON", &["json"]),
    ("JavaScript", &["cjs", "javascript", "js", "json5", "jsonc", "jsx", "mjs", "ts", "tsx", "typescript"]),
    ("PHP Source", &["php"]), ("Python", &["py", "py3", "python", "python3"]), ("Ruby", &["rb", "ruby"]),
    ("Rust", &["rs", "rust"]), ("SQL", &["sql"]), ("XML", &["html", "svg", "vue", "xml"]), ("YAML", &["yaml", "yml"]),
];

/// The first that fits a scope gives its class.
#[rustfmt::skip]
const CLASSES: [(&str, &str); 11] = [
    ("comment", "remark"), ("entity.name", "name"), ("string", "text"), ("constant", "value"), ("keyword.operator", ""),
    ("keyword", "keyword"), ("storage", "keyword"), ("support.function", "name"), ("variable.function", "name"),
    ("markup.inserted", "text"), ("markup.deleted", "keyword"),
];

/// Colouring takes far longer than all else about a page. Each block's HTML is under a digest of its tenant and its text.
static COLOURED: LazyLock<Cache<[u8; 32], Option<Arc<str>>>> = LazyLock::new(|| {
    let bytes = |_: &_, html: &Option<Arc<str>>| 128 + html.as_ref().map_or(0, |html| html.len() as u32);
    Cache::builder().max_capacity(CACHE_BYTES).weigher(bytes).build()
});
static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);
static SCOPES: LazyLock<Vec<(Scope, &str)>> =
    LazyLock::new(|| CLASSES.iter().filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, *class))).collect());

scopewell_page::patterns! {
    NAMED_TITLE = r#"\b(?:title|filename)=(?:"([^"]*)"|'([^']*)'|(\S+))|\[([^\[\]]+)\]"#;
    /// Options such as `{1,3}`, `hl_lines="2"` and `showLineNumbers`.
    OPTION = r#"\{[^{}]*\}|\S+=(?:"[^"]*"|\S*)|\b(?:showLineNumbers|linenums|lines|wrap|expandable|tab|npm2yarn|twoslash|copy|live)(?:\s|\z)"#;
}

/// For one page.
pub(super) struct Highlighter<'a> {
    tenant: &'a Tenant,
    coloured_bytes: usize,
}

impl<'a> Highlighter<'a> {
    pub(super) fn new(tenant: &'a Tenant) -> Self {
        Self { tenant, coloured_bytes: 0 }
    }

    /// `info` is what follows the opening fence.
    pub(super) fn block(&mut self, info: &str, code: &str) -> String {
        let (language, rest) = info.split_at(info.find([' ', '\t', '{', ',', ':']).unwrap_or(info.len()));
        let title =
            title_in(rest).map(|title| format!(r#"<figcaption dir="auto">{}</figcaption>"#, encode_text(&title)));
        let code = self.coloured(language, code).unwrap_or_else(|| encode_text(code).into());
        format!(
            r#"<figure class="code" dir="ltr">{}<pre tabindex="0"><code>{code}</code></pre></figure>"#,
            title.unwrap_or_default()
        )
    }

    fn coloured(&mut self, language: &str, code: &str) -> Option<Arc<str>> {
        if self.coloured_bytes + code.len() > MAX_COLOURED_BYTES || code.lines().any(|line| line.len() > MAX_LINE_BYTES)
        {
            return None;
        }
        let (grammar, _) =
            GRAMMARS.iter().find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(language)))?;
        self.coloured_bytes += code.len();
        let key = Sha256::digest(format!("{}\n{grammar}\n{code}", self.tenant)).into();
        COLOURED.get(&key).unwrap_or_else(|| {
            block_in_place(|| COLOURED.get_with(key, || colour(SYNTAXES.find_syntax_by_name(grammar)?, code)))
        })
    }
}

fn colour(syntax: &SyntaxReference, code: &str) -> Option<Arc<str>> {
    let mut state = ParseState::new(syntax);
    let mut scopes = ScopeStack::new();
    let mut parts = Vec::new();
    for line in code.split_inclusive('\n') {
        let changes = state.parse_line(line, &SYNTAXES).ok()?;
        for (bytes, change) in ScopeRangeIterator::new(&changes, line) {
            scopes.apply(change).ok()?;
            parts.extend(line.get(bytes).filter(|text| !text.is_empty()).map(|text| (class_of(&scopes), text)));
        }
    }
    let mut html = String::with_capacity(2 * code.len());
    for alike in parts.chunk_by(|a, b| a.0 == b.0) {
        let text = String::from_iter(alike.iter().map(|(_, text)| encode_text(text)));
        html += &match alike.first() {
            Some((class, _)) if !class.is_empty() => format!(r#"<span class="{class}">{text}</span>"#),
            _ => text,
        };
    }
    Some(html.into())
}

/// That of the innermost scope which has one.
fn class_of(scopes: &ScopeStack) -> &'static str {
    let class = |scope: &Scope| SCOPES.iter().find(|(wanted, _)| wanted.is_prefix_of(*scope)).map(|(_, class)| *class);
    scopes.as_slice().iter().rev().find_map(class).unwrap_or_default()
}

/// It has a name of its own, or is all that is no option.
fn title_in(rest: &str) -> Option<String> {
    if let Some(found) = NAMED_TITLE.captures(rest) {
        return found.iter().skip(1).flatten().next().map(|title| title.as_str().to_owned());
    }
    let words = OPTION.replace_all(rest.strip_prefix([' ', '\t'])?, "");
    Some(words.trim().to_owned()).filter(|title| !title.is_empty())
}
