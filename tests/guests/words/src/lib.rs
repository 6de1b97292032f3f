mod count;

wasm_skill_sdk::skill!(Words);

impl Guest for Words {
    fn count(text: String) -> u32 {
        count::words(&text)
    }
}
