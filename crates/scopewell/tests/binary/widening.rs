//! A publish fails closed: what stops it, what it lists, and what it leaves alone.

mod following;
mod group_folders;
mod moved_text;
mod reporting;
mod rules;
mod upgrading;
mod visibility;

use serde_json::Value;

use crate::harness::*;

const RULES: &str = "exclude = ['archive']\n\
    [[audience]]\npath = ['runbooks', 'legal']\ngroups = ['staff']\n\
    [[audience]]\npath = 'customers/a'\ngroups = ['a']\n";
const FAILOVER: &str = "# Failover\n\nPage the engineer on call, then drain the primary database and wait until its \
    replicas have caught up.\n\nPromote the replica in the other region with the marmalade password from the safe.\n";
const OTHER_WORDS: &str = "# Anew\n\nNothing here resembles any sentence that was published before today.\n";

const SITE: [(&str, &str); 6] = [
    ("site/scopewell.toml", RULES),
    ("site/start.md", "# Start\n\nInstall the client and sign in with your own account.\n"),
    ("site/runbooks/failover.md", FAILOVER),
    ("site/legal/contracts.md", "# Contracts\n\nEvery renewal is countersigned by the general counsel.\n"),
    ("site/customers/a/prices.md", "# Prices\n\nThe first customer pays eleven crowns for each seat.\n"),
    ("site/archive/plans.md", "# Plans\n\nThe zeppelin was cancelled after its second trial.\n"),
];
const PUBLISH: &str = "publish site --project p";

/// An installation that has published these files, which are in `site`.
fn published(files: &[(&str, &str)]) -> Installation {
    let installation = Installation::with(files);
    installation.run(PUBLISH);
    installation
}

/// Each widening in a report, as its kind and its page or rule.
fn widenings(report: &Value) -> Vec<String> {
    let describe = |widening: &Value| {
        let subject = widening["path"].as_str().or(widening["rule"].as_str()).unwrap_or_default();
        format!("{} {subject}", widening["kind"].as_str().unwrap()).trim_end().to_owned()
    };
    report["widened"].as_array().unwrap().iter().map(describe).collect()
}

impl Installation {
    fn rename(&self, from: &str, to: &str) {
        std::fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn delete(&self, path: &str) {
        succeed(self.program("rm").args(["-r", path]));
    }

    fn draft(&self, line: &str) -> String {
        self.run(&format!("{line} --draft"))["versions"][0]["deployment"].as_str().unwrap().to_owned()
    }

    /// The message of a command that must fail and leave every deployment as it was.
    #[track_caller]
    fn stop(&self, line: &str) -> String {
        let before = self.run("deployment list");
        let message = self.fail(line);
        assert_eq!(self.run("deployment list"), before);
        message
    }
}
