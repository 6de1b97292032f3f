//! The official Python and TypeScript clients, and the Java example. `tests/clients/setup` installs the first two.

use std::path::PathBuf;
use std::process::Command;

use super::web::{Site, TOKEN};
use super::{NEW, OLD, pdf_text};
use crate::support::{Output, World, repository};

fn with_pdf_skill() -> World {
    let world = World::new();
    std::os::unix::fs::symlink(repository().join("skills/convert-to-pdf"), world.path("skills/convert-to-pdf"))
        .unwrap();
    world
}

fn run(world: &World, command: &mut Command) -> Output {
    command.current_dir(world.path("work")).env("WASM_SKILL_MCP_TOKEN", TOKEN).env("NO_PROXY", "127.0.0.1");
    command.env("WASM_SKILL_HOME", world.path("state")).env("WASM_SKILL_CACHE", &world.cache);
    Output::from(command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run tests/run to set up"))).ok()
}

/// Over stdio and HTTP, each with and without the handshake.
fn gets_a_pdf(interpreter: PathBuf, script: &str, expected: &str) {
    let world = with_pdf_skill();
    world.write("work/chart.png", crate::support::png(40, 30));
    let site = Site::start(&world, &[]);
    let stdio = [env!("CARGO_BIN_EXE_wasm-skill").into(), "--skills".into(), world.at("skills"), "mcp".into()];
    for target in [&stdio[..], &[site.url()]] {
        for (mode, version) in [("legacy", OLD), ("auto", NEW)] {
            let mut command = Command::new(&interpreter);
            command.arg(repository().join(script)).args([mode, &world.at("download.pdf")]).args(target);
            run(&world, &mut command).prints(&format!("{version}\n"));
            assert_eq!(pdf_text(&world, "download.pdf"), expected);
            std::fs::remove_file(world.path("download.pdf")).unwrap();
        }
    }
}

#[test]
fn the_python_client_gets_a_pdf() {
    gets_a_pdf(repository().join("tests/clients/.venv/bin/python"), "tests/clients/pdf.py", "Hello from Python");
}

#[test]
fn the_typescript_client_gets_a_pdf() {
    gets_a_pdf("node".into(), "tests/clients/pdf.mjs", "Hello from TypeScript");
}

#[test]
fn the_java_8_example_gets_a_pdf() {
    let world = with_pdf_skill();
    let site = Site::start(&world, &[]);
    let source = repository().join("host/examples/java/ConvertToPdf.java");
    run(
        &world,
        Command::new("javac").args(["--release", "8", "-Xlint:all,-options", "-Werror", "-d", "."]).arg(source),
    );
    let text = r#"Hello "Java" \ 8"#;
    run(&world, Command::new("java").args(["-cp", ".", "ConvertToPdf", &site.url(), text, &world.at("download.pdf")]));
    assert_eq!(pdf_text(&world, "download.pdf"), text);
}
