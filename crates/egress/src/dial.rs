//! Resolves a name once, checks every address, and connects to one that was checked.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Host;

use crate::address::is_public;
use crate::destination::Reach;
use crate::{Destination, EgressError, Policy};

const RESOLVE_TIME: Duration = Duration::from_secs(10);
const CONNECT_TIME: Duration = Duration::from_secs(5);
const ADDRESSES_TRIED: usize = 4;

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = io::Result<T>> + Send + 'a>>;

/// What lies below the rules.
pub trait Network: Send + Sync {
    fn resolve<'a>(&'a self, name: &'a str) -> Pending<'a, Vec<IpAddr>>;
    fn connect(&self, address: SocketAddr) -> Pending<'_, TcpStream>;
}

struct System;

#[derive(Clone)]
pub struct Dialler {
    policy: Arc<Policy>,
    network: Arc<dyn Network>,
}

impl Dialler {
    pub fn new(policy: Policy) -> Self {
        Self::on(Arc::new(System), policy)
    }

    pub fn on(network: Arc<dyn Network>, policy: Policy) -> Self {
        Self { policy: Arc::new(policy), network }
    }

    pub async fn dial(&self, destination: &Destination) -> Result<TcpStream, EgressError> {
        let unreachable =
            |cause: io::Error| EgressError::Unreachable { destination: destination.clone(), cause: cause.to_string() };
        let reach = self.policy.reach(destination)?;
        let addresses = match &destination.host {
            Host::Ipv4(address) => vec![IpAddr::from(*address)],
            Host::Ipv6(address) => vec![IpAddr::from(*address)],
            Host::Domain(name) => within(RESOLVE_TIME, self.network.resolve(name)).await.map_err(unreachable)?,
        };
        if let Some(&address) = addresses.iter().find(|&&address| reach == Reach::PublicOnly && !is_public(address)) {
            return Err(EgressError::NotPublic { destination: destination.clone(), address });
        }

        let mut failure = io::Error::other("its name has no address");
        for address in addresses.into_iter().take(ADDRESSES_TRIED) {
            let connected = within(CONNECT_TIME, self.network.connect((address, destination.port).into())).await;
            match connected.and_then(|stream| stream.set_nodelay(true).map(|()| stream)) {
                Ok(stream) => return Ok(stream),
                Err(error) => failure = error,
            }
        }
        Err(unreachable(failure))
    }
}

async fn within<T>(time: Duration, work: Pending<'_, T>) -> io::Result<T> {
    timeout(time, work).await?
}

#[expect(clippy::disallowed_methods, reason = "this is the one way out")]
impl Network for System {
    fn resolve<'a>(&'a self, name: &'a str) -> Pending<'a, Vec<IpAddr>> {
        Box::pin(async move { Ok(tokio::net::lookup_host((name, 0)).await?.map(|found| found.ip()).collect()) })
    }

    fn connect(&self, address: SocketAddr) -> Pending<'_, TcpStream> {
        Box::pin(TcpStream::connect(address))
    }
}
