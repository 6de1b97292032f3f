//! Shows a person the agent at work: the answer on stdout, and all else on stderr.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use wasm_skill::Event;
use wasm_skill::agent::{AgentEvent, Usage};

use crate::terminal::{self, printable};

const SUMMARY_CHARS: usize = 100;
const FILES_NAMED: usize = 5;
const WAITING: &str = "waiting for the model";

/// Whether the terminal's last line is one that says what is going on, and is to be erased.
static STATUS_SHOWN: AtomicBool = AtomicBool::new(false);

/// The display of one request.
pub struct View(Mutex<State>);

struct State {
    workspace: PathBuf,
    /// In a pipe, a turn's text is held back until it is known to be the answer.
    streaming: bool,
    held: String,
    /// Which stream is in the middle of a line.
    open: Option<Stream>,
    /// What each running call is, by id.
    calls: HashMap<String, String>,
    usage: Usage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Text,
    Reasoning,
}

impl View {
    pub fn new(workspace: &Path) -> Self {
        show_status(WAITING);
        Self(Mutex::new(State {
            workspace: workspace.to_owned(),
            streaming: io::stdout().is_terminal(),
            held: String::new(),
            open: None,
            calls: HashMap::new(),
            usage: Usage::default(),
        }))
    }

    pub fn show(&self, event: AgentEvent) {
        self.0.lock().expect("printing does not panic").show(event);
    }

    /// Prints what is left of the answer, and what it cost. Text that is no answer stays out of a pipe.
    pub fn finish(self, answered: bool) -> io::Result<()> {
        let mut state = self.0.into_inner().expect("printing does not panic");
        erase_status();
        state.end_line();
        match state.held.trim_end() {
            "" => {}
            answer if answered => terminal::print(answer)?,
            unfinished => aside(unfinished),
        }
        if state.usage != Usage::default() {
            aside(&describe_usage(state.usage));
        }
        Ok(())
    }
}

impl State {
    fn show(&mut self, event: AgentEvent) {
        match event {
            AgentEvent::Text { text, .. } if self.streaming => return self.stream(Stream::Text, &text),
            AgentEvent::Text { text, .. } => return self.held.push_str(&text),
            AgentEvent::Reasoning { text, .. } => return self.stream(Stream::Reasoning, &text),
            _ => self.end_line(),
        }
        erase_status();
        match event {
            AgentEvent::Turn { calls, usage, .. } => {
                self.usage += usage;
                if calls > 0 && !self.held.trim().is_empty() {
                    aside(take(&mut self.held).trim());
                }
            }
            AgentEvent::ToolCall { id, name, arguments, .. } => {
                self.calls.insert(id, one_line(&format!("{name} {}", subject(&name, &arguments))));
            }
            AgentEvent::ToolResult { id, text, is_error, changed, elapsed_ms, .. } => {
                let mut line = format!("> {} ({elapsed_ms} ms)", self.calls.remove(&id).unwrap_or_default());
                if !changed.is_empty() {
                    line += &format!(" changed {}", name_files(&changed, &self.workspace));
                }
                if is_error {
                    line += &format!(" failed: {}", one_line(&text));
                }
                aside(&line);
            }
            AgentEvent::Retry { attempt, delay_ms, reason, .. } => {
                self.held.clear();
                terminal::note(format_args!("{reason}; retry {attempt} in {:.1} s", delay_ms as f64 / 1000.0));
            }
            AgentEvent::Compacted { tokens_before, tokens_after, .. } => {
                self.held.clear();
                aside(&format!("compacted the history from about {tokens_before} tokens to {tokens_after}"));
            }
            AgentEvent::Warning { message, .. } => terminal::note(format_args!("warning: {message}")),
            _ => {}
        }
        show_status(&self.calls.values().min().map_or(WAITING.into(), |call| format!("> {call}")));
    }

    // The work goes on when its display is closed, so failures to write are dropped.
    fn stream(&mut self, stream: Stream, piece: &str) {
        erase_status();
        if self.open != Some(stream) {
            self.end_line();
        }
        self.open = (!piece.ends_with('\n')).then_some(stream);
        // A CRLF may be split between two pieces.
        let piece = piece.strip_suffix('\r').unwrap_or(piece);
        let _ = match stream {
            Stream::Text => write!(io::stdout(), "{}", printable(piece)).and_then(|()| io::stdout().flush()),
            Stream::Reasoning => write!(io::stderr(), "{}", dim(piece)),
        };
    }

    fn end_line(&mut self) {
        let _ = match self.open.take() {
            Some(Stream::Text) => writeln!(io::stdout()),
            Some(Stream::Reasoning) => writeln!(io::stderr()),
            None => Ok(()),
        };
    }
}

/// Shows what a session reports during a request.
pub fn show_event(event: &Event) {
    if !matches!(event, Event::Activated { .. }) {
        erase_status();
    }
    terminal::show_event(event);
    crate::call::report_cancelled(event);
    if let Event::Finished { record, .. } = event {
        record.refusals.iter().for_each(terminal::note);
    }
}

fn show_status(status: &str) {
    if is_capable_terminal() {
        // With wrapping off it stays on one line, which is all that can be erased.
        let _ = write!(io::stderr(), "\x1b[?7l{} \x1b[?7h", dim(&format!("{status}…")));
        STATUS_SHOWN.store(true, Ordering::Relaxed);
    }
}

pub fn erase_status() {
    if STATUS_SHOWN.swap(false, Ordering::Relaxed) {
        let _ = write!(io::stderr(), "\r\x1b[K");
    }
}

fn is_capable_terminal() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb")
}

/// Prints a line about the work, set apart from the answer.
pub fn aside(line: &str) {
    let _ = writeln!(io::stderr(), "{}", dim(line));
}

fn dim(text: &str) -> String {
    let styled = is_capable_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if styled { format!("\x1b[2m{}\x1b[0m", printable(text)) } else { printable(text) }
}

pub fn describe_usage(usage: Usage) -> String {
    format!("tokens: {} in ({} cached), {} out", usage.input_tokens, usage.cached_tokens, usage.output_tokens)
}

/// The start of `text`, with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let start: String = chars.by_ref().take(SUMMARY_CHARS).collect();
    format!("{}{}", start.trim_end(), if chars.nth(1).is_some() { "…" } else { "" })
}

/// The arguments that tell a person what a call does.
fn subject(tool: &str, arguments: &Value) -> String {
    let fields: &[&str] = match tool {
        "activate_skill" => &["name"],
        "call" => &["skill", "function"],
        "bash" => &["command"],
        _ => &["pattern", "path", "url", "query"],
    };
    let known: Vec<_> = fields.iter().filter_map(|field| arguments[field].as_str()).collect();
    if known.is_empty() { arguments.to_string() } else { known.join(" ") }
}

fn name_files(paths: &[PathBuf], workspace: &Path) -> String {
    let name = |path: &PathBuf| one_line(&path.strip_prefix(workspace).unwrap_or(path).to_string_lossy());
    let mut names: Vec<_> = paths.iter().take(FILES_NAMED).map(name).collect();
    if paths.len() > FILES_NAMED {
        names.push(format!("and {} more", paths.len() - FILES_NAMED));
    }
    names.join(", ")
}
