//! What is mounted where.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::data::{DATA, DataFolder};
use super::path;
use super::rules::{Origin, Protection, Root, Rules};
use super::scratch::{HOME, Scratch, TMP};
use crate::Error;
use crate::policy::protected::by_name;
use crate::policy::{Access, Grants, Policy, Refusal};
use crate::storage::real_path;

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
    pub data: Option<DataFolder>,
}

/// The tree that the guests of one call see.
#[derive(Clone)]
pub(crate) struct View {
    pub(super) workspace: String,
    /// The calling skill's guest path.
    pub(super) own_folder: Option<String>,
    pub(super) rules: Rules,
    pub(super) mounts: HashMap<String, Arc<Mount>>,
    /// Other names of granted paths, such as the link that the user named. They behave like links.
    pub(super) aliases: HashMap<String, String>,
    /// The folders above mounts and aliases.
    pub(super) ancestors: HashSet<String>,
}

pub(super) struct Mount {
    pub guest: String,
    pub source: Source,
}

pub(super) enum Source {
    /// The user's files, under the rules. What is no folder is a file, or does not exist yet.
    Granted { host: PathBuf, is_folder: bool },
    /// With its real path, once it has been made.
    Scratch(Private, OnceLock<PathBuf>),
    /// The host's own, read-only.
    Internal(PathBuf),
    /// Software for a confined program: read-only, and without the credentials that may lie in it.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Installed(PathBuf),
}

/// A folder that holds none of the user's files.
pub(super) enum Private {
    Session(Arc<Scratch>),
    Data(DataFolder),
}

impl Mount {
    /// Its real path.
    pub fn root(&self) -> io::Result<PathBuf> {
        Ok(match &self.source {
            Source::Granted { host, .. } | Source::Internal(host) | Source::Installed(host) => host.clone(),
            Source::Scratch(private, known) => match known.get() {
                Some(host) => host.clone(),
                None => {
                    let host = match private {
                        Private::Session(scratch) => scratch.folder(&self.guest)?.canonicalize()?,
                        Private::Data(data) => data.real()?.canonicalize()?,
                    };
                    known.get_or_init(|| host).clone()
                }
            },
        })
    }

    pub fn is_folder(&self) -> bool {
        !matches!(self.source, Source::Granted { is_folder: false, .. })
    }

    pub fn is_scratch(&self) -> bool {
        matches!(self.source, Source::Scratch(..))
    }
}

/// One grant: the path as the user named it, its real path, and where guests find it if not there.
struct Granted<'a> {
    named: PathBuf,
    host: PathBuf,
    shown_at: Option<&'a str>,
    access: Access,
    origin: Origin,
}

impl View {
    pub fn new(layout: Layout) -> Result<Self, Error> {
        let Layout { policy, grants, .. } = layout;
        let real = |host: &Path, shown_at, access, origin| Granted {
            named: host.into(),
            host: host.into(),
            shown_at,
            access,
            origin,
        };
        let named = |path: &Path, shown_at, access| {
            let named = policy.workspace.join(path);
            Granted { host: real_path(&named), named, shown_at, access, origin: Origin::Grant }
        };
        let shown_at = policy.workspace_shown_at.as_deref();
        let workspace = real(&policy.workspace, shown_at, layout.workspace_access, Origin::Workspace);
        let workspace_path = workspace.guest_path()?;
        let mut all = Vec::from_iter(Some(workspace).filter(|workspace| workspace.access > Access::None));
        let skill_folders = layout.own_folder.into_iter().chain(layout.other_folders.iter().map(PathBuf::as_path));
        all.extend(skill_folders.map(|folder| real(folder, None, Access::Read, Origin::Skill)));
        all.extend(grants.paths().map(|(path, at, access)| named(path, at, access)));

        let roots = all.iter().map(|it| Root { path: it.host.clone(), access: it.access, origin: it.origin }).collect();
        let rules = Rules::new(roots, layout.own_folder, layout.protection);
        let mut view = Self::empty(workspace_path.clone(), layout.own_folder.map(path::from_host).transpose()?, rules);
        view.show_ancestors_of(&path::join(&workspace_path, "any"));
        view.mount_scratch(layout.scratch);
        if let Some(data) = layout.data {
            view.mount(DATA, Source::Scratch(Private::Data(data), OnceLock::new()));
        }
        // Outer grants first, so that inner ones find themselves covered.
        all.sort_by_key(|grant| grant.host.iter().count());
        let home = std::env::home_dir();
        all.iter().try_for_each(|grant| view.grant(grant, home.as_deref()))?;
        Ok(view)
    }

    /// One with the same protection that shows none of the user's files, and has private folders of its own.
    pub(super) fn bare(&self) -> Self {
        let mut view = Self::empty(TMP.into(), None, self.rules.without_roots());
        view.mount_scratch(Arc::default());
        view
    }

    fn empty(workspace: String, own_folder: Option<String>, rules: Rules) -> Self {
        let ancestors = ["/".into(), "/dev".into(), "/dev/fd".into()].into();
        Self { workspace, own_folder, rules, mounts: HashMap::new(), aliases: HashMap::new(), ancestors }
    }

    fn mount_scratch(&mut self, scratch: Arc<Scratch>) {
        for folder in [TMP, HOME] {
            self.mount(folder, Source::Scratch(Private::Session(scratch.clone()), OnceLock::new()));
        }
    }

    pub(super) fn access(&self, mount: &Mount, host: &Path) -> Access {
        match mount.source {
            Source::Granted { .. } => self.rules.access(host),
            Source::Scratch(..) => Access::Write,
            Source::Internal(_) => Access::Read,
            Source::Installed(_) if self.rules.is_own_state(host) => Access::None,
            Source::Installed(ref root) => {
                let below = host.iter().skip(root.iter().count());
                below.map(|name| by_name(&name.to_string_lossy())).fold(Access::Read, Access::min)
            }
        }
    }

    /// Lets the history in git directories be changed.
    pub fn open_history(&mut self) {
        self.rules.opens_history = true;
    }

    /// The real folders and files in which guests can write.
    pub fn writable_roots(&self) -> Vec<PathBuf> {
        self.rules.writable_roots()
    }

    /// How far guests may go with the real path `path`. `None` if no grant could change that.
    pub fn access_to(&self, path: &Path) -> Option<Access> {
        // With no limit and no hurry, this cannot fail.
        let _ = self.rules.survey(&crate::policy::Budget::unlimited());
        (!self.rules.is_own_state(path)).then(|| self.rules.access(path))
    }

    pub(super) fn mount_internal(&mut self, folder: &Path, guest_path: &str) -> Result<(), Error> {
        let host = folder.canonicalize().map_err(Error::io(format_args!("open {}", folder.display())))?;
        self.mount(&path::tidy(guest_path), Source::Internal(host));
        Ok(())
    }

    pub(super) fn top_folders(&self) -> Vec<String> {
        let roots = self.mounts.values().filter_map(|mount| match mount.is_folder() {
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

    pub(super) fn mount(&mut self, guest: &str, source: Source) {
        self.show_ancestors_of(guest);
        self.mounts.insert(guest.into(), Arc::new(Mount { guest: guest.into(), source }));
    }

    pub(super) fn alias(&mut self, name: String, target: &str) {
        if name != target {
            self.show_ancestors_of(&name);
            self.aliases.insert(name, target.into());
        }
    }

    pub(super) fn show_ancestors_of(&mut self, guest: &str) {
        self.ancestors.extend(std::iter::successors(path::parent(guest), |path| path::parent(path)).map(str::to_owned));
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
    let is_folder = host.is_dir();
    if let Some(parent) = host.parent().filter(|parent| !is_folder && !parent.is_dir()) {
        let (host, parent) = (host.display(), parent.display());
        return Err(Error::Invalid(format!("cannot grant {host}: there is no folder {parent}; create it first")));
    }
    Ok(Source::Granted { host: host.into(), is_folder })
}
