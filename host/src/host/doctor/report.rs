//! What a diagnosis says.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::policy::{Grants, Need};

/// How many scripts, and how many causes, a line for the model names.
const MAX_NAMED: usize = 6;

/// What will run of a skill, going by the text of its scripts. A name that a script computes is not seen.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// In order of their paths.
    pub scripts: Vec<ScriptDiagnosis>,
    /// False if a script was not fully read, or the skill is too large for all of its scripts to be read.
    pub complete: bool,
    /// The paths of the scripts that were too large or too tangled to be read in full, with all that they import.
    /// Such a script is among `scripts` only if something was found in its way.
    pub unread: Vec<String>,
    /// What the skill asks for and has not been granted in any way: in its `skill.toml` or `metadata.requires`, and
    /// the packages that it declares elsewhere. Paths are real paths. It is not serialised with the rest.
    #[serde(skip)]
    pub missing_grants: Grants,
}

/// What will become of one script.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ScriptDiagnosis {
    /// Its path in the skill's folder.
    pub path: String,
    /// The worst that its findings come to, apart from the optional ones.
    pub status: ScriptStatus,
    /// What it wants and does not have.
    pub findings: Vec<Finding>,
}

/// Whether a script will run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ScriptStatus {
    /// Nothing was found in its way.
    Runs,
    /// It runs once the user grants something.
    NeedsGrant,
    /// No grant will make it run.
    CannotRun,
}

/// One thing that a script wants and does not have.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of thing it is.
    pub kind: FindingKind,
    /// The name of the package, program, language, host or variable.
    pub name: String,
    /// The cause, for a person.
    pub message: String,
    /// The command-line flag that would supply it, if any would. A word in capitals is for the user to fill in.
    pub flag: Option<String>,
    /// Whether the script can do some of its work without it.
    pub optional: bool,
    /// The grant that would settle it, if the script's text tells all of it. It is not serialised.
    #[serde(skip)]
    pub need: Option<Need>,
}

/// The sorts of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// The kind of file that the script is.
    Language,
    /// A package or a module.
    Package,
    /// A program of the host.
    Program,
    /// A host on the network.
    Host,
    /// An environment variable.
    Variable,
}

impl Finding {
    fn status(&self) -> ScriptStatus {
        match self.flag {
            _ if self.optional => ScriptStatus::Runs,
            Some(_) => ScriptStatus::NeedsGrant,
            None => ScriptStatus::CannotRun,
        }
    }
}

impl ScriptDiagnosis {
    pub(super) fn new(path: String, findings: Vec<Finding>) -> Self {
        Self { path, status: findings.iter().map(Finding::status).max().unwrap_or(ScriptStatus::Runs), findings }
    }
}

impl Diagnosis {
    pub(super) fn add(&mut self, script: ScriptDiagnosis, is_partial: bool) {
        if is_partial {
            self.complete = false;
            self.unread.push(script.path.clone());
        }
        if !is_partial || script.status != ScriptStatus::Runs {
            self.scripts.push(script);
        }
    }

    /// For the model: a line each on what cannot run, needs a grant, is asked for and was not read, where there is any.
    pub(in crate::host) fn notes(&self) -> Vec<String> {
        let lacks_only_programs = |script: &ScriptDiagnosis| {
            let mut obstacles = script.findings.iter().filter(|finding| finding.status() == ScriptStatus::CannotRun);
            script.status == ScriptStatus::CannotRun && obstacles.all(|finding| finding.kind == FindingKind::Program)
        };
        let line = |status: ScriptStatus, for_programs: bool, start: &str| {
            let belongs =
                |script: &&ScriptDiagnosis| script.status == status && lacks_only_programs(script) == for_programs;
            let scripts: Vec<_> = self.scripts.iter().filter(belongs).collect();
            let entries = scripts.iter().map(|script| {
                let findings = script.findings.iter().filter(|finding| finding.status() == status);
                let causes: BTreeSet<_> = findings.map(brief).collect();
                format!("{:.200} ({})", script.path, some_of(causes.into_iter()))
            });
            (!scripts.is_empty()).then(|| format!("{start}: {}.", some_of(entries)).replace('\n', " "))
        };
        let cannot =
            line(ScriptStatus::CannotRun, false, "These scripts cannot run here, and installing things will not help");
        let install =
            line(ScriptStatus::CannotRun, true, "These scripts need a program that the user must install and grant");
        let grant = line(ScriptStatus::NeedsGrant, false, "These scripts need a grant, which only the user can give");
        let unread = (!self.complete).then(|| "Some scripts could not be checked, and may not run here.".into());
        cannot.into_iter().chain(install).chain(grant).chain(self.note_on_request()).chain(unread).collect()
    }

    /// Leaves out packages: each is asked for when a script needs it, and is named with that script.
    fn note_on_request(&self) -> Option<String> {
        let mut flags = Vec::new();
        for need in self.missing_grants.needs() {
            if !matches!(need, Need::Package(_)) {
                flags.extend(need.flag().map(|flag| format!("{flag:.100}").replace(char::is_control, " ")));
            }
        }
        let start = "The skill runs without these grants that it asks for, unless the user gives them";
        (!flags.is_empty()).then(|| format!("{start}: {}.", some_of(flags.into_iter())))
    }
}

fn brief(finding: &Finding) -> String {
    match (&finding.flag, finding.kind) {
        (Some(flag), FindingKind::Package) if finding.need.is_none() => {
            format!("{flag} for {:.60}", finding.name)
        }
        (Some(flag), _) => format!("{flag:.100}"),
        (None, FindingKind::Program) => format!("host program {:.60}", finding.name),
        (None, FindingKind::Language) => format!("language: {:.60}", finding.name),
        (None, _) => format!("{:.60} is not available", finding.name),
    }
}

fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MAX_NAMED);
    let named = items.take(MAX_NAMED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{named} and {more} more") } else { named }
}
