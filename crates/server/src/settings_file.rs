//! Reading a file that an operator writes.

use std::path::Path;

use scopewell_guard::UpstreamConfig;
use scopewell_problem::Problem;
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Clone, Copy)]
pub(crate) struct SettingsFile<'a> {
    pub(crate) path: &'a Path,
    kind: &'a str,
    /// The page that describes it.
    manual: &'a str,
}

/// Any such file. `manual` is the page that describes it.
pub fn read_toml<T: DeserializeOwned>(path: &Path, kind: &str, manual: &str) -> Result<T, Problem> {
    let file = SettingsFile { path, kind, manual };
    file.parse(&file.text()?)
}

/// The policy of a server that is guarded on its own.
pub fn read_policy(path: &Path) -> Result<UpstreamConfig, Problem> {
    read_policy_from(path, &SettingsFile::policy(path).text()?).map(|(policy, _)| policy)
}

/// With the settings in it that need a restart.
pub(crate) fn read_policy_from(path: &Path, text: &str) -> Result<(UpstreamConfig, Value), Problem> {
    let file = SettingsFile::policy(path);
    let (mut policy, mut written): (UpstreamConfig, Value) = (file.parse(text)?, file.parse(text)?);
    policy.take_policy_from(&mut written);
    Ok((policy, written))
}

impl<'a> SettingsFile<'a> {
    pub(crate) fn configuration(path: &'a Path) -> Self {
        Self { path, kind: "configuration", manual: "docs/configuration.md" }
    }

    pub(crate) fn policy(path: &'a Path) -> Self {
        Self { path, kind: "policy", manual: "docs/policy.md" }
    }

    pub(crate) fn text(self) -> Result<String, Problem> {
        std::fs::read_to_string(self.path).map_err(|error| {
            let cause = format!("cannot read the {} {}: {error}", self.kind, self.path.display());
            Problem::new(cause, "name a TOML file in UTF-8")
        })
    }

    /// Only the place of a fault is given, since the line may hold a secret that was put there by mistake.
    pub(crate) fn parse<T: DeserializeOwned>(self, text: &str) -> Result<T, Problem> {
        toml::from_str(text).map_err(|error: toml::de::Error| {
            let line =
                error.span().and_then(|span| text.get(..span.start)).unwrap_or_default().matches('\n').count() + 1;
            let cause = if error.message().contains("expected `env` or `file`") {
                "a secret is given as { env = \"NAME\" } or { file = \"PATH\" }"
            } else if error.message() == "invalid type: map, expected a sequence" {
                "a list is expected; a table that can be repeated has double brackets, as in [[source]]"
            } else {
                error.message()
            };
            self.wrong(&format!("at line {line}, {cause}"))
        })
    }

    pub(crate) fn wrong(self, cause: &str) -> Problem {
        Problem::new(
            format!("the {} {} is wrong: {cause}", self.kind, self.path.display()),
            format!("correct that; {} lists every key", self.manual),
        )
    }
}
