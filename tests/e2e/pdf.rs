//! The committed convert-to-pdf skill. Poppler reads what it writes.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Output, World, repository};

fn exec(world: &World, options: &[&str], args: &[&str]) -> Output {
    let mut command = world.bare_command();
    command.arg("--skills").arg(repository().join("skills")).arg("exec").args(options);
    command.args(["convert-to-pdf", "convert"]).args(args).output().unwrap().into()
}

/// Converts to `out.pdf`.
fn convert(world: &World, content: &str, style: Value) -> Output {
    world.write("work/input.json", json!({"content": content, "filename": "out.pdf", "style": style}).to_string());
    exec(world, &[], &["--input", "@input.json"])
}

/// Runs a command line of poppler-utils in the workspace. Any complaint about the file fails the test.
fn poppler(world: &World, line: &str) -> Vec<u8> {
    let (program, args) = line.split_once(' ').unwrap();
    let output = Command::new(program).args(args.split(' ')).current_dir(world.path("work")).output();
    let output = output.expect("these tests need poppler-utils");
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn poppler_text(world: &World, line: &str) -> String {
    String::from_utf8(poppler(world, line)).unwrap()
}

fn text(world: &World) -> String {
    poppler_text(world, "pdftotext -raw out.pdf -").trim().into()
}

#[test]
fn hello_world_becomes_a_pdf() {
    let world = World::new();
    let result = exec(&world, &[], &["--content", "Hello world", "--filename", "out.pdf"]).ok().json();
    assert_eq!(result, json!({"path": world.at("work/out.pdf"), "pages": 1, "warnings": []}));
    assert_eq!(text(&world), "Hello world");
}

#[test]
fn every_supported_script_comes_back_from_embedded_subsets() {
    let world = World::new();
    let content = "“Café” Việt Ωμέγα Привет → ✓\n销售合同，臺灣。王喆\nこんにちは\n안녕\n) Tj \\ <b>A & B</b>";
    for font in ["sans", "serif", "mono"] {
        assert_eq!(convert(&world, content, json!({"font": font})).ok().json()["warnings"], json!([]));
        assert_eq!(text(&world), content);
        let fonts = poppler_text(&world, "pdffonts out.pdf");
        assert!(fonts.to_lowercase().contains(&format!("liberation{font}")), "{fonts}");
        assert!(fonts.lines().skip(2).all(|line| line.contains("yes yes yes")), "{fonts}");
        assert!(world.path("work/out.pdf").metadata().unwrap().len() < 50_000);
    }
}

#[test]
fn the_glyph_drawn_is_the_characters_own() {
    let world = World::new();
    // These are one, two and three horizontal strokes.
    for (content, strokes) in [("一", 1), ("二", 2), ("三", 3)] {
        convert(&world, content, json!({"font-size": 100})).ok();
        let image = poppler(&world, "pdftoppm -gray -r 72 -x 110 -W 1 -H 300 out.pdf");
        let column = &image[image.len() - 300..];
        assert_eq!(column.windows(2).filter(|pair| pair[0] >= 128 && pair[1] < 128).count(), strokes);
    }
}

#[test]
fn long_text_loses_nothing_and_stays_inside_the_margins() {
    let world = World::new();
    let content: String =
        (0..900).map(|n| format!("word{n} 中文，换行。{} ", "w".repeat(n % 300 / 299 * 400))).collect();
    let result = convert(&world, &content, json!({"paper": "letter", "margin-mm": 25.4})).ok().json();
    assert!(result["pages"].as_u64().unwrap() > 2);
    assert_eq!(text(&world).replace(char::is_whitespace, ""), content.replace(' ', ""));

    let boxes = poppler_text(&world, "pdftotext -bbox out.pdf -");
    for (edge, range) in [("xMin", 71.9..540.1), ("xMax", 71.9..540.1), ("yMin", 71.9..720.1), ("yMax", 71.9..720.1)] {
        let marker = format!("{edge}=\"");
        let values: Vec<f64> =
            boxes.split(&marker).skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect();
        assert!(values.len() >= 900);
        assert_eq!(values.iter().find(|value| !range.contains(*value)), None, "{edge}");
    }
}

#[test]
fn style_sets_the_title_the_paper_and_page_numbers() {
    let world = World::new();
    let style = json!({"title": "会议 (draft)", "paper": "legal", "landscape": true, "page-numbers": true});
    assert_eq!(convert(&world, "one\u{c}two", style).ok().json()["pages"], 2);
    assert_eq!(text(&world).replace('\n', "|").replace("|\u{c}", "\u{c}"), "会议 (draft)|one|1 / 2\u{c}two|2 / 2");
    let info = poppler_text(&world, "pdfinfo out.pdf");
    assert!(info.contains("会议 (draft)") && info.contains("1008 x 612 pts"), "{info}");
}

#[test]
fn text_saved_on_another_system_gives_the_same_file() {
    let world = World::new();
    let bytes = |content| {
        convert(&world, content, json!({})).ok();
        std::fs::read(world.path("work/out.pdf")).unwrap()
    };
    assert!(bytes("\u{feff}cafe\u{301}\r\n\r\nend\r\n") == bytes("café\n\nend"));
}

#[test]
fn empty_content_gives_one_blank_page() {
    let world = World::new();
    assert_eq!(convert(&world, "", json!({})).ok().json()["pages"], 1);
    assert_eq!(text(&world), "");
}

#[test]
fn a_character_that_cannot_be_shown_is_marked_and_named() {
    let world = World::new();
    let output = convert(&world, "a🦀b", json!({})).ok().says("U+1F980");
    assert!(output.json()["warnings"][0].as_str().unwrap().contains("'🦀' (U+1F980)"));
    assert_eq!(text(&world), "a\u{fffd}b");
}

#[test]
fn a_bad_request_is_explained_and_leaves_the_old_file() {
    let world = World::new();
    world.write("work/out.pdf", "old");
    convert(&world, "x", json!({"font-size": 0})).exits(1).says("style.font-size is 0: give a number from 4 to 144");
    convert(&world, "x", json!({"paper": "a5", "margin-mm": 100})).exits(1).says("use smaller margins");
    convert(&world, &"x\u{c}".repeat(10_001), json!({})).exits(1).says("more than 10000 pages");
    convert(&world, &"x".repeat((8 << 20) + 1), json!({})).exits(1).says("longer than 8 MiB");
    exec(&world, &[], &["--content", "x", "--filename", "reports/"]).exits(1).says("names no file");
    assert_eq!(world.read("work/out.pdf"), "old");
}

#[test]
fn only_a_pdf_is_ever_replaced() {
    let world = World::new();
    world.write("work/notes.txt", "source");
    exec(&world, &[], &["--content", "x", "--filename", "notes.txt"]).ok();
    exec(&world, &[], &["--content", "x", "--filename", "new/folder/NOTES.PDF"]).ok();
    assert_eq!(world.read("work/notes.txt"), "source");
    assert!(world.has("work/notes.txt.pdf") && world.has("work/new/folder/NOTES.PDF"));
}

#[test]
fn writing_outside_the_workspace_needs_a_grant() {
    let world = World::new();
    let path = world.at("home/out.pdf");
    let args = ["--content", "x", "--filename", &path];
    exec(&world, &["--allow-read", &world.at("home")], &args).exits(1).says(&format!("--allow-write {path}"));
    assert!(!world.has("home/out.pdf"));
    exec(&world, &["--allow-write", &path], &args).ok().never_shows("refused");
    assert!(world.has("home/out.pdf"));
}
