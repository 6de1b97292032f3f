//! What a skill's scripts want beyond the sandbox's defaults, found by reading them. Nothing runs.

mod sources;

use std::path::Path;

pub(crate) use self::sources::Sources;
use super::script::{self, Runner};
use super::{Runtime, has_command, javascript, python, shell};

/// What is in these folders is for reading or copying, unless the instructions name it.
const NOT_FOR_RUNNING: [&str; 6] = ["assets", "examples", "reference", "references", "templates", "tests"];

/// A file with one of these extensions, or with none, may be a script wherever it lies.
const EXTENSIONS: &str = "bash cjs cts js lua mjs mts php pl ps1 py r rb sh swift ts wasm zsh";

/// In `scripts`, these are meant to be run too, though no interpreter takes them.
const OTHER_LANGUAGES: &str = "applescript bat cmd cs go java kts";

/// One thing that a script wants.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Want {
    pub what: What,
    /// Whether the script can do some of its work without it.
    pub optional: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum What {
    /// No interpreter here runs the file, for this reason.
    Language { name: String, cause: String },
    /// A package or module that no grant can supply, for this reason.
    Missing { name: String, cause: String },
    /// A package that needs a grant and has none.
    Package(String),
    /// A module of which nobody has said what package holds it.
    UnknownModule(String),
    /// A command, which the sandbox may have.
    Program(String),
    /// HTTP, to this address if the script spells one out.
    Url(Option<url::Url>),
    /// An environment variable that looks like a credential.
    Variable(String),
}

/// What `file` wants, if it is a script.
pub(crate) fn wants(sources: &Sources, file: &str, instructions: &str) -> Option<Vec<Want>> {
    let path = Path::new(file);
    let extension = path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase());
    let is_in = |list: &str| list.split(' ').any(|known| Some(known) == extension.as_deref());
    let in_scripts = file.starts_with("scripts/") || file.starts_with("bin/");
    let is_material = file.split('/').any(|folder| NOT_FOR_RUNNING.contains(&folder)) && !instructions.contains(file);
    let is_part = file.ends_with("__init__.py") || file.ends_with(".d.ts");
    if is_material || is_part || !(in_scripts || extension.is_none() || is_in(EXTENSIONS)) {
        return None;
    }
    let head = sources.head(path, script::HEAD_BYTES as u64)?;
    let foreign =
        |name: String, cause: String| Some(vec![Want { what: What::Language { name, cause }, optional: false }]);
    let command = match script::runner(file, &head, false) {
        Ok(Runner::Wasm) => return Some(Vec::new()),
        Ok(Runner::Interpreter(command)) => command.into_iter().next()?,
        Err(error) if script::is_native(&head) => return foreign("native".into(), error.to_string()),
        Err(error) if is_in(EXTENSIONS) || is_in(OTHER_LANGUAGES) => return foreign(extension?, error.to_string()),
        Err(_) => return None,
    };
    let mut wants = match Runtime::of(&command) {
        None => return foreign(command.clone(), super::no_interpreter(file, &command).to_string()),
        Some(Runtime::Python) => python::needs::wants(sources, path),
        Some(Runtime::JavaScript) => javascript::wants(sources, path),
        Some(Runtime::Shell) if matches!(command.as_str(), "bash" | "sh") => shell_wants(sources, path),
        Some(Runtime::Shell) => Vec::new(),
    };
    wants.retain(|want| !matches!(&want.what, What::Program(name) if has_command(name)));
    // What is wanted both ways is required, and that sorts first.
    wants.sort();
    wants.dedup_by(|later, earlier| later.what == earlier.what);
    Some(wants)
}

fn shell_wants(sources: &Sources, script: &Path) -> Vec<Want> {
    let source = sources.read(script).unwrap_or_default();
    let mut commands = shell::missing_commands(&source);
    if !commands.is_empty() && source.lines().any(|line| line.contains("source ") || line.trim().starts_with(". ")) {
        // The path of a sourced file is nearly always computed, so a function of any shell file in the skill will do.
        let files = sources.files.iter().filter(|file| file.extension().is_some_and(|end| end == "sh"));
        for text in files.filter_map(|file| sources.read(file)) {
            commands.retain(|name| !text.contains(&format!("{name}()")) && !text.contains(&format!("function {name}")));
        }
    }
    let mut wants: Vec<_> = commands.into_iter().map(What::Program).collect();
    let code = || source.lines().map(str::trim).filter(|line| !line.starts_with('#') && !line.starts_with("echo "));
    if code().flat_map(|line| line.split([' ', '(', '`', '|'])).any(|word| matches!(word, "curl" | "wget")) {
        wants.extend(http_wants(code().flat_map(|line| line.split(['"', '\'', ' ', '=']))));
    }
    wants.into_iter().map(|what| Want { what, optional: false }).collect()
}

/// For a script that uses HTTP: the addresses that `texts` start with, or else an unknown one.
pub(crate) fn http_wants<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<What> {
    let names_no_server = |host: &str| {
        host.starts_with("schemas.") || host.contains("example.") || ["www.w3.org", "purl.org"].contains(&host)
    };
    let origin = |text: &str| {
        let (scheme, rest) = text.split_once("://").filter(|(scheme, _)| matches!(*scheme, "http" | "https"))?;
        let host = rest.split(['/', '?', '}', ')']).next()?;
        let is_literal = host.chars().all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c));
        (is_literal && !names_no_server(host)).then(|| format!("{scheme}://{host}").parse().ok())?
    };
    let urls: Vec<_> = texts.filter_map(origin).map(|url| What::Url(Some(url))).collect();
    if urls.is_empty() { vec![What::Url(None)] } else { urls }
}
