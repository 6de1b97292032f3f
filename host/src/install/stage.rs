//! Fetches skills into a staging folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::address::Address;
use super::copy::Plan;
use super::lock::{Pin, file_hashes, folder_name};
use super::place::{Changes, Place, Staged};
use super::source::{Origin, Source};
use super::tree::{self, Tree};
use super::{Cancel, git, local, outside, site};
use crate::Error;
use crate::event::Events;
use crate::programs::Finder;
use crate::skill::{Catalog, Skill};
use crate::storage::{Sweep, TempFolder};

/// A skill of the same name in one of these is not the one that was installed.
const SAMPLE_FOLDERS: &str = "examples fixtures test testdata tests";

const MAX_LINKS_NAMED: usize = 5;
/// Of one skill, so that the lock file stays small.
const MAX_FILES_PINNED: usize = 500;

/// Skills that are ready to move into a place.
pub struct Stage {
    pub place: Place,
    pub folder: TempFolder,
    pub changes: Changes,
    /// The locked skills that were not fetched, since they are installed as pinned.
    pub intact: Vec<(String, Pin)>,
    /// The locked skills that their sources no longer have.
    pub lost: Vec<String>,
    /// By skill: the paths in its source that it refers to, and that are not installed with it.
    pub left_behind: BTreeMap<String, Vec<String>>,
}

/// Fills a [`Stage`].
pub struct Fetcher {
    stage: Stage,
    finder: Finder,
    events: Events,
    cancel: Cancel,
    /// Each source is fetched once, however many skills come from it.
    trees: BTreeMap<String, Tree>,
    /// The skills to take from a site, where each costs a download. Empty for all.
    wanted: Vec<String>,
    _sweep: Sweep,
}

impl Fetcher {
    pub fn new(place: Place, finder: Finder, events: Events, cancel: Cancel) -> Result<Self, Error> {
        let folder = place.staging()?;
        let stage = Stage {
            place,
            folder,
            changes: Changes::new(),
            intact: Vec::new(),
            lost: Vec::new(),
            left_behind: BTreeMap::new(),
        };
        Ok(Self { stage, finder, events, cancel, trees: BTreeMap::new(), wanted: Vec::new(), _sweep: Sweep::default() })
    }

    /// Stages the locked skills with these names, or all, as they are pinned.
    pub fn restore(mut self, names: &[String]) -> Result<Stage, Error> {
        for (name, pin) in self.pins(names)? {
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
        for (name, pin) in self.pins(names)? {
            let subfolder = self.present_folder(&name, &pin);
            match subfolder.and_then(|subfolder| self.add(&name, &pin.origin, &subfolder)) {
                // Commits that leave a skill as it is need not touch the lock file.
                Ok(staged) if staged.pin.digest == pin.digest && staged.pin.subfolder == pin.subfolder => {
                    staged.pin.commit = pin.commit;
                }
                Ok(_) => {}
                Err(Error::NotFound(cause)) => {
                    self.events.status(format!("skipped {name}: {cause}"));
                    self.stage.lost.push(name);
                }
                Err(error) => return Err(error),
            }
        }
        self.finish()
    }

    /// Stages the skills that `source` picks. A relative path in it starts at `base`.
    pub fn add_source(mut self, source: &Source, base: &Path) -> Result<Stage, Error> {
        let (Address { mut origin, subfolder, .. }, names) = self.choose_reading(source, base)?;
        let names = &names;
        // A path inside the project means the same to the whole team.
        if let Origin::Local { path } = &mut origin
            && let Ok(inside) = path.strip_prefix(&self.stage.place.base)
        {
            *path = Path::new(".").join(inside);
        }
        let subfolder = tree::relative(&subfolder)?;
        let (catalog, index) = self.catalog(&origin, &subfolder)?;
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
            let subfolder = inside(&index, skill.dir());
            let plan = self.tree(&origin)?.plan(&tree::relative(&subfolder)?)?;
            plans.insert(name, (subfolder, plan));
        }
        for (name, (subfolder, plan)) in plans {
            self.unpack(&name, &origin, &subfolder, &plan)?;
        }
        self.finish()
    }

    /// The first reading of `source` that can be fetched, and the skills to take from it.
    fn choose_reading(&mut self, source: &Source, base: &Path) -> Result<(Address, Vec<String>), Error> {
        let mut failure: Option<Error> = None;
        for address in Address::readings(source, base)? {
            let names: Vec<_> = source.skills.iter().chain(&address.skill).cloned().collect();
            self.wanted.clone_from(&names);
            let is_local = matches!(address.origin, Origin::Local { .. });
            match if is_local { Ok(()) } else { self.tree(&address.origin).map(drop) } {
                Ok(()) => return Ok((address, names)),
                Err(error @ (Error::NotFound(_) | Error::Network { .. } | Error::Host(_))) => {
                    _ = failure.get_or_insert(error)
                }
                Err(error) => return Err(error),
            }
        }
        Err(failure.unwrap_or_else(|| Error::NotFound("the source names nothing; give a folder or a git URL".into())))
    }

    /// The skills in and below `subfolder`, and the folder that stands for the source's top in their paths.
    fn catalog(&mut self, origin: &Origin, subfolder: &str) -> Result<(Catalog, PathBuf), Error> {
        let key = blake3::hash(format!("{origin}\n{subfolder}").as_bytes()).to_hex();
        let index = self.stage.folder.path().join(format!("index-{key:.16}")).join(folder_name(&origin.name()));
        if !index.exists() {
            let cancel = self.cancel.clone();
            self.tree(origin)?.copy_skill_files(subfolder, &index, &cancel)?;
        }
        Ok((Catalog::discover(std::slice::from_ref(&index)), index))
    }

    /// Where the source has the skill `name` now. One that has moved is known by its name.
    fn present_folder(&mut self, name: &str, pin: &Pin) -> Result<String, Error> {
        let listing = &self.tree(&pin.origin)?.listing;
        if listing.below(&tree::relative(&pin.subfolder)?).any(|(file, _)| file.eq_ignore_ascii_case("SKILL.md")) {
            return Ok(pin.subfolder.clone());
        }
        let (catalog, index) = self.catalog(&pin.origin, "")?;
        let moved = catalog.skills().iter().find(|skill| folder_name(skill.name()) == name);
        let is_sample = |path: &str| path.split('/').any(|name| SAMPLE_FOLDERS.split(' ').any(|it| it == name));
        let moved =
            moved.map(|skill| inside(&index, skill.dir())).filter(|to| !is_sample(to) || is_sample(&pin.subfolder));
        moved.iter().for_each(|to| self.events.status(format!("{name} has moved from ./{} to ./{to}", pin.subfolder)));
        Ok(moved.unwrap_or_else(|| pin.subfolder.clone()))
    }

    /// Notes what each staged skill will miss of its source.
    fn finish(mut self) -> Result<Stage, Error> {
        let mut lacking = BTreeMap::new();
        for (name, Staged { skill, pin }) in
            self.stage.changes.iter().filter_map(|(name, it)| Some((name, it.as_ref()?)))
        {
            let Some(tree) = self.trees.get(&pin.origin.to_string()) else { continue };
            // A path into a neighbour still leads there, if that is installed too.
            let comes_along = |path: &String| {
                let rest = Path::new(path).strip_prefix(Path::new(&pin.subfolder).parent().unwrap_or(Path::new("")));
                let neighbour = rest.ok().and_then(|rest| rest.iter().next()?.to_str());
                neighbour.is_some_and(|it| self.stage.changes.contains_key(it) || self.stage.place.has(it))
            };
            let paths = outside::referred_to(&tree.listing, &pin.subfolder, skill);
            lacking.insert(name.clone(), paths.into_iter().filter(|path| !comes_along(path)).collect());
        }
        self.stage.left_behind = lacking;
        Ok(self.stage)
    }

    fn pins(&mut self, names: &[String]) -> Result<Vec<(String, Pin)>, Error> {
        let pins = self.stage.place.pins(names)?;
        self.wanted = pins.iter().map(|(_, pin)| pin.subfolder.clone()).collect();
        Ok(pins)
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
        for (link, whither) in plan.left_out.iter().take(MAX_LINKS_NAMED) {
            self.events.status(format!("warning: left out the link {link:?}, which leads {whither}"));
        }
        if plan.left_out.len() > MAX_LINKS_NAMED {
            self.events.status(format!("warning: left out {} more links", plan.left_out.len() - MAX_LINKS_NAMED));
        }
        if !plan.has_skill() {
            let remedy = format!("add it again from where it is now, or run `wasm-skill remove {name}`");
            return Err(Error::NotFound(format!("{origin} no longer has {subfolder}; {remedy}")));
        }
        let skill = Skill::open(&folder)?;
        let digest = skill.digest()?;
        let pin = Pin {
            origin: origin.clone(),
            subfolder: subfolder.into(),
            commit,
            digest,
            files: file_hashes(&folder, MAX_FILES_PINNED),
        };
        Ok(self.stage.changes.entry(name.into()).or_default().insert(Staged { skill, pin }))
    }

    fn tree(&mut self, origin: &Origin) -> Result<&mut Tree, Error> {
        use std::collections::btree_map::Entry::{Occupied, Vacant};
        Ok(match (self.trees.entry(origin.to_string()), origin) {
            (Occupied(known), _) => known.into_mut(),
            (Vacant(slot), Origin::Local { path }) => {
                slot.insert(local::open(&self.stage.place.base.join(path), &self.cancel)?)
            }
            (Vacant(slot), Origin::Site { site }) => {
                self.events.status(format!("fetching the skills that {origin} lists"));
                slot.insert(site::open(site, &self.wanted, &self.cancel)?)
            }
            (Vacant(slot), Origin::Git { git, reference }) => {
                self.events.status(format!("fetching {origin}"));
                slot.insert(git::open(&self.finder, git, reference.as_deref(), &self.cancel)?)
            }
        })
    }
}

fn inside(index: &Path, folder: &Path) -> String {
    folder.strip_prefix(index).unwrap_or(folder).to_string_lossy().replace('\\', "/")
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
