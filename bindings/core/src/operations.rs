//! All that a binding can ask for.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_skill::project::Plan;
use wasm_skill::{Ending, Error, Host, Io, Outcome, Session, Skill, Stop, ToolDefinition, Tools};

use crate::caller::{AskingApprover, AskingTool, Audience, Caller};
use crate::failure::{Failure, Result};
use crate::grants::GrantSettings;
use crate::objects::{Subject, keep};
use crate::settings::{HostSettings, InstallSettings, SessionSettings};
use crate::views::{self, each};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub enum Operation {
    Host(HostSettings),

    // Of a host.
    Session(Box<SessionSettings>),
    PlanInstall(InstallSettings),
    Install(InstallSettings),

    // Of a plan.
    Commit {},

    // Of a session.
    Catalog {},
    Activate { skill: String, arguments: Option<String> },
    Call { skill: String, function: String, arguments: Value },
    Exec { skill: String, script: String, args: Vec<String>, stdin: Option<String> },
    Shell { skill: Option<String>, command: String, stdin: Option<String> },
    MissingGrants { skill: String },
    Grant { skill: String, grants: Box<GrantSettings> },
    Revoke { skill: String },
    BeginRun { action: String },
    Checkpoints {},
    Changes { id: Option<String> },
    Apply { id: Option<String> },
    Undo { id: Option<String>, force: Option<bool> },
    Redo { id: Option<String>, force: Option<bool> },
    Tools { custom: Vec<CustomTool> },

    // Of a tool set.
    CallTool { name: String, arguments: Value },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CustomTool {
    name: String,
    description: String,
    input_schema: Value,
    #[serde(default)]
    read_only: bool,
}

struct Conversation {
    host: Host,
    session: Session,
    /// None without a listener.
    audience: Option<Arc<Audience>>,
}

struct ToolSet(Tools, Option<Arc<Audience>>);

pub async fn run(subject: Subject, operation: Operation, caller: Arc<Caller>) -> Result {
    match operation {
        Operation::Host(settings) => Ok(keep(settings.build()?)?.into()),
        Operation::Session(settings) => tokio::task::block_in_place(|| open_session(subject.get()?, *settings)),
        Operation::PlanInstall(settings) => {
            let plan = plan(subject.get()?, settings, &caller).await?;
            let skills = each(plan.skills(), views::planned_skill);
            Ok(json!({"skills": skills, "handle": keep(Mutex::new(Some(plan)))?}))
        }
        Operation::Install(settings) => Ok(plan(subject.get()?, settings, &caller).await?.commit().await?.names.into()),
        Operation::Commit {} => {
            let plan = subject.get::<Mutex<Option<Plan>>>()?.lock().take();
            let plan = plan.ok_or_else(|| Failure::invalid("this plan has been used; make a new one"))?;
            Ok(plan.commit().await?.names.into())
        }
        Operation::CallTool { name, arguments } => {
            let ToolSet(tools, audience) = subject.get()?;
            audience.iter().for_each(|audience| audience.join(&caller));
            Ok(views::tool_output(&caller.unless_cancelled(tools.call(&name, arguments)).await?))
        }
        other => subject.get::<Conversation>()?.run(other, &caller).await,
    }
}

fn open_session(host: &Host, settings: SessionSettings) -> Result {
    let (audience, has_approver) = (settings.has_listener.then(Arc::<Audience>::default), settings.has_approver);
    let mut builder = host.session(settings.policy()?);
    if let Some(audience) = audience.clone() {
        builder = builder.on_event(move |event| audience.tell(event));
    }
    if has_approver {
        builder = builder.approver(AskingApprover);
    }
    let session = builder.build()?;
    let workspace = views::path(session.workspace());
    Ok(json!({"workspace": workspace, "handle": keep(Conversation { host: host.clone(), session, audience })?}))
}

async fn plan(host: &Host, settings: InstallSettings, caller: &Arc<Caller>) -> Result<Plan> {
    let ((project, source), listener) = (settings.build(host)?, caller.clone());
    let project = project.on_event(move |event| listener.tell(event));
    Ok(caller.unless_cancelled(project.add(source)).await??)
}

impl Conversation {
    async fn run(&self, operation: Operation, caller: &Arc<Caller>) -> Result {
        self.audience.iter().for_each(|audience| audience.join(caller));
        let session = &self.session;
        match operation {
            Operation::Catalog {} => Ok(views::catalog(session.catalog())),
            Operation::Activate { skill, arguments } => {
                let activation = session.activate_with(self.skill(&skill)?, arguments.as_deref().unwrap_or_default());
                Ok(views::activation(&caller.unless_cancelled(activation).await??))
            }
            Operation::Call { skill, function, arguments } => {
                ended(session.call_with(self.skill(&skill)?, &function, arguments, io(None, caller)?).await?)
            }
            Operation::Exec { skill, script, args, stdin } => {
                ended(session.exec(self.skill(&skill)?, &script, &args, io(stdin, caller)?).await?)
            }
            Operation::Shell { skill, command, stdin } => {
                let skill = skill.map(|name| self.skill(&name)).transpose()?;
                ended(session.shell(skill, &command, io(stdin, caller)?).await?)
            }
            Operation::MissingGrants { skill } => {
                let diagnosis = caller.unless_cancelled(session.diagnose(self.skill(&skill)?)).await??;
                Ok(each(&diagnosis.missing_grants.needs(), crate::grants::view))
            }
            Operation::Grant { grants, .. } if grants.has_secret_value() => {
                Err(Failure::invalid("a secret's value is never stored; give it in the session's grants"))
            }
            Operation::Grant { skill, grants } => {
                session.grant(self.skill(&skill)?, grants.build()?).await?;
                Ok(Value::Null)
            }
            Operation::Revoke { skill } => Ok(self.host.revoke(self.skill(&skill)?.dir())?.into()),
            Operation::BeginRun { action } => {
                let run = session.begin_run(&action);
                Ok(json!({"id": run.id(), "handle": keep(run)?}))
            }
            Operation::Checkpoints {} => Ok(each(&session.checkpoints().await?, views::checkpoint)),
            Operation::Changes { id } => Ok(each(&session.changes(id.as_deref()).await?.diffs, views::diff)),
            Operation::Apply { id } => Ok(views::applied(&session.apply(id.as_deref()).await?)),
            Operation::Undo { id, force } => {
                Ok(views::undone(&session.undo(id.as_deref(), force == Some(true)).await?))
            }
            Operation::Redo { id, force } => {
                Ok(views::undone(&session.redo(id.as_deref(), force == Some(true)).await?))
            }
            Operation::Tools { custom } => self.tools(custom),
            _ => Err(Failure::invalid("that is not something that a session does")),
        }
    }

    /// Never a folder, as the name may be a model's or a remote user's.
    fn skill(&self, name: &str) -> Result<&Skill> {
        let catalog = self.session.catalog();
        catalog.get(name).ok_or_else(|| {
            let hint = match catalog.search(name, 1).first() {
                Some(similar) => format!("did you mean {}?", similar.name()),
                None => "the catalog lists those that were there when the session began".into(),
            };
            Error::NotFound(format!("there is no skill called {name:?}; {hint}")).into()
        })
    }

    fn tools(&self, custom: Vec<CustomTool>) -> Result {
        let mut tools = Tools::new(self.session.clone());
        for CustomTool { name, description, input_schema, read_only } in custom {
            let mut definition = ToolDefinition::new(name, description, input_schema);
            definition.read_only = read_only;
            tools = tools.with_tool(AskingTool(definition)).map_err(Failure::invalid)?;
        }
        let mut view = views::tools(&tools);
        view["handle"] = keep(ToolSet(tools, self.audience.clone()))?.into();
        Ok(view)
    }
}

fn io(stdin: Option<String>, caller: &Caller) -> Result<Io> {
    let stdin = BASE64_STANDARD.decode(stdin.unwrap_or_default()).map_err(Failure::invalid)?;
    Ok(Io::capture().stdin(stdin).cancel_with(&caller.calls))
}

/// Each language has its own way to report a cancellation, and it is never a result.
fn ended(outcome: Outcome) -> Result {
    match outcome.ending {
        Ending::Stopped(Stop::Cancelled) => Err(Failure::cancelled()),
        _ => Ok(views::outcome(outcome)),
    }
}
