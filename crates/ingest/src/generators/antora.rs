//! Antora: components, each with versions and modules, and the playbook that makes them a site.

mod components;
mod navigation;
mod playbook;

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::language::language_code;
use scopewell_page::{Generator, paths};
use scopewell_scope::Version;

use self::components::{Descriptor, descriptors_in, is_descriptor};
use self::navigation::Navigation;
use self::playbook::Playbook;
use super::survey::{FRAGMENT, SiteReader, Survey, text_at};
use crate::asciidoc::{Catalog, Family};
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, Mount, PageSource, Role, site_url};
use crate::menu::Menu;
use crate::redirects::Redirects;
use crate::tree::Tree;

const NOT_IN_PLAYBOOK: &str = "the playbook does not list its component";

pub(super) struct Antora;

struct Site {
    catalog: Catalog,
    /// The folders of modules that the playbook does not list.
    unlisted: Vec<String>,
}

impl SiteReader for Antora {
    fn generator(&self) -> Generator {
        Generator::Antora
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["antora"]
    }

    /// Components and versions that stand side by side are one site.
    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        if !is_descriptor(file, tree) {
            return None;
        }
        let all: Vec<_> = descriptors_in(tree, "").collect();
        // Folders that only stand near the named one may be other projects.
        let is_named = |other: &&str| tree.is_named(other) || tree.named().starts_with(paths::split(other).0);
        let is_part = all.contains(&file) && all.iter().any(is_named);
        paths::folders_around(file).find(|folder| !is_part || all.iter().all(|other| other.starts_with(folder)))
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let playbook = Playbook::read(survey)?;
        let on_disk = |descriptor: &Descriptor| survey.tree.root().join(&descriptor.folder);
        let (listed, unlisted): (Vec<_>, Vec<_>) =
            Descriptor::all(survey)?.into_iter().partition(|descriptor| playbook.lists(&on_disk(descriptor)));
        let components = listed.iter().map(|descriptor| descriptor.component(&listed, &playbook));
        let catalog = Catalog { components: components.collect::<Result<_, _>>()?, url_style: playbook.url_style() };
        playbook.report(survey, &Vec::from_iter(listed.iter().map(on_disk)));

        let main = main_component(&listed, &playbook);
        let versions: BTreeSet<_> = listed.iter().filter(|one| one.name == main).map(|one| &one.version).collect();
        // A publisher may give another name to the only version.
        let is_relabelled = versions.len() == 1 && (survey.version.is_some() || versions.contains(&String::new()));
        let mut mounts = Vec::new();
        for (descriptor, component) in listed.iter().zip(&catalog.components) {
            let (version, prefix) = match &descriptor.name {
                name if *name == main => ((!is_relabelled).then(|| descriptor.label()), String::new()),
                name if component.is_latest => (None, format!("{name}/")),
                name => (None, format!("{name}/{}/", descriptor.label())),
            };
            mounts.extend(mounts_of(survey.tree, &component.folder, version, &prefix));
        }
        // Such a version is withdrawn if it was published before.
        let dropped = unlisted.iter().map(|descriptor| Mount {
            version: (descriptor.name == main).then(|| descriptor.label()),
            ..Mount::at(descriptor.modules())
        });
        mounts.extend(dropped);

        let latest =
            listed.iter().zip(&catalog.components).find(|(one, component)| one.name == main && component.is_latest);
        let navigation = Navigation::read(survey.tree, &listed, &main, &catalog);
        let address = playbook.text("site", "url").unwrap_or_default();
        Ok(Layout {
            mounts,
            mounts_name_editions: true,
            default_version: latest.filter(|_| versions.len() > 1).map(|(descriptor, _)| descriptor.label()),
            main_language: latest.and_then(|(_, component)| language_code(component.attributes.get("lang")?)),
            site_url: site_url(address),
            base_path: if address.starts_with('/') { address.to_owned() } else { String::new() },
            redirects: Redirects::new(listed.iter().filter_map(|descriptor| start_page(descriptor, &catalog))),
            listed: navigation.titles.into_iter().rev().collect(),
            menu: Menu::of(&navigation.items),
            ..Layout::new(
                Generator::Antora,
                survey.folder,
                Site { catalog, unlisted: unlisted.iter().map(Descriptor::modules).collect() },
            )
        })
    }
}

/// The one whose versions are the project's: that of the site's start page, or else the first with the most versions.
fn main_component(descriptors: &[Descriptor], playbook: &Playbook) -> String {
    let mut versions = BTreeMap::<_, BTreeSet<_>>::new();
    for descriptor in descriptors {
        versions
            .entry(descriptor.name.as_str())
            .or_default()
            .extend(Some(&descriptor.version).filter(|name| !name.is_empty()));
    }
    let start = playbook.text("site", "start_page").and_then(|id| id.split(':').next()?.rsplit('@').next());
    // A home page often has a component of its own, with no version.
    let rank = |(name, versions): &(&&str, &BTreeSet<_>)| (!versions.is_empty(), Some(**name) == start, versions.len());
    versions.iter().rev().max_by_key(rank).map(|(name, _)| (*name).to_owned()).unwrap_or_default()
}

/// One for each module's pages, and one for all else in the component.
fn mounts_of(tree: &Tree, folder: &str, version: Option<Version>, prefix: &str) -> Vec<Mount> {
    let modules = tree.folders_in(folder).into_iter().map(|module| Mount {
        version: version.clone(),
        path_prefix: if module == "ROOT" { prefix.to_owned() } else { format!("{prefix}{module}/") },
        ..Mount::at(format!("{folder}{module}/pages/"))
    });
    // Mounts with the same prefix are taken for versions of each other.
    modules.chain([Mount { path_prefix: folder.to_owned(), ..Mount::at(folder) }]).collect()
}

/// The route of a component's own index, and that of the page which stands for it.
fn start_page(descriptor: &Descriptor, catalog: &Catalog) -> Option<(String, String)> {
    let index = format!("{}ROOT/pages/index.adoc", descriptor.modules());
    let start = catalog.resolve(text_at(&descriptor.data, "/start_page")?, &index, Family::Page)?;
    Some((catalog.route(&catalog.resource_at(&index)?)?, catalog.route(&start)?))
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        if self.unlisted.contains(&entry.mount.folder) {
            let is_page = entry.mount.version.is_some() && entry.names().nth(1) == Some("pages");
            return if is_page { Role::InHiddenEdition(NOT_IN_PLAYBOOK) } else { Role::LeftOut(NOT_IN_PLAYBOOK) };
        }
        let Some(resource) = self.catalog.resource_at(entry.file) else { return Role::Other };
        match resource.family {
            Some(Family::Page) if resource.is_hidden() => Role::LeftOut("a name in its path begins with `_`"),
            Some(Family::Page) if entry.extension() == "adoc" => Role::Page(Format::AsciiDoc),
            Some(Family::Page) if Format::by_name(entry.file) == Some(Format::AsciiDoc) => {
                Role::LeftOut("Antora makes pages only of files that end in .adoc")
            }
            Some(Family::Page) => entry.api_or_other(),
            Some(Family::Attachment | Family::Image) => Role::LeftOut("it is an attachment or an image, not a page"),
            _ => FRAGMENT,
        }
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let aliases = self.catalog.aliases(page.front_matter, entry.file);
        let routes = aliases.iter().filter_map(|alias| Some(format!("/{}", self.catalog.route(alias)?)));
        page.front_matter.0.insert("aliases".to_owned(), routes.collect());
        Ok(())
    }

    fn catalog_of(&self, file: &str) -> Option<&Catalog> {
        self.catalog.resource_at(file).map(|_| &self.catalog)
    }

    fn route(&self, entry: Entry<'_>, _front_matter: &FrontMatter, _title: &str) -> Option<String> {
        self.catalog.route(&self.catalog.resource_at(entry.file)?)
    }
}
