//! Asks the person at the terminal.

use std::io::{self, IsTerminal, Write};

use futures::future::BoxFuture;
use wasm_skill::{ApprovalRequest, Approver, Decision};

use crate::list::one_line;
use crate::terminal::printable;
use crate::view;

/// Whether a person can both see a question and answer it. Piped input is data, never a yes.
pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// False also when nobody can be asked.
pub async fn confirm(question: &str) -> bool {
    let answer = async {
        keyboard::discard()?;
        write!(io::stderr(), "wasm-skill: {} [y/N] ", printable(question))?;
        keyboard::line().await
    };
    can_ask() && answer.await.is_ok_and(|line| matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub struct TerminalApprover(());

impl TerminalApprover {
    pub fn new() -> Option<Self> {
        can_ask().then_some(Self(()))
    }
}

impl Approver for TerminalApprover {
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Decision> {
        Box::pin(async move { ask(&request).await.unwrap_or(Decision::Deny) })
    }
}

async fn ask(request: &ApprovalRequest) -> io::Result<Decision> {
    view::erase_status();
    let (who, choices) = match (&request.skill, &request.folder) {
        (Some(skill), Some(folder)) => (
            format!("the skill {skill} ({})", folder.display()),
            "[y]es, for now; [a]lways, until the skill changes; [N]o",
        ),
        _ => ("a command outside any skill".to_owned(), "[y]es, for now; [N]o"),
    };
    // What was typed or pasted before the question is no answer to it.
    keyboard::discard()?;
    writeln!(io::stderr(), "wasm-skill: {} asks to", printable(&one_line(&who)))?;
    for item in request.grants.describe() {
        writeln!(io::stderr(), "  - {}", printable(&item))?;
    }
    loop {
        write!(io::stderr(), "Allow? {choices}: ")?;
        let line = keyboard::line().await?;
        if !line.ends_with('\n') {
            return writeln!(io::stderr()).map(|()| Decision::Deny);
        }
        match line.trim().to_lowercase().as_str() {
            "y" | "yes" => return Ok(Decision::Allow),
            "a" | "always" if request.skill.is_some() => return Ok(Decision::Remember),
            "" | "n" | "no" => return Ok(Decision::Deny),
            _ => {}
        }
    }
}

#[cfg(unix)]
mod keyboard {
    use std::io;
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::termios::{QueueSelector, tcflush};

    /// The most that a terminal gives as one line.
    const LINE_BYTES: usize = 4096;

    pub fn discard() -> io::Result<()> {
        Ok(tcflush(io::stdin(), QueueSelector::IFlush)?)
    }

    /// Polls, because a thread blocked in a read would outlive Ctrl-C and swallow the next line.
    pub async fn line() -> io::Result<String> {
        let stdin = io::stdin();
        let is_ready = || poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec::default()));
        while rustix::io::retry_on_intr(is_ready)? == 0 {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        let mut line = [0; LINE_BYTES];
        let length = rustix::io::read(&stdin, &mut line)?;
        Ok(String::from_utf8_lossy(&line[..length]).into_owned())
    }
}

#[cfg(not(unix))]
mod keyboard {
    use std::io;

    pub fn discard() -> io::Result<()> {
        Ok(())
    }

    pub async fn line() -> io::Result<String> {
        let mut line = String::new();
        tokio::task::spawn_blocking(move || io::stdin().read_line(&mut line).map(|_| line)).await?
    }
}
