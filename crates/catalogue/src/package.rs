//! The packages and images that a command fetches and runs.

mod runners;

use std::fmt;

pub(crate) use runners::specifiers_in;
use serde::{Deserialize, Serialize};

crate::patterns! {
    NPM = r"\A(?:npm:)?(@?[^@]+)(?:@(.+))?\z";
    PYPI = r"\A([\w.-]+)(?:\[[^\]]*\])?\s*(?:(?:===?|@)?\s*(.+))?\z";
    IMAGE = r"\A([^@]+?)(?::([^:/@]+(?:@.+)?)|@(.+))?\z";
    REPOSITORY = r"\A(?:git[+:@]|github:|gitlab:|bitbucket:|https?:)|\A[\w.-]+/[\w.-]+(?:#|\z)";
    REVISION = r"\A(.+/[^/@#]+)[@#]([^@#]+)(?:#.*)?\z";
    COMMIT_OR_DIGEST = r"\A[[:xdigit:]]{40}\z|sha256:[[:xdigit:]]{64}\z";
    THREE_NUMBERS = r"\A[=v]?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?\z";
    PYTHON_VERSION = r"\Av?\d[\w.!+-]*\z";
}

/// Where a package comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Registry {
    Npm,
    Pypi,
    Container,
}

/// A package as a command names it. No registry is asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Package {
    pub(crate) registry: Registry,
    pub(crate) name: String,
    /// As it was written, so it may be a range or a tag.
    pub(crate) version: Option<String>,
}

impl Package {
    pub(crate) fn all_in(command: &[String]) -> Vec<Self> {
        specifiers_in(command).iter().map(|(registry, specifier)| Self::parse(*registry, specifier)).collect()
    }

    fn parse(registry: Registry, specifier: &str) -> Self {
        let pattern = match registry {
            Registry::Container => &IMAGE,
            _ if REPOSITORY.is_match(specifier) => &REVISION,
            Registry::Npm => &NPM,
            Registry::Pypi => &PYPI,
        };
        let found = pattern.captures(specifier);
        let part = |number| Some(found.as_ref()?.get(number)?.as_str().to_owned());
        Self { registry, name: part(1).unwrap_or_else(|| specifier.to_owned()), version: part(2).or_else(|| part(3)) }
    }

    /// Whether it names one release. To npm and in an image's tag, `1.2` means the newest 1.2.x.
    pub(crate) fn is_fixed(&self) -> bool {
        let Some(version) = &self.version else { return false };
        let is_release = match self.registry {
            Registry::Pypi if !REPOSITORY.is_match(&self.name) => PYTHON_VERSION.is_match(version),
            _ => THREE_NUMBERS.is_match(version),
        };
        is_release || COMMIT_OR_DIGEST.is_match(version)
    }
}

impl fmt::Display for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            Some(version) => write!(formatter, "{} at {version}", self.name),
            None => write!(formatter, "{} with no version", self.name),
        }
    }
}
