//! The probe on the SDK, with steps for the host's own imports.

use guest_probe::Step;
use wasm_skill_sdk::modes;
use wasm_skill_sdk::process::Command;

#[wasm_skill_sdk::main]
fn main() -> std::process::ExitCode {
    guest_probe::run(step)
}

fn step(words: &[&str]) -> Step {
    let myself = || Command::new(std::env::args().next().unwrap_or_default());
    let status = match *words {
        ["chmod", mode, path] => modes::set(path, u32::from_str_radix(mode, 8)?).map(|()| 0)?,
        ["child", ref steps @ ..] => myself().args(steps).status()?,
        ["nest", "0"] => 0,
        ["nest", depth] => myself().arg("nest").arg((depth.parse::<u32>()? - 1).to_string()).status()?,
        ["holding", mib, ref steps @ ..] => {
            let _held = std::hint::black_box(vec![1_u8; mib.parse::<usize>()? << 20]);
            return step(steps);
        }
        _ => return guest_probe::step(words),
    };
    if status == 0 { Ok(()) } else { Err(format!("the child exited with {status}").into()) }
}
