//! What a Python guest tells the host when it asks for packages.

use std::path::Path;

use serde::Deserialize;

use crate::files::path;
use crate::sandbox::Call;

/// `_pip_record` in the guest's `installs.py`, which has a JSON string on each line.
const PIP_RECORD: &str = ".cache/pip-installed.jsonl";

/// What an interpreter says of itself: `_ask` in `runtimes/python/_wasm_skill/installs.py`. None of it grants anything.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Wish {
    /// The guest path of the main script.
    pub script: Option<String>,
    /// The lines of `uv run --with`.
    pub with: String,
    /// The main script's source, if it has a PEP 723 header.
    pub header: String,
    /// The lines that it and its ancestors were started with.
    pub started_with: String,
    /// What `pip install` was given in this conversation, newest first.
    pub pip: Vec<String>,
    /// Whether the first of those is being installed now.
    pub is_new: bool,
    /// The guest paths of the sets on its `sys.path`, in order.
    pub loaded: Vec<String>,
    /// An import that nothing on `sys.path` could satisfy.
    pub module: String,
    /// The guest can do without, so packages of other names are not searched for it.
    pub by_name_only: bool,
    /// Whether the interpreter holds native packages.
    pub has_native_packages: bool,
    /// The other modules that the running code imports.
    pub upcoming: Vec<String>,
}

impl Wish {
    /// What the guest with this home folder will give as `pip`.
    pub fn pip_record(call: &Call, home: &str) -> Vec<String> {
        let file = path::join(home, PIP_RECORD);
        let record = call.files.host_path(&file).and_then(|_| call.files.read(&file, 1 << 20).ok()).unwrap_or_default();
        String::from_utf8_lossy(&record).lines().rev().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The main script's path within the skill's `folder`, if it lies there.
    pub fn script_in(&self, folder: &str) -> Option<&Path> {
        let script = Path::new(self.script.as_deref()?).strip_prefix(folder).ok()?;
        (script.iter().count() < 32).then_some(script)
    }
}
