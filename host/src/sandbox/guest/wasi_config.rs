//! `wasi:config`: the variables that were granted, and the placeholders of secrets.

use std::collections::BTreeMap;

use wasmtime::StoreContextMut;
use wasmtime::component::{ComponentType, Linker, Lower};

use super::{Guest, Occupant};
use crate::policy::{Need, Refusal};

/// The drafts differ only in their names.
const NAMES: [&str; 4] = [
    "wasi:config/runtime@0.2.0-draft",
    "wasi:config/store@0.2.0-draft",
    "wasi:config/store@0.2.0-draft-2024-09-27",
    "wasi:config/store@0.2.0-rc.1",
];
const MAX_SHOWN_KEY: usize = 200;

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "reading a setting never fails")]
enum Fault {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub(super) fn add_to_linker(linker: &mut Linker<Occupant>) -> wasmtime::Result<()> {
    for name in NAMES {
        let mut instance = linker.instance(name)?;
        instance.func_wrap("get", |store: StoreContextMut<Occupant>, (key,): (String,)| {
            Ok((Ok::<_, Fault>(store.data().setting(key)),))
        })?;
        instance.func_wrap("get-all", |store: StoreContextMut<Occupant>, ()| {
            Ok((Ok::<_, Fault>(Vec::from_iter(store.data().settings())),))
        })?;
    }
    Ok(())
}

impl Guest {
    fn settings(&self) -> BTreeMap<String, String> {
        self.call.grants.variables().collect()
    }

    fn setting(&self, key: String) -> Option<String> {
        let value = self.settings().remove(&key);
        if value.is_none() && key.len() <= MAX_SHOWN_KEY {
            // Many settings are optional, so this is told only if the call fails.
            let action = format!("read the setting {key}");
            let refusal =
                Refusal::new(action, "no variable of that name is both granted and set", [Need::HostVariable(key)]);
            self.call.files.ledger.note(&refusal, true);
        }
        value
    }
}
