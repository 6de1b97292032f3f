//! Functions over every kind of WIT value.

use std::sync::atomic::{AtomicU32, Ordering};

use exports::test::types::counting;

wasm_skill_sdk::skill!(Types);

#[wasm_skill_sdk::functions]
impl Guest for Types {
    fn echo(sample: Sample) -> Sample {
        sample
    }

    fn describe(text: String, loud: bool, page_sizes: Vec<Paper>, data: Option<Vec<u8>>) -> String {
        format!("{text} {loud} {page_sizes:?} {data:?}")
    }

    fn divide(a: i32, b: i32) -> Result<i32, String> {
        a.checked_div(b).ok_or_else(|| format!("cannot divide {a} by {b}"))
    }

    fn count() -> u32 {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        CALLS.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn save(path: String, text: String) -> Result<(), String> {
        println!("saving {path}");
        std::fs::write(path, text).map_err(|error| error.to_string())
    }
}

impl counting::Guest for Types {
    type Counter = Self;

    fn add(a: u64, b: u64) -> u64 {
        a.wrapping_add(b)
    }
}

impl counting::GuestCounter for Types {
    fn new() -> Self {
        Self
    }
}
