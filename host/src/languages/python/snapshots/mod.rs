//! Interpreters that have imported a script's well-known packages already.
//!
//! A snapshot depends on the interpreter, the installed sets and the packages' names, and on nothing that a call did.
//! Its guest holds the modules back until the script imports one: see `runtimes/python/_wasm_skill/held.py`.

mod maker;
mod table;

use std::collections::HashSet;
use std::sync::Arc;

use self::table::PACKAGES;
pub(super) use self::table::is_disturbed_by;
use super::needs::{Need, Reach};
use super::packages::Request;
use super::wish::Wish;
use super::{PythonFlavour, interpreter, native};
use crate::Error;
use crate::files::{DATA_VARIABLES, HOME, path};
use crate::languages::Context;
use crate::packages::pypi::Pypi;
use crate::packages::{Installed, Spec};
use crate::sandbox::{Call, Compiled, Image, Process, Program, blocking};

/// Making one stops the call's clock, so a session gets only so many tries.
const MAX_TRIES: usize = 32;
/// A script may never get to its imports, so they take at most this part of its memory beforehand.
const MAX_PART_OF_MEMORY: u64 = 3;

/// What is known of a program before it starts.
pub(super) struct Outlook {
    pub reach: Reach,
    pub wish: Wish,
}

/// One session's tries to make a snapshot.
#[derive(Default)]
pub(crate) struct Attempts {
    count: usize,
    /// By key. One that was only cancelled may be tried again.
    failed: HashSet<String>,
}

impl Attempts {
    fn begin(&mut self, key: &str) -> bool {
        let may = self.count < MAX_TRIES && !self.failed.contains(key);
        self.count += usize::from(may);
        may
    }
}

/// What a snapshot is made from.
struct Recipe {
    flavour: PythonFlavour,
    sets: Vec<Installed>,
    modules: Vec<&'static str>,
    time_zone: Option<String>,
}

pub(super) fn may_serve(reach: &Reach) -> bool {
    !reach.acts_before_imports && PACKAGES.iter().any(|package| reach.outside.contains_key(package.module))
}

/// `interpreter` with the program's packages imported, if they are installed and nothing speaks against it.
pub(super) async fn find(
    context: &Context,
    call: &Arc<Call>,
    process: &Process,
    flavour: PythonFlavour,
    interpreter: &Compiled,
    Outlook { reach, wish }: Outlook,
) -> Option<Compiled> {
    let fits = |it: &Compiled| it.image_bytes <= call.budget.limits.memory / MAX_PART_OF_MEMORY;
    let modules = modules(call, process, flavour, &reach).filter(|_| fits(interpreter))?;
    let wish = Wish { has_native_packages: flavour > PythonFlavour::Plain, ..wish };
    let request = Request::new(context.supply(&Pypi, call).await.ok()?, context, call, wish);
    let (sets, modules) = request.already_there(&modules).filter(|(_, modules)| !modules.is_empty())?;
    let recipe = Recipe { flavour, sets, modules, time_zone: variable(process, "TZ").map(str::to_owned) };
    let snapshot = load_or_make(context, call, interpreter, key(context, call, &recipe)?, &recipe).await;
    let snapshot =
        snapshot.inspect_err(|error| tracing::debug!("no snapshot of {:?}: {error}", recipe.modules)).ok()??;
    (fits(&snapshot) && recipe.sets.iter().all(|set| request.mount(set).is_ok())).then_some(snapshot)
}

/// Those that a snapshot may hold for this program, each with whether the program can do without it.
fn modules(
    call: &Arc<Call>,
    process: &Process,
    flavour: PythonFlavour,
    reach: &Reach,
) -> Option<Vec<(&'static str, bool)>> {
    let is_usual = |(name, value): &(String, String)| data_variables(call).contains(&(name, value));
    let has_settings = process.env.iter().any(|it| table::is_setting(&it.0) && !is_usual(it));
    if has_settings || variable(process, "HOME") != Some(HOME) {
        return None;
    }
    let can_run = |module: &&&str| match Need::of(module, &[]) {
        Need::Package(package) => PythonFlavour::of_package(package.name()) <= flavour,
        _ => false,
    };
    let mut wanted = reach.outside.clone();
    for package in PACKAGES.iter().filter(|package| reach.outside.contains_key(package.module)) {
        let is_there = |file: &&str| {
            let file = path::join(&process.cwd, &file.replace('~', HOME));
            call.files.host_path(&file).is_some() && call.files.stat(&file, true).is_ok()
        };
        let is_granted = |name: &&str| Program::granted(call, &process.cwd, name).is_some();
        if package.reads.iter().any(is_there) || package.seeks.iter().any(is_granted) {
            return None;
        }
        for module in package.tries.iter().filter(can_run) {
            if PACKAGES.iter().any(|other| other.module == *module) {
                wanted.insert((*module).into(), reach.outside[package.module]);
            } else {
                wanted.remove(package.module);
            }
        }
    }
    Some(PACKAGES.iter().filter_map(|package| Some((package.module, *wanted.get(package.module)?))).collect())
}

fn variable<'a>(process: &'a Process, name: &str) -> Option<&'a str> {
    process.env.iter().find(|(it, _)| it == name).map(|(_, value)| value.as_str())
}

/// Every skill has the same.
fn data_variables(call: &Call) -> &'static [(&'static str, &'static str)] {
    if call.skill_dir.is_some() { &DATA_VARIABLES } else { &[] }
}

/// A hex digest of all that the snapshot's guest sees.
fn key(context: &Context, call: &Call, Recipe { flavour, sets, modules, time_zone }: &Recipe) -> Option<String> {
    let fonts = if *flavour > PythonFlavour::Plain { Some(native::fonts::if_only_ours(context, call)?) } else { None };
    // A set never changes, but it can be deleted and installed again in other versions.
    let stamp = |set: &Installed| Some((set.dir.clone(), set.dir.metadata().and_then(|it| it.modified()).ok()?));
    let sets = sets.iter().map(stamp).collect::<Option<Vec<_>>>()?;
    // dateutil notes the year when it is imported, to tell the century of a short date.
    let year = jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).year();
    let facts = (interpreter::id(*flavour), fonts, sets, modules, time_zone, data_variables(call), year);
    Some(blake3::hash(format!("{facts:?}").as_bytes()).to_hex().to_string())
}

async fn load_or_make(
    context: &Context,
    call: &Arc<Call>,
    interpreter: &Compiled,
    key: String,
    recipe: &Recipe,
) -> Result<Option<Compiled>, Error> {
    let engine = context.shared.engine()?;
    match engine.image(interpreter, &key).await? {
        Image::Ready(snapshot) => return Ok(Some(snapshot)),
        Image::Impossible => return Ok(None),
        Image::Unknown => {}
    }
    let Some(_alone) = engine.begin_image().filter(|_| context.snapshots.lock().begin(&key)) else { return Ok(None) };
    let _pause = call.budget.clock.pause();
    let made = async {
        let memory = maker::run(context, call, interpreter, recipe).await?;
        let (engine, key) = (engine.clone(), key.clone());
        blocking(move || engine.keep_image(&key, memory)).await
    };
    made.await.inspect_err(|_| _ = context.snapshots.lock().failed.insert(key.clone()))?;
    Ok(if let Image::Ready(snapshot) = engine.image(interpreter, &key).await? { Some(snapshot) } else { None })
}
