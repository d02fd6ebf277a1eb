//! Fetching a pinned model. A file gets its name only once it has the pinned digest.

use std::fmt::Display;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

use scopewell_egress::http::{HeaderMap, StatusCode};
use scopewell_egress::{Client, Destination, Dialler, EgressError, Policy, without_secrets};
use scopewell_page::Progress;
use scopewell_problem::Problem;
use url::Url;

use super::pins::{Pin, PinnedFile};
use crate::remote::runtime;

const HUB: &str = "https://huggingface.co";
/// The hub redirects a large file to a host under one of these, which differs by region and over time.
const HUB_STORAGE: [&str; 2] = ["hf.co", "huggingface.co"];
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
const LONGEST_DOWNLOAD: Duration = Duration::from_hours(6);
const MEGABYTE: u64 = 1_000_000;
const OTHER_WAYS: &str = "try again, set `mirror` in [search], or download the model elsewhere and name its folder";

/// Hugging Face, or the mirror that takes its place.
pub(super) struct Hub {
    url: Url,
    client: Client,
}

/// Counts bytes as megabytes of progress.
struct Meter<'a> {
    progress: &'a Progress,
    bytes: u64,
}

impl Hub {
    /// The operator chose the hub by naming a model, so like a mirror it may be at any address. Its storage may not.
    pub(super) fn new(mirror: Option<&Url>, allowed: &[Destination]) -> Result<Self, Problem> {
        let url = match mirror {
            Some(mirror) => mirror.clone(),
            None => HUB.parse().map_err(failed)?,
        };
        let mut policy = Policy::naming(allowed.iter().cloned().chain(Destination::of(&url)));
        if mirror.is_none() {
            policy = HUB_STORAGE.into_iter().fold(policy, Policy::with_hosts_under);
        }
        Ok(Self { url, client: Client::new(Dialler::new(policy)) })
    }

    /// Fetches the files that the folder lacks, or has wrong.
    pub(super) fn fetch(&self, pin: &Pin, folder: &Path, progress: &Progress) -> Result<(), Problem> {
        progress.begin("Waiting for another process's download of the model", 0);
        make_folder(folder).map_err(unwritable(folder))?;
        let lock = File::create(folder.join(".lock")).map_err(unwritable(folder))?;
        lock.lock().map_err(unwritable(folder))?;

        let missing = Vec::from_iter(pin.files.iter().filter(|file| !file.is_at(&folder.join(file.path))));
        if missing.is_empty() {
            return Ok(());
        }
        let megabytes = (missing.iter().map(|file| file.bytes).sum::<u64>() + MEGABYTE / 2) / MEGABYTE;
        tracing::info!("Fetching {} ({megabytes} MB) from {}", pin.name, without_secrets(&self.url));
        progress.begin("Downloading the model, in MB", megabytes as usize);
        let mut meter = Meter { progress, bytes: 0 };
        let runtime = runtime()?;
        // One name for every file, so that what a killed process leaves is overwritten by the next.
        let partial = folder.join(".partial");
        for file in missing {
            let download = within(LONGEST_DOWNLOAD, self.download(pin, file, &partial, &mut meter));
            let downloaded = runtime.block_on(download).map_err(unreachable).flatten();
            if let Err(problem) = downloaded.and_then(|()| keep(file, &partial, folder)) {
                let _ = fs::remove_file(&partial);
                let message = format!("cannot fetch {} of the model {}: {problem}", file.path, pin.name);
                return Err(Problem { message, ..problem });
            }
        }
        Ok(())
    }

    async fn download(&self, pin: &Pin, file: &PinnedFile, to: &Path, meter: &mut Meter<'_>) -> Result<(), Problem> {
        let base = self.url.as_str().trim_end_matches('/');
        let url = format!("{base}/{}/resolve/{}/{}", pin.name, pin.revision, file.path).parse().map_err(failed)?;
        let opened = within(LONGEST_SILENCE, self.client.open(&url, HeaderMap::new())).await;
        let (_, mut reply) = opened.flatten().map_err(unreachable)?;
        if reply.status != StatusCode::OK {
            return Err(failed(format_args!("the server answered {}", reply.status)));
        }
        let mut target = File::create(to).map_err(unwritable(to))?;
        let mut received = 0;
        while let Some(chunk) = within(LONGEST_SILENCE, reply.chunk()).await.flatten().map_err(unreachable)? {
            received += chunk.len() as u64;
            if received > file.bytes {
                return Err(failed(EgressError::TooLarge(file.bytes)));
            }
            target.write_all(&chunk).map_err(unwritable(to))?;
            meter.add(chunk.len() as u64);
        }
        Ok(())
    }
}

impl Meter<'_> {
    fn add(&mut self, bytes: u64) {
        for _ in self.bytes / MEGABYTE..(self.bytes + bytes) / MEGABYTE {
            self.progress.step();
        }
        self.bytes += bytes;
    }
}

fn keep(file: &PinnedFile, partial: &Path, folder: &Path) -> Result<(), Problem> {
    if !file.is_at(partial) {
        return Err(failed("what arrived does not have the pinned digest, and was deleted"));
    }
    let path = folder.join(file.path);
    make_folder(path.parent().unwrap_or(folder)).and_then(|()| fs::rename(partial, &path)).map_err(unwritable(&path))
}

/// The data folder may be made here, and only its owner may read that.
fn make_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

async fn within<T>(time: Duration, work: impl Future<Output = T>) -> Result<T, EgressError> {
    tokio::time::timeout(time, work).await.map_err(|_| EgressError::TooSlow(time))
}

fn failed(cause: impl Display) -> Problem {
    Problem::new(cause, OTHER_WAYS)
}

fn unreachable(error: EgressError) -> Problem {
    if let Some(destination) = error.refused_destination() {
        return Problem::new(&error, format!("if you trust it, add \"{destination}\" to `allow` in [egress]"));
    }
    if ["HTTPS_PROXY", "https_proxy"].into_iter().any(|variable| std::env::var_os(variable).is_some()) {
        return Problem::new(error, format!("Scopewell does not use HTTPS_PROXY; {OTHER_WAYS}"));
    }
    failed(error)
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Problem {
    move |error| {
        Problem::new(
            format!("cannot write {}: {error}", path.display()),
            "name a data folder that has room and may be written with --data, or give `model` a folder",
        )
    }
}
