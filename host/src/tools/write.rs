//! `write`: a whole file.

use super::files::expand;
use super::spec::{Arguments, Kind, Spec, required};
use super::{Answer, State};

pub(super) const SPEC: Spec = Spec {
    name: "write",
    description: "Creates or overwrites a text file, and any missing folders above it.",
    read_only: false,
    params: &[required("path", Kind::Text, "The file."), required("content", Kind::Text, "Its whole new text.")],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let turn = state.writing.clone().lock_owned().await;
    state
        .with_files(SPEC.name, arguments.clone(), move |job| {
            let _turn = turn;
            let (path, content) = (expand(arguments.text("path")), arguments.text("content"));
            let _held = job.hold(content.len())?;
            job.files.write(&path, content.as_bytes()).map_err(|error| error.about("write", &path))?;
            Ok(format!("Wrote {} bytes.", content.len()))
        })
        .await
}
