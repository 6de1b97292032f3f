//! Makes a component of `app.py`, with componentize-py.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::Build;
use super::compiler::{self, Compiled};
use super::workshop::Workshop;
use crate::Error;
use crate::languages::python::{BUILDER, RUN_BUILDER};
use crate::packages::pypi::Installer;

/// The standard library loads these only when it first needs them, and in a component that is too late.
const LATE_IMPORTS: &str = "
import _strptime, encodings.ascii, encodings.cp437, encodings.cp1252, encodings.latin_1, encodings.unicode_escape
import encodings.utf_8_sig, encodings.utf_16, encodings.utf_16_be, encodings.utf_16_le
";

pub async fn build(build: &Build, folder: &Path) -> Result<Compiled, Error> {
    let workshop = Workshop::open(build, folder).await?;
    let no_python = |cause| Error::program("build a component in Python", cause);
    let python = Installer::working_in(workshop.folder("empty")?, &workshop.downloader).await.map_err(no_python)?;
    let builder = workshop.builder(&[BUILDER], async |_, into| python.install_for_host(&[BUILDER], into).await).await?;

    let sources = workshop.sources();
    let command = || {
        let mut command = python.python(RUN_BUILDER).map_err(no_python)?;
        command.arg(&builder).arg("--quiet").arg("--wit-path").arg(sources.join("wit"));
        // Without this, componentize-py would look through the user's own packages.
        workshop.folder("venv/lib/site-packages")?;
        command.env("VIRTUAL_ENV", workshop.folder("venv")?).env("TMPDIR", workshop.folder("tmp")?);
        Ok::<_, Error>(command)
    };

    let types = workshop.folder("types")?;
    let mut output = compiler::run(BUILDER, command()?.arg("bindings").arg(&types), build.inherit_stderr).await?;
    if output.status.success() {
        workshop.hand_over_types(&types)?;
        let app = File::options().append(true).open(sources.join("app.py"));
        app.and_then(|mut app| app.write_all(LATE_IMPORTS.as_bytes())).map_err(Error::io("copy app.py"))?;
        workshop.announce("app.py");
        let mut command = command()?;
        command.args(["componentize", "app", "--output"]).arg(workshop.output());
        for folder in [sources.clone(), sources.join("vendor")].iter().filter(|folder| folder.is_dir()) {
            command.arg("--python-path").arg(folder);
        }
        output = compiler::run(BUILDER, &mut command, build.inherit_stderr).await?;
    }
    Ok(workshop.finish(output.status.success(), String::from_utf8_lossy(&output.stderr).into()))
}
