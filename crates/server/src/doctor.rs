//! Checks of all that a server depends on, each with what to do if it fails.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use scopewell_store::{Actor, Store};
use serde::Serialize;

use crate::oauth::Issuers;
use crate::transport::Tls;
use crate::{Config, Problem, Upstreams};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    Ok,
    Warning,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub name: String,
    pub outcome: Condition,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnosis {
    pub fn of(name: impl ToString, checked: Result<String, Problem>) -> Self {
        match checked {
            Ok(message) => Self { name: name.to_string(), outcome: Condition::Ok, message, help: None },
            Err(Problem { message, help, .. }) => {
                Self { name: name.to_string(), outcome: Condition::Failed, message, help: Some(help) }
            }
        }
    }

    pub fn warning(name: impl ToString, message: impl ToString, help: &str) -> Self {
        Self { outcome: Condition::Warning, ..Self::of(name, Err(Problem::new(message, help))) }
    }
}

/// The configuration's own parts, and the issuers and upstreams that it names, which are contacted.
pub async fn examine_settings(config: &Config, actor: &Actor, store: Option<&Store>) -> Vec<Diagnosis> {
    let (settings, mut found) = (&config.server, Vec::new());
    found.extend(config.check_secrets().err().map(|problem| Diagnosis::of("secrets", Err(problem))));
    found.extend(
        settings
            .tls
            .iter()
            .map(|files| Diagnosis::of("TLS", Tls::load(files).map(|_| "the certificate matches its key".to_owned()))),
    );
    let is_loopback = settings.listen.starts_with("localhost:")
        || settings.listen.parse().is_ok_and(|address: std::net::SocketAddr| address.ip().is_loopback());
    if !is_loopback && settings.tls.is_none() && settings.trusted_proxies.is_empty() {
        found.push(Diagnosis::warning(
            "network",
            "`listen` is open to the network without TLS",
            "set `tls`, or name the proxy in front in `trusted_proxies`",
        ));
    }
    if !is_loopback && settings.public_url.is_none() {
        found.push(Diagnosis::warning(
            "network",
            "a request under any host name will be refused",
            "set `public_url` to where clients reach this server",
        ));
    }
    found.extend(Issuers::new(config).examine().await);
    for (name, upstream) in &config.upstreams {
        let alone = Config { upstreams: [(name.clone(), upstream.clone())].into(), ..config.clone() };
        match Upstreams::open(&alone, &actor.tenant, None) {
            Ok(upstreams) => {
                store.into_iter().for_each(|store| upstreams.take_up_approvals(store));
                found.extend(upstreams.examine().await);
            }
            Err(problem) => found.push(Diagnosis::of(format!("upstream {name}"), Err(problem))),
        }
    }
    found
}

/// It writes one event, which shows that the log can be written.
pub fn examine_store(
    store: &Store,
    config: &Config,
    actor: &Actor,
    data_folder: &Path,
) -> Result<Vec<Diagnosis>, Problem> {
    store.record(actor.event("doctor", None))?;
    let (snapshot, tenant, file) = (store.snapshot(&actor.tenant)?, &actor.tenant, store.database_file());
    let is_postgres = file.as_os_str().is_empty();
    let (projects, kind) = (snapshot.library.shelves.len(), if is_postgres { "PostgreSQL" } else { "SQLite" });
    let mut found =
        vec![Diagnosis::of("database", Ok(format!("{kind} can be written; projects of {tenant}: {projects}")))];
    let is_exposed = |file: &Path| file.metadata().is_ok_and(|found| found.mode() & 0o077 != 0);
    let here = config.venue();
    let usable = || {
        snapshot
            .keys
            .values()
            .map(|(key, _)| key)
            .filter(|key| snapshot.users.get(&key.user).is_some_and(|user| key.lapse(user).is_none()))
    };
    let warnings = [
        (
            store.bypasses_row_security()?,
            "its role is exempt from row-level security",
            "connect as a role that owns the database and is no superuser",
        ),
        (
            is_postgres && config.audit.seal.is_none(),
            "whoever can write it could forge the log",
            "set `seal` in [audit]; docs/operating.md says how",
        ),
        (
            !is_postgres && (is_exposed(file) || is_exposed(&data_folder.join("secret.key"))),
            "other users of this machine can read its files",
            "run `chmod -R go=` on the data folder",
        ),
        (
            snapshot.is_locked_down,
            "this tenant is in lockdown",
            "end it with `scopewell lockdown off`, and with --all after a restore",
        ),
        (
            projects == 0 && config.upstreams.is_empty(),
            "nothing is published",
            "run `scopewell publish FOLDER --project NAME`",
        ),
        (
            usable().any(|key| key.venue.environment != here.environment),
            "some keys are for another `environment`, and are refused here",
            "`scopewell key list --json` shows each key's",
        ),
    ];
    found.extend(
        warnings
            .into_iter()
            .filter(|(is_so, ..)| *is_so)
            .map(|(_, message, help)| Diagnosis::warning("database", message, help)),
    );
    Ok(found)
}
