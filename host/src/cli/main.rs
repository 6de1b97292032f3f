//! The `wasm-skill` command: a thin client of the library.

mod agents;
mod apply;
mod approve;
mod build;
mod call;
mod changes;
mod chat;
mod data;
mod doctor;
mod exec;
mod forget;
mod grant;
mod hook;
mod install;
mod list;
mod log;
mod mcp;
mod model;
mod new;
mod options;
mod prompt;
mod revoke;
mod run;
mod runtime;
mod servers;
mod setup;
mod sh;
mod show;
mod terminal;
mod test;
mod undo;
mod validate;
mod view;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use wasm_skill::{Error, Host, HostBuilder};

use crate::undo::Direction;

/// Runs Agent Skills in a WebAssembly sandbox.
#[derive(Parser)]
#[command(name = "wasm-skill", version)]
struct Cli {
    #[command(flatten)]
    roots: Roots,

    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct Roots {
    /// Look for skills here instead of in the usual folders (repeatable; earlier folders win)
    #[arg(long, value_name = "DIR")]
    skills: Vec<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Connect your agent, so that it runs skills' scripts in the sandbox
    Setup(setup::Args),
    /// List the skills that were found, and say why any were skipped
    List(list::Args),
    /// Print what activating a skill gives the model
    Show(show::Args),
    /// Print the catalog of skills, as the model gets it
    Prompt(prompt::Args),
    /// Check skills strictly against the Agent Skills specification
    Validate(validate::Args),
    /// Say which of a skill's scripts will run, which will not, and why
    Doctor(doctor::Args),
    /// Run a skill's script or function
    Exec(exec::Args),
    /// Run a bash command in the sandbox, with a skill's grants
    Sh(sh::Args),
    /// Have a model carry out one request with the skills
    Run(run::Args),
    /// Talk with a model that can use the skills
    Chat(chat::Args),
    /// Grant a skill something until it changes, or list the stored grants
    Grant(grant::Args),
    /// Take a skill's stored grants back
    Revoke(revoke::Args),
    /// Trust the programs in a folder again after scripts have written there, or list such folders
    Forget(forget::Args),
    /// List or clear what skills keep between calls
    Data(data::Args),
    /// Show what calls have read, changed, contacted and been refused
    Log(log::Args),
    /// Show how the last call or agent run changed files, or how a dry run would
    Changes(changes::Args),
    /// Make the changes of a dry run, all or none
    Apply(apply::Args),
    /// Restore the files that the last call or agent run changed
    Undo(undo::Args),
    /// Reverse the last undo
    Redo(undo::Args),
    /// Install skills from git, a folder or an archive, or restore those in the lock file
    Add(install::Add),
    /// Uninstall skills, take their stored grants back and delete their data
    Remove(install::Remove),
    /// Fetch installed skills again, and show how what they ask for has changed
    Update(install::Update),
    /// Check that the installed skills are exactly those in the lock file
    Verify(install::Verify),
    /// Make a skill that works, with a test
    New(new::Args),
    /// Compile a skill's typed Rust, Python or TypeScript into scripts/
    Build(build::Args),
    /// Run the cases in a skill's tests/cases.toml
    Test(test::Args),
    /// Fill the cache, set up the Python runtime, or carry it to another machine
    Runtime(runtime::Args),
    /// Serve the skills and their sandbox to other agents, over MCP
    Mcp(Box<mcp::Args>),
    /// Answer an agent's pre-tool event, as the hook that `setup` installs
    Hook(hook::Args),
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// The folder that `--workspace` names. It brings its skills.
    fn workspace(&self) -> Option<&Path> {
        let sandbox = match self {
            Self::Exec(args) => &args.sandbox,
            Self::Sh(args) => &args.sandbox,
            Self::Run(args) => &args.sandbox,
            Self::Chat(args) => &args.sandbox,
            Self::Mcp(args) => &args.sandbox,
            _ => return None,
        };
        sandbox.workspace.as_deref()
    }
}

/// Each subcommand has its own `--skills`. Of a global flag, clap would drop the values before the subcommand.
fn command_line() -> clap::Command {
    let command = Cli::command();
    let skills: Vec<_> = command.get_arguments().map(|flag| flag.clone().help_heading(None)).collect();
    command.mut_subcommands(|subcommand| subcommand.args(&skills))
}

fn parse() -> Result<Cli, clap::Error> {
    let words = Vec::from_iter(std::env::args_os());
    let as_shell = (words.len() > 1).then(|| sh::as_shell(&words)).flatten();
    let matches = command_line().try_get_matches_from(as_shell.unwrap_or(words))?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    if let Some((_, later)) = matches.subcommand() {
        cli.roots.skills.extend(Roots::from_arg_matches(later)?.skills);
    }
    Ok(cli)
}

/// Each start of a confined program takes two buffers of just over 16 MiB, and touches little of them. Left to itself,
/// glibc would soon take those from its heap and fill them with zeros, which nearly doubles the time of a start.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn map_large_buffers() {
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 16 << 20), (libc::M_TRIM_THRESHOLD, 32 << 20)] {
        // SAFETY: this only tunes the allocator, and no other thread exists yet.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    map_large_buffers();
    let cli = parse().unwrap_or_else(|error| error.exit());
    dispatch(cli).unwrap_or_else(|error| {
        if error.downcast_ref().is_some_and(|error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe) {
            // The reader has seen enough, as with `| head`.
            return ExitCode::SUCCESS;
        }
        // The library's messages already hold their sources.
        let causes = error.chain().position(|cause| cause.is::<Error>()).map_or(usize::MAX, |ours| ours + 1);
        let message: Vec<_> = error.chain().take(causes).map(ToString::to_string).collect();
        terminal::note(format_args!("error: {}", message.join(": ")));
        error.downcast_ref().map_or(125, Error::exit_code).into()
    })
}

fn dispatch(Cli { roots: Roots { skills }, command }: Cli) -> anyhow::Result<ExitCode> {
    let one_call = matches!(command, Command::Show(_) | Command::Exec(_) | Command::Sh(_));
    let usual_roots = skills.is_empty();
    if !skills.is_empty()
        && matches!(command, Command::Add(_) | Command::Remove(_) | Command::Update(_) | Command::Verify(_))
    {
        let remedy = "leave --skills out, and use --global for the user's";
        return Err(Error::Invalid(format!("skills are installed in the project's .agents/skills; {remedy}")).into());
    }
    // Room for calls that never come costs start-up time.
    let builder = if one_call { Host::builder().concurrent_calls(1) } else { Host::builder() };
    let (builder, _telemetry) = match &command {
        Command::Mcp(args) => (args.size(builder), Some(args.start_telemetry()?)),
        _ => {
            terminal::show_host_warnings();
            (builder, None)
        }
    };
    let host = &host(builder, skills, command.workspace())?;
    let threads = if one_call { Threads::One } else { Threads::Many };
    match command {
        Command::Setup(args) => threads.run(setup::run(host, args)),
        Command::Hook(args) => hook::run(host, args),
        Command::Data(args) => data::run(host, args),
        Command::List(args) => list::run(host, args),
        Command::Prompt(args) => prompt::run(host, args),
        Command::Validate(args) => validate::run(args),
        Command::Show(args) => threads.run(show::run(host, args)),
        Command::Doctor(args) => threads.run(doctor::run(host, args)),
        Command::Exec(args) => threads.run(exec::run(host, args)),
        Command::Sh(args) => threads.run(sh::run(host, args)),
        Command::Run(args) => threads.run(run::run(host, args)),
        Command::Chat(args) => threads.run(chat::run(host, args)),
        Command::Grant(args) => threads.run(grant::run(host, args)),
        Command::Revoke(args) => revoke::run(host, args),
        Command::Forget(args) => forget::run(host, args),
        Command::Log(args) => log::run(host, args),
        Command::Changes(args) => threads.run(changes::run(host, args)),
        Command::Apply(args) => threads.run(apply::run(host, args)),
        Command::Undo(args) => threads.run(undo::run(host, args, Direction::Undo)),
        Command::Redo(args) => threads.run(undo::run(host, args, Direction::Redo)),
        Command::Add(args) => Threads::Tidy.run(install::add(host, args)),
        Command::Remove(args) => threads.run(install::remove(host, args)),
        Command::Update(args) => Threads::Tidy.run(install::update(host, args)),
        Command::Verify(args) => threads.run(install::verify(host, args)),
        Command::New(args) => threads.run(new::run(args)),
        Command::Build(args) => threads.run(build::run(host, args)),
        Command::Test(args) => threads.run(test::run(host, args)),
        Command::Runtime(args) => threads.run(runtime::run(host, args)),
        Command::Mcp(args) => threads.run(mcp::run(host, *args, usual_roots)),
        Command::Completions { shell } => completions(shell),
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command_line(), "wasm-skill", &mut script);
    std::io::Write::write_all(&mut std::io::stdout(), &script)?;
    Ok(ExitCode::SUCCESS)
}

fn host(mut builder: HostBuilder, roots: Vec<PathBuf>, project: Option<&Path>) -> Result<Host, Error> {
    if roots.is_empty() {
        builder = project.into_iter().fold(builder, HostBuilder::default_skill_roots).default_skill_roots(".");
    }
    for root in roots {
        if !root.is_dir() {
            return Err(Error::Invalid(format!("--skills {}: there is no such folder", root.display())));
        }
        builder = builder.skill_root(root);
    }
    builder.build()
}

const TIDY_TIME: Duration = Duration::from_secs(5);

enum Threads {
    One,
    Many,
    /// Many, with time for cancelled work to delete its files.
    Tidy,
}

impl Threads {
    fn run(self, command: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
        let mut builder = match self {
            Self::One => tokio::runtime::Builder::new_current_thread(),
            Self::Many | Self::Tidy => tokio::runtime::Builder::new_multi_thread(),
        };
        let runtime = builder.enable_all().build()?;
        let result = runtime.block_on(command);
        // A thread may be stuck on a pipe that nobody reads or writes.
        runtime.shutdown_timeout(if matches!(self, Self::Tidy) { TIDY_TIME } else { Duration::ZERO });
        result
    }
}
