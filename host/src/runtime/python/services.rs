//! What the Python guest asks of the host. A script can forge any of these requests, so each is checked here.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::Deserialize;

use super::needs::{Declared, Need, Requirement, unknown_module};
use super::store::Packages;
use super::{Cache, Python, bytecode, noted};
use crate::Error;
use crate::policy::{Grants, Refusal, flag};
use crate::runtime::survey::Sources;
use crate::runtime::{Context, imports};
use crate::sandbox::Call;

/// Installing stops the clock and fills the disk outside any quota, so a session gets only so many tries.
const MAX_INSTALLATIONS: u32 = 64;

const MAX_DECLARATION_BYTES: usize = 4 << 20;

/// An import that nothing on `sys.path` could satisfy.
#[derive(Deserialize)]
struct MissingModule {
    module: String,
    /// The guest path of the main script.
    script: Option<String>,
    /// The guest can do without, so packages of other names are not searched for it.
    by_name_only: bool,
}

impl Python {
    /// Answers `python/TOPIC`. A request for packages gets the folder to add to `sys.path`, or nothing.
    pub async fn answer(
        &self,
        context: &Context,
        call: &Arc<Call>,
        topic: &str,
        payload: Vec<u8>,
    ) -> Result<Vec<u8>, Error> {
        if topic == "bytecode" {
            return bytecode::of_source(context, call, payload).await;
        }
        if payload.len() > MAX_DECLARATION_BYTES {
            return Err(Error::Invalid("packages are not read from a file of more than 4 MiB".into()));
        }
        let text = String::from_utf8_lossy(&payload);
        match topic {
            "search" if !imports::is_guarded(call) => return Ok(b"unguarded".into()),
            "search" if imports::is_shared(call, &text) => return Ok(b"shared".into()),
            "search" => return Ok(b"trusted".into()),
            "passed-over" => {
                imports::note_passed_over(call, &text);
                return Ok(Vec::new());
            }
            _ => {}
        }
        let request = Request { python: self, call, cache: Cache::of_call(context, call) };
        let packages = match (topic, serde_json::from_str(&text)) {
            ("script", _) => request.declared(Declared::in_header(&text)).await,
            ("require", _) => request.declared(Declared::in_requirements(&text)).await,
            ("import", Ok(missing)) => request.module(missing).await,
            _ => Err(Error::NotFound("the host has no such service for Python".into())),
        };
        let Some(packages) = packages.map_err(|error| noted(call, error))? else { return Ok(Vec::new()) };
        call.files.mount_read_only(&packages.dir, &packages.guest_path)?;
        Ok(packages.guest_path.into_bytes())
    }
}

struct Request<'a> {
    python: &'a Python,
    call: &'a Call,
    cache: Cache,
}

impl Request<'_> {
    /// All of a list, or none of it.
    async fn declared(&self, declared: Declared) -> Result<Option<Packages>, Error> {
        refuse_rejected(&declared)?;
        // Whether a marker holds is for the installer to say.
        let mut certain = declared.requirements.iter().filter(|requirement| !requirement.is_conditional());
        if let Some(cause) = certain.find_map(Requirement::native_cause) {
            return Err(Refusal::new("install packages", cause, None).into());
        }
        if declared.requirements.is_empty() {
            return Ok(None);
        }
        self.allow(&declared.requirements).await?;
        self.install(&declared.requirements).await.map(Some)
    }

    /// The one package that holds a module, so that a skill's other packages cost nothing until they are imported.
    async fn module(&self, missing: MissingModule) -> Result<Option<Packages>, Error> {
        let MissingModule { module, script, by_name_only } = missing;
        if module.len() > 200 || !module.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Ok(None);
        }
        let declared = self.call.skill_dir.as_deref().map_or_else(Declared::default, |folder| {
            let script = script.as_deref().and_then(|script| Path::new(script).strip_prefix(folder).ok());
            Declared::in_skill(&Sources::open(Path::new(folder)), script.filter(|script| script.iter().count() < 32))
        });
        let granted = self.granted();
        let candidates = [granted.as_slice(), &declared.requirements].concat();
        match Need::of(&module, &candidates) {
            Need::Standard => Ok(None),
            Need::Impossible(cause) => Err(Error::Unsupported(cause)),
            Need::Package(requirement) => {
                let requirement = [requirement];
                self.allow(&requirement).await?;
                self.install(&requirement).await.map(Some)
            }
            Need::Unknown if by_name_only => Ok(None),
            Need::Unknown => {
                let (allowed, others): (Vec<_>, Vec<_>) = candidates
                    .into_iter()
                    .filter(Requirement::could_hold_anything)
                    .partition(|candidate| candidate.is_allowed_by(&granted));
                let mut failure = None;
                for group in [allowed, others] {
                    self.allow(&group).await?;
                    for candidate in group {
                        match self.install(&[candidate]).await {
                            Ok(packages) if packages.has_module(&module) => return Ok(Some(packages)),
                            result => failure = failure.or(result.err()),
                        }
                    }
                }
                refuse_rejected(&declared)?;
                Err(failure.unwrap_or_else(|| {
                    let advice = "if a package holds it, pass --with and that package's name";
                    Error::NotFound(format!("{}; {advice}", unknown_module(&module)))
                }))
            }
        }
    }

    fn granted(&self) -> Vec<Requirement> {
        let approved = self.call.consent.allowed();
        self.call.grants.packages.union(&approved.packages).filter_map(|text| Requirement::parse(text)).collect()
    }

    /// Asks the user about those of `requirements` that need a grant and have none.
    async fn allow(&self, requirements: &[Requirement]) -> Result<(), Error> {
        let granted = self.granted();
        let missing: Vec<_> = requirements.iter().filter(|wanted| !wanted.is_allowed_by(&granted)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let grants = missing.iter().fold(Grants::new(), |grants, wanted| grants.allow_package(wanted.to_string()));
        let _pause = self.call.budget.clock.pause();
        if self.call.consent.ask(grants).await {
            return Ok(());
        }
        let names: Vec<_> = missing.iter().map(|wanted| wanted.name()).collect();
        let flags: Vec<_> = names.iter().map(|name| flag("--with", name)).collect();
        let reason = "only well-known packages are installed without a grant";
        Err(Refusal::new(format!("install the Python package {}", names.join(", ")), reason, Some(flags.join(" ")))
            .into())
    }

    async fn install(&self, requirements: &[Requirement]) -> Result<Packages, Error> {
        // A version that the user granted binds, whatever the skill declares.
        let is_wanted = |grant: &Requirement| requirements.iter().any(|wanted| wanted.name() == grant.name());
        let set: BTreeSet<_> = self.granted().into_iter().filter(is_wanted).chain(requirements.to_vec()).collect();
        let packages = self.cache.packages(&set);
        if !packages.dir.is_dir() {
            if self.python.installations.fetch_add(1, Relaxed) >= MAX_INSTALLATIONS {
                let reason =
                    format!("one conversation may install packages {MAX_INSTALLATIONS} times; start a new one");
                return Err(Refusal::new("install more Python packages", reason, None).into());
            }
            let _pause = self.call.budget.clock.pause();
            self.cache.install(&set, &packages).await?;
        }
        Ok(packages)
    }
}

fn refuse_rejected(declared: &Declared) -> Result<(), Refusal> {
    match declared.rejected.as_slice() {
        [] => Ok(()),
        reasons => Err(Refusal::new("install packages", reasons.join("; "), None)),
    }
}
