//! What a skill's scripts want beyond the sandbox's defaults, found by reading them. Nothing runs.

mod bare_names;
pub(crate) mod budget;
mod libraries;
mod mentions;
mod modules;
mod sources;
mod subcommands;
pub(crate) mod syntax;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use url::Url;

pub(crate) use self::bare_names::decide_bare_names;
use self::mentions::Mentions;
pub(crate) use self::modules::{Module, Modules};
pub(crate) use self::sources::Sources;
pub(crate) use self::subcommands::lacking_subcommand;
use super::script::{self, Runner};
use super::{has_command, registry};
use crate::policy::PackageGrant;
use crate::programs::is_granted_as;

/// What is in these folders is for reading or copying, unless the instructions name it.
const NOT_FOR_RUNNING: [&str; 6] = ["assets", "examples", "reference", "references", "templates", "tests"];

/// In `scripts`, these are meant to be run too, though no interpreter takes them.
const OTHER_LANGUAGES: &str = "applescript bat cmd cs go kts";

/// One thing that a script wants.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Want {
    pub what: What,
    /// Whether the script can do some of its work without it.
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum What {
    /// No interpreter here runs the file, for this reason.
    Language { name: String, cause: String },
    /// A package or module that no grant can supply, for this reason.
    Missing { name: String, cause: String },
    /// A package that needs a grant and has none.
    Package(PackageGrant),
    /// A module of which nobody has said what package holds it.
    UnknownModule(String),
    /// A command, which the sandbox may have.
    Program(String),
    /// HTTP, to this address if the script spells one out.
    Url(Option<Url>),
    /// An environment variable that looks like a credential.
    Variable(String),
}

impl What {
    /// The length of its text.
    fn size(&self) -> usize {
        match self {
            Self::Language { name, cause } | Self::Missing { name, cause } => name.len() + cause.len(),
            Self::Package(grant) => grant.requirement().len(),
            Self::UnknownModule(name) | Self::Program(name) | Self::Variable(name) => name.len(),
            Self::Url(url) => url.as_ref().map_or(0, |url| url.as_str().len()),
        }
    }
}

/// All that one script wants.
#[derive(Default)]
pub(crate) struct Wants {
    pub list: Vec<Want>,
    /// Whether some of it, or of what it imports, could not be read. It may then want more.
    pub is_partial: bool,
}

/// Reads one runtime's scripts in one skill, and remembers what they share.
pub(crate) trait Scanner {
    /// What `script` wants when `command` runs it.
    fn wants(&mut self, sources: &Sources, script: &Path, command: &str) -> Wants;
}

/// Reads the scripts of one skill, and remembers what they share.
pub(crate) struct Survey<'a> {
    sources: &'a Sources,
    mentions: Mentions,
    /// By the runtime's name.
    scanners: HashMap<&'static str, Box<dyn Scanner>>,
}

impl<'a> Survey<'a> {
    pub fn new(sources: &'a Sources, instructions: &str) -> Self {
        Self { sources, mentions: Mentions::of(instructions), scanners: HashMap::new() }
    }

    /// The modules among `files`. What one wants is told of the scripts that load it.
    pub fn libraries(&self, files: &[String]) -> BTreeSet<String> {
        let is_code =
            |file: &&str| file.rsplit_once('.').is_some_and(|(_, end)| script::interpreter_for(end).is_some());
        let scripts: Vec<_> =
            files.iter().map(String::as_str).filter(is_code).filter(|it| !self.is_material(it)).collect();
        let libraries = libraries::among(self.sources, &scripts).into_iter();
        libraries.filter(|file| !self.mentions.contains(script::base_name(file))).map(Into::into).collect()
    }

    fn is_material(&self, file: &str) -> bool {
        file.split('/').any(|name| NOT_FOR_RUNNING.contains(&name)) && !self.mentions.contains(file)
    }

    /// What `file` wants, if it is a script. The answer means nothing once the budget is exhausted.
    pub fn wants(&mut self, file: &str) -> Option<Wants> {
        let (sources, path) = (self.sources, Path::new(file));
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase());
        let is_in = |list: &str| list.split(' ').any(|known| Some(known) == extension.as_deref());
        // Such a file, or one with no extension, may be a script wherever it lies.
        let is_known = extension.as_deref().is_some_and(|it| it == "wasm" || script::interpreter_for(it).is_some());
        let in_scripts = file.starts_with("scripts/") || file.starts_with("bin/");
        let is_part = file.ends_with("__init__.py") || file.ends_with(".d.ts");
        if self.is_material(file) || is_part || !(in_scripts || extension.is_none() || is_known) {
            return None;
        }
        let head = sources.head(path, script::HEAD_BYTES as u64)?;
        let foreign = |name: String, cause: String| {
            Some(Wants {
                list: vec![Want { what: What::Language { name, cause }, optional: false }],
                is_partial: false,
            })
        };
        let command = match script::runner(file, &head, false) {
            Ok(Runner::Wasm) => return Some(Wants::default()),
            Ok(Runner::Interpreter(command)) => command.into_iter().next()?,
            Err(error) if script::is_native(&head) => return foreign("native".into(), error.to_string()),
            Err(error) if is_known || is_in(OTHER_LANGUAGES) => return foreign(extension?, error.to_string()),
            Err(_) => return None,
        };
        let is_confined = sources.confined.iter().any(|grant| is_granted_as(grant, &command));
        let Some(runtime) = registry::with_command(&command).filter(|_| !is_confined) else {
            // Only a confined program can run a call's own script.
            if !cfg!(target_os = "linux") {
                return foreign(command.clone(), super::no_interpreter(file, &command).to_string());
            }
            return Some(Wants {
                list: vec![Want { what: What::Program(command), optional: false }],
                is_partial: false,
            });
        };
        let scanner = self.scanners.entry(runtime.name()).or_insert_with(|| runtime.scanner());
        let mut wants = scanner.wants(sources, path, &command);
        wants.list.retain(|want| !matches!(&want.what, What::Program(name) if has_command(name)));
        // What is wanted both ways is required, and that sorts first.
        wants.list.sort();
        wants.list.dedup_by(|later, earlier| later.what == earlier.what);
        Some(wants)
    }
}

/// What is said of a [`What::UnknownModule`].
pub(crate) fn unknown_module(module: &str) -> String {
    format!("no declared or well-known package holds the module `{module}`")
}

/// The server's address that `text` starts with, if it spells one out.
pub(crate) fn address(text: &str) -> Option<Url> {
    let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"))?;
    let after = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || ".-:".contains(c));
    let host = &rest[..rest.len() - after.len()];
    let is_literal = after.is_empty() || after.starts_with(['/', '?', '}', ')']);
    let names_no_server =
        host.starts_with("schemas.") || host.contains("example.") || ["www.w3.org", "purl.org"].contains(&host);
    if is_literal && !names_no_server { text[..text.len() - after.len()].parse().ok() } else { None }
}

/// For a script that uses HTTP: its addresses, or else an unknown one.
pub(crate) fn http_wants(addresses: BTreeSet<Url>) -> Vec<What> {
    if addresses.is_empty() {
        return vec![What::Url(None)];
    }
    addresses.into_iter().map(|address| What::Url(Some(address))).collect()
}

/// For a script that opens a socket of its own, as a server or for another protocol than HTTP.
pub(crate) fn socket_want() -> What {
    What::Missing { name: "socket".into(), cause: "it opens a socket, and the sandbox has only HTTP requests".into() }
}
