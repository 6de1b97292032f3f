//! Commands that the shell lacks, which the host runs as children.

use std::future::poll_fn;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::task::Poll;

use bashkit::{
    BashBuilder, Builtin, BuiltinRegistry, Command, CommandContext, CommandResolver, CommandStatus, Streams,
    async_trait,
};

use crate::descriptors::HostFd;
use crate::executor;
use crate::tools::Stop;
use crate::wasm_skill::runtime::services;
use crate::wasm_skill::skill0_1_0::process;
use crate::wasm_skill::skill0_1_0::types::Failure;
use crate::wasm_skill::skill0_2_0::children::{self, Ending, Event, Launch};

const SIGTERM: u8 = 15;

pub struct Programs {
    pub workspace: PathBuf,
}

impl CommandResolver for Programs {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        // A registry is the only public way to make a builtin of a command.
        let registry = BuiltinRegistry::new();
        registry.insert_command(name, Child);
        registry.lookup(name)
    }

    /// The host knows the forms in which instructions name a skill's files, but not where the shell stands now.
    fn locate(&self, command: &str, cwd: &Path, operand: &str) -> Option<String> {
        let wants_folder = command == "cd";
        let skill_comes_first = !wants_folder && cwd == self.workspace && !operand.starts_with('/');
        if !skill_comes_first && cwd.join(operand).exists() {
            // Another skill may have left it there, as at `~/.claude/skills/NAME/x.sh`. The host knows.
            let whole = bashkit::resolve_path(cwd, operand);
            let own = process::which(&whole.to_string_lossy());
            return own.filter(|found| !wants_folder && Path::new(found).is_file());
        }
        let path = if operand.contains('/') { operand.to_owned() } else { format!("./{operand}") };
        process::which(&path).filter(|found| Path::new(found).is_dir() == wants_folder)
    }
}

/// Puts the host's programs that the user has granted in the place of our tools of the same names.
pub fn prefer_granted(builder: BashBuilder) -> BashBuilder {
    let names = services::ask("shell/confined", &[]).unwrap_or_default();
    String::from_utf8_lossy(&names).split_whitespace().fold(builder, |builder, name| builder.command(name, Child))
}

struct Child;

#[async_trait]
impl Command for Child {
    async fn execute(&self, ctx: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        match async { Running::start(&ctx, ctx.name, ctx.args)?.wait().await }.await {
            Ok(status) => Ok(CommandStatus::with_code(status)),
            Err(Stop(status, why)) => {
                // The status must not depend on whether stderr is open.
                let _ = ctx.stderr.write_all(format!("bash: {why}\n").as_bytes()).await;
                Ok(CommandStatus::with_code(status))
            }
        }
    }
}

pub fn streams<'a>(ctx: &CommandContext<'a>) -> &'a Streams {
    ctx.streams.expect("the shell has descriptors")
}

/// A child with the command's descriptors. It is killed if this is dropped first, as it is when its job is killed.
pub struct Running(Option<u32>);

impl Running {
    pub fn start(ctx: &CommandContext<'_>, program: &str, args: &[String]) -> Result<Self, Stop> {
        let own = streams(ctx).iter().filter_map(|(number, fd)| Some((number as u32, HostFd::of(fd)?.number)));
        let launch = Launch {
            program: program.to_owned(),
            args: args.to_vec(),
            env: ctx.env.iter().map(|(name, value)| (name.clone(), value.clone())).collect(),
            cwd: ctx.cwd.to_string_lossy().into_owned(),
            descriptors: own.collect(),
        };
        Ok(Self(Some(children::spawn(&launch)?)))
    }

    pub async fn wait(&mut self) -> Result<i32, Stop> {
        let pid = self.0.expect("it is waited for once");
        let ending = poll_fn(|context| match children::poll(pid).transpose() {
            Some(ending) => Poll::Ready(ending),
            None => executor::pending(Event::Ended(pid), context),
        });
        let ending = ending.await;
        self.0 = None;
        Ok(match ending? {
            Ending::Exited(status) => status.into(),
            Ending::Killed(signal) => 128 + i32::from(signal),
        })
    }

    pub fn kill(&self, signal: u8) {
        self.0.into_iter().for_each(|pid| children::kill(pid, signal));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.kill(SIGTERM);
        // The host then forgets it.
        let _ = self.0.map(children::poll);
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self(if matches!(failure, Failure::NotFound(_)) { 127 } else { 126 }, failure.message().to_owned())
    }
}

impl Failure {
    pub fn message(&self) -> &str {
        let (Self::NotFound(message) | Self::Refused(message) | Self::Failed(message)) = self;
        message
    }
}
