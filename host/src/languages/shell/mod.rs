//! The shell: bash and its common tools as one component. Its source is `runtimes/shell`.

mod plain;
pub(super) mod prepare;
mod scan;
mod wants;

use std::sync::Arc;

use super::registry::{Answer, Runtime, no_service};
use super::script::base_name;
use super::survey::Scanner;
use super::{Context, embedded};
use crate::Error;
use crate::sandbox::{Call, Process};

const COMPONENT: &[u8] = include_bytes!("../../../runtimes/shell.wasm.gz");

/// The shell's commands that are programs on a real system, and that any guest can therefore start.
const COMMANDS: &str = "\
    [ arch awk b2sum base32 base64 basename basenc bash bc bunzip2 bzcat bzip2 cat chgrp chmod chown cksum clear cmp \
    column comm cp curl cut date dd df diff dirname du echo egrep env envsubst expand expr factor false fgrep file \
    find flock fmt fold free gawk getconf grep groups gunzip gzip head hexdump hostid hostname iconv id install join \
    jq kill less link ln locale logname ls make mawk md5sum mkdir mkfifo mktemp mv nawk nice nl nohup nproc numfmt \
    od openssl paste patch pgrep pkill pr printenv printf ps pwd readlink realpath rev rg rm rmdir sed seq sh \
    sha1sum sha224sum sha256sum sha384sum sha512sum shasum shuf sleep sort split stat strings sudo sum sync tac tail \
    tar tee test timeout touch tput tr tree true truncate tsort tty uname unexpand uniq unlink unzip uptime users \
    uuidgen watch wc wget which who whoami xargs xxd yes yq zcat zip";

/// What only a script can call: bash's builtins and reserved words.
const BUILTINS: &str = "\
    alias bg bind break caller case cd compgen complete compopt continue declare dirs disown done enable esac eval exit export \
    fc fg fi for function getopts help history in jobs let local mapfile popd pushd read readarray readonly return select set \
    shift shopt source times trap typeset ulimit umask unalias unset wait";

/// The commands that a script reaches without a search, in bash too.
const PART_OF_BASH: [&str; 10] = ["[", "bash", "echo", "false", "kill", "printf", "pwd", "sh", "test", "true"];

fn is_builtin(name: &str) -> bool {
    BUILTINS.split(' ').any(|builtin| builtin == name)
}

pub(super) struct Shell;

#[async_trait::async_trait]
impl Runtime for Shell {
    fn name(&self) -> &'static str {
        "shell"
    }

    fn has_command(&self, name: &str) -> bool {
        COMMANDS.split(' ').any(|command| command == name)
    }

    fn command_for(&self, extension: &str) -> Option<&'static str> {
        matches!(extension, "sh" | "bash").then_some("bash")
    }

    /// A project's `bin/test` is its own script.
    fn replaces_project_commands(&self) -> bool {
        false
    }

    async fn launch(&self, context: &Context, call: &Arc<Call>, process: Process) -> Result<u8, Error> {
        match plain::words(&process) {
            Some(words) => plain::run(call, &process, words).await,
            None => embedded::run("the shell", COMPONENT, context, call, process).await,
        }
    }

    /// `confined` lists the tools in whose place the user has granted the host's own.
    async fn answer(&self, _: &Context, call: &Arc<Call>, topic: &str, _: Vec<u8>) -> Answer {
        if topic != "confined" {
            return Err(no_service(topic));
        }
        let grants = call.present_grants();
        let mut names = Vec::from_iter(grants.confined_programs().map(base_name));
        names.retain(|name| self.has_command(name) && !PART_OF_BASH.contains(name));
        Ok(names.join(" ").into_bytes())
    }

    fn scanner(&self) -> Box<dyn Scanner> {
        Box::<wants::Scanner>::default()
    }
}
