//! One call: a guest and all the children that it starts, under one set of grants and limits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::process::{Family, Process};
use super::stdio::{Io, Stdio};
use super::{Cancel, Ending, unless_cancelled};
use crate::Error;
use crate::event::Events;
use crate::files::{DATA_VARIABLES, Files, HOME};
use crate::net::Contacts;
use crate::net::{Caller, Network};
use crate::policy::Budget;
use crate::policy::Stop;
use crate::policy::{Approvals, Grants, Limits, Refusal};
use crate::programs::{Finder, Programs};
use crate::skill::Links;

/// How long a stopped call's last output may take to reach its reader.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// Finds and starts the programs that guests ask for.
#[async_trait::async_trait]
pub(crate) trait Launcher: Send + Sync {
    /// Runs `process.args[0]` to its end. [`Error::Stopped`] ends the whole call; other errors go to the parent.
    async fn launch(&self, call: &Arc<Call>, process: Process) -> Result<u8, Error>;

    /// Whether `process` names a command that no guest has, or a native program's file. None of it can have run then.
    fn is_foreign(&self, call: &Call, process: &Process) -> bool;

    /// A path under which `launch` finds the command `name`.
    fn which(&self, call: &Call, name: &str) -> Option<String>;

    /// Whether a package that `process` may use has the command `name`.
    async fn is_package_command(&self, call: &Call, process: &Process, name: &str) -> bool;

    /// Answers a request that one of the host's own interpreters made. A script can forge one.
    async fn answer(&self, call: &Arc<Call>, topic: &str, payload: Vec<u8>) -> Result<Vec<u8>, Error>;
}

/// What all guests of one call share.
pub(crate) struct Call {
    /// The skill's name.
    pub skill: Option<String>,
    /// The skill's folder, as guests see it.
    pub skill_dir: Option<String>,
    /// The folder of the plugin that the skill came in, likewise.
    pub plugin_dir: Option<String>,
    pub grants: Grants,
    /// Asks the user for more, and knows what they have allowed since the call began.
    pub approvals: Arc<Approvals>,
    pub budget: Arc<Budget>,
    pub files: Files,
    pub network: Arc<Network>,
    pub contacts: Arc<Contacts>,
    pub events: Events,
    pub programs: Arc<Programs>,
    /// The links that leave the skill's folder, once something has needed to know.
    pub links: OnceLock<Links>,
    pub launcher: Arc<dyn Launcher>,
    pub family: Family,
    /// What guests get as `TZ`.
    pub time_zone: Option<String>,
}

impl Call {
    /// A call for the host's own work. It has no grants, and knows nothing of this one.
    pub fn bare(&self, limits: Limits, launcher: Arc<dyn Launcher>) -> Self {
        let budget = Arc::new(Budget::new(limits));
        Self {
            skill: None,
            skill_dir: None,
            plugin_dir: None,
            grants: Grants::default(),
            approvals: Arc::new(self.approvals.unattended()),
            files: self.files.bare(budget.clone()),
            budget,
            network: self.network.clone(),
            contacts: Arc::default(),
            events: Events::default(),
            programs: self.programs.clone(),
            links: OnceLock::new(),
            launcher,
            family: Family::default(),
            time_zone: None,
        }
    }

    pub fn as_caller(&self) -> Caller<'_> {
        Caller { grants: &self.grants, network: &self.network, ledger: &self.files.ledger, contacts: &self.contacts }
    }

    pub fn stdio(&self, io: Io) -> Stdio {
        io.open(&self.budget)
    }

    /// What a first guest finds in its environment. Nothing of the host's is there unless it was granted.
    pub fn environment(&self) -> Vec<(String, String)> {
        let usual = [
            ("CLAUDE_PROJECT_DIR", self.files.workspace()),
            ("HOME", HOME),
            ("LANG", "C.UTF-8"),
            ("PATH", "/usr/bin:/bin"),
            ("PWD", self.files.workspace()),
            ("TMPDIR", "/tmp"),
            ("USER", "wasm-skill"),
        ];
        let own = self.skill_dir.as_deref().map(|folder| ("CLAUDE_SKILL_DIR", folder));
        let plugin = self.plugin_dir.as_deref().map(|folder| ("CLAUDE_PLUGIN_ROOT", folder));
        let own = own.into_iter().chain(plugin).chain(DATA_VARIABLES.into_iter().filter(|_| self.skill_dir.is_some()));
        let zone = self.time_zone.as_deref().map(|zone| ("TZ", zone));
        let mut env: BTreeMap<String, String> =
            usual.into_iter().chain(own).chain(zone).map(|(k, v)| (k.into(), v.into())).collect();
        env.extend(self.grants.variables());
        env.into_iter().collect()
    }

    /// With what the user has allowed since the call began.
    pub fn present_grants(&self) -> Grants {
        let mut grants = self.grants.clone();
        grants.extend(self.approvals.allowed());
        grants
    }

    /// The real paths whose content this call's guests or its skill's author choose. The workspace counts in any mode.
    pub fn untrusted_roots(&self) -> Vec<PathBuf> {
        let mut roots = self.files.writable_roots();
        roots.push(self.files.ledger.label.workspace.clone());
        roots.extend(self.skill_dir.as_deref().and_then(|folder| self.files.host_path(folder)));
        roots
    }

    pub fn finder(&self) -> Finder {
        self.programs.finder(self.untrusted_roots())
    }

    /// Notes a refusal for the user and the model, and gives it back as an error.
    pub fn refuse(&self, refusal: Refusal) -> Error {
        self.files.ledger.note(&refusal, false);
        refusal.into()
    }

    /// Drives `work` and its children, which write to `stdio`, until they end, the time is up or it is cancelled.
    pub async fn supervise(
        &self,
        stdio: &Stdio,
        cancel: Option<&Cancel>,
        work: impl Future<Output = Result<Ending, Error>>,
    ) -> Result<Ending, Error> {
        let drained = || async {
            stdio.stdout.drained().await;
            stdio.stderr.drained().await;
        };
        let finished = async {
            let first = async {
                let ending = work.await;
                stdio.descriptors.close_all();
                ending
            };
            let ending = self.family.raise(first).await;
            drained().await;
            ending
        };
        let result = tokio::select! {
            biased;
            result = unless_cancelled(cancel, finished) => result,
            stop = self.budget.clock.expired() => Err(stop.into()),
        };
        let ending = match result {
            Err(Error::Stopped(stop)) => Ending::Stopped(stop),
            other => other?,
        };
        if matches!(ending, Ending::Stopped(Stop::Time(_) | Stop::Cancelled)) {
            let _ = tokio::time::timeout(LAST_OUTPUT, drained()).await;
        }
        Ok(ending)
    }
}
