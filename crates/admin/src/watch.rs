//! Publishes a folder again when it, its site's configuration or a file that it includes changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use scopewell_ingest::is_ignored;
use scopewell_problem::Problem;
use scopewell_store::Store;

use crate::publish::{PublishReport, Publisher};

/// An editor's save or a checkout is many events, so a publish waits until they pause, but not for ever.
const QUIET_TIME: Duration = Duration::from_millis(120);
const LONGEST_WAIT: Duration = Duration::from_millis(1000);

/// The changes to one folder.
pub struct FolderWatch {
    watcher: RecommendedWatcher,
    folder: PathBuf,
    changes: Receiver<()>,
    /// Files of configuration and included ones, which may lie outside the folder or have a name that begins with a dot.
    others: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl FolderWatch {
    /// Begins to note changes. Call it before the first publish, so that none is missed.
    pub fn begin(folder: &Path, store: &Store) -> Result<Self, Problem> {
        let unreadable = |source| scopewell_ingest::IngestError::Unreadable { folder: folder.to_owned(), source };
        let root = folder.canonicalize().map_err(unreadable)?;
        // The store's own writes would otherwise cause a publish, which writes to the store.
        let database = store.database_file().canonicalize().ok().map(PathBuf::into_os_string);
        let (sender, changes) = sync_channel(1);
        let others = Arc::<Mutex<BTreeSet<PathBuf>>>::default();
        let is_source = {
            let (root, others) = (root.clone(), Arc::clone(&others));
            move |path: &PathBuf| {
                let is_database = database
                    .as_ref()
                    .is_some_and(|own| path.as_os_str().as_encoded_bytes().starts_with(own.as_encoded_bytes()));
                let is_inside = path.strip_prefix(&root).is_ok_and(|inside| !inside.iter().any(is_ignored));
                (is_inside && !is_database) || path.ends_with("scopewell.toml") || others.lock().contains(path)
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
        Ok(Self { watcher, folder: root, changes, others })
    }

    /// Publishes after each change, on a thread of its own, for as long as the process lives. The warnings of the
    /// `first` publish are not repeated.
    pub fn follow(mut self, publisher: Publisher, store: Arc<Store>, first: PublishReport) {
        self.watch_others(&first.other_files);
        let mut known = first.warnings;
        std::thread::spawn(move || {
            while self.changes.recv().is_ok() {
                let first_change = Instant::now();
                while first_change.elapsed() < LONGEST_WAIT && self.changes.recv_timeout(QUIET_TIME).is_ok() {}
                self.watch_again();
                match publisher.follow_edit(&self.folder, &store) {
                    Ok(published) => {
                        self.watch_others(&published.other_files);
                        known.sort();
                        let fresh = published.warnings.iter().filter(|warning| known.binary_search(warning).is_err());
                        fresh.for_each(|warning| tracing::warn!("{warning}"));
                        known.clone_from(&published.warnings);
                        if published.versions.iter().any(|version| version.changed) {
                            tracing::info!("{published}");
                        }
                    }
                    Err(problem) => tracing::error!("{problem}\nhelp: {}", problem.help),
                }
            }
        });
    }

    /// An editor replaces a file when it saves, so each file's folder is watched.
    fn watch_others(&mut self, files: &[PathBuf]) {
        for file in files {
            let is_new = self.others.lock().insert(file.clone());
            if let Some(folder) = file.parent().filter(|folder| is_new && !folder.starts_with(&self.folder))
                && let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive)
            {
                tracing::warn!("changes to {} are not followed ({error})", file.display());
            }
        }
    }

    /// A build tool may delete the folder and make a new one, which the old watch would not see.
    fn watch_again(&mut self) {
        let mut reported = false;
        while let Err(error) = self.watcher.watch(&self.folder, RecursiveMode::Recursive) {
            if !std::mem::replace(&mut reported, true) {
                tracing::warn!("waiting for {} ({error}); the last pages stay live", self.folder.display());
            }
            std::thread::sleep(LONGEST_WAIT / 2);
        }
    }
}
