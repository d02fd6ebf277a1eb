//! One module for each site generator. Each reads a site's configuration into a [`Layout`](crate::layout::Layout).

mod antora;
mod api_builds;
pub(crate) mod built;
mod docusaurus;
pub(crate) mod folder_menus;
mod fumadocs;
mod hugo;
mod jekyll;
mod mdbook;
mod mintlify;
mod mkdocs;
mod next;
mod nextra;
pub(crate) mod plain;
mod rewrites;
mod sphinx;
mod starlight;
mod survey;
mod templates;
pub(crate) mod unknown;
mod vitepress;

pub(crate) use survey::{SiteReader, Survey};

/// Where one folder has the configuration of several, the first is taken.
pub(crate) static READERS: [&dyn SiteReader; 13] = [
    &docusaurus::Docusaurus,
    &mintlify::Mintlify,
    &mkdocs::MkDocs,
    &hugo::Hugo,
    &starlight::Starlight,
    &vitepress::VitePress,
    &fumadocs::Fumadocs,
    &nextra::Nextra,
    &mdbook::MdBook,
    &sphinx::Sphinx,
    &antora::Antora,
    &jekyll::Jekyll,
    &built::Built,
];
