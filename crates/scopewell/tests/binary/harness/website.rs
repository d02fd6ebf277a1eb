//! A web server on loopback that answers as a test says, and records what it is asked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub(crate) struct Website {
    pub(crate) origin: String,
    requests: Arc<Mutex<Vec<Received>>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Received {
    head: Vec<String>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) body: String,
}

pub(crate) struct Answer(String, Vec<u8>);

impl Website {
    pub(crate) fn serving(answer: impl Fn(&Received) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { origin: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let shared = Arc::new((answer, Arc::clone(&site.requests)));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || {
                    let request = Received::from(&stream);
                    shared.1.lock().unwrap().push(request.clone());
                    let Answer(head, body) = shared.0(&request);
                    if head.is_empty() {
                        return;
                    }
                    let _ = stream.write_all(
                        &[
                            format!("{head}content-length: {}\r\nconnection: close\r\n\r\n", body.len()).as_bytes(),
                            &body,
                        ]
                        .concat(),
                    );
                });
            }
        });
        site
    }

    pub(crate) fn requests(&self) -> Vec<Received> {
        self.requests.lock().unwrap().clone()
    }
}

impl Received {
    fn from(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut request = Self { head, ..Self::default() };
        let length = request.header("content-length").parse().unwrap_or(0);
        let _ = reader.take(length).read_to_end(&mut request.bytes);
        request.body = String::from_utf8_lossy(&request.bytes).into_owned();
        request
    }

    pub(crate) fn path(&self) -> &str {
        self.head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default()
    }

    pub(crate) fn query(&self) -> &str {
        self.head.first().and_then(|line| line.split_once('?')?.1.split(' ').next()).unwrap_or_default()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map_or("", |(_, value)| value)
    }
}

impl Answer {
    pub(crate) fn status(status: u16) -> Self {
        Self(format!("HTTP/1.1 {status} Status\r\n"), Vec::new())
    }

    /// The connection is closed with no answer.
    pub(crate) fn dropped() -> Self {
        Self(String::new(), Vec::new())
    }

    pub(crate) fn ok(media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self(Self::status(200).header("content-type", media_type).0, body.into())
    }

    pub(crate) fn header(self, name: &str, value: &str) -> Self {
        Self(format!("{}{name}: {value}\r\n", self.0), self.1)
    }
}
