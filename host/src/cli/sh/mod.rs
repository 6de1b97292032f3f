//! `wasm-skill sh`

mod interactive;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use wasm_skill::{Error, Host, Session, Skill, SkillsRun};

use crate::options::Sandbox;
use crate::{call, terminal};

const MAX_SCRIPT_BYTES: u64 = 4 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder [default: none, so only the workspace and the flags' grants]
    skill: Option<String>,
    /// The bash command to run [default: the script on stdin, or what you type]
    #[arg(short, allow_hyphen_values = true)]
    command: Option<String>,
    /// Use the skill whose script the command runs, if there is one
    #[arg(long, conflicts_with = "skill")]
    find_skill: bool,
    /// Share /tmp and $HOME with the other commands that give this name, for three days
    #[arg(long, value_name = "NAME", env = "WASM_SKILL_CONVERSATION")]
    conversation: Option<String>,
    /// Ask for commands even if stdin is no terminal
    #[arg(short)]
    interactive: bool,
    /// There are no start-up files to read.
    #[arg(short, long = "login", hide = true)]
    login: bool,
    #[command(flatten)]
    pub sandbox: Sandbox,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let mut session = args.sandbox.session(host)?.on_event(terminal::show_event).on_event(call::report_cancelled);
    if let Some(name) = args.conversation.filter(|name| !name.is_empty()) {
        session = session.conversation(&name);
    }
    let session = session.build()?;
    let skill = args.skill.map(|name| session.skill(&name)).transpose()?;
    let shell = Shell { host, session, skill, finds_skill: args.find_skill };
    let command = match args.command {
        Some(command) => command,
        None if args.interactive || io::stdin().is_terminal() => return interactive::run(&shell).await,
        None => script_on_stdin()?,
    };
    shell.run(&command, &command).await
}

struct Shell<'a> {
    host: &'a Host,
    session: Session,
    skill: Option<Skill>,
    finds_skill: bool,
}

impl Shell<'_> {
    /// Runs `command`, of which the user wrote the part `written`.
    async fn run(&self, written: &str, command: &str) -> anyhow::Result<ExitCode> {
        let find = || self.host.skills_run_by(written, self.session.workspace());
        let SkillsRun { skills: found, has_namesake } = self.finds_skill.then(find).unwrap_or_default();
        if found.len() > 1 || has_namesake {
            let cause = format!("this runs a script of {} and one that is not that skill's", found[0].name());
            return Err(Error::Invalid(format!("{cause}; run one at a time")).into());
        }
        let skill = self.skill.as_ref().or(found.first());
        call::finish(&self.session, self.session.shell(skill, command, call::own_streams())).await
    }
}

fn script_on_stdin() -> Result<String, Error> {
    let mut script = String::new();
    let read = io::stdin().take(MAX_SCRIPT_BYTES + 1).read_to_string(&mut script);
    match read.map_err(|error| Error::Invalid(format!("cannot read a script from stdin: {error}")))? as u64 {
        0..=MAX_SCRIPT_BYTES => Ok(script.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
        _ => Err(Error::Invalid("the script on stdin is larger than 4 MiB; save it, and pass -c 'bash FILE'".into())),
    }
}

/// Our own command line for that of a `SHELL`, such as `-lc COMMAND` or `-l -c -- COMMAND NAME ARGUMENT`.
pub fn as_shell(words: &[OsString]) -> Option<Vec<OsString>> {
    let is_option = |word: &&str| {
        let letters = word.strip_prefix('-').filter(|it| !it.is_empty() && it.chars().all(|c| "ceilux".contains(c)));
        letters.is_some() || matches!(*word, "--" | "--login" | "--noprofile" | "--norc")
    };
    let words = words.iter().map(|word| word.to_str()).collect::<Option<Vec<_>>>()?;
    let (options, operands) = words[1..].split_at(words[1..].iter().copied().take_while(is_option).count());
    let letters = String::from_iter(options.iter().filter(|it| !it.starts_with("--")).map(|it| &it[1..]));
    let mut ours = vec![words[0].to_owned(), "sh".into(), "--find-skill".into()];
    match operands {
        [] if options.iter().any(|it| *it != "--") && !letters.contains('c') => {
            ours.extend(letters.contains('i').then(|| "-i".into()));
        }
        [command] if letters.contains('c') && !letters.contains(['e', 'u', 'x']) => {
            ours.extend(["-c".into(), command.to_string()]);
        }
        [_, ..] if letters.contains('c') => {
            let options = format!("-{}", letters.replace(['i', 'l'], ""));
            ours.extend(["-c".into(), format!("bash {options} {}", shlex::try_join(operands.iter().copied()).ok()?)]);
        }
        _ => return None,
    }
    Some(ours.into_iter().map(Into::into).collect())
}
