//! The probe as any stranger's program: plain WASI, preview 1 or 2, with no idea of its working directory.

fn main() -> std::process::ExitCode {
    guest_probe::run(guest_probe::step)
}
