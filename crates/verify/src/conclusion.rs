//! The end of a run: what was observed becomes a report, and the evidence loses its secrets.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use scopewell_egress::without_secrets;
use scopewell_mcp::Section;
use scopewell_page::invisible::reveal;
use url::Url;

use crate::evidence::Evidence;
use crate::report::{Covered, Outcome, Report};
use crate::run::Run;
use crate::signing::digest;
use crate::wire::era_name;

impl Run<'_> {
    pub(crate) fn finish(self, plan_text: &str, started: Timestamp) -> Result<Evidence, String> {
        let clean = |text: &str| reveal(&self.wire.without_secrets(text)).replace(['\n', '\r'], " ");
        let tools_not_called = self.not_called(Section::Tools).into_iter().map(clean).collect();
        let Self { plan, workplace, ref wire, observed, catalogue, eras, .. } = self;
        let mut digests = BTreeMap::from([("plan".to_owned(), digest(plan_text))]);
        digests.extend((!eras.is_empty()).then(|| ("catalogue".to_owned(), catalogue.digest())));
        for file in &plan.policy {
            let bytes = std::fs::read(workplace.folder.join(file))
                .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
            digests.insert(format!("policy {}", file.display()), digest(bytes));
        }
        let (gates, checks) = observed.conclude(&plan.accepted, clean);
        let (lines, requests) = {
            let journal = &mut *wire.journal.lock();
            (std::mem::take(&mut journal.lines), journal.requests)
        };
        let report = Report {
            passed: gates.iter().all(|gate| !gate.outcome.holds_a_gate())
                && checks.iter().all(|check| check.counted() != Outcome::Fail),
            server: without_secrets(&plan.url),
            started,
            ended: Timestamp::now(),
            eras: eras.into_iter().map(era_name).collect(),
            lapsed_risks: plan.accepted.iter().filter(|risk| risk.has_lapsed()).cloned().collect(),
            tools_not_called,
            covered: Covered {
                identities: plan.identities.keys().map(|name| clean(name)).collect(),
                objects: plan.objects().map(|object| clean(&object.name)).collect(),
                calls: BTreeSet::from_iter(plan.calls().map(|call| clean(&call.name))).into_iter().collect(),
            },
            untested: plan.untested.iter().map(|(name, reason)| (clean(name), clean(reason))).collect(),
            requests,
            digests,
            gates,
            checks,
        };
        Ok(Evidence {
            report,
            exchanges: lines.iter().map(|line| wire.without_secrets(&line.to_string())).collect(),
            plan: wire.without_secrets(&for_evidence(plan_text)),
            lock: wire.without_secrets(&catalogue.to_lock()),
        })
    }
}

/// A command's arguments, a URL's query and a comment may each hold a secret that no pattern would find.
fn for_evidence(plan: &str) -> String {
    fn cut(key: &str, value: &mut toml::Value) {
        match (key, value) {
            ("command" | "token_command" | "change", toml::Value::String(line)) => {
                *line = format!("{} …", line.trim_start().split([' ', '\t', '\n', '=']).next().unwrap_or_default());
            }
            ("url", toml::Value::String(text)) => Url::parse(text).iter().for_each(|url| *text = without_secrets(url)),
            (_, toml::Value::Table(fields)) => fields.iter_mut().for_each(|(key, value)| cut(key, value)),
            (_, toml::Value::Array(items)) => items.iter_mut().for_each(|item| cut("", item)),
            _ => {}
        }
    }
    let mut plan = toml::Value::Table(plan.parse().unwrap_or_default());
    cut("", &mut plan);
    toml::to_string(&plan).unwrap_or_default()
}
