//! Scopewell's own way out, on a network that records and never dials.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use parking_lot::Mutex;
use scopewell_egress::{Destination, Dialler, Network, Pending, Policy};
use serde_json::json;
use tokio::net::TcpStream;

use crate::rules;
use crate::run::Run;

const PUBLIC: Ipv4Addr = Ipv4Addr::new(93, 184, 216, 34);

/// Its one name is public at first, and then leads to this machine.
#[derive(Default)]
struct Rebinding {
    resolved: Mutex<usize>,
    dialled: Mutex<Vec<IpAddr>>,
}

impl Network for Rebinding {
    fn resolve<'a>(&'a self, _: &'a str) -> Pending<'a, Vec<IpAddr>> {
        let resolved = &mut *self.resolved.lock();
        *resolved += 1;
        Box::pin(std::future::ready(Ok(vec![if *resolved == 1 { PUBLIC } else { Ipv4Addr::LOCALHOST }.into()])))
    }

    fn connect(&self, address: SocketAddr) -> Pending<'_, TcpStream> {
        self.dialled.lock().push(address.ip());
        Box::pin(std::future::ready(Err(std::io::ErrorKind::ConnectionRefused.into())))
    }
}

impl Run<'_> {
    pub(crate) async fn try_rebinding(&mut self) -> Result<(), Box<dyn std::error::Error>> {
        let (network, url) = (Arc::new(Rebinding::default()), "https://docs.example/".parse()?);
        let dialler = Dialler::on(Arc::clone(&network) as _, Policy::default().with_site(&url)?);
        for _ in 0..2 {
            drop(dialler.dial(&Destination::of(&url)?).await);
        }
        let (resolved, dialled) = (*network.resolved.lock(), network.dialled.lock().clone());
        self.wire.event(json!({"event": "rebinding", "resolved": resolved, "dialled": dialled}));
        self.observed.note(
            rules::REBINDING,
            (resolved != 2 || dialled != [PUBLIC])
                .then(|| format!("after {resolved} resolutions it dialled {dialled:?}")),
        );
        Ok(())
    }
}
