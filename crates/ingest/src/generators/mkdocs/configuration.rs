//! `mkdocs.yml`, with the files that it inherits from. Its tags ask for code to be run, and none is.

use regex::Captures;
use scopewell_page::markdown::{AnchorStyle, PythonLetters, PythonSlugs};
use scopewell_page::{Generator, paths};
use serde_json::{Map, Value};

use crate::error::IngestError;
use crate::front_matter::parse_yaml;
use crate::generators::survey::{Survey, flag_at, merge, one_or_many, text_at, texts};
use crate::unknowns::Place;

const MAX_INHERITED: usize = 8;
/// The keys of the table that stands for `!ENV`.
const VARIABLES: &str = "<variables>";
const LINE: &str = "<line>";

scopewell_page::patterns! {
    ENVIRONMENT = r#"(^|[\s\[,])!ENV[ \t]+(\[[^\[\]]*\]|["']?\w+["']?)"#;
    SLUGIFY = r#"(\bslugify:\s*)!!python/name:([\w.]+)(?: +(?:''|""))?"#;
    TAG = r"(^|[\s\[,])!(?:!python/[^\s,}\]]+|ENV\b|relative\b)";
    /// Plugins that neither hide nor move a page, or whose rules are followed.
    UNDERSTOOD = r"(?x)\A(?: search | exclude | exclude-search | i18n | blog | redirects | meta | tags | social | offline | optimize | privacy
        | typeset | info | awesome-pages | awesome-nav | literate-nav | section-index | autorefs | autolinks | ezlinks | roamlinks
        | mkdocstrings | macros | markdownextradata | include-markdown | glightbox | minify.* | git-.* | rss | mermaid2 | panzoom
        | table-reader | open-in-new-tab | print-site | with-pdf | pdf-export | to-pdf | exporter | htmlproofer | spellcheck | mike
        | llmstxt.* | markdown-exec | swagger-ui-tag | render_swagger | redoc-tag | drawio.* | plantuml.* | kroki | callouts | bibtex
        | charts | codeinclude | termynal | mkdocs-video | asciinema-player | img2fig | img2figv2 | enumerate-headings | click
        | mkdocs-jupyter | mknotebooks | techdocs-core | document-dates | copy-to-llm | caption | badges | coverage | alias )\z";
    MAKES_PAGES = r"\A(?:gen-files|monorepo|multirepo|projects|simple|api-autonav|mkdocs-autoapi|mkapi|mkdoxy)\z";
    HIDES_PAGES = r"exclu|filter|select|draft|hid[de]|ignore|unused|encrypt|private|protect|publisher|pub-";
    HIDING_HOOK = r"(?m)^def (on_files|on_config|on_nav)\b(?s:.*)(?:\.remove\(|exclu|[iI]nclusion|Files\(|\.dest_|\.url *=)|^def (on_page_(?:markdown|content|read_source)|on_post_page)\b";
    HIDING_KEY = r"\A/(?:docs_dir|exclude_docs|draft_docs)|/exclude/(?:glob|regex)";
    VARYING_KEY = r"/i18n/.*/?build(?:_only_locale)?\z";
}

pub(super) struct Configuration {
    pub(super) file: String,
    pub(super) data: Value,
    /// Those that are switched on, with their options.
    plugins: Vec<(String, Value)>,
}

impl Configuration {
    pub(super) fn read(survey: &Survey<'_>, file: Option<String>) -> Result<Self, IngestError> {
        let Some(file) = file else {
            survey.note_missing_configuration(Generator::MkDocs);
            let folder = if survey.tree.has_under(&survey.path("docs/")) { "docs" } else { "." };
            return Ok(Self {
                file: String::new(),
                data: serde_json::json!({"docs_dir": folder}),
                plugins: Vec::new(),
            });
        };
        let data = inherited(survey, &file, 0)?;
        let mut plugins = Vec::new();
        for (name, options) in named(data.get("plugins")) {
            let name = name.trim_start_matches("material/");
            if name == "group" {
                plugins.extend(named(options.get("plugins")));
            } else if flag_at(&options, "/enabled") != Some(false) {
                plugins.push((name.to_owned(), options));
            }
        }
        let config = Self { file, data, plugins };
        config.report_code(survey);
        Ok(config)
    }

    pub(super) fn plugins(&self, wanted: &'static str) -> impl Iterator<Item = &Value> {
        self.plugins.iter().filter(move |(name, _)| name == wanted).map(|(_, options)| options)
    }

    /// An extension's options. It may be named by a module or a class inside it, as in `markdown_include.include`.
    pub(super) fn extension(&self, wanted: &str) -> Option<Value> {
        let is_wanted =
            |name: &str| name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', ':']));
        named(self.data.get("markdown_extensions"))
            .into_iter()
            .rfind(|(name, _)| is_wanted(name))
            .map(|(_, options)| options)
    }

    pub(super) fn folder(&self, survey: &Survey<'_>) -> Option<String> {
        let folder = paths::join_folder(survey.folder, text_at(&self.data, "/docs_dir").unwrap_or("docs"));
        if folder.is_none() {
            survey.note_folder_outside(&survey.place_of(&self.file, "docs_dir"));
        }
        folder
    }

    pub(super) fn anchors(&self) -> AnchorStyle {
        let extensions = named(self.data.get("markdown_extensions"));
        let toc = extensions
            .into_iter()
            .find(|(name, _)| name.ends_with("toc"))
            .map(|(_, options)| options)
            .unwrap_or_default();
        let letters = match toc.get("slugify") {
            None => PythonLetters::Ascii,
            Some(Value::String(name)) if name.ends_with("toc.slugify") => PythonLetters::Ascii,
            Some(Value::String(name)) if name.ends_with("slugify_unicode") => PythonLetters::Unicode,
            Some(Value::String(name)) => PythonLetters::PyMdown { keeps_case: name.contains("cased") },
            Some(made) => {
                PythonLetters::PyMdown { keeps_case: matches!(text_at(made, "/kwds/case"), None | Some("none")) }
            }
        };
        let separator = text_at(&toc, "/separator").and_then(|separator| separator.chars().next()).unwrap_or('-');
        let drops_emoji = self.extension("pymdownx.emoji").is_some() || self.plugins("techdocs-core").next().is_some();
        AnchorStyle::PythonMarkdown(PythonSlugs { letters, separator, drops_emoji })
    }

    fn report_code(&self, survey: &Survey<'_>) {
        for (name, _) in self.plugins.iter().filter(|(name, _)| !UNDERSTOOD.is_match(name)) {
            let (place, what) = (survey.place_of(&self.file, name), format!("the plugin `{name}`"));
            if MAKES_PAGES.is_match(name) {
                survey.unknowns.build_only(&place, name, &what);
            } else if HIDES_PAGES.is_match(name) {
                survey.unknowns.stop(&place, name, &format!("{what} hides pages, by rules that are not read"));
            } else {
                survey.unknowns.may_hide(&place, name, &what);
            }
        }
        for hook in texts(self.data.get("hooks")) {
            let file = paths::join(survey.folder, hook).unwrap_or_default();
            let name = paths::split(hook).1;
            match &survey.tree.settings_text(&file) {
                Ok(text)
                    if let Some(event) = HIDING_HOOK.captures(text).and_then(|found| found.get(1).or(found.get(2))) =>
                {
                    survey.unknowns.may_hide(&Place::of_word(&file, text, event.as_str()), name, "this hook");
                }
                Ok(_) => {}
                Err(_) => {
                    survey.unknowns.may_hide(&survey.place_of(&self.file, hook), name, &format!("the hook `{hook}`"))
                }
            }
        }
    }
}

fn inherited(survey: &Survey<'_>, file: &str, depth: usize) -> Result<Value, IngestError> {
    let fault = |cause: String| IngestError::in_file(file)(cause);
    let mut own = parse(&survey.text(file)?).map_err(fault)?;
    take_defaults(survey, file, &mut own, "");
    let Some(parent) = text_at(&own, "/INHERIT") else { return Ok(own) };
    if depth >= MAX_INHERITED {
        return Err(fault(format!("it inherits from itself, or through more than {MAX_INHERITED} files")));
    }
    let Some(parent) = paths::join(paths::split(file).0, parent).filter(|parent| survey.tree.has_settings(parent))
    else {
        let cause = "the file that it inherits from can hide pages, and is not in the folder that was named";
        survey.unknowns.stop(&survey.place_of(file, "INHERIT"), "INHERIT", cause);
        return Ok(own);
    };
    let mut data = inherited(survey, &parent, depth + 1)?;
    merge(&mut data, own);
    Ok(data)
}

fn parse(text: &str) -> Result<Value, String> {
    let (mut line, mut counted) = (1, 0);
    let marked = ENVIRONMENT.replace_all(text, |found: &Captures<'_>| {
        let (whole, [before, variables]) = found.extract();
        let start = found.get_match().start();
        line += text.get(counted..start).unwrap_or_default().matches('\n').count();
        counted = start;
        let own_line = line + usize::from(whole.starts_with('\n'));
        format!("{before}{{\"{VARIABLES}\": {variables}, \"{LINE}\": {own_line}}}")
    });
    parse_yaml(&TAG.replace_all(&SLUGIFY.replace_all(&marked, "$1$2"), "$1"))
}

/// Gives each `!ENV` the value that it has with no environment variables, and reports those that can hide pages.
fn take_defaults(survey: &Survey<'_>, file: &str, value: &mut Value, path: &str) {
    if let Some(variables) = value.get(VARIABLES) {
        let line = value.get(LINE).and_then(Value::as_u64).map(|line| line as usize);
        let place = Place { line, ..Place::of(file) };
        let key = path
            .trim_end_matches(|last: char| last.is_ascii_digit() || last == '/')
            .rsplit('/')
            .next()
            .unwrap_or_default();
        let mut default = one_or_many(Some(variables)).iter().skip(1).next_back().cloned().unwrap_or_default();
        if HIDING_KEY.is_match(path) {
            survey.unknowns.hiding(&place, key);
        } else if VARYING_KEY.is_match(path) && !survey.unknowns.is_settled(key) {
            survey.unknowns.may_hide(&place, key, &format!("the environment variable that sets `{key}`"));
        } else if path.ends_with("/exclude/enabled") && !survey.unknowns.is_settled(key) {
            survey.unknowns.varying(&place, key);
            default = true.into();
        }
        *value = default;
        return;
    }
    match value {
        Value::Array(items) => {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(position, item)| take_defaults(survey, file, item, &format!("{path}/{position}")));
        }
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| take_defaults(survey, file, field, &format!("{path}/{key}")))
        }
        _ => {}
    }
}

/// Plugins and extensions are a list of names, some with options, or one table of them all.
pub(super) fn named(value: Option<&Value>) -> Vec<(String, Value)> {
    let entries = one_or_many(value).iter().flat_map(|entry| match entry {
        Value::String(name) => Map::from_iter([(name.clone(), Value::Null)]),
        other => other.as_object().cloned().unwrap_or_default(),
    });
    entries.collect()
}
