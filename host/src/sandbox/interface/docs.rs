//! Doc comments from WIT source, by the name of what they describe.
//!
//! This scans where `wit-parser` would parse, because that crate drops the docs of parameters, needs the whole
//! package, and panics on `/**/`. Types never come from here, so source that is stale or broken only loses docs.

use std::collections::HashMap;

/// Source past this is not read.
pub(super) const MAX_SOURCE_BYTES: usize = 1 << 20;
/// Paths past this are not kept, which keeps the work linear.
const MAX_PATH_BYTES: usize = 512;
/// The scope under which every type is also filed, since `use` brings types from other interfaces.
const ANY_SCOPE: &str = "*";
const TYPE_KEYWORDS: [&str; 4] = ["record", "variant", "enum", "flags"];
const OTHER_KEYWORDS: [&str; 7] = ["export", "import", "interface", "package", "resource", "type", "world"];

/// Keys are paths such as `/interface/function/parameter`. Worlds and packages add nothing to a path.
#[derive(Debug, Default)]
pub(super) struct Docs(HashMap<String, String>);

/// The declaration being read.
#[derive(Default)]
struct Item<'a> {
    keyword: &'a str,
    named: bool,
    /// Where it is filed, and so where its members will be.
    paths: Vec<String>,
}

impl Docs {
    pub fn scan(source: &str) -> Self {
        let mut rest = &source[..source.floor_char_boundary(MAX_SOURCE_BYTES)];
        let mut docs = Self::default();
        let root = [String::new()];
        let mut open: Vec<Item> = Vec::new();
        let mut item = Item::default();
        let mut comment = Vec::new();
        while let Some(token) = next_token(&mut rest) {
            match token {
                "{" | "(" | "<" if open.len() > 256 => break,
                "<" => open.extend([std::mem::take(&mut item), Item::default()]),
                "{" | "(" => open.push(std::mem::take(&mut item)),
                ">" => item = open.pop().and(open.pop()).unwrap_or_default(),
                ")" => item = open.pop().unwrap_or_default(),
                "}" | ";" | "," => {
                    open.truncate(open.len().saturating_sub(usize::from(token == "}")));
                    item = Item::default();
                    comment.clear();
                }
                // An attribute, such as `@since(version = 1.0.0)`, stands between a comment and its item.
                "@" if !item.named => rest = rest.split_once(')').map_or("", |(_, after)| after),
                _ if item.named => {}
                _ if token.starts_with('/') => comment.extend(doc_lines(token)),
                _ if TYPE_KEYWORDS.contains(&token) || OTHER_KEYWORDS.contains(&token) => item.keyword = token,
                _ if token.starts_with(is_word) => {
                    let parents = open.last().map_or(&root[..], |parent| &parent.paths);
                    item.named = true;
                    item.paths = paths(parents, item.keyword, token.trim_start_matches('%'));
                    let text =
                        std::mem::take(&mut comment).join("\n").replace(|c: char| c.is_control() && c != '\n', " ");
                    for path in &item.paths {
                        docs.0.entry(path.clone()).or_insert_with(|| text.trim().to_owned());
                    }
                }
                _ => {}
            }
        }
        docs
    }

    /// The docs of a function or its parameter. `scope` is its interface, or empty for the world.
    pub fn of_function(&self, scope: &str, path: &[&str]) -> &str {
        self.get(scope, path).unwrap_or_default()
    }

    /// The docs of a type or its member.
    pub fn of_type(&self, scope: &str, path: &[&str]) -> &str {
        self.get(scope, path).or_else(|| self.get(ANY_SCOPE, path)).unwrap_or_default()
    }

    fn get(&self, scope: &str, path: &[&str]) -> Option<&str> {
        let separator = if scope.is_empty() { "" } else { "/" };
        self.0.get(&format!("{separator}{scope}/{}", path.join("/"))).map(String::as_str)
    }
}

fn paths(parents: &[String], keyword: &str, name: &str) -> Vec<String> {
    match keyword {
        "import" => return Vec::new(),
        "world" | "package" => return vec![String::new()],
        _ => {}
    }
    let any = TYPE_KEYWORDS.contains(&keyword).then(|| format!("/{ANY_SCOPE}"));
    let paths = parents.iter().chain(&any).map(|parent| format!("{parent}/{name}"));
    paths.filter(|path| path.len() <= MAX_PATH_BYTES).take(2).collect()
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '%'
}

/// Takes a comment, a word, an arrow or one other character.
fn next_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let text = rest.trim_start();
    let first = text.chars().next()?;
    let length = if text.starts_with("//") {
        text.find('\n')
    } else if let Some(body) = text.strip_prefix("/*") {
        body.find("*/").map(|end| end + 4)
    } else if text.starts_with("->") {
        Some(2)
    } else if is_word(first) {
        text.find(|c| !is_word(c))
    } else {
        Some(first.len_utf8())
    };
    let (token, after) = text.split_at(length.unwrap_or(text.len()));
    *rest = after;
    Some(token)
}

/// The text of a `///` or `/** */` comment. Other comments are for the source's readers.
fn doc_lines(comment: &str) -> Vec<&str> {
    if let Some(line) = comment.strip_prefix("///") {
        return vec![line.strip_prefix(' ').unwrap_or(line).trim_end()];
    }
    let block = comment.strip_prefix("/**").and_then(|block| block.strip_suffix("*/")).unwrap_or_default();
    block.lines().map(|line| line.trim().trim_start_matches('*').trim_start()).collect()
}
