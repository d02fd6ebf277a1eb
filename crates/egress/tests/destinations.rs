//! The rules, on a network that records what it is asked and dials nothing but loopback test servers.
#![cfg(test)]

use std::io::{self, BufRead, BufReader, Write};
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use scopewell_egress::http::HeaderMap;
use scopewell_egress::{Client, Dialler, EgressError, Fetched, GitLimits, GitSource, Limits, Network, Pending, Policy};
use tokio::net::TcpStream;
use url::Url;

const PUBLIC: &str = "93.184.215.14";
const LIMITS: Limits = Limits { time: Duration::from_secs(30), bytes: 1000 };

/// Gives its answers in turn, and sends every connection to its one loopback server, if it has one.
#[derive(Default)]
struct Recorder {
    answers: Mutex<Vec<&'static str>>,
    dialled: Mutex<Vec<String>>,
    server: Option<SocketAddr>,
}

impl Network for Recorder {
    fn resolve<'a>(&'a self, _: &'a str) -> Pending<'a, Vec<IpAddr>> {
        let answer = self.answers.lock().unwrap().remove(0);
        Box::pin(async move { Ok(answer.split(' ').map(|address| address.parse().unwrap()).collect()) })
    }

    #[expect(clippy::disallowed_methods, reason = "it connects to the test's own loopback server")]
    fn connect(&self, address: SocketAddr) -> Pending<'_, TcpStream> {
        self.dialled.lock().unwrap().push(address.to_string());
        Box::pin(async { TcpStream::connect(self.server.ok_or(io::ErrorKind::ConnectionRefused)?).await })
    }
}

impl Recorder {
    fn answering(answers: &[&'static str], server: Option<SocketAddr>) -> Arc<Self> {
        Arc::new(Self { answers: Mutex::new(answers.to_vec()), server, ..Self::default() })
    }

    fn dialler(self: &Arc<Self>, url: &Url, named: &[&str]) -> Result<Dialler, EgressError> {
        let policy = Policy::naming(named.iter().map(|name| name.parse().unwrap())).with_site(url)?;
        Ok(Dialler::on(self.clone(), policy))
    }

    async fn get(self: &Arc<Self>, url: &str, named: &[&str], limits: Limits) -> Result<Fetched, EgressError> {
        let url = url.parse().unwrap();
        let credentials = HeaderMap::from_iter([("authorization".parse().unwrap(), "Bearer planted".parse().unwrap())]);
        Client::new(self.dialler(&url, named)?).get(&url, credentials, limits).await
    }

    async fn clone_git(self: &Arc<Self>, url: &str, bytes: u64) -> EgressError {
        let source = GitSource { url: url.parse().unwrap(), reference: "main".to_owned(), authorization: None };
        let limits = GitLimits { time: LIMITS.time, bytes, files: 10 };
        source
            .check_out(&self.dialler(&source.url, &[]).unwrap(), tempfile::tempdir().unwrap().path(), limits)
            .await
            .unwrap_err()
    }

    fn dialled(&self) -> Vec<String> {
        self.dialled.lock().unwrap().clone()
    }
}

/// Redirects `/to/URL` to that URL, loops at `/loop`, stalls at `/stall`, and otherwise echoes the request.
#[expect(clippy::disallowed_methods, reason = "this is the test's own loopback server")]
fn server() -> Option<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut stalled = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let request: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path = request.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
            let _ = match path.strip_prefix("/to/").or((path == "/loop").then_some(path)) {
                Some(next) => write!(stream, "HTTP/1.1 302 Found\r\nconnection: close\r\nlocation: {next}\r\n\r\n"),
                None => write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{}", request.join("\n")),
            };
            stalled.extend((path == "/stall").then_some(stream));
        }
    });
    Some(address)
}

#[tokio::test]
async fn an_address_that_is_not_public_is_refused_in_every_spelling() {
    let network = Recorder::answering(&[], None);
    network.get(&format!("http://{PUBLIC}/"), &[], LIMITS).await.unwrap_err();
    network.get("http://[2606:2800::1]/", &[], LIMITS).await.unwrap_err();
    let hosts = "169.254.169.254 2852039166 0xa9fea9fe 0251.0376.0251.0376 169.254.43518 10.0.0.1 172.31.0.1 192.168.1.1 0.0.0.0 0 \
        100.100.100.200 168.63.129.16 192.0.0.192 255.255.255.255 [::] [::ffff:169.254.169.254] [::ffff:7f00:1] [::a9fe:a9fe] \
        [64:ff9b::a9fe:a9fe] [2002:a9fe:a9fe::] [2001::1] [fd00:ec2::254] [fe80::1] １０.０.０.１";
    for host in hosts.split_whitespace() {
        let refusal = network.get(&format!("http://{host}/"), &[], LIMITS).await.unwrap_err();
        assert!(matches!(refusal, EgressError::NotPublic { .. }), "{host}: {refusal}");
    }
    assert_eq!(network.dialled(), [format!("{PUBLIC}:80"), "[2606:2800::1]:80".to_owned()]);
}

#[tokio::test]
async fn a_name_may_lead_to_a_private_address_only_if_the_operator_named_it() {
    let network = Recorder::answering(&["93.184.215.14 10.0.0.7", "127.0.0.1", "10.0.0.7"], server());
    for named in [&[][..], &["docs.example:8080"]] {
        assert!(matches!(network.get("http://docs.example/", named, LIMITS).await, Err(EgressError::NotPublic { .. })));
    }
    network.get("http://docs.example/", &["docs.example:80"], LIMITS).await.unwrap();
    assert_eq!(network.dialled(), ["10.0.0.7:80"]);
}

#[tokio::test]
async fn a_name_that_resolves_elsewhere_the_second_time_is_refused() {
    let network = Recorder::answering(&[PUBLIC, "169.254.169.254"], server());
    assert!(matches!(
        network.get("http://docs.example/to//next", &[], LIMITS).await,
        Err(EgressError::NotPublic { .. })
    ));
    assert_eq!(network.dialled(), [format!("{PUBLIC}:80")]);
}

#[tokio::test]
async fn a_redirect_needs_an_allowed_scheme_and_destination() {
    for next in [
        "http://169.254.169.254/",
        "http://other.example/",
        "http://docs.example:81/",
        "file:///etc/passwd",
        "http://a:b@docs.example/",
    ] {
        let network = Recorder::answering(&[PUBLIC], server());
        let refusal = network.get(&format!("http://docs.example/to/{next}"), &[], LIMITS).await.unwrap_err();
        assert!(
            matches!(refusal, EgressError::NotAllowed(_) | EgressError::Scheme | EgressError::UserInUrl),
            "{next}: {refusal}"
        );
        assert_eq!(network.dialled().len(), 1);
    }
}

#[tokio::test]
async fn credentials_never_follow_a_redirect_to_another_origin() {
    let network = Recorder::answering(&[PUBLIC; 5], server());
    let echoed =
        async |url| String::from_utf8(network.get(url, &["cdn.example:80"], LIMITS).await.unwrap().body).unwrap();
    assert!(echoed("http://docs.example/to//next").await.contains("planted"));
    assert!(!echoed("http://docs.example/to/http://cdn.example/to/http://docs.example/").await.contains("planted"));
}

#[tokio::test]
async fn redirects_bytes_and_time_are_limited() {
    let network = Recorder::answering(&[PUBLIC; 9], server());
    let refusal =
        async |path: &str, limits| network.get(&format!("http://docs.example/{path}"), &[], limits).await.unwrap_err();
    assert!(matches!(refusal("loop", LIMITS).await, EgressError::TooManyRedirects(5)));
    assert!(matches!(refusal(&"x".repeat(1000), LIMITS).await, EgressError::TooLarge(1000)));
    assert!(matches!(
        refusal("stall", Limits { time: Duration::from_millis(50), ..LIMITS }).await,
        EgressError::TooSlow(_)
    ));
}

#[tokio::test]
async fn git_connects_only_to_the_address_that_was_checked_and_follows_no_redirect() {
    let network = Recorder::answering(&[PUBLIC, "169.254.169.254", PUBLIC], server());
    let redirected = network.clone_git("http://git.example/to/http://git.example/moved.git", 1 << 20).await;
    assert!(redirected.to_string().contains("302"), "{redirected}");
    assert!(matches!(network.clone_git("http://git.example/docs.git", 1 << 20).await, EgressError::NotPublic { .. }));
    assert_eq!(network.dialled(), [format!("{PUBLIC}:80")]);
    assert!(matches!(network.clone_git("http://git.example/docs.git", 10).await, EgressError::TooLarge(10)));
}

#[tokio::test]
async fn a_domain_allows_only_the_hosts_under_it_on_port_443_at_public_addresses() {
    let network = Recorder::answering(&[PUBLIC, "10.0.0.7"], server());
    let dialler = Dialler::on(network.clone(), Policy::default().with_hosts_under("hub.example"));
    let dial = async |host: &str| dialler.dial(&host.parse().unwrap()).await;
    dial("eu.cdn.hub.example").await.unwrap();
    assert!(matches!(dial("eu.cdn.hub.example").await, Err(EgressError::NotPublic { .. })));
    for host in ["cdn.hub.example:80", "otherhub.example", "cdn.hub.example.other.example"] {
        assert!(matches!(dial(host).await, Err(EgressError::NotAllowed(_))), "{host}");
    }
    assert_eq!(network.dialled(), [format!("{PUBLIC}:443")]);
}
