use wasm_skill_sdk::{Context, Result};

// Defines `Skill`, and the types and the `Guest` trait of wit/world.wit.
wasm_skill_sdk::skill!(Skill);

#[wasm_skill_sdk::functions]
impl Guest for Skill {
    fn count(path: String) -> Result<Counts> {
        let text = std::fs::read_to_string(&path).context(format!("cannot read {path}"))?;
        Ok(count_text(&text))
    }
}

fn count_text(text: &str) -> Counts {
    let lines = text.lines().count() as u64;
    let words = text.split_whitespace().count() as u64;
    Counts { lines, words }
}

#[test]
fn blank_lines_hold_no_words() {
    let counts = count_text("one\n\n  two  \n");
    assert_eq!((counts.lines, counts.words), (3, 2));
}
