//! Which commands a shell script calls, found without running it. This only informs `doctor` and the model.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::prepare;
use crate::languages::survey::budget::Budget;
use crate::languages::survey::syntax::{self, Grammar};
use crate::languages::survey::{What, lacking_subcommand};

/// After these words comes a command. The reserved ones are taken for commands where the parser has met an error.
const LEADERS: &str = "! { if then elif else while until do time coproc builtin command exec env nohup sudo xargs";

/// An error in a function's body can cost the tree its definition, and each call would then seem to be of a program.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t]*(?:function +([-.0-9A-Z_a-z]+)|([-.0-9A-Z_a-z]+) *\(\))").expect("the pattern is valid")
});

/// The literal names that a script calls and defines.
#[derive(Default)]
pub(crate) struct Outline {
    pub functions: BTreeSet<String>,
    /// Whether the parser could not follow a part of it.
    pub is_partial: bool,
    /// The subcommands that it uses and the sandbox lacks.
    pub lacking: Vec<What>,
    called: BTreeSet<String>,
    /// As with `command -v`.
    looked_for: BTreeSet<String>,
}

impl Outline {
    /// `None` if the script takes too much work to parse.
    pub fn of(script: &str, budget: &Budget) -> Option<Self> {
        let script = prepare::for_grammar(script)?;
        let (tree, fuel) = syntax::parse(Grammar::Bash, &script);
        budget.note_fuel(fuel.total());
        let (tree, mut outline) = (tree?, Self::default());
        syntax::walk(&tree, false, |node, is_arithmetic| {
            outline.is_partial |= syntax::is_lost(node);
            match node.kind() {
                // In some places the grammar takes `$((a + b))` for a subshell, and `$a` for `$` and a command.
                "command_substitution" => return syntax::text(node, &script).starts_with("$(("),
                "command" if !is_arithmetic => {
                    let mut words = syntax::children(node);
                    words.drain(..words.iter().take_while(|word| word.kind() != "command_name").count());
                    if words.first().is_some_and(|name| !script[..name.start_byte()].ends_with('$')) {
                        outline.add_command(&Vec::from_iter(words.iter().map(|word| syntax::text(*word, &script))));
                    }
                }
                "function_definition" => {
                    let name = syntax::children(node).into_iter().find(|part| part.kind() == "word");
                    outline.functions.extend(name.map(|name| syntax::text(name, &script).into()));
                }
                _ => {}
            }
            is_arithmetic
        });
        if tree.root_node().has_error() {
            outline.functions.extend(DEFINITION.captures_iter(&script).map(|found| found.extract::<1>().1[0].into()));
        }
        Some(outline)
    }

    /// What it calls, in order of name, without its own functions and what it first looks for.
    pub fn required_commands(&self) -> impl Iterator<Item = &str> {
        let is_required = |name: &&str| !self.functions.contains(*name) && !self.looked_for.contains(*name);
        self.called.iter().map(String::as_str).filter(|name| *name != ".").filter(is_required)
    }

    pub fn sources_files(&self) -> bool {
        self.called.contains("source") || self.called.contains(".")
    }

    fn add_command(&mut self, mut words: &[&str]) {
        loop {
            match words {
                ["command", "-v" | "-V", names @ ..] | ["which" | "type" | "hash", names @ ..] => {
                    self.looked_for.extend(names.iter().filter(|name| is_name(name)).map(|name| name.to_string()));
                    return;
                }
                [word, rest @ ..] if is_assignment(word) || LEADERS.split(' ').any(|it| it == *word) => words = rest,
                [name, ..] if is_name(name) || *name == "." => {
                    self.called.insert(name.to_string());
                    self.lacking.extend(lacking_subcommand(words));
                    return;
                }
                _ => return,
            }
        }
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.".contains(c))
}

fn is_assignment(word: &str) -> bool {
    word.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').starts_with('=')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn required_commands(script: &str) -> Option<Vec<String>> {
        Some(Outline::of(script, &Budget::default())?.required_commands().map(Into::into).collect())
    }

    #[test]
    fn finds_commands_and_no_other_words() {
        for (script, commands) in [
            ("a x | b && ! c; X=1 d 2>&1 >out &\n2>log e # f", "a b c d e"),
            ("if a; then b; else (c); fi; for x in y z; do d \\\n e; done", "a b c d"),
            ("a \"$(b ')') x; `c`\" 'y; z' $'\\'; y' ${x:-; y} $((x | y)) <(d)", "a b c d"),
            ("a <<'END' | b\nx\nEND\nc <<< y", "a b c"),
            ("case $x in\n(x|y) a ;;\n z) b\n;; esac; c", "a b c"),
            ("[[ x && (y < z) ]] && a; ((x++)); list=(x\ny $(b))", "a b"),
            ("x() { a; }; function y { b; }; x; y; \"$z\"; ./z", "a b"),
            ("if command -v x >/dev/null 2>&1 || which y; then x; y; sudo a; fi", "a"),
            ("a <<END\nx $(b)\nEND\nenv X=\"$y\" nohup c; time d", "a b c d"),
            ("x=\"${x:-y|z}\"; a \"$x\"; n=\"${n:-$((y / 2))}\"; for i do b; done", "a b"),
            ("x() {\n  [[ $y =~ [;|&$`(] ]]\n}\nx", ""),
            ("a {\u{10ffff}..1} {1..\u{10ffff}}; 汉", "a"),
            ("\u{feff}#!/bin/sh\r\na \\\r\n x\r\nb\r\n", "a b"),
        ] {
            assert_eq!(required_commands(script).unwrap().join(" "), commands, "{script}");
        }
    }

    #[test]
    fn broken_and_deep_scripts_end() {
        for piece in ["$(", "(", ")", "\"", "`", "a=(", "<<", "${", "\\", "case x in ", "<(", "$(`"] {
            let script = format!("first\n{}", piece.repeat(10_000));
            assert!(required_commands(&script).is_none_or(|names| names.contains(&"first".into())), "{piece}");
        }
    }

    #[test]
    fn fuzzed_scripts_give_only_names() {
        let samples = [
            "f() { a \"$(b `c` ${d:-'e'})\" | g; }\ncase $1 in x|y) h;; esac\ncat <<-'E' >o\ni\n\tE\ncommand -v j && j",
            "X=(1 2) k $((1 + 2)) <(l) # m\nif [[ -n $n ]]; then for o in p; do q $'r\\''; done; fi\nfunction s { t; }",
        ];
        crate::fuzz::text(5_000, &samples, |script| {
            assert!(
                required_commands(script).iter().flatten().all(|name| !name.is_empty() && !name.contains([' ', '\n']))
            );
        });
    }
}
