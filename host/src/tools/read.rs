//! `read`: a page of a file, of a folder's listing or of an output that was cut.

use std::io::ErrorKind;

use bytesize::ByteSize;

use super::files::{Job, expand};
use super::paging::{Pager, Position, page};
use super::report::one_line;
use super::spec::{Arguments, Kind, Spec, optional, required};
use super::text::{self, Fault};
use super::{Answer, Picture, State, ToolOutput, look_alikes};
use crate::Error;
use crate::files::{self, OpenFile, path};

pub(super) const SPEC: Spec = Spec {
    name: "read",
    description: "Reads a text file, shows a picture or lists a folder. A long text comes in parts, and each says how to get the next.",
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
    if let Some(output) = state.outputs.get(&given).await {
        return page(&output.map_err(Error::NotFound)?, from, limit).map_err(Error::Invalid).map(ToolOutput::ok);
    }
    let skills = state.session.active_skills();
    state
        .answer_with_files(SPEC.name, arguments.clone(), move |job| {
            // Instructions say `references/forms.md` and mean their own folder.
            let is_absent = |path: &str| job.files.stat(path, false).is_err_and(|error| error.is(ErrorKind::NotFound));
            let in_skills =
                skills.iter().rev().filter_map(|skill| Some(path::join(&path::from_host(skill.dir()).ok()?, &given)));
            let in_skill = in_skills.take_while(|_| is_absent(&given)).find(|path| job.files.stat(path, true).is_ok());
            let others = match in_skill {
                Some(path) => vec![path],
                None if is_absent(&given) => look_alikes::find(job.files, &given),
                None => Vec::new(),
            };
            let path = match &others[..] {
                [] => &given,
                [only] => only,
                _ => {
                    return Err(Error::NotFound(format!(
                        "there is no {given}; did you mean {}?",
                        look_alikes::spelled(&others)
                    )));
                }
            };
            let mut output = match picture(job, path)? {
                Some(output) => output,
                None => ToolOutput::ok(page_of(job, path, Pager::new(from, limit))?),
            };
            if *path != given {
                let name = if path.is_ascii() { one_line(path) } else { look_alikes::spelled(&others) };
                output.text += &format!("\n[The workspace has no such file. This is {name}.]");
            }
            Ok(output)
        })
        .await
}

/// `None` if `path` is no picture, or cannot be opened.
fn picture(job: &Job, path: &str) -> Result<Option<ToolOutput>, Error> {
    let read = |file: &OpenFile, size| file.read_at(0, size).map_err(|error| error.about("read", path));
    let opened = job.open(path).ok().filter(|(_, size)| *size > 0);
    let Some((file, size)) = opened.filter(|(file, _)| read(file, 32).is_ok_and(|start| Picture::is_one(&start)))
    else {
        return Ok(None);
    };
    let _held = job.hold(size)?;
    let (picture, (width, height)) = match Picture::charged(&read(&file, size)?, |bytes| job.hold(bytes)) {
        Err(Error::Invalid(cause)) => return Err(Error::Invalid(format!("cannot show {path}: {cause}"))),
        result => result?,
    };
    let mut text = format!("{} is a picture of {width} by {height} pixels", one_line(path));
    if picture.size() != (width, height) {
        text += &format!(", shown at {} by {}", picture.size().0, picture.size().1);
    }
    Ok(Some(ToolOutput::ok(text + ".").with_picture(picture)))
}

fn page_of(job: &Job, path: &str, mut pager: Pager) -> Result<String, Error> {
    let replaced = content(job, path, &mut pager)?;
    let note = if replaced { "\n[The file is not valid UTF-8. Its other bytes are shown as \u{fffd}.]" } else { "" };
    Ok(pager.finish().map_err(Error::Invalid)? + note)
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
            "{path} is a binary file of {}, not text; use a skill or a script to read it, or to make a PNG of it",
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
