//! Which flavour and snapshot of the interpreter a command line needs. A running program cannot change to another,
//! so this is decided from its text before it starts.

use std::collections::VecDeque;
use std::sync::Arc;

use wasmtime_wasi::p2::StreamError;

use super::command::{self, Program};
use super::needs::{MAX_FILE_BYTES, Need, Reach, Search};
use super::packages::Request;
use super::snapshots::{self, Outlook};
use super::wish::Wish;
use super::{PythonFlavour, STARTED_WITH};
use crate::Error;
use crate::files::{FileError, Kind, pace, path};
use crate::languages::Context;
use crate::packages::Spec;
use crate::packages::pypi::Pypi;
use crate::sandbox::stdio::Source;
use crate::sandbox::{Call, Channel, Process};

/// `_SCRIPT` in the guest's `installs.py`.
const PARENT_SCRIPT: &str = "WASM_SKILL_PYTHON_SCRIPT";
/// How many folders and files are searched for tests.
const MAX_TEST_ENTRIES: usize = 1000;
const HEADER_START: &str = "# /// script";

/// Where a program's text starts.
#[derive(Clone)]
enum Start {
    File(String),
    Module(String),
    Text(Arc<str>),
}

pub(super) struct Choice {
    pub flavour: PythonFlavour,
    /// For a program that a snapshot may serve.
    pub outlook: Option<Outlook>,
}

impl From<PythonFlavour> for Choice {
    fn from(flavour: PythonFlavour) -> Self {
        Self { flavour, outlook: None }
    }
}

/// If the program comes from stdin, that is read here and `process` gets it back.
pub(super) async fn of(context: &Context, call: &Arc<Call>, process: &mut Process) -> Result<Choice, Error> {
    let line = command::parse(&process.args);
    let start = match line.program {
        Program::None => return Ok(PythonFlavour::Plain.into()),
        Program::Script(at) if process.args[at] == "/dev/stdin" => Start::Text(take_stdin(call, process).await?),
        Program::Script(at) => Start::File(path::tidy(&path::join(&process.cwd, &process.args[at]))),
        Program::Module(name) => Start::Module(name),
        Program::Code(code) => Start::Text(code.into()),
        Program::Stdin => Start::Text(take_stdin(call, process).await?),
    };
    let variable = |name: &str| process.env.iter().find(|(it, _)| it == name).map(|(_, value)| value.clone());
    let mut roots = vec![process.cwd.clone()];
    let search_path = variable("PYTHONPATH").unwrap_or_default();
    roots.extend(search_path.split_terminator(':').map(|folder| path::join(&process.cwd, folder)));
    roots.extend(call.skill_dir.iter().flat_map(|skill| [skill.clone(), path::join(skill, "scripts")]));

    let (searcher, searched) = (call.clone(), start.clone());
    let operands =
        Vec::from_iter(process.args.iter().map(|arg| path::join(&process.cwd, arg.split("::").next().unwrap_or(arg))));
    let found = pace::paced(move || {
        let (mut reach, header) = search(&searcher, &searched, roots.clone())?;
        if is_test_runner(&searched) {
            let tests = Search::new(&searcher.files, &roots)
                .of_source(&imports_of_tests(&searcher, &roots[0], &operands)?, &roots[0])?;
            reach.outside.extend(tests.outside.into_keys().map(|module| (module, true)));
        }
        Ok((reach, header))
    });
    let found = found.await;
    // The interpreter says what is wrong with a script that cannot be read.
    let Ok((reach, header)) = found else { return Ok(PythonFlavour::Plain.into()) };
    if reach.is_open_ended {
        return Ok(PythonFlavour::Data.into());
    }

    let mut flavour = PythonFlavour::Plain;
    let mut others = Vec::new();
    for (module, &optional) in &reach.outside {
        match Need::of(module, &[]) {
            Need::Package(known) => flavour = flavour.max(PythonFlavour::of_package(known.name())),
            Need::Unknown => others.push((module.as_str(), optional)),
            Need::Standard | Need::Impossible(_) => {}
        }
    }
    let is_decided = flavour == PythonFlavour::Data || (others.is_empty() && header.is_empty() && line.with.is_empty());
    // With `-m`, the module must not have been imported.
    let may_have_snapshot = !matches!(start, Start::Module(_)) && snapshots::may_serve(&reach);
    if is_decided && !may_have_snapshot {
        return Ok(flavour.into());
    }

    let is_in_skill = |file: &String| call.skill_dir.as_ref().is_some_and(|skill| file.starts_with(skill));
    let script = if let Start::File(file) = start { Some(file) } else { None };
    let wish = Wish {
        script: script.filter(is_in_skill).or_else(|| variable(PARENT_SCRIPT)),
        with: line.with.join("\n"),
        header,
        started_with: variable(STARTED_WITH).unwrap_or_default(),
        pip: Wish::pip_record(call, &variable("HOME").unwrap_or_default()),
        upcoming: reach.outside.keys().cloned().collect(),
        ..Wish::default()
    };
    if !is_decided {
        // Only installing a package tells what it needs in turn. The program would install the same.
        let request = Request::new(context.supply(&Pypi, call).await?, context, call, wish.clone());
        let (packages, is_complete) = request.foresee(&others).await;
        if reach.changes_path && !is_complete {
            return Ok(PythonFlavour::Data.into());
        }
        flavour = packages.iter().map(|package| PythonFlavour::of_package(package.name())).fold(flavour, Ord::max);
    }
    Ok(Choice { flavour, outlook: may_have_snapshot.then_some(Outlook { reach, wish }) })
}

/// Also gives the program's text if that has a PEP 723 header. The first of `roots` is the working folder.
fn search(call: &Call, start: &Start, mut roots: Vec<String>) -> Result<(Reach, String), FileError> {
    let text = match start {
        Start::Module(name) => return Ok((Search::new(&call.files, &roots).of_module(name)?, String::new())),
        Start::Text(text) => text.to_string(),
        Start::File(file) => {
            let named = call.files.stat(file, false)?;
            let is_plain_file = named.kind == Kind::File;
            let stat = if is_plain_file { named } else { call.files.stat(file, true)? };
            let file = if stat.kind == Kind::Folder { path::join(file, "__main__.py") } else { file.clone() };
            let is_packed = file.ends_with(".zip") || file.ends_with(".pyz");
            // A link's modules lie beside its target.
            let is_link = !is_plain_file && call.files.stat(&file, false)?.kind == Kind::Link;
            if is_packed || (stat.kind == Kind::File && stat.size > MAX_FILE_BYTES) {
                return Ok((Reach { is_open_ended: true, ..Reach::default() }, String::new()));
            }
            let folder = path::parent(&file).unwrap_or("/");
            let target = is_link.then(|| call.files.read_link(&file)).transpose()?;
            let target = target.map(|target| path::tidy(&path::join(folder, &target)));
            roots[0] = target.as_deref().and_then(path::parent).unwrap_or(folder).to_owned();
            String::from_utf8_lossy(&call.files.read(&file, MAX_FILE_BYTES)?).into_owned()
        }
    };
    pace::slow_above(16 * text.len() as u64)?;
    let reach = Search::new(&call.files, &roots).of_source(&text, &roots[0])?;
    Ok((reach, if text.contains(HEADER_START) { text } else { String::new() }))
}

fn is_test_runner(start: &Start) -> bool {
    match start {
        Start::Module(name) => matches!(name.as_str(), "pytest" | "unittest"),
        // As `entry_points` writes it.
        Start::Text(text) => text.starts_with("import sys, pytest;") || text.starts_with("import sys, _pytest"),
        Start::File(_) => false,
    }
}

/// The import statements of the tests that a runner would find in `operands`, or else in `cwd`.
fn imports_of_tests(call: &Call, cwd: &str, operands: &[String]) -> Result<String, FileError> {
    pace::slow_above(u64::MAX)?;
    let kind = |path: &str| call.files.stat(path, true).ok().map(|stat| stat.kind);
    let is_plain = |path: &&String| path.len() < 1000 && !path.contains(char::is_whitespace);
    let mut waiting: VecDeque<_> =
        operands.iter().filter(is_plain).filter_map(|it| Some((it.clone(), kind(it)?))).collect();
    if waiting.is_empty() {
        waiting.push_back((cwd.to_owned(), Kind::Folder));
    }
    let mut imports = String::new();
    for _ in 0..MAX_TEST_ENTRIES {
        match waiting.pop_front() {
            Some((folder, Kind::Folder)) => {
                let is_wanted = |(name, kind): &(String, Kind)| match kind {
                    Kind::Folder => {
                        !name.starts_with(['.', '_']) && !matches!(name.as_str(), "node_modules" | "venv" | "build")
                    }
                    _ => name.ends_with(".py") && name.contains("test"),
                };
                let entries = call.files.list(&folder).unwrap_or_default().into_iter().filter(is_wanted);
                waiting.extend(entries.map(|(name, kind)| (path::join(&folder, &name), kind)));
            }
            Some((file, _)) => {
                let text = call.files.read(&file, MAX_FILE_BYTES).unwrap_or_default();
                let text = String::from_utf8_lossy(&text);
                let lines = text
                    .lines()
                    .map(str::trim_start)
                    .filter(|line| line.starts_with("import ") || line.starts_with("from "));
                imports.extend(lines.map(|line| line.replace('(', "(x)#") + "\n"));
            }
            None => break,
        }
    }
    Ok(imports)
}

async fn take_stdin(call: &Call, process: &mut Process) -> Result<Arc<str>, Error> {
    process.announce_start();
    let (stdin, mut held, mut bytes) = (process.descriptors.get(0), call.budget.memory.share(), Vec::new());
    call.budget.clock.start();
    loop {
        match stdin.next(1 << 16).await {
            Ok(chunk) => {
                held.grow(3 * chunk.len() as u64)?;
                bytes.extend_from_slice(&chunk);
            }
            Err(StreamError::Closed) => break,
            Err(error) => {
                return Err(Error::io("read the program from stdin")(std::io::Error::other(error.to_string())));
            }
        }
    }
    let text = String::from_utf8_lossy(&bytes).into();
    process.descriptors.set(0, Channel::Source(Source::counted(bytes, &call.budget)?))?;
    Ok(text)
}
