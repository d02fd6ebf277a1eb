//! Publishes a folder again when it changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use scopewell_ingest::{Warning, is_ignored};
use scopewell_store::Store;

use crate::log::report;
use crate::{Problem, Publisher};

/// An editor's save or a checkout is many events, so a publish waits until they pause, but not for ever.
const QUIET_TIME: Duration = Duration::from_millis(120);
const LONGEST_WAIT: Duration = Duration::from_millis(1000);

pub struct FolderWatch {
    watcher: RecommendedWatcher,
    folder: PathBuf,
    changes: Receiver<()>,
}

impl FolderWatch {
    /// Begins to note changes. Call it before the first publish, so that none is missed.
    pub fn begin(folder: &Path, store: &Store) -> Result<Self, Problem> {
        let unreadable = |source| scopewell_ingest::IngestError::Unreadable { folder: folder.to_owned(), source };
        let root = folder.canonicalize().map_err(unreadable)?;
        // The store's own writes would otherwise cause a publish, which writes to the store.
        let database = store.database_file().canonicalize().ok().map(PathBuf::into_os_string);
        let (sender, changes) = sync_channel(1);
        let is_source = {
            let root = root.clone();
            move |path: &PathBuf| {
                !database
                    .as_ref()
                    .is_some_and(|own| path.as_os_str().as_encoded_bytes().starts_with(own.as_encoded_bytes()))
                    && !path.strip_prefix(&root).is_ok_and(|inside| inside.iter().any(is_ignored))
            }
        };
        let on_event = move |event: notify::Result<notify::Event>| {
            // An error or an overflow may stand for any change.
            if event.map_or(true, |event| {
                event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(&is_source))
            }) {
                let _ = sender.try_send(());
            }
        };
        let watcher = RecommendedWatcher::new(on_event, notify::Config::default().with_follow_symlinks(false));
        let watcher = watcher.and_then(|mut watcher| watcher.watch(&root, RecursiveMode::Recursive).map(|()| watcher));
        let watcher = watcher.map_err(|error| {
            let help = "name a smaller folder, or use `scopewell publish` and then `scopewell serve` with no folder";
            Problem::new(format!("cannot watch {} for changes: {error}", folder.display()), help)
        })?;
        Ok(Self { watcher, folder: root, changes })
    }

    /// Publishes after each change, on a thread of its own, for as long as the process lives. The `known`
    /// warnings are not repeated.
    pub fn follow(mut self, publisher: Publisher, store: Arc<Store>, mut known: Vec<Warning>) {
        std::thread::spawn(move || {
            while self.changes.recv().is_ok() {
                let first_change = Instant::now();
                while first_change.elapsed() < LONGEST_WAIT && self.changes.recv_timeout(QUIET_TIME).is_ok() {}
                self.watch_again();
                match publisher.follow_edit(&self.folder, &store) {
                    Ok(published) => {
                        known.sort();
                        let fresh = published.warnings.iter().filter(|warning| known.binary_search(warning).is_err());
                        fresh.for_each(|warning| report(format_args!("warning: {warning}")));
                        known.clone_from(&published.warnings);
                        if published.versions.iter().any(|version| version.changed) {
                            report(published);
                        }
                    }
                    Err(problem) => {
                        report(format_args!("error: {problem}\nhelp: {}; the last pages stay live", problem.help))
                    }
                }
            }
        });
    }

    /// A build tool may delete the folder and make a new one, which the old watch would not see.
    fn watch_again(&mut self) {
        let mut reported = false;
        while let Err(error) = self.watcher.watch(&self.folder, RecursiveMode::Recursive) {
            if !std::mem::replace(&mut reported, true) {
                report(format_args!(
                    "warning: waiting for {} ({error}); the last pages stay live",
                    self.folder.display()
                ));
            }
            std::thread::sleep(LONGEST_WAIT / 2);
        }
    }
}
