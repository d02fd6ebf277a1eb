//! The flags that every command takes, resolved once.

use std::path::PathBuf;
use std::sync::Arc;

use scopewell_admin::Operator;
use scopewell_egress::parse_web_url;
use scopewell_embedding::Model;
use scopewell_page::Progress;
use scopewell_problem::Problem;
use scopewell_scope::Tenant;
use scopewell_server::{Config, Node, PolicyFile};
use scopewell_store::{Actor, Store, StoreOptions};
use url::Url;

use crate::interruption::clean_up_at_signals;
use crate::output::Output;
use crate::progress::showing;

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct GlobalFlags {
    /// The data folder [default: scopewell in your user data folder]
    #[arg(long, global = true, env = "SCOPEWELL_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// The database, as postgres://USER@HOST/NAME or sqlite:FILE [default: scopewell.db in the data folder]
    #[arg(long, global = true, env = "SCOPEWELL_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
    /// Act through this server's admin API, with the key in SCOPEWELL_KEY
    #[arg(long = "server", global = true, env = "SCOPEWELL_SERVER", value_parser = parse_web_url, value_name = "URL")]
    pub(crate) remote: Option<Url>,
    /// The configuration, in TOML [default: config.toml in the data folder, if it is there]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The organisation to act in [default: default, or with --server the key's]
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) tenant: Option<Tenant>,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

pub(crate) enum Database<'a> {
    Sqlite(PathBuf),
    Postgres(&'a str),
}

/// What a command wants of the database.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    UseOrCreate,
    /// A command that checks what is stored must not pass on a database that it has just made.
    Use,
    /// It would write nothing but the record that it ran, so a read-only copy will do.
    Examine,
}

pub(crate) struct Context {
    pub(crate) config: Config,
    pub(crate) store: Arc<Store>,
    pub(crate) actor: Actor,
    pub(crate) output: Output,
    /// With PostgreSQL there need be none, until a model is fetched.
    data_folder: Option<PathBuf>,
    /// No sandbox may reach these.
    pub(crate) own_files: Vec<PathBuf>,
    pub(crate) policy_file: Option<PolicyFile>,
}

impl GlobalFlags {
    pub(crate) fn data_folder(&self) -> Result<PathBuf, Problem> {
        let data = self.data.clone().or_else(|| Some(dirs::data_local_dir()?.join("scopewell")));
        data.ok_or_else(no_data_folder)
    }

    pub(crate) fn config_file(&self) -> Option<PathBuf> {
        self.config.clone().or_else(|| Some(self.data_folder().ok()?.join("config.toml")).filter(|file| file.exists()))
    }

    /// Where its data and its settings are.
    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.data_folder().into_iter().chain(self.config_file()));
        if let Ok(Database::Sqlite(file)) = self.database() {
            files.push(file);
        }
        files
    }

    pub(crate) fn read_config(&self) -> Result<Config, Problem> {
        Ok(self.config_file().map(|file| Config::read(&file)).transpose()?.unwrap_or_default())
    }

    /// The URL is never quoted, since it may hold a password.
    pub(crate) fn database(&self) -> Result<Database<'_>, Problem> {
        let Some(url) = self.database_url.as_deref().map(str::trim) else {
            return Ok(Database::Sqlite(self.data_folder()?.join("scopewell.db")));
        };
        match url.split_once(':').map(|(scheme, rest)| (scheme, rest.strip_prefix("//").unwrap_or(rest))) {
            Some(("postgres" | "postgresql", _)) => Ok(Database::Postgres(url)),
            Some(("sqlite", file)) if !file.is_empty() => Ok(Database::Sqlite(file.into())),
            _ => Err(Problem::new(
                "the database URL names neither PostgreSQL nor an SQLite file",
                "write it as postgres://USER:PASSWORD@HOST/DATABASE or sqlite:FILE",
            )),
        }
    }

    pub(crate) fn actor(&self) -> Actor {
        let name = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|variable| std::env::var(variable).ok());
        let user = format!("local:{}", name.as_deref().unwrap_or("operator"));
        Actor::new(self.tenant.clone().unwrap_or_default(), user, "command line")
    }
}

impl Context {
    pub(crate) fn operator(&self) -> Operator<'_> {
        let upstreams = self.config.upstreams.keys().collect();
        Operator { store: &self.store, actor: &self.actor, environment: self.config.environment(), upstreams }
    }

    /// One that serves nobody but this command. It needs a runtime.
    pub(crate) fn start_node(&self, model: Option<Arc<Model>>) -> Node {
        Node::start(Arc::clone(&self.store), self.actor.tenant.clone(), &self.config, model)
    }

    /// The model, if one is configured. This takes a while, so only commands that search or embed call it.
    pub(crate) fn open_model(&self) -> Result<Option<Arc<Model>>, Problem> {
        let Config { search, egress, .. } = &self.config;
        if !search.has_model() {
            return Ok(None);
        }
        let data_folder = self.data_folder.as_ref().ok_or_else(no_data_folder)?;
        let progress = Progress::default();
        Ok(showing(&progress, || search.open_model(data_folder, &egress.allow, &progress))?.map(Arc::new))
    }

    pub(crate) fn open(flags: &GlobalFlags, output: Output, purpose: Purpose) -> Result<Self, Problem> {
        let needs_database = purpose != Purpose::UseOrCreate;
        if flags.remote.is_some() {
            return Err(not_through_a_server());
        }
        let config = flags.read_config()?;
        let options =
            StoreOptions { database_file: None, durability: config.audit.sync, redaction: config.audit.redact.clone() };
        let store = match flags.database()? {
            Database::Postgres(url) => Store::open_postgres(url, config.seal()?.as_deref(), options)?,
            Database::Sqlite(file) if needs_database && !file.exists() => {
                return Err(Problem::new(
                    format!("there is no database at {}", file.display()),
                    "name the data folder with --data",
                ));
            }
            Database::Sqlite(file) if Store::is_read_only(&file) => {
                if purpose != Purpose::Examine {
                    return Err(Problem::new(
                        format!("the database {} is read-only", file.display()),
                        "run this as a user who may write it and its folder; only `audit verify`, `audit query`, `audit export` and `backup` work without",
                    ));
                }
                clean_up_at_signals()?;
                let store = Store::open_copy(&flags.data_folder()?, &file, options)?;
                tracing::warn!("the database is read-only, so this command was not logged");
                store
            }
            Database::Sqlite(file) => {
                Store::open(&flags.data_folder()?, StoreOptions { database_file: Some(file), ..options })?
            }
        };
        if needs_database && matches!(flags.database()?, Database::Postgres(_)) && store.log_length()? == 0 {
            return Err(Problem::new(
                "there is no database of Scopewell's with anything in it at that URL",
                "check --database-url",
            ));
        }
        let data_folder = flags.data_folder().ok();
        let own_files = flags.own_files();
        let policy_file = flags.config_file().map(PolicyFile::Configuration);
        Ok(Self { store: Arc::new(store), actor: flags.actor(), config, output, data_folder, own_files, policy_file })
    }
}

pub(crate) fn not_through_a_server() -> Problem {
    Problem::new(
        "that is not done through a server's admin API",
        "run it where the database is, without --server or SCOPEWELL_SERVER",
    )
}

fn no_data_folder() -> Problem {
    Problem::new("you have no home folder", "name a data folder with --data")
}
