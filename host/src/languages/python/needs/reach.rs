//! All that a program may import, found in its text as the guest will see it.
//!
//! The interpreter is chosen by this before the program starts, so it errs on the side of too much.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::{Need, lines};
use crate::files::{FileError, Files, Kind, path};
use crate::languages::python::snapshots;

const MAX_FILES: usize = 500;
pub(in crate::languages::python) const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_TOTAL_BYTES: usize = 16 << 20;
/// How many sources' summaries are kept, and the most imports that one of those has.
const MAX_KEPT: (usize, usize) = (1024, 200);

/// These take the name of a module.
const IMPORTERS: [&str; 3] = ["import_module(", "__import__(", "resolve_name("];
/// These run code that is named only when they are called.
const LOADERS: [&str; 6] =
    ["exec(", "run_path(", "run_module(", "spec_from_file_location(", "SourceFileLoader(", "discover("];
/// The modules that run other code when they are run with `-m`.
const RUNNERS: [&str; 10] =
    ["cProfile", "code", "doctest", "pdb", "profile", "pydoc", "pytest", "timeit", "trace", "unittest"];
const PATH_CHANGES: [&str; 6] = ["sys.path", "path.append(", "path.insert(", "path.extend(", ".path +=", "addsitedir("];
/// Where scripts keep the modules that they add to `sys.path`.
const USUAL_FOLDERS: [&str; 8] = ["", "lib", "src", "scripts", "core", "utils", "common", "shared"];
/// A library imports the second by itself if it is used in the way that the third shows.
const IMPLIED: [(&str, &str, &[&str]); 4] = [
    ("bs4", "lxml", &["lxml", "'xml'", "\"xml\""]),
    ("openpyxl", "PIL", &["drawing.image", "add_image("]),
    ("pypdf", "PIL", &[".images"]),
    ("pypdf", "cryptography", &[".decrypt(", ".encrypt(", "password"]),
];

static SUMMARIES: LazyLock<Mutex<HashMap<blake3::Hash, Arc<Summary>>>> = LazyLock::new(Mutex::default);

/// Of one source.
#[derive(Default)]
struct Summary {
    /// Dotted names, each with whether a run may get by without it. `from a import b` gives `a.b`.
    imports: BTreeMap<String, bool>,
    is_open_ended: bool,
    changes_path: bool,
    acts_before_imports: bool,
}

#[derive(Default)]
pub(in crate::languages::python) struct Reach {
    /// The top-level modules that are neither standard nor the program's own, and whether each is optional.
    pub outside: BTreeMap<String, bool>,
    /// Whether it may import what its text does not name.
    pub is_open_ended: bool,
    /// Whether it may import its own modules from folders that were not searched.
    pub changes_path: bool,
    /// Whether it may change what a package finds when it is imported.
    pub acts_before_imports: bool,
}

pub(in crate::languages::python) struct Search<'a> {
    files: &'a Files,
    /// The guest folders at the start of `sys.path`.
    roots: &'a [String],
    reach: Reach,
    seen: HashSet<String>,
    unread: Vec<(String, bool)>,
    bytes: usize,
}

impl<'a> Search<'a> {
    pub fn new(files: &'a Files, roots: &'a [String]) -> Self {
        Self { files, roots, reach: Reach::default(), seen: HashSet::new(), unread: Vec::new(), bytes: 0 }
    }

    /// For a program with this text, which lies in `folder`.
    pub fn of_source(mut self, source: &str, folder: &str) -> Result<Reach, FileError> {
        self.source(source, folder, false);
        self.finish()
    }

    /// For `python -m module`.
    pub fn of_module(mut self, module: &str) -> Result<Reach, FileError> {
        self.reach.is_open_ended = RUNNERS.contains(&module);
        self.import(&format!("{module}.__main__"), "/", false);
        self.finish()
    }

    fn finish(mut self) -> Result<Reach, FileError> {
        while let Some((file, optional)) = self.unread.pop() {
            self.reach.is_open_ended |= self.seen.len() > MAX_FILES || self.bytes > MAX_TOTAL_BYTES;
            if self.reach.is_open_ended {
                break;
            }
            match self.files.read(&file, MAX_FILE_BYTES) {
                Ok(text) => self.source(&String::from_utf8_lossy(&text), path::parent(&file).unwrap_or("/"), optional),
                Err(FileError::Slow) => return Err(FileError::Slow),
                Err(error) => self.reach.is_open_ended = error.is(std::io::ErrorKind::FileTooLarge),
            }
        }
        Ok(self.reach)
    }

    fn source(&mut self, source: &str, folder: &str, optional: bool) {
        let summary = Summary::of(source);
        self.bytes += source.len();
        self.reach.is_open_ended |= summary.is_open_ended || summary.imports.len() > 10 * MAX_FILES;
        self.reach.changes_path |= summary.changes_path;
        self.reach.acts_before_imports |= summary.acts_before_imports;
        for (name, is_optional) in &summary.imports {
            if !self.reach.is_open_ended {
                self.import(name, folder, optional || *is_optional);
            }
        }
    }

    /// For the dotted `name`, in a file that lies in `folder`.
    fn import(&mut self, name: &str, folder: &str, optional: bool) {
        let absolute = name.trim_start_matches('.');
        let top = absolute.split('.').next().unwrap_or_default();
        let root = match name.len() - absolute.len() {
            0 if Need::is_standard(top) || !top.chars().all(|c| c.is_alphanumeric() || c == '_') => return,
            0 => self.root_of(top, folder),
            dots => ancestors(folder).nth(dots - 1).map(str::to_owned),
        };
        // What `*` brings in is up to the package.
        self.reach.is_open_ended |= root.as_ref().is_some_and(|root| self.lists_modules(root, absolute));
        let Some(mut module) = root else {
            // The interpreter has its own `pip`, and private modules that no list names.
            if top != "pip" && !top.starts_with('_') {
                *self.reach.outside.entry(top.into()).or_insert(true) &= optional;
            }
            return;
        };
        self.note(path::join(&module, "__init__.py"), optional);
        for part in absolute.split('.').filter(|part| !part.is_empty()).take(32) {
            module = path::join(&module, part);
            self.note(format!("{module}.py"), optional);
            self.note(path::join(&module, "__init__.py"), optional);
        }
    }

    /// Whether `name` is `PACKAGE.*` for a package in `root` that has an `__all__`.
    fn lists_modules(&self, root: &str, name: &str) -> bool {
        let Some(package) = name.strip_suffix('*') else { return false };
        let start = path::join(&path::join(root, &package.replace('.', "/")), "__init__.py");
        self.kind(&start).is_some()
            && self
                .files
                .read(&start, MAX_FILE_BYTES)
                .is_ok_and(|text| memchr::memmem::find(&text, b"__all__").is_some())
    }

    fn note(&mut self, file: String, optional: bool) {
        if !self.seen.contains(&file) && self.kind(&file) == Some(Kind::File) {
            self.seen.insert(file.clone());
            self.unread.push((file, optional));
        }
    }

    /// The folder that holds the top-level module `name`, if it is the program's own.
    fn root_of(&self, name: &str, folder: &str) -> Option<String> {
        let is_unknown = Need::of(name, &[]) == Need::Unknown;
        let holds = |root: &String| {
            let module = path::join(root, name);
            // A mere folder gives way to a package of its name.
            let sign = if is_unknown { module.clone() } else { path::join(&module, "__init__.py") };
            self.kind(&format!("{module}.py")).is_some() || self.kind(&sign).is_some()
        };
        if let Some(root) = self.roots.iter().find(|root| holds(root)) {
            return Some(root.clone());
        }
        if !(is_unknown && self.reach.changes_path) {
            return None;
        }
        let mut nearby = ancestors(folder).take(4).flat_map(|above| USUAL_FOLDERS.map(|it| path::join(above, it)));
        nearby.find(holds).map(|root| path::tidy(&root))
    }

    /// Unlike a guest's look, this one is not on record as refused.
    fn kind(&self, path: &str) -> Option<Kind> {
        self.files.host_path(path)?;
        Some(self.files.stat(path, true).ok()?.kind)
    }
}

fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |below| path::parent(below))
}

impl Summary {
    fn of(source: &str) -> Arc<Self> {
        let key = blake3::hash(source.as_bytes());
        if let Some(known) = SUMMARIES.lock().get(&key) {
            return known.clone();
        }
        let summary = Arc::new(Self::read(source.trim_start_matches('\u{feff}')));
        if summary.imports.len() <= MAX_KEPT.1 {
            let mut summaries = SUMMARIES.lock();
            if summaries.len() >= MAX_KEPT.0 {
                summaries.clear();
            }
            summaries.insert(key, summary.clone());
        }
        summary
    }

    fn read(source: &str) -> Self {
        let mut summary = Self { acts_before_imports: snapshots::is_disturbed_by(source), ..Self::default() };
        for line in lines::of(&source.replace("\r\n", "\n").replace('\r', "\n")) {
            for (module, members) in line.imports() {
                let dot = if module.ends_with('.') { "" } else { "." };
                members.iter().for_each(|member| summary.add(&format!("{module}{dot}{member}"), line.optional));
                summary.add(module, line.optional);
            }
            let code = &line.code;
            summary.changes_path |= PATH_CHANGES.iter().any(|change| code.contains(change));
            // Under another name, as a value or inside an f-string, there is no telling what an importer is given.
            let is_plain_import = code.starts_with("from ") && !code.contains(" as ");
            let is_passed_on = |name: &str| code.matches(name).count() > code.matches(&format!("{name}(")).count();
            summary.is_open_ended |= (!is_plain_import && is_passed_on("import_module")) || is_passed_on("__import__");
            summary.is_open_ended |= line.strings.iter().any(|text| text.contains("{__import__("));
            summary.is_open_ended |= LOADERS.iter().any(|loader| calls(code, loader).next().is_some());
            for arguments in IMPORTERS.iter().flat_map(|importer| calls(code, importer)) {
                let is_literal = code[arguments..].starts_with("\")") || code[arguments..].starts_with("\",");
                match line.strings.get(code[..arguments].matches('"').count()).filter(|_| is_literal) {
                    Some(name) if !name.starts_with('.') && !name.contains('\\') => {
                        summary.add(&name.replace(':', "."), true);
                    }
                    _ => summary.is_open_ended = true,
                }
                if summary.is_open_ended {
                    return summary;
                }
            }
        }
        for (library, implied, signs) in IMPLIED {
            let is_imported = summary.imports.keys().any(|name| name.split('.').next() == Some(library));
            if is_imported && signs.iter().any(|sign| source.contains(sign)) {
                summary.add(implied, true);
            }
        }
        summary
    }

    fn add(&mut self, name: &str, optional: bool) {
        if name.len() <= 300 {
            *self.imports.entry(name.into()).or_insert(true) &= optional;
        }
    }
}

/// Where the arguments start of each call of `function`, which is given with its `(`.
fn calls<'a>(code: &'a str, function: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_call = move |(at, _): &(usize, &str)| {
        let before = &code[..*at];
        // `exec` is also the name of many a method.
        let is_part = |c: char| c.is_alphanumeric() || c == '_' || (c == '.' && function == "exec(");
        !before.ends_with(is_part) && !before.ends_with("def ")
    };
    code.match_indices(function).filter(is_call).map(move |(at, _)| at + function.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_is_computed_leaves_the_imports_open() {
        for (source, is_open_ended) in [
            ("importlib.import_module('a.b'); __import__(\"c\", fromlist=x)", false),
            ("from importlib import import_module\napp.exec(); create_subprocess_exec(x)  # exec(x)", false),
            ("importlib.import_module(name)", true),
            ("__import__('num' + 'py')", true),
            ("import_module(f'plugins.{name}')", true),
            ("exec(open(path).read())", true),
            ("from importlib import import_module as load", true),
            ("list(map(importlib.import_module, names))", true),
            ("print(f\"{__import__('a').b}\")", true),
        ] {
            assert_eq!(Summary::read(source).is_open_ended, is_open_ended, "{source}");
        }
    }

    #[test]
    fn every_spelling_of_an_import_is_found() {
        let summary =
            Summary::read("from . import a\rfrom b import c\r\nprint('x', __import__('d'))\nimport bs4 # lxml");
        assert_eq!(Vec::from_iter(summary.imports.keys()), [".", ".a", "b", "b.c", "bs4", "d", "lxml"]);
    }
}
