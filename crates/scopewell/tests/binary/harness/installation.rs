use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::Value;
use tempfile::TempDir;

use super::{Client, Postgres, Reply, psql, succeed};

/// libfaketime. It is loaded directly, since the `faketime` command would stand between a test and its server.
static CLOCK_LIBRARY: LazyLock<String> =
    LazyLock::new(|| succeed(Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"])));

/// A working folder, with the data folder inside it.
pub(crate) struct Installation {
    folder: TempDir,
    postgres: Option<String>,
    /// The process in whose view of the file system its programs run.
    host: Option<u32>,
    /// The only certificate authority that its programs trust, if not the system's.
    authority: Option<PathBuf>,
    /// The programs that it starts now have a clock that is a minute slow.
    is_behind: AtomicBool,
}

#[derive(Clone, serde::Deserialize)]
pub(crate) struct Key {
    pub(crate) id: String,
    pub(crate) secret: String,
}

/// Killed when dropped.
pub(crate) struct Process(pub(crate) Child);

pub(crate) struct Server {
    process: Process,
    log: PathBuf,
    /// What `serve --json` printed.
    pub(crate) announcement: Value,
    pub(crate) origin: String,
}

impl Installation {
    /// On the database that this pass of the tests is for.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        Self::on(std::env::var_os("SCOPEWELL_TEST_POSTGRES").map(|_| Postgres::shared().database()), files)
    }

    pub(crate) fn beside(self, process: &Process) -> Self {
        Self { host: Some(process.0.id()), ..self }
    }

    pub(crate) fn trusting(self, authority: &str) -> Self {
        Self { authority: Some(self.path(authority)), ..self }
    }

    /// On PostgreSQL at this URL, or on SQLite.
    pub(crate) fn on(postgres: Option<String>, files: &[(&str, &str)]) -> Self {
        let installation = Self {
            folder: tempfile::tempdir().unwrap(),
            postgres,
            host: None,
            authority: None,
            is_behind: false.into(),
        };
        files.iter().for_each(|(file, text)| installation.write(file, text));
        installation
    }

    /// The commands and servers that `work` starts have a clock that is a minute slow.
    pub(crate) fn a_minute_behind<T>(&self, work: impl FnOnce() -> T) -> T {
        self.is_behind.store(true, SeqCst);
        let result = work();
        self.is_behind.store(false, SeqCst);
        result
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub(crate) fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), content).unwrap();
    }

    pub(crate) fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    /// Any program, in the working folder and with this data folder.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(if self.host.is_some() { "nsenter" } else { program });
        if let Some(host) = self.host {
            command.args([
                "--user",
                "--mount",
                "--preserve-credentials",
                "--wd",
                "--target",
                &host.to_string(),
                program,
            ]);
        }
        command.current_dir(self.folder.path()).env("SCOPEWELL_DATA", self.path("data"));
        command.env_remove("SCOPEWELL_DATABASE_URL").env_remove("SCOPEWELL_KEY").env_remove("SCOPEWELL_SERVER");
        command.envs(self.postgres.iter().map(|url| ("SCOPEWELL_DATABASE_URL", url)));
        command.envs(self.authority.iter().map(|file| ("SSL_CERT_FILE", file)));
        if self.is_behind.load(SeqCst) {
            command.env("LD_PRELOAD", &*CLOCK_LIBRARY).env("FAKETIME", "-60");
            // The variable's name depends on the library's version.
            command.env("DONT_FAKE_MONOTONIC", "1").env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        }
        command
    }

    /// `line` is split at spaces.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_scopewell"));
        command.args(line.split_whitespace());
        command
    }

    /// What a command prints with `--json`. It must succeed.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Value {
        serde_json::from_slice(&self.exit(0, &format!("--json {line}")).stdout).unwrap()
    }

    /// What a command prints for a person. It must succeed.
    #[track_caller]
    pub(crate) fn show(&self, line: &str) -> String {
        String::from_utf8(self.exit(0, line).stdout).unwrap()
    }

    /// The message of a command that must fail.
    #[track_caller]
    pub(crate) fn fail(&self, line: &str) -> String {
        String::from_utf8(self.exit(2, line).stderr).unwrap()
    }

    #[track_caller]
    pub(crate) fn exit(&self, code: i32, line: &str) -> Output {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// All that a command prints when it acts through the server at `origin`, with no database of its own.
    #[track_caller]
    pub(crate) fn remotely(&self, origin: &str, key: &Key, code: i32, line: &str) -> String {
        let mut command = self.command(&format!("{line} --server {origin} --data unused"));
        let output = command.env("SCOPEWELL_KEY", &key.secret).env_remove("SCOPEWELL_DATABASE_URL").output().unwrap();
        let [printed, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.code() == Some(code) && !self.path("unused").exists(), "{line}: {said}");
        if code == 2 { said } else { printed }
    }

    #[track_caller]
    pub(crate) fn key(&self, flags: &str) -> Key {
        serde_json::from_value(self.run(&format!("key create {flags}"))).unwrap()
    }

    pub(crate) fn events(&self, flags: &str) -> Vec<Value> {
        serde_json::from_value(self.run(&format!("audit query {flags}"))["events"].take()).unwrap()
    }

    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("data/scopewell.db")).unwrap()
    }

    /// Runs a statement as the database's own administrator, and gives its first column.
    pub(crate) fn sql(&self, statement: &str) -> String {
        let Some(url) = &self.postgres else {
            let database = self.database();
            let mut statement = database.prepare(statement).unwrap();
            let values =
                statement.query_map([], |row| row.get::<_, i64>(0)).unwrap().map(|value| value.unwrap().to_string());
            return values.collect::<Vec<_>>().join("\n");
        };
        psql(&url.replace("scopewell:secret-word", "postgres"), statement)
    }

    /// Serves on a free loopback port, with no rate limit unless `flags` set one.
    pub(crate) fn serve(&self, flags: &str) -> Server {
        self.listening("serve", flags)
    }

    pub(crate) fn listening(&self, command: &str, flags: &str) -> Server {
        let (file, log) = tempfile::NamedTempFile::new_in(self.folder.path()).unwrap().keep().unwrap();
        let limit = if flags.contains("--rate-limit") { "" } else { "--rate-limit off" };
        let listen = if flags.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        let mut command = self.command(&format!("{command} --json {listen} {limit} {flags}"));
        let mut process = command.stdout(Stdio::piped()).stderr::<File>(file).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let announcement: Value = serde_json::Deserializer::from_reader(output).into_iter().next().unwrap().unwrap();
        let origin = format!("http://{}", announcement["listen"].as_str().unwrap_or_else(|| panic!("{announcement}")));
        Server { process: Process(process), log, announcement, origin }
    }
}

impl Server {
    pub(crate) fn client(&self, key: &Key) -> Client {
        self.bearing(&key.secret)
    }

    pub(crate) fn bearing(&self, secret: &str) -> Client {
        Client::new(format!("{}/mcp", self.origin), Some(secret))
    }

    pub(crate) fn anonymous(&self, tenant: &str) -> Client {
        Client::new(format!("{}/t/{tenant}/mcp", self.origin), None)
    }

    /// What it has written to standard error.
    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub(crate) fn address(&self) -> &str {
        self.origin.trim_start_matches("http://")
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        Client::new(format!("{}{path}", self.origin), None).send("GET", b"").unwrap()
    }

    pub(crate) fn ask_to_stop(&self) {
        succeed(Command::new("kill").arg(self.process.0.id().to_string()));
    }

    pub(crate) fn hang_up(&self) {
        succeed(Command::new("kill").args(["-HUP", &self.process.0.id().to_string()]));
    }

    /// SIGTERM, after which it must end well.
    pub(crate) fn stop(mut self) {
        self.ask_to_stop();
        assert!(self.process.0.wait().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
