//! The line editor of `chat`, with its history and completion.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use crate::terminal;

const HISTORY_LINES: usize = 1000;

pub struct Input {
    editor: Editor<Commands, FileHistory>,
    /// None when the input is not typed.
    history: Option<PathBuf>,
}

impl Input {
    pub fn new(history: &Path) -> rustyline::Result<Self> {
        let config = Config::builder().max_history_size(HISTORY_LINES)?.completion_type(CompletionType::List).build();
        let mut editor = Editor::with_config(config)?;
        // There is none before the first chat, and a damaged one is not worth refusing to start.
        let _ = editor.load_history(history);
        Ok(Self { editor, history: io::stdin().is_terminal().then(|| history.to_owned()) })
    }

    /// Sets the words that Tab offers after a slash.
    pub fn offer<'a>(&mut self, words: impl Iterator<Item = &'a str>) {
        self.editor.set_helper(Some(Commands(words.map(|word| format!("/{}", terminal::printable(word))).collect())));
    }

    /// The next request or command, or none at the end of input.
    pub fn read(&mut self) -> rustyline::Result<Option<String>> {
        let mut text = String::new();
        loop {
            match self.editor.readline(if text.is_empty() { "you> " } else { "...> " }) {
                Ok(line) if line.ends_with('\\') => text += &format!("{}\n", &line[..line.len() - 1]),
                Ok(line) => break text += &line,
                Err(ReadlineError::Interrupted) => text.clear(),
                Err(ReadlineError::Eof) => return Ok(None),
                Err(error) => return Err(error),
            }
        }
        if let Some(path) = &self.history
            && self.editor.add_history_entry(&text)?
            && let Err(error) = create_private_dir(path.parent().unwrap_or(path))
                .map_err(ReadlineError::from)
                .and_then(|()| self.editor.append_history(path))
        {
            terminal::note(format_args!("warning: cannot keep what you type in {}: {error}", path.display()));
            self.history = None;
        }
        Ok(Some(text))
    }
}

/// The first line typed may be what creates the state folder.
fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

struct Commands(Vec<String>);

impl Completer for Commands {
    type Candidate = String;

    fn complete(&self, line: &str, position: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..position];
        Ok((0, self.0.iter().filter(|word| !typed.is_empty() && word.starts_with(typed)).cloned().collect()))
    }
}

impl rustyline::hint::Hinter for Commands {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Commands {}
impl rustyline::validate::Validator for Commands {}
impl rustyline::Helper for Commands {}
