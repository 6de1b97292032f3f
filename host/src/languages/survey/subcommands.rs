//! Uses of the sandbox's package managers that they lack.

use super::What;

/// Each command, with the subcommands that only the real one has. Any other word may name a project's script.
const LACKING: [(&str, &str); 3] = [
    (
        "npm pnpm yarn bun",
        "audit build create init link login ls list outdated pack publish remove uninstall update view",
    ),
    ("uv", "build export init lock publish python remove sync tree"),
    ("pip pip3", "download uninstall wheel"),
];

/// What a command line that starts with `words` wants and cannot have.
pub(crate) fn lacking_subcommand(words: &[&str]) -> Option<What> {
    let (command, rest) = words.split_first()?;
    let action = *rest.iter().find(|word| !word.starts_with('-'))?;
    let lists = |list: &str, word: &str| list.split(' ').any(|entry| entry == word);
    let is_script = action == "build" && matches!(*command, "pnpm" | "yarn");
    let is_lacking = LACKING.iter().any(|(commands, actions)| lists(commands, command) && lists(actions, action));
    (is_lacking && !is_script).then(|| What::Missing {
        name: format!("{command} {action}"),
        cause: format!("the sandbox's {command} has no `{action}`; for your own, pass --with host:{command}"),
    })
}
