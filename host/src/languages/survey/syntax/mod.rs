//! Parses a stranger's script with tree-sitter, on fuel in proportion to its length. No clock is involved, so the
//! same script always gets the same answer.

mod allocations;

use std::cell::Cell;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// The lexer gets the text in pieces, so that going back over it is counted.
const PIECE_BYTES: usize = 256;
/// How often tree-sitter reports its progress.
const STEPS_PER_REPORT: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Grammar {
    Bash,
    JavaScript,
    TypeScript,
    Tsx,
}

/// What a parse has used, or may use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fuel {
    steps: u64,
    lexed_bytes: u64,
    allocated_bytes: u64,
    /// An error at the end of the text makes the parser copy its stack for each reading that is still open on it, all
    /// in one step that cannot be stopped. It also frees those readings by recursion.
    stack_entries: usize,
}

impl Fuel {
    /// For each byte, public skills' scripts take up to 2 steps, 2 lexed bytes and 100 allocated bytes.
    fn allowed_for(length: u64) -> Self {
        Self {
            steps: 1000 + 6 * length,
            lexed_bytes: (16 << 10) + 32 * length,
            allocated_bytes: ((512 << 10) + 512 * length).min(128 << 20),
            stack_entries: 4096,
        }
    }

    fn exceeds(&self, allowed: &Self) -> bool {
        self.steps > allowed.steps
            || self.lexed_bytes > allowed.lexed_bytes
            || self.allocated_bytes > allowed.allocated_bytes
            || self.stack_entries > allowed.stack_entries
    }

    /// As one number, in which a unit takes about as long as allocating a byte.
    pub fn total(&self) -> u64 {
        64 * self.steps + 4 * self.lexed_bytes + self.allocated_bytes
    }
}

/// The tree, unless the fuel ran out, and the fuel that was used. A tree may hold errors.
pub(crate) fn parse(grammar: Grammar, source: &str) -> (Option<Tree>, Fuel) {
    let watch = allocations::Watch::start();
    let language = match grammar {
        Grammar::Bash => tree_sitter_bash::LANGUAGE,
        Grammar::JavaScript => tree_sitter_javascript::LANGUAGE,
        Grammar::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Grammar::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
    };
    let mut parser = Parser::new();
    parser.set_language(&language.into()).expect("the grammars are of a version that tree-sitter reads");

    let allowed = Fuel::allowed_for(source.len() as u64);
    let (steps, lexed_bytes) = (Cell::new(0), Cell::new(0));
    let used = || Fuel {
        steps: steps.get(),
        lexed_bytes: lexed_bytes.get(),
        allocated_bytes: watch.allocated_bytes(),
        stack_entries: watch.highest_stack(),
    };
    let mut read = |offset: usize, _| {
        // Nothing stops the lexer within a token but the end of the text.
        if offset >= source.len() || lexed_bytes.get() > allowed.lexed_bytes {
            return &[][..];
        }
        let piece = &source.as_bytes()[offset..source.ceil_char_boundary(offset + PIECE_BYTES)];
        lexed_bytes.set(lexed_bytes.get() + piece.len() as u64);
        piece
    };
    let mut progress = |_: &ParseState| {
        steps.set(steps.get() + STEPS_PER_REPORT);
        if used().exceeds(&allowed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    (tree.filter(|_| !used().exceeds(&allowed)), used())
}

/// Visits every node in order, without recursion. What `visit` returns for a node, it is given for that node's children.
pub(crate) fn walk<'t, T: Copy>(tree: &'t Tree, outermost: T, mut visit: impl FnMut(Node<'t>, T) -> T) {
    let mut cursor = tree.walk();
    let (mut around, mut above) = (outermost, Vec::new());
    loop {
        let within = visit(cursor.node(), around);
        if cursor.goto_first_child() {
            above.push(std::mem::replace(&mut around, within));
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(outer) = above.pop() else { return };
            cursor.goto_parent();
            around = outer;
        }
    }
}

/// Whether `node` is an error that spans lines, and so may hide any amount of code.
pub(crate) fn is_lost(node: Node<'_>) -> bool {
    node.is_error() && node.start_position().row < node.end_position().row
}

/// A node's children, without comments.
pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

pub(crate) fn text<'a>(node: Node<'_>, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_scripts_use_fuel_in_proportion_to_their_length() {
        let javascript = ["/*{", "`${", "!}", "[", "a=>", "(a,", "'", "<a>", "=[a"];
        let bash = ["$(", "if .|.", "[}|", "'|", "a<<a ", "${", "\"", "a=(", "case x in "];
        for (grammar, pieces) in
            [(Grammar::JavaScript, javascript), (Grammar::TypeScript, javascript), (Grammar::Bash, bash)]
        {
            for piece in pieces {
                for length in [16_000, 64_000] {
                    let (_, used) = parse(grammar, &piece.repeat(length / piece.len()));
                    let allowed = Fuel::allowed_for(length as u64);
                    assert!(used.total() < 4 * allowed.total(), "{grammar:?} {piece} {used:?}");
                }
            }
        }
    }

    #[test]
    fn each_kind_of_fuel_stops_a_parse() {
        for (grammar, piece) in [(Grammar::JavaScript, "/*{"), (Grammar::JavaScript, "!}"), (Grammar::Bash, "if .|.")] {
            assert!(parse(grammar, &piece.repeat(5_000)).0.is_none(), "{piece}");
        }
    }

    #[test]
    fn the_stack_is_measured_by_nesting_and_not_by_length() {
        let height = |source: String| parse(Grammar::JavaScript, &source).1.stack_entries;
        assert!((1000..1100).contains(&height("[".repeat(1000) + &"]".repeat(1000))));
        assert!(height("f([1, 2]);\n".repeat(10_000)) < 100);
    }

    #[test]
    fn a_deep_tree_is_walked_on_a_small_stack() {
        let deepest = || {
            let tree = parse(Grammar::JavaScript, &("a + ".repeat(50_000) + "a")).0.unwrap();
            let mut deepest = 0;
            walk(&tree, 0, |_, depth| {
                deepest = deepest.max(depth);
                depth + 1
            });
            deepest
        };
        assert!(std::thread::Builder::new().stack_size(256 << 10).spawn(deepest).unwrap().join().unwrap() > 50_000);
    }
}
