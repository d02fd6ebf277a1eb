//! `wrap`. It keeps files in the data folder, and needs no database.

use std::path::{Path, PathBuf};

use scopewell_admin::runtime;
use scopewell_catalogue::{Consent, WrapOptions, WrapReport, Wrapping, undo_wrapping};
use scopewell_problem::Problem;

use super::Verdict;
use crate::consent;
use crate::context::{Database, GlobalFlags};
use crate::output::{Output, printable};

#[derive(clap::Args)]
pub(crate) struct Wrap {
    /// A configuration file of Claude Code, Claude Desktop, Codex, Cursor, Gemini CLI, opencode or VS Code
    file: PathBuf,
    /// Start the file's commands, and send your variables to its URLs, without asking
    #[arg(long, short)]
    yes: bool,
    /// Sign in with a browser to each URL that asks for OAuth
    #[arg(long, conflicts_with = "undo")]
    authorize: bool,
    /// Say what would be done, and start, contact and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Where to write the lock files [default: under `wrapped` in the data folder]
    #[arg(long, value_name = "DIR")]
    locks: Option<PathBuf>,
    /// Restore the entries that were wrapped, and keep any later edits
    #[arg(long, conflicts_with = "locks")]
    undo: bool,
}

impl Wrap {
    pub(crate) fn run(self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        let report = if self.undo {
            undo_wrapping(&self.file, &flags.data_folder()?, self.dry_run).map_err(unchanged)?
        } else {
            self.wrap(flags)?
        };
        output.result(&report, &report)?;
        Ok(if report.complete { Verdict::Success } else { Verdict::Incomplete })
    }

    fn wrap(&self, flags: &GlobalFlags) -> Result<WrapReport, Problem> {
        let options = WrapOptions {
            program: whole(&std::env::current_exe().map_err(unusable)?)?,
            guard_flags: guard_flags(flags)?,
            data: whole(&flags.data_folder()?)?.into(),
            locks: self.locks.as_deref().map(whole).transpose()?.map(PathBuf::from),
            show_sign_in: self
                .authorize
                .then_some(|server, link| tracing::info!("To sign in to {server}, open {link}")),
        };
        let wrapping = Wrapping::plan(&self.file, &options).map_err(unchanged)?;
        let intentions = wrapping.intentions();
        if self.dry_run {
            if let Some(intentions) = intentions {
                consent::show(&intentions).ok();
            }
            return Ok(wrapping.preview());
        }
        let consent = intentions.map_or(Consent::NotAsked, |text| consent::ask(&text, self.yes));
        runtime()?.block_on(wrapping.carry_out(consent)).map_err(unchanged)
    }
}

/// Those that this command was given. A client starts the guard in another folder, and without the shell's variables.
fn guard_flags(flags: &GlobalFlags) -> Result<Vec<String>, Problem> {
    // A configuration that cannot be read would stop every guard.
    flags.read_config()?;
    let data = flags.data_folder()?;
    let mut words = Vec::new();
    if dirs::data_local_dir().is_none_or(|usual| usual.join("scopewell") != data) {
        words.extend(["--data".to_owned(), whole(&data)?]);
    }
    if let Some(config) = flags.config_file().filter(|config| *config != data.join("config.toml")) {
        words.extend(["--config".to_owned(), whole(&config)?]);
    }
    if let Some(tenant) = &flags.tenant {
        words.extend(["--tenant".to_owned(), tenant.to_string()]);
    }
    match flags.database()? {
        Database::Sqlite(file) if file == data.join("scopewell.db") => {}
        Database::Sqlite(file) => words.extend(["--database-url".to_owned(), format!("sqlite:{}", whole(&file)?)]),
        Database::Postgres(_) => tracing::warn!(
            "the database's URL may hold a password, so a guard uses it only if its client sets SCOPEWELL_DATABASE_URL"
        ),
    }
    Ok(words)
}

fn whole(path: &Path) -> Result<String, Problem> {
    let path = std::path::absolute(path).map_err(unusable)?;
    path.into_os_string().into_string().map_err(|path| unusable(format!("{} is not in UTF-8", path.display())))
}

fn unusable(cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("a path cannot be written into the file: {cause}"), "use another folder")
}

fn unchanged(cause: String) -> Problem {
    Problem::new(printable(cause), "the file was not changed; docs/wrap.md says what is read and written")
}
