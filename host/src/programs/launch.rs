//! What a program starts with.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::{Finder, masks, steering};
use crate::Error;

/// A path below which nothing can ever be. An empty `PATH` would mean the working directory.
pub(super) const NOWHERE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

impl Finder {
    /// The command for the absolute path `file`, to run in `folder`. Its only variable is a `PATH` of trusted folders.
    pub(crate) fn command(&self, file: &Path, folder: &Path) -> Result<Command, Error> {
        self.check(file)?;
        self.command_unchecked(file, folder)
    }

    /// Like [`Finder::command`] for a file that may lie anywhere, as the user has approved its present content.
    #[cfg(feature = "mcp")]
    pub(crate) fn approved_command(&self, file: &Path, folder: &Path) -> Result<Command, Error> {
        self.check_interpreters(file)?;
        self.command_unchecked(file, folder)
    }

    /// The command for a tool of the user's, such as git, to run in `folder`. It gets the host's variables, but for
    /// those that lead to where a guest could have written.
    pub fn tool(&self, file: &Path, folder: &Path) -> Result<Command, Error> {
        let mut command = self.command(file, folder)?;
        command.envs(self.trusted_variables(std::env::vars_os()));
        Ok(command)
    }

    /// The command for a program that works for the host itself and starts no other, so that it needs no `PATH`.
    #[cfg(target_os = "linux")]
    pub(crate) fn helper(&self, file: &Path) -> Result<Command, Error> {
        self.check(file)?;
        Ok(bare_command(file, Path::new("/"), NOWHERE.into()))
    }

    fn command_unchecked(&self, file: &Path, folder: &Path) -> Result<Command, Error> {
        steering::check_version_files(self, file, folder)?;
        Ok(bare_command(file, folder, self.search_path()))
    }

    fn search_path(&self) -> OsString {
        let mut folders = self.trusted_folders();
        if folders.is_empty() {
            folders.extend(["/usr/bin", "/bin"].map(Into::into));
            folders.retain(|folder| self.doubt(folder).is_none());
        }
        let path = std::env::join_paths(masks::cover(self, folders)).unwrap_or_default();
        if path.is_empty() { NOWHERE.into() } else { path }
    }
}

fn bare_command(file: &Path, folder: &Path, search_path: OsString) -> Command {
    #[expect(clippy::disallowed_methods, reason = "this is the one place")]
    let mut command = Command::new(file);
    command.current_dir(folder).env_clear().env("PATH", search_path);
    command
}
