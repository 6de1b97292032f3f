//! What a word of a command comes to, as far as its text and the environment tell.

use std::collections::HashMap;
use std::path::Path;

use tree_sitter::Node;

use crate::languages::survey::syntax::{children, text};

/// Stands for a part that only running the command would tell.
pub(super) const UNKNOWN: char = '\0';
/// Begins a word that is the content of the file whose path follows, as from `$(cat FILE)`.
pub(super) const CONTENT_OF: char = '\u{1}';

/// No path is longer, and `a=$a$a` would double without end.
const MAX_VALUE_BYTES: usize = 4096;
const MAX_DEPTH: u32 = 16;

#[derive(Default)]
pub(super) struct Variables(HashMap<String, String>);

impl Variables {
    pub fn set(&mut self, name: &str, value: String) {
        self.0.insert(name.into(), if value.len() > MAX_VALUE_BYTES { UNKNOWN.into() } else { value });
    }

    /// The value that the command itself has given `name`.
    pub fn assigned(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn get(&self, name: &str) -> Option<String> {
        self.assigned(name).map(Into::into).or_else(|| std::env::var(name).ok())
    }
}

pub(super) struct Words<'a> {
    pub source: &'a str,
    pub variables: &'a Variables,
    pub cwd: &'a Path,
}

impl Words<'_> {
    /// The words of a `command` node, from its name on.
    pub fn of_command(&self, command: Node<'_>) -> Vec<String> {
        self.arguments(command, 0)
    }

    pub fn value(&self, word: Node<'_>) -> String {
        self.whole(word, 0)
    }

    fn arguments(&self, command: Node<'_>, depth: u32) -> Vec<String> {
        let mut words = Vec::new();
        for node in children(command).into_iter().skip_while(|node| node.kind() != "command_name") {
            let value = self.whole(node, depth);
            if text(node, self.source).starts_with('$') && !text(node, self.source).starts_with("$'") {
                words.extend(value.split_whitespace().map(String::from));
            } else if !node.kind().ends_with("_redirect") {
                words.push(value);
            }
        }
        words
    }

    fn whole(&self, word: Node<'_>, depth: u32) -> String {
        let value = self.part(word, depth);
        match (text(word, self.source).starts_with("~/"), self.variables.get("HOME")) {
            (true, Some(home)) => value.replacen('~', &home, 1),
            _ => value,
        }
    }

    fn part(&self, node: Node<'_>, depth: u32) -> String {
        let written = text(node, self.source);
        match node.kind() {
            _ if depth > MAX_DEPTH => UNKNOWN.into(),
            "word" | "number" => unquoted(written).replace(['*', '?'], "\0"),
            "raw_string" => unquoted(written),
            "ansi_c_string" => written.trim_start_matches('$').trim_matches('\'').replace("\\n", "\n"),
            "command_name" | "concatenation" => children(node).iter().map(|it| self.part(*it, depth + 1)).collect(),
            "string" => self.string(node, depth),
            "simple_expansion" | "expansion" => self.expansion(node, depth).unwrap_or(UNKNOWN.into()),
            "command_substitution" | "process_substitution" => self.output(node, depth).unwrap_or(UNKNOWN.into()),
            _ => UNKNOWN.into(),
        }
    }

    /// The grammar has no node for some of the text between a string's expansions.
    fn string(&self, node: Node<'_>, depth: u32) -> String {
        let literal =
            |start: usize, end: usize| unquoted(&format!("\"{}\"", self.source.get(start..end).unwrap_or_default()));
        let (mut value, mut done) = (String::new(), node.start_byte() + 1);
        for inner in children(node).into_iter().filter(|it| it.is_named() && it.kind() != "string_content") {
            let written = text(inner, self.source);
            value += &literal(done, inner.end_byte() - written.trim_start().len());
            value += &self.part(inner, depth + 1);
            done = inner.end_byte();
        }
        value + &literal(done, node.end_byte() - 1)
    }

    fn expansion(&self, node: Node<'_>, depth: u32) -> Option<String> {
        let get = |name: &Node<'_>| match text(*name, self.source) {
            "PWD" => self.cwd.to_str().map(Into::into),
            name => self.variables.get(name),
        };
        match &children(node)[..] {
            [_, name] | [_, name, _] => get(name),
            [_, name, operator, default, _] if matches!(operator.kind(), ":-" | "-" | ":=") => {
                get(name).or_else(|| Some(self.whole(*default, depth + 1)))
            }
            _ => None,
        }
    }

    fn output(&self, node: Node<'_>, depth: u32) -> Option<String> {
        let inner = node.named_child(0).filter(|_| node.named_child_count() == 1)?;
        let words = match inner.kind() {
            "file_redirect" => vec!["cat".into(), self.whole(inner.named_child(0)?, depth + 1)],
            _ => self.arguments(inner, depth + 1),
        };
        match &Vec::from_iter(words.iter().map(String::as_str))[..] {
            ["cat", file] if node.kind() == "process_substitution" => Some(file.to_string()),
            ["cat", file] => Some(format!("{CONTENT_OF}{file}")),
            ["pwd"] => self.cwd.to_str().map(Into::into),
            ["echo" | "realpath" | "ls", path] | ["readlink", "-f", path] => Some(path.to_string()),
            ["dirname", path] => path.rsplit_once('/').map(|(folder, _)| folder.into()),
            _ => None,
        }
    }
}

fn unquoted(written: &str) -> String {
    shlex::split(written).map_or_else(|| written.into(), |parts| parts.concat())
}
