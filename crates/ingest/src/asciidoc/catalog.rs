//! An Antora site's components, and the files and addresses that its resource ids stand for.

use scopewell_page::{Origin, paths};

use super::attributes::Attributes;
use crate::front_matter::FrontMatter;
use crate::scanning::group;

const ROOT: &str = "ROOT";

scopewell_page::patterns! {
    /// `version@component:module:family$path`, of which only the path is needed.
    RESOURCE_ID = r"\A(?:([^@:$]+)@)?(?:(?:([^@:$]+):)?([^@:$]*):)?(?:([^@:$]+)\$)?([^@:$]+)\z";
}

pub(crate) struct Catalog {
    pub(crate) components: Vec<Component>,
    pub(crate) url_style: UrlStyle,
}

/// One `antora.yml`. Several may give their files to the same version of a component.
pub(crate) struct Component {
    /// Its folder of modules.
    pub(crate) folder: String,
    pub(crate) name: String,
    /// Empty if it has none.
    pub(crate) version: String,
    /// What stands for the version in an address.
    pub(crate) version_segment: String,
    pub(crate) is_latest: bool,
    pub(crate) attributes: Attributes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UrlStyle {
    WithExtension,
    WithoutExtension,
    Folders,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Page,
    Partial,
    Example,
    Image,
    Attachment,
}

/// Each family's name and folders. A folder inside another comes first.
const FAMILIES: [(Family, &str, &[&str]); 5] = [
    (Family::Partial, "partial", &["partials/", "pages/_partials/"]),
    (Family::Page, "page", &["pages/"]),
    (Family::Example, "example", &["examples/"]),
    (Family::Image, "image", &["images/", "assets/images/"]),
    (Family::Attachment, "attachment", &["attachments/", "assets/attachments/"]),
];

/// A place in the site, whether or not a file is there.
pub(crate) struct Resource<'c> {
    pub(crate) component: &'c Component,
    pub(crate) module: String,
    /// A file of navigation has none.
    pub(crate) family: Option<Family>,
    pub(crate) path: String,
}

impl Catalog {
    pub(crate) fn resource_at(&self, file: &str) -> Option<Resource<'_>> {
        let around = self.components.iter().filter(|component| file.starts_with(&component.folder));
        let component = around.max_by_key(|component| component.folder.len())?;
        let (module, inside) = file.strip_prefix(&component.folder)?.split_once('/')?;
        let in_family = FAMILIES.iter().find_map(|(family, _, folders)| {
            Some((Some(*family), folders.iter().find_map(|folder| inside.strip_prefix(folder))?))
        });
        let (family, path) = in_family.unwrap_or((None, inside));
        Some(Resource { component, module: module.to_owned(), family, path: path.to_owned() })
    }

    /// What an id means in `file`. It is of the family `usual` unless it names one.
    pub(crate) fn resolve(&self, id: &str, file: &str, usual: Family) -> Option<Resource<'_>> {
        let (own, found) = (self.resource_at(file)?, RESOURCE_ID.captures(id)?);
        let [version, name, module, family, path] = [1, 2, 3, 4, 5].map(|number| group(&found, number));
        let component = self.components.iter().find(|component| {
            let has_version = match version {
                "" if name.is_empty() => component.version == own.component.version,
                "" => component.is_latest,
                "_" => component.version.is_empty(),
                version => component.version == version,
            };
            has_version && component.name == if name.is_empty() { &own.component.name } else { name }
        })?;
        let module = match module {
            "" if name.is_empty() => &own.module,
            "" => ROOT,
            module => module,
        };
        let family = match family {
            "" => usual,
            family => FAMILIES.iter().find(|(_, name, _)| *name == family)?.0,
        };
        let path = paths::join(if path.starts_with("./") { paths::split(&own.path).0 } else { "" }, path)?;
        Some(Resource { component, module: module.to_owned(), family: Some(family), path })
    }

    /// The places that a page in `file` used to have.
    pub(crate) fn aliases(&self, front_matter: &FrontMatter, file: &str) -> Vec<Resource<'_>> {
        let written = front_matter.text("page-aliases").unwrap_or_default();
        let ids = written.split(',').map(str::trim).filter(|id| !id.is_empty()).take(Origin::MAX_ALIASES);
        ids.filter_map(|id| self.resolve(&format!("{}.adoc", id.trim_end_matches(".adoc")), file, Family::Page))
            .collect()
    }

    /// The files that could be at a place.
    pub(crate) fn files_at(&self, resource: &Resource<'_>) -> Vec<String> {
        let Resource { component, module, family, path } = resource;
        let parts =
            self.components.iter().filter(|part| part.name == component.name && part.version == component.version);
        let folders =
            FAMILIES.iter().find(|(known, ..)| Some(*known) == *family).map_or(&[][..], |(.., folders)| folders);
        parts
            .flat_map(|part| folders.iter().map(move |folder| format!("{}{module}/{folder}{path}", part.folder)))
            .collect()
    }

    /// A target with no mark of an id is a path from the file, and must stay in its component.
    pub(super) fn included_files(&self, target: &str, file: &str) -> Vec<String> {
        let resource = if target.contains(['$', ':', '@']) {
            self.resolve(target, file, Family::Page)
        } else {
            let own = self.resource_at(file).map(|own| &own.component.folder);
            let beside = paths::join(paths::split(file).0, target).and_then(|beside| self.resource_at(&beside));
            beside.filter(|beside| Some(&beside.component.folder) == own)
        };
        resource.map(|resource| self.files_at(&resource)).unwrap_or_default()
    }

    /// The path of its address, from the site's own.
    pub(crate) fn route(&self, resource: &Resource<'_>) -> Option<String> {
        let Resource { component, module, family, path } = resource;
        let stem = paths::without_extension(path);
        let last = match ((*family)?, self.url_style, paths::split(stem)) {
            (Family::Page, UrlStyle::WithExtension, _) => format!("{stem}.html"),
            (Family::Page, _, (folder, "index")) => folder.to_owned(),
            (Family::Page, UrlStyle::WithoutExtension, _) => stem.to_owned(),
            (Family::Page, UrlStyle::Folders, _) => format!("{stem}/"),
            (Family::Image, ..) => format!("_images/{path}"),
            (Family::Attachment, ..) => format!("_attachments/{path}"),
            (Family::Partial | Family::Example, ..) => return None,
        };
        let folders = [&component.name, &component.version_segment, module].into_iter();
        let folders = folders.filter(|name| !name.is_empty() && *name != ROOT);
        Some(folders.map(|name| format!("{name}/")).chain([last]).collect())
    }

    pub(super) fn attributes_of(&self, file: &str) -> Option<Attributes> {
        let Resource { component, module, path, .. } = self.resource_at(file)?;
        let mut attributes = component.attributes.clone();
        let is_folder = self.url_style == UrlStyle::Folders && paths::split(&path).1 != "index.adoc";
        let attachments = "../".repeat(path.matches('/').count() + usize::from(is_folder)) + "_attachments";
        for (name, value) in [
            ("attachmentsdir", attachments.as_str()),
            ("docfilesuffix", ".adoc"),
            ("docname", paths::without_extension(&path)),
            ("examplesdir", "example$"),
            // An image is named by its id.
            ("imagesdir", ""),
            ("page-module", &module),
            ("page-relative-src-path", &path),
            ("partialsdir", "partial$"),
        ] {
            attributes.lock(name, value);
        }
        Some(attributes)
    }
}

impl Resource<'_> {
    /// Whether Antora keeps it from the site, though pages may include it.
    pub(crate) fn is_hidden(&self) -> bool {
        self.path.split('/').any(|name| name.starts_with('_'))
    }
}
