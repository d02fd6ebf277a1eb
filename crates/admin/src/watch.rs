//! Publishes a folder again when it, its site's configuration or a file that it includes changes.

mod dependencies;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use scopewell_ingest::Lookout;
use scopewell_problem::Problem;
use scopewell_store::Store;

use self::dependencies::Dependencies;
use crate::publish::{PublishReport, Publisher};

/// An editor's save or a checkout is many events, so a publish waits until they pause, but not for ever.
const QUIET_TIME: Duration = Duration::from_millis(120);
const LONGEST_WAIT: Duration = Duration::from_millis(1000);

/// The changes to one folder, and to what its pages rest on.
pub struct FolderWatch {
    watches: Arc<Mutex<Watches>>,
    /// Apart from the watches, since beginning one waits for the thread that asks about these.
    dependencies: Arc<Dependencies>,
    changes: Receiver<()>,
}

struct Watches {
    watcher: RecommendedWatcher,
    /// The folders outside the served one, some of which may not exist.
    outer: BTreeSet<PathBuf>,
}

impl FolderWatch {
    /// Begins to note changes. Call it before the first publish, so that none is missed.
    pub fn begin(folder: &Path, store: &Store) -> Result<Self, Problem> {
        let unreadable = |source| scopewell_ingest::IngestError::Unreadable { folder: folder.to_owned(), source };
        let root = folder.canonicalize().map_err(unreadable)?;
        let dependencies = Arc::new(Dependencies::new(root.clone(), store.database_file().canonicalize().ok()));
        let (sender, changes) = sync_channel(1);
        let on_event = {
            let dependencies = Arc::clone(&dependencies);
            move |event: notify::Result<notify::Event>| {
                let matters = match event {
                    Ok(event) => event.need_rescan() || event.paths.iter().any(|path| dependencies.include(path)),
                    // It may stand for any change.
                    Err(_) => true,
                };
                if matters {
                    let _ = sender.try_send(());
                }
            }
        };
        // By default each file that a publish opens would be an event too.
        let settings = notify::Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(on_event, settings);
        let watcher = watcher.and_then(|mut watcher| watcher.watch(&root, RecursiveMode::Recursive).map(|()| watcher));
        let watcher = watcher.map_err(|error| {
            let help = "name a smaller folder, or use `scopewell publish` and then `scopewell serve` with no folder";
            Problem::new(format!("cannot watch {} for changes: {error}", folder.display()), help)
        })?;
        Ok(Self { watches: Arc::new(Mutex::new(Watches { watcher, outer: BTreeSet::new() })), dependencies, changes })
    }

    /// For the options of each publish, the first included. It extends the watch to all that a reading looks at.
    pub fn lookout(&self) -> Lookout {
        let watches = Arc::clone(&self.watches);
        let dependencies = Arc::clone(&self.dependencies);
        Lookout::new(move |path| {
            let mut watches = watches.lock();
            // The outermost first, so that a folder which is made meanwhile is noticed.
            for folder in dependencies.add(path).into_iter().rev() {
                watches.add_outer(folder);
            }
        })
    }

    /// Publishes after each change, on a thread of its own, for as long as the process lives. The warnings of the
    /// `first` publish are not repeated.
    pub fn follow(self, publisher: Publisher, store: Arc<Store>, first: PublishReport) {
        let mut known = first.warnings;
        std::thread::spawn(move || {
            let folder = &self.dependencies.folder;
            while self.changes.recv().is_ok() {
                let first_change = Instant::now();
                while first_change.elapsed() < LONGEST_WAIT && self.changes.recv_timeout(QUIET_TIME).is_ok() {}
                self.watches.lock().renew(folder);
                match publisher.follow_edit(folder, &store) {
                    Ok(published) => {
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
}

impl Watches {
    fn add_outer(&mut self, folder: &Path) {
        if self.outer.insert(folder.to_owned())
            && let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive)
            && folder.is_dir()
        {
            tracing::warn!("changes in {} are not followed ({error})", folder.display());
        }
    }

    /// A build tool or a checkout may delete a folder and make a new one, which the old watch would not see.
    fn renew(&mut self, served: &Path) {
        let mut reported = false;
        while let Err(error) = self.watcher.watch(served, RecursiveMode::Recursive) {
            if !std::mem::replace(&mut reported, true) {
                tracing::warn!("waiting for {} ({error}); the last pages stay live", served.display());
            }
            std::thread::sleep(LONGEST_WAIT / 2);
        }
        for folder in std::mem::take(&mut self.outer) {
            self.add_outer(&folder);
        }
    }
}
