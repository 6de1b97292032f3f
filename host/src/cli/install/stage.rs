//! Fetches skills into a staging folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use wasm_skill::{Catalog, Error, Skill};

use super::lock::{Pin, folder_name};
use super::place::{Changes, Place, Staged};
use super::plan::Plan;
use super::source::{Origin, Source};
use super::tree::{self, Tree};
use super::{git, local};
use crate::terminal::note;

pub struct Stage<'a> {
    place: &'a Place,
    pub folder: TempDir,
    /// Each source is fetched once, however many skills come from it.
    trees: BTreeMap<String, Tree>,
    pub changes: Changes,
}

impl<'a> Stage<'a> {
    pub fn new(place: &'a Place) -> Result<Self> {
        Ok(Self { place, folder: place.staging()?, trees: BTreeMap::new(), changes: Changes::new() })
    }

    /// Stages the skills of `source` that have these names, or all that do not lie inside another.
    pub fn add_source(&mut self, Source { mut origin, subfolder }: Source, names: &[String]) -> Result<()> {
        // A path inside the project means the same to the whole team.
        if let Origin::Local { path } = &mut origin {
            *path = path.strip_prefix(&self.place.base).map_or(path.clone(), |inside| Path::new(".").join(inside));
        }
        let index = self.folder.path().join("index").join(folder_name(&origin.name()));
        let subfolder = tree::relative(&subfolder)?;
        self.tree(&origin)?.copy_skill_files(&subfolder, &index)?;
        let catalog = super::discover(&index)?;
        let inside = |path: &Path| path.strip_prefix(&index).unwrap_or(path).to_string_lossy().replace('\\', "/");
        for skipped in catalog.skipped().iter().filter(|_| names.is_empty()) {
            note(format_args!("skipped {}", skipped.cause.to_string().replace(&format!("{}/", index.display()), "")));
        }
        let skills = choose(&catalog, names).map_err(|problem| {
            let within = if subfolder.is_empty() { String::new() } else { format!(", in {subfolder},") };
            Error::NotFound(format!("{origin}{within} {problem}"))
        })?;
        // Every skill is measured before the first is unpacked.
        let mut plans = BTreeMap::new();
        for skill in skills {
            let name = folder_name(skill.name());
            if plans.contains_key(&name) {
                return Err(
                    Error::Invalid(format!("two skills would be installed as {name}; pick one with --skill")).into()
                );
            }
            let subfolder = inside(skill.dir());
            let plan = self.tree(&origin)?.plan(&tree::relative(&subfolder)?)?;
            plans.insert(name, (subfolder, plan));
        }
        for (name, (subfolder, plan)) in plans {
            self.unpack(&name, &origin, &subfolder, &plan)?;
        }
        Ok(())
    }

    /// Stages a skill exactly as it is pinned.
    pub fn add_pinned(&mut self, name: &str, pin: &Pin) -> Result<()> {
        let origin = match &pin.origin {
            Origin::Git { git, reference } => {
                Origin::Git { git: git.clone(), reference: pin.commit.clone().or(reference.clone()) }
            }
            local => local.clone(),
        };
        let staged = self.add(name, &origin, &pin.subfolder)?;
        if staged.pin.digest != pin.digest {
            let remedy = format!("review it with `wasm-skill update {name}`");
            return Err(
                Error::Unsupported(format!("{name} in {origin} is not what the lock file pins; {remedy}")).into()
            );
        }
        staged.pin = pin.clone();
        Ok(())
    }

    /// Stages the skill in `subfolder` as it is now.
    pub fn add(&mut self, name: &str, origin: &Origin, subfolder: &str) -> Result<&mut Staged> {
        let plan = self.tree(origin)?.plan(&tree::relative(subfolder)?)?;
        self.unpack(name, origin, subfolder, &plan)
    }

    fn unpack(&mut self, name: &str, origin: &Origin, subfolder: &str, plan: &Plan) -> Result<&mut Staged> {
        let folder = self.folder.path().join("new").join(name);
        let tree = self.tree(origin)?;
        tree.unpack(plan, &folder)?;
        for link in &plan.dangling {
            note(format_args!("warning: left out the link {link:?}, which leads nowhere"));
        }
        if !folder.exists() {
            let remedy = format!("add it again from where it is now, or run `wasm-skill remove {name}`");
            return Err(Error::NotFound(format!("{origin} no longer has {subfolder}; {remedy}")).into());
        }
        let skill = Skill::open(&folder).map_err(Error::from)?;
        let digest = skill.digest().map_err(Error::from)?;
        let pin = Pin { origin: origin.clone(), subfolder: subfolder.into(), commit: tree.commit.clone(), digest };
        Ok(self.changes.entry(name.into()).or_default().insert(Staged { skill, pin }))
    }

    fn tree(&mut self, origin: &Origin) -> Result<&mut Tree> {
        use std::collections::btree_map::Entry::{Occupied, Vacant};
        Ok(match (self.trees.entry(origin.to_string()), origin) {
            (Occupied(known), _) => known.into_mut(),
            (Vacant(slot), Origin::Local { path }) => slot.insert(local::open(&self.place.base.join(path))?),
            (Vacant(slot), Origin::Git { git, reference }) => {
                note(format_args!("fetching {origin}"));
                slot.insert(git::open(&self.place.programs.finder_here(), git, reference.as_deref())?)
            }
        })
    }
}

fn choose<'a>(catalog: &'a Catalog, names: &[String]) -> Result<Vec<&'a Skill>, String> {
    let skills = catalog.skills();
    if skills.is_empty() {
        return Err("holds no skill: a skill is a folder with a SKILL.md".into());
    } else if names.is_empty() {
        let folders: std::collections::HashSet<PathBuf> = skills.iter().map(|skill| skill.dir().into()).collect();
        return Ok(skills
            .iter()
            .filter(|skill| !skill.dir().ancestors().skip(1).any(|up| folders.contains(up)))
            .collect());
    }
    let absent = |name| {
        let similar = catalog.search(name, 5).iter().map(|skill| format!(" {}", skill.name())).collect::<String>();
        let hint = if similar.is_empty() {
            "--dry-run without --skill shows all".into()
        } else {
            format!("try one of:{similar}")
        };
        format!("has no skill {name}; {hint}")
    };
    let names: std::collections::BTreeSet<_> = names.iter().collect();
    names.into_iter().map(|name| catalog.get(name).ok_or_else(|| absent(name))).collect()
}
