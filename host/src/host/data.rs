//! Looking at, and clearing, what skills keep between calls.

use std::path::Path;

use super::Host;
use super::grants::real_folder;
use crate::Error;
use crate::files::SkillData;

impl Host {
    /// Every skill's data folder, once for each owner.
    ///
    /// # Errors
    /// [`Error::Io`] if the state folder cannot be read.
    pub fn skill_data(&self) -> Result<Vec<SkillData>, Error> {
        self.0.data.all().map_err(Error::io("list the skills' data folders"))
    }

    /// Deletes what the skill that is, or was, in `folder` keeps for `owner`, or with `None` for everyone. Returns
    /// whether there was anything.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be deleted.
    pub fn clear_skill_data(&self, folder: &Path, owner: Option<&str>) -> Result<bool, Error> {
        let cleared = self.0.data.clear(&real_folder(folder)?, owner);
        cleared.map_err(Error::io(format_args!("delete the data of {}", folder.display())))
    }
}
