//! Running the binary on a terminal.

use std::process::Command;

use super::Output;

/// Types `answer` at the first question. All that the terminal showed is in `stdout`.
pub fn on_terminal(answer: &str, inner: &Command) -> Output {
    let mut outer = Command::new("python3");
    outer.args(["-c", include_str!("on_terminal.py"), answer]).arg(inner.get_program()).args(inner.get_args());
    for (name, value) in inner.get_envs().filter(|(name, _)| *name != "HOME") {
        outer.env(name, value.unwrap_or_default());
    }
    outer.current_dir(inner.get_current_dir().unwrap()).output().unwrap().into()
}
