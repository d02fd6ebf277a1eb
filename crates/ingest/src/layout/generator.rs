//! Which generator a tree was written for, and where its site is.

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::folders::language_code;
use super::{Layout, Mount, mdbook};
use crate::IngestError;
use crate::format::Format;
use crate::paths::{self, Exclusions};
use crate::tree::Tree;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Generator {
    Docusaurus,
    Mintlify,
    MkDocs,
    Hugo,
    Starlight,
    VitePress,
    MdBook,
    Sphinx,
    #[default]
    Plain,
}

const DEEPEST_SITE: usize = 3;
const DOCS_FOLDERS: [&str; 4] = ["docs", "doc", "documentation", "content"];
const OTHER_SITE_FOLDERS: [&str; 9] = ["website", "site", "www", "web", "book", "source", "src", "apps", "packages"];

crate::patterns! {
    REPOSITORY_FILE = r"(?i)\A(?:licen[cs]e(?:\.\w+)?|copying|package\.json|pyproject\.toml|setup\.py|cargo\.toml|go\.mod|pom\.xml|gemfile|cmakelists\.txt)\z";
    LANGUAGE = r#"(?m)(?:\bdefaultLocale\s*:|^language\s*=)\s*["']([\w-]+)["']"#;
    SOURCE_FOLDER = r#"\bsrcDir\s*:\s*["']([^"']+)["']"#;
    EXCLUDED = r"(?m)(?:\bsrcExclude\s*:|^\s*exclude_patterns\s*(?:\+?=|\.\w+))\s*[\[(]+([^\])]*)";
    ROUTE = r#"\brouteBasePath\s*:\s*["']([^"']*)["']"#;
    QUOTED = r#"["']([^"'\n]+)["']"#;
}

/// The generator and its site's folder. Either may have been named in `scopewell.toml`.
pub(super) fn detect(tree: &Tree, named: Option<Generator>, root: Option<&str>) -> (Generator, String) {
    let files = tree.files().chain(tree.markers.iter().map(String::as_str));
    let mut sites: Vec<_> = files.filter_map(|file| marked_by(file, tree)).collect();
    sites.retain(|(generator, folder)| {
        named.is_none_or(|named| named == *generator)
            && root.is_none_or(|root| root.starts_with(folder))
            && folder.matches('/').count() <= DEEPEST_SITE
    });
    sites
        .sort_by_key(|&(generator, folder)| (folder.matches('/').count(), generator, !folder.ends_with("en/"), folder));
    sites.dedup();
    let all = pages_under(tree, "");
    // A site in an example's or a test's folder is not the tree's own.
    let is_own = |folder: &str| {
        let is_usual =
            |name| DOCS_FOLDERS.contains(&name) || OTHER_SITE_FOLDERS.contains(&name) || language_code(name).is_some();
        folder.split_terminator('/').all(is_usual) || pages_under(tree, folder) * 2 > all
    };
    if let Some((generator, folder)) = sites.into_iter().find(|(_, folder)| is_own(folder)) {
        return (generator, folder.to_owned());
    }
    let folder = root.map_or_else(|| docs_folder(tree), str::to_owned);
    let by_pages = || match () {
        () if tree.under(&folder).any(|file| paths::split(file).1 == "_index.md") => Generator::Hugo,
        () if tree.text(&format!("{folder}index.rst")).is_ok_and(|text| text.contains(".. toctree::")) => {
            Generator::Sphinx
        }
        () if mdbook::summary(tree, &folder).is_ok_and(|listed| listed.len() * 2 > pages_under(tree, &folder)) => {
            Generator::MdBook
        }
        () => Generator::Plain,
    };
    (named.unwrap_or_else(by_pages), folder)
}

fn marked_by<'t>(file: &'t str, tree: &Tree) -> Option<(Generator, &'t str)> {
    let (folder, name) = paths::split(file);
    let beside = |other: &str| tree.has_under(&format!("{folder}{other}"));
    let is_data = matches!(&*paths::extension(name), "toml" | "yaml" | "yml" | "json");
    let generator = match (paths::without_extension(name), name) {
        ("docusaurus.config", _) => Generator::Docusaurus,
        (_, "versions.json") if beside("versioned_docs/") => Generator::Docusaurus,
        // One that cannot be read may hide pages, so it is reported and not passed over.
        (_, "docs.json" | "mint.json")
            if super::read_data(tree, file).map_or(true, |data| data.get("navigation").is_some()) =>
        {
            Generator::Mintlify
        }
        (_, "mkdocs.yml" | "mkdocs.yaml") => Generator::MkDocs,
        ("hugo" | "config", _) if is_data && let Some(site) = folder.strip_suffix("config/_default/") => {
            return Some((Generator::Hugo, site));
        }
        ("hugo", _) if is_data => Generator::Hugo,
        ("config", _) if is_data && beside("content/") => Generator::Hugo,
        ("astro.config", _) if beside("src/content/docs/") => Generator::Starlight,
        ("index", _) if let Some(site) = folder.strip_suffix("src/content/docs/") => {
            return Some((Generator::Starlight, site));
        }
        (_, ".vitepress") => Generator::VitePress,
        (_, "book.toml") => Generator::MdBook,
        (_, "conf.py") if beside("index.") || beside("contents.") => Generator::Sphinx,
        _ => return None,
    };
    Some((generator, folder))
}

/// A repository's documentation folder, or the tree itself.
fn docs_folder(tree: &Tree) -> String {
    let is_repository = tree.markers.contains(".git") || tree.files().any(|file| REPOSITORY_FILE.is_match(file));
    let mut folder = String::new();
    loop {
        let all = pages_under(tree, &folder);
        let nested: &[&str] = if folder.is_empty() { &DOCS_FOLDERS } else { &["source", "src"] };
        let mut inner = nested.iter().map(|name| format!("{folder}{name}/"));
        let readme = usize::from(tree.has(&format!("{folder}README.md")));
        let holds_the_pages = |inner: &String| match pages_under(tree, inner) {
            0 => false,
            count if folder.is_empty() => is_repository || count + readme >= all,
            count => count * 10 >= (all - readme) * 9,
        };
        match inner.find(holds_the_pages) {
            Some(inner) => folder = inner,
            None => return folder,
        }
    }
}

fn pages_under(tree: &Tree, folder: &str) -> usize {
    tree.under(folder).filter(|file| Format::by_name(file).is_some_and(|format| format != Format::OpenApi)).count()
}

/// For generators that are configured in code. Only a few plain values are read from it, as text.
pub(super) fn read_script(tree: &Tree, layout: &mut Layout) -> Result<(), IngestError> {
    let folder = layout.folder.clone();
    let (name, pages) = match layout.generator {
        Generator::Docusaurus => ("docusaurus.config.", ""),
        Generator::Starlight => ("astro.config.", "src/content/docs"),
        Generator::VitePress => (".vitepress/config.", ""),
        Generator::Sphinx => ("conf.", ""),
        _ => return Ok(()),
    };
    let files =
        ["ts", "mts", "js", "mjs", "py"].map(|extension| tree.root().join(format!("{folder}{name}{extension}")));
    let is_inside = |file: &&std::path::PathBuf| {
        file.canonicalize().is_ok_and(|real| real.starts_with(tree.root()) && real.is_file())
    };
    let script = files.iter().find(is_inside).map(|file| crate::tree::read_text(file)).transpose();
    let script = script.map_err(IngestError::in_file(format!("{folder}{name}*")))?.unwrap_or_default();
    let value = |pattern: &Regex| pattern.captures(&script).and_then(|found| found.get(1)).map(|value| value.as_str());
    layout.main_language = value(&LANGUAGE).and_then(language_code);
    let excluded = EXCLUDED
        .captures_iter(&script)
        .flat_map(|list| QUOTED.captures_iter(list.extract::<1>().1[0]))
        .map(|found| found.extract::<1>().1[0]);
    layout.excluded = Exclusions::new(excluded).map_err(IngestError::in_file(format!("{folder}{name}*")))?;
    layout.route = value(&ROUTE).and_then(|route| paths::join_folder("", route));
    layout.has_file_urls = !script.contains("cleanUrls: true");
    layout.mounts.extend(paths::join_folder(&folder, value(&SOURCE_FOLDER).unwrap_or(pages)).map(Mount::at));
    Ok(())
}

impl std::fmt::Display for Generator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Plain => formatter.write_str("plain folders"),
            Self::MdBook => formatter.write_str("mdBook"),
            named => write!(formatter, "{named:?}"),
        }
    }
}
