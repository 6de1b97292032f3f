//! Checks what was built, and puts it in `scripts/`.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::Context;
use bytesize::ByteSize;
use wasm_skill::{Function, Host, Policy, Skill};
use wasmparser::{Parser, Payload};

use super::cargo::Artifact;
use crate::terminal::{self, note};

/// The custom section in which the SDK keeps the WIT source.
const WIT_SECTION: &str = "wasm-skill:wit";

/// False if the host cannot use it, in which case `scripts/` stays as it was.
pub async fn install(host: &Host, skill: &Skill, artifact: &Artifact) -> anyhow::Result<bool> {
    let wasm = fs::read(&artifact.file)?;
    let (file, size) = (format!("scripts/{}.wasm", artifact.name), ByteSize(wasm.len() as u64));
    let mut files =
        Vec::from_iter(sidecar(artifact, &wasm)?.map(|wit| (format!("scripts/{}.wit", artifact.name), wit)));
    files.push((file.clone(), wasm));

    // Activating it in a skill of its own checks it exactly as a call will.
    let trial = tempfile::tempdir()?;
    fs::write(trial.path().join("SKILL.md"), "---\nname: trial\ndescription: A trial.\n---\n")?;
    write(trial.path(), &files)?;
    let session = host.session(Policy::new(trial.path())).on_event(terminal::show_event).build()?;
    let activation = session.activate(&Skill::open(trial.path())?).await?;
    let functions = activation.functions();
    let mut faults = activation.faults().to_vec();
    if faults.is_empty() && functions.is_empty() && !artifact.is_command {
        faults
            .push(format!("{file} exports no function: export one in the WIT world, and call wasm_skill_sdk::skill!"));
    }
    if !faults.is_empty() {
        faults.iter().for_each(|fault| note(format_args!("error: {fault}")));
        return Ok(false);
    }

    write(skill.dir(), &files).with_context(|| format!("cannot write {}", skill.dir().join(&file).display()))?;
    terminal::print(format_args!("{file} ({size}{})", if artifact.is_command { ", a command" } else { "" }))?;
    for line in functions.iter().map(Function::help).collect::<Vec<_>>().join("\n").lines() {
        terminal::print(format!("  {line}").trim_end())?;
    }
    for function in functions.iter().filter(|function| function.description().is_empty()) {
        note(format_args!("warning: {} has no help for the model: give it a /// comment in the WIT", function.name()));
    }
    Ok(true)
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

/// Replaces each file in one step, as a host may be reading it.
fn write(skill: &Path, files: &[(String, Vec<u8>)]) -> io::Result<()> {
    fs::create_dir_all(skill.join("scripts"))?;
    let staging = tempfile::tempdir_in(skill.join("scripts"))?;
    for (file, content) in files {
        fs::write(staging.path().join("new"), content)?;
        fs::rename(staging.path().join("new"), skill.join(file))?;
    }
    Ok(())
}
