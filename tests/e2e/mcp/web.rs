//! A server on loopback, and a client that controls every header.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{NEW, PATIENCE, Peer, Process, greeting, notification, request};
use crate::support::World;

pub const TOKEN: &str = "a-token-for-the-tests";

pub(super) struct Site {
    pub process: Process,
    pub address: String,
    /// Its stderr, until it was listening.
    pub said: String,
    /// What has come there since.
    pub log: Arc<Mutex<String>>,
}

impl Site {
    pub fn start(world: &World, flags: &[&str]) -> Self {
        Self::from(world.command(&["mcp", "--listen", "0"]).args(flags).env("WASM_SKILL_MCP_TOKEN", TOKEN))
    }

    pub fn from(command: &mut Command) -> Self {
        let mut process = Process(command.spawn().unwrap());
        let (mut stderr, mut said) = (BufReader::new(process.0.stderr.take().unwrap()), String::new());
        while !said.contains("listening on") {
            assert!(stderr.read_line(&mut said).unwrap() > 0, "{said}");
        }
        let log = Arc::new(Mutex::new(String::new()));
        let lines = stderr.lines().map_while(Result::ok).inspect(|line| eprintln!("{line}"));
        let own_log = log.clone();
        std::thread::spawn(move || lines.for_each(|line| *own_log.lock() += &format!("{line}\n")));
        let address = said.rsplit("http://").next().unwrap().split('/').next().unwrap().into();
        Self { process, address, said, log }
    }

    /// The value of one metric, of a server that was given `--metrics`.
    pub fn metric(&self, name: &str) -> f64 {
        let text = self.metrics();
        text.lines().find_map(|line| line.strip_prefix(&format!("wasm_skill_{name} "))?.parse().ok()).unwrap_or(0.0)
    }

    pub fn metrics(&self) -> String {
        let address = self.said.split_once("metrics are at http://").unwrap().1.split('/').next().unwrap();
        exchange(address, "GET /metrics", &[], "").text()
    }

    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    pub fn client(&self, token: &str, version: &'static str) -> Web {
        let headers = [
            ("accept", "application/json, text/event-stream".into()),
            ("authorization", format!("Bearer {token}")),
            ("content-type", "application/json".into()),
            ("mcp-protocol-version", version.into()),
        ];
        let mut client = Web { address: self.address.clone(), version, headers: headers.into(), last_id: 0 };
        if version != NEW {
            let mut reply = client.send("initialize", greeting(version, &json!({})));
            assert_eq!(reply.message().unwrap()["result"]["protocolVersion"], version);
            client.headers.insert("mcp-session-id", reply.headers["mcp-session-id"].clone());
            assert_eq!(client.post(&notification("initialized", json!({}))).status, 202);
        }
        client
    }
}

#[derive(Clone)]
pub(super) struct Web {
    address: String,
    version: &'static str,
    pub headers: BTreeMap<&'static str, String>,
    pub last_id: u64,
}

impl Web {
    /// The same client, with its session, at another server.
    pub fn at(&self, site: &Site) -> Self {
        Self { address: site.address.clone(), last_id: self.last_id + 1000, ..self.clone() }
    }

    /// Starts a command, and gives the reply unread. That may come only when the command ends.
    pub fn start(&mut self, command: &str) -> std::thread::JoinHandle<io::Result<String>> {
        let (mut own, params) = (self.clone(), json!({"name": "bash", "arguments": {"command": command}}));
        self.last_id += 1;
        std::thread::spawn(move || io::read_to_string(own.send("tools/call", params).body))
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut other = self.clone();
        other.headers.insert(name, value.into());
        other
    }

    pub fn http(&self, line: &str, body: &str) -> Reply {
        exchange(&self.address, line, &Vec::from_iter(self.headers.clone()), body)
    }

    pub fn post(&self, message: &Value) -> Reply {
        self.http("POST /mcp", &message.to_string())
    }

    /// Returns when the response's head has come.
    pub fn send(&mut self, method: &str, params: Value) -> Reply {
        self.last_id += 1;
        let mut sender = self.clone();
        if self.version == NEW {
            sender.headers.insert("mcp-method", method.into());
            sender
                .headers
                .extend(params["name"].as_str().or(params["uri"].as_str()).map(|name| ("mcp-name", name.into())));
        }
        sender.post(&request(self.version, &json!({}), self.last_id, method, params))
    }

    pub fn status(&mut self) -> u16 {
        let reply = self.send("tools/list", json!({}));
        let status = reply.status;
        reply.text();
        status
    }
}

impl Peer for Web {
    fn request(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.send(method, params);
        std::iter::from_fn(|| reply.message()).last().unwrap()
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HashMap<String, String>,
    body: BufReader<TcpStream>,
}

impl Reply {
    /// The next event of a stream, or the whole body.
    pub fn message(&mut self) -> Option<Value> {
        let mut lines = (&mut self.body).lines().map(Result::unwrap);
        lines.find_map(|line| line.trim_start_matches("data:").trim().parse().ok())
    }

    pub fn text(self) -> String {
        io::read_to_string(self.body).unwrap()
    }
}

/// HTTP/1.0, whose bodies come without chunks and end with the connection.
pub fn exchange(address: &str, line: &str, headers: &[(&str, String)], body: &str) -> Reply {
    let mut all = BTreeMap::from([("host", address.to_owned()), ("content-length", body.len().to_string())]);
    all.extend(headers.iter().cloned());
    let head: String = all.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(format!("{line} HTTP/1.0\r\n{head}\r\n{body}").as_bytes()).unwrap();

    let mut body = BufReader::new(stream);
    let mut lines = (&mut body).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let status = lines.next().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
    let headers = lines.map(|line| line.split_once(": ").map(|(name, value)| (name.into(), value.into())).unwrap());
    Reply { status, headers: headers.collect(), body }
}
