//! Builds the guests in `tests/guests`, once per test run.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use super::repository;

/// The component that a crate in `tests/guests` builds, by its file name without `.wasm`.
pub fn guest(name: &str) -> PathBuf {
    static BUILT: LazyLock<Vec<PathBuf>> = LazyLock::new(|| build("wasm32-wasip2", &["-p", "guest-*"]));
    let found = BUILT.iter().find(|path| path.file_stem().unwrap() == name);
    found.unwrap_or_else(|| panic!("no guest {name} among {:?}", *BUILT)).clone()
}

/// The probe as a WASI preview 1 module.
pub fn preview1_probe() -> PathBuf {
    static BUILT: LazyLock<Vec<PathBuf>> =
        LazyLock::new(|| build("wasm32-wasip1", &["-p", "guest-probe", "--bin", "plain-probe"]));
    BUILT[0].clone()
}

/// The probe as a program of this machine.
pub fn native_probe() -> PathBuf {
    static BUILT: LazyLock<Vec<PathBuf>> =
        LazyLock::new(|| build("host-tuple", &["-p", "guest-probe", "--bin", "plain-probe"]));
    BUILT[0].clone()
}

fn build(target: &str, selection: &[&str]) -> Vec<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--profile", "guest", "--message-format", "json-render-diagnostics", "--target", target])
        .args(selection)
        .current_dir(repository())
        .output()
        .unwrap();
    assert!(output.status.success(), "run tests/run to set up: {}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let files = messages.flat_map(|message| message.unwrap()["filenames"].as_array().cloned().unwrap_or_default());
    let is_program = |file: &&str| file.ends_with(".wasm") || file.ends_with("/plain-probe");
    files.filter_map(|file| file.as_str().filter(is_program).map(PathBuf::from)).collect()
}
