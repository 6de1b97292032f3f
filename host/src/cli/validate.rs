//! `wasm-skill validate`

use std::path::PathBuf;
use std::process::ExitCode;

use wasm_skill::Severity;

use crate::list::one_line;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A SKILL.md, a skill's folder or a folder of skills
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut report = Vec::new();
    let mut all_valid = true;
    for path in &args.paths {
        let problems = wasm_skill::validate(path);
        let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
        let valid = if args.strict { problems.is_empty() } else { errors == 0 };
        all_valid &= valid;
        report.extend(problems.iter().map(ToString::to_string));
        let verdict = if valid { "valid" } else { "not valid" };
        let counts = match problems.len() {
            0 => String::new(),
            all => format!(" (errors: {errors}, warnings: {})", all - errors),
        };
        report.push(format!("{}: {verdict}{counts}", path.display()));
    }
    match report.iter().try_for_each(|line| terminal::print(one_line(line))) {
        // A reader that stops early, as `head` does, must not turn a failure into success.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if all_valid { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}
