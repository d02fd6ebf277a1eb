//! Pins the servers in a client's configuration, and rewrites each entry to run behind `scopewell guard`.

mod client_file;
mod pinning;
mod record;
mod report;
mod rewrite;
mod undo;

use std::path::{Path, PathBuf};

use client_file::ClientFile;
use futures_util::{StreamExt, stream};
use pinning::Pinned;
use record::{Record, WrappedEntry};
pub use report::WrapReport;
use report::{ServerOutcome, Status};
use rewrite::Rewrite;
pub use rewrite::TOKEN_VARIABLE;
use scopewell_mcp::{Section, only_reads};
pub use undo::undo_wrapping;

use crate::configuration::{Dialect, Guarded, Launch, Obstacle, Patch, Server, with_entry};
use crate::text::quoted;
use crate::{Consent, Lock};

const SERVERS_AT_ONCE: usize = 4;

/// How a server would be wrapped, or why it is left.
type Plan = Result<Rewrite, Box<ServerOutcome>>;

type ShowSignIn = fn(&str, &url::Url);

/// Where things are. A client starts the guard in a folder of its own choosing, so each path is absolute.
pub struct WrapOptions {
    /// This program.
    pub program: String,
    /// Further flags for each guard, such as `--data` and its value.
    pub guard_flags: Vec<String>,
    /// The data folder, in which copies are kept.
    pub data: PathBuf,
    /// The folder for lock files, if they are not to be beside the copies.
    pub locks: Option<PathBuf>,
    /// Shows the person a server's name, and the link at which they sign in to it. With none, nobody signs in.
    pub show_sign_in: Option<ShowSignIn>,
}

/// A configuration file that has been read in order to wrap it. Nothing has been started or written.
pub struct Wrapping {
    file: ClientFile,
    /// One for each of its servers.
    plans: Vec<Plan>,
    show_sign_in: Option<ShowSignIn>,
}

impl Wrapping {
    /// Works out each server's new entry.
    pub fn plan(file: &Path, options: &WrapOptions) -> Result<Self, String> {
        let file = ClientFile::read(file, &options.data)?;
        let plans = file.configuration.servers.iter().map(|server| plan_for(server, &file, options)).collect();
        Ok(Self { file, plans, show_sign_in: options.show_sign_in })
    }

    /// Each command that it would start and each URL that it would contact, unless there are none.
    pub fn intentions(&self) -> Option<String> {
        let servers = self.servers().filter(|(_, plan)| plan.is_ok()).map(|(server, _)| server);
        self.file.configuration.intentions_for("wrap", servers)
    }

    /// What it would do if every server could be pinned.
    pub fn preview(&self) -> WrapReport {
        let outcomes = self.servers().map(|(server, plan)| match plan {
            Ok(rewrite) => planned(server, rewrite, Status::WouldWrap),
            Err(left) => ServerOutcome::clone(left),
        });
        WrapReport::new(&self.file, outcomes.collect(), None)
    }

    /// Without consent it starts, contacts and writes nothing. After an error the file is as it was.
    pub async fn carry_out(&self, consent: Consent) -> Result<WrapReport, String> {
        let visits = stream::iter(self.servers()).map(|(server, plan)| visit(server, plan, consent, self.show_sign_in));
        let visited: Vec<_> = visits.buffered(SERVERS_AT_ONCE).collect().await;

        let mut text = self.file.configuration.text.clone();
        let (mut outcomes, mut wrapped) = (Vec::new(), Vec::new());
        for (server, visit) in self.file.configuration.servers.iter().zip(visited) {
            let (rewrite, Pinned { lock, findings, notes, has_signed_in }) = match visit {
                Ok(pinned) => pinned,
                Err(left) => {
                    outcomes.push(*left);
                    continue;
                }
            };
            let after = if has_signed_in { &rewrite.entry_signing_in } else { &rewrite.entry };
            let edited = with_entry(&text, &server.keys, after)
                .map_err(|cause| format!("cannot wrap {}: {cause}", server.label()))?;
            let mut outcome = ServerOutcome { findings, ..planned(server, rewrite, Status::Wrapped) };
            outcome.notes.extend(notes.into_iter().chain(unconfirmable(server, &lock)));
            outcomes.push(outcome);
            let patch = Patch::between(&text, &edited);
            let entry = WrappedEntry { before: server.written.clone(), after: after.clone(), patch };
            wrapped.push((rewrite.lock.as_str(), lock, entry));
            text = edited;
        }
        let copy = if wrapped.is_empty() { None } else { Some(self.write(&text, wrapped)?) };
        Ok(WrapReport::new(&self.file, outcomes, copy))
    }

    fn servers(&self) -> impl Iterator<Item = (&Server, &Plan)> {
        self.file.configuration.servers.iter().zip(&self.plans)
    }

    /// The file comes last, so that it never names a lock file that is missing and can always be restored.
    fn write(&self, text: &str, wrapped: Vec<(&str, Lock, WrappedEntry)>) -> Result<PathBuf, String> {
        let _turn = self.file.take_turn()?;
        self.file.check_unchanged()?;
        let mut record = Record::read(&self.file.folder)?;
        let copy = record.keep_copy(&self.file, text)?;
        for (name, lock, entry) in wrapped {
            pinning::keep(&lock, Path::new(name))?;
            record.entries.insert(name.to_owned(), entry);
        }
        record.write(&self.file.folder)?;
        self.file.replace(text)?;
        Ok(copy)
    }
}

fn plan_for(server: &Server, file: &ClientFile, options: &WrapOptions) -> Plan {
    let not_wrapped = |cause: String| Box::new(ServerOutcome::left(server, Status::NotWrapped, &cause));
    if let Some(guarded) = server.guarded().filter(|_| !matches!(server.launch, Err(Obstacle::Disabled))) {
        return Err(Box::new(already_wrapped(server, &guarded)));
    }
    let launch = launch_of(server)?;
    let lock = file.lock_for(server, options.locks.as_deref()).map_err(not_wrapped)?;
    let rewrite = Rewrite::of(server, launch, file.configuration.is_toml, lock, options).map_err(not_wrapped)?;
    with_entry(&file.configuration.text, &server.keys, &rewrite.entry).map_err(not_wrapped)?;
    Ok(rewrite)
}

fn launch_of(server: &Server) -> Result<&Launch, Box<ServerOutcome>> {
    let (status, cause) = match &server.launch {
        Ok(launch) => return Ok(launch),
        Err(Obstacle::Disabled) => (Status::Disabled, "it is disabled"),
        Err(Obstacle::NotUnderstood(cause) | Obstacle::NotStartable(cause)) => (Status::NotWrapped, cause.as_str()),
    };
    Err(Box::new(ServerOutcome::left(server, status, cause)))
}

/// It is never pinned again, since that would approve whatever it lists now.
fn already_wrapped(server: &Server, guarded: &Guarded<'_>) -> ServerOutcome {
    // Only the client knows what any other path means.
    let is_whole = |path: &str| path.starts_with('/') && !path.contains(['$', '{']);
    let fault = if is_whole(guarded.program) && !Path::new(guarded.program).is_file() {
        Some(format!("its guard {} is gone; run `scopewell wrap --undo`, and wrap again", quoted(guarded.program)))
    } else if is_whole(guarded.lock) {
        let read = Lock::read(Path::new(guarded.lock));
        read.err().map(|cause| format!("{cause}; its guard serves nothing until `scopewell pin` writes that file"))
    } else {
        None
    };
    let outcome = match fault {
        Some(fault) => ServerOutcome::left(server, Status::Broken, &fault),
        None => ServerOutcome::new(server, Status::AlreadyWrapped),
    };
    ServerOutcome { lock: Some(guarded.lock.to_owned()), ..outcome }
}

async fn visit<'a>(
    server: &Server,
    plan: &'a Plan,
    consent: Consent,
    show_sign_in: Option<ShowSignIn>,
) -> Result<(&'a Rewrite, Pinned), Box<ServerOutcome>> {
    let rewrite = plan.as_ref().map_err(Clone::clone)?;
    let cause = match consent {
        Consent::Given => return Ok((rewrite, pinning::pin(server, launch_of(server)?, rewrite, show_sign_in).await?)),
        Consent::Declined => "you declined",
        Consent::NotAsked => "there is no terminal to ask at; --yes agrees without one",
    };
    Err(Box::new(ServerOutcome::left(server, Status::NotWrapped, cause)))
}

fn planned(server: &Server, rewrite: &Rewrite, status: Status) -> ServerOutcome {
    let unread = server.entry.iter().flat_map(|entry| &entry.unread);
    ServerOutcome {
        lock: Some(rewrite.lock.clone()),
        variables: rewrite.variables.clone(),
        notes: unread.map(|key| format!("its setting {key} is not known, and stays as it is")).collect(),
        ..ServerOutcome::new(server, status)
    }
}

/// A person would otherwise learn only from their agent that half of a server now needs a second terminal.
fn unconfirmable(server: &Server, lock: &Lock) -> Option<String> {
    let tools = lock.catalogue.items(Section::Tools).iter();
    let count = tools.filter(|tool| !only_reads(tool)).count();
    (count > 0 && matches!(server.dialect, Dialect::Gemini | Dialect::Opencode)).then(|| {
        format!(
            "this client cannot confirm a call, so for a tool that is not marked read-only ({count}) its agent will \
             ask you to run `scopewell confirm`"
        )
    })
}
