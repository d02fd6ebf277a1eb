//! Taking up a changed policy, when its file changes and on SIGHUP.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use scopewell_gate::Gate;
use scopewell_guard::{UpstreamConfig, Upstreams};
use scopewell_problem::Problem;
use scopewell_scope::Project;
use scopewell_store::Outcome;
use serde_json::Value;
use tokio::signal::unix::Signal;
use tokio::task::block_in_place;

use crate::config::Config;
use crate::node::Node;
use crate::settings_file::{SettingsFile, read_policy_from};

/// A change counts once two looks agree, so that a file is not read while it is being written.
const LOOKING_PERIOD: Duration = Duration::from_millis(500);

/// Where a node's policies are written.
#[derive(Clone)]
pub enum PolicyFile {
    Configuration(PathBuf),
    /// That of `guard --policy`.
    OfOne(Project, PathBuf),
}

struct Reloader {
    file: PolicyFile,
    gate: Arc<Gate>,
    upstreams: Arc<Upstreams>,
    /// All that the file first said besides its policies.
    fixed: Option<Value>,
}

impl PolicyFile {
    /// A pipe cannot be read again.
    pub fn can_be_reloaded(&self) -> bool {
        self.settings().path.is_file()
    }

    fn settings(&self) -> SettingsFile<'_> {
        match self {
            Self::Configuration(path) => SettingsFile::configuration(path),
            Self::OfOne(_, path) => SettingsFile::policy(path),
        }
    }

    /// The upstreams that `text` has, and all that it says besides their policies.
    fn parse(&self, text: &str) -> Result<(BTreeMap<Project, UpstreamConfig>, Value), Problem> {
        match self {
            Self::Configuration(path) => Config::parse(path, text).map(|(config, rest)| (config.upstreams, rest)),
            Self::OfOne(name, path) => {
                read_policy_from(path, text).map(|(policy, rest)| ([(name.clone(), policy)].into(), rest))
            }
        }
    }
}

impl Node {
    /// Logs the policies that are in force, and follows `file` from now on. With none, a hang-up does nothing.
    pub async fn follow_policy(&self, file: Option<PolicyFile>, hang_ups: Signal) {
        let upstreams = Arc::clone(&self.backends.upstreams);
        self.gate.record(upstreams.policy_events(Outcome::Allowed)).await;
        if let Some(file) = file.filter(PolicyFile::can_be_reloaded) {
            tokio::spawn(Reloader { file, gate: Arc::clone(&self.gate), upstreams, fixed: None }.run(hang_ups));
        }
    }
}

impl Reloader {
    async fn run(mut self, mut hang_ups: Signal) {
        let mut last_look = self.look();
        self.fixed = last_look.as_ref().ok().and_then(|text| Some(self.file.parse(text).ok()?.1));
        // It may have changed since it was read at the start.
        let mut taken = None;
        loop {
            let is_asked = tokio::select! {
                () = tokio::time::sleep(LOOKING_PERIOD) => false,
                Some(()) = hang_ups.recv() => true,
            };
            let look = self.look();
            if is_asked || (look == last_look && taken.as_ref() != Some(&look)) {
                self.reload(&look, is_asked).await;
                taken = Some(look.clone());
            }
            last_look = look;
        }
    }

    /// The file's text, or why there is none.
    fn look(&self) -> Result<String, String> {
        block_in_place(|| self.file.settings().text()).map_err(|problem| problem.message)
    }

    async fn reload(&self, look: &Result<String, String>, is_asked: bool) {
        let parsed = look.clone().and_then(|text| self.file.parse(&text).map_err(|problem| problem.message));
        let events = match parsed {
            Ok((configs, rest)) => {
                if self.fixed.as_ref() != Some(&rest) {
                    tracing::warn!(
                        "{} has changed outside `allow`, `deny` and `confirm_when_exposed`, and that needs a restart",
                        self.file.settings().path.display()
                    );
                }
                let changed = block_in_place(|| self.upstreams.reload(&configs));
                if is_asked && changed.is_empty() { self.upstreams.policy_events(Outcome::Allowed) } else { changed }
            }
            Err(cause) => {
                tracing::error!("{cause}. The earlier policy stays in force");
                self.upstreams.policy_events(Outcome::Error)
            }
        };
        self.gate.record(events).await;
    }
}
