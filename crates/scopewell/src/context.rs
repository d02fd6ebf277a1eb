//! The flags that every command takes, resolved once.

use std::path::PathBuf;
use std::sync::Arc;

use scopewell_scope::Tenant;
use scopewell_server::{Config, Problem};
use scopewell_store::{Actor, Store, StoreOptions};

use crate::output::Output;

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct GlobalFlags {
    /// The data folder [default: scopewell in your user data folder]
    #[arg(long, global = true, env = "SCOPEWELL_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// The database, as sqlite:FILE [default: scopewell.db in the data folder]
    #[arg(long, global = true, env = "SCOPEWELL_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
    /// The configuration, in TOML [default: config.toml in the data folder, if it is there]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The organisation to act in
    #[arg(long, global = true, default_value = "default", value_name = "NAME")]
    tenant: Tenant,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

pub(crate) struct Context {
    pub(crate) config: Config,
    pub(crate) store: Arc<Store>,
    pub(crate) actor: Actor,
    pub(crate) output: Output,
}

impl Context {
    /// A command that checks what is stored must not pass on a database that it has just made.
    pub(crate) fn open(flags: GlobalFlags, output: Output, needs_database: bool) -> Result<Self, Problem> {
        let data = flags.data.or_else(|| Some(dirs::data_local_dir()?.join("scopewell")));
        let data = data.ok_or_else(|| Problem::new("you have no home folder", "name a data folder with --data"))?;
        let config_file = flags.config.or_else(|| Some(data.join("config.toml")).filter(|file| file.exists()));
        let config = config_file.map(|file| Config::read(&file)).transpose()?.unwrap_or_default();
        let options = StoreOptions {
            database_file: flags.database_url.as_deref().map(sqlite_file).transpose()?,
            durability: config.audit.sync,
            redaction: config.audit.redact.clone(),
        };
        let database = options.database_file.clone().unwrap_or_else(|| data.join("scopewell.db"));
        if needs_database && !database.exists() {
            return Err(Problem::new(
                format!("there is no database at {}", database.display()),
                "name the data folder with --data",
            ));
        }
        let name = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|variable| std::env::var(variable).ok());
        let user = format!("local:{}", name.as_deref().unwrap_or("operator"));
        let actor = Actor { tenant: flags.tenant, user, client: "command line" };
        Ok(Self { store: Arc::new(Store::open(&data, options)?), config, actor, output })
    }
}

/// The URL is never quoted, since it may hold a password.
fn sqlite_file(url: &str) -> Result<PathBuf, Problem> {
    let file = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")).filter(|file| !file.is_empty());
    file.map(PathBuf::from).ok_or_else(|| {
        Problem::new(
            "the database URL does not name an SQLite file",
            "write it as sqlite:FILE; no other database is supported",
        )
    })
}
