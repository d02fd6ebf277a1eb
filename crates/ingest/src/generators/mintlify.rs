//! Mintlify, by its documentation: the pages that `docs.json` lists, and that it gives to search and to agents.

mod menu;
mod navigation;

use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};
use serde_json::Value;

use self::navigation::Navigation;
use super::survey::{FRAGMENT, SiteReader, Survey, text_at, without_index};
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::{FrontMatter, parse_data};
use crate::glob::IgnoreFile;
use crate::layout::{Conventions, Entry, Layout, PageSource, Role};
use crate::menu::Menu;
use crate::redirects::Redirects;
use crate::restriction::{Restriction, flag};
use crate::tree::Tree;

const IGNORED_FOLDERS: [&str; 5] = ["build", "coverage", "dist", "temp", "tmp"];
const ABOUT_THE_REPOSITORY: [&str; 6] = ["AGENTS", "CHANGELOG", "CLAUDE", "CONTRIBUTING", "LICENSE", "README"];
const MAX_REFERENCES: usize = 1000;
const MAX_REFERENCE_DEPTH: usize = 16;

pub(super) struct Mintlify;

#[derive(Default)]
struct Site {
    navigation: Navigation,
    ignored: Option<IgnoreFile>,
    /// `seo.indexing` is `all`, so pages that the navigation lacks are searched too.
    shows_unlisted: bool,
}

impl SiteReader for Mintlify {
    fn generator(&self) -> Generator {
        Generator::Mintlify
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["docs.json", "mint.json"]
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        let (folder, name) = paths::split(file);
        // One that cannot be read may hide pages, so it is reported and not passed over.
        let has_navigation = || {
            let data = tree.text(file).and_then(|text| parse_data(file, &text));
            data.map_or(true, |data| data.get("navigation").or(data.get("$ref")).is_some())
        };
        (self.configuration_names().contains(&name) && has_navigation()).then_some(folder)
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let mut site = Site::default();
        let mut redirects = Redirects::default();
        let mut menu = Menu::default();
        match survey.first_of(self.configuration_names()) {
            Some(file) => {
                let mut config = survey.data(&file)?;
                resolve(survey, &file, &mut config, 0, &mut 0)?;
                site.shows_unlisted = text_at(&config, "/seo/indexing") == Some("all");
                let listed = config.get("redirects").and_then(Value::as_array).into_iter().flatten();
                redirects = Redirects::new(listed.filter_map(|redirect| {
                    Some((text_at(redirect, "/source")?.to_owned(), text_at(redirect, "/destination")?.to_owned()))
                }));
                let navigation = config.get("navigation").unwrap_or(&Value::Null);
                menu = menu::read(navigation, survey.folder);
                site.navigation = Navigation::read(survey.folder, navigation).map_err(IngestError::in_file(&file))?;
                for address in &site.navigation.remote_apis {
                    survey.unknowns.build_only(
                        &survey.place_of(&file, address),
                        address,
                        "an API whose description is elsewhere",
                    );
                }
            }
            None => site.shows_unlisted = true,
        }
        if let Some(file) = survey.first_of(&[".mintignore"]) {
            site.ignored = Some(IgnoreFile::new(survey.text(&file)?.lines()).map_err(IngestError::in_file(&file))?);
        }
        Ok(Layout {
            anchors: AnchorStyle::Mintlify,
            redirects,
            menu,
            default_version: site.navigation.default_version.clone(),
            main_language: site.navigation.main_language.clone(),
            languages: site.navigation.languages.clone(),
            listed: site.navigation.listed.keys().map(|file| (file.clone(), String::new())).collect(),
            ..Layout::new(Generator::Mintlify, survey.folder, site)
        })
    }
}

/// Replaces each `$ref` with the file that it names. Keys beside it go on top of that file's.
fn resolve(
    survey: &Survey<'_>,
    file: &str,
    value: &mut Value,
    depth: usize,
    count: &mut usize,
) -> Result<(), IngestError> {
    let reference = value.as_object_mut().and_then(|fields| fields.shift_remove("$ref"));
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| resolve(survey, file, item, depth, count))?,
        Value::Object(fields) => {
            fields.values_mut().try_for_each(|field| resolve(survey, file, field, depth, count))?
        }
        _ => {}
    }
    let Some(reference) = reference else { return Ok(()) };
    *count += 1;
    if depth >= MAX_REFERENCE_DEPTH || *count > MAX_REFERENCES {
        let cause = format!("its `$ref`s loop, or are more than {MAX_REFERENCES}, or {MAX_REFERENCE_DEPTH} deep");
        return Err(IngestError::in_file(file)(cause));
    }
    let target = reference.as_str().and_then(|reference| paths::join(paths::split(file).0, reference));
    let target =
        target.ok_or_else(|| IngestError::in_file(file)(format!("its `$ref` {reference} is no file in the tree")))?;
    let mut found = survey.data(&target)?;
    resolve(survey, &target, &mut found, depth + 1, count)?;
    if let (Value::Object(fields), Value::Object(beside)) = (&mut found, value.take()) {
        fields.extend(beside);
    }
    *value = found;
    Ok(())
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        let role = match entry.extension() {
            "md" | "mdx" => Role::Page(Format::Markdown),
            _ => entry.api_or_other(),
        };
        let mut folders = paths::split(entry.inside).0.split('/');
        let is_listed = self.navigation.listed.contains_key(paths::without_extension(entry.file));
        if is_listed && !entry.inside.starts_with("snippets/") {
            role
        } else if folders.clone().any(|name| name == "snippets") {
            FRAGMENT
        } else if folders.any(|name| IGNORED_FOLDERS.contains(&name))
            || ABOUT_THE_REPOSITORY.contains(&&*paths::split(entry.stem()).1.to_ascii_uppercase())
        {
            Role::LeftOut("Mintlify ignores files of this name")
        } else if role == Role::Other || (self.shows_unlisted && role == Role::Page(Format::Markdown)) {
            role
        } else {
            Role::LeftOut("the site's navigation does not list it")
        }
    }

    fn restrict_by_place(&self, entry: Entry<'_>, restriction: &mut Restriction) -> Result<(), String> {
        if let Some(listed) = self.navigation.listed.get(paths::without_extension(entry.file)) {
            restriction.add(listed, true);
        }
        let is_ignored = self.ignored.as_ref().is_some_and(|ignored| ignored.covers_as_git_does(entry.inside));
        restriction.unpublish_if(is_ignored, ".mintignore lists it");
        Ok(())
    }

    fn restrict_by_content(&self, _entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let is_unsearchable = page.front_matter.0.get("searchable").and_then(flag) == Some(false);
        page.restriction.unpublish_if(is_unsearchable, "its site keeps it from search and from agents");
        Ok(())
    }

    fn restrict_operation(&self, entry: Entry<'_>, method: &str, path: &str, restriction: &mut Restriction) {
        self.navigation.restrict_operation(paths::without_extension(entry.file), method, path, restriction);
    }

    fn name_in_menu(&self, entry: Entry<'_>, _front_matter: &FrontMatter) -> String {
        without_index(paths::without_extension(entry.file)).trim_end_matches('/').to_owned()
    }

    fn route(&self, entry: Entry<'_>, _front_matter: &FrontMatter, _title: &str) -> Option<String> {
        Some(without_index(entry.stem()).trim_end_matches('/').to_owned())
    }
}
