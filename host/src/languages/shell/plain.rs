//! Most commands only start an interpreter on a script. Those are started here, as the shell would start them.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::Error;
use crate::sandbox::{Call, Process};

/// Words in which nothing is expanded, escaped or an operator.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    let piece = r#"[0-9A-Za-z_./:=,+@%-]|'[ -&(-~]*'|"[ #%-\[\]-_a-~]*""#;
    Regex::new(&format!("^(?:python3?|node)(?: +(?:{piece})+)* *$")).expect("the pattern is valid")
});

/// The words of the one command in a call's own `bash -c`, unless the shell has more to do than to split them.
pub(super) fn words(process: &Process) -> Option<Vec<String>> {
    let [shell, option, command] = process.args.as_slice() else { return None };
    let steers_shell = |(name, value): &(String, String)| match name.as_str() {
        "PATH" => value != "/usr/bin:/bin",
        "PWD" => *value != process.cwd,
        _ => name.starts_with("BASH") || name.starts_with("SH"),
    };
    let is_plain = process.depth == 0 && shell == "bash" && option == "-c" && !process.env.iter().any(steers_shell);
    let may_be = command.starts_with("python") || command.starts_with("node");
    (is_plain && may_be && PLAIN.is_match(command)).then(|| shlex::split(command)).flatten()
}

pub(super) async fn run(call: &Arc<Call>, shell: &Process, words: Vec<String>) -> Result<u8, Error> {
    call.budget.clock.start();
    let env = [shell.env.as_slice(), &[("SHLVL".into(), "2".into())]].concat();
    let channels = [0, 1, 2].map(|number| shell.descriptors.get(number));
    let error = match shell.run_child(call, words, env, shell.cwd.clone(), channels).await {
        Err(error) if !matches!(error, Error::Stopped(_)) => error,
        other => return other,
    };
    // The status must not depend on whether stderr is open.
    let _ = shell.descriptors.get(2).write(format!("bash: {error}\n").into());
    Ok(if matches!(error, Error::NotFound(_)) { 127 } else { 126 })
}
