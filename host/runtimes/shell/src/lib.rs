//! The sandbox's shell: bashkit, on the host's files, programs and network.

#![cfg(target_family = "wasm")]

mod allocator;
mod descriptors;
mod executor;
mod files;
mod programs;
mod tools;

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use bashkit::{Bash, ExecOptions, ExecutionLimits, MemoryLimits, SessionLimits};

wit_bindgen::generate!({
    path: ["../../../wit", "../../../wit/0.2.0", "../../../wit/locks", "../wit"],
    world: "wasm-skill:runtime/interpreter",
    generate_all,
});

/// Commands that only bashkit has, or whose real namesake does something else. They would hide a script's own.
const UNWANTED: [&str; 15] = [
    "assert", "busybox", "csv", "dotenv", "glob", "http", "json", "log", "man", "parallel", "retry", "semver",
    "template", "tomlq", "verify",
];

/// Deep enough for recursive scripts, and shallow enough to end with a message before the stack does.
const MAX_NESTING: usize = 200;

struct Shell;
export!(Shell);

impl Guest for Shell {
    fn interpret(mut args: Vec<String>, env: Vec<(String, String)>, cwd: String) -> u8 {
        bashkit::TIMER.get_or_init(|| executor::sleep);
        bashkit::FILE_IDENTITY.get_or_init(|| |path| files::status(path, true).map(|status| status.st_ino));
        // `bash` and `sh` are commands like `grep`, so this one line serves every way of starting.
        let script = exported_functions(&env) + r#""$@""#;
        args[0].insert_str(0, "/usr/bin/");
        let mut bash = build(env, cwd);
        bash.set_streams(descriptors::inherited());
        match executor::block_on(bash.exec_with_options(&script, ExecOptions::new().positional(args))) {
            Ok(result) => result.exit_code as u8,
            Err(error) => {
                eprintln!("bash: {error}");
                1
            }
        }
    }
}

/// The definitions that a shell above this one has exported. One that is more than a function is left out.
fn exported_functions(env: &[(String, String)]) -> String {
    let definition = |(variable, body): &(String, String)| {
        let name = variable.strip_prefix("BASH_FUNC_")?.strip_suffix("%%")?;
        let text = format!("{name} {body}\n");
        let script = bashkit::parser::Parser::new(&text).parse().ok()?;
        matches!(script.commands[..], [bashkit::parser::Command::Function(_)]).then_some(text)
    };
    env.iter().filter_map(definition).collect()
}

fn build(env: Vec<(String, String)>, cwd: String) -> Bash {
    let workspace = env.iter().find(|(name, _)| name == "CLAUDE_PROJECT_DIR").map_or(&cwd, |(_, value)| value);
    let builder = programs::prefer_granted(tools::add_to(Bash::builder()))
        .fs(Arc::new(files::Files))
        .rootfs(false)
        .follow_symlinks(false) // The host follows them.
        .command_resolver(Arc::new(programs::Programs { workspace: workspace.into() }))
        .builtin_filter(|name| !UNWANTED.contains(&name))
        .limits(limits())
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits::unlimited())
        .tty(0, std::io::stdin().is_terminal());
    env.into_iter().fold(builder, |builder, (name, value)| builder.env(name, value)).env("PWD", &cwd).cwd(cwd).build()
}

/// The host bounds time, memory and output, so nothing here should come first.
fn limits() -> ExecutionLimits {
    let year = Duration::from_secs(365 * 24 * 60 * 60);
    ExecutionLimits {
        max_work_units: u64::MAX,
        max_aggregate_input_bytes: u64::MAX,
        max_live_intermediate_bytes: u64::MAX,
        max_commands: usize::MAX,
        max_loop_iterations: usize::MAX,
        max_total_loop_iterations: usize::MAX,
        max_input_bytes: usize::MAX,
        max_parser_operations: usize::MAX,
        max_stdout_bytes: usize::MAX,
        max_stderr_bytes: usize::MAX,
        max_word_split_fields: usize::MAX,
        max_word_split_bytes: usize::MAX,
        max_background_jobs: usize::MAX,
        max_function_depth: MAX_NESTING,
        max_subst_depth: MAX_NESTING,
        max_subshell_depth: MAX_NESTING,
        timeout: year,
        parser_timeout: year,
        ..ExecutionLimits::default()
    }
}
