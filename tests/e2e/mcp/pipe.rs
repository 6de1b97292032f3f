//! A client on stdio.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{NEW, PATIENCE, Peer, Process, greeting, notification, request};

pub struct Pipe {
    pub process: Process,
    /// What it answers when asked for its roots.
    pub roots: Vec<String>,
    /// Notifications, and responses that nobody has waited for.
    pub heard: Vec<Value>,
    version: &'static str,
    capabilities: Value,
    lines: Receiver<String>,
    last_id: u64,
}

impl Pipe {
    pub fn open(command: Command, version: &'static str) -> Self {
        Self::with_capabilities(command, version, json!({}))
    }

    pub fn with_capabilities(mut command: Command, version: &'static str, capabilities: Value) -> Self {
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        let hello = greeting(version, &capabilities);
        let process = Process(child);
        let mut pipe = Self { process, roots: vec![], heard: vec![], version, capabilities, lines, last_id: 0 };
        if version != NEW {
            assert_eq!(pipe.result("initialize", hello)["protocolVersion"], version);
            pipe.write(notification("initialized", json!({})));
        }
        pipe
    }

    pub fn write(&mut self, line: impl std::fmt::Display) {
        self.process.0.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Returns the request's id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(request(self.version, &self.capabilities, self.last_id, method, params));
        self.last_id
    }

    /// Takes the first such message. Every line on stdout must be JSON.
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.heard.iter().position(&wanted) {
                return self.heard.remove(index);
            }
            let message: Value = self.lines.recv_timeout(PATIENCE).unwrap().parse().unwrap();
            if message["method"] == "roots/list" {
                self.write(json!({"jsonrpc": "2.0", "id": message["id"], "result": self.roots()}));
            } else {
                self.heard.push(message);
            }
        }
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id)
    }

    pub fn leave(mut self) -> Option<i32> {
        drop(self.process.0.stdin.take());
        self.process.exit_code()
    }

    fn roots(&self) -> Value {
        json!({"roots": self.roots.iter().map(|uri| json!({"uri": uri})).collect::<Vec<_>>()})
    }
}

impl Peer for Pipe {
    fn request(&mut self, method: &str, mut params: Value) -> Value {
        let id = self.send(method, params.clone());
        let response = self.response(id);
        let Some(questions) = response["result"]["inputRequests"].as_object() else { return response };
        for (key, question) in questions {
            assert_eq!(question["method"], "roots/list");
            params["inputResponses"][key] = self.roots();
        }
        let id = self.send(method, params);
        self.response(id)
    }
}
