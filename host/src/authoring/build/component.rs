//! Checks what was built, and puts it in `scripts/`.

use std::fs;
use std::io;
use std::path::Path;

use wasmparser::{Parser, Payload};

use super::compiler::Artifact;
use crate::Error;
use crate::authoring::temporary_folder;
use crate::event::Events;
use crate::host::Host;
use crate::policy::Policy;
use crate::sandbox::{Function, blocking};
use crate::skill::Skill;
use crate::storage::TempFolder;

/// The custom section in which the SDK keeps the WIT source.
const WIT_SECTION: &str = "wasm-skill:wit";

/// A `.wasm` file that a build made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Component {
    /// Its path in the skill's folder.
    pub path: String,
    /// Its size in bytes.
    pub size: u64,
    /// Whether it is a command, and not a library of typed functions.
    pub is_command: bool,
    /// Its typed functions.
    pub functions: Vec<Function>,
    /// Why the host cannot use it. With any, it was not put in the skill's folder.
    pub faults: Vec<String>,
}

/// Contents, by their paths in a skill's folder.
type Files = Vec<(String, Vec<u8>)>;

/// Activating it in a skill of its own checks it exactly as a call will.
pub async fn check(host: &Host, events: &Events, artifact: Artifact) -> Result<(Component, Files), Error> {
    let (path, is_command) = (format!("scripts/{}.wasm", artifact.name), artifact.is_command);
    let (host, events) = (host.clone(), events.clone());
    let (files, trial, skill, session) = blocking(move || {
        let files = read(&artifact).map_err(Error::io(format_args!("read {}", artifact.file.display())))?;
        let trial = temporary_folder()?;
        let front_matter = "---\nname: trial\ndescription: A trial.\n---\n";
        fs::write(trial.path().join("SKILL.md"), front_matter).map_err(Error::io("write a temporary file"))?;
        write(trial.path(), &files)?;
        let skill = Skill::open(trial.path())?;
        let session = host.session(Policy::new(trial.path())).on_event(move |event| events.emit(event)).build()?;
        Ok((files, trial, skill, session))
    })
    .await?;
    let activation = session.activate(&skill).await?;
    drop(trial);

    let (functions, mut faults) = (activation.functions().to_vec(), activation.faults().to_vec());
    if faults.is_empty() && functions.is_empty() && !is_command {
        let remedy = "export one in the WIT world, and in Rust call wasm_skill_sdk::skill!";
        faults.push(format!("{path} exports no function: {remedy}"));
    }
    let size = files.last().map_or(0, |(_, wasm)| wasm.len() as u64);
    Ok((Component { path, size, is_command, functions, faults }, files))
}

/// The `.wasm` file comes last.
fn read(artifact: &Artifact) -> io::Result<Files> {
    let wasm = fs::read(&artifact.file)?;
    let mut files = Files::new();
    if let Some(wit) = sidecar(artifact, &wasm)? {
        files.push((format!("scripts/{}.wit", artifact.name), wit));
    }
    files.push((format!("scripts/{}.wasm", artifact.name), wasm));
    Ok(files)
}

/// The WIT source of a crate that does not use the SDK, whose component therefore lacks the doc comments.
fn sidecar(artifact: &Artifact, wasm: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let is_wit = |payload| matches!(payload, Ok(Payload::CustomSection(section)) if section.name() == WIT_SECTION);
    let folder = artifact.source.join("wit");
    if artifact.is_command || !folder.is_dir() || Parser::new(0).parse_all(wasm).any(is_wit) {
        return Ok(None);
    }
    let mut files = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "wit"));
    files.sort();
    Ok(Some(files.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?.join(&b'\n')))
}

/// Replaces each file in one step, as a host may be reading it. A full disk is met before the first is replaced.
pub fn write(skill: &Path, files: &Files) -> Result<(), Error> {
    let Some((first, _)) = files.first() else { return Ok(()) };
    let failed = |file: &str| Error::io(format!("write {}", skill.join(file).display()));
    let scripts = skill.join("scripts");
    let staging = fs::create_dir_all(&scripts).and_then(|()| TempFolder::staging(&scripts)).map_err(failed(first))?;
    let staged = |index: usize| staging.path().join(index.to_string());
    for (index, (file, content)) in files.iter().enumerate() {
        fs::write(staged(index), content).map_err(failed(file))?;
    }
    for (index, (file, _)) in files.iter().enumerate() {
        fs::rename(staged(index), skill.join(file)).map_err(failed(file))?;
    }
    Ok(())
}
