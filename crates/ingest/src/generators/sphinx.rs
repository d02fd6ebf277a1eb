//! Sphinx: every file with a source suffix that `conf.py` does not exclude.

mod autodoc;
mod extensions;

use scopewell_page::language::language_code;
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};
use serde_json::{Map, Value};

use super::survey::{EXCLUDED, FRAGMENT, SiteReader, Survey, text_at, without_index};
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::glob::{GlobRules, Globs, Stars};
use crate::layout::{Conventions, Entry, Layout, Role, site_url};
use crate::notebook::SiteRules;
use crate::script::{Script, Setting};
use crate::tree::Tree;

const GLOBS: GlobRules = GlobRules { stars: Stars::Double, ..GlobRules::FNMATCH };
/// Besides `exclude_patterns`, these settings name folders that have no pages.
const ASSET_SETTINGS: [&str; 3] = ["templates_path", "html_extra_path", "html_static_path"];
/// A build's output and its assets, whether or not a configuration names them.
const ALWAYS_EXCLUDED: [&str; 3] = ["**/_sources", "_build", "*.lproj/**"];
const SHOWN_SETTINGS: [&str; 5] = ["project", "version", "release", "rst_prolog", "rst_epilog"];

scopewell_page::patterns! {
    SPEAKS_OF_SPHINX = r"(?i)sphinx|\b(?:root_doc|master_doc|html_theme|exclude_patterns)\b";
    READS_MARKDOWN = r"\A(?:myst_parser|myst_nb|recommonmark|m2r2?|sphinx_mdinclude|rocm_docs|canonical_sphinx)";
    READS_NOTEBOOKS = r"\A(?:myst_nb|nbsphinx|rocm_docs)\z";
}

pub(super) struct Sphinx;

struct Site {
    excluded: Globs,
    included: Option<Globs>,
    /// Each with the format of its files. Of two files for one page, Sphinx takes the first by name.
    suffixes: Vec<(String, Format)>,
    /// `None` for the builder that makes a folder of each page.
    url_suffix: Option<String>,
    notebooks: SiteRules,
}

impl SiteReader for Sphinx {
    fn generator(&self) -> Generator {
        Generator::Sphinx
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["conf.py"]
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        let (folder, name) = paths::split(file);
        let has_top_page = || ["index.", "contents."].iter().any(|top| tree.has_under(&format!("{folder}{top}")));
        let has_pages =
            || tree.under(folder).any(|page| matches!(Format::by_name(page), Some(Format::Rst | Format::Markdown)));
        let is_sphinx =
            || has_top_page() || (tree.text(file).is_ok_and(|text| SPEAKS_OF_SPHINX.is_match(&text)) && has_pages());
        (name == "conf.py" && is_sphinx()).then_some(folder)
    }

    fn resembles(&self, folder: &str, tree: &Tree) -> bool {
        let has = |page: &str, mark: &str| tree.text(&format!("{folder}{page}")).is_ok_and(|text| text.contains(mark));
        has("index.rst", ".. toctree::") || has("index.md", "{toctree}")
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let script = Script::read_first(survey.tree, [survey.path("conf.py")], survey.unknowns);
        let mut site = match &script {
            Some(script) => Site::read(survey, &script.settings()),
            None => Site::usual(survey),
        };
        if makes_folders(survey) {
            site.url_suffix = None;
        }
        let mut layout = Layout::new(Generator::Sphinx, survey.folder, site);
        (layout.dialect, layout.anchors) = (Dialect::Myst, AnchorStyle::Docutils);
        if let Some(script) = &script {
            let config = script.settings();
            layout.main_language = config.get("language").text().and_then(|tag| language_code(&tag));
            layout.site_url = config.get("html_baseurl").text().and_then(|url| site_url(&url));
            layout.parameters = parameters(script);
            let names = config.get("extensions").items();
            let names = Vec::from_iter(names.iter().flat_map(Setting::alternatives).filter_map(|name| name.text()));
            layout.python = (!extensions::skips_members(survey, &names)).then(|| autodoc::read(survey, &config));
        }
        Ok(layout)
    }
}

/// The builder is chosen outside `conf.py`.
fn makes_folders(survey: &Survey<'_>) -> bool {
    survey
        .hosting()
        .is_some_and(|(_, config)| matches!(text_at(&config, "/sphinx/builder"), Some("dirhtml" | "htmldir")))
}

fn parameters(script: &Script<'_>) -> Map<String, Value> {
    let config = script.settings();
    let named = SHOWN_SETTINGS.iter().map(|name| ((*name).to_owned(), config.get(name)));
    let all = named.chain(config.get("myst_substitutions").entries()).filter(|(_, value)| value.is_certain());
    let mut parameters: Map<_, _> = all.filter_map(|(name, value)| Some((name, value.text()?.into()))).collect();
    let todos = config.get("todo_include_todos");
    parameters.insert("todo_include_todos".to_owned(), (todos.is_certain() && todos.flag() == Some(true)).into());
    let tags = script.certain_arguments_to("tags.add");
    parameters.insert("tags".to_owned(), tags.iter().filter_map(Setting::text).collect());
    parameters
}

fn globs(setting: &Setting<'_>, patterns: Vec<String>) -> Globs {
    GLOBS.compile(patterns).inspect_err(|cause| setting.reject(cause)).unwrap_or_default()
}

impl Site {
    fn usual(survey: &Survey<'_>) -> Self {
        survey.note_missing_configuration(Generator::Sphinx);
        let text = survey.tree.has(&survey.path("index.txt")).then_some((".txt", Format::Rst));
        let suffixes = [(".md", Format::Markdown), (".rst", Format::Rst)].into_iter().chain(text);
        Self {
            excluded: GLOBS
                .compile(ALWAYS_EXCLUDED.iter().chain(&["_static", "_templates", "_includes"]))
                .unwrap_or_default(),
            included: None,
            suffixes: suffixes.map(|(suffix, format)| (suffix.to_owned(), format)).collect(),
            url_suffix: Some(".html".to_owned()),
            notebooks: SiteRules::default(),
        }
    }

    fn read(survey: &Survey<'_>, config: &Setting<'_>) -> Self {
        let (exclude, include) = (config.get("exclude_patterns"), config.get("include_patterns"));
        let mut patterns = exclude.hidden_texts(&[]);
        patterns.extend(ALWAYS_EXCLUDED.map(str::to_owned));
        patterns
            .extend(ASSET_SETTINGS.iter().flat_map(|name| config.get(name).items()).filter_map(|folder| folder.text()));
        let extensions = config.get("extensions").items();
        let names = extensions
            .iter()
            .flat_map(Setting::alternatives)
            .filter_map(|one| Some((one.text()?, one.place().clone())));
        let (mut reads_markdown, mut reads_notebooks) = (false, false);
        for (name, place) in names {
            reads_markdown |= READS_MARKDOWN.is_match(&name);
            reads_notebooks |= READS_NOTEBOOKS.is_match(&name);
            extensions::report(survey, &name, &place);
        }
        extensions::report_hooks(survey, &survey.path("conf.py"), "setup");
        let mut suffixes = suffixes(&config.get("source_suffix"));
        // A site whose top page is Markdown has a way to read it, wherever that comes from.
        let has_only_markdown =
            survey.tree.has(&survey.path("index.md")) && !survey.tree.has(&survey.path("index.rst"));
        if reads_markdown || has_only_markdown {
            suffixes.push((".md".to_owned(), Format::Markdown));
        } else if (config.get("extensions").is_computed() || extensions.iter().any(Setting::is_computed))
            && survey.tree.under(survey.folder).any(|file| file.ends_with(".md"))
        {
            survey.unknowns.build_only(
                config.get("extensions").place(),
                "extensions",
                "Markdown files, if a computed extension reads them",
            );
        }
        if reads_notebooks {
            suffixes.push((".ipynb".to_owned(), Format::Notebook));
        }
        suffixes.sort_by(|a, b| a.0.cmp(&b.0));
        let url_suffix =
            ["html_link_suffix", "html_file_suffix"].iter().find_map(|name| config.get(name).moving().text());
        Self {
            excluded: globs(&exclude, patterns),
            included: include.shown_texts().map(|patterns| globs(&include, patterns)),
            suffixes,
            url_suffix: url_suffix.or_else(|| Some(".html".to_owned())),
            notebooks: if reads_notebooks { notebook_rules(config) } else { SiteRules::default() },
        }
    }

    /// A file's path without its suffix, and its format.
    fn document<'e>(&self, entry: Entry<'e>) -> Option<(&'e str, Format)> {
        let found =
            self.suffixes.iter().filter_map(|(suffix, format)| Some((entry.inside.strip_suffix(suffix)?, *format)));
        found.min_by_key(|(name, _)| name.len())
    }

    fn takes(&self, file: &str) -> bool {
        !self.excluded.covers(file) && self.included.as_ref().is_none_or(|included| included.matches(file))
    }
}

/// MyST-NB's and nbsphinx's settings.
fn notebook_rules(config: &Setting<'_>) -> SiteRules {
    let removes = |name| config.get(name).hides_by_being(true);
    let stderr = config.get("nb_output_stderr").hiding_text().is_some_and(|mode| mode.starts_with("remove"));
    let mut rules =
        SiteRules::in_every_cell(removes("nb_remove_code_source"), removes("nb_remove_code_outputs"), stderr);
    let mode = ["nb_execution_mode", "nbsphinx_execute"].iter().find_map(|name| config.get(name).text());
    rules.runs_notebooks = !matches!(mode.as_deref(), Some("off" | "never"));
    rules
}

fn suffixes(setting: &Setting<'_>) -> Vec<(String, Format)> {
    let written = setting.shown_texts().unwrap_or_else(|| vec![".rst".to_owned()]);
    let format_of = |suffix: &str| match setting.get(suffix).text().as_deref() {
        _ if suffix == ".ipynb" => None,
        Some("restructuredtext") => Some(Format::Rst),
        Some("markdown" | "myst" | "myst-nb") => Some(Format::Markdown),
        _ if Format::by_name(suffix) == Some(Format::Markdown) => Some(Format::Markdown),
        Some(_) => None,
        None => Some(Format::Rst),
    };
    written.into_iter().filter_map(|suffix| format_of(&suffix).map(|format| (suffix, format))).collect()
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        if self.excluded.covers(entry.inside) {
            return if entry.inside.starts_with('_') { FRAGMENT } else { EXCLUDED };
        }
        let Some((name, format)) = self.document(entry) else { return entry.api_or_other() };
        let mut rivals = self.suffixes.iter().map(|(suffix, _)| format!("{name}{suffix}"));
        match rivals.find(|rival| entry.tree.has(&format!("{}{rival}", entry.mount.folder)) && self.takes(rival)) {
            Some(first) if first == entry.inside => Role::Page(format),
            Some(_) if self.takes(entry.inside) => Role::LeftOut("the site shows another file of the same name"),
            // A file that the build would write, as autosummary does.
            None if self.takes(entry.inside) => Role::Page(format),
            _ => EXCLUDED,
        }
    }

    fn notebook_rules(&self, _entry: Entry<'_>) -> SiteRules {
        self.notebooks.clone()
    }

    fn route(&self, entry: Entry<'_>, _front_matter: &FrontMatter, _title: &str) -> Option<String> {
        let (name, _) = self.document(entry)?;
        Some(match &self.url_suffix {
            Some(suffix) => format!("{name}{suffix}"),
            None => format!("{}/", without_index(name)),
        })
    }
}
