//! Tells the user of an MCP client, who has no command line of ours to add a flag to, how to allow what was refused.

use crate::policy::{flags, grant_command, needs_of};
use crate::{Refusal, Skill};

/// `skill` is the one whose grants the call had.
pub(super) fn advice(skill: Option<&Skill>, refusals: &[Refusal]) -> Option<String> {
    // A guest chose the values, and a line break in one must not start a line that passes for ours.
    let flags = crate::tools::one_line(&flags(&needs_of(refusals))?);
    Some(match skill.map(|skill| grant_command(skill.dir(), &flags)) {
        Some(command) => {
            format!("[To allow it, the user can run this in a terminal. Do not run it yourself.]\n{command}")
        }
        None => {
            format!("[To allow it, the user can add this after `wasm-skill mcp` in the MCP configuration.]\n{flags}")
        }
    })
}
