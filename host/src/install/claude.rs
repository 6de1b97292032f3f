//! Claude Code does not look in `.agents/skills`, so a skill gets a link where it does.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Place;
use crate::Error;
use crate::storage::real_path;

impl Place {
    fn claude_link(&self, name: &str) -> PathBuf {
        self.root.join(".claude/skills").join(name)
    }

    /// Refuses if something else is where the link to the skill `name` would be.
    pub fn check_claude_link(&self, name: &str) -> Result<(), Error> {
        let link = self.claude_link(name);
        if link.exists() && real_path(&link) != real_path(&self.skills.join(name)) {
            return Err(Error::Invalid(format!("{} holds something else; move it away", link.display())));
        }
        Ok(())
    }

    pub fn link_for_claude(&self, name: &str) -> Result<(), Error> {
        let link = self.claude_link(name);
        let make = || {
            let folder = link.parent().unwrap_or(&link);
            fs::create_dir_all(self.through_dangling_link(folder))?;
            if link.exists() {
                return Ok(());
            } else if link.is_symlink() {
                fs::remove_file(&link)?;
            }
            // A relative link works for the whole team, unless the folder is a link itself.
            let start = if real_path(folder) == folder { Path::new("../..") } else { &self.root };
            symlink(&start.join(".agents/skills").join(name), &link)
        };
        make().map_err(Error::io(format_args!("make the link {}", link.display())))
    }

    /// For a skill that has been removed.
    pub fn unlink_for_claude(&self, name: &str) {
        let link = self.claude_link(name);
        if !link.exists() && link.read_link().is_ok_and(|to| to.ends_with(Path::new(".agents/skills").join(name))) {
            // A link to nothing does no harm.
            let _ = fs::remove_file(link);
        }
    }
}

fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}
