//! `read`: a page of a file, of a folder's listing or of an output that was cut.

use std::io::ErrorKind;

use bytesize::ByteSize;

use super::files::{Job, expand};
use super::paging::{Pager, Position, page};
use super::report::one_line;
use super::spec::{Arguments, Kind, Spec, optional, required};
use super::text::{self, Fault};
use super::{Answer, State, ToolOutput};
use crate::Error;
use crate::files::{self, path};

pub(super) const SPEC: Spec = Spec {
    name: "read",
    description: "Reads a text file or lists a folder. A long one comes in parts, and each says how to get the next.",
    read_only: true,
    params: &[
        required("path", Kind::Text, "The file or folder."),
        optional("offset", Kind::Count, "The first line, from 1."),
        optional("column", Kind::Count, "The first character of that line, from 1."),
        optional("limit", Kind::Count, "The most lines to read."),
    ],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let from =
        Position { line: arguments.count("offset").unwrap_or(1), column: arguments.count("column").unwrap_or(1) };
    let limit = arguments.count("limit");
    let given = expand(arguments.text("path"));
    let output = state.outputs.lock().get(&given);
    if let Some(output) = output {
        return page(&output.map_err(Error::NotFound)?, from, limit).map_err(Error::Invalid).map(ToolOutput::ok);
    }
    let skills = state.session.active_skills();
    state
        .with_files(SPEC.name, arguments.clone(), move |job| {
            // Instructions say `references/forms.md` and mean their own folder.
            let is_absent = |path: &str| job.files.stat(path, false).is_err_and(|error| error.is(ErrorKind::NotFound));
            let in_skills =
                skills.iter().rev().filter_map(|skill| Some(path::join(&path::from_host(skill.dir()).ok()?, &given)));
            let in_skill = in_skills.take_while(|_| is_absent(&given)).find(|path| job.files.stat(path, true).is_ok());
            let mut pager = Pager::new(from, limit);
            let replaced = content(job, in_skill.as_ref().unwrap_or(&given), &mut pager)?;
            let mut text = pager.finish().map_err(Error::Invalid)?;
            if replaced {
                text += "\n[The file is not valid UTF-8. Its other bytes are shown as \u{fffd}.]";
            }
            text.extend(
                in_skill.map(|path| format!("\n[The workspace has no such file. This is {}.]", one_line(&path))),
            );
            Ok(text)
        })
        .await
}

/// Gives the file or the listing to `pager`, and says whether some bytes had to be replaced.
fn content(job: &Job, path: &str, pager: &mut Pager) -> Result<bool, Error> {
    let take = |piece: &str| {
        pager.take(piece);
        Ok(())
    };
    match text::stream(job, path, take) {
        Ok(replaced) => Ok(replaced),
        Err(Fault::Binary(size)) => Err(Error::Invalid(format!(
            "{path} is a binary file of {}, not text; use a skill or a script to read it",
            ByteSize(size)
        ))),
        Err(Fault::File(error)) if error.is(ErrorKind::IsADirectory) => {
            let entries = job.files.list(path).map_err(|error| error.about("list", path))?;
            let _held = job.hold(entries.iter().map(|entry| size_of_val(entry) + entry.0.len()).sum())?;
            for (name, kind) in entries {
                pager.take(&one_line(&name));
                pager.take(if kind == files::Kind::Folder { "/\n" } else { "\n" });
            }
            Ok(false)
        }
        Err(Fault::File(error)) if error.is(ErrorKind::FileTooLarge) => {
            Err(Error::Invalid(format!("cannot read {path}: {error}; take a part of it with a script")))
        }
        Err(Fault::File(error)) => Err(error.about("read", path)),
        Err(Fault::Ended(error)) => Err(error),
    }
}
