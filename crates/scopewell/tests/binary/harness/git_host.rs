//! A real git server on loopback: `git http-backend` behind nginx, over https, for those who have its token.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::TempDir;

use super::website::Received;
use super::{Answer, Installation, Service, Website, own_host, succeed, tls_front};

pub(crate) struct GitHost {
    /// Of its one repository.
    pub(crate) url: String,
    address: String,
    backend: Website,
    _front: Service,
    folder: TempDir,
}

impl GitHost {
    pub(crate) const TOKEN: &str = "git-t0ken";

    pub(crate) fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for arguments in ["init -q --bare -b main docs.git", "init -q -b main work"] {
            succeed(Command::new("git").current_dir(folder.path()).args(arguments.split(' ')));
        }
        let root = folder.path().to_owned();
        let backend = Website::serving(move |request| answer(&root, request));
        let address = format!("{}:18443", own_host());
        let front = tls_front(folder.path(), &address, &backend.origin);
        Self { url: format!("https://{address}/docs.git"), address, backend, _front: front, folder }
    }

    /// One that trusts its certificate, and has its token in the file `token`.
    pub(crate) fn trusted_by(&self, installation: Installation) -> Installation {
        installation.write("token", Self::TOKEN);
        installation.trusting(self.folder.path().join("authority.pem").to_str().unwrap())
    }

    pub(crate) fn bare_repository(&self) -> PathBuf {
        self.folder.path().join("docs.git")
    }

    /// Commits these files, deleting those with no text, and pushes. Gives the commit's id.
    pub(crate) fn push(&self, files: &[(&str, &str)]) -> String {
        for (file, text) in files {
            let path = self.folder.path().join("work").join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            if text.is_empty() { std::fs::remove_file(path) } else { std::fs::write(path, text) }.unwrap();
        }
        self.git("add --all");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    /// Runs git in its working copy, and pushes every branch and tag over https.
    pub(crate) fn git(&self, arguments: &str) -> String {
        let git = |arguments: &str| {
            let mut command = Command::new("git");
            command.current_dir(self.folder.path().join("work")).env("GIT_SSL_CAINFO", "../authority.pem");
            command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("no_proxy", "*");
            succeed(
                command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments.split(' ')),
            )
        };
        let printed = git(arguments);
        if !arguments.starts_with("add") && !arguments.starts_with("rev-parse") {
            git(&format!("push -q --mirror https://x-access-token:{}@{}/docs.git", Self::TOKEN, self.address));
        }
        printed
    }

    /// How often it has been asked for its refs, and how often for a commit's files.
    pub(crate) fn listings_and_fetches(&self) -> (usize, usize) {
        let count =
            |command: &str| self.backend.requests().iter().filter(|request| request.body.contains(command)).count();
        (count("command=ls-refs"), count("command=fetch"))
    }
}

fn answer(root: &Path, request: &Received) -> Answer {
    let expected = format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{}", GitHost::TOKEN)));
    if request.header("authorization") != expected {
        return Answer::status(401).header("www-authenticate", "Basic realm=\"git\"");
    }
    let mut backend = Command::new("git");
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "test"),
        ("REQUEST_METHOD", if request.bytes.is_empty() { "GET" } else { "POST" }),
        ("PATH_INFO", request.path()),
        ("QUERY_STRING", request.query()),
        ("CONTENT_TYPE", request.header("content-type")),
        ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
        ("GIT_PROTOCOL", request.header("git-protocol")),
    ]);
    let mut process = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    process.stdin.take().unwrap().write_all(&request.bytes).unwrap();
    let output = process.wait_with_output().unwrap().stdout;
    let (head, body) = output.split_at(output.windows(4).position(|end| end == b"\r\n\r\n").unwrap() + 4);
    let head = String::from_utf8_lossy(head);
    match head.lines().find_map(|line| line.strip_prefix("Content-Type: ")) {
        Some(media_type) if !head.contains("Status: ") => Answer::ok(media_type, body),
        _ => Answer::status(404),
    }
}
