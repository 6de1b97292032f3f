//! Turns the command lines of `python`, `pip` and `uv` into one for the interpreter.

use crate::Error;
use crate::policy::Refusal;

/// Options of `uv run` that change nothing here.
const UV_FLAGS: &str = "-q --quiet -s --script --no-project --isolated --no-sync --frozen --locked --active --offline \
    --no-cache --no-progress --no-config --native-tls --no-dev --refresh -v --verbose -U --upgrade";

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Command {
    /// A command line for the interpreter.
    Python(Vec<String>),
    /// `uv run` of something else, such as a shell script, with the packages for any Python that it starts.
    Other { args: Vec<String>, with: Vec<String> },
}

/// Whether `name` is one of Python's commands, such as `pip` or `python3.12`.
pub(crate) fn has_command(name: &str) -> bool {
    let versionless = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    matches!(versionless, "python" | "pip") || matches!(name, "uv" | "uvx" | "pipx")
}

/// `args[0]` is the base name of the command.
pub(super) fn translate(args: &[String]) -> Result<Command, Error> {
    let words: Vec<_> = args.iter().map(String::as_str).collect();
    let python = |start: &[&str], rest: &[&str]| Ok(Command::Python(owned(&[&["python3"], start, rest].concat())));
    match words.as_slice() {
        ["uvx", rest @ ..] | ["uv", "tool", "run", rest @ ..] | ["pipx", "run", rest @ ..] => uvx(rest),
        ["pipx", rest @ ..] | ["uv", "tool", rest @ ..] if rest.first() == Some(&"install") => python(&["-I", "-m", "pip"], rest),
        ["pipx", ..] => Err(Error::Unsupported("of pipx, the sandbox has `pipx run` and `pipx install`".into())),
        [pip, rest @ ..] if pip.starts_with("pip") => python(&["-I", "-m", "pip"], rest),
        ["uv", "pip", rest @ ..] => python(&["-I", "-m", "pip"], rest),
        ["uv", "add", rest @ ..] => python(&["-I", "-m", "pip", "install"], rest),
        ["uv", "venv", rest @ ..] => python(&["-I", "-m", "venv"], rest),
        ["uv", "run", rest @ ..] => uv_run(rest),
        ["uv", ..] => Err(Error::Unsupported(
            "of uv, the sandbox has `uv run`, `uv tool run`, `uv pip`, `uv add` and `uv venv`; `uv run` needs no set-up".into(),
        )),
        [name, ..] if name.starts_with("python2") => Err(Error::Unsupported("the sandbox has only Python 3".into())),
        _ => python(&[], words.get(1..).unwrap_or_default()),
    }
}

/// `uv run`, with the package that the command names unless `--from` names another.
fn uvx(words: &[&str]) -> Result<Command, Error> {
    let (mut line, mut rest, mut has_source) = (Vec::new(), words, false);
    while let [option, after @ ..] = rest
        && option.starts_with('-')
    {
        let (name, attached) = option.split_once('=').map_or((*option, None), |(name, value)| (name, Some(value)));
        let is_source = matches!(name, "--from" | "--spec");
        has_source |= is_source;
        rest = after;
        line.push(if is_source { "--with" } else { name }.to_owned());
        if !UV_FLAGS.split_whitespace().any(|flag| flag == name) {
            line.extend(attached.or_else(|| rest.split_off_first().copied()).map(str::to_owned));
        }
    }
    let (tool, args) = rest.split_first().ok_or_else(|| Error::Invalid("name a command to run".into()))?;
    if !has_source {
        line.extend(["--with".into(), tool.trim_end_matches("@latest").replace('@', "==")]);
    }
    let command = tool.split(['@', '[', '=', '<', '>']).next().unwrap_or(tool);
    uv_run(&Vec::from_iter(line.iter().map(String::as_str).chain(["--", command]).chain(args.iter().copied())))
}

fn uv_run(mut rest: &[&str]) -> Result<Command, Error> {
    let mut line = vec!["python3".to_owned()];
    let mut is_script = false;
    while let [option, after @ ..] = rest
        && option.starts_with('-')
        && !matches!(*option, "-" | "-m")
    {
        rest = after;
        let (name, attached) = option.split_once('=').map_or((*option, None), |(name, value)| (name, Some(value)));
        is_script |= matches!(name, "-s" | "--script");
        if name == "--" {
            break;
        } else if UV_FLAGS.split_whitespace().any(|flag| flag == name) {
            continue;
        } else if !matches!(name, "--with" | "-w" | "--python" | "-p" | "--project") {
            let reason = "the sandbox's uv takes packages by name, with `--with`, from the user's own index";
            return Err(Refusal::new(format!("run `uv run {name}`"), reason, None).into());
        }
        let value = attached.or_else(|| rest.split_off_first().copied());
        let value = value.ok_or_else(|| Error::Invalid(format!("`uv run {name}` needs a value")))?;
        if matches!(name, "--with" | "-w") {
            line.extend(split_requirements(value).into_iter().map(|requirement| format!("-Xwith={requirement}")));
        }
    }
    match rest {
        [] => return Err(Error::Invalid("`uv run` needs a script or a command".into())),
        [program, args @ ..] if *program == "python" || program.starts_with("python3") => line.extend(owned(args)),
        [script, ..] if is_script || script.ends_with(".py") || script.starts_with('-') => line.extend(owned(rest)),
        _ => {
            let with = line.iter().filter_map(|option| option.strip_prefix("-Xwith=")).map(str::to_owned).collect();
            return Ok(Command::Other { args: owned(rest), with });
        }
    }
    Ok(Command::Python(line))
}

/// Splits `a>=1,<2,b[x,y]` at the commas that separate packages.
fn split_requirements(list: &str) -> Vec<String> {
    let mut requirements: Vec<String> = Vec::new();
    for part in list.split(',').map(str::trim) {
        match requirements.last_mut() {
            Some(last) if part.starts_with(['<', '>', '=', '!', '~']) || last.contains('[') != last.contains(']') => {
                *last = format!("{last},{part}");
            }
            _ => requirements.push(part.to_owned()),
        }
    }
    requirements
}

/// What an interpreter's command line runs.
#[derive(Debug, PartialEq)]
pub(super) enum Program {
    /// It prints its version or its usage.
    None,
    /// The argument with this index.
    Script(usize),
    Module(String),
    Code(String),
    Stdin,
}

pub(super) struct Line {
    pub program: Program,
    /// What `-Xwith=` asks for.
    pub with: Vec<String>,
}

/// By the rules of `runtimes/python/_wasm_skill/command_line.py`.
pub(super) fn parse(args: &[String]) -> Line {
    let (mut words, mut with) = (args.iter().enumerate().skip(1), Vec::new());
    let program = loop {
        let Some((index, word)) = words.next() else { break Program::Stdin };
        let letters = match word.strip_prefix('-') {
            None => break Program::Script(index),
            Some("") => break Program::Stdin,
            Some("-") => break words.next().map_or(Program::Stdin, |(index, _)| Program::Script(index)),
            Some(letters) => letters,
        };
        let (flags, option) = letters.split_at(letters.find(['c', 'm', 'W', 'X']).unwrap_or(letters.len()));
        if flags.contains(['V', 'h', '-']) {
            break Program::None;
        }
        let Some((letter, attached)) = option.split_at_checked(1) else { continue };
        let value = if attached.is_empty() { words.next().map(|(_, word)| word.as_str()) } else { Some(attached) };
        match (letter, value) {
            (_, None) => break Program::None,
            ("c", Some(code)) => break Program::Code(code.into()),
            ("m", Some(module)) => break Program::Module(module.into()),
            ("X", Some(value)) => with.extend(value.strip_prefix("with=").map(str::to_owned)),
            _ => {}
        }
    };
    Line { program, with }
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn pip_and_uv_become_python() {
        for (line, expected) in [
            ("python3.12 -u x.py", "python3 -u x.py"),
            ("pip3 install a", "python3 -I -m pip install a"),
            ("uv pip install a", "python3 -I -m pip install a"),
            ("uv run x.py --with y", "python3 x.py --with y"),
            ("uv run -q --python 3.12 --script tool", "python3 tool"),
            ("uv run --with a>=1,<2,b[x,y] --with=c python -c 1", "python3 -Xwith=a>=1,<2 -Xwith=b[x,y] -Xwith=c -c 1"),
        ] {
            assert_eq!(translate(&words(line)).unwrap(), Command::Python(words(expected)));
        }
        let other = Command::Other { args: words("bash x.sh"), with: words("a") };
        assert_eq!(translate(&words("uv run -w a -- bash x.sh")).unwrap(), other);
        for (line, with) in [("uvx a@1 -h", "a==1"), ("uvx -q --from b a -h", "b"), ("pipx run --spec=b a -h", "b")] {
            assert_eq!(translate(&words(line)).unwrap(), Command::Other { args: words("a -h"), with: words(with) });
        }
    }

    #[test]
    fn uv_takes_no_index_and_no_missing_value() {
        assert!(matches!(translate(&words("uv run --index=http://localhost x.py")), Err(Error::Refused(_))));
        assert!(matches!(translate(&words("uv run --with")), Err(Error::Invalid(_))));
        assert!(matches!(translate(&words("uv run")), Err(Error::Invalid(_))));
    }

    #[test]
    fn the_script_is_the_first_operand() {
        for (line, expected) in [
            ("python3 x.py -c", Program::Script(1)),
            ("python3 -uW ignore -Xwith=cm x.py", Program::Script(4)),
            ("python3 -- -x.py", Program::Script(2)),
            ("python3 -uc x.py", Program::Code("x.py".into())),
            ("python3 -mx", Program::Module("x".into())),
            ("python3 - x.py", Program::Stdin),
            ("python3 -W", Program::None),
            ("python3 --version", Program::None),
        ] {
            assert_eq!(parse(&words(line)).program, expected, "{line}");
        }
    }
}
