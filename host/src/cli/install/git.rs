//! Git repositories as sources, through the user's git and so with their credentials.
//!
//! Nothing is checked out. That keeps filters and hooks from running, and line endings the same on every machine.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;
use wasm_skill::{Error, Finder};

use super::tree::{Content, Entry, Kind, Listing, Tree};

/// Set inside a git hook, where they would aim our commands at the user's repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_ALTERNATE_OBJECT_DIRECTORIES"];

pub fn open(finder: &Finder, url: &str, reference: Option<&str>) -> Result<Tree> {
    let reference = reference.unwrap_or("HEAD");
    if reference.is_empty() || reference.starts_with(['-', '+']) || reference.contains([':', '*']) {
        return Err(Error::Invalid(format!("{reference:?} is not a branch, a tag or a commit")).into());
    }
    let file = match finder.find("git") {
        Err(Error::NotFound(_)) => anyhow::bail!("git is not installed; install it, or add a .zip"),
        found => found?,
    };
    // The repository's settings can name programs, and TMPDIR may be a workspace.
    let folder = TempDir::with_prefix(super::STAGING_PREFIX).context("cannot make a temporary folder")?;
    let git = Git { finder, file, repository: folder.path() };
    git.run(&["init", "--quiet", "--bare", "--template="])?;
    let fetch = |args: &[&str]| git.run(&[&["fetch", "--quiet", "--no-tags"], args].concat());
    let revision = match fetch(&["--depth=1", "--", url, reference]) {
        // A server knows no commit by the start of its name, and some give only the tips of branches.
        Err(_) if reference.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            fetch(&["--", url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"]).map(|_| reference)
        }
        fetched => fetched.map(|_| "FETCH_HEAD"),
    };
    let commit = revision.and_then(|name| git.run(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]));
    let commit = commit.with_context(|| format!("cannot fetch {reference} of {url}"))?.trim().to_owned();

    let (mut listing, mut objects) = (Listing::default(), Vec::new());
    for line in git.run(&["ls-tree", "-r", "-z", "--long", &commit])?.split_terminator('\0') {
        let (fields, path) = line.split_once('\t').context("git listed a file without a name")?;
        // A submodule is a commit, with no content here.
        let [mode, "blob", object, size] = fields.split_whitespace().collect::<Vec<_>>()[..] else { continue };
        let kind = match mode {
            "120000" => Kind::Link,
            "100755" => Kind::Executable,
            _ => Kind::File,
        };
        let size = size.parse()?;
        listing.add(path, Entry { kind, size, id: objects.len() })?;
        objects.push((object.to_owned(), size));
    }
    let mut reader = git.command()?.args(["cat-file", "--batch"]).stdin(Stdio::piped()).spawn()?;
    let (requests, answers) = reader.stdin.take().zip(reader.stdout.take()).context("git has no pipes")?;
    let answers = BufReader::new(answers).take(0);
    Ok(Tree::new(
        listing,
        Objects { objects, reader, requests, answers, started: false, _folder: folder },
        Some(commit),
    ))
}

struct Objects {
    /// Names and sizes.
    objects: Vec<(String, u64)>,
    reader: Child,
    requests: ChildStdin,
    /// Limited to what is left of the current object.
    answers: io::Take<BufReader<ChildStdout>>,
    started: bool,
    _folder: TempDir,
}

impl Content for Objects {
    fn open(&mut self, id: usize) -> io::Result<Box<dyn Read + '_>> {
        if std::mem::replace(&mut self.started, true) {
            io::copy(&mut self.answers, &mut io::sink())?;
            self.answers.get_mut().skip_until(b'\n')?;
        }
        let (name, size) = &self.objects[id];
        writeln!(self.requests, "{name}")?;
        self.answers.get_mut().skip_until(b'\n')?;
        self.answers.set_limit(*size);
        Ok(Box::new(&mut self.answers))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.reader.kill().and_then(|()| self.reader.wait());
    }
}

struct Git<'a> {
    finder: &'a Finder,
    file: PathBuf,
    repository: &'a Path,
}

impl Git<'_> {
    fn command(&self) -> Result<Command> {
        let mut command = self.finder.tool(&self.file, self.repository)?;
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if !io::stdin().is_terminal() {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        // A lock file is a stranger's, and other transports, such as `ext::`, run what their address says.
        command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("GIT_DIR", self.repository);
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        Ok(command)
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        let output = self.command()?.args(args).stderr(Stdio::piped()).output().context("cannot start git")?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
