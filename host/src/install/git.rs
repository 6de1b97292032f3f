//! Git repositories as sources, through the user's git and so with their credentials.
//!
//! Nothing is checked out. That keeps filters and hooks from running, and line endings the same on every machine.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use super::Cancel;
use super::tree::{Content, Entry, Kind, Listing, Tree, refused};
use crate::Error;
use crate::programs::Finder;
use crate::storage::TempFolder;

/// Set inside a git hook, where they would aim our commands at the user's repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_ALTERNATE_OBJECT_DIRECTORIES"];

/// Trees can hold each other many times over, so a tiny repository can have a listing without end. This also counts
/// what a [`Listing`] never gets or keeps: folders, submodules, and files that are left out.
const MAX_LISTING_BYTES: usize = 256 << 20;
const MAX_LINE_BYTES: u64 = 1 << 20;
/// Of what git says, which includes a server's words.
const MAX_MESSAGE_BYTES: u64 = 64 << 10;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub fn open(finder: &Finder, url: &str, reference: Option<&str>, cancel: &Cancel) -> Result<Tree, Error> {
    let reference = reference.unwrap_or("HEAD");
    if reference.is_empty() || reference.starts_with(['-', '+']) || reference.contains([':', '*']) {
        return Err(Error::Invalid(format!("{reference:?} is not a branch, a tag or a commit")));
    }
    let file = match finder.find("git") {
        Err(Error::NotFound(_)) => return Err(Error::Host("git is not installed; install it, or add a .zip".into())),
        found => found?,
    };
    // The repository's settings can name programs, and TMPDIR may be a workspace.
    let repository = TempFolder::hidden().map_err(Error::io("make a temporary folder"))?;
    let git = Git { finder, file, repository, cancel };
    git.run(&["init", "--quiet", "--bare", "--template="])?;
    let commit = git.fetch(url, reference);
    let commit = commit.map_err(|error| {
        let is_local = url.starts_with("file://") || std::path::Path::new(url).is_absolute();
        // Trying again would not help with these.
        if matches!(&error, Error::Host(cause) if is_local || cause.contains("couldn't find remote ref")) {
            return Error::NotFound(format!("cannot fetch {reference} of {url}: {error}"));
        }
        Error::network(format_args!("fetch {reference} of {url}"), error)
    })?;
    let (listing, objects) = git.list(&commit)?;

    let mut reader = Running::start(git.command()?.args(["cat-file", "--batch"]).stdin(Stdio::piped()))?;
    let (requests, answers) = reader.0.stdin.take().zip(reader.0.stdout.take()).ok_or_else(no_pipes)?;
    let answers = BufReader::new(answers).take(0);
    let content = Objects { objects, _reader: reader, requests, answers, started: false, _repository: git.repository };
    Ok(Tree::new(listing, content, Some(commit)))
}

struct Objects {
    /// Names and sizes.
    objects: Vec<(String, u64)>,
    _reader: Running,
    requests: ChildStdin,
    /// Limited to what is left of the current object.
    answers: io::Take<BufReader<ChildStdout>>,
    started: bool,
    _repository: TempFolder,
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

/// A git process, which is killed on drop.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Result<Self, Error> {
        command.spawn().map(Self).map_err(Error::io("start git"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Git<'a> {
    finder: &'a Finder,
    file: PathBuf,
    repository: TempFolder,
    cancel: &'a Cancel,
}

impl Git<'_> {
    /// Returns the commit's full name.
    fn fetch(&self, url: &str, reference: &str) -> Result<String, Error> {
        let fetch = |args: &[&str]| self.run(&[&["fetch", "--quiet", "--no-tags"], args].concat());
        let revision = match fetch(&["--depth=1", "--", url, reference]) {
            // A server knows no commit by the start of its name, and some give only the tips of branches.
            Err(_) if reference.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                fetch(&["--", url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"]).map(|_| reference)?
            }
            fetched => fetched.map(|_| "FETCH_HEAD")?,
        };
        self.run(&["rev-parse", "--verify", &format!("{revision}^{{commit}}")])
    }

    /// The commit's files, and the name and size of the object behind each. Git is stopped at the first limit.
    fn list(&self, commit: &str) -> Result<(Listing, Vec<(String, u64)>), Error> {
        let (messages, stderr) = self.capture()?;
        let args = ["ls-tree", "-r", "-t", "-z", "--long", commit];
        let mut git = Running::start(self.command()?.args(args).stderr(stderr))?;
        let mut output = BufReader::new(git.0.stdout.take().ok_or_else(no_pipes)?);
        let (mut listing, mut objects) = (Listing::default(), Vec::new());
        let (mut line, mut total) = (Vec::new(), 0);
        loop {
            self.cancel.check()?;
            line.clear();
            total += (&mut output).take(MAX_LINE_BYTES).read_until(0, &mut line).map_err(Error::io("read from git"))?;
            if total > MAX_LISTING_BYTES {
                return Err(refused(format!("git's listing of it passes {} MiB", MAX_LISTING_BYTES >> 20)));
            } else if line.len() as u64 == MAX_LINE_BYTES {
                return Err(refused(format!("it holds a path of {} MiB or more", MAX_LINE_BYTES >> 20)));
            }
            let Some(line) = line.strip_suffix(b"\0") else { break };
            let line = String::from_utf8_lossy(line);
            let unreadable = || Error::Host(format!("cannot understand git's listing: {line:.200}"));
            let (fields, path) = line.split_once('\t').ok_or_else(unreadable)?;
            // A submodule is a commit, with no content here.
            let [mode, "blob", object, size] = fields.split_whitespace().collect::<Vec<_>>()[..] else { continue };
            let kind = match mode {
                "120000" => Kind::Link,
                "100755" => Kind::Executable,
                _ => Kind::File,
            };
            let size = size.parse().map_err(|_| unreadable())?;
            if listing.add(path, Entry { kind, size, id: objects.len() })? {
                objects.push((object.to_owned(), size));
            }
        }
        self.finish(git, messages)?;
        Ok((listing, objects))
    }

    fn command(&self) -> Result<Command, Error> {
        let mut command = self.finder.tool(&self.file, self.repository.path())?;
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if !io::stdin().is_terminal() {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        // A lock file is a stranger's, and other transports, such as `ext::`, run what their address says.
        command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("GIT_DIR", self.repository.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        Ok(command)
    }

    fn run(&self, args: &[&str]) -> Result<String, Error> {
        self.cancel.check()?;
        let ((output, stdout), (messages, stderr)) = (self.capture()?, self.capture()?);
        self.finish(Running::start(self.command()?.args(args).stdout(stdout).stderr(stderr))?, messages)?;
        text(output)
    }

    /// Both ends of a file for git to write in. Reading a pipe could not be cancelled.
    fn capture(&self) -> Result<(File, File), Error> {
        let file = tempfile::tempfile_in(self.repository.path());
        file.and_then(|file| Ok((file.try_clone()?, file))).map_err(Error::io("make a temporary file"))
    }

    fn finish(&self, mut git: Running, messages: File) -> Result<(), Error> {
        loop {
            self.cancel.check()?;
            match git.0.try_wait().map_err(Error::io("wait for git"))? {
                Some(status) if status.success() => return Ok(()),
                Some(_) => return Err(Error::Host(text(messages)?)),
                None => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }
}

fn text(mut file: File) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let read = file.rewind().and_then(|()| file.take(MAX_MESSAGE_BYTES).read_to_end(&mut bytes));
    read.map_err(Error::io("read from git"))?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

fn no_pipes() -> Error {
    Error::Host("git has no pipes".into())
}
