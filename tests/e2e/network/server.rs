//! An HTTP server on loopback that remembers what it was sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::Command;
use std::sync::{Arc, Mutex};

use flate2::{Compression, write::GzEncoder};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::{Output, World};

pub const PAGE: &[u8] = b"<script>hidden()</script><h1>Caf\xe9</h1><p>See <a href='/more'>more</a>";

pub struct Server {
    pub address: SocketAddr,
    scheme: &'static str,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start() -> Self {
        Self::listen("127.0.0.1:0".parse().unwrap(), None)
    }

    /// For `localhost`, with a new certificate that it leaves in `cert.pem`.
    pub fn with_tls(world: &World) -> Self {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
                       -subj /CN=test -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
        let made = Command::new("openssl").args(request.split_whitespace()).current_dir(world.path("")).output();
        Output::from(made.expect("the tests need openssl")).ok();
        let certificate = CertificateDer::from_pem_file(world.path("cert.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(world.path("key.pem")).unwrap();
        #[expect(deprecated, reason = "ring is the provider that the host uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        let config = config.with_no_client_auth().with_single_cert(vec![certificate], key).unwrap();
        Self::listen("127.0.0.1:0".parse().unwrap(), Some(Arc::new(config)))
    }

    pub fn listen(address: SocketAddr, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let server = Self { address: listener.local_addr().unwrap(), scheme, requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, tls) = (requests.clone(), tls.clone());
                std::thread::spawn(move || match tls {
                    Some(config) => serve(StreamOwned::new(ServerConnection::new(config).unwrap(), stream), &requests),
                    None => serve(stream, &requests),
                });
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        self.url_as(&self.address.ip().to_string(), path)
    }

    pub fn url_as(&self, name: &str, path: &str) -> String {
        format!("{}://{name}:{}{path}", self.scheme, self.address.port())
    }

    /// The whole text of each request since this was last called.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    /// The one request since [`Server::take`] was last called, which holds each of `parts`.
    #[track_caller]
    pub fn got(&self, parts: &[&str]) -> String {
        let [request] = <[String; 1]>::try_from(self.take()).unwrap();
        assert!(parts.iter().all(|part| request.contains(part)), "{request}\nlacks one of {parts:?}");
        request
    }
}

fn serve(stream: impl Read + Write, requests: &Mutex<Vec<String>>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut request = String::new();
        while !request.ends_with("\r\n\r\n") {
            if stream.read_line(&mut request)? == 0 {
                return Ok(());
            }
        }
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request)?;
        requests.lock().unwrap().push(request.clone());
        answer(&request, stream.get_mut())?;
        stream.get_mut().flush()?;
    }
}

fn answer(request: &str, stream: &mut impl Write) -> io::Result<()> {
    let target = request.split(' ').nth(1).unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let gzipped = "content-encoding: gzip\r\n".to_owned();
    let (status, headers, body): (&str, String, Vec<u8>) = match path.split('/').collect::<Vec<_>>()[1..] {
        ["hello"] => ("200", "content-type: text/plain\r\n".into(), b"Hello\n".into()),
        ["page"] => ("200", "content-type: text/html; charset=ISO-8859-1\r\n".into(), PAGE.into()),
        ["echo", ..] => ("200", format!("x-target: {target}\r\n"), request.into()),
        ["gzip"] => ("200", gzipped, gzip(request.as_bytes())),
        ["brotli"] => ("200", "content-encoding: br\r\n".into(), b"opaque".into()),
        ["zeros", mib] => ("200", gzipped, gzip(&vec![0; mib.parse::<usize>().unwrap() << 20])),
        ["redirect", status] => (status, format!("location: {query}\r\n"), Vec::new()),
        ["loop"] => ("302", "location: /loop\r\n".into(), Vec::new()),
        ["silent"] => return Ok(()),
        ["huge"] => return write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", 1_u64 << 40),
        ["cut"] => {
            return write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf")
                .and(Err(io::Error::other("cut")));
        }
        ["drip"] => {
            write!(stream, "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")?;
            request.chars().try_for_each(|c| write!(stream, "{:x}\r\n{c}\r\n", c.len_utf8()))?;
            return write!(stream, "0\r\n\r\n");
        }
        _ => ("404", String::new(), b"No such page".into()),
    };
    write!(stream, "HTTP/1.1 {status} Test\r\n{headers}content-length: {}\r\n\r\n", body.len())?;
    stream.write_all(if request.starts_with("HEAD ") { b"" } else { &body })
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
