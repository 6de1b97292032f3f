//! `read`: a page of a file, of a folder's listing or of an output that was cut.

use std::io::ErrorKind;

use bytesize::ByteSize;

use super::files::{MAX_FILE_BYTES, decode, expand};
use super::paging::{Position, page};
use super::report::one_line;
use super::spec::{Arguments, Kind, Spec, optional, required};
use super::{Answer, State, ToolOutput};
use crate::Error;
use crate::sandbox::files::{self, Files, path};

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
    let page = move |text: &str| page(text, from, limit).map_err(Error::Invalid);
    let given = expand(arguments.text("path"));
    let output = state.outputs.lock().get(&given);
    if let Some(output) = output {
        return page(&output.map_err(Error::NotFound)?).map(ToolOutput::ok);
    }
    let skills = state.session.active_skills();
    state
        .with_files(SPEC.name, arguments.clone(), move |job| {
            // Instructions say `references/forms.md` and mean their own folder.
            let is_absent = |path: &str| job.files.stat(path, false).is_err_and(|error| error.is(ErrorKind::NotFound));
            let in_skills =
                skills.iter().rev().filter_map(|skill| Some(path::join(&path::from_host(skill.dir()).ok()?, &given)));
            let in_skill = in_skills.take_while(|_| is_absent(&given)).find(|path| job.files.stat(path, true).is_ok());
            let (text, replaced) = content(job.files, in_skill.as_ref().unwrap_or(&given))?;
            let mut text = page(&text)?;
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

fn content(files: &Files, path: &str) -> Result<(String, bool), Error> {
    match files.read(path, MAX_FILE_BYTES) {
        Ok(bytes) => decode(&bytes).ok_or_else(|| {
            let size = ByteSize(bytes.len() as u64);
            Error::Invalid(format!("{path} is a binary file of {size}, not text; use a skill or a script to read it"))
        }),
        Err(error) if error.is(ErrorKind::IsADirectory) => {
            let entries = files.list(path).map_err(|error| error.about("list", path))?;
            let slash = |kind| if kind == files::Kind::Folder { "/" } else { "" };
            Ok((
                entries.into_iter().map(|(name, kind)| format!("{}{}\n", one_line(&name), slash(kind))).collect(),
                false,
            ))
        }
        Err(error) if error.is(ErrorKind::FileTooLarge) => {
            Err(Error::Invalid(format!("cannot read {path}: {error}; take a part of it with a script")))
        }
        Err(error) => Err(error.about("read", path)),
    }
}
