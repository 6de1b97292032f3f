//! Running the cases in a skill's `tests/cases.toml`.

mod cases;
mod compare;
mod step;

use std::collections::VecDeque;
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use serde::Serialize;

use self::cases::Case;
use super::temporary_folder;
use crate::Error;
use crate::event::{Event, Events};
use crate::host::{Host, Session};
use crate::policy::{Grants, Policy};
use crate::sandbox::blocking;
use crate::skill::Skill;
use crate::storage::TempFolder;

/// Where guests find the scratch workspace, so that a path in their output is the same on every run.
const WORKSPACE: &str = "/workspace";

/// The cases of a skill that are still to run. Each runs in the sandbox, in an empty workspace of its own.
pub struct Tests {
    host: Host,
    skill: Skill,
    folder: Arc<Dir>,
    cases: VecDeque<Case>,
    policy: Policy,
    events: Events,
}

/// How one case went. Its text comes from the skill, and is untrusted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseReport {
    /// The case's name.
    pub name: String,
    /// Which step failed, from 1, if the case has several. Later ones did not run.
    pub failed_step: Option<usize>,
    /// A paragraph for each way in which the step differed from what it expects.
    pub differences: Vec<String>,
}

impl CaseReport {
    /// Whether all was as expected.
    pub fn passed(&self) -> bool {
        self.differences.is_empty()
    }
}

/// Where one case runs.
struct Bench {
    session: Session,
    workspace: Dir,
    _folder: TempFolder,
}

impl Tests {
    /// Reads the skill's `tests/cases.toml`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is absent or malformed or has no case, and [`Error::Io`] if the folder is gone.
    pub async fn load(host: &Host, skill: &Skill) -> Result<Self, Error> {
        let (host, skill) = (host.clone(), skill.clone());
        blocking(move || {
            let folder = Dir::open_ambient_dir(skill.dir(), ambient_authority());
            let folder = Arc::new(folder.map_err(Error::io(format_args!("open {}", skill.dir().display())))?);
            let cases = VecDeque::from(cases::load(&folder).map_err(|fault| invalid(&skill, &fault))?);
            if cases.is_empty() {
                return Err(invalid(&skill, "it has no [[case]]"));
            }
            Ok(Self { host, skill, folder, cases, policy: Policy::new(WORKSPACE), events: Events::default() })
        })
        .await
    }

    /// Keeps only the cases whose names contain `text`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is none.
    pub fn only(mut self, text: &str) -> Result<Self, Error> {
        self.cases.retain(|case| case.name.contains(text));
        if self.cases.is_empty() {
            return Err(invalid(&self.skill, &format!("no case's name contains {text:?}")));
        }
        Ok(self)
    }

    /// Runs the cases under all of `policy` but its workspace. Default: no grants, as a case cannot give any.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.policy = policy;
        self
    }

    /// Adds a listener to each case's session.
    pub fn on_event(mut self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.events.listen(listener);
        self
    }

    /// Runs all the cases, in order.
    ///
    /// # Errors
    /// As for [`Tests::run_next`].
    pub async fn run(mut self) -> Result<Vec<CaseReport>, Error> {
        let mut reports = Vec::new();
        while let Some(report) = self.run_next().await? {
            reports.push(report);
        }
        Ok(reports)
    }

    /// Runs the next case, if one is left. Dropping the future cancels it, and it stays the next.
    ///
    /// # Errors
    /// A case that fails is no error. [`Error::Invalid`] or [`Error::Refused`] if the policy cannot be met, and
    /// [`Error::Host`] or [`Error::Io`] if the host fails, and [`Error::Program`] if an installer does.
    pub async fn run_next(&mut self) -> Result<Option<CaseReport>, Error> {
        let Some(case) = self.cases.front() else { return Ok(None) };
        let bench = Arc::new(self.bench(case).await?);
        let mut report = CaseReport { name: case.name.clone(), failed_step: None, differences: Vec::new() };
        for (number, step) in (1..).zip(case.steps()) {
            report.differences = self.step(&bench, step).await?;
            if !report.passed() {
                report.failed_step = (!case.then.is_empty()).then_some(number);
                break;
            }
        }
        // Deleting a full workspace takes time.
        blocking(move || {
            drop(bench);
            Ok(())
        })
        .await?;
        self.cases.pop_front();
        Ok(Some(report))
    }

    async fn bench(&self, case: &Case) -> Result<Bench, Error> {
        let mut policy = self.policy.clone().workspace_at(WORKSPACE);
        // The caller's variables win over the case's.
        let env = case.env.iter().fold(Grants::new(), |grants, (name, value)| grants.env(name, value));
        let granted = std::mem::replace(&mut policy.grants, env);
        policy = policy.grant(granted);
        policy.read_only |= case.read_only;
        let (host, events) = (self.host.clone(), self.events.clone());
        blocking(move || {
            let folder = temporary_folder()?;
            let workspace = Dir::open_ambient_dir(folder.path(), ambient_authority());
            let workspace = workspace.map_err(Error::io("open a temporary folder"))?;
            policy.workspace = folder.path().into();
            let session = host.session(policy).on_event(move |event| events.emit(event)).build()?;
            Ok(Bench { session, workspace, _folder: folder })
        })
        .await
    }

    /// How the step differs from what it expects.
    async fn step(&self, bench: &Arc<Bench>, step: &Case) -> Result<Vec<String>, Error> {
        let (shared, owned, folder) = (bench.clone(), step.clone(), self.folder.clone());
        let unready = blocking(move || Ok(step::prepare(&owned, &shared.workspace, &folder))).await?;
        if !unready.is_empty() {
            return Ok(unready);
        }
        let observed = step::run(&bench.session, &self.skill, step).await?;
        let (bench, expect, folder) = (bench.clone(), step.expect.clone(), self.folder.clone());
        blocking(move || Ok(compare::differences(&expect, &observed, &bench.workspace, &folder))).await
    }
}

fn invalid(skill: &Skill, fault: &str) -> Error {
    Error::Invalid(format!("{}: {fault}", skill.dir().join(cases::FILE).display()))
}
