//! Compiles the bundled library to bytecode, so that no call has to parse it.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use rquickjs::{CatchResultExt, Context, Module, Runtime, WriteOptions};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=BUNDLED_LIBRARY");
    if env::var("CARGO_CFG_TARGET_FAMILY")? == "wasm" {
        println!("cargo::rustc-link-arg=-zstack-size={}", 4 << 20);
    }
    // Without cargo.sh there is no library, which is enough for lints.
    let mut files = Vec::new();
    if let Ok(folder) = env::var("BUNDLED_LIBRARY") {
        println!("cargo::rerun-if-changed={folder}");
        files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
        files.sort();
    }

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let runtime = Runtime::new()?;
    runtime.set_max_stack_size(0);
    let context = Context::full(&runtime)?;
    let mut table = String::new();
    for file in files {
        let name = file.file_stem().and_then(|name| name.to_str()).ok_or("a module has no name")?;
        let source = fs::read(&file)?;
        let bytecode = context.with(|ctx| {
            let module = Module::declare(ctx.clone(), format!("node:lib/{name}"), source);
            let options = WriteOptions { strip_source: true, ..WriteOptions::default() };
            module.and_then(|module| module.write(options)).catch(&ctx).map_err(|error| error.to_string())
        })?;
        let compiled = out.join(format!("{name}.bytecode"));
        fs::write(&compiled, bytecode)?;
        writeln!(table, "({name:?}, include_bytes!({compiled:?})),")?;
    }
    Ok(fs::write(out.join("library.rs"), format!("&[{table}]"))?)
}
