//! A source that is a wiki's export, or that has some in its folders.

use scopewell_page::{Generator, paths};

use crate::error::IngestError;
use crate::exports::{Exports, XML_EXPORT, is_xml_export};
use crate::generators::plain;
use crate::layout::{Layout, Role};
use crate::settings::Settings;
use crate::tree::Tree;
use crate::unknowns::Unknowns;

const NO_EXPORT: &str = "it is no export of Confluence or Notion; unzip it, and publish its folder";

/// The layout that was found, or one that also knows the exported files in it.
pub(super) fn with_exports(
    layout: Layout,
    tree: &Tree,
    settings: &Settings,
    unknowns: &Unknowns,
) -> Result<Layout, IngestError> {
    // An export of HTML has an index, as a built site does.
    let seems_built = layout.generator == Generator::Built && settings.layout.is_none();
    if layout.generator != Generator::Plain && !seems_built {
        return Ok(layout);
    }
    let folder = layout.folder.clone();
    let is_kept =
        |file: &&str| paths::extension(file) != "html" || !matches!(layout.role(file, tree), Role::LeftOut(_));
    let files: Vec<_> = tree.under(&folder).filter(|file| seems_built || is_kept(file)).collect();
    let exports = Exports::find(tree, &folder, &files);
    let pages = exports.pages().count();
    if let Some(archive) = tree.archive_name().filter(|_| pages == 0) {
        let cause = if tree.files().any(|file| is_xml_export(file, tree)) { XML_EXPORT } else { NO_EXPORT };
        return Err(IngestError::Archive { file: archive.to_owned(), cause: cause.to_owned() });
    }
    let other_html = files.iter().filter(|file| paths::extension(file) == "html" && exports.get(file).is_none());
    if pages == 0 || (seems_built && other_html.count() > pages) {
        return Ok(layout);
    }
    exports.advice(&folder).into_iter().for_each(|advice| unknowns.note(advice));

    // A page that is called "2.0" or "IT" is no version and no language.
    let is_at_top = exports.pages().any(|page| paths::split(&page.name).0 == folder);
    let is_foldered = settings.versions.is_some() || settings.languages.is_some();
    let sites = if seems_built { Vec::new() } else { vec![layout] };
    Ok(Layout { mounts_name_editions: is_at_top && !is_foldered, ..plain::with_exports(&folder, sites, exports) })
}
