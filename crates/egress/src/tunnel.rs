//! A SOCKS5 proxy on loopback with one destination. Through it, git resolves and dials nothing itself.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::Host;

use crate::{Destination, Dialler, EgressError};

#[derive(Clone)]
pub(crate) struct Tunnel {
    pub(crate) dialler: Dialler,
    pub(crate) destination: Destination,
    pub(crate) max_bytes: u64,
    pub(crate) received: Arc<AtomicU64>,
}

impl Tunnel {
    /// Runs until something is refused, and returns that refusal.
    pub(crate) async fn run(self, listener: TcpListener) -> EgressError {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Ok((client, _)) = listener.accept() => drop(connections.spawn(self.clone().carry(client))),
                Some(ended) = connections.join_next() => if let Ok(Err(refusal)) = ended { return refusal },
                else => return EgressError::Failed("the tunnel cannot accept connections".to_owned()),
            }
        }
    }

    async fn carry(self, mut client: TcpStream) -> Result<(), EgressError> {
        let Ok(asked) = read_request(&mut client).await else { return Ok(()) };
        if asked != self.destination {
            return Err(EgressError::NotAllowed(asked));
        }
        let mut server = self.dialler.dial(&asked).await?;
        let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.split());
        let download = async {
            to_client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
            let mut buffer = vec![0; 64 << 10];
            loop {
                let count = from_server.read(&mut buffer).await?;
                if count == 0
                    || self.received.fetch_add(count as u64, Ordering::Relaxed) + count as u64 > self.max_bytes
                {
                    return io::Result::Ok(());
                }
                to_client.write_all(buffer.split_at(count).0).await?;
            }
        };
        // A broken connection is for git to report.
        tokio::select! {
            _ = download => {}
            _ = tokio::io::copy(&mut from_client, &mut to_server) => {}
        }
        if self.received.load(Ordering::Relaxed) > self.max_bytes {
            Err(EgressError::TooLarge(self.max_bytes))
        } else {
            Ok(())
        }
    }
}

/// RFC 1928: a greeting, answered with "no authentication", and then the destination.
async fn read_request(client: &mut TcpStream) -> io::Result<Destination> {
    async fn counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; client.read_u8().await?.into()];
        client.read_exact(&mut bytes).await.map(|_| bytes)
    }
    client.read_u8().await?;
    counted(client).await?;
    client.write_all(&[5, 0]).await?;
    let host = match client.read_u32().await?.to_be_bytes() {
        [5, 1, 0, 1] => Host::Ipv4(client.read_u32().await?.into()),
        [5, 1, 0, 4] => Host::Ipv6(client.read_u128().await?.into()),
        [5, 1, 0, 3] => {
            let name = String::from_utf8(counted(client).await?).map_err(io::Error::other)?;
            name.parse().map(Host::Ipv6).or_else(|_| Host::parse(&name)).map_err(io::Error::other)?
        }
        _ => return Err(io::ErrorKind::InvalidData.into()),
    };
    Ok(Destination { host, port: client.read_u16().await? })
}
