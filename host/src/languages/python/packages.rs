//! Which packages a Python guest's request comes to, and which versions bind for them.

use std::path::Path;

use serde::Deserialize;

use super::needs::{Declared, Need, Scanner};
use crate::Error;
use crate::languages::survey::{Sources, unknown_module};
use crate::packages::pypi::{Pypi, Requirement, Versions, versions_in};
use crate::packages::{Installed, Spec, Supply};
use crate::policy::Refusal;
use crate::sandbox::Call;

/// Of the modules and sets that a guest lists, only so many are looked at.
const MAX_MODULES: usize = 500;

/// What an interpreter says of itself: `_ask` in `runtimes/python/_wasm_skill/installs.py`. None of it grants anything.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Wish {
    /// The guest path of the main script.
    script: Option<String>,
    /// The lines of `uv run --with`.
    with: String,
    /// The main script's source, if it has a PEP 723 header.
    header: String,
    /// The lines that it and its ancestors were started with.
    started_with: String,
    /// What `pip install` was given in this conversation, newest first.
    pip: Vec<String>,
    /// Whether the first of those is being installed now.
    is_new: bool,
    /// The guest paths of the sets on its `sys.path`, in order.
    loaded: Vec<String>,
    /// An import that nothing on `sys.path` could satisfy.
    module: String,
    /// The guest can do without, so packages of other names are not searched for it.
    by_name_only: bool,
    /// The other modules that the running code imports.
    upcoming: Vec<String>,
}

/// A wish, with all that bears on it.
pub(super) struct Request<'a> {
    supply: Supply<'a, Pypi>,
    call: &'a Call,
    wish: Wish,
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
    pub fn new(supply: Supply<'a, Pypi>, pypi: &Pypi, call: &'a Call, wish: Wish) -> Self {
        let mut at_start = Declared::in_requirements(&wish.with);
        at_start.append_unless_overruled(Declared::in_header(&wish.header));
        let by_pip = Declared::in_requirements(&wish.pip.join("\n"));
        let mut declared = Declared::in_requirements(&wish.started_with);
        let granted = supply.granted();
        let mut versions = Versions::new(pypi, &granted);
        versions.add(at_start.requirements.iter().chain(&declared.requirements).chain(&by_pip.requirements));
        if let Some(folder) = call.skill_dir.as_deref() {
            declared.append(Declared::in_skill(&Sources::open(Path::new(folder)), wish.script_in(folder)));
            versions.add(&declared.requirements);
        }
        Self { supply, call, wish, granted, at_start, by_pip, declared, versions }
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
        let mut wanted = Vec::new();
        for requirement in self.by_pip.requirements.iter().filter(|it| it.native_cause().is_none()) {
            // The list is the conversation's, and another skill may have been granted more than this one.
            if self.supply.allow(std::slice::from_ref(requirement)).await.is_ok() {
                wanted.push(requirement.in_any_version());
            }
        }
        if wanted.is_empty() {
            return Ok(String::new());
        }
        self.mount(&self.install(&wanted).await?)
    }

    /// The package that holds a module. The skill's other packages cost nothing unless this script imports them.
    pub async fn import(&self) -> Result<String, Error> {
        let module = &self.wish.module;
        if module.len() > 200 || !module.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Ok(String::new());
        }
        let candidates = self.candidates();
        match Need::of(module, &candidates) {
            Need::Standard => Ok(String::new()),
            Need::Impossible(cause) => Err(Error::Unsupported(cause)),
            Need::Package(requirement) => {
                self.supply.allow(std::slice::from_ref(&requirement)).await?;
                self.mount(&self.install_with_companions(&requirement).await?)
            }
            Need::Unknown if self.wish.by_name_only => Ok(String::new()),
            Need::Unknown => self.search(candidates).await,
        }
    }

    /// Tries each package that could hold a module of another name, first those that need no question.
    async fn search(&self, candidates: Vec<Requirement>) -> Result<String, Error> {
        let module = &self.wish.module;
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
                    Ok(installed) if has_module(&installed, module) => return self.mount(&installed),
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
            modules.extend(Scanner::required_modules(&Sources::listed(Path::new(folder)), script));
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
        let is_wanted = |grant: &&Requirement| wanted.iter().any(|it| it.name() == grant.name());
        let granted_extras = self.granted.iter().filter(|grant| grant.has_extras()).filter(is_wanted);
        let wanted = &Vec::from_iter(wanted.iter().cloned().chain(granted_extras.map(Requirement::in_any_version)));
        let installed = self.supply.install(&self.versions.set(wanted)).await?;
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

    fn mount(&self, installed: &Installed) -> Result<String, Error> {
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
        requirement.constraint().is_some_and(|constraint| self.versions.overruled.contains(&constraint))
    }

    async fn allow_list(&self, list: &Declared) -> Result<(), Error> {
        refuse_rejected(list)?;
        if let Some(cause) = list.requirements.iter().find_map(Requirement::native_cause) {
            return Err(Refusal::new("install packages", cause, None).into());
        }
        self.supply.allow(&list.requirements).await
    }
}

impl Wish {
    /// The main script's path within the skill's `folder`, if it lies there.
    fn script_in(&self, folder: &str) -> Option<&Path> {
        let script = Path::new(self.script.as_deref()?).strip_prefix(folder).ok()?;
        (script.iter().count() < 32).then_some(script)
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
