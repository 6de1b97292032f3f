//! The folders of `host/src` keep the order that `docs/architecture.md` gives them.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn each_folder_uses_only_those_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let page = include_str!("../../docs/architecture.md");
    let table = page.split_once("| Folder | Job |").unwrap().1.split("\n\n").next().unwrap();
    let order: Vec<_> = table.lines().filter_map(|row| row.split('`').nth(1)).collect();

    let (paths, names) = (Regex::new(r"\bcrate::(\{[^;]*|\w+)").unwrap(), Regex::new(r"\w+").unwrap());
    let mut home_of: HashMap<_, _> = order.iter().map(|folder| (*folder, *folder)).collect();
    for exports in include_str!("../../host/src/lib.rs").split("pub use ").skip(1) {
        let (folder, exports) = exports.split_once(';').unwrap().0.split_once("::").unwrap();
        let types = names.find_iter(exports).map(|name| name.as_str()).filter(|it| it.starts_with(char::is_uppercase));
        home_of.extend(types.map(|name| (name, folder)));
    }

    let mut uses = 0;
    for file in walkdir::WalkDir::new(&source).min_depth(2).into_iter().map(|entry| entry.unwrap().into_path()) {
        if file.extension() != Some("rs".as_ref()) {
            continue;
        }
        let folder = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let rank = order.iter().position(|it| folder == *it).unwrap_or_else(|| panic!("the map lacks {folder:?}"));
        let text = fs::read_to_string(&file).unwrap();
        // Docs may point anywhere.
        let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for name in paths.find_iter(&code).flat_map(|path| names.find_iter(path.as_str())) {
            let Some(used) = home_of.get(name.as_str()) else { continue };
            assert!(!order[rank + 1..].contains(used), "{} uses {used}", file.display());
            uses += 1;
        }
    }
    assert!(uses > 100, "only {uses} uses were found");
}
