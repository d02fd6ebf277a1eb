//! Where the database is.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::postgres::Postgres;
use super::sqlite::Sqlite;
use super::{Connection, Turn, open_private};
use crate::StoreError;

pub(crate) enum Location {
    Sqlite(PathBuf),
    Postgres(Box<Config>, MakeRustlsConnect),
}

impl Location {
    /// TLS is required unless the database is on this machine or `sslmode=disable` says otherwise. With TLS, the
    /// certificate and its name are always checked.
    pub(crate) fn postgres(url: &str) -> Result<Self, StoreError> {
        let (place, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut authorities, mut others) = (None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", file)) => {
                    authorities = Some(percent_encoding::percent_decode_str(file).decode_utf8_lossy())
                }
                _ => others.push(pair),
            }
        }
        let mut config: Config =
            format!("{place}?{}", others.join("&")).parse().map_err(|_| bad_url("it cannot be read"))?;
        let is_local = |host: &Host| match host {
            Host::Tcp(name) => {
                name == "localhost" || name.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
            }
            Host::Unix(_) => true,
        };
        let is_local = config.get_hosts().iter().all(is_local)
            && config.get_hostaddrs().iter().all(|address| address.is_loopback());
        let has_tls = match mode {
            Some("disable") => false,
            None | Some("allow" | "prefer") => !is_local || authorities.is_some(),
            Some("require" | "verify-ca" | "verify-full") => true,
            Some(_) => return Err(bad_url("its sslmode is not known")),
        };
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        // A standby may be behind, and a decision must never rest on that.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        config.ssl_mode(if has_tls { SslMode::Require } else { SslMode::Disable }).application_name("scopewell");
        config.keepalives_idle(Duration::from_secs(10)).tcp_user_timeout(Duration::from_secs(20));
        let roots = if has_tls { roots(authorities.as_deref())? } else { RootCertStore::empty() };
        let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| StoreError::Postgres(error.to_string()))?;
        Ok(Self::Postgres(
            Box::new(config),
            MakeRustlsConnect::new(tls.with_root_certificates(roots).with_no_client_auth()),
        ))
    }

    pub(crate) fn create(&self) -> Result<(), StoreError> {
        if let Self::Sqlite(file) = self { Sqlite::prepare(file) } else { Ok(()) }
    }

    pub(super) fn connect(&self) -> Result<Connection, StoreError> {
        match self {
            Self::Sqlite(file) => Sqlite::connect(file).map(Connection::Sqlite),
            Self::Postgres(config, tls) => Postgres::connect(config, tls.clone()).map(Connection::Postgres),
        }
    }

    /// Waits until no other process holds the turn of this name.
    pub(crate) fn take_turn(&self, name: &str) -> Result<Turn, StoreError> {
        match self {
            Self::Sqlite(file) => {
                let path = file.with_added_extension(format!("{name}.lock"));
                let file = open_private(&path)?;
                file.lock().map_err(StoreError::file(path)).map(|()| Turn::File(file))
            }
            Self::Postgres(config, tls) => {
                let session = Postgres::connect(config, tls.clone())?;
                session.hold(name).map(|()| Turn::Session(Box::new(session)))
            }
        }
    }

    /// Empties SQLite's journal, which may still hold what was just erased.
    pub(crate) fn flush_journal(&self) -> Result<(), StoreError> {
        let Self::Sqlite(file) = self else { return Ok(()) };
        Sqlite::connect(file)?.each("PRAGMA wal_checkpoint(TRUNCATE)", &[], &mut |_| Ok(()))
    }
}

fn roots(file: Option<&str>) -> Result<RootCertStore, StoreError> {
    let certificates = match file.filter(|file| *file != "system") {
        None => rustls_native_certs::load_native_certs().certs,
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| bad_url(&format!("its sslrootcert {file} cannot be read: {error}")))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Ok(roots)
}

/// The URL is never quoted, since it may hold a password.
fn bad_url(cause: &str) -> StoreError {
    StoreError::Refused {
        cause: format!("the database URL is wrong: {cause}"),
        help: "write it as postgres://USER:PASSWORD@HOST/DATABASE, with ?sslrootcert=FILE for a private authority",
    }
}
