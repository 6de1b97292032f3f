//! `activate_skill`, and which skills a model may name.

use super::spec::{Arguments, Kind, Spec, optional, required};
use super::{Answer, State, ToolOutput};
use crate::{Error, Skill};

pub(super) const SPEC: Spec = Spec {
    name: "activate_skill",
    description: "Loads a skill's instructions, file list and functions. Call it before doing a task that a skill covers.",
    // It decides whose grants `bash` has, and what the file tools can read.
    read_only: false,
    params: &[
        required("name", Kind::Text, "The skill's name."),
        optional("arguments", Kind::Text, "What the user gave the skill, for its $ARGUMENTS."),
        optional("repeat", Kind::Switch, "Send the instructions again, if you no longer have them."),
    ],
};

/// A skill that has been activated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ActiveSkill {
    /// The skill.
    pub skill: Skill,
    /// What the model was given.
    pub text: String,
    /// What it has in the place of `$ARGUMENTS`.
    pub arguments: String,
}

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let given = arguments.optional_text("arguments").unwrap_or_default();
    state.activate(state.skill(arguments.text("name"))?, given, arguments.switch("repeat")).await
}

impl State {
    /// The text is never cut: half of a skill's instructions would be followed as if they were all.
    pub(super) async fn activate(&self, skill: Skill, arguments: &str, repeat: bool) -> Answer {
        let text = self.session.activate_with(&skill, arguments).await?.text().to_owned();
        let mut active = self.active.lock();
        let earlier =
            active.iter().position(|known| known.skill.dir() == skill.dir()).map(|index| active.remove(index));
        let answer = match earlier {
            Some(earlier) if earlier.text == text && !repeat => format!(
                "{} is already active: follow the instructions that you were given. If you no longer have them, pass \
                 repeat=true.",
                skill.name()
            ),
            _ => text.clone(),
        };
        active.push(ActiveSkill { skill, text, arguments: arguments.into() });
        Ok(ToolOutput::ok(answer))
    }

    /// The skill that a model means. It can name neither a folder, which it could have written itself, nor a skill
    /// that is kept for the user, until the user has activated it.
    pub(super) fn skill(&self, name: &str) -> Result<Skill, Error> {
        let catalog = self.session.catalog();
        let active = self.session.active_skills().into_iter().rfind(|skill| skill.name() == name);
        active.or_else(|| catalog.get(name).filter(|skill| skill.model_invocable()).cloned()).ok_or_else(|| {
            let hint = match &catalog.similar_names(name)[..] {
                [] if catalog.over_budget() => "find one with `search_skills`".to_owned(),
                [] => "use a name from <available_skills>".to_owned(),
                names => format!("did you mean {}?", names.join(" or ")),
            };
            Error::NotFound(format!("there is no skill called {name:?}; {hint}"))
        })
    }
}
