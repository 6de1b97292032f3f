//! `bash`: a command in the sandbox's shell.

use super::spec::{Arguments, Kind, Spec, optional, required};
use super::{Answer, State, report};
use crate::Io;

pub(super) const SPEC: Spec = Spec {
    name: "bash",
    description: "Runs a command in a sandboxed bash that has the usual text tools and Python, and runs a skill's \
                  scripts. Each call starts afresh in the workspace, with empty stdin. The host's programs are absent \
                  unless the user allowed them.",
    read_only: false,
    params: &[
        required("command", Kind::Text, "The command."),
        optional(
            "skill",
            Kind::Text,
            "The skill whose scripts and permissions to use. Default: the one activated last.",
        ),
    ],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let skill = match arguments.optional_text("skill") {
        Some(name) => Some(state.skill(name)?),
        None => state.session.active_skills().pop(),
    };
    let outcome = state.session.shell(skill.as_ref(), arguments.text("command"), Io::capture()).await?;
    Ok(report::outcome(state, outcome).await)
}
