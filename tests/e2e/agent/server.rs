//! A model server on loopback that plays a script and keeps the requests.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

/// One scripted HTTP response.
#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: String,
    body: String,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Proper,
    Broken,
    Stalled,
    Silent,
}

impl Response {
    /// Server-sent events with these frames as their data.
    pub fn events(frames: impl IntoIterator<Item = Value>) -> Self {
        Self::stream("").then(frames)
    }

    /// A stream with exactly this text.
    pub fn stream(body: &str) -> Self {
        Self::status(200, body).header("content-type", "text/event-stream")
    }

    pub fn status(status: u16, body: impl ToString) -> Self {
        Self { status, headers: String::new(), body: body.to_string(), ending: Ending::Proper }
    }

    /// Accepts the request and never sends a byte.
    pub fn silence() -> Self {
        Self { ending: Ending::Silent, ..Self::stream("") }
    }

    pub fn then(mut self, frames: impl IntoIterator<Item = Value>) -> Self {
        for frame in frames {
            if let Some(kind) = frame["type"].as_str() {
                self.body += &format!("event: {kind}\n");
            }
            self.body += &format!("data: {}\n\n", frame.as_str().map_or_else(|| frame.to_string(), str::to_owned));
        }
        self
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// Drops the connection in the middle of the body.
    pub fn then_break(self) -> Self {
        Self { ending: Ending::Broken, ..self }
    }

    /// Keeps the connection open and sends no more.
    pub fn then_stall(self) -> Self {
        Self { ending: Ending::Stalled, ..self }
    }

    fn send(&self, stream: &mut TcpStream) -> io::Result<()> {
        if self.ending != Ending::Silent {
            let Self { status, headers, .. } = self;
            write!(
                stream,
                "HTTP/1.1 {status} Scripted\r\n{headers}transfer-encoding: chunked\r\nconnection: close\r\n\r\n"
            )?;
            // Chunks of five bytes split lines and characters.
            let mut chunks = Vec::new();
            for chunk in self.body.as_bytes().chunks(5) {
                chunks.extend([format!("{}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
            }
            stream.write_all(&chunks)?;
        }
        match self.ending {
            Ending::Proper => stream.write_all(b"0\r\n\r\n"),
            Ending::Broken => Ok(()),
            Ending::Stalled | Ending::Silent => stream.read(&mut [0]).map(drop),
        }
    }
}

/// What the server was sent.
#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Server {
    /// Answers the requests in order, and with status 400 once the script is over.
    pub fn play(script: impl IntoIterator<Item = Response>) -> Self {
        let mut script = Vec::from_iter(script).into_iter();
        Self::answer(move |_| script.next().unwrap_or_else(|| Response::status(400, "the script is over")))
    }

    pub fn answer(mut respond: impl FnMut(&Value) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let received = Arc::<Mutex<Vec<_>>>::default();
        let log = Arc::clone(&received);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = read_request(&stream) else { continue };
                let response = respond(&request.body);
                log.lock().unwrap().push(request);
                // The client may hang up at any point, which is its right.
                thread::spawn(move || response.send(&mut stream));
            }
        });
        Self { url, received }
    }

    pub fn requests(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    pub fn body(&self, number: usize) -> Value {
        self.requests()[number].body.clone()
    }
}

fn read_request(stream: &TcpStream) -> Option<Received> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let headers: HashMap<_, _> = lines
        .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned())))
        .collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some(Received { path, headers, body: serde_json::from_slice(&body).ok()? })
}
