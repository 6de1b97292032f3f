//! Which skill a path belongs to.

use std::cell::OnceCell;
use std::path::Path;

use super::words::{CONTENT_OF, UNKNOWN};
use crate::host::Host;
use crate::skill::{Catalog, Skill};

pub(super) struct Owners<'a> {
    host: &'a Host,
    /// Most commands are judged without it.
    catalog: OnceCell<Catalog>,
    pub found: Vec<Skill>,
    /// The relative paths of the scripts that are no skill's.
    pub others: Vec<String>,
    /// Whether a command has run that could have made a script which is not there now.
    pub may_have_changed: bool,
}

impl<'a> Owners<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host, catalog: OnceCell::new(), found: Vec::new(), others: Vec::new(), may_have_changed: false }
    }

    /// Notes that the file or folder `word` is run from `cwd`.
    pub fn note_script(&mut self, word: &str, cwd: &Path) {
        let word = word.trim_start_matches(CONTENT_OF);
        if self.note_place(word, cwd) {
            return;
        }
        let is_computed = word.contains([UNKNOWN, '{']);
        if is_computed || !(self.may_have_changed || cwd.join(word).exists()) {
            self.guess(word, cwd);
        } else if Path::new(word).is_relative() {
            self.others.push(word.into());
        }
    }

    /// Notes that code is loaded from at or below `word`. Returns whether that is in a skill.
    pub fn note_place(&mut self, word: &str, cwd: &Path) -> bool {
        let known = match word.split_once(UNKNOWN) {
            Some(("", _)) => return false,
            Some((start, _)) => start.rsplit_once('/').map_or("", |(folder, _)| folder),
            None => word,
        };
        let path = cwd.join(known);
        let Some(there) = path.ancestors().find(|it| it.exists()) else { return false };
        // A link in a skills folder may lead anywhere, and one anywhere may lead into a skills folder.
        let paths = [there.canonicalize().ok(), Some(there.into()).filter(|_| !known.contains(".."))];
        let Some(skill) = paths.iter().flatten().find_map(|path| self.skill_around(path)) else { return false };
        self.add(skill);
        true
    }

    fn skill_around(&self, path: &Path) -> Option<Skill> {
        let has_instructions = |folder: &&Path| ["SKILL.md", "skill.md"].iter().any(|name| folder.join(name).is_file());
        path.ancestors().filter(has_instructions).find_map(|folder| {
            let skill = Skill::open(folder).ok()?;
            // A project with a SKILL.md at its top is being worked on, unless it is installed too.
            let is_shelved = folder.ancestors().skip(1).any(|it| it.ends_with("skills") || it.ends_with("skill"));
            (is_shelved || self.catalog().skills().iter().any(|known| known.dir() == skill.dir())).then_some(skill)
        })
    }

    /// For `$SKILL_DIR/scripts/x.py`, and for a `scripts/x.py` that is not there.
    pub fn guess(&mut self, word: &str, cwd: &Path) {
        let whole = cwd.join(word).to_string_lossy().into_owned();
        let after = |marks: &[char]| word.rsplit_once(marks).and_then(|(_, rest)| rest.split_once('/')).map(|it| it.1);
        let tail = after(&[UNKNOWN, '}']).unwrap_or(word).trim_start_matches("./");
        let has_tail =
            |skill: &&Skill| tail.contains('/') && !tail.starts_with('/') && skill.dir().join(tail).is_file();
        let is_named = |skill: &&Skill| {
            let inside = whole.rsplit_once(&format!("/{}/", skill.name())).map(|(_, inside)| inside);
            inside.is_some_and(|inside| skill.dir().join(inside).is_file())
        };
        if !whole.contains(UNKNOWN) && !word.contains('/') {
            return;
        }
        let skills = self.catalog().skills();
        let mut likely = Vec::from_iter(skills.iter().find(is_named).cloned());
        if likely.is_empty() && !tail.contains("..") {
            likely.extend(skills.iter().filter(has_tail).cloned());
        }
        likely.into_iter().for_each(|skill| self.add(skill));
    }

    fn add(&mut self, skill: Skill) {
        if self.found.iter().all(|known| known.dir() != skill.dir()) {
            self.found.push(skill);
        }
    }

    fn catalog(&self) -> &Catalog {
        self.catalog.get_or_init(|| self.host.discover())
    }
}
