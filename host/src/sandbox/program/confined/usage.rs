//! Counting a confined program's memory and processes against its call.
//!
//! An ordinary user often has no control group to give it, so the host looks at the processes at short intervals.

use std::fs;
use std::io;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::policy::{Budget, Stop};

/// Processes and threads together.
const MAX_TASKS: u64 = 512;
const INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Usage {
    bytes: u64,
    tasks: u64,
}

/// Sets the limits that the kernel keeps between two looks. `sandbox` has not started the program yet.
pub(super) fn restrain(sandbox: Pid) -> io::Result<()> {
    let at_most = |limit| Rlimit { current: Some(limit), maximum: Some(limit) };
    let tasks = rustix::process::getrlimit(Resource::Nproc).maximum.unwrap_or(u64::MAX).min(2 * MAX_TASKS);
    prlimit(Some(sandbox), Resource::Nproc, at_most(tasks))?;
    // At 1, the kernel also hands no crash to the system's reporter.
    prlimit(Some(sandbox), Resource::Core, at_most(1))
        .or_else(|_| prlimit(Some(sandbox), Resource::Core, at_most(0)))?;
    let process = format!("/proc/{}", sandbox.as_raw_nonzero());
    fs::write(format!("{process}/oom_score_adj"), "1000")?;
    // Without this file, none of its children would be counted.
    fs::metadata(format!("{process}/task/{}/children", sandbox.as_raw_nonzero())).map(drop)
}

/// Ends only when `sandbox` and those below it pass a limit.
pub(super) async fn watch(sandbox: Pid, budget: &Budget) -> Stop {
    let mut held = budget.memory.share();
    loop {
        tokio::time::sleep(INTERVAL).await;
        let half = budget.limits.memory / 2;
        let measure = move || {
            let rough = measure(sandbox, false);
            if rough.bytes > half { measure(sandbox, true) } else { rough }
        };
        let usage = tokio::task::spawn_blocking(measure).await.unwrap_or_default();
        if usage.tasks > MAX_TASKS {
            return Stop::Processes(MAX_TASKS);
        }
        drop(held);
        held = budget.memory.share();
        if let Err(stop) = held.grow(usage.bytes) {
            return stop;
        }
    }
}

/// A process that has ended meanwhile counts for nothing. It is slow to count `shared_once` what forks have in common.
fn measure(sandbox: Pid, shared_once: bool) -> Usage {
    let (mut usage, mut processes) = (Usage::default(), vec![sandbox.as_raw_nonzero().to_string()]);
    while let Some(process) = processes.pop()
        && usage.tasks <= MAX_TASKS
    {
        let mut bytes = 0;
        for task in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
            let read = |name| fs::read(task.path().join(name)).unwrap_or_default();
            usage.tasks += 1;
            // Threads share their memory, but one that has ended shows none.
            if bytes == 0 && shared_once {
                bytes = sum(&read("smaps_rollup"), &["Pss_Anon", "Pss_Shmem", "SwapPss"]);
            }
            if bytes == 0 {
                bytes = sum(&read("status"), &["RssAnon", "RssShmem", "VmSwap", "VmPTE"]);
            }
            processes.extend(String::from_utf8_lossy(&read("children")).split_whitespace().map(str::to_owned));
        }
        usage.bytes += bytes;
    }
    usage
}

/// In bytes. No caller names the pages of files, which the kernel can drop.
fn sum(status: &[u8], names: &[&str]) -> u64 {
    let status = String::from_utf8_lossy(status);
    let fields = status.lines().filter_map(|line| line.split_once(':'));
    let own = fields.filter(|(name, _)| names.contains(name));
    own.filter_map(|(_, value)| value.trim().strip_suffix(" kB")?.parse::<u64>().ok()).sum::<u64>() << 10
}
