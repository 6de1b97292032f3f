//! The second level of disclosure: a skill's instructions and its typed functions.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytesize::ByteSize;
use cap_fs_ext::OpenOptionsSyncExt;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use super::Session;
use crate::Error;
use crate::event::Event;
use crate::files::path;
use crate::sandbox::{Allowance, Compiled, Component, Function, MAX_COMPONENT_BYTES};
use crate::skill::{Occasion, Skill};

/// How many `.wasm` files of one skill are compiled at activation.
const MAX_COMPONENTS: usize = 32;
const MAX_WIT_BYTES: u64 = 1 << 20;

/// What a model gets when it picks a skill.
#[derive(Clone, Debug)]
pub struct Activation {
    text: String,
    functions: Vec<Function>,
    faults: Vec<String>,
}

impl Activation {
    /// The instructions, folder, files and functions, marked up for a model.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The typed functions that the skill's components export.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// One line for each `.wasm` file or export that cannot be called, with the reason.
    pub fn faults(&self) -> &[String] {
        &self.faults
    }
}

/// A skill's `.wasm` files, as they were when the session first needed them.
#[derive(Default)]
pub(super) struct Components {
    functions: Vec<(Function, Compiled)>,
    function_names: HashSet<String>,
    commands: Vec<String>,
    /// What cannot be called, and why.
    faults: Vec<String>,
}

impl Components {
    /// `name` may use `_` for `-`, and leave out an interface where that is unambiguous.
    pub fn function(&self, skill: &Skill, name: &str) -> Result<&(Function, Compiled), Error> {
        let wanted = name.replace('_', "-");
        let exact = self.functions.iter().find(|(function, _)| function.name() == wanted);
        let short: Vec<_> = self.functions.iter().filter(|(function, _)| function.export().1 == wanted).collect();
        exact.or_else(|| (short.len() == 1).then(|| short[0])).ok_or_else(|| {
            let names: Vec<_> = self.functions.iter().map(|(function, _)| function.name()).collect();
            let mut message = format!("the skill {} has no function or script called {name}", skill.name());
            if !names.is_empty() {
                message += &format!("; its functions are {}", names.join(", "));
            }
            Error::NotFound(self.faults.iter().fold(message, |message, fault| format!("{message}\n{fault}")))
        })
    }

    fn add(&mut self, file: String, Component { interface, compiled }: Component) {
        self.faults.extend(interface.uncallable().iter().map(|why| format!("{file}: {why}")));
        for function in interface.functions() {
            if !self.function_names.insert(function.name().into()) {
                self.faults.push(format!("{file}: {} is hidden by an earlier file's; rename one", function.name()));
            } else {
                self.functions.push((function.clone(), compiled.clone()));
            }
        }
        if interface.is_command() {
            self.commands.push(file);
        }
    }
}

impl Session {
    /// Reads a skill's instructions and compiles its components, or takes them from the cache. Nothing runs.
    pub async fn activate(&self, skill: &Skill) -> Result<Activation, Error> {
        self.activate_with(skill, "").await
    }

    /// Like [`Session::activate`], with the user's words in the place of `$ARGUMENTS`, unless they are empty.
    #[tracing::instrument(name = "activate", skip_all, fields(skill = skill.name()))]
    pub async fn activate_with(&self, skill: &Skill, arguments: &str) -> Result<Activation, Error> {
        let components = self.components(skill).await?;
        let functions: Vec<_> = components.functions.iter().map(|(function, _)| function.clone()).collect();
        let commands = components.commands.iter().map(|file| format!("{file} is a command: run it like a script."));
        let obstacles = self.diagnose_sources(skill).await?.notes();
        let notes: Vec<_> = commands.chain(components.faults.iter().cloned()).chain(obstacles).collect();
        let project = self.0.policy.workspace_shown_at.clone().or_else(|| path::from_host(self.workspace()).ok());
        let arguments = Some(arguments.trim()).filter(|arguments| !arguments.is_empty());
        let occasion = Occasion { project: project.as_deref(), arguments };
        let text =
            skill.activation_text(occasion, &functions.iter().map(Function::help).collect::<Vec<_>>(), &notes)?;

        let is_new = {
            let mut active = self.0.active.lock();
            let before = active.len();
            active.retain(|known| known.dir() != skill.dir());
            active.push(skill.clone());
            active.len() > before
        };
        if is_new {
            self.0.events.emit(&Event::Activated { skill: skill.name().into() });
        }
        Ok(Activation { text, functions, faults: components.faults.clone() })
    }

    /// One of a skill's typed functions.
    pub async fn function(&self, skill: &Skill, name: &str) -> Result<Function, Error> {
        Ok(self.components(skill).await?.function(skill, name)?.0.clone())
    }

    pub(super) async fn components(&self, skill: &Skill) -> Result<Arc<Components>, Error> {
        if !self.0.skill_states.lock().contains_key(skill.dir()) {
            // Before the code is read, so that a later change to it is noticed.
            self.skill_state(skill).await?;
        }
        let slot = self.0.components.lock().entry(skill.dir().into()).or_default().clone();
        slot.get_or_try_init(|| self.load_components(skill)).await.cloned()
    }

    async fn load_components(&self, skill: &Skill) -> Result<Arc<Components>, Error> {
        let mut components = Components::default();
        let mut files: Vec<_> = skill.files()?.into_iter().filter(|file| file.ends_with(".wasm")).collect();
        if files.len() > MAX_COMPONENTS {
            components.faults.push(format!("Only the first {MAX_COMPONENTS} .wasm files were searched for functions."));
            files.truncate(MAX_COMPONENTS);
        }
        let mut allowance = Allowance::default();
        for file in files {
            match self.load_component(skill, &file, &mut allowance).await {
                Ok(component) => components.add(file, component),
                // One bad file must not take the instructions and the other functions with it.
                Err(Error::Unsupported(fault)) => components.faults.push(fault),
                Err(error) => return Err(error),
            }
        }
        Ok(Arc::new(components))
    }

    pub(super) async fn load_component(
        &self,
        skill: &Skill,
        file: &str,
        allowance: &mut Allowance,
    ) -> Result<Component, Error> {
        allowance.check(file)?;
        let bytes = read_in(skill.dir(), Path::new(file), MAX_COMPONENT_BYTES)
            .map_err(|error| Error::Unsupported(format!("{file} cannot be read: {error}")))?;
        let wit = read_in(skill.dir(), &Path::new(file).with_extension("wit"), MAX_WIT_BYTES).ok();
        let wit = wit.map(|wit| encoding_rs::UTF_8.decode(&wit).0.into_owned());
        Component::load(&self.host().shared().engine()?, &self.0.events, file, bytes, wit, allowance).await
    }
}

/// Reads a regular file of a skill. No link leads out of its folder.
pub(crate) fn read_in(folder: &Path, file: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let dir = Dir::open_ambient_dir(folder, ambient_authority())?;
    let file = dir.open_with(file, OpenOptions::new().read(true).nonblock(true))?;
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() > limit {
        return Err(std::io::Error::other(format!("it is not a regular file of at most {}", ByteSize(limit))));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
