use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::discovery::{Location, Walker};
use super::problem::Findings;
use super::roots::PROJECT_ROOTS;
use super::{CatalogStats, Skill, SkillError, prompt, search};

/// How many skills repay the start of other threads.
const WORTH_THREADS: usize = 200;

/// The skills that were under some roots at one moment. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    skills: Arc<[Skill]>,
    skipped: Arc<[Skipped]>,
}

/// A skill or folder that discovery left out.
#[derive(Debug)]
#[non_exhaustive]
pub struct Skipped {
    /// The `SKILL.md` or the folder.
    pub path: PathBuf,
    /// Why. Its message includes the path.
    pub cause: SkillError,
}

impl Catalog {
    /// Reads the front matter of every skill in and below `roots`. Roots that do not exist are ignored.
    ///
    /// Of two skills with one name, the one under the earlier root wins.
    pub(crate) fn discover(roots: &[PathBuf]) -> Catalog {
        let mut walker = Walker::default();
        let mut by_name = BTreeMap::new();
        let mut errors = Vec::new();
        for root in roots.iter().filter(|root| !is_absent(root)) {
            let mut loaded = Vec::new();
            for result in load_all(&walker.walk(root)) {
                match result {
                    Ok(ranked) => loaded.push(ranked),
                    Err(error) => errors.push(error),
                }
            }
            loaded.sort_by_key(|(precedence, _)| *precedence);
            for (_, skill) in loaded {
                match by_name.entry(skill.name().to_owned()) {
                    Entry::Vacant(entry) => _ = entry.insert(skill),
                    Entry::Occupied(entry) => errors.extend(shadow(entry.into_mut(), &skill)),
                }
            }
        }
        let skipped = walker.errors.into_iter().chain(errors).map(|cause| Skipped { path: cause.path().into(), cause });
        Catalog { skills: by_name.into_values().collect(), skipped: skipped.collect() }
    }

    /// Every skill, sorted by name.
    pub fn skills(&self) -> &[Skill] {
        &self.skills
    }

    /// The skill of exactly this name.
    pub fn get(&self, name: &str) -> Option<&Skill> {
        self.skills.binary_search_by(|skill| skill.name().cmp(name)).ok().map(|index| &self.skills[index])
    }

    /// What was left out, and why.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The catalog as the model gets it, within a budget of tokens. Empty when the model has no skill to choose.
    pub fn prompt(&self) -> String {
        prompt::render(&self.model_invocable())
    }

    /// What [`Catalog::prompt`] costs, and what it saves. This reads every skill's body.
    pub fn stats(&self) -> CatalogStats {
        prompt::stats(&self.model_invocable())
    }

    /// The skills that the model may choose whose name or description shares a word with `query`, best first.
    pub fn search(&self, query: &str, limit: usize) -> Vec<&Skill> {
        search::rank(&self.model_invocable(), query, limit)
    }

    /// Whether [`Catalog::prompt`] had to shorten the list, and so refers to `search_skills`.
    pub(crate) fn over_budget(&self) -> bool {
        prompt::over_budget(&self.model_invocable())
    }

    /// Up to three names that `name` may be a slip for. Models read them, so hidden skills stay out.
    pub(crate) fn similar_names(&self, name: &str) -> Vec<&str> {
        search::similar_names(&self.model_invocable(), name)
    }

    fn model_invocable(&self) -> Vec<&Skill> {
        self.skills.iter().filter(|skill| skill.model_invocable()).collect()
    }
}

/// Of skills with one name, the lowest wins.
type Precedence = (bool, bool);

/// In the order of `locations`.
fn load_all(locations: &[Location]) -> Vec<Result<(Precedence, Skill), SkillError>> {
    let load = |location: &Location| {
        let skill = Skill::load(location, &mut Findings::default())?;
        // A folder that only links to another's SKILL.md lacks its scripts, so the original goes first.
        Ok(((skill.0.file.is_symlink(), !location.is_named(skill.name())), skill))
    };
    if locations.len() < WORTH_THREADS {
        locations.iter().map(load).collect()
    } else {
        locations.par_iter().map(load).collect()
    }
}

fn is_absent(root: &Path) -> bool {
    root.symlink_metadata().is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

/// Records that `winner` hides `loser`, unless the loser is only a link to the winner's `SKILL.md`, or a copy that was
/// made for another agent.
fn shadow(winner: &mut Skill, loser: &Skill) -> Option<SkillError> {
    const HIDES: &str = "hides another skill of the same name";
    let real = |skill: &Skill| skill.0.file.canonicalize().ok();
    if loser.0.file.is_symlink() && real(winner) == real(loser) {
        return None;
    }
    let is_of_agent = |skill: &Skill| {
        let mut above = skill.dir().ancestors().skip(1);
        above.any(|folder| PROJECT_ROOTS[1..].iter().any(|root| folder.ends_with(root)))
    };
    if is_of_agent(loser)
        && winner.instructions_as_written().is_some_and(|it| Some(it) == loser.instructions_as_written())
    {
        return None;
    }
    if !winner.warnings().last().is_some_and(|warning| warning.starts_with(HIDES)) {
        Arc::make_mut(&mut winner.0).warnings.push(format!("{HIDES}, in {}", loser.dir().display()));
    }
    Some(SkillError::Shadowed { path: loser.0.file.clone(), name: loser.name().into(), by: winner.dir().into() })
}
