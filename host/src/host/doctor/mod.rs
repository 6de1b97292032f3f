//! Saying what will run and what will not, before anything does.

mod report;

use std::path::{Path, PathBuf};

pub use self::report::{Diagnosis, Finding, FindingKind, ScriptDiagnosis, ScriptStatus};
use super::Session;
use crate::Error;
use crate::languages::survey::{Sources, Survey, Want, What, decide_bare_names, unknown_module};
use crate::policy::{Endpoint, Grants, flag};
use crate::programs::Finder;
use crate::sandbox::{Allowance, MAX_COMPONENT_BYTES, blocking};
use crate::skill::Skill;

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

    /// All of [`Session::diagnose`] that needs no engine.
    pub(super) async fn diagnose_sources(&self, skill: &Skill) -> Result<Diagnosis, Error> {
        let grants = self.present_grants(skill).await?;
        let (skill, finder) = (skill.clone(), self.finder());
        blocking(move || {
            let (files, instructions) = (skill.files()?, skill.instructions()?);
            let mut sources = Sources::open(skill.dir());
            sources.files = files.iter().map(PathBuf::from).collect();
            sources.packages = decide_bare_names(skill.dir(), &grants.packages);
            let mut survey = Survey::new(&sources, &instructions);
            let mut diagnosis = Diagnosis { scripts: Vec::new(), complete: true, unread: Vec::new() };
            let mut count = 0;
            for file in files {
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
            Ok(diagnosis)
        })
        .await
    }

    fn finder(&self) -> Finder {
        self.host().programs().finder([self.workspace().to_owned()])
    }
}

/// What there is to say about `want`, unless `grants` cover it.
fn finding(Want { what, mut optional }: Want, grants: &Grants, finder: &Finder) -> Option<Finding> {
    optional |= matches!(&what, What::Program(name) if OF_ONE_SYSTEM.split(' ').any(|known| known == name));
    let mut package = None;
    let (kind, name, message, flag) = match what {
        What::Language { name, cause } => (FindingKind::Language, name, cause, None),
        What::Missing { name, cause } => (FindingKind::Package, name, cause, None),
        What::Package(grant) => {
            let (name, flag) = (grant.short_form(), grant.flag());
            let message = format!("the package {name} is not a well-known one");
            package = Some(grant);
            (FindingKind::Package, name, message, Some(flag))
        }
        What::UnknownModule(name) => {
            (FindingKind::Package, name.clone(), unknown_module(&name), Some("--with pypi:PACKAGE".into()))
        }
        What::Program(name) if grants.programs.iter().any(|granted| Path::new(granted).ends_with(&name)) => {
            return None;
        }
        What::Program(name) if finder.is_installed(&name) => {
            let message = format!("{name} is a host program, which would run outside the sandbox");
            (FindingKind::Program, name.clone(), message, Some(flag("--allow-run", name)))
        }
        What::Program(name) => {
            let message = format!("{name} is a host program that is not installed; once it is, it needs --allow-run");
            (FindingKind::Program, name, message, None)
        }
        What::Url(None) if !grants.net.is_empty() => return None,
        What::Url(None) => {
            let message = "it uses HTTP, and spells out no address".into();
            (FindingKind::Host, String::new(), message, Some("--allow-net HOST".into()))
        }
        What::Url(Some(url)) => {
            let endpoint = Endpoint::of(&url)?;
            if grants.net.iter().any(|granted| granted.matches(&endpoint)) {
                return None;
            }
            // Not every address in a script is one that it calls. A user who has granted some has probably chosen.
            optional |= !grants.net.is_empty();
            let name = url.authority().to_owned();
            (
                FindingKind::Host,
                name.clone(),
                format!("it uses HTTP, and names {name}"),
                Some(flag("--allow-net", name)),
            )
        }
        What::Variable(name) if grants.variables().any(|(granted, _)| granted == name) => return None,
        What::Variable(name) => {
            let flag = flag("--secret", format_args!("{name}@HOST"));
            (FindingKind::Variable, name.clone(), format!("it reads the variable {name}"), Some(flag))
        }
    };
    Some(Finding { kind, name, message, flag, optional, package })
}
