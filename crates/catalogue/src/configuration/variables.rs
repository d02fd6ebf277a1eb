//! `${NAME}` and its kin, as the clients expand them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::text::quoted;

/// Followed by an input's id, it names the variable that answers in a person's place.
const INPUT_PREFIX: &str = "SCOPEWELL_INPUT_";

crate::patterns! {
    REFERENCE = r"\$\{([^{}]*)\}";
    GEMINI_REFERENCE = r"\$\{([^{}]*)\}|\$([A-Z_][A-Z0-9_]*)\b";
    OPENCODE_REFERENCE = r"\{((?:env|file):[^{}]*)\}";
    VARIABLE = r"(?s)\A(?:env:)?([A-Za-z_]\w*)(?::-(.*))?\z";
}

/// How a client writes a reference to a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Codex and Claude Desktop expand nothing, and pass on few of their own variables.
    Literal,
    /// `${NAME}`
    Usual,
    /// `$NAME` too
    Gemini,
    /// `{env:NAME}`
    Opencode,
}

/// Expands one entry, and remembers what that took from this process's environment.
pub(super) struct Variables<'a> {
    pub(super) workspace: &'a Path,
    input_defaults: &'a BTreeMap<&'a str, &'a str>,
    pub(super) dialect: Dialect,
    /// What the entry sets for its command, which may expand a reference to one itself, as `mcp-remote` does.
    pub(super) own_names: Vec<String>,
    /// Names and values.
    pub(super) used: BTreeMap<String, String>,
    /// Inputs and their defaults, which a person must be shown since they are not in the entry.
    pub(super) used_defaults: BTreeMap<String, String>,
}

impl<'a> Variables<'a> {
    pub(super) fn new(workspace: &'a Path, input_defaults: &'a BTreeMap<&'a str, &'a str>, dialect: Dialect) -> Self {
        Self {
            workspace,
            input_defaults,
            dialect,
            own_names: Vec::new(),
            used: BTreeMap::new(),
            used_defaults: BTreeMap::new(),
        }
    }

    /// Once only, so that a value is never read as a reference.
    pub(super) fn expand(&mut self, text: &str) -> Result<String, String> {
        let references = match self.dialect {
            Dialect::Literal => return Ok(text.to_owned()),
            Dialect::Usual => &REFERENCE,
            Dialect::Gemini => &GEMINI_REFERENCE,
            Dialect::Opencode => &OPENCODE_REFERENCE,
        };
        let mut literals = references.split(text);
        let mut expanded = literals.next().unwrap_or_default().to_owned();
        for (reference, literal) in references.captures_iter(text).zip(literals) {
            expanded += &self.value_of(reference.extract::<1>().1[0])?;
            expanded += literal;
        }
        Ok(expanded)
    }

    /// A relative path starts at the workspace.
    pub(super) fn path(&mut self, text: &str) -> Result<PathBuf, String> {
        Ok(self.workspace.join(with_home(self.expand(text)?)))
    }

    pub(super) fn optional(&mut self, name: &str) -> Option<String> {
        let value = std::env::var(name).ok()?;
        self.used.insert(name.to_owned(), value.clone());
        Some(value)
    }

    pub(super) fn required(&mut self, name: &str) -> Result<String, String> {
        self.optional(name).ok_or_else(|| {
            // People put the token itself where its variable's name belongs.
            if VARIABLE.is_match(name) && name == name.to_uppercase() {
                format!("it needs the variable {name}, which is not set")
            } else {
                "it needs a variable that is not set".to_owned()
            }
        })
    }

    fn value_of(&mut self, reference: &str) -> Result<String, String> {
        let workspace = self.workspace;
        match reference {
            "workspaceFolder" | "workspaceRoot" | "cwd" | "CLAUDE_PROJECT_DIR" | "CLAUDE_PLUGIN_ROOT" => {
                return Ok(workspace.display().to_string());
            }
            "workspaceFolderBasename" => return Ok(workspace.file_name().unwrap_or_default().display().to_string()),
            "userHome" => return Ok(with_home("~".to_owned())),
            "pathSeparator" | "/" => return Ok("/".to_owned()),
            _ => {}
        }
        if let Some(id) = reference.strip_prefix("input:") {
            return self.input(id);
        }
        let Some((default, name)) = VARIABLE.captures(reference).and_then(|found| Some((found.get(2), found.get(1)?)))
        else {
            let kind = reference.split(':').next().unwrap_or_default();
            return Err(format!("only its client can expand ${{{:.40}…}}", quoted(kind)));
        };
        let name = name.as_str();
        match (self.optional(name), default) {
            (Some(value), Some(default)) if value.is_empty() => Ok(default.as_str().to_owned()),
            (Some(value), _) => Ok(value),
            (None, Some(default)) => Ok(default.as_str().to_owned()),
            (None, None) if self.own_names.iter().any(|own| own == name) => Ok(format!("${{{name}}}")),
            (None, None) => Err(format!("it needs the variable {}, which is not set", quoted(name))),
        }
    }

    fn input(&mut self, id: &str) -> Result<String, String> {
        let name =
            INPUT_PREFIX.to_owned() + &id.replace(|next: char| !next.is_ascii_alphanumeric(), "_").to_uppercase();
        if let Some(answer) = self.optional(&name) {
            return Ok(answer);
        }
        let default = self.input_defaults.get(id);
        let default = default.ok_or_else(|| format!("its client would ask for {}; set {name}", quoted(id)))?;
        self.used_defaults.insert(id.to_owned(), (*default).to_owned());
        Ok((*default).to_owned())
    }
}

pub(crate) fn with_home(path: String) -> String {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    match rest.zip(std::env::home_dir()) {
        Some((rest, home)) => format!("{}{rest}", home.display()),
        None => path,
    }
}
