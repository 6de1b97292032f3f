//! A prompt. Each command is a call with its own limits and undo, and starts with the state that the last one left.

use std::process::ExitCode;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::Shell;
use crate::terminal::note;

/// Takes the state's file as `__state`, and the command as `__line`.
const FRAME: &str = include_str!("frame.sh");

pub(super) async fn run(shell: &Shell<'_>) -> anyhow::Result<ExitCode> {
    let mut editor = DefaultEditor::new()?;
    let prompt = format!("{}$ ", shell.skill.as_ref().map_or("sandbox".into(), |it| crate::view::one_line(it.name())));
    let state = format!("/tmp/.shell-{}", std::process::id());
    let mut status = ExitCode::SUCCESS;
    while let Some(command) = read(&mut editor, &crate::terminal::printable(&prompt))? {
        editor.add_history_entry(&command)?;
        match Vec::from_iter(command.split_whitespace())[..] {
            [] => continue,
            ["exit" | "logout"] => break,
            ["exit", code] if code.parse::<u8>().is_ok() => return Ok(code.parse::<u8>()?.into()),
            _ => {}
        }
        let framed = format!("__line={}; __state={state}\n{FRAME}", shlex::try_quote(&command)?);
        status = shell.run(&command, &framed).await.unwrap_or_else(|error| {
            note(format_args!("error: {error}"));
            ExitCode::FAILURE
        });
    }
    Ok(status)
}

/// A whole command, or none at the end of input.
fn read(editor: &mut DefaultEditor, prompt: &str) -> rustyline::Result<Option<String>> {
    let mut lines = Vec::new();
    loop {
        match editor.readline(if lines.is_empty() { prompt } else { "> " }) {
            Ok(line) => lines.push(line),
            Err(ReadlineError::Interrupted) => return Ok(Some(String::new())),
            Err(ReadlineError::Eof) if lines.is_empty() => return Ok(None),
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error),
        }
        if !wasm_skill::is_unfinished_command(&lines.join("\n")) {
            break;
        }
    }
    Ok(Some(lines.join("\n")))
}
