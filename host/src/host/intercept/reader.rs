//! Follows a script's folders and variables from one command to the next.

use std::path::{Path, PathBuf};

use tree_sitter::Node;

use super::owners::Owners;
use super::programs::{Input, looks_like_script};
use super::words::{CONTENT_OF, Variables, Words};
use crate::languages::survey::syntax::{self, children, text};

/// Of `bash -c` within `bash -c`, and of one wrapper around another.
pub(super) const MAX_DEPTH: u32 = 12;
/// Beyond this the grammar's time would be felt, and the words alone are looked at.
const MAX_PARSED_BYTES: usize = 1 << 20;

pub(super) struct Reader<'a> {
    pub owners: Owners<'a>,
    pub variables: Variables,
    pub depth: u32,
}

/// Where a node of the tree stands.
#[derive(Clone, Copy)]
struct Place<'t> {
    /// The index of its shell's working directory.
    shell: usize,
    /// The nearest statement with redirections around it.
    redirected: Option<Node<'t>>,
    pipeline: Option<Node<'t>>,
}

impl<'a> Reader<'a> {
    pub fn new(owners: Owners<'a>) -> Self {
        Self { owners, variables: Variables::default(), depth: 0 }
    }

    pub fn script(&mut self, source: &str, cwd: &Path) {
        if source.starts_with(CONTENT_OF) {
            return self.owners.note_script(source, cwd);
        }
        let is_manageable = self.depth < MAX_DEPTH && source.len() <= MAX_PARSED_BYTES;
        let tree = is_manageable.then(|| super::parse(source)).flatten();
        if tree.as_ref().is_none_or(|tree| tree.root_node().has_error()) {
            for word in source.split(|c: char| c.is_whitespace() || "'\"`;&|()<>".contains(c)) {
                if looks_like_script(word) {
                    self.owners.note_script(word, cwd);
                }
            }
        }
        let Some(tree) = tree else { return };
        let mut folders = vec![cwd.to_owned()];
        self.depth += 1;
        syntax::walk(&tree, Place { shell: 0, redirected: None, pipeline: None }, |node, mut place| {
            let words = Words { source, variables: &self.variables, cwd: &folders[place.shell] };
            match node.kind() {
                "subshell" | "command_substitution" | "process_substitution" => {
                    folders.push(folders[place.shell].clone());
                    place.shell = folders.len() - 1;
                }
                "redirected_statement" => place.redirected = Some(node),
                "pipeline" => place.pipeline = Some(node),
                "variable_assignment" | "for_statement" => {
                    let name = node.named_child(0).map_or("", |name| text(name, source));
                    let value = node.child_by_field_name("value").map(|value| words.value(value));
                    self.variables.set(name, value.unwrap_or_default());
                }
                "command" => self.command(node, source, place, &mut folders[place.shell]),
                _ => {}
            }
            place
        });
        self.depth -= 1;
    }

    fn command(&mut self, node: Node<'_>, source: &str, place: Place<'_>, cwd: &mut PathBuf) {
        let words = Words { source, variables: &self.variables, cwd };
        let (arguments, input) = (words.of_command(node), input_of(node, place, &words));
        let assignments = children(node).into_iter().filter(|it| it.kind() == "variable_assignment");
        let assignments = assignments.filter_map(|it| Some((it.named_child(0)?, words.value(it.named_child(1)?))));
        for (name, value) in Vec::from_iter(assignments) {
            self.variables.set(text(name, source), value);
        }
        match &arguments[..] {
            [name, rest @ ..] if name == "cd" || name == "pushd" => {
                let folder = rest.iter().find(|word| *word == "-" || !word.starts_with('-'));
                let next = match folder.map(String::as_str) {
                    Some("-") => self.previous_folder(),
                    Some(folder) => Some(cwd.join(folder)),
                    None => std::env::home_dir(),
                };
                self.enter(next, cwd);
            }
            [name] if name == "popd" => self.enter(self.previous_folder(), cwd),
            _ => {
                self.program(&arguments, &input, cwd);
                self.owners.may_have_changed = true;
            }
        }
    }

    fn previous_folder(&self) -> Option<PathBuf> {
        self.variables.assigned("OLDPWD").map(PathBuf::from)
    }

    fn enter(&mut self, next: Option<PathBuf>, cwd: &mut PathBuf) {
        self.variables.set("OLDPWD", cwd.to_string_lossy().into());
        // No system has longer paths, and each `cd` would cost more than the last.
        if let Some(next) = next.filter(|next| next.as_os_str().len() < 4096) {
            *cwd = if next.components().any(|it| it.as_os_str() == "..") {
                next.canonicalize().unwrap_or(next)
            } else {
                next
            };
        }
    }
}

/// What reaches the command's stdin.
fn input_of(command: Node<'_>, place: Place<'_>, words: &Words<'_>) -> Input {
    let mut input = Input::default();
    // The grammar hangs the redirections of a list's last command on the whole list.
    let is_own = |around: &Node<'_>| around.child(0).is_some_and(|body| body.end_byte() == command.end_byte());
    for redirect in children(command).into_iter().chain(place.redirected.filter(is_own).into_iter().flat_map(children))
    {
        let last = || children(redirect).pop().map(|word| words.value(word));
        match redirect.kind() {
            "file_redirect" if text(redirect, words.source).starts_with('<') => input.files.extend(last()),
            "herestring_redirect" => input.texts.extend(last()),
            "heredoc_redirect" => {
                let body = children(redirect).into_iter().find(|part| part.kind() == "heredoc_body");
                input.texts.extend(body.map(|body| text(body, words.source).to_owned()));
            }
            _ => {}
        }
    }
    let first =
        place.pipeline.and_then(|pipeline| pipeline.child(0)).filter(|it| it.end_byte() <= command.start_byte());
    if let Some([name, rest @ ..]) = first.map(|first| words.of_command(first)).as_deref() {
        let list = if name == "echo" || name == "printf" { &mut input.texts } else { &mut input.files };
        list.extend(rest.iter().filter(|word| !word.starts_with('-')).take(16).cloned());
    }
    input
}
