//! The guest that imports packages for a snapshot. It has no grants, and sees nothing but those packages and the fonts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::table::PACKAGES;
use super::{Recipe, data_variables};
use crate::Error;
use crate::languages::Context;
use crate::languages::python::{PythonFlavour, native, services};
use crate::packages::pypi::Pypi;
use crate::policy::Limits;
use crate::sandbox::{Call, Compiled, Ending, Io, Launcher, Process};

/// `COMMAND` in the guest's `rehearsals.py`.
const COMMAND: &str = "rehearse";
const MAX_TIME: Duration = Duration::from_secs(30);
const MAX_WRITTEN_BYTES: u64 = 8 << 20;

/// Answers only with bytecode and listings, and notes any other wish.
struct Confinement {
    context: Context,
    wanted_more: AtomicBool,
}

/// The guest's memory, unless its imports did something that each call would have to do for itself.
pub(super) async fn run(
    context: &Context,
    caller: &Call,
    interpreter: &Compiled,
    Recipe { flavour, sets, modules, time_zone }: &Recipe,
) -> Result<Option<Vec<u8>>, Error> {
    let offline = Context::new(context.shared.clone(), true);
    let confinement = Arc::new(Confinement { context: offline, wanted_more: false.into() });
    let memory = caller.budget.limits.memory;
    let limits = Limits { time: MAX_TIME, memory, output: 1 << 20, written: MAX_WRITTEN_BYTES, ..Limits::default() };
    let call = Arc::new(caller.bare(limits, confinement.clone()));
    if *flavour > PythonFlavour::Plain {
        native::fonts::mount(context, &call).await?;
    }
    let folders = sets.iter().map(|set| set.mount::<Pypi>(&call)).collect::<Result<Vec<_>, _>>()?;
    let args = vec![COMMAND.into(), folders.join(":"), modules.join(" ")];
    let stdio = call.stdio(Io::capture());
    let mut env = call.environment();
    env.extend(data_variables(caller).iter().map(|(name, value)| ((*name).into(), (*value).into())));
    env.extend(time_zone.clone().map(|zone| ("TZ".into(), zone)));
    let process = Process::first(args, env, call.files.workspace().into(), stdio.descriptors.clone());

    let mut memory = None;
    let rehearse = async {
        memory = interpreter.take_image(&call, process).await?;
        Ok(Ending::Exited(0))
    };
    if let Ending::Stopped(stop) = call.supervise(&stdio, None, Box::pin(rehearse)).await? {
        return Err(stop.into());
    }
    let printed = [stdio.stdout.take(), stdio.stderr.take()].concat();
    let is_pure = printed.is_empty() && !confinement.wanted_more.load(Relaxed);
    if !is_pure {
        tracing::debug!("{modules:?} cannot be imported ahead: {}", String::from_utf8_lossy(&printed));
    }
    Ok(memory.filter(|_| is_pure))
}

impl Confinement {
    fn refuse<T>(&self) -> Result<T, Error> {
        self.wanted_more.store(true, Relaxed);
        Err(Error::NotFound("a snapshot is made without programs and further packages".into()))
    }
}

#[async_trait::async_trait]
impl Launcher for Confinement {
    async fn launch(&self, _: &Arc<Call>, _: Process) -> Result<u8, Error> {
        self.refuse()
    }

    fn is_foreign(&self, _: &Call, _: &Process) -> bool {
        false
    }

    fn which(&self, _: &Call, name: &str) -> Option<String> {
        let is_expected = PACKAGES.iter().any(|package| package.seeks.contains(&name));
        if is_expected { None } else { self.refuse().ok() }
    }

    async fn is_package_command(&self, _: &Call, _: &Process, _: &str) -> bool {
        false
    }

    async fn answer(&self, call: &Arc<Call>, topic: &str, payload: Vec<u8>) -> Result<Vec<u8>, Error> {
        match topic.strip_prefix("python/") {
            Some(topic @ ("bytecode" | "package-bytecode" | "list")) => {
                services::answer(&self.context, call, topic, payload).await
            }
            _ => self.refuse(),
        }
    }
}
