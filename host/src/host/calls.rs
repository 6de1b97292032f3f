//! The third level of disclosure: running a function, a script or a shell command.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use tracing::Instrument;

use super::Session;
use super::audit::{Audit, Invocation};
use super::authority::{Authority, Code};
use crate::Error;
use crate::files::Effects;
use crate::files::{Files, path};
use crate::sandbox::{Call, Ending, Io, Outcome, Process, blocking, unless_cancelled};
use crate::skill::Skill;

impl Session {
    /// Calls one of a skill's typed functions, with an object that holds a value for each parameter.
    pub async fn call(&self, skill: &Skill, function: &str, arguments: Value) -> Result<Outcome, Error> {
        self.call_with(skill, function, arguments, Io::capture()).await
    }

    /// Like [`Session::call`], with a say in the function's stdio.
    pub async fn call_with(&self, skill: &Skill, function: &str, arguments: Value, io: Io) -> Result<Outcome, Error> {
        let prepare = async { Ok((self.authority(skill, Code::Loaded).await?, self.components(skill).await?)) };
        let (authority, components) = unless_cancelled(io.cancel.as_ref(), prepare).await?;
        let (function, compiled) = components.function(skill, function)?;
        let values = function.encode(&arguments)?;
        let invocation = Invocation::new(function.name(), &arguments, &authority.grants);
        let run =
            |call: Arc<Call>, process| async move { compiled.run_function(&call, process, function, &values).await };
        self.run(Some(skill), authority, invocation, vec![function.name().into()], io, run).await
    }

    /// Runs a script or a command component, by its path in the skill's folder.
    pub async fn exec(&self, skill: &Skill, script: &str, args: &[String], io: Io) -> Result<Outcome, Error> {
        let file = skill.dir().join(script).canonicalize().ok();
        let file = file.filter(|file| file.starts_with(skill.dir()) && file.is_file()).ok_or_else(|| {
            let name = Path::new(script).file_name();
            let similar = skill.files().unwrap_or_default().into_iter().find(|it| Path::new(it).file_name() == name);
            let hint = similar.map_or(String::new(), |file| format!("; did you mean {file}?"));
            Error::NotFound(format!("the skill {} has no script {script} in its folder{hint}", skill.name()))
        })?;
        self.launch(Some(skill), script, [&[path::from_host(&file)?], args].concat(), io).await
    }

    /// Runs a bash command with the grants of `skill`, or with those of the session alone.
    pub async fn shell(&self, skill: Option<&Skill>, command: &str, io: Io) -> Result<Outcome, Error> {
        self.launch(skill, "bash", vec!["bash".into(), "-c".into(), command.into()], io).await
    }

    /// Runs the model's file tool `tool` on the workspace, the session's grants and the active skills' folders.
    pub(crate) async fn with_files<T: Send + 'static>(
        &self,
        tool: &str,
        arguments: &Value,
        work: impl FnOnce(&Files) -> Result<T, Error> + Send + 'static,
    ) -> Result<(Result<T, Error>, Effects), Error> {
        let active: Vec<_> = self.active_skills().iter().map(|skill| skill.dir().to_owned()).collect();
        let authority = self.own_authority();
        let view = self.view(None, &authority, &active)?;
        let invocation = Invocation::new(tool, arguments, &authority.grants);
        // The work goes on for a moment if this future is dropped, and keeps its place until it ends.
        let place = self.admit().await?;
        let dry_run = self.join_dry_run(&authority, &invocation).await?;
        let audit = Audit::begin(self, &authority, invocation, dry_run);
        blocking(move || {
            let (_place, _span) = (place, audit.span.clone().entered());
            audit.ledger.budget.clock.start();
            let result = work(&Files::new(view, audit.ledger.clone()));
            let effects = audit.close(result.as_ref().map(|_| &Ending::Exited(0)));
            Ok((result, effects))
        })
        .await
    }

    /// Runs a tool of the model's that needs what a guest has, with the grants of the session alone.
    pub(crate) async fn as_guest<Work: Future<Output = Result<Ending, Error>>>(
        &self,
        tool: &str,
        arguments: &Value,
        work: impl FnOnce(Arc<Call>, Process) -> Work,
    ) -> Result<Outcome, Error> {
        let authority = self.own_authority();
        let invocation = Invocation::new(tool, arguments, &authority.grants);
        self.run(None, authority, invocation, vec![tool.into()], Io::capture(), work).await
    }

    async fn launch(&self, skill: Option<&Skill>, target: &str, args: Vec<String>, io: Io) -> Result<Outcome, Error> {
        let authority = match skill {
            Some(skill) => unless_cancelled(io.cancel.as_ref(), self.authority(skill, Code::OnDisk)).await?,
            None => self.own_authority(),
        };
        let invocation = Invocation::new(target, &json!(args[1..]), &authority.grants);
        let launch =
            |call: Arc<Call>, process| async move { call.launcher.launch(&call, process).await.map(Ending::Exited) };
        self.run(skill, authority, invocation, args, io, launch).await
    }

    /// The one path that every guest takes.
    async fn run<Work: Future<Output = Result<Ending, Error>>>(
        &self,
        skill: Option<&Skill>,
        authority: Authority,
        invocation: Invocation,
        args: Vec<String>,
        io: Io,
        work: impl FnOnce(Arc<Call>, Process) -> Work,
    ) -> Result<Outcome, Error> {
        let session = &self.0;
        let cancel = io.cancel.clone();
        let _place = unless_cancelled(cancel.as_ref(), self.admit()).await?;
        let view = self.view(skill, &authority, &[])?;
        let skill_dir = skill.map(|skill| path::from_host(skill.dir())).transpose()?;
        let dry_run = self.join_dry_run(&authority, &invocation).await?;
        let audit = Audit::begin(self, &authority, invocation, dry_run);
        let call = Arc::new(Call {
            skill: skill.map(|skill| skill.name().into()),
            skill_dir,
            plugin_dir: skill.and_then(|skill| path::from_host(skill.plugin_root()).ok()),
            files: Files::new(view, audit.ledger.clone()),
            grants: authority.grants,
            approvals: authority.approvals,
            budget: audit.ledger.budget.clone(),
            network: session.host.0.network.clone(),
            contacts: audit.contacts.clone(),
            events: session.events.clone(),
            programs: session.host.programs().clone(),
            links: Default::default(),
            launcher: session.runtimes.clone(),
            family: Default::default(),
            time_zone: session.policy.time_zone.clone(),
        });
        let stdio = call.stdio(io);
        let cwd = call.files.workspace().to_owned();
        let process = Process::first(args, call.environment(), cwd, stdio.descriptors.clone());
        // Boxed, as each future around it would hold room for another copy.
        let guests = Box::pin(work(call.clone(), process));
        let ending =
            call.supervise(&stdio, cancel.as_ref(), self.in_turns(guests)).instrument(audit.span.clone()).await;
        let (time, memory) = (call.budget.clock.spent(), call.budget.memory.peak());
        let (ending, effects) = audit.close_aside(ending).await?;
        Ok(Outcome { ending, effects, stdout: stdio.stdout.take(), stderr: stdio.stderr.take(), time, memory })
    }
}
