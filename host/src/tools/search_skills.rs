//! `search_skills`, for a catalog too long to show in full.

use super::spec::{Arguments, Kind, Spec, required};
use super::{Answer, State, ToolOutput};
use crate::Skill;

const RESULTS: usize = 10;
const DESCRIPTION_CHARS: usize = 1024;

pub(super) const SPEC: Spec = Spec {
    name: "search_skills",
    description: "Finds the skills whose name or description best matches some words.",
    read_only: true,
    params: &[required("query", Kind::Text, "A few words about the task.")],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let catalog = state.session.catalog().clone();
    let lines = crate::sandbox::blocking(move || {
        Ok(catalog.search(arguments.text("query"), RESULTS).into_iter().map(summary).collect::<String>())
    });
    Ok(ToolOutput::ok(match lines.await? {
        lines if lines.is_empty() => "No skill matches. Try other words, or the same words in English.".to_owned(),
        lines => lines + "Pass a name to `activate_skill`.",
    }))
}

/// Quoting keeps a description on its own line and shows what is invisible in it.
fn summary(skill: &Skill) -> String {
    let description: String = skill.description().chars().take(DESCRIPTION_CHARS).collect();
    format!("- {}: {:?}\n", skill.name(), description.replace('<', "&lt;"))
}
