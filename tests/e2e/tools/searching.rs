use serde_json::json;
use wasm_skill::Tools;

use super::{fails, ok};
use crate::support::World;

#[tokio::test]
async fn glob_gives_paths_that_other_tools_take() {
    let world = World::new();
    for file in ["a.md", "docs/b.md", "docs/deep/c.md", "docs/d.txt"] {
        world.write(&format!("work/{file}"), "");
    }
    let tools = Tools::new(world.session());
    for (pattern, path, expected) in [
        ("*.md", None, "a.md\ndocs/b.md\ndocs/deep/c.md"),
        ("./*.md", None, "a.md"),
        ("docs/*.{md,txt}", Some("."), "docs/b.md\ndocs/d.txt"),
        ("*/*.md", None, "docs/b.md"),
        ("**/c.md", Some("docs/"), "docs/deep/c.md"),
        ("*.pdf", None, "[No matches.]"),
        (&world.at("work/*.md"), None, &world.at("work/a.md")),
    ] {
        assert_eq!(ok(&tools, "glob", json!({"pattern": pattern, "path": path})).await, expected, "{pattern}");
    }
    fails(&tools, "glob", json!({"pattern": "{a"}), "bad glob pattern").await;
    fails(&tools, "glob", json!({"pattern": "nope/*"}), "no such file or folder").await;
}

#[tokio::test]
async fn grep_says_what_it_did_not_search() {
    let world = World::new();
    world.write("work/a.md", "one\r\nNeedle\r\n").write("work/b.txt", "needle").write("work/c.bin", "needle\0");
    world.write("work/node_modules/d.js", "needle").write("work/target/CACHEDIR.TAG", "needle");
    let tools = Tools::new(world.session());
    let all =
        "b.txt:1:needle\n[Not searched, binary: c.bin]\n[Not searched, unless given as `path`: node_modules, target]";
    assert_eq!(ok(&tools, "grep", json!({"pattern": "needle"})).await, all);
    let some = ok(&tools, "grep", json!({"pattern": "^needle$", "glob": "./*.md", "ignore_case": true})).await;
    assert_eq!(some, "a.md:2:Needle");
    for path in ["node_modules", "node_modules/d.js"] {
        assert_eq!(ok(&tools, "grep", json!({"pattern": "needle", "path": path})).await, "node_modules/d.js:1:needle");
    }
    fails(&tools, "grep", json!({"pattern": "("}), "unclosed group").await;
}

#[cfg(unix)]
#[tokio::test]
async fn long_lines_many_matches_and_link_loops_stay_bounded() {
    let world = World::new();
    world.write("work/long", format!("{0}needle{0}", "汉".repeat(100_000))).write("work/many", "hay\n".repeat(9_000));
    std::os::unix::fs::symlink(".", world.path("work/loop")).unwrap();
    let tools = Tools::new(world.session());
    let long = ok(&tools, "grep", json!({"pattern": "needle"})).await;
    assert!(long.len() < 600 && long.starts_with("long:1:…汉") && long.matches("汉needle汉").count() == 1, "{long}");
    let many = ok(&tools, "grep", json!({"pattern": "hay", "path": "many"})).await;
    assert!(many.len() < 31_000 && many.ends_with("many:5000:hay\n[Stopped at 5000 results. Narrow the search.]"));
}
