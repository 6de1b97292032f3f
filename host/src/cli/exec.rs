//! `wasm-skill exec`

use std::io::{self, Read};
use std::process::ExitCode;

use serde_json::Value;
use wasm_skill::{Error, Function, Host};

use crate::options::Sandbox;
use crate::{call, terminal};

const MAX_INPUT_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder
    skill: String,
    /// A script's path in the skill, or a function's name, and then its arguments
    ///
    /// A function takes `--PARAMETER VALUE` flags, or `--input JSON` (also `@FILE`, or `-` for stdin). It prints its
    /// result as JSON, and explains itself with `--help`. `wasm-skill show SKILL` lists the scripts and functions.
    #[arg(required = true, trailing_var_arg = true, value_name = "TARGET")]
    command: Vec<String>,
    #[command(flatten)]
    pub sandbox: Sandbox,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let session = call::session(host, &args.sandbox)?;
    let skill = session.skill(&args.skill)?;
    let (target, rest) = (&args.command[0], &args.command[1..]);
    warn_of_misplaced_flags(target, rest);
    let has_extension = [".py", ".sh", ".js", ".mjs", ".ts", ".wasm"].iter().any(|end| target.ends_with(end));
    if target.contains('/') || has_extension || skill.dir().join(target).is_file() {
        return call::finish(&session, session.exec(&skill, target, rest, call::own_streams())).await;
    }
    let function = session.function(&skill, target).await?;
    if matches!(rest, [flag] if flag == "--help" || flag == "-h") {
        terminal::print(function.help())?;
        return Ok(ExitCode::SUCCESS);
    }
    let arguments = arguments(&function, rest)?;
    // Stdout is for the result alone.
    let io = call::own_streams().stdout(terminal::for_guest(io::stderr()));
    call::finish(&session, session.call_with(&skill, target, arguments, io)).await
}

/// Leaves out the flags that scripts often have themselves, such as `--timeout`.
fn warn_of_misplaced_flags(target: &str, arguments: &[String]) {
    const OURS: [&str; 6] =
        ["--read-only", "--allow-read", "--allow-write", "--allow-net", "--allow-run", "--allow-env"];
    let mut names = arguments.iter().filter_map(|argument| argument.split('=').next());
    if let Some(flag) = names.find(|name| OURS.contains(name)) {
        terminal::note(format_args!("warning: {flag} goes to {target}; to set the sandbox, put it before {target}"));
    }
}

fn arguments(function: &Function, flags: &[String]) -> Result<Value, Error> {
    let input = match flags {
        [flag, input] if flag == "--input" => Some(input.as_str()),
        [flag] => flag.strip_prefix("--input="),
        _ => None,
    };
    let has_own_input = function.input_schema()["properties"].get("input").is_some();
    match input.map(read_input) {
        Some(Ok(arguments)) if !has_own_input || arguments.get("input").is_some() => Ok(arguments),
        Some(Err(error)) if !has_own_input => Err(error),
        _ => Ok(function.arguments_from_flags(flags)?),
    }
}

fn read_input(input: &str) -> Result<Value, Error> {
    let invalid = |cause: &dyn std::fmt::Display| Error::Invalid(format!("--input: {cause}"));
    let reader: Box<dyn Read + '_> = match input.strip_prefix('@') {
        Some(file) => Box::new(std::fs::File::open(file).map_err(|error| invalid(&format!("{file}: {error}")))?),
        None if input == "-" => Box::new(io::stdin()),
        None => Box::new(input.as_bytes()),
    };
    let mut bytes = Vec::new();
    if reader.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).map_err(|e| invalid(&e))? as u64 > MAX_INPUT_BYTES {
        return Err(invalid(&"it is larger than 256 MiB; have the function read a file instead"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => serde_json::from_str(&text).map_err(|error| invalid(&format!("it is not JSON: {error}"))),
        _ => Err(invalid(&"it is not UTF-8 text; save it as UTF-8")),
    }
}
