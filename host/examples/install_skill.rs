//! Installs a skill in a project, verifies it against the lock file, and calls it.
//!
//! `cargo run --example install_skill -- skills/convert-to-pdf PROJECT` writes `hello.pdf` in the folder PROJECT.
//! The source may also be a git URL or an archive.

use std::error::Error;
use std::path::Path;

use serde_json::{Value, json};
use wasm_skill::project::{Project, Source};
use wasm_skill::{Ending, Event, Host, HostBuilder, Policy};

const SKILL: &str = "convert-to-pdf";

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [source, folder] = &args[..] else { return Err("usage: install_skill SOURCE PROJECT".into()) };
    // A project takes a relative path to start at its own folder.
    let source = Path::new(source).canonicalize().map_or(source.clone(), |path| path.display().to_string());
    std::fs::create_dir_all(folder)?;
    println!("{:#}", install_and_call(Host::builder(), &source, Path::new(folder)).await?);
    Ok(())
}

pub async fn install_and_call(host: HostBuilder, source: &str, folder: &Path) -> Result<Value, Box<dyn Error>> {
    let host = host.skill_root(folder.join(".agents/skills")).build()?;
    let project = Project::new(&host, folder)?.on_event(|event| {
        if let Event::Status { message, .. } = event {
            eprintln!("{}", message.escape_debug());
        }
    });

    // Nothing is installed yet. This is where an application would ask its user.
    let plan = project.add(Source::new(source).skill(SKILL)).await?;
    for skill in plan.skills() {
        if let Some(review) = &skill.review {
            eprintln!("{} asks to: {:?}", skill.name, review.asks);
        }
    }
    plan.commit().await?;

    if let Some(drift) = project.verify().await?.first() {
        return Err(drift.to_string().into());
    }

    // A session finds the skills that are there when it is built.
    let session = host.session(Policy::new(folder)).build()?;
    let arguments = json!({"content": "Hello world", "filename": "hello.pdf"});
    match session.call(&session.skill(SKILL)?, "convert", arguments).await?.ending {
        Ending::Returned(result) => Ok(result),
        ending => Err(format!("the skill failed: {ending:?}").into()),
    }
}
