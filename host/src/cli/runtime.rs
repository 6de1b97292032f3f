//! `wasm-skill runtime`: setting up an interpreter ahead of its first use.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use wasm_skill::Host;

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Build and compile a runtime now, instead of when a script first needs it
    Install {
        runtime: Runtime,
        /// Take it from a file that `runtime export` wrote, which needs neither Python nor a network
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
    },
    /// Write a runtime to a file, for this version of wasm-skill on another machine
    Export { runtime: Runtime, file: PathBuf },
}

/// The other interpreters are part of the binary.
#[derive(Clone, clap::ValueEnum)]
enum Runtime {
    Python,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Install { runtime: Runtime::Python, from } => {
            host.install_python(from.as_deref(), terminal::show_event).await?;
            terminal::note("Python is ready");
        }
        Action::Export { runtime: Runtime::Python, file } => {
            let component = host.export_python(terminal::show_event).await?;
            std::fs::write(&file, component).with_context(|| format!("cannot write {}", file.display()))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
