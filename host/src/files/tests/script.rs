//! File operations as text, which a failing test can print.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use fastrand::Rng;

use super::LARGE;
use crate::files::{Files, Handle, Kind, Open, OpenFile, Result};

#[track_caller]
pub fn must(files: &Files, steps: &str) {
    for step in steps.split(';') {
        take(files, step).unwrap_or_else(|error| panic!("{step}: {error}"));
    }
}

/// Returns which steps worked.
pub fn attempt(files: &Files, steps: &str) -> Vec<bool> {
    steps.split(';').map(|step| take(files, step).is_ok()).collect()
}

fn take(files: &Files, step: &str) -> Result<()> {
    let number = |text: &str| text.parse::<u64>().unwrap();
    match step.split_whitespace().collect::<Vec<_>>()[..] {
        ["write", path, text] => files.write(path, text.as_bytes()),
        ["fill", path, text] => files.write(path, text.repeat(LARGE / text.len()).as_bytes()),
        ["append", path, text] => open(files, path)?.write_at(None, text.as_bytes()),
        ["write-at", path, offset, text] => open(files, path)?.write_at(Some(number(offset)), text.as_bytes()),
        ["write-moved", path, from, to, text] => {
            let file = open(files, path)?;
            files.rename(from, to)?;
            file.write_at(Some(0), text.as_bytes())
        }
        ["truncate", path, size] => open(files, path)?.set_len(number(size)),
        ["mkdir", path] => files.create_dir(path),
        ["rm", path] => remove(files, path),
        ["mv", from, to] => files.rename(from, to),
        ["link", from, to] => files.hard_link(from, false, to),
        ["symlink", target, path] => files.symlink(target, path),
        ["chmod", mode, path] => files.set_mode(path, u32::from_str_radix(mode, 8).unwrap()),
        ["touch", path] => files.set_times(path, true, None, Some(SystemTime::UNIX_EPOCH + Duration::from_secs(1))),
        _ => panic!("there is no step {step:?}"),
    }
}

fn open(files: &Files, path: &str) -> Result<Arc<OpenFile>> {
    match files.open(path, Open { follow: true, write: true, ..Open::default() })? {
        Handle::File(file) => Ok(file),
        _ => Err(ErrorKind::IsADirectory.into()),
    }
}

fn remove(files: &Files, path: &str) -> Result<()> {
    if files.stat(path, false)?.kind != Kind::Folder {
        return files.remove_file(path);
    }
    files.list(path)?.iter().try_for_each(|(name, _)| remove(files, &format!("{path}/{name}")))?;
    files.remove_dir(path)
}

/// Few names, so that the steps keep meeting each other. Every path starts with `prefix`.
pub fn random(rng: &mut Rng, prefix: &str, count: usize) -> String {
    let mut step = || {
        let [path, other] = [(); 2].map(|()| {
            let depth = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
            let names: Vec<_> = (0..depth).map(|_| ["a", "b", "d", "e", "l"][rng.usize(..5)]).collect();
            format!("{prefix}{}", names.join("/"))
        });
        let (text, offset) = (rng.u32(..), [0, 3, LARGE - 5, LARGE + 5][rng.usize(..4)]);
        match rng.usize(..19) {
            0 => format!("write {path} text{text}"),
            1 | 2 => format!("append {path} more{text}"),
            3 => format!("write-at {path} {offset} inside{text}"),
            4 => format!("write-moved {path} {path} {other} moved{text}"),
            5 => format!("write-moved {path}/a {path} {other} carried{text}"),
            6 => format!("truncate {path} {offset}"),
            7 => format!("fill {path} {text}"),
            8 | 9 => format!("mkdir {path}"),
            10 => format!("rm {path}"),
            11..=14 => format!("mv {path} {other}"),
            15 => format!("link {path} {other}"),
            16 => format!("symlink {} {other}", &path[prefix.len()..]),
            17 => format!("chmod {} {path}", ["640", "600", "755", "777"][rng.usize(..4)]),
            _ => format!("touch {path}"),
        }
    };
    (0..count).map(|_| step()).collect::<Vec<_>>().join("; ")
}
