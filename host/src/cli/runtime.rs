//! `wasm-skill runtime`: setting up an interpreter ahead of its first use.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use wasm_skill::{Host, PythonFlavour};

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
    /// Fill the cache with bash, Node, plain Python and the components of every skill, as when building an image
    Warm,
    /// Write a runtime to a file, for this version of wasm-skill on another machine
    Export { runtime: Runtime, file: PathBuf },
}

/// The other interpreters are part of the binary.
#[derive(Clone, clap::ValueEnum)]
enum Runtime {
    /// Python with its standard library
    Python,
    /// Also lxml, Pillow and the well-known packages that need them
    PythonOffice,
    /// Also cryptography, pydantic, regex and the well-known packages that need them
    PythonDocuments,
    /// Also numpy, pandas, matplotlib and the well-known packages that need them
    PythonData,
}

impl From<Runtime> for PythonFlavour {
    fn from(runtime: Runtime) -> Self {
        match runtime {
            Runtime::Python => Self::Plain,
            Runtime::PythonOffice => Self::Office,
            Runtime::PythonDocuments => Self::Documents,
            Runtime::PythonData => Self::Data,
        }
    }
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Install { runtime, from } => {
            host.install_python_flavour(runtime.into(), from.as_deref(), terminal::show_event).await?;
            terminal::note("Python is ready");
        }
        Action::Warm => {
            host.warm_up(false, terminal::show_event).await?;
            terminal::note("bash, Node, Python and the skills' components are ready");
        }
        Action::Export { runtime, file } => {
            let component = host.export_python_flavour(runtime.into(), terminal::show_event).await?;
            std::fs::write(&file, component).with_context(|| format!("cannot write {}", file.display()))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
