//! Which guest runs a command or a script.

mod context;
mod embedded;
mod imports;
mod javascript;
mod locate;
pub(crate) mod python;
mod registry;
pub(crate) mod script;
mod shell;
pub(crate) mod survey;

use std::sync::Arc;

pub(crate) use self::context::{Context, Shared};
use self::script::{Runner, base_name};
pub(crate) use self::shell::prepare::masked as masked_for_grammar;
use crate::Error;
use crate::files::{FileError, Kind, Stat, path};
use crate::sandbox::{Call, Component, Launcher, Process, Program, need_for};

/// Where scripts expect the system's programs. The sandbox's commands answer to a path in any of them.
const PROGRAM_FOLDERS: [&str; 4] = ["/usr/bin", "/bin", "/usr/local/bin", "/opt/homebrew/bin"];

const WHAT_RUNS: &str =
    "the sandbox has bash with its common tools, Python, Node and WebAssembly, and no host programs but granted ones";

/// Whether one of the sandbox's interpreters has the command `name`.
pub(crate) fn has_command(name: &str) -> bool {
    registry::with_command(name).is_some()
}

/// Starts the programs of one session.
pub(crate) struct Runtimes {
    context: Context,
}

impl Runtimes {
    pub fn new(context: Context) -> Self {
        Self { context }
    }

    /// `process.args[0]` is the name of a command.
    async fn run_command(&self, call: &Arc<Call>, process: Process) -> Result<u8, Error> {
        let runtime = registry::for_process(call, &process).ok_or_else(|| not_found(&process.args[0]))?;
        runtime.launch(&self.context, call, process).await
    }

    async fn package_command(&self, call: &Call, parent: &Process, name: &str) -> Result<Option<Vec<String>>, Error> {
        let mut process = parent.clone();
        process.args = vec![name.to_owned()];
        for runtime in registry::all() {
            let found = runtime.package_command(&self.context, call, &process).await;
            if let Some(start) = found.map_err(|error| noted(call, error))? {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    async fn run_file(&self, call: &Arc<Call>, file: String, mut process: Process) -> Result<u8, Error> {
        let head = || -> Result<_, FileError> {
            let opened = call.files.open_to_read(&file)?;
            Ok((opened.read_at(0, script::HEAD_BYTES)?, opened.stat()?.mode & 0o111 != 0))
        };
        let (head, is_executable) = head().map_err(|error| error.about("run", &file))?;
        let command = match script::runner(&file, &head, is_executable)? {
            Runner::Wasm => return self.run_component(call, &file, process).await,
            Runner::Interpreter(command) => command,
        };
        let mut confined = Program::confined(call, &process.cwd, &command[0]);
        if confined.is_none() && !has_command(&command[0]) {
            let allowed = Program::ask_for(call, &process.cwd, &command[0]).await;
            confined = Some(allowed.ok_or_else(|| no_interpreter(&file, &command[0]))?);
        }
        process.args.splice(..1, command.into_iter().chain([file]));
        match confined {
            Some(interpreter) => interpreter.run(process).await,
            None => self.run_command(call, process).await,
        }
    }

    async fn run_component(&self, call: &Arc<Call>, file: &str, process: Process) -> Result<u8, Error> {
        let component = Component::load_in(&self.context.shared.engine()?, call, file, process.depth == 0).await?;
        component.compiled.run_command(call, process).await
    }
}

#[async_trait::async_trait]
impl Launcher for Runtimes {
    async fn launch(&self, call: &Arc<Call>, mut process: Process) -> Result<u8, Error> {
        imports::check_links(call)?;
        if let Some(file) = on_own_path(call, &process) {
            process.args[0] = file;
        }
        let (program, cwd) = (&process.args[0], &process.cwd);
        let Some(name) = command_name(program) else {
            let file = path::join(cwd, locate::script(call, cwd, program).trim_start_matches("./"));
            return self.run_file(call, file, process).await;
        };
        if has_command(name) {
            process.args[0] = name.to_owned();
            return self.run_command(call, process).await;
        }
        if let Some(start) = self.package_command(call, &process, name).await? {
            process.args.splice(..1, start);
            return self.run_command(call, process).await;
        }
        // Instructions also say just `convert.py`, as if the skill's scripts were on the PATH.
        let own = locate::in_skill(call, cwd, name).filter(|_| name.contains('.'));
        let file = own.ok_or_else(|| not_found(program))?;
        self.run_file(call, file, process).await
    }

    fn is_foreign(&self, call: &Call, process: &Process) -> bool {
        let program = &process.args[0];
        let Some(name) = command_name(program) else {
            let head = call.files.open_to_read(&path::join(&process.cwd, program)).and_then(|file| file.read_at(0, 4));
            return head.is_ok_and(|head| script::is_native(&head));
        };
        let is_own_script = name.contains('.') && locate::in_skill(call, &process.cwd, name).is_some();
        !(has_command(name) || is_own_script)
    }

    /// For a path, this is the skill's file that it means. The shell asks so for `bash`, `source` and `cd`.
    fn which(&self, call: &Call, name: &str) -> Option<String> {
        match command_name(name) {
            Some(name) => has_command(name).then(|| format!("/usr/bin/{name}")),
            None => locate::in_skill(call, call.files.workspace(), name),
        }
    }

    async fn is_package_command(&self, call: &Call, process: &Process, name: &str) -> bool {
        !name.contains('/') && self.package_command(call, process, name).await.is_ok_and(|found| found.is_some())
    }

    async fn answer(&self, call: &Arc<Call>, topic: &str, payload: Vec<u8>) -> Result<Vec<u8>, Error> {
        let (name, service) = topic.split_once('/').unwrap_or_default();
        let runtime =
            registry::all().find(|runtime| runtime.name() == name).ok_or_else(|| registry::no_service(topic))?;
        runtime.answer(&self.context, call, service, payload).await
    }
}

/// The script that a child's bare name means, if its `PATH` leads to one before it leads to the sandbox's command.
fn on_own_path(call: &Call, process: &Process) -> Option<String> {
    let name = Some(&process.args[0]).filter(|name| process.depth > 0 && !name.contains('/'))?;
    let (_, folders) = process.env.iter().find(|(variable, _)| variable == "PATH")?;
    let earlier = folders.split(':').take_while(|folder| !(PROGRAM_FOLDERS.contains(folder) && has_command(name)));
    let files = earlier.filter(|folder| !PROGRAM_FOLDERS.contains(folder));
    files.map(|folder| path::join(&path::join(&process.cwd, folder), name)).find(|file| {
        let is_program = |stat: Stat| stat.kind == Kind::File && stat.mode & 0o111 != 0;
        let head = || call.files.open_to_read(file).and_then(|opened| opened.read_at(0, 4));
        call.files.stat(file, true).is_ok_and(is_program) && head().is_ok_and(|head| !script::is_native(&head))
    })
}

/// Puts a refusal on the call's record.
fn noted(call: &Call, error: Error) -> Error {
    match error {
        Error::Refused(refusal) => call.refuse(refusal),
        other => other,
    }
}

fn not_found(program: &str) -> Error {
    Error::NotFound(format!("{program}: command not found: {WHAT_RUNS}"))
}

fn no_interpreter(file: &str, command: &str) -> Error {
    let remedy = need_for(command).flag().unwrap_or_default();
    Error::Unsupported(format!("{file} needs {command}, but {WHAT_RUNS}; if you have it installed, pass {remedy}"))
}

/// The command that `program` names, unless it names a file.
fn command_name(program: &str) -> Option<&str> {
    let Some((folder, name)) = program.rsplit_once('/') else { return Some(program) };
    // A virtual environment holds links to a native Python, as `node_modules` does to tsx, and ours take their place.
    let in_environment = matches!(base_name(folder), "bin" | ".bin")
        && registry::with_command(name).is_some_and(|it| it.replaces_project_commands());
    (PROGRAM_FOLDERS.contains(&folder) || in_environment).then_some(name)
}
