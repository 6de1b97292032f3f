//! What a shell script wants.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::is_builtin;
use super::scan::Outline;
use crate::languages::survey::{self, Sources, Want, Wants, What, address, http_wants};

#[derive(Default)]
pub(super) struct Scanner {
    /// `None` for a file that could not be read.
    outlines: HashMap<PathBuf, Option<Rc<Outline>>>,
    library: Option<Library>,
}

/// The path of a sourced file is nearly always computed, so a function of any shell file in the skill will do.
#[derive(Default)]
struct Library {
    functions: HashSet<String>,
    is_partial: bool,
}

impl survey::Scanner for Scanner {
    fn wants(&mut self, sources: &Sources, script: &Path, command: &str) -> Wants {
        // A script for `awk`, say.
        if !matches!(command, "bash" | "sh") {
            return Wants::default();
        }
        let Some(outline) = self.outline(sources, script) else {
            return Wants { list: Vec::new(), is_partial: true };
        };
        let mut commands: Vec<_> = outline.required_commands().filter(|name| !is_builtin(name)).collect();
        commands.retain(|name| !crate::languages::has_command(name));
        let mut is_partial = outline.is_partial || sources.is_cut(script);
        if !commands.is_empty() && outline.sources_files() {
            let library = self.library(sources);
            commands.retain(|name| !library.functions.contains(*name));
            is_partial |= library.is_partial && !commands.is_empty();
        }
        let mut wants: Vec<_> = commands.into_iter().map(|name| What::Program(name.into())).collect();
        let is_granted =
            |name: &str| sources.confined.iter().any(|grant| name.split(' ').next() == Some(grant.as_str()));
        wants.extend(
            outline.lacking.iter().filter(|it| !matches!(it, What::Missing { name, .. } if is_granted(name))).cloned(),
        );

        // By the text, since `curl` is often an argument of a function that retries it.
        let source = sources.read(script).unwrap_or_default();
        let code = || source.lines().map(str::trim).filter(|line| !line.starts_with('#') && !line.starts_with("echo "));
        if code().flat_map(|line| line.split([' ', '(', '`', '|'])).any(|word| matches!(word, "curl" | "wget")) {
            let words = code().flat_map(|line| line.split(['"', '\'', ' ', '=']));
            wants.extend(http_wants(words.filter_map(address).collect()));
        }
        if code().any(|line| line.contains("/dev/tcp/") || line.contains("/dev/udp/")) {
            wants.push(survey::socket_want());
        }
        Wants { list: wants.into_iter().map(|what| Want { what, optional: false }).collect(), is_partial }
    }
}

impl Scanner {
    fn outline(&mut self, sources: &Sources, file: &Path) -> Option<Rc<Outline>> {
        let scan = || Outline::of(&sources.read(file)?, &sources.budget).map(Rc::new);
        self.outlines.entry(file.to_owned()).or_insert_with(scan).clone()
    }

    fn library(&mut self, sources: &Sources) -> &Library {
        let library = self.library.take().unwrap_or_else(|| {
            let mut library = Library::default();
            for file in sources.files.iter().filter(|file| file.extension().is_some_and(|end| end == "sh")) {
                match self.outline(sources, file) {
                    Some(outline) => library.functions.extend(outline.functions.iter().cloned()),
                    None => library.is_partial = true,
                }
            }
            library
        });
        self.library.insert(library)
    }
}
