//! What the gateway tells the launcher and init.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use scopewell_problem::Problem;
use serde::{Deserialize, Serialize};

use super::step::Step;
use super::view::View;

/// It is not an argument, since it holds secrets and anyone can read a command line.
pub(super) const PLAN_VARIABLE: &str = "SCOPEWELL_SANDBOX_PLAN";
/// On the sandbox's own loopback. It is fixed, so that a command line can name it.
pub(super) const PROXY_ADDRESS: &str = "127.0.0.1:3128";
/// This is the running binary even after an upgrade has replaced its file.
const OWN_BINARY: &str = "/proc/self/exe";

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    /// The id of the process that the sandbox ends with.
    pub(super) gateway: u32,
    pub(super) view: View,
    pub(super) hosts: Vec<String>,
    pub(super) folder: PathBuf,
    /// For the server alone. One such as `LD_PRELOAD` would otherwise act on the launcher, which is not confined.
    pub(super) environment: BTreeMap<String, String>,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Launcher,
    Init,
}

impl Plan {
    pub(super) fn to_variable(&self) -> Result<(String, String), Problem> {
        let text = serde_json::to_string(self)
            .map_err(|_| Problem::new("a path that the sandbox needs is not UTF-8", "rename it"))?;
        Ok((PLAN_VARIABLE.to_owned(), text))
    }

    pub(super) fn from_variable() -> io::Result<Self> {
        serde_json::from_str(&std::env::var(PLAN_VARIABLE).step("read its plan")?).step("read its plan")
    }
}

impl Role {
    pub(super) fn named(word: &OsStr) -> Option<Self> {
        [Self::Launcher, Self::Init].into_iter().find(|role| word == role.argument())
    }

    /// The server's command follows these. With none, the sandbox is only set up.
    pub(super) fn words(self) -> [&'static str; 2] {
        [OWN_BINARY, self.argument()]
    }

    #[expect(clippy::disallowed_methods, reason = "this starts only Scopewell's own binary")]
    pub(super) fn command(self) -> Command {
        let mut command = Command::new(OWN_BINARY);
        command.arg(self.argument());
        command
    }

    fn argument(self) -> &'static str {
        match self {
            Self::Launcher => "--scopewell-sandbox-launcher",
            Self::Init => "--scopewell-sandbox-init",
        }
    }
}
