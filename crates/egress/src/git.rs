//! One commit's files, or a repository's refs, fetched by the system's git with no configuration, hooks, submodules or redirects.

use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::process::Command;
use url::Url;

use crate::tunnel::Tunnel;
use crate::{Destination, Dialler, EgressError};

const SETTINGS: [&str; 8] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "fetch.recurseSubmodules=false",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "http.followRedirects=false",
    "protocol.allow=never",
];

const LISTING_TIME: Duration = Duration::from_mins(1);
const MAX_LISTING_BYTES: u64 = 64 << 20;

pub struct GitSource {
    /// `http`, `https` or `file`.
    pub url: Url,
    /// A branch, a tag or a commit's full id.
    pub reference: String,
    /// The value of an `Authorization` header.
    pub authorization: Option<String>,
}

#[derive(Clone, Copy)]
pub struct GitLimits {
    pub time: Duration,
    /// On the wire, and again once unpacked.
    pub bytes: u64,
    pub files: usize,
}

impl GitSource {
    /// Writes the files into the empty folder `into`, and gives their commit's id.
    pub async fn check_out(&self, dialler: &Dialler, into: &Path, limits: GitLimits) -> Result<String, EgressError> {
        let is_name = |next: char| next.is_alphanumeric() || "._/-+@".contains(next);
        if !self.reference.starts_with(char::is_alphanumeric) || !self.reference.chars().all(is_name) {
            return Err(EgressError::Git("the ref must be the name of a branch or tag, or a commit's id".to_owned()));
        }
        let repository = empty_repository().await?;
        let repository = repository.path();
        let fetch = async |depth: &[&str]| {
            let place = ["--", self.url.as_str(), &self.reference];
            self.contact(
                dialler,
                repository,
                limits.bytes,
                &[&["fetch", "--quiet", "--no-tags"], depth, &place].concat(),
            )
            .await
        };
        let steps = async {
            match fetch(&["--depth=1"]).await {
                // A plain file server cannot cut a history short.
                Err(EgressError::Git(message)) if message.contains("dumb http") => fetch(&[]).await?,
                fetched => fetched?,
            };
            check_size(repository, limits).await?;
            run(git(repository).arg("--work-tree").arg(into).args(["read-tree", "-u", "--reset", "FETCH_HEAD"]))
                .await?;
            let commit = run(git(repository).args(["rev-parse", "--verify", "FETCH_HEAD^{commit}"])).await?;
            Ok(commit.trim().to_owned())
        };
        tokio::time::timeout(limits.time, steps).await.map_err(|_| EgressError::TooSlow(limits.time))?
    }

    /// Each branch's and tag's full name, or `HEAD` alone, with the id that it points to.
    pub async fn references(&self, dialler: &Dialler, only_head: bool) -> Result<Vec<(String, String)>, EgressError> {
        let repository = empty_repository().await?;
        let url = self.url.as_str();
        let arguments: &[&str] = if only_head {
            &["ls-remote", "--", url, "HEAD"]
        } else {
            &["ls-remote", "--refs", "--heads", "--tags", "--", url]
        };
        let listing =
            tokio::time::timeout(LISTING_TIME, self.contact(dialler, repository.path(), MAX_LISTING_BYTES, arguments));
        let listing = listing.await.map_err(|_| EgressError::TooSlow(LISTING_TIME))??;
        let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(pairs.map(|(object, name)| (name.to_owned(), object.to_owned())).collect())
    }

    /// Runs a command of git's that reaches the repository, and gives what it prints.
    #[expect(clippy::disallowed_methods, reason = "the tunnel listens on loopback, for git alone")]
    async fn contact(
        &self,
        dialler: &Dialler,
        repository: &Path,
        max_bytes: u64,
        arguments: &[&str],
    ) -> Result<String, EgressError> {
        let mut command = git(repository);
        command.args(["-c", &format!("protocol.{}.allow=always", self.url.scheme())]);
        if self.url.scheme() == "file" {
            return run(command.args(arguments)).await;
        }

        let destination = Destination::of(&self.url)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(cannot_run)?;
        command.args(["-c", &format!("http.proxy=socks5h://{}", listener.local_addr().map_err(cannot_run)?)]);
        // In the environment, since other users can read a command's arguments.
        if let Some(authorization) = &self.authorization {
            command.env("GIT_CONFIG_COUNT", "1").env("GIT_CONFIG_KEY_0", "http.extraHeader");
            command.env("GIT_CONFIG_VALUE_0", format!("Authorization: {authorization}"));
        }
        let tunnel = Tunnel { dialler: dialler.clone(), destination, max_bytes, received: Default::default() };
        tokio::select! {
            biased;
            refusal = tunnel.run(listener) => Err(refusal),
            fetched = run(command.args(arguments)) => fetched,
        }
    }
}

async fn empty_repository() -> Result<TempDir, EgressError> {
    let repository = tempfile::tempdir().map_err(cannot_run)?;
    run(git(repository.path()).args(["init", "--quiet", "--bare", "--template="])).await?;
    Ok(repository)
}

/// A small repository can name the same tree a billion times, so it is measured before it is written out.
async fn check_size(repository: &Path, limits: GitLimits) -> Result<(), EgressError> {
    let mut command = git(repository);
    let mut listing =
        command.args(["ls-tree", "-r", "-t", "-l", "FETCH_HEAD"]).stdout(Stdio::piped()).spawn().map_err(cannot_run)?;
    let Some(output) = listing.stdout.take() else { return Ok(()) };
    let (mut lines, mut files, mut bytes) = (BufReader::new(output).lines(), 0, 0);
    while let Some(line) = lines.next_line().await.map_err(cannot_run)? {
        files += 1;
        bytes += line.split_whitespace().nth(3).and_then(|size| size.parse::<u64>().ok()).unwrap_or(0);
        if bytes > limits.bytes {
            return Err(EgressError::TooLarge(limits.bytes));
        } else if files > limits.files {
            return Err(EgressError::Git(format!("the commit holds more than {} files", limits.files)));
        }
    }
    Ok(())
}

#[expect(clippy::disallowed_methods, reason = "git reaches the network only through the tunnel")]
fn git(repository: &Path) -> Command {
    let mut command = Command::new("git");
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.envs(std::env::var_os("SSL_CERT_FILE").map(|file| ("GIT_SSL_CAINFO", file)));
    command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_TERMINAL_PROMPT", "0")]);
    command.arg("--git-dir").arg(repository).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command.current_dir(repository).stdin(Stdio::null()).kill_on_drop(true);
    command
}

async fn run(command: &mut Command) -> Result<String, EgressError> {
    let output = command.output().await.map_err(cannot_run)?;
    let message = String::from_utf8_lossy(&output.stderr);
    let cause = message.lines().find_map(|line| line.strip_prefix("fatal: ")).unwrap_or(message.trim());
    if !output.status.success() {
        return Err(EgressError::Git(cause.chars().take(300).collect()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn cannot_run(error: std::io::Error) -> EgressError {
    EgressError::Git(format!("it cannot be run ({error})"))
}
