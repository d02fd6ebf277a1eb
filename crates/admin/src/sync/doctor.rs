//! The doctor's check of each source in the configuration.

use jiff::Timestamp;
use scopewell_problem::{Diagnosis, Problem};
use scopewell_store::{Store, SyncKey};

use super::{SyncRecord, SyncState, SyncedSource};

/// It says how the last sync went, and contacts no source.
pub fn examine_sources(sources: &[SyncedSource], store: &Store) -> Result<Vec<Diagnosis>, Problem> {
    let mut found = Vec::new();
    for synced @ SyncedSource { key, .. } in sources {
        let SyncKey { project, source, .. } = key;
        let name = format!("source {source} of {project}");
        let live = synced.live(store)?;
        let Some(record) = SyncRecord::of(&store.sync_row(key)?, Some(&live), Timestamp::now()) else {
            found.push(Diagnosis::warning(
                name,
                "it has not been synced",
                "run `scopewell serve` or `scopewell source sync`",
            ));
            continue;
        };
        let last =
            record.succeeded.map_or("it is not in sync".to_owned(), |time| format!("it was in sync at {time:.0}"));
        let (problem, help) = (record.problem.unwrap_or_default(), record.help.unwrap_or_default());
        found.push(match record.state {
            SyncState::Starting => Diagnosis::warning(name, "its first sync has not ended", "look again shortly"),
            SyncState::Synced if let Some(first) = record.warnings.first() => {
                let help = format!("`scopewell source sync {source} --project {project} --dry-run` lists them all");
                Diagnosis::warning(name, format!("{last}, with warnings such as: {first}"), &help)
            }
            SyncState::Synced => {
                let commit = live.commit.map(|commit| format!(", at commit {commit:.12}")).unwrap_or_default();
                Diagnosis::of(name, Ok(format!("{last}{commit}; pages: {}", live.pages)))
            }
            SyncState::Overridden => Diagnosis::warning(name, problem, &help),
            SyncState::Failed | SyncState::Stopped | SyncState::Overdue => {
                Diagnosis::of(name, Err(Problem::new(format!("{last}; {problem}"), help)))
            }
        });
    }
    Ok(found)
}
