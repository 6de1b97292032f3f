//! The files of a new skill. They are in the binary, so that it needs no checkout.

/// A path in the new skill, and its text. A path that ends in `.in` loses that, and has its blanks filled in.
pub type File = (&'static str, &'static str);

macro_rules! files {
    ($folder:literal: $($path:literal)+) => {
        &[$(($path, include_str!(concat!("../../../templates/", $folder, "/", $path)))),+]
    };
}

pub const NONE: &[File] = files!("none": "SKILL.md.in" "references/format.md" "tests/cases.toml");
pub const PYTHON: &[File] = files!("python": "SKILL.md.in" "scripts/count.py" "tests/cases.toml");
pub const SHELL: &[File] = files!("shell": "SKILL.md.in" "scripts/count.sh" "tests/cases.toml");

/// What the typed skills of all languages share. The three after it are their `component` folders.
pub const TYPED: &[File] = files!("typed": "SKILL.md.in" "tests/cases.toml");
pub const RUST: &[File] = files!("rust": ".gitignore.in" "Cargo.toml.in" "src/lib.rs" "wit/world.wit");
pub const TYPED_PYTHON: &[File] = files!("typed-python": ".gitignore.in" "app.py" "pyproject.toml.in" "wit/world.wit");
pub const TYPESCRIPT: &[File] = files!("typescript": ".gitignore.in" "app.ts" "tsconfig.json" "wit/world.wit");

/// What the host offers, for builders that do not get it from the SDK.
pub const WIT: &[File] = &[
    ("files/files.wit", include_str!("../../../wit/files/files.wit")),
    ("skill/skill.wit", include_str!("../../../wit/skill.wit")),
];

/// The copy of guest-sdk that `.ci/copies` keeps. `cargo package` would leave out a folder that has a `Cargo.toml`.
pub const SDK: &[File] = files!("sdk":
    "Cargo.toml.in"
    "examples/greeter.wit"
    "macros/Cargo.toml.in"
    "macros/src/bindings.rs"
    "macros/src/entry.rs"
    "macros/src/lib.rs"
    "macros/wit/0.2.0/skill.wit"
    "macros/wit/locks/locks.wit"
    "macros/wit/skill.wit"
    "src/child.rs"
    "src/error.rs"
    "src/files.rs"
    "src/host.rs"
    "src/http.rs"
    "src/lib.rs"
    "src/locks.rs"
    "src/modes.rs"
    "src/process.rs"
    "src/report.rs"
    "src/runtime.rs"
);

/// What the SDK's manifests inherit from this repository's workspace, which the copy lacks.
const INHERITED: [(&str, &str); 4] = [
    ("rust-version", env!("CARGO_PKG_RUST_VERSION")),
    ("version", env!("CARGO_PKG_VERSION")),
    ("edition", "2024"),
    ("license", env!("CARGO_PKG_LICENSE")),
];

/// The path and the text that `file` has in the skill called `name`.
pub fn render(&(path, text): &File, name: &str) -> (&'static str, String) {
    let Some(path) = path.strip_suffix(".in") else { return (path, text.into()) };
    let is_crate_name = name.is_ascii() && name.starts_with(char::is_alphabetic);
    // YAML would read a name such as `2048` or `null` as something else.
    let in_yaml = serde_yaml::to_string(name).unwrap_or_default();
    let text =
        text.replace("@NAME@", in_yaml.trim()).replace("@CRATE@", if is_crate_name { name } else { "component" });
    let inherit = |text: String, (key, value): &(&str, &str)| {
        text.replace(&format!("{key}.workspace = true"), &format!("{key} = \"{value}\""))
    };
    (path, INHERITED.iter().fold(text, inherit))
}
