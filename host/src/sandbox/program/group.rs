//! A native process and all that it starts, none of which outlives the call.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

#[derive(Default)]
struct Group {
    /// Set only while the leader is not reaped, so that the number cannot have gone to another process.
    leader: Option<Pid>,
    ended: bool,
}

impl Group {
    fn end(&mut self) {
        self.ended = true;
        if let Some(leader) = self.leader.take() {
            // This fails only if none of the group is left for us to kill.
            let _ = process::kill_process_group(leader, Signal::KILL);
        }
    }
}

struct EndOnDrop(Arc<Mutex<Group>>);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        self.0.lock().end();
    }
}

/// Runs `command` as the leader of a new group, which is killed when the leader exits or the future is dropped.
pub(super) async fn run(mut command: Command) -> io::Result<ExitStatus> {
    let detach = || {
        // With no controlling terminal, a password prompt fails and cannot pass for one of ours.
        process::setsid()?;
        #[cfg(target_os = "linux")]
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        Ok(())
    };
    // SAFETY: between fork and exec the closure makes only system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(detach) };
    let guard = EndOnDrop(Arc::default());
    let group = guard.0.clone();
    // The death signal comes when the starting thread ends, so that thread also waits.
    tokio::task::spawn_blocking(move || lead(command, &group)).await?
}

fn lead(mut command: Command, group: &Mutex<Group>) -> io::Result<ExitStatus> {
    let mut starting = group.lock();
    if starting.ended {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let mut child = command.spawn()?;
    let leader = Pid::from_child(&child);
    starting.leader = Some(leader);
    // The command holds our copies of the pipes' writing ends.
    drop((starting, command));
    let exited = retry_on_intr(|| process::waitid(WaitId::Pid(leader), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
    group.lock().end();
    exited?;
    child.wait()
}
