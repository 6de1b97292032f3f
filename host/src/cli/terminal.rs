//! Printing. Skills and models write much of what we show, and none of it may drive the terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anstream::adapter::StripStr;
use wasm_skill::{Event, LogLevel};

/// `text` with each control character but newline and tab spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Prints a result to stdout, with a newline.
pub fn print(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(&text.to_string()))
}

/// Prints JSON to stdout. It stays JSON, with the control characters that JSON allows in a string escaped too.
pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut text = String::new();
    for c in serde_json::to_string(value)?.chars() {
        if c.is_control() { text += &format!("\\u{:04x}", c as u32) } else { text.push(c) }
    }
    writeln!(io::stdout(), "{text}")
}

static NOTES_ARE_LOGGED: AtomicBool = AtomicBool::new(false);

/// From now on a [`note`] is an event of the log, for a server whose stderr a program reads.
pub fn log_notes() {
    NOTES_ARE_LOGGED.store(true, Relaxed);
}

/// Prints a line of ours to stderr. If that is closed there is nobody left to tell.
pub fn note(text: impl Display) {
    if NOTES_ARE_LOGGED.load(Relaxed) {
        return match text.to_string() {
            text if text.starts_with("error: ") => tracing::error!("{text}"),
            text if text.starts_with("warning: ") => tracing::warn!("{text}"),
            text => tracing::info!("{text}"),
        };
    }
    let _ = writeln!(io::stderr(), "wasm-skill: {}", printable(&text.to_string()));
}

/// Shows what a session reports.
pub fn show_event(event: &Event) {
    match event {
        Event::Status { message, .. } => note(message),
        Event::Log { skill, level, message, .. } if *level > LogLevel::Debug => {
            note(format_args!("[{}] {message}", skill.as_deref().unwrap_or("shell")));
        }
        Event::Progress { done, total, message, .. } if io::stderr().is_terminal() => {
            note(format_args!("[{done}{}] {message}", total.map_or(String::new(), |total| format!("/{total}"))));
        }
        _ => {}
    }
}

/// Shows the library's warnings, such as a cache that cannot be written.
pub fn show_host_warnings() {
    use tracing_subscriber::prelude::*;
    let ours = tracing_subscriber::filter::Targets::new().with_target("wasm_skill", tracing::Level::WARN);
    let layer = tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(io::stderr);
    tracing_subscriber::registry().with(layer.with_filter(ours)).init();
}

/// Where a guest's output goes: unchanged into a pipe or a file, and as plain text onto a terminal.
pub fn for_guest(stream: impl Write + IsTerminal + Send + 'static) -> Box<dyn Write + Send> {
    if stream.is_terminal() {
        Box::new(Plain { stream, decoder: encoding_rs::UTF_8.new_decoder(), escapes: StripStr::new() })
    } else {
        Box::new(stream)
    }
}

/// Drops escape sequences, which in a script's output are mostly colours.
struct Plain<W> {
    stream: W,
    decoder: encoding_rs::Decoder,
    escapes: StripStr,
}

impl<W: Write> Write for Plain<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut text = String::with_capacity(3 * (bytes.len() + 4));
        let _ = self.decoder.decode_to_string(bytes, &mut text, false);
        let text: String = self.escapes.strip_next(&text).collect();
        // A carriage return only redraws the guest's own line, as progress bars do.
        let lines: Vec<_> = text.split('\r').map(printable).collect();
        self.stream.write_all(lines.join("\r").as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
