//! Uses the standard interfaces as other hosts' components do.

use wasi::config::store as config;
use wasi::keyvalue0_2_0_draft::{atomics, batch, store};
use wasi::keyvalue0_2_0_draft2::atomics::{self as atomics2, Cas, CasError};
use wasi::keyvalue0_2_0_draft2::store as store2;
use wasi::logging::logging::{Level, log};
use wasm_skill_sdk::{Context, Result};

wasm_skill_sdk::skill!(Standard);

#[wasm_skill_sdk::functions]
impl Guest for Standard {
    fn setting(key: String) -> Result<String> {
        log(Level::Critical, "setting", &key);
        config::get(&key)?.context("it is not set")
    }

    fn settings() -> Vec<(String, String)> {
        config::get_all().unwrap()
    }

    fn put(bucket: String, key: String, value: Option<String>) -> Result<()> {
        let bucket = store::open(&bucket)?;
        Ok(value.map_or_else(|| bucket.delete(&key), |value| bucket.set(&key, value.as_bytes()))?)
    }

    fn get(bucket: String, key: String) -> Result<Option<String>> {
        let bucket = store2::open(&bucket)?;
        let value = bucket.get(&key)?;
        assert_eq!(bucket.exists(&key)?, value.is_some());
        Ok(value.map(String::from_utf8).transpose()?)
    }

    fn fill(count: u32, size: u32) -> Result<(u32, u32)> {
        let (first, second) = (store::open("")?, store2::open("")?);
        let pairs: Vec<_> = (0..=count).map(|number| (number.to_string(), vec![7; size as usize])).collect();
        batch::set_many(&first, &pairs)?;
        batch::delete_many(&first, &["0".into()])?;
        assert_eq!(batch::get_many(&first, &["0".into(), "1".into()])?, [None, Some(pairs[1].clone())]);
        let pages = std::iter::successors(first.list_keys(None).ok(), |page| first.list_keys(Some(page.cursor?)).ok());
        let next = |page: &store2::KeyResponse| second.list_keys(Some(page.cursor.as_ref()?)).ok();
        let pages2 = std::iter::successors(second.list_keys(None).ok(), next);
        Ok((pages.map(|page| page.keys.len() as u32).sum(), pages2.map(|page| page.keys.len() as u32).sum()))
    }

    fn add(times: u32) -> Result<()> {
        let (first, second) = (store::open("")?, store2::open("")?);
        for _ in 0..times {
            atomics::increment(&first, "n", 1)?;
            atomics2::increment(&second, "n", 1)?;
            let mut cas = Cas::new(&second, "n")?;
            loop {
                let seen: u32 = String::from_utf8(cas.current()?.unwrap_or_default())?.parse()?;
                match atomics2::swap(cas, (seen + 1).to_string().as_bytes()) {
                    Ok(()) => break,
                    Err(CasError::CasFailed(again)) => cas = again,
                    Err(CasError::StoreError(error)) => return Err(error.into()),
                }
            }
        }
        Ok(())
    }
}
