//! Running the processes of one call side by side.
//!
//! They all take turns in the call's own task. So a call uses one core however many children it has, and dropping its
//! future ends them all at once, before anything is rolled back.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::Poll;
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};

use super::{Descriptors, Fate, Life, Process};
use crate::Error;
use crate::policy::{Budget, Stop};
use crate::sandbox::engine::MAX_DEPTH;
use crate::sandbox::{Call, Program};

/// How many children run at once. The deepest nesting must fit.
const MAX_RUNNING: usize = MAX_DEPTH as usize;
/// With the first guest and one helper.
pub(in crate::sandbox) const MAX_GUESTS: u32 = MAX_DEPTH + 2;
/// With those that wait for their turn to start.
const MAX_CHILDREN: usize = 1024;
/// About what a child takes on the host, apart from its guest and its text.
const CHILD_BYTES: u64 = 16 << 10;
const FIRST_PID: u32 = 100;
/// How long the processes of one call keep a thread before other calls get it.
const TURN: Duration = Duration::from_millis(5);
/// How long nothing must move before a child starts without room.
const STANDSTILL: Duration = Duration::from_millis(20);

type Task = BoxFuture<'static, Result<(), Stop>>;

pub(crate) struct Family {
    newborn: mpsc::UnboundedSender<Task>,
    /// Taken by [`Family::raise`]. Tasks refer to the call, which must not own them in turn.
    nursery: Mutex<Option<mpsc::UnboundedReceiver<Task>>>,
    next_pid: AtomicU32,
    running: Mutex<Vec<Arc<Life>>>,
    /// Held by the child whose turn to start comes next.
    queue: tokio::sync::Mutex<()>,
    left: Notify,
    /// Held while a helper runs.
    pub helper: tokio::sync::Mutex<()>,
    turn_began: Arc<Mutex<Instant>>,
}

/// A process's place among those that run.
pub(in crate::sandbox) struct Seat<'a>(&'a Family, Arc<Life>);

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.running.lock().retain(|life| !Arc::ptr_eq(life, &self.1));
        self.0.left.notify_waiters();
    }
}

impl Default for Family {
    fn default() -> Self {
        let (newborn, nursery) = mpsc::unbounded_channel();
        Self {
            newborn,
            nursery: Mutex::new(Some(nursery)),
            next_pid: FIRST_PID.into(),
            running: Mutex::default(),
            queue: Default::default(),
            left: Notify::new(),
            helper: Default::default(),
            turn_began: Arc::new(Mutex::new(Instant::now())),
        }
    }
}

impl Family {
    /// Drives the call's `first` process and all its descendants to their ends.
    pub(in crate::sandbox) async fn raise<T>(&self, first: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let mut nursery = self.nursery.lock().take().ok_or_else(|| Error::Host("a call ran twice".into()))?;
        let (mut first, mut result, mut children) = (pin!(first), None, FuturesUnordered::new());
        poll_fn(|context| {
            *self.turn_began.lock() = Instant::now();
            if result.is_none()
                && let Poll::Ready(ended) = first.as_mut().poll(context)
            {
                result = Some(ended?);
            }
            loop {
                while let Poll::Ready(Some(child)) = nursery.poll_recv(context) {
                    children.push(child);
                }
                if children.len() > MAX_CHILDREN {
                    return Poll::Ready(Err(Stop::Children(MAX_CHILDREN as u64).into()));
                }
                match children.poll_next_unpin(context) {
                    Poll::Ready(Some(ended)) => ended?,
                    Poll::Ready(None) if nursery.is_empty() => {
                        return result.take().map_or(Poll::Pending, |ended| Poll::Ready(Ok(ended)));
                    }
                    _ => return Poll::Pending,
                }
            }
        })
        .await
    }

    /// Waits until `process` may run: until few enough do, and they leave a quarter of the memory.
    ///
    /// So a loop that starts a hundred jobs runs them some at a time. If those that run only wait for each other, they
    /// may need this one, and it starts regardless.
    pub(in crate::sandbox) async fn seat(&self, process: &Process, budget: &Budget) -> Result<Seat<'_>, Stop> {
        process.announce_start();
        if process.depth > 0 {
            let _first_in_line = self.queue.lock().await;
            let is_crowded = || self.running.lock().len() > MAX_RUNNING;
            let mut earlier_waits = None;
            while is_crowded() || (budget.memory.used() > budget.limits.memory / 4 * 3 && !self.is_empty()) {
                let waits: Option<Vec<_>> = self.running.lock().iter().map(|life| life.current_wait()).collect();
                if waits.is_some() && waits == earlier_waits {
                    if is_crowded() {
                        return Err(Stop::Children(MAX_RUNNING as u64));
                    }
                    break;
                }
                earlier_waits = waits;
                let _ = tokio::time::timeout(STANDSTILL, self.left.notified()).await;
            }
        }
        if !process.life.is_helper {
            self.running.lock().push(process.life.clone());
        }
        Ok(Seat(self, process.life.clone()))
    }

    fn is_empty(&self) -> bool {
        self.running.lock().is_empty()
    }

    /// Polls `task` only while the call's turn lasts, since each guest that computes takes a whole one.
    fn in_turns(&self, mut task: Task) -> Task {
        let (turn_began, mut has_given_way) = (self.turn_began.clone(), false);
        Box::pin(poll_fn(move |context| {
            has_given_way = !has_given_way && turn_began.lock().elapsed() > TURN;
            if has_given_way {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            task.as_mut().poll(context)
        }))
    }
}

/// Starts a child of `parent`, and gives its number. Waits until it is known whether there is such a program.
pub(in crate::sandbox) async fn spawn(
    call: &Arc<Call>,
    parent: &Process,
    args: Vec<String>,
    env: Vec<(String, String)>,
    cwd: String,
    descriptors: Descriptors,
) -> Result<(u32, Arc<Life>), Error> {
    let depth_limit = call.budget.limits.depth.min(MAX_DEPTH);
    if parent.depth >= depth_limit {
        return Err(Stop::Depth(depth_limit).into());
    }
    let texts = args.iter().chain(env.iter().flat_map(|(name, value)| [name, value])).chain([&cwd]);
    let mut held = call.budget.memory.share();
    held.grow(CHILD_BYTES + texts.map(|text| (size_of::<String>() + text.len()) as u64).sum::<u64>())?;

    let life = Arc::new(parent.life.child());
    let child = Process { args, env, cwd, descriptors, depth: parent.depth + 1, life: life.clone() };
    let own_call = call.clone();
    let task = async move {
        let (_held, life, descriptors) = (held, child.life.clone(), child.descriptors.clone());
        let fate = tokio::select! {
            biased;
            signal = life.signal() => Fate::Killed(signal),
            status = run(&own_call, child) => match status {
                Err(Error::Stopped(stop)) => return Err(stop),
                other => other.map_or_else(Fate::Failed, Fate::Exited),
            },
        };
        descriptors.close_all();
        life.end(fate);
        Ok(())
    };
    let family = &call.family;
    family.newborn.send(family.in_turns(Box::pin(task))).map_err(|_| Stop::Cancelled)?;
    if !life.start().await
        && let Some(Fate::Failed(error)) = life.take_fate()
    {
        return Err(error);
    }
    Ok((family.next_pid.fetch_add(1, Relaxed), life))
}

/// Only a child can leave the sandbox, so a call's own script or shell stays in it whatever is granted.
async fn run(call: &Arc<Call>, child: Process) -> Result<u8, Error> {
    let name = child.args[0].clone();
    if let Some(program) = Program::granted(call, &child.cwd, &name) {
        return program.run(child).await;
    }
    let status = call.launcher.launch(call, child.clone()).await;
    let is_foreign =
        matches!(status, Err(Error::NotFound(_) | Error::Unsupported(_))) && call.launcher.is_foreign(call, &child);
    if is_foreign && let Some(program) = Program::ask_for(call, &child.cwd, &name).await {
        return program.run(child).await;
    }
    status
}
