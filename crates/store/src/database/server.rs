//! A PostgreSQL server, as its URL describes it.

use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::StoreError;

/// The URL's parameter for a scratch schema. A pooler may drop `options` without a word, which would leave the real
/// schema in its place.
pub(crate) const SCRATCH_SCHEMA: &str = "scopewell_scratch_schema";

pub(crate) struct Server {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
    pub(super) schema: Option<String>,
}

impl Server {
    /// TLS is required unless the database is on this machine or `sslmode=disable` says otherwise. With TLS, the
    /// certificate and its name are always checked.
    pub(crate) fn at(url: &str) -> Result<Self, StoreError> {
        let (place, query) = url.split_once('?').unwrap_or((url, ""));
        let mut mode = None;
        let mut authorities = None;
        let mut schema = None;
        let mut others = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", file)) => {
                    authorities = Some(percent_encoding::percent_decode_str(file).decode_utf8_lossy())
                }
                Some((SCRATCH_SCHEMA, name)) if is_word(name) => schema = Some(name.to_owned()),
                _ => others.push(pair),
            }
        }
        let mut config: Config =
            format!("{place}?{}", others.join("&")).parse().map_err(|_| bad_url(&fault_in(&others)))?;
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
        config.ssl_mode(if has_tls { SslMode::Require } else { SslMode::Disable });
        config.keepalives_idle(Duration::from_secs(10)).tcp_user_timeout(Duration::from_secs(20));
        let roots = if has_tls { roots(authorities.as_deref())? } else { RootCertStore::empty() };
        let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| StoreError::Postgres(error.to_string()))?;
        Ok(Self {
            config,
            tls: MakeRustlsConnect::new(tls.with_root_certificates(roots).with_no_client_auth()),
            schema,
        })
    }
}

/// Names the parameter that is not understood, unless it may be part of a password that was not escaped.
fn fault_in(parameters: &[&str]) -> String {
    let mut may_be_password = false;
    for (place, pair) in parameters.iter().enumerate() {
        let name = pair.split_once('=').map_or(*pair, |(name, _)| name);
        if format!("postgres://host?{}", pair.replace('@', "%40")).parse::<Config>().is_err() {
            may_be_password |= parameters.iter().skip(place).any(|later| later.contains('@'));
            if may_be_password || !is_word(name) {
                return "a parameter is not understood; in a password, write @ as %40, ? as %3F and & as %26"
                    .to_owned();
            }
            return format!("its parameter `{name}` is not understood");
        }
        may_be_password |= name == "password";
    }
    "it cannot be read".to_owned()
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|next| next.is_ascii_alphanumeric() || matches!(next, '_' | '-' | '.'))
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
