//! One conversation: its skills, its policy and its scratch space.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::Host;
use super::activation::Components;
use super::authority::SkillState;
use super::clients::Client;
use super::runs::Runs;
use crate::Error;
use crate::event::{Event, Events};
use crate::files::journal::new_id;
use crate::files::preview::DryRun;
use crate::files::{Protection, Scratch, Space};
use crate::languages::{Context, Runtimes};
use crate::policy::{Approvals, Approver, Policy, Prompter};
use crate::skill::roots::PROJECT_ROOTS;
use crate::skill::{Catalog, Skill};

/// Sets up a [`Session`].
#[derive(Clone)]
pub struct SessionBuilder {
    host: Host,
    policy: Policy,
    events: Events,
    approver: Option<Arc<dyn Approver>>,
    scratch: Option<Arc<Scratch>>,
    dry_run: Arc<DryRun>,
}

impl SessionBuilder {
    pub(super) fn new(host: Host, policy: Policy) -> Self {
        Self { host, policy, events: Events::default(), approver: None, scratch: None, dry_run: Arc::default() }
    }

    /// Adds a listener. It is called on the thread that does the work, so it should return quickly.
    pub fn on_event(mut self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.events.listen(listener);
        self
    }

    /// Sets who is asked when a skill wants more than it was granted. Default: nobody, so it is refused.
    pub fn approver(mut self, approver: impl Approver + 'static) -> Self {
        self.approver = Some(Arc::new(approver));
        self
    }

    /// Shares `/tmp` and `$HOME` with the sessions of any process that name the same conversation and workspace.
    #[doc(hidden)]
    pub fn conversation(mut self, id: &str) -> Self {
        let workspace = crate::storage::real_path(&self.policy.workspace);
        self.scratch = Some(Arc::new(Scratch::lasting(self.host.state_dir(), &workspace, id)));
        self
    }

    /// Gives it the private folders and the kept results in `space`.
    #[cfg(feature = "mcp")]
    pub(crate) fn in_space(self, space: Space) -> Self {
        Self { scratch: Some(Arc::new(Scratch::of_client(space))), ..self }
    }

    /// Builds a session that takes over from `earlier`, with its private folders and its active skills as they are now.
    #[cfg(feature = "mcp")]
    pub(crate) fn succeed(self, earlier: &Session) -> Result<Session, Error> {
        let session =
            Self { scratch: Some(earlier.0.scratch.clone()), dry_run: earlier.0.dry_run.clone(), ..self }.build()?;
        let active = earlier.active_skills().into_iter();
        *session.0.active.lock() = active.filter_map(|skill| session.catalog().get(skill.name()).cloned()).collect();
        Ok(session)
    }

    /// Discovers the skills that this session will have, and checks the policy.
    pub fn build(self) -> Result<Session, Error> {
        let Self { host, mut policy, events, approver, scratch, dry_run } = self;
        policy.workspace = policy.workspace.canonicalize().ok().filter(|path| path.is_dir()).ok_or_else(|| {
            Error::Invalid(format!("the workspace {} is not a folder; create it first", policy.workspace.display()))
        })?;
        let prompter = Arc::new(Prompter { approver, store: host.0.grants.clone(), turn: Default::default() });
        let context = Context::new(host.shared().clone(), policy.offline);
        let client = host.client(&policy);
        let of_client = |client: &Arc<Client>| Arc::new(Scratch::of_client(Space::new(client.home.clone(), new_id())));
        let scratch = scratch.or_else(|| client.as_ref().map(of_client));
        let session = Session(Arc::new(Inner {
            client,
            catalog: host.discover(),
            runtimes: Arc::new(Runtimes::new(context)),
            host,
            policy,
            events,
            approvals: Arc::new(Approvals::new(prompter.clone(), None)),
            prompter,
            skill_states: Mutex::default(),
            runs: Runs::default(),
            dry_run,
            protection: OnceLock::new(),
            scratch: scratch.unwrap_or_default(),
            components: Mutex::default(),
            active: Mutex::default(),
        }));
        session.view(None, &session.own_authority(), &[])?;
        Ok(session)
    }
}

/// One conversation. Clones share it, and its private `/tmp` and `$HOME` are deleted with the last clone.
///
/// Its catalog is fixed when it is built. Dropping the future of a call cancels that call.
#[derive(Clone)]
pub struct Session(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub host: Host,
    pub policy: Policy,
    pub client: Option<Arc<Client>>,
    pub events: Events,
    pub prompter: Arc<Prompter>,
    /// For commands outside any skill.
    pub approvals: Arc<Approvals>,
    /// By skill folder.
    pub skill_states: Mutex<HashMap<PathBuf, Arc<SkillState>>>,
    pub runs: Runs,
    pub dry_run: Arc<DryRun>,
    pub runtimes: Arc<Runtimes>,
    pub scratch: Arc<Scratch>,
    /// By skill folder.
    pub components: Mutex<HashMap<PathBuf, Arc<OnceCell<Arc<Components>>>>>,
    /// In order of their latest activation.
    pub active: Mutex<Vec<Skill>>,
    catalog: Catalog,
    protection: OnceLock<Arc<Protection>>,
}

impl Session {
    /// The skills that were there when the session began.
    pub fn catalog(&self) -> &Catalog {
        &self.0.catalog
    }

    /// The skill with this name in the catalog, or else the skill in this folder.
    ///
    /// A folder can be anywhere, so look up what a model or a remote user names in [`Session::catalog`] instead.
    pub fn skill(&self, name_or_folder: &str) -> Result<Skill, Error> {
        let catalog = self.catalog();
        if let Some(skill) = catalog.get(name_or_folder) {
            return Ok(skill.clone());
        }
        if Path::new(name_or_folder).is_dir() {
            return Ok(Skill::open(Path::new(name_or_folder))?);
        }
        let hint = match &catalog.similar_names(name_or_folder)[..] {
            [] => "`wasm-skill list` shows the skills that were found, and why any was skipped".to_owned(),
            names => format!("did you mean {}?", names.join(" or ")),
        };
        Err(Error::NotFound(format!("there is no skill or folder called {name_or_folder}; {hint}")))
    }

    /// The workspace's real path.
    pub fn workspace(&self) -> &Path {
        &self.0.policy.workspace
    }

    /// Whether it was given a [conversation](SessionBuilder::conversation).
    #[doc(hidden)]
    pub fn is_part_of_conversation(&self) -> bool {
        self.0.scratch.is_lasting()
    }

    /// The active skills, with the one that was activated last at the end.
    pub fn active_skills(&self) -> Vec<Skill> {
        self.0.active.lock().clone()
    }

    /// Where a client's conversation keeps its files.
    pub(crate) fn space(&self) -> Option<Arc<Space>> {
        self.0.scratch.space.clone()
    }

    /// Takes on the active skills that another replica has left, the latest last.
    #[cfg(feature = "mcp")]
    pub(crate) fn set_active(&self, names: &[String]) {
        *self.0.active.lock() = names.iter().filter_map(|name| self.catalog().get(name).cloned()).collect();
    }

    pub(crate) fn host(&self) -> &Host {
        &self.0.host
    }

    /// Skill roots and folders are protected because a later run would load what a guest put there.
    pub(super) fn protection(&self) -> Arc<Protection> {
        let protect = || {
            let (host, workspace) = (&self.0.host.0, self.workspace());
            let mut roots = self.0.host.1.to_vec();
            roots.extend(
                PROJECT_ROOTS.map(|it| workspace.join(it)).into_iter().filter(|it| !self.0.host.1.contains(it)),
            );
            Arc::new(Protection::new(workspace, &host.own_dirs, &roots, self.catalog().skills().iter().map(Skill::dir)))
        };
        self.0.protection.get_or_init(protect).clone()
    }
}
