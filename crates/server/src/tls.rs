//! The server's certificate. One that is renewed in place is taken up without a restart.

use std::sync::Arc;
use std::time::SystemTime;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use scopewell_problem::Problem;
use tokio_rustls::TlsAcceptor;

use crate::config::TlsConfig;

pub(crate) struct Tls {
    files: TlsConfig,
    modified: [Option<SystemTime>; 2],
    acceptor: TlsAcceptor,
}

impl Tls {
    pub(crate) fn load(files: &TlsConfig) -> Result<Self, Problem> {
        Ok(Self { modified: modified(files), acceptor: read(files)?, files: files.clone() })
    }

    pub(crate) fn acceptor(&mut self) -> TlsAcceptor {
        let now = modified(&self.files);
        if std::mem::replace(&mut self.modified, now) != now {
            match read(&self.files) {
                Ok(acceptor) => self.acceptor = acceptor,
                Err(problem) => tracing::warn!("{problem}; the earlier certificate stays in use"),
            }
        }
        self.acceptor.clone()
    }
}

fn modified(files: &TlsConfig) -> [Option<SystemTime>; 2] {
    [&files.certificate, &files.key].map(|file| file.metadata().and_then(|found| found.modified()).ok())
}

fn read(TlsConfig { certificate, key }: &TlsConfig) -> Result<TlsAcceptor, Problem> {
    let wrong = |file: &std::path::Path, cause: &dyn std::fmt::Display| {
        Problem::new(
            format!("cannot use {} for TLS: {cause}", file.display()),
            "give a certificate chain and its private key, both in PEM",
        )
    };
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .map_err(|error| wrong(certificate, &error))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| wrong(key, &error))?;
    let mut config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, secret))
        .map_err(|error| wrong(certificate, &error))?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}
