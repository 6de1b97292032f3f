//! Programs of the host that the user lets guests start: `confined` by the kernel, or `unconfined`.

#[cfg(target_os = "linux")]
mod confined;
#[cfg(unix)]
mod group;
#[cfg(unix)]
mod streams;
#[cfg(unix)]
mod unconfined;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Call, Process};
use crate::Error;
use crate::files::{Kind, path};
use crate::policy::{Grants, Need, Refusal};
use crate::programs::{Finder, is_executable, is_granted_as, is_interpreter};
use crate::storage::real_path;

/// How much of one command line the record of the call keeps.
const NOTED_BYTES: usize = 16 << 10;

/// A grant that a guest's command refers to.
pub(crate) struct Program<'a> {
    call: &'a Arc<Call>,
    /// A bare name or a path.
    grant: String,
    is_confined: bool,
}

/// Where a program that is to run confined lies.
struct Location {
    guest: String,
    /// `None` if only the call's guests have it.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    host: Option<PathBuf>,
}

impl<'a> Program<'a> {
    /// The granted program that `command`, a name or a path, means in the folder `cwd`. A confined one comes first.
    pub fn granted(call: &'a Arc<Call>, cwd: &str, command: &str) -> Option<Self> {
        Self::confined(call, cwd, command).or_else(|| Self::unconfined(call, command))
    }

    /// Like [`Program::granted`], but never one that would leave the sandbox.
    pub fn confined(call: &'a Arc<Call>, cwd: &str, command: &str) -> Option<Self> {
        let (grants, name) = (call.present_grants(), bare(command));
        let is_meant = |grant: &&str| {
            if !name.contains('/') {
                return is_granted_as(grant, name);
            }
            let path = path::tidy(&path::join(cwd, command));
            let is_namesake = Path::new(grant).file_name() == Path::new(&path).file_name();
            is_namesake && locate(call, &call.finder(), grant).is_some_and(|found| found.guest == path)
        };
        let exact = grants.confined_programs().find(|grant| *grant == name);
        let grant = exact.or_else(|| grants.confined_programs().find(is_meant))?;
        Some(Self { call, grant: grant.into(), is_confined: true })
    }

    fn unconfined(call: &'a Arc<Call>, command: &str) -> Option<Self> {
        let (path, name) = (Path::new(command), Path::new(bare(command)));
        let is_at = |grant| call.finder().find(grant).is_ok_and(|file| real_path(&file) == real_path(path));
        let mut namesakes = call.grants.programs().filter(|grant| Path::new(grant).file_name() == path.file_name());
        let exact = call.grants.programs().find(|grant| *grant == command);
        let grant = exact.or_else(|| {
            namesakes.find(|grant| name.file_name() == Some(name.as_os_str()) || path.is_absolute() && is_at(grant))
        })?;
        Some(Self { call, grant: grant.into(), is_confined: false })
    }

    /// Asks the user to let the missing command `name` run confined. Without a yes, notes what would supply it.
    pub async fn ask_for(call: &'a Arc<Call>, cwd: &str, name: &str) -> Option<Self> {
        let need = need_to_run(call, cwd, name)?;
        if matches!(need, Need::Confined(_)) {
            let _pause = call.budget.clock.pause();
            if call.approvals.ask(Grants::of([need.clone()])).await {
                return Self::confined(call, cwd, name);
            }
        }
        note_need(call, name, need, false);
        None
    }

    /// Notes what would supply the command `name`, which a guest only looked for. That is told only if the call fails.
    pub fn suggest(call: &Call, cwd: &str, name: &str) {
        if !bare(name).contains('/')
            && let Some(need) = need_to_run(call, cwd, name)
        {
            note_need(call, name, need, true);
        }
    }

    /// A path that means this program, unless it cannot be run.
    pub fn path(&self) -> Option<String> {
        if self.is_confined {
            return self.location(&self.call.finder()).ok().map(|found| found.guest);
        }
        self.file().ok()?.into_os_string().into_string().ok()
    }

    /// Runs it to its end. Dropping the future kills it, with all that it started.
    pub async fn run(self, process: Process) -> Result<u8, Error> {
        if self.is_confined {
            return self.run_confined(process).await;
        }
        let file = self.file()?;
        self.call.files.ledger.check_not_dry_run(|| format!("run {} outside the sandbox", file.display()))?;
        #[cfg(unix)]
        return unconfined::run(self.call, &self.grant, &file, process).await;
        #[cfg(not(unix))]
        {
            drop(process);
            Err(Error::Unsupported(format!("cannot run {}: host programs need Unix", file.display())))
        }
    }

    async fn run_confined(self, mut process: Process) -> Result<u8, Error> {
        let (call, finder) = (self.call, Arc::new(self.call.finder()));
        process.args[0] = self.location(&finder)?.guest;
        if !call.files.stat(&process.cwd, true).is_ok_and(|stat| stat.kind == Kind::Folder) {
            let (program, cwd) = (&self.grant, &process.cwd);
            return Err(Error::Invalid(format!("cannot run {program} in {cwd}: change to a granted folder first")));
        }
        find_own_script(call, &mut process);
        // It may be the first thing that the call runs.
        call.budget.clock.start();
        call.contacts.note_confined(abridged(process.args[0].clone(), process.args[1..].iter().map(Into::into)));
        #[cfg(target_os = "linux")]
        let status = confined::run(call, finder, process).await;
        #[cfg(not(target_os = "linux"))]
        let status = Err(Error::Unsupported("only Linux can confine a program".into()));
        status.map_err(|error| match error {
            Error::Unsupported(reason) => {
                call.refuse(Refusal::new(format!("run {} confined", self.grant), reason, None))
            }
            Error::Refused(refusal) => call.refuse(refusal),
            other => other,
        })
    }

    fn location(&self, finder: &Finder) -> Result<Location, Error> {
        locate(self.call, finder, &self.grant).ok_or_else(|| self.not_installed())
    }

    fn file(&self) -> Result<PathBuf, Error> {
        self.call.finder().find(&self.grant).map_err(|error| match error {
            Error::Refused(refusal) => self.call.refuse(refusal),
            Error::NotFound(_) => self.not_installed(),
            other => other,
        })
    }

    fn not_installed(&self) -> Error {
        let reason = "it is granted, but the host has no such program; install it";
        self.call.files.ledger.note(&Refusal::new(format!("run {}", self.grant), reason, None), true);
        Error::NotFound(format!("{} is granted, but the host has no such program; install it", self.grant))
    }
}

/// The safest grant that runs the host's program `name` on this system.
pub(crate) fn need_for(name: &str) -> Need {
    if cfg!(target_os = "linux") { Need::Confined(name.into()) } else { Need::Program(name.into()) }
}

/// `None` if there is no such program to grant.
fn need_to_run(call: &Call, cwd: &str, name: &str) -> Option<Need> {
    let name = bare(name);
    let name = if name.contains('/') { path::tidy(&path::join(cwd, name)) } else { name.to_owned() };
    let need = need_for(&name);
    need.check().ok()?;
    let is_there = match &need {
        Need::Confined(_) => locate(call, &call.finder(), &name).is_some(),
        _ => call.finder().find(&name).is_ok(),
    };
    is_there.then_some(need)
}

fn note_need(call: &Call, name: &str, need: Need, probe: bool) {
    let reason = match need {
        Need::Confined(_) => "it is a program of the host, which can run confined to the same grants and undo",
        _ => "it is a program of the host, which would run outside the sandbox and beyond undo",
    };
    call.files.ledger.note(&Refusal::new(format!("run {}", bare(name)), reason, Some(need)), probe);
}

/// Where a confined program comes from is no danger to the host, so it may lie where guests write.
fn locate(call: &Call, finder: &Finder, grant: &str) -> Option<Location> {
    if !grant.contains('/') {
        let file = finder.find(grant).ok().or_else(|| finder.find_untrusted(grant))?;
        return Some(Location { guest: path::from_host(&file).ok()?, host: Some(file) });
    }
    let guest = path::tidy(&path::join(call.files.workspace(), grant));
    let host = Some(call.files.ledger.label.workspace.join(grant)).filter(|file| is_executable(file));
    let is_guests =
        || call.files.stat(&guest, true).is_ok_and(|stat| stat.kind == Kind::File && stat.mode & 0o111 != 0);
    (host.is_some() || is_guests()).then_some(Location { guest, host })
}

/// Instructions say `python3 scripts/x.py` for a script of the skill, to the host's interpreters as to our own.
fn find_own_script(call: &Call, process: &mut Process) {
    if is_interpreter(Path::new(&process.args[0]))
        && process.cwd == call.files.workspace()
        && let Some(script) = process.args[1..].iter_mut().find(|argument| !argument.starts_with('-'))
        && let Some(own) = call.launcher.which(call, &path::join(".", script))
    {
        *script = own;
    }
}

/// A command line, as long as the record of a call keeps it.
fn abridged<'a>(program: String, arguments: impl Iterator<Item = Cow<'a, str>>) -> Vec<String> {
    let (mut line, mut room) = (vec![program], NOTED_BYTES);
    for argument in arguments {
        let Some(left) = room.checked_sub(argument.len() + 1) else {
            line.push(format!("{}[cut here]", &argument[..argument.floor_char_boundary(room)]));
            break;
        };
        room = left;
        line.push(argument.into_owned());
    }
    line
}

/// Guests find every command in `/usr/bin` and `/bin`, wherever the host keeps it.
fn bare(command: &str) -> &str {
    command.strip_prefix("/usr/bin/").or_else(|| command.strip_prefix("/bin/")).unwrap_or(command)
}
