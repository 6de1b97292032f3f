//! Which commands a shell script calls, found without running it.
//!
//! This only informs `doctor` and the model. It knows enough of the grammar to tell a command from other words.

use std::collections::BTreeSet;

/// Brackets that nest deeper are read as if they did not, which bounds the stack.
const MAX_NESTING: usize = 64;

/// After these words comes a command.
const LEADERS: &str = "! { if then elif else while until do time coproc builtin command exec env nohup sudo xargs";

/// The commands that `script` calls by a literal name, without its own functions and those that it first looks for.
pub(super) fn required_commands(script: &str) -> BTreeSet<&str> {
    let mut scan = Scan { rest: script.trim_start_matches('\u{feff}'), ..Scan::default() };
    while !scan.rest.is_empty() {
        scan.list();
    }
    &scan.called - &scan.excused
}

/// What the next word is.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Command,
    Argument,
    /// The name after `function` or `command -v`.
    Excused,
    /// Between `case` and `in`.
    Subject,
    Pattern,
    /// Inside `[[ ]]`.
    Test,
    /// Inside `name=( )`.
    Element,
}

#[derive(Default)]
struct Scan<'a> {
    rest: &'a str,
    called: BTreeSet<&'a str>,
    excused: BTreeSet<&'a str>,
    /// What ends each here-document that starts on the next line.
    delimiters: Vec<String>,
    nesting: usize,
}

impl<'a> Scan<'a> {
    /// Reads commands up to an unmatched `)`.
    fn list(&mut self) {
        self.words(Next::Command);
    }

    fn words(&mut self, mut next: Next) {
        if self.nesting == MAX_NESTING {
            return;
        }
        self.nesting += 1;
        while self.skip_blanks() {
            let separated =
                if matches!(next, Next::Pattern | Next::Test | Next::Element) { next } else { Next::Command };
            if self.eat("#") {
                self.rest = self.rest.trim_start_matches(|it| it != '\n');
            } else if self.eat("\n") {
                self.skip_documents();
                next = separated;
            } else if next == Next::Test && self.rest.starts_with(['(', ')', '<', '>']) {
                self.advance();
            } else if self.eat(";;") || self.eat(";&") {
                next = Next::Pattern;
            } else if self.redirection() {
            } else if self.eat(";") || self.eat("&") || self.eat("|") {
                next = separated;
            } else if self.eat(")") {
                if next != Next::Pattern {
                    break;
                }
                next = Next::Command;
            } else if self.rest.starts_with("((") {
                self.skip_brackets('(', ')');
            } else if self.eat("(") {
                if next != Next::Pattern {
                    self.list();
                }
            } else {
                let word = self.word();
                next = self.take(word, next);
            }
        }
        self.nesting -= 1;
    }

    /// Notes `word`, which stands where `next` says, and tells what follows it.
    fn take(&mut self, word: &'a str, next: Next) -> Next {
        let is_name = |text: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || "_-+.".contains(it));
        let is_definition = next == Next::Command && self.rest.trim_start_matches(' ').starts_with("()");
        match (next, word) {
            (Next::Test, "]]") | (Next::Pattern | Next::Command, "esac") => Next::Argument,
            (Next::Subject, "in") => Next::Pattern,
            (Next::Excused, _) if word.starts_with('-') => next,
            (Next::Command | Next::Excused, _) if is_definition || next == Next::Excused => {
                self.excused.insert(word);
                Next::Command
            }
            (Next::Command, "[[") => Next::Test,
            (Next::Command, "case") => Next::Subject,
            (Next::Command, "function" | "which" | "type" | "hash") => Next::Excused,
            (Next::Command, "command") if self.rest.trim_start().starts_with("-v") => Next::Excused,
            (Next::Command, _) if word.contains('=') || LEADERS.split(' ').any(|it| it == word) => next,
            (Next::Command, _) if self.rest.starts_with(['<', '>']) && word.parse::<u8>().is_ok() => next,
            (Next::Command, _) => {
                if is_name(word) && word.starts_with(|it: char| it.is_ascii_alphabetic()) {
                    self.called.insert(word);
                }
                Next::Argument
            }
            _ => next,
        }
    }

    fn redirection(&mut self) -> bool {
        let operators = ["<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", "<", ">"];
        let Some(operator) = operators.into_iter().find(|operator| self.eat(operator)) else { return false };
        if self.eat("(") {
            self.list();
        } else if self.skip_blanks() {
            let target = self.word();
            if matches!(operator, "<<" | "<<-") {
                self.delimiters.push(target.replace(['\'', '"', '\\'], ""));
            }
        }
        true
    }

    fn word(&mut self) -> &'a str {
        let start = self.rest;
        let mut quoted = false;
        while !self.rest.is_empty() && (quoted || !self.rest.starts_with(|it| " \t\r\n;&|<>()".contains(it))) {
            if self.rest.starts_with("$((") {
                self.skip_brackets('(', ')');
            } else if self.rest.starts_with("${") {
                self.skip_brackets('{', '}');
            } else if self.eat("$(") {
                self.list();
            } else if !quoted && self.eat("=(") {
                self.words(Next::Element);
            } else if !quoted && self.eat("$'") {
                while self.advance().is_some_and(|it| it != '\'' && (it != '\\' || self.advance().is_some())) {}
            } else {
                match self.advance() {
                    Some('\\') => drop(self.advance()),
                    Some('"') => quoted = !quoted,
                    Some('\'') if !quoted => self.rest = self.rest.split_once('\'').map_or("", |(_, rest)| rest),
                    Some('`') => {
                        let (inside, after) = self.rest.split_once('`').unwrap_or_default();
                        self.rest = inside;
                        self.list();
                        self.rest = after;
                    }
                    _ => {}
                }
            }
        }
        &start[..start.len() - self.rest.len()]
    }

    fn skip_documents(&mut self) {
        for delimiter in std::mem::take(&mut self.delimiters) {
            while let Some(line) = self.rest.split_inclusive('\n').next() {
                self.rest = &self.rest[line.len()..];
                if line.trim() == delimiter {
                    break;
                }
            }
        }
    }

    fn skip_brackets(&mut self, open: char, close: char) {
        let mut depth = 0_usize;
        while let Some(letter) = self.advance() {
            match letter {
                '\\' => drop(self.advance()),
                _ if letter == open => depth += 1,
                _ if letter == close && depth <= 1 => return,
                _ if letter == close => depth -= 1,
                _ => {}
            }
        }
    }

    /// Whether anything is left.
    fn skip_blanks(&mut self) -> bool {
        while [" ", "\t", "\r", "\\\n", "\\\r\n"].iter().any(|blank| self.eat(blank)) {}
        !self.rest.is_empty()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn advance(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_commands_and_no_other_words() {
        for (script, commands) in [
            ("a x | b && ! c; X=1 d 2>&1 >out &\n2>log e # f", "a b c d e"),
            ("if a; then b; else (c); fi; for x in y z; do d \\\n e; done", "a b c d done fi for"),
            ("a \"$(b ')') x; `c`\" 'y; z' $'\\'; y' ${x:-; y} $((x | y)) <(d)", "a b c d"),
            ("a <<'END' | b\nx\nEND\nc <<< y", "a b c"),
            ("case $x in\n(x|y) a ;;\n z) b\n;; esac; c", "a b c"),
            ("[[ x && (y < z) ]] && a; ((x++)); list=(x\ny $(b))", "a b"),
            ("x() { a; }; function y { b; }; x; y; \"$z\"; ./z", "a b"),
            ("if command -v x >/dev/null 2>&1 || which y; then x; y; sudo a; fi", "a fi"),
            ("\u{feff}#!/bin/sh\r\na \\\r\n x\r\nb\r\n", "a b"),
        ] {
            assert_eq!(Vec::from_iter(required_commands(script)).join(" "), commands, "{script}");
        }
    }

    #[test]
    fn broken_and_deep_scripts_end() {
        for piece in ["$(", "(", ")", "\"", "`", "a=(", "<<", "${", "\\", "case x in ", "<(", "$(`"] {
            let script = format!("first\n{}", piece.repeat(50_000));
            assert!(required_commands(&script).contains("first"), "{piece}");
        }
    }

    #[test]
    fn fuzzed_scripts_give_only_names() {
        let samples = [
            "f() { a \"$(b `c` ${d:-'e'})\" | g; }\ncase $1 in x|y) h;; esac\ncat <<-'E' >o\ni\n\tE\ncommand -v j && j",
            "X=(1 2) k $((1 + 2)) <(l) # m\nif [[ -n $n ]]; then for o in p; do q $'r\\''; done; fi\nfunction s { t; }",
        ];
        crate::fuzz::text(5_000, &samples, |script| {
            assert!(required_commands(script).iter().all(|name| !name.is_empty() && !name.contains([' ', '\n'])));
        });
    }
}
