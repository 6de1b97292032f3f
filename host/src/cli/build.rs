//! `wasm-skill build`

use std::io;
use std::process::ExitCode;

use bytesize::ByteSize;
use wasm_skill::authoring::{self, Build, Component};
use wasm_skill::{Function, Host};

use crate::call::{INTERRUPTED, interrupted};
use crate::terminal::{self, note};

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder. Rust's build scripts run outside the sandbox, so build only what you trust
    #[arg(default_value = ".")]
    skill: String,
    /// Build again whenever a source file changes
    #[arg(long)]
    watch: bool,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    // Dropping a build kills its compiler.
    tokio::select! {
        biased;
        signal = interrupted() => Ok(signal.map(|()| INTERRUPTED.into())?),
        status = build(host, args) => status,
    }
}

async fn build(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let skill = authoring::find(host, &args.skill).await?;
    let build = Build::new(host, &skill).inherit_stderr(true).on_event(terminal::show_event);
    loop {
        let report = build.run().await?;
        if report.crates.is_empty() {
            terminal::print(format_args!(
                "{} has nothing to compile: no folder in it has Cargo.toml, or wit/ beside app.py or app.ts.",
                skill.name()
            ))?;
            return Ok(ExitCode::SUCCESS);
        }
        if let Some(failure) = &report.failure {
            note(format_args!("error: {failure}"));
        }
        report.components.iter().try_for_each(show)?;
        if !args.watch {
            return Ok(if report.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        note("watching for changes; press Ctrl-C to stop");
        build.wait_for_change(&report).await?;
    }
}

fn show(Component { path, size, is_command, functions, faults, .. }: &Component) -> io::Result<()> {
    if !faults.is_empty() {
        faults.iter().for_each(|fault| note(format_args!("error: {fault}")));
        return Ok(());
    }
    terminal::print(format_args!("{path} ({}{})", ByteSize(*size), if *is_command { ", a command" } else { "" }))?;
    for line in functions.iter().map(Function::help).collect::<Vec<_>>().join("\n").lines() {
        terminal::print(format!("  {line}").trim_end())?;
    }
    for function in functions.iter().filter(|function| function.description().is_empty()) {
        note(format_args!("warning: {} has no help for the model: give it a /// comment in the WIT", function.name()));
    }
    Ok(())
}
