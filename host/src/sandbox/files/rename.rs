//! Renaming. What moves must be writable where it is and where it lands, down to the last name in a folder.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, File, OpenOptions};

use super::ledger::Name;
use super::link::climbs;
use super::open::open_regular;
use super::walk::{Entry, MAX_PATH_DEPTH, enter, link_text};
use super::{Files, Kind, Result, Stat, path};
use crate::policy::{Access, Refusal};

impl Files {
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let (from, to) = (self.find_writable(from, false)?, self.find_writable(to, false)?);
        let source = Stat::from(&from.existing()?);
        let replaced = to.metadata()?.as_ref().map(Stat::from);
        if from.host == to.host {
            return Ok(());
        }
        match (source.kind, replaced.as_ref().map(|stat| stat.kind)) {
            (Kind::Other, _) => return Err(self.refuse_special(&from)),
            (_, Some(Kind::Other)) => return Err(self.refuse_special(&to)),
            (Kind::File | Kind::Link, Some(Kind::Folder)) => return Err(ErrorKind::IsADirectory.into()),
            _ => {}
        }
        // An editor saves by renaming a new file over the old one, and WASI gave it no way to copy the mode.
        let kept_mode = replaced
            .filter(|old| old.kind == Kind::File && source.kind == Kind::File && !self.ledger.is_mode_chosen(source.id))
            .map(|old| old.mode)
            .filter(|mode| *mode != source.mode);

        if !Arc::ptr_eq(&from.mount, &to.mount) {
            if source.kind != Kind::File {
                return Err(ErrorKind::CrossesDevices.into());
            }
            self.replace_with_copy(&to, open_regular(&from, false)?, kept_mode)?;
            return self.ledger.change(&[(&from).into()], || from.dir.remove_file(&from.name));
        }

        let mut names = vec![Name::from(&from), Name::from(&to)];
        if source.kind != Kind::File {
            self.check_not_sheltering(&from, "move")?;
            self.check_not_sheltering(&to, "move a folder or link to")?;
        }
        match source.kind {
            Kind::Link => self.check_link(&to, &to.guest, &link_text(&from.dir.read_link_contents(&from.name)?)?)?,
            Kind::Folder => self.check_contents(&*enter(&from)?, Path::new(""), &from, &to, &mut names)?,
            _ => {}
        }
        self.ledger.change(&names, || {
            from.dir.rename(&from.name, &to.dir, &to.name)?;
            kept_mode.filter(|_| source.links == 1).map_or(Ok(()), |mode| to.chmod(mode))
        })
    }

    /// Checks what lies in `dir`, which is `inside` the folder that moves, and adds its old and new names to `names`.
    fn check_contents(&self, dir: &Dir, inside: &Path, from: &Entry, to: &Entry, names: &mut Vec<Name>) -> Result<()> {
        let (view, depth) = (self.view(), inside.iter().count());
        if depth > MAX_PATH_DEPTH {
            return Err(ErrorKind::InvalidFilename.into());
        }
        for child in dir.entries()? {
            self.ledger.budget.clock.left()?;
            let name = child?.file_name();
            let relative = inside.join(&name);
            let [old, new] = [from, to].map(|end| Name::from(end).join(&relative));
            let kind = Kind::from(dir.symlink_metadata(&name)?.file_type());
            for end in [&old, &new] {
                if kind == Kind::Other || view.access(&from.mount, &end.host) < Access::Write {
                    let reason = format!("that would move {}, which is protected", end.guest);
                    let flag = view.rules.explain(&end.host, Access::Write).1.filter(|_| kind != Kind::Other);
                    return Err(self.ledger.refuse(Refusal::new(format!("move {}", from.guest), reason, flag)));
                }
            }
            if kind == Kind::Link {
                let target = link_text(&dir.read_link_contents(&name)?)?;
                let moves_along = !target.starts_with('/') && climbs(&target).is_some_and(|climbs| climbs <= depth);
                if !moves_along {
                    self.check_link(to, &new.guest, &target)?;
                }
            }
            names.extend([old, new]);
            if kind == Kind::Folder {
                self.check_contents(&dir.open_dir_nofollow(&name)?, &relative, from, to, names)?;
            }
        }
        Ok(())
    }

    /// Puts a copy of `source` at `entry` in one step, with `mode` or else the mode of the source.
    pub(super) fn replace_with_copy(&self, entry: &Entry, mut source: File, mode: Option<u32>) -> Result<()> {
        let stat = Stat::from(&source.metadata()?);
        self.ledger.budget.written.spend(stat.size.saturating_add(super::create::ENTRY_BYTES))?;
        let name =
            format!(".wasm-skill-{:016x}", getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?);
        let host: PathBuf = entry.host.with_file_name(&name);
        let guest = path::join(path::parent(&entry.guest).unwrap_or("/"), &name);
        let copy = Entry { name, guest, host, ..entry.clone() };
        self.ledger.change(&[(&copy).into(), entry.into()], || {
            let mut file = copy.dir.open_with(&copy.name, OpenOptions::new().write(true).create_new(true))?;
            let placed = copy
                .chmod(mode.unwrap_or(stat.mode))
                .and_then(|()| io::copy(&mut source, &mut file))
                .and_then(|_| file.into_std().set_modified(stat.modified))
                .and_then(|()| copy.dir.rename(&copy.name, &entry.dir, &entry.name));
            placed.inspect_err(|_| drop(copy.dir.remove_file(&copy.name)))
        })
    }
}
