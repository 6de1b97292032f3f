//! `wasm-skill forget`

use std::path::PathBuf;
use std::process::ExitCode;

use wasm_skill::{Error, Host};

use crate::list::one_line;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A workspace or write grant whose programs you have checked [default: list those that scripts have written in]
    path: Option<PathBuf>,
}

pub fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let Some(path) = args.path else {
        let roots = host.written_folders()?;
        if roots.is_empty() {
            terminal::note("no script is known to have written anywhere");
        }
        for root in roots {
            terminal::print(one_line(&root.to_string_lossy()))?;
        }
        return Ok(ExitCode::SUCCESS);
    };
    if !host.forget_writes(&path)? {
        let problem = format!("{} is not on record; `wasm-skill forget` lists what is", path.display());
        return Err(Error::NotFound(problem).into());
    }
    terminal::print(format_args!("Programs in {} may run again, until a script writes there", path.display()))?;
    Ok(ExitCode::SUCCESS)
}
