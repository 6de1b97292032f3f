//! Installing skills in a project, and checking them against its lock file. Nothing of a skill's is run or granted.
//!
//! ```no_run
//! use wasm_skill::Host;
//! use wasm_skill::project::{Project, Source};
//!
//! # async fn example(host: &Host) -> Result<(), wasm_skill::Error> {
//! let project = Project::new(host, "my-project")?;
//! let plan = project.add(Source::new("anthropics/skills").skill("pdf")).await?;
//! println!("{:#?}", plan.skills());
//! plan.commit().await?;
//! assert!(project.verify().await?.is_empty());
//! # Ok(())
//! # }
//! ```

mod plan;
mod review;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::plan::{Installed, Plan};
pub use self::review::{PlannedSkill, Review};
use crate::Error;
use crate::event::{Event, Events};
use crate::host::Host;
use crate::install::{Cancel, Changes, Fetcher, Place, Stage};
pub use crate::install::{Clash, Drift, FileDrift, Source};
use crate::policy::Policy;
use crate::sandbox::blocking;

/// A folder's `.agents/skills` with its lock file, which is read anew for each job.
///
/// Only [`Plan::commit`] and [`Project::remove`] change what is installed. Once begun they finish, even if their future
/// is dropped. Dropping any other future stops its work and deletes what it fetched.
#[derive(Clone)]
pub struct Project {
    host: Host,
    place: Place,
    /// Where relative paths start, in a source and in what a skill asks for.
    workspace: PathBuf,
    force: bool,
    for_claude: bool,
    events: Events,
}

/// A skill that [`Project::remove`] deleted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Removed {
    /// Its name in the lock file.
    pub name: String,
    /// Whether it had a stored grant, which is gone too.
    pub had_grant: bool,
}

impl Project {
    /// The skills of the project in `folder`. A source's relative path starts there.
    ///
    /// # Errors
    /// [`Error::Io`] if the folder does not exist.
    pub fn new(host: &Host, folder: impl AsRef<Path>) -> Result<Self, Error> {
        let workspace = real(folder.as_ref())?;
        let place = Place::new(&workspace, host.state_dir());
        Ok(Self { host: host.clone(), place, workspace, force: false, for_claude: false, events: Events::default() })
    }

    /// The user's own skills, in `~/.agents/skills`. A source's relative path starts at `workspace`, and a [`Review`]
    /// says what a skill would ask for there.
    ///
    /// # Errors
    /// [`Error::Io`] if a folder does not exist, and [`Error::Host`] if the user has no home folder.
    pub fn global(host: &Host, workspace: impl AsRef<Path>) -> Result<Self, Error> {
        let home = std::env::home_dir().ok_or_else(|| Error::Host("this user has no home folder".into()))?;
        Ok(Self { workspace: real(workspace.as_ref())?, ..Self::new(host, home)? })
    }

    /// Replaces and removes skills in spite of a [`Clash`], which loses what is in their folders. Default: false.
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Also links each skill of a plan from `.claude/skills`, where Claude Code looks. Default: false.
    pub fn for_claude(mut self, for_claude: bool) -> Self {
        self.for_claude = for_claude;
        self
    }

    /// Adds a listener, which hears of each fetch and of all that is skipped or left out.
    pub fn on_event(mut self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.events.listen(listener);
        self
    }

    /// The folder that holds the skills. Give it to [`HostBuilder::skill_root`](crate::HostBuilder::skill_root).
    pub fn skills_dir(&self) -> &Path {
        &self.place.skills
    }

    /// The path of `wasm-skill.lock`.
    pub fn lock_file(&self) -> PathBuf {
        self.place.lock_file()
    }

    /// Fetches the skills of `source`, and says what installing them would do.
    ///
    /// # Errors
    /// - [`Error::NotFound`] if there is no such source or revision, or it lacks a skill.
    /// - [`Error::Invalid`] or [`Error::Skill`] if the source, a skill or the lock file is malformed.
    /// - [`Error::Unsupported`] if the source passes a limit, or a path leads out of it.
    /// - [`Error::Refused`] if a guest could have written the only git.
    /// - [`Error::Network`] if the repository cannot be fetched, and [`Error::Host`] or [`Error::Io`] if git or the disk
    ///   fails.
    #[tracing::instrument(name = "add", skip_all, fields(folder = %self.place.skills.display()))]
    pub async fn add(&self, source: Source) -> Result<Plan, Error> {
        let base = self.workspace.clone();
        self.plan(move |fetcher| fetcher.add_source(&source, &base)).await
    }

    /// Like [`Project::add`] for what the lock file pins: the skills with these names, or all if there are none.
    ///
    /// # Errors
    /// As for [`Project::add`]. Also [`Error::NotFound`] if a name, or nothing at all, is locked, and
    /// [`Error::Unsupported`] if a source no longer has the pinned content.
    #[tracing::instrument(name = "restore", skip_all, fields(folder = %self.place.skills.display()))]
    pub async fn restore(&self, names: &[String]) -> Result<Plan, Error> {
        let names = names.to_vec();
        self.plan(move |fetcher| fetcher.restore(&names)).await
    }

    /// Like [`Project::restore`], with each skill as its source has it now. See [`Plan::lost`] for one that is gone.
    ///
    /// # Errors
    /// As for [`Project::add`]. Also [`Error::NotFound`] if a name, or nothing at all, is locked.
    #[tracing::instrument(name = "update", skip_all, fields(folder = %self.place.skills.display()))]
    pub async fn update(&self, names: &[String]) -> Result<Plan, Error> {
        let names = names.to_vec();
        self.plan(move |fetcher| fetcher.update(&names)).await
    }

    /// Deletes the locked skills with these names, all or none, and then their stored grants and their data.
    ///
    /// # Errors
    /// [`Error::NotFound`] if a name is not locked, [`Error::Invalid`] for a [`Clash`] or a malformed lock file, and
    /// [`Error::Io`] if the disk fails.
    #[tracing::instrument(name = "remove", skip_all, fields(folder = %self.place.skills.display()))]
    pub async fn remove(&self, names: &[String]) -> Result<Vec<Removed>, Error> {
        // Elsewhere no name means every skill.
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let (Self { host, place, force, .. }, names) = (self.clone(), names.to_vec());
        blocking(move || {
            let place = place.read()?;
            let changes: Changes = place.pins(&names)?.into_iter().map(|(name, _)| (name, None)).collect();
            place.apply(&changes, place.staging()?.path(), force)?;
            let mut removed = Vec::new();
            for name in changes.into_keys() {
                place.unlink_for_claude(&name);
                host.clear_skill_data(&place.skills.join(&name), None)?;
                removed.push(Removed { had_grant: host.revoke(&place.skills.join(&name))?, name });
            }
            // Only if they are empty.
            place.skills.ancestors().take(2).for_each(|folder| drop(std::fs::remove_dir(folder)));
            Ok(removed)
        })
        .await
    }

    /// Each way in which the installed skills differ from the lock file. There is none if they match.
    ///
    /// # Errors
    /// [`Error::NotFound`] if nothing is locked, so that a lost lock file never passes. [`Error::Invalid`] or
    /// [`Error::Io`] if the lock file cannot be read.
    #[tracing::instrument(name = "verify", skip_all, fields(folder = %self.place.skills.display()))]
    pub async fn verify(&self) -> Result<Vec<Drift>, Error> {
        let place = self.place.clone();
        blocking(move || place.read()?.drift()).await
    }

    async fn plan(&self, fetch: impl FnOnce(Fetcher) -> Result<Stage, Error> + Send + 'static) -> Result<Plan, Error> {
        let (Self { host, place, workspace, events, .. }, cancel) = (self.clone(), Cancel::default());
        let _cancel_on_drop = cancel.guard();
        let stage = blocking(move || {
            // The workspace is where guests usually write, unless it is too wide to be one.
            let finder = host.programs().finder(Policy::implied(&workspace).is_ok().then_some(workspace));
            fetch(Fetcher::new(place.read()?, finder, events, cancel)?)
        });
        Plan::new(self, stage.await?).await
    }
}

fn real(folder: &Path) -> Result<PathBuf, Error> {
    folder.canonicalize().map_err(Error::io(format_args!("find {}", folder.display())))
}
