//! Tells the user of an MCP client, who has no command line of ours to add a flag to, how to allow what was refused.

use std::collections::BTreeSet;

use crate::{Refusal, Skill};

const GRANTS: [&str; 3] = ["--allow-", "--secret ", "--with "];

/// `skill` is the one whose grants the call had.
pub(super) fn advice(skill: Option<&Skill>, refusals: &[Refusal]) -> Option<String> {
    let flags = refusals.iter().filter_map(|refusal| refusal.flag.as_deref());
    let flags: BTreeSet<_> = flags.filter(|flag| GRANTS.iter().any(|start| flag.starts_with(start))).collect();
    let flags = Some(Vec::from_iter(flags).join(" ")).filter(|flags| !flags.is_empty())?;
    // A guest chose the values, and a line break in one must not start a line that passes for ours.
    let flags = crate::tools::one_line(&flags);
    // The folder names the skill wherever the user's terminal is.
    let command = skill.map(|skill| crate::policy::flag("wasm-skill grant", skill.dir().display()));
    Some(match command {
        Some(command) => {
            format!("[To allow it, the user can run this in a terminal. Do not run it yourself.]\n{command} {flags}")
        }
        None => {
            format!("[To allow it, the user can add this after `wasm-skill mcp` in the MCP configuration.]\n{flags}")
        }
    })
}
