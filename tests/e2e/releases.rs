//! What release 45b95af stored opens whole. These tests use only the binary, so they outlast any change of format.

mod stored;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::agent::turns::Protocol::Chat;
use crate::mcp::web::exchange;
use crate::support::Output;
use stored::{Stored, Tree};

/// Objects may have gained fields since the release. Nothing else may differ.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    fn holds(now: &Value, then: &Value) -> bool {
        match (now, then) {
            (Value::Object(now), Value::Object(then)) => {
                then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then)))
            }
            (Value::Array(now), Value::Array(then)) => {
                now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
            }
            _ => now == then,
        }
    }
    assert!(holds(now, then), "this build prints {now:#}\nand the release printed {then:#}");
}

impl Stored {
    /// What the release's `changes` printed: its `list` or its `diffs`, newest first.
    fn checkpoints(&self, workspace: &str, form: &str) -> Vec<Value> {
        let mut checkpoints = self.expected["journal"][workspace][form].as_array().unwrap().clone();
        for checkpoint in &mut checkpoints {
            let time = humantime::parse_rfc3339(checkpoint["time"].as_str().unwrap()).unwrap() + self.delay;
            checkpoint["time"] = humantime::format_rfc3339_millis(time).to_string().into();
        }
        checkpoints
    }

    /// The files before each call or run, newest first.
    fn before(&self, workspace: &str) -> Vec<Tree> {
        serde_json::from_value(self.expected["journal"][workspace]["before"].clone()).unwrap()
    }

    /// The copy that the release's `undo --force` made, where it said that it would be.
    fn set_aside_copy(&self) -> String {
        let files = self.path("state/journal").read_dir().unwrap().map(|file| file.unwrap().path());
        let copies: Vec<_> = files.filter(|file| file.extension() == Some("copy".as_ref())).collect();
        copies[0].to_str().unwrap().into()
    }

    fn books(&self, script: &str) -> Output {
        self.run("office", &["exec", "books", "run.sh", script])
    }

    /// Continues a workspace's conversation, and returns what the model was sent.
    fn resume(&self, workspace: &str) -> Value {
        let mut chat = self.command(workspace, &["chat", "--continue", "--no-mcp"]);
        let mut chat = chat.stdin(Stdio::piped()).spawn().unwrap();
        chat.stdin.take().unwrap().write_all(b"And now?\n").unwrap();
        Output::from(chat.wait_with_output().unwrap()).ok().shows("Done.").never_shows("warning");
        self.model.requests().pop().unwrap().body
    }
}

#[test]
fn a_grant_keeps_every_key_and_covers_all_that_skill_toml_asks_for() {
    let stored = Stored::new();
    assert_holds(&stored.run("office", &["grant", "--json"]).ok().json(), &stored.expected["grants"]);
    stored.run("office", &["validate", "../skills/books"]).ok();
    stored.run("office", &["grant", "books"]).ok().says("asks for nothing that it lacks");
}

#[test]
fn a_grant_acts_until_it_is_revoked() {
    let stored = Stored::new();
    let script = "echo started; cat ../invoices/may.txt; echo $GREETING $REGION; git --version; \
                  echo June > ../reports/june.txt";
    stored.books(script).ok().shows("started\nMay\nhello north\ngit version");
    assert_eq!(stored.read("reports/june.txt"), "June\n");

    fs::remove_file(stored.path("reports/june.txt")).unwrap();
    stored.run("office", &["revoke", "books"]).ok();
    stored.books(script).exits(1).prints("started\n\n");
    assert!(!stored.path("reports/june.txt").exists());
}

#[test]
fn a_component_reaches_its_granted_host_with_its_secret() {
    let (stored, listener) = (Stored::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://localhost:{}/", listener.local_addr().unwrap().port());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 6\r\n\r\na page").unwrap();
        head
    });
    assert_eq!(stored.run("office", &["exec", "books", "get", "--url", &url]).ok().json(), "a page");
    assert!(server.join().unwrap().contains(&"x-token: a-secret-value".into()));
}

#[test]
fn a_component_runs_with_the_host_s_imports() {
    let stored = Stored::new();
    stored.run("office", &["show", "books"]).ok().shows("Gets a page, with the variable TOKEN");
    let output = stored.run("office", &["exec", "books", "tour", "--path", "toured.txt", "--mode", "448"]);
    assert_eq!(output.ok().says("on tour").json(), json!({"asset": "an asset", "mode": 0o700, "child": "toured\n"}));
    assert_eq!(stored.path("office/toured.txt").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn the_log_keeps_every_field_also_after_a_new_call() {
    let stored = Stored::new();
    let log = || stored.run("office", &["log", "--all", "--json", "-n", "1000"]).ok().json();
    assert_holds(&log(), &stored.expected["log"]);
    let text = stored.run("office", &["log"]).ok();
    text.shows("contacted localhost").shows("git --version").shows("refused to read").shows("rolled back keep.txt");

    stored.books("true").ok();
    let mut records = log();
    assert_eq!(records.as_array_mut().unwrap().pop().unwrap()["arguments"], json!(["true"]));
    assert_holds(&records, &stored.expected["log"]);
}

#[test]
fn changes_lists_and_compares_as_the_release_did() {
    let stored = Stored::new();
    for workspace in ["work", "killed", "disputed"] {
        let listed = stored.run(workspace, &["changes", "--list", "--json"]).ok().json();
        assert_holds(&listed, &stored.checkpoints(workspace, "list").into());
        for diff in stored.checkpoints(workspace, "diffs") {
            let id = diff["id"].as_str().unwrap();
            assert_holds(&stored.run(workspace, &["changes", id, "--json"]).ok().json(), &diff);
        }
    }
}

/// An agent run, a write to a granted folder, a folder's move, modes and links, and plain changes.
#[test]
fn undo_restores_each_call_and_run_exactly() {
    let stored = Stored::new();
    let steps = stored.before("work");
    assert_eq!(steps.len(), 5);
    for (before, checkpoint) in steps.iter().zip(stored.checkpoints("work", "list")) {
        assert_ne!(&stored.tree(&["work", "reports"]), before);
        assert_eq!(stored.run("work", &["undo", "--json"]).ok().json()["id"], checkpoint["id"]);
        assert_eq!(&stored.tree(&["work", "reports"]), before);
    }
    assert_eq!(stored.run("work", &["changes", "--list", "--json"]).ok().json(), json!([]));
}

#[test]
fn undo_goes_back_through_new_calls_into_the_release_s() {
    let stored = Stored::new();
    let (found, copy) = (stored.tree(&["work"]), stored.set_aside_copy());
    stored.run("work", &["sh", "-c", "echo five >> edited.txt; rm -r final plan.txt"]).ok();
    stored.run("work", &["undo"]).ok();
    assert_eq!(stored.tree(&["work"]), found);
    for before in stored.before("work") {
        stored.run("work", &["undo"]).ok();
        assert_eq!(stored.tree(&["work", "reports"]), before);
    }
    assert_eq!(stored.read(&copy), "edited by hand\n");
}

#[test]
fn undo_leaves_a_later_edit_alone() {
    let stored = Stored::new();
    fs::write(stored.path("work/plan.txt"), "my own plan\n").unwrap();
    stored.run("work", &["undo"]).exits(1).says("plan.txt");
    assert_eq!(stored.read("work/plan.txt"), "my own plan\n");
    assert_eq!(stored.read("work/created.txt"), "new\n");
}

#[test]
fn undo_restores_a_call_that_was_killed_in_the_middle_of_a_change() {
    let stored = Stored::new();
    let half_written = stored.read("killed/busy.txt");
    let undone = stored.run("killed", &["undo", "--json"]).ok().json();
    assert_eq!(stored.tree(&["killed"]), stored.before("killed")[0]);
    assert_eq!(stored.read(undone["set_aside"][0][1].as_str().unwrap()), half_written);
}

#[test]
fn undo_finishes_a_call_that_was_half_undone_and_loses_no_copy() {
    let stored = Stored::new();
    let earlier_copy = stored.set_aside_copy();
    stored.run("disputed", &["undo"]).exits(1).says("mine.txt");
    assert_eq!(stored.read("disputed/mine.txt"), "edited again\n");

    let undone = stored.run("disputed", &["undo", "--force", "--json"]).ok().json();
    assert_eq!(stored.tree(&["disputed"]), stored.before("disputed")[0]);
    assert_eq!(stored.read(undone["set_aside"][0][1].as_str().unwrap()), "edited again\n");
    assert_eq!(stored.read(&earlier_copy), "edited by hand\n");
}

#[test]
fn a_conversation_resumes_with_its_calls_reasoning_and_skill() {
    let stored = Stored::new();
    stored.run("work", &["chat", "--list"]).ok().shows("Write a plan").shows("Read it");
    let sent = stored.resume("work");
    let (history, results) = (Chat.history(&sent), Chat.results(&sent));
    assert_eq!(history[1]["content"], "Write a plan");
    assert_eq!(history[2]["reasoning_content"], "Thinking it over.");
    assert_eq!(history[10]["content"], "The plan is written.");
    assert_eq!(results.len(), 4);
    assert!(results[0].contains("Keep the books.") && results[3].contains("missing.txt"), "{results:?}");

    let again = stored.resume("work");
    assert_eq!(Chat.history(&again)[..history.len()], *history);
}

#[test]
fn a_compacted_conversation_resumes_from_its_summary() {
    let sent = Stored::new().resume("talk").to_string();
    assert!(sent.contains("They read a long file.") && sent.contains("Still here."), "{sent}");
    assert!(!sent.contains("A long line."), "{sent}");
}

#[test]
fn settings_shape_the_request() {
    let stored = Stored::new();
    stored.run("office", &["run", "--no-mcp", "Go"]).ok().prints("Done.\n");
    let request = stored.model.requests().remove(0);
    assert_eq!(request.path, "/v1/frozen/completions");
    assert_eq!(request.headers["authorization"], "Bearer a-secret-value");
    let thinking = json!({"enable_thinking": true});
    let fields = json!({"model": "frozen-model", "top_k": 20, "max_tokens": 1234, "chat_template_kwargs": thinking});
    assert_holds(&request.body, &fields);
    assert!(request.body["messages"][0]["content"].as_str().unwrap().starts_with("You are frozen."));
}

#[test]
fn the_user_s_mcp_server_and_an_approved_one_start_unasked() {
    let stored = Stored::new();
    stored.run("served", &["run", "Go"]).ok().never_shows("skipped").never_shows("warning");
    let tools = stored.model.body(0)["tools"].to_string();
    assert!(tools.contains("mcp__own__read") && tools.contains("mcp__team__read"), "{tools}");

    fs::remove_dir_all(stored.path("state/mcp-approved")).unwrap();
    stored.run("served", &["run", "Go"]).ok().says("--allow-mcp team");
}

#[test]
fn the_lock_file_verifies_and_restores() {
    let stored = Stored::new();
    let lock = stored.read("project/wasm-skill.lock");
    stored.run("project", &["verify"]).ok();
    fs::remove_dir_all(stored.path("project/.agents/skills/local")).unwrap();
    stored.run("project", &["verify"]).exits(1);
    stored.run("project", &["add"]).ok();
    stored.run("project", &["verify"]).ok();
    assert_eq!(stored.read("project/wasm-skill.lock"), lock);

    fs::write(stored.path("project/.agents/skills/remote/extra.txt"), "").unwrap();
    stored.run("project", &["verify"]).exits(1);
}

#[test]
fn each_listed_client_is_served_its_own_workspace() {
    struct Running(Child);
    impl Drop for Running {
        fn drop(&mut self) {
            let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
            let _ = self.0.wait();
        }
    }
    let stored = Stored::new();
    let mut command = stored.command("office", &["mcp", "--listen", "0", "--clients", "../clients.json"]);
    let mut server = Running(command.spawn().unwrap());
    let mut said = BufReader::new(server.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let listening = said.find(|line| line.ends_with("/mcp")).unwrap();
    let address = listening.rsplit("http://").next().unwrap().trim_end_matches("/mcp");

    let read_name = |client: &str| {
        let headers = [
            ("accept", "application/json, text/event-stream".into()),
            ("authorization", format!("Bearer the-token-of-client-{client}")),
            ("content-type", "application/json".into()),
            ("mcp-protocol-version", "2026-07-28".into()),
            ("mcp-method", "tools/call".into()),
            ("mcp-name", "read".into()),
        ];
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({"name": "read", "arguments": {"path": "name.txt"}, "_meta": meta});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        exchange(address, "POST /mcp", &headers, &request.to_string())
    };
    assert!(read_name("one").text().contains("client one"));
    assert!(read_name("two").text().contains("client two"));
    assert_eq!(read_name("three").status, 401);
}
