//! Each `antora.yml`, which makes its folder one version of a component.

use scopewell_page::paths;
use scopewell_scope::Version;
use serde_json::Value;

use super::playbook::{Playbook, attributes_in};
use crate::asciidoc::Component;
use crate::document::scalar;
use crate::error::IngestError;
use crate::generators::survey::{Survey, text_at};
use crate::tree::Tree;

const DESCRIPTOR: &str = "antora.yml";
const MAX_DESCRIPTORS: usize = 500;

scopewell_page::patterns! {
    NOT_THE_SITE = r"(?i)(?:\A|/)(?:examples?|tests?|testdata|fixtures?|templates?|samples?|vendor|third_party|build|target)/";
    NUMBERED = r"\Av?[0-9]+(?:\.|\z)";
}

pub(super) struct Descriptor {
    pub(super) folder: String,
    pub(super) name: String,
    /// Empty if it has none, or if it is the name of a branch that is not known.
    pub(super) version: String,
    is_prerelease: bool,
    pub(super) data: Value,
}

pub(super) fn is_descriptor(file: &str, tree: &Tree) -> bool {
    let (folder, name) = paths::split(file);
    name == DESCRIPTOR && tree.has_under(&format!("{folder}modules/"))
}

/// But for those of examples, tests and builds.
pub(super) fn descriptors_in<'t>(tree: &'t Tree, folder: &str) -> impl Iterator<Item = &'t str> {
    let is_wanted = move |file: &&str| {
        file.ends_with(DESCRIPTOR) && is_descriptor(file, tree) && !NOT_THE_SITE.is_match(file.split_at(folder.len()).1)
    };
    tree.under(folder).filter(is_wanted).take(MAX_DESCRIPTORS + 1)
}

impl Descriptor {
    pub(super) fn all(survey: &Survey<'_>) -> Result<Vec<Self>, IngestError> {
        let files: Vec<_> = descriptors_in(survey.tree, survey.folder).collect();
        match files.get(MAX_DESCRIPTORS) {
            _ if files.is_empty() => Err(IngestError::in_file(survey.path(DESCRIPTOR))(
                "it is missing, or has no folder `modules` beside it".to_owned(),
            )),
            Some(file) => {
                Err(IngestError::in_file(*file)(format!("the site has more than {MAX_DESCRIPTORS} of these")))
            }
            None => files.into_iter().map(|file| Self::read(survey, file)).collect(),
        }
    }

    fn read(survey: &Survey<'_>, file: &str) -> Result<Self, IngestError> {
        let data = survey.data(file)?;
        let fault = |cause: &str| IngestError::in_file(file)(cause.to_owned());
        let name = data.get("name").and_then(scalar).filter(|name| name.parse::<Version>().is_ok());
        let version = match data.get("version") {
            Some(Value::Null) => String::new(),
            Some(Value::String(version)) => version.clone(),
            // As JavaScript prints it, so 1.0 is 1.
            Some(Value::Number(number)) => number.as_f64().unwrap_or_default().to_string(),
            // It is the name of the branch or the tag, or is made from that.
            _ => survey.version.map(Version::to_string).unwrap_or_else(|| {
                survey.unknowns.moving(&survey.place_of(file, "version"), "version");
                String::new()
            }),
        };
        if !version.is_empty() {
            version.parse::<Version>().map_err(|error| fault(&format!("in `version`, {error}")))?;
        }
        if data.pointer("/ext/collector").is_some() {
            survey.unknowns.build_only(&survey.place_of(file, "collector"), "collector", "the collector");
        }
        Ok(Self {
            folder: paths::split(file).0.to_owned(),
            name: name.ok_or_else(|| fault("it needs a `name`, with no slash in it"))?,
            version,
            is_prerelease: !matches!(data.get("prerelease"), None | Some(Value::Null | Value::Bool(false))),
            data,
        })
    }

    pub(super) fn modules(&self) -> String {
        format!("{}modules/", self.folder)
    }

    /// The name of its version in a project.
    pub(super) fn label(&self) -> Version {
        self.version.parse().unwrap_or_else(|_| Version::latest())
    }

    /// Antora puts no version first, then those that are words, then those that are numbers.
    fn rank(&self) -> (bool, bool, Version) {
        (self.version.is_empty(), !NUMBERED.is_match(&self.version), self.label())
    }

    /// `all` are the site's descriptors.
    pub(super) fn component(&self, all: &[Self], playbook: &Playbook) -> Result<Component, IngestError> {
        let versions = || all.iter().filter(|other| other.name == self.name);
        let parts = || versions().filter(|part| part.version == self.version);
        let latest = versions().max_by_key(|other| (!other.is_prerelease, other.rank())).unwrap_or(self);
        let is_latest = latest.version == self.version;
        let is_newest = versions().all(|other| other.rank() <= self.rank());
        let symbolic = match playbook.text("urls", "latest_version_segment_strategy") {
            Some("redirect:from") => None,
            _ if self.version.is_empty() => None,
            _ if is_latest => playbook.text("urls", "latest_version_segment"),
            _ => playbook.text("urls", "latest_prerelease_version_segment").filter(|_| is_newest),
        };
        let version_segment = if self.version == "master" { "" } else { symbolic.unwrap_or(&self.version) };

        let mut attributes = playbook.attributes.clone();
        for part in parts() {
            let file = format!("{}{DESCRIPTOR}", part.folder);
            let own = attributes_in(&part.data).map_err(IngestError::in_file(&file))?;
            for (name, value) in own.filter(|(name, _)| !playbook.attributes.is_locked(name)) {
                attributes.configure(name, value).map_err(IngestError::in_file(&file))?;
            }
        }
        let field = |pointer| parts().find_map(|part| text_at(&part.data, pointer));
        let shown_version = match field("/prerelease") {
            Some(label) if label.starts_with(['-', '.']) => format!("{}{label}", self.version),
            Some(label) => format!("{} {label}", self.version).trim().to_owned(),
            None if self.version.is_empty() => "default".to_owned(),
            None => self.version.clone(),
        };
        attributes.lock("page-component-name", &self.name);
        attributes.lock("page-component-title", field("/title").unwrap_or(&self.name));
        attributes.lock("page-component-version", &self.version);
        attributes.lock("page-version", &self.version);
        attributes.lock("page-component-display-version", field("/display_version").unwrap_or(&shown_version));
        attributes.lock("page-component-latest-version", &latest.version);
        if is_latest {
            attributes.lock("page-component-version-is-latest", "");
        }
        Ok(Component {
            folder: self.modules(),
            name: self.name.clone(),
            version: self.version.clone(),
            version_segment: version_segment.to_owned(),
            is_latest,
            attributes,
        })
    }
}
