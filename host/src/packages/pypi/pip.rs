//! The user's own Python, pip and uv. They run natively, so nothing that a guest could have written may steer them.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

use super::markers;
use crate::Error;
use crate::packages::installers::output;
use crate::packages::{Downloader, Staging};
use crate::programs::Finder;

/// Prints whether pip is there, and fails on a Python that is too old for componentize-py.
const PROBE: &str =
    "import sys, importlib.util as u; assert sys.version_info >= (3, 9); print(bool(u.find_spec('pip')))";

/// Runs pip, which may start no program but its password helper. `--only-binary` alone is not enough: pip still
/// builds a dependency that a wheel names by its URL.
///
/// The first argument holds the values for markers, if they are not this Python's. pip has no option for them.
const PIP: &str = "
import json, os, runpy, sys
def forbid(event, args):
    if event == 'subprocess.Popen' and not os.path.basename(os.fsdecode(args[0] or '')).startswith('keyring'):
        raise PermissionError('wasm-skill installs wheels only, and builds nothing from source')
sys.addaudithook(forbid)
guest = json.loads(sys.argv.pop(1))
if guest:
    from pip._vendor.packaging import markers
    markers.default_environment = lambda: dict(guest)
    if not markers.Marker('sys_platform == %r' % guest['sys_platform']).evaluate():
        sys.exit('this version of pip cannot be made to read markers for another Python')
    # Older versions check Requires-Python against their own Python, in spite of --python-version.
    from pip._internal.cli.req_command import RequirementCommand as Command
    make, version = Command.make_resolver, tuple(map(int, guest['python_full_version'].split('.')))
    Command.make_resolver = staticmethod(lambda *args, **options: make(*args, **{**options, 'py_version_info': version}))
runpy.run_module('pip', run_name='__main__', alter_sys=True)
";

const CONSTRAINTS: &str = "constraints.txt";

pub(crate) struct Installer {
    python: PathBuf,
    /// Used if `python` has no pip.
    uv: Option<PathBuf>,
    finder: Finder,
    /// An empty folder, so that no project's settings are found.
    cwd: PathBuf,
}

impl Installer {
    pub async fn find(staging: &Staging, downloader: &Downloader) -> Result<Self, String> {
        Self::working_in(staging.folder("empty").map_err(|error| error.to_string())?, downloader).await
    }

    /// `cwd` is an empty folder.
    pub async fn working_in(cwd: PathBuf, downloader: &Downloader) -> Result<Self, String> {
        let finder = downloader.finder();
        // This ends uv's search for a project in the folders above.
        std::fs::write(cwd.join("uv.toml"), "").map_err(|error| error.to_string())?;
        let mut installer = Self { python: PathBuf::new(), uv: None, finder, cwd };
        for python in [installer.finder.find_all("python3"), installer.finder.find_all("python")].concat() {
            installer.python = python;
            if output(&mut installer.python(PROBE)?).await.is_ok_and(|has_pip| has_pip == "True") {
                return Ok(installer);
            }
        }
        for uv in installer.finder.find_all("uv") {
            let found =
                output(installer.command(&uv)?.args(["python", "find", "--system", "--no-project", ">=3.9"])).await;
            if let Some(python) = found.ok().map(PathBuf::from).filter(|python| installer.finder.check(python).is_ok())
            {
                return Ok(Self { python, uv: Some(uv), ..installer });
            }
        }
        let problem = "found no Python 3.9 or later with pip or uv on PATH";
        for name in ["python3", "python", "uv"] {
            if let Err(Error::Refused(refusal)) = installer.finder.find(name) {
                return Err(format!("{problem}, and {refusal}"));
            }
        }
        Err(problem.into())
    }

    /// Unpacks the wheels of `requirements`, and of all that they need, into the folder `into`, for the user's Python.
    pub async fn install_for_host(&self, requirements: &[&str], into: &Path) -> Result<(), String> {
        output(self.install_command("null", into)?.arg("--").args(requirements)).await.map(drop)
    }

    /// The same for the sandbox's Python. Some packages work without their native parts, but publish only wheels that
    /// have them. Those are taken for one fixed platform, and their native parts are never loaded.
    pub async fn install_for_guest(
        &self,
        wanted: &[String],
        constraints: &[String],
        into: &Path,
    ) -> Result<(), String> {
        let markers = serde_json::to_string(&*markers::GUEST).map_err(|error| error.to_string())?;
        let mut command = self.install_command(&markers, into)?;
        command.arg("--python-version=3.14").args(match self.uv {
            Some(_) => ["--python-platform=x86_64-manylinux_2_28"].as_slice(),
            None => &["--implementation=cp", "--platform=manylinux_2_28_x86_64", "--platform=manylinux2014_x86_64"],
        });
        if !constraints.is_empty() {
            std::fs::write(self.cwd.join(CONSTRAINTS), constraints.join("\n")).map_err(|error| error.to_string())?;
            command.args(["--constraint", CONSTRAINTS]);
        }
        output(command.arg("--").args(wanted)).await.map(drop)
    }

    fn install_command(&self, markers: &str, into: &Path) -> Result<Command, String> {
        let mut command = self.uv.as_ref().map_or_else(|| self.python(PIP), |uv| self.command(uv))?;
        if self.uv.is_some() {
            command.args(["pip", "install", "--quiet", "--no-build", "--link-mode=copy", "--python"]).arg(&self.python);
        } else {
            command.arg(markers);
            command.args(["install", "--quiet", "--no-input", "--no-user", "--no-compile", "--only-binary=:all:"]);
            command.args(["--disable-pip-version-check", "--no-warn-conflicts"]).env("PIP_REQUIRE_VIRTUALENV", "0");
        }
        command.arg("--target").arg(into);
        Ok(command)
    }

    /// The command that runs `code` in the user's Python.
    pub fn python(&self, code: &str) -> Result<Command, String> {
        let mut command = self.command(&self.python)?;
        command.args(["-E", "-c", code]);
        Ok(command)
    }

    fn command(&self, program: &Path) -> Result<Command, String> {
        let mut command = Command::from(self.finder.tool(program, &self.cwd).map_err(|error| error.to_string())?);
        command.stdin(Stdio::null()).kill_on_drop(true);
        // These choose a project or an environment. Version managers' shims look for their settings in `PWD`.
        for name in ["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYENV_DIR", "PWD", "UV_PROJECT", "UV_WORKING_DIR"] {
            command.env_remove(name);
        }
        Ok(command)
    }
}
