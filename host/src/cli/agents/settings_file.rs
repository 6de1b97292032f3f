//! One of an agent's files, as it is and as it is to be.

use std::collections::HashSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use similar::ChangeTag;

const BOM: &str = "\u{feff}";

pub struct SettingsFile {
    pub path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl SettingsFile {
    pub fn open(path: PathBuf) -> Result<Self> {
        if path.exists() && !path.is_file() {
            bail!("{} is not a plain file; move it away", path.display());
        }
        let before = read(&path)?;
        Ok(Self { path, after: before.clone(), before })
    }

    /// Without a byte order mark, and with plain line ends.
    pub fn text(&self) -> String {
        self.after.as_deref().unwrap_or_default().trim_start_matches(BOM).replace("\r\n", "\n")
    }

    /// Takes text like that of [`Self::text`]. With none, the file goes.
    pub fn set(&mut self, text: Option<String>) {
        if text.as_ref().is_some_and(|text| *text == self.text()) {
            return;
        }
        let before = self.before.as_deref().unwrap_or_default();
        self.after = text.map(|text| {
            let text = if before.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
            if before.starts_with(BOM) { format!("{BOM}{text}") } else { text }
        });
    }

    pub fn is_changed(&self) -> bool {
        self.before != self.after
    }

    /// Without lines around the changes: those may hold the user's keys.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        let verb = if self.before.is_none() {
            "create"
        } else if self.after.is_none() {
            "delete"
        } else {
            "change"
        };
        let mut shown = format!("{verb} {}", self.path.display());
        let changes = similar::TextDiff::from_lines(before, after);
        for step in changes.ops() {
            let lines = Vec::from_iter(changes.iter_changes(step));
            let words_of = |tag| -> HashSet<_> {
                lines.iter().filter(|line| line.tag() == tag).flat_map(|line| words(line.value())).collect()
            };
            let (old, new) = (words_of(ChangeTag::Delete), words_of(ChangeTag::Insert));
            for line in lines.iter().filter(|line| line.tag() != ChangeTag::Equal) {
                // A line of the user's that only gains a comma or is wrapped anew.
                let mut own = words(line.value()).peekable();
                if own.peek().is_none() || own.any(|word| !old.contains(word) || !new.contains(word)) {
                    shown += &format!("\n  {} {:.200}", line.tag(), line.value().trim_end());
                }
            }
        }
        shown
    }

    /// Fails if the agent, or the user, has written the file since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        if read(&self.path)? != self.before {
            bail!("{} was changed just now, so nothing was written; run this again", self.path.display());
        }
        Ok(())
    }

    /// Writes the new content beside the file, so that a full disk shows before anything is replaced.
    pub fn stage(&self) -> Result<Staged> {
        let stage = || {
            // People keep these files in a repository, and link to them.
            let mut real = self.path.clone();
            for _ in 0..32 {
                let Ok(target) = real.read_link() else { break };
                real = real.with_file_name("").join(target);
            }
            let text = match &self.after {
                Some(text) => text.as_str(),
                None if real == self.path => return Ok(Staged { real, draft: None }),
                None if self.path.extension().is_some_and(|end| end != "toml" && end != "js") => "{}\n",
                None => "",
            };
            let folder = real.parent().unwrap_or(&real);
            fs::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(text.as_bytes())?;
            if let Ok(old) = real.metadata() {
                draft.as_file().set_permissions(old.permissions())?;
                #[cfg(unix)]
                {
                    use std::os::unix::fs::MetadataExt;
                    std::os::unix::fs::fchown(draft.as_file(), Some(old.uid()), Some(old.gid()))?;
                }
            }
            draft.as_file().sync_all()?;
            std::io::Result::Ok(Staged { real, draft: Some(draft) })
        };
        stage().with_context(|| format!("cannot write {}, so nothing was changed", self.path.display()))
    }

    pub fn invalid(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("cannot use {}: {cause}; mend the file, and run this again", self.path.display())
    }
}

pub struct Staged {
    real: PathBuf,
    draft: Option<tempfile::NamedTempFile>,
}

impl Staged {
    pub fn commit(self) -> Result<()> {
        let done = match self.draft {
            Some(draft) => draft.persist(&self.real).map(drop).map_err(|failure| failure.error),
            None => fs::remove_file(&self.real),
        };
        done.with_context(|| format!("cannot write {}", self.real.display()))
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            bail!("{} is not UTF-8 text; save it as UTF-8", path.display())
        }
        text => text.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}
