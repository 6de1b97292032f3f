//! Seeded mutation of sample inputs, for the tests of the parsers that we wrote. `tests/load` runs far more rounds.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// Syntax of every language here, and characters that a byte index can split.
const PIECES: &str = "\n|\r\n|\r|\t| |  |\"|'|`|\"\"\"|\\|\\\n|#|$|${|$(|(|)|[|]|{|}|<|>|<<|<!--|&|&#|*|!|:|: |- |---|;|,|.|..|/|//|\
                      /*|*/|=|@|%|0|99999999999999999999|\0|\u{1b}|\u{85}|\u{a0}|é|İ|汉|𝄞|\u{2028}|\u{feff}";

/// `usual`, times `WASM_SKILL_TEST_SCALE`.
pub(crate) fn rounds(usual: u64) -> u64 {
    usual * std::env::var("WASM_SKILL_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Runs `check` on damaged mixtures of `samples`, and names the input on which it panics.
pub(crate) fn text(usual_rounds: u64, samples: &[&str], check: impl Fn(&str)) {
    let pieces: Vec<_> = PIECES.split('|').chain(["|"]).collect();
    let samples: Vec<Vec<char>> = samples.iter().map(|sample| sample.chars().collect()).collect();
    for seed in 0..rounds(usual_rounds) {
        let mut random = Rng::with_seed(seed);
        let mut chars = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..8) {
            let start = random.usize(..=chars.len());
            let end = chars.len().min(start + random.usize(..12));
            match random.u8(..8) {
                0 => chars.truncate(start),
                1 => _ = chars.drain(start..end),
                2 => _ = chars.splice(start..start, chars[start..end].repeat(random.usize(..40))),
                3 => {
                    let other = random.choice(&samples).unwrap();
                    chars.splice(start..end, other.iter().copied().skip(random.usize(..other.len())).take(30));
                }
                _ => _ = chars.splice(start..start, random.choice(&pieces).unwrap().chars()),
            }
        }
        let input = String::from_iter(chars);
        assert!(catch_unwind(AssertUnwindSafe(|| check(&input))).is_ok(), "seed {seed}: {input:?}");
    }
}
