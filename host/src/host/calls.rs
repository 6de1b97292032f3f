//! The third level of disclosure: running a function, a script or a shell command.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::Session;
use crate::Error;
use crate::policy::Grants;
use crate::sandbox::files::{Files, HOME, Layout, Ledger, View, path};
use crate::sandbox::{Budget, Call, Contacts, Effects, Ending, Io, Outcome, Process, blocking};
use crate::skill::Skill;

impl Session {
    /// Calls one of a skill's typed functions, with an object that holds a value for each parameter.
    pub async fn call(&self, skill: &Skill, function: &str, arguments: Value) -> Result<Outcome, Error> {
        self.call_with(skill, function, arguments, Io::capture()).await
    }

    /// Like [`Session::call`], with a say in the function's stdio.
    pub async fn call_with(&self, skill: &Skill, function: &str, arguments: Value, io: Io) -> Result<Outcome, Error> {
        let components = self.components(skill).await?;
        let (function, compiled) = components.function(skill, function)?;
        let values = function.encode(&arguments)?;
        let run =
            |call: Arc<Call>, process| async move { compiled.run_function(&call, process, function, &values).await };
        self.run(Some(skill), vec![function.name().into()], io, run).await
    }

    /// Runs a script or a command component, by its path in the skill's folder.
    pub async fn exec(&self, skill: &Skill, script: &str, args: &[String], io: Io) -> Result<Outcome, Error> {
        let file = skill.dir().join(script).canonicalize().ok();
        let file = file.filter(|file| file.starts_with(skill.dir()) && file.is_file()).ok_or_else(|| {
            Error::NotFound(format!("the skill {} has no script {script} in its folder", skill.name()))
        })?;
        self.launch(Some(skill), [&[path::from_host(&file)?], args].concat(), io).await
    }

    /// Runs a bash command with the grants of `skill`, or with those of the session alone.
    pub async fn shell(&self, skill: Option<&Skill>, command: &str, io: Io) -> Result<Outcome, Error> {
        self.launch(skill, vec!["bash".into(), "-c".into(), command.into()], io).await
    }

    /// Runs the model's file tool `tool` on the workspace, the session's grants and the active skills' folders.
    pub(crate) async fn with_files<T: Send + 'static>(
        &self,
        _tool: &str,
        work: impl FnOnce(&Files) -> Result<T, Error> + Send + 'static,
    ) -> Result<(Result<T, Error>, Effects), Error> {
        let active: Vec<_> = self.active_skills().iter().map(|skill| skill.dir().to_owned()).collect();
        let budget = Arc::new(Budget::new(self.0.policy.limits));
        let files = Files::new(self.view(None, &self.0.policy.grants, &active)?, Ledger::new(budget.clone()));
        blocking(move || {
            budget.clock.start();
            let result = work(&files);
            let effects = files.ledger.close(result.is_ok());
            Ok((result, effects))
        })
        .await
    }

    async fn launch(&self, skill: Option<&Skill>, args: Vec<String>, io: Io) -> Result<Outcome, Error> {
        let launch =
            |call: Arc<Call>, process| async move { call.launcher.launch(&call, process).await.map(Ending::Exited) };
        self.run(skill, args, io, launch).await
    }

    /// The one path that every guest takes, and the model's `fetch` tool too.
    pub(crate) async fn run<Work: Future<Output = Result<Ending, Error>>>(
        &self,
        skill: Option<&Skill>,
        args: Vec<String>,
        io: Io,
        work: impl FnOnce(Arc<Call>, Process) -> Work,
    ) -> Result<Outcome, Error> {
        let session = &self.0;
        let mut grants = session.policy.grants.clone();
        grants.extend(session.consent.allowed(skill.map(Skill::name)));
        let _turn = session.host.0.calls.acquire().await;
        let budget = Arc::new(Budget::new(session.policy.limits));
        let call = Arc::new(Call {
            skill: skill.map(|skill| skill.name().into()),
            skill_dir: skill.map(|skill| path::from_host(skill.dir())).transpose()?,
            files: Files::new(self.view(skill, &grants, &[])?, Ledger::new(budget.clone())),
            grants,
            budget,
            network: session.host.0.network.clone(),
            contacts: Contacts::default(),
            events: session.events.clone(),
            launcher: session.runtimes.clone(),
        });
        let stdio = call.stdio(io);
        let cwd = call.files.workspace().to_owned();
        let process = Process { args, env: environment(&call), cwd, stdio: stdio.clone(), depth: 0 };
        call.supervise(&stdio, work(call.clone(), process)).await
    }

    pub(super) fn view(
        &self,
        skill: Option<&Skill>,
        grants: &Grants,
        other_folders: &[PathBuf],
    ) -> Result<View, Error> {
        View::new(Layout {
            policy: &self.0.policy,
            grants,
            own_folder: skill.map(Skill::dir),
            other_folders,
            protection: self.protection(),
            scratch: self.0.scratch.clone(),
        })
    }
}

/// What a first guest finds in its environment. Nothing of the host's is there unless it was granted.
fn environment(call: &Call) -> Vec<(String, String)> {
    let usual = [
        ("CLAUDE_PROJECT_DIR", call.files.workspace()),
        ("HOME", HOME),
        ("LANG", "C.UTF-8"),
        ("PATH", "/usr/bin:/bin"),
        ("PWD", call.files.workspace()),
        ("TMPDIR", "/tmp"),
        ("USER", "wasm-skill"),
    ];
    let own = call.skill_dir.as_deref().map(|folder| ("CLAUDE_SKILL_DIR", folder));
    let mut env: BTreeMap<String, String> = usual.into_iter().chain(own).map(|(k, v)| (k.into(), v.into())).collect();
    env.extend(call.grants.variables());
    env.into_iter().collect()
}
