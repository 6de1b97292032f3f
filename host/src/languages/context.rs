//! What runtimes get from the host and the session.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::python::Attempts;
use super::survey::decide_bare_names;
use crate::Error;
use crate::packages::{Packages, Registry, Supply};
use crate::policy::PackageGrants;
use crate::sandbox::{Call, Engine, blocking};
use crate::skill::Skill;

/// What all sessions of a host share.
pub(crate) struct Shared {
    /// Holds all that can be rebuilt. No guest sees it.
    pub cache_dir: PathBuf,
    concurrent_calls: u32,
    engine: Mutex<Option<Arc<Engine>>>,
}

impl Shared {
    pub fn new(cache_dir: PathBuf, concurrent_calls: u32) -> Self {
        Self { cache_dir, concurrent_calls, engine: Mutex::default() }
    }

    /// The engine, which starts on first use.
    pub fn engine(&self) -> Result<Arc<Engine>, Error> {
        let mut slot = self.engine.lock();
        Ok(match &mut *slot {
            Some(engine) => engine.clone(),
            empty => empty.insert(Arc::new(Engine::new(&self.cache_dir, self.concurrent_calls)?)).clone(),
        })
    }
}

/// What the runtimes of one session work with.
pub(crate) struct Context {
    pub shared: Arc<Shared>,
    /// Whether downloads are forbidden.
    pub offline: bool,
    pub packages: Packages,
    pub snapshots: Mutex<Attempts>,
    /// By skill folder: the stamp of its content, and the session's bare names as that content decides them.
    bare_names: Mutex<HashMap<PathBuf, (u64, PackageGrants)>>,
}

impl Context {
    pub fn new(shared: Arc<Shared>, offline: bool) -> Self {
        let packages = Packages::new(shared.cache_dir.clone(), offline);
        Self { shared, offline, packages, snapshots: Mutex::default(), bare_names: Mutex::default() }
    }

    /// The package service, as `call` may use it.
    pub async fn supply<'a, R: Registry>(&'a self, registry: &'a R, call: &'a Call) -> Result<Supply<'a, R>, Error> {
        let decided = self.bare_names(call).await?;
        Ok(self.packages.supply(registry, call, |name| decided.within(R::ECOSYSTEM).any(|it| it == name)))
    }

    /// The call's grants of bare names, each with the ecosystem in which its skill uses it, if it does.
    async fn bare_names(&self, call: &Call) -> Result<PackageGrants, Error> {
        let bare: PackageGrants = call.grants.packages.iter().filter(|it| it.is_undecided()).cloned().collect();
        let Some(folder) = call.skill_dir.as_ref().filter(|_| bare.has_undecided()).map(PathBuf::from) else {
            return Ok(bare);
        };
        let (known, skill_folder) = (self.bare_names.lock().get(&folder).cloned(), folder.clone());
        let (stamp, decided) = blocking(move || {
            let stamp = Skill::open(&skill_folder).and_then(|skill| skill.stamp()).unwrap_or_default();
            let known = known.filter(|(earlier, _)| *earlier == stamp);
            Ok(known.unwrap_or_else(|| (stamp, decide_bare_names(&skill_folder, &bare))))
        })
        .await?;
        self.bare_names.lock().insert(folder, (stamp, decided.clone()));
        Ok(decided)
    }
}
