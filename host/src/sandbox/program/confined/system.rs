//! What every confined program sees of the machine.

use std::path::{Component, Path, PathBuf};

use crate::files::{Files, Surroundings};

/// The system's programs, libraries and fonts. The kernel shows them directly, read-only.
const SOFTWARE: [&str; 9] =
    ["/bin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/sbin", "/sys/devices/system/cpu", "/usr"];
/// Projects are often put here, inside the system's folders.
const PROJECTS: [&str; 2] = ["/usr/src", "/usr/local/src"];
/// The starts of the names in `/etc` that say how software is installed. The rest of it may hold passwords.
const SETTINGS: &str = "alternatives debian_version fonts ghostscript gitattributes groff ImageMagick java ld.so.c \
                        libibverbs libpaper libreoffice locale localtime magic mime.types os-release papersize perl \
                        protocols python ruby services sgml terminfo texmf timezone xml";
const DATA: [&str; 9] = [
    "/etc/R",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/var/cache/fontconfig",
    "/var/lib/ghostscript",
    "/var/lib/libreoffice",
    "/var/lib/tex-common",
    "/var/lib/texmf",
    "/var/spool/libreoffice",
];
const MAX_LINKS: usize = 40;

/// The tree of one program, as it is being put together.
#[derive(Default)]
pub(super) struct Layout {
    pub surroundings: Surroundings,
    /// The folders that the kernel shows directly.
    pub bound: Vec<String>,
    /// The folders in which a failed write is only a failed attempt at caching.
    pub installations: Vec<String>,
}

impl Layout {
    pub fn of_system() -> Self {
        let mut layout = Self::default();
        let is_folder = |path: &&str| Path::new(path).symlink_metadata().is_ok_and(|found| found.is_dir());
        layout.bound.extend(SOFTWARE.into_iter().filter(is_folder).map(str::to_owned));
        layout.surroundings.mount_points = layout.bound.clone();
        for path in SOFTWARE.into_iter().chain(DATA) {
            layout.show(Path::new(path));
        }
        for entry in Path::new("/etc").read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            if SETTINGS.split_whitespace().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
                layout.show(&entry.path());
            }
        }
        layout
    }

    /// Lets the program read the absolute `path`, and follow the links on the way to it.
    pub fn show(&mut self, path: &Path) {
        if let Some(real) = self.show_way_to(path).filter(|real| !self.is_bound(real) && real.exists())
            && let Some(guest) = real.to_str()
        {
            self.installations.push(guest.into());
            self.surroundings.installed.push((guest.into(), real));
        }
    }

    /// Shows only the links, and gives the real path.
    fn show_way_to(&mut self, path: &Path) -> Option<PathBuf> {
        let mut ahead: Vec<PathBuf> = path.components().rev().map(|name| name.as_os_str().into()).collect();
        let (mut real, mut links) = (PathBuf::new(), 0);
        while let Some(name) = ahead.pop() {
            match name.components().next()? {
                Component::ParentDir => _ = real.pop(),
                Component::CurDir => {}
                _ => real.push(name),
            }
            let Ok(target) = real.read_link() else { continue };
            links += 1;
            if links > MAX_LINKS {
                return None;
            } else if !self.is_bound(&real) {
                self.surroundings.links.push((real.to_str()?.into(), target.to_str()?.into()));
            }
            real.pop();
            ahead.extend(target.components().rev().map(|name| name.as_os_str().into()));
        }
        Some(real)
    }

    pub fn is_bound(&self, path: &Path) -> bool {
        self.bound.iter().any(|folder| path.starts_with(folder))
    }

    /// The paths inside the bound folders that must follow the call's rules all the same, outer ones first.
    pub fn exceptions(&self, files: &Files) -> Vec<String> {
        let mut paths = files.ruled_paths();
        paths.extend(PROJECTS.map(str::to_owned));
        paths.retain(|path| self.is_bound(Path::new(path)) && Path::new(path).exists());
        paths.sort();
        paths.dedup();
        paths
    }
}
