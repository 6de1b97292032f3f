//! `convert-markdown`, read back with poppler.

use std::process::Command;

use serde_json::json;

use crate::support::{Output, World, png, repository};

fn convert(world: &World, content: &str) -> Output {
    world.write("input.json", json!({"content": content, "filename": "out"}).to_string());
    let skill = repository().join("skills/convert-to-pdf");
    world.run(&["exec", skill.to_str().unwrap(), "convert-markdown", "--input", "@../input.json"])
}

fn poppler(world: &World, line: &str) -> String {
    let words = Vec::from_iter(line.split(' '));
    Output::from(Command::new(words[0]).args(&words[1..]).current_dir(world.path("work")).output().unwrap()).ok().stdout
}

#[test]
fn markup_becomes_layout_and_all_of_the_text_stays() {
    let world = World::new();
    world.write("work/a chart.png", png(40, 30));
    let content = "\u{feff}# Title\r\n\r\nSome **bold**, *slanted* and `co*de`, and a Vec<String>.\n\n**注意：**这里是\n中文。\n\n\
                   3. three\n   - inner\n4. four\n\n- [x] done\n\n> quoted\n\n```\n# kept **as is**\n```\n\n\
                   [web](https://example.com/é) [bad](javascript:x) ![alt](a%20chart.png)";
    assert_eq!(convert(&world, content).ok().json()["warnings"], json!([]));
    let text = Vec::from_iter(poppler(&world, "pdftotext -layout out.pdf -").split_whitespace()).join(" ");
    let expected = "Title Some bold, slanted and co*de, and a Vec<String>. 注意：这里是中文。 3. three ◦ inner 4. four ☑ done \
                    quoted # kept **as is** web bad";
    assert_eq!(text, expected);
    let links = poppler(&world, "pdfinfo -url out.pdf");
    assert!(links.contains("https://example.com/%C3%A9") && !links.contains("javascript"), "{links}");
    assert_eq!(poppler(&world, "pdfimages -list out.pdf").lines().count(), 3);
}

#[test]
fn a_long_table_keeps_each_row_and_repeats_its_heading() {
    let world = World::new();
    let rows = String::from_iter((0..300).map(|n| format!("| row{n}x | {} | {n} |\n", "some words ".repeat(n % 20))));
    let pages = &convert(&world, &format!("| Name | Notes | Sum |\n|---|---|--:|\n{rows}")).ok().json()["pages"];
    let text = poppler(&world, "pdftotext -layout out.pdf -");
    assert!(pages.as_u64() > Some(5) && *pages == text.matches("Notes").count(), "{pages}");
    assert!((0..300).all(|n| text.matches(&format!("row{n}x")).count() == 1));
}

#[test]
fn what_writers_mean_is_kept() {
    let world = World::new();
    let content =
        "**By:** us\n**Date**: ✅ ❌\n\n> [!WARNING]\n> hot\n\n<div class=\"page-break\"></div>\n# Two\n$5, $**6**";
    assert_eq!(convert(&world, content).ok().json()["warnings"], json!([]));
    let text = poppler(&world, "pdftotext -raw out.pdf -");
    assert_eq!(text, "By: us\nDate: ✓ ✗\nWarning\nhot\n\u{c}Two\n$5, $6\n\u{c}");
    convert(&world, "<div>Avoid a page-break here</div>").ok();
    assert!(poppler(&world, "pdftotext out.pdf -").contains("Avoid"));
}

#[test]
fn what_cannot_be_shown_is_told() {
    let world = World::new();
    let told = convert(&world, "![Logo](https://example.com/a.png)\n\n<center>x</center>").ok();
    told.shows("only files are shown").shows("HTML is printed");
    convert(&world, "|a|b|\n|-|-|\n|`x|y`|LOST|\n\n$a*b*c$").ok().shows("LOST").shows("formulas are not typeset");
    convert(&world, &format!("{}\n{}", "|a".repeat(200), "|-".repeat(200))).exits(1).says("200 columns");
    for piece in ["> ", "- ", "*a ", "[", "!["] {
        convert(&world, &format!("{}deep", piece.repeat(3000))).ok();
        assert!(poppler(&world, "pdftotext out.pdf -").contains("deep"), "{piece}");
    }
}

#[test]
fn activation_lists_only_what_the_model_may_use() {
    let shown = World::new().run(&["show", repository().join("skills/contract-generator").to_str().unwrap()]).ok();
    let shown = shown.shows("references/clauses.md").shows("scripts/export-pdf.sh").shows("files are not listed");
    shown.never_shows(".rs\n").never_shows(".ttf\n").never_shows("LICENSE").never_shows("Cargo.toml");
}
