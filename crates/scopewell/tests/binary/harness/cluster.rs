//! Three nodes on PostgreSQL behind nginx.

use std::net::TcpListener;

use super::{Client, HANDBOOK, Installation, Load, Postgres, Server, Service, balancer, own_host};

pub(crate) struct Cluster {
    _balancer: Service,
    pub(crate) nodes: Vec<Server>,
    pub(crate) origin: String,
    pub(crate) installation: Installation,
}

impl Cluster {
    /// The nodes start at once, on an empty database, and share nothing else.
    pub(crate) fn start(postgres: &Postgres, config: &str) -> Self {
        Self::of(with_handbook(postgres), config).publishing_handbook()
    }

    /// The same with nothing published.
    pub(crate) fn of(installation: Installation, config: &str) -> Self {
        let front = format!("{}:18080", own_host());
        Self::behind(installation, config, &front, format!("http://{front}"))
    }

    /// The same under a host name, which a passkey needs.
    pub(crate) fn at_localhost(postgres: &Postgres, config: &str) -> Self {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let origin = format!("http://localhost:{}", free.port());
        Self::behind(with_handbook(postgres), config, &free.to_string(), origin).publishing_handbook()
    }

    fn behind(installation: Installation, config: &str, front: &str, origin: String) -> Self {
        installation.write("nodes.toml", config);
        let addresses = [(); 3].map(|()| format!("{}:17878", own_host()));
        let balancer = balancer(&installation.path(""), front, &addresses);
        let nodes = std::thread::scope(|threads| {
            let starting = addresses.each_ref().map(|address| threads.spawn(|| node(&installation, address, &origin)));
            starting.map(|node| node.join().unwrap()).into()
        });
        Self { _balancer: balancer, nodes, origin, installation }
    }

    fn publishing_handbook(self) -> Self {
        self.installation.run("publish handbook --project handbook --visibility mixed");
        self
    }

    pub(crate) fn bearing(&self, secret: &str) -> Client {
        Client::new(format!("{}/mcp", self.origin), Some(secret))
    }

    pub(crate) fn under_load(&self, harm: impl FnOnce(&Load)) {
        let key = self.installation.key("--user load");
        Load::during(&self.installation, &[(); 4].map(|()| self.bearing(&key.secret)), harm);
    }
}

fn with_handbook(postgres: &Postgres) -> Installation {
    Installation::on(Some(postgres.database()), &HANDBOOK)
}

pub(crate) fn node(installation: &Installation, address: &str, origin: &str) -> Server {
    installation.serve(&format!("--listen {address} --public-url {origin} --config nodes.toml --data node-{address}"))
}
