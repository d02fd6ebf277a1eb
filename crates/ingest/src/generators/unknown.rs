//! Generators that are recognised, and whose configuration is not read.

use scopewell_page::{Warning, paths};

use crate::tree::Tree;

/// How the name of each one's configuration begins.
const MARKS: [(&str, &str); 31] = [
    (".dumirc.", "dumi"),
    (".eleventy.", "Eleventy"),
    (".gitbook.y", "GitBook"),
    (".vuepress", "VuePress"),
    ("_bookdown.yml", "bookdown"),
    ("_config.ts", "Lume"),
    ("_config.yml", "Hexo or Jupyter Book"),
    ("_pkgdown.yml", "pkgdown"),
    ("_quarto.yml", "Quarto"),
    ("_sidebar.md", "docsify"),
    ("_toc.yml", "Jupyter Book"),
    ("_toctree.yml", "doc-builder"),
    ("astro.config.", "Astro"),
    ("book.json", "GitBook or HonKit"),
    ("docfx.json", "DocFX"),
    ("eleventy.config.", "Eleventy"),
    ("fern.config.json", "Fern"),
    ("gatsby-config.", "Gatsby"),
    ("gridsome.config.", "Gridsome"),
    ("myst.yml", "mystmd"),
    ("next.config.", "Next.js"),
    ("nuxt.config.", "Nuxt"),
    ("pelicanconf.py", "Pelican"),
    ("retype.y", "Retype"),
    ("rspress.config.", "Rspress"),
    ("siteConfig.js", "Docusaurus 1"),
    ("svelte.config.", "SvelteKit"),
    ("vocs.config.", "Vocs"),
    ("writerside.cfg", "Writerside"),
    ("zensical.toml", "Zensical"),
    ("zola.toml", "Zola"),
];

/// Names the configuration that is nearest to a folder of pages: in it, in a folder inside it, or above it.
pub(crate) fn warning(tree: &Tree, folder: &str) -> Option<Warning> {
    let inner = tree
        .under(folder)
        .map(|file| paths::split(file).0)
        .filter(|inner| inner.matches('/').count() <= folder.matches('/').count() + 2);
    let mut inner: Vec<_> = inner.collect();
    inner.sort_by_key(|inner| (inner.matches('/').count(), *inner));
    inner.dedup();
    let above = (1..=tree.folders_above().take(3).count()).map(|ups| "../".repeat(ups));
    let mut folders = paths::folders_around(folder).chain(inner).map(str::to_owned).chain(above);
    folders.find_map(|folder| {
        let entries = std::fs::read_dir(tree.root().join(&folder)).ok()?.flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        let (name, generator) = names.iter().find_map(|name| Some((name, generator_of(tree, &folder, name)?)))?;
        let message = format!(
            "{generator} is not a generator whose rules are known, so pages that it hides may be served; publish the \
             built site, or name them under `exclude` in scopewell.toml and add `layout = \"plain\"`"
        );
        Some(Warning::new(format!("{folder}{name}"), message).at_line(1))
    })
}

pub(crate) fn is_mark(name: &str) -> bool {
    MARKS.iter().any(|(mark, _)| name.starts_with(mark))
}

fn generator_of(tree: &Tree, folder: &str, name: &str) -> Option<&'static str> {
    let is_zola = || {
        tree.text_above(&tree.root().join(folder).join(name))
            .is_ok_and(|text| text.lines().any(|line| line.starts_with("base_url")))
    };
    if name == "config.toml" && is_zola() {
        return Some("Zola");
    }
    MARKS.iter().find(|(mark, _)| name.starts_with(mark)).map(|(_, generator)| *generator)
}
