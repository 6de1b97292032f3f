//! The steps from a guest's wish to a mounted folder: allow or ask, count, install, mount.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Downloader, Installed, Registry, Set, Shelf, Spec};
use crate::Error;
use crate::policy::{Ecosystem, Grants, Need, PackageGrant, Refusal};
use crate::sandbox::Call;

/// Installing stops the clock and fills the disk outside any quota, so a session gets only so many tries.
const MAX_INSTALLATIONS: u32 = 64;

/// Where guests find installed sets.
pub(crate) const MOUNT_ROOT: &str = "/opt/wasm-skill";

/// The package service of one session.
pub(crate) struct Packages {
    cache_dir: PathBuf,
    offline: bool,
    /// How often guests have had the host start each ecosystem's installer.
    installations: Mutex<HashMap<Ecosystem, u32>>,
    /// The ecosystem that first used each grant of a bare name. No other may use it.
    first_uses: Mutex<HashMap<String, Ecosystem>>,
    /// The versions that commands such as `npm install NAME@1` have named, by skill folder, ecosystem and name.
    named: Mutex<HashMap<NamedBy, String>>,
    /// The cache entries that have been made for packages' files outside any call's time.
    compiled: Mutex<HashSet<PathBuf>>,
}

type NamedBy = (Option<String>, Ecosystem, String);

impl Packages {
    pub fn new(cache_dir: PathBuf, offline: bool) -> Self {
        Self {
            cache_dir,
            offline,
            installations: Mutex::default(),
            first_uses: Mutex::default(),
            named: Mutex::default(),
            compiled: Mutex::default(),
        }
    }

    /// Gives how many entries have been noted, unless this one has been before.
    pub fn note_compiled(&self, entry: &Path) -> Option<usize> {
        let mut compiled = self.compiled.lock();
        compiled.insert(entry.into()).then(|| compiled.len())
    }

    /// `may_mean` says whether, for the call's skill, a bare name can be one of this registry's.
    pub fn supply<'a, R: Registry>(
        &'a self,
        registry: &'a R,
        call: &'a Call,
        may_mean: impl Fn(&str) -> bool,
    ) -> Supply<'a, R> {
        let approved = call.approvals.allowed().packages;
        let mut supply = Supply { service: self, registry, call, certain: Vec::new(), undecided: Vec::new() };
        for grant in call.grants.packages.iter().chain(approved.iter()).filter(|it| it.may_serve(R::ECOSYSTEM)) {
            let text = grant.requirement();
            let Some(spec) = R::Spec::parse(text) else { continue };
            if !grant.is_undecided() {
                supply.certain.push(spec);
                continue;
            }
            let first_use = self.first_uses.lock().get(text).copied();
            if may_mean(text) && first_use.is_none_or(|ecosystem| ecosystem == R::ECOSYSTEM) {
                supply.undecided.push((text.to_owned(), spec));
            }
        }
        supply
    }
}

impl Installed {
    /// See [`Supply::mount`]. The caller has made sure that `call` may have it.
    pub fn mount<R: Registry>(&self, call: &Call) -> Result<String, Error> {
        let guest_path = format!("{MOUNT_ROOT}/{}/{}", R::FOLDER, self.name);
        call.files.mount_read_only(&self.dir, &guest_path)?;
        Ok(guest_path)
    }
}

/// The service, for one call and one ecosystem. The caller notes its refusals on the call's record.
pub(crate) struct Supply<'a, R: Registry> {
    service: &'a Packages,
    registry: &'a R,
    call: &'a Call,
    /// Grants that name this ecosystem.
    certain: Vec<R::Spec>,
    /// Bare names that it may still take, as they were typed and as it reads them.
    undecided: Vec<(String, R::Spec)>,
}

impl<R: Registry> Supply<'_, R> {
    pub fn granted(&self) -> Vec<R::Spec> {
        self.certain.iter().chain(self.undecided.iter().map(|(_, spec)| spec)).cloned().collect()
    }

    /// Those grants that cannot mean another ecosystem's package.
    pub fn certain(&self) -> &[R::Spec] {
        &self.certain
    }

    /// Asks the user about those of `wanted` that need a grant and have none.
    pub async fn allow(&self, wanted: &[R::Spec]) -> Result<(), Error> {
        let is_missing = |spec: &&R::Spec| !spec.is_allowed_by(&self.certain) && !self.take_bare_name(spec);
        let missing: Vec<_> = wanted.iter().filter(is_missing).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let asked =
            Grants::of(missing.iter().map(|spec| Need::Package(PackageGrant::new(R::ECOSYSTEM, spec.to_grant()))));
        let _pause = self.call.budget.clock.pause();
        if self.call.approvals.ask(asked).await {
            return Ok(());
        }
        let names: Vec<_> = missing.iter().map(|spec| spec.name()).collect();
        let needs = names.iter().map(|name| Need::Package(PackageGrant::new(R::ECOSYSTEM, *name)));
        let action = format!("install the {} package {}", R::TITLE, names.join(", "));
        let reason = "only well-known packages are installed without a grant";
        Err(Refusal::new(action, reason, needs).into())
    }

    /// Whether a bare name allows `wanted`. It then belongs to this ecosystem for the rest of the session.
    fn take_bare_name(&self, wanted: &R::Spec) -> bool {
        let mut first_uses = self.service.first_uses.lock();
        let mut matching = self.undecided.iter().filter(|(_, spec)| spec.name() == wanted.name());
        matching.any(|(text, _)| *first_uses.entry(text.clone()).or_insert(R::ECOSYSTEM) == R::ECOSYSTEM)
    }

    /// Finds `set` in the cache, or installs it. The caller has had its wanted packages [allowed](Self::allow).
    pub async fn install(&self, set: &Set<R::Spec>) -> Result<Installed, Error> {
        if let Some(installed) = self.find(set) {
            return Ok(installed);
        }
        let what = format!("the {} package {}", R::TITLE, set.list());
        let downloader = Downloader::of_call(self.call, self.service.offline);
        downloader.check_online(&what, "run once without that flag")?;
        self.count()?;
        let _pause = self.call.budget.clock.pause();
        self.shelf().fill(set, &what, &downloader).await
    }

    pub fn find(&self, set: &Set<R::Spec>) -> Option<Installed> {
        Some(self.shelf().place_of(set)).filter(|installed| installed.dir.is_dir())
    }

    /// Shows a set to the call's guests, read-only, and gives its guest path.
    pub fn mount(&self, installed: &Installed) -> Result<String, Error> {
        installed.mount::<R>(self.call)
    }

    /// The set that this call has at `guest_path`, if it has one there.
    pub fn mounted(&self, guest_path: &str) -> Option<Installed> {
        let name = guest_path.strip_prefix(&format!("{MOUNT_ROOT}/{}/", R::FOLDER))?;
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        (is_name && self.call.files.stat(guest_path, true).is_ok()).then(|| self.shelf().named(name.to_owned()))
    }

    /// Keeps the version that a command named, for this skill's later imports.
    pub fn remember(&self, spec: &R::Spec) {
        self.service.named.lock().insert(self.named_by(spec), spec.to_string());
    }

    /// `spec` in the version that was [remembered](Self::remember), if one was.
    pub fn recall(&self, spec: R::Spec) -> R::Spec {
        self.service.named.lock().get(&self.named_by(&spec)).and_then(|text| R::Spec::parse(text)).unwrap_or(spec)
    }

    /// All that have been [remembered](Self::remember) for this skill.
    pub fn remembered(&self) -> Vec<R::Spec> {
        let named = self.service.named.lock();
        let own = named
            .iter()
            .filter(|((skill, ecosystem, _), _)| *skill == self.call.skill_dir && *ecosystem == R::ECOSYSTEM);
        own.filter_map(|(_, text)| R::Spec::parse(text)).collect()
    }

    fn named_by(&self, spec: &R::Spec) -> NamedBy {
        (self.call.skill_dir.clone(), R::ECOSYSTEM, spec.name().to_owned())
    }

    fn count(&self) -> Result<(), Refusal> {
        let mut installations = self.service.installations.lock();
        let count = installations.entry(R::ECOSYSTEM).or_default();
        if *count >= MAX_INSTALLATIONS {
            let reason = format!("one conversation may install packages {MAX_INSTALLATIONS} times; start a new one");
            return Err(Refusal::new(format!("install more {} packages", R::TITLE), reason, None));
        }
        *count += 1;
        Ok(())
    }

    fn shelf(&self) -> Shelf<'_, R> {
        Shelf::new(&self.service.cache_dir, self.registry)
    }
}
