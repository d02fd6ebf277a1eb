//! Embedding many passages, each still alone, on several cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::error::ModelError;
use crate::model::Model;

/// How much of the machine embedding may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Every core, for someone who waits.
    Full,
    /// Half of the cores and, on Linux, at a lower priority than requests.
    Background,
}

impl Pace {
    /// How many passages are embedded at once.
    pub fn threads(self) -> usize {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        match self {
            Self::Full => cores,
            Self::Background => cores.div_ceil(2),
        }
    }

    /// Only Linux keeps a priority for each thread. Threads that this one starts inherit it.
    fn set_priority_of_this_thread(self) {
        #[cfg(target_os = "linux")]
        if self == Self::Background {
            // Where this is not allowed, the other half of the cores is still free.
            let _ = rustix::process::nice(10);
        }
    }
}

impl Model {
    /// What [`Model::embed_passage`] gives for each text, in their order.
    pub fn embed_passages(&self, texts: &[&str], pace: Pace) -> Result<Vec<Vec<f32>>, ModelError> {
        let next = AtomicUsize::new(0);
        let work = || {
            pace.set_priority_of_this_thread();
            let mut done = Vec::new();
            loop {
                let place = next.fetch_add(1, Ordering::Relaxed);
                let Some(text) = texts.get(place) else { return Ok(done) };
                done.push((place, self.embed_passage(text)?));
            }
        };
        let mut vectors = Vec::with_capacity(texts.len());
        thread::scope(|scope| {
            let workers =
                (0..pace.threads().min(texts.len())).map(|_| thread::Builder::new().spawn_scoped(scope, work));
            for worker in Vec::from_iter(workers) {
                let done = worker.map_err(ModelError::run)?.join().map_err(|_| ModelError::run("a thread failed"))?;
                vectors.extend(done?);
            }
            Ok(())
        })?;
        vectors.sort_by_key(|(place, _)| *place);
        Ok(vectors.into_iter().map(|(_, vector)| vector).collect())
    }
}
