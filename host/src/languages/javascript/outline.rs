//! What one file of JavaScript or TypeScript spells out, taken from its syntax tree.

use std::collections::BTreeSet;

use tree_sitter::{Node, Tree};
use url::Url;

use super::tables;
use crate::languages::survey::address;
use crate::languages::survey::syntax::{self, children};

const STARTS_PROGRAM: [&str; 6] = ["exec", "execFile", "execFileSync", "execSync", "spawn", "spawnSync"];

#[derive(Default)]
pub(super) struct Outline<'a> {
    source: &'a str,
    /// The modules that it loads at run time, each with whether that is in a `try` block.
    pub imports: BTreeSet<(&'a str, bool)>,
    /// The same for the commands that it passes to functions named like those of `child_process`.
    pub programs: BTreeSet<(&'a str, bool)>,
    pub variables: BTreeSet<&'a str>,
    pub addresses: BTreeSet<Url>,
    pub calls_fetch: bool,
    /// Whether the parser could not follow a part of it.
    pub is_partial: bool,
}

/// Where a node stands.
#[derive(Clone, Copy, Default)]
struct Place {
    is_part_of_try: bool,
    is_guarded: bool,
    is_in_type: bool,
}

impl<'a> Outline<'a> {
    pub fn of(tree: &Tree, source: &'a str) -> Self {
        let mut outline = Self { source, ..Self::default() };
        syntax::walk(tree, Place::default(), |node, place| {
            outline.is_partial |= syntax::is_lost(node);
            let kind = node.kind();
            match kind {
                _ if place.is_in_type => {}
                "import_statement" | "export_statement" | "import_require_clause" => outline.statement(node),
                "call_expression" => _ = outline.call(node, place.is_guarded),
                "member_expression" | "subscript_expression" => outline.variable(node),
                "string" | "template_string" => outline.addresses.extend(outline.quoted(node).and_then(address)),
                _ => {}
            }
            Place {
                is_part_of_try: kind == "try_statement",
                is_guarded: place.is_guarded || (place.is_part_of_try && kind == "statement_block"),
                is_in_type: place.is_in_type
                    || matches!(kind, "type_annotation" | "type_arguments" | "type_alias_declaration" | "type_query"),
            }
        });
        outline
    }

    fn statement(&mut self, statement: Node<'_>) {
        let parts = children(statement);
        if parts.get(1).is_some_and(|part| part.kind() == "type") {
            return;
        }
        for pair in parts.windows(2) {
            if matches!(pair[0].kind(), "import" | "from" | "(") {
                self.imports.extend(self.quoted(pair[1]).map(|specifier| (specifier, false)));
            }
        }
    }

    fn call(&mut self, call: Node<'_>, is_guarded: bool) -> Option<()> {
        let parts = children(call);
        let (mut function, arguments) = (*parts.first()?, *parts.last()?);
        let is_method = function.kind() == "member_expression";
        if is_method {
            function = children(function).pop()?;
        }
        let name = syntax::text(function, self.source);
        self.calls_fetch |= name == "fetch";
        let mut argument = *children(arguments).get(1).filter(|_| arguments.kind() == "arguments")?;
        match name {
            "require" | "import" if children(argument).iter().all(|part| part.kind() != "template_substitution") => {
                self.imports.insert((self.quoted(argument)?, is_guarded));
            }
            // Regular expressions and databases have an `exec` too.
            "exec" if is_method => {}
            _ if STARTS_PROGRAM.contains(&name) => {
                while argument.kind() == "binary_expression" {
                    argument = *children(argument).first()?;
                }
                self.programs.insert((program(self.quoted(argument)?)?, is_guarded));
            }
            _ => {}
        }
        Some(())
    }

    fn variable(&mut self, access: Node<'_>) {
        if let [object, _, key, ..] = children(access)[..]
            && syntax::text(object, self.source) == "process.env"
        {
            let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let property = (key.kind() == "property_identifier").then(|| syntax::text(key, self.source));
            self.variables.extend(property.or(self.quoted(key)).filter(is_name));
        }
    }

    /// What stands between the quotes, if `node` is a string.
    fn quoted(&self, node: Node<'_>) -> Option<&'a str> {
        let text = syntax::text(node, self.source);
        matches!(node.kind(), "string" | "template_string").then(|| text.get(1..text.len().checked_sub(1)?))?
    }
}

/// The command that a command line starts with.
fn program(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_+".contains(c));
    let name = &line[..line.len() - rest.len()];
    let is_name = name.starts_with(char::is_alphabetic) && (rest.is_empty() || rest.starts_with(' '));
    (is_name && !tables::lists("cd command exit export for if set source type", name)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::survey::syntax::Grammar;

    fn outline(source: &str) -> Option<Outline<'_>> {
        Some(Outline::of(&syntax::parse(Grammar::TypeScript, source).0?, source))
    }

    #[test]
    fn imports_are_told_from_other_text() {
        let source = r#"
            import a, { b } from "a"; import 'b'; export * from "c"; import type { T } from "types";
            // require("comment")
            const quote = /["]/, text = `require("template") ${require("d")}`; myrequire("x"); Array.from("letters");
            import e = require("e"); export default "text"; let t: typeof import("types"); require("./" + computed);
            try { if (a) { require("f") } } catch { await import("g") }"#;
        let expected = ["a", "b", "c", "d", "e", "f", "g"].map(|name| (name, name == "f"));
        assert_eq!(outline(source).unwrap().imports, expected.into());
    }

    #[test]
    fn programs_variables_and_addresses_are_found_in_code_only() {
        let source = "cp.execSync('a ' + x); spawn(`b ${y}`); /x/.exec('c'); // fetch(process.env.NO)
            process.env.ONE; process.env['TWO']; process.env[three]; `https://a.test/${x}`; `https://b.${x}`";
        let outline = outline(source).unwrap();
        assert_eq!(outline.programs, [("a", false), ("b", false)].into());
        assert_eq!(outline.variables, ["ONE", "TWO"].into());
        assert_eq!(Vec::from_iter(outline.addresses.iter().map(Url::as_str)), ["https://a.test/"]);
        assert!(!outline.calls_fetch);
    }

    #[test]
    fn fuzzed_sources_have_no_more_imports_than_quotes() {
        let samples =
            ["import a, { b } from 'c'; /* 'd' */ require(\"e\\\"\") // f\nx = /['/]/g.test(`g${h(`i`)}`) / 2"];
        crate::fuzz::text(2_000, &samples, |source| {
            let imports = outline(source).map_or(0, |outline| outline.imports.len());
            assert!(imports <= source.matches(['\'', '"', '`']).count());
        });
    }
}
