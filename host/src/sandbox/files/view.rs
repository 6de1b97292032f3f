//! What is mounted where.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;

use super::path;
use super::rules::{Protection, Rules, real_path};
use super::scratch::{HOME, Scratch, TMP};
use crate::Error;
use crate::policy::{Access, Grants, Policy, Refusal};

/// What a [`View`] is made from.
pub(crate) struct Layout<'a> {
    /// Its workspace is canonical.
    pub policy: &'a Policy,
    /// With `None`, the workspace is an empty folder.
    pub workspace_access: Access,
    pub grants: &'a Grants,
    /// The calling skill's folder.
    pub own_folder: Option<&'a Path>,
    /// Other skills' folders that may be read.
    pub other_folders: &'a [PathBuf],
    pub protection: Arc<Protection>,
    pub scratch: Arc<Scratch>,
}

/// The tree that the guests of one call see.
#[derive(Clone)]
pub(crate) struct View {
    pub(super) workspace: String,
    pub(super) rules: Rules,
    pub(super) mounts: HashMap<String, Arc<Mount>>,
    /// Other names of granted paths, such as the link that the user named. They behave like links.
    pub(super) aliases: HashMap<String, String>,
    /// The folders above mounts and aliases.
    pub(super) passages: HashSet<String>,
}

pub(super) struct Mount {
    pub guest: String,
    pub source: Source,
}

pub(super) enum Source {
    /// The user's files, under the rules. `name` is `.` for a folder. A file, or a path that does not exist yet, is
    /// reached through the folder that holds it.
    Granted {
        dir: Arc<Dir>,
        name: String,
        host: PathBuf,
    },
    Scratch(Arc<Scratch>),
    /// The host's own, read-only.
    Internal {
        dir: Arc<Dir>,
        host: PathBuf,
    },
}

impl Mount {
    /// The open folder and the name that stand for the mount's root, and its real path.
    pub fn root(&self) -> io::Result<(Arc<Dir>, &str, PathBuf)> {
        Ok(match &self.source {
            Source::Granted { dir, name, host } => (dir.clone(), name, host.clone()),
            Source::Internal { dir, host } => (dir.clone(), ".", host.clone()),
            Source::Scratch(scratch) => {
                let (dir, host) = scratch.open(&self.guest)?;
                (dir, ".", host)
            }
        })
    }
}

/// One grant: the path as the user named it, its real path, and where guests find it if not there.
struct Granted<'a> {
    named: PathBuf,
    host: PathBuf,
    shown_at: Option<&'a str>,
    access: Access,
}

impl View {
    pub fn new(layout: Layout) -> Result<Self, Error> {
        let Layout { policy, grants, .. } = layout;
        let real = |host: &Path, shown_at, access| Granted { named: host.into(), host: host.into(), shown_at, access };
        let named = |path: &Path, shown_at, access| {
            let named = policy.workspace.join(path);
            Granted { host: real_path(&named), named, shown_at, access }
        };
        let workspace = real(&policy.workspace, policy.workspace_shown_at.as_deref(), layout.workspace_access);
        let workspace_path = workspace.guest_path()?;
        let mut all = Vec::from_iter(Some(workspace).filter(|workspace| workspace.access > Access::None));
        let skill_folders = layout.own_folder.into_iter().chain(layout.other_folders.iter().map(PathBuf::as_path));
        all.extend(skill_folders.map(|folder| real(folder, None, Access::Read)));
        all.extend(grants.read.iter().map(|path| named(path, None, Access::Read)));
        all.extend(grants.write.iter().map(|path| named(path, None, Access::Write)));
        all.extend(grants.mounts.iter().map(|(at, (path, access))| named(path, Some(at.as_str()), *access)));

        let mut view = Self {
            workspace: workspace_path.clone(),
            rules: Rules {
                grants: all.iter().map(|grant| (grant.host.clone(), grant.access)).collect(),
                own_folder: layout.own_folder.map(Path::to_owned),
                protection: layout.protection,
            },
            mounts: HashMap::new(),
            aliases: HashMap::new(),
            passages: ["/".into(), "/dev".into()].into(),
        };
        view.open_passage_to(&path::join(&workspace_path, "any"));
        view.mount(TMP, Source::Scratch(layout.scratch.clone()));
        view.mount(HOME, Source::Scratch(layout.scratch));
        // Outer grants first, so that inner ones find themselves covered.
        all.sort_by_key(|grant| grant.host.iter().count());
        let home = std::env::home_dir();
        all.iter().try_for_each(|grant| view.grant(grant, home.as_deref()))?;
        Ok(view)
    }

    /// How far guests may go with the real path `path`. `None` if no grant could change that.
    pub fn access_to(&self, path: &Path) -> Option<Access> {
        (!self.rules.is_own_state(path)).then(|| self.rules.access(path))
    }

    pub(super) fn mount_internal(&mut self, folder: &Path, guest_path: &str) -> Result<(), Error> {
        self.mount(&path::tidy(guest_path), Source::Internal { dir: open_ambient(folder)?, host: folder.into() });
        Ok(())
    }

    pub(super) fn top_folders(&self) -> Vec<String> {
        let is_folder = |mount: &Mount| !matches!(&mount.source, Source::Granted { name, .. } if name != ".");
        let roots = self.mounts.values().filter_map(|mount| match is_folder(mount) {
            true => Some(mount.guest.as_str()),
            false => path::parent(&mount.guest),
        });
        let aliases = self.aliases.keys().filter_map(|alias| path::parent(alias));
        let mut folders: Vec<_> = roots.chain(aliases).chain(["/dev"]).map(str::to_owned).collect();
        folders.sort();
        folders.dedup();
        folders
    }

    fn grant(&mut self, grant: &Granted, home: Option<&Path>) -> Result<(), Error> {
        let (guest, host) = (grant.guest_path()?, &grant.host);
        if self.rules.is_own_state(host) {
            let reason = "it lies in wasm-skill's own state, which is never granted; use another folder";
            return Err(Refusal::new(format!("grant {}", host.display()), reason, None).into());
        }
        if !self.shows(&guest, host) {
            self.mount(&guest, source(host)?);
        }
        if grant.shown_at.is_none() {
            let named = path::from_host(&grant.named)?;
            // `..` after a link may lead elsewhere than its text says.
            if named != guest && real_path(Path::new(&named)) == *host {
                self.alias(named, &guest);
            }
            // So that `~/notes` means to a script what it meant to the user who granted it.
            let in_home = home.and_then(|home| grant.named.strip_prefix(home).ok()?.to_str());
            if let Some(rest) = in_home.filter(|rest| !rest.is_empty() && !rest.contains("..")) {
                self.alias(path::tidy(&path::join(HOME, rest)), &guest);
            }
        }
        Ok(())
    }

    /// Whether a mount above `guest` already leads to `host`.
    fn shows(&self, guest: &str, host: &Path) -> bool {
        let mut above = std::iter::successors(Some(guest), |path| path::parent(path));
        let Some(mount) = above.find_map(|path| self.mounts.get(path)) else { return false };
        let Source::Granted { host: root, .. } = &mount.source else { return false };
        root.join(guest[mount.guest.len()..].trim_start_matches('/')) == host
            && (root == host || host.parent().is_some_and(|parent| self.rules.access(parent) > Access::None))
    }

    fn mount(&mut self, guest: &str, source: Source) {
        self.open_passage_to(guest);
        self.mounts.insert(guest.into(), Arc::new(Mount { guest: guest.into(), source }));
    }

    fn alias(&mut self, name: String, target: &str) {
        if name != target {
            self.open_passage_to(&name);
            self.aliases.insert(name, target.into());
        }
    }

    fn open_passage_to(&mut self, guest: &str) {
        self.passages.extend(std::iter::successors(path::parent(guest), |path| path::parent(path)).map(str::to_owned));
    }
}

impl Granted<'_> {
    fn guest_path(&self) -> Result<String, Error> {
        match self.shown_at {
            None => path::from_host(&self.host),
            Some(at) if at.starts_with('/') => Ok(path::tidy(at)),
            Some(at) => Err(Error::Invalid(format!("cannot show a folder at {at}: give a path that starts with /"))),
        }
    }
}

fn source(host: &Path) -> Result<Source, Error> {
    if let Ok(dir) = Dir::open_ambient_dir(host, ambient_authority()) {
        return Ok(Source::Granted { dir: Arc::new(dir), name: ".".into(), host: host.into() });
    }
    let (dir, name) = match (host.parent(), host.file_name().and_then(|name| name.to_str())) {
        (Some(parent), Some(name)) if !host.is_dir() => (parent, name),
        _ => (host, "."),
    };
    if !dir.is_dir() {
        let (host, dir) = (host.display(), dir.display());
        return Err(Error::Invalid(format!("cannot grant {host}: there is no folder {dir}; create it first")));
    }
    Ok(Source::Granted { dir: open_ambient(dir)?, name: name.into(), host: host.into() })
}

fn open_ambient(folder: &Path) -> Result<Arc<Dir>, Error> {
    let dir = Dir::open_ambient_dir(folder, ambient_authority());
    Ok(Arc::new(dir.map_err(Error::io(format_args!("open {}", folder.display())))?))
}
