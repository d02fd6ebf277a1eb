//! Docusaurus: each instance of its docs plugin, with its versions and translations.

mod configuration;
mod routes;
mod sidebars;

use scopewell_page::markdown::{Kind, lines};
use scopewell_page::{Generator, paths};
use scopewell_scope::{Language, Version};

use self::configuration::{Configuration, Instance, Locale};
use self::sidebars::Sidebars;
use super::survey::{EXCLUDED, FRAGMENT, LANGUAGE_NOT_BUILT, SiteReader, Survey, folder_if_named, with_trailing_slash};
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, Mount, PageSource, Role};
use crate::menu::Menu;
use crate::tree::Tree;

const CURRENT: &str = "current";

scopewell_page::patterns! {
    NO_INDEX = r#"(?i)\A\s*(?:<head>\s*)?<meta\s[^<>]*(?:robots[^<>]*noindex|noindex[^<>]*robots)"#;
}

pub(super) struct Docusaurus;

struct Site {
    instances: Vec<Instance>,
    /// One for each mount.
    folders: Vec<Folder>,
    trailing_slash: Option<bool>,
}

/// One version of one instance, in one language.
struct Folder {
    instance: usize,
    /// Why it is not built.
    hidden: Option<Role>,
    /// For a translation, the folder that it translates. Only that folder's files are built.
    original: Option<String>,
    /// For an original, the folder of translations into the main language, which replace its files.
    replacements: Option<String>,
}

impl SiteReader for Docusaurus {
    fn generator(&self) -> Generator {
        Generator::Docusaurus
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["docusaurus.config.", "versioned_docs"]
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        let (folder, name) = paths::split(file);
        let has_versions = name == "versions.json" && tree.has_under(&format!("{folder}versioned_docs/"));
        folder_if_named(file, &["docusaurus.config"]).or(has_versions.then_some(folder))
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let configuration = Configuration::read(survey);
        let (mut mounted, mut default_version) = (Vec::new(), None);
        let mut menu = Menu::default();
        menu.has_numbered_names = configuration.instances.iter().all(|instance| instance.drops_number_prefixes);
        for (position, instance) in configuration.instances.iter().enumerate() {
            let versions = Versions::read(survey, instance)?;
            if position == 0 {
                default_version = versions.label(&versions.last);
            }
            for name in &versions.all {
                let Some((mount, folder)) = versions.mount(survey, position, instance, name) else { continue };
                let released = Some(name.as_str()).filter(|name| *name != CURRENT);
                let sidebars = Sidebars::read(survey, instance, released, &mount.folder);
                let languages = with_translations(mount, folder, &instance.translations(name), &configuration.locales);
                for (mount, _) in languages.iter().filter(|(mount, _)| survey.tree.has_under(&mount.folder)) {
                    sidebars.add_to(&mut menu, survey, mount);
                }
                mounted.extend(languages);
            }
        }
        let (mounts, folders): (Vec<_>, Vec<_>) = mounted.into_iter().unzip();
        let Configuration { instances, trailing_slash, main_language, site_url, base_path, anchors, .. } =
            configuration;
        Ok(Layout {
            mounts: mounts.into_iter().enumerate().map(|(part, mount)| Mount { part, ..mount }).collect(),
            dialect: Dialect::Mdx,
            mounts_name_editions: true,
            menu,
            anchors,
            default_version,
            main_language,
            site_url,
            base_path,
            ..Layout::new(Generator::Docusaurus, survey.folder, Site { instances, folders, trailing_slash })
        })
    }
}

/// An instance's versions, by the names that Docusaurus gives them.
struct Versions {
    /// The current one, and then the released ones, newest first.
    all: Vec<String>,
    built: Vec<String>,
    /// The one that is served without its name.
    last: String,
    /// A site may keep its newest release as its current pages, and copy them only when it is built.
    current_is_newest: bool,
}

impl Versions {
    fn read(survey: &Survey<'_>, instance: &Instance) -> Result<Self, IngestError> {
        let file = survey.path(&instance.own("versions.json"));
        let mut all = vec![CURRENT.to_owned()];
        if survey.tree.has(&file) {
            let released: Vec<Version> = serde_json::from_value(survey.data(&file)?).map_err(|error| {
                IngestError::in_file(&file)(format!("it must be a list of names in quotes ({error})"))
            })?;
            all.extend(released.iter().map(Version::to_string));
        }
        let current_is_newest =
            all.get(1).is_some_and(|newest| !survey.tree.has_under(&released_folder(survey, instance, newest)));
        let built: Vec<_> = all.iter().filter(|name| instance.builds(name)).cloned().collect();
        let newest = built.iter().find(|name| *name != CURRENT).map_or(CURRENT, String::as_str);
        let last = instance.last_version.as_deref().unwrap_or(newest).to_owned();
        Ok(Self { all, built, last, current_is_newest })
    }

    /// The version that readers ask for.
    fn label(&self, name: &str) -> Option<Version> {
        match (name, self.all.get(1)) {
            (_, None) => None,
            (CURRENT, Some(newest)) if self.current_is_newest => newest.parse().ok(),
            (CURRENT, _) => "next".parse().ok(),
            _ => name.parse().ok(),
        }
    }

    fn mount(&self, survey: &Survey<'_>, position: usize, instance: &Instance, name: &str) -> Option<(Mount, Folder)> {
        let folder = if name == CURRENT { instance.folder.clone()? } else { released_folder(survey, instance, name) };
        let newest =
            self.all.get(1).filter(|newest| self.current_is_newest && name == CURRENT && **newest == self.last);
        let is_last = name == self.last || newest.is_some();
        let usual_path = if is_last {
            ""
        } else if name == CURRENT {
            "next"
        } else {
            name
        };
        let version_path = instance.version_paths.get(name).map_or(usual_path, String::as_str);
        let mut mount = Mount { route_prefix: format!("{}/{version_path}/", instance.route), ..Mount::at(folder) };
        if position == 0 {
            mount.version = self.label(name);
        } else {
            // A project has one set of versions, so a further instance's stand in its pages' paths.
            let label = self.label(name).filter(|_| !is_last).map(|label| format!("{label}/"));
            mount.path_prefix = format!("{}/{}", instance.id, label.unwrap_or_default());
        }
        let is_built = self.built.iter().any(|built| built == name || Some(built) == newest);
        let hidden = if !is_built {
            Some(Role::InHiddenEdition("the site does not build its version"))
        } else if instance.unindexed_versions.iter().any(|unindexed| unindexed == name) {
            Some(Role::InHiddenEdition("its version is marked `noindex`"))
        } else {
            None
        };
        Some((mount, Folder { instance: position, hidden, original: None, replacements: None }))
    }
}

fn released_folder(survey: &Survey<'_>, instance: &Instance, version: &str) -> String {
    survey.path(&instance.own(&format!("versioned_docs/version-{version}/")))
}

/// `inside` is the way from a locale's folder to this one's translations.
fn with_translations(mount: Mount, mut folder: Folder, inside: &str, locales: &[Locale]) -> Vec<(Mount, Folder)> {
    let mut mounted = Vec::new();
    for locale in locales {
        let translations = format!("{}{inside}", locale.folder);
        if locale.is_main && locale.is_built {
            folder.replacements = Some(translations.clone());
        }
        let language: Option<Language> = (!locale.is_main).then(|| locale.language.clone());
        let route_prefix = format!("{}{}", locale.route, mount.route_prefix);
        let hidden = folder.hidden.or((!locale.is_built).then_some(LANGUAGE_NOT_BUILT));
        mounted.push((
            Mount { folder: translations, language, route_prefix, ..mount.clone() },
            Folder { instance: folder.instance, hidden, original: Some(mount.folder.clone()), replacements: None },
        ));
    }
    let route_prefix =
        locales.iter().find(|locale| locale.is_main).map(|main| format!("{}{}", main.route, mount.route_prefix));
    mounted.insert(0, (Mount { route_prefix: route_prefix.unwrap_or(mount.route_prefix.clone()), ..mount }, folder));
    mounted
}

impl Site {
    fn parts_of(&self, entry: Entry<'_>) -> Option<(&Folder, &Instance)> {
        let folder = self.folders.get(entry.mount.part)?;
        Some((folder, self.instances.get(folder.instance)?))
    }
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        let Some((folder, instance)) = self.parts_of(entry) else { return Role::Other };
        let has = |other: &String| entry.tree.has(&format!("{other}{}", entry.inside));
        if instance.excluded.covers(entry.inside) {
            return if entry.names().any(|name| name.starts_with('_')) { FRAGMENT } else { EXCLUDED };
        }
        let role = match entry.extension() {
            "md" | "mdx" if !instance.included.takes(entry.inside) => EXCLUDED,
            "md" | "mdx" if folder.original.as_ref().is_some_and(|original| !has(original)) => {
                Role::LeftOut("it translates a page that the site does not have")
            }
            "md" | "mdx" if folder.replacements.as_ref().is_some_and(has) => {
                Role::LeftOut("the site shows its copy in the main language's folder of translations")
            }
            "md" | "mdx" => Role::Page(Format::Markdown),
            _ => entry.api_or_other(),
        };
        match (role, folder.hidden) {
            (Role::Page(_), Some(hidden)) => hidden,
            (Role::Other, Some(_)) => EXCLUDED,
            _ => role,
        }
    }

    fn restrict_by_content(&self, _entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let is_unindexed = page.text.contains("noindex")
            && lines(page.text).any(|line| line.kind == Kind::Prose && NO_INDEX.is_match(line.text));
        page.restriction.unindexed_if(is_unindexed);
        Ok(())
    }

    fn stands_for_folder(&self, entry: Entry<'_>) -> bool {
        routes::stands_for_folder(entry.stem())
    }

    fn name_in_menu(&self, entry: Entry<'_>, front_matter: &FrontMatter) -> String {
        let drops = self.parts_of(entry).is_some_and(|(_, instance)| instance.drops_number_prefixes);
        format!("{}{}", entry.mount.folder, routes::id(entry.stem(), front_matter, drops))
    }

    fn route(&self, entry: Entry<'_>, front_matter: &FrontMatter, _title: &str) -> Option<String> {
        let (_, instance) = self.parts_of(entry)?;
        let slug = routes::slug(entry.stem(), front_matter, instance.drops_number_prefixes)?;
        let route = format!("{}{slug}", entry.mount.route_prefix);
        Some(self.trailing_slash.map_or(route.clone(), |has_slash| with_trailing_slash(&route, has_slash)))
    }
}
