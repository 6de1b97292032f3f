//! Tests on real folders. What the command line adds is tested end to end.

mod activation;
mod catalog;
mod discovery;
mod front_matter;
mod fuzzed;
mod validate;

use std::fs;
use std::path::PathBuf;

use super::{Catalog, Skill};

/// A temporary folder of skills.
struct Root {
    path: PathBuf,
    _guard: tempfile::TempDir,
}

impl Root {
    fn new() -> Root {
        let guard = tempfile::tempdir().unwrap();
        Root { path: guard.path().canonicalize().unwrap(), _guard: guard }
    }

    fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes a valid skill that is named after the last part of `folder`.
    fn skill(&self, folder: &str, description: &str, body: &str) -> Skill {
        let name = folder.rsplit('/').next().unwrap();
        let description = serde_json::to_string(description).unwrap();
        self.write(
            &format!("{folder}/SKILL.md"),
            format!("---\nname: {name}\ndescription: {description}\n---\n{body}"),
        );
        Skill::open(&self.path.join(folder)).unwrap()
    }

    #[cfg(unix)]
    fn link(&self, relative: &str, target: impl AsRef<std::path::Path>) {
        let path = self.path.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
    }

    fn catalog(&self) -> Catalog {
        Catalog::discover(std::slice::from_ref(&self.path))
    }
}

fn names<'a>(skills: impl IntoIterator<Item = &'a Skill>) -> Vec<&'a str> {
    skills.into_iter().map(Skill::name).collect()
}
