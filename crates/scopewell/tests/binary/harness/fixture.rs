//! The servers in `tests/servers`, each of which prints its URL.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{Installation, Process, repository};

pub(crate) struct Fixture {
    _process: Process,
    pub(crate) url: String,
}

pub(crate) fn fixture_file(name: &str) -> String {
    repository().join("tests/servers").join(name).display().to_string()
}

impl Installation {
    pub(crate) fn fixture(&self, script: &str, arguments: &[&str]) -> Fixture {
        let mut command = self.program("python3");
        let mut process =
            command.arg("-B").arg(fixture_file(script)).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Fixture { _process: Process(process), url }
    }
}

/// Runs `work` on each item, a few at a time, since most of each run is waiting.
pub(crate) fn in_parallel<T: Sync>(items: &[T], work: impl Fn(&T) + Sync) {
    std::thread::scope(|scope| {
        for share in items.chunks(items.len().div_ceil(4)) {
            scope.spawn(|| share.iter().for_each(&work));
        }
    });
}
