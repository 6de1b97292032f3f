//! What runs a file, going by its first bytes and its name.

use super::registry;
use crate::Error;

/// How much of a file's start [`runner`] needs.
pub(crate) const HEAD_BYTES: usize = 4096;

/// ELF, Mach-O (thin and universal) and PE.
const NATIVE: [&[u8]; 4] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90"];

/// The extensions and commands of languages that no runtime has, so that an error can name what is missing.
const FOREIGN: [(&str, &str); 9] = [
    ("java", "java"),
    ("lua", "lua"),
    ("php", "php"),
    ("pl", "perl"),
    ("ps1", "pwsh"),
    ("r", "Rscript"),
    ("rb", "ruby"),
    ("swift", "swift"),
    ("zsh", "zsh"),
];

#[derive(Debug, PartialEq)]
pub(crate) enum Runner {
    /// The file is a guest itself.
    Wasm,
    /// A command's name and its options, to which the file's path is added.
    Interpreter(Vec<String>),
}

/// Decides for `file`, which starts with `head`.
pub(crate) fn runner(file: &str, head: &[u8], is_executable: bool) -> Result<Runner, Error> {
    let unsupported = |cause: &str| Err(Error::Unsupported(format!("{file} {cause}")));
    let extension = base_name(file).rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    if head.starts_with(b"\0asm") || extension.as_deref() == Some("wasm") {
        return Ok(Runner::Wasm);
    } else if is_native(head) {
        return unsupported("is a native program, which runs only if it is granted; or build it for wasm32-wasip2");
    } else if head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff") {
        return unsupported("is saved as UTF-16; save it as UTF-8");
    } else if let Some(command) = shebang(&String::from_utf8_lossy(head)) {
        return Ok(Runner::Interpreter(command));
    }
    let interpreter = match extension {
        Some(extension) => interpreter_for(&extension),
        None => registry::command_for("sh").filter(|_| is_executable),
    };
    let Some(interpreter) = interpreter else {
        return unsupported("is not a script: it has no `#!` line, and no extension such as .sh or .py");
    };
    Ok(Runner::Interpreter(vec![interpreter.into()]))
}

/// The command that runs files with this lower-case extension, whether or not the sandbox has it.
pub(crate) fn interpreter_for(extension: &str) -> Option<&'static str> {
    let foreign = || FOREIGN.iter().find(|(known, _)| *known == extension).map(|(_, command)| *command);
    registry::command_for(extension).or_else(foreign)
}

pub(super) fn is_native(head: &[u8]) -> bool {
    NATIVE.iter().any(|magic| head.starts_with(magic))
}

/// The last name in a path.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Where the author's interpreter was installed means nothing here, so only its name is kept.
fn shebang(head: &str) -> Option<Vec<String>> {
    let mut words = shlex::split(head.trim_start_matches('\u{feff}').lines().next()?.strip_prefix("#!")?)?;
    if base_name(words.first()?) == "env" {
        if let Some(first) = words.get_mut(1) {
            *first = first.trim_start_matches("-S").trim_start_matches("--split-string").trim_start_matches('=').into();
        }
        words.retain(|word| !word.is_empty());
        // Variables and further options are left to the real `env`.
        if words.get(1).is_some_and(|word| !word.starts_with('-') && !word.contains('=')) {
            words.remove(0);
        }
    }
    words[0] = base_name(&words[0]).into();
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shebang_comes_before_the_extension() {
        for (file, head, command) in [
            ("a.sh", "echo", "bash"),
            ("a.PY", "", "python3"),
            ("a.sh", "#!/opt/venv/bin/python3.11 -u\n", "python3.11 -u"),
            ("a", "\u{feff}#! /usr/bin/env bash\r\necho", "bash"),
            ("a", "#!/usr/bin/env -S uv run --script\n", "uv run --script"),
            ("a", "#!/usr/bin/env -Sawk -f\n", "awk -f"),
            ("a", "#!/usr/bin/env -S A='b c' bash\n", "env 'A=b c' bash"),
            ("a.py", "#!\n", "python3"),
        ] {
            let expected = Runner::Interpreter(shlex::split(command).unwrap());
            assert_eq!(runner(file, head.as_bytes(), false).unwrap(), expected, "{head}");
        }
    }

    #[test]
    fn other_files_are_not_taken_for_shell_scripts() {
        for (file, head, cause) in [
            ("SKILL.md", &b"```\nrm x\n```"[..], "is not a script"),
            ("tool", b"\x7fELF\x02", "native program"),
            ("a.sh", b"\xff\xfee\0", "UTF-16"),
        ] {
            assert!(runner(file, head, true).unwrap_err().to_string().contains(cause), "{file}");
        }
        assert!(runner("LICENSE", b"text", false).is_err());
        assert_eq!(runner("tool", b"\0asm", false).unwrap(), Runner::Wasm);
    }
}
