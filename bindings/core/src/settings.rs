//! What hosts, sessions and installations are made from. An unknown key is an error, as it may be a misspelt limit.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use wasm_skill::project::{Project, Source};
use wasm_skill::{Error, Host, HostBuilder, Limits, Policy};

use crate::grants::GrantSettings;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct HostSettings {
    skills: Vec<PathBuf>,
    project: Option<PathBuf>,
    state_dir: Option<PathBuf>,
    cache_dir: Option<PathBuf>,
    concurrent_calls: Option<u32>,
}

impl HostSettings {
    pub fn build(self) -> Result<Host, Error> {
        if let Some(missing) = self.skills.iter().chain(&self.project).find(|folder| !folder.is_dir()) {
            return Err(Error::Invalid(format!("there is no folder {}; create it first", missing.display())));
        }
        let mut builder = self.skills.into_iter().fold(Host::builder(), HostBuilder::skill_root);
        builder = self.project.into_iter().fold(builder, HostBuilder::default_skill_roots);
        builder = self.state_dir.into_iter().fold(builder, HostBuilder::state_dir);
        builder = self.cache_dir.into_iter().fold(builder, HostBuilder::cache_dir);
        self.concurrent_calls.into_iter().fold(builder, HostBuilder::concurrent_calls).build()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SessionSettings {
    workspace: PathBuf,
    workspace_at: Option<String>,
    read_only: bool,
    dry_run: bool,
    offline: bool,
    time_zone: Option<String>,
    data_owner: Option<String>,
    client: Option<String>,
    grants: GrantSettings,
    limits: LimitSettings,
    pub has_listener: bool,
    pub has_approver: bool,
}

impl SessionSettings {
    pub fn policy(self) -> Result<Policy, Error> {
        let mut policy = Policy::new(self.workspace).grant(self.grants.build()?).limits(self.limits.build()?);
        policy = policy.read_only(self.read_only).dry_run(self.dry_run).offline(self.offline);
        policy = self.workspace_at.into_iter().fold(policy, Policy::workspace_at);
        policy = self.time_zone.into_iter().fold(policy, Policy::time_zone);
        policy = self.client.into_iter().fold(policy, Policy::client);
        Ok(self.data_owner.into_iter().fold(policy, Policy::data_owner))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct LimitSettings {
    seconds: Option<f64>,
    memory: Option<u64>,
    output: Option<u64>,
    written: Option<u64>,
    open_files: Option<u64>,
    depth: Option<u32>,
    data: Option<u64>,
}

impl LimitSettings {
    fn build(self) -> Result<Limits, Error> {
        let mut limits = Limits::default();
        if let Some(seconds) = self.seconds {
            limits.time = Duration::try_from_secs_f64(seconds)
                .map_err(|_| Error::Invalid(format!("{seconds} cannot be a time limit; give a number of seconds")))?;
        }
        limits.memory = self.memory.unwrap_or(limits.memory);
        limits.output = self.output.unwrap_or(limits.output);
        limits.written = self.written.unwrap_or(limits.written);
        limits.open_files = self.open_files.unwrap_or(limits.open_files);
        limits.depth = self.depth.unwrap_or(limits.depth);
        limits.data = self.data.unwrap_or(limits.data);
        Ok(limits)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InstallSettings {
    source: String,
    project: PathBuf,
    skills: Vec<String>,
    reference: Option<String>,
    force: bool,
}

impl InstallSettings {
    pub fn build(self, host: &Host) -> Result<(Project, Source), Error> {
        let source = self.skills.into_iter().fold(Source::new(self.source), Source::skill);
        let source = self.reference.into_iter().fold(source, Source::reference);
        Ok((Project::new(host, self.project)?.force(self.force), source))
    }
}
