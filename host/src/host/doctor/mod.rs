//! Saying what will run and what will not, before anything does.

mod report;

use std::path::PathBuf;

pub use self::report::{Diagnosis, Finding, FindingKind, ScriptDiagnosis, ScriptStatus};
use super::Session;
use super::grants::explicit_packages;
use crate::Error;
use crate::languages::has_command;
use crate::languages::survey::{Sources, Survey, Want, What, decide_bare_names, unknown_module};
use crate::policy::{Endpoint, Grants, HostPattern, Need, Remedy};
use crate::programs::{Finder, is_granted_as};
use crate::sandbox::{Allowance, MAX_COMPONENT_BYTES, blocking, need_for};
use crate::skill::{ComponentSources, Skill};

const MAX_SCRIPTS: usize = 1000;
/// Of `.wasm` files together. Links would otherwise let one file be loaded any number of times.
const MAX_WASM_BYTES: u64 = 512 << 20;
/// Programs of one operating system, which a portable script calls only there.
const OF_ONE_SYSTEM: &str = "brew clip cmd cmd.exe explorer gdate gsed gtimeout open osascript pbcopy pbpaste start \
                             sw_vers wl-copy wslview xclip xdg-open xsel";

impl Session {
    /// Says for each of a skill's scripts whether it will run under this session's grants. Nothing is run or installed.
    pub async fn diagnose(&self, skill: &Skill) -> Result<Diagnosis, Error> {
        let mut diagnosis = self.diagnose_sources(skill).await?;
        let (mut wasm_bytes, mut allowance) = (0, Allowance::default());
        for mut script in std::mem::take(&mut diagnosis.scripts) {
            if script.path.ends_with(".wasm") {
                let size = skill.dir().join(&script.path).metadata().map_or(0, |metadata| metadata.len());
                // A larger one is refused unread.
                wasm_bytes += if size > MAX_COMPONENT_BYTES { 0 } else { size };
                if wasm_bytes > MAX_WASM_BYTES {
                    diagnosis.add(script, true);
                    continue;
                }
                if let Err(Error::Unsupported(cause)) = self.load_component(skill, &script.path, &mut allowance).await {
                    let want = Want { what: What::Language { name: "wasm".into(), cause }, optional: false };
                    script = ScriptDiagnosis::new(
                        script.path,
                        finding(want, &Grants::new(), &self.finder()).into_iter().collect(),
                    );
                }
            }
            diagnosis.add(script, false);
        }
        diagnosis.unread.sort();
        Ok(diagnosis)
    }

    /// The [missing grants](Diagnosis::missing_grants) of `skill`. Unlike [`Session::diagnose`], it compiles nothing.
    pub async fn missing_grants(&self, skill: &Skill) -> Result<Grants, Error> {
        Ok(self.diagnose_sources(skill).await?.missing_grants)
    }

    /// All of [`Session::diagnose`] that needs no engine.
    pub(super) async fn diagnose_sources(&self, skill: &Skill) -> Result<Diagnosis, Error> {
        let (grants, mut missing_grants) = self.present_and_missing(skill).await?;
        let (skill, finder) = (skill.clone(), self.finder());
        blocking(move || {
            let (mut files, instructions) = (skill.files()?, skill.instructions()?);
            let mut sources = Sources::open(skill.dir());
            sources.files = files.iter().map(PathBuf::from).collect();
            sources.packages = decide_bare_names(skill.dir(), &grants.packages);
            sources.confined = grants.confined_programs().map(str::to_owned).collect();
            let mut survey = Survey::new(&sources, &instructions);
            missing_grants.packages = explicit_packages(&skill, &missing_grants.packages);
            missing_grants.extend(required(&skill, &grants, &finder));
            let component_sources = ComponentSources::among(&files);
            files.retain(|file| !component_sources.holds(file) || instructions.contains(file.as_str()));
            let libraries = survey.libraries(&files);
            let mut diagnosis = Diagnosis { scripts: Vec::new(), complete: true, unread: Vec::new(), missing_grants };
            let mut count = 0;
            for file in files.into_iter().filter(|file| !libraries.contains(file)) {
                let Some(wants) = survey.wants(&file) else { continue };
                count += 1;
                if count > MAX_SCRIPTS || sources.budget.is_exhausted() {
                    diagnosis.complete = false;
                    break;
                }
                let mut findings: Vec<_> =
                    wants.list.into_iter().filter_map(|want| finding(want, &grants, &finder)).collect();
                findings
                    .dedup_by(|later, earlier| later.message == earlier.message && later.optional >= earlier.optional);
                diagnosis.add(ScriptDiagnosis::new(file, findings), wants.is_partial);
            }
            // To declare a package is to ask for it. A host or a program that a script merely names is not asked for.
            let needs = diagnosis.scripts.iter().flat_map(|script| &script.findings).filter_map(|it| it.need.clone());
            let packages = Grants::of(needs.filter(|need| matches!(need, Need::Package(_))));
            diagnosis.missing_grants.extend(packages.beyond(&diagnosis.missing_grants));
            Ok(diagnosis)
        })
        .await
    }

    fn finder(&self) -> Finder {
        self.host().programs().finder([self.workspace().to_owned()])
    }
}

/// What `grants` lack of the programs and variables in the skill's `metadata.requires`.
fn required(skill: &Skill, grants: &Grants, finder: &Finder) -> Grants {
    let requires = skill.requires();
    let is_there = |name: &str| {
        has_command(name) || grants.programs().chain(grants.confined_programs()).any(|it| is_granted_as(it, name))
    };
    let mut programs: Vec<_> = requires.bins.iter().filter(|name| !is_there(&name.0)).collect();
    if !requires.any_bins.iter().any(|name| is_there(&name.0)) {
        let installed = requires.any_bins.iter().find(|name| finder.is_installed(&name.0));
        programs.extend(installed.or(requires.any_bins.first()));
    }
    let needs = programs.into_iter().map(|name| need_for(&name.0)).filter(|need| need.check().is_ok());
    let variables = requires.env.iter().filter(|name| grants.variables().all(|(granted, _)| granted != name.0));
    variables.fold(Grants::of(needs), |all, name| all.allow_env(&name.0)).beyond(grants)
}

/// What there is to say about `want`, unless `grants` cover it.
fn finding(Want { what, mut optional }: Want, grants: &Grants, finder: &Finder) -> Option<Finding> {
    optional |= matches!(&what, What::Program(name) if OF_ONE_SYSTEM.split(' ').any(|known| known == name));
    let has_hosts = grants.hosts().next().is_some();
    let (kind, name, message, remedy) = match what {
        What::Language { name, cause } => (FindingKind::Language, name, cause, Remedy::None),
        What::Missing { name, cause } => (FindingKind::Package, name, cause, Remedy::None),
        What::Package(grant) => {
            let name = grant.short_form();
            let message = format!("the package {name} is not a well-known one");
            (FindingKind::Package, name, message, Remedy::Grant(Need::Package(grant)))
        }
        What::UnknownModule(name) => {
            (FindingKind::Package, name.clone(), unknown_module(&name), Remedy::SomePythonPackage)
        }
        What::Program(name)
            if grants.programs().chain(grants.confined_programs()).any(|it| is_granted_as(it, &name)) =>
        {
            return None;
        }
        What::Program(name) if finder.is_installed(&name) => {
            let need = need_for(&name);
            let how =
                if matches!(need, Need::Confined(_)) { "can run confined" } else { "would run outside the sandbox" };
            (FindingKind::Program, name.clone(), format!("{name} is a host program, which {how}"), Remedy::Grant(need))
        }
        What::Program(name) => {
            let flag = need_for(&name).flag().unwrap_or_default();
            let message = format!("{name} is a host program that is not installed; install it, and pass {flag}");
            (FindingKind::Program, name, message, Remedy::None)
        }
        What::Url(None) if has_hosts => return None,
        What::Url(None) => {
            let message = "it uses HTTP, and spells out no address".into();
            (FindingKind::Host, String::new(), message, Remedy::SomeHost)
        }
        What::Url(Some(url)) => {
            let endpoint = Endpoint::of(&url)?;
            if grants.hosts().any(|granted| granted.matches(&endpoint)) {
                return None;
            }
            // Not every address in a script is one that it calls. A user who has granted some has probably chosen.
            optional |= has_hosts;
            let name = url.authority().to_owned();
            let need = HostPattern::only(&endpoint.host, url.port()).map(Need::Host);
            let message = format!("it uses HTTP, and names {name}");
            (FindingKind::Host, name, message, need.map_or(Remedy::SomeHost, Remedy::Grant))
        }
        What::Variable(name) if grants.variables().any(|(granted, _)| granted == name) => return None,
        What::Variable(name) => {
            let message = format!("it reads the variable {name}");
            (FindingKind::Variable, name.clone(), message, Remedy::SecretForSomeHost(name))
        }
    };
    Some(Finding { kind, name, message, flag: remedy.flag(), optional, need: remedy.into_need() })
}
