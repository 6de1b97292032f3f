//! Which words of a command are code, for the programs that run other code.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::reader::{MAX_DEPTH, Reader};
use super::words::{CONTENT_OF, UNKNOWN};
use crate::languages::has_command;
use crate::languages::script::{base_name, interpreter_for};

const SHELLS: &str = "ash bash dash fish ksh sh zsh";
const INTERPRETERS: &str = ". bun deno go ipython java lua node nodejs perl php pwsh py pypy python Rscript ruby source \
                            swift ts-node tsx wasmer wasmtime";
/// A command follows their options.
const WRAPPERS: &str = "builtin bunx caffeinate command doas env exec ionice nice nohup npx parallel setsid stdbuf sudo \
                        time timeout uvx watch xargs xvfb-run";
/// A command follows their `run` or `exec`.
const ENVIRONMENTS: &str =
    "bundle conda coverage hatch mamba micromamba npm pdm pipenv pipx pixi pnpm poetry rye streamlit uv yarn";
/// They run what the folder holds.
const TASK_RUNNERS: &str = "cargo jest just make npm pnpm pytest tox unittest vitest yarn";
/// Their program is the file after `-f`.
const FILTERS: &str = "awk gawk jq sed";
/// What these are told to run, they run elsewhere or not at all.
const NOT_HERE: &str = "docker gh git kubectl podman ssh wasm-skill";
const IDLE_SUBCOMMANDS: &str = "--help --version -v audit help info list ls outdated view";
const FOLDER_OPTIONS: &str = "-C --chdir --cwd --dir --directory --prefix";
const SEARCH_PATHS: [&str; 4] = ["NODE_PATH", "PERL5LIB", "PYTHONPATH", "RUBYLIB"];

/// In Python or JavaScript, the ways to load code by its path.
static LOADS: LazyLock<Regex> = LazyLock::new(|| {
    let ways = r#"sys\.path|runpy|importlib|subprocess|os\.system|child_process|(exec|require|import)\(|from ['"]"#;
    Regex::new(ways).expect("the pattern is valid")
});

/// What a command's stdin is made of.
#[derive(Default)]
pub(super) struct Input {
    pub files: Vec<String>,
    pub texts: Vec<String>,
}

impl Reader<'_> {
    pub(super) fn program(&mut self, words: &[String], input: &Input, cwd: &Path) {
        let Some((first, rest)) = words.split_first().filter(|_| self.depth < 2 * MAX_DEPTH) else { return };
        if first.contains('/') || first.starts_with(CONTENT_OF) || looks_like_script(first) {
            self.owners.note_script(first, cwd);
        }
        for folder in self.search_path("PATH").iter().filter(|folder| cwd.join(folder).join(first).is_file()) {
            self.owners.note_place(folder, cwd);
        }
        let name = program_name(first);
        self.depth += 1;
        if is_in(TASK_RUNNERS, name) && !rest.iter().take(1).any(|word| is_in(IDLE_SUBCOMMANDS, word)) {
            self.task_runner(name, rest, &chosen_folder(rest, cwd));
        }
        if name == "eval" {
            self.script(&rest.join(" "), cwd);
        } else if is_in(SHELLS, name) || is_in(INTERPRETERS, name) || *first == UNKNOWN.to_string() {
            self.interpreter(name, rest, input, cwd);
        } else if is_in(WRAPPERS, name) && !(name == "command" && rest.iter().take(1).any(|it| is_in("-v -V", it))) {
            self.wrapped(rest, input, cwd);
        } else if is_in(ENVIRONMENTS, name)
            && let Some(at) = rest.iter().position(|word| is_in("run exec dlx", word))
        {
            self.wrapped(&rest[at + 1..], input, &chosen_folder(&rest[..at], cwd));
        } else if is_in(FILTERS, name) {
            for pair in rest.windows(2).filter(|pair| is_in("-f --file --from-file", &pair[0])) {
                self.owners.note_script(&pair[1], cwd);
            }
        } else if name == "find"
            && let Some(at) = rest.iter().position(|word| is_in("-exec -execdir", word))
        {
            self.program(&Vec::from_iter(rest[at + 1..].iter().map(|it| it.replace("{}", &rest[0]))), input, cwd);
        } else if !is_in(NOT_HERE, name) && (!has_command(name) || is_in("flock yarn pnpm", name)) {
            // A wrapper that we do not know, as in `direnv exec . python x.py`.
            let is_interpreter =
                |word: &String| word != "." && [SHELLS, INTERPRETERS].iter().any(|it| is_in(it, program_name(word)));
            let start = rest.iter().position(is_interpreter).unwrap_or(rest.len());
            self.program(&rest[start..], input, cwd);
        }
        self.depth -= 1;
    }

    fn task_runner(&mut self, name: &str, words: &[String], cwd: &Path) {
        self.owners.note_place(".", cwd);
        for (at, word) in words.iter().enumerate().filter(|_| !is_in("npm pnpm yarn", name)) {
            if !words[..at].last().is_some_and(|option| option.starts_with("--ignore") || option == "--deselect") {
                self.owners.note_place(word, cwd);
            }
        }
    }

    /// A word after an option may be its value or the command, so it is read as both.
    fn wrapped(&mut self, words: &[String], input: &Input, cwd: &Path) {
        let mut follows_option = false;
        for (at, word) in words.iter().enumerate().take(64) {
            let is_value = std::mem::replace(&mut follows_option, word.starts_with('-') && !word.contains('='));
            if word == "-m" || word == "--module" {
                return self.interpreter("python", &words[at..], input, &chosen_folder(&words[..at], cwd));
            } else if let Some((name, value)) = word.split_once('=') {
                self.variables.set(name, value.into());
            } else if !word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
                let name = program_name(word);
                let is_known = has_command(name) || is_in(INTERPRETERS, name) || is_in(ENVIRONMENTS, name);
                if is_value && !is_known && !looks_like_script(word) && !cwd.join(word).is_file() {
                    continue;
                }
                self.program(&words[at..], input, &chosen_folder(&words[..at], cwd));
                if !is_value || is_known || looks_like_script(word) {
                    return;
                }
            }
        }
    }

    fn interpreter(&mut self, name: &str, words: &[String], input: &Input, cwd: &Path) {
        let is_shell = is_in(SHELLS, name);
        for folder in SEARCH_PATHS.iter().filter(|_| !is_shell).flat_map(|it| self.search_path(it)).collect::<Vec<_>>()
        {
            self.owners.note_place(&folder, cwd);
        }
        let mut option = "";
        for (at, word) in words.iter().enumerate() {
            let has = |letters: &[char]| !option.starts_with("--") && option != "-File" && option.ends_with(letters);
            if word == "--check" || (is_shell && word == "-n") {
                return;
            } else if word == "-" || (is_shell && word == "-s") {
                break;
            } else if word.starts_with(['-', '+']) {
                option = word;
            } else if is_shell && !option.starts_with("--") && option.contains('c') {
                let last = words.get(at + 2).or(words.get(at + 1));
                ["0", "1", "@"].iter().for_each(|name| self.variables.set(name, last.cloned().unwrap_or_default()));
                return self.script(word, cwd);
            } else if !is_shell && (has(&['c', 'e', 'p']) || is_in("--eval --print", option)) {
                return self.inline(word, cwd);
            } else if name.starts_with("py") && has(&['m']) {
                let module = word.replace('.', "/");
                match [format!("{module}.py"), module].iter().find(|path| cwd.join(path).exists()) {
                    Some(path) => _ = self.owners.note_place(path, cwd),
                    None if is_in("cProfile pdb profile trace", word) => self.wrapped(&words[at + 1..], input, cwd),
                    None => {
                        self.owners.guess(&format!("{}.py", word.replace('.', "/")), cwd);
                        self.program(&words[at..], input, cwd);
                    }
                }
                return;
            } else if !(is_in("bun deno go wasmer wasmtime", name) && word == "run") {
                let is_script = option.is_empty() || looks_like_script(word) || cwd.join(word).is_file();
                if is_script {
                    self.owners.note_script(word, cwd);
                }
                if is_script && !is_in("-r --require --import --loader --env-file", option) {
                    return;
                }
                option = "";
            }
        }
        input.files.iter().for_each(|file| _ = self.owners.note_place(file, cwd));
        for code in &input.texts {
            if is_shell { self.script(code, cwd) } else { self.inline(code, cwd) }
        }
        if words.iter().any(|word| word == "--test") {
            self.owners.note_place(".", cwd);
        }
    }

    /// A program in another language than bash.
    fn inline(&mut self, code: &str, cwd: &Path) {
        if code.starts_with(CONTENT_OF) {
            return self.owners.note_script(code, cwd);
        }
        if code.contains("import") || code.contains("require") {
            self.owners.note_place(".", cwd);
        }
        if LOADS.is_match(code) {
            let home = std::env::home_dir().unwrap_or_default();
            for piece in code.split(['\'', '"', '`', ' ', '\n']).filter(|it| it.contains('/') && it.len() < 4096) {
                let path = piece.strip_prefix("~/").map_or(piece.into(), |rest| home.join(rest));
                self.owners.note_place(&path.to_string_lossy(), cwd);
            }
        }
    }

    fn search_path(&self, variable: &str) -> Vec<String> {
        self.variables.assigned(variable).into_iter().flat_map(|list| list.split(':')).map(Into::into).collect()
    }
}

pub(super) fn looks_like_script(word: &str) -> bool {
    base_name(word).rsplit_once('.').is_some_and(|(_, end)| end == "wasm" || interpreter_for(end).is_some())
}

/// Without its folder and its version.
fn program_name(word: &str) -> &str {
    let name = base_name(word);
    if name == "." { name } else { name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()) }
}

fn chosen_folder(options: &[String], cwd: &Path) -> PathBuf {
    let apart = options.windows(2).map(|pair| (pair[0].as_str(), pair[1].as_str()));
    let mut given = apart.chain(options.iter().filter_map(|option| option.split_once('=')));
    given.find(|(name, _)| is_in(FOLDER_OPTIONS, name)).map_or(cwd.into(), |(_, folder)| cwd.join(folder))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}
