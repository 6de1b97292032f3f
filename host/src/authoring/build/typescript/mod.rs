//! Makes a component of `app.ts`, on QuickJS. `build.mjs` has the steps.

use std::fs;
use std::path::Path;

use serde_json::json;
use tokio::process::Command;

use super::Build;
use super::compiler::{self, Compiled};
use super::workshop::{TYPES, Workshop};
use crate::Error;
use crate::packages::{Staging, installers, npm};

const BUILDERS: [&str; 4] =
    ["componentize-qjs@0.5.0", "@bytecodealliance/jco-transpile@0.24.0", "esbuild@0.28.2", "typescript@5.9.3"];

const SCRIPTS: [(&str, &str); 4] = [
    ("build.mjs", include_str!("build.mjs")),
    ("integers.js", include_str!("integers.js")),
    ("globals.js", include_str!("globals.js")),
    ("globals.d.ts", include_str!("globals.d.ts")),
];

pub async fn build(build: &Build, folder: &Path) -> Result<Compiled, Error> {
    let workshop = Workshop::open(build, folder).await?;
    let wit = match describe_wit(&workshop.sources().join("wit")) {
        Ok(wit) => wit,
        Err(fault) => {
            let fault = fault.replace(&*workshop.sources().to_string_lossy(), &folder.to_string_lossy());
            workshop.downloader.events.status(&fault);
            return Ok(workshop.finish(false, fault));
        }
    };
    let finder = workshop.downloader.finder();
    let node = finder.find("node").map_err(|error| match error {
        Error::NotFound(_) => Error::NotFound("node is not on the PATH: install Node.js 20 or later".into()),
        refused => refused,
    })?;
    let install = async |staging: &Staging, into: &Path| {
        fs::write(into.join("package.json"), json!({"private": true}).to_string()).map_err(|it| it.to_string())?;
        let mut npm = npm::install_command(&workshop.downloader, staging, into)?;
        // Their native parts are optional dependencies, one for each system.
        installers::output(npm.arg("--include=optional").args(BUILDERS)).await.map(drop)
    };
    let builders = workshop.builder(&BUILDERS, install).await?;

    let scripts = workshop.folder("scripts")?;
    for (name, text) in SCRIPTS.into_iter().chain([("wit.json", &*wit), ("package.json", r#"{"type": "module"}"#)]) {
        fs::write(scripts.join(name), text).map_err(Error::io("write a temporary file"))?;
    }
    let mut command = Command::from(finder.tool(&node, &scripts)?);
    command.env_remove("NODE_OPTIONS").env_remove("NODE_PATH").env_remove("PWD");
    command.arg("build.mjs").args([builders, workshop.sources(), workshop.output()]);
    workshop.announce("app.ts");
    let output = compiler::run("node", &mut command, build.inherit_stderr).await?;
    // They help most when the code does not fit them yet.
    let types = workshop.sources().join(TYPES);
    if types.is_dir() {
        workshop.hand_over_types(&types)?;
    }
    Ok(workshop.finish(output.status.success(), String::from_utf8_lossy(&output.stderr).into()))
}

/// All its packages as JSON, with the index of the world to build.
fn describe_wit(folder: &Path) -> Result<String, String> {
    let mut resolve = wit_parser::Resolve::default();
    let pushed = resolve.push_dir(folder);
    let (package, _) = pushed.map_err(|error| resolve.render_error(&error))?;
    let world = resolve.select_world(&[package], None).map_err(|error| format!("{error:#}"))?;
    let resolve = serde_json::to_value(&resolve).map_err(|error| error.to_string())?;
    Ok(json!({"world": world.index(), "resolve": resolve}).to_string())
}
