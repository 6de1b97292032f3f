//! Running a program of the host inside the kernel's sandbox.
//!
//! `bubblewrap` gives it namespaces of its own and a `filter`. Its root folder is the call's files, which `tree` serves
//! through a `mount`, with what `setup` puts around them. Its network holds only the `listener` of the host's proxy,
//! and `usage` counts its memory.

mod bubblewrap;
pub(super) mod descriptors;
mod filter;
mod git;
mod installation;
mod listener;
mod mount;
mod setup;
mod system;
mod tree;
mod usage;

use std::io::PipeWriter;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use tokio::sync::watch;

use self::bubblewrap::{Pipes, Reports};
use self::mount::Mount;
use self::setup::Setup;
use self::tree::{Server, Tree};
use super::streams;
use crate::Error;
use crate::net::{self, Authority};
use crate::policy::{Endpoint, Need, Refusal};
use crate::programs::Finder;
use crate::sandbox::{Call, Process, blocking};

const NO_SANDBOX: &str = "bubblewrap could not set up its sandbox. It must be version 0.8 or later, and be allowed \
    user namespaces. On Ubuntu 24.04, put `abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }` \
    in /etc/apparmor.d/bwrap and run `sudo systemctl reload apparmor`";

/// The programs that confinement is built on.
struct Helpers {
    bwrap: PathBuf,
    fusermount: PathBuf,
}

impl Helpers {
    fn find(finder: &Finder) -> Result<Self, Error> {
        let find = |name| {
            finder.find(name).map_err(|error| match error {
                Error::NotFound(_) => Error::Unsupported(format!(
                    "that needs {name}; install the packages bubblewrap and fuse3 (`sudo apt install bubblewrap fuse3`)"
                )),
                other => other,
            })
        };
        Ok(Self { bwrap: find("bwrap")?, fusermount: find("fusermount3")? })
    }
}

/// Tells the thread that holds the mount to detach it, however the run ends.
struct DetachOnDrop(mpsc::Sender<()>);

impl Drop for DetachOnDrop {
    fn drop(&mut self) {
        let _ = self.0.send(());
    }
}

/// A program that is killed may take a moment to die, and must change nothing more.
struct CloseOnDrop(Arc<Mutex<Option<Tree>>>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        let tree = self.0.clone();
        if self.0.try_lock().map(|mut tree| tree.take()).is_none() {
            std::thread::spawn(move || tree.lock().take());
        }
    }
}

/// Runs `process`, whose first argument is a guest path. [`Error::Unsupported`] says why nothing can be confined here.
pub(super) async fn run(call: &Arc<Call>, finder: Arc<Finder>, process: Process) -> Result<u8, Error> {
    let failed = || Error::io(format!("run {} confined", process.args[0]));
    let helpers = Helpers::find(&finder)?;
    let _seat = call.family.seat(&process, &call.budget).await?;
    let fusermount = helpers.fusermount.clone();
    let (for_setup, for_mount) = ((call.clone(), finder.clone(), process.clone()), finder.clone());
    let (setup, (mount, device)) = tokio::try_join!(
        blocking(move || Setup::new(&for_setup.0, &for_setup.1, &for_setup.2)),
        blocking(move || Mount::new(for_mount, fusermount)),
    )?;
    let mut command = finder.helper(Path::new("/bin/sh"))?;
    let Pipes { mut reports, gate, lifeline: _lifeline } =
        bubblewrap::prepare(&mut command, &helpers, &setup, &mount.path, &process).map_err(failed())?;

    let Setup { files, installations, authority, folder: _folder, .. } = setup;
    let ((stop, mut stopped), (is_mounted, until_mounted)) = (watch::channel(None), mpsc::channel());
    let detach = DetachOnDrop(is_mounted.clone());
    let detached = tokio::task::spawn_blocking(move || {
        let _ = until_mounted.recv();
        drop(mount);
    });
    let tree = Arc::new(Mutex::new(Some(Tree::new(files, installations, stop.clone(), is_mounted))));
    let (served, _closing) = (Arc::clone(&tree), CloseOnDrop(tree.clone()));
    blocking(|| Server::start(served, device).map_err(Error::io("serve a confined program's files"))).await?;

    let status = tokio::select! {
        biased;
        _ = stopped.wait_for(Option::is_some) => Ok(0),
        status = streams::run(command, &process, streams::Reach::Confined) => status,
        error = attend(call, &finder, &helpers.bwrap, &authority, &mut reports, gate) => Err(error),
    };
    drop(detach);
    // What it started may take a moment to die, and must change nothing once its parent goes on.
    let was_mounted = blocking(move || Ok(tree.lock().take().is_some_and(|tree| tree.was_mounted))).await?;
    let _ = detached.await;
    if let Some(stop) = stop.borrow().clone() {
        return Err(stop.into());
    }
    let status = status?;
    if status == 1 && !reports.program_ran().await {
        // Bubblewrap has said why, such as that a script's interpreter is missing.
        return if was_mounted { Ok(126) } else { Err(Error::Unsupported(NO_SANDBOX.into())) };
    }
    explain_loopback(call, &process);
    Ok(status)
}

/// Lets the program start, and then serves its requests and counts what it uses. Ends only with an error.
async fn attend(
    call: &Call,
    finder: &Finder,
    bwrap: &Path,
    authority: &Authority,
    reports: &mut Reports,
    gate: PipeWriter,
) -> Error {
    let Some(sandbox) = reports.sandbox().await else { return std::future::pending().await };
    let prepare = async {
        let (unused, failed) = (finder.helper(bwrap)?, || Error::io("prepare a confined program's sandbox"));
        let open = move || usage::restrain(sandbox).and_then(|()| listener::open(sandbox, unused)).map_err(failed());
        tokio::net::TcpListener::from_std(blocking(open).await?).map_err(failed())
    };
    let listener = match prepare.await {
        Ok(listener) => listener,
        Err(error) => {
            // Before the gate opens, as it does when it is dropped.
            let _ = rustix::process::kill_process(sandbox, rustix::process::Signal::KILL);
            return Error::Unsupported(format!("{error}. Perhaps {NO_SANDBOX}"));
        }
    };
    drop(gate);
    tokio::select! {
        stop = usage::watch(sandbox, &call.budget) => stop.into(),
        error = net::serve(call.as_caller(), authority, listener) => Error::io("serve a program's requests")(error),
    }
}

/// A request to an ungranted `localhost` never reaches the proxy, so only the command line can show that one was meant.
fn explain_loopback(call: &Call, process: &Process) {
    for endpoint in process.args.iter().filter_map(|argument| Endpoint::of(&argument.parse().ok()?)) {
        let is_loopback = endpoint.is_localhost() || endpoint.address().is_some_and(|address| address.is_loopback());
        if is_loopback && !call.grants.hosts().any(|host| host.matches(&endpoint)) {
            let need = endpoint.to_grant().map(Need::Host);
            let refusal = Refusal::new(format!("connect to {endpoint}"), "that host is not granted", need);
            call.files.ledger.note(&refusal, true);
        }
    }
}
