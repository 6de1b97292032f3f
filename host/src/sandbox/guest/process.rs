//! Children that run to their end in one step, and finding commands.

use super::bindings::wasm_skill::skill0_1_0::process::{self, Command, Finished, Input, Output};
use super::{Failure, Guest, answer};
use crate::files::path;
use crate::sandbox::Program;
use crate::sandbox::process::Channel;
use crate::sandbox::stdio::{Sink, Source};

impl process::Host for Guest {
    async fn run(&mut self, command: Command) -> wasmtime::Result<Result<Finished, Failure>> {
        let (call, parent) = (&self.call, &self.process);
        let (out, err) = (Sink::collector(&call.budget), Sink::collector(&call.budget));
        let destination = |choice, collector: &Sink, number| match choice {
            Output::Capture => Channel::Sink(collector.clone()),
            _ => parent.descriptors.get(number),
        };
        let (stdout, stderr) = (destination(command.stdout, &out, 1), destination(command.stderr, &err, 2));
        let channels = [
            match command.stdin {
                Input::Inherit => parent.descriptors.get(0),
                Input::Bytes(bytes) => Channel::Source(Source::counted(bytes, &call.budget)?),
            },
            if command.stdout == Output::Merge { &stderr } else { &stdout }.clone(),
            if command.stderr == Output::Merge { &stdout } else { &stderr }.clone(),
        ];
        let args = std::iter::once(command.program).chain(command.args).collect();
        let env = command.env.unwrap_or_else(|| parent.env.clone());
        let cwd = command.cwd.map_or_else(|| parent.cwd.clone(), |cwd| path::join(&parent.cwd, &cwd));
        let status = parent.run_child(call, args, env, cwd, channels);
        answer(status.await.map(|status| Finished { status, stdout: out.take(), stderr: err.take() }))
    }

    async fn which(&mut self, name: String) -> wasmtime::Result<Option<String>> {
        let (call, cwd) = (&self.call, &self.process.cwd);
        if let Some(program) = Program::granted(call, cwd, &name) {
            return Ok(program.path());
        }
        let found = call.launcher.which(call, &name);
        if found.is_none() {
            if call.launcher.is_package_command(call, &self.process, &name).await {
                return Ok(Some(format!("/usr/bin/{name}")));
            }
            Program::suggest(call, cwd, &name);
        }
        Ok(found)
    }
}
