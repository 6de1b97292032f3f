//! `glob`: files by name.

use super::report::one_line;
use super::spec::{Arguments, Kind, Spec, optional, required};
use super::tree::Selection;
use super::{Answer, State};

pub(super) const SPEC: Spec = Spec {
    name: "glob",
    description: "Finds files by name.",
    read_only: true,
    params: &[
        required("pattern", Kind::Text, "Such as `src/**/*.{js,ts}`. Without a `/` it matches names at any depth."),
        optional("path", Kind::Text, "The folder to search. Default: the workspace."),
    ],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let selection = Selection::new(arguments.optional_text("path"), arguments.text("pattern"))?;
    let search = state.with_files(SPEC.name, arguments.clone(), move |job| {
        selection.walk(job, |path, found| found.push(job, one_line(path)))
    });
    Ok(state.cut(search.await?).await)
}
