//! Fetches skills into a staging folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::copy::Plan;
use super::lock::{Pin, folder_name};
use super::place::{Changes, Place, Staged};
use super::source::{Address, Origin, Source};
use super::tree::{self, Tree};
use super::{Cancel, git, local};
use crate::Error;
use crate::event::Events;
use crate::programs::Finder;
use crate::skill::{Catalog, Skill};
use crate::storage::{Sweep, TempFolder};

/// Skills that are ready to move into a place.
pub struct Stage {
    pub place: Place,
    pub folder: TempFolder,
    pub changes: Changes,
    /// The locked skills that were not fetched, since they are installed as pinned.
    pub intact: Vec<(String, Pin)>,
    /// The locked skills that their sources no longer have.
    pub lost: Vec<String>,
}

/// Fills a [`Stage`].
pub struct Fetcher {
    stage: Stage,
    finder: Finder,
    events: Events,
    cancel: Cancel,
    /// Each source is fetched once, however many skills come from it.
    trees: BTreeMap<String, Tree>,
    _sweep: Sweep,
}

impl Fetcher {
    pub fn new(place: Place, finder: Finder, events: Events, cancel: Cancel) -> Result<Self, Error> {
        let folder = place.staging()?;
        let stage = Stage { place, folder, changes: Changes::new(), intact: Vec::new(), lost: Vec::new() };
        Ok(Self { stage, finder, events, cancel, trees: BTreeMap::new(), _sweep: Sweep::default() })
    }

    /// Stages the locked skills with these names, or all, as they are pinned.
    pub fn restore(mut self, names: &[String]) -> Result<Stage, Error> {
        for (name, pin) in self.stage.place.pins(names)? {
            if self.stage.place.digest(&name).is_some_and(|digest| digest == pin.digest) {
                self.stage.intact.push((name, pin));
            } else {
                self.add_pinned(&name, &pin)?;
            }
        }
        Ok(self.stage)
    }

    /// Stages the locked skills with these names, or all, as their sources have them now.
    pub fn update(mut self, names: &[String]) -> Result<Stage, Error> {
        for (name, pin) in self.stage.place.pins(names)? {
            match self.add(&name, &pin.origin, &pin.subfolder) {
                // Commits that leave a skill as it is need not touch the lock file.
                Ok(staged) if staged.pin.digest == pin.digest => staged.pin = pin,
                Ok(_) => {}
                Err(Error::NotFound(cause)) => {
                    self.events.status(format!("skipped {name}: {cause}"));
                    self.stage.lost.push(name);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(self.stage)
    }

    /// Stages the skills that `source` picks. A relative path in it starts at `base`.
    pub fn add_source(mut self, source: &Source, base: &Path) -> Result<Stage, Error> {
        let (Address { mut origin, subfolder }, names) = (Address::parse(source, base)?, &source.skills);
        // A path inside the project means the same to the whole team.
        if let Origin::Local { path } = &mut origin
            && let Ok(inside) = path.strip_prefix(&self.stage.place.base)
        {
            *path = Path::new(".").join(inside);
        }
        let index = self.stage.folder.path().join("index").join(folder_name(&origin.name()));
        let subfolder = tree::relative(&subfolder)?;
        let cancel = self.cancel.clone();
        self.tree(&origin)?.copy_skill_files(&subfolder, &index, &cancel)?;
        let catalog = Catalog::discover(std::slice::from_ref(&index));
        let inside = |path: &Path| path.strip_prefix(&index).unwrap_or(path).to_string_lossy().replace('\\', "/");
        for skipped in catalog.skipped().iter().filter(|_| names.is_empty()) {
            let cause = skipped.cause.to_string().replace(&format!("{}/", index.display()), "");
            self.events.status(format!("skipped {cause}"));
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
                return Err(Error::Invalid(format!("two skills would be installed as {name}; pick one with --skill")));
            }
            let subfolder = inside(skill.dir());
            let plan = self.tree(&origin)?.plan(&tree::relative(&subfolder)?)?;
            plans.insert(name, (subfolder, plan));
        }
        for (name, (subfolder, plan)) in plans {
            self.unpack(&name, &origin, &subfolder, &plan)?;
        }
        Ok(self.stage)
    }

    /// Stages a skill exactly as it is pinned.
    fn add_pinned(&mut self, name: &str, pin: &Pin) -> Result<(), Error> {
        let origin = match &pin.origin {
            Origin::Git { git, reference } => {
                Origin::Git { git: git.clone(), reference: pin.commit.clone().or(reference.clone()) }
            }
            local => local.clone(),
        };
        let staged = self.add(name, &origin, &pin.subfolder)?;
        if staged.pin.digest != pin.digest {
            let remedy = format!("review it with `wasm-skill update {name}`");
            return Err(Error::Unsupported(format!("{name} in {origin} is not what the lock file pins; {remedy}")));
        }
        staged.pin = pin.clone();
        Ok(())
    }

    /// Stages the skill in `subfolder` as it is now.
    fn add(&mut self, name: &str, origin: &Origin, subfolder: &str) -> Result<&mut Staged, Error> {
        let plan = self.tree(origin)?.plan(&tree::relative(subfolder)?)?;
        self.unpack(name, origin, subfolder, &plan)
    }

    fn unpack(&mut self, name: &str, origin: &Origin, subfolder: &str, plan: &Plan) -> Result<&mut Staged, Error> {
        let folder = self.stage.folder.path().join("new").join(name);
        let cancel = self.cancel.clone();
        let tree = self.tree(origin)?;
        tree.unpack(plan, &folder, &cancel)?;
        let commit = tree.commit.clone();
        for link in &plan.dangling {
            self.events.status(format!("warning: left out the link {link:?}, which leads nowhere"));
        }
        if !folder.exists() {
            let remedy = format!("add it again from where it is now, or run `wasm-skill remove {name}`");
            return Err(Error::NotFound(format!("{origin} no longer has {subfolder}; {remedy}")));
        }
        let skill = Skill::open(&folder)?;
        let digest = skill.digest()?;
        let pin = Pin { origin: origin.clone(), subfolder: subfolder.into(), commit, digest };
        Ok(self.stage.changes.entry(name.into()).or_default().insert(Staged { skill, pin }))
    }

    fn tree(&mut self, origin: &Origin) -> Result<&mut Tree, Error> {
        use std::collections::btree_map::Entry::{Occupied, Vacant};
        Ok(match (self.trees.entry(origin.to_string()), origin) {
            (Occupied(known), _) => known.into_mut(),
            (Vacant(slot), Origin::Local { path }) => {
                slot.insert(local::open(&self.stage.place.base.join(path), &self.cancel)?)
            }
            (Vacant(slot), Origin::Git { git, reference }) => {
                self.events.status(format!("fetching {origin}"));
                slot.insert(git::open(&self.finder, git, reference.as_deref(), &self.cancel)?)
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
