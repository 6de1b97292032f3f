//! Setting up a host.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;

use super::clients::Clients;
use super::log::Log;
use super::{Host, Inner};
use crate::Error;
use crate::files::DataStore;
use crate::files::journal::Journal;
use crate::files::preview::Previews;
use crate::languages::Shared;
use crate::net::{Network, Resolver};
use crate::policy::{GrantStore, Shares};
use crate::programs::Programs;
use crate::skill::roots;

/// Sets up a [`Host`].
#[derive(Clone, Debug)]
pub struct HostBuilder {
    roots: Vec<PathBuf>,
    state_dir: Option<PathBuf>,
    cache_dir: Option<PathBuf>,
    concurrent_calls: u32,
    shares: Shares,
    network: Option<Arc<Network>>,
}

impl Default for HostBuilder {
    fn default() -> Self {
        Self {
            roots: Vec::new(),
            state_dir: None,
            cache_dir: None,
            concurrent_calls: 32,
            shares: Shares::default(),
            network: None,
        }
    }
}

impl HostBuilder {
    /// Adds a folder in which to look for skills. Of two skills with one name, that in the earlier root wins.
    pub fn skill_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.roots.push(folder.into());
        self
    }

    /// Adds the usual roots: `skills`, `.agents/skills` and the other agents' folders in `project`, then in each folder
    /// above it as far as the top of its repository, and then the agents' folders in the home folder.
    pub fn default_skill_roots(mut self, project: impl AsRef<Path>) -> Self {
        self.roots.extend(roots::of_project(project.as_ref()));
        self.roots.extend(roots::of_user());
        self
    }

    /// Where settings and state are kept. Default: `WASM_SKILL_HOME`, or else `wasm-skill` in the user's data folder.
    pub fn state_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.state_dir = Some(folder.into());
        self
    }

    /// Where compiled code, runtimes and packages are kept. Default: `WASM_SKILL_CACHE`, or else `wasm-skill` in the
    /// user's cache folder. Whoever can write there can run native code as this process.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache_dir = Some(folder.into());
        self
    }

    /// How many calls run at once. Others wait, and their time limit waits with them. Default: 32.
    ///
    /// With 1 the host starts sooner and keeps less memory, and later calls are slower.
    pub fn concurrent_calls(mut self, calls: u32) -> Self {
        self.concurrent_calls = calls.clamp(1, 1 << 16);
        self
    }

    /// Sets how much each [client](crate::Policy::client) may have. Default: [`Shares::default`].
    pub fn shares(mut self, shares: Shares) -> Self {
        self.shares = shares;
        self
    }

    /// Sets who looks up the names in guests' requests. Default: the operating system.
    pub fn resolver(mut self, resolver: impl Resolver + 'static) -> Self {
        self.network = Some(Arc::new(Network::with_resolver(resolver)));
        self
    }

    /// Builds the host. This reads nothing and starts no engine.
    pub fn build(self) -> Result<Host, Error> {
        let user = etcetera::choose_base_strategy().ok();
        let user_state = user.as_ref().map(|user| user.data_dir().join("wasm-skill"));
        let user_cache = user.as_ref().map(|user| user.cache_dir().join("wasm-skill"));
        let state_dir = choose(self.state_dir, "WASM_SKILL_HOME", &user_state)?;
        let cache_dir = choose(self.cache_dir, "WASM_SKILL_CACHE", &user_cache)?;
        // The usual folders stay hidden when others are in use: a later run will trust them.
        let own_dirs = [state_dir.clone(), cache_dir.clone()].into_iter().chain(user_state).chain(user_cache).collect();
        let roots = without_repeats(self.roots.iter().map(|root| absolute(root)).collect::<Result<Vec<_>, _>>()?);
        let inner = Inner {
            data: DataStore::new(&state_dir),
            grants: GrantStore::new(&state_dir),
            programs: Arc::new(Programs::new(&state_dir)),
            journal: Arc::new(Journal::bounded(&state_dir, self.shares)),
            previews: Previews::new(&state_dir),
            log: Log::new(&state_dir),
            digests: Default::default(),
            state_dir,
            own_dirs,
            shared: Arc::new(Shared::new(cache_dir, self.concurrent_calls)),
            network: self.network.unwrap_or_default(),
            clients: Clients::new(self.concurrent_calls, self.shares),
        };
        Ok(Host(Arc::new(inner), roots))
    }
}

impl Host {
    /// The same host, with the skills of the project in the real path `project` before its own.
    #[doc(hidden)]
    pub fn with_project(&self, project: &Path) -> Self {
        Self(self.0.clone(), without_repeats([&roots::of_project(project), &*self.1].concat()))
    }
}

fn without_repeats(roots: Vec<PathBuf>) -> Arc<[PathBuf]> {
    let mut seen = std::collections::HashSet::new();
    roots.into_iter().filter(|root| seen.insert(root.clone())).collect()
}

fn choose(given: Option<PathBuf>, variable: &str, usual: &Option<PathBuf>) -> Result<PathBuf, Error> {
    let from_env = || std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = given.or_else(from_env).or_else(|| usual.clone());
    absolute(&folder.ok_or_else(|| Error::Invalid(format!("this user has no home folder; set {variable}")))?)
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(path).map_err(Error::io(format_args!("find the folder {}", path.display())))
}
