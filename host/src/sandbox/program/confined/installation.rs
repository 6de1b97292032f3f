//! Finding what belongs to a program that is not the system's, such as one in the home folder.
//!
//! Only the folders that conventionally hold software are shown, never all that lies beside them: `~/.cargo` holds a
//! token next to its `bin`.

use std::path::{Path, PathBuf};

use super::system::Layout;
use crate::files::Files;
use crate::programs::{Finder, is_executable, is_interpreter, next_in_chain};

const PROGRAM_FOLDERS: [&str; 4] = ["bin", "libexec", "sbin", "shims"];
const PARTS: &str = "bin conf etc/fonts fonts include jmods lib lib64 libexec pyvenv.cfg release sbin share";
/// Of pyenv, rbenv, asdf and their like.
const PARTS_OF_VERSION_MANAGERS: &str = "installs plugins pyenv.d rbenv.d shims version versions";
/// Links and interpreters together.
const MAX_CHAIN: usize = 32;

impl Layout {
    /// Shows the installations of `program`, of what it links to, and of its interpreter.
    pub fn show_program(&mut self, program: &Path, finder: &Finder, files: &Files) {
        let mut chain = vec![program.to_owned()];
        for _ in 0..MAX_CHAIN {
            let Some(file) = chain.pop() else { return };
            let is_granted = |file: &Path| file.to_str().is_some_and(|file| files.is_in_grant(file));
            if !is_granted(&file) {
                self.show_installation(&file);
            }
            // Whoever wrote the file must not get a folder of the user's shown by naming it there.
            let is_trusted = finder.doubt(&file).is_none();
            let may_follow = |next: &PathBuf| {
                let is_known = next.canonicalize().is_ok_and(|real| is_granted(&real) || is_interpreter(&real));
                is_executable(next) && (is_trusted || is_known)
            };
            chain.extend(next_in_chain(finder, &file).into_iter().filter(may_follow));
        }
    }

    fn show_installation(&mut self, file: &Path) {
        self.show(file);
        let Some(folder) = file.parent().and_then(|folder| folder.canonicalize().ok()) else { return };
        if self.is_bound(&folder) {
            return;
        }
        let package = folder.ancestors().find(|above| above.parent() == Some(Path::new("/opt")));
        if let Some(whole) = package.or(folder.ancestors().filter(|above| above.ends_with("node_modules")).last()) {
            return self.show(whole);
        }
        let is_program_folder = PROGRAM_FOLDERS.iter().any(|name| folder.ends_with(name));
        let Some(prefix) = folder.parent().filter(|prefix| is_program_folder && !is_for_everything(prefix)) else {
            return;
        };
        let more = if folder.ends_with("shims") { PARTS_OF_VERSION_MANAGERS } else { "" };
        for part in PARTS.split_whitespace().chain(more.split_whitespace()) {
            // A link could lead anywhere, and whoever made it may not be the user.
            let part = prefix.join(part);
            if part.canonicalize().is_ok_and(|real| real.starts_with(prefix)) {
                self.show(&part);
            }
        }
    }

    /// Rustup keeps its toolchains apart from its programs. Returns the variables that lead there.
    pub fn show_rust(&mut self, program: &Path, is_offline: bool) -> Vec<(String, String)> {
        let folder = |variable, usual| {
            std::env::var_os(variable).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(usual)))
        };
        let (Some(rustup), Some(cargo)) = (folder("RUSTUP_HOME", ".rustup"), folder("CARGO_HOME", ".cargo")) else {
            return Vec::new();
        };
        if !is_rust(program) || !program.with_file_name("rustup").exists() {
            return Vec::new();
        }
        self.show(&rustup.join("toolchains"));
        self.show(&rustup.join("settings.toml"));
        let expected = ["downloads", "tmp", "update-hashes"].map(|name| rustup.join(name).display().to_string());
        self.surroundings.mount_points.extend(expected);
        let mut variables = vec![("RUSTUP_HOME".to_owned(), rustup.display().to_string())];
        self.installations.push(rustup.display().to_string());
        // With a host granted, cargo downloads into the private home folder instead.
        if is_offline {
            self.show(&cargo.join("registry"));
            self.installations.push(cargo.display().to_string());
            variables.push(("CARGO_HOME".into(), cargo.display().to_string()));
            variables.push(("CARGO_NET_OFFLINE".into(), "true".into()));
        }
        variables
    }
}

fn is_rust(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name == "cargo" || name.as_encoded_bytes().starts_with(b"rust"))
}

/// Whether the `lib` and `share` in `prefix` would be those of all the user's programs, with their data.
fn is_for_everything(prefix: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    prefix.ends_with(".local") || home.is_some_and(|home| home.starts_with(prefix))
}
