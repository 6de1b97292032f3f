//! Which packages a Python guest's request comes to, and which versions bind for them.

use std::path::Path;

use super::PythonFlavour;
use super::carry::prepared_set;
use super::needs::{Declared, Need, Scanner};
use super::wish::Wish;
use crate::Error;
use crate::languages::Context;
use crate::languages::survey::{Sources, unknown_module};
use crate::packages::pypi::{Pypi, Requirement, Versions, versions_in};
use crate::packages::{Installed, Set, Spec, Supply};
use crate::policy::{self, Ecosystem, PackageGrant, Refusal};
use crate::sandbox::Call;

/// Of the modules and sets that a guest lists, only so many are looked at.
const MAX_MODULES: usize = 500;

/// A wish, with all that bears on it.
pub(super) struct Request<'a> {
    supply: Supply<'a, Pypi>,
    call: &'a Call,
    wish: Wish,
    offline: bool,
    granted: Vec<Requirement>,
    /// By `uv run --with` and the header, for an interpreter that is starting.
    at_start: Declared,
    /// By `pip install`, newest first.
    by_pip: Declared,
    /// Everywhere else, nearest first.
    declared: Declared,
    versions: Versions,
}

impl<'a> Request<'a> {
    pub fn new(supply: Supply<'a, Pypi>, context: &Context, call: &'a Call, wish: Wish) -> Self {
        let mut at_start = Declared::in_requirements(&wish.with);
        at_start.append_unless_overruled(Declared::in_header(&wish.header));
        let by_pip = Declared::in_requirements(&wish.pip.join("\n"));
        let mut declared = Declared::in_requirements(&wish.started_with);
        let granted = supply.granted();
        let mut versions = Versions::new(&granted);
        versions.add(at_start.requirements.iter().chain(&declared.requirements).chain(&by_pip.requirements));
        if let Some(folder) = call.skill_dir.as_deref() {
            declared.append(Declared::in_skill(&Sources::open(Path::new(folder)), wish.script_in(folder)));
            versions.add(&declared.requirements);
        }
        Self { supply, call, wish, offline: context.offline, granted, at_start, by_pip, declared, versions }
    }

    /// What a program needs in order to start: all of it, or none. Its requirements follow the folder, a line each.
    pub async fn start(&self) -> Result<String, Error> {
        self.allow_list(&self.at_start).await?;
        let wanted = &self.at_start.requirements;
        if wanted.is_empty() {
            return Ok(String::new());
        }
        let mut lines = vec![self.mount(&self.install(wanted).await?)?];
        lines.extend(wanted.iter().map(ToString::to_string));
        Ok(lines.join("\n"))
    }

    /// All that `pip install` has been given, as one set.
    pub async fn pip(&self) -> Result<String, Error> {
        if let Some(text) = self.wish.pip.first().filter(|_| self.wish.is_new) {
            let new = Declared::in_requirements(text);
            self.allow_list(&new).await?;
            if let Some(ruled_out) = new.requirements.iter().find(|it| self.is_overruled(it)) {
                let cause = "another version of it is granted, or was asked for with it";
                return Err(Error::Invalid(format!("cannot install {ruled_out}: {cause}")));
            }
        }
        let wanted = self.allowed_by_pip().await;
        if wanted.is_empty() {
            return Ok(String::new());
        }
        self.mount(&self.install(&wanted).await?)
    }

    /// The package that holds a module. The skill's other packages cost nothing unless this script imports them.
    pub async fn import(&self) -> Result<String, Error> {
        match self.holder_of(&self.wish.module, self.candidates()).await? {
            Some(installed) => self.mount(&installed),
            None => Ok(String::new()),
        }
    }

    /// The packages that a program will get that imports `modules`, and whether those hold all of them.
    ///
    /// Nobody is asked about a module that is marked as optional. Failures are left for the program to meet.
    pub async fn foresee(&self, modules: &[(&str, bool)]) -> (Vec<Requirement>, bool) {
        let (mut sets, mut is_complete) = (Vec::new(), true);
        let at_start = &self.at_start.requirements;
        if !at_start.is_empty() && self.allow_list(&self.at_start).await.is_ok() {
            sets.extend(self.install(at_start).await);
        }
        let by_pip = self.allowed_by_pip().await;
        if !by_pip.is_empty() && !modules.is_empty() {
            sets.extend(self.install(&by_pip).await);
        }
        for &(module, optional) in modules.iter().take(MAX_MODULES) {
            if !sets.iter().any(|set| has_module(set, module)) {
                let mut candidates = self.candidates();
                candidates.retain(|it| !optional || it.is_allowed_by(&self.granted));
                let holder = self.holder_of(module, candidates).await.ok().flatten();
                is_complete &= holder.is_some();
                sets.extend(holder);
            }
        }
        (sets.iter().flat_map(|set| versions_in(&set.dir)).collect(), is_complete)
    }

    /// The sets that a program will get that imports `modules`, and those modules that they hold. Nobody is asked, and
    /// nothing is installed: `None` if that would be needed for a module that is not marked as optional.
    pub fn already_there<'m>(&self, modules: &[(&'m str, bool)]) -> Option<(Vec<Installed>, Vec<&'m str>)> {
        let is_allowed = |it: &Requirement| it.is_allowed_by(&self.granted) && it.native_cause().is_none();
        let at_start = self.at_start.requirements.clone();
        if !self.at_start.rejected.is_empty() || !at_start.iter().chain(&self.by_pip.requirements).all(is_allowed) {
            return None;
        }
        let (mut sets, mut held) = (Vec::new(), Vec::new());
        for wanted in [at_start, self.by_pip.requirements.iter().map(Requirement::in_any_version).collect()] {
            if !wanted.is_empty() {
                sets.push(self.find(&self.with_granted_extras(&wanted))?);
            }
        }
        for &(module, optional) in modules {
            let Need::Package(needed) = Need::of(module, &self.candidates()) else { return None };
            if !needed.is_well_known() {
                return None;
            }
            if !sets.iter().any(|set| has_module(set, module)) {
                let wanted = [self.with_extras(&needed), self.companions(&needed)].concat();
                match self.find(&self.with_granted_extras(&wanted)) {
                    Some(set) => sets.push(set),
                    None if optional => continue,
                    None => return None,
                }
            }
            held.push(module);
        }
        let versions = Vec::from_iter(sets.iter().filter(|_| sets.len() > 1).flat_map(|set| versions_in(&set.dir)));
        versions.iter().all(|version| version.agrees_with(&versions)).then_some((sets, held))
    }

    /// The sets in which the command `name` may be, each with what it was installed for.
    ///
    /// Only `uv run --with` and `uvx` lead to a question or a refusal. A command's name alone never does.
    pub async fn with_commands(&self, name: &str) -> Result<Vec<(Vec<Requirement>, Installed)>, Error> {
        let (started_with, mut sets) = (Declared::in_requirements(&self.wish.started_with), Vec::new());
        if !started_with.requirements.is_empty() || !started_with.rejected.is_empty() {
            self.allow_list(&started_with).await?;
            sets.push((started_with.requirements.clone(), self.install(&started_with.requirements).await?));
        }
        let is_usable = |it: &&Requirement| it.applies() && it.native_cause().is_none();
        let by_pip = self.by_pip.requirements.iter().filter(|it| it.is_allowed_by(&self.granted));
        let namesakes =
            self.declared.requirements.iter().filter(|it| it.name() == name && it.is_allowed_by(&self.granted));
        let granted = self.supply.certain().iter().chain(self.granted.iter().filter(|it| it.name() == name));
        let mut wanted: Vec<_> =
            by_pip.chain(namesakes).chain(granted).filter(is_usable).map(Requirement::in_any_version).collect();
        wanted.sort();
        wanted.dedup();
        if !wanted.is_empty()
            && self.supply.allow(&wanted).await.is_ok()
            && let Ok(installed) = self.install(&wanted).await
        {
            sets.push((wanted, installed));
        }
        Ok(sets)
    }

    async fn holder_of(&self, module: &str, candidates: Vec<Requirement>) -> Result<Option<Installed>, Error> {
        if module.len() > 200 || !module.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Ok(None);
        }
        match Need::of(module, &candidates) {
            Need::Standard => Ok(None),
            Need::Impossible(cause) => Err(Error::Unsupported(cause)),
            Need::Package(requirement) => {
                self.supply.allow(std::slice::from_ref(&requirement)).await?;
                self.install_with_companions(&requirement).await.map(Some)
            }
            Need::Unknown if self.wish.by_name_only => Ok(None),
            Need::Unknown => self.search(module, candidates).await.map(Some),
        }
    }

    async fn allowed_by_pip(&self) -> Vec<Requirement> {
        let mut allowed = Vec::new();
        for requirement in self.by_pip.requirements.iter().filter(|it| it.native_cause().is_none()) {
            // The list is the conversation's, and another skill may have been granted more than this one.
            if self.supply.allow(std::slice::from_ref(requirement)).await.is_ok() {
                allowed.push(requirement.in_any_version());
            }
        }
        allowed
    }

    /// Tries each package that could hold a module of another name, first those that need no question.
    async fn search(&self, module: &str, candidates: Vec<Requirement>) -> Result<Installed, Error> {
        let holders = candidates.into_iter().filter(Requirement::could_hold_anything);
        let (allowed, others): (Vec<_>, Vec<_>) = holders.partition(|it| it.is_allowed_by(&self.granted));
        let mut failure = None;
        // The guest has looked in those that it has.
        let mut tried: Vec<_> = self.loaded().iter().map(|it| it.name().to_owned()).collect();
        for group in [allowed, others] {
            self.supply.allow(&group).await?;
            for candidate in group {
                if tried.contains(&candidate.name().to_owned()) {
                    continue;
                }
                tried.push(candidate.name().to_owned());
                match self.install_with_companions(&candidate).await {
                    Ok(installed) if has_module(&installed, module) => return Ok(installed),
                    result => failure = failure.or(result.err()),
                }
            }
        }
        refuse_rejected(&self.declared)?;
        Err(failure.unwrap_or_else(|| {
            let advice = "if a package holds it, pass --with pypi:NAME";
            Error::NotFound(format!("{}; {advice}", unknown_module(module)))
        }))
    }

    /// Resolves `needed` together with the script's other packages, so that what they share suits them all.
    async fn install_with_companions(&self, needed: &Requirement) -> Result<Installed, Error> {
        let alone = self.with_extras(needed);
        let companions = self.companions(needed);
        if !companions.is_empty() && self.supply.allow(&companions).await.is_ok() {
            // The script may never get to the import that fails.
            match self.install(&[alone.as_slice(), &companions].concat()).await {
                Ok(installed) => return Ok(installed),
                Err(error) => tracing::debug!("{needed} is installed alone: {error}"),
            }
        }
        self.install(&alone).await
    }

    /// The declared and granted packages that the script imports beside `needed`, as far as they need no question.
    fn companions(&self, needed: &Requirement) -> Vec<Requirement> {
        let (mut others, loaded) = (self.candidates(), self.loaded());
        others
            .retain(|it| it.name() != needed.name() && it.is_allowed_by(&self.granted) && it.native_cause().is_none());
        others.retain(|it| !loaded.iter().any(|present| present.name() == it.name()));
        if others.is_empty() {
            return others;
        }
        let mut modules = self.wish.upcoming.clone();
        if let Some(folder) = self.call.skill_dir.as_deref()
            && let Some(script) = self.wish.script_in(folder)
        {
            modules.extend(Scanner::imported_modules(&Sources::listed(Path::new(folder)), script));
        }
        modules.truncate(MAX_MODULES);
        others.retain(|it| modules.iter().any(|module| it.provides(module)));
        others.iter().map(Requirement::in_any_version).collect()
    }

    /// `needed`, and each allowed declaration of it, since any may add extras. Their versions bind as constraints.
    fn with_extras(&self, needed: &Requirement) -> Vec<Requirement> {
        let mut same = self.candidates();
        same.retain(|it| it.name() == needed.name() && (it.is_allowed_by(&self.granted) || !needed.is_well_known()));
        same.iter().chain([needed]).map(Requirement::in_any_version).collect()
    }

    /// One interpreter holds one version of a package, so a set that disagrees with those it has is resolved again.
    async fn install(&self, wanted: &[Requirement]) -> Result<Installed, Error> {
        let wanted = &self.with_granted_extras(wanted);
        let installed = match self.find(wanted) {
            Some(installed) => installed,
            None => self.supply.install(&self.versions.set(wanted)).await?,
        };
        let loaded = self.loaded();
        if versions_in(&installed.dir).iter().all(|version| version.agrees_with(&loaded)) {
            return Ok(installed);
        }
        let mut versions = self.versions.clone();
        versions.add(&loaded);
        self.supply.install(&versions.set(wanted)).await.map_err(|error| match error {
            Error::Program { message, cause } => {
                let remedy =
                    "It does not fit the packages that the script has imported; declare a version that suits both";
                Error::Program { message: format!("{message}. {remedy}"), cause }
            }
            other => other,
        })
    }

    fn with_granted_extras(&self, wanted: &[Requirement]) -> Vec<Requirement> {
        let is_wanted = |grant: &&Requirement| wanted.iter().any(|it| it.name() == grant.name());
        let granted_extras = self.granted.iter().filter(|grant| grant.has_extras()).filter(is_wanted);
        wanted.iter().cloned().chain(granted_extras.map(Requirement::in_any_version)).collect()
    }

    fn find(&self, wanted: &[Requirement]) -> Option<Installed> {
        let set = self.versions.set(wanted);
        self.supply.find(&set).or_else(|| self.prepared(&set))
    }

    /// The packages that `runtime install` has brought, if they will do for `set`.
    fn prepared(&self, set: &Set<Requirement>) -> Option<Installed> {
        // Libraries try the native packages that they find, which would cost a plain interpreter time.
        let is_welcome = self.offline || (self.wish.has_native_packages && self.versions.unserved.is_empty());
        if !is_welcome || !set.wanted.iter().all(Spec::is_well_known) {
            return None;
        }
        let mut prepared = PythonFlavour::ALL.into_iter().filter_map(|it| self.supply.find(&prepared_set(it)));
        prepared.find(|installed| {
            let versions = versions_in(&installed.dir);
            set.wanted.iter().all(|wanted| versions.iter().any(|it| it.name() == wanted.name()))
                && versions.iter().all(|it| it.agrees_with(set.wanted.union(&set.constraints)))
        })
    }

    /// Warns of each version in `installed` that is not the one asked for, and refuses another major version.
    fn check_fixed_versions(&self, installed: &Installed) -> Result<(), Refusal> {
        let (versions, loaded) = (versions_in(&installed.dir), self.loaded());
        for asked in &self.versions.unserved {
            let Some(fixed) = versions.iter().find(|it| it.name() == asked.name() && !loaded.contains(it)) else {
                continue;
            };
            if let Some(reason) = asked.misfit() {
                let need = policy::Need::Package(PackageGrant::new(Ecosystem::Pypi, fixed.to_string()));
                let need = Some(need).filter(|_| !self.granted.contains(asked));
                return Err(Refusal::new(format!("install the Python package {}", asked.name()), reason, need));
            }
            self.call.events.status(format!("using {fixed} in the place of {asked}: the sandbox has no other version"));
        }
        Ok(())
    }

    /// Shows a set to the guest, tells the user what they should know of it, and gives its guest path.
    pub fn mount(&self, installed: &Installed) -> Result<String, Error> {
        if self.wish.loaded.is_empty() {
            for reason in &self.declared.rejected {
                self.call.events.status(format!("passing over a declaration of packages: {reason}"));
            }
        }
        if !self.versions.unserved.is_empty() {
            self.check_fixed_versions(installed)?;
        }
        if !self.versions.overruled.is_empty() {
            for version in versions_in(&installed.dir) {
                let overruled = self.versions.overruled.iter();
                for ignored in overruled.filter(|it| it.name() == version.name() && !self.by_pip.lists(it)) {
                    self.call.events.status(format!("using {version}, which outranks the declared {ignored}"));
                }
            }
        }
        self.supply.mount(installed)
    }

    /// The versions that the interpreter has on its path.
    fn loaded(&self) -> Vec<Requirement> {
        let mut loaded: Vec<Requirement> = Vec::new();
        for set in self.wish.loaded.iter().take(MAX_MODULES).filter_map(|path| self.supply.mounted(path)) {
            let mut versions = versions_in(&set.dir);
            versions.retain(|version| !loaded.iter().any(|earlier| earlier.name() == version.name()));
            loaded.extend(versions);
        }
        loaded
    }

    fn candidates(&self) -> Vec<Requirement> {
        self.granted.iter().chain(&self.declared.requirements).filter(|it| it.applies()).cloned().collect()
    }

    fn is_overruled(&self, requirement: &Requirement) -> bool {
        let overruled = requirement.constraint().filter(|constraint| self.versions.overruled.contains(constraint));
        overruled.is_some_and(|constraint| constraint.rules_out_fixed().is_none())
    }

    async fn allow_list(&self, list: &Declared) -> Result<(), Error> {
        refuse_rejected(list)?;
        if let Some(cause) = list.requirements.iter().find_map(Requirement::native_cause) {
            return Err(Refusal::new("install packages", cause, None).into());
        }
        self.supply.allow(&list.requirements).await
    }
}

fn has_module(installed: &Installed, module: &str) -> bool {
    installed.dir.join(module).is_dir() || installed.dir.join(format!("{module}.py")).is_file()
}

fn refuse_rejected(declared: &Declared) -> Result<(), Refusal> {
    match declared.rejected.as_slice() {
        [] => Ok(()),
        reasons => Err(Refusal::new("install packages", reasons.join("; "), None)),
    }
}
