//! What guests may reach and how much they may use. Nothing here touches Wasm.

mod account;
mod approval;
mod budget;
mod flags;
mod grants;
mod hosts;
mod limit_changes;
mod limits;
mod need;
mod packages;
mod places;
pub(crate) mod protected;
mod refusal;
mod request;
mod secrets;
mod shared;
mod shares;
mod stop;
mod store;
mod turns;

use std::path::{Path, PathBuf};

pub(crate) use account::{Account, Commons};
pub use approval::{ApprovalRequest, Approver, Decision};
pub(crate) use approval::{Approvals, Prompter, SkillIdentity};
pub(crate) use budget::{Budget, Meter, Share};
pub(crate) use flags::{Remedy, flag, flags, grant_command};
pub use grants::Grants;
pub(crate) use hosts::Endpoint;
pub use hosts::HostPattern;
pub(crate) use limit_changes::LimitChanges;
pub use limits::Limits;
pub use need::Need;
pub(crate) use packages::PackageGrants;
pub use packages::{Ecosystem, PackageGrant};
pub(crate) use places::{Place, Places};
pub use refusal::Refusal;
pub(crate) use refusal::needs_of;
pub(crate) use request::Request;
pub use request::validate;
pub use secrets::SecretGrant;
pub(crate) use secrets::SecretValue;
pub use shared::SharedGrant;
pub use shares::{Load, Shares};
pub use stop::Stop;
pub(crate) use store::GrantStore;
pub use store::StoredGrant;

use crate::Error;

/// How far a guest may go with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    None,
    Read,
    Write,
}

/// The rules of one session. By default guests get the workspace, a private `/tmp` and `$HOME`, and nothing else.
#[derive(Clone, Debug)]
pub struct Policy {
    pub(crate) workspace: PathBuf,
    pub(crate) workspace_shown_at: Option<String>,
    pub(crate) read_only: bool,
    pub(crate) dry_run: bool,
    pub(crate) offline: bool,
    pub(crate) time_zone: Option<String>,
    pub(crate) data_owner: Option<String>,
    pub(crate) client: Option<String>,
    pub(crate) service: Service,
    pub(crate) grants: Grants,
    pub(crate) limits: Limits,
}

/// What the HTTP server says of the sessions that it makes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Service {
    pub is_server: bool,
    /// Other processes serve the same conversations.
    pub is_replica: bool,
    /// There is nobody to be fair to, so only its kept results are bounded.
    pub has_one_client: bool,
}

impl Policy {
    /// Lets guests read and write `workspace`, which is also their working directory.
    pub fn new(workspace: impl Into<PathBuf>) -> Self {
        Self {
            workspace: workspace.into(),
            workspace_shown_at: None,
            read_only: false,
            dry_run: false,
            offline: false,
            time_zone: None,
            data_owner: None,
            client: None,
            service: Service::default(),
            grants: Grants::default(),
            limits: Limits::default(),
        }
    }

    /// Like [`Policy::new`] for a folder that nobody named as the workspace, such as the working directory.
    /// Refuses the home folder and every folder above it.
    pub fn implied(workspace: impl AsRef<Path>) -> Result<Self, Error> {
        let named = workspace.as_ref();
        let folder = named.canonicalize().map_err(Error::io(format_args!("open the workspace {}", named.display())))?;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        if folder.parent().is_none() || home.is_some_and(|home| home.starts_with(&folder)) {
            let action = format!("use {} as the workspace", folder.display());
            let reason = "a skill would get the whole home folder, so work in a project's folder instead";
            // Naming the workspace is no grant, so it has a flag and no need.
            let flag = Some(flag("--workspace", folder.display()));
            return Err(Refusal { flag, ..Refusal::new(action, reason, None) }.into());
        }
        Ok(Self::new(folder))
    }

    /// Shows the workspace to guests and the model at this absolute path. Default: its real path.
    pub fn workspace_at(mut self, guest_path: impl Into<String>) -> Self {
        self.workspace_shown_at = Some(guest_path.into());
        self
    }

    /// Makes the workspace read-only. Default: writable.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.read_only = read_only;
        self
    }

    /// Makes the session's calls one dry run. They see their own changes, and the real files stay as they are until
    /// [`Session::apply`](crate::Session::apply). Requests and host programs are refused. Default: off.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.dry_run = dry_run;
        self
    }

    /// Forbids downloading runtimes and packages. Default: allowed.
    pub fn offline(mut self, offline: bool) -> Self {
        self.offline = offline;
        self
    }

    /// Gives scripts a time zone, such as `Asia/Tokyo`, as their `TZ`. Default: UTC.
    pub fn time_zone(mut self, name: impl Into<String>) -> Self {
        self.time_zone = Some(name.into());
        self
    }

    /// Gives scripts the time zone of this process, if it has one that they can be told.
    pub fn local_time_zone(self) -> Self {
        let named = jiff::tz::TimeZone::try_system().ok().and_then(|zone| zone.iana_name().map(str::to_owned));
        let spelled_out = || std::env::var("TZ").ok().filter(|rule| jiff::tz::TimeZone::posix(rule).is_ok());
        let is_utc = |name: &String| matches!(name.as_str(), "UTC" | "Etc/UTC");
        Self { time_zone: named.or_else(spelled_out).filter(|name| !is_utc(name)), ..self }
    }

    /// Makes each skill's data folder last, and shares it with the sessions that name the same owner. Give each of an
    /// application's users another. Default: none, so the folder ends with the session.
    pub fn data_owner(mut self, owner: impl Into<String>) -> Self {
        self.data_owner = Some(owner.into());
        self
    }

    /// Counts the session's calls against the [shares](Shares) of one of an application's users, together with those of
    /// every session that names the same. Default: none, so only each call's limits hold.
    pub fn client(mut self, name: impl Into<String>) -> Self {
        self.client = Some(name.into());
        self
    }

    /// Adds grants that every skill and tool of the session gets. Default: none.
    pub fn grant(mut self, grants: Grants) -> Self {
        self.grants.extend(grants);
        self
    }

    /// Sets the limits of each call. Default: [`Limits::default`].
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }
}
