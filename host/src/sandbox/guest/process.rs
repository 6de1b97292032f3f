//! Children.

use std::sync::Arc;

use super::bindings::wasm_skill::skill::process::{self, Command, Finished, Input, Output};
use super::{Failure, Guest, answer};
use crate::Error;
use crate::files::path;
use crate::policy::Stop;
use crate::sandbox::engine::MAX_DEPTH;
use crate::sandbox::stdio::{Sink, Source, Stdio};
use crate::sandbox::{Call, Process, Program};

impl process::Host for Guest {
    async fn run(&mut self, command: Command) -> wasmtime::Result<Result<Finished, Failure>> {
        let (call, parent) = (&self.call, &self.process);
        let depth_limit = call.budget.limits.depth.min(MAX_DEPTH);
        if parent.depth >= depth_limit {
            return Err(Stop::Depth(depth_limit).into());
        }
        // The host holds a copy of all this while the child runs.
        let mut held = call.budget.memory.share();
        held.grow(size(&command))?;

        let (out, err) = (Sink::pipe(&call.budget), Sink::pipe(&call.budget));
        let stdout = if command.stdout == Output::Capture { &out } else { &parent.stdio.stdout };
        let stderr = if command.stderr == Output::Capture { &err } else { &parent.stdio.stderr };
        let stdio = Stdio {
            stdin: match command.stdin {
                Input::Inherit => parent.stdio.stdin.clone(),
                Input::Bytes(bytes) => Source::bytes(bytes),
            },
            stdout: if command.stdout == Output::Merge { stderr } else { stdout }.clone(),
            stderr: if command.stderr == Output::Merge { stdout } else { stderr }.clone(),
        };
        let child = Process {
            args: std::iter::once(command.program).chain(command.args).collect(),
            env: command.env.unwrap_or_else(|| parent.env.clone()),
            cwd: command.cwd.map_or_else(|| parent.cwd.clone(), |cwd| path::join(&parent.cwd, &cwd)),
            stdio,
            depth: parent.depth + 1,
        };
        let status = start(call, child).await;
        answer(status.map(|status| Finished { status, stdout: out.take(), stderr: err.take() }))
    }

    fn which(&mut self, name: String) -> wasmtime::Result<Option<String>> {
        let (call, cwd) = (&self.call, &self.process.cwd);
        if let Some(program) = Program::granted(call, cwd, &name) {
            return Ok(program.path());
        }
        let found = call.launcher.which(call, &name);
        if found.is_none() {
            Program::suggest(call, cwd, &name);
        }
        Ok(found)
    }
}

/// Only a child can leave the sandbox, so a call's own script or shell stays in it whatever is granted.
async fn start(call: &Arc<Call>, child: Process) -> Result<u8, Error> {
    let name = child.args[0].clone();
    if let Some(program) = Program::granted(call, &child.cwd, &name) {
        return program.run(child).await;
    }
    let status = call.launcher.launch(call, child.clone()).await;
    let is_foreign =
        matches!(status, Err(Error::NotFound(_) | Error::Unsupported(_))) && call.launcher.is_foreign(call, &child);
    if is_foreign && let Some(program) = Program::ask_for(call, &child.cwd, &name).await {
        return program.run(child).await;
    }
    status
}

fn size(command: &Command) -> u64 {
    let env = command.env.iter().flatten().flat_map(|(name, value)| [name, value]);
    let text: usize = command.args.iter().chain(env).map(|text| size_of::<String>() + text.len()).sum();
    let stdin = if let Input::Bytes(bytes) = &command.stdin { bytes.len() } else { 0 };
    (text + stdin) as u64
}
