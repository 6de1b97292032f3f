//! `call`: a skill's typed function.

use super::spec::{Arguments, Kind, Spec, optional, required};
use super::{Answer, State, ToolOutput, report};
use crate::Error;

pub(super) const SPEC: Spec = Spec {
    name: "call",
    description: "Runs one of a skill's functions. `activate_skill` lists them with their parameters.",
    read_only: false,
    params: &[
        required("skill", Kind::Text, "The skill's name."),
        required("function", Kind::Text, "The function's name."),
        optional("arguments", Kind::Object, "A value for each parameter, by name."),
    ],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let skill = state.skill(arguments.text("skill"))?;
    let function = state.session.function(&skill, arguments.text("function")).await?;
    match state.session.call(&skill, function.name(), arguments.object("arguments")).await {
        Ok(outcome) => Ok(report::outcome(state, outcome).await),
        Err(Error::Argument(error)) => Ok(state.cut(ToolOutput::error(format!("{error}\n{}", function.help()))).await),
        Err(error) => Err(error),
    }
}
