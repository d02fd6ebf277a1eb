//! Docusaurus: `docs/`, `versioned_docs/` and `i18n/`.

use scopewell_scope::Version;

use super::folders::language_code;
use super::{Layout, Mount, generator, read_data};
use crate::IngestError;
use crate::paths;
use crate::tree::Tree;

pub(super) fn read(tree: &Tree, layout: &mut Layout) -> Result<(), IngestError> {
    generator::read_script(tree, layout)?;
    let site = layout.folder.clone();
    let released = versions(tree, &format!("{site}versions.json"))?;
    let folder_of = |version: &Version| format!("{site}versioned_docs/version-{version}/");
    let newest_without_folder = released.first().filter(|newest| !tree.has_under(&folder_of(newest)));
    let current = newest_without_folder.cloned().or_else(|| released.first().and("next".parse().ok()));
    // Many sites keep their current pages beside the site's folder.
    let docs = [format!("{site}docs/"), format!("{}docs/", paths::split(&site).0)]
        .into_iter()
        .find(|docs| tree.has_under(docs));

    layout.mounts = Vec::from_iter(docs.map(|folder| Mount { folder, version: current.clone(), language: None }));
    layout.mounts.extend(released.iter().map(|version| Mount {
        folder: folder_of(version),
        version: Some(version.clone()),
        language: None,
    }));
    for name in tree.folders_in(&format!("{site}i18n/")) {
        let Some(language) = language_code(name) else { continue };
        let editions = released.iter().map(|version| (format!("version-{version}"), Some(version.clone())));
        for (folder, version) in editions.chain([("current".to_owned(), current.clone())]) {
            let folder = format!("{site}i18n/{name}/docusaurus-plugin-content-docs/{folder}/");
            layout.mounts.push(Mount { folder, version, language: Some(language.clone()) });
        }
    }
    layout.default_version = released.first().cloned();
    Ok(())
}

/// Newest first.
fn versions(tree: &Tree, file: &str) -> Result<Vec<Version>, IngestError> {
    if !tree.has(file) {
        return Ok(Vec::new());
    }
    serde_json::from_value(read_data(tree, file)?)
        .map_err(|error| IngestError::in_file(file)(format!("it must be a list of names in quotes ({error})")))
}
