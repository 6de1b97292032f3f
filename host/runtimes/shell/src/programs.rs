//! Commands that the shell lacks, which the host runs as children.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use bashkit::{
    BashBuilder, Builtin, BuiltinRegistry, Command, CommandContext, CommandResolver, CommandStatus, Descriptors,
    Flocked, Result, async_trait,
};

use crate::wasm_skill::runtime::services;
use crate::wasm_skill::skill::process::{self, Input, Output};
use crate::wasm_skill::skill::types::Failure;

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

    fn flock(
        &self,
        args: &[String],
        cwd: &Path,
        descriptors: &Descriptors,
    ) -> Option<Pin<Box<dyn Future<Output = Flocked> + Send>>> {
        Some(Box::pin(crate::flock::run(args.to_vec(), cwd.to_owned(), descriptors.clone())))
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
    async fn execute(&self, ctx: CommandContext<'_>) -> Result<CommandStatus> {
        let stdin = if ctx.stdin.is_process_stdin().await { Input::Inherit } else { Input::Bytes(drain(&ctx).await?) };
        let (stdout, stderr) = match (ctx.stdout.process_fd(), ctx.stderr.process_fd()) {
            (Some(1), Some(2)) => (Output::Inherit, Output::Inherit),
            (Some(1), Some(1)) => (Output::Inherit, Output::Merge),
            (Some(2), Some(2)) => (Output::Merge, Output::Inherit),
            (Some(1), _) => (Output::Inherit, Output::Capture),
            (_, Some(2)) => (Output::Capture, Output::Inherit),
            _ if ctx.stdout.is_same(&ctx.stderr) => (Output::Capture, Output::Merge),
            _ => (Output::Capture, Output::Capture),
        };
        let command = process::Command {
            program: ctx.name.to_owned(),
            args: ctx.args.to_vec(),
            env: Some(ctx.env.iter().map(|(name, value)| (name.clone(), value.clone())).collect()),
            cwd: Some(ctx.cwd.to_string_lossy().into_owned()),
            stdin,
            stdout,
            stderr,
        };
        match process::run(&command) {
            Ok(finished) => {
                ctx.stderr.write_all(&finished.stderr).await?;
                ctx.stdout.write_all(&finished.stdout).await?;
                Ok(CommandStatus::with_code(finished.status.into()))
            }
            Err(failure) => {
                ctx.stderr.write_all(format!("bash: {}\n", failure.message()).as_bytes()).await?;
                Ok(CommandStatus::with_code(if matches!(failure, Failure::NotFound(_)) { 127 } else { 126 }))
            }
        }
    }
}

/// All of a command's input.
pub async fn drain(ctx: &CommandContext<'_>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = ctx.stdin.read_chunk().await? {
        bytes.extend(chunk);
    }
    Ok(bytes)
}

impl Failure {
    pub fn message(&self) -> &str {
        let (Self::NotFound(message) | Self::Refused(message) | Self::Failed(message)) = self;
        message
    }
}
